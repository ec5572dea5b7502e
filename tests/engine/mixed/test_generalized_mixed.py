"""Generalized linear mixed models, against R and against the integral on a grid."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logsumexp

import engine
from engine.inference.comparison import compare_alike
from engine.problems import Refusal
from tests.engine.helpers import table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def clinic():
    random, n = np.random.default_rng(1), 360
    s, item = np.repeat(np.arange(30), 12), np.tile(np.arange(12), 30)
    x, t = random.normal(size=n), random.uniform(1, 3, n)
    eta = 0.2 + 0.5 * x + 0.8 * random.normal(size=30)[s] + 0.4 * random.normal(size=30)[s] * x
    eta += 0.5 * random.normal(size=12)[item] + 0.6 * random.normal(size=6)[s // 5]
    return pd.DataFrame({"s": s, "item": item, "site": s // 5, "x": x, "t": t, "m": 8}).assign(
        yes=random.binomial(1, expit(eta)),
        hits=random.binomial(8, expit(eta)),
        count=random.poisson(t * np.exp(eta)),
        clumped=random.poisson(t * np.exp(eta) * random.gamma(3, 1 / 3, n)),
    )


CLINIC = clinic()
OWN = np.random.default_rng(2).normal(size=30)[CLINIC.s]


def fit(formula, family, frame=CLINIC, **options):
    return engine.fit(table(frame), engine.parse_model(formula, family=family, **options))


def codes(result):
    return [notice.code for notice in result.fit.notices]


def sds(result):
    return np.concatenate([term.sd for term in result.fit.random])


# The slope, its error and the SDs, and the log-likelihood, from glmmTMB; the last from glmer (nAGQ 25).
FROM_R = [
    (
        "hits ~ x + (1 + x | s) + (1 | item)",
        "binomial",
        {"trials": "m"},
        [0.414577, 0.079483, 0.932277, 0.320209, 0.556636],
        -654.8335,
    ),
    (
        "yes ~ x + (1 | s) + (1 | item)",
        "binomial",
        {"link": "cloglog"},
        [0.159783, 0.090646, 0.578170, 0.250164],
        -237.7241,
    ),
    (
        "count ~ x + (1 | site/s)",
        "poisson",
        {"offset": "log(t)"},
        [0.330151, 0.031279, 0.491366, 0.722672],
        -915.0004,
    ),
    (
        "clumped ~ x + (1 + x || s)",
        "negative-binomial",
        {"offset": "log(t)"},
        [0.374726, 0.062946, 0.825210, 0],
        -795.5322,
    ),
    ("yes ~ x + (1 | s)", "binomial", {"link": "probit"}, [0.112528, 0.076944, 0.508968], -238.7104),
]


@pytest.mark.parametrize(("formula", "family", "options", "values", "maximum"), FROM_R)
def test_it_agrees_with_r(formula, family, options, values, maximum):
    result = fit(formula, family, **options)
    assert_allclose([result.estimates.estimate[1], result.estimates.se[1], *sds(result)], values, rtol=2e-4)
    assert result.fit.likelihood.maximum == pytest.approx(maximum, abs=2e-4)
    assert codes(result) == ["at-bound"] * (0 in values)


def test_the_likelihood_is_the_integral_even_where_most_subjects_never_change():
    frame = CLINIC.assign(y=np.random.default_rng(0).binomial(1, expit(6 * OWN + CLINIC.x)))
    found = fit("y ~ x + (1 | s)", "binomial", frame).fit
    grid, (intercept, slope) = np.linspace(-9, 9, 3001), found.estimates.values
    eta = intercept + slope * frame.x.to_numpy()[:, None] + found.random[0].sd * grid
    logs = -np.logaddexp(0, eta * (1 - 2 * frame.y.to_numpy()[:, None])).reshape(30, 12, -1).sum(axis=1)
    integrals = logsumexp(logs + stats.norm.logpdf(grid), axis=1, b=grid[1] - grid[0])
    assert found.likelihood.maximum == pytest.approx(integrals.sum(), abs=1e-4)


def test_units_and_origin_change_nothing():
    moved = CLINIC.assign(x=1e5 * CLINIC.x + 2e8)
    one, other = (fit("hits ~ x + (1 + x | s)", "binomial", rows, trials="m") for rows in (CLINIC, moved))
    assert_allclose(one.estimates.lower[1], 1e5 * other.estimates.lower[1], rtol=1e-4)
    assert_allclose(one.fit.random[0].limits(0.95)[1], 1e5 * other.fit.random[0].limits(0.95)[1], rtol=5e-3)
    assert codes(one) == codes(other) == []


def test_with_large_counts_it_is_the_t_test_of_the_subjects_log_means():
    counts = np.random.default_rng(0).poisson(1e5 * np.exp(0.5 * OWN))
    frame = CLINIC.assign(y=counts, treated=CLINIC.s % 2)[CLINIC.s < 6]
    result, logs = fit("y ~ treated + (1 | s)", "poisson", frame), np.log(frame.groupby("s").y.mean())
    exact = stats.ttest_ind(logs[1::2], logs[::2]).confidence_interval()
    assert_allclose([result.estimates.lower[1], result.estimates.upper[1]], exact, rtol=5e-3)
    squares = 4 * (logs[1::2].var() + logs[::2].var()) / 2
    assert_allclose(
        result.fit.random[0].limits(0.95)[0] ** 2, squares / stats.chi2.ppf([0.975, 0.025], 4), 1e-2
    )
    textbook = fit("y ~ treated + (1 | s)", "poisson", frame, intervals="wald").estimates
    assert_allclose(textbook.upper - textbook.estimate, 1.959964 * result.estimates.se, rtol=1e-6)


def test_crossed_counts_in_the_millions_give_the_linear_model_of_their_logarithm():
    frame = CLINIC.assign(
        y=np.random.default_rng(0).poisson(1e6 * np.exp(OWN + 0.2 * np.sin(CLINIC["item"])))
    )
    result = fit("y ~ (1 | s) + (1 | item)", "poisson", frame)
    linear = engine.fit(table(frame), engine.parse_model("log(y) ~ (1 | s) + (1 | item)", method="ml"))
    assert_allclose([*result.estimates.se, *sds(result)], [*linear.estimates.se, *sds(linear)], rtol=3e-3)


def test_a_variance_of_zero_and_an_infinite_theta_give_the_poisson_glm():
    frame = CLINIC.assign(y=3 + CLINIC["item"] % 2)
    result, plain = fit("y ~ x + (1 | s)", "negative-binomial", frame), fit("y ~ x", "poisson", frame)
    assert (sds(result), result.fit.theta, codes(result)) == (0, np.inf, ["at-bound", "at-bound"])
    assert_allclose(result.estimates.se, plain.estimates.se, rtol=1e-6)
    assert result.fit.likelihood.maximum == pytest.approx(plain.fit.likelihood.maximum)


def test_separation_is_named_and_leaves_the_other_estimates():
    frame = CLINIC.assign(y=CLINIC.yes * (CLINIC["item"] > 1), early=1 * (CLINIC["item"] <= 1))
    result = fit("y ~ x + early + (1 | s)", "binomial", frame)
    rest, found = fit("y ~ x + (1 | s)", "binomial", frame[frame["item"] > 1]), result.estimates
    assert codes(result) == ["separation"] and found.lower[2] == -np.inf and found.upper[2] < 0
    assert_allclose([found.estimate[:2], found.se[:2]], [rest.estimates.estimate, rest.estimates.se], 1e-4)


@pytest.mark.parametrize("threshold", [0, OWN], ids=["of all rows", "within each subject"])
def test_complete_separation_leaves_no_estimate(threshold):
    result = fit("y ~ x + (1 | s)", "binomial", CLINIC.assign(y=1 * (CLINIC.x > threshold))[:120])
    assert codes(result) == ["separation"] and np.isnan([result.estimates.estimate, result.estimates.p]).all()


def test_random_terms_are_tested_on_the_boundary_and_fixed_ones_by_their_own_df():
    full = fit("yes ~ x + (1 | s)", "binomial")
    plain = fit("yes ~ x", "binomial").fit
    statistic = 2 * (full.fit.likelihood.maximum - plain.likelihood.maximum)
    assert compare_alike(full.fit, plain).test.p == pytest.approx(stats.chi2.sf(statistic, 1) / 2)
    test = compare_alike(full.fit, fit("yes ~ (1 | s)", "binomial").fit).test
    assert test.p_calibrated == pytest.approx(full.estimates.p[1])


@pytest.mark.parametrize(
    ("formula", "family", "options", "words"),
    [
        ("t ~ x + (1 | s)", "gamma", {}, "not the Gamma family"),
        ("count ~ x + (1 | s)", "quasipoisson", {}, "not the Quasi-Poisson family"),
        ("t ~ x + (1 | s)", "poisson", {}, "not a whole count"),
        ("count ~ x + (1 | s)", "poisson", {"link": "identity"}, "end of their range"),
    ],
)
def test_a_refusal_has_a_remedy_that_fits(formula, family, options, words):
    with pytest.raises(Refusal, match=words) as refused:
        fit(formula, family, **options)
    assert engine.fit(table(CLINIC), refused.value.remedies[0].model).fit.random


def test_an_outcome_that_is_constant_within_subjects_is_refused():
    with pytest.raises(Refusal, match="never changes within"):
        fit("y ~ x + (1 | s)", "binomial", CLINIC.assign(y=CLINIC.s % 2))


def test_the_gaussian_family_is_the_linear_mixed_model():
    linear = engine.fit(table(CLINIC), engine.parse_model("count ~ x + (1 | s)"))
    assert_allclose(fit("count ~ x + (1 | s)", "gaussian").estimates.lower, linear.estimates.lower)
