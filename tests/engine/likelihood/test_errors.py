"""Linear models and curves with errors that are not normal."""

import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, sparse, stats

import engine
from engine.cli import run
from engine.inference.comparison import compare
from engine.numerics.least_absolute_deviations import least_absolute
from tests.engine.helpers import codes, fit, survey, table

DENSITIES = {"student-t": stats.t, "generalized-normal": stats.gennorm}


@pytest.fixture(scope="module")
def frame():
    frame, rng = survey(150), np.random.default_rng(5)
    return frame.assign(
        y=2 + 1.5 * frame.x + (frame.g == "b") + rng.standard_t(5, 150) / np.sqrt(frame.w),
        decay=5 * np.exp(-0.5 * frame.x) + 0.05 * rng.standard_t(6, 150),
    )


def least_distance(columns, y):
    """By linear programming, in its dual form."""
    return -optimize.linprog(
        -y, A_eq=sparse.csr_array(columns), b_eq=np.zeros(len(columns)), bounds=(-1, 1)
    ).fun


def test_laplace_errors_are_median_regression(frame):
    ours = fit(frame, "y ~ x + z", errors="laplace", intervals="wald")
    theirs = smf.quantreg("y ~ x + z", frame).fit(0.5, p_tol=1e-10, max_iter=5000)
    assert ours.estimates.estimate == pytest.approx(theirs.params.to_numpy(), abs=1e-4)
    scale = np.abs(theirs.resid).mean()
    assert ours.fit.likelihood.maximum == pytest.approx(stats.laplace.logpdf(theirs.resid, 0, scale).sum())
    design = theirs.model.exog
    assert ours.estimates.se == pytest.approx(scale * np.sqrt(np.linalg.inv(design.T @ design).diagonal()))


@pytest.mark.parametrize("seed", range(6))
def test_ties_do_not_stall_median_regression(seed):
    rng = np.random.default_rng(seed)
    columns, y = np.vstack([np.ones(80), rng.integers(0, 3, (4, 80))]), rng.integers(0, 4, 80).astype(float)
    assert np.abs(y - least_absolute(columns, y) @ columns).sum() == pytest.approx(least_distance(columns, y))


def test_median_regression_of_many_rows_is_exact():
    rng = np.random.default_rng(0)
    columns = np.vstack([np.ones(30_000), rng.normal(size=(2, 30_000)), np.arange(30_000) % 8 == 3])
    y = columns.sum(axis=0) + rng.standard_cauchy(30_000)
    residuals = y - least_absolute(columns, y) @ columns
    pinned = np.argsort(np.abs(residuals))[:4]
    signs = np.sign(residuals)
    signs[pinned] = 0
    # It is the minimum if the rows on the fit can balance the pull of all the others.
    assert np.abs(residuals[pinned]).max() < 1e-9
    assert np.abs(np.linalg.solve(columns[:, pinned], columns @ signs)).max() <= 1


@pytest.mark.parametrize("errors", DENSITIES)
@pytest.mark.parametrize("curve", [False, True])
def test_the_maximum_agrees_with_a_direct_search(frame, errors, curve):
    x, w = frame.x.to_numpy(), frame.w.to_numpy()
    y = (frame.decay if curve else frame.y).to_numpy()

    def depth(values):
        a, b, shape, scale = values
        mean = a * np.exp(-b * x) if curve else a + b * x
        return -DENSITIES[errors].logpdf(y, shape, mean, scale / np.sqrt(w)).sum()

    result = fit(frame, "decay = a*exp(-b*x)" if curve else "y ~ x", errors=errors, weights="w")
    values = np.append(result.estimates.estimate, result.fit.errors.fit.estimates.values)
    found = optimize.minimize(depth, values * 1.05, method="Nelder-Mead", options={"fatol": 1e-9})
    assert result.fit.likelihood.maximum == pytest.approx(-found.fun, abs=1e-6)
    assert values == pytest.approx(found.x, rel=1e-3)
    assert result.fit.likelihood.n_parameters == 4
    end = result.estimates.upper[1]
    rest = optimize.minimize(lambda v: depth([v[0], end, *v[1:]]), np.delete(values, 1), method="Nelder-Mead")
    assert 2 * (rest.fun - found.fun) == pytest.approx(result.uncertainty.cutoff() ** 2, abs=5e-3)


def test_a_curve_that_is_a_line_has_the_lines_median_fit(frame):
    line, curve = (fit(frame, text, errors="laplace") for text in ("y ~ x", "y = a + exp(b)*x"))
    assert curve.influence.fitted == pytest.approx(line.influence.fitted)


