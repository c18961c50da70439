"""Wide and long files: the work for each column, and refusals that come before the parsing."""

import bz2
import csv
import gzip
import io
import itertools
import lzma
import os
import random
import re
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from sim.files import cells, contents, edge_lists, graph_marks, names
from sim.files.graphs import read_graph
from sim.files.positions import read_positions
from sim.files.reading import read_table
from sim.files.traces import read_trace
from sim.settings import limits
from sim.settings.errors import InputError


@pytest.mark.parametrize("seed", range(20))
def test_cells_are_those_of_the_csv_module_across_blocks(seed, monkeypatch):
    draws = random.Random(seed)
    pieces = ["a", "1.5", "é", " ", "  b", ";", ";", ";", "\n", "\r\n", "\r"]
    text = "sep=;\n" + "".join(draws.choices(pieces, k=80)) + draws.choice(["", '\n"x;y";z\n2;3'])
    rows = enumerate(csv.reader(io.StringIO(text, None), delimiter=";"), 1)
    expected = [(line, [cell.strip() for cell in row]) for line, row in rows if "".join(row).strip()][1:]
    monkeypatch.setattr(cells, "_BLOCK", 30)
    grid, _ = cells.split_cells(text, "text")
    assert list(zip(grid.lines.tolist(), grid.head(len(grid)), strict=True)) == expected


def test_a_name_is_compared_with_few_columns(write, monkeypatch):
    columns, means, compared = [f"c{n}" for n in range(60)], names.means, []
    monkeypatch.setattr(names, "means", lambda name, column: compared.append(name) or means(name, column))
    paths = [write(",".join(columns) + "\n" + ",".join([n] * 60), f"{n}.csv") for n in "12"]
    assert read_table(paths, columns=columns).take(columns).to_numpy().tolist() == [[1] * 60, [2] * 60]
    assert len(compared) < 10 * 60


@pytest.mark.parametrize(
    ("name", "text", "limit", "said"),
    [
        ("a.graphml", '<!-- <node id="x"/> --><node id="a"/><node id="b"/><node id="c"/><broken', "NODES", "3 nodes"),
        ("a.gml", 'graph [ node [ label "node [" ] node [ ] node [ broken', "NODES", "3 nodes"),
        ("a.txt", "1 2\n2 1\n1 1\n", "LINKS", "3 edges"),
        ("a.txt", "1 2\n2 3\n", "LINKS", "4 directed links"),
    ],
)
def test_a_large_topology_is_refused_before_its_graph_is_built(write, monkeypatch, name, text, limit, said):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"{said}, past the limit of 2"):
        read_graph(write(text, name))


@pytest.mark.parametrize(("header", "form"), [("", "{1} {2} {{'w': 1}}"), (",target,w,source", "{0},{1},1,{2}")])
@pytest.mark.parametrize(("limit", "size", "said"), [("LINKS", 3120, "directed links"), ("NODES", 40, "nodes")])
def test_a_long_list_is_counted_as_it_is_read_and_repeats_do_not_count(
    write, monkeypatch, header, form, limit, size, said
):
    def saved(pairs):
        return write("\n".join([header, *(form.format(n, *pair) for n, pair in enumerate(pairs))]))

    monkeypatch.setattr(edge_lists, "_SAMPLE", 64)
    monkeypatch.setattr(edge_lists, "_PIECE", 1 << 13)
    monkeypatch.setattr(contents, "_PART", 1000)
    monkeypatch.setattr(limits, "LINKS", 3120)
    monkeypatch.setattr(limits, limit, size)
    assert read_graph(saved(itertools.permutations(range(100, 140), 2))).number_of_edges() == 780
    with pytest.raises(InputError, match=f"at least .* {said}, past the limit"):
        read_graph(saved(itertools.combinations(range(100, 170), 2)))


@pytest.mark.parametrize(("suffix", "compress"), [("xz", lzma.compress), ("bz2", bz2.compress)])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_list_that_is_slow_to_unpack_is_counted_before_its_end(tmp_path, monkeypatch, suffix, compress, end):
    text = "".join(f"{a} {b}{end}" for a, b in itertools.combinations(range(100, 170), 2))
    (path := tmp_path / f"a.txt.{suffix}").write_bytes(compress(text.encode()) + compress(b"1 2")[:-9])
    monkeypatch.setattr(edge_lists, "_PIECE", 1000)
    monkeypatch.setattr(contents, "_PART", 300)
    monkeypatch.setattr(limits, "LINKS", 3000)
    with pytest.raises(InputError, match=r"at least 3,\d+ directed links"):
        read_graph(path)


def in_small_pieces(monkeypatch, size, links):
    monkeypatch.setattr(graph_marks, "BATCH", size)
    monkeypatch.setattr(contents, "_PART", size)
    monkeypatch.setattr(limits, "LINKS", links)


