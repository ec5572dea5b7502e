import numpy as np
import pytest

import engine
from engine.inference.nesting import nesting
from tests.engine.curves.data import fitted, noisy, table_of

X = np.tile(np.linspace(0.5, 10, 15), 2)
TABLE = table_of(x=X, y=noisy(1 + 6 * X / (2 + X), 0.2), g=np.repeat(["one", "two"], 15))


def fit(formula):
    if "~" in formula:
        return engine.fit(TABLE, engine.parse_model(formula)).fit
    return fitted(TABLE, formula)


@pytest.mark.parametrize(
    ("full", "reduced", "expected"),
    [
        ("y = a*x^b", "y = m", "regular"),
        ("y = a*x^b", "y ~ 1", "regular"),
        ("y = a*x/(x + b)", "y ~ 1", "regular"),
        ("y = a*exp(b*x)", "y = m", "regular"),
        ("y = a*x", "y = m", "none"),
        ("y = a*x + b*x^2", "y = m", "none"),
        ("y = a*sin(w*x + p) + c", "y = m", "irregular"),
        ("y = a*cos(w*x)", "y = m", "irregular"),
        ("y = a*exp(-((x - m)/s)^2)", "y = m", "irregular"),
        ("y = a*exp(-((x - m)/s)^2) + c", "y = m", "irregular"),
        ("y = a*(1 - exp(-k*x))", "y = m", "irregular"),
        ("y = a*exp(b*x) + c", "y = m", "irregular"),
        ("y = a*exp(b*x) + c", "y = a + b*x", "irregular"),
        ("y = a*x^b + c", "y ~ x", "regular"),
        ("y = a*x^b + c", "y = a*x^b", "regular"),
        ("y = V*x^h/(K^h + x^h)", "y = a*x/(x + b)", "regular"),
        ("y = lo + (hi - lo)/(1 + (e/x)^h)", "y = Q*K*x/(1 + K*x)", "regular"),
        ("y = a*exp(-k*x) + b*exp(-m*x)", "y = a*exp(-k*x)", "irregular"),
        ("y = a*exp(-k*x) + b*exp(-m*x)", "y = a*exp(-k*x) + c", "regular"),
        ("y = a*x^b + c", "y = a*x/(x + b)", "none"),
        ("y = a*x^b", "y = a*x^b + c", "none"),
        ("y ~ x + I(x^2)", "y = a*(x - m)^2", "regular"),
        ("y ~ x + I(x^2)", "y = a*x^b", "none"),
    ],
)
def test_nesting(full, reduced, expected):
    assert nesting(fit(full), fit(reduced)) == expected


@pytest.mark.parametrize(("lower", "expected"), [(-1, "regular"), (0, "boundary"), (0.1, "none")])
def test_a_bound_can_put_the_special_case_on_the_edge_or_outside(lower, expected):
    assert nesting(fitted(TABLE, "y = a*x^b", {"b": {"lower": lower}}), fit("y = m")) == expected


def test_sharing_and_fixing_nest():
    formula = "y = a*x/(x + b)"
    apart, shared = (
        fitted(TABLE, formula, group="g"),
        fitted(TABLE, formula, {"b": {"shared": True}}, group="g"),
    )
    fixed = fitted(TABLE, formula, {"b": {"start": 2, "fixed": True}})
    assert {nesting(*pair) for pair in [(apart, shared), (shared, fit(formula)), (shared, fixed)]} == {
        "regular"
    }
    assert nesting(shared, fitted(TABLE, formula, {"a": {"shared": True}}, group="g")) == "none"
