"""The statistics that papers report, against statsmodels, SciPy and their definitions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from engine.formula.terms import term_name
from engine.inference.outcomes import Events, count_events
from engine.inference.shapiro_wilk import shapiro_wilk
from engine.inference.standardized import standardized
from tests.engine.helpers import fit, survey

FRAME = survey(150)[:131].assign(k=lambda frame: np.where(frame.w > 1.4, "hi", "lo"))  # unbalanced


def named(tests):
    return {term_name(term): test for term, test in tests.items()}


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 80, 5000])
def test_shapiro_wilk_agrees_with_scipy(n):
    values = np.random.default_rng(n).gamma(30, size=n)
    assert shapiro_wilk(values) == approx(tuple(stats.shapiro(values)), rel=2e-5)


def test_shapiro_wilk_is_of_the_residuals_and_ends_at_its_limit():
    expected = stats.shapiro(smf.ols("y ~ x + g", FRAME).fit().resid)
    assert fit(FRAME, "y ~ x + g").diagnostics.shapiro_wilk_p == approx(expected.pvalue, rel=1e-5)
    assert np.isnan(shapiro_wilk(np.arange(5001.0))).all()


@pytest.mark.parametrize("right", ["g*k", "g*k*x", "g*x + z", "g + g:k"])
@pytest.mark.parametrize("reference", ["a", "c"])
def test_type_3_sums_of_squares_are_those_of_sum_coding(right, reference):
    coded = right.replace("g", "C(g, Sum)").replace("k", "C(k, Sum)")
    expected = sm.stats.anova_lm(smf.ols(f"y ~ {coded}", FRAME).fit(), typ=3).drop(["Intercept", "Residual"])
    found = named(fit(FRAME, f"y ~ {right}", reference=[f"g={reference}"]).term_tests.type_3)
    assert len(found) == len(expected)
    for name, row in expected.iterrows():
        test = found[name.replace("C(", "").replace(", Sum)", "")]
        assert (test.sum_of_squares, test.test.df, test.test.p_calibrated) == approx(
            (row.sum_sq, row.df, row["PR(>F)"])
        )


def test_type_2_and_effect_sizes():
    model = smf.ols("y ~ g*x", FRAME).fit()
    expected, mse = sm.stats.anova_lm(model, typ=2), model.mse_resid
    for name, test in named(fit(FRAME, "y ~ g*x").term_tests.type_2).items():
        squares, df = expected.sum_sq[name], expected.df[name]
        assert test.test.f == approx(expected.F[name])
        assert test.partial_eta_squared == approx(squares / (squares + model.ssr))
        assert test.omega_squared == approx((squares - df * mse) / (model.centered_tss + mse))


def test_both_types_for_a_glm_are_likelihood_ratios():
    def height(right):
        return smf.glm(f"count ~ {right}", FRAME, family=sm.families.Poisson()).fit()

    whole = height("C(g, Sum)*C(k, Sum)")
    rest = np.delete(whole.model.exog, [1, 2], axis=1)
    reduced = sm.GLM(FRAME["count"], rest, sm.families.Poisson()).fit()
    found = fit(FRAME, "count ~ g*k", family="poisson").term_tests
    assert named(found.type_3)["g"].test.statistic == approx(2 * (whole.llf - reduced.llf))
    assert named(found.type_2)["g"].test.statistic == approx(2 * (height("g + k").llf - height("k").llf))


def test_type_3_is_refused_for_an_empty_cell():
    found = fit(FRAME[(FRAME.g != "b") | (FRAME.k != "lo")], "y ~ g*k").term_tests
    assert found.problem and not found.type_3 and named(found.type_2)["g:k"].test.df == 1


@pytest.mark.parametrize("right", ["x + z + g", "x*z*g", "x + I(x**2) + z"])
def test_standardized_coefficients_are_those_of_z_scores(right):
    scores = FRAME.assign(**{name: stats.zscore(FRAME[name], ddof=1) for name in "xyz"})
    formula = f"y ~ {right.replace('**', '^')}"
    expected = smf.ols(f"y ~ {right}", scores).fit().params[1:]
    assert sorted(standardized(fit(FRAME, formula).fit)[1:]) == approx(sorted(expected))


def test_standardizing_leaves_a_link_alone_and_withholds_what_nesting_would_falsify():
    logistic = fit(FRAME, "hit ~ x", family="binomial").fit
    assert standardized(logistic)[1] == approx(logistic.estimates.values[1] * FRAME.x.std())
    assert np.isnan(standardized(fit(FRAME, "y ~ g + g:x").fit)).tolist() == [True] * 3 + [False] * 3


def test_pseudo_r2_and_events_are_the_same_however_trials_are_grouped():
    frame = FRAME[:30]
    counted = pd.concat([frame.assign(hit=1, f=frame.hits), frame.assign(hit=0, f=frame.m - frame.hits)])
    single = counted.iloc[np.repeat(np.arange(60), counted.f)].reset_index(drop=True)
    model, n = smf.logit("hit ~ x + g", single).fit(disp=0), len(single)
    chance = model.predict()
    expected = {
        "mcfadden": model.prsquared,
        "nagelkerke": (1 - np.exp(-model.llr / n)) / (1 - np.exp(2 * model.llnull / n)),
        "tjur": chance[single.hit == 1].mean() - chance[single.hit == 0].mean(),
    }
    for result in (
        fit(single, "hit ~ x + g", family="binomial"),
        fit(frame, "hits ~ x + g", family="binomial", trials="m"),
        fit(counted.reset_index(drop=True), "hit ~ x + g", family="binomial", frequencies="f"),
    ):
        assert vars(result.pseudo_r2) == approx(expected, rel=1e-6)
        assert count_events(result.fit) == Events(single.hit.sum(), n)


def test_pseudo_r2_of_counts_and_of_nothing_else():
    poisson = smf.poisson("count ~ x", FRAME).fit(disp=0)
    assert fit(FRAME, "count ~ x", family="poisson").pseudo_r2.mcfadden == approx(poisson.prsquared, rel=1e-5)
    clumped = smf.negativebinomial("clumped ~ x", FRAME).fit(disp=0)
    found = fit(FRAME, "clumped ~ x", family="negative-binomial").pseudo_r2
    assert found.mcfadden == approx(clumped.prsquared, rel=1e-4)
    assert fit(FRAME, "size ~ x", family="gamma").pseudo_r2 is None
