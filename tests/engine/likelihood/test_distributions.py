"""The distributions' functions and their fits, against SciPy and closed forms."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_hess3

import engine
from engine.cli import run
from engine.models.distributions.library import DISTRIBUTION_BY_NAME, DISTRIBUTIONS, FITTED
from tests.engine.helpers import codes, fit

SCIPY = {
    "normal": stats.norm,
    "generalized-normal": stats.gennorm,
    "laplace": stats.laplace,
    "student-t": stats.t,
    "lognormal": lambda meanlog, sdlog: stats.lognorm(sdlog, scale=np.exp(meanlog)),
    "gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "exponential": lambda scale: stats.expon(scale=scale),
    "poisson": stats.poisson,
    "chi-squared": stats.chi2,
    "t": stats.t,
    "f": stats.f,
    "binomial": stats.binom,
}
TRUE = {
    "normal": (3, 2),
    "generalized-normal": (3, 1, 2),
    "laplace": (1, 2),
    "student-t": (3, 1, 2),
    "lognormal": (1, 0.6),
    "gamma": (2.5, 3),
    "weibull": (1.7, 3),
    "exponential": (3,),
    "poisson": (6.5,),
    "chi-squared": (7,),
    "t": (4,),
    "f": (3, 11),
    "binomial": (20, 0.35),
}
SMOOTH = [each.name for each in FITTED if each.name != "laplace"]


def sample(name, n=150, seed=1):
    return SCIPY[name](*TRUE[name]).rvs(n, random_state=seed).astype(float)


def height(name, x, values):
    frozen = SCIPY[name](*values)
    return (frozen.logpmf(x) if name == "poisson" else frozen.logpdf(x)).sum()


def fitted(name, x, **options):
    return fit({"x": x}, "x", distribution=name, **options)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=lambda each: each.name)
def test_functions_agree_with_scipy(distribution):
    values, shares = TRUE[distribution.name], np.array([1e-9, 0.01, 0.3, 0.5, 0.9, 1 - 1e-6])
    frozen = SCIPY[distribution.name](*values)
    x = np.append(frozen.ppf(shares), [-3.0, 2.5, 40.0])
    density = frozen.pmf(x) if distribution.discrete else frozen.pdf(x)
    assert distribution.density(x, *values) == pytest.approx(density, rel=1e-9, abs=0)
    assert distribution.probability(x, *values) == pytest.approx(frozen.cdf(x), rel=1e-8, abs=1e-15)
    assert distribution.probability(x, *values, upper=True) == pytest.approx(frozen.sf(x), rel=1e-8, abs=0)
    assert distribution.quantile(shares, *values) == pytest.approx(frozen.ppf(shares), rel=1e-7)
    drawn = np.sort(distribution.draw(np.random.default_rng(0), 5000, *values))
    assert np.searchsorted(drawn, x, "right") / 5000 == pytest.approx(frozen.cdf(x), abs=0.025)


@pytest.mark.parametrize("name", SMOOTH)
def test_estimates_maximize_the_likelihood_and_errors_are_its_curvature(name):
    x = sample(name)
    result = fitted(name, x)
    found = optimize.minimize(
        lambda values: -height(name, x, values), TRUE[name], method="Nelder-Mead", options={"xatol": 1e-6}
    )
    assert result.estimates.estimate == pytest.approx(found.x, rel=1e-5)
    assert result.fit.likelihood.maximum == pytest.approx(-found.fun, abs=1e-8)
    information = -approx_hess3(found.x, lambda values: height(name, x, values))
    assert result.estimates.se == pytest.approx(np.sqrt(np.linalg.inv(information).diagonal()), rel=1e-4)


@pytest.mark.parametrize("name", ["gamma", "student-t", "generalized-normal"])
def test_the_shape_interval_ends_where_the_profile_meets_the_cut_off(name):
    x = sample(name, 80)
    result = fitted(name, x)
    for end in (result.estimates.lower[0], result.estimates.upper[0]):
        rest = optimize.minimize(
            lambda values, end=end: -height(name, x, [end, *values]),
            result.estimates.estimate[1:],
            method="Nelder-Mead",
        )
        assert 2 * (result.fit.likelihood.maximum + rest.fun) == pytest.approx(
            result.uncertainty.cutoff(0) ** 2, abs=2e-3
        )


def test_laplace_is_the_median_and_the_mean_distance():
    x = sample("laplace", 40)
    distance = np.abs(x - np.median(x)).mean()
    estimates = fitted("laplace", x).estimates
    assert estimates.estimate == pytest.approx([np.median(x), distance])
    assert estimates.se == pytest.approx([distance / np.sqrt(40)] * 2)


@pytest.mark.parametrize("name", ["normal", "generalized-normal", "student-t", "gamma", "weibull"])
@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_units_do_not_matter(name, unit):
    x = sample(name)
    plain, scaled = fitted(name, x), fitted(name, x * unit)
    factors = [1 if each in ("shape", "df") else unit for each in plain.estimates.name]
    for column in ("estimate", "se", "lower"):
        assert getattr(scaled.estimates, column) / factors == pytest.approx(getattr(plain.estimates, column))


def test_light_tails_send_df_to_infinity():
    x = np.random.default_rng(0).uniform(size=60)
    result = fitted("student-t", x)
    assert np.isnan(result.estimates.estimate[0]) and "at-bound" in codes(result)
    assert 2 < result.estimates.lower[0] < 100 and result.estimates.upper[0] == np.inf
    assert result.estimates.estimate[1:] == pytest.approx([x.mean(), x.std()])


def test_a_shape_below_one_puts_the_location_on_the_best_row():
    x = stats.gennorm.rvs(0.6, size=200, random_state=3)
    result = fitted("generalized-normal", x)
    shape, location, _ = result.estimates.estimate
    assert shape < 1 and "not-smooth" in codes(result)
    assert location == pytest.approx(min(x, key=lambda middle: (np.abs(x - middle) ** shape).sum()))
    assert result.fit.likelihood.maximum >= height("generalized-normal", x, stats.gennorm.fit(x))


@pytest.mark.parametrize("name", ["student-t", "generalized-normal"])
def test_ties_do_not_pass_for_an_infinite_likelihood(name):
    x = np.append(np.ones(70), np.random.default_rng(0).normal(1, 1, 30))
    result = fitted(name, x)
    assert "at-bound" in codes(result) and result.estimates.estimate[-1] > 0.05


@pytest.mark.parametrize(
    ("name", "x", "words"),
    [
        ("gamma", [1, 2, 0, 4], "above zero .row 3"),
        ("poisson", [1, 2.5, 3], "whole numbers .row 2"),
        ("normal", [2, 2, 2], "no spread"),
        ("best", [2, 2, 2], "no spread"),
        ("student-t", [1, 2, 4], "3 rows cannot"),
        ("normal", ["a", "b", "c"], "holds text"),
        ("weibul", [1, 2, 4], "Did you mean"),
    ],
)
def test_refusals(name, x, words):
    with pytest.raises(engine.Refusal, match=words):
        fitted(name, x)


def test_the_command_ranks_by_aic_and_keeps_counts_apart(tmp_path, capsys):
    x = sample("poisson")
    x[:2] = 0, np.nan
    pd.DataFrame({"row": range(len(x)), "my count": x}).to_csv(path := tmp_path / "counts.csv", index=False)
    assert run(["distribution", str(path), "my count", "--json"]) == 0
    data = json.loads(capsys.readouterr().out)
    fits = {each["name"]: each for each in data["fits"]}
    aic = [each["aic"] for each in data["fits"][:-1]]
    assert data["n"] == 149 and aic == sorted(aic) and data["fits"][-1]["name"] == "poisson"
    assert {each["name"] for each in data["not_fitted"]} == {"lognormal", "gamma", "weibull"}
    assert fits["normal"]["unbiased_sd"] == pytest.approx(np.nanstd(x, ddof=1))
    test = fits["generalized-normal"]["comparison"]
    ratio = 2 * (fits["generalized-normal"]["log_likelihood"] - fits["normal"]["log_likelihood"])
    assert (test["statistic"], test["p"]) == pytest.approx((ratio, stats.chi2.sf(ratio, 1)))
    assert run(["distribution", str(path), "my count"]) == 0
    assert "Unbiased SD" in capsys.readouterr().out
    assert run(["distribution", str(path), "my count", "--distribution", "gamma"]) == 2


def test_a_flat_top_keeps_its_quantiles():
    flat, shares = DISTRIBUTION_BY_NAME["generalized-normal"], np.array([0.2, 0.4999, 0.7])
    assert flat.quantile(shares, 1e4, 0, 1) == pytest.approx(2 * shares - 1, rel=1e-3)
    assert flat.probability(2 * shares - 1, 1e4, 0, 1) == pytest.approx(shares, rel=1e-3)
