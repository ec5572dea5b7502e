import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats import diagnostic, outliers_influence, stattools

from engine.inference.diagnostics import inflation_factors
from engine.inference.information import fisher_information
from engine.inference.statistics import correlation, explained
from engine.models.criteria import criteria
from tests.engine.helpers import codes, fit, survey


def test_influence_matches_leaving_each_row_out():
    frame = survey(40)
    ours, theirs = fit(frame, "y ~ g + x").influence, smf.ols("y ~ g + x", frame).fit().get_influence()
    assert_allclose(ours.studentized, theirs.resid_studentized_external)
    assert_allclose(ours.cooks, theirs.cooks_distance[0])
    assert_allclose(ours.dffits, theirs.dffits[0])
    assert_allclose(ours.dfbetas(np.arange(40)), theirs.dfbetas, atol=1e-12)


def test_glm_influence_matches_statsmodels():
    frame = survey()
    ours = fit(frame, "size ~ x + z", family="gamma", link="inverse").influence
    with pytest.warns(match="link"):
        theirs = smf.glm("size ~ x + z", frame, family=sm.families.Gamma()).fit(tol=1e-13).get_influence()
    assert_allclose(ours.leverage, theirs.hat_matrix_diag, rtol=1e-6)
    assert_allclose(ours.cooks, theirs.cooks_distance[0], rtol=1e-6)


def test_residual_tests_match_statsmodels():
    frame = survey()
    result, theirs = fit(frame, "size ~ x + z + w"), smf.ols("size ~ x + z + w", frame).fit()
    found, design = result.diagnostics, theirs.model.exog
    assert_allclose(
        [found.jarque_bera, found.jarque_bera_p, found.skew, found.kurtosis],
        stattools.jarque_bera(theirs.resid),
    )
    assert_allclose([found.omnibus, found.omnibus_p], stats.normaltest(theirs.resid))
    assert_allclose(
        [found.breusch_pagan, found.breusch_pagan_p], diagnostic.het_breuschpagan(theirs.resid, design)[:2]
    )
    assert_allclose(
        [found.durbin_watson, found.condition_number],
        [stattools.durbin_watson(theirs.resid), theirs.condition_number],
    )
    expected = [outliers_influence.variance_inflation_factor(design, column) for column in (1, 2, 3)]
    assert_allclose(list(inflation_factors(result.fit).values()), expected)
    assert (criteria(result.fit).aic, criteria(result.fit, 1).bic) == pytest.approx(
        (theirs.aic + 2, theirs.bic)
    )


@pytest.mark.parametrize("covariance", ["model", "hc3"])
def test_overall_f_matches_statsmodels(covariance):
    frame = survey()
    result = fit(frame, "y ~ g + x", covariance=covariance)
    theirs = smf.ols("y ~ g + x", frame).fit(cov_type={"model": "nonrobust", "hc3": "HC3"}[covariance])
    found = explained(result.fit, result.uncertainty)
    assert_allclose([found.r2, found.adj_r2, found.f], [theirs.rsquared, theirs.rsquared_adj, theirs.fvalue])


def test_correlation_matches_scipy():
    frame = survey()
    result, theirs = fit(frame, "y ~ z"), stats.pearsonr(frame.z, frame.y)
    found = correlation(result.fit, result.uncertainty)
    assert_allclose([found.r, found.lower, found.upper], [theirs.statistic, *theirs.confidence_interval()])


def test_fisher_information_of_a_line():
    frame = survey(12)
    result = fit(frame, "y ~ x", method="ml")
    variance = np.mean(result.rows().residual ** 2)
    expected = (
        np.array([[12, frame.x.sum(), 0], [frame.x.sum(), frame.x @ frame.x, 0], [0, 0, 24]]) / variance
    )
    assert_allclose(fisher_information(result.fit).matrix, expected, atol=1e-9)
    assert "few-rows" in codes(result)


def test_small_clean_samples_are_seldom_said_to_have_an_influential_row():
    samples = np.random.default_rng(0).normal(size=(60, 12))
    results = (fit(pd.DataFrame({"x": np.arange(12), "y": y}), "y ~ x") for y in samples)
    assert sum("influential" in codes(each) for each in results) <= 5


def test_an_influential_row_is_named():
    frame = survey(30)
    assert "influential" not in codes(fit(frame, "y ~ x + z"))
    frame.loc[6, ["x", "y"]] = 12, -5
    notice = next(n for n in fit(frame, "y ~ x + z").notices if n.code == "influential")
    assert notice.message.startswith("Row 7 moves the estimate of “x”")
    assert list(notice.remedies[0].show_rows) == [6]
    assert all(remedy.exclude_rows is None for remedy in notice.remedies)
