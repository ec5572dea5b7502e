"""The general maximizer and the root finders, against closed forms and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from engine.numerics.maximize import Bounds, maximize
from engine.numerics.roots import find_root, first_root, invert_increasing, newton_root
from engine.numerics.subsample import rows_with_extremes

EVERYWHERE = Bounds(np.full(2, -np.inf), np.full(2, np.inf))


def negative_rosenbrock(point):
    x, y = point
    gradient = np.array([400 * x * (y - x * x) + 2 * (1 - x), -200 * (y - x * x)])
    hessian = np.array([[400 * y - 1200 * x * x - 2, 400 * x], [400 * x, -200]])
    return -100 * (y - x * x) ** 2 - (1 - x) ** 2, lambda: (gradient, hessian)


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        (EVERYWHERE, [1, 1]),
        (EVERYWHERE.holding({0: -3.0}), [-3, 9]),
        (Bounds(EVERYWHERE.lower, np.array([0.5, np.inf])), [0.5, 0.25]),
    ],
)
def test_the_maximum_is_found_within_bounds(bounds, expected):
    result = maximize(negative_rosenbrock, np.array([-1.2, 3.0]), bounds)
    value, derivatives = negative_rosenbrock(expected)
    assert result.converged and result.steps > 0
    assert_allclose(result.values, expected, rtol=1e-7)
    assert_allclose(result.local, derivatives()[1], rtol=1e-6)
    assert result.deviance == pytest.approx(-2 * value, abs=1e-12)


def test_a_search_that_is_cut_short_or_cannot_start_has_not_converged():
    short = maximize(negative_rosenbrock, np.array([-1.2, 1.0]), EVERYWHERE, max_steps=2)
    assert (short.converged, short.steps) == (False, 2)
    outside = maximize(negative_rosenbrock, np.full(2, np.nan), EVERYWHERE)
    assert (outside.converged, outside.log_likelihood) == (False, -np.inf)


@pytest.mark.parametrize("unit", [1e-40, 1, 1e40])
def test_a_bracketed_root_is_exact_in_any_unit(unit):
    root = find_root(lambda x: (x / unit) ** 3 - 2, 0, 10 * unit)
    assert root / unit == pytest.approx(np.cbrt(2), rel=1e-14)


def test_newton_recovers_from_overshooting_and_from_leaving_the_domain():
    assert newton_root(lambda x: (np.arctan(x - 1), 1 / (1 + (x - 1) ** 2)), 30.0, 1e-9) == pytest.approx(1)
    assert newton_root(lambda x: (np.log(x) + 5, 1 / x), 10.0, 1e-12) == pytest.approx(np.exp(-5))
    assert np.isnan(newton_root(lambda x: (np.log(x), 1 / x), -1.0))


def test_the_first_root_depends_on_the_direction():
    assert first_root(np.sin, 1, 20) == pytest.approx(np.pi, rel=1e-12)
    assert first_root(np.sin, 20, 1) == pytest.approx(6 * np.pi, rel=1e-12)


def test_many_distribution_functions_are_inverted_at_once():
    means, p, ones = np.array([0.1, 7, 1e6]), np.array([0.5, 0.01, 0.975]), np.ones(3)
    counts = invert_increasing(lambda x, i: stats.poisson.cdf(x, means[i]), p, ones, ones, whole=True)
    assert_array_equal(counts, stats.poisson.ppf(p, means))
    reals = invert_increasing(lambda x, i: stats.norm.cdf(x, means[i]), 0.9, means - 3, ones)
    assert_allclose(reals - means, stats.norm.ppf(0.9), rtol=1e-7)


def test_a_subsample_keeps_every_extreme_row_once():
    columns = np.random.default_rng(1).normal(size=(2, 10_000))
    rows = rows_with_extremes(list(columns), 50)
    assert {*columns.argmin(axis=1), *columns.argmax(axis=1)} <= {*rows}
    assert 50 <= len(rows) <= 54 and (np.diff(rows) > 0).all()
