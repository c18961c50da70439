"""Reading a clean table beside `pandas.read_csv`, and how long a file past a limit takes to refuse.

Name `memory`, `reading` or `refusals` to run only that part.
"""

import bz2
import gzip
import io
import logging
import lzma
import math
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import command_cost, cpu_seconds, process_cost

from models.fastlas.las import LARGEST_FILE
from sim.files.reading import read_table
from sim.settings import limits

NUMBERS = ["lat", "lon", "depth", "temperature", "salinity"]
READ = f"""
import sys, pathlib
from sim.files.reading import read_table
names = {NUMBERS}
read_table(pathlib.Path(sys.argv[1]), columns=["station", *names], labels=["station"]).take(names, ["station"])
"""
GRAPH = "duration: 9\ndata: {synthetic: {}}\nsensors: {}\nnetwork: {topology: {kind: file, file: %s}}"
TABLE = "duration: 9\ndata: {source: %s, stations: 2, inputs: a, target: b}\nsensors: {}"
STATIONS = "duration: 9\ndata: {source: %s, station: node, inputs: a, target: b}\nsensors: {}"
TRACE = "duration: 9\ndata: {synthetic: {}}\nsensors: {}\nnetwork: {trace: {file: %s}}"
TRACKS = STATIONS + "\nnetwork: {movement_step: 9 ms}"
TASK = "%s"  # goes to `learn`, with no scenario
POSITIONS = "duration: 9\ndata: {synthetic: {}}\nsensors: {}\nnetwork: {positions: %s}"

PAST = limits.LINKS // 2 + 1  # edges
WEIGHTED = '<edge source="n%d" target="n%d"><data key="w">0.5</data></edge>\n'
GROUP = '<node id="g" yfiles.foldertype="group"><graph id="g:"><node id="g::n0"/></graph></node>\n'
# How programs spell an edge.
GRAPHML = {
    "gephi": '<edge id="7" source="n%d" target="n%d">\n<data key="w">1.0</data>\n</edge>\n',
    "igraph": '    <edge source="n%d" target="n%d">\n    </edge>\n',
    "jung": '<edge directed="false" source="n%d" target="n%d"/>\n',
    "cytoscape": '    <edge source="n%d" target="n%d">\n'
    + "".join(
        f'      <data key="w">{value}</data>\n' for value in (1234567, "a (pp) b", "pp", "a (pp) b", "false", "pp")
    )
    + "    </edge>\n",
    "yed": '    <edge id="e7" source="n%d" target="n%d">\n      <data key="d10">\n        <y:PolyLineEdge>\n'
    '          <y:Path sx="0.0" sy="0.0" tx="0.0" ty="0.0"/>\n'
    '          <y:LineStyle color="#000000" type="line" width="1.0"/>\n'
    '          <y:Arrows source="none" target="standard"/>\n          <y:BendStyle smoothed="false"/>\n'
    "        </y:PolyLineEdge>\n      </data>\n    </edge>\n",
    "osmnx": '    <edge source="n%d" target="n%d" id="0">\n'
    + "".join(f'      <data key="w">{value}</data>\n' for value in (123456789, "residential", False, False, 81.107))
    + "    </edge>\n",
    "apostrophes": "<edge source='n%d' target='n%d'/>\n",
    "target_first": '<edge target="n%d" id="e7" source="n%d"/>\n',
    "crlf": '<edge\r\n\tsource="n%d"\r\n\ttarget="n%d"/>\r\n',
}
GML = {
    "gephi": "  edge\n  [\n    id 7\n    source %d\n    target %d\n    value 1.0\n  ]\n",
    "igraph": "  edge\r\n  [\r\n    source %d\r\n    target %d\r\n  ]\r\n",
    "yed": '\tedge\n\t[\n\t\tsource\t%d\n\t\ttarget\t%d\n\t\tgraphics\n\t\t[\n\t\t\tfill\t"#000000"\n'
    '\t\t\ttargetArrow\t"standard"\n\t\t]\n\t]\n',
}
CYTOSCAPE = '\tedge\t[\n\t\troot_index\t-7\n\t\ttarget\t-%d\n\t\tsource\t-%d\n\t\tlabel\t"pp"\n\t]\n'


