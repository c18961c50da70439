"""Models, trust, aggregation, drift, fleets and topologies, each through a run."""

import shutil

import numpy as np
import pandas as pd
import pytest

from models.policy import Policy
from sim.settings.errors import InputError, RunError
from tests.coalitions import ZONES, coalition, fleet_coalition, party, requests_of
from tests.running import plan, record, shoal

UNTRAINED = {"retrain": {"batch": 10**6}}


def party_accuracy(run, name):
    return run.summary[f"coalition.parties.{name}.accuracy"]


@pytest.mark.slow
def test_every_kind_of_model_learns_untuned():
    models = {name: {"model": name} for name in ("naive_bayes", "random_forest", "logistic", "mlp", "kernel")}
    models["svm"] = {"model": "sklearn.svm.SVC", "calibrate": True, "parameters": {"C": 10}}
    models["knn"] = {"model": "sklearn.neighbors:KNeighborsClassifier"}
    parties = [party(name, features=["temperature", "salinity"], **model) for name, model in models.items()]
    run = record(coalition(parties=parties, policy=UNTRAINED))
    assert min(party_accuracy(run, name) for name in models) > 0.78


@pytest.fixture
def doubted(tmp_path):
    """Everything is labelled `a`, `b` and `c`. Above 0, `a` has a negative weight and `b` outweighs `c`."""
    xs = np.linspace(-1, 1, 100)
    weights = {"a": np.where(xs > 0, -3.0, 3), "b": 1.0, "c": 0.2}
    frames = [pd.DataFrame({"x": xs, "y": label, "trust": weight}) for label, weight in weights.items()]
    pd.concat(frames).to_csv(tmp_path / "rows.csv", index=False)
    return {"data": {"source": tmp_path / "rows.csv", "label": "y", "weight": "trust"}}, np.tile(xs, 3)


def test_the_kernel_model_honours_a_negative_weight(doubted):
    data, xs = doubted
    scenario = coalition(parties=[party("k", model="kernel", examples=200)], policy=UNTRAINED | {"features": ["x"]})
    requests = requests_of(record(scenario | data))
    x = xs[requests["row"]]
    assert (requests["vote"][x < -0.3] == "a").mean() > 0.8
    assert (requests["vote"][x > 0.3] == "b").all()
    assert not ((requests["truth"] == "a") & (x > 0)).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "random_forest"}, "random_forest cannot honour the negative weights in the rows of 'p'"),
        ({"model": "kernel", "calibrate": True}, "A calibrated model cannot honour"),
        ({"model": "sklearn.neighbors.KNeighborsClassifier", "where": {"trust": {"min": 0}}}, "KNeighborsClassifier"),
    ],
)
def test_a_model_that_cannot_honour_the_weights_is_refused_by_name(doubted, settings, message):
    with pytest.raises(InputError, match=message):
        plan(coalition(parties=[party("p", **settings)], policy={"features": ["x"]}) | doubted[0])


def test_trust_overrules_a_party_that_is_sure_and_wrong():
    liar = party("liar", unreliable={"wrong": 1, "overconfidence": 10, "at": 60})
    trusting = {"kind": "trust_weighted", "trust": {"liar": 0.1, "a": {"deep": 2}}}
    plain, wary = (
        requests_of(record(coalition(parties=[party("a"), liar], policy=UNTRAINED | {"aggregation": aggregation})))
        for aggregation in ("margin", trusting)
    )
    assert plain.loc[:59, "correct"].mean() > 0.8
    assert plain.loc[60:, "correct"].mean() < 0.4
    assert wary.loc[60:, "correct"].mean() > 0.8


@pytest.mark.parametrize("aggregation", ["margin", "normalised", "trust_weighted", {"kind": "sum", "signed": True}])
def test_each_signed_aggregation_gives_a_useful_policy(aggregation):
    run = record(coalition(policy={"aggregation": aggregation}))
    assert run.summary["coalition.policy_accuracy"] > 0.75
    assert run.about["warnings"] == []


def test_the_papers_sum_gives_every_label_always_and_a_warning():
    run = record(coalition(policy={"aggregation": "sum"}))
    assert run.tables["coalition.rules"]["text"].str.endswith("always").all()
    assert "3 of 3 policies are trivial: no weight is negative" in run.about["warnings"][0]


