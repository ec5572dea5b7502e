"""Bands and inverse predictions where the delta method fails, or the weights vary."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import engine
from engine.document import Analysis, Document
from engine.inference.inverse import invert
from engine.inference.new_weights import weight_rule
from engine.models.curves.derived import DerivedQuantity
from engine.models.curves.report.summary import profile_limits
from engine.report.scene import Scene
from engine.report.unknowns import solved_unknowns
from engine.table.dataset import Dataset
from tests.benchmarks.coverage_curves import FOUR_PL
from tests.benchmarks.coverage_scenarios import SCENARIOS
from tests.benchmarks.trials import table_of

DOSES = np.repeat([0.001, 0.01, 0.1, 1, 10, 100], 3)
STEP = {"x": DOSES, "y": np.where(DOSES < 0.5, 100, 0) + np.resize([-3, 0.5, 2.5], 18)}


def fit(columns, formula, **options):
    return engine.fit(table_of(columns), engine.parse_model(formula, **options))


def at(result, x, **options):
    return result.predictions(table_of({"x": x}), **options)


def test_a_step_between_two_doses_may_lie_anywhere_between_them():
    result = fit(STEP, FOUR_PL)
    found, band = result.parameters().set_index("name"), at(result, [0.15, 0.7])
    assert_allclose(found.loc["ic50", ["lower", "upper"]].astype(float), [0.1, 1], rtol=0.1)
    assert 1 < found.lower["hill"] < found.upper["hill"] == np.inf
    assert found.upper["bottom"] < 5  # not the mirror image, in which the plateaus change places
    assert (band.lower < 5).all() and (band.upper > 95).all()
    (unknown,) = invert(lambda x: at(result, x), 50, 0.001, 100)
    assert_allclose(unknown.observation_interval, [0.1, 1], rtol=0.1)
    assert np.isnan(at(result, [0.3], thorough=False).lower).all()


def test_the_band_of_a_steep_curve_covers_between_doses():
    scenario, random, covered = SCENARIOS["Curve 4PL, steep"], np.random.default_rng(0), 0
    for _ in range(12):
        band = at(engine.fit(table_of(scenario.rows(random, 18)), scenario.model), [0.7])
        covered += band.lower[0] <= scenario.mean(0.7) <= band.upper[0]
    assert covered >= 10


def test_an_extrapolated_limit_is_where_the_profile_meets_its_cutoff():
    columns = SCENARIOS["Curve decay, plateau not reached"].rows(np.random.default_rng(2), 12)
    result, x, y = fit(columns, "y = c + a*exp(-k*x)"), columns["x"], columns["y"]
    limit = at(result, [3.0]).lower[0]

    def rss(k):
        basis = np.exp(-k * x) - np.exp(-k * 3)
        return np.linalg.lstsq(basis[:, None], y - limit)[1][0]

    rise = optimize.minimize_scalar(rss, bounds=(-2, 5)).fun / result.fit.likelihood.deviance - 1
    assert np.sqrt(9 * rise) == pytest.approx(stats.t.ppf(0.975, 9), rel=0.02)


@pytest.mark.parametrize("options", [{}, {"weighting": "1/y^2"}, {"group": "g"}])
@pytest.mark.parametrize("shared", [False, True])
def test_a_well_determined_curve_keeps_the_delta_method(options, shared):
    x = np.tile(np.linspace(0.1, 3, 10), 2)
    columns = {
        "x": x,
        "g": np.repeat([1, 2], 10),
        "y": np.random.default_rng(0).normal(9 * x / (0.5 + x), 0.1),
    }
    default, wald = (
        engine.fit(
            table_of(columns),
            engine.parse_model("y = V*x/(K + x)", **options, **more).with_setting("K", shared=shared),
        ).predict(table_of(columns))
        for more in ({}, {"intervals": "wald"})
    )
    assert_allclose(default, wald)


def test_km_and_a_half_life_end_at_zero():
    x = np.arange(1.0, 7)
    assert fit({"x": x, "y": [5.3, 4.6, 5.4, 4.9, 5.6, 5.2]}, "y = V*x/(K + x)").estimates.lower[1] == 0
    decay = fit({"x": x, "y": [5.3, 4.6, 5.4, 4.9, 4.6, 5.0]}, "y = a*exp(-k*x)")
    half_life = DerivedQuantity(decay.fit, decay.fit.match.translate("ln(2)/k"), 0)
    lower, upper = profile_limits(decay, half_life)
    assert 0 <= lower < half_life.value < upper == np.inf


def test_a_new_row_gets_the_weight_of_its_x():
    x = np.repeat([1.0, 5, 20, 100], 2)
    y, new = 2 * x + np.resize([0.1, -0.1], 8) * x, table_of({"x": [3.0]})

    def rule(w, **options):
        return weight_rule(fit({"x": x, "y": y, "w": w}, "y = a + b*x", weights="w", **options).fit, "x")

    assert_allclose(rule(x**-2)(new)["w"].values, 1 / 9)
    assert_allclose(rule(1 + 0.1 * x, weighting="sd")(new)["w"].values, 1.3)
    assert rule([3, 1, 4, 1, 5, 9, 2, 6]) is None


def test_an_unknown_has_the_limits_of_its_own_weight():
    x = np.repeat([1.0, 5, 20, 100], 2)
    columns = {"x": x, "y": 2 * x + np.resize([0.1, -0.1], 8) * x, "w": x**-2}

    def solved(columns, own):
        unknowns = table_of({"y": [8, 8], "w": [np.nan, own]})
        analysis = Analysis("Model 1", engine.parse_model("y ~ x", weights="w"), unknowns=unknowns)
        work = Document(Dataset.from_table("standards", table_of(columns)), (analysis,))
        return solved_unknowns(Scene(work, thorough=True))

    found = solved(columns, 1e-2)
    (lower, own_lower), upper = (
        found["Lower 95%, observation"].values,
        found["Upper 95%, observation"].values[0],
    )
    there = fit(columns, "y ~ x", weights="w").predict(
        table_of({"x": [lower, upper], "w": [lower**-2, upper**-2]})
    )
    assert_allclose([there.predict_upper[1], there.predict_lower[2]], 8, rtol=1e-6)
    assert own_lower < lower - 0.5
    found = solved(columns | {"w": [3, 1, 4, 1, 5, 9, 2, 6]}, 2)
    assert [found["Note"].text(row) for row in (0, 1)] == ["weight unknown", ""]
