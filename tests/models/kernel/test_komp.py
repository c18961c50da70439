import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.kernel import Expansion, Kernel
from tests.reference.komp import gaussian, hilbert_distance, textbook_komp

CASES = json.loads((Path(__file__).parents[2] / "acceptance/komp.json").read_text())


def by_point(points, weights):
    order = np.lexsort(points.T)
    return points[order], weights[order]


@pytest.mark.parametrize("case", CASES)
def test_keeps_what_refitting_in_sixty_digits_keeps(case):
    points = np.array(case["points"])
    f = Expansion(Kernel(bandwidth=case["bandwidth"]), points.shape[1])
    moved = f.add(points, case["weights"], budget=case["budget"])
    expected_points, expected_weights = by_point(points[case["kept"]], np.array(case["kept_weights"]))
    kept_points, kept_weights = by_point(f.points, f.weights[:, 0])
    np.testing.assert_array_equal(kept_points, expected_points)
    np.testing.assert_allclose(kept_weights, expected_weights, atol=1e-6)
    assert moved == pytest.approx(case["error"], abs=1e-6)


@given(
    seed=st.integers(0, 10**6),
    inputs=st.integers(1, 3),
    outputs=st.integers(1, 3),
    kind=st.sampled_from(["gaussian", "laplacian", "matern"]),
    budget=st.sampled_from([0.02, 0.1, 0.5]),
)
def test_a_stream_of_updates_equals_the_textbook(seed, inputs, outputs, kind, budget):
    rng, kernel = np.random.default_rng(seed), Kernel(kind, 0.5)
    f = Expansion(kernel, inputs, outputs)
    points, weights = np.empty((0, inputs)), np.empty((0, outputs))
    for _ in range(8):
        count = rng.integers(1, 4)
        x, w = rng.integers(0, 12, (count, inputs)) / 4, rng.normal(size=(count, outputs)) * 0.3
        f.add(x, w, budget=budget, shrink=0.9)
        points, weights = textbook_komp(np.vstack([points, x]), np.vstack([0.9 * weights, w]), kernel, budget)
    for got, expected in zip(by_point(f.points, f.weights), by_point(points, weights), strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-7)


def worst_move(steps, budget, batch=1):
    """Learn a depth profile. Returns the largest pruning as a share of the budget, and the orders."""
    rng, f = np.random.default_rng(1), Expansion(Kernel(bandwidth=50), 1)
    worst, orders = 0.0, []
    for _ in range(steps):
        x = rng.uniform(0, 1000, (batch, 1))
        y = 4 + 20 * np.exp(-x / 400) + rng.normal(0, 0.5, x.shape)
        w = -0.01 * 2 * (f.predict(x) - y)
        points, weights = np.vstack([f.points, x]), np.vstack([f.weights, w])
        f.add(x, w, budget=budget)
        worst = max(worst, hilbert_distance(points, weights, f.points, f.weights, 50) / budget)
        orders.append(f.order)
    return worst, orders


@pytest.mark.parametrize("steps", [3_000, pytest.param(100_000, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_tiny_budget_is_kept_at_bounded_order(steps):
    worst, orders = worst_move(steps, 1e-7)
    print(f"largest move {worst:.5f} of the budget; largest order {max(orders)}")
    assert worst <= 1.01
    assert max(orders) <= 70


@pytest.mark.parametrize("budget", [1e-3, 1e-5, 1e-6])
def test_many_nearly_dependent_elements_at_once_keep_the_budget(budget):
    worst, orders = worst_move(200, budget, batch=40)
    assert worst <= 1.01
    assert max(orders) <= 70


def test_repeated_points_merge_at_no_cost():
    f = Expansion(Kernel(), 1)
    for _ in range(50):
        assert f.add([[1.0], [2.0], [1.0]], [0.5, -1.0, 0.25], budget=0) == 0
    np.testing.assert_allclose(by_point(f.points, f.weights)[1][:, 0], [37.5, -50])


def test_a_cap_on_order_prunes_past_the_budget_and_says_how_far():
    rng, f = np.random.default_rng(0), Expansion(Kernel(), 2)
    points, weights = rng.uniform(0, 9, (30, 2)), rng.normal(size=(30, 1))
    moved = f.add(points, weights, budget=1e-9, max_order=5)
    assert f.order == 5
    assert moved == pytest.approx(hilbert_distance(points, weights, f.points, f.weights, 1))


def test_a_polynomial_dictionary_stops_at_the_dimension_of_its_space():
    rng, kernel = np.random.default_rng(0), Kernel("polynomial", degree=2)
    f, points, weights = Expansion(kernel, 2), rng.normal(size=(200, 2)), rng.normal(size=(200, 1))
    for x, w in zip(points, weights, strict=True):
        f.add(x, w, budget=1e-5)
    assert f.order == 6
    np.testing.assert_allclose(f.predict(points), kernel(points, points) @ weights, atol=1e-3)


def test_norm_prediction_and_pickling_agree_with_the_gram_matrix():
    rng, f = np.random.default_rng(0), Expansion(Kernel(bandwidth=(1.0, 2.0)), 2, 3)
    f.add(rng.uniform(0, 9, (40, 2)), rng.normal(size=(40, 3)), budget=0.3)
    gram = gaussian(f.points, f.points, np.array([1.0, 2.0]))
    assert f.norm() ** 2 == pytest.approx(np.sum(f.weights * (gram @ f.weights)))
    np.testing.assert_allclose(pickle.loads(pickle.dumps(f)).predict(f.points), gram @ f.weights, atol=1e-12)


def test_values_that_are_not_finite_are_refused_and_change_nothing():
    f = Expansion(Kernel(), 1)
    f.add([0.0], [1.0], budget=0)
    with pytest.raises(ValueError, match="finite"):
        f.add([1.0], [np.nan], budget=0, shrink=0.5)
    assert f.weights.tolist() == [[1.0]]
