"""Sensors that differ from the rest."""

import json
from unittest.mock import patch

import numpy as np
import pytest

import sim
from models.kernel import load_models
from tests.parametric import Regression, final_parameters, metropolis
from tests.running import plan, record, small

DSGD = {"kind": "dsgd"}


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return Regression(tmp_path_factory.mktemp("regression"))


def test_each_role_runs_its_own_learner(task):
    roles = {"quick": {"nodes": [1, 4], "learner": {"kind": "dsgd", "step": 0.1, "batch": "all"}}}
    x, steps = np.zeros((6, 3)), np.array([[0.05], [0.1], [0.05], [0.05], [0.1], [0.05]])
    for _ in range(12):
        x = metropolis() @ (x - steps * task.gradients(x))
    made = record(task.scenario(DSGD), {"sensors.roles": roles})
    np.testing.assert_allclose(final_parameters(made), x, atol=1e-12)
    assert made.summary["sensors.consensus_distance"] == pytest.approx(x.var(axis=0).sum())
    assert made.summary["sensors.updates"] == 72


@pytest.mark.parametrize(
    ("sends", "sent"), [({"kind": "flipped", "size": 2}, lambda x: -2 * x), ("constant", np.ones_like)]
)
def test_a_liar_misleads_others_and_is_scored_apart(task, sends, sent):
    made = record(task.scenario(DSGD), {"sensors.roles.liar": {"nodes": 5, "sends": sends}})
    x = np.zeros((6, 3))
    for _ in range(12):
        moved = x - 0.05 * task.gradients(x)
        x = metropolis() @ moved
        x[4] += metropolis()[4, 5] * (sent(moved[5]) - moved[5])
    np.testing.assert_allclose(final_parameters(made), x, atol=1e-12)
    errors = np.array([np.mean((a @ w - y) ** 2) for a, y, w in zip(task.designs, task.y, x, strict=True)])
    expected = {
        "site_mse": errors.mean(),
        "honest.site_mse": errors[:5].mean(),
        "honest.worst_site_mse": errors[:5].max(),
        "roles.liar.site_mse": errors[5],
        "consensus_distance": x[:5].var(axis=0).sum(),
    }
    assert {name: made.summary[f"sensors.{name}"] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["gossip", "fedavg", "gradient_tracking", "push_sum", "choco"])
def test_every_learner_that_sends_a_model_can_lie(kind):
    def error(count):
        roles = {"bad": {"count": count, "sends": {"kind": "constant", "size": 3}}}
        return record(small(duration=150, sensors={"learner": kind, "roles": roles})).summary["sensors.honest.site_mse"]

    assert error(1) > 1.5 * error(0)


def test_a_dead_honest_sensor_still_counts(task):
    dead = {"sensors.roles.liar": {"nodes": 5, "honest": False}, "faults": [{"kind": "crash", "node": 2, "at": 5}]}
    summary = record(task.scenario(DSGD), dead).summary
    parts = 5 * summary["sensors.honest.site_mse"] + summary["sensors.roles.liar.site_mse"]
    assert parts == pytest.approx(6 * summary["sensors.site_mse"])


def test_an_idle_sensor_relays_and_is_left_out_of_the_average(task):
    line = [(n, n + 1) for n in range(5)]
    learner = {"kind": "fedavg", "model": "linear", "server": 0}
    made = record(task.scenario(learner, links=line), {"sensors.roles.relay": {"nodes": 2, "learner": "idle"}})
    x = np.zeros(3)
    for _ in range(12):
        x = x - 0.05 * np.average(task.gradients([x] * 6), axis=0, weights=[5, 6, 0, 8, 9, 10])
    np.testing.assert_allclose(final_parameters(made), [x] * 5, atol=1e-12)
    assert made.about["sensors"]["hub"]["name"] == "0"
    assert made.about["sensors"]["roles"] == {"relay": {"sensors": ["2"], "honest": False}}


