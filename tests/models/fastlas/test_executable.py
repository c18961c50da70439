import json
import random
import shlex
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from models.fastlas import (
    Embedded,
    Example,
    Executable,
    LearningError,
    Task,
    TaskError,
    Unsatisfiable,
    parse_las,
)
from tests.models.fastlas import samples
from tests.models.fastlas.reference import Reference
from tests.models.fastlas.samples import EXPECTED, LENGTH, ORACLE, oracle_task

TRANSCRIPTS = json.loads((ORACLE / "transcripts.json").read_text())["transcripts"]
SIMPLE = parse_las(TRANSCRIPTS["success"]["task"])
NUMERIC = replace(SIMPLE, modeb=["crew", "load(num_var(t))"])
# What commit a84004a prints for the task that needs bounds.
BOUNDED = "go :- fuel(V_0_level), V_0_level >= 2, V_0_level <= 2.\n"

real = pytest.mark.skipif(shutil.which("FastLAS") is None, reason="needs the real FastLAS on PATH")


def replay(stdout="", stderr="", exit_code=0, **_):
    """Shell commands that do what a transcript shows."""
    ending = f"kill -{-exit_code} $$" if exit_code < 0 else f"exit {exit_code}"
    return f"ulimit -c 0; printf %s {shlex.quote(stdout)}; printf %s {shlex.quote(stderr)} >&2; {ending}"


def install(path, commands):
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)
    return path


@pytest.fixture(scope="module")
def installed():
    return Executable()


@pytest.fixture
def stand_in(tmp_path):
    """Makes a FastLAS that passes the first check, answers `bounded` to the second, and else runs the commands."""

    def make(commands, bounded=BOUNDED, **settings):
        seen = shlex.quote(str(tmp_path / "calls"))
        first = f"[ -e {seen} ] || {{ echo check > {seen}; {replay(**TRANSCRIPTS['success'])}; }}"
        second = f"grep -q 'fuel(num_var(level' task.las && {{ echo bounds >> {seen}; {replay(bounded)}; }}"
        script = f'{first}\n{second}\necho "$@" >> {seen}\n{commands}'
        return Executable(install(tmp_path / "FastLAS", script), **settings)

    return make


@pytest.mark.parametrize(
    ("name", "rules", "score", "optimal"),
    [
        ("debug", ["go :- crew, fuel."], 3, True),
        ("success", ["go :- crew."], 2, False),
        ("space_size", ["go :- crew."], 2, False),
        ("empty_hypothesis", [], 0, False),
    ],
)
def test_answers_are_rescored_and_optimal_only_if_fastlas_gave_that_score(stand_in, name, rules, score, optimal):
    result = stand_in(replay(**TRANSCRIPTS[name])).learn(parse_las(TRANSCRIPTS[name]["task"]))
    assert ([str(rule) for rule in result.rules], result.score, result.optimal) == (rules, score, optimal)


@pytest.mark.parametrize("name", [name for name in samples.SUPPORTED if EXPECTED[name]["satisfiable"]])
def test_recorded_answers_get_their_recorded_scores(stand_in, name):
    record = EXPECTED[name]
    summary = f'{{\n  "Length": {record["fastlas_reported_score"]},\n  "Noisy Example Penalty": 0,\n}}'
    result = stand_in(replay(f"Solving...\n\n{record['stdout']}\n\n{summary}")).learn(oracle_task(name))
    assert "".join(f"{rule}\n" for rule in result.rules) == record["stdout"]
    assert (result.score, result.optimal) == (record["stdout_score"], record["fastlas_agrees"])
    assert result.lower_bound <= record["optimal_score"]


