"""Equations with the response on both sides, against their explicit solutions."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.special import lambertw, wrightomega

from engine.formula.parser import parse_expression
from engine.models.conversion import convert
from engine.models.curves.implicit import curve_function
from engine.models.curves.spec import CurveModel
from engine.models.fitting import fit_model
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from tests.engine.curves.data import errors, fitted, noisy, table_of


def diode(x, s, r, n):
    return n / r * wrightomega(np.log(s * r / n) + (x + s * r) / n) - s


def bound(x, b, k):
    return 2 * b * x / (b + k + x + np.sqrt((b - x) ** 2 + k * (k + 2 * b + 2 * x)))


def solved(text, x, **values):
    function = curve_function(parse_expression(text), tuple(values), "y")
    return function.value({"x": x, **{name: np.float64(value) for name, value in values.items()}})


@pytest.mark.parametrize("unit", [1e-12, 1.0, 1e12])
@pytest.mark.parametrize("k", [1e-6, 0.3, 1e4])
@pytest.mark.parametrize("text", ["b*(x - y)/(k + x - y)", "(b - y)*(x - y)/k", "b*(x - y)*(k + x - y)^-1"])
def test_no_more_is_bound_than_there_is(text, k, unit):
    x = np.r_[0, np.geomspace(1e-4, 1e4, 41)]
    found = solved(text, x * unit, b=unit, k=k * unit)
    np.testing.assert_allclose(found / unit, bound(x, 1.0, k), rtol=1e-10)


def test_solutions_are_lamberts_function():
    x = np.linspace(-2, 50, 300)  # at which the exponential overflows, if no current flows
    found = solved("s*(exp((x - y*r)/n) - 1)", x, s=1e-12, r=3, n=0.03)
    np.testing.assert_allclose(found, diode(x, 1e-12, 3, 0.03), rtol=1e-10)
    x = np.linspace(0, 200, 50)
    found = solved("s - x + k*ln(s/y)", x, s=10, k=2)
    np.testing.assert_allclose(found, 2 * wrightomega(np.log(5) + (10 - x) / 2), rtol=1e-10)
    x = np.array([-3, 0.1, 0.36, 0.37, 5])
    expected = np.where(x < 1 / np.e, -lambertw(-x).real, np.nan)
    np.testing.assert_allclose(solved("a*x*exp(y)", x, a=1), expected, rtol=1e-10)


def test_an_unstable_zero_is_passed_over():
    x = np.array([0.5, 1.1, 2, 9])  # the final size of an epidemic
    expected = np.where(x > 1, 1 + lambertw(-x * np.exp(-x)).real / x, 0)
    np.testing.assert_allclose(solved("1 - exp(-a*x*y)", x, a=1), expected, rtol=1e-10)


def test_solutions_away_from_zero():
    x = np.array([3.0, 40.0])
    np.testing.assert_allclose(solved("x + a*y", x, a=2), -x)
    y = solved("x + ln(y - a)", x + 5, a=5)
    np.testing.assert_allclose(y, x + 5 + np.log(y - 5))


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (1e3, 1e-9)])
def test_a_fit_is_that_of_the_explicit_solution(x_unit, y_unit):
    x, truth = np.linspace(0.3, 0.9, 40), np.array([2e-9, 1.5, 0.04])
    y = noisy(diode(x, *truth), 2e-4)
    best = least_squares(lambda p: diode(x, *p * truth) - y, np.ones(3), "3-point", xtol=1e-14, gtol=1e-15)
    se = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)) * 2 * best.cost / 37)
    fit = fitted(table_of(V=x * x_unit, I=y * y_unit), "I = s*(exp((V - I*r)/(2*n)) - 1)")
    units = truth * [y_unit, x_unit / y_unit, x_unit / 2]
    assert fit.match is None
    np.testing.assert_allclose(fit.estimates.values / units, best.x, rtol=1e-5)
    np.testing.assert_allclose(errors(fit) / units, se, rtol=1e-4)
    predicted = fit.mean.surface.predictor(table_of(V=[1.2 * x_unit]))
    assert predicted[0] / y_unit == pytest.approx(diode(1.2, *best.x * truth), rel=1e-6)


def test_what_needs_an_explicit_equation():
    x = np.arange(1.0, 9)
    table, formula = table_of(x=x, y=noisy(bound(x, 3, 1), 0.01)), "y = b*(x - y)/(k + x - y)"
    assert convert(LinearModel, CurveModel(formula=formula), table).formula == "y ~ x"
    with pytest.raises(Refusal, match="on both sides"):
        fit_model(table, CurveModel(formula=formula, sd_ratio=1.0))


def test_an_equation_with_no_solution_says_so():
    with pytest.raises(Refusal, match="no solution for “y”"):
        fitted(table_of(x=np.arange(1.0, 9), y=np.arange(8.0)), "y = y + x + a^2 + y^2")
