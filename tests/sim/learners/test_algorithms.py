"""Each algorithm against its paper's update in matrix form, and what it is known to reach."""

import numpy as np
import pandas as pd
import pytest

import sim
from tests.parametric import LINKS, RIDGE, Regression, final_parameters, metropolis, one_way
from tests.running import plan, record

ROUNDS, STEP = 12, 0.05
ARCS = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (0, 3), (0, 2), (2, 1)]
KINDS = ["dsgd", "gradient_tracking", "push_sum", "choco", "fedavg"]
COMPLETE = [(a, b) for a in range(6) for b in range(a)]
SCHEDULES = pytest.mark.parametrize(
    ("local", "schedule"), [(1, None), (3, {"power": 0.7, "after": 4})], ids=["plain", "local steps and a schedule"]
)


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return Regression(tmp_path_factory.mktemp("regression"))


def steps(local, schedule):
    """For each round, the sizes of its steps."""
    t = np.arange(ROUNDS * local).reshape(ROUNDS, local)
    return STEP / (1 + t / schedule["after"]) ** schedule["power"] if schedule else np.full(t.shape, STEP)


def settings(kind, local=1, schedule=None, **more):
    return {"kind": kind, "model": "linear", "local_steps": local, "schedule": schedule} | more


def assert_equal(found, expected):
    assert np.abs(expected).max() > 0.1
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


def descended(task, x, sizes):
    for size in sizes:
        x = x - size * task.gradients(x)
    return x


@SCHEDULES
@pytest.mark.parametrize("medium", [{}, {"battery": "1 kJ"}], ids=["links", "stepped"])
def test_dsgd(task, local, schedule, medium):
    x = np.zeros((6, 3))
    for sizes in steps(local, schedule):
        x = metropolis() @ descended(task, x, sizes)
    made = record(task.scenario(settings("dsgd", local, schedule), **medium))
    assert_equal(final_parameters(made), x)
    assert made.summary["sensors.consensus_distance"] == pytest.approx(np.square(x - x.mean(axis=0)).sum() / 6)
    assert made.summary["sensors.updates"] == 6 * ROUNDS * local
    assert made.summary["network.bytes"] == ROUNDS * 2 * len(LINKS) * (16 + 3 * 8)


def test_dsgd_on_mini_batches(task, monkeypatch):
    drawn, draw = [], sim.Fleet.batches
    monkeypatch.setattr(sim.Fleet, "batches", lambda *arguments: drawn.append(draw(*arguments)) or drawn[-1])
    found, x = task.run(settings("dsgd", batch=4)), np.zeros((6, 3))
    for inputs, targets, _ in drawn:
        assert all(np.isin(inputs[n].round(9), task.x[n].round(9)).all() for n in range(6))
        design = np.concatenate([inputs, np.ones((6, 4, 1))], axis=2)
        gradients = 2 * (design.mT @ (design @ x[:, :, None] - targets))[:, :, 0] / 4 + RIDGE * x
        x = metropolis() @ (x - STEP * gradients)
    assert_equal(found, x)


@SCHEDULES
def test_gradient_tracking(task, local, schedule):
    x = np.zeros((6, 3))
    y = task.gradients(x)
    for sizes in steps(local, schedule):
        for size, mixing in zip(sizes, [np.eye(6)] * (local - 1) + [metropolis()], strict=True):
            x, old = mixing @ x - size * y, x
            y = mixing @ y + task.gradients(x) - task.gradients(old)
    assert_equal(task.run(settings("gradient_tracking", local, schedule)), x)


@SCHEDULES
def test_push_sum(task, local, schedule):
    pushing = np.eye(6)
    for a, b in ARCS:
        pushing[b, a] = 1
    pushing /= pushing.sum(axis=0)
    x, w = np.zeros((6, 3)), np.ones((6, 1))
    for sizes in steps(local, schedule):
        for size in sizes:
            x = x - size * task.gradients(x / w)
        x, w = pushing @ x, pushing @ w
    options, rules = one_way(ARCS)
    made = record(task.scenario(settings("push_sum", local, schedule), **options), rules)
    assert_equal(final_parameters(made), x / w)
    assert made.summary["network.sent"] == made.summary["network.delivered"] == ROUNDS * len(ARCS)