@pytest.mark.parametrize(
    ("extra", "optimal"),
    [
        ("t(1..2). #modeb(x(num_var(t))). #pos({}, {}, {x(1).}).", True),
        ("t(1..2). #modeb(x(num_var(t))). #pos({}, {}, {x(1). x(2).}).", False),
        ("t(1..2). #modeb(x(num_var(t))). #pos({}, {}, {x(3).}).", False),
        ("#modeb(x(const(x))). #pos({}, {}, {x(1).}).", True),
        ("#modeb(not x(const(x))). #pos({}, {}, {x(1).}).", False),
        ("#pos({}, {}, {1 {x; y} 1.}).", False),
    ],
)
def test_its_word_is_not_taken_on_tasks_where_it_can_miss_the_optimum(stand_in, extra, optimal):
    result = stand_in(replay(**TRANSCRIPTS["debug"])).learn(parse_las(TRANSCRIPTS["debug"]["task"] + extra))
    assert (result.score, result.optimal, result.lower_bound) == (3, optimal, 3 * optimal)


def test_unsatisfiable_is_believed_only_where_it_can_be_true(stand_in):
    fastlas = stand_in(replay(**TRANSCRIPTS["unsatisfiable"]))
    with pytest.raises(Unsatisfiable):
        fastlas.learn(parse_las(TRANSCRIPTS["unsatisfiable"]["task"]))
    with pytest.raises(LearningError, match="no rules at all satisfies it"):
        fastlas.learn(SIMPLE)


@pytest.mark.parametrize("name", [name for name, transcript in TRANSCRIPTS.items() if transcript["exit_code"]])
def test_a_failure_is_reported_with_what_fastlas_said(stand_in, name):
    with pytest.raises(LearningError, match=r"status|signal") as caught:
        stand_in(replay(**TRANSCRIPTS[name])).learn(SIMPLE)
    assert " ".join(TRANSCRIPTS[name]["stderr"].split()) in str(caught.value)


@pytest.mark.parametrize("name", ["score_only", "unsatisfiable_score_only", "version"])
def test_output_that_is_not_rules_is_a_failure(stand_in, name):
    with pytest.raises(LearningError, match="cannot be used"):
        stand_in(replay(**TRANSCRIPTS[name])).learn(SIMPLE)


@pytest.mark.parametrize("name", ["timeout_no_model", "timeout_with_model"])
def test_an_answer_that_cannot_be_rescored_in_time_is_a_failure(stand_in, name):
    with pytest.raises(LearningError, match="too hard"):
        stand_in(replay(**TRANSCRIPTS[name]), time_limit=1).learn(parse_las(TRANSCRIPTS[name]["task"]))


@pytest.mark.parametrize("name", ["weight_sum_overflow", "unsafe_background", "broken_bias"])
def test_tasks_on_which_fastlas_fails_silently_never_reach_it(stand_in, name, tmp_path):
    with pytest.raises(TaskError):
        stand_in(replay(**TRANSCRIPTS[name])).learn(parse_las(TRANSCRIPTS[name]["task"]))
    assert not (tmp_path / "calls").exists()


@pytest.mark.parametrize(
    "change", [{"background": "bad(X) :- not fuel."}, {"bias": "a"}, {"final_bias": "a"}, {"modeb": "nav_a_road"}]
)
def test_nor_do_such_tasks_built_in_python(stand_in, change):
    with pytest.raises(TaskError):
        stand_in("").learn(replace(SIMPLE, **change))


def test_rules_that_break_a_hard_example_are_a_failure(stand_in):
    with pytest.raises(LearningError, match="break a hard example"):
        stand_in(replay("go.\n")).learn(parse_las(TRANSCRIPTS["unsatisfiable"]["task"]))


def test_the_check_runs_once_and_the_flags_follow_the_task(stand_in, tmp_path):
    fastlas = stand_in(replay("go :- crew.\n"))
    fastlas.learn(SIMPLE)
    fastlas.learn(replace(SIMPLE, force_safety=True, num_var_count=2))
    assert (tmp_path / "calls").read_text().splitlines() == [
        "check",
        "--opl --debug --threads 1 task.las",
        "--opl --debug --threads 1 --force-safety --num-var-count 2 task.las",
    ]