PLUG_INS = """
import numpy as np
from sklearn.dummy import DummyClassifier
from sim import Aggregation

class Dictator(Aggregation):
    party: str
    def weights(self, confidences, parties, labels):
        return confidences[parties.index(self.party)] - 0.5

class Short(Aggregation):
    def weights(self, confidences, parties, labels):
        return [1]

class Guess(DummyClassifier):
    pass

class Broken(DummyClassifier):
    def fit(self, X, y):
        raise KeyError("oops")
"""


def test_users_own_aggregation_and_model_run_and_are_written_so_as_to_run_again(tmp_path):
    (file := tmp_path / "mine.py").write_text(PLUG_INS)
    parties = [party("a"), party("b", model=f"{file}:Guess")]
    run = record(coalition(parties=parties, policy={"aggregation": {"kind": f"{file}:Dictator", "party": "a"}}))
    assert run.summary["coalition.vote_accuracy"] == party_accuracy(run, "a") > 2 * party_accuracy(run, "b")
    (tmp_path / "again.yaml").write_bytes(run.files["scenario.yaml"])
    np.testing.assert_equal(record(tmp_path / "again.yaml").summary, run.summary)
    with pytest.raises(RunError, match="Short must give a finite weight or NaN for each of the 4 labels"):
        record(coalition(policy={"aggregation": f"{file}:Short"}))
    with pytest.raises(RunError, match=r"The model of 'b' failed at 0\.1 s: KeyError"):
        record(coalition(parties=[party("b", model=f"{file}:Broken")]))


def drifted(*drifts):
    part = plan(coalition(drift=list(drifts), duration=30_000)).parts[0]
    labels = np.array(part.population.labels)[part.population.labels_at(part.request_rows, part.request_ticks)]
    return pd.read_csv(ZONES).iloc[part.request_rows].reset_index(drop=True).assign(now=labels)


