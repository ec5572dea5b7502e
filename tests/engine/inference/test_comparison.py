import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import engine
from engine.formula.terms import term_name
from engine.inference.comparison import compare
from engine.inference.term_tests import anova, drop_one, lack_of_fit
from tests.engine.helpers import fit, survey, table


def compared(frame, first, second, first_options=None, second_options=None):
    rows = table(frame)
    pairs = ((first, first_options), (second, second_options or first_options))
    return compare(
        rows, *(engine.fit(rows, engine.parse_model(text, **options or {})).fit for text, options in pairs)
    )


def test_both_models_are_fitted_to_the_same_rows():
    frame = survey()
    frame.loc[:9, "z"] = np.nan
    test = compared(frame, "y ~ x", "y ~ x + z + g").test
    full, reduced = (smf.ols(formula, frame.dropna()).fit() for formula in ("y ~ x + z + g", "y ~ x"))
    assert_allclose([test.statistic, test.p, test.df], full.compare_lr_test(reduced))
    assert_allclose([test.f, test.f_p, test.df], full.compare_f_test(reduced))


@pytest.mark.parametrize(
    ("full", "reduced", "nested"),
    [
        ("y ~ C(m)", "y ~ poly(m, 2)", True),
        ("y ~ x + z", "y ~ I(x + z)", True),
        ("y ~ g - 1", "y ~ 1", True),
        ("y ~ x + z - 1", "y ~ 1", False),
        ("y ~ x + z", "y ~ log(x)", False),
    ],
)
def test_nesting_is_judged_by_the_columns(full, reduced, nested):
    comparison = compared(survey(), full, reduced)
    assert comparison.comparable and (comparison.test is not None) == nested


def test_an_offset_is_a_held_coefficient():
    poisson = {"family": "poisson"}
    assert (
        compared(survey(), "count ~ log(w)", "count ~ 1", poisson, poisson | {"offset": "log(w)"}).test.df
        == 1
    )
    assert compared(survey(), "count ~ x", "count ~ 1", poisson, poisson | {"offset": "log(w)"}).test is None


def test_unlike_likelihoods_are_not_ranked():
    assert not compared(survey(), "size ~ x + z", "log(size) ~ x").comparable
    assert not compared(survey(), "count ~ x + z", "count ~ x", {}, {"family": "poisson"}).comparable


def test_poisson_lies_on_the_boundary_of_the_negative_binomial():
    test = compared(
        survey(), "clumped ~ x", "clumped ~ x", {"family": "poisson"}, {"family": "negative-binomial"}
    ).test
    assert_allclose([test.p, test.critical], [stats.chi2.sf(test.statistic, 1) / 2, stats.chi2.ppf(0.9, 1)])


@pytest.mark.parametrize("extra", ["", " + I(2*x)"])
def test_type_two_anova_matches_statsmodels(extra):
    frame = survey()[:100]
    theirs = sm.stats.anova_lm(smf.ols("y ~ g*z + x", frame).fit(), typ=2)
    ours = {term_name(term): test for term, test in anova(fit(frame, f"y ~ g*z + x{extra}").fit).items()}
    for name in ("g", "z", "g:z"):
        assert_allclose(
            [ours[name].sum_of_squares, ours[name].df, ours[name].f, ours[name].p], theirs.loc[name]
        )


def test_drop_one_respects_marginality():
    frame = survey()
    tests = {
        term_name(term): test
        for term, test in drop_one(fit(frame, "count ~ g*x + z", family="poisson").fit).items()
    }
    full, reduced = (
        smf.poisson(formula, frame).fit(disp=0) for formula in ("count ~ g*x + z", "count ~ g + x + z")
    )
    assert list(tests) == ["z", "g:x"]
    assert (tests["g:x"].statistic, tests["g:x"].df) == pytest.approx((2 * (full.llf - reduced.llf), 2))


def test_lack_of_fit_is_the_test_against_one_mean_for_each_x():
    frame = survey()
    test, _ = lack_of_fit(fit(frame, "hits ~ m").fit)
    expected = smf.ols("hits ~ C(m)", frame).fit().compare_f_test(smf.ols("hits ~ m", frame).fit())
    assert_allclose([test.f, test.p, test.df], expected)
