"""Fit distributions to the values of one column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.parser import parse_expression
from engine.models.calibration import Calibration, for_estimated_scale
from engine.models.criteria import criteria
from engine.models.distributions.censored import censored_maximum, unsuited_reason
from engine.models.distributions.library import (
    FITTED,
    GENERALIZED_NORMAL,
    LAPLACE,
    Distribution,
    fitted_distribution,
)
from engine.models.distributions.spec import DistributionModel
from engine.models.errors.calibration import calibrate, with_shape_first
from engine.models.errors.estimation import OBSERVED_SHAPE
from engine.models.families import POSITIVE
from engine.models.fitted import Fit
from engine.models.maximum import Maximum
from engine.models.outcomes.times import read_status, with_status
from engine.models.sample import Sample, draw_sample, refuse_rows
from engine.numerics.scaling import ordinary_exponent
from engine.problems import Refusal, Remedy
from engine.progress import checkpoint
from engine.table.expressions import columns_in
from engine.table.table import Table
from engine.wording import count, number, quoted

LARGEST_COUNT = 2.0**53  # beyond it every double is a whole number


@dataclass(frozen=True, eq=False, kw_only=True)
class DistributionFit(Fit):
    model: DistributionModel
    distribution: Distribution
    ranking: "DistributionRanking | None" = None  # where it was chosen as the best of several

    @property
    def nonsmooth(self) -> bool:
        """Whether the information about the location is the expected one, for want of a curvature."""
        sharp = self.distribution is GENERALIZED_NORMAL and self.estimates.values[0] < OBSERVED_SHAPE
        return self.distribution is LAPLACE or bool(sharp)


@dataclass(frozen=True, eq=False)
class DistributionRanking:
    """Distributions fitted to the same values: the continuous ones, then the discrete, each by AIC."""

    fits: tuple[DistributionFit, ...]
    unsuited: tuple[tuple[Distribution, str], ...]  # with the reason


def column_sample(table: Table, model: DistributionModel, keep: Mask | None) -> Sample:
    node = parse_expression(model.formula)
    if not columns_in(node, table):
        raise Refusal("Name the column whose distribution is to be fitted.")
    if not model.status:
        return draw_sample(table, model, keep, node, ())
    if model.status in columns_in(node, table):
        raise Refusal(f"{quoted(model.status)} is the status, and cannot also be what is fitted.")
    status = read_status(model, table[model.status], model.event)
    return with_status(draw_sample(table, model, keep, node, [model.status]), status)


def fit_distribution(table: Table, model: DistributionModel, keep: Mask | None = None) -> DistributionFit:
    sample = column_sample(table, model, keep)
    if model.distribution is not None:
        return fit_sample(sample, model, fitted_distribution(model.distribution))
    ranking = rank_distributions(sample, model)
    return replace(best_of(ranking), model=model, ranking=ranking)


def best_of(ranking: DistributionRanking) -> DistributionFit:
    """One whose shape ran to a limit has found no maximum, and is passed over."""
    return next((fit for fit in ranking.fits if not fit.estimates.remarks), ranking.fits[0])


def ranked(fits: Iterable[DistributionFit]) -> tuple[DistributionFit, ...]:
    return tuple(sorted(fits, key=lambda fit: (fit.distribution.discrete, criteria(fit).aic)))


def rank_distributions(
    sample: Sample, model: DistributionModel, candidates: Sequence[Distribution] = FITTED
) -> DistributionRanking:
    fits, unsuited = [], []
    for done, distribution in enumerate(candidates):
        checkpoint(done / len(candidates))
        try:
            fits.append(fit_sample(sample, replace(model, distribution=distribution.name), distribution))
        except Refusal as refusal:
            unsuited.append((distribution, refusal.message))
    if not fits or (len(candidates) > 1 and _constant(sample.y)):
        raise Refusal(unsuited[0][1])
    return DistributionRanking(ranked(fits), tuple(unsuited))


def fit_sample(sample: Sample, model: DistributionModel, distribution: Distribution) -> DistributionFit:
    _check_values(sample, model, distribution)
    assert distribution.estimate is not None
    has_unit = np.array([parameter.has_unit for parameter in distribution.parameters])
    unit = 2.0 ** (ordinary_exponent(sample.y, distribution.domain is POSITIVE) * bool(has_unit.any()))
    x = sample.y if unit == 1 else sample.y / unit
    observed = x if sample.sides is None else x[sample.sides == 0]
    with np.errstate(all="ignore"):
        working = distribution.estimate(x)
        if sample.sides is not None:
            working = censored_maximum(distribution, x, sample.sides, working.values)
        maximum = working.rescaled(np.where(has_unit, unit, 1.0), -len(observed) * np.log(unit))
    if not np.isfinite([maximum.log_likelihood, *maximum.values]).all():
        raise Refusal(f"The {distribution.words} likelihood cannot be computed for these values.")
    return DistributionFit(
        model=model,
        sample=sample,
        estimates=maximum.estimates(distribution.names),
        likelihood=replace(
            maximum.likelihood(len(distribution.parameters)),
            calibration=partial(_calibration, distribution, observed, working),
        ),
        mean=None,
        notices=(*sample.notices, *maximum.notices),
        distribution=distribution,
        discrete=distribution.discrete,
    )


def _calibration(distribution: Distribution, x: Floats, maximum: Maximum) -> Calibration:
    if distribution.discrete:
        return Calibration(np.inf)
    if "location" not in distribution.names:
        return for_estimated_scale(len(x), len(distribution.parameters) - 1)
    place = distribution.names.index("location")
    variance = len(x) * float(maximum.root[place] @ maximum.root[place])
    calibration = calibrate(distribution.name, x - maximum.values[place], 1, variance)
    widened = replace(calibration, wald=1 / calibration.variance)  # so that the SEs stay Fisher's
    return with_shape_first(widened, distribution.name, len(x))


def _constant(x: Floats) -> bool:
    def level(part: Floats) -> bool:
        return bool(np.ptp(part) <= 1e-14 * abs(x[0]))

    return level(x[:100]) and level(x)


def _check_values(sample: Sample, model: DistributionModel, distribution: Distribution) -> None:
    x, name, k = sample.y, quoted(sample.response.name), len(distribution.parameters)
    best = Remedy("Use the best that suits", replace(model, distribution=None))
    if sample.sides is not None:
        sample.check_observed()
        if reason := unsuited_reason(distribution):
            raise Refusal(reason, best, model.omission)
        if (distinct := len(np.unique(x[sample.sides == 0]))) < k + (k > 2):
            values = count(distinct, "distinct uncensored value")
            raise Refusal(f"{values} cannot determine the {distribution.words} distribution.")
    needs = f"For the {distribution.words} distribution, {name} must"
    if distribution.domain.outside(x.min()):
        faulty = sample.rows[distribution.domain.outside(x)]
        raise refuse_rows(f"{needs} {distribution.domain.words}", faulty, best, excludable=False)
    if distribution.discrete and (broken := x != np.floor(x)).any():
        raise refuse_rows(f"{needs} be whole numbers", sample.rows[broken], best, excludable=False)
    if distribution.discrete and x.max() > LARGEST_COUNT:
        raise refuse_rows(
            f"{needs} be at most 2^53, as a count", sample.rows[x > LARGEST_COUNT], best, excludable=False
        )
    if sample.n < k + (k > 2):
        raise Refusal(f"{count(sample.n, 'row')} cannot determine the {distribution.words} distribution.")
    if _constant(x) and (k > 1 or x[0] == 0):
        raise Refusal(f"Every value of {name} is {number(x[0])}, so there is no spread to fit.")