def casts(rows: int, seed: int = 0) -> pd.DataFrame:
    """Readings at 500 stations."""
    draws = np.random.default_rng(seed)
    station = draws.integers(500, size=rows)
    columns = [20 + station / 50, -90 + station / 70, *draws.uniform((0, 4, 34), (900, 29, 37), (rows, 3)).T]
    return pd.DataFrame({"station": [f"s{n}" for n in station], **dict(zip(NUMBERS, columns, strict=True))}).round(3)


def compare(title: str, frame: pd.DataFrame, path: Path, texts: list[str]) -> None:
    """Print the least CPU time of five readings, taken in turn with pandas' own."""
    frame.to_csv(path, index=False)
    numbers = [name for name in frame.columns if name not in texts]

    def ours() -> object:
        return read_table(path, columns=list(frame.columns), labels=texts).take(numbers, texts)

    def plain() -> object:
        return pd.read_csv(path, parse_dates=["time"] * ("time" in frame))

    own, theirs = np.min([(cpu_seconds(ours), cpu_seconds(plain)) for _ in range(5)], axis=0)
    print(f"{title:34}{own:6.2f} CPU s, pandas {theirs:5.2f}: {own / theirs:4.1f} times", flush=True)


def memory(folder: Path) -> None:
    """A whole process's peak, less that for a thousand rows. It starts from this one's, so this part runs first."""
    path, least = folder / "table.csv", 0.0
    for rows in (1000, 500_000, 1_000_000, 2_000_000, 4_000_000):
        with path.open("w") as file:
            for start in range(0, rows, 20_000):
                casts(min(rows, 20_000), start).to_csv(file, index=False, header=not start)
        peak = process_cost("-c", READ, path).memory
        least = least or peak
        print(f"{rows:9,} rows: {path.stat().st_size / 1e6:4.0f} MB of file, {peak - least:4.0f} MB more memory")


def reading(folder: Path) -> None:
    """Every column is taken, with its checks. pandas is told which column holds dates."""
    logging.disable(logging.WARNING)
    path, million = folder / "table.csv", casts(1_000_000)
    compare("1,000,000 rows, 6 columns", million, path, ["station"])
    gaps = million.assign(salinity=million["salinity"].mask(million.index % 50 == 7))
    compare("the same with gaps", gaps, path, ["station"])
    times = pd.date_range("2024-01-01", periods=len(million), freq="min").astype(str)
    compare("the same with dates", million.assign(time=times), path, ["station"])
    pixels = pd.DataFrame(np.random.default_rng(0).integers(256, size=(10_000, 784))).add_prefix("p")
    compare("10,000 rows, 784 columns", pixels, path, [])


