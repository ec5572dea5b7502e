"""Curves with censored responses, by maximum likelihood. Least squares on the limits gives the start."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.calibration import Calibration
from engine.models.censored import normal
from engine.models.curves.censored_likelihood import CensoredCurve, row_log_deviations
from engine.models.curves.fitting import CurveFit, CurveSurface, root_and_remarks
from engine.models.curves.identifiability import identify
from engine.models.curves.poles import is_other_branch
from engine.models.curves.setup import Setup, members
from engine.models.curves.verdicts import SUGGEST, verdicts
from engine.models.families import GAUSSIAN
from engine.models.fitted import Estimates, Likelihood, Mean, Outcome, Refit
from engine.models.links import IDENTITY
from engine.models.maximum import covariance_root
from engine.models.outcomes.location_scale import NORMAL, censored_terms
from engine.numerics.least_squares import result_at
from engine.numerics.linearized import qr_triangle
from engine.numerics.maximize import EXACT
from engine.problems import Notice, Refusal
from engine.wording import listing, quoted

_RUNS_OFF = (
    "The rows say nothing of the curve's shape beyond the limit, so there are no intervals. "
    "If a plateau lies there, fix it at a known value, such as zero."
)


@np.errstate(all="ignore")
def with_censored(fit: CurveFit) -> CurveFit:
    """From the fit that took each limit for a value, which stands if nothing is censored."""
    model, sample = fit.model, fit.sample
    if not sample.n_censored:
        return fit
    sample.check_observed()
    setup = Setup(sample, fit.layout, fit.problem, fit.start.values, ())
    estimated, (lower, upper) = model.weighting != "sd", sample.bounds
    first = 0.5 * np.log(fit.solution.local.rss / sample.n) if estimated else 0.0
    least = first + np.log(normal.COLLAPSED)
    bounds = [(lower[rows], upper[rows]) for rows in members(setup)]
    curve = CensoredCurve(fit.problem, bounds, (least, np.inf) if estimated else (0.0, 0.0))
    found = curve.maximize(np.append(fit.estimates.values, first), {}, EXACT)
    point, values, sigma = found.values, found.values[:-1], float(np.exp(found.values[-1]))
    too_few = sample.n - sample.n_censored <= fit.estimates.rank and not found.converged
    if estimated and (too_few or not point[-1] > least + 1):
        raise normal.no_scatter(sample)
    if not np.isfinite(found.log_likelihood):
        raise Refusal("The likelihood of the censored values cannot be computed for this curve.", SUGGEST)

    problem = curve.working_problem(point)
    solution = replace(result_at(problem.linearize(values), found.converged, found.steps), method="Newton")
    known = identify(problem, solution.local)
    known = replace(known, root=_observed_root(curve, point, found.local, sigma * known.root, estimated))
    root, remarks = root_and_remarks(problem, values, known)
    judged = verdicts(model, replace(setup, problem=problem), fit.start, solution, known, 1.0)
    likelihood = Likelihood(
        found.log_likelihood,
        root.shape[1] + estimated,
        found.deviance,
        partial(_hold, curve, point),
        fit.likelihood.limits,
        multimodal=True,
        calibration=partial(_calibration, fit, root.shape[1], found.converged),
        nonnegative=tuple(index for index in fit.likelihood.nonnegative if values[index] > 0),
    )
    advice = [] if found.converged else [Notice("beyond-limit", _RUNS_OFF)]
    lookalikes = [each for each in fit.notices if each.code == "lookalike"]
    return _with_outcome(
        replace(
            fit,
            estimates=Estimates(fit.layout.names, values, root, 1.0, np.inf, remarks),
            likelihood=likelihood,
            notices=(*sample.notices, *_wholly_censored(setup), *lookalikes, *judged, *advice),
            problem=problem,
            solution=solution,
            identifiability=known,
            censored=curve,
        ),
        sigma,
    )


def _observed_root(curve: CensoredCurve, point: Floats, hessian: Floats, root: Floats, sigma: bool) -> Floats:
    """Within the directions of `root`, which is Gauss-Newton's and stays where the maximum is not regular."""
    moving = np.flatnonzero(np.append(root.any(axis=1), sigma))
    axes = np.zeros((len(point), root.shape[1] + sigma))
    axes[:-1, : root.shape[1]], axes[-1, root.shape[1] :] = root, 1.0
    information = curve.observed_information(point, hessian)[np.ix_(moving, moving)]
    own = covariance_root(axes[moving].T @ information @ axes[moving])[: root.shape[1]]
    # The parameters' covariance allows for sigma being estimated, and needs no column for it.
    return root @ qr_triangle(own.T).T if own.size and np.isfinite(own).all() else root


