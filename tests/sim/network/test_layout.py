"""Links that are laid as arrays, against NetworkX and sums over every pair; and refusals that come early."""

import inspect
import subprocess
import sys
from contextlib import nullcontext

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

from models.channel.geometry import distances
from sim import InputError
from sim.data.synthetic import Field
from sim.network.generator_sizes import least_size
from sim.network.generators import generate
from sim.network.layout import Layout
from sim.network.movements import Drifting
from sim.network.nearby import check_meetings, ever_in_range, nearest
from sim.network.pairs import components, packed, unpacked
from sim.network.sites import Sites
from sim.network.topologies import Complete, Nearest, Range, links_of
from sim.settings import limits
from tests.running import ACCEPTANCE, plan, small

QUICK = {"problem": {"kernel": {"bandwidth": 0.3}}}


def planned(nodes, **network):
    return plan(small(data={"synthetic": {"nodes": nodes, "rows": 2}}, sensors=QUICK, network=network))


@pytest.mark.parametrize("seed", range(10))
def test_links_neighbours_and_parts_are_those_of_the_graph(seed):
    graph = nx.gnm_random_graph(14, 4 + 3 * seed, seed, directed=True)
    arguments = {"m": 4 + 3 * seed, "seed": seed, "directed": True}
    result = planned(14, topology={"kind": "networkx", "generator": "gnm_random", "arguments": arguments})
    wiring, problem, mutual = result.timetable.wiring, result.parts[0].fleet.problem, graph.to_undirected()
    pairs = sorted(mutual.to_directed().edges)
    assert list(wiring.link_between) == pairs
    assert [pairs[link] for link in wiring.reverse] == [(b, a) for a, b in pairs]
    assert wiring.missing.tolist() == [pair not in graph.edges for pair in pairs]
    for pair in ((a, b) for a in range(-1, 15) for b in range(-1, 15)):
        assert wiring.link_between.get(pair) == (pairs.index(pair) if pair in pairs else None)
    assert [problem.neighbour[problem.edges(n)].tolist() for n in graph] == [sorted(mutual[n]) for n in graph]
    lowest = [min(nx.node_connected_component(mutual, n)) for n in graph]
    assert components(14, packed(*np.array(graph.edges).T)).tolist() == lowest


@pytest.mark.parametrize("seed", range(12))
def test_the_nearest_are_the_trees_also_among_ties(seed):
    draws = np.random.default_rng(seed)
    points = draws.random((30, 2)) if seed % 2 else draws.integers(3, size=(30, 2)).astype(float)
    count = 1 + seed // 2
    rows = KDTree(points).query(points, count + 1)[1].tolist()
    assert nearest(points, count).tolist() == [[b for b in row if b != a][:count] for a, row in enumerate(rows)]


@pytest.mark.parametrize("degrees", [False, True])
@pytest.mark.parametrize(("steps", "nodes"), [(11, 25), (1, 210), (2, 210), (14, 210)])
def test_moving_nodes_meet_at_any_step(steps, nodes, degrees):
    draws = np.random.default_rng(1)
    tracks = draws.integers(30, size=(nodes, 2)) + draws.integers(-1, 2, (steps, nodes, 2)).cumsum(axis=0).astype(float)
    radius = 2e6 if degrees else 5.0  # in metres, many are just so far apart
    met = (distances(tracks[:, :, None], tracks[:, None], degrees) < radius).any(axis=0)
    assert np.array_equal(unpacked(ever_in_range(tracks, radius, degrees)), np.nonzero(np.triu(met, 1)))


def test_nodes_that_gather_are_refused_before_their_pairs_are_listed(monkeypatch):
    monkeypatch.setattr(KDTree, "query_pairs", None)
    with pytest.raises(InputError, match="directed links, past the limit"):
        ever_in_range(np.random.default_rng(0).random((2, 5000, 2)), 2, False)