def test_labels_drift_gradually_and_only_where_they_are_told_to():
    rows = drifted(
        {"kind": "labels", "at": 10_000, "over": 10_000, "where": {"lat": {"min": 24}}, "change": {"upper": "new"}}
    )
    chosen = (rows["zone"] == "upper") & (rows["lat"] >= 24)
    assert (rows["now"] == rows["zone"])[~chosen].all()
    shares = (rows["now"] == "new")[chosen].groupby(rows.index[chosen] // 5000).mean()
    assert shares.tolist() == pytest.approx([0, 0, 0.25, 0.75, 1, 1], abs=0.04)


def test_arrivals_drift_suddenly_and_leave_earlier_requests_alone():
    rows = drifted({"kind": "arrivals", "at": 20_000, "where": {"zone": "deep"}, "share": 0.9})
    assert (rows["zone"][20_000:] == "deep").mean() == pytest.approx(0.9, abs=0.01)
    assert rows[:20_000].equals(drifted()[:20_000])


SWAP = {"kind": "labels", "at": 100, "change": {"surface": "deep", "deep": "surface"}}


@pytest.mark.slow
def test_a_party_that_retrains_follows_a_drift_and_so_does_the_policy():
    def run(**party_settings):
        parties, policy = [party("a", **party_settings)], {"dataset": {"half_life": 15}}
        return record(coalition(parties=parties, policy=policy, drift=SWAP, duration=300))

    fixed, learning = run(), run(updates={"every": 0.5, "retrain_after": 40, "keep": 80})
    assert (
        requests_of(fixed).loc[230:, "correct"].mean() < 0.6 < 0.8 < requests_of(learning).loc[230:, "correct"].mean()
    )
    assert (fixed.summary["coalition.recovered"], fixed.summary["coalition.recovery_time"]) == (0, 200)
    retrains = learning.tables["coalition.retrains"].dropna(subset="accuracy")
    before, after = retrains[retrains["end"] < 100], retrains[retrains["end"] > 100]
    recovered = after["end"][after["accuracy"] >= before["accuracy"].iloc[-1] - 0.05].iloc[0]
    assert learning.summary["coalition.recovery_time"] == pytest.approx(recovered - 100)


@pytest.mark.slow
def test_a_fleet_follows_a_drift_in_labels():
    run = record(fleet_coalition("two_sided", split_by=None, duration=500), {"coalition.drift": SWAP})
    times, accuracy = map(np.array, run.series["fleets.buoys.test_accuracy"])
    assert accuracy[times < 100][-1] > 0.75 > 0.6 > accuracy[times >= 100][0]
    assert accuracy[-1] > 0.8


@pytest.mark.slow
def test_what_happens_inside_a_fleet_shows_in_the_global_policy():
    def late_accuracy(*arguments):
        return requests_of(record(fleet_coalition(*arguments, duration=320))).loc[220:, "correct"].mean()

    alone = late_accuracy("local")
    assert late_accuracy("two_sided") > 0.8 > 0.6 > alone
    assert late_accuracy("two_sided", {"kind": "crash", "node": "buoys-sensors"}) < 0.6
    assert late_accuracy("two_sided", {"kind": "link_down", "between": ["buoys", "buoys"]}) < 0.6


def test_replies_are_routed_over_a_topology_through_relays():
    topology = {"kind": "edges", "links": [["agent", "mast"], ["mast", "a"], ["a", "b"]]}
    fault = {"kind": "crash", "node": "a", "at": 10}
    run = record(coalition(fault, duration=20), {"network.topology": topology})
    assert requests_of(run)["replies"].tolist() == [2] * 10 + [0] * 10
    assert run.summary["network.delivered"] == 10 * 2 * (2 + 3)


def test_sensors_on_the_same_network_carry_the_coalitions_packets():
    data = {"source": ZONES, "label": "zone", "inputs": ["temperature"], "where": {"lat": 25.5}}
    parties = [party("a", examples=50, position={"lat": 25.5, "lon": -82})]
    scenario = coalition(parties=parties, agent={"position": {"lat": 25.5, "lon": -97}}, duration=10)
    scenario |= {"data": data, "sensors": {"learner": "local"}}
    scenario["network"] = {"topology": {"kind": "range", "radius": "450 km"}}
    run = record(scenario)
    assert run.summary["sensors.updates"] > 0
    assert (requests_of(run)["replies"] == 1).all()
    assert run.summary["network.sent"] == 10 * 2 * 4


def test_the_summary_does_not_depend_on_how_often_it_is_measured():
    scenario = coalition({"kind": "churn", "mean_up": 20, "mean_down": 5})
    np.testing.assert_equal(*(record(scenario, {"record.every": every}).summary for every in (0.7, 50)))


@pytest.mark.parametrize(
    "backend",
    [
        "embedded",
        pytest.param("executable", marks=pytest.mark.skipif(not shutil.which("FastLAS"), reason="no FastLAS")),
    ],
)
def test_awkward_names_work_from_the_table_to_the_saved_policy(tmp_path, backend):
    names = ["New York", "3", "not", 'a"b).']
    rows = pd.DataFrame({'a"b).': names * 50, "not": np.arange(200) % 2, "New York": names[::-1] * 50})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    policy = {"features": ['a"b).', "not"], "backend": backend}
    scenario = coalition(parties=[party("../a b", labels=["New York", 3, "not", 'a"b).'])], policy=policy, duration=50)
    run = record(scenario | {"data": {"source": tmp_path / "rows.csv", "label": "New York"}})
    assert run.summary["coalition.accuracy"] == run.summary["coalition.parties.___a_b.accuracy"] == 1
    (tmp_path / "policy.json").write_bytes(run.files["policies/001.json"])
    assert 'New York is a"b). if a"b). is New York' in str(Policy.load(tmp_path / "policy.json"))
    (tmp_path / "task.las").write_bytes(run.files["policies/001.las"])
    assert "% score: 8" in shoal("learn", tmp_path / "task.las", "--backend", backend).out


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("data.label", None, "column of classes"),
        ("data.label", "salinity", "2 to 200 labels"),
        ("coalition.parties.a.model", "random_forst", "Did you mean 'random_forest'"),
        ("coalition.parties.a.model", "sklearn.svm.LinearSVC", "Add `calibrate: true`"),
        ("coalition.parties.a.model", "os.system", "no classifier 'system'"),
        ("coalition.parties.a.parameters", {"depth": 3}, "naive_bayes refuses these"),
        ("coalition.parties.a.features", ["temprature"], r"parties\.0\.features.*Did you mean 'temperature'"),
        ("coalition.parties.a.features", ["zone"], "is the label"),
        ("coalition.parties.a.labels", ["dep", "upper"], "Did you mean 'deep'"),
        ("coalition.parties.a.labels", ["deep"], "one label"),
        ("coalition.parties.a.examples", 1800, "only 79 are left"),
        ("coalition.parties.a.examples", 1779, "No row is left for requests"),
        ("coalition.parties.a.where", {"lat": 99}, r"parties\.0\.where.*No row"),
        ("coalition.parties.a.name", "B", "too alike"),
        ("coalition.parties.a.fleet", {}, "either a `model`"),
        ("coalition.categorical", ["temperature"], "limit of 200 categories"),
        ("coalition.requests.every", "1 us", "past the limit"),
        ("coalition.drift", {"kind": "labels", "change": {"uper": "deep"}}, "Did you mean 'upper'"),
        ("coalition.policy.quorum", 3, "more than all 2 parties"),
        ("coalition.policy.aggregation", {"kind": "trust_weighted", "trust": {"c": 1}}, "no party 'c'"),
        ("coalition.policy.backend", {"kind": "executable", "program": "NoSuchLAS"}, "Cannot find the program"),
        ("coalition.policy.background", "warm :- above(temp, 3).", "background.*'temp' is not one of"),
        ("coalition.policy.scoring", {"prices": {"lat": 1}}, "'lat' is not a feature of the policy"),
        ("coalition.policy.scoring", {"bias": "penalty(1"}, "bias is not valid"),
        (
            "network.topology",
            {"kind": "range", "radius": 5},
            "Give each party, decider and `coalition.agent` a `position`",
        ),
        ("network.topology", {"kind": "edges", "links": [["hub", "a"]]}, "No path joins the policy agent"),
    ],
)
def test_a_mistake_is_named_before_the_run(key, value, message):
    with pytest.raises(InputError, match=message):
        plan(coalition(), {key: value})


