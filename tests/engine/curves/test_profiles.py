"""Profile limits of a*f(x, k), against the confidence region traced on a dense grid of k."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import resources
from tests.engine.helpers import fit

# The equation, its shape, x, the true a and k, the noise, and the grid.
CASES = {
    "power": (
        "a*x^k",
        lambda x, k: x**k,
        np.linspace(1, 10, 9),
        0.5,
        1.4,
        0.2,
        np.geomspace(0.01, 12, 40_000),
    ),
    "no plateau": (
        "a*x/(k + x)",
        lambda x, k: x / (k + x),
        np.arange(1.0, 11),
        30,
        25,
        0.12,
        np.geomspace(0.01, 1e7, 80_000),
    ),
    "years": (
        "a*exp(k*x)",
        lambda x, k: np.exp(k * x),
        np.arange(2000.0, 2021),
        1e-33,
        0.04,
        0.05,
        np.linspace(0.02, 0.06, 400_000),
    ),
}


def region(shape, x, y, grid, deviance):
    """The least and greatest a and k. For each k, the region is an interval of a in closed form."""
    curves = shape(x, grid[:, None])
    squares, df = (curves**2).sum(axis=1), len(x) - 2
    best = curves @ y / squares
    room = deviance * (1 + stats.t.ppf(0.975, df) ** 2 / df) - (y @ y - best**2 * squares)
    inside = room > 0
    half = np.sqrt(room[inside] / squares[inside])
    upper = [(best[inside] + half).max(), grid[inside].max()]
    return [(best[inside] - half).min(), grid[inside].min()], [np.inf] * 2 if inside[-1] else upper


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("case", CASES)
def test_limits_are_those_of_the_region(case, seed):
    text, shape, x, a, k, noise, grid = CASES[case]
    mean = a * shape(x, k)
    y = mean + np.random.default_rng(seed).normal(0, noise * np.ptp(mean), len(x))
    result = fit({"x": x, "y": y}, f"y = {text}")
    found = result.parameters()
    if found.estimate[1] < 0:  # the rows happen to bend the other way
        return
    lower, upper = region(shape, x, y, grid, result.fit.likelihood.deviance)
    np.testing.assert_allclose([found.lower, found.upper], [lower, upper], rtol=3e-3)


def test_a_walk_stops_before_the_mirror_image_of_the_fit():
    """With the slope negated and the plateaus swapped the curve is the same, but not by any path."""
    x = np.geomspace(0.01, 30, 12)
    y = 5 + 90 / (1 + 2 / x) + 4 * np.random.default_rng(9).normal(size=12)
    assert fit({"x": x, "y": y}, "y = b + (t - b)/(1 + (e/x)^h)").parameters().lower[3] > 0


@pytest.mark.parametrize("seed", range(4))
def test_the_plateau_of_a_partial_curve_is_not_opened_by_its_mirror_image(seed):
    """Whether a refit jumps there depends on rounding errors, so those are varied."""
    rows = pd.read_csv(resources.FOLDER / "examples" / "screen.csv").query("compound == 'Compound D'")
    y = rows.activity * np.random.default_rng(seed).normal(1, 1e-13, len(rows))
    found = fit({"x": rows.dose, "y": y}, "y = bottom + (top - bottom)/(1 + (ic50/x)^hill)").parameters()
    assert (found.lower[1], found.upper[1]) == pytest.approx((99.14, 102.87), abs=0.01)


def test_parameters_that_trade_off_are_both_named_however_far_they_drift():
    x = np.linspace(0, 250, 40)
    y = 81 + 103 * np.exp(-x / 205) + np.random.default_rng(0).normal(size=40)
    found = fit({"x": x, "y": y}, "y = a + b*exp(-(x - t)/s)", start="b=1e300,t=-140000,s=205").parameters()
    assert list(found.name[found.se.isna()]) == ["b", "t"]
