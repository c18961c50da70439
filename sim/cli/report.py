"""The command `report`."""

import webbrowser
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from sim.settings.errors import InputError, RunError
from sim.settings.warning import warn


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="A result folder, or several to compare.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PAGE.html", help="The page to write. By default, DIR/report.html, or comparison.html."),
    ] = None,
    open_report: Annotated[bool, typer.Option("--open", help="Open the report in a browser.")] = False,
) -> None:
    """Write the report of a run or a study, or one that compares several."""
    from analysis import ResultError

    try:
        page = _write(folders, _destination(out) if out else None)
    except ResultError as error:
        raise InputError(str(error)) from None
    announce(page, open_report)


def announce(page: Path, open_report: bool) -> None:
    """Say where a report is, and open it if asked."""
    print(f"Report: {page}")
    if open_report:
        webbrowser.open(page.resolve().as_uri())


def _write(folders: list[Path], out: Path | None) -> Path:
    from analysis.page import write_page
    from analysis.report import page_of
    from sim.running.folder import claimed, has_writer
    from sim.running.ownership import REPORT, altered_files, is_shoals, run_folders

    path = out or (_destination(Path("comparison.html")) if folders[1:] else folders[0] / REPORT)
    among_results = has_writer(path.parent) or is_shoals(path.parent)
    with claimed(path.parent, for_report=True) if among_results else nullcontext():
        page = page_of(folders)
        results = [each for folder in folders for each in (folder, *run_folders(folder))]
        if altered := [each / name for each in results for name in altered_files(each)]:
            warn(f"{altered[0]} is not as Shoal wrote it, so the report may be wrong. Running again repairs it.")
        if folders[1:]:
            print(*page.opening.lines(), sep="\n")
        try:
            return write_page(page, path)
        except OSError as error:
            cure = "The results are unchanged. Try again, or choose another file with --out."
            raise RunError(f"{path} could not be written: {error.strerror}. {cure}") from None


def _destination(out: Path) -> Path:
    """The file that `--out` means. Only an earlier report is ever replaced."""
    page = out / "report.html" if out.is_dir() or not (out.suffix or out.exists()) else out
    if page.exists():
        with page.open("rb") as file:
            if b'<meta name="generator" content="Shoal">' not in file.read(1000):
                raise InputError(f"{page} is not one of Shoal's reports. Choose another file with --out.")
    return page
