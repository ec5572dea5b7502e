"""Accelerated failure time models: log(time) = predictor + sigma * error."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from engine.arrays import Floats, Mask
from engine.models.calibration import Calibration, for_estimated_scale
from engine.models.design.design import offset_values
from engine.models.fitted import Fit, Outcome, Surface
from engine.models.glm.spec import GeneralizedModel
from engine.models.links import LINK_BY_NAME
from engine.models.outcomes.fitting import OutcomeFit, design_for, outcome_family, outcome_fit
from engine.models.outcomes.location_scale import (
    EXTREME_VALUE,
    NORMAL,
    StandardDistribution,
    solve_location_scale,
    starting_values,
)
from engine.models.outcomes.solution import Solution
from engine.models.outcomes.times import events_of, survival_sample
from engine.models.sample import refuse_rows
from engine.models.units import Units
from engine.numerics.scaling import row_norms
from engine.problems import Refusal, Remedy
from engine.table.table import Table

ERRORS = {"weibull": EXTREME_VALUE, "lognormal": NORMAL}
LEAST_SIGMA = 1e-9  # below which it has run off to zero


@dataclass(eq=False)
class LogMedian(Surface):
    """The log of the median time, and the survival that goes with it."""

    location: Surface
    errors: StandardDistribution
    sigma: float
    log_sigma_gradient: Floats

    @staticmethod
    def of(solution: Solution, errors: StandardDistribution) -> "LogMedian":
        return LogMedian(solution.surface(), errors, float(np.exp(solution.point[-1])), solution.root[-1])

    def __post_init__(self) -> None:
        self.columns, self.rank = self.location.columns, self.location.rank
        self._shift = self.sigma * self.errors.quantile(np.array(0.5))

    def predictor(self, table: Table) -> Floats:
        return self.location.predictor(table) + self._shift

    def gradient(self, table: Table) -> Floats:
        return self.location.gradient(table) + self._shift * self.log_sigma_gradient

    def estimable(self, table: Table) -> Mask:
        return self.location.estimable(table)

    def limit(self, table: Table, z: float, widening: float) -> Floats:
        """Of a new time: a quantile's distance from the median, and its own margin, added in squares.

        The distance is widened, and not z, since the short upper tail of an extreme value would hardly move.
        """
        error = self.sigma * self.errors.quantile(np.array(ndtr(z)))
        se = row_norms(self.location.gradient(table) + error * self.log_sigma_gradient)
        distance = widening * np.hypot(error - self._shift, z * se)
        return np.exp(self.predictor(table) + np.sign(z) * distance)

    @np.errstate(all="ignore")
    def survival(self, table: Table, times: Floats, margin: float = 0.0) -> Floats:
        """Rows by times. With a margin, a limit that many standard errors of the standardized time away."""
        z = (np.log(times) - self.location.predictor(table)[:, None]) / self.sigma
        if margin:
            moves = (
                self.location.gradient(table)[:, None] / self.sigma + z[..., None] * self.log_sigma_gradient
            )
            z = np.where(times > 0, z - margin * np.linalg.norm(moves, axis=-1), z)
        return np.exp(self.errors.log_sf(z))


def median_of(fit: Fit) -> LogMedian:
    assert fit.mean and isinstance(fit.mean.surface, LogMedian)
    return fit.mean.surface


def fit_survival(table: Table, model: GeneralizedModel, keep: Mask | None) -> OutcomeFit:
    sample = survival_sample(table, model, keep)
    events, errors = events_of(sample), ERRORS[model.family]
    cox = Remedy("Use Cox regression", model.with_family("cox"))
    if (instant := events & (sample.y == 0)).any():
        problem = f"A {model.family_choice.title} model cannot have an event at time zero"
        raise refuse_rows(problem, sample.rows[instant], cox, excludable=False)
    with np.errstate(divide="ignore"):
        lower = np.log(sample.y)
    upper, offset = np.where(events, lower, np.inf), offset_values(model, sample, Units())
    design = design_for(model, sample, starting_values(lower, upper) - (0.0 if offset is None else offset))
    likelihood, solution = solve_location_scale(design, errors, lower, upper, np.where(events, -lower, 0.0))
    median, point, root = LogMedian.of(solution, errors), solution.point, solution.root
    if not median.sigma > LEAST_SIGMA:
        raise Refusal(
            "The model can give every event's time exactly, so their scatter cannot be estimated.", cox
        )

    def cdf() -> tuple[Floats, Floats]:
        below = -np.expm1(errors.log_sf((lower - likelihood.arguments(point)[0]) / median.sigma))
        return below, np.where(events, below, 1.0)

    outcome = Outcome(
        cdf=cdf,
        scores=partial(likelihood.scores, point, root),
        leverage=partial(likelihood.leverage, point, root),
        quantity=f"median {sample.response.name}",
        ratio="Time ratio",
        effect="the time to the event is multiplied by",
        limit=median.limit,
    )
    family = replace(outcome_family(model.family, model.family_choice.title, discrete=False), median=True)
    calibration = partial(_calibration, sample.n, int(events.sum()), design.conditioned.basis.rank)
    return outcome_fit(
        model, solution, outcome, family, LINK_BY_NAME["log"], median, calibration, listed=False
    )


def _calibration(n: int, n_events: int, rank: int) -> Calibration:
    """A censored row tells less about the scale than an event does, and counts for a half."""
    return for_estimated_scale((n + n_events) // 2, rank)
