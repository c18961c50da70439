import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from analysis import Run
from sim.cli.app import start

STORED = Path(__file__).parents[2] / "stored/format-1"


def printed(encoding, *arguments):
    """The status of a command, and all that it writes to a console with this encoding."""
    console = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    with redirect_stdout(console), redirect_stderr(console), pytest.raises(SystemExit) as end:
        start(list(map(str, arguments)))
    console.seek(0)
    return end.value.code, console.read()


@pytest.mark.parametrize(
    ("encoding", "place", "sign"),
    [("cp1252", "é\\u6e2f", "<="), ("ascii", "\\xe9\\u6e2f", "<="), ("utf-16", "é港", "≤")],
)
def test_what_a_console_lacks_is_spelt_or_escaped(tmp_path, encoding, place, sign):
    (tmp_path / "rows.csv").write_text("place,temperature\né港,4.2\n", encoding="utf-8")
    status, text = printed(encoding, "decide", STORED / "run", tmp_path / "rows.csv")
    assert (status, f"{place},4.2,deep" in text, f"temperature {sign} " in text) == (0, True, True)
    status, text = printed(encoding, "check", "é港.yaml")
    assert (status, f"'{place}.yaml'" in text) == (2, True)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sets a POSIX locale")
def test_names_and_files_keep_their_letters_in_an_ascii_locale(tmp_path):
    rows = "".join(f"港{site},{x},{x * site}\n" for site in range(3) for x in range(9))
    (tmp_path / "té.csv").write_text(f"site,x,Δy\n{rows}", encoding="utf-8")
    scenario = "duration: 9\ndata: {source: té.csv, station: site, inputs: x}\nsensors: {}"
    (tmp_path / "größe.yaml").write_text(scenario, encoding="utf-8")
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "sim", "run", "größe.yaml", "--set", "data.target=Δy"]
    done = subprocess.run(command, cwd=tmp_path, env=locale, capture_output=True, encoding="ascii")
    assert (done.returncode, "\\u0394y" in done.stdout) == (0, True), done.stderr
    assert Run.load(tmp_path / "results/größe").table("nodes")["name"][0] == "港0"
    assert "Δy" in (tmp_path / "results/größe/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_to_a_full_disk_fails_in_one_line():
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "sim", "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=buffered)
    assert (done.returncode, done.stderr) == (1, "Error: Standard output: No space left on device\n")