def test_a_sample_that_misses_a_few_lone_nodes_refuses_nothing(monkeypatch):
    monkeypatch.setattr(limits, "LINKS", 399 * 398)
    for lone in range(6):
        tracks = np.zeros((1, 400, 2))
        tracks[0, lone] = 9
        assert len(ever_in_range(tracks, 1, False)) == limits.LINKS / 2
        check_meetings(lambda some, tracks=tracks: tracks[:, some], 400, 1, False)


def test_brief_meetings_count_in_a_sample_and_a_larger_one_settles_doubt(monkeypatch):
    tracks, sizes = np.random.default_rng(0).random((70, 2500, 2)), []
    monkeypatch.setattr(limits, "LINKS", int(2 * len(ever_in_range(tracks, 0.01, False)) / 1.15))
    with pytest.raises(InputError, match="past the limit"):
        check_meetings(lambda some: sizes.append(len(some)) or tracks[:, some], 2500, 0.01, False)
    assert sizes == [400, 1200]


def test_a_subclass_that_changes_a_built_in_graph_is_obeyed():
    class Tree(Complete):
        def connect(self, sites, generator):
            return nx.minimum_spanning_tree(super().connect(sites, generator))

    sites = Sites(list("abcd"), np.array([[0.0, 0], [1, 0], [3, 0], [9, 0]]))
    assert len(links_of(Tree(), sites, np.random.default_rng).first) == 3
    assert list(Range(radius=2.5).connect(sites, None).edges) == [("a", "b"), ("b", "c")]
    assert list(Nearest(neighbours=1).connect(sites, None).edges) == [("a", "b"), ("b", "c"), ("c", "d")]


@pytest.mark.parametrize(
    "network",
    [
        {"topology": {"kind": "nearest", "neighbours": 5}},
        {"topology": {"kind": "range", "radius": 150}},
        {"topology": {"kind": "range", "radius": 50}, "movement": {"kind": "drift", "spread": 9}, "movement_step": 9},
        {"topology": {"kind": "networkx", "generator": "gnc"}},
        {"topology": {"kind": "networkx", "generator": "gnp_random", "arguments": {"p": 0.5, "directed": True}}},
    ],
)
def test_the_limit_on_links_is_exact_and_comes_before_any_row_is_made(network, monkeypatch):
    links = len(planned(40, **network).timetable.wiring.source)
    monkeypatch.setattr(limits, "LINKS", links)
    assert len(planned(40, **network).timetable.wiring.source) == links
    monkeypatch.setattr(limits, "LINKS", links - 1)
    monkeypatch.setattr(Field, "__call__", None)
    with pytest.raises(InputError, match=f"{links:,} directed links, past the limit"):
        planned(40, **network)


def test_too_many_links_at_the_start_are_refused_before_nodes_move(monkeypatch):
    monkeypatch.setattr(Drifting, "track", None)
    with pytest.raises(InputError, match="directed links, past the limit of 5,000,000"):
        planned(3000, topology={"kind": "range", "radius": 1e9}, movement="drift")


CHURN = {"kind": "churn", "mean_up": 2e-5, "mean_down": 2e-5}
POLYNOMIAL = {"kernel": {"kind": "polynomial", "degree": 9}}


@pytest.mark.parametrize(
    ("overrides", "message", "unused"),
    [
        ({"faults": [CHURN, CHURN | {"at": 1e6}, CHURN]}, "faults.2: .* about 24,000,000 times", (Layout, "wire")),
        ({"network.link": {"bandwidth": 9, "queue": 99_999}, "data.synthetic.nodes": 999}, "queues", (Layout, "pairs")),
        (
            {"sensors": {"learner": "gossip", "problem": POLYNOMIAL}, "data.synthetic.inputs": 9},
            "48,620 features",
            None,
        ),
        ({"sensors.reference": True, "data.synthetic.rows": 20_000}, "terms", None),
    ],
)
def test_other_limits_come_before_the_slow_work_too(overrides, message, unused, monkeypatch):
    monkeypatch.setattr(Field, "__call__", None)
    if unused:
        monkeypatch.setattr(*unused, None)
    with pytest.raises(InputError, match=message):
        plan(small(), overrides)


