"""Seeded random problems, and whether a fit with no starts does as well as SciPy started at the truth."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.models.curves.fitting import fit_curve
from engine.models.curves.spec import CurveModel
from engine.problems import Refusal
from engine.table.table import Column, Table


@dataclass(frozen=True)
class Trial:
    formula: str
    table: Table
    optimum: float  # the residual sum of squares that SciPy reaches from the true values

    def solved(self):
        try:
            fit = fit_curve(self.table, CurveModel(formula=self.formula))
        except Refusal:
            return False
        return fit.likelihood.deviance <= self.optimum * (1 + 1e-6)


def _value(text, names):
    return Program([parse_expression(text)])(names)[0]


def _pairs(text):
    return [pair.split("=") for pair in text.split(", ")]


def _column(text, units, n, random, even):
    low, high, *log = text.split(":")
    share = np.linspace(0, 1, n) if even else random.random(n)
    low, high = _value(low, units), _value(high, units)
    return low * (high / low) ** share if log else low + (high - low) * share


def make_trial(equation, seed):
    """Units from 1e-9 to 1e9, 25 to 400 rows, noise of 0.5% to 8%, and each true value off by up to 15%."""
    expression, truth, ranges = equation
    random = np.random.default_rng(seed)
    units = {unit: 10 ** random.uniform(-9, 9) for unit in "XY"}
    true = {name: _value(text, units) * random.uniform(0.85, 1.15) for name, text in _pairs(truth)}
    n = max(int(random.choice([25, 50, 100, 400])), 8 * len(true))
    even = random.random() < 0.5
    columns = {name: _column(text, units, n, random, even and name == "x") for name, text in _pairs(ranges)}
    program, start = Program([parse_expression(expression)]), np.array(list(true.values()))

    def mean(relative):
        return program({**columns, **dict(zip(true, relative * start, strict=True))})[0]

    sigma = mean(1.0).std() * random.choice([0.005, 0.02, 0.08])
    y = mean(1.0) + random.normal(0, sigma, n)
    with np.errstate(all="ignore"):
        found = least_squares(
            lambda relative: np.nan_to_num((y - mean(relative)) / sigma, nan=1e6, posinf=1e6, neginf=1e6),
            np.ones(len(start)),
            x_scale="jac",
        )
    table = Table.of(Column.of_numbers(name, values) for name, values in {**columns, "y": y}.items())
    return Trial(f"y = {expression}", table, 2 * found.cost * sigma**2)


def trials(equations, count, first_seed=0):
    return (make_trial(equations[index % len(equations)], first_seed + index) for index in range(count))