def test_an_idle_sensor_pays_for_no_work_and_leaves_the_saved_models_usable(task, tmp_path):
    battery = {"capacity": "1 kJ", "computing": "1 J", "sensing": "2 J"}
    scenario, roles = task.scenario(DSGD, battery=battery), {"sensors.roles.relay": {"nodes": 2, "learner": "idle"}}
    made = record(scenario, roles)
    spent = made.tables["nodes"].eval("sensing_energy + computing_energy")
    assert spent.tolist() == pytest.approx([36, 36, 0, 36, 36, 36])
    (tmp_path / "sensors.models.json").write_bytes(made.files["sensors.models.json"])
    models = load_models(tmp_path)
    assert models["0"].predict(task.x[0]) == pytest.approx(task.designs[0] @ models["0"].state["parameters"])
    assert not models["2"].predict(task.x[2]).any()


def fetched(scenario, roles):
    """The saved state of sensor 4, which comes back with none after the last deadline, and asks sensor 0 first."""
    back = [{"kind": "crash", "node": 4, "at": 3, "until": 11.6, "state": "lost", "fetch_model": True}]
    made = record(scenario, {"sensors.roles": roles, "faults": back})
    (values,) = json.loads(made.files["sensors.models.json"])["sensors"]["4"].values()
    return np.ravel(values)


def test_a_model_is_fetched_only_from_a_sensor_with_the_same_learner(task):
    assert fetched(task.scenario(DSGD), {}).all()
    assert not fetched(task.scenario(DSGD), {"other": {"nodes": 0, "learner": "krls"}}).any()


@pytest.mark.parametrize("learner", [DSGD, {"kind": "gossip"}])
def test_a_liar_lies_to_one_that_fetches_its_model(task, learner):
    scenario = task.scenario({}) | {"sensors": {"learner": learner}}
    assert set(fetched(scenario, {"liar": {"nodes": 0, "sends": "constant"}})) == {1}


def test_a_liars_own_model_answers_for_no_other_site(task):
    dead = [{"kind": "crash", "node": [0, 1, 2, 3, 4], "at": 11}]
    made = record(task.scenario(DSGD), {"sensors.roles.liar": {"nodes": 5, "sends": "noise"}, "faults": dead})
    assert made.summary["sensors.honest.site_mse"] == made.baselines["sensors.honest.site_mse"]
    assert made.summary["sensors.roles.liar.site_mse"] == made.summary["sensors.test_mse"]


@pytest.mark.parametrize("role", [{"sends": "noise"}, {"learner": "idle"}])
def test_chance_gives_the_server_no_other_learner_and_no_lie(role):
    sensors = {"learner": {"kind": "fedavg", "server": 2}, "roles": {"bad": role | {"count": 5}}}
    assert plan(small(sensors=sensors)).parts[0].fleet.cast.members["bad"].tolist() == [0, 1, 3, 4, 5]


def test_a_built_in_learner_ignores_another_learners_messages(task):
    own = {"nodes": 5, "learner": {"kind": "choco", "step": 0.05, "batch": "all"}}
    found = task.run({"kind": "fedavg", "model": "linear", "server": 0}, {"sensors.roles.own": own})
    np.testing.assert_allclose(found[5], task.run(DSGD, {"network.link.loss": 1})[5], atol=1e-12)


def test_a_lying_server_misleads_all_but_itself(task):
    learner = {"kind": "fedavg", "model": "linear", "server": 0}
    found = task.run(learner, {"sensors.roles.liar": {"nodes": 0, "sends": "constant"}})
    assert (found == 1).all(axis=1).tolist() == [False] + [True] * 5


def test_sensors_with_different_learners_ask_and_answer_each_other():
    heard = {}

    class Asker(sim.Learner):
        says: int

        def create(self, sensor):
            model = AskerModel()
            model.index, model.says = sensor.index, self.says
            return model

    class AskerModel(sim.Model):
        def predict(self, inputs):
            return np.full(len(inputs), self.says / 10)

        def query(self, sample):
            return sample.x if self.index else None

        def update(self, sample, replies):
            heard[self.index] = {neighbour: 10 * reply[0] for neighbour, reply in replies.items()}

    sensors = {"learner": Asker(says=1), "roles": {"other": {"nodes": 1, "learner": Asker(says=2)}}}
    record(small(duration=2, data={"synthetic": {"nodes": 3}}, network={"topology": "complete"}, sensors=sensors))
    assert heard == {0: {}, 1: {0: 1, 2: 1}, 2: {0: 1, 1: 2}}


