"""Each expected value is worked out by hand, or by another library."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from SimilarityEnsembleLib.weighting import equations

distance_lists = st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=30).map(np.array)


def test_equation_1_by_hand():
    # The gaps to the farthest are 3, 2 and 0, and their squares 9, 4 and 0.
    weights = equations.weights_from(np.array([1.0, 2.0, 4.0]), 2)
    np.testing.assert_allclose(weights, [9 / 13, 4 / 13, 0])


@pytest.mark.parametrize(
    ("distances", "power", "expected"),
    [
        ([7.0], 10, [1]),
        ([3.0, 3.0, 3.0, 3.0], 10, [0.25] * 4),
        ([1.0, 2.0, 900.0], 1e9, [1, 0, 0]),
        ([1.0, 2.0], 0, [0.5, 0.5]),
    ],
    ids=["one member", "equal distances", "huge p", "p of zero"],
)
def test_equation_1_is_defined_at_its_edges(distances, power, expected):
    np.testing.assert_allclose(equations.weights_from(np.array(distances), power), expected)


@given(distance_lists, st.floats(0, 1e4))
def test_weights_sum_to_one_and_never_favour_the_farther(distances, power):
    weights = equations.weights_from(distances, power)
    assert weights.sum() == pytest.approx(1)
    assert np.all(np.diff(weights[np.argsort(distances)]) <= 1e-12)


def test_equation_2_by_hand():
    probabilities = np.array([[0.5, 0.25, 0.25], [0.0, 0.1, 0.9], [1.0, 0.0, 0.0]])
    terms = equations.squared_errors(probabilities, np.array([0, 2, 1]))
    np.testing.assert_allclose(terms, [0.25, 0.01, 1])


def test_equation_3_is_the_log_of_a_mixture_of_gaussians():
    rng = np.random.default_rng(0)
    bag, points = rng.normal(size=(40, 3)), rng.normal(0.5, 1, size=(9, 3))
    width = np.sqrt(bag.var(axis=0).mean()) * (4 / (5 * 40)) ** (1 / 7)
    density = np.mean([multivariate_normal(centre, width**2).pdf(points) for centre in bag], axis=0)
    terms = equations.negative_log_densities(points, bag)
    np.testing.assert_allclose(terms, -np.log(density), rtol=1e-4)


def test_equation_3_stays_finite_far_from_the_bag():
    bag = np.random.default_rng(0).normal(size=(40, 3))
    assert 1e4 < equations.negative_log_densities(np.full((1, 3), 500.0), bag)[0] < np.inf


def test_equation_4_by_hand_is_asymmetric():
    target, source = np.array([[0.0, 0], [3, 4]]), np.array([[0.0, 1], [0, -2]])
    np.testing.assert_allclose(equations.nearest_squared_distances(target, source), [1, 18])
    np.testing.assert_allclose(equations.nearest_squared_distances(source, target), [1, 4])


@given(st.integers(0, 1000), st.integers(1, 300), st.integers(1, 3000))
def test_equation_4_equals_brute_force(seed, points, samples):
    rng = np.random.default_rng(seed)
    target, bag = rng.normal(5, 1, (points, 13)), rng.normal(5, 1, (samples, 13))
    expected = cdist(target, bag, "sqeuclidean").min(axis=1)
    terms = equations.nearest_squared_distances(target, bag)
    np.testing.assert_allclose(terms, expected, rtol=1e-4)


def test_a_member_beyond_the_horizon_gets_nothing_even_at_p_zero():
    weights = equations.weights_from(np.array([1.0, 1.5, 9.0]), 0, d_max=2)
    np.testing.assert_allclose(weights, [0.5, 0.5, 0])
