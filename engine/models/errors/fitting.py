"""Errors that are not normal. The fit by least squares gives the start and the layout."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.models.calibration import Calibration
from engine.models.design.design import TermFit
from engine.models.design.surface import TermSurface
from engine.models.distributions.library import DISTRIBUTION_BY_NAME, LAPLACE, NORMAL, STUDENT_T
from engine.models.errors.calibration import calibrate, with_shape_first
from engine.models.errors.estimation import Coordinates, ErrorFit, estimate_errors
from engine.models.errors.kernels import POWER, STUDENT
from engine.models.errors.likelihood import Location
from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.families import GAUSSIAN
from engine.models.fitted import ErrorDistribution, Fit, Likelihood, Mean, Surface
from engine.models.links import IDENTITY
from engine.models.maximum import Held, Maximum
from engine.numerics.blocks import map_blocks
from engine.problems import Notice, Refusal, Remedy
from engine.wording import count

MOST_CELLS = 80_000_000  # rows times parameters, which are held in memory


def check_residuals(fit: Fit) -> None:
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


def fit_errors(fit: Fit, coordinates: Coordinates) -> ErrorFit:
    return estimate_errors(
        coordinates, STUDENT if _name(fit) == STUDENT_T.name else POWER, _name(fit) == LAPLACE.name
    )


@np.errstate(all="ignore")
def linear_with_errors(fit: TermFit) -> TermFit:
    check_residuals(fit)
    assert fit.mean is not None and isinstance(fit.mean.surface, TermSurface)
    surface, units = fit.mean.surface, fit.units
    sample, estimates, weights = fit.sample, fit.estimates, root_weights(fit)
    gradient, padded = np.empty((estimates.rank, sample.n)), surface.basis.padded(surface.root.T)

    def fill(rows: slice) -> None:
        gradient[:, rows] = surface.basis.block(rows).times(padded)

    map_blocks(fill, sample.n, surface.basis.row_size + estimates.rank)
    gradient *= weights
    location = Location.of_linear_model(units.of_response(sample.y - fit.mean.fitted) * weights, gradient)
    error_fit = fit_errors(fit, Coordinates(location, estimates.values, estimates.root))
    point = error_fit.iterate.point
    moved = replace(
        surface, coefficients=surface.coefficients + surface.basis.to_matrix @ surface.root @ point
    )
    return replace(
        fit,
        estimates=replace(
            estimates, values=error_fit.coordinates.values(point), scale=error_fit.variance, df=np.inf
        ),
        likelihood=likelihood_of(fit, error_fit, estimates.rank),
        mean=mean_with_errors(
            fit, error_fit, moved, sample.y - units.to_response(location.at(point)[0] / weights)
        ),
        notices=(*fit.notices, *error_notices(fit, error_fit)),
    )


def _weight_term(fit: Fit) -> float:
    """What the log-likelihood of the responses has beyond that of the weighted residuals."""
    weights, rescaling = fit.sample.weights, fit.units.log_density(fit.sample.n)
    return rescaling if weights is None else rescaling + 0.5 * float(np.log(weights).sum())


def likelihood_of(fit: Fit, error_fit: ErrorFit, rank: int) -> Likelihood:
    constant, coordinates = _weight_term(fit), error_fit.coordinates

    def hold(held: Held, near: Floats) -> tuple[float, Floats]:
        iterate = error_fit.refit(held, near, None, None)
        return iterate.log_likelihood + constant, coordinates.values(iterate.point)

    maximum = Maximum(
        values=coordinates.origin,
        root=coordinates.root,
        log_likelihood=error_fit.iterate.log_likelihood + constant,
        hold=hold,
    )
    likelihood = maximum.likelihood(rank + 1 + error_fit.has_shape, error_fit.variance)
    return replace(likelihood, calibration=partial(_calibration, _name(fit), error_fit))


def _calibration(name: str, error_fit: ErrorFit) -> Calibration:
    point = error_fit.iterate.point
    return calibrate(name, error_fit.coordinates.location.at(point)[0], len(point), error_fit.variance)


def mean_with_errors(fit: Fit, error_fit: ErrorFit, surface: Surface, fitted: Floats) -> Mean:
    distribution, iterate = DISTRIBUTION_BY_NAME[_name(fit)], error_fit.iterate
    values = (*[iterate.shape] * error_fit.has_shape, 0.0, iterate.scale)
    # The variance may be infinite, so the spread is that of the normal with the same middle 68%.
    spread = float(distribution.quantile(NORMAL.cdf(1.0, 0, 1), *values))
    family = replace(
        GAUSSIAN,
        name=distribution.name,
        title=distribution.words,
        saturated=None,
        cdf=lambda y, mu, precision: distribution.cdf((y - mu) * np.sqrt(precision) * spread, *values),
        draw=lambda random, mu, precision: (
            mu + distribution.draw(random, len(mu), *values) / np.sqrt(precision) / spread
        ),
        normal=False,
        median=distribution.name == "laplace",
        special_cases=tuple(
            (GAUSSIAN.name if name == NORMAL.name else name, how) for name, how in distribution.special_cases
        ),
    )
    maximum = error_fit.maximum(with_location=False)
    names = tuple(name for name in distribution.names if name != "location")
    unit = np.ldexp(1.0, fit.units.squares // 2)
    maximum = maximum.rescaled(np.where(np.array(names) == "scale", unit, 1.0), 0.0)
    estimates, likelihood = maximum.estimates(names), maximum.likelihood(len(names))
    likelihood = replace(
        likelihood,
        calibration=lambda: with_shape_first(_calibration(_name(fit), error_fit), _name(fit), fit.sample.n),
    )
    own = Fit(model=fit.model, sample=fit.sample, estimates=estimates, likelihood=likelihood, mean=None)
    return Mean(
        surface,
        IDENTITY,
        family,
        fitted,
        spread**2,
        True,
        ErrorDistribution(own, values, error_fit.influence_function),
        fit.units,
    )


def error_notices(fit: Fit, error_fit: ErrorFit) -> list[Notice]:
    assert isinstance(fit.model, AdditiveErrorsModel)
    if error_fit.likelihood.kernel is STUDENT:
        other = NORMAL if error_fit.iterate.shape == STUDENT.highest else LAPLACE
    else:
        other = NORMAL if error_fit.iterate.shape > 2 else STUDENT_T
    remedy = Remedy(f"Use {other.words} errors", replace(fit.model, errors=other.name))
    return [replace(notice, remedies=(remedy,)) for notice in error_fit.notices()]
