import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import Metric, Run, recovery_times
from analysis.closing import findings, run_opening
from analysis.faults import NOISE_WINDOWS, fault_spans, recover
from tests.analysis.runs import CRASH, SCENARIOS, files_of
from tests.coalitions import coalition
from tests.running import small

ERROR = Metric("Error", better="lower", role="error")
ACCURACY = Metric("Accuracy", "share", better="higher", role="error")
VIOLATION = Metric("Violation", better="lower", role="violation")
TIMES = np.arange(0.0, 501.0)


def judged(values, metric=ERROR, times=TIMES, start=100, end=150, window=50, lasting=False):
    return recover(pd.Series(values, index=times), metric, start - NOISE_WINDOWS * window, start, end, window, lasting)


def steps(*changes):
    """A series from its first value, then pairs of a time and the value from then on."""
    return np.array(changes[::2], dtype=float)[np.searchsorted(changes[1::2], TIMES, "right")]


@given(st.floats(0.2, 50), st.floats(2, 40), st.sampled_from([1, 3, 7, 20]))
def test_the_bounds_hold_the_true_time_of_an_exponential_decay(height, lifetime, every):
    times = TIMES[::every]
    found = judged(1 + np.where(times < 100, 0, height * np.exp(-np.maximum(times - 150, 0) / lifetime)), times=times)
    assert found.outcome == "recovered"
    assert found.at_least - 1e-9 <= lifetime * math.log(height / 0.05) <= found.at_most + 1e-9
    assert found.at_most - found.at_least <= every
    assert (found.before, found.limit, found.worst) == pytest.approx((1, 1.05, 1 + height))


def test_harm_that_shows_only_at_the_restart_is_found():
    found = judged(steps(1, 150, 9, 190, 1))
    assert (found.outcome, found.at_least, found.at_most, found.confirmed) == ("recovered", 39, 40, True)


def test_a_brief_return_is_no_recovery():
    assert judged(steps(1, 100, 9, 220, 1, 240, 9, 300, 1)).at_most == 150


def test_harm_that_ends_during_the_fault_takes_no_time():
    found = judged(steps(1, 100, 9, 120, 1))
    assert (found.outcome, found.at_most) == ("recovered", 0)


def test_a_return_at_the_very_end_is_not_confirmed():
    found = judged(steps(1, 100, 9, 490, 1))
    assert (found.outcome, found.confirmed) == ("recovered", False)


def test_lasting_harm_has_only_a_lower_bound():
    found = judged(steps(1, 100, 9))
    assert (found.outcome, found.at_least, math.isnan(found.at_most)) == ("not_recovered", 350, True)


def test_a_fault_that_never_ends_is_timed_from_its_start():
    assert judged(steps(1, 100, 9, 130, 1), end=500, lasting=True).at_most == 30


def test_time_with_no_measurement_widens_the_bounds():
    found = judged(steps(1, 100, 9, 160, np.nan, 300, 1))
    assert (found.at_least, found.at_most) == (9, 150)


def test_progress_before_a_fault_does_not_excuse_a_setback():
    falling = 10 * np.exp(-TIMES / 30)
    assert judged(falling).outcome == "not_degraded"
    assert judged(falling + steps(0, 100, 0.2, 150, 0)).outcome == "recovered"


def test_noise_is_seldom_taken_for_harm():
    draws = np.random.default_rng(0)
    outcomes = [judged(1 + draws.normal(0, 0.2, len(TIMES))).outcome for _ in range(200)]
    assert outcomes.count("not_degraded") >= 196


@pytest.mark.parametrize("accuracy", [0.7, 0.95])
def test_sampling_noise_in_a_recent_accuracy_is_seldom_taken_for_harm(accuracy):
    correct = np.random.default_rng(0).binomial(6, accuracy, (200, len(TIMES) + 49)) / 6
    lines = np.lib.stride_tricks.sliding_window_view(correct, 50, axis=1).mean(axis=2)
    assert [judged(line, ACCURACY).outcome for line in lines].count("not_degraded") >= 180


def test_a_violation_is_harmed_only_above_zero_and_an_accuracy_by_falling():
    assert judged(steps(-1, 100, -0.01), VIOLATION).outcome == "not_degraded"
    assert judged(steps(-1, 100, 0.01, 170, -0.01), VIOLATION).at_most == 20
    assert judged(steps(2, 100, 2.05), VIOLATION).outcome == "not_degraded"
    assert judged(steps(0.9, 100, 0.99), ACCURACY).outcome == "not_degraded"
    found = judged(steps(0.9, 100, 0.8, 170, 0.9), ACCURACY)
    assert (found.limit, found.worst, found.at_most) == pytest.approx((0.855, 0.8, 20))


def test_what_was_not_measured_is_not_called_harmless():
    assert judged([1, 1, 1], times=[0, 99, 160]).outcome == "too_coarse"
    assert judged([9, 2, 1], times=[0, 120, 240]).outcome == "too_coarse"
    assert judged(steps(1, 100, np.nan, 150, 1)).outcome == "too_coarse"
    assert judged(steps(1), start=0).outcome == "no_baseline"


