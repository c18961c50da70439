"""The rule of folders, on small made-up results."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from analysis import ResultError, write_report
from analysis.breaks import HARMED, RESULT, UNHARMED
from sim import InputError, RunError
from sim.reference.results import catalogue
from sim.running.folder import claimed
from sim.running.ownership import is_intact, sealed
from tests.running import shoal, write_folder
from tests.sim.running.interrupting import failed_states, killed_states, tree

STORED = Path(__file__).parents[2] / "stored/format-1"
NOTES = {"notes.txt": b"mine", "policies/mine.json": b"also mine"}


def result(name, summary=None):
    provenance = {"format": 1, "fingerprint": name, "versions": {"shoal": "1.0.0"}}
    files = {file: name.encode() for file in (f"{name}.parquet", "policies/001.json")}
    return files | {"summary.json": (summary or name).encode(), "provenance.json": json.dumps(provenance).encode()}


def files(folder):
    return {name: content for name, content in tree(folder).items() if content is not None}


def add(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def root(tmp_path):
    """Holds `o`, with an earlier result, its report, and the user's notes."""
    write_folder(tmp_path / "root/o", result("old"))
    add(tmp_path / "root/o", NOTES | {"report.html": b"old"})
    return tmp_path / "root"


OLD, NEW = sealed(result("old")) | {"report.html": b"old"}, sealed(result("new"))


def write_new(root):
    write_folder(root / "o", result("new"))


def assert_whole_or_plainly_unfinished(root):
    for folder in root.iterdir():
        if (folder / "summary.json").exists():
            assert is_intact(folder)
        if (folder / "report.html").exists():
            assert (folder / "summary.json").read_bytes() == b"old"
    assert NOTES.items() <= files(root / "o").items()


def assert_the_next_writer_repairs(root):
    write_new(root)
    assert {folder.name: files(folder) for folder in root.iterdir()} == {"o": NEW | NOTES, "o.1": OLD}
    assert not list(root.rglob(".*"))


@pytest.mark.slow
def test_a_kill_at_any_point_is_repaired_even_if_the_repair_is_killed_too(root):
    states = killed_states(root, write_new)
    halfway = [state for state in states if not (state / "o/summary.json").exists()]
    assert len(halfway) > 8
    for earlier in (halfway[3], halfway[-3]):
        states += killed_states(shutil.copytree(earlier, earlier.with_name(f"{earlier.name}-again")), write_new)
    for state in states:
        assert_whole_or_plainly_unfinished(state)
        assert_the_next_writer_repairs(state)


def test_a_first_write_that_is_killed_at_any_point_is_repaired(tmp_path):
    (tmp_path / "root").mkdir()
    for state in killed_states(tmp_path / "root", write_new):
        write_new(state)
        assert files(state) == {f"o/{name}": content for name, content in NEW.items()}


def test_ctrl_c_at_any_point_leaves_every_result_whole(root):
    for state, raised in failed_states(root, write_new, KeyboardInterrupt()):
        assert isinstance(raised, KeyboardInterrupt)
        visible = {name: content for name, content in files(state / "o").items() if name != ".unfinished-lock"}
        assert (visible, files(state / "o.1")) in [(OLD | NOTES, {}), (NEW | NOTES, OLD)]
        assert_the_next_writer_repairs(state)


def test_a_disk_that_fills_at_any_point_is_named_and_loses_nothing(root):
    full = OSError(errno.ENOSPC, "No space left on device")
    for state, raised in failed_states(root, write_new, full, lasting=("write", "mkdir", "rename", "replace")):
        if raised:
            assert isinstance(raised, RunError) and f"{state / 'o'}: No space left" in str(raised)
        else:
            assert is_intact(state / "o") and is_intact(state / "o.1")
        assert_whole_or_plainly_unfinished(state)
        assert_the_next_writer_repairs(state)


@pytest.mark.parametrize(
    "contents",
    [
        {"provenance.json": b'{"author": "me"}', "thesis.txt": b"hi"},
        {"provenance.json": b'{"format": 1, "fingerprint": "ab12", "versions": {}}', "summary.json": b"{}"},
        {"provenance.json": b"[" * 10**5},
        {"provenance.json/inside": b""},
        {"provenance.json": NEW["provenance.json"], "thesis.txt": b"beside a copy of one of ours"},
        {".unfinished-thesis": b"half", "thesis.txt": b"hi"},
        {"runs/monday/summary.json": b"{}", "study.json": b'{"format": 1, "runs": []}'},
    ],
)
def test_a_foreign_folder_is_refused_and_untouched(tmp_path, contents):
    before = tree(add(tmp_path / "o", contents).parent)
    with pytest.raises(InputError, match="not Shoal's"):
        write_new(tmp_path)
    assert shoal("report", tmp_path / "o").status == 2
    assert tree(tmp_path) == before


