import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.files.graphs import read_graph, read_positions
from sim.settings import limits
from sim.settings.errors import InputError

EDGE_LISTS = [
    "3 1\n1 2\n2 07\n",
    "3\t1\r\n1   2\r\n\r\n 2 07",
    "# ring\n3,1,0.5\n1,2,1\n2,07,2 # slow\n",
    "3 1 {'weight': 1, 'a': 2}\n1 2 {'weight': 3, 'a': 2}\n2 07 {}\n",
    "My ring\nWeight;Target;Source\n0,5;1;3\n1;2;1\n2;07;2\n",
    "from to\n3 1\n1 2\n2 07\n",
    "left,right\n3,1\n1,2\n2,07\n",
    "Source,Target,Type\n3,1,Undirected\n1,2,Undirected\n2,07,Undirected\n",
]


@pytest.mark.parametrize("text", EDGE_LISTS)
def test_an_edge_list_reads_the_same_however_it_was_saved(write, text):
    graph = read_graph(write(text))
    assert not graph.is_directed()
    assert list(graph) == ["3", "1", "2", "07"]
    assert list(graph.edges) == [("3", "1"), ("1", "2"), ("2", "07")]


@pytest.mark.parametrize(
    "text", ["a b\nb c\n", "a,b\nb,c\n", "source,b\nb,c\n", "New York,Le Mans\nLe Mans,San Jose\n"]
)
def test_a_first_edge_between_names_is_no_header(write, text):
    assert read_graph(write(text)).number_of_edges() == 2


def test_three_weighted_edges_are_no_matrix(write):
    assert read_graph(write("1 0 0.5\n2 0 0.5\n3 0 1\n")).number_of_edges() == 3


def test_a_first_edge_that_could_be_a_header_is_kept_with_a_warning(write, caplog):
    assert len(read_graph(write("left,right\na,b\nb,c\n"))) == 5
    assert "If they are column names" in caplog.text


@pytest.mark.parametrize(
    "text", ["# Directed graph\n# From\tTo\na\tb\nb\ta\n", "source,target,type\na,b,Directed\nb,a,Directed\n"]
)
def test_an_edge_list_is_directed_if_it_says_so(write, text):
    assert list(read_graph(write(text)).edges) == [("a", "b"), ("b", "a")]


def test_repeats_and_loops_go_aloud(write, caplog):
    graph = read_graph(write("a b\nb a\nc c\n"))
    assert (list(graph), list(graph.edges)) == (["a", "b", "c"], [("a", "b")])
    assert "dropped 1 of 3" in caplog.text and "merged 1 of 3" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "", "no edges"),
        ("a.txt", "a b\nc\nd e\n", "line 2: 'c' is no edge"),
        ("a.txt", "1 2 3\n2 3\n3 4\n", "line 1: '1 2 3' is no edge"),
        ("a.csv", "0,1,0\n1,0,1\n0,1,0\n", "matrix"),
        ("a.csv", ",a,b\na,0,1\nb,1,0\n", "line 1"),
        ("a.csv", "source,weight\na,1\n", "no column 'target'"),
        ("a.txt", "graph [\n]", "extension"),
        ("a.gexf", "<gexf/>", "not read"),
        ("a.graphml", "<graphml><graph>", "line 1"),
        ("a.gml", "graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "undefined target 1"),
        ("a.gml", "graph [ node [ id 0 Latitude 95 Longitude 0 ] ]", "node 0: '95'"),
        ("a.gml", "graph [ ]", "no nodes"),
    ],
)
def test_a_broken_topology_is_refused(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(write(text, name))


def test_too_many_nodes_are_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "NODES", 2)
    with pytest.raises(InputError, match="3 nodes, past the limit of 2"):
        read_graph(write("a b\nb c\n"))


@pytest.mark.parametrize(
    ("labels", "names"), [(["Sète", "None", "None"], ["Sète", "1", "2"]), (["1", "x", "x"], ["0", "1", "2"])]
)
def test_nodes_take_their_labels_where_those_are_unique(write, labels, names):
    nodes = " ".join(f'node [ id {at} label "{label}" ]' for at, label in enumerate(labels))
    assert list(read_graph(write(f'Creator "me" graph [ {nodes} ]', "a.gml"))) == names