@pytest.mark.parametrize(("dataset", "warned"), [({}, True), ({"window": 600}, False), ({"half_life": 100}, False)])
def test_a_long_run_that_forgets_nothing_is_warned_of(dataset, warned):
    warnings = plan(coalition(duration=20_000, policy={"dataset": dataset})).warnings
    assert any("dataset.window" in warning for warning in warnings) == warned


def test_a_harmless_later_drift_does_not_pass_for_a_recovery_from_an_earlier_one():
    grave = {"kind": "labels", "at": 100, "change": {"upper": "surface", "middle": "deep"}}
    harmless = {"kind": "labels", "at": 150, "where": {"temperature": {"min": 24}}, "change": {"deep": "upper"}}

    def recovery(*drifts):
        summary = record(coalition(drift=list(drifts), duration=200)).summary
        return summary["coalition.recovered"], summary["coalition.recovery_time"]

    assert recovery(grave, harmless) == recovery(grave) == (0, 100)
    swap = grave | {"change": {"upper": "surface", "surface": "upper"}}
    assert recovery(swap, swap | {"at": 150}) == (1, 50)
    assert recovery(swap, swap | {"at": 150, "over": 2}) == (1, 51)
    assert recovery(swap, swap | {"at": 150, "over": 5000}) == (0, 100)
    assert recovery(harmless | {"at": 50}, grave) == (0, 100)
    assert recovery(harmless | {"at": 50}, harmless) == (1, 0)


@pytest.mark.parametrize(
    ("first", "faults"), [(20, []), (60, [{"kind": "crash", "node": "agent", "at": 50, "until": 55, "state": "lost"}])]
)
def test_no_recovery_is_timed_from_an_accuracy_that_a_drift_with_no_policy_may_have_ruined(first, faults):
    grave = {"kind": "labels", "at": first, "change": {"upper": "surface", "middle": "deep"}}
    skewed = {"kind": "arrivals", "at": first, "where": {"temperature": {"min": 20}}}
    harmless = {"kind": "labels", "at": 150, "where": {"temperature": {"min": 24}}, "change": {"deep": "upper"}}
    later = {"kind": "labels", "at": 150, "change": {"surface": "deep"}}

    def recovery(*drifts):
        summary = record(coalition(*faults, drift=list(drifts), duration=200)).summary
        return summary["coalition.recovered"], summary["coalition.recovery_time"]

    assert np.isnan([recovery(grave), recovery(grave, harmless), recovery(skewed, harmless)]).all()
    assert recovery(grave, later) == (0, 50)
    assert recovery(harmless | {"at": first}, harmless) == (1, 0)
