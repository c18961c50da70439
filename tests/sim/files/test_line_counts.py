"""Tables that are refused by their lines, and lines that must not count."""

import gzip

import numpy as np
import pytest

from sim.files import cells, contents
from sim.files.collecting import collected_accounts
from sim.files.positions import read_positions
from sim.files.reading import read_table
from sim.files.traces import read_trace
from sim.settings import limits
from sim.settings.errors import InputError
from sim.settings.warning import collected_warnings


@pytest.fixture
def parsed(monkeypatch):
    """The lengths of the texts that are split into cells. Files are read in small parts."""
    lengths, blocks = [], cells._blocks
    monkeypatch.setattr(cells, "_blocks", lambda text, *rest: lengths.append(len(text)) or blocks(text, *rest))
    monkeypatch.setattr(contents, "_PART", 201)
    return lengths


def lines(form, count=300, start=0):
    return "".join(form % (n, n) for n in range(start, start + count))


HEADER = "time,source,target,delivery,note\n"
RATE, EVENT = "%d,a,b%d,0.5,\n", "%d CONN 0 n%d up\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("head", "form", "tail"),
    [
        ("A title\n2024, by hand\n\n" + HEADER, RATE + "\n# a note\n,,,\n", ""),
        (HEADER + "s,,,,\n", RATE, "Total,,,,\n"),
        ('\ufeff"source","target","start","end"\r\n', '"a ""1""","b%d",%d,999\r\n', ""),
        ("", EVENT.replace("\n", "\r"), ""),
    ],
)
def test_a_trace_with_one_row_too_many_is_not_parsed(tmp_path, monkeypatch, parsed, head, form, tail, pack):
    path = tmp_path / ("a.csv" if pack is bytes else "a.csv.gz")
    monkeypatch.setattr(limits, "TIMETABLE_ENTRIES", 300)
    path.write_bytes(pack((head + lines(form) + tail).encode()))
    assert len(np.unique(read_trace(path)[["source", "target"]])) == 301
    path.write_bytes(pack((head + lines(form, 301) + tail).encode()))
    parsed.clear()
    with pytest.raises(InputError, match="limit of 300 rows"):
        read_trace(path)
    assert max(parsed) < 1000


@pytest.mark.parametrize(
    ("head", "form", "between"),
    [
        (HEADER, RATE, HEADER + RATE % (150, 150)),
        (HEADER, RATE, '150,a,b150,0.5,"two\nlines"\n'),
        ("", EVENT, "150 C M1 0 n1\n" + EVENT % (150, 150)),
    ],
)
def test_a_line_that_is_no_row_does_not_count_against_a_trace(write, monkeypatch, parsed, head, form, between):
    monkeypatch.setattr(limits, "TIMETABLE_ENTRIES", 300)
    trace = read_trace(write(head + lines(form, 150) + between + lines(form, 149, 151)))
    assert len(np.unique(trace[["source", "target"]])) == 301


@pytest.mark.parametrize(
    ("head", "form"), [("a,b,c\n", "-%d,%d,1\n"), ("a;b;c\r\n", '"n%d";%d;1\r\n'), ("a b c\n", "  %d  %d 1\n")]
)
def test_a_table_with_too_many_cells_is_not_parsed(write, monkeypatch, parsed, head, form):
    path = write(head + lines(form))
    monkeypatch.setattr(limits, "FILE_BYTES", 8 * 3 * 301)
    assert len(read_table(path)) == 300
    monkeypatch.setattr(limits, "FILE_BYTES", 8 * 3 * 301 - 1)
    parsed.clear()
    with pytest.raises(InputError, match="301 rows of up to 3 cells"):
        read_table(path)
    assert max(parsed) < 1000


@pytest.mark.parametrize(("note", "encoding"), [('"a\nb"', "utf-8"), ("上上", "utf-16")])
def test_a_line_end_within_a_value_makes_no_cells(tmp_path, monkeypatch, parsed, note, encoding):
    (path := tmp_path / "a.csv").write_bytes(("a,b,c,d,e\n" + f"1,2,3,4,{note}\n" * 300).encode(encoding))
    monkeypatch.setattr(contents, "_PART", 210)
    monkeypatch.setattr(limits, "FILE_BYTES", 8 * 5 * 301)
    assert len(read_table(path, encoding=encoding)) == 300


@pytest.mark.parametrize("head", ["node,x (m),y (m)\n", ""])
def test_positions_of_far_too_many_nodes_are_refused_by_their_start(write, monkeypatch, parsed, head):
    monkeypatch.setattr(limits, "NODES", 20)
    assert len(read_positions(write(head + lines("n%d,%d,900\n", 20) * 15))) == 20
    parsed.clear()
    with pytest.raises(InputError, match="nodes, past the limit of 20"):
        read_positions(write(head + lines("n%d,%d,900\n")))
    assert max(parsed) < 1000


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_trace, lines(EVENT + "999 C M1 0 n1\n")),
        (read_positions, "node,x (m),y (m),note\n" + lines("n%d,%d,900\n", 20) * 15),
    ],
    ids=["trace", "positions"],
)
def test_the_parts_that_are_parsed_for_a_count_leave_no_account_and_no_warning(write, monkeypatch, parsed, read, text):
    monkeypatch.setattr(limits, "NODES", 20)
    with collected_accounts() as accounts, collected_warnings() as warnings:
        read(write(text))
    assert len(parsed) > 1
    assert [account["rows_used"] > 0 for account in accounts] == [True]
    assert ["300" in warning for warning in warnings] == [True]


def test_positions_whose_start_ends_within_a_quoted_value_are_read(write, monkeypatch, parsed):
    monkeypatch.setattr(limits, "NODES", 20)
    note = '"' + "a line\n" * 100 + '"'
    assert len(read_positions(write("node,x (m),y (m),note\n" + lines(f"n%d,%d,900,{note}\n", 20)))) == 20
    assert len(parsed) > 1