@pytest.mark.parametrize("size", [7, 100, 10**6])
@pytest.mark.parametrize(("name", "save"), [("a.graphml", nx.write_graphml), ("a.gml", nx.write_gml)])
def test_a_structured_file_is_refused_by_its_links_before_it_is_parsed(tmp_path, monkeypatch, name, save, size):
    graph = nx.MultiDiGraph([*nx.gnm_random_graph(12, 30, 1, directed=True).edges, (0, 0), (3, 4), (3, 4)])
    nx.set_edge_attributes(graph, "] # <!--", "note")
    save(graph, path := tmp_path / name)
    links = 2 * len({frozenset(ends) for ends in graph.edges() if len(set(ends)) == 2})
    in_small_pieces(monkeypatch, size, links)
    assert 2 * read_graph(path).to_undirected().number_of_edges() == links
    monkeypatch.setattr(limits, "LINKS", links - 1)
    monkeypatch.setattr(nx, "read_graphml", None)
    monkeypatch.setattr(nx, "parse_gml", None)
    with pytest.raises(InputError, match=f"at least {links} directed links"):
        read_graph(path)


def spelt(start, node, edge, end):
    nodes = "".join(node % n for n in range(1, 5))
    return start + nodes + "".join(edge % pair for pair in [*itertools.combinations(range(1, 5), 2), (4, 1)]) + end


def as_graphml(edge, node='<node id="%d"/>', first=""):
    return spelt(
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>{first}', node, edge, "</graph></graphml>"
    )


EDGE = '<edge source="%d" target="%d"/>'
SPELLINGS = {
    "apostrophes.graphml": as_graphml("<edge source='%d' target=\"%d\"/>"),
    "order.graphml": as_graphml('<edge directed="false" target = "%d"\r\n\tlabel=\'source="9"\' source="%d"/>'),
    "ampersand.graphml": as_graphml(EDGE.replace("%d", "O'B&amp;%d"), '<node id="O\'B&amp;%d"/>'),
    "groups.graphml": as_graphml(EDGE, first='<node id="g"><graph><node id="1"/></graph >\n<!-- > --></node>'),
    "prefix.graphml": re.sub("</?", r"\g<0>g:", as_graphml(EDGE)).replace("xmlns=", "xmlns:g="),
    "cytoscape.gml": spelt("graph [", "node[id -%d]", 'edge\t[root_index -7 target -%d source -%d label "#"]', "]"),
    "quoted.gml": spelt('# 5"\ngraph [', 'node [ id "n %d" ]', 'edge [ id "7" source "n %d" target "n %d" ]', "]"),
    "words.gml": spelt("graph [", "node [ id n%d ]", 'edge\r\n[ source n%d target "n%d" ] # ] "\n', "]"),
}


@pytest.mark.parametrize("size", [1, 50, 10**6])
@pytest.mark.parametrize("name", SPELLINGS)
def test_links_are_counted_before_parsing_however_they_are_spelt(write, monkeypatch, name, size):
    in_small_pieces(monkeypatch, size, 12)
    path = write(SPELLINGS[name], name)
    assert read_graph(path).number_of_edges() == 6
    monkeypatch.setattr(limits, "LINKS", 11)
    with pytest.raises(InputError, match="at least 12 directed links"):
        read_graph(path)


XML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph><edge source="a" target="b"/>%s</graph></graphml>'
GML = "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] %s ]"


@pytest.mark.parametrize("size", [1, 20, 10**6])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.graphml", XML % '<!-- <![CDATA[ > ]]> <edge source="a" target="c"/> -->'),
        ("a.graphml", XML % '<desc><![CDATA[ <!-- > --> <edge source="a" target="c"/> ]]></desc>'),
        ("a.graphml", XML % '</graph><graph><edge source="a" target="c"/>'),
        ("a.graphml", XML % '<edge source="&#98;" target="a"/>'),
        ("a.graphml", XML % """<edge note='source="c" target="d" ' source='b' target='a'/>"""),
        ("a.graphml", XML % '<desc><y:edge xmlns:y="y" source="a" target="c"/></desc>'),
        ("a.gml", GML % 'edge [ note "source 1 target 3 " source 2 target 1 ]'),
        ("a.gml", GML % '# "5" ] edge [ source 1 target 3 ]\n'),
        ("a.gml", GML % 'note "# ] edge [ source 1 target 3 ]"'),
        ("a.gml", GML % "hedge [ source 1 target 3 ]"),
        ("a.gml", GML % "edge [ source 01 target 2 ]"),
    ],
)
def test_what_only_looks_like_another_link_does_not_count(write, monkeypatch, name, text, size):
    in_small_pieces(monkeypatch, size, 2)
    assert read_graph(write(text, name)).number_of_edges() == 1


