from datetime import UTC, date, datetime

import pytest

from sim.files.reading import read_table
from sim.settings.errors import InputError


@pytest.fixture
def column(write):
    """A table whose column `v` holds these cells."""

    def column(*cells, separator="\t", **settings):
        rows = [f"{at}{separator}{cell}\n" for at, cell in enumerate(cells)]
        return read_table(write(f"row{separator}v\n" + "".join(rows)), columns=["v"], **settings)

    return column


def numbers(table):
    return table.take(["v"])["v"].tolist()


def days(*moment):
    return datetime(*moment, tzinfo=UTC).timestamp() / 86400


def test_labels_stay_as_they_are_spelt(column):
    table = column("3", "007", "NA", "None", " 1.0 ", "")
    assert table.take(texts=["V"]).to_dict("list") == {"V": ["3", "007", "NA", "None", "1.0"]}


def test_missing_values_are_dropped_and_counted_aloud(column, caplog):
    table = column("1", "", "NaN", "n/a", "2")
    assert table.take(["v"]).to_dict() == {"v": {0: 1, 1: 2}}
    assert "dropped 3 of 5 rows" in caplog.text
    assert table.take(["v"], drop_missing=False)["v"].isna().sum() == 3


def test_a_column_with_one_label_is_not_numeric(column, caplog):
    assert not column("2", "3", "4", "5more").is_numeric("v")
    assert not caplog.text
    assert not column(*range(20), "2O").is_numeric("v")
    assert "line 22: '2O' is not a number" in caplog.text


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "#DIV/0!", "1_000", "0x10", "1.2.3", "12 m", "１"])
def test_what_is_no_finite_number_is_refused_with_its_line(column, cell):
    with pytest.raises(InputError, match=f"line 3: '{cell}' in column 'v'"):
        numbers(column("1", cell, "2"))


@pytest.mark.parametrize(
    ("cell", "separator", "point", "comma"), [("1,234", "\t", 1234, 1.234), ("1.234", ";", 1.234, 1234)]
)
def test_a_mark_that_could_be_decimal_or_thousands_needs_the_setting(column, cell, separator, point, comma):
    with pytest.raises(InputError, match=r"line 2: .*data\.decimal"):
        numbers(column(cell, separator=separator))
    assert numbers(column(cell, separator=separator, decimal=".")) == [point]
    assert numbers(column(cell, separator=separator, decimal=",")) == [comma]


@pytest.mark.parametrize("text", ["x;v\n1,5;26,357\n2,5;26.5\n3;25,977\n", "x;v\n1;1,5\n2;2.5\n3;3,5\n"])
def test_mixed_decimal_marks_are_refused(write, text):
    with pytest.raises(InputError, match="decimal mark"):
        numbers(read_table(write(text)))


def test_rows_that_were_not_selected_still_settle_a_spelling(column):
    assert numbers(column("1,234", "1,5", where={"row": 0})) == [1.234]
    assert numbers(column("01/02/2024", "13/02/2024", where={"row": 0})) == [days(2024, 2, 1)]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T18:00:00Z",
        "2024-01-31 23:30:00.0+05:30",
        "2024/1/31 18:00",
        "31.01.2024 18:00",
        "31/01/2024 18:00",
        "1/31/2024 6:00 PM",
        "31-Jan-2024 18:00",
        "January 31, 2024 18:00 UTC",
        "Wed, 31 Jan 2024 18:00:00 GMT",
    ],
)
def test_a_date_counts_in_days(column, cell):
    table = column(cell, "", "1969-12-31")
    assert table.is_date("v") and table.is_numeric("v")
    assert numbers(table) == [days(2024, 1, 31, 18), -1]


@pytest.mark.parametrize(
    ("cell", "pattern"), [("01/02/2024", "%d/%m/%Y"), ("02/01/2024", "%m/%d/%Y"), ("1/2/24", "%d/%m/%y")]
)
def test_a_date_that_could_be_two_needs_the_setting(column, cell, pattern):
    with pytest.raises(InputError, match=r"line 2: .*data\.date_format"):
        numbers(column(cell))
    assert numbers(column(cell, date_format=pattern)) == [days(2024, 2, 1)]


def test_digits_are_a_date_only_by_the_setting(column):
    assert numbers(column("20240201")) == [20240201]
    table = column("20240201", date_format="%Y%m%d")
    assert numbers(table) == [days(2024, 2, 1)]
    assert not table.is_date("row")


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-13-01", "01/13/2024", "soon"])
def test_a_wrong_date_is_refused_with_its_line(column, cell):
    with pytest.raises(InputError, match=f"line 4: '{cell}'"):
        numbers(column("13/01/2024", "14/01/2024", cell))


def test_values_that_look_like_slips_or_codes_are_kept_with_a_warning(column, write, caplog):
    assert numbers(column("1", "-999")) == [1, -999]
    assert "line 3: -999 in column 'v' counts as a value" in caplog.text
    assert len(column("Nice", "NICE").take(texts=["v"])) == 2
    assert "'Nice' and 'NICE' count as two names" in caplog.text
    read_table(write("date,v\n45294,1\n")).take(["date"])
    assert "days since 1900" in caplog.text


def test_the_closest_spelling_of_a_name_wins(write):
    table = read_table(write("t,T,Latitude,lng,Sea Level [cm]\n1,2,3,4,5\n"))
    found = [table.find(name) for name in ("t", "T", "lat", "lon", "sea_level", "depth")]
    assert found == ["t", "T", "Latitude", "lng", "Sea Level [cm]", None]
    assert table.units == {"Sea Level [cm]": "cm"}


SURVEY = """id,lon,season,depth,time
0,-170,winter,0,2024-01-30T12:00
1,175,summer,10.0,2024-01-31T12:00
2,10,winter,20,2024-02-01T00:00
3,-90,spring,,2024-02-02T00:00
"""


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"Season": "winter"}, [0, 2]),
        ({"season": ["spring", "summer"]}, [1, 3]),
        ({"depth": [0, 10]}, [0, 1]),
        ({"depth": {"min": 10, "max": 20}, "season": "winter"}, [2]),
        ({"depth": {"max": 10}}, [0, 1]),
        ({"time": {"max": date(2024, 1, 31)}}, [0, 1]),
        ({"time": {"min": "2024-01-31 12:00", "max": datetime(2024, 2, 1)}}, [1, 2]),
        ({"time": "2024-01"}, [0, 1]),
        ({"lon": {"min": 170, "max": -160}}, [0, 1]),
        ({"lon": {"min": 262, "max": 279}}, [3]),
    ],
)
def test_rows_are_selected_by_region_and_value(write, where, ids):
    assert read_table(write(SURVEY), where=where).take(["id"])["id"].tolist() == ids


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"season": "wintr"}, "season: wintr. Did you mean 'winter'"),
        ({"season": "winter", "depth": 10}, "depth: 10 among those selected by season.* from 0.0 to 20.0"),
        ({"lon": {"min": -81, "max": -98}}, "no row"),
        ({"dpth": 0}, "Did you mean 'depth'"),
        ({"depth": {"from": 0}}, "min and max, not 'from'"),
        ({"depth": "deep"}, "must be a number"),
        ({"time": {"min": 2024}}, "must be a date"),
        ({"season": {"min": 1}}, "'winter' in column 'season' is not a number"),
    ],
)
def test_a_condition_that_selects_nothing_is_named(write, where, message):
    with pytest.raises(InputError, match=message):
        read_table(write(SURVEY), where=where)
