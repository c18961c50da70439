import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.kernel import Kernel
from models.kernel.features import count_features, draw_features, metropolis_means

POINTS = np.random.default_rng(0).normal(0, 1, (12, 2))


@pytest.mark.parametrize(
    ("kernel", "error"),
    [
        (Kernel("gaussian", (1.0, 3.0)), 0.015),
        (Kernel("laplacian", (1.0, 3.0)), 0.015),
        *[(Kernel("matern", (1.0, 3.0), smoothness), 0.015) for smoothness in (0.5, 1.5, 2.5)],
        (Kernel("polynomial", (1.0, 3.0), degree=3, offset=2.0), 1e-10),
        (Kernel("polynomial", degree=1, offset=0.0), 1e-10),
    ],
)
def test_products_of_features_give_the_kernel(kernel, error):
    features = draw_features(kernel, 2, 60_001, np.random.default_rng(1))
    assert len(features) == count_features(kernel, 2, 60_001) == features(POINTS).shape[1]
    assert features(POINTS) @ features(POINTS).T == pytest.approx(kernel(POINTS, POINTS), abs=error)


@given(st.lists(st.integers(1, 50), max_size=6))
def test_silent_neighbours_do_not_shrink_an_agreed_model(degrees):
    own = np.array([3.0, -1.0])
    heard, receivers = np.tile(own, (len(degrees), 1)), np.zeros(len(degrees), dtype=int)
    assert metropolis_means(own[None], np.array([6]), receivers, heard, np.array(degrees))[0] == pytest.approx(own)