@pytest.mark.parametrize("scenario", [small(), ACCEPTANCE / "paper.yaml"], ids=["metres", "degrees"])
def test_a_link_is_cut_at_just_the_steps_at_which_it_is_too_long(scenario):
    radius = 150 if isinstance(scenario, dict) else 2e5
    moving = {"kind": "drift", "spread": radius / 10, "memory": 5}
    network = {"topology": {"kind": "range", "radius": radius}, "movement": moving, "movement_step": 0.5}
    cuts = plan(scenario, {"duration": 40, "network": network}).timetable.cuts
    wiring = cuts.wiring
    ticks = np.arange(81) * wiring.tracks.step
    cut = np.zeros((len(ticks), len(wiring.source)), dtype=bool)
    for link, spans in cuts.spans.items():
        for start, end, _ in spans:
            cut[:, link] |= (start <= ticks) & (ticks < end)
    assert np.array_equal(cut, [wiring.lengths(step) >= radius for step in range(81)])
    assert (
        [tick for tick in cuts.changes() if 0 < tick <= ticks[-1]]
        == ticks[1:][(cut[1:] != cut[:-1]).any(axis=1)].tolist()
        != []
    )


def test_a_common_generator_is_refused_before_it_builds(monkeypatch):
    monkeypatch.setattr(nx.Graph, "add_nodes_from", None)
    with pytest.raises(InputError, match="399,980,000 directed links, past the limit of 5,000,000"):
        generate("complete", {}, 20_000, 1)
    with pytest.raises(InputError, match="nodes, past the limit of 200,000"):
        generate("hypercube", {"n": 10**9}, 6, 1)


def test_any_other_generator_is_stopped_soon_after_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "LINKS", 1000)
    with pytest.raises(InputError, match=r"at least 1,0\d\d directed links"):
        generate("duplication_divergence", {"p": 1}, 101, 1)
    assert nx.paley_graph(101).number_of_edges() == 5050


GENERATORS = (
    "balanced_tree r h, barabasi_albert_graph n m, barbell_graph m1 m2, binomial_tree h=n, caveman_graph l k, "
    "circulant_graph n offsets, complete_graph n, connected_caveman_graph l k, dense_gnm_random_graph n m, "
    "dorogovtsev_goltsev_mendes_graph h=n, dual_barabasi_albert_graph n m1 m2 p, gnm_random_graph n m directed, "
    "gnp_random_graph n p directed, grid_2d_graph m k=n, grid_graph sizes=dim, hexagonal_lattice_graph m h=n, "
    "hkn_harary_graph k n, hypercube_graph h=n, kneser_graph k=n h=k, lollipop_graph m n, mycielski_graph h=n, "
    "newman_watts_strogatz_graph n k p, planted_partition_graph l k p=p_in p=p_out, powerlaw_cluster_graph n m p, "
    "random_geometric_graph n p=radius, random_partition_graph sizes p=p_in p=p_out, random_regular_graph r=d n, "
    "ring_of_cliques l=num_cliques k=clique_size, sudoku_graph h=n, triangular_lattice_graph m h=n, "
    "turan_graph n r, watts_strogatz_graph n k p, waxman_graph n p=beta h=alpha, windmill_graph l=n k, "
    "random_cograph h=n, paley_graph n=p, relaxed_caveman_graph l k p, soft_random_geometric_graph n p=radius, "
    "thresholded_random_geometric_graph n h=radius p=theta, gaussian_random_partition_graph n k=s m=v p=p_in p=p_out, "
    "partial_duplication_graph n=N k=n p p=q, havel_hakimi_graph degrees=deg_sequence, "
    "extended_barabasi_albert_graph n m q=p q, random_degree_sequence_graph degrees=sequence"
)