@pytest.mark.parametrize(
    ("name", "clingo", "message"),
    [
        ("clingo_missing", None, "clingo on PATH, built with Lua, and there is none"),
        ("clingo_without_lua", replay("Configuration: with Python 3.12, without Lua"), "a clingo built with Lua"),
        ("clingo_missing", replay(stderr="no libclingo", exit_code=127), "clingo does not run.*no libclingo"),
        ("version", replay("Configuration: with Lua 5.4"), "Is it FastLAS 2"),
    ],
)
def test_an_unfit_installation_is_named(tmp_path, monkeypatch, name, clingo, message):
    install(tmp_path / "FastLAS", replay(**TRANSCRIPTS[name]))
    if clingo:
        install(tmp_path / "clingo", clingo)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(LearningError, match=message):
        Executable().learn(SIMPLE)


@pytest.mark.parametrize("answer", ["", "go :- fuel(V_0_level).\n", "go :- fuel(V_0_level), V_0_level >= 2.\n"])
def test_one_that_does_not_bound_numbers_is_trusted_only_with_tasks_that_have_none(stand_in, answer):
    fastlas = stand_in(replay("go :- crew.\n"), bounded=answer)
    with pytest.raises(LearningError, match="bounds on a num_var"):
        fastlas.check()
    with pytest.raises(LearningError, match="bounds on a num_var"):
        fastlas.learn(NUMERIC)
    assert fastlas.learn(SIMPLE).score == 2


def test_bounds_are_checked_once(stand_in, tmp_path):
    fastlas = stand_in(replay("go :- crew.\n"))
    assert [fastlas.learn(NUMERIC).score for _ in range(2)] == [2, 2]
    assert (tmp_path / "calls").read_text().count("bounds") == 1


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(LearningError, match=r"Cannot find the program '.*absent'"):
        Executable(tmp_path / "absent").check()


def test_the_time_limit_ends_children_too_and_leaves_no_files(stand_in, tmp_path):
    fastlas = stand_in(f'sleep 60 & echo "$! $TMPDIR" > {tmp_path}/child; wait', time_limit=1)
    with pytest.raises(LearningError, match="time limit of 1 s"):
        fastlas.learn(SIMPLE)
    pid, folder = (tmp_path / "child").read_text().split()

    def running():
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return state.strip()[:1] not in ("", "Z")

    assert any(not running() or time.sleep(0.1) for _ in range(50))
    assert not (tmp_path / folder).exists()


@real
@pytest.mark.slow
@pytest.mark.parametrize("name", samples.SUPPORTED)
def test_the_real_program_on_the_oracle(installed, name):
    record = EXPECTED[name]
    if not record["satisfiable"]:
        with pytest.raises(Unsatisfiable):
            installed.learn(oracle_task(name))
        return
    result = installed.learn(oracle_task(name))
    assert Reference((ORACLE / name).read_text()).score([str(rule) for rule in result.rules]) == result.score
    assert result.optimal == record["fastlas_agrees"]
    assert result.lower_bound <= record["optimal_score"] <= result.score


@real
@pytest.mark.slow
@pytest.mark.parametrize("kind", [samples.propositional, samples.numeric, samples.relational])
def test_the_real_program_agrees_with_the_embedded_learner_on_random_tasks(installed, kind):
    compared = 0
    for seed in range(15):
        task = parse_las(kind(random.Random(seed))[0])
        with suppress(LearningError):
            theirs = installed.learn(task)
            ours = Embedded().learn(task)
            assert theirs.lower_bound <= ours.score <= theirs.score, seed
            compared += 1
    assert compared >= 8


@real
@pytest.mark.slow
def test_the_real_program_keeps_awkward_strings():
    values = ['"New York"', '"3"', '"not"', r'"a\"b)."', '"50% {x}"', '"Zürich"', '"it\'s"']
    cases = [Example([f"label({x})"], [f"label({y})" for y in values if y != x], [f"at({x})"], 9) for x in values]
    task = Task("label(const(name))", "at(const(name))", cases, [f"name({x})" for x in values], LENGTH)
    for backend in (Embedded(), Executable()):
        assert {str(rule) for rule in backend.learn(task).rules} == {f"label({x}) :- at({x})." for x in values}


@real
@pytest.mark.slow
def test_the_real_program_is_stopped_at_the_time_limit():
    with pytest.raises(LearningError, match="time limit"):
        Executable(time_limit=1).learn(samples.noisy_policy(300))
