"""Errors that are not normal. The fit by least squares gives the start and the layout."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.design.design import TermFit
from engine.models.design.surface import TermSurface
from engine.models.distributions.library import DISTRIBUTION_BY_NAME, LAPLACE, NORMAL, STUDENT_T
from engine.models.errors.kernels import POWER, STUDENT
from engine.models.errors.peak import Frame, Peak, find_peak
from engine.models.errors.scatter import Centre
from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.families import GAUSSIAN
from engine.models.fitted import ErrorDistribution, Fit, Likelihood, Mean, Surface
from engine.models.links import IDENTITY
from engine.models.maximum import Held, Maximum
from engine.numerics.blocks import map_blocks
from engine.problems import Notice, Refusal, Remedy
from engine.wording import count

MOST_CELLS = 80_000_000  # rows times parameters, which are held in memory


def check_scatter(fit: Fit) -> None:
    """Refuse a least-squares fit that leaves too little to describe."""
    model, sample = fit.model, fit.sample
    assert isinstance(model, AdditiveErrorsModel) and fit.mean is not None
    normal, words = Remedy("Use normal errors", replace(model, errors="normal")), _words(fit)
    if fit.df_residual < (2 if model.errors == LAPLACE.name else 3):
        message = f"{count(sample.n, 'row')} are too few for this model with {words} errors."
        raise Refusal(message, normal)
    if np.abs(sample.y - fit.mean.fitted).max() <= 1e-13 * np.abs(sample.y).max():
        raise Refusal("The model passes through every point, so there are no errors to describe.", normal)
    if sample.n * fit.estimates.rank > MOST_CELLS:
        raise Refusal(f"With {words} errors, rows times parameters is limited to {MOST_CELLS:,}.", normal)


def _name(fit: Fit) -> str:
    assert isinstance(fit.model, AdditiveErrorsModel)
    return fit.model.errors


def _words(fit: Fit) -> str:
    return DISTRIBUTION_BY_NAME[_name(fit)].words


def root_weights(fit: Fit) -> Floats | float:
    return 1.0 if fit.sample.weights is None else np.sqrt(fit.sample.weights)


def peak_of(fit: Fit, frame: Frame) -> Peak:
    return find_peak(frame, STUDENT if _name(fit) == STUDENT_T.name else POWER, _name(fit) == LAPLACE.name)


@np.errstate(all="ignore")
def linear_with_errors(fit: TermFit) -> TermFit:
    check_scatter(fit)
    assert fit.mean is not None and isinstance(fit.mean.surface, TermSurface)
    surface = fit.mean.surface
    sample, estimates, weights = fit.sample, fit.estimates, root_weights(fit)
    gradient, padded = np.empty((estimates.rank, sample.n)), surface.basis.padded(surface.root.T)

    def fill(rows: slice) -> None:
        gradient[:, rows] = surface.basis.block(rows).times(padded)

    map_blocks(fill, sample.n, surface.basis.row_size + estimates.rank)
    gradient *= weights
    centre = Centre.of_line((sample.y - fit.mean.fitted) * weights, gradient)
    peak = peak_of(fit, Frame(centre, estimates.values, estimates.root))
    point = peak.state.point
    moved = replace(
        surface, coefficients=surface.coefficients + surface.basis.to_matrix @ surface.root @ point
    )
    return replace(
        fit,
        estimates=replace(estimates, values=peak.frame.values(point), scale=peak.variance, df=np.inf),
        likelihood=likelihood_of(fit, peak, estimates.rank),
        mean=mean_with_noise(fit, peak, moved, sample.y - centre.at(point)[0] / weights),
        notices=(*fit.notices, *noise_notices(fit, peak)),
    )


def _weight_term(fit: Fit) -> float:
    return 0.0 if fit.sample.weights is None else 0.5 * float(np.log(fit.sample.weights).sum())


def likelihood_of(fit: Fit, peak: Peak, rank: int) -> Likelihood:
    constant, frame = _weight_term(fit), peak.frame

    def hold(held: Held, near: Floats) -> tuple[float, Floats]:
        state = peak.refit(held, near, None, None)
        return state.height + constant, frame.values(state.point)

    maximum = Maximum(values=frame.origin, root=frame.root, height=peak.state.height + constant, hold=hold)
    return maximum.likelihood(rank + 1 + peak.has_shape, peak.variance)


def mean_with_noise(fit: Fit, peak: Peak, surface: Surface, fitted: Floats) -> Mean:
    distribution, state = DISTRIBUTION_BY_NAME[_name(fit)], peak.state
    values = (*[state.shape] * peak.has_shape, 0.0, state.scale)
    # The variance may be infinite, so the spread is that of the normal with the same middle 68%.
    spread = float(distribution.quantile(NORMAL.cdf(1.0, 0, 1), *values))
    family = replace(
        GAUSSIAN,
        name=distribution.name,
        title=distribution.words,
        saturated=None,
        cdf=lambda y, mu, precision: distribution.cdf((y - mu) * np.sqrt(precision) * spread, *values),
        normal=False,
    )
    maximum = peak.maximum(with_location=False)
    names = tuple(name for name in distribution.names if name != "location")
    estimates, likelihood = maximum.estimates(names), maximum.likelihood(len(names))
    own = Fit(model=fit.model, sample=fit.sample, estimates=estimates, likelihood=likelihood, mean=None)
    return Mean(surface, IDENTITY, family, fitted, spread**2, True, ErrorDistribution(own, values, peak.pull))


def noise_notices(fit: Fit, peak: Peak) -> list[Notice]:
    assert isinstance(fit.model, AdditiveErrorsModel)
    if peak.scatter.kernel is STUDENT:
        other = NORMAL if peak.state.shape == STUDENT.highest else LAPLACE
    else:
        other = NORMAL if peak.state.shape > 2 else STUDENT_T
    remedy = Remedy(f"Use {other.words} errors", replace(fit.model, errors=other.name))
    return [replace(notice, remedies=(remedy,)) for notice in peak.notices()]