@SCHEDULES
def test_choco(task, local, schedule):
    x, public = np.zeros((2, 6, 3))
    for sizes in steps(local, schedule):
        x = descended(task, x, sizes)
        gap = x - public
        public = public + np.where(np.abs(gap) == np.abs(gap).max(axis=1, keepdims=True), gap, 0)
        x = x + 0.4 * (metropolis() - np.eye(6)) @ public
    made = record(task.scenario(settings("choco", local, schedule, keep=0.33, consensus_step=0.4)))
    assert_equal(final_parameters(made), x)
    assert made.summary["network.bytes"] == ROUNDS * 2 * len(LINKS) * (16 + 8 + 1 + 2 * 4)


@SCHEDULES
@pytest.mark.parametrize("mixing", ["mean", "median", "trimmed_mean"])
def test_fedavg(task, local, schedule, mixing):
    combine = {
        "mean": lambda x: np.average(x, axis=0, weights=[len(y) for y in task.y]),
        "median": lambda x: np.median(x, axis=0),
        "trimmed_mean": lambda x: (x.sum(axis=0) - x.min(axis=0) - x.max(axis=0)) / 4,
    }[mixing]
    x = np.zeros((6, 3))
    for sizes in steps(local, schedule):
        x = np.tile(combine(descended(task, x, sizes)), (6, 1))
    assert_equal(task.run(settings("fedavg", local, schedule, mixing=mixing)), x)


def test_a_server_that_only_averages_adds_nothing_of_its_own(task):
    x = np.zeros((6, 3))
    for sizes in steps(1, None):
        x = np.tile(np.average(descended(task, x, sizes), axis=0, weights=[5, 6, 0, 8, 9, 10]), (6, 1))
    made = record(task.scenario(settings("fedavg", server=2, server_learns=False)))
    assert_equal(final_parameters(made), x)
    assert made.summary["sensors.updates"] == 5 * ROUNDS


@pytest.mark.parametrize("mixing", ["median", "trimmed_mean"])
def test_screening(task, mixing):
    x = np.zeros((6, 3))
    for sizes in steps(1, None):
        x = descended(task, x, sizes)
        others = np.array([np.delete(x, n, axis=0) for n in range(6)])
        trimmed = (x + others.sum(axis=1) - others.min(axis=1) - others.max(axis=1)) / 4
        x = np.tile(np.median(x, axis=0), (6, 1)) if mixing == "median" else trimmed
    assert_equal(task.run(settings("dsgd", mixing=mixing), links=COMPLETE), x)


def test_tracking_reaches_the_pooled_optimum_where_a_constant_step_does_not(task):
    miss = {kind: np.abs(task.run(settings(kind), rounds=600) - task.optimum()).max() for kind in KINDS[:2]}
    assert miss["gradient_tracking"] < 1e-8
    assert miss["dsgd"] > 0.05


class Averager(sim.Algorithm):
    """Starts each sensor at its index, and takes no step."""

    push: bool

    def create_fleet_model(self, fleet):
        learner = sim.Learner.parse({"kind": "push_sum" if self.push else "dsgd", "step": 1})
        model = learner.create_fleet_model(fleet)
        model.parameters[:], model.step = np.arange(6)[:, None], lambda sensors: None
        return model


def test_push_sum_reaches_the_true_mean_on_a_directed_graph_and_metropolis_does_not(task):
    options, rules = one_way(ARCS)
    push, plain = (
        task.run({}, rules | {"sensors.learner": Averager(push=push, step=1)}, rounds=200, **options)
        for push in (True, False)
    )
    np.testing.assert_allclose(push, 2.5, atol=1e-9)
    assert np.abs(plain - 2.5).min() > 0.01


@pytest.mark.parametrize("kind", ["dsgd", "fedavg"])
@pytest.mark.parametrize("sends", [{"kind": "constant", "size": 30}, {"kind": "noise", "size": 30}])
def test_robust_mixing_survives_a_liar_that_breaks_the_mean(task, kind, sends):
    def error(mixing, count):
        roles = {"sensors.roles": {"liar": {"nodes": 5, "count": count, "sends": sends}}}
        learner = settings(kind, mixing=mixing) | ({"server": 0} if kind == "fedavg" else {})
        made = record(task.scenario(learner, rounds=60, links=COMPLETE), roles)
        return made.summary["sensors.honest.site_mse"]

    sound = error("mean", 0)
    assert error("mean", 1) > 10 * sound
    assert max(error("trimmed_mean", 1), error("median", 1)) < 1.5 * sound


