"""Whether a curve fits better than a constant, allowing for the search over its nonlinear parameters.

At zero height a frequency, position or width means nothing (Davies' problem), so F does not hold. The test
is then Monte Carlo (Barnard): one and the same short search is run on the responses and on sets of noise.
"""

import zlib
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import special
from engine.models.calibration import Calibration
from engine.models.curves.candidates import BATCH_SIZE, draw_candidates
from engine.models.curves.fitting import CurveFit, fit_curve
from engine.models.curves.nesting import constant, curve_nesting
from engine.models.curves.problem import CurveData, CurveProblem, joined
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.scales import Scales
from engine.models.curves.verdicts import SUGGEST
from engine.problems import Notice
from engine.wording import p_phrase

BEYOND_DOUBT = 0.001
_SIMULATIONS = 299
_CANDIDATES, _STEPS = 4 * BATCH_SIZE, 10
_CONDENSED_ROWS, _MOST_ROWS, _MOST_GROUPS = 128, 400, 8
_WITHHELD = "The curve fits no better than a constant, so its parameters have no intervals or p-values."


def calibrate(fit: CurveFit, known_p: float = np.nan) -> Calibration:
    """The fit's own calibration, with the test against a constant unless its p-value is known."""
    if not fit.layout.equation.columns or not fit.estimates.rank:
        return fit.calibration
    p, regular = _test(fit) if np.isnan(known_p) else (known_p, False)
    searched = not regular and (fit.problem.free & ~fit.problem.linear).any()
    withheld = _WITHHELD if searched and p >= 1 - fit.model.level else ""
    return replace(fit.calibration, constant_p=p, withheld=withheld)


def no_signal(fit: CurveFit) -> list[Notice]:
    calibration = fit.calibration
    if not calibration.constant_p >= 1 - fit.model.level:
        return []
    message = f"The curve fits no better than a constant ({p_phrase(calibration.constant_p)})."
    if calibration.withheld:
        message += (
            " A search finds as good a curve in pure noise, so the estimates and bands may describe only "
            "noise, and the default intervals and p-values are withheld."
        )
    return [Notice("no-signal", message, (SUGGEST,))]


def beats_constant(fit: CurveFit, alpha: float) -> bool:
    """F flatters a curve, so one that fails by F needs no simulation. An exact constant has no p."""
    return _nominal_p(fit, _groups(fit)) <= alpha and _test(fit)[0] <= alpha


@np.errstate(all="ignore")
def _test(fit: CurveFit) -> tuple[float, bool]:
    """The p-value, and whether the constant is a regular special case, for which F holds."""
    problem, groups = fit.problem, _groups(fit)
    nominal = _nominal_p(fit, groups)
    # Bonferroni's bound: each position or frequency, with its width or phase, has about one try for a row.
    searches = np.ceil(np.count_nonzero(problem.free & ~problem.linear) / 2)
    bound = float(np.exp(np.minimum(np.log(nominal) + searches * np.log(problem.n / len(groups)), 0)))
    if not bound >= BEYOND_DOUBT:
        return bound, False
    if problem.function.accuracy or _is_regular(fit):
        return nominal, True
    averaged = len(groups[0].columns) == 1 and not problem.function.angles
    if len(groups) > _MOST_GROUPS or (problem.n > _MOST_ROWS and not averaged):
        return bound, False
    return _monte_carlo_p(fit, groups), False


def _groups(fit: CurveFit) -> tuple[CurveData, ...]:
    """The rows. Under errors that are not normal, outliers are pulled in, or they would hide any signal."""
    if fit.errors is None:
        return fit.problem.groups
    fitted = fit.mean.fitted
    margin = 5 * np.median(np.abs(fit.sample.y - fitted))
    low, high = fitted.min() - margin, fitted.max() + margin
    return tuple(replace(rows, y=np.clip(rows.y, low, high)) for rows in fit.problem.groups)


