"""Ordered and unordered categories. The values from R are of ordinal::clm and VGAM::vglm on the example."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit
from statsmodels.tools.numdiff import approx_fprime

import engine
import resources
from engine import requests
from engine.document.edits import revise
from engine.document.first_model import first_model
from engine.inference.comparison import compare_alike
from engine.inference.prediction import level_predictions
from engine.models.outcomes.ordinal.proportional_odds import proportional_odds
from engine.problems import Refusal
from engine.table.scales import implied_order
from engine.table.steps import Relabel
from tests.engine.helpers import codes, document, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FRAME = pd.read_csv(resources.FOLDER / "examples" / "satisfaction.csv")
FORMULA = "satisfaction ~ wait + channel"
LEVELS = ("dissatisfied", "neutral", "satisfied", "very satisfied")
CODES = FRAME.satisfaction.map(LEVELS.index).to_numpy()
X = np.column_stack([FRAME.wait, FRAME.channel == "phone"]).astype(float)
both_families = pytest.mark.parametrize("family", ["ordinal", "multinomial"])


def fit(formula=FORMULA, family="ordinal", frame=FRAME, **options):
    return engine.fit(table(frame), engine.parse_model(formula, family=family, **options))


def probabilities(cumulative_logits):
    return np.diff(expit(cumulative_logits), prepend=0, append=1)


def test_proportional_odds_agree_with_r():
    result = fit(intervals="z")
    found = result.estimates
    assert found.name[2:] == ("dissatisfied|neutral", "neutral|satisfied", "satisfied|very satisfied")
    assert_allclose(
        found.estimate, [-0.171999244, 0.645645151, -3.8217643, -2.4069025, -1.1482492], rtol=1e-6
    )
    assert_allclose(found.se, [0.0184036676, 0.24962673, 0.4048579, 0.354668003, 0.32222839], rtol=1e-6)
    assert result.fit.likelihood.maximum == pytest.approx(-274.170767, abs=1e-6)
    levels = level_predictions(result.fit, result.uncertainty, table(wait=[10], channel=["phone"]))
    assert_allclose([each.fit[0] for each in levels], [0.0602327, 0.1485043, 0.2727959, 0.5184671], rtol=1e-5)
    assert_allclose([each.se[0] for each in levels], [0.01607958, 0.0281837, 0.0377047, 0.0548549], rtol=1e-5)


def test_the_multinomial_model_agrees_with_r():
    result = fit(family="multinomial")
    values = [1.1941146, -0.07882863, 0.48674997, 2.6517605, -0.17820166, 0.56851119]
    assert result.estimates.name[1] == "neutral vs dissatisfied: wait"
    assert_allclose(result.estimates.estimate[:6], values, rtol=1e-6)
    assert_allclose(result.estimates.se[6:], [0.64137893, 0.035553775, 0.43956446], rtol=1e-5)
    assert result.fit.likelihood.maximum == pytest.approx(-274.946976, abs=1e-6)


@pytest.mark.parametrize("index", [0, 3])
def test_a_profile_limit_lies_where_a_plain_refit_meets_the_cutoff(index):
    result = fit()
    found = result.estimates

    def deviance(free):
        values = np.insert(free, index, found.upper[index])
        p = probabilities(values[2:] - (X @ values[:2])[:, None])
        return -2 * np.log(p[np.arange(len(X)), CODES].clip(1e-300)).sum()

    rise = optimize.minimize(deviance, np.delete(found.estimate, index)).fun - result.fit.likelihood.deviance
    assert rise == pytest.approx(result.uncertainty.cutoff(index) ** 2, rel=2e-3)


def test_the_check_of_proportional_odds_is_the_score_test():
    result = fit()
    values, design = result.estimates.estimate, np.column_stack([np.ones(len(X)), -X])
    at = np.vstack([values[2:], np.tile(values[:2, None], 3)]).ravel()

    def all_levels(coefficients):
        return probabilities(design @ coefficients.reshape(3, 3)).ravel()

    p, slopes = all_levels(at), approx_fprime(at, all_levels, centered=True)
    score = (np.eye(4)[CODES].ravel() / p) @ slopes
    expected = score @ np.linalg.solve(slopes.T @ (slopes / p[:, None]), score)
    check = proportional_odds(result.fit).overall
    assert (check.statistic, check.df) == (pytest.approx(expected, rel=1e-5), 4)
    assert not result.notices


def test_odds_that_are_not_proportional_lead_to_the_multinomial_model():
    random = np.random.default_rng(0)
    x = np.arange(400) % 2
    frame = pd.DataFrame({"x": x, "y": np.digitize(random.logistic(size=400) * (0.5 + 2 * x), [-1, 1])})
    (notice,) = fit("y ~ x", frame=frame).notices
    assert (notice.code, notice.remedies[1].model.family) == ("non-proportional-odds", "multinomial")


@both_families
def test_two_levels_give_the_logistic_regression(family):
    frame = FRAME.assign(satisfaction=CODES > 1)
    ours, logistic = (fit(family=each, frame=frame, intervals="z") for each in (family, "binomial"))
    slopes = ours.parameters().tail(2) if family == "multinomial" else ours.parameters().head(2)
    assert_allclose(slopes[["estimate", "se"]], logistic.parameters().tail(2)[["estimate", "se"]], rtol=1e-6)
    assert_allclose(ours.influence.leverage, logistic.influence.leverage, rtol=1e-5)


@both_families
def test_influence_is_near_the_fit_without_the_row_and_residuals_are_normal(family):
    result = fit(family=family)
    place = result.influence.most_influential(1)
    change = result.fit.estimates.values - fit(family=family, frame=FRAME.drop(place)).fit.estimates.values
    assert_allclose(result.influence.changes(place)[0], change, atol=0.15 * np.abs(change).max())
    assert stats.kstest(result.influence.pearson, "norm").pvalue > 0.05


@both_families
def test_the_origin_of_a_predictor_changes_no_slope(family):
    moved, plain = fit(family=family, frame=FRAME.assign(wait=FRAME.wait + 1e7)), fit(family=family)
    slopes = [name.endswith("wait") for name in plain.estimates.name]
    assert_allclose(moved.parameters()[slopes].iloc[:, 1:], plain.parameters()[slopes].iloc[:, 1:], rtol=1e-3)


def test_an_estimate_that_runs_off_is_named_and_the_others_keep_their_limits():
    frame = FRAME.assign(g=np.where((CODES == 3) & (np.arange(len(X)) % 4 == 0), "top", "rest"))
    result = fit("satisfaction ~ wait + g", frame=frame)
    found, others = result.estimates, fit("satisfaction ~ wait", frame=frame[frame.g == "rest"]).estimates
    assert [notice.code for notice in result.notices] == ["separation"]
    assert np.isnan(found.estimate[1]) and found.lower[1] > 0 and found.upper[1] == np.inf
    assert_allclose(np.delete(found.se, 1), others.se, rtol=1e-4)
    assert_allclose(np.delete(found.upper, 1), others.upper, rtol=5e-3)


def test_complete_separation_leaves_the_far_limit_open():
    found = fit("y ~ wait", frame=FRAME[:40].assign(y=np.digitize(FRAME.wait[:40], [10, 20]))).estimates
    assert found.lower[0] > 0 and (found.upper == np.inf).all()


@pytest.mark.parametrize("seed", [36, 40])
def test_a_limit_is_open_just_where_a_linear_program_finds_that_no_row_objects(seed):
    random = np.random.default_rng(seed)
    n = random.integers(12, 35)
    frame = pd.DataFrame({"x": random.normal(size=n).round(1), "g": np.resize(list("abc"), n)})
    rows = np.column_stack([np.ones(n), frame.x, frame.g == "b", frame.g == "c"])
    y = (rows @ random.normal(0, 2, (4, 3)) + random.gumbel(size=(n, 3))).argmax(axis=1)
    found = fit("y ~ x + g", "multinomial", frame.assign(y=np.array(list("pqr"))[y])).estimates
    losses = [
        np.kron(other - np.eye(3)[own], row)[4:]
        for own, row in zip(y, rows, strict=True)
        for other in np.eye(3)
    ]
    for sign, limits in ((1, found.lower), (-1, found.upper)):
        best = [optimize.linprog(sign * unit, losses, np.zeros(3 * n), bounds=(-1, 1)) for unit in np.eye(8)]
        assert list(np.isinf(limits)) == [each.fun < -1e-7 for each in best]


def test_models_of_the_same_levels_are_compared_and_a_yes_no_model_is_not():
    ordinal, unordered = fit().fit, fit(family="multinomial", reference="satisfaction=neutral").fit
    assert compare_alike(ordinal, fit("satisfaction ~ wait").fit).test.df == 1
    assert compare_alike(unordered, fit("satisfaction ~ wait", "multinomial").fit).test.df == 3
    both = compare_alike(ordinal, unordered)
    assert both.comparable and both.test is None
    logistic = fit(family="binomial", frame=FRAME.assign(satisfaction=ordinal.sample.y)).fit
    assert not compare_alike(ordinal, logistic).comparable


@pytest.mark.parametrize(
    "order",
    [
        ("Low", "Medium", "High"),
        ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Somewhat agree", "Strongly agree"),
        ("very unlikely", "unlikely", "likely", "extremely likely"),
        ("<5", "5-10", "11-20", "over 20"),
        ("Stage II", "Stage IV", "Stage IX"),
        ("1 - poor", "2", "10 - superb"),
    ],
)
def test_labels_tell_their_order(order):
    assert implied_order(sorted(order)) == order


def test_a_level_with_a_comma_is_ordered_in_backticks():
    frame = FRAME.replace("neutral", "neither, nor")
    with pytest.raises(Refusal, match="backticks: `neither, nor`"):
        fit(frame=frame, order="dissatisfied,neither, nor,satisfied,very satisfied")
    found = fit(frame=frame, order="dissatisfied, `neither, nor`, satisfied, very satisfied")
    assert_allclose(found.estimates.estimate, fit().estimates.estimate)


def test_the_lowest_level_as_the_event_is_replaced_with_a_notice():
    assert "lowest-event" in codes(fit(event=LEVELS[0])) - codes(fit(event=LEVELS[1]))


def test_an_order_is_never_guessed_from_the_alphabet():
    frame = FRAME.assign(satisfaction=np.array(["red", "amber", "green", "gold"])[CODES])
    with pytest.raises(Refusal, match="do not tell their order"):
        fit(frame=frame)
    with pytest.raises(Refusal, match="leaves out “gold”"):
        fit(frame=frame, order="red,amber,green")
    result = fit(frame=frame, order="black,red,amber,green,gold")
    assert [notice.code for notice in result.notices] == ["empty-level"]
    assert_allclose(result.estimates.estimate, fit().estimates.estimate)


def test_a_response_in_levels_gets_its_family_and_the_refusals_lead_there():
    assert first_model(table(FRAME)).family == "ordinal"
    assert first_model(table(wait=FRAME.wait, rating=CODES + 1)).family == "ordinal"
    pets = FRAME.assign(satisfaction=np.array(["cat", "dog", "eel", "fox"])[CODES])
    for frame, family in ((FRAME, "ordinal"), (pets, "multinomial")):
        for wrong in (None, "binomial"):
            with pytest.raises(Refusal) as refused:
                fit(family=wrong, frame=frame)
            model = refused.value.remedies[0].model
            assert model.family == family and engine.fit(table(frame), model).fit.categories


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("satisfaction ~ wait + (1 | channel)", {}),
        (FORMULA, {"status": "channel"}),
        (FORMULA, {"weights": "n"}),
        (FORMULA, {"covariance": "hc3"}),
    ],
)
def test_what_a_family_does_not_take_is_refused_with_a_remedy_that_fits(formula, options):
    frame = FRAME.assign(n=2)
    with pytest.raises(Refusal) as refused:
        fit(formula, frame=frame, **options)
    assert engine.fit(table(frame), refused.value.remedies[0].model).fit.categories


@pytest.mark.parametrize("options", [{"family": "ordinal", "order": LEVELS}, {"family": "multinomial"}])
def test_a_new_label_keeps_the_order_and_the_reference(options):
    model = engine.parse_model(FORMULA, **options)
    work = revise(document(FRAME, model), Relabel("satisfaction", (("dissatisfied", "zero"),)))
    assert engine.fit(work.table, work.analysis.model).fit.categories.levels == ("zero", *LEVELS[1:])


def test_the_leverage_tab_opens_on_the_influence_of_the_rows():
    work = replace(document(FRAME, engine.parse_model(FORMULA, family="ordinal")), view="leverage")
    assert [block.id for block in requests.show(work).page.blocks] == ["influence", "cooks", "influence"]