@pytest.mark.parametrize("kind", ["dsgd", "gradient_tracking", "choco"])
def test_with_every_packet_lost_a_sensor_learns_alone(task, kind):
    alone = descended(task, np.zeros((6, 3)), [STEP] * ROUNDS)
    assert_equal(task.run(settings(kind), {"network.link.loss": 1}), alone)


def test_a_silent_neighbours_weight_stays_with_the_sensor(task):
    mixing, x = metropolis(), np.zeros((6, 3))
    mixing[2, 2], mixing[2, 0] = mixing[2, 2] + mixing[2, 0], 0
    for sizes in steps(1, None):
        x = mixing @ descended(task, x, sizes)
    assert_equal(task.run(settings("dsgd"), {"faults": [{"kind": "link_down", "from": 0, "to": 2}]}), x)


def test_push_sum_stays_stable_when_a_sensor_dies_with_its_weight(task):
    found = task.run(settings("push_sum"), {"faults": [{"kind": "crash", "node": 5, "at": 3}]}, rounds=400)
    assert np.abs(found[:5] - task.optimum(range(5))).max() < 0.3


@pytest.mark.parametrize(
    "hardship",
    [
        {"network.link.loss": 0.3},
        {"network.link": {"latency": 0.8, "jitter": 1.5}},
        {"faults": [{"kind": "crash", "node": [0, 3], "at": 20.2, "until": 24, "state": "lost"}]},
        {"sensors.roles": {"slow": {"nodes": 2, "compute_time": 2.6}}, "network.link.loss": 0.1},
    ],
    ids=["loss", "reordering", "lost state", "straggler"],
)
def test_choco_never_mixes_with_a_wrong_copy(task, monkeypatch, hardship):
    from sim.learners.choco import ChocoModels

    published, used, send, mix = {}, [], ChocoModels.send, ChocoModels.mix

    def noting(self, sensors):
        send(self, sensors)
        published.update({(n, self._version[n]): self._public[n].copy() for n in sensors})

    def checking(self, sensors):
        self._correct(sensors)
        for edge in np.flatnonzero(self._fresh):
            used.append(edge)
            np.testing.assert_array_equal(
                self._copies[edge], published[self.fleet.problem.neighbour[edge], self._held[edge]]
            )
        mix(self, sensors)

    monkeypatch.setattr(ChocoModels, "send", noting)
    monkeypatch.setattr(ChocoModels, "mix", checking)
    task.run(settings("choco", keep=0.33), hardship, rounds=60)
    assert len(set(used[-100:])) == 2 * len(LINKS)  # no link has dropped out for good


def test_fedavg_leaves_out_a_client_that_has_lost_its_state(task):
    crash = {"kind": "crash", "node": 5, "at": 8.6, "until": 8.8}
    lost, down = (
        task.run(settings("fedavg", server=0), {"faults": [fault]}, rounds=10)
        for fault in (crash | {"state": "lost"}, crash | {"until": 10})
    )
    assert_equal(lost[:5], down[:5])


def test_fedavg_counts_a_stragglers_upload_late_and_from_the_average_that_it_began_with(task):
    averages, rows = [np.zeros(3)], np.array([len(y) for y in task.y])
    for round in range(ROUNDS):
        # Sensor 5 computes from each even round into the next. Its first upload is from before any average.
        moved = descended(task, np.array([averages[-1]] * 5 + [averages[max(0, round - 1)]]), [STEP])
        averages.append(np.average(moved, axis=0, weights=rows * ([1] * 5 + [round % 2 and round > 1])))
    slow = {"sensors.roles.slow": {"nodes": 5, "compute_time": 1.2}}
    assert_equal(task.run(settings("fedavg", server=0), slow), [averages[-1]] * 6)


def test_a_server_with_no_samples_averages_when_a_client_uploads_again(task, tmp_path):
    rows = pd.read_csv(task.path).eval("t = 0")
    rows["t"] = rows.groupby("s").cumcount() + 100 * (rows["s"] == 0)
    rows.to_csv(tmp_path / "timed.csv", index=False)
    timed = {"data.source": tmp_path / "timed.csv", "data.order": "time", "data.time": "t"}
    found = task.run(settings("fedavg", server=0), timed, rounds=2)
    firsts = [STEP * 2 * task.y[n][0] * task.designs[n][0] for n in range(1, 6)]
    np.testing.assert_allclose(found, [np.mean(firsts, axis=0)] * 6, atol=1e-12)


