"""Curves that could give wrong numbers or false confidence."""

import numpy as np
import pytest
from scipy import stats

from engine.inference.comparison import compare
from engine.inference.result import fit
from engine.models.curves.spec import CurveModel
from engine.models.curves.suggestions import suggest
from engine.problems import Refusal
from tests.engine.curves.data import errors, fitted, noisy, table_of
from tests.engine.helpers import codes

T = np.arange(30.0)
SINE = "y = c + a*sin(w*x + p)"


def result(formula, x, y, **options):
    return fit(table_of(x=x, y=y), CurveModel(formula=formula, **options))


def fixes(curve):
    return [remedy.model for notice in curve.notices for remedy in notice.remedies if remedy.model]


@pytest.mark.parametrize("origin", [18_322, -58_400, 1_700_000_000])
@pytest.mark.parametrize(
    ("formula", "mean", "factor"),
    [
        ("y = a*exp(-k*x) + c", 5 * np.exp(-0.2 * T) + 1, "a"),
        ("y = a*b^x", 2 * 1.1**T, "a"),
        ("y = K/(1 + A*exp(-r*x))", 9 / (1 + 50 * np.exp(-0.3 * T)), "A"),
    ],
)
def test_far_from_zero_the_fit_is_that_of_the_shifted_column(formula, mean, factor, origin):
    y = noisy(mean, 0.05)
    near, far = result(formula, T, y), result(formula, T + origin, y)
    assert f"{factor}[at x = {origin}]" in far.estimates.name
    for part in ("estimate", "se", "lower", "upper"):
        np.testing.assert_allclose(getattr(far.estimates, part), getattr(near.estimates, part), rtol=1e-4)
    np.testing.assert_allclose(
        far.predictions(table_of(x=T + origin)).upper, near.predictions(table_of(x=T)).upper, rtol=1e-4
    )
    assert f"(x {'-' if origin > 0 else '+'} {abs(origin)})" in far.fit.equation()
    written = fit(far.fit.sample.table, far.fit.model_as_fitted).fit
    assert not written.notices
    np.testing.assert_allclose(written.estimates.values, far.estimates.estimate, rtol=1e-6)


def test_a_factor_that_a_double_can_hold_stays_at_zero():
    y = noisy(2 * np.exp(0.03 * T), 0.05)
    (a, b), far = fitted(table_of(x=T, y=y), "y = a*exp(b*x)").estimates.values, table_of(x=T + 1990, y=y)
    np.testing.assert_allclose(
        fitted(far, "y = a*exp(b*x)").estimates.values, [a * np.exp(-1990 * b), b], 1e-6
    )


def test_a_trade_off_has_no_errors_and_its_remedy_loses_nothing():
    table = table_of(x=T / 10 + 0.3, y=noisy(6000 + 3e5 * np.exp(-0.6 * T), 2000))
    curve = fitted(table, "y = v*(1 - e + e*exp(-k*(x - t)))")
    assert np.isnan(errors(curve)).tolist() == [True, True, False, True]
    (remedy,) = fixes(curve)
    plain, mended = fitted(table, "y = c + a*exp(-k*x)"), fit(table, remedy).fit
    assert mended.likelihood.deviance == pytest.approx(plain.likelihood.deviance)
    assert errors(mended)[2] == pytest.approx(errors(plain)[2], rel=1e-4)


@pytest.mark.parametrize("mean", [10 - 2 * np.geomspace(0.01, 100, 10) ** 0.3, np.repeat([9.0, 1.0], 5)])
def test_no_remedy_fixes_a_parameter_where_the_solver_stopped(mean):
    y = mean + np.tile([0.01, -0.01], 5) * (len(set(mean)) == 2)
    curve = fitted(table_of(x=np.geomspace(0.01, 100, 10), y=y), "y = b + (t - b)/(1 + (x/ic50)^h)")
    assert codes(curve) & {"not-converged", "not-identifiable", "weakly-determined"}
    assert not fixes(curve)


@pytest.mark.parametrize("weighting", ["1/y", "1/y^2"])
def test_a_blank_of_zero_is_refused_by_row(weighting):
    table = table_of(x=[0, 1, 2, 5, 10, 20, 50], y=[0, 21, 39, 104, 197, 410, 990])
    with pytest.raises(Refusal, match="row 1"):
        fitted(table, "y = a + b*x", weighting=weighting)


def test_zeros_in_a_tail_can_be_weighted():
    curve = fitted(table_of(x=T, y=np.round(1000 * np.exp(-T))), "y = a*exp(-k*x)", weighting="1/y")
    assert curve.estimates.values[1] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize("sign", [-1, 1])
def test_extreme_units_fit_up_to_the_limit_and_are_refused_beyond(column, sign):
    columns = {"x": T, "y": noisy(5 * np.exp(-((T - 12) ** 2) / 20), 0.05)}

    def in_unit(unit):
        return result("y = a*exp(-(x - m)^2/(2*s^2))", **columns | {column: columns[column] * unit}).estimates

    unit = 10.0 ** (135 * sign)
    units = [unit, 1, 1] if column == "y" else [1, unit, unit]
    for part in ("estimate", "se", "lower"):
        np.testing.assert_allclose(getattr(in_unit(unit), part) / units, getattr(in_unit(1), part), rtol=1e-4)
    with pytest.raises(Refusal, match=f"{column}.*another unit"):
        in_unit(10.0 ** (160 * sign))


def test_a_wave_in_noise_claims_nothing():
    results = [result(SINE, T, noisy(5 + 0 * T, 1, seed)) for seed in range(12)]
    quiet = [each for each in results if "no-signal" in {notice.code for notice in each.notices}]
    assert len(quiet) >= 10
    assert all(np.isnan([each.estimates.p, each.estimates.lower]).all() for each in quiet)
    assert np.isfinite(result(SINE, T, quiet[0].fit.sample.y, intervals="wald").estimates.p).all()


def test_a_weak_wave_is_found_with_about_the_p_of_davies():
    x = np.arange(60.0)
    table = table_of(x=x, y=noisy(5 + 0.9 * np.sin(0.9 * x), 1, 4))
    wave, flat = (fit(table, CurveModel(formula=formula)).fit for formula in (SINE, "y = c"))
    left = wave.likelihood.deviance / flat.likelihood.deviance
    davies = 30 * np.sqrt(np.pi / 3 * 30 * (1 - left)) * left**28  # expected upcrossings of the periodogram
    assert compare(table, wave, flat).test.p_calibrated == pytest.approx(davies, rel=0.5, abs=0.01)
    assert not wave.calibration.withheld


def test_a_flat_line_keeps_its_textbook_test():
    y = noisy(5 + 0 * T, 1)
    line = result("y = a + b*x", T, y)
    assert line.estimates.p[1] == pytest.approx(stats.linregress(T, y).pvalue, rel=1e-4)
    assert line.fit.calibration.constant_p == pytest.approx(line.estimates.p[1], rel=1e-4)
    assert "no-signal" in {notice.code for notice in line.notices}


def test_nothing_is_suggested_for_noise():
    table = table_of(x=T + 1, y=noisy(5 + 0 * T, 1, 1))
    assert suggest(table, fitted(table, "y = a + b*x"), "x") == []
