"""Nonlinear least squares: Levenberg-Marquardt with a trust region, after Moré, and SciPy's trust-region
reflective method where a bound is active.

Both see only the small triangle of the linearized problem, so their own work does not grow with the rows.
Unlike the general maximizer they need not square the Jacobian, which would cost half the digits.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from engine.arrays import Floats, Mask
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.progress import checkpoint

EPSILON = float(np.finfo(float).eps)
SINGULAR = 1e-12  # a scaled singular value below this is rounding
# How short the next step must be for the solver to stop, in standard errors.
EXACT, CLOSE, ROUGH, COARSE = 1e-10, 1e-5, 1e-3, 0.1
LEVENBERG_MARQUARDT = "Levenberg-Marquardt"
_RESOLVED = 100  # times the error of the residuals; a shorter step is the last, and needs no check
_DAMPINGS = np.geomspace(1e-24, 1e12, 109)[:, None]


class LeastSquaresProblem(Protocol):
    @property
    def n(self) -> int: ...  # residuals
    @property
    def lower(self) -> Floats: ...
    @property
    def upper(self) -> Floats: ...
    @property
    def bounded(self) -> bool: ...  # whether any bound is finite
    @property
    def free(self) -> Mask: ...
    @property
    def linear(self) -> Mask: ...  # parameters in which, all together, the residuals are linear
    @property
    def nonsmooth(self) -> bool: ...  # whether the minimum may lie on a kink

    def linearize(self, values: Floats) -> Linearized: ...


def result_at(point: Linearized, converged: bool, steps: int) -> OptimizeResult[Linearized]:
    return OptimizeResult(point.values, -point.deviance / 2, converged, steps, point, LEVENBERG_MARQUARDT)


def levenberg_marquardt(
    problem: LeastSquaresProblem, start: Floats, tolerance: float = EXACT, max_steps: int = 400
) -> OptimizeResult[Linearized]:
    """The local minimum that is reached from `start`."""
    with np.errstate(all="ignore"):
        point = problem.linearize(np.minimum(np.maximum(start, problem.lower), problem.upper))
        if np.isinf(point.deviance) or not np.isfinite(point.values).all():
            return result_at(Linearized(point.values, np.inf, point.triangle), False, 0)
        return _iterate(problem, point, tolerance, max_steps)


def rounding_error(point: Linearized) -> float:
    """How long a residual vector the rounding of the parameters, or of the calculation, can cause."""
    return 4 * EPSILON * float(point.norms @ np.abs(point.values)) + point.error


def rss_tolerance(point: Linearized) -> float:
    """How much larger another sum of squares can be, and still be the same minimum."""
    return 1e-7 * point.rss + (1e3 * rounding_error(point)) ** 2


def _iterate(
    problem: LeastSquaresProblem, point: Linearized, tolerance: float, max_steps: int
) -> OptimizeResult[Linearized]:
    radius, last_gain = np.inf, np.inf
    for steps in range(max_steps):
        checkpoint()
        moving, step = _gauss_newton_step(problem, point)
        change = point.factor @ step
        gain = float(change @ change)
        if not np.isfinite(step).all():
            return result_at(point, False, steps)
        if gain <= max(tolerance**2 * point.rss / problem.n, (_RESOLVED * point.error) ** 2):
            # A step that is short in standard errors can be long for a parameter that hardly matters.
            safe = (np.abs(step) <= 0.1 * np.abs(point.values)).all()
            values = _advance(problem, point.values, step) if safe else point.values
            deviance = point.deviance - min(gain, point.rss)
            return result_at(Linearized(values, deviance, point.triangle, error=point.error), True, steps)
        # Below this the deviance cannot judge a step, but the gain still shrinks while digits are won.
        floor = rounding_error(point)
        noise = 16 * EPSILON * point.rss + floor * (np.sqrt(point.rss) + floor)
        if gain <= noise:
            trial = problem.linearize(_advance(problem, point.values, step))
            if gain >= last_gain or not trial.deviance <= point.deviance + 100 * noise:
                return result_at(point, True, steps)
        else:
            better, radius = _trust_region_step(problem, point, moving, step, radius, noise)
            better = better or _onto_bound(problem, point, step, noise)
            if better is None:
                settled = gain <= 1e-9 * point.rss + 100 * noise or problem.nonsmooth
                return result_at(point, settled, steps)
            trial = better
        point, last_gain = trial, gain
    return result_at(point, last_gain <= 1e-12 * point.rss, max_steps)


def least_squares_step(point: Linearized, moving: Mask) -> Floats:
    """The shortest step of the moving parameters that minimizes the linearized residuals."""
    step = np.zeros(len(moving))
    if point.well_conditioned:
        if moving.all():
            return np.asarray(np.linalg.solve(point.factor[:-1], point.target[:-1]))
        factor = point.factor[:, moving] / point.norms[moving]
        step[moving] = np.linalg.solve(factor.T @ factor, point.target @ factor) / point.norms[moving]
        return step
    moving = moving & (point.norms > 1e-300)
    norms = point.norms[moving]
    step[moving] = np.linalg.lstsq(point.factor[:, moving] / norms, point.target, SINGULAR)[0] / norms
    return step


def _gauss_newton_step(problem: LeastSquaresProblem, point: Linearized) -> tuple[Mask, Floats]:
    """The Gauss-Newton step of the parameters that are not pressed against a bound."""
    if not problem.bounded:
        return problem.free, least_squares_step(point, problem.free)

    def blocked(direction: Floats) -> Mask:
        values = point.values
        return ((values <= problem.lower) & (direction < 0)) | ((values >= problem.upper) & (direction > 0))

    moving = problem.free & ~blocked(point.target @ point.factor)
    while blocked(step := least_squares_step(point, moving)).any():
        moving = moving & ~blocked(step)
    return moving, step


def _advance(problem: LeastSquaresProblem, values: Floats, step: Floats) -> Floats:
    """Take the step, or as much of it as ends exactly on the first bound in its way."""
    if not problem.bounded:
        return values + step
    bound = np.where(step > 0, problem.upper, problem.lower)
    room = np.where((step == 0) | (bound == values), np.inf, (bound - values) / step)
    share = min(room.min(), 1.0)
    return np.clip(np.where(room <= share, bound, values + share * step), problem.lower, problem.upper)


def _onto_bound(
    problem: LeastSquaresProblem, point: Linearized, step: Floats, noise: float
) -> Linearized | None:
    """A bound within rounding cuts every step too short to be judged. On it, the others can move again."""
    values = _advance(problem, point.values, step)
    if not (on_bounds(problem, values) & ~on_bounds(problem, point.values)).any():
        return None
    trial = problem.linearize(values)
    return trial if trial.deviance <= point.deviance + noise else None


def _trust_region_step(
    problem: LeastSquaresProblem, point: Linearized, moving: Mask, step: Floats, radius: float, noise: float
) -> tuple[Linearized | None, float]:
    """A lower point and the next trust radius; no point if every step that could be judged fails."""
    linear = moving & problem.linear
    if np.isinf(radius):
        trial, ratio = _attempt(problem, point, step, linear)
        if ratio > 0.25:
            return trial, radius
    steps, lengths = _damped_steps(point, moving, linear)
    radius = lengths[0] / 2 if np.isinf(radius) else radius
    while (choice := int(np.count_nonzero(lengths > radius))) < len(steps):
        checkpoint()
        if _predicted_reduction(point, steps[choice]) <= noise:
            break
        trial, ratio = _attempt(problem, point, steps[choice], linear)
        if ratio > 0.75:
            return trial, 3 * radius if choice else np.inf
        if ratio > 0:
            return trial, radius if ratio > 0.25 else lengths[choice] / 2
        if not lengths[choice] > 0:
            break
        radius = lengths[choice] / 4
    return None, radius


def _predicted_reduction(point: Linearized, step: Floats) -> float:
    change = point.factor @ step
    return float(change @ (2 * point.target - change))


def _attempt(
    problem: LeastSquaresProblem, point: Linearized, step: Floats, linear: Mask
) -> tuple[Linearized, float]:
    """The point after a step, and its gain ratio: the actual reduction over the predicted one."""
    values = _advance(problem, point.values, step)
    if not np.isfinite(values).all():
        return point, -np.inf
    trial, predicted = (
        problem.linearize(values),
        max(_predicted_reduction(point, values - point.values), 1e-300),
    )
    if point.deviance - trial.deviance < 0.75 * predicted and linear.any() and np.isfinite(trial.deviance):
        # Solving for the linear parameters anew follows a curved valley, which a straight step leaves.
        correction = least_squares_step(trial, linear)
        saving = _predicted_reduction(trial, correction)
        if saving > 0.1 * predicted and trial.deviance - saving < point.deviance:
            corrected = problem.linearize(_advance(problem, values, correction))
            trial = (
                corrected if corrected.deviance < trial.deviance and np.isfinite(correction).all() else trial
            )
    return trial, (point.deviance - trial.deviance) / predicted


def _damped_steps(point: Linearized, moving: Mask, linear: Mask) -> tuple[Floats, Floats]:
    """Ever shorter Levenberg-Marquardt steps, with their scaled lengths. Linear parameters go undamped."""
    active = point.norms > 1e-300
    linear, nonlinear = linear & active, moving & ~linear & active
    basis = point.factor[:, linear] / point.norms[linear]
    others = np.column_stack([point.factor[:, nonlinear] / point.norms[nonlinear], point.target])
    projected = np.linalg.lstsq(basis, others, SINGULAR)[0]
    rest = others - basis @ projected
    scales = np.linalg.norm(rest[:, :-1], axis=0)
    scales[scales < SINGULAR] = np.inf  # the linear parameters can replace it
    left, singular, right = np.linalg.svd(rest[:, :-1] / scales, full_matrices=False)
    scaled = (singular * (rest[:, -1] @ left) / (singular**2 + _DAMPINGS)) @ right
    steps = np.zeros((len(scaled), len(moving)))
    steps[:, nonlinear] = scaled / scales / point.norms[nonlinear]
    steps[:, linear] = (projected[:, -1] - (scaled / scales) @ projected[:, :-1].T) / point.norms[linear]
    return steps, np.linalg.norm(scaled, axis=1)


def on_bounds(problem: LeastSquaresProblem, values: Floats) -> Mask:
    return problem.free & ((values <= problem.lower) | (values >= problem.upper))


def bounded_least_squares(
    problem: LeastSquaresProblem, start: Floats, tolerance: float = EXACT, max_steps: int = 400
) -> OptimizeResult[Linearized]:
    """Levenberg-Marquardt; but a path that ends on a bound, or nowhere, is tried again from the interior."""
    direct = levenberg_marquardt(problem, start, tolerance, max_steps)
    if not problem.bounded or np.isinf(direct.deviance):
        return direct
    if direct.converged and not on_bounds(problem, direct.values).any():
        return direct
    reflected = levenberg_marquardt(
        problem, _trust_region_reflective(problem, np.clip(start, problem.lower, problem.upper)), tolerance
    )
    if reflected.deviance <= direct.deviance * (1 + 1e-12):
        return replace(reflected, method="trust-region reflective")
    return direct


def _trust_region_reflective(problem: LeastSquaresProblem, start: Floats) -> Floats:
    from scipy.optimize import least_squares  # slow to import, and most fits never need it

    free, unit = problem.free, np.where(start == 0, 1.0, np.abs(start))[problem.free]

    @lru_cache(maxsize=1)
    def point_at(scaled: tuple[float, ...]) -> Linearized:
        checkpoint()
        values = start.copy()
        values[free] = unit * scaled
        return problem.linearize(values)

    def residuals(scaled: Floats) -> Floats:
        point = point_at(tuple(scaled))
        return point.target / size if np.isfinite(point.deviance) else np.full(len(point.target), 1e10)

    with np.errstate(all="ignore"), suppress(ValueError):  # SciPy's answer to an overflow
        size = np.sqrt(problem.linearize(start).rss) or 1.0
        found = least_squares(
            residuals,
            start[free] / unit,
            lambda scaled: -point_at(tuple(scaled)).factor[:, free] * unit / size,
            (problem.lower[free] / unit, problem.upper[free] / unit),
            method="trf",
            x_scale="jac",
            max_nfev=60,
        )
        return point_at(tuple(found.x)).values
    return start
