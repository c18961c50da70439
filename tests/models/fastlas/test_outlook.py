"""The estimate of whether a proof is out of reach, against the learner itself."""

import pytest

from models.fastlas import Embedded
from models.fastlas.embedded import out_of_reach
from tests.models.fastlas.samples import noisy_policy


@pytest.mark.parametrize("votes", [60, pytest.param(120, marks=pytest.mark.slow)])
def test_a_proof_is_out_of_reach_only_well_below_the_steps_that_it_takes(votes):
    task = noisy_policy(votes)
    needed = Embedded().learn(task).steps
    assert not out_of_reach(task, needed // 2)
    assert out_of_reach(task, needed // 100)
