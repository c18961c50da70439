"""The command `report`."""

import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from sim.settings.errors import InputError


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="A result folder, or several to compare.")],
    out: Annotated[
        Path | None, typer.Option(help="The page to write. By default, DIR/report.html, or comparison.html.")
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
    from analysis import write_report
    from analysis.page import write_page
    from analysis.study.design import is_study
    from analysis.study.report import study_page

    if len(folders) > 1:
        return write_page(study_page(folders), out or _destination(Path("comparison.html")))
    if is_study(folders[0]):
        return write_page(study_page(folders), out or folders[0] / "report.html")
    return write_report(folders[0], out)


def _destination(out: Path) -> Path:
    """The file that `--out` means. Only an earlier report is ever replaced."""
    page = out / "report.html" if out.is_dir() or not (out.suffix or out.exists()) else out
    if page.exists():
        with page.open("rb") as file:
            if b'<meta name="generator" content="Shoal">' not in file.read(1000):
                raise InputError(f"{page} is not one of Shoal's reports. Choose another file with --out.")
    return page