@pytest.mark.parametrize("kind", [int, float, str, "category"])
@pytest.mark.parametrize("columns", [["from", "to"], ["u", "v"]])
def test_a_parquet_list_is_refused_before_it_is_spelt_out(tmp_path, monkeypatch, kind, columns):
    edges = pd.DataFrame(itertools.combinations(range(6), 2), columns=columns).astype(kind)
    monkeypatch.setattr(edge_lists, "BATCH", 4)
    edges.to_parquet(path := tmp_path / "a.parquet")
    monkeypatch.setattr(limits, "NODES", 6)
    monkeypatch.setattr(limits, "LINKS", 30)
    assert read_graph(path).number_of_edges() == 15
    monkeypatch.setattr(limits, "LINKS", 29)
    with pytest.raises(InputError, match="at least 30 directed links"):
        read_graph(path)


@pytest.mark.parametrize("read", [read_trace, read_positions])
def test_a_long_parquet_file_is_refused_unread(tmp_path, monkeypatch, read):
    pd.DataFrame({"x": range(4), "y": 0}).to_parquet(path := tmp_path / "a.parquet")
    monkeypatch.setattr(limits, "TIMETABLE_ENTRIES", 3)
    monkeypatch.setattr(Path, "read_bytes", None)
    with pytest.raises(InputError, match="limit of 3 rows"):
        read(path)


def test_a_long_trace_is_refused_by_its_lines(write, monkeypatch):
    text = "A title\ntime,source,target,delivery\n" + "1,a,b,1\n\n# a note\n" * 300
    monkeypatch.setattr(limits, "TIMETABLE_ENTRIES", 300)
    assert len(read_trace(write(text))) == 1
    with pytest.raises(InputError, match="limit of 300 rows"):
        read_trace(write(text + "2,a,b,1\n"))


@pytest.mark.parametrize("line", ["1 2\n", '"é","b"\r', "     1     2\r\n"])
@pytest.mark.parametrize(("read", "limit"), [(read_graph, "LINKS"), (read_trace, "TIMETABLE_ENTRIES")])
def test_a_list_far_past_its_limit_is_refused_before_its_end_is_unpacked(tmp_path, monkeypatch, read, limit, line):
    (path := tmp_path / "a.txt.gz").write_bytes(gzip.compress(line.encode() * 9000) + b"damaged")
    monkeypatch.setattr(limits, limit, 300)
    monkeypatch.setattr(contents, "_PART", 1000)
    with pytest.raises(InputError, match="more than the limit of 300"):
        read(path)


@pytest.mark.parametrize("streams", [1, 12])
def test_a_bz2_file_is_judged_by_its_blocks(tmp_path, monkeypatch, streams):
    data = random.Random(0).randbytes(600_000 // streams).hex().encode()
    (path := tmp_path / "a.bz2").write_bytes(bz2.compress(data, 1) * streams)
    monkeypatch.setattr(limits, "FILE_BYTES", 1_200_000)
    assert contents.read_bytes(path) == data * streams
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    with pytest.raises(InputError, match="would unpack to about"):
        contents.read_bytes(path)


def test_an_xz_file_is_refused_by_the_sizes_of_its_streams(tmp_path, monkeypatch):
    (path := tmp_path / "a.xz").write_bytes(lzma.compress(b"1" * 300) + lzma.compress(b"2" * 20_000))
    monkeypatch.setattr(limits, "FILE_BYTES", 20_300)
    assert len(contents.read_bytes(path)) == 20_300
    monkeypatch.setattr(limits, "FILE_BYTES", 20_299)
    with pytest.raises(InputError, match="states a size past the limit"):
        contents.read_bytes(path)


def test_a_large_gzip_file_is_read_whole_unless_its_start_shows_that_it_understates_its_size(tmp_path, monkeypatch):
    data = "".join(random.Random(0).choices("ab", k=3_000_000)).encode()
    monkeypatch.setattr(contents, "_PART", 5000)
    (path := tmp_path / "a.gz").write_bytes(packed := gzip.compress(data, 1))
    assert contents.read_bytes(path) == data
    path.write_bytes(packed[:-4] + bytes(4))
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    with pytest.raises(InputError, match="would unpack to about"):
        contents.read_bytes(path)


def test_a_gzip_file_is_refused_by_the_size_that_it_states(tmp_path, monkeypatch):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 1000))
    monkeypatch.setattr(limits, "FILE_BYTES", 4003)
    monkeypatch.setattr(gzip, "GzipFile", None)
    with pytest.raises(InputError, match="states a size past the limit"):
        read_table(tmp_path / "a.csv.gz")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_parquet_file_opens_under_a_name_that_is_not_utf_8(tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.parquet")).write_bytes(pd.DataFrame({"x": range(4)}).to_parquet())
    assert len(read_table(path)) == 4