@pytest.mark.parametrize("call", GENERATORS.split(", "))
def test_an_estimate_is_never_above_the_graph(call):
    (name, *words), draws, estimates = call.split(), np.random.default_rng(0), []
    for _ in range(3):
        values = {word: int(draws.integers(2, 7)) for word in ("r", "k", "l", "m", "m1", "m2")}
        values |= {"n": 2 * int(draws.integers(5, 30)), "h": int(draws.integers(1, 3)), "p": draws.choice([0, 0.6, 1])}
        values |= {"sizes": [3, 2, 5], "offsets": draws.integers(-20, 20, 6).tolist(), "directed": values["h"] == 1}
        values |= {"degrees": [2] * values["n"], "q": 0.3}
        arguments = {word.split("=")[-1]: values[word.split("=")[0]] for word in words}
        seeded = {"seed": 1} if "seed" in inspect.signature(getattr(nx, name)).parameters else {}
        graph = getattr(nx, name)(**arguments, **seeded)
        nodes, pairs = least_size(name, arguments)
        assert nodes <= len(graph)
        assert pairs <= len({frozenset(edge) for edge in graph.edges() if edge[0] != edge[1]})
        estimates.append(nodes)
    assert max(estimates) > 0


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("geographical_threshold_graph", {"n": 500, "theta": 0}),
        ("geographical_threshold_graph", {"n": 600, "theta": 40}),
        ("geographical_threshold_graph", {"n": 500, "theta": 90, "dim": 1}),
        ("waxman_graph", {"n": 500, "alpha": 0.6, "beta": 0.7}),
        ("waxman_graph", {"n": 500, "alpha": 0.3, "L": 7}),
        ("random_geometric_graph", {"n": 2000, "radius": 0.06}),
        ("expected_degree_graph", {"w": [0, 0.5, 30, 90, 900] * 100}),
        ("configuration_model", {"deg_sequence": [0, 1, 30, 90, 400] * 100}),
    ],
)
def test_the_estimate_of_a_large_random_graph_is_a_little_below_it(name, arguments):
    graph = getattr(nx, name)(**arguments, seed=1)
    pairs = sum(len(others) - (node in others) for node, others in graph.adjacency()) / 2
    assert 0.7 * pairs < least_size(name, arguments)[1] <= pairs


@pytest.mark.slow
def test_planning_small_networks_loads_neither_networkx_nor_a_tree():
    script = (
        f"import sys; from tests.running import *; plan({str(ACCEPTANCE / 'paper.yaml')!r}); plan(small()); "
        "print([name for name in ('networkx', 'scipy.spatial') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ACCEPTANCE.parents[1], capture_output=True, text=True)
    assert done.stdout.strip() == "[]"


@pytest.mark.slow
def test_a_network_past_the_limit_is_refused_without_pandas(tmp_path):
    path = tmp_path / "dense.yaml"
    path.write_text("duration: 9\ndata: {synthetic: {nodes: 2237}}\nsensors: {}\nnetwork: {topology: complete}")
    command = [sys.executable, "-X", "importtime", "-m", "sim", "run", path]
    said = subprocess.run(command, cwd=ACCEPTANCE.parents[1], capture_output=True, text=True).stderr
    assert "5,001,932 directed links" in said
    assert " pandas\n" not in said


@pytest.mark.parametrize(("share", "refused_early"), [(0.4, True), (1.0, False)])
def test_a_sample_of_tracks_refuses_only_what_is_surely_past_the_limit(monkeypatch, share, refused_early):
    network = {"topology": {"kind": "range", "radius": 100}, "movement": {"kind": "drift", "spread": 30, "memory": 3}}
    scenario = small(
        data={"synthetic": {"nodes": 500, "rows": 2}}, sensors=QUICK, network=network | {"movement_step": 2}
    )
    links, tracks, track = len(plan(scenario).timetable.wiring.source), [], Drifting.track
    monkeypatch.setattr(limits, "LINKS", int(share * links))
    monkeypatch.setattr(Drifting, "track", lambda *arguments: tracks.append(0) or track(*arguments))
    with pytest.raises(InputError, match="past the limit") if refused_early else nullcontext():
        plan(scenario)
    assert 0 < len(tracks) < 250 if refused_early else len(tracks) == 500
