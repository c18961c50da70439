"""The commands, and how a failure becomes a message and an exit status."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from sim.cli.console import flush_output, print_any_text
from sim.cli.decide import decide
from sim.cli.export import export
from sim.cli.learn import learn
from sim.cli.new import new, schema
from sim.cli.report import report
from sim.cli.run import check, list_scenarios, run
from sim.cli.verdicts import break_, test
from sim.running.stopping import stop_if_asked
from sim.settings.errors import InputError, RunError, named
from sim.settings.version import VERSION


@contextmanager
def _to_its_end() -> Iterator[None]:
    """A command sets its status with `typer.Exit`. Any other exit is a user's code cutting it short."""
    try:
        yield
    except SystemExit as error:
        raise RunError(f"Code that the scenario names ended the command early: {named(error)}.") from error


app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)
app.command()(_to_its_end()(run))
app.command()(_to_its_end()(check))
app.command()(_to_its_end()(test))
app.command("break")(_to_its_end()(break_))
app.command()(report)
app.command("list")(list_scenarios)
app.command()(new)
app.command()(schema)
app.command()(learn)
app.command()(decide)
app.command()(export)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"Shoal {VERSION}")
        raise typer.Exit


@app.callback()
def _shoal(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Shoal simulates networks that learn, while their links and members fail.

    `shoal` is the same as `python -m sim`. The exit status is 0 when done, 1 if a run failed or could not be written, 2
    if the input is wrong, 130 after Ctrl-C, and 143 after SIGTERM. Progress and warnings go to standard error.

    Files are written as UTF-8 in any locale. What the console's encoding lacks is spelt plainly, or escaped. To
    redirect the output of `decide` or `learn` exactly, set PYTHONIOENCODING=utf-8.
    """


class _Warnings(logging.Handler):
    """Prints each warning once, to whatever standard error is at the time: a progress bar redirects it."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            print(f"Warning: {message}", file=sys.stderr)


def start(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with 0 if it is done, 1 if it failed, or 2 if its input is wrong."""
    print_any_text()
    handler = _Warnings()
    logging.getLogger("sim").addHandler(handler)
    try:
        try:
            app(arguments, prog_name="shoal")
        finally:
            flush_output()
            stop_if_asked()  # an error that an interrupt caused is not the user's to read
    except BrokenPipeError:
        sys.exit(1)
    except InputError as error:
        _fail(str(error), 2)
    except RunError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.filename or 'The system'}: {error.strerror or error}", 1)
    except MemoryError:
        _fail("There is not enough memory for this run. Use fewer nodes, or set a max_order.", 1)
    finally:
        logging.getLogger("sim").removeHandler(handler)


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