@pytest.mark.parametrize("errors", ["laplace", "student-t"])
def test_a_gross_outlier_does_not_drag_a_curve(frame, errors):
    spoilt = frame.assign(decay=frame.decay.where(frame.x < frame.x.max(), 60.0))
    result = fit(spoilt, "decay = a*exp(-b*x)", errors=errors, intervals="wald")
    assert result.estimates.estimate == pytest.approx([5, 0.5], rel=0.04)
    assert "influential" not in codes(result)


def test_bounds_fixed_parameters_and_aliased_terms_are_kept(frame):
    bounded = fit(frame, "decay = a*exp(-b*x) + c", errors="student-t", bound="b=0:0.4", fix="c=0")
    held = fit(frame, "decay = a*exp(-0.4*x)", errors="student-t")
    assert bounded.estimates.estimate == pytest.approx([held.estimates.estimate[0], 0.4, 0])
    assert "at-bound" in codes(bounded)
    aliased = fit(frame, "y ~ x + I(2*x) + g", errors="laplace")
    assert np.isnan(aliased.estimates.estimate[2])
    assert aliased.estimates.upper[1] == pytest.approx(
        fit(frame, "y ~ x + g", errors="laplace").estimates.upper[1]
    )


@pytest.mark.parametrize("errors", ["laplace", "student-t"])
def test_intervals_and_prediction_limits_cover(errors):
    rng, x, covered, inside = np.random.default_rng(0), np.linspace(0, 1, 100), [], []
    for repeat in range(150):
        y, later = 2 * x + (
            rng.laplace(size=(2, 100)) if errors == "laplace" else rng.standard_t(3, (2, 100))
        )
        result = fit({"x": x, "y": y}, "y ~ x", errors=errors)
        covered.append(result.estimates.lower[1] < 2 < result.estimates.upper[1])
        if repeat < 40:
            limits = result.predictions(result.fit.sample.table)
            inside.append((limits.predict_lower < later) & (later < limits.predict_upper))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)
    assert np.mean(inside) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("text", ["y ~ x", "decay = a*exp(-b*x)"])
def test_normal_errors_are_a_special_case(frame, text):
    fits = {name: fit(frame, text, errors=name).fit for name in ("normal", "laplace", *DENSITIES)}
    data = table(frame)
    for errors, share in (("generalized-normal", 1), ("student-t", 0.5)):
        test = compare(data, fits[errors], fits["normal"]).test
        ratio = 2 * (fits[errors].likelihood.maximum - fits["normal"].likelihood.maximum)
        assert (test.df, test.p) == pytest.approx((1, share * stats.chi2.sf(ratio, 1)))
        assert np.isnan(test.f)
    assert compare(data, fits["generalized-normal"], fits["laplace"]).test.df == 1
    assert compare(data, fits["student-t"], fits["laplace"]).test is None


def test_heavy_tails_are_offered_student_errors(frame):
    def offers(y):
        notices = fit(frame.assign(y=y), "y ~ x").notices
        return {remedy.model.errors for notice in notices for remedy in notice.remedies if remedy.model}

    shares = np.random.default_rng(0).permutation(np.arange(1, 151) / 151)
    assert offers(stats.t.ppf(shares, 3)) == offers(stats.cauchy.ppf(shares)) == {"student-t"}
    assert not offers(stats.norm.ppf(shares))


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("y ~ x", {"covariance": "hc3"}, "Robust"),
        ("y ~ x", {"family": "gamma"}, "does not apply"),
        ("log(exp(x)) ~ x", {}, "every point"),
        ("decay = a*exp(-b*x)", {"weighting": "1/y"}, "need normal errors"),
    ],
)
def test_refusals(frame, text, options, words):
    with pytest.raises(engine.Refusal, match=words):
        fit(frame, text, errors="student-t", **options)


def test_the_command_line_reports_the_errors(frame, tmp_path, capsys):
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    command = ["fit", str(path), "y ~ x + g", "--errors", "student-t", "--against", "y ~ x", "--rows"]
    assert run([*command, "--predict", str(path), "--json"]) == 0
    data = json.loads(capsys.readouterr().out)
    df, scale = (each["estimate"] for each in data["errors"]["parameters"])
    assert data["log_likelihood"] == pytest.approx(
        stats.t.logpdf(data["rows"]["residual"], df, 0, scale).sum()
    )
    assert data["aic"] == pytest.approx(data["deviance"] + 2 * 6)
    assert data["comparison"]["df"] == 2 and data["errors"]["against_normal"]["p"] < 0.05
    assert run(command) == 0
    assert "Student t errors" in capsys.readouterr().out