@np.errstate(all="ignore")
def _hold(curve: CensoredCurve, best: Floats, held: Mapping[int, float], near: Floats) -> Refit:
    problem, start = curve.problem, np.append(near, best[-1])
    if any(not problem.lower[index] <= value <= problem.upper[index] for index, value in held.items()):
        return Refit(np.inf, near)
    found = curve.refit(start, held)
    values = found.values[:-1]
    if not np.isfinite(found.deviance) or is_other_branch(problem, best[:-1], values):
        return Refit(np.inf, values)
    return Refit(found.deviance, values)


def _calibration(on_limits: CurveFit, rank: int, converged: bool) -> Calibration:
    """The test against a constant stays that of the limits as values, which under a constant are alike."""
    own = (
        Calibration(np.inf)
        if on_limits.model.weighting == "sd"
        else normal.calibration(on_limits.sample, rank)
    )
    withheld = on_limits.calibration.withheld or ("" if converged else _RUNS_OFF)
    return replace(own, constant_p=on_limits.calibration.constant_p, withheld=withheld)


def _wholly_censored(setup: Setup) -> list[Notice]:
    sides = setup.sample.sides
    groups = zip(setup.layout.levels, members(setup), strict=True)
    if not (levels := [quoted(level) for level, rows in groups if sides is not None and sides[rows].all()]):
        return []
    message = (
        f"Every value of {listing(levels)} is censored, so any curve beyond the limit fits it. "
        "Do not rely on its own estimates."
    )
    return [Notice("all-censored", message)]


def joined_with_censored(whole: CurveFit, parts: list[CurveFit], sigma: float) -> CurveFit:
    """The joint fit of separate groups, from that of their working problems with this pooled sigma."""
    maxima = [each.likelihood.maximum for each in parts]
    hold, base = whole.likelihood.hold, whole.likelihood.deviance
    maximum = None if None in maxima else sum(filter(None, maxima))
    deviance = -2 * (maximum or 0.0)

    def held_deviance(held: Mapping[int, float], near: Floats) -> Refit:
        refit = hold(held, near)
        return Refit(deviance + (refit.deviance - base) / sigma**2, refit.values)

    likelihood = replace(
        whole.likelihood,
        maximum=maximum,
        deviance=deviance,
        hold=held_deviance,
        null_deviance=lambda: np.nan,
        region=None,
    )
    estimates = replace(whole.estimates, root=sigma * whole.estimates.root, scale=1.0)
    known = replace(whole.identifiability, root=sigma * whole.identifiability.root)
    return _with_outcome(
        replace(whole, estimates=estimates, likelihood=likelihood, identifiability=known), sigma
    )


@np.errstate(all="ignore")
def _with_outcome(fit: CurveFit, sigma: float) -> CurveFit:
    sample, family = fit.sample, fit.problem.family
    surface = CurveSurface(fit.layout, fit.estimates.values, fit.identifiability.root)
    fitted = surface.predictor(sample.table)
    log_scale = np.log(sigma) + row_log_deviations(family, sample.weights, fitted)
    terms = censored_terms(NORMAL, *sample.bounds, fitted, log_scale)
    slope, curvature = terms.first[0], terms.second[0, 0]

    def scores(rows: slice | Integers) -> Floats:
        return surface.gradient(sample.table.take(rows)) * slope[rows, None]

    outcome = Outcome(
        cdf=normal.normal_cdf(sample, fitted, np.exp(log_scale)),
        scores=scores,
        leverage=lambda: -curvature * surface.predictor_variance(sample.table),
        sigma=sigma,
    )
    mean = Mean(surface, IDENTITY, normal.censored_family(family or GAUSSIAN), fitted, sigma**2, False)
    return replace(fit, mean=mean, outcome=outcome)
