"""A fleet too large for the processor's cache loads its neighbours ahead, which must change no number."""

import pytest

from sim.learners.kernel_rounds import _FIT_IN_CACHE
from tests.running import record
from tests.test_frozen import TOLERANCE

NODES = 1500


def test_a_large_fleet_has_the_numbers_of_the_first_release():
    assert NODES > _FIT_IN_CACHE
    scenario = {"duration": 20, "data": {"synthetic": {"nodes": NODES}}, "network": {"link": {"loss": 0.2}}}
    summary = record(scenario | {"sensors": {}}).summary
    assert (summary["network.sent"], summary["network.delivered"]) == (261_960, 209_183)
    scores = summary["sensors.test_mse"], summary["sensors.violation_recent"]
    assert scores == pytest.approx((0.4981687, 0.7650344), **TOLERANCE)
