"""The solver and the search take any curve function, not only an expression."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

from engine.models.curves.function import CurveFunction
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.starts import find_start
from engine.numerics.least_squares import levenberg_marquardt


class Decay(CurveFunction):
    parameters = ("a", "k", "c")

    def value(self, inputs):
        return inputs["a"] * np.exp(-inputs["k"] * inputs["t"]) + inputs["c"]

    def value_and_jacobian(self, inputs, jacobian):
        decay = np.exp(-inputs["k"] * inputs["t"])
        jacobian[0], jacobian[1], jacobian[2] = decay, -inputs["a"] * inputs["t"] * decay, 1.0
        return self.value(inputs)


class SeparableDecay(Decay):
    linear = ("a", "c")


@pytest.mark.parametrize("function", [Decay(), SeparableDecay()])
@pytest.mark.parametrize(("t_unit", "y_unit"), [(1, 1), (1e4, 1e-3)])
def test_a_function_written_in_python_is_fitted_with_no_start(function, t_unit, y_unit):
    t = np.linspace(0, 10, 40)
    y = 5 * np.exp(-0.6 * t) + 2 + np.random.default_rng(1).normal(0, 0.1, 40)
    expected = curve_fit(lambda t, a, k, c: a * np.exp(-k * t) + c, t, y, [5, 0.6, 2])[0]
    data, unbounded = CurveData({"t": t * t_unit}, y * y_unit), np.full(3, np.inf)
    problem = CurveProblem(function, (data,), np.arange(3)[None], -unbounded, unbounded, np.ones(3, bool))
    start = find_start(problem, np.full(3, np.nan), None)
    result = levenberg_marquardt(problem, start.solution.values)
    assert result.converged
    assert_allclose(result.values, expected * [y_unit, 1 / t_unit, y_unit], rtol=1e-6)
