"""`learn`: rules from a FastLAS task, with no simulation."""

import warnings
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sim.settings.errors import InputError, RunError
from sim.settings.warning import warn


class BackendName(StrEnum):
    embedded = "embedded"
    executable = "executable"


def learn(
    tasks: Annotated[list[Path], typer.Argument(metavar="TASK.las...", help="Files that make up one task.")],
    backend: Annotated[
        BackendName,
        typer.Option(metavar="embedded|executable", help="Our own learner, or the real FastLAS.", case_sensitive=False),
    ] = BackendName.embedded,
    work_limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="STEPS", help="Embedded: stop after this much work; a million is about 1 s."),
    ] = None,
    fastlas: Annotated[
        str | None, typer.Option(metavar="PATH", help="Executable: the program, if it is not FastLAS on PATH.")
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Executable: give up after this long (600 s by default)."),
    ] = None,
    force_safety: Annotated[
        bool, typer.Option("--force-safety", help="Each variable must be in a positive body literal.")
    ] = False,
    num_var_count: Annotated[
        int, typer.Option(min=1, metavar="N", help="Numeric variables of each type in a rule.")
    ] = 1,
) -> None:
    """Learn the rules with the lowest score for a FastLAS task, and print them.

    A task with no solution prints UNSATISFIABLE and exits with 1, as does a back end that fails. Wrong or unsupported
    input gives 2. By default there is no work limit.
    """
    from models.fastlas import Backend, Embedded, Executable, LearningError, TaskError, Unsatisfiable, read_las
    from models.fastlas.las import without_constant_types

    learner: Backend
    if backend is BackendName.embedded:
        if fastlas is not None or time_limit is not None:
            raise InputError("--fastlas and --time-limit need --backend executable; see also --work-limit.")
        learner = Embedded(work_limit)
    elif work_limit is not None:
        raise InputError("--work-limit is for the embedded back end; the executable has --time-limit.")
    else:
        try:
            learner = Executable(fastlas or "FastLAS", 600 if time_limit is None else time_limit)
        except ValueError as error:
            raise InputError(str(error)) from None
    try:
        with warnings.catch_warnings(record=True, action="always") as idle:
            task = replace(read_las(*tasks), force_safety=force_safety, num_var_count=num_var_count)
        for warning in idle:
            warn(str(warning.message))
        if not task.modeh:
            raise InputError(f"There is no #modeh in {', '.join(map(str, tasks))}, so no rule can be learned.")
        result = learner.learn(task)
    except TaskError as error:
        raise InputError(str(error)) from None
    except Unsatisfiable:
        print("UNSATISFIABLE")
        raise typer.Exit(1) from None
    except LearningError as error:
        raise RunError(str(error)) from None
    shown = tuple(without_constant_types(rule, task) for rule in result.rules)
    for rule in shown:
        print(rule)
    if shown != result.rules:
        print("% each variable takes only the values that #constant or facts give its type")
    if not result.optimal:
        print(f"% the optimum may be up to {result.gap:.2%} below the score")
        print(f"% not proved optimal; lower bound: {result.lower_bound}")
    print(f"% score: {result.score}")
