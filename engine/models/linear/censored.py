"""Linear models with censored responses, by maximum likelihood (Tobit regression)."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.models.censored import normal
from engine.models.design.design import TermFit, offset_values, pose
from engine.models.families import GAUSSIAN
from engine.models.fitted import Outcome
from engine.models.linear.spec import LinearModel
from engine.models.links import IDENTITY
from engine.models.outcomes.fitting import outcome_fit
from engine.models.outcomes.location_scale import NORMAL, solve_location_scale
from engine.models.sample import Sample
from engine.models.units import in_working_units
from engine.numerics.linearized import qr_triangle
from engine.problems import Notice, Remedy
from engine.wording import listing, quoted


def fit_censored(model: LinearModel, sample: Sample) -> TermFit:
    normal.check_options(model, sample)
    units = in_working_units(replace(sample, weights=None), GAUSSIAN, IDENTITY)[1]
    y, lower, upper = map(units.of_response, (sample.y, *sample.bounds))
    offset = offset_values(model, sample, units)
    design = pose(model, sample, offset, units, y if offset is None else y - offset)
    jacobian = units.log_density(1) * (lower == upper) if units.response else None
    likelihood, solution = solve_location_scale(design, NORMAL, lower, upper, jacobian)
    point, rank = solution.point, len(solution.point) - 1
    sigma = float(np.exp(point[-1]))
    # In a triangular root the last column moves sigma alone, so the coefficients have no need of it.
    solution = replace(solution, root=(root := qr_triangle(solution.root.T).T[:, :rank]))
    surface = replace(solution.surface(), rank=rank)
    if not sigma > normal.COLLAPSED * np.ptp(y) > 0:
        raise normal.no_scatter(sample)
    own_sigma = float(np.ldexp(sigma, units.response))
    deviations = own_sigma * np.exp(normal.log_deviations(sample.weights, sample.n))
    outcome = Outcome(
        cdf=normal.normal_cdf(sample, units.to_response(likelihood.arguments(point)[0]), deviations),
        scores=partial(likelihood.scores, point, root),
        leverage=partial(likelihood.leverage, point, root),
        sigma=own_sigma,
    )
    family, calibration = normal.censored_family(GAUSSIAN), partial(normal.calibration, sample, rank)
    fit = outcome_fit(model, solution, outcome, family, IDENTITY, surface, calibration, listed=False)
    names = [solution.coordinates.names[index] for index in solution.divergent]
    notices = tuple(_runaway(names) if each.code == "separation" else each for each in fit.notices)
    return replace(fit, mean=replace(fit.mean, dispersion=sigma**2, units=units), notices=notices)


def _runaway(names: list[str]) -> Notice:
    message = (
        f"There is no finite estimate, standard error or p-value for {listing(list(map(quoted, names)))}: "
        "it rests on rows that are all censored, so the fit keeps improving as they move further beyond the "
        "limit. Likelihood ratio tests still apply. Merge that group with another, or remove the term."
    )
    return Notice("separation", message, (Remedy("Test the terms", view="compare.drop-one"),))
