"""Population curves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import engine
from engine import requests
from engine.inference.comparison import compare_alike
from engine.models.conversion import convert
from engine.models.curves.report.group_results import derived_nodes
from engine.models.curves.spec import CurveModel
from engine.models.linear.spec import LinearModel
from engine.models.registry import kind_of
from engine.models.resampling import simulate
from engine.problems import Refusal
from tests.benchmarks.coverage_population import subjects
from tests.engine.helpers import document, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

DECAY = "y = a*exp(-k*x)"
ROWS = subjects("Decay", np.random.default_rng(1), 10)


def fitted(formula=DECAY, rows=ROWS, **options):
    return engine.fit(table(rows), engine.parse_model(formula, **{"repeated_in": "id", **options}))


def codes(result):
    return [notice.code for notice in result.fit.notices]


@pytest.mark.parametrize(
    ("options", "values", "sds", "sigma", "maximum"),
    [
        ({}, [20.8517, 0.48824], [2.2323, 0.05144], 0.70165, -84.3818),
        ({"correlations": "zero"}, [20.8474, 0.486927], [2.2939, 0.05136], 0.70029, -84.9026),
        (
            {"varying": "a", "group": "arm", "share": "k"},
            [21.41, 20.1923, 0.480087],
            [2.35],
            0.89402,
            -90.4449,
        ),
        ({"varying": "a", "weighting": "1/y"}, [20.9108, 0.49315], [2.7661], 0.5047, -97.8324),
    ],
)
def test_it_gives_what_nlme_gives(options, values, sds, sigma, maximum):
    """The values are from R's nlme, by ML."""
    fit = fitted(**options).fit
    assert_allclose(fit.estimates.values, values, rtol=2e-4)
    assert_allclose([*fit.random[0].sd, fit.mean.dispersion**0.5], [*sds, sigma], rtol=2e-3)
    assert fit.likelihood.maximum == pytest.approx(maximum, abs=5e-3)


def test_a_straight_line_has_the_limits_of_the_linear_mixed_model():
    curve, line = (
        fitted("y = a + b*x", varying="a"),
        engine.fit(table(ROWS), engine.parse_model("y ~ x + (1 | id)")),
    )
    assert_allclose(curve.parameters().lower, line.parameters().lower, rtol=1e-5)
    new = table(pd.DataFrame({"x": [2.0, 2.0], "id": [3, 99]}))
    ours, theirs = curve.predictions(new), line.predictions(new)
    assert_allclose(ours.predict_upper - ours.fit, theirs.predict_upper - theirs.fit, rtol=1e-4)


def test_a_known_subject_has_its_own_curve_and_a_new_one_the_typical():
    result = fitted()
    found = result.predictions(table(pd.DataFrame({"x": [1.0, 1.0], "id": [3, 99]})))
    a, k = (result.fit.estimates.values + [[1], [0]] * result.fit.random[0].modes[3]).T
    assert_allclose(found.fit, a * np.exp(-k))
    own, new = found.predict_upper - found.predict_lower
    assert new > 2 * own


@pytest.mark.parametrize("formula", [DECAY, "y = a*x^b"])
@pytest.mark.parametrize("varying", [None, "a"])
def test_units_change_nothing(formula, varying):
    rows = ROWS.assign(x=ROWS.x + 1)
    first, other = (
        fitted(formula, each, varying=varying).fit
        for each in (rows, rows.assign(x=rows.x * 1e6, y=rows.y * 1e-9))
    )
    assert_allclose(other.mean.fitted * 1e9, first.mean.fitted, rtol=1e-4)


def test_a_far_origin_changes_nothing():
    years = fitted(rows=ROWS.assign(x=ROWS.x + 2000))
    assert_allclose(years.parameters().lower, fitted().parameters().lower, rtol=1e-4)
    assert "origin-moved" in codes(years)


def test_a_variance_of_zero_is_a_result():
    rows = ROWS.assign(y=np.tile(ROWS.y[:6], 10))
    result, plain = fitted(rows=rows), fitted(rows=rows, repeated_in=None)
    assert codes(result) == ["at-bound"] and not result.fit.random[0].sd.any()
    assert_allclose(result.parameters().se, plain.parameters().se, rtol=1e-4)


