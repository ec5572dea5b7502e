import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from engine.models.families import FAMILIES
from engine.models.glm.deviance import Deviance
from engine.problems import Refusal
from tests.engine.helpers import codes, fit, survey

LINKS = sm.families.links
THEIR_LINKS = {
    "identity": LINKS.Identity,
    "log": LINKS.Log,
    "inverse": LINKS.InversePower,
    "inverse-squared": LINKS.InverseSquared,
    "sqrt": LINKS.Sqrt,
    "logit": LINKS.Logit,
    "probit": LINKS.Probit,
    "cloglog": LINKS.CLogLog,
}
THEIR_FAMILIES = {
    "gaussian": (sm.families.Gaussian, "size"),
    "binomial": (sm.families.Binomial, "hit"),
    "poisson": (sm.families.Poisson, "count"),
    "gamma": (sm.families.Gamma, "size"),
    "inverse-gaussian": (sm.families.InverseGaussian, "size"),
}
PAIRS = [(family.name, link) for family in FAMILIES if family.name in THEIR_FAMILIES for link in family.links]


@pytest.mark.filterwarnings("ignore:The .* link")
@pytest.mark.parametrize(("family", "link"), PAIRS)
def test_every_pair_matches_statsmodels(family, link):
    frame, (kind, response) = survey(300), THEIR_FAMILIES[family]
    ours = fit(frame, f"{response} ~ g + x", family=family, link=link, weights="w", intervals="wald")
    found = ours.parameters()
    model = smf.glm(
        f"{response} ~ g + x", frame, family=kind(THEIR_LINKS[link](), check_link=False), var_weights=frame.w
    )
    theirs = model.fit(start_params=found.estimate.to_numpy() * 0.99, tol_criterion="params", tol=1e-12)
    assert_allclose([found.estimate, found.se], [theirs.params, theirs.bse], rtol=1e-7)
    assert_allclose(
        [ours.fit.likelihood.deviance, ours.fit.likelihood.null_deviance()],
        [theirs.deviance, theirs.null_deviance],
    )


def test_many_rows_and_a_coded_category_match_statsmodels():
    frame = survey(100_000)
    found = fit(frame, "count ~ h + x", family="poisson", offset="log(w)").parameters()
    theirs = smf.poisson("count ~ h + x", frame, offset=np.log(frame.w)).fit(disp=0, tol=1e-12)
    assert_allclose([found.estimate, found.se], [theirs.params, theirs.bse], rtol=1e-7)


@pytest.mark.parametrize("text", ["y ~ x + z", "y ~ g + x"])
@pytest.mark.parametrize("shift", [0, -6])
def test_a_start_from_a_sample_leaves_no_trace(text, shift):
    """Sorted rows, rare events and a level of 40 rows, all of which a careless sample would get wrong."""
    rng, n = np.random.default_rng(4), 120_000
    frame = pd.DataFrame({"x": np.sort(rng.normal(size=n)), "z": rng.standard_t(3, n)})
    frame["g"] = np.where(np.arange(n) % 3000, rng.choice(list("abcde"), n), "rare")
    frame["y"] = rng.binomial(1, stats.logistic.cdf(frame.x + np.where(frame.g == "rare", 1, shift)))
    ours, theirs = fit(frame, text, family="binomial"), smf.logit(text, frame).fit(disp=0, tol=1e-12)
    assert_allclose(ours.parameters().estimate, theirs.params, rtol=1e-8, atol=1e-10)
    assert_allclose(ours.parameters().se, theirs.bse, rtol=1e-6)
    assert_allclose(ours.rows().fitted, theirs.predict(), rtol=1e-8)
    assert ours.fit.likelihood.maximum == pytest.approx(theirs.llf, abs=1e-7)


def test_negative_binomial_matches_statsmodels():
    frame = survey(300)
    ours = fit(frame, "clumped ~ g + x", family="negative-binomial", intervals="wald")
    theirs = smf.negativebinomial("clumped ~ g + x", frame).fit(method="newton", disp=0, tol=1e-12)
    assert_allclose([*ours.parameters().estimate, 1 / ours.fit.theta], theirs.params, rtol=1e-7)
    assert ours.fit.likelihood.maximum == pytest.approx(theirs.llf)


def test_even_counts_give_an_infinite_theta_and_the_poisson_fit():
    rows = {"x": range(12), "y": [4, 5, 5, 5, 6, 6, 6, 7, 7, 8, 8, 8]}
    result = fit(rows, "y ~ x", family="negative-binomial")
    assert result.fit.theta == np.inf
    assert_allclose(result.parameters().se, fit(rows, "y ~ x", family="poisson").parameters().se)


