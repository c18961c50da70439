"""The figures in docs/validation.md, on coalitions, that must go on holding."""

import numpy as np
import pytest

from tests.coalitions import matched_triggers, requests_of, wide_coalition
from tests.running import ACCEPTANCE, record

pytestmark = pytest.mark.slow


def test_the_acceptance_coalition_decides_through_its_blackout():
    accuracies = []
    for seed in range(1, 6):
        run = record(ACCEPTANCE / "coalition" / "scenario.yaml", {"seed": seed})
        blackout, summary = requests_of(run).loc[2000:], run.summary
        assert (len(blackout), blackout["answer"].count(), blackout["replies"].sum()) == (1000, 1000, 0)
        assert summary["coalition.offline_answered"] == summary["coalition.offline_requests"]
        assert summary["coalition.policy_accuracy"] > summary["coalition.vote_accuracy"] - 0.05
        accuracies.append(blackout["correct"].mean())
    assert np.mean(accuracies) >= 0.85


def test_the_policy_keeps_up_with_the_vote_where_exact_learning_does_not_finish(tmp_path):
    summary = record(wide_coalition(tmp_path)).summary
    assert summary["coalition.unproved_retrains"] > summary["coalition.retrains"] / 2
    assert summary["coalition.accuracy"] > summary["coalition.vote_accuracy"] - 0.02


def test_disagreement_recovers_sooner_than_a_batch_with_as_many_retrains():
    times = []
    for seed in range(0, 10, 2):
        eager, steady = matched_triggers(seed, 700 + 40 * seed)
        assert steady["coalition.retrains"] == eager["coalition.retrains"]
        times.append([eager["coalition.recovery_time"], steady["coalition.recovery_time"]])
    eager_time, steady_time = np.mean(times, axis=0)
    assert eager_time < 0.75 * steady_time