def test_the_same_result_is_replaced_unless_its_numbers_differ(root):
    (root / "o/old.parquet").write_bytes(b"damaged")
    write_folder(root / "o", result("old"))
    assert (files(root / "o"), (root / "o.1").exists()) == (OLD | NOTES, False)
    write_folder(root / "o", result("old", summary="from another version of NumPy"))
    assert files(root / "o.1") == OLD


def test_what_stands_in_the_way_is_kept_and_no_link_is_followed(root, tmp_path):
    elsewhere = add(tmp_path / "elsewhere", {"001.json": b"mine"})
    shutil.rmtree(root / "o/policies")
    (root / "o/policies").symlink_to(elsewhere)
    (root / "o/.unfinished-change").symlink_to(elsewhere)
    (root / "o.1").symlink_to(tmp_path / "nothing")
    add(root / "o", {"new.parquet": b"mine"})
    write_new(root)
    assert files(root / "o") == NEW | {"notes.txt": b"mine"}
    assert (root / "o.2/new.parquet").read_bytes() == b"mine" and (root / "o.2/policies").readlink() == elsewhere
    assert files(elsewhere) == {"001.json": b"mine"}


def test_the_working_folder_and_a_link_to_a_folder_are_written_in_place(root, monkeypatch):
    monkeypatch.chdir(root / "o")
    write_folder(Path(), result("new"))
    assert (files(Path()), files(root / "o.1")) == (NEW | NOTES, OLD)
    (root / "link").symlink_to(root / "o")
    write_folder(root / "link", result("third"))
    assert (root / "link").is_symlink() and files(root / "o.2") == NEW
    (root / "broken").symlink_to(root / "unmounted/disk")
    with pytest.raises(InputError, match="a link to nothing"):
        write_folder(root / "broken", result("new"))


@pytest.mark.parametrize("name", ["run", "study"])
@pytest.mark.parametrize("damaged", [False, True])
def test_a_folder_of_the_first_release_is_shoals(tmp_path, name, damaged):
    folder = shutil.copytree(STORED / name, tmp_path / "o")
    if damaged:
        (folder / "provenance.json").write_bytes(b"")
    before = files(folder)
    add(folder, NOTES | {".unfinished-k2j4_x9a/summary.json": b"left by a kill"})
    write_new(tmp_path)
    assert (files(folder), files(tmp_path / "o.1")) == (NEW | NOTES, before)


def test_a_run_of_a_study_is_not_written_over(tmp_path):
    run = next(shutil.copytree(STORED / "study", tmp_path / "o").glob("runs/*"))
    with pytest.raises(InputError, match="one run of a study"):
        write_folder(run, result("new"))


def every_file(kind):
    """Made-up files with all the names that the reference gives for a kind of folder."""
    names = ", ".join(catalogue()[kind])
    for pattern, name in {"NNN": "001", "DECIDER": "a.b", "FILE": "table-0123456789ab.parquet"}.items():
        names = names.replace(pattern, name)
    return {name: b"{}" for name in names.split(", ") if not name.endswith("/")}


def every_file_of_a_run():
    return every_file("A run's folder") | {"about.json": (STORED / "run/about.json").read_bytes()}


def every_file_of_a_search():
    runs = {f"{run}/{name}": data for run in (HARMED, UNHARMED) for name, data in every_file_of_a_run().items()}
    keys = " ".join(catalogue()["A search's folder"][RESULT]["has"]).split()
    return every_file("A search's folder") | runs | {RESULT: json.dumps(dict.fromkeys(keys)).encode()}


@pytest.mark.parametrize("contents", [every_file_of_a_run, every_file_of_a_search])
def test_a_result_whose_list_of_files_is_damaged_is_moved_aside_whole(tmp_path, contents):
    mine = NOTES | {"inputs/table.parquet": b"mine", "unharmed/notes.txt": b"mine"}
    folder = add(tmp_path / "o", contents() | mine)
    write_new(tmp_path)
    assert (files(folder), files(tmp_path / "o.1")) == (NEW | mine, contents())


@pytest.mark.parametrize("run", [HARMED, UNHARMED])
def test_a_run_of_a_search_is_not_written_over(tmp_path, run):
    with pytest.raises(InputError, match="one run of a search"):
        write_folder(add(tmp_path / "search", every_file_of_a_search()) / run, result("new"))
    write_folder(add(tmp_path / "run", every_file_of_a_run()) / run, result("new"))
    assert files(tmp_path / "run" / run) == NEW


def test_a_second_writer_is_refused_by_any_name_until_the_first_ends(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "o")
    (tmp_path / "link").symlink_to(folder)
    with claimed(folder):
        for command in (["report", folder], ["run", STORED / "study.yaml", "--out", tmp_path / "link"]):
            refused = shoal(*command)
            assert (refused.status, "Another command is writing" in refused.err) == (2, True)
        with pytest.raises(ResultError, match="Another command is writing"):
            write_report(folder)
    assert tree(folder) == tree(STORED / "run")
    write_new(tmp_path)
