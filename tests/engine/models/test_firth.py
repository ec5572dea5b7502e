"""Firth's fit, against values from R's brglm2 and the penalized likelihood as a dense formula."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

import engine
from engine.inference.comparison import compare_alike
from engine.models.outcomes.firth import penalty
from engine.problems import Refusal
from tests.engine.helpers import rare_outcomes, table

FRAME = rare_outcomes()
X = np.column_stack([np.ones(60), FRAME.x, FRAME.z, FRAME.g == "b", FRAME.g == "c"])


def firth(formula="y ~ x + z + g", frame=FRAME, **options):
    return engine.fit(table(frame), engine.parse_model(formula, family="binomial", method="firth", **options))


def least_deviance(directions, origin=0.0):
    """With the penalty of the whole design."""

    def deviance(free):
        eta = X @ (origin + directions @ free)
        information = X.T * (expit(eta) * expit(-eta)) @ X
        return 2 * np.sum(np.logaddexp(0, eta) - FRAME.y.values * eta) - np.linalg.slogdet(information)[1]

    return minimize(deviance, np.zeros(directions.shape[1])).fun


def rise(directions, origin=0.0):
    return least_deviance(directions, origin) - least_deviance(np.eye(5))


@pytest.mark.parametrize("most_exact_work", [0, np.inf])
def test_estimates_are_those_of_brglm2_with_either_curvature(monkeypatch, most_exact_work):
    monkeypatch.setattr(penalty, "MOST_EXACT_WORK", most_exact_work)
    fit = firth().fit
    assert_allclose(
        fit.estimates.values, [-0.80988053, 1.16746719, -0.47438694, 0.3047603, -3.44958719], 1e-6
    )
    assert_allclose(fit.estimates.errors, [0.54919039, 0.47684521, 0.56256661, 0.75214003, 1.68390507], 1e-6)
    assert fit.likelihood.deviance == pytest.approx(41.16495771)


def test_limits_are_where_the_penalized_deviance_has_risen_by_the_cutoff():
    found, axes = firth().estimates, np.eye(5)
    for limit in (found.lower[4], found.upper[4]):
        assert rise(axes[:, :4], limit * axes[4]) == pytest.approx(3.8415, abs=2e-3)


def test_smaller_models_are_tested_under_the_penalty_of_the_larger():
    result, axes = firth(), np.eye(5)
    statistics = [each.test.statistic for each in result.term_tests.type_2.values()]
    expected = [rise(np.delete(axes, held, axis=1)) for held in (1, 2, [3, 4])]
    assert_allclose(statistics, expected, atol=1e-5)
    summed = firth("y ~ sum + g", FRAME.assign(sum=FRAME.x + FRAME.z))
    directions = np.column_stack([axes[:, [0, 3, 4]], axes[1] + axes[2]])
    assert compare_alike(result.fit, summed.fit).test.statistic == pytest.approx(rise(directions), abs=1e-5)


def test_units_and_origin_change_no_test():
    moved = firth(frame=FRAME.assign(x=1e9 + 1e5 * FRAME.x, z=1e-9 * FRAME.z))
    assert_allclose(moved.estimates.p[1:], firth().estimates.p[1:], rtol=1e-4)
    assert moved.fit.likelihood.deviance == pytest.approx(41.16495771)


@pytest.mark.parametrize("formula", ["y ~ x + z + g", "y ~ 0 + g + x"])
def test_predicted_probabilities_add_up_to_the_events(formula):
    assert firth(formula).predictions(table(FRAME)).fit.sum() == pytest.approx(FRAME.y.sum())


def test_an_empty_cell_gets_the_odds_ratio_with_halves_added():
    cells = pd.DataFrame({"g": ["a", "b"], "k": [0, 7], "m": [20, 15]})
    assert np.exp(firth("k ~ g", cells, trials="m").fit.estimates.values[1]) == pytest.approx(7.5 / 8.5 * 41)


@pytest.mark.parametrize("code", ["separation", "few-events"])
def test_it_is_the_first_remedy_where_the_model_can_take_it(code):
    def remedy(**options):
        result = engine.fit(table(FRAME), engine.parse_model("y ~ x + z + g", family="binomial", **options))
        return next(each for each in result.notices if each.code == code).remedies[0]

    assert remedy().model == firth().fit.model and not firth().notices
    assert remedy(link="probit").model is None


def test_an_extreme_row_makes_two_maxima_of_which_the_higher_is_taken():
    result = firth("y ~ x", pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, 30], "y": [0, 0, 0, 1, 0, 1, 1, 1]}))
    assert result.fit.estimates.values[1] == pytest.approx(0.078, abs=0.002)  # by a search on a grid
    assert result.notices[0].code == "several-maxima"


def test_what_it_cannot_fit_is_refused():
    with pytest.raises(Refusal, match="takes the logit link"):
        firth(link="probit")
    with pytest.raises(Refusal, match="same outcome in every row"):
        firth(frame=FRAME.assign(y=0))


def test_too_many_parameters_are_refused():
    frame = pd.DataFrame({"y": np.arange(2002) % 2, "id": np.arange(2002) // 2})
    with pytest.raises(Refusal, match="1,001 parameters"):
        firth("y ~ C(id)", frame)
