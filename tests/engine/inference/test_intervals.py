import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

from engine.inference.inverse import invert
from engine.inference.prediction import extrapolated
from engine.inference.profile import joint_region
from tests.engine.helpers import fit, survey, table


@pytest.mark.parametrize("kind", ["hc0", "hc1", "hc2", "hc3"])
def test_robust_errors_match_statsmodels(kind):
    frame = survey()
    theirs = smf.wls("y ~ g + x", frame, weights=frame.w).fit(cov_type=kind.upper(), use_t=True)
    ours = fit(frame, "y ~ g + x", weights="w", covariance=kind)
    assert_allclose(ours.parameters()[["lower", "upper"]], theirs.conf_int())
    assert_allclose(ours.predict(table(frame[:5])).se, theirs.get_prediction(frame[:5]).se_mean)


def test_at_a_profile_limit_the_deviance_has_risen_by_the_cutoff():
    frame = survey(60)
    result = fit(frame, "hit ~ x + z", family="binomial")
    for limit in result.parameters().loc[1, ["lower", "upper"]]:
        held = smf.glm("hit ~ z", frame, family=sm.families.Binomial(), offset=limit * frame.x).fit()
        assert held.deviance - result.fit.likelihood.deviance == pytest.approx(
            stats.chi2.ppf(0.95, 1), abs=1e-5
        )


def test_for_least_squares_profiles_are_t_intervals_and_the_region_an_ellipse():
    frame = survey()
    result = fit(frame, "y ~ x + z", intervals="profile")
    assert_allclose(result.parameters()[["lower", "upper"]], smf.ols("y ~ x + z", frame).fit().conf_int())
    region, _ = joint_region(result.fit, [1, 2], result.uncertainty.joint_cutoff, 8)
    theirs = smf.ols("y ~ x + z", frame).fit()
    assert_allclose([theirs.f_test((np.eye(3)[1:], point)).pvalue for point in region], 0.05, rtol=1e-6)


def test_linear_predictions_match_statsmodels():
    frame = survey()
    theirs = smf.ols("y ~ x*g", frame).fit().get_prediction(frame[:6]).summary_frame(0.1)
    assert_allclose(fit(frame, "y ~ x*g", level=0.9).predict(table(frame[:6])).iloc[:, :6], theirs)


SIMULATIONS = {
    "gaussian": lambda rng, mean: rng.normal(mean, 2),
    "poisson": lambda rng, mean: rng.poisson(mean),
    "gamma": lambda rng, mean: rng.gamma(5, mean / 5),
    "inverse-gaussian": lambda rng, mean: rng.wald(mean, 60),
    "binomial": lambda rng, mean: rng.binomial(20, mean / 20),
}


@pytest.mark.parametrize("family", SIMULATIONS)
def test_intervals_cover_at_their_level(family):
    rng, draw = np.random.default_rng(7), SIMULATIONS[family]
    x = np.linspace(0, 1, 30)
    mean, new_mean = np.exp(1 + x), np.exp(1 + 1.3)
    trials = 20 if family == "binomial" else 1
    options = {"family": family, "link": "log", "trials": "m" if trials > 1 else None, "intervals": "wald"}
    hits, catches = [], []
    for _ in range(400):
        result = fit({"x": x, "y": draw(rng, mean), "m": 20}, "y ~ x", **options)
        found = result.predictions(table(x=[1.3], m=[20]))
        fresh = draw(rng, np.full(200, new_mean)) / trials
        hits.append(found.lower[0] <= new_mean / trials <= found.upper[0])
        catches.append(np.mean((found.predict_lower <= fresh) & (fresh <= found.predict_upper)))
    assert 0.92 <= np.mean(hits) <= 0.98
    assert 0.935 <= np.mean(catches) <= (0.985 if family in ("poisson", "binomial") else 0.965)


@pytest.mark.parametrize("mean", [0.05, 3, 400, 1e6])
def test_count_limits_are_quantiles_of_the_mixture(mean):
    rng = np.random.default_rng(0)
    result = fit({"y": rng.poisson(mean, 200)}, "y ~ 1", family="poisson")
    found, (estimate, se) = result.predictions(table(x=[0])), result.parameters().loc[0, ["estimate", "se"]]
    means = np.exp(estimate + se * stats.norm.ppf((np.arange(4000) + 0.5) / 4000))
    for limit, probability in ((found.predict_lower[0], 0.025), (found.predict_upper[0], 0.975)):
        assert limit == round(limit)
        assert (
            stats.poisson.cdf(limit - 1, means).mean() < probability <= stats.poisson.cdf(limit, means).mean()
        )


def test_limits_that_do_not_exist_are_absent():
    frame, new = survey(), table(x=[2.0])
    for text, options in (
        ("y ~ x", {"weights": "w"}),
        ("hit ~ x", {"family": "binomial"}),
        ("count ~ x", {"family": "quasipoisson"}),
    ):
        found = fit(frame, text, **options).predict(new)
        assert found.predict_upper.isna().all() and found.upper.notna().all()


def test_extrapolation_sees_combinations():
    x = np.linspace(0, 1, 30)
    result = fit({"a": x, "b": x + 0.05 * np.sin(40 * x), "y": np.cos(9 * x)}, "y ~ a + b")
    assert list(extrapolated(result.fit, table(a=[0.5, 0.1, 2], b=[0.5, 0.9, 2]))) == [False, True, True]


def test_an_empty_cell_of_an_interaction_is_extrapolation():
    frame = survey().query("g != 'b' or h != 'q'")
    assert list(extrapolated(fit(frame, "y ~ g*h").fit, table(g=["b", "b"], h=["q", "r"]))) == [True, False]


def test_inverse_prediction_stays_on_the_branch_of_the_data():
    x = np.linspace(1, 20, 12)
    result = fit({"x": x, "y": 10 * x / (3 + x) + np.resize([0.05, -0.05], 12)}, "y = a*x/(b + x)")
    beyond, above = (invert(lambda x: result.predictions(table(x=x)), y, 1, 20) for y in (9, 15))
    assert beyond[0].x == pytest.approx(27, rel=0.05)
    assert above == []  # the equation has 15 at x = -9, past its pole


def test_inverse_prediction_is_fiellers_interval():
    frame = survey(30)
    result, theirs = fit(frame, "y ~ x"), smf.ols("y ~ x", frame).fit()
    (found,) = invert(lambda x: result.predictions(table(x=x)), 3.0, 1, 5)
    (a, b), covariance, t2 = theirs.params, theirs.cov_params().to_numpy(), stats.t.ppf(0.975, 28) ** 2
    quadratic = [
        b * b - t2 * covariance[1, 1],
        2 * (b * (a - 3) - t2 * covariance[0, 1]),
        (a - 3) ** 2 - t2 * (covariance[0, 0] + theirs.scale),
    ]
    assert_allclose(
        [found.x, *found.observation_interval], [(3 - a) / b, *np.sort(np.roots(quadratic))], rtol=1e-8
    )
