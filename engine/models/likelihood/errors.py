"""Linear models and curves whose errors are not normal. Least squares gives the start and the layout."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.blocks import map_blocks
from engine.models.design.problem import TermFit
from engine.models.design.surface import TermSurface
from engine.models.families import GAUSSIAN
from engine.models.fitted import Estimates, Fit, Likelihood, Mean, Noise, Surface
from engine.models.likelihood.distributions import DISTRIBUTION_BY_NAME, LAPLACE, NORMAL, STUDENT_T
from engine.models.likelihood.estimators import median
from engine.models.likelihood.kernels import POWER, STUDENT
from engine.models.likelihood.maximum import AT_BOUND, Held, Maximum
from engine.models.likelihood.peak import Frame, Peak, find_peak
from engine.models.likelihood.scatter import Centre
from engine.models.links import IDENTITY
from engine.models.specs import CurveModel, LinearModel
from engine.problems import Notice, Refusal, Remedy
from engine.wording import count, number

if TYPE_CHECKING:
    from engine.models.curves.fitting import CurveFit

MOST_CELLS = 80_000_000  # rows times parameters, which are held in memory


def with_errors(fit: Fit) -> Fit:
    """The fit of the model's own error distribution, from its fit by least squares."""
    model, sample = fit.model, fit.sample
    assert isinstance(model, LinearModel | CurveModel) and fit.mean is not None
    normal, words = Remedy("Use normal errors", replace(model, errors="normal")), _words(fit)
    if fit.df_residual < (2 if model.errors == LAPLACE.name else 3):
        message = f"{count(sample.n, 'row')} are too few for this model with {words} errors."
        raise Refusal(message, normal)
    if np.abs(sample.response - fit.mean.fitted).max() <= 1e-13 * np.abs(sample.response).max():
        raise Refusal("The model passes through every point, so there are no errors to describe.", normal)
    if sample.n * fit.estimates.rank > MOST_CELLS:
        raise Refusal(f"With {words} errors, rows times parameters is limited to {MOST_CELLS:,}.", normal)
    with np.errstate(all="ignore"):
        return _linear(fit) if isinstance(fit, TermFit) else _curve(fit)


def _name(fit: Fit) -> str:
    assert isinstance(fit.model, LinearModel | CurveModel)
    return fit.model.errors


def _words(fit: Fit) -> str:
    return DISTRIBUTION_BY_NAME[_name(fit)].words


def _root_weights(fit: Fit) -> Floats | float:
    return 1.0 if fit.sample.weights is None else np.sqrt(fit.sample.weights)


def _peak(fit: Fit, frame: Frame) -> Peak:
    return find_peak(frame, STUDENT if _name(fit) == STUDENT_T.name else POWER, _name(fit) == LAPLACE.name)


def _linear(fit: TermFit) -> TermFit:
    assert fit.mean is not None and isinstance(fit.mean.surface, TermSurface)
    surface = fit.mean.surface
    sample, estimates, weights = fit.sample, fit.estimates, _root_weights(fit)
    gradient, padded = np.empty((estimates.rank, sample.n)), surface.basis.padded(surface.root.T)

    def fill(rows: slice) -> None:
        gradient[:, rows] = surface.basis.block(rows).times(padded)

    map_blocks(fill, sample.n, surface.basis.row_size + estimates.rank)
    gradient *= weights
    centre = Centre.of_line((sample.response - fit.mean.fitted) * weights, gradient)
    peak = _peak(fit, Frame(centre, estimates.values, estimates.root))
    point = peak.state.point
    moved = replace(
        surface, coefficients=surface.coefficients + surface.basis.to_matrix @ surface.root @ point
    )
    return replace(
        fit,
        estimates=replace(estimates, values=peak.frame.values(point), scale=peak.variance, df=np.inf),
        likelihood=_likelihood(fit, peak, estimates.rank),
        mean=_mean(fit, peak, moved, sample.response - centre.at(point)[0] / weights),
        notices=(*fit.notices, *_notices(fit, peak)),
        null_deviance=np.nan,
    )