def edges(count: int, form: str = "%d %d\n", nodes: int = 100_000) -> bytes:
    """So many different edges."""
    return "".join(form % (n % nodes, nodes + n // nodes) for n in range(count)).encode()


def graphml(
    count: int, form: str = '<edge source="n%d" target="n%d"/>\n', first: str = "", nodes: int = 100_100
) -> bytes:
    """The same as GraphML, after what stands `first` in the graph."""
    start = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="w" for="edge" attr.name="weight"/><graph>'
    listed = "".join(f'<node id="n{n}"/>\n' for n in range(nodes))
    return (start + first + listed).encode() + edges(count, form) + b"</graph></graphml>"


def prefixed(contents: bytes) -> bytes:
    """GraphML as Python's ElementTree saves it."""
    return contents.replace(b"<", b"<ns0:").replace(b"<ns0:/", b"</ns0:").replace(b"xmlns=", b"xmlns:ns0=")


def gml(count: int, form: str = "  edge [\n    source %d\n    target %d\n  ]\n", name: str = "%d") -> bytes:
    """The same as GML."""
    nodes = "".join(f"  node [\n    id {name % n}\n  ]\n" for n in range(100_100))
    return b"graph [\n%b%b]" % (nodes.encode(), edges(count, form))


def parquet(count: int) -> bytes:
    """The same as Parquet."""
    return pd.read_csv(io.BytesIO(edges(count)), sep=" ", names=["source", "target"]).to_parquet()


def rows(header: str, form: str, count: int = limits.TIMETABLE_ENTRIES + 1) -> bytes:
    """A table whose rows each have a time and two nodes, and repeat after a million."""
    lines = [(form % (n, n % 97, 97 + n % 89)).encode() for n in range(min(count, 1_000_000))]
    return header.encode() + b"".join(lines) * (count // len(lines)) + b"".join(lines[: count % len(lines)])


def trace(count: int = limits.TIMETABLE_ENTRIES + 1) -> bytes:
    """Rates of links."""
    return rows("time,source,target,delivery\n", "%d,n%d,n%d,0.9\n", count)


def as_parquet(table: bytes) -> bytes:
    """A CSV as Parquet."""
    return pd.read_csv(io.BytesIO(table), engine="pyarrow").to_parquet()


def cells(width: int, form: str = "1") -> bytes:
    """A table with one row more than the limit allows, at 8 bytes a cell."""
    header = ",".join(["a", "b", *(f"c{n}" for n in range(width - 2))])
    return f"{header}\n".encode() + (",".join([form] * width) + "\n").encode() * (limits.FILE_BYTES // 8 // width + 1)


def stations(count: int, each: int = 1) -> bytes:
    """So many stations, with a position and some rows each."""
    return b"node,x,y,a,b\n" + "".join(f"s{n},{n % 500},{n // 500},1.5,2.5\n" for n in range(count)).encode() * each


def zipped(name: str, part: bytes, count: int) -> bytes:
    """An archive of one file, which repeats `part`."""
    with (
        zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w", force_zip64=True) as member,
    ):
        for _ in range(count):
            member.write(part)
    return packed.getvalue()


def workbook(table: bytes) -> bytes:
    """A CSV as an Excel workbook."""
    pd.read_csv(io.BytesIO(table)).to_excel(saved := io.BytesIO(), index=False)
    return saved.getvalue()


def noise() -> bytes:
    """A Parquet table just past the limit of cells, which does not pack."""
    values = np.random.default_rng(0).random(limits.FILE_BYTES // 80 + 1, np.float32)
    return pd.DataFrame(dict.fromkeys("abcdefghij", values), copy=False).to_parquet(compression=None)


def grid() -> bytes:
    """A NetCDF grid with two axes and two variables, just past the limit as a table."""
    import xarray as xr

    side = math.isqrt(limits.FILE_BYTES // 32) + 1
    values = (("lat", "lon"), np.ones((side, side), np.float32), {}, {"zlib": True})
    axes = {"lat": np.linspace(-80, 80, side), "lon": np.linspace(-170, 170, side)}
    return bytes(xr.Dataset({"a": values, "b": values}, axes).to_netcdf(engine="netcdf4"))


def members(compress: Callable[[bytes], bytes], size: int) -> bytes:
    """A table just past the limit of bytes, packed in members of one size."""
    return compress(b"a,b\n" + b"1,2\n" * (size // 4 - 1)) * (limits.FILE_BYTES // size + 1)


def readings() -> bytes:
    """8 MB of a table that packs no better than real ones."""
    return casts(200_000).to_csv(index=False).encode()


def one_member(size: float) -> bytes:
    """A gzip file of about this size. Its checksum is not filled in, as a refusal must come before the end."""
    text, packer = readings(), zlib.compressobj(wbits=-15)
    part, count = packer.compress(text) + packer.flush(zlib.Z_FULL_FLUSH), int(size // len(text)) + 1
    stated = (count * len(text) % 2**32).to_bytes(4, "little")
    return b"".join([gzip.compress(b"")[:10], *[part] * count, packer.flush(), bytes(4), stated])


CASES: dict[str, tuple[str, Callable[[], bytes]]] = {
    "edges.txt": (GRAPH, lambda: edges(limits.LINKS + 1)),
    "links.txt": (GRAPH, lambda: edges(PAST)),
    "most_links.txt": (GRAPH, lambda: edges(limits.LINKS)),
    "most_links.csv.gz": (GRAPH, lambda: gzip.compress(b"source,target\n" + edges(limits.LINKS, "n%d,n%d\n"), 1)),
    "weights.txt": (GRAPH, lambda: edges(limits.LINKS, "%d\t%d\t0.5\n")),
    "weights.txt.xz": (GRAPH, lambda: lzma.compress(edges(limits.LINKS, "%d\t%d\t0.5\n"), preset=1)),
    "weights.txt.bz2": (GRAPH, lambda: bz2.compress(edges(limits.LINKS, "%d\t%d\t0.5\n"))),
    "attributes.txt": (GRAPH, lambda: edges(PAST, "%d %d {'weight': 0.5}\n")),
    "quoted.csv": (GRAPH, lambda: edges(limits.LINKS, '"%d","%d"\n')),
    "repeats.txt": (GRAPH, lambda: edges(limits.LINKS * 2 // 5) * 2 + edges(limits.LINKS // 5, "%d n%d\n")),
    "nodes.txt": (GRAPH, lambda: edges(limits.LINKS, nodes=limits.LINKS)),
    "far_past.txt.gz": (GRAPH, lambda: gzip.compress(edges(1_000_000), 1) * 150),
    "links.graphml": (GRAPH, lambda: graphml(PAST)),
    "weights.graphml": (GRAPH, lambda: graphml(limits.LINKS, WEIGHTED)),
    "weights.graphml.gz": (GRAPH, lambda: gzip.compress(graphml(limits.LINKS, WEIGHTED), 1)),
    "links.gml": (GRAPH, lambda: gml(PAST)),
    "edges.gml": (GRAPH, lambda: gml(limits.LINKS + 1)),
    **{f"{tool}.graphml": (GRAPH, partial(graphml, PAST, form)) for tool, form in GRAPHML.items()},
    "groups.graphml": (GRAPH, lambda: graphml(PAST, first=GROUP)),
    "prefixed.graphml": (GRAPH, lambda: prefixed(graphml(PAST))),
    "nodes.graphml": (GRAPH, lambda: graphml(1, nodes=limits.NODES + 1)),
    **{f"{tool}.gml": (GRAPH, partial(gml, PAST, form)) for tool, form in GML.items()},
    "cytoscape.gml": (GRAPH, lambda: gml(PAST + 100, CYTOSCAPE, "-%d")),
    "quoted.gml": (GRAPH, lambda: gml(PAST, 'edge [ id "7" source "n%d" target "n%d" ]\n', '"n%d"')),
    "links.parquet": (GRAPH, lambda: parquet(PAST)),
    "unnamed.parquet": (GRAPH, lambda: as_parquet(b"u,v\n" + edges(PAST, "n%d,n%d\n"))),
    "most_links.parquet": (GRAPH, lambda: parquet(limits.LINKS)),
    "trace.csv": (TRACE, trace),
    "trace.csv.gz": (TRACE, lambda: gzip.compress(trace(), 1)),
    "trace.csv.xz": (TRACE, lambda: lzma.compress(trace(), preset=0)),
    "trace.parquet": (TRACE, lambda: as_parquet(trace())),
    "quoted_trace.csv": (TRACE, lambda: rows('"time","source","target","delivery"\n', '%d,"n%d","n%d",0.9\n')),
    "dated_trace.csv": (TRACE, lambda: rows("datetime,src,dst,pdr\n", "2024-01-31T12:00:00.%06d,%d,%d,0.93\n")),
    "far_past_trace.csv": (TRACE, lambda: trace(3 * limits.TIMETABLE_ENTRIES)),
    "contacts.csv": (TRACE, lambda: rows("Contacts\n\n# by Bluetooth\nstart,source,target,end\n", "%d,%d,%d,1e6\r\n")),
    "events.txt": (TRACE, lambda: rows("", "%d.0 CONN %d %d up\n")),
    "positions.csv": (POSITIONS, lambda: stations(limits.NODES + 1)),
    "many_positions.csv": (POSITIONS, lambda: stations(5_000_000)),
    "position_rows.csv": (POSITIONS, lambda: rows("node,x,y\n", "n%d,%d,%d\n")),
    "position_rows.parquet": (POSITIONS, lambda: as_parquet(rows("node,x,y\n", "n%d,%d,%d\n"))),
    "stations.csv": (STATIONS, lambda: stations(limits.NODES + 1)),
    "station_rows.csv": (STATIONS, lambda: stations(limits.NODES + 1, 10)),
    "tracks.csv": (TRACKS, lambda: stations(20_000) + stations(20_000).partition(b"\n")[2].replace(b",1.5", b"1,1.5")),
    "stations.xlsx": (STATIONS, lambda: workbook(stations(limits.NODES + 1))),
    "cells.csv": (TABLE, lambda: cells(10)),
    "wide_cells.csv": (TABLE, lambda: cells(785)),
    "long_cells.csv": (TABLE, lambda: cells(10, "21.53")),
    "cells.csv.gz": (TABLE, lambda: gzip.compress(cells(10), 1)),
    "long_cells.csv.gz": (TABLE, lambda: gzip.compress(cells(10, "21.53"), 1)),
    "cells.parquet": (TABLE, lambda: as_parquet(cells(10))),
    "large_cells.parquet": (TABLE, noise),
    "cells.nc": (TABLE, grid),
    "bytes.csv": (TABLE, lambda: bytes(limits.FILE_BYTES + 1)),
    "bytes.csv.zip": (TABLE, lambda: zipped("bytes.csv", b"1,2\n" * 250_000, 2001)),
    "bytes.xlsx": (TABLE, lambda: zipped("xl/worksheets/sheet1.xml", b"<c/>" * 250_000, 2001)),
    "task.las": (TASK, lambda: bytes(LARGEST_FILE + 1)),
    "large_members.csv.gz": (TABLE, lambda: members(gzip.compress, 1 << 27)),
    "small_members.csv.gz": (TABLE, lambda: members(gzip.compress, 1 << 14)),
    "one_member.csv.gz": (TABLE, lambda: one_member(2e9)),
    "past_4_GiB.csv.gz": (TABLE, lambda: one_member(4.4e9)),
    "readings.csv.bz2": (TABLE, lambda: bz2.compress(readings()) * 275),
    "streams.csv.xz": (TABLE, lambda: members(lzma.compress, 1 << 24)),
    "barely_past.csv.bz2": (TABLE, lambda: bz2.compress(b"1234567.5,1234567.5\n" * 40_000) * 2501),
    "streams.csv.bz2": (TABLE, lambda: members(bz2.compress, 1 << 22) * 2),
}


def refusals(folder: Path) -> None:
    """Print the whole command's CPU time, and its ratio to a `check` of a list of three edges."""
    scenario, baseline = folder / "case.yaml", 0.0
    for name, (text, contents) in ({"few.txt": (GRAPH, lambda: edges(3, nodes=3))} | CASES).items():
        (folder / name).write_bytes(contents())
        scenario.write_text(text % name)
        command = ("learn", folder / name) if text == TASK else ("check", scenario)
        cost = command_cost(*command, status=2 if baseline else 0)
        baseline = baseline or cost.cpu
        said = cost.errors.strip().rpartition(name)[2][:70]
        print(f"{name:24}{cost.cpu:5.1f} CPU s {cost.cpu / baseline:5.1f} times {said}", flush=True)
        (folder / name).unlink()


if __name__ == "__main__":
    for part in sys.argv[1:] or ("memory", "reading", "refusals"):
        with tempfile.TemporaryDirectory() as name:
            {"memory": memory, "reading": reading, "refusals": refusals}[part](Path(name))
