import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics import pairwise

from models.compiled import compiled
from models.kernel import Kernel, Loss
from models.kernel.exponential import decay
from models.kernel.losses import proximity

WIDTHS = np.array([0.5, 2.0, 1.0])


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"kind": "gaussian"}, gp.RBF(1)),
        ({"kind": "laplacian"}, lambda a, b: pairwise.laplacian_kernel(a, b, gamma=1)),
        *(({"kind": "matern", "smoothness": nu}, gp.Matern(1, nu=nu)) for nu in (0.5, 1.5, 2.5)),
        ({"kind": "polynomial", "degree": 3, "offset": 2}, lambda a, b: pairwise.polynomial_kernel(a, b, 3, 1, 2)),
    ],
)
def test_kernels_equal_scikit_learns(settings, reference):
    a, b = np.random.default_rng(0).normal(size=(2, 20, 3))
    np.testing.assert_allclose(Kernel(bandwidth=tuple(WIDTHS), **settings)(a, b), reference(a / WIDTHS, b / WIDTHS))


def test_the_exponential_is_within_one_unit_in_the_last_place():
    values = compiled(lambda xs: np.array([decay(x) for x in xs]))
    x = -np.r_[0, np.random.default_rng(0).uniform(0, 300, 200_000), np.logspace(-20, 2, 50_000)]
    exact = np.exp(x.astype(np.longdouble))
    assert np.max(np.abs(values(x) - exact) / np.spacing(exact.astype(float))) <= 1.05
    assert values(np.array([0, -301, -1e300, -np.inf])).tolist() == [1, 0, 0, 0]


@given(st.sampled_from(["squared", "huber", "hinge", "logistic"]), st.integers(0, 10**6), st.sampled_from([1, 0.3, -2]))
def test_a_gradient_is_the_slope_of_its_loss(kind, seed, weight):
    rng, loss = np.random.default_rng(seed), Loss(kind, 0.7)
    f, y = rng.normal(size=4), np.eye(4)[rng.integers(4)]
    above, below = (loss.value(f + h * np.eye(4), np.tile(y, (4, 1)), np.full(4, weight)) for h in (1e-6, -1e-6))
    np.testing.assert_allclose(loss.gradient(f, y, weight), (above - below) / 2e-6, atol=1e-6)


def test_a_negative_weight_is_the_loss_of_not_that_label():
    f, y = np.array([[1.0, -1.0, 0.5]]), np.array([[1.0, 0, 0]])
    chance = softmax(f[0])[0]
    values = [Loss("logistic").value(f, y, np.array([weight]))[0] for weight in (2, -2)]
    assert values == pytest.approx([-2 * np.log(chance), -2 * np.log(1 - chance)])


def test_the_logistic_gradient_survives_huge_scores():
    assert Loss("logistic").gradient(np.array([-900.0, 900, 0]), np.array([1.0, 0, 0])).tolist() == [-1, 1, 0]


def test_values_that_differ_by_rounding_alone_have_no_slope_between_them():
    slope = compiled(lambda own, other: proximity(False, np.full(1, own), np.full(1, other))[1])
    for own in (0.3, -7e8, 2e-9):
        assert slope(own, np.nextafter(own, 0)) == 0
        assert slope(own, own / 2) == pytest.approx(2 / abs(own))
