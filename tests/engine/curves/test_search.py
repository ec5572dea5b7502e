import numpy as np
import pytest

from tests.benchmarks.curve_equations import DEVELOPMENT
from tests.benchmarks.curve_trials import make_trial
from tests.engine.curves.data import fitted, noisy, table_of, values
from tests.engine.helpers import codes

X = np.linspace(0, 10, 60)


@pytest.mark.parametrize("index", range(len(DEVELOPMENT)))
def test_typed_equations_reach_the_optimum_in_random_units(index):
    assert make_trial(DEVELOPMENT[index], index).solved()


def test_the_search_is_deterministic():
    trial = make_trial(DEVELOPMENT[5], 1)
    first, second = (fitted(trial.table, trial.formula).estimates.values for _ in range(2))
    assert np.array_equal(first, second)


def test_the_simplest_wave_is_chosen():
    fit = fitted(table_of(x=X, y=noisy(-2 * np.sin(-7 * X + 20), 0.05)), "y = a*sin(w*x + p)")
    assert values(fit) == pytest.approx({"a": 2, "w": 7, "p": 6 * np.pi - 20}, abs=0.05)


def test_a_fast_wave_is_found_among_many_rows():
    x = np.random.default_rng(0).uniform(0, 1000, 20_000)
    fit = fitted(table_of(x=x, y=noisy(np.cos(2 * np.pi * x / 0.73 + 1), 1)), "y = a*cos(2*pi*x/T + p)")
    assert values(fit)["T"] == pytest.approx(0.73, rel=1e-5)


def test_widths_are_positive_and_peaks_in_order():
    y = noisy(3 * np.exp(-(((X - 7) / 0.8) ** 2)) + 5 * np.exp(-(((X - 3) / 0.5) ** 2)), 0.02)
    fit = fitted(table_of(x=X, y=y), "y = a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)")
    assert fit.estimates.values == pytest.approx([5, 3, 0.5, 3, 7, 0.8], rel=0.02)


@pytest.mark.parametrize(("start", "expected"), [(5.0, 2.0), (0.1, 0.2)])
def test_of_equal_solutions_the_one_nearest_a_start_is_chosen(start, expected):
    table = table_of(x=X, y=noisy(4 * np.exp(-2 * X) + 3 * np.exp(-0.2 * X), 0.005))
    fit = fitted(table, "y = a*exp(-k*x) + b*exp(-m*x)", {"k": {"start": start}})
    assert values(fit)["k"] == pytest.approx(expected, rel=0.02)


def test_the_search_overrules_a_start_in_the_wrong_valley():
    table = table_of(x=X, y=noisy(np.sin(5 * X), 0.05))
    fit = fitted(table, "y = a*sin(w*x)", {"a": {"start": 1}, "w": {"start": 1}})
    assert values(fit)["w"] == pytest.approx(5, rel=0.01)
    assert (fit.start.origin, codes(fit)) == ("search", {"start-overruled"})


def test_a_start_outside_the_domain_is_no_obstacle():
    table = table_of(x=X + 3, y=noisy(2 * np.sqrt(X + 0.1), 0.01))
    assert values(fitted(table, "y = a*sqrt(x - c)", {"c": {"start": 9}}))["c"] == pytest.approx(
        2.9, abs=0.01
    )


def test_a_zero_dose_stays_in_a_fit_on_its_logarithm():
    x = np.r_[0, np.geomspace(1e-9, 1e-5, 12)]
    table = table_of(x=x, y=noisy(1 + 8 * x / (1e-7 + x), 0.05))
    fit = fitted(table, "y = lo + (hi - lo)/(1 + 10^((m - log10(x))*h))")
    assert fit.estimates.values == pytest.approx([1, 9, -7, 1], rel=0.06)
    assert fit.sample.n == 13


def test_a_faint_peak_is_found_among_many_rows():
    x = np.random.default_rng(2).uniform(0, 100, 200_000)
    table = table_of(x=x, y=noisy(0.1 / np.cosh(x - 71), 1))
    assert values(fitted(table, "y = a/cosh((x - m)/w)"))["m"] == pytest.approx(71, abs=0.5)


def test_a_start_from_some_rows_need_not_suit_the_others():
    u, gap = np.random.default_rng(3).uniform(1, 9, (2, 40_000))
    x, y = 2 * u + gap, noisy(np.sqrt(gap), 0.05)
    x[20_001], u[20_001] = 9.9, 5.0  # no extreme of either column, but outside the others' domain
    fit = fitted(table_of(x=x, u=u, y=y), "y = a*sqrt(x - c*u)")
    assert values(fit)["c"] == pytest.approx(9.9 / 5, rel=1e-3)


def test_a_pole_is_not_spent_on_one_stray_row():
    y = noisy(4 + 0.01 * X, 0.1)
    y[30] += 0.3
    fit = fitted(table_of(x=X + 1, y=y), "y = a + b/(x - c)")
    assert not 1 < values(fit)["c"] < 11


def test_a_real_pole_is_fitted_and_pointed_out():
    fit = fitted(table_of(x=X, y=noisy(4 + 1 / (X - 3.3), 0.1)), "y = a + b/(x - c)")
    assert "infinity at x = 3.30" in fit.notices[0].message
    assert not fitted(table_of(x=X, y=noisy(np.sinc(X - 3.3), 0.01)), "y = a*sin(k*(x - c))/(x - c)").notices


@pytest.mark.parametrize(
    ("right", "origin"),
    [
        ("a + b*exp(-(x - t)/s)", 0),
        ("a + b*exp(-(x - t)/s)", 2000),
        ("a + b*q^(x - t)", 2000),
        ("a + b*exp(d - k*x)", 0),
    ],
)
def test_parameters_that_trade_off_end_at_moderate_values(right, origin):
    x = np.linspace(0, 24, 52)
    table = table_of(x=x + origin, y=noisy(80 + 100 * np.exp(-x / 20), 0.9))
    fit, plain = fitted(table, f"y = {right}"), fitted(table, "y = a + b*exp(-k*x)")
    assert fit.likelihood.deviance == pytest.approx(plain.likelihood.deviance)
    assert codes(fit) == {"not-identifiable"}
    assert 1e-6 < values(fit)["b"] < 1e6


def test_two_peaks_are_searched_for_though_the_first_fit_looks_convincing():
    x = np.linspace(0, 60, 130)
    truth = -128 * np.exp(-((x - 21) ** 2) / 18) + 22 * np.exp(-((x - 31) ** 2) / 19)
    y = noisy(truth, 18, seed=9)
    fit = fitted(table_of(x=x, y=y), "y = a*exp(-(x - m)^2/(2*s^2)) + b*exp(-(x - n)^2/(2*t^2))")
    searched = fitted(table_of(x=x, y=y), "y = a*exp(-(x - m)^2/s^2) + b*exp(-(x - n)^2/t^2)")
    assert fit.likelihood.deviance <= searched.likelihood.deviance * (1 + 1e-6)
