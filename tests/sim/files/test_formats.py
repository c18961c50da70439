import gzip
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sim.files.reading import read_table
from sim.settings import limits
from sim.settings.errors import InputError

GULF = Path(__file__).parents[2] / "data" / "gulf.csv"
FERRET = Path("/usr/share/ferret-vis/data")
REGION = {"lat": {"min": 18, "max": 31}, "lon": {"min": -98, "max": -81}}
OCEAN = ["lat", "lon", "depth", "temperature", "salinity"]
ATLAS = """#WOA23 5 degree ANNUAL {} Statistical mean
#COMMA SEPARATED LATITUDE, LONGITUDE, AND VALUES AT DEPTHS (M):0,5,10
"""

SAMPLE = pd.DataFrame(
    {
        "station": pd.Categorical(["007", "NA", "Bay"]),
        "count": pd.array([1, None, 2**40 + 1], "Int64"),
        "single": np.float32([26.357, 0.1, -4.179]),
        "double": [1.234, 1e-7, 123456.789],
        "time": pd.to_datetime(["2024-01-02 00:00", "2024-01-02 06:30", "1960-05-06 00:00"]),
        "day": pd.to_datetime(["2024-01-02", "2024-01-03", "2024-01-04"]).date,
    }
)


def everything(path):
    numbers = ["single", "double", "time", "day"]
    return read_table(path).take(numbers, ["station", "count"], drop_missing=False)


def in_gulf(frame):
    return frame[~((frame.lat < 22) & (frame.lon > -88))].reset_index(drop=True)


def test_parquet_gives_the_numbers_and_labels_of_a_csv(tmp_path):
    SAMPLE.to_csv(tmp_path / "a.csv", index=False)
    SAMPLE.set_index("station").to_parquet(tmp_path / "a.parquet")
    assert everything(tmp_path / "a.parquet").equals(everything(tmp_path / "a.csv"))


def test_long_ids_with_gaps_keep_every_digit(tmp_path):
    pd.DataFrame({"id": pd.array([2**60 + 1, None], "Int64")}).to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").take(texts=["id"])["id"].tolist() == [str(2**60 + 1)]


def test_excel_gives_the_numbers_and_labels_of_a_csv_from_the_sheet_with_the_data(tmp_path):
    pytest.importorskip("openpyxl")
    SAMPLE.to_csv(tmp_path / "a.csv", index=False)
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["Cruise 12"]}).to_excel(book, sheet_name="Notes", index=False)
        sample = SAMPLE.assign(single=[26.357, 0.1, -4.179])
        sample.to_excel(book, sheet_name="Casts", index=False, startrow=2, startcol=1)
    for settings in ({"sheet": "casts"}, {"columns": ["single"], "decimal": ","}):
        taken = read_table(path, **settings).take(
            ["single", "double", "time", "day"], ["station", "count"], drop_missing=False
        )
        assert taken.equals(everything(tmp_path / "a.csv"))
    with pytest.raises(InputError, match="Did you mean 'Casts'"):
        read_table(path, sheet="Cast")
    with pytest.raises(InputError, match="sheet 'Casts', row 6: 'Bay'"):
        read_table(path, sheet="Casts").take(["station"])


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.nc", "a.xls"])
def test_a_file_that_is_not_what_its_extension_says_is_refused(write, name):
    with pytest.raises(InputError, match=name):
        read_table(write("a,b\n1,2\n", name))


@pytest.mark.parametrize(("name", "module", "extra"), [("a.xlsx", "openpyxl", "excel"), ("a.nc", "xarray", "netcdf")])
def test_a_missing_extra_is_named(write, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"shoalsim\[{extra}\]"):
        read_table(write("", name))


@pytest.mark.parametrize("respell", [str, lambda text: text.replace(",", ";").replace(".", ",")])
def test_atlases_are_joined_by_depth_and_not_by_position(write, caplog, respell):
    warm = write(respell(ATLAS.format("temperature") + "1.500,2.500,20.1,,18.3\n3.500,2.500,21.4,\n"), "t.csv")
    salt = write(respell(ATLAS.format("salinity") + "3.500,2.500,36.1\n1.500,2.500,,35.2,35.3\n"), "s.csv")
    assert read_table([warm, salt]).take(OCEAN).to_numpy().tolist() == [
        [1.5, 2.5, 10, 18.3, 35.3],
        [3.5, 2.5, 0, 21.4, 36.1],
    ]
    assert "dropped 2 of 4 rows" in caplog.text
    assert len(read_table([warm, salt], where={"salinity": {"max": 36}})) == 2


def test_an_atlas_of_deviations_does_not_pass_for_the_variable(write):
    text = ATLAS.format("temperature").replace("Statistical mean", "Standard deviation") + "1,2,3\n"
    assert read_table(write(text)).columns[-1] == "temperature_standard_deviation"


def test_files_with_the_same_columns_are_stacked_and_others_joined(write):
    first = write("station,v\n007,1.5\n008,2\n", "a.csv")
    second = write("V,Station\n3,007\noops,008\n", "b.csv")
    places = write("station,lat\n008,20\n007,10\n", "c.csv")
    table = read_table([first, second, places], where={"lat": 10})
    assert table.take(["v", "lat"], ["station"]).to_numpy().tolist() == [[1.5, 10, "007"], [3, 10, "007"]]
    with pytest.raises(InputError, match=r"b\.csv, line 3: 'oops'"):
        read_table([first, second, places]).take(["v"])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("k,b\n1,1\n1,2\n", "line 3: .* cannot be paired"),
        ("k,b\n9,1\n", "no row with the same k"),
        ("x,y\n1,2\n", "share no"),
    ],
)
def test_files_that_cannot_be_paired_are_refused(write, other, message):
    with pytest.raises(InputError, match=message):
        read_table([write("k,a\n1,1\n1,2\n", "a.csv"), write(other, "b.csv")])


