import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.files.reading import read_table
from sim.settings import limits
from sim.settings.errors import InputError

HEADER = "station,lat,depth,value\n"
BODY = "North Reef,18.5,0,26.357\nBay,-19.25,1200,4.179\nBay,20,10,-0.5\n"
CLEAN = HEADER + BODY
NUMBERS = ["lat", "depth", "value"]
ROWS = [[18.5, 0, 26.357, "North Reef"], [-19.25, 1200, 4.179, "Bay"], [20, 10, -0.5, "Bay"]]

FORMS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "aligned": CLEAN.replace(",", "   ").replace("North Reef", '"North Reef"'),
    "title": "Cruise 12, leg 2\n\n" + CLEAN,
    "padded title": '"Reef" cruise,,,\nShip:,Pelican,,\n,,,\n' + CLEAN,
    "comments": "# made by hand\n" + CLEAN.replace("Bay,20", "# second cast\nBay,20"),
    "long comment": CLEAN + "# cold, wet, windy, dark, late\n",
    "commented header": "# " + CLEAN,
    "saved by NumPy": "# " + CLEAN.replace(",", " ").replace("North Reef", '"North Reef"'),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": HEADER + "\n  \n,,,\n" + BODY + ",,,\n\n",
    "other names": " STATION ,Latitude,Depth (m),Value\n" + BODY,
    "units row": HEADER + ",degrees_north,m,1e-3\n" + BODY,
    "saved index": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("Bay,20", HEADER + "Bay,20"),
    "total": CLEAN + "Total,19.25,1210,30.036\n",
    "typographic minus and space": CLEAN.replace("-", "−").replace("h R", "h\xa0R"),
}


@pytest.mark.parametrize("hint", [[], NUMBERS])
@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(write, form, hint):
    assert read_table(write(FORMS[form]), columns=hint).take(NUMBERS, ["station"]).to_numpy().tolist() == ROWS


def test_wanted_names_find_the_header_under_notes_as_wide_as_the_table(write):
    table = read_table(write("Ship,Pelican\nYear,2020\ndepth,value\n1,2\n3,4\n"), columns=["depth", "value"])
    assert table.take(["value"])["value"].tolist() == [2, 4]


@pytest.mark.parametrize("hint", [[], ["sea level"]])
@pytest.mark.parametrize("text", ["sea level\n1.5\n\n-2.25\n", "sea level\n1,5\n-2,25\n"])
def test_a_table_may_have_one_column(write, text, hint):
    assert read_table(write(text), columns=hint).take(["sea level"])["sea level"].tolist() == [1.5, -2.25]


def test_a_wanted_name_finds_a_single_column_under_a_title(write):
    assert len(read_table(write("Tides, 2020\nlevel\n1.5\n-2.25\n"), columns=["level"]).take(["level"])) == 2


def test_one_column_of_labels_keeps_their_spaces(write):
    assert len(read_table(write("name\nNorth Reef\nCape Horn\nLe Mans\n")).take(texts=["name"])) == 3


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", data)
    return buffer.getvalue()


PACKERS = [("gz", gzip.compress), ("BZ2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)]


@pytest.mark.parametrize(("suffix", "pack"), PACKERS)
def test_compressed_files_are_read_whole_and_within_the_limit(tmp_path, monkeypatch, suffix, pack):
    path = tmp_path / f"data.csv.{suffix}"
    path.write_bytes(pack(CLEAN.encode()))
    assert read_table(path).take(NUMBERS, ["station"]).to_numpy().tolist() == ROWS
    path.write_bytes(pack(CLEAN.encode())[:-30])
    with pytest.raises(InputError, match="cannot be read"):
        read_table(path)
    path.write_bytes(pack((CLEAN + BODY * 100).encode()))
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_its_setting(write, encoding):
    path = write("name,x\nSète,1\n", encoding=encoding)
    with pytest.raises(InputError, match=r"data\.encoding"):
        read_table(path)
    assert read_table(path, encoding=encoding).take(texts=["name"])["name"][0] == "Sète"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("1,2\n3,4\n", "line 1: '1' is a number, where column names"),
        ("a,b\n1,2\n1,5,2\n3,4\n", "line 3: the row has more values"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 2: the row has more values"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2: .* Close each quoted value"),
        ('a,b\n1,"x\ny"\n\noops,z\n', "line 5: 'oops' in column 'a' is not a number"),
        ("a,A ,a\n1,2,3\n", "could mean the column"),
        ("aa,b\n1,2\n", "no column 'a'. Did you mean 'aa'"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read_table(write(text), columns=["a", "b"]).take(["a"])


@pytest.mark.parametrize(
    "setting",
    [
        {"encoding": "utf-9"},
        {"decimal": ";"},
        {"sheet": "A"},
        {"date_format": "dd/mm"},
        {"date_format": "%Q"},
    ],
)
def test_a_wrong_setting_is_named(write, setting):
    with pytest.raises(InputError, match=f"data.{next(iter(setting))}"):
        read_table(write(CLEAN), **setting)


def test_a_misspelt_file_is_offered_its_neighbour(write):
    with pytest.raises(InputError, match=r"Did you mean 'data\.csv'"):
        read_table(write(CLEAN).with_name("dta.csv"))


def test_one_very_long_row_is_refused_before_the_others_are_padded(write):
    with pytest.raises(InputError, match="past the limit"):
        read_table(write("a,b\n" + "1,2\n" * 10_000 + "1," * 100_000))


def test_a_short_row_is_reported(write, caplog):
    assert len(read_table(write("a,b,c\n1,2,3\n4,5\n6,7,8\n")).take(["a"])) == 3
    assert "line 3: the row has fewer values" in caplog.text


LABELS = st.text(' ,;"|\n#aB7é', max_size=6).map(lambda middle: f"k{middle}k")


@given(
    rows=st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), LABELS), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_comes_back_to_the_last_bit(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("table") / "data.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("x", "label"), *rows])
    table = read_table(path, columns=["x", "label"], decimal=".")
    assert list(table.take(["x"], ["label"]).itertuples(index=False, name=None)) == rows


def test_a_plain_csv_loads_no_other_reader(write):
    script = (
        "import sys, pathlib; from sim.files.reading import read_table;"
        "read_table(pathlib.Path(sys.argv[1])).take(['lat']);"
        "print({'xarray', 'openpyxl', 'networkx', 'scipy', 'pyarrow.parquet'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, write(CLEAN)], text=True) == "set()\n"
