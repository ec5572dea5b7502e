"""Errors in both variables, against closed forms and a fit of every row's true x."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import least_squares

import engine
from engine import requests
from engine.cli import run
from engine.models.errors_in_x.agreement import MOST_RANKED_ROWS, bland_altman, passing_bablok
from engine.problems import Refusal
from tests.engine.helpers import codes, document, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
KNOWN = {"x_sd": "sx", "y_sd": "sy"}


def rows(curve=lambda x: 2 + 1.2 * x, n=25, sd=0.5):
    random = np.random.default_rng(5)
    true_x, (sx, sy) = np.linspace(2, 12, n), sd * random.uniform(0.5, 1.5, (2, n))
    return pd.DataFrame(
        {"x": random.normal(true_x, sx), "y": random.normal(curve(true_x), sy), "sx": sx, "sy": sy}
    )


def fit(frame, text="y ~ x", **options):
    return engine.fit(table(frame), engine.parse_model(text, **options))


def test_deming_has_the_closed_form_with_fullers_variance_and_creasys_limits():
    frame, n = rows(sd=1.0), 25
    found = fit(frame, sd_ratio=2.0).estimates
    (small, large), axes = np.linalg.eigh(np.cov(frame.x, frame.y / 2))
    angle = np.arctan(axes[1, 1] / axes[0, 1])
    slope, variance = 2 * np.tan(angle), small * large / ((large - small) ** 2 * (n - 2))
    assert_allclose(found.estimate, [frame.y.mean() - slope * frame.x.mean(), slope], rtol=1e-7)
    assert found.se[1] == pytest.approx(2 * np.sqrt(variance) / np.cos(angle) ** 2, rel=1e-5)
    margin = np.arcsin(2 * stats.t.ppf(0.975, n - 2) * np.sqrt(variance)) / 2
    assert_allclose([found.lower[1], found.upper[1]], 2 * np.tan([angle - margin, angle + margin]), rtol=1e-4)


@pytest.mark.parametrize(
    ("text", "curve", "truth"),
    [
        ("y ~ x", lambda x, a, b: a + b * x, (2, 1.2)),
        ("y ~ x - 1", lambda x, b: b * x, (-3,)),
        ("y = a*x/(b + x)", lambda x, a, b: a * x / (b + x), (30, 3)),
        ("y = a*exp(-(x - m)^2/w^2)", lambda x, a, m, w: a * np.exp(-((x - m) ** 2) / w**2), (20, 7, 3)),
    ],
)
def test_it_is_the_fit_of_the_parameters_and_every_true_x(text, curve, truth):
    frame, k = rows(lambda x: curve(x, *truth), sd=0.2), len(truth)

    def residuals(values):
        return np.r_[(frame.x - values[k:]) / frame.sx, (frame.y - curve(values[k:], *values[:k])) / frame.sy]

    joint = least_squares(residuals, np.r_[truth, frame.x], xtol=1e-14, ftol=1e-14)
    result = fit(frame, text, **KNOWN)
    assert_allclose(np.abs(result.estimates.estimate), np.abs(joint.x[:k]), rtol=1e-6)
    assert result.fit.mswd[0] == pytest.approx(2 * joint.cost / (25 - k))
    usual = np.sqrt(np.linalg.inv(joint.jac.T @ joint.jac).diagonal()[:k])
    assert_allclose(result.estimates.se, usual, rtol=0.1)


def test_proportional_errors_are_those_of_the_estimated_true_values():
    result = fit(frame := rows(), sd_ratio=1.5, proportional=True)
    true = result.fit.projection
    again = fit(frame.assign(sx=true.x, sy=1.5 * true.y), **KNOWN)
    assert_allclose(result.estimates.estimate, again.fit.estimates.values, rtol=1e-6)


@pytest.mark.parametrize(("unit", "origin"), [(1e-40, 0), (1e40, 0), (1, 1e8)])
def test_units_and_origin_change_nothing(unit, origin):
    frame = rows()
    plain = fit(frame, **KNOWN).estimates
    moved = fit(frame.assign(x=frame.x * unit + origin, sx=frame.sx * unit), **KNOWN).estimates
    for part in ("estimate", "se", "lower", "upper"):
        assert getattr(moved, part)[1] * unit == pytest.approx(getattr(plain, part)[1], rel=1e-3)


def test_a_steep_line_is_the_flat_one_with_the_axes_swapped():
    frame = rows(lambda x: 1e-3 * x).assign(y=lambda own: own.y / 100)
    flat, steep = (fit(frame, text, sd_ratio=1.0).fit.estimates.values[1] for text in ("y ~ x", "x ~ y"))
    assert flat * steep == pytest.approx(1)


def test_a_zero_sd_gives_least_squares_in_the_other_variable_and_gaps_are_left_out():
    frame = rows().assign(sy=lambda own: own.sy.mask(own.index == 3))
    result = fit(frame.assign(sx=0.0), **KNOWN)
    whole = frame.dropna()
    assert result.fit.sample.n_dropped == 1
    assert_allclose(result.fit.estimates.values[::-1], np.polyfit(whole.x, whole.y, 1, w=1 / whole.sy))
    inverse = np.polyfit(whole.y, whole.x, 1, w=1 / whole.sx)[0]
    for text in ("y ~ x", "y = a + b*x"):
        assert fit(whole.assign(sy=0.0), text, **KNOWN).fit.estimates.values[1] == pytest.approx(1 / inverse)


@pytest.mark.parametrize("n", [40, 20_000])
def test_an_uncorrelated_cloud_sets_no_limit_to_the_slope(n):
    x, y = np.random.default_rng(2).normal(size=(2, n))
    result = fit(pd.DataFrame({"x": x, "y": y}), sd_ratio=1.0)
    assert np.isinf([result.estimates.lower, result.estimates.upper]).all()
    assert "weakly-determined" in codes(result)
    band = result.predictions(result.fit.sample.table.take(slice(3)))
    assert np.isfinite(band.fit).all() and np.isnan([band.lower, band.upper]).all()


def test_a_line_typed_as_an_equation_has_the_same_intervals():
    line, typed = (fit(rows(sd=2.0), text, sd_ratio=1.0).estimates for text in ("y ~ x", "y = a + b*x"))
    assert_allclose([typed.lower, typed.upper], [line.lower, line.upper], rtol=1e-3)


def test_an_intercept_of_exactly_zero_has_its_error():
    frame = rows().assign(y=lambda own: 2 * own.x)
    assert np.isfinite(fit(frame, **KNOWN).estimates.lower).all()


def test_doubts_are_named():
    frame = rows()
    assert "overdispersion" in codes(fit(frame.assign(sx=frame.sx / 3, sy=frame.sy / 3), **KNOWN))
    assert "weakly-determined" in codes(fit(rows(sd=30), sd_ratio=1.0))
    assert "curvature-bias" in codes(
        fit(rows(lambda x: (x - 7) ** 2 / 4, 3000), "y = a + b*(x - c)^2", **KNOWN)
    )
    assert "exact-fit" in codes(fit(frame.assign(y=3 * frame.x + 1), sd_ratio=1.0))
    assert "at-bound" in codes(fit(frame, "y = a + b*x", bound="b=:1", **KNOWN))
    assert not codes(fit(frame, **KNOWN))


@pytest.mark.parametrize(
    ("frame", "text", "options", "message"),
    [
        (pd.DataFrame({"x": [0.0, 1, 0, 1], "y": [0.0, 0, 9, 9]}), "y ~ x", {"sd_ratio": 1.0}, "no slope"),
        (pd.DataFrame({"x": [0.0, 1, 0, 1], "y": [0.0, 0, 1, 1]}), "y ~ x", {"sd_ratio": 1.0}, "no slope"),
        (rows().assign(x=1.0), "y ~ x", {"sd_ratio": 1.0}, "vertical"),
        (rows().assign(sx=0.0, sy=0.0), "y ~ x", KNOWN, "nor both"),
        (rows(lambda x: x - 5), "y ~ x", {"sd_ratio": 1.0, "proportional": True}, "above zero"),
        (rows(), "y ~ x + sx", {"sd_ratio": 1.0}, "one numeric predictor"),
        (rows(), "y ~ poly(x, 2)", {"sd_ratio": 1.0}, "one numeric predictor"),
        (rows(), "y ~ x", {"sd_ratio": 0.0}, "positive"),
        (rows(), "y ~ x", {"x_sd": "sx"}, "both x and y"),
        (rows(), "y ~ x", {"sd_ratio": 1.0, "weights": "sx"}, "other weights"),
        (rows(n=2), "y ~ x", KNOWN, "2 rows"),
    ],
)
def test_refusals(frame, text, options, message):
    with pytest.raises(Refusal, match=message):
        fit(frame, text, **options)


def test_passing_bablok_follows_its_definition_with_ties():
    x, y = (np.rint(rows(sd=1.5)[name]).to_numpy() for name in "xy")
    first, second = np.triu_indices(25, 1)
    with np.errstate(all="ignore"):
        slopes = (y[second] - y[first]) / (x[second] - x[first])
    slopes = np.sort(slopes[~np.isnan(slopes) & (slopes != -1)])
    shift, total = (slopes < -1).sum(), len(slopes)
    m1 = round((total - 1.959964 * np.sqrt(25 * 24 * 55 / 18)) / 2)
    slope = np.median(slopes[2 * shift :]), slopes[m1 + shift - 1], slopes[total - m1 + shift]
    intercept = [np.median(y - slope[index] * x) for index in (0, 2, 1)]
    assert_allclose(passing_bablok(x / 10, y / 10, 0.95), [np.divide(intercept, 10), slope], atol=1e-12)
    assert np.isinf(passing_bablok(np.arange(4.0), np.array([0, 1, 3, 4.0]), 0.95)[:, 1:]).all()
    lower, upper = passing_bablok(x - 7, y, 0.95)[0, 1:]
    assert upper - lower > 4 * np.std(y - 1.2 * x) / 5
    with pytest.raises(Refusal, match="rise together"):
        passing_bablok(x, -2 * y, 0.95)
    with pytest.raises(Refusal, match="at most"):
        passing_bablok(*np.ones((2, MOST_RANKED_ROWS + 1)), 0.95)


def test_limits_of_agreement_have_nearly_the_exact_intervals():
    frame = rows()
    x, y, gaps, z = frame.x.to_numpy(), frame.y.to_numpy(), frame.y - frame.x, stats.norm.ppf(0.975)
    found = bland_altman(x, y, 0.95)
    assert_allclose(found.bias[1:], stats.ttest_rel(y, x).confidence_interval())
    reach = np.r_[z, stats.nct.ppf([0.025, 0.975], 24, 5 * z) / 5]
    assert_allclose((found.upper_limit - gaps.mean()) / gaps.std(), reach, rtol=0.03)
    assert_allclose((gaps.mean() - found.lower_limit) / gaps.std(), reach[[0, 2, 1]], rtol=0.03)
    assert bland_altman(x, y, 0.95, "ratio").bias[0] == pytest.approx(stats.gmean(y / x))
    assert_allclose(bland_altman(x, 3 * x, 0.95, "percent").upper_limit, 100)


def test_the_test_of_a_slope_of_one_is_pitmans(tmp_path, capsys):
    (frame := rows()).to_csv(path := tmp_path / "rows.csv", index=False)
    assert run(["fit", str(path), "y ~ x", "--sd-ratio", "1", "--json"]) == 0
    pitman = stats.pearsonr(frame.y - frame.x, frame.y + frame.x).pvalue
    assert json.loads(capsys.readouterr().out)["identity"]["slope_p"] == pytest.approx(pitman, rel=1e-3)


def test_views_that_take_x_as_exact_are_not_offered():
    views = requests.show(document(rows(), engine.parse_model("y ~ x", **KNOWN))).views
    assert {"compare.methods", "compare.agreement"} <= views.keys()
    assert views.keys().isdisjoint({"predict.inverse", "summary.terms", "residuals.patterns"})