@pytest.fixture
def grid(tmp_path):
    xarray = pytest.importorskip("xarray")
    values = np.float32([[[1.1, 2.2, 1.1], [np.nan, 4.4, np.nan]], [[5.5, 6.6, 5.5], [7.7, 8.8, 7.7]]])
    data = xarray.Dataset(
        {"sst": (("t", "y", "x"), values, {"units": "degC"}), "floor": (("y", "x"), values[1])},
        {
            "t": ("t", [0, 36], {"units": "hours since 1970-01-02"}),
            "y": ("y", [10, 20], {"units": "degrees_north"}),
            "x": ("x", np.float32([0, 260.1, 360]), {"units": "degrees_east"}),
        },
    )
    data.to_netcdf(tmp_path / "grid.nc")
    return tmp_path / "grid.nc"


def test_a_grid_has_a_row_for_each_point_with_a_value(grid):
    packed = grid.with_suffix(".nc.gz")
    packed.write_bytes(gzip.compress(grid.read_bytes()))
    for path in (grid, packed):
        table = read_table(path, where={"lat": 20})
        assert table.columns == ["lat", "lon", "time", "sst"]
        assert table.units["sst"] == "degC"
        assert table.take(["lon", "time", "sst"]).to_numpy().tolist() == [
            [-99.9, 1, 4.4],
            [-99.9, 2.5, 8.8],
            [0, 2.5, 7.7],
        ]


def test_only_the_wanted_variables_are_loaded_and_the_others_offered(grid):
    table = read_table(grid, columns=["floor", "ssst"])
    assert (table.columns, len(table)) == (["lat", "lon", "floor"], 4)
    with pytest.raises(InputError, match="Did you mean 'sst'"):
        table.take(["ssst"])


def test_a_grid_is_cut_before_the_limit_applies(grid, monkeypatch):
    monkeypatch.setattr("sim.files.netcdf.check_file", lambda path: None)
    monkeypatch.setattr(limits, "FILE_BYTES", 200)
    with pytest.raises(InputError, match=r"8 grid points .* data\.where"):
        read_table(grid)
    assert len(read_table(grid, where={"time": "1970-01-03"})) == 4


@pytest.mark.skipif(not FERRET.is_dir(), reason="needs Debian's ferret-datasets")
def test_the_levitus_climatology_gives_our_gulf_table():
    pytest.importorskip("xarray")
    frame = read_table(FERRET / "levitus_climatology.cdf", columns=OCEAN, where=REGION).take(OCEAN)
    pd.testing.assert_frame_equal(in_gulf(frame), read_table(GULF).take(OCEAN), rtol=0, atol=1e-5)


@pytest.mark.skipif(not FERRET.is_dir(), reason="needs Debian's ferret-datasets")
def test_a_climatology_in_the_year_0_has_months():
    pytest.importorskip("xarray")
    table = read_table(FERRET / "coads_climatology.cdf", where={"lat": 19, "lon": -97, "month": 1})
    assert table.take(["sst", "slp"]).round(3).to_numpy().tolist() == [[23.784, 1016.843]]


def test_the_published_atlases_give_their_known_values(shared):
    table = read_table([shared / f"public/woa/woa23_decav_{letter}00mn5d.csv" for letter in "ts"])
    frame = table.take(OCEAN, drop_missing=False)
    assert frame[OCEAN[3:]].agg(["count", "min", "max"]).T.to_numpy().tolist() == [
        [140_161, -2.053, 29.625],
        [139_879, 3.019, 40.573],
    ]
    assert len(frame.dropna()) == 139_641
    cell = frame.query("lat == 22.5 and lon == -92.5").set_index("depth")[OCEAN[3:]]
    assert (len(cell), cell.index.max()) == (84, 3700)
    assert cell.loc[[0, 1000]].to_numpy().tolist() == [[26.091, 36.321], [5.127, 34.929]]
    assert len(in_gulf(frame.query("18 < lat < 31 and -98 < lon < -81"))) == 340


def test_a_resaved_atlas_gives_its_known_values(shared):
    frame = read_table(shared / "public/woa/woa18_all_n13mn01.csv").take(["lat", "lon", "depth", "nitrate"])
    assert frame.nitrate.agg(["count", "min", "max"]).tolist() == [284_317, -0.082, 46.728]
    assert len(in_gulf(frame.query("18 < lat < 31 and -98 < lon < -81"))) == 1252
    assert frame.query("lat == 27.5 and lon == -92.5 and depth in (0, 100)").nitrate.tolist() == [
        0.03,
        10.186,
    ]


def test_an_erddap_table_gives_its_known_values(shared):
    table = read_table(shared / "public/erddap/kelp_forest_stations.csv")
    assert (len(table), len(table.columns), table.units["depth"]) == (925, 53, "m")
    frame = table.take(table.columns[1:], ["station"], drop_missing=False)
    assert frame.isna().sum().sum() == 22_806
    assert (frame.station.nunique(), len(frame.groupby(["latitude", "longitude"]))) == (37, 30)
    assert frame.iloc[0, :5].tolist() == [-119.416666666667, 34, 16, 4929, 0.0075]