def test_drawn_roles_differ_by_replication_and_grow_by_keeping_their_sensors():
    def members(count, replication):
        roles = {"bad": {"count": count}, "named": {"nodes": [0, 1]}}
        scenario = small(replication=replication, data={"synthetic": {"nodes": 20}}, sensors={"roles": roles})
        return set(plan(scenario).parts[0].fleet.cast.members["bad"].tolist())

    assert members(3, 0) < members(6, 0) != members(6, 1)
    assert members(18, 0) == set(range(2, 20))


@pytest.mark.parametrize(
    ("sensors", "message"),
    [
        ({"learner": "dsgd", "roles": {"a": {}}}, "Say which sensors"),
        ({"learner": "dsgd", "roles": {"a": {"nodes": "nobody"}}}, "no node or group 'nobody'"),
        ({"learner": "dsgd", "roles": {"a": {"count": 7}}}, "only 6 are left"),
        ({"learner": "dsgd", "roles": {"a": {"nodes": 1}, "b": {"nodes": [1, 2]}}}, "'1' has another role"),
        ({"roles": {"a": {"nodes": 1, "learner": "idle"}}}, "two_sided steps the whole fleet"),
        ({"roles": {"a": {"nodes": 1, "sends": "noise"}}}, "two_sided learner would ignore this"),
        ({"learner": "fedavg", "compute_time": 1}, "fedavg learner would ignore this"),
        ({"learner": "dsgd", "roles": {"a": {"nodes": 1, "learner": "central"}}}, "only be the whole fleet's"),
        ({"learner": {"kind": "central", "sink": 1}, "roles": {"a": {"nodes": 1, "learner": "idle"}}}, "through '1'"),
        ({"learner": "dsgd", "roles": {"a": {"nodes": 1, "learner": "choco"}}}, "rows of one format"),
        ({"learner": "gossip", "roles": {"a": {"nodes": 1, "learner": "choco"}}}, "rows of one format"),
        ({"learner": "push_sum", "roles": {"a": {"nodes": 1, "learner": "gossip"}}}, "rows of one format"),
    ],
)
def test_roles_that_cannot_work_are_refused(sensors, message):
    with pytest.raises(sim.InputError, match=message):
        plan(small(sensors=sensors))


@pytest.mark.parametrize("kind", ["gossip", "dsgd", "gradient_tracking", "push_sum", "choco"])
def test_a_learner_shares_the_rows_that_it_announced(kind):
    for options in [{}] + [{"precision": "int8"}, {"precision": "float32", "model": "mlp"}] * (kind != "gossip"):
        scenario = small(duration=2, sensors={"learner": {"kind": kind} | options})
        with patch.object(sim.Fleet, "share", autospec=True, side_effect=sim.Fleet.share) as share:
            record(scenario)
        fleet, rows = plan(scenario).parts[0].fleet, share.call_args.args[2]
        announced = fleet.settings.learner._row_format(fleet.problem, fleet.inputs, fleet.outputs)
        assert (announced.dtype, announced.shape[1:]) == (rows.dtype, rows.shape[1:])


@pytest.mark.parametrize("count", [0, 6])
def test_the_rows_of_a_learner_that_no_sensor_has_need_not_fit(count):
    sensors = {"learner": "dsgd", "roles": {"a": {"count": count, "learner": "choco"}}}
    assert record(small(duration=2, sensors=sensors)).summary["sensors.updates"] > 0


def test_rows_of_a_users_learner_that_do_not_fit_are_refused_as_it_runs():
    class Mine(type(sim.Learner.parse({"kind": "choco"}))):
        pass

    with pytest.raises(sim.InputError, match="rows of one format"):
        record(small(sensors={"learner": "dsgd", "roles": {"a": {"nodes": 1, "learner": Mine}}}))
