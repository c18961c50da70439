"""Learners that step many sensors at once."""

import numpy as np
import pytest

import sim
from tests.manual import titled
from tests.running import plan, record, small

EXAMPLE = titled("extending.md", "lines.py")
PAIR = {"data": {"synthetic": {"nodes": 2}}, "duration": 6}


class Still(sim.FleetModel):
    def __init__(self, fleet, log):
        self.fleet, self.log = fleet, log

    def predict(self, sensors, inputs):
        return np.zeros(len(sensors))

    def update(self, sensors, samples, replies):
        self.log.append((self.fleet.time, sensors.tolist()))

    def reset(self, sensor):
        pass


def logged(model, **sections):
    log = []

    class Logging(sim.Learner):
        def create_fleet_model(self, fleet):
            return model(fleet, log)

    record(small(**sections), {"sensors.learner": Logging()})
    return log


def test_the_manuals_example_conforms(tmp_path):
    (file := tmp_path / "lines.py").write_text(EXAMPLE)
    assert len(sim.check_learner(f"{file}:Lines")) == 13


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("errors =", "self.slopes[:] = self.slopes.mean(axis=0); errors =", "with every packet lost"),
        ("(heard -", "(self.slopes[senders] -", "before any packet could"),
        ("self.slopes[sensor] = 0", "pass", "forgets what a crash loses"),
    ],
)
@pytest.mark.slow
def test_a_cheat_is_caught(tmp_path, right, wrong, complaint):
    (file := tmp_path / "lines.py").write_text(EXAMPLE.replace(right, wrong))
    with pytest.raises(sim.RunError, match=complaint):
        sim.check_learner(f"{file}:Lines")


def test_a_learner_cannot_change_the_problem_that_it_is_scored_on():
    class Meddling(sim.Learner):
        factor: int

        def with_defaults(self, calibration):
            calibration.problem.tolerance[:] *= self.factor
            with pytest.raises(ValueError, match="read-only"):
                calibration.rows.targets[:] = 0
            return self

        def create_fleet_model(self, fleet):
            fleet.problem.tolerance[:] *= self.factor
            fleet.problem.degrees[:] *= self.factor
            return Still(fleet, [])

    honest, meddling = (record(small(duration=3), {"sensors.learner": Meddling(factor=n)}).summary for n in (1, 9))
    assert honest["sensors.violation_max"] == meddling["sensors.violation_max"]


def test_sensors_in_step_come_in_one_call_without_those_that_went_down_in_the_round():
    blink = {"kind": "crash", "node": 1, "at": 1.1, "until": 1.2}
    log = logged(Still, duration=3, faults=[blink, {"kind": "crash", "node": 4, "at": 2}])
    assert log == [(0.5, [0, 1, 2, 3, 4, 5]), (1.5, [0, 2, 3, 4, 5]), (2.5, [0, 1, 2, 3, 5])]


class Sharing(Still):
    """Sensor 0 shares the time at each update. Sensor 1 collects at 4.5 s and 5.5 s."""

    def update(self, sensors, samples, replies):
        if self.fleet.time > 4:
            self.log.append([column.tolist() for column in self.fleet.collect([1])])
        if self.fleet.time < 3:
            self.fleet.share([0], [[self.fleet.time]])


@pytest.mark.parametrize(
    ("latency", "state", "collected"),
    [
        (0.1, "kept", [[2.5], None]),
        (0.1, "lost", [None, None]),
        (2, "lost", [[2.5], None]),  # on its way during the crash would be stale; this crash is over when it is sent
        (2.000000001, "lost", [None, [2.5]]),
    ],
)
def test_the_last_row_to_arrive_is_collected_once_and_lost_with_the_state(latency, state, collected):
    at = 2.1 if latency > 1 else 3
    crash = {"kind": "crash", "node": 1, "at": at, "until": at + 0.1, "state": state}
    log = logged(Sharing, **PAIR, network={"link": {"latency": latency}}, faults=[crash])
    assert log == [[[1], [0], [row]] if row else [[], [], []] for row in collected]


def test_queries_are_answered_by_the_neighbour_as_it_was_when_they_arrived():
    class Asking(Still):
        def query(self, sensors, samples):
            return [[7.0], None]

        def reply_size(self, sensor):
            return 4

        def answer(self, sensor, neighbour, query):
            return [sensor, neighbour, query[0], len(self.log)]

        def update(self, sensors, samples, replies):
            self.log.append(
                {sensor: {j: reply.tolist() for j, reply in own.items()} for sensor, own in replies.items()}
            )

    assert logged(Asking, **PAIR) == [{0: {1: [1, 0, 7, updates]}} for updates in range(6)]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"reset": sim.FleetModel.reset}, "no reset"),
        ({"predict": lambda self, sensors, inputs: np.zeros((1, 3))}, "must give the shape"),
        ({"orders": lambda self: [1, 2]}, "one number for each sensor"),
        ({"query": lambda self, sensors, samples: samples.x[:1]}, "a query for each of the 6 sensors"),
        ({"update": lambda self, sensors, *_: self.fleet.share(sensors, [1.0])}, "needs a row for each of 6"),
        ({"update": lambda self, sensors, *_: self.fleet.collect([-1])}, "go by index, from 0 to 5"),
        ({"update": lambda self, *_: self.fleet.share([0], [[1] * int(self.fleet.time)])}, "and earlier of 0"),
        ({"updates": lambda self: [1, 2]}, "a whole number or None"),
        ({"saved_form": lambda self: {1, 2}}, "plain data"),
        ({"start": lambda self, sensor: 1 / sensor}, "ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named_with_its_line(methods, message):
    with pytest.raises(sim.RunError, match=rf"test_fleet_models.py:\d+: .*{message}"):
        logged(type("Wrong", (Still,), methods))


def test_a_learner_chooses_its_defaults_from_the_data_or_refuses_by_key():
    class Scaled(sim.Learner):
        rows: int | None = None

        def create_fleet_model(self, fleet):
            return Still(fleet, [])

        def with_defaults(self, calibration):
            if self.rows:
                raise sim.InputError("Leave this out.", "rows")
            return self.model_copy(update={"rows": int((calibration.rows.owners == 1).sum())})

    scenario = small(data={"synthetic": {"nodes": 3, "rows": 17}})
    assert "rows: 17\n  compute_time" in record(scenario, {"sensors.learner": Scaled()}).files["scenario.yaml"].decode()
    with pytest.raises(sim.InputError, match=r"sensors.learner.rows: Leave this out"):
        plan(scenario, {"sensors.learner": Scaled(rows=3)})