def test_losing_state_harms_a_real_run_and_the_next_fault_is_not_blamed_on_the_last():
    early = {"kind": "crash", "node": "5", "at": 289, "until": 290}
    run = Run(files_of(small(duration=800, record={"every": 1}, faults=[CRASH, early])))
    found = recovery_times(run)
    assert set(found["metric"]) == {"sensors.site_mse", "sensors.test_mse", "sensors.violation_recent"}
    first, second = found[found["metric"] == "sensors.test_mse"].itertuples()
    error = run.series["sensors.test_mse"]
    assert first.worst <= error.loc[289:299].max() < second.worst
    assert (second.outcome, second.before, second.worst) == ("recovered", error[299], error.loc[320:].max())
    assert error[320 + second.at_least] > second.limit >= error.loc[320 + second.at_most :].iloc[:81].max()


def test_the_swings_at_the_start_of_a_run_do_not_hide_harm():
    def swing(made):
        made.series["sensors.violation_recent"] = (range(41), [-5, 5, *[-1] * 6, 1, 1, 1, 1, *[-1] * 29])

    found = recovery_times(Run(files_of(small(faults=[{"kind": "blackout", "at": 8, "until": 10}]), swing))).iloc[2]
    assert found[["outcome", "limit", "at_most"]].tolist() == ["recovered", 0, 2]


def test_overlapping_faults_are_marked():
    faults = [CRASH, {"kind": "blackout", "at": 310, "until": 330}, {"kind": "blackout", "at": 50, "until": 60}]
    found = recovery_times(Run(files_of(small(duration=400, faults=faults))))
    assert found[found["metric"] == "sensors.test_mse"]["overlaps"].tolist() == [False, True, True]


def test_a_leave_ends_at_the_join_that_follows():
    faults = [{"kind": "leave", "node": "1", "at": 10}, {"kind": "join", "node": "1", "at": 25}]
    assert fault_spans(Run(files_of(small(faults=faults))))[["start", "end"]].values.tolist() == [[10, 25], [25, 25]]


def test_the_closing_lines_name_a_fault_with_no_recovery():
    stuck = {"kind": "stuck", "name": "rust", "node": "sensors", "value": 9, "at": 30}
    assert (
        findings(Run(files_of(small(faults=[stuck]))))[-1]
        == "The harm from “rust” at 30 s lasted until the run ended or the next fault began."
    )


def test_a_run_without_faults_has_no_recoveries():
    assert recovery_times(Run(files_of(SCENARIOS["plain"]))).empty


def slowest_in(run):
    return [(each.value, each.beside) for each in run_opening(run).headlines if each.label == "Slowest recovery"]


@pytest.mark.parametrize(
    ("grave", "slight", "expected"),
    [(1, 1.07, None), (9, 1, ("20 s", False)), (9, 1.07, ("20 s", True)), (9, 1.11, ("50 s", False))],
)
def test_the_slowest_recovery_is_one_from_clear_harm(grave, slight, expected):
    def harm(made):
        made.series["sensors.site_mse"] = (TIMES, steps(1, 100, grave, 130, 1, 300, slight, 360, 1))

    faults = [{"kind": "blackout", "at": at, "until": at + 10} for at in (100, 300)]
    sensors = {"learner": "krls", "measure_constraints": False}
    run = Run(files_of(small(duration=500, sensors=sensors, faults=faults), harm))
    assert [(took, "may be noise" in beside) for took, beside in slowest_in(run)] == [expected] * bool(expected)
    assert ("may be noise" in findings(run)[-1]) == (slight == 1.07)


@pytest.mark.parametrize(("every", "named"), [(1, False), (0.1, True)])
def test_a_dip_in_accuracy_is_clear_harm_only_over_enough_requests(every, named):
    def dip(made):
        made.series["coalition.accuracy_recent"] = (TIMES[:201], steps(0.95, 100, 0.75, 130, 0.95)[:201])

    fault = {"kind": "link_down", "around": "a", "at": 100, "until": 110}
    scenario = coalition(fault, duration=200, requests={"every": every}, policy={"retrain": {"batch": 600}})
    run = Run(files_of(scenario, dip))
    assert recovery_times(run)["at_most"].tolist() == [20]
    assert bool(slowest_in(run)) == named


def test_a_breach_of_constraints_that_held_with_room_is_not_taken_for_noise():
    def breach(made):
        made.series["sensors.site_mse"] = (TIMES, steps(1))
        made.series["sensors.violation_recent"] = (TIMES, steps(-0.1, 100, 0.08, 160, -0.1))

    run = Run(files_of(small(duration=500, faults=[{"kind": "blackout", "at": 100, "until": 110}]), breach))
    assert [took for took, _ in slowest_in(run)] == ["50 s"]
