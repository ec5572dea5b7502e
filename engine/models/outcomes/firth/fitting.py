"""Fit a logistic model by Firth's penalized likelihood."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Mask
from engine.models.design.design import Design, offset_values, pose
from engine.models.design.nesting import spans
from engine.models.fitted import Fit, Likelihood, Mean, mean_of
from engine.models.glm.deviance import Deviance, Evaluation
from engine.models.glm.fitting import GeneralizedFit, log_likelihood, null_deviance
from engine.models.glm.irls import irls
from engine.models.glm.refit import ConstrainedRefit
from engine.models.glm.response import check_counts, family_and_link, fraction_notices, response_sample
from engine.models.glm.spec import GeneralizedModel
from engine.models.glm.starts import starting_points
from engine.models.outcomes.firth.penalty import PenalizedDeviance, log_determinant
from engine.models.outcomes.solution import check_size
from engine.models.units import Units
from engine.numerics.blocks import sum_blocks
from engine.numerics.cholesky import floored_root
from engine.numerics.result import OptimizeResult
from engine.numerics.roots import newton_root
from engine.problems import Notice, Refusal, Remedy
from engine.table.table import Table
from engine.wording import quoted

UNPENALIZED_STEPS = 8  # under separation they would go on for ever


@dataclass(frozen=True, eq=False, kw_only=True)
class FirthFit(GeneralizedFit):
    """The estimates are Firth's. The mean has `shift` added to its intercept."""

    shift: float
    corrected: Floats  # the estimates with that shift


def fit_firth(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> FirthFit:
    family, link = family_and_link(model)
    if link.name != "logit":
        raise Refusal(
            f"Firth's fit takes the logit link, not the {link.name} link.",
            Remedy("Use the logit link", replace(model, link=None)),
            Remedy("Use maximum likelihood", replace(model, method=None)),
        )
    sample = response_sample(table, model, keep, family)
    check_counts(model, sample, family)
    if sample.y.max() == 0 or sample.y.min() == 1:
        raise Refusal(f"{quoted(sample.response.name)} has the same outcome in every row used.")
    design = pose(model, sample, offset_values(model, sample, Units()), Units(), sample.y)
    basis = design.conditioned.basis
    check_size(basis.rank)
    parts = basis, family, link, sample.y, sample.weights, design.offset
    plain = Deviance(*parts)
    # X'WX is below that of least squares, so with this constant the penalty stays positive.
    penalized = PenalizedDeviance(*parts, log_determinant(design.conditioned.root))
    result, *others = _minima(plain, penalized)
    coefficients = result.values + result.next_step * result.converged
    point = plain.at(coefficients)
    root = floored_root(point.information)
    # From here on the penalty is zero at the estimates, so that no unit changes the deviance.
    penalized = replace(penalized, log_determinant=log_determinant(root))

    estimates = design.estimates(design.to_raw @ coefficients, root, 1.0, np.inf)
    fractions = fraction_notices(model, sample, family)
    likelihood = Likelihood(
        None if fractions else log_likelihood(model, design, plain, point.deviance),
        basis.rank,
        point.deviance,
        ConstrainedRefit(penalized, estimates, coefficients, root),
        criterion="penalized",
        null_deviance=cache(partial(null_deviance, design, plain)),
        restricted=partial(_restricted_deviance, design, penalized),
    )
    ones = np.ones(sample.n)
    shift = _intercept_shift(plain, point.predictor) if spans(design, ones) else 0.0
    corrected = coefficients + shift * _coefficients_of(design, ones)
    surface = design.surface(basis.to_matrix @ corrected, root)
    return FirthFit(
        model=model,
        sample=sample,
        estimates=estimates,
        likelihood=likelihood,
        mean=Mean(surface, link, family, point.predictor + shift, 1.0, False),
        notices=(*design.notices(point.deviance), *fractions, *_verdicts(model, result, others)),
        design=design,
        theta=None,
        shift=shift,
        corrected=design.estimates(design.to_raw @ corrected, root, 1.0, np.inf).values,
    )


def _minima(plain: Deviance, penalized: PenalizedDeviance) -> list[OptimizeResult[Evaluation]]:
    """The lowest first. A row with extreme predictors can make a second one, with slopes near zero.

    So the search starts from no effects, and from near the unpenalized estimates.
    """
    first = starting_points(plain)[0]
    starts = [first.coefficients]
    if plain.basis.matrix.small:
        starts.append(irls(plain, first, max_steps=UNPENALIZED_STEPS).values)
    points = [point for point in map(penalized.at, starts) if np.isfinite(point.deviance)]
    points = points or [penalized.at(np.zeros(plain.basis.rank))]
    return sorted((irls(penalized, point) for point in points), key=lambda result: result.deviance)


def _verdicts(
    model: GeneralizedModel, best: OptimizeResult[Evaluation], others: list[OptimizeResult[Evaluation]]
) -> list[Notice]:
    if not best.converged:
        return [Notice("not-converged", "The fit did not converge. Simplify the model.")]
    gaps = [each.values - best.values for each in others if each.converged]
    if not any(gap @ best.local.information @ gap > 1 for gap in gaps):
        return []
    message = (
        "The penalized likelihood has two maxima, as happens when a few rows have extreme predictors. "
        "This is the higher, and its intervals may leave out the other. Try a skewed predictor's logarithm."
    )
    return [
        Notice("several-maxima", message, (Remedy("Use maximum likelihood", replace(model, method=None)),))
    ]


def _intercept_shift(objective: Deviance, predictor: Floats) -> float:
    """The penalty pulls probabilities towards a half. This makes them add up to the events again (FLIC)."""
    weights = np.ones(len(predictor)) if objective.weights is None else objective.weights

    def surplus(shift: float) -> tuple[float, float]:
        mean = expit(predictor + shift)
        return float(weights @ (mean - objective.response)), float(weights @ (mean * (1 - mean)))

    return newton_root(surplus, 0.0, tolerance=1e-7, max_step=1.0)


def _coefficients_of(design: Design, predictor: Floats) -> Floats:
    """Of a predictor that the design spans."""
    root = design.conditioned.root
    return root @ (design.conditioned.basis.cross_products(design.sample.weights, predictor)[1] @ root)


def _restricted_deviance(design: Design, objective: PenalizedDeviance, smaller: Fit) -> float:
    """The least penalized deviance among the predictors that a smaller model can have."""
    basis, root, weights = objective.basis, design.conditioned.root, design.sample.weights
    mean, table = mean_of(smaller), smaller.sample.table
    to_root = basis.padded(root.T)

    def products(rows: slice) -> Floats:
        gradient = mean.surface.gradient(table.take(rows))
        return basis.block(rows).times(to_root) @ (
            gradient if weights is None else gradient * weights[rows, None]
        )

    directions = root @ np.linalg.qr(sum_blocks(products, table.n_rows, 2 * basis.rank))[0]
    start = _coefficients_of(design, mean.predictor - (0.0 if design.offset is None else design.offset))
    return irls(objective, objective.at(start), directions).deviance
