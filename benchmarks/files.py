"""Reading a clean table beside `pandas.read_csv`, and how long a file past a limit takes to refuse.

Name `memory`, `reading` or `refusals` to run only that part.
"""

import bz2
import gzip
import io
import logging
import lzma
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import command_cost, cpu_seconds, process_cost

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


def graphml(count: int, data: str = "") -> bytes:
    """The same as GraphML, with `data` on each edge."""
    start = b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="w" for="edge" attr.name="weight"/><graph>'
    nodes = b"".join(b'<node id="n%d"/>\n' % n for n in range(100_100))
    form = '<edge source="n%d" target="n%d"' + (f">{data}</edge>\n" if data else "/>\n")
    return start + nodes + edges(count, form) + b"</graph></graphml>"


def gml(count: int) -> bytes:
    """The same as GML."""
    nodes = b"".join(b"  node [\n    id %d\n  ]\n" % n for n in range(100_100))
    return b"graph [\n%b%b]" % (nodes, edges(count, "  edge [\n    source %d\n    target %d\n  ]\n"))


def parquet(count: int) -> bytes:
    """The same as Parquet."""
    return pd.read_csv(io.BytesIO(edges(count)), sep=" ", names=["source", "target"]).to_parquet()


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
    "links.txt": (GRAPH, lambda: edges(limits.LINKS // 2 + 1)),
    "most_links.txt": (GRAPH, lambda: edges(limits.LINKS)),
    "most_links.csv.gz": (GRAPH, lambda: gzip.compress(b"source,target\n" + edges(limits.LINKS, "n%d,n%d\n"), 1)),
    "weights.txt": (GRAPH, lambda: edges(limits.LINKS, "%d\t%d\t0.5\n")),
    "weights.txt.xz": (GRAPH, lambda: lzma.compress(edges(limits.LINKS, "%d\t%d\t0.5\n"), preset=1)),
    "weights.txt.bz2": (GRAPH, lambda: bz2.compress(edges(limits.LINKS, "%d\t%d\t0.5\n"))),
    "attributes.txt": (GRAPH, lambda: edges(limits.LINKS // 2 + 1, "%d %d {'weight': 0.5}\n")),
    "quoted.csv": (GRAPH, lambda: edges(limits.LINKS, '"%d","%d"\n')),
    "repeats.txt": (GRAPH, lambda: edges(limits.LINKS * 2 // 5) * 2 + edges(limits.LINKS // 5, "%d n%d\n")),
    "nodes.txt": (GRAPH, lambda: edges(limits.LINKS, nodes=limits.LINKS)),
    "far_past.txt.gz": (GRAPH, lambda: gzip.compress(edges(1_000_000), 1) * 150),
    "links.graphml": (GRAPH, lambda: graphml(limits.LINKS // 2 + 1)),
    "weights.graphml": (GRAPH, lambda: graphml(limits.LINKS, '<data key="w">0.5</data>')),
    "weights.graphml.gz": (GRAPH, lambda: gzip.compress(graphml(limits.LINKS, '<data key="w">0.5</data>'), 1)),
    "links.gml": (GRAPH, lambda: gml(limits.LINKS // 2 + 1)),
    "edges.gml": (GRAPH, lambda: gml(limits.LINKS + 1)),
    "links.parquet": (GRAPH, lambda: parquet(limits.LINKS // 2 + 1)),
    "most_links.parquet": (GRAPH, lambda: parquet(limits.LINKS)),
    "large_members.csv.gz": (TABLE, lambda: members(gzip.compress, 1 << 27)),
    "small_members.csv.gz": (TABLE, lambda: members(gzip.compress, 1 << 14)),
    "one_member.csv.gz": (TABLE, lambda: one_member(2e9)),
    "past_4_GiB.csv.gz": (TABLE, lambda: one_member(4.4e9)),
    "readings.csv.bz2": (TABLE, lambda: bz2.compress(readings()) * 275),
    "streams.csv.xz": (TABLE, lambda: members(lzma.compress, 1 << 24)),
    "streams.csv.bz2": (TABLE, lambda: members(bz2.compress, 1 << 22) * 2),
}


def refusals(folder: Path) -> None:
    """Print the whole command's CPU time, and its ratio to a `check` of a list of three edges."""
    scenario, baseline = folder / "case.yaml", 0.0
    for name, (text, contents) in ({"few.txt": (GRAPH, lambda: edges(3, nodes=3))} | CASES).items():
        (folder / name).write_bytes(contents())
        scenario.write_text(text % name)
        cost = command_cost("check", scenario, status=2 if baseline else 0)
        baseline = baseline or cost.cpu
        said = cost.errors.strip().rpartition(name)[2][:70]
        print(f"{name:22}{cost.cpu:5.1f} CPU s {cost.cpu / baseline:5.1f} times {said}", flush=True)
        (folder / name).unlink()


if __name__ == "__main__":
    for part in sys.argv[1:] or ("memory", "reading", "refusals"):
        with tempfile.TemporaryDirectory() as name:
            {"memory": memory, "reading": reading, "refusals": refusals}[part](Path(name))