def test_an_absurd_offset_gives_a_verdict_and_no_crash():
    rows = {"x": [1, 2, 3, 4, 5, 6], "y": [0, 3, 1, 9, 2, 14], "t": [90, -160, 30, -70, 200, 10]}
    with np.errstate(all="ignore"):
        assert fit(rows, "y ~ x", family="negative-binomial", offset="t").fit.theta > 0
    with pytest.raises(Refusal, match="offset is too large"):
        fit(rows, "y ~ x", family="poisson", offset="1e300*t")


def test_likelihoods_are_maximal_and_keep_their_constants():
    frame = survey()
    gamma = fit(frame, "size ~ x", family="gamma", weights="w")
    mean = gamma.rows().fitted.to_numpy()
    best = optimize.minimize_scalar(
        lambda k: -stats.gamma.logpdf(frame["size"], k * frame.w, scale=mean / (k * frame.w)).sum(),
        bounds=(1, 50),
    )
    assert gamma.fit.likelihood.maximum == pytest.approx(-best.fun, abs=1e-7)
    binomial = fit(frame, "hits ~ x", family="binomial", trials="m")
    expected = stats.binom.logpmf(frame.hits, frame.m, binomial.rows().fitted).sum()
    assert binomial.fit.likelihood.maximum == pytest.approx(expected)


def is_separable(design, y):
    """By linear programming: is there a direction that moves every row towards its outcome?"""
    signed = design * (2 * y - 1)[:, None]
    return -optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(len(y)), bounds=(-1, 1)).fun > 1e-7


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_separation_is_found_exactly_when_the_data_have_it(link):
    verdicts = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        n = rng.integers(8, 40)
        a, b, c = rng.normal(size=n).round(seed % 3), rng.normal(size=n), np.arange(n) % 4 == 0
        y = rng.binomial(1, stats.logistic.cdf(rng.uniform(1, 4) * a + b + c))
        found = codes(
            fit(
                {"a": a * 10.0 ** (seed % 7), "b": b + 100, "c": c, "y": y},
                "y ~ a + b + c",
                family="binomial",
                link=link,
            )
        )
        verdicts.append(is_separable(np.column_stack([np.ones(n), a, b, c]), y))
        assert ("separation" in found, "not-converged" in found) == (verdicts[-1], False), seed
    assert 10 < sum(verdicts) < 50


def test_only_runaway_estimates_are_withheld():
    rows = {"g": [*"aaaabbbbcccc"], "y": [1, 2, 3, 2, 0, 0, 0, 0, 5, 4, 6, 5]}
    found = fit(rows, "y ~ g", family="poisson").parameters()
    assert_allclose(found.estimate, [np.log(2), np.nan, np.log(2.5)], rtol=1e-7)
    assert_allclose(found.se, np.sqrt([1 / 8, np.nan, 1 / 8 + 1 / 20]), rtol=1e-6)
    # With no events in b, the deviance rises by 16 log(1 + exp(beta)).
    assert_allclose(
        found.loc[1, ["lower", "upper"]].tolist(), [-np.inf, np.log(np.expm1(3.841459 / 16))], rtol=1e-5
    )


def test_a_maximum_on_the_edge_is_reached_and_named():
    x, y = np.arange(8.0), np.array([0, 0, 0, 1, 3, 6, 7, 11])
    result = fit({"x": x, "y": y}, "y ~ x", family="poisson", link="identity")
    assert codes(result) >= {"at-bound"} and "not-converged" not in codes(result)
    assert_allclose(result.parameters().estimate, [0, y.sum() / x.sum()], atol=1e-7)


def test_a_start_is_found_without_an_intercept():
    rng = np.random.default_rng(2)
    a = rng.uniform(0.01, 5, 60)
    b = a * rng.uniform(-0.99, 0.99, 60)
    y = rng.poisson(a + b)
    result = fit(
        {"a": a, "b": b, "y": y}, "y ~ a + b - 1", family="poisson", link="identity", intervals="wald"
    )
    assert result.fit.likelihood.maximum >= stats.poisson.logpmf(y, a + b).sum()


def test_a_text_response_models_the_later_label_unless_told():
    rows = {"y": ["no", "yes", "yes", "yes"]}
    assert fit(rows, "y ~ 1", family="binomial").parameters().estimate[0] == pytest.approx(np.log(3))
    assert fit(rows, "y ~ 1", family="binomial", event="no").parameters().estimate[0] == pytest.approx(
        -np.log(3)
    )