def about_mean(y: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The mean and the sum of squares about it, along the last axis."""
    mean = np.average(y, axis=-1, weights=weights)
    return mean, np.sum((y - mean[..., None]) ** 2 * (1.0 if weights is None else weights), axis=-1)


@np.errstate(all="ignore")
def _nominal_p(fit: CurveFit, groups: tuple[CurveData, ...]) -> float:
    """Of the F test, or of chi-squared for known SDs, as if nothing had been searched for."""
    family, deviance = fit.problem.family, fit.likelihood.deviance
    if fit.errors:
        deviance = replace(fit.problem, groups=groups).linearize(fit.estimates.values).deviance
    rows = groups[0] if len(groups) == 1 else joined(groups)
    mean, total = about_mean(rows.y, rows.weights)
    if family is not None:
        units = family.unit_deviance(rows.y, np.full(rows.n, mean))
        total = np.asarray(np.sum(units if rows.weights is None else units * rows.weights))
    if not np.ptp(rows.y):
        return np.nan
    df, gain = max(fit.estimates.rank - 1, 1), np.maximum(total - deviance, 0.0)
    if fit.model.weighting == "sd":
        return float(special("chdtrc")(df, gain))
    scale = fit.estimates.scale if family else deviance / fit.df_residual
    return float(special("fdtrc")(df, fit.df_residual, gain / df / scale))


def _is_regular(fit: CurveFit) -> bool:
    """A constant near zero is not: there a*exp(b*x), say, loses b."""
    if _is_constant_at_any_shape(fit):
        return False
    flat = fit_curve(fit.sample.table, constant(fit).with_normal_errors())
    level, error = flat.estimates.values[0], np.sqrt(flat.estimates.scale) * np.abs(flat.estimates.root).sum()
    clear = abs(level) > 4 * error or not (fit.problem.free & ~fit.problem.linear).any()
    return bool(clear) and curve_nesting(fit, flat) in ("regular", "boundary")


def _is_constant_at_any_shape(fit: CurveFit) -> bool:
    """Whether the linear parameters alone can make the curve a constant, which then loses the others."""
    problem = fit.problem
    if len(problem.groups) > 1 or problem.bounded:
        return False
    rows = problem.groups[0].thinned(_MOST_ROWS)
    projection = Projection(
        problem, CurveData(rows.columns, np.ones(rows.n)), linear_among(problem, problem.free)
    )
    shapes = fit.estimates.values * np.where(projection.nonlinear, [[1.0], [0.7]], 1.0)
    return bool(projection.nonlinear.any() and (projection.score(shapes)[1] < 1e-20 * rows.n).all())


def _monte_carlo_p(fit: CurveFit, groups: tuple[CurveData, ...]) -> float:
    """The statistic is the share of the sum of squares that is explained; for known SDs, the amount."""
    problem, known, whole = fit.problem, fit.model.weighting == "sd", joined(groups)
    # Seeded by the responses, so that the error of simulation averages out over data sets of one design.
    random = np.random.default_rng(zlib.crc32(whole.y.tobytes()))
    mean, total = about_mean(whole.y, whole.weights)
    variance = 1.0 if known else total / (whole.n - 1)
    responses, weights, rss = [], [], np.zeros(_SIMULATIONS + 1)
    for group, (rows, slots) in enumerate(zip(groups, problem.slots, strict=True)):
        if rows.n > _MOST_ROWS / len(groups) and len(rows.columns) == 1 and not problem.function.angles:
            rows = problem.condensed(rows, _CONDENSED_ROWS)
        weights.append(rows.row_weights)
        noise = random.normal(mean, np.sqrt(variance / weights[-1]), (_SIMULATIONS, rows.n))
        responses.append(np.vstack([rows.y, noise]))
        rss += _least_rss(problem.only(rows, group), fit.estimates.values[slots], responses[-1], random)
    totals = about_mean(np.hstack(responses), np.hstack(weights))[1]
    gains = totals - rss
    if (within := whole.n - sum(map(len, weights))) > 0:  # the scatter that averaging has taken out
        totals = np.r_[total, totals[1:] + variance * random.chisquare(within, _SIMULATIONS)]
    statistics = gains if known else gains / totals
    return float(np.mean(statistics >= statistics[0]))


def _least_rss(
    problem: CurveProblem, values: Floats, responses: Floats, random: np.random.Generator
) -> Floats:
    """For each row of responses, from the best of candidates that owe nothing to the first, the real one."""
    rows, names = problem.groups[0], problem.function.parameters
    fixed = {name: value for name, value, free in zip(names, values, problem.free, strict=True) if not free}
    projection = Projection(problem, rows, linear_among(problem, problem.free))
    scales = Scales(rows.columns, responses[-1], periodogram=False)
    bounds = problem.bounds_by(names)
    count = _CANDIDATES if projection.nonlinear.any() else 1
    drawn = draw_candidates(problem.function.node, names, scales, count, random, fixed, bounds)
    candidates = np.clip(drawn, problem.lower, problem.upper)
    candidates[:, projection.linear] = 0.0
    scores = projection.score_against(candidates, responses)
    if count == 1:
        return scores[0]
    return projection.improve(candidates[scores.argmin(axis=0)], _STEPS, rows.with_responses(responses))[1]
