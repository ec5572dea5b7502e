from dataclasses import replace

import numpy as np
import pytest

from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.inference.profile import profile_interval
from engine.models.curves.derived import DerivedQuantity
from engine.models.curves.doses import look_like_log_doses, takes_doses
from engine.models.curves.fitting import fit_curve
from engine.models.curves.library import DOSE, LIBRARY, LOG_DOSE_CURVE
from engine.models.curves.quantities import label_and_expression
from engine.models.curves.suggestions import suggest
from engine.problems import Refusal
from tests.engine.curves.data import fitted, noisy, table_of, values
from tests.engine.helpers import codes

LOGS = np.tile(np.linspace(-10, -4, 13), 2)
RISING = noisy(5 + 90 / (1 + 10 ** (-7 - LOGS)), 2)
BY_TITLE = {curve.title: curve for curve in LIBRARY}


def titles(curves):
    return [curve.title for curve in curves]


@pytest.mark.parametrize("shift", [0, 6])
@pytest.mark.parametrize("title", titles(filter(takes_doses, LIBRARY)))
def test_a_curve_for_doses_on_log_doses_offers_the_right_one(title, shift):
    table = table_of(x=LOGS + shift, y=RISING, w=1 + LOGS % 2, g=np.repeat(["a", "b"], 13))
    try:
        notice = fitted(table, f"y = {BY_TITLE[title].expression}", group="g", weights="w").notices[0]
    except Refusal as refusal:
        notice = refusal.notice()
    assert "“x” has negative values" in notice.message
    mended = fit_curve(table, notice.remedies[0].model)
    assert (mended.match.curve, mended.model.weights, codes(mended)) == (LOG_DOSE_CURVE, "w", set())
    assert values(mended)["logEC50[b]"] == pytest.approx(shift - 7, abs=0.1)


@pytest.mark.parametrize(
    "title", ["Boltzmann sigmoid", "Straight line", "Törnquist II", LOG_DOSE_CURVE.title]
)
def test_other_curves_may_have_negative_x(title):
    assert "negative-dose" not in codes(
        fitted(table_of(x=LOGS, y=RISING), f"y = {BY_TITLE[title].expression}")
    )


def test_only_the_curve_for_log_doses_is_suggested_for_them():
    table = table_of(x=LOGS, y=RISING)
    curves = [each.curve for each in suggest(table, fitted(table, "y = a + b*x"), "x")]
    assert [curve for curve in curves if curve.topic == DOSE] == [LOG_DOSE_CURVE]


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([-10, np.nan, -4], True),
        ([-1, 3], True),
        ([0, 10], False),
        ([-0.02, 10], False),
        ([-999, 10], False),
        ([np.nan], False),
    ],
)
def test_log_doses_are_told_from_doses(x, expected):
    assert look_like_log_doses(np.array(x, float)) == expected


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("title", titles(curve for curve in LIBRARY if curve.topic == DOSE))
def test_an_effective_dose_gives_its_share_of_the_change_from_zero_dose(title, sign):
    curve = BY_TITLE[title]
    roles = [
        replace(role, example=role.example * (sign if role.name in ("hill", "n", "b") else 1))
        for role in curve.roles
    ]
    curve, true = replace(curve, roles=tuple(roles)), {role.name: np.float64(role.example) for role in roles}
    effective = {name: text for name, text in curve.derived if name[2:].isdigit()}
    assert {name[2:] for name in effective} >= {"10", "90"}
    for name, text in effective.items():
        doses = np.array([1e-30, 1e30, Program([parse_expression(text)])(true)[0]])
        start, end, there = curve.example(doses if curve.log_x else np.log10(doses))
        assert (there - start) / (end - start) == pytest.approx(int(name[2:]) / 100)


@pytest.mark.parametrize("falling", [False, True])
@pytest.mark.parametrize("title", titles(filter(takes_doses, LIBRARY)))
def test_no_top_is_below_its_bottom(title, falling):
    table = table_of(x=10**LOGS, y=100 - RISING if falling else RISING)
    found = values(fitted(table, f"y = {BY_TITLE[title].expression}"))
    assert found.get("top", np.inf) > found.get("bottom", -np.inf)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("title", ["Dose-response, 4PL", "Inhibition, 4PL", "Dose-response, 5PL"])
def test_the_hill_slope_has_the_sign_of_the_change(title, sign):
    curve, x = BY_TITLE[title], np.geomspace(0.01, 100, 30)
    fit = fitted(table_of(x=x, y=noisy(100 / (1 + x ** (-1.5 * sign)), 0.3)), f"y = {curve.expression}")
    slope = DerivedQuantity(fit, fit.match.translate(dict(curve.derived).get("Hill slope", "hill")), 0)
    assert (fit.match.curve, slope.value) == (curve, pytest.approx(1.5 * sign, rel=0.1))


@pytest.mark.parametrize(
    "formula", ["y = bottom + (top - bottom)/(1 + (x/ic50)^hill)", "y = lo + (hi - lo)/(1 + (x/ic50)^hill)"]
)
def test_an_equation_with_the_other_sign_keeps_it(formula):
    x = np.geomspace(0.01, 100, 30)
    fit = fitted(table_of(x=x, y=noisy(100 / (1 + x**1.5), 0.3)), formula)
    assert values(fit)["hill"] == pytest.approx(1.5, rel=0.1)
    assert "IC90" in dict(fit.match.curve.derived)


def test_an_effective_dose_has_limits_though_the_asymmetry_has_none():
    curve = BY_TITLE["Dose-response, 5PL"]
    y = noisy(95 - 90 / (1 + 10 ** (0.8 * (-7 - LOGS))), 8, seed=2)
    fit = fitted(table_of(x=10**LOGS, y=y), f"y = {curve.expression}")
    quantity = DerivedQuantity(fit, fit.match.translate(dict(curve.derived)["EC10"]), 0)
    lower, upper = profile_interval(quantity.as_estimate(), 5, 2.0)
    assert 0 < lower < quantity.value < upper < 1e-7


@pytest.mark.parametrize(
    ("text", "label"), [("r =k[dose=1]", "r "), ("k[dose=1]/2", ""), ("`k[>=(5]`", ""), ("2*k", "")]
)
def test_an_equals_sign_in_a_group_is_no_label(text, label):
    assert label_and_expression(text) == (label, text.removeprefix(f"{label}="))