def test_overdispersion_is_noticed_and_its_remedy_cures_it():
    frame = survey()
    assert "overdispersion" not in codes(fit(frame, "count ~ x + g", family="poisson"))
    notice = next(
        n for n in fit(frame, "clumped ~ x", family="poisson").notices if n.code == "overdispersion"
    )
    assert notice.remedies[0].model.family == "negative-binomial" and notice.serious
    robust = fit(frame, "clumped ~ x", family="poisson", covariance="hc3").notices
    assert [each.serious for each in robust if each.code == "overdispersion"] == [False]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("y ~ x", {"family": "gamma"}, "“y” must be above zero.*rows"),
        ("hits ~ x", {"family": "binomial"}, "between 0 and 1"),
        ("m ~ x", {"family": "binomial", "trials": "hits"}, "between 0 and “hits”"),
        ("g ~ x", {"family": "binomial"}, "exactly two values"),
        ("count ~ x", {"family": "poisson", "link": "logit"}, "takes the links"),
    ],
)
def test_refusals_name_the_cause(text, options, words):
    with pytest.raises(Refusal, match=words):
        fit(survey(), text, **options)


def test_under_separation_a_parameter_that_can_take_any_value_has_no_limits():
    rows = {"g": list("abc") * 12, "h": ["u"] * 9 + ["v"] * 27, "y": [1] * 9 + [0, 1, 0, 0] * 6 + [1, 0, 1]}
    found = fit(rows, "y ~ g*h", family="binomial").parameters().set_index("name")
    free = found.loc[["g[b]", "g[c]", "g[b]:h[v]", "g[c]:h[v]"]]
    assert (free.lower == -np.inf).all() and (free.upper == np.inf).all()
    assert found.lower["h[v]"] == -np.inf and found.upper["h[v]"] < 0


def least_deviance(columns, y, offset, family):
    def deviance(coefficients):
        predictor = columns @ coefficients + offset
        if family == "binomial":
            return np.sum(np.logaddexp(0, predictor) - y * predictor), (
                special.expit(predictor) - y
            ) @ columns
        mean = np.exp(predictor.clip(max=6))  # continued as a line, so that BFGS meets no overflow
        return np.sum(mean * (1 + (predictor - 6).clip(0)) - y * predictor), (mean - y) @ columns

    start = np.linalg.lstsq(columns, -offset)[0]
    return 2 * optimize.minimize(deviance, start, jac=True, options={"gtol": 1e-8}).fun


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("seed", range(6))
def test_under_separation_each_limit_is_open_or_meets_the_cut_off(family, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"g": list("abc") * 12, "h": ["u"] * 12 + ["v"] * 24})
    y = rng.integers(0, 2 if family == "binomial" else 4, 36) * (rows.g != "abc"[seed % 3])
    found = fit(rows.assign(y=y), "y ~ g*h", family=family, intervals="profile").parameters()
    columns, y = smf.ols("y ~ g*h", rows.assign(y=y)).exog, y.to_numpy()
    least = least_deviance(columns, y, np.zeros(36), family)
    for index, row in found.iterrows():
        for limit in (row.lower, row.upper):
            offset = columns[:, index] * np.clip(limit, -60, 60)
            rise = least_deviance(np.delete(columns, index, 1), y, offset, family) - least
            assert rise == pytest.approx(3.841 * np.isfinite(limit), abs=0.05), (row["name"], limit)


def wide_rows():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({f"x{index}": rng.normal(size=13_000) for index in range(40)})
    return frame, frame.to_numpy() @ rng.normal(0, 0.15, 40), rng


def wide_fit(frame, family):
    text = "y ~ " + " + ".join(frame.columns.drop("y"))
    return fit(frame, text, family=family, intervals="wald")


def test_a_wide_fit_needs_the_information_only_at_its_end(monkeypatch):
    frame, mean, rng = wide_rows()
    y, exact, at = rng.poisson(np.exp(mean)), [], Deviance.at

    def counting(self, coefficients, expected=False, assumed=None):
        exact.append(assumed is None)
        return at(self, coefficients, expected, assumed)

    monkeypatch.setattr(Deviance, "at", counting)
    found = wide_fit(frame.assign(y=y), "poisson").estimates
    expected = sm.Poisson(y, sm.add_constant(frame)).fit(disp=0)
    assert_allclose([found.estimate, found.se], [expected.params, expected.bse], rtol=1e-6)
    assert sum(exact) == 1


@pytest.mark.parametrize("outcome", [0, 1])
def test_a_wide_fit_notices_separation(outcome):
    frame, mean, rng = wide_rows()
    y = rng.binomial(1, 1 / (1 + np.exp(4 - mean)))
    flag = np.isin(np.arange(len(y)), np.flatnonzero(y == outcome)[:2])
    found = wide_fit(frame.assign(flag=1.0 * flag, y=y), "binomial").fit
    assert found.separated and list(found.estimates.remarks) == [41]
