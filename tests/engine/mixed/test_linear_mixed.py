"""Linear mixed models against the textbook's dense formulas and the closed forms of balanced designs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import engine
from engine.inference.comparison import compare_alike
from engine.inference.term_tests import drop_one
from engine.models.mixed.linear import products
from engine.problems import Refusal
from tests.engine.helpers import codes, fit, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def unbalanced(n=110):
    random = np.random.default_rng(4)
    g, h, k = random.integers([[9], [5], [2]], size=(3, n))
    x, w = random.uniform(0, 4, n), random.uniform(5, 20, n)
    effects = random.normal(size=(3, 9))
    y = x + effects[0, g] + x * effects[1, g] + effects[2, h] + random.normal(size=(9, 5))[g, h]
    return pd.DataFrame({"y": random.normal(y, 2 / np.sqrt(w)), "x": x, "w": w, "g": g, "h": h, "k": k})


def balanced(sd=2.0):
    """Six subjects of five rows, three of them in each treatment."""
    random, g = np.random.default_rng(2), np.repeat(np.arange(6), 5)
    return pd.DataFrame({"y": random.normal(random.normal(0, sd, 6)[g]), "g": g, "t": g % 2})


ROWS = unbalanced()
TERMS = [
    "(1 | g)",
    "(x | g)",
    "(x || g)",
    "(1 | g/h)",
    "(1 | g/h/k)",
    "(x | g) + (1 | h)",
    "(x | g) + (x | g:h)",
]


class Dense:
    """y ~ x with the random effects of a fit, by n-by-n matrices."""

    def __init__(self, found, frame=ROWS, covariances=None, variance=None):
        self.x, self.y = np.column_stack([np.ones(len(frame)), frame.x]), frame.y.to_numpy()
        self.between = np.zeros((len(frame), len(frame)))
        for each, own in zip(
            found.random, covariances or [e.root @ e.root.T for e in found.random], strict=True
        ):
            z = self.x[:, : len(own)]
            self.between += z @ own @ z.T * (each.codes == each.codes[:, None])
        self.v = self.between + np.diag((variance or found.mean.dispersion) / frame.w)
        self.inverse = np.linalg.inv(self.v)
        self.covariance = np.linalg.inv(self.x.T @ self.inverse @ self.x)
        self.beta = self.covariance @ self.x.T @ self.inverse @ self.y

    def log_likelihood(self, restricted):
        residuals = self.y - self.x @ self.beta
        squares = residuals @ self.inverse @ residuals + len(residuals) * np.log(2 * np.pi)
        return (
            restricted * np.linalg.slogdet(self.covariance)[1] - np.linalg.slogdet(self.v)[1] - squares
        ) / 2


@pytest.mark.parametrize("terms", TERMS)
@pytest.mark.parametrize("method", ["reml", "ml"])
def test_the_fit_is_the_maximum_of_the_dense_likelihood(terms, method):
    result = fit(ROWS, f"y ~ x + {terms}", weights="w", method=method)
    found, dense, restricted = result.fit, Dense(result.fit), method == "reml"
    assert_allclose(result.estimates.estimate, dense.beta, rtol=1e-8)
    assert_allclose(result.uncertainty.covariance, dense.covariance, rtol=1e-8)
    residuals = dense.y - dense.x @ dense.beta
    assert_allclose(found.mean.fitted, dense.x @ dense.beta + dense.between @ dense.inverse @ residuals)
    likeliest = fit(ROWS, f"y ~ x + {terms}", weights="w", method="ml").fit
    assert found.likelihood.maximum == pytest.approx(Dense(likeliest).log_likelihood(False), abs=1e-7)
    random = np.random.default_rng(0)
    for _ in range(10):
        moves = [np.eye(len(e.names)) + 1e-3 * random.normal(size=e.root.shape) for e in found.random]
        moves = [
            m if e.correlated else np.diag(m.diagonal()) for m, e in zip(moves, found.random, strict=True)
        ]
        nearby = [m @ e.root @ e.root.T @ m.T for m, e in zip(moves, found.random, strict=True)]
        assert (
            Dense(found, ROWS, nearby).log_likelihood(restricted) < dense.log_likelihood(restricted) + 1e-10
        )
    assert "not-converged" not in codes(result)


@pytest.mark.parametrize("terms", TERMS)
def test_the_search_for_large_problems_finds_the_same(terms, monkeypatch):
    small = fit(ROWS, f"y ~ x + {terms}")
    monkeypatch.setattr(products.Products, "small", False)
    monkeypatch.setattr(products, "CHUNK_CELLS", 64)
    large = fit(ROWS, f"y ~ x + {terms}")
    assert_allclose(large.estimates.se, small.estimates.se, rtol=2e-3)
    assert large.fit.likelihood.maximum == pytest.approx(small.fit.likelihood.maximum, abs=5e-3)
    assert_allclose(large.uncertainty.parameter_df, small.uncertainty.parameter_df, rtol=0.3)


@pytest.mark.parametrize("terms", ["(x | g) + (1 | h)", "(1 | g:h:k) + (x | g) + (1 | h)", "(1 | g/h/k)"])
def test_matrices_stored_as_half_give_the_same(terms, monkeypatch):
    whole = fit(ROWS, f"y ~ x + {terms}", weights="w")
    monkeypatch.setattr(products, "CHUNK_CELLS", 4)
    monkeypatch.setattr(products, "PANEL_ROWS", 3)
    lay_out = products._rest

    def filled(factors, shape, between, gram, data):
        rest = lay_out(factors, shape, between, gram, data)
        assert len(rest.parts) > 1
        return replace(rest, gram=gram, within=False)

    monkeypatch.setattr(products, "_rest", filled)
    half = fit(ROWS, f"y ~ x + {terms}", weights="w")
    assert half.fit.likelihood.maximum == pytest.approx(whole.fit.likelihood.maximum, abs=1e-8)
    assert_allclose(half.predictions(table(ROWS)).se, whole.predictions(table(ROWS)).se, rtol=1e-5)
    for ours, theirs in zip(half.fit.random, whole.fit.random, strict=True):
        assert_allclose(ours.mode_sds, theirs.mode_sds, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("terms", TERMS)
def test_predictions_have_hendersons_errors(terms):
    result = fit(ROWS, f"y ~ x + {terms}", weights="w")
    dense, known = Dense(result.fit), result.predictions(table(ROWS))
    smoother = dense.between @ dense.inverse
    left = dense.x - smoother @ dense.x
    variances = dense.between - smoother @ dense.between + left @ dense.covariance @ left.T
    assert_allclose(known.fit, result.fit.mean.fitted)
    assert_allclose(known.se**2, variances.diagonal(), rtol=1e-7)
    new = result.predictions(table(ROWS.assign(g=99, h=99)))
    assert_allclose(new.fit, dense.x @ dense.beta)
    least = stats.norm.ppf(0.975) * np.sqrt(dense.v.diagonal() + new.se**2)
    assert (least < new.predict_upper - new.fit).all() and (new.predict_upper - new.fit < 1.3 * least).all()


def test_a_treatment_of_whole_subjects_gets_the_t_test_of_their_means():
    frame = balanced()
    means = frame.groupby("g").mean()
    expected = stats.ttest_ind(means.y[means.t == 1], means.y[means.t == 0])
    result = fit(frame, "y ~ t + (1 | g)")
    assert result.uncertainty.parameter_df[1] == pytest.approx(4, rel=1e-4)
    test = compare_alike(result.fit, fit(frame, "y ~ 1 + (1 | g)").fit).test
    (dropped,) = drop_one(result.fit).values()
    assert_allclose([result.estimates.p[1], test.p_calibrated, dropped.f_p], expected.pvalue, rtol=1e-4)


def test_a_smaller_model_in_other_terms_gets_the_same_f():
    reduced = fit(ROWS, "y ~ I(x + k) + (1 | g)").fit
    tests = [
        compare_alike(fit(ROWS, f"y ~ {fixed} + (1 | g)").fit, reduced).test
        for fixed in ("x + k", "I(x + k) + k")
    ]
    assert_allclose(*[(test.f, test.f_p, test.df_denominator) for test in tests], rtol=1e-4)


def test_random_terms_are_tested_on_the_boundary():
    slopes, intercepts, plain = (fit(ROWS, f"y ~ x{terms}").fit for terms in ("+(x | h)", "+(1 | h)", ""))
    test = compare_alike(intercepts, plain).test
    assert test.p == pytest.approx(stats.chi2.sf(test.statistic, 1) / 2)
    test = compare_alike(slopes, intercepts).test
    assert test.p == pytest.approx(stats.chi2.sf(test.statistic, [1, 2]).mean())
    for other in ("y ~ x + (x | g)", "y ~ x + C(h)"):
        assert compare_alike(fit(ROWS, other).fit, intercepts).test is None


def test_the_limits_are_where_the_restricted_likelihood_has_fallen_by_the_cut_off():
    found = fit(ROWS, "y ~ x + (1 | g)", weights="w").fit
    best = Dense(found).log_likelihood(True)

    def rise(sd=None, sigma=None):
        def deviance(free):
            dense = Dense(found, ROWS, [np.array([[(sd or free) ** 2]])], (sigma or free) ** 2)
            return 2 * (best - dense.log_likelihood(True))

        return optimize.minimize_scalar(deviance, bounds=(0.1, 30)).fun

    cutoff = stats.chi2.ppf(0.9, 1)
    assert_allclose([rise(sd=end) for end in found.random[0].limits(0.9)[0]], cutoff * 25 / 24, rtol=1e-4)
    assert_allclose([rise(sigma=end) for end in found.sigma_limits(0.9)], cutoff * 325 / 324, rtol=1e-4)


def test_a_treatment_between_subjects_takes_a_degree_of_freedom_from_their_sd():
    frame = balanced(sd=1e3)  # the subjects' means are then as good as observed, with an exact interval
    (term,) = fit(frame, "y ~ t + (1 | g)").fit.random
    ((lower, upper),) = term.limits(0.95)
    assert np.diff(stats.chi2(4).cdf(4 * (term.sd[0] / [upper, lower]) ** 2)) == pytest.approx(0.95, abs=1e-3)


def test_a_variance_of_zero_is_a_result():
    frame = balanced()
    frame["y"] -= 0.99 * frame.groupby("g").y.transform("mean")
    result, plain = fit(frame, "y ~ t + (1 | g)"), fit(frame, "y ~ t")
    assert "at-bound" in codes(result) and "not-converged" not in codes(result)
    assert result.fit.random[0].sd[0] == 0
    assert_allclose(result.estimates.se, plain.estimates.se)
    ((lower, upper),) = result.fit.random[0].limits(0.95)
    assert lower == 0 < upper < 1


@pytest.mark.parametrize("sd", [1e2, 1e5])
def test_a_variance_far_above_the_residual_one_is_the_anova_estimate(sd):
    groups = (frame := balanced(sd)).groupby("g").y
    result = fit(frame, "y ~ 1 + (1 | g)")
    assert result.fit.mean.dispersion == pytest.approx(groups.var().mean(), rel=1e-4)
    assert result.fit.random[0].sd[0] ** 2 == pytest.approx(
        groups.mean().var() - groups.var().mean() / 5, 1e-4
    )
    assert "not-converged" not in codes(result)


def test_crossed_variances_far_above_the_residual_one_are_the_anova_estimates():
    random = np.random.default_rng(0)
    y = random.normal(random.normal(0, 1e5, (8, 1)) + random.normal(0, 1e4, 5))
    g, h = np.indices(y.shape).reshape(2, -1)
    result = fit(pd.DataFrame({"y": y.ravel(), "g": g, "h": h}), "y ~ 1 + (1 | g) + (1 | h)")
    expected = [y.mean(axis=axis).std(ddof=1) for axis in (1, 0)]
    assert_allclose([each.sd[0] for each in result.fit.random], expected, rtol=1e-2)
    assert "not-converged" not in codes(result)


def test_weights_by_x_take_numbered_groups_for_categories():
    by_x = fit(ROWS, "y ~ x + (1 | g)", weighting="1/x")
    assert_allclose(
        by_x.estimates.se, fit(ROWS.assign(w=1 / ROWS.x), "y ~ x + (1 | g)", weights="w").estimates.se
    )


def test_a_variance_of_zero_leaves_a_treatment_the_df_of_its_subjects():
    frame = balanced()
    frame["y"] -= 0.99 * frame.groupby("g").y.transform("mean")
    default, wald = (fit(frame, "y ~ t + (1 | g)", intervals=each) for each in (None, "wald"))
    assert {"at-bound", "adjusted-intervals"} <= set(codes(default))
    assert_allclose(default.uncertainty.parameter_df, 4, rtol=1e-3)
    assert_allclose(wald.uncertainty.parameter_df, 28)
    assert_allclose(default.estimates.se, wald.estimates.se)


def own_slopes(n_subjects):
    random, g, x = (
        np.random.default_rng(1),
        np.repeat(np.arange(n_subjects), 5),
        np.tile(np.arange(-2.0, 3), n_subjects),
    )
    level, slope = random.normal(0, 30, (2, n_subjects))[:, g]
    return pd.DataFrame({"y": random.normal(level + slope * x), "x": x, "t": g % 2, "g": g})


def test_a_treatment_that_is_adjusted_for_few_slopes_is_judged_as_in_an_analysis_of_covariance():
    frame = own_slopes(6)
    slopes, levels = np.polyfit(frame.x[:5], frame.y.to_numpy().reshape(6, 5).T, 1)
    exact = fit(pd.DataFrame({"y": levels, "x": slopes, "t": frame.t[::5].to_numpy()}), "y ~ x + t").estimates
    default, wald = (fit(frame, "y ~ x + t + (x | g)", intervals=each) for each in (None, "wald"))
    width, plain, right = (
        each.upper[2] - each.lower[2] for each in (default.estimates, wald.estimates, exact)
    )
    assert plain < 0.8 * right < right < width < 1.2 * right
    assert "adjusted-intervals" in codes(default) and "adjusted-intervals" not in codes(wald)
    assert_allclose(default.influence.leverage, wald.influence.leverage)


def test_a_slight_adjustment_is_not_made():
    default, wald = (fit(own_slopes(30), "y ~ x + t + (x | g)", intervals=each) for each in (None, "wald"))
    assert_allclose(default.estimates.lower, wald.estimates.lower, rtol=1e-12)


@pytest.mark.parametrize("terms", ["(x | g)", "(1 | g) + (1 | h)"])
def test_the_limits_of_a_large_fit_are_near_the_profile_ones(terms, monkeypatch):
    frame = own_slopes(200).assign(h=np.arange(1000) % 13)
    frame["y"] += np.random.default_rng(0).normal(0, 20, 13)[frame.h]

    def limits():
        found = fit(frame, f"y ~ x + {terms}").fit
        return np.vstack([*(each.limits(0.95) for each in found.random), found.sigma_limits(0.95)])

    profiled = limits()
    monkeypatch.setattr(products.Products, "small", False)
    assert (np.abs(limits() - profiled) < 0.1 * np.diff(profiled)).all()


def test_a_huge_response_has_the_same_variances_in_its_own_unit():
    plain, huge = (fit(ROWS.assign(y=ROWS.y * unit), "y ~ x + (x | g)").fit.random[0] for unit in (1, 1e200))
    assert_allclose(huge.sd / 1e200, plain.sd, rtol=1e-6)
    assert_allclose(huge.correlations, plain.correlations, rtol=1e-5)
    assert_allclose(huge.limits(0.95) / [[1e200], [1e200], [1]], plain.limits(0.95), rtol=1e-4)


def test_units_and_origin_change_nothing():
    first = fit(ROWS, text := "y ~ x + (x | g) + (1 | h)")
    second = fit(ROWS.assign(x=1e9 + 1e3 * ROWS.x, y=1e-6 * (ROWS.y + 1e5)), text)
    assert second.estimates.p[1] == pytest.approx(first.estimates.p[1], rel=1e-4)
    assert_allclose(
        second.fit.random[0].limits(0.95)[1] * 1e9, first.fit.random[0].limits(0.95)[1], rtol=1e-3
    )


def test_an_offset_and_an_aliased_term():
    result = fit(ROWS.assign(twice=2 * ROWS.x), "y ~ x + twice + (x | g)", offset="k")
    expected = fit(ROWS.assign(y=ROWS.y - ROWS.k), "y ~ x + (x | g)")
    assert_allclose(result.estimates.upper, [*expected.estimates.upper, np.nan], rtol=1e-6)
    assert_allclose(
        result.predictions(table(ROWS.assign(twice=2 * ROWS.x))).fit, expected.fit.mean.fitted + ROWS.k
    )


def test_holding_a_coefficient_at_zero_is_dropping_it():
    full, reduced = (fit(ROWS, f"y ~ {x} + (1 | g/h)", method="ml", weights="w").fit for x in ("x + k", "x"))
    refit = full.likelihood.hold({2: 0.0}, full.estimates.values)
    statistic = 2 * (full.likelihood.maximum - reduced.likelihood.maximum)
    assert (refit.deviance - full.likelihood.deviance) / full.estimates.scale == pytest.approx(
        statistic, 1e-5
    )
    assert_allclose(refit.values, [*reduced.estimates.values, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ x + (1 | one)", "only one level"),
        ("y ~ x + (1 | w)", "one row for each level"),
        ("y ~ x + (x | pair)", "too few for 2 effects"),
        ("y ~ C(g) + (1 | g)", "fixed terms already"),
        ("y ~ x + (1 | g) + (1 | twin)", "between the same groups"),
        ("y ~ x + (twin | g)", "constant within each level"),
        ("y ~ x + (one | g)", "constant in these rows"),
        ("twin ~ x + (1 | g)", "no scatter"),
        ("y ~ x + (1 | y)", "is the response"),
    ],
)
def test_terms_that_the_rows_cannot_determine_are_refused(text, message):
    frame = ROWS.assign(one=1, pair=np.arange(len(ROWS)) // 2, twin=ROWS.g**2)
    with pytest.raises(Refusal, match=message) as refusal:
        fit(frame, text)
    for remedy in refusal.value.remedies:
        assert engine.fit(table(frame), remedy.model).fit.sample.n == len(ROWS)


def test_too_many_crossed_levels_are_refused():
    rows = np.arange(24_000)
    frame = pd.DataFrame({"y": np.sin(rows), "a": rows // 4, "b": (rows + 2) // 4})
    with pytest.raises(Refusal, match="The limit is 5,000"):
        fit(frame, "y ~ 1 + (1 | a) + (1 | b)")