def test_a_server_loses_its_uploads_with_its_state(task):
    lost = {"kind": "crash", "node": 0, "at": 3.2, "until": 3.3, "state": "lost"}
    faults = [lost, {"kind": "crash", "node": [1, 2, 3, 4, 5], "at": 3.2}]
    found = task.run(settings("fedavg", server=0), {"faults": faults})
    assert_equal(found[0], descended(task, np.zeros((6, 3)), [STEP] * (ROUNDS - 4))[0])


@pytest.mark.parametrize("kind", KINDS)
def test_after_a_crash_that_loses_every_state_the_run_starts_afresh(task, kind):
    learner, (options, rules) = settings(kind, 2, {"after": 2}), one_way(ARCS) if kind == "push_sum" else ({}, {})
    wiped = {"faults": [{"kind": "crash", "node": "sensors", "at": 3.2, "until": 3.7, "state": "lost"}]}
    assert_equal(task.run(learner, rules | wiped, **options), task.run(learner, rules, rounds=ROUNDS - 4, **options))


@pytest.mark.parametrize("mixing", ["median", "trimmed_mean"])
def test_robust_fedavg_goes_on_when_too_few_have_kept_their_state(task, mixing):
    crash = {"kind": "crash", "node": [2, 3, 4, 5], "at": 3.6, "until": 3.8, "state": "lost"}
    found = task.run(settings("fedavg", server=0, mixing=mixing), {"faults": [crash]})
    assert_equal(found, np.tile(found[0], (6, 1)))


@pytest.mark.parametrize(
    ("learner", "warning"),
    [
        (settings("dsgd", mixing="median"), "1 of 6 sensors will never mix"),
        (settings("dsgd", mixing="trimmed_mean"), "3 of 6 sensors will never mix"),
        (settings("fedavg", mixing="trimmed_mean", trim=3), "never average"),
    ],
)
def test_too_few_to_outvote_a_liar_do_not_mix_and_are_warned_of(task, learner, warning):
    made = record(task.scenario(learner))
    assert warning in " ".join(made.about["warnings"])
    alone = np.isclose(final_parameters(made), descended(task, np.zeros((6, 3)), [STEP] * ROUNDS)).all(axis=1)
    assert alone.sum() == (6 if learner["kind"] == "fedavg" else int(warning[0]))


def test_push_sum_refuses_a_link_with_no_way_back(task):
    options, rules = one_way([arc for arc in ARCS if arc != (5, 0)])
    with pytest.raises(sim.InputError, match="none leads from '1' to '0'"):
        plan(task.scenario(settings("push_sum"), **options), rules)


def replacing(name, change):
    return lambda self, sensors: setattr(self, name, change(getattr(self, name)))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"gradients": lambda self, sensors: np.zeros(3)}, r"shape \(6, 3\), and gave \(3,\)"),
        ({"step_sizes": lambda self, sensors: 0.1}, r"shape \(6, 1\), and gave float"),
        ({"send": lambda self, sensors: self.fleet.share(sensors, self.parameters[sensors, :1])}, "write a mix"),
        ({"step": 0.1}, "hides the method"),
        ({"__init__": lambda self, fleet, settings: None}, r"must call super\(\).__init__\(fleet, settings\)"),
        ({"step": replacing("parameters", lambda old: old[:3])}, r"algorithms.py:\d+: .*shape \(6, 3\).*\(3, 3\)"),
        ({"mix": replacing("parameters", lambda old: old.mean(axis=0))}, r"parameters must .*the shape \(3,\)"),
        ({"step": replacing("parameters", lambda old: old.astype(int))}, "parameters must .* is int64"),
        ({"step": replacing("shares", lambda old: 0.2)}, "`shares` of MyModel must be"),
        ({"step": replacing("shares", lambda old: np.eye(6))}, "`shares` of MyModel must be"),
        ({"step": lambda self, sensors: self.fleet.compute(sensors, lambda: 0)}, "takes 0 positional"),
        (
            {"step": lambda self, sensors: self.fleet.sensors[0].after(1, lambda time: 0)},
            r"algorithms.py:\d+: .*'time'",
        ),
        ({"step": lambda self, sensors: self.fleet.sensors[0].broadcast(np.ones(2, complex))}, "array of complex128"),
    ],
)
def test_a_subclass_that_does_not_fit_the_inherited_methods_is_told_so(task, members, message):
    class Mine(sim.Algorithm):
        def create_fleet_model(self, fleet):
            return type("MyModel", (sim.AlgorithmModel,), members)(fleet, self)

    with pytest.raises(sim.RunError, match=message):
        task.run({}, {"sensors.learner": Mine()})


