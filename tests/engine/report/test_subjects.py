"""What the tabs show of a mixed model. Leverage and influence are held against dense GLS formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from engine import parse_model, requests
from engine.inference import mixed_influence
from engine.inference.diagnostics import bend_p
from engine.models.mixed.report.shares import shares_of
from engine.report.content import Grid, Line, Points
from engine.report.scene import Scene
from engine.report.views import views_of
from tests.engine.helpers import codes, document, fit, table
from tests.engine.report.test_pages import blocks, facts, layers, page

SLOPES = "y ~ x + arm + (1 + x | id)"
LINEAR = [SLOPES, "y ~ x + arm + (1 | id) + (1 | rater)", "y ~ x + arm + (1 | id/visit)"]


def study(n_subjects=12, seed=3):
    """Unbalanced, with visits nested in subjects and raters crossed with them."""
    rng = np.random.default_rng(seed)
    subject, x = np.repeat(np.arange(n_subjects), 9), np.tile(np.arange(9.0), n_subjects)
    visit, rater = (x // 3).astype(int), rng.integers(6, size=len(x))
    level, slope = rng.normal(size=(2, n_subjects))
    others = rng.normal(size=6)[rater] + rng.normal(size=(n_subjects, 3))[subject, visit]
    y = 10 + 2 * level[subject] + (1 + 0.5 * slope[subject]) * x + others + rng.normal(size=len(x))
    columns = {
        "id": [f"s{each:02}" for each in subject],
        "arm": np.array(["a", "b"])[subject % 2],
        "visit": np.array(["v1", "v2", "v3"])[visit],
        "rater": [f"r{each}" for each in rater],
        "x": x,
        "y": y,
        "count": rng.poisson(np.exp(1 + 0.1 * x + 0.5 * level[subject])),
        "hit": rng.binomial(1, 1 / (1 + np.exp(1 - 0.3 * x - level[subject]))),
        "rise": 20 * np.exp(0.2 * level[subject]) * x / (2 + x) + rng.normal(0, 0.5, len(x)),
    }
    return pd.DataFrame(columns)[rng.random(len(x)) > 0.1].reset_index(drop=True)


def dense(frame, found):
    """X, and the covariance of the responses."""
    design = np.column_stack([np.ones(len(frame)), frame.x, frame.arm == "b"])
    covariance = found.mean.dispersion * np.eye(len(frame))
    for each in found.random:
        z = design[:, : len(each.names)]
        covariance += np.equal.outer(each.codes, each.codes) * (z @ each.root @ each.root.T @ z.T)
    return design, covariance


def gls(frame, found, kept):
    design, covariance = dense(frame, found)
    weighted = np.linalg.solve(covariance[np.ix_(kept, kept)], design[kept])
    return np.linalg.solve(weighted.T @ design[kept], weighted.T @ frame.y[kept])


@pytest.mark.parametrize("formula", LINEAR)
def test_leverage_and_a_rows_influence_are_those_of_gls(formula):
    frame = study()
    result = fit(frame, formula)
    design, covariance = dense(frame, result.fit)
    weighted = np.linalg.solve(covariance, design)
    projection = np.linalg.inv(covariance) - weighted @ np.linalg.solve(design.T @ weighted, weighted.T)
    assert_allclose(result.influence.leverage, 1 - result.fit.mean.dispersion * projection.diagonal(), 1e-6)
    change = result.fit.estimates.values - gls(frame, result.fit, frame.index != 5)
    assert_allclose(result.influence.changes(np.array([5]))[0], change, 1e-5)
    assert_allclose(result.influence.cooks[5], change @ design.T @ weighted @ change / 3, 1e-5)


@pytest.mark.parametrize(("formula", "tolerance"), [(LINEAR[0], 1e-6), (LINEAR[1], 0.2), (LINEAR[2], 1e-6)])
def test_a_subjects_influence_is_that_of_leaving_it_out(formula, tolerance):
    frame = study()
    result = fit(frame, formula)
    effects, estimates = result.fit.random[0], result.fit.estimates
    changes = [estimates.values - gls(frame, result.fit, frame.id != level) for level in effects.levels]
    found = result.influence.of_subjects(effects)
    assert_allclose(found.changes / estimates.errors, changes / estimates.errors, tolerance, tolerance / 10)


@pytest.mark.parametrize(("response", "family"), [("count", "poisson"), ("hit", "binomial")])
def test_a_glmms_subjects_move_it_about_as_refits_show(response, family):
    frame, formula = study(), f"{response} ~ x + (1 | id)"
    result = fit(frame, formula, family=family)
    effects, estimates = result.fit.random[0], result.fit.estimates
    others = [fit(frame[frame.id != level], formula, family=family).fit for level in effects.levels[:4]]
    changes = np.array([estimates.values - each.estimates.values for each in others])
    found = result.influence.of_subjects(effects).changes[:4]
    assert_allclose(found / estimates.errors, changes / estimates.errors, 0.2, 0.1)
    assert result.pseudo_r2 is None


def test_the_icc_of_outcomes_is_that_of_the_latent_logistic():
    found = fit(study(), "hit ~ x + (1 | id)", family="binomial").fit
    variance = found.random[0].sd[0] ** 2
    assert_allclose(shares_of(found).icc, variance / (variance + np.pi**2 / 3))


def test_the_test_of_a_bend_is_that_of_gls():
    frame = study()
    result = fit(frame, SLOPES)
    design, covariance = dense(frame, result.fit)
    curved = sm.GLS(frame.y.to_numpy(), np.column_stack([design, frame.x**2]), covariance).fit()
    assert_allclose(bend_p(result.fit, result.influence, frame.x.to_numpy()), curved.pvalues[-1], 1e-6)
    assert "bend" in codes(fit(frame.assign(y=frame.y + 0.3 * frame.x**2), SLOPES))


def test_leverage_of_very_many_groups_is_close(monkeypatch):
    exact = fit(study(), LINEAR[1]).influence.leverage
    monkeypatch.setattr(mixed_influence, "MOST_INVERTED", 0)
    assert_allclose(fit(study(), LINEAR[1]).influence.leverage, exact, atol=0.03)


def test_r2_and_icc_follow_from_the_variances():
    frame = study()
    found = fit(frame, SLOPES).fit
    design, covariance = dense(frame, found)
    fixed, rest = np.var(design @ found.estimates.values, ddof=1), covariance.diagonal().mean()
    within = found.mean.dispersion
    expected = fixed / (fixed + rest), 1 - within / (fixed + rest), 1 - within / rest
    assert_allclose(list(vars(shares_of(found)).values()), expected)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e200, 0), (1, 1e8)])
def test_units_and_origins_change_no_share_or_influence(unit, origin):
    frame = study()
    usual, odd = fit(frame, SLOPES), fit(frame.assign(y=frame.y * unit, x=frame.x + origin), SLOPES)
    assert_allclose(list(vars(shares_of(odd.fit)).values()), list(vars(shares_of(usual.fit)).values()), 1e-4)
    assert_allclose(odd.influence.cooks, usual.influence.cooks, 1e-3, 1e-8)


def test_each_subject_has_its_line_over_its_own_rows():
    frame = study()
    doc = document(frame, "y ~ x + (1 + x | id)")
    found, line = Scene(doc).fit, next(each for each in layers(page(doc), Line) if each.id == "subjects")
    first = slice(np.flatnonzero(np.isnan(line.x))[0])
    intercept, slope = found.estimates.values + found.random[0].modes[0]
    assert np.isnan(line.x).sum() == 11
    assert_allclose(line.y[first], intercept + slope * line.x[first])
    assert_allclose(line.x[first][[0, -1]], frame.x[frame.id == "s00"].agg(["min", "max"]))
    assert [each.id for each in layers(page(doc, subject_lines=""), Line)] == ["fit"]


def test_at_levels_a_subjects_means_are_joined_and_no_sem_is_offered():
    frame = study()
    shown = page(document(frame, "y ~ visit + (1 | id)"))
    (line,) = layers(shown, Line)
    assert_allclose(line.y[~np.isnan(line.y)], frame.groupby(["id", "visit"]).y.mean())
    styles = next(dict(each.options) for each in shown.controls if each.key == "points")
    assert "sd" in styles
    assert not {"sem", "ci"} & set(styles)


def test_a_stray_subject_is_named_and_its_point_selects_its_rows():
    frame = study()
    frame.loc[frame.id == "s04", "y"] += 8 * frame.x
    formula = "y ~ x + (1 | id)"
    assert "influential-subject" in codes(fit(frame, formula))
    assert "influential-subject" not in codes(fit(study(), SLOPES))
    (points,) = layers(page(document(frame, formula), "leverage"), Points)
    assert list(points.rows_of(np.array([0]))) == list(frame.index[frame.id == "s04"])


def test_a_known_subject_has_its_effect_and_a_new_one_has_none():
    doc = document(study(), "y ~ x + (1 | id)")
    doc = doc.with_analysis(new_rows=table(x=[2.0] * 3, id=["s00", "other", None]))
    rows, found = blocks(page(doc, "predict"), Grid)[0].rows, Scene(doc).fit
    population = found.estimates.values @ [1, 2]
    assert_allclose(
        [row[2].value for row in rows], population + np.array([found.random[0].modes[0, 0], 0, 0])
    )
    assert [row[-1].text for row in rows] == ["", "new id", "new id"]


def test_a_glmms_errors_of_prediction_are_those_of_its_working_model():
    frame = study()
    result = fit(frame, "count ~ x + (1 | id)", family="poisson")
    effects, weights = result.fit.random[0], result.fit.mean.fitted
    design = np.column_stack([np.ones(len(frame)), frame.x, np.eye(12)[effects.codes]])
    information = design.T * weights @ design + np.diag([0, 0, *[effects.sd[0] ** -2] * 12])
    found = result.predictions(table(x=[frame.x[0], 0.0], id=["s00", "other"]))
    assert_allclose((found.se / found.fit)[0] ** 2, design[0] @ np.linalg.solve(information, design[0]), 0.01)
    assert_allclose(
        np.log([found.lower[1], found.upper[1]]), [result.estimates.lower[0], result.estimates.upper[0]]
    )


def test_overdispersion_offers_only_what_a_mixed_model_can_take():
    frame = study()
    frame["count"] = np.random.default_rng(0).negative_binomial(1, 0.1, len(frame))
    notices = {each.code: each for each in fit(frame, "count ~ x + (1 | id)", family="poisson").notices}
    assert [each.model.family for each in notices["overdispersion"].remedies] == ["negative-binomial"]


def test_nothing_takes_the_rows_as_independent():
    doc = document(study(), "y ~ x + (1 | id)")
    shown = set(facts(page(doc, "summary")))
    assert {"Marginal R²", "Conditional R²", "ICC", "Levels of id"} <= shown
    assert not {"R²", "RSS", "Residual df", "Durbin-Watson", "Breusch-Pagan"} & shown
    assert not {"predict.inverse", "summary.likelihood"} & set(views_of(Scene(doc)))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ 1 + (1 | id)", {}),
        ("y ~ arm + (1 + x | id)", {}),
        ("log(y) ~ visit*arm + (1 | id/visit)", {}),
        ("hit ~ x + arm + (1 | id)", {"family": "binomial"}),
        ("rise = top*x/(half + x)", {"repeated_in": "id"}),
    ],
)
def test_every_view_is_drawn(formula, options):
    doc = document(study(), parse_model(formula, **options), excluded=np.array([0, 1]))
    for view in views_of(Scene(doc)):
        assert requests.show(replace(doc, view=view), thorough=True).page.blocks