def _curve(fit: Fit) -> Fit:
    from engine.models.curves.fitting import CurveFit, CurveSurface  # only curves need its solvers
    from engine.models.curves.identifiability import determine

    assert isinstance(fit, CurveFit)
    problem = fit.problem
    peaks = [_peak(fit, frame) for values in _curve_starts(fit) if (frame := _curve_frame(fit, values))]
    peak = max(peaks, key=lambda each: each.state.height)
    values = peak.frame.values(peak.state.point)
    slack = 1e-9 * np.sqrt(peak.variance) * np.linalg.norm(peak.frame.root, axis=1)
    for bound in (problem.lower, problem.upper):
        values = np.where(np.abs(values - bound) <= slack, bound, values)
    point = problem.linearize(values)
    known = determine(problem, point)
    stopped = problem.free & ((values <= problem.lower) | (values >= problem.upper))
    reasons = {"fixed": ~problem.free, "not identifiable": known.idle | known.tangled, AT_BOUND: stopped}
    remarks = {int(index): reason for reason, marks in reasons.items() for index in np.flatnonzero(marks)}
    root = known.root.copy()
    root[list(remarks)] = np.nan
    surface = CurveSurface(fit.layout, values, known.root)
    # The least-squares fit's verdicts on itself do not carry over, unless this one is as undetermined.
    own = {"at-bound"} | (set() if not known.complete else {"not-converged", "not-identifiable"})
    bounds = [
        Notice("at-bound", f"{fit.layout.names[i]} stopped at its bound, {number(values[i])}: it has no SE.")
        for i in np.flatnonzero(stopped)
    ]
    return replace(
        fit,
        estimates=Estimates(fit.layout.names, values, root, peak.variance, np.inf, remarks),
        likelihood=replace(_likelihood(fit, peak, root.shape[1]), limits=fit.likelihood.limits),
        mean=_mean(fit, peak, surface, surface.predictor(fit.sample.table)),
        notices=(*(each for each in fit.notices if each.code not in own), *bounds, *_notices(fit, peak)),
        solution=replace(fit.solution, point=point, converged=peak.state.converged),
        determination=known,
    )


def _curve_starts(fit: "CurveFit") -> list[Floats]:
    """Outliers can drag least squares to another valley, so the fit without them is a start too."""
    from engine.models.curves.fitting import fit_curve

    starts = [fit.estimates.values]
    sizes = np.abs((fit.sample.response - fit.mean.fitted) * _root_weights(fit))
    ordinary = sizes <= 3 * median(sizes)
    if (sizes.max() > 5 * median(sizes) or fit.estimates.remarks) and fit.sample.n <= 20_000:
        with suppress(Refusal):
            trimmed = fit_curve(fit.sample.table, fit.model, ordinary)
            if trimmed.layout.names == fit.layout.names:
                starts.append(trimmed.estimates.values)
    return starts


def _curve_frame(fit: "CurveFit", origin: Floats) -> Frame | None:
    from engine.models.curves.identifiability import determine

    problem, sample, weights = fit.problem, fit.sample, _root_weights(fit)
    point = problem.linearize(origin)
    if not np.isfinite(point.deviance):
        return None
    root = determine(problem, point).root

    def at(place: Floats) -> tuple[Floats, Floats]:
        mean, jacobian = fit.mean_and_jacobian(origin + root @ place, sample.table)
        return (sample.response - mean) * weights, (root.T @ jacobian.T) * weights

    return Frame(Centre(at), origin, root, problem.lower, problem.upper)


def _weight_term(fit: Fit) -> float:
    return 0.0 if fit.sample.weights is None else 0.5 * float(np.log(fit.sample.weights).sum())


def _likelihood(fit: Fit, peak: Peak, rank: int) -> Likelihood:
    constant, frame = _weight_term(fit), peak.frame

    def hold(held: Held, near: Floats) -> tuple[float, Floats]:
        state = peak.refit(held, near, None, None)
        return state.height + constant, frame.values(state.point)

    maximum = Maximum(values=frame.origin, root=frame.root, height=peak.state.height + constant, hold=hold)
    return maximum.likelihood(rank + 1 + peak.has_shape, peak.variance)


def _mean(fit: Fit, peak: Peak, surface: Surface, fitted: Floats) -> Mean:
    distribution, state = DISTRIBUTION_BY_NAME[_name(fit)], peak.state
    values = (*[state.shape] * peak.has_shape, 0.0, state.scale)
    # The variance may be infinite, so the spread is that of the normal with the same middle 68%.
    spread = float(distribution.quantile(NORMAL.below(1.0, 0, 1), *values))
    family = replace(
        GAUSSIAN,
        name=distribution.name,
        title=distribution.words,
        saturated=None,
        cdf=lambda y, mu, precision: distribution.below((y - mu) * np.sqrt(precision) * spread, *values),
        normal=False,
    )
    maximum = peak.maximum(with_location=False)
    names = tuple(name for name in distribution.names if name != "location")
    estimates, likelihood = maximum.estimates(names), maximum.likelihood(len(names))
    own = Fit(model=fit.model, sample=fit.sample, estimates=estimates, likelihood=likelihood, mean=None)
    return Mean(surface, IDENTITY, family, fitted, spread**2, True, Noise(own, values, peak.pull))


def _notices(fit: Fit, peak: Peak) -> list[Notice]:
    assert isinstance(fit.model, LinearModel | CurveModel)
    if peak.scatter.kernel is STUDENT:
        other = NORMAL if peak.state.shape == STUDENT.highest else LAPLACE
    else:
        other = NORMAL if peak.state.shape > 2 else STUDENT_T
    remedy = Remedy(f"Use {other.words} errors", replace(fit.model, errors=other.name))
    return [replace(notice, remedies=(remedy,)) for notice in peak.notices()]