def test_gradients_may_have_any_type_of_number(task):
    def final(dtype):
        class Signs(sim.AlgorithmModel):
            def gradients(self, sensors):
                return np.sign(super().gradients(sensors)).astype(dtype)

        class Mine(sim.Algorithm):
            def create_fleet_model(self, fleet):
                return Signs(fleet, self)

        return final_parameters(record(task.scenario({"kind": Mine, "step": STEP})))

    assert final(np.float16).tolist() == final(float).tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("precision", "size", "error"), [("float32", 4, 1e-6), ("float16", 2, 3e-3), ("int8", 1, 0.05)]
)
def test_fewer_bits_cost_fewer_bytes_and_little_accuracy(task, kind, precision, size, error):
    more = {"keep": 1} if kind == "choco" else {}
    exact, short = (record(task.scenario(settings(kind, precision=each, **more))) for each in ("float64", precision))
    assert 0 < np.abs(final_parameters(exact) - final_parameters(short)).max() < error
    vectors = exact.summary["network.sent"] * (2 if kind == "gradient_tracking" else 1)
    saved = 3 * (8 - size) - 4 * (precision == "int8")
    assert exact.summary["network.bytes"] - short.summary["network.bytes"] == vectors * saved


def test_a_straggler_steps_only_as_often_as_it_can(task):
    # Two steps of 1.2 s end 2.4 s after a sample. Those at 0, 3, 6 and 9 s start one; the last packet leaves at 11.4 s.
    made = record(task.scenario(settings("dsgd", 2)), {"sensors.roles": {"slow": {"nodes": 5, "compute_time": 1.2}}})
    assert made.summary["sensors.updates"] == 2 * (5 * ROUNDS + 4)
    x, heard = np.zeros((6, 3)), metropolis()
    for round in range(ROUNDS):
        moved, mixing = descended(task, x, [STEP] * 2), heard.copy()
        if round % 3 < 2:
            moved[5], mixing[5], mixing[4, 4], mixing[4, 5] = x[5], np.eye(6)[5], heard[4, 4] + heard[4, 5], 0
        x = mixing @ moved
    assert_equal(final_parameters(made), x)


def test_computing_that_ends_after_the_deadline_delays_the_packet_by_a_round(task):
    x, sent, mixing = np.zeros((6, 3)), None, metropolis()
    own = np.diag(mixing)[:, None]
    for sizes in steps(1, None):
        moved = descended(task, x, sizes)
        x, sent = moved if sent is None else own * moved + mixing @ sent - own * sent, moved
    assert_equal(task.run(settings("dsgd"), {"sensors.compute_time": 0.7}), x)


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "dsgd")) for kind in KINDS])
def test_each_passes_the_conformance_check(kind):
    assert "forgets what a crash loses" in sim.check_learner({"kind": kind, "model": "mlp"}, labels=kind == "choco")


@pytest.mark.parametrize(("kind", "cure"), [("dsgd", "mixing: trimmed_mean"), ("push_sum", "kind: dsgd, with `mixing")])
def test_a_divergence_beside_a_liar_is_not_blamed_on_the_step_alone(task, kind, cure):
    liar = {"liar": {"count": 1, "sends": {"kind": "constant", "size": 1e100}}}
    with pytest.raises(sim.Diverged, match=f"Try sensors.learner.{cure}"):
        task.run(settings(kind), {"sensors.roles": liar})


class Peeking(sim.AlgorithmModel):
    def step(self, sensors):
        super().step(sensors)
        self.parameters[sensors] += 1e-5 * self.parameters[sensors - 1]


class Unforgetting(sim.AlgorithmModel):
    def reset(self, sensor):
        kept = 1e-4 * self.parameters[sensor]
        super().reset(sensor)
        self.parameters[sensor] += kept


class Centring(sim.AlgorithmModel):
    def predict(self, sensors, inputs):
        return super().predict(sensors, inputs - 1e-4 * inputs.mean(axis=0))

    def predict_shared(self, sensors, inputs):
        return None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "check"), [(Peeking, "knows only what"), (Unforgetting, "forgets what"), (Centring, "predicts each row")]
)
def test_the_conformance_check_sees_a_fault_that_changes_no_label(model, check):
    class Mine(sim.Algorithm):
        def create_fleet_model(self, fleet):
            return model(fleet, self)

    with pytest.raises(sim.RunError, match=f"failed the check '{check}"):
        sim.check_learner(Mine, labels=True)
