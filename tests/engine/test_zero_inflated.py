"""Zero-inflated models and the rootogram, against statsmodels and direct sums."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from statsmodels.discrete.count_model import ZeroInflatedNegativeBinomialP, ZeroInflatedPoisson
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import engine
from engine.inference.comparison import compare_alike
from engine.inference.rootogram import count_frequencies
from engine.models.outcomes.zero_inflated.fitting import ZINB, ZIP
from engine.models.outcomes.zero_inflated.report.comparisons import zeros_tests
from engine.models.registry import kind_of
from engine.problems import Refusal
from engine.report.data import term_data
from tests.engine.helpers import codes, fit, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:engine")


def catches(n=150, theta=3.0, logit=-0.7, scale=1.0, seed=0):
    random = np.random.default_rng(seed)
    x, z, t = random.normal(size=n), random.normal(size=n), random.uniform(1, 3, n)
    means = scale * t * np.exp(0.8 + 0.4 * x)
    y = random.poisson(means if np.isinf(theta) else random.gamma(theta, means / theta))
    return pd.DataFrame({"x": x, "z": z, "t": t, "y": y * (random.random(n) >= expit(logit + z))})


def frequencies(result):
    return count_frequencies(result.fit, kind_of(result.fit.model).counts(result.fit))


@pytest.mark.parametrize(
    ("family", "peer"), [(ZIP, ZeroInflatedPoisson), (ZINB, ZeroInflatedNegativeBinomialP)]
)
def test_the_maximum_its_curvature_and_predictions_are_statsmodels(family, peer):
    frame = catches()
    result = fit(frame, "y ~ x", family=family, zeros="z", offset="log(t)", intervals="wald")
    own, ones = result.fit, np.ones(len(frame))
    model = peer(frame.y.values, np.c_[ones, frame.x], np.c_[ones, frame.z], exposure=frame.t.values)
    order = [2, 3, 0, 1]
    point = np.append(own.estimates.values[order], [1 / own.theta] if own.theta else [])
    assert model.loglike(point) == pytest.approx(own.likelihood.maximum, abs=1e-8)
    assert approx_fprime(point, model.loglike, centered=True) == pytest.approx(0, abs=1e-4)
    errors = np.sqrt(np.linalg.inv(-approx_hess(point, model.loglike)).diagonal())
    assert own.estimates.errors[order] == pytest.approx(errors[:4], rel=1e-4)
    assert result.predictions(table(frame)).fit == pytest.approx(model.predict(point))
    extra, means = expit(model.exog_infl @ point[:2]), frame.t.values * np.exp(model.exog @ point[2:4])
    count = stats.nbinom(own.theta, own.theta / (own.theta + means)) if own.theta else stats.poisson(means)
    chances = (count.pmf(np.arange(8)[:, None]) * (1 - extra)).T + np.outer(extra, np.eye(8)[0])
    assert own.distribution.chance_of_zero(table(frame)) == pytest.approx(chances[:, 0])
    assert frequencies(result).expected[:8] == pytest.approx(chances.sum(axis=0)[:8], rel=1e-4)


def test_no_extra_zeros_is_the_plain_fit_with_a_way_back():
    frame = catches(40, np.inf, -np.inf, scale=2.0)
    result, plain = (
        fit(frame, "y ~ x + log(t)", family=ZIP, zeros="z"),
        fit(frame, "y ~ x + log(t)", family="poisson"),
    )
    (notice,) = result.fit.notices
    assert notice.code == "at-bound" and notice.remedies[0].model == plain.fit.model
    assert result.estimates.estimate[:3] == pytest.approx(plain.estimates.estimate)
    assert result.estimates.se[:3] == pytest.approx(plain.estimates.se)
    assert np.isnan(result.estimates.estimate[3:]).all()


@pytest.mark.parametrize("scale", [1.0, 1e8])
def test_an_infinite_theta_is_the_poisson_fit(scale):
    frame = catches(scale=scale, theta=np.inf).assign(
        y=lambda f: (f.y > 0) * np.rint(5 * scale * np.exp(f.x / 3))
    )
    wide, poisson = (fit(frame, "y ~ x", family=each, intervals="z").fit for each in (ZINB, ZIP))
    assert wide.theta == np.inf and [each.code for each in wide.notices] == ["at-bound"]
    assert wide.estimates.errors == pytest.approx(poisson.estimates.errors, rel=1e-3)


def test_the_tests_against_simpler_models():
    frame = catches(60, logit=-2.0)
    plain, constant, varying = (
        fit(frame, "y ~ x", intervals="z", **options).fit
        for options in ({"family": "poisson"}, {"family": ZIP}, {"family": ZIP, "zeros": "z"})
    )
    test = compare_alike(constant, plain).test
    assert test.p == pytest.approx(stats.chi2.sf(test.statistic, 1) / 2, rel=1e-9, abs=0)
    assert compare_alike(varying, plain).test is None  # the slope of the zeros would lose its meaning
    (dropped,) = zeros_tests(varying).values()
    assert dropped.statistic == pytest.approx(2 * (varying.likelihood.maximum - constant.likelihood.maximum))


@pytest.mark.parametrize(
    ("theta", "logit", "family"), [(1.5, 0.0, ZINB), (0.7, -np.inf, "negative-binomial")]
)
def test_the_remedy_for_excess_zeros_fits_their_cause(theta, logit, family):
    first = fit(catches(300, theta, logit), "y ~ x", family="poisson", offset="log(t)").notices[0]
    assert (first.code, first.remedies[0].model.family) == ("excess-zeros", family)


def test_overdispersion_beside_extra_zeros_is_noticed():
    for theta, expected in ((1.5, True), (np.inf, False)):
        result = fit(catches(theta=theta), "y ~ x", family=ZIP, offset="log(t)", intervals="z")
        assert ("overdispersion" in codes(result)) is expected


@pytest.mark.parametrize(
    ("text", "zeros", "words"),
    [
        ("t ~ x", None, "whole count"),
        ("I(0*y) ~ x", None, "zero in every row"),
        ("y ~ x", "y", "is the response"),
        ("y ~ x", "z +", "cannot be read"),
        ("y ~ x", "(1 | z)", "no random terms"),
    ],
)
def test_what_cannot_be_fitted_is_refused(text, zeros, words):
    with pytest.raises(Refusal, match=words):
        fit(catches(30), text, family=ZIP, zeros=zeros)


def test_the_rootogram_of_many_huge_counts_matches_a_sum_over_the_rows():
    result = fit(catches(20_000, np.inf, -np.inf, 1e6), "y ~ x + log(t)", family="poisson")
    found = frequencies(result)
    below = stats.poisson.cdf(found.starts[1:, None] - 1, result.fit.mean.fitted).sum(axis=1)
    assert np.cumsum(found.expected)[:-1] == pytest.approx(below, abs=3)
    assert ((found.lower <= found.observed) & (found.observed <= found.upper)).all()


def test_the_rootogram_of_a_distribution_has_binomial_limits():
    frame = catches()
    found = frequencies(engine.fit(table(frame), engine.parse_model("y", distribution="poisson")))
    chances = stats.poisson.pmf(found.starts[:9], frame.y.mean())
    assert found.upper[:9] == pytest.approx(stats.binom.ppf(0.975, len(frame), chances))
    assert found.lower[:9] == pytest.approx(stats.binom.ppf(0.025, len(frame), chances))


def test_the_rootogram_of_a_mixed_model_allows_for_its_groups():
    random, group = np.random.default_rng(0), np.arange(900) % 300
    y = random.poisson(np.exp(0.5 + random.normal(size=300)[group]))
    found = frequencies(fit({"y": y, "g": group}, "y ~ 1 + (1 | g)", family="poisson", intervals="z"))
    assert ((found.lower <= found.observed) & (found.observed <= found.upper))[:10].all()


def test_compare_summary_and_json_give_a_term_of_the_zeros_one_p_value():
    frame = catches(50)
    full, reduced = (fit(frame, "y ~ x", family=ZINB, zeros=zeros) for zeros in ("z + t", "t"))
    p = compare_alike(full.fit, reduced.fit).test.p_calibrated
    assert p == pytest.approx(next(iter(zeros_tests(full.fit).values())).p_calibrated)
    listed = term_data(full)["zeros"][0]
    assert (listed["term"], listed["p_calibrated"]) == ("z", pytest.approx(p))
    corrected = full.fit.calibration.of_profile(3).apply(listed["statistic"])
    assert p == pytest.approx(stats.f.sf(corrected, 1, full.fit.calibration.df))
