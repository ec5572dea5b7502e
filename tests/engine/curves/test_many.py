"""Dozens to thousands of groups, which are solved as a stack."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

import engine
from engine.document import Analysis, Document
from engine.document.first_model import first_model
from engine.models.curves.group_verdicts import verdict_of
from engine.models.curves.report.group_results import group_results
from engine.models.curves.setup import set_up
from engine.models.curves.spec import CurveModel
from engine.models.curves.stack import solve_stacks
from engine.problems import Refusal
from engine.report.scene import Scene
from engine.report.views import views_of
from engine.table.dataset import Dataset
from tests.benchmarks.coverage_curves import FOUR_PL
from tests.benchmarks.coverage_groups import doses, inhibition, stacked, verdict_rates
from tests.engine.curves.test_separate import DOSES, FOUR, grouped, sigmoid
from tests.engine.helpers import table


def compounds(count, flat=0, weak=0):
    """The first ones are flat, and the next have IC50s from 10 to 300, about the top dose of 30."""
    random = np.random.default_rng(1)
    bottom, top, log_ic50, hill, sd = random.uniform(
        [-5, 80, -1.7, 0.8, 1], [10, 120, 0.3, 1.8, 5], (count, 5)
    ).T[..., None]
    bottom[:flat] = top[:flat]
    log_ic50[flat : flat + weak] = np.linspace(1, 2.5, weak)[:, None]
    y = random.normal(sigmoid(DOSES, bottom, top, 10**log_ic50, hill), sd)
    levels = np.repeat([f"c{index:05}" for index in range(count)], len(DOSES))
    return pd.DataFrame({"g": levels, "x": np.tile(DOSES, count), "y": y.ravel()})


def uneven(count):
    """Groups that differ in their x, their weights and their number of rows."""
    frame, random = compounds(count), np.random.default_rng(2)
    frame["x"] *= random.lognormal(0, 0.05, len(frame))
    frame["w"] = random.uniform(0.5, 2, len(frame))
    return frame.sample(frac=0.97, random_state=0).sort_values("g")


@pytest.mark.parametrize(
    ("frame", "formula", "options"),
    [
        (compounds(40), FOUR, {}),
        (compounds(40).eval("y = 100 - y"), FOUR, {}),
        (compounds(40).eval("x = log(x)"), "y = c + a*tanh((x - m)/s)", {}),
        (uneven(40), FOUR, {"weights": "w"}),
        (compounds(40).eval("x = x * (x > 0.002)"), FOUR, {}),
    ],
    ids=["falling", "rising", "custom", "uneven", "zero dose"],
)
def test_a_stacked_group_has_the_results_that_it_has_alone(frame, formula, options):
    result = grouped(frame, formula, intervals="wald", **options)
    setup = set_up(table(frame), result.fit.model, None)
    assert sum(stack.solved.sum() for stack in solve_stacks(setup, result.fit.match)) >= 25
    for part in result.fit.parts[::2]:
        model = CurveModel(formula=formula, intervals="wald", **options)
        alone = engine.fit(table(frame[frame.g == part.level]), model).estimates
        assert_allclose((result.estimates.estimate[part.slots] - alone.estimate) / alone.se, 0, atol=1e-5)
        assert_allclose(result.estimates.se[part.slots], alone.se, rtol=1e-5)


@pytest.fixture(scope="module")
def frame():
    few = pd.DataFrame({"g": "few", "x": [1.0, 2], "y": [3.0, 4]})
    weak = pd.DataFrame(
        {"g": "weak", "x": DOSES, "y": sigmoid(DOSES, 0, 100, 45, 1.2) + np.cos(np.arange(20))}
    )
    return pd.concat([compounds(300, flat=10), few, weak], ignore_index=True)


@pytest.fixture(scope="module")
def many(frame):
    return grouped(frame)


def test_groups_beyond_a_joint_fit_have_their_own_errors_and_verdicts(frame, many):
    parts, found = many.fit.parts, many.estimates
    assert not many.fit.joint and many.uncertainty.intervals == "wald"
    assert [parts[index].verdict for index in (0, 20, -2, -1)] == ["flat", "fitted", "failed", "partial"]
    assert np.isnan(found.lower[parts[0].slots]).all()
    for index in range(20, 300, 40):
        part, own = parts[index], frame[frame.g == parts[index].level]
        values, covariance = curve_fit(sigmoid, own.x, own.y, [0, 100, 0.2, 1], ftol=1e-14, xtol=1e-14)
        assert_allclose(found.estimate[part.slots], values, rtol=1e-4, atol=1e-5)
        assert_allclose(found.se[part.slots], np.sqrt(np.diag(covariance)), rtol=1e-4)
        rss = np.sum((own.y - sigmoid(own.x, *values)) ** 2)
        assert_allclose([part.sigma**2 * 16, (1 - part.r2) * 19 * own.y.var()], rss)
        for column in ("lower", "upper", "p"):
            assert_allclose(
                getattr(found, column)[part.slots], getattr(many.parts[index].estimates, column), rtol=1e-6
            )


def test_weak_groups_stay_in_the_stack_with_the_verdicts_that_they_have_alone():
    frame = compounds(200, weak=60)
    fit = grouped(frame).fit
    (stack,) = solve_stacks(set_up(table(frame), fit.model, None, joint=False), fit.match, weak=True)
    assert stack.searched.sum() >= 198 > 180 > stack.solved.sum()
    ratios = []
    for part in fit.parts[:40:4]:
        alone = engine.fit(table(frame[frame.g == part.level]), CurveModel(formula=FOUR)).fit
        assert part.verdict == verdict_of(alone)
        ratios.append(part.sigma**2 / alone.estimates.scale)
    # Alone, a search can run so far along a valley that rounding errors improve its fit.
    assert np.median(ratios) == pytest.approx(1, abs=0.01) and max(ratios) < 1.15


def test_a_partial_group_among_many_has_the_bound_of_its_profile():
    result = grouped(compounds(200, weak=20))
    found = group_results(result, result.estimates)
    for group in (2, 3, 5, 6, 7):
        assert found.verdicts[group] == "partial"
        alone = engine.fit(result.fit.parts[group].fit.sample.table, CurveModel(formula=FOUR)).estimates
        assert found.columns[0].above[group] == pytest.approx(min(alone.lower[2], 30), rel=0.05)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"weights": "w", "weighting": "sd"}])
def test_stacked_profiles_are_those_of_each_group_alone(options):
    result = grouped(uneven(6).eval("w = 3 * w"), **options)
    found = result.estimates
    assert sum("estimates" in vars(each) for each in result.parts) <= 1  # the rest came from stacks
    for part, alone in zip(result.fit.parts, result.parts, strict=True):
        for column in ("lower", "upper", "statistic"):
            assert_allclose(getattr(found, column)[part.slots], getattr(alone.estimates, column), rtol=1e-4)


@pytest.mark.parametrize("group", [6, 9, 10])
def test_the_limits_of_a_runaway_curve_are_open_or_those_of_a_grid(group):
    own = compounds(14, weak=14).query(f"g == 'c{group:05}'")
    result = engine.fit(table(own), CurveModel(formula=FOUR))
    grid = np.meshgrid(
        np.r_[np.geomspace(3, 100, 300), np.geomspace(100, 1e25, 20)], np.geomspace(0.2, 40, 300)
    )
    ic50, hill = (each.reshape(-1, 1) for each in grid)
    with np.errstate(all="ignore"):  # the share of the whole effect, in a form that does not cancel
        effect = 1 / (1 + (ic50 / DOSES) ** hill)
        effect = effect / effect.max(axis=1, keepdims=True)
        effect -= effect.mean(axis=1, keepdims=True)
        rss = 19 * own.y.var() - (effect @ own.y.to_numpy()) ** 2 / np.square(effect).sum(axis=1)
    inside = (
        rss < result.fit.likelihood.deviance + result.uncertainty.cutoff() ** 2 * result.fit.estimates.scale
    )
    found = result.estimates
    assert found.lower[0] == -np.inf and found.upper[0] < own.y.max() and found.upper[2] == np.inf
    assert_allclose(found.lower[2:], [ic50[inside].min(), hill[inside].min()], rtol=0.025)


def test_rows_and_predictions_are_those_of_each_group(frame, many):
    own = frame[frame.g == "c00100"]
    alone = engine.fit(table(own), CurveModel(formula=FOUR, intervals="wald"))
    assert_allclose(many.predict(table(own)), alone.predict(table(own)), rtol=1e-5)
    assert_allclose(many.rows().loc[own.index + 1], alone.rows(), rtol=1e-4, atol=1e-6)


def test_groups_that_are_fitted_together_keep_their_limit(frame):
    with pytest.raises(Refusal, match="the limit is 600"):
        grouped(frame, shared=["hill"])


def test_the_shared_test_against_a_constant_holds_its_level():
    setup = set_up(table(compounds(2000, flat=2000)), CurveModel(formula=FOUR, group="g"), None, joint=False)
    (stack,) = solve_stacks(setup, None)
    assert np.count_nonzero(stack.p >= 0.05) / 2000 == pytest.approx(0.95, abs=0.015)


def test_every_view_that_is_offered_can_be_made_for_more_groups_than_a_category_may_have():
    model = CurveModel(formula=FOUR, group="g")
    scene = Scene(
        Document(Dataset.from_table("screen", table(compounds(5001))), (Analysis("Screen", model),)),
        thorough=True,
    )
    pages = {name: view.build(scene) for name, view in views_of(scene).items()}
    assert {"fit", "fit.gallery", "summary", "predict"} <= set(pages)
    (groups,) = (block for block in pages["fit"].blocks if block.id == "groups")
    assert len(groups.rows) == 5001


@pytest.mark.parametrize("rows", [16, 48])
def test_a_midpoint_near_the_top_dose_is_covered_without_asking_for_profiles(rows):
    *_, shown, right = verdict_rates(np.random.default_rng(1), 10, rows, 2000)
    assert shown > 0.99 and right > 0.93  # Wald's limits alone give 0.87


def test_every_default_interval_of_a_weak_compound_covers_among_many():
    random, x = np.random.default_rng(1), doses(16)
    frame = pd.DataFrame(stacked(x, [random.normal(inhibition(x, 30), 4) for _ in range(200)]))
    found = engine.fit(table(frame), CurveModel(formula=FOUR_PL, group="g")).parameters()
    truth = found.name.str.split("[").str[0].map({"bottom": 5, "top": 100, "ic50": 30, "hill": 1.2})
    missed = ((found.lower > truth) | (found.upper < truth)).groupby(truth).mean()
    assert len(missed) == 4 and missed.max() < 0.07  # Wald's limits alone miss up to 0.2


def test_a_large_screen_sorted_by_dose_opens_on_its_curves():
    random, x = np.random.default_rng(0), np.repeat(doses(8), 6000)
    rows = {"compound": np.tile([f"C{i}" for i in range(6000)], 8), "dose": x}
    model = first_model(table(pd.DataFrame(rows | {"response": random.normal(inhibition(x, 0.3), 4)})))
    assert model.group == "compound" and "ic50" in model.formula