@given(
    nodes=st.integers(2, 8),
    seed=st.integers(0, 99),
    directed=st.booleans(),
    axes=st.sampled_from([("lat", "lon"), ("x", "y")]),
    suffix=st.sampled_from(["gml", "graphml", "graphml.gz"]),
)
def test_what_networkx_writes_comes_back(tmp_path_factory, nodes, seed, directed, axes, suffix):
    graph = nx.relabel_nodes(nx.gnp_random_graph(nodes, 0.4, seed, directed), lambda at: f"node {9 - at}")
    for at, node in enumerate(list(graph)[1:]):
        graph.nodes[node].update(zip(axes, (at / 7, -seed / 3), strict=True))
    path = tmp_path_factory.mktemp("graph") / f"a.{suffix}"
    (nx.write_gml if suffix == "gml" else nx.write_graphml)(graph, path)
    found = read_graph(path)
    assert type(found) is type(graph)
    assert list(found.nodes(data=True)) == list(graph.nodes(data=True))
    assert nx.utils.edges_equal(found.edges, graph.edges)


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "diameter", "unplaced"),
    [("Abilene.gml", 11, 14, 5, 0), ("Geant2012.graphml", 40, 61, 8, 3), ("Cogentco.gml", 197, 243, 28, 11)],
)
def test_the_topology_zoo_gives_its_known_values(shared, name, nodes, edges, diameter, unplaced):
    graph = read_graph(shared / "public/topologies" / name)
    assert (len(graph), len(graph.edges), nx.diameter(graph)) == (nodes, edges, diameter)
    assert len(graph) - len(nx.get_node_attributes(graph, "lat")) == unplaced


@pytest.mark.parametrize(
    "text",
    [
        "01 21.5 23\n2 -4 1500\n",
        "01 21,5 23\n2 -4 1500\n",
        "01 21,5 23,0\n2 -4,0 1500,0\n",
        "# motes\n01;21,5;23\n2;-4;1500\n",
        "# id x y\n01 21.5 23\n2 -4 1500\n",
        "Lab\nY,X,Mote\n23,21.5,01\n1500,-4,2\n23,21.5,01\n",
        "buoy,x (m),y (km)\n01,21.5,0.023\n2,-4,1.5\n3,,\n",
    ],
)
def test_positions_read_the_same_however_they_were_saved(write, text):
    assert read_positions(write(text)).to_dict("list") == {
        "node": ["01", "2"],
        "x": [21.5, -4],
        "y": [23, 1500],
    }


def test_positions_in_degrees_need_no_names(write):
    frame = read_positions(write("Longitude,Latitude\n260.1,20\n5,21\n"))
    assert frame.to_dict("list") == {"node": ["0", "1"], "lat": [20, 21], "lon": [-99.9, 5]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\na 1 3\n", "line 2: 'a' .* another position"),
        ("node,lat,lon\na,-95,20\n", "line 2: '-95' .* -90 to 90"),
        ("node,x,z\na,1,2\n", "lat and lon, or x and y"),
        ("node,x (deg),y (deg)\na,1,2\n", "is in deg"),
        ("a 1 2 3\nb 4 5 6\n", "lat and lon, or x and y"),
    ],
)
def test_wrong_positions_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_positions(write(text))


def test_the_intel_lab_gives_its_known_positions(shared):
    rows = read_positions(shared / "public/topologies/mote_locs.txt").to_numpy().tolist()
    assert (len(rows), rows[0], rows[-1]) == (54, ["1", 21.5, 23], ["54", 26.5, 2])


def test_a_node_that_a_dropped_row_names_is_not_said_to_be_gone(write, caplog):
    read_graph(write("source,target\na,c\nc,\n"))
    assert caplog.messages[0].endswith("(1 in 'target').")


def test_nodes_that_only_dropped_rows_name_are_told_of(write, caplog):
    read_graph(write("source,target\na,c\nc,\n,t\n" + "".join(f"{node},\n" for node in "uvwxyz")))
    assert caplog.messages[0].endswith(" No row is left with the node 'u' or 'v' or 'w' or 'x' or 'y' (7 in all).")
