import mpmath
import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from engine.problems import Refusal
from tests.engine.helpers import codes, fit, survey


def exact_least_squares(columns, y):
    """Estimates and standard errors in 80-digit arithmetic."""
    with mpmath.workdps(80):
        x, y = mpmath.matrix(columns).T, mpmath.matrix(list(y))
        inverse = (x.T * x) ** -1
        estimates = inverse * (x.T * y)
        variance = mpmath.norm(y - x * estimates) ** 2 / (x.rows - x.cols)
        return np.array(
            [[float(estimates[j]), float(mpmath.sqrt(variance * inverse[j, j]))] for j in range(x.cols)]
        ).T


@pytest.mark.parametrize("n", [120, 9000])
@pytest.mark.parametrize("right", ["x + z", "x*g + h", "g*h", "h + h:x", "x:g", "g - 1 + z", "I(x**2) + x*z"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_matches_statsmodels(right, weights, n):
    frame = survey(n)
    ours = fit(frame, f"y ~ {right}", weights=weights)
    theirs = smf.wls(f"y ~ {right}", frame, weights=frame.w if weights else 1.0).fit()
    parameters = ours.parameters()
    assert_allclose(np.sort(parameters.estimate), np.sort(theirs.params), rtol=1e-8)
    assert_allclose(np.sort(parameters.se), np.sort(theirs.bse), rtol=1e-9)
    assert ours.fit.likelihood.maximum == pytest.approx(theirs.llf)
    assert_allclose(
        ours.rows().leverage, (theirs.model.wexog * theirs.model.pinv_wexog.T).sum(axis=1), rtol=1e-8
    )


@pytest.mark.parametrize(
    ("low", "high", "degree"), [(-9, -3, 10), (1990, 2020, 5), (1.7e9, 1.7003e9, 4), (0, 1e-6, 6)]
)
def test_polynomials_have_twelve_digits(low, high, degree):
    rng = np.random.default_rng(degree)
    x = rng.uniform(low, high, 60)
    y = np.sin(7 * (x - low) / (high - low)) + rng.normal(0, 0.01, 60)
    with mpmath.workdps(80):
        expected = exact_least_squares([[mpmath.mpf(v) ** k for v in x] for k in range(degree + 1)], y)
    found = fit({"x": x, "y": y}, f"y ~ poly(x, {degree})").parameters()
    assert_allclose([found.estimate, found.se], expected, rtol=1e-12)


def test_large_residuals_do_not_cost_digits():
    x = np.arange(21.0)
    basis = np.linalg.qr(np.vander(x - 10, 8, increasing=True))[0]
    y = sum(x**k for k in range(6)) + np.round(1e8 * basis[:, 7])
    expected = exact_least_squares([list(x**k) for k in range(6)], y)
    assert_allclose(fit({"x": x, "y": y}, "y ~ poly(x, 5)").parameters().estimate, expected[0], rtol=1e-13)


@pytest.mark.parametrize("n", [50, 40_000])
def test_nearly_collinear_columns_are_as_accurate_as_qr(n):
    rng = np.random.default_rng(3)
    a, b, noise = rng.normal(size=(3, n))
    close = a + 1e-7 * b
    result = fit({"a": a, "close": close, "gap": close - a, "y": a + noise}, "y ~ a + close")
    stable = fit({"a": a, "gap": close - a, "y": a + noise}, "y ~ a + gap")
    assert "aliased" not in codes(result)
    assert_allclose(
        result.parameters().iloc[2, 1:3].tolist(), stable.parameters().iloc[2, 1:3].tolist(), rtol=1e-6
    )


@pytest.mark.parametrize("n", [120, 9000])
@pytest.mark.parametrize(
    ("right", "without", "aliased"),
    [
        ("x + z + total + w", "x + z + w", ["total"]),
        ("x + double + w + double:w", "x + w + double:w", ["double"]),
        ("constant + x", "x", ["constant"]),
        ("h + x + is_q", "h + x", ["is_q"]),
    ],
)
def test_the_later_of_collinear_columns_is_aliased(right, without, aliased, n):
    frame = survey(n)
    frame = frame.assign(total=frame.x + frame.z, double=2 * frame.x + 1, is_q=(frame.h == "q") * 1.0)
    frame["constant"] = np.resize([0.3, 0.1 + 0.2], n)
    found = fit(frame, f"y ~ {right}").parameters()
    assert list(found.name[found.estimate.isna()]) == aliased
    assert_allclose(found.dropna().estimate, fit(frame, f"y ~ {without}").parameters().estimate, rtol=1e-8)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("options", [{}, {"family": "gamma"}, {"family": "gamma", "link": "inverse"}])
def test_units_and_row_order_change_only_the_units(seed, options):
    frame, rng = survey(seed=seed), np.random.default_rng(seed)
    x_unit, y_unit = 10.0 ** rng.integers(-12, 13, 2)
    moved = frame.assign(x=frame.x * x_unit, size=frame["size"] * y_unit).sample(frac=1, random_state=seed)
    before, after = (fit(rows, "size ~ x*g + z", intervals="wald", **options) for rows in (frame, moved))
    assert_allclose(after.parameters().p[1:], before.parameters().p[1:], rtol=1e-7)
    assert_allclose(after.rows().fitted, before.rows().fitted.to_numpy()[moved.index] * y_unit, rtol=1e-8)
    assert_allclose(after.rows().cooks, before.rows().cooks.to_numpy()[moved.index], rtol=1e-6)


def test_rows_keep_their_numbers_through_gaps_and_zero_weights():
    frame = survey(10)
    frame.loc[2, "x"], frame.loc[5, "w"] = np.nan, 0
    result = fit(frame, "y ~ x", weights="w")
    assert list(result.rows().index) == [1, 2, 4, 5, 7, 8, 9, 10]
    assert (result.fit.sample.n_dropped, result.fit.df_residual) == (1, 6)


def test_reference_level():
    frame = survey()
    found = fit(frame, "y ~ g", reference="g=b").parameters()
    means = frame.groupby("g").y.mean()
    assert list(found.name) == ["Intercept", "g[a]", "g[c]"]
    assert_allclose(found.estimate, [means.b, means.a - means.b, means.c - means.b])


def test_an_exact_fit_says_so():
    assert "exact-fit" in codes(fit({"x": [1, 2, 3, 4], "y": [0.3, 0.5, 0.7, 0.9]}, "y ~ x"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y ~ X", "Did you mean “x”"),
        ("g ~ x", "holds text"),
        ("y ~ x + id", "ID column"),
        ("y ~ x + same", "every row"),
        ("y ~ log(count)", "infinite"),
        ("y ~ y", "response"),
    ],
)
def test_refusals_name_the_cause(text, words):
    frame = survey().assign(id=[f"s{i}" for i in range(120)], same="a")
    with pytest.raises(Refusal, match=words):
        fit(frame, text)


def test_levels_are_in_the_order_that_r_gives_but_for_their_numbers():
    levels = ("_x", "<1l", "1-1.5l", ">2l", "a", "a b", "A-c", "ab", "B")
    names = fit({"g": sorted(levels) * 2, "y": range(18)}, "y ~ g - 1").parameters().name
    assert list(names) == [f"g[{level}]" for level in levels]
