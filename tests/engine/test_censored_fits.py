"""Lines, curves and distributions with censored responses, against likelihoods written out with SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_hess

import engine
from engine import requests
from engine.document import Analysis, Document
from engine.formula.parser import parse_expression
from engine.inference.comparison import compare_alike
from engine.models.censoring import censored_column
from engine.models.curves.derived import DerivedQuantity
from engine.models.curves.report.summary import profile_limits
from engine.models.distributions.censored import turnbull_masses
from engine.models.resampling import refit_to_responses, simulate
from engine.problems import Refusal
from engine.report.content import Grid
from engine.table.dataset import Dataset
from engine.table.table import Column, Table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

X = np.linspace(0.2, 8, 40)
WEIGHTS = np.tile([1.0, 4.0], 20)
Y = 9 * np.exp(-0.35 * X) * np.exp(np.random.default_rng(1).normal(0, 0.2, 40))
LOW, HIGH = 1.2, 7.0
DECAY = "y = a*exp(-k*x)"


def censored_table(y=Y, low=LOW, high=HIGH, **columns):
    others = [
        Column(name, "number", np.asarray(values, float))
        for name, values in (columns or {"x": X, "w": WEIGHTS}).items()
    ]
    return Table((censored_column("y", y, low, high), *others), len(y))


def log_likelihood(distribution, y=Y, low=LOW, high=HIGH):
    tails = np.where(y <= low, distribution.logcdf(low), distribution.logsf(high))
    return np.where((y > low) & (y < high), distribution.logpdf(y), tails).sum()


def maximum(function, start):
    options = {"xatol": 1e-8, "fatol": 1e-11}
    found = optimize.minimize(lambda p: -function(p), start, method="Nelder-Mead", options=options)
    return found.x, -found.fun


def decay(p):
    return p[0] * np.exp(-p[1] * X)


CASES = {
    "line": ("y ~ x", {}, lambda p: log_likelihood(stats.norm(p[0] + p[1] * X, p[2]))),
    "weighted line": (
        "y ~ x",
        {"weights": "w"},
        lambda p: log_likelihood(stats.norm(p[0] + p[1] * X, p[2] / np.sqrt(WEIGHTS))),
    ),
    "falling transform": (
        "-log(y) ~ x",
        {},
        lambda p: log_likelihood(stats.norm(p[0] + p[1] * X, p[2]), -np.log(Y), -np.log(HIGH), -np.log(LOW)),
    ),
    "curve": (DECAY, {}, lambda p: log_likelihood(stats.norm(decay(p), p[2]))),
    "curve, 1/y^2": (
        DECAY,
        {"weighting": "1/y^2"},
        lambda p: log_likelihood(stats.norm(decay(p), p[2] * decay(p))),
    ),
    "curve, known SDs": (
        DECAY,
        {"weighting": "sd", "weights": "w"},
        lambda p: log_likelihood(stats.norm(decay(p), WEIGHTS)),
    ),
    "normal": ("y", {"distribution": "normal"}, lambda p: log_likelihood(stats.norm(*p))),
    "gamma": ("y", {"distribution": "gamma"}, lambda p: log_likelihood(stats.gamma(p[0], scale=p[1]))),
    "weibull": ("y", {"distribution": "weibull"}, lambda p: log_likelihood(stats.weibull_min(p[0], 0, p[1]))),
}


@pytest.mark.parametrize("name", CASES)
def test_estimates_errors_and_profile_are_those_of_the_likelihood(name):
    text, options, function = CASES[name]
    result = engine.fit(censored_table(), engine.parse_model(text, **options))
    fit = result.fit
    sigma = [fit.outcome.sigma] if fit.likelihood.n_parameters == 3 else []
    values, best = maximum(function, 1.05 * np.append(fit.estimates.values, sigma))
    assert fit.sample.n == 40 and fit.sample.n_censored == np.sum((Y <= LOW) | (Y >= HIGH))
    assert_allclose([*fit.estimates.values, *sigma, fit.likelihood.maximum], [*values, best], rtol=1e-5)
    errors = np.sqrt(np.diag(np.linalg.inv(-approx_hess(values, function))))
    assert_allclose(fit.estimates.errors, errors[:2], rtol=1e-3)
    upper = result.estimates.upper[1]
    held = maximum(lambda p: function(np.insert(p, 1, upper)), np.delete(values, 1))[1]
    assert_allclose(2 * (best - held), result.uncertainty.cutoff(1) ** 2, rtol=1e-2)


def test_a_derived_quantity_has_the_profile_of_its_parameter():
    result = engine.fit(censored_table(), engine.parse_model(DECAY))
    limits = profile_limits(result, DerivedQuantity(result.fit, parse_expression("1/k"), 0))
    assert_allclose(limits, [1 / result.estimates.upper[1], 1 / result.estimates.lower[1]], rtol=1e-3)


def test_the_option_leaves_the_rows_out():
    fit = engine.fit(censored_table(), engine.parse_model("y ~ x", censored="omit")).fit
    known = (Y > LOW) & (Y < HIGH)
    assert_allclose(fit.estimates.values, np.polyfit(X[known], Y[known], 1)[::-1])


def test_a_line_is_the_same_as_a_formula_and_as_a_curve_and_nests_in_a_parabola():
    line, curve, parabola = (
        engine.fit(censored_table(), engine.parse_model(text))
        for text in ("y ~ x", "y = a + b*x", "y = a + b*x + c*x^2")
    )
    assert_allclose(line.predict(censored_table()), curve.predict(censored_table()), rtol=1e-4)
    test = compare_alike(parabola.fit, line.fit).test
    assert test.df == 1 and np.isnan(test.f)
    assert_allclose(test.statistic, 2 * (parabola.fit.likelihood.maximum - line.fit.likelihood.maximum))


def test_simulated_responses_are_censored_at_the_same_limits():
    fit = engine.fit(censored_table(), engine.parse_model("log(y) ~ x")).fit
    y = simulate(fit, np.random.default_rng(0))
    assert_allclose([y.min(), y.max()], np.log([LOW, HIGH]))
    assert refit_to_responses(fit, y).sample.n_censored == np.sum((y == y.min()) | (y == y.max()))


@pytest.mark.parametrize("case", ["line", "curve", "normal"])
def test_limits_alone_are_refused(case):
    text, options, _ = CASES[case]
    with pytest.raises(Refusal, match="is censored"):
        engine.fit(censored_table(low=50, high=np.inf), engine.parse_model(text, **options))


def test_a_wholly_censored_group_has_no_finite_estimate():
    result = engine.fit(censored_table(x=X, g=X > 7.5), engine.parse_model("y ~ x + g"))
    assert [notice.code for notice in result.notices] == ["separation"]
    assert list(result.fit.estimates.remarks) == [2]


def test_a_plateau_that_runs_off_beyond_the_limit_has_no_intervals():
    table = censored_table(100 - 10 * X**0.7 + np.sin(9 * X), 65, np.inf, x=X)
    result = engine.fit(table, engine.parse_model("y = bottom + (top - bottom)/(1 + (x/ic50)^0.6)"))
    assert {"not-converged", "beyond-limit"} <= {notice.code for notice in result.notices}
    assert np.isnan(result.estimates.lower).all()


def test_a_limit_is_exact_where_the_plateau_runs_off_along_its_profile():
    """There the curve has become a power law, whose own profile gives the deviance."""
    x = np.resize(np.geomspace(0.01, 100, 9), 45)
    y = 100 / (1 + 1 / x) + np.random.default_rng(3).normal(0, 3, 45)
    result = engine.fit(censored_table(y, -np.inf, 55, x=x), engine.parse_model("y = top/(1 + (ec50/x)^h)"))
    least = result.estimates.lower[2]
    held = maximum(lambda p: log_likelihood(stats.norm(p[0] * x**least, p[1]), y, -np.inf, 55), [50, 3])[1]
    assert result.estimates.upper[0] == np.inf
    assert_allclose(2 * (result.fit.likelihood.maximum - held), result.uncertainty.cutoff(1) ** 2, rtol=1e-2)


def test_the_figure_of_means_draws_limits_as_arrows_and_not_as_values():
    dataset = Dataset.from_table("data", censored_table(x=X, g=np.arange(40) % 3))
    work = Document(dataset, (Analysis("Model 1", engine.parse_model("log(y) ~ x + C(g)")),))
    layers = requests.show(replace(work, view="compare.means")).page.blocks[1].layers
    drawn = {each.arrow: each.y for each in layers if each.id.startswith("rows")}
    assert_allclose(drawn[0], Y[(Y > LOW) & (Y < HIGH)])
    assert_allclose(drawn[-1], np.full(np.sum(Y <= LOW), LOW))


def screen(n_groups=12):
    dose, group = np.tile(np.geomspace(0.01, 100, 12), n_groups), np.repeat(np.arange(n_groups), 12)
    y = 10 + 90 / (1 + dose / (0.5 + 0.1 * group)) + np.random.default_rng(2).normal(0, 2, len(dose))
    y[11], y[-12:] = 0.0, 0.0
    return censored_table(y, np.where(group, 0.0, 11.0), np.inf, x=dose, g=group), group


def test_each_group_of_a_screen_has_the_fit_that_it_would_have_alone():
    table, group = screen()
    model = engine.parse_model("y = bottom + (top - bottom)/(1 + (x/ic50)^hill)", group="g")
    result = engine.fit(table, model)
    assert [part.verdict for part in result.fit.parts] == ["fitted"] * 11 + ["failed"]
    assert "censored" in result.fit.parts[-1].reason
    for level in (0, 1):
        alone, slots = (
            engine.fit(table, replace(model, group=None), group == level),
            result.fit.parts[level].slots,
        )
        for name in ("estimate", "se", "lower", "upper"):
            assert_allclose(getattr(result.estimates, name)[slots], getattr(alone.estimates, name), rtol=5e-3)
        assert_allclose(result.fit.estimates.errors[slots], alone.fit.estimates.errors, rtol=1e-4)


def test_turnbull_masses_are_kaplan_meiers_with_one_side():
    assert_allclose(turnbull_masses(np.array([0, 1, 0, 0, 1])), [0.2, 0, 4 / 15, 4 / 15, 4 / 15], atol=1e-5)


def test_a_screen_too_large_for_a_joint_fit_has_its_page():
    data = Dataset.from_table("screen", screen(160)[0])
    model = engine.parse_model("y = bottom + (top - bottom)/(1 + (x/ic50)^hill)", group="g")
    shown = requests.show(Document(data, (Analysis("Screen", model),)), False)
    assert any(isinstance(block, Grid) and len(block.rows) == 160 for block in shown.page.blocks)
