"""Default intervals and tests with few rows, and the bootstrap."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

from engine.inference.comparison import compare_alike
from tests.engine.helpers import fit, survey

NORMAL_LINE = "-((y - a - b*x - c*z)/s)^2/2 - log(s)"


def test_the_mean_of_a_normal_sample_has_students_interval():
    y = np.array([4.1, 5.3, 3.9, 6.2, 5.0])
    found = fit({"y": y}, "y", distribution="normal").estimates
    assert_allclose(
        [found.lower[0], found.upper[0]], stats.ttest_1samp(y, 0).confidence_interval(), rtol=1e-6
    )
    assert np.isnan(found.p).all()


def test_a_custom_normal_line_has_the_exact_t_and_f_tests():
    frame = survey(8)
    ours, theirs = fit(frame, NORMAL_LINE, log_density=True), smf.ols("y ~ x + z", frame).fit()
    assert_allclose(ours.estimates.p, [*theirs.pvalues, np.nan], rtol=1e-4)
    test = compare_alike(ours.fit, fit(frame, NORMAL_LINE, log_density=True, fix="b=0,c=0").fit).test
    assert test.p_calibrated == pytest.approx(theirs.f_pvalue, rel=1e-6)
    assert test.p == pytest.approx(stats.chi2.sf(test.statistic, 2))


def test_the_p_beside_a_profile_is_the_likelihood_ratio_tests():
    frame = survey(30)
    full, reduced = (
        smf.glm(text, frame, family=sm.families.Binomial()).fit() for text in ("hit ~ x + z", "hit ~ z")
    )
    ours = fit(frame, "hit ~ x + z", family="binomial")
    assert ours.estimates.p[1] == pytest.approx(stats.chi2.sf(reduced.deviance - full.deviance, 1), rel=1e-5)
    assert_allclose(
        fit(frame, "hit ~ x + z", family="binomial", intervals="wald").estimates.p, full.pvalues, rtol=1e-5
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("hit ~ x", {"family": "binomial"}),
        ("clumped ~ x", {"family": "negative-binomial"}),
        ("size ~ z", {"errors": "laplace"}),
        ("size = a*exp(b*z)", {}),
    ],
)
def test_a_p_value_is_the_level_at_which_the_interval_reaches_zero(text, options):
    frame = survey(14, seed=4)
    found = fit(frame, text, **options).estimates
    there = fit(frame, text, **options, level=1 - found.p[1]).estimates
    assert min(abs(there.lower[1]), abs(there.upper[1])) < 1e-3 * found.se[1]


def test_zero_is_not_tested_where_it_is_no_hypothesis():
    x = np.geomspace(0.01, 100, 12)
    frame = {"x": x, "y": 5 + 90 / (1 + 1 / x) + np.random.default_rng(0).normal(0, 2, 12)}
    text = "y = lo + (hi - lo)/(1 + (e/x)^h)"
    assert np.isnan(fit(frame, text).estimates.p).tolist() == [False, False, True, True]
    assert np.isfinite(fit(frame, text, intervals="wald").estimates.p).all()


def covered(draw, text, trials, **options):
    """How often the quick interval of the last parameter covers zero."""
    random = np.random.default_rng(1)
    results = (fit(draw(random), text, **options).wald_estimates for _ in range(trials))
    return np.mean([each.lower[-1] <= 0 <= each.upper[-1] for each in results])


def test_two_small_groups_of_negative_binomial_counts():
    def draw(random):
        return {"g": [0, 0, 0, 1, 1, 1], "y": random.negative_binomial(2, 2 / 32, 6)}

    assert covered(draw, "y ~ g", 300, family="negative-binomial") > 0.92


def test_median_regression_of_uniform_noise():
    def draw(random):
        return {"x": np.arange(200.0), "y": random.uniform(size=200)}

    assert 0.92 < covered(draw, "y ~ x", 300, errors="laplace") < 0.985


def test_the_generalized_normal_seldom_wins_on_normal_data():
    random, wins = np.random.default_rng(2), []
    for _ in range(100):
        frame = {"x": np.arange(25.0), "y": random.normal(size=25)}
        test = compare_alike(
            *(fit(frame, "y ~ x", errors=e).fit for e in ("generalized-normal", "normal"))
        ).test
        wins.append([test.p < 0.05, test.p_calibrated < 0.05])
    textbook, calibrated = np.mean(wins, axis=0)
    assert textbook > 0.25 and calibrated <= 0.08


def test_the_textbooks_intervals_are_not_calibrated():
    result = fit(survey(8), "clumped ~ x", family="negative-binomial", intervals="wald")
    assert result.uncertainty.critical == pytest.approx(1.959964)


def test_the_bootstrap_is_seeded_and_near_the_exact_interval():
    frame = survey(12)
    first, again = (fit(frame, "y ~ x", intervals="bootstrap").parameters() for _ in range(2))
    exact = fit(frame, "y ~ x").parameters()
    assert first.equals(again) and not np.allclose(first.upper, exact.upper)
    assert_allclose(first.upper - first.lower, exact.upper - exact.lower, rtol=0.15)
    assert ((first.p < 0.05) == ((first.lower > 0) | (first.upper < 0))).all()


def test_a_bootstrap_of_the_rows_follows_uneven_scatter():
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    frame = {"x": x, "y": random.normal(0, x**2)}
    robust = fit(frame, "y ~ x", covariance="hc3").estimates
    found = fit(frame, "y ~ x", covariance="hc3", intervals="bootstrap").estimates
    assert_allclose(found.upper - found.lower, robust.upper - robust.lower, rtol=0.15)


def test_a_bootstrap_from_the_model_gives_the_exact_interval_of_a_variance():
    y = np.random.default_rng(0).normal(size=6)
    found = fit({"y": y}, "y", distribution="normal", intervals="bootstrap").estimates
    ratios = 6 * y.var() / np.array([found.upper[1], found.lower[1]]) ** 2
    assert np.diff(stats.chi2.cdf(ratios, 5))[0] == pytest.approx(0.95, abs=0.02)


def test_a_shape_has_no_interval_from_very_few_rows():
    y = np.random.default_rng(5).standard_t(2, 60)
    few, many = (fit({"y": part}, "y", distribution="student-t").estimates for part in (y[:9], y))
    assert np.isnan(few.lower).tolist() == [True, False, False]
    assert many.lower[0] < 2 < many.upper[0]
