"""Units, qualifiers and summaries as people write them: each is applied, refused or warned of."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from sim.data.settings import Data
from sim.files.fills import fill_values
from sim.files.graphs import read_graph
from sim.files.positions import read_positions
from sim.files.reading import read_table
from sim.files.traces import read_trace
from sim.running.guesses import Guess
from sim.settings.errors import InputError
from sim.settings.warning import collected_warnings


def heard(read, path):
    with collected_warnings(muted=True) as warnings:
        return read(path), " ".join(map(str, warnings))


@pytest.mark.parametrize(
    ("title", "key", "value"),
    [
        ("latency ms", "latency", 5e-4),
        ("latencyMs", "latency", 5e-4),
        ("delay-us", "latency", 5e-7),
        ("delays", "latency", 0.5),
        ("loss %", "delivery", 0.995),
        ("packet_loss_pct", "delivery", 0.995),
        ("Loss (Percent)", "delivery", 0.995),
        ("pdr [in %]", "delivery", 0.005),
    ],
)
def test_a_links_unit_counts_however_it_is_spelt(write, title, key, value):
    graph, said = heard(read_graph, write(f"source,target,{title}\na,b,0.5\n"))
    assert (graph.graph["values"][key].tolist(), said) == (pytest.approx([value] * 2), "")


@pytest.mark.parametrize(
    ("key", "title"), [("latency", "delay_min"), ("delivery", "pdr_10pct"), ("delivery", "percentile")]
)
def test_a_statistic_in_a_name_is_no_unit(write, key, title):
    graph = read_graph(write(f"source,target,{title}\na,b,0.5\n"), {key: title})
    assert graph.graph["values"][key].tolist() == [0.5, 0.5]


def test_a_column_can_say_that_edges_are_directed(write):
    graph, said = heard(read_graph, write("source,target,directed\na,b,true\nb,c,TRUE\n"))
    assert (graph.is_directed(), list(graph.edges), said) == (True, [("a", "b"), ("b", "c")], "")


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("id,lat (deg. S),lon (deg. W)\na,10,20\n", [-10, -20]),
        ("id,lat (ºS),lon (decimal degrees West)\na,10,20\n", [-10, -20]),
        ("id,x,y\n,ft,ft\na,10,20\n", [3.048, 6.096]),
        ("id,lat,NS,lon,EW\na,10,N,20,E\n", [10, 20]),
        ("id,size,lat,lon\na,S,10,20\n", [10, 20]),
        ("id,x (m),y,unit\na,10,20,m\n", [10, 20]),
    ],
)
def test_positions_follow_their_units(write, text, place):
    positions, said = heard(read_positions, write(text))
    assert (positions.iloc[0, 1:].tolist(), said) == (pytest.approx(place), "")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("time,source,target,status,pdr\n0,a,b,down,0.9\n5,a,b,up,0.9\n", [[0, 0], [5, 0.9]]),
        ("time,source,target,status,pdr\n0,a,b,0,0.9\n", [[0, 0.9]]),
        ("date,hour,source,target,pdr\n2024-01-01,1,a,b,1\n2024-01-02,6,a,b,0.5\n", [[0, 1], [29 * 3600, 0.5]]),
        ("date,time,source,target,pdr\n2024-01-01,0,a,b,1\n2024-01-02,90000,a,b,0.5\n", [[0, 1], [90000, 0.5]]),
        ("time,source,target,pdr\nmin,,,\n5,a,b,0.5\n", [[300, 0.5]]),
    ],
)
def test_a_trace_follows_its_clock_and_its_states(write, text, rows):
    trace, said = heard(read_trace, write(text))
    assert (trace[["time", "delivery"]].to_numpy().tolist(), said) == (rows, "")


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_graph, "source,target,loss (dB)\na,b,0.5\n", "in dB, and so is no share"),
        (read_graph, "a -> b\nb -> c\n", "'->' is no node"),
        (read_graph, "source,target,directed\na,b,true\nb,c,false\n", "line 3.*among directed"),
        (read_positions, "id,x (km),y\na,1,2\n", "'y' states no unit"),
        (read_positions, "id,lat (DD.MM),lon (DD.MM)\na,10.30,20.45\n", "decimal degrees"),
        (read_trace, "date,source,target,pdr\n20240101,a,b,1\n20240102,a,b,0\n", "could be a date"),
        (read_trace, "time,source,target,pdr\n2024010100,a,b,1\n2024010106,a,b,0\n", "could be a date"),
        (read_trace, "date,time,source,target,pdr\n2024-01-01,9,a,b,1\n2024-01-02,3,a,b,0\n", "starts again"),
    ],
)
def test_what_would_be_misread_is_refused(write, read, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text))


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_graph, "source,target,active\na,b,yes\nb,c,no\n", "'active'"),
        (read_graph, "source,target,dropped\na,b,0.1\n", "`loss: dropped`"),
        (read_positions, "id,lat,NS,lon,EW\na,1,N,20,E\nb,1,S,20,E\n", "line 3: 'S' in column 'NS'"),
        (read_positions, "id,x,y,unit\na,1,2,km\nb,3,4,km\n", "'km' in column 'unit'"),
        (read_positions, "1.5 2.5 0\n3.5 4.5 0\n", "'1.5' counts as a node's name"),
        (read_trace, "time,source,target,end,state\n5,a,b,8,up\n", "'end' is not read"),
        (read_trace, "time,source,target,duration,pdr\n5,a,b,3,0.9\n", "'duration' is not read"),
    ],
)
def test_what_is_not_applied_is_named(write, read, text, message):
    assert message in heard(read, write(text))[1]


@pytest.mark.parametrize(
    ("last", "left_out"),
    [(["Total", "Average"], 2), (["Mean", "Std"], 2), (["Min", "Max", "Count"], 3), (["d", "Max"], 0)],
)
def test_all_the_rows_that_sum_up_a_table_are_left_out(write, last, left_out):
    table, said = heard(read_table, write("site,temp\n" + "".join(f"{name},1\n" for name in [*"abc", *last])))
    assert len(table) == 3 + len(last) - left_out == table.parts[0].style.account.kept.sum()
    assert said.count("sums up") == left_out


@pytest.mark.parametrize("parts", [["year", "day", "hour"], ["year", "day", "month"], ["date", "minute"]])
def test_a_part_of_a_time_cannot_stand_for_another(write, parts):
    with pytest.raises(InputError, match="stands where the"):
        read_table(write("date,year,month,day,hour,minute\n2024-01-02,2024,1,2,3,4\n"), time=parts)


def test_a_column_called_hhmm_holds_minutes_after_midnight(write):
    table = read_table(write("date,hhmm\n1970-01-01,15\n"), time=["date", "hhmm"])
    assert table.column("time").floats() == pytest.approx([15 / 1440])


@pytest.mark.parametrize(
    ("readings", "value", "is_fill"),
    [(range(-30, 41), -200, True), (range(101), 255, True), ([0, 1] * 9, -200, True), (range(50, 75), 0, False)],
)
def test_a_fill_is_seen_beside_a_wide_range_or_a_yes_and_no(readings, value, is_fill):
    assert fill_values(np.array([*readings, *[value] * 5], float)) == [value] * is_fill


@pytest.mark.parametrize(
    ("name", "first"),
    [("zip", 10001), ("WMO", 6901), ("unix", 17 * 10**8), ("ts", 17 * 10**8), ("sensor", 1), ("gps_lat", 0.5)],
)
def test_a_code_a_place_or_a_time_stamp_is_no_target(write, name, first):
    rows = "".join(f"s{at % 2},{at % 5},{first + 60 * (at // 5)},{at / 7},{'ab'[at % 2]}\n" for at in range(20))
    assert Guess(read_table(write(f"site,depth,{name},temp,comment\n{rows}"))).keys["target"] == "temp"


@pytest.mark.parametrize(("module", "reader"), [(pa.csv, "read_csv"), (pa.parquet, "ParquetFile")])
def test_arrows_readers_hold_no_bytes_of_pythons_which_could_abort_the_exit(write, monkeypatch, module, reader):
    path = write("a,b\n" + "1.5,2\n" * 20_000)
    if module is pa.parquet:
        # Arrow opens a plain file itself.
        with pa.output_stream(path := path.with_suffix(".parquet.gz")) as packed:
            pa.parquet.write_table(pa.table({"a": [1.5]}), packed)
    allocate, read, own, given = pa.allocate_buffer, getattr(module, reader), [], []

    def watched(source, *options):
        given.append(source.read_buffer().address)
        source.seek(0)
        return read(source, *options)

    monkeypatch.setattr(pa, "allocate_buffer", lambda size: own.append(allocate(size)) or own[-1])
    monkeypatch.setattr(module, reader, watched)
    assert read_table(path).column("a").floats()[-1] == 1.5
    assert given == [buffer.address for buffer in own] != []


@pytest.mark.parametrize("separator", [";", ",", "\t", "|", " "])
def test_a_title_above_rows_whose_labels_all_start_with_a_hash(tmp_path, separator):
    rows = ["station depth temp", *(f"#{n % 3} {n} {n + 0.5}" for n in range(6))]
    (tmp_path / "log.csv").write_text("Harbour log\n\n" + "".join(row.replace(" ", separator) + "\n" for row in rows))
    table = read_table(tmp_path / "log.csv")
    assert (list(table.columns), table.column("temp").numbers().tolist()) == (
        ["station", "depth", "temp"],
        [n + 0.5 for n in range(6)],
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("missing", [-200, [-200, -9.9, "gap"], {"temp": [-200]}])
def test_the_values_that_mean_missing_are_written_back_quietly(missing):
    written = Data.model_validate({"source": __file__, "missing": missing}).model_dump(mode="json")["missing"]
    assert written == ([-200] if missing == -200 else missing)


@pytest.mark.parametrize("comment", ["#todo", "#checked, looks fine", "#values are raw"])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_many_comments_do_not_choose_the_separator(tmp_path, separator, comment):
    rows = [row.replace(" ", separator) for row in ("depth temp", "0 20,5", "1 21,5", "2 22,5")]
    (tmp_path / "log.csv").write_text("".join(f"{row}\n{comment}\n{comment}\n" for row in rows))
    assert read_table(tmp_path / "log.csv").column("temp").numbers().tolist() == [20.5, 21.5, 22.5]