def test_fixed_parameters_do_not_vary_and_bounds_hold():
    assert fitted(fix="k=0.5").fit.random[0].names == ("a",)
    bounded = fitted(bound="k=:0.4", varying="a")
    assert bounded.fit.estimates.values[1] == 0.4 and "at-bound" in codes(bounded)
    assert bounded.fit.likelihood.maximum == pytest.approx(fitted(fix="k=0.4").fit.likelihood.maximum)


def test_holding_a_parameter_costs_what_fixing_it_does():
    fit, fixed = fitted(varying="a").fit, fitted(fix="k=0.4").fit
    rise = fit.likelihood.hold({1: 0.4}, fit.estimates.values).deviance - fit.likelihood.deviance
    loss = fit.likelihood.maximum - fixed.likelihood.maximum
    assert rise / fit.estimates.scale == pytest.approx(2 * loss, rel=1e-4)


def test_a_derived_quantity_has_the_df_of_its_parameters():

    result = fitted(derive="same=k")
    page = requests.show(replace(document(ROWS, result.fit.model), view="summary")).page
    (grid,) = (block for block in page.blocks if block.id == "derived")
    assert grid.rows[-1][-1].value == pytest.approx(result.parameters().upper[1])


def test_nothing_is_derived_from_a_factor_whose_origin_was_moved():
    nodes, problems = derived_nodes(
        fitted("y = a*x^b", ROWS.assign(x=ROWS.x + 1), derive=["at9=a*9^b", "twice=2*b"]).fit
    )
    assert "twice" in nodes and "at9" not in nodes and "at9" in problems[-1]


def test_each_simpler_model_gets_its_test():
    fit = fitted(rows=ROWS.assign(y=ROWS.y * (1 + ROWS.arm)), group="arm").fit
    found = {
        name: compare_alike(fit, engine.fit(fit.sample.table, case.model).fit)
        for name, case in kind_of(fit.model).special_cases(fit).items()
    }
    assert {name for name, each in found.items() if each.boundary} == {"plain", "common:a", "common:k"}
    assert max(found[name].test.p_calibrated for name in ("plain", "common:a", "shared:a")) < 0.01
    assert found["shared:k"].test.f_p > 0.05


def test_the_subjects_outlast_a_change_of_kind():
    line = convert(LinearModel, engine.parse_model(DECAY, repeated_in="id"), table(ROWS))
    assert line.formula == "y ~ x + (1 | id)"
    assert convert(CurveModel, line, table(ROWS)).subject == "id"


def test_simulated_subjects_are_new_ones():
    fit, random = fitted().fit, np.random.default_rng(0)
    first_rows = np.array([simulate(fit, random)[::6] for _ in range(200)])
    assert_allclose(first_rows.var(axis=0).mean(), fit.random[0].sd[0] ** 2 + fit.mean.dispersion, rtol=0.1)


def test_the_notice_of_a_plain_curve_leads_to_the_population_curve():
    rows = ROWS.rename(columns={"id": "subject"})
    (notice,) = (each for each in fitted(rows=rows, repeated_in=None).notices if each.code == "clustered")
    assert notice.remedies[0].model == engine.parse_model(DECAY, repeated_in="subject")


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (ROWS.assign(id=1), {}, "only one level"),
        (ROWS.assign(id=range(60)), {}, "one row for each level"),
        (ROWS.assign(arm=ROWS.id), {"group": "arm"}, "none is left to vary"),
        (ROWS.assign(y=(ROWS.id + 9) * np.exp(-ROWS.x)), {}, "no scatter"),
        (ROWS, {"formula": "y = a*c*exp(-k*x)"}, "trade off"),
        (ROWS, {"varying": "b"}, "no parameter"),
        (ROWS, {"varying": "a", "repeated_in": None}, "--repeated-in"),
        (ROWS, {"errors": "laplace"}, "normal errors"),
        (ROWS, {"intervals": "profile"}, "Satterthwaite"),
    ],
)
def test_what_cannot_be_fitted_is_refused(rows, options, words):
    with pytest.raises(Refusal, match=words):
        fitted(rows=rows, **options)
