"""Fit a Cox model. What it is drawn and predicted by is the hazard relative to that of the average row."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.lazy import lazy
from engine.models.calibration import Calibration
from engine.models.design.basis import condition
from engine.models.design.design import Design
from engine.models.families import POSITIVE
from engine.models.fitted import Outcome
from engine.models.glm.spec import GeneralizedModel
from engine.models.links import LINK_BY_NAME
from engine.models.outcomes.coordinates import Coordinates, Predictor
from engine.models.outcomes.cox.concordance import concordance
from engine.models.outcomes.cox.likelihood import PartialLikelihood, Point, Search
from engine.models.outcomes.fitting import (
    OutcomeFit,
    bartlett_calibration,
    design_for,
    outcome_family,
    outcome_fit,
)
from engine.models.outcomes.risk_sets import RiskSets
from engine.models.outcomes.solution import solve
from engine.models.outcomes.times import TimeToEvent, events_of, survival_sample
from engine.numerics.blocks import map_blocks
from engine.problems import Refusal, Remedy
from engine.table.table import Table
from engine.wording import quoted

MOST_CELLS = 50_000_000  # rows times parameters, since the ordered matrix is kept
UNINFORMED = 1e-10  # the share of a column's variance that is left within the risk sets, if it is aliased
FAMILY = outcome_family("cox", "Cox", False, POSITIVE)
HAZARD = replace(LINK_BY_NAME["log"], ratio="Hazard ratio")


@dataclass(frozen=True, eq=False, kw_only=True)
class CoxFit(OutcomeFit):
    model: GeneralizedModel
    response: TimeToEvent
    point: Point  # at the estimates
    strata: Integers  # of the rows used, as codes in the order of the column's values

    @property
    def sets(self) -> RiskSets:
        return self.point.likelihood.sets

    @property
    def n_events(self) -> int:
        return len(self.point.totals)

    @lazy
    def concordance(self) -> float:
        return concordance(self.sets, self.mean.predictor[self.sets.order])


def fit_cox(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> CoxFit:
    sample = survival_sample(table, model, keep)
    assert isinstance(sample.response, TimeToEvent)
    strata = np.unique(sample.table[model.strata].values, return_inverse=True)[1] if model.strata else None
    sets = RiskSets.of(sample.y, events_of(sample), strata)
    if sets.n_at_risk.max() == 1:
        remedies = [Remedy("Do not stratify", replace(model, strata=None))] * bool(model.strata)
        where = f" in its level of {quoted(model.strata)}" if model.strata else ""
        raise Refusal(
            f"At no event is another row at risk{where}, so there is nothing to compare.", *remedies
        )
    design, search, centre = _informed(design_for(model, sample, constant=False), sets)
    solution = solve(Coordinates([Predictor(design, constant=False)]), search, np.zeros(len(centre)))
    point = search.at(solution.point)
    fit = outcome_fit(
        model,
        solution,
        _outcome(point, solution.root),
        FAMILY,
        HAZARD,
        solution.surface(added=-centre),
        partial(_calibration, sets, len(centre)),
        criterion="partial",
        risk_sets=(sample.response.outcome, model.strata),
        n_events=len(point.totals),
    )
    codes = np.zeros(sample.n, np.intp) if strata is None else strata
    return CoxFit(**vars(fit), response=sample.response, point=point, strata=codes)


def _informed(design: Design, sets: RiskSets) -> tuple[Design, Search, Floats]:
    """The design in which a column is aliased too if it adds nothing within the risk sets, as the strata's
    own do; with its likelihood, and the means of its working columns."""
    likelihood, centre = _likelihood(design, sets)
    basis, search = design.conditioned.basis, Search(likelihood)
    sizes = np.sqrt(np.einsum("ij,ij->i", likelihood.x, likelihood.x) * sets.events.mean())
    information = search.at(np.zeros(len(centre))).information / sizes / sizes[:, None]
    columns = [column for column in range(1, basis.matrix.width) if column not in design.aliased]
    aliased = dict(design.aliased)
    for place, column in enumerate(columns):  # by Gaussian elimination
        if (pivot := information[place, place]) < UNINFORMED:
            aliased[column] = np.zeros(basis.matrix.width)
        else:
            information = information - np.outer(information[place], information[place] / pivot)
    if len(aliased) == len(design.aliased):
        return design, search, centre
    conditioned = condition(basis.matrix, design.centring.coarseness, None, design.sample.y * 0, aliased)
    design = replace(design, conditioned=conditioned, aliased=aliased)
    likelihood, centre = _likelihood(design, sets)
    return design, Search(likelihood), centre


def _likelihood(design: Design, sets: RiskSets) -> tuple[PartialLikelihood, Floats]:
    basis, n = design.conditioned.basis, design.sample.n
    if n * (basis.rank - 1) > MOST_CELLS:
        raise Refusal(
            f"A Cox model is limited to {MOST_CELLS:,} rows times parameters. "
            "A category with many levels can give the strata instead."
        )
    x, picking = np.empty((basis.rank - 1, n)), basis.padded(np.eye(basis.rank)[1:])
    map_blocks(lambda rows: np.copyto(x[:, rows], basis.block(rows).times(picking)), n, 8 * basis.rank)
    centre = x.mean(axis=1)
    for column, mean in zip(x, centre, strict=True):
        np.subtract(column.take(sets.order), mean, out=column)
    return PartialLikelihood(sets, x, None if design.offset is None else design.offset[sets.order]), centre


def _outcome(point: Point, root: Floats) -> Outcome:
    sets = point.likelihood.sets
    scores = cache(lambda: sets.unordered(point.score_residuals().T @ root))
    return Outcome(
        cdf=partial(_cdf, point),
        scores=lambda places: scores()[places],
        leverage=lambda: sets.unordered(point.leverage(root)),
        quantity="relative hazard",
        relative=True,
        ratio=HAZARD.ratio,
        effect="the hazard is multiplied by",
    )


def _cdf(point: Point) -> tuple[Floats, Floats]:
    """An event lies within the step that the fitted survival curve takes at its time."""
    likelihood, sets = point.likelihood, point.likelihood.sets
    steps, own = np.zeros((2, len(sets.order)))
    steps[sets.ends] = likelihood.by_set(1 / point.totals)
    own[likelihood.event_rows] = likelihood.by_event(steps[sets.ends])
    hazard = point.accumulate(steps, backwards=True)
    below, through = (-np.expm1(-point.risks * each) for each in (hazard - own, hazard))
    return sets.unordered(below), sets.unordered(np.where(sets.events, through, 1.0))


def _calibration(sets: RiskSets, rank: int) -> Calibration:
    """The likelihood ratio is too large with few events, and more so with few rows to set them against.

    The factor was fitted to simulations. An event with no other row at risk tells nothing.
    """
    n_events = int(sets.n_events[sets.n_at_risk > 1].sum())
    n_others = sum((rows.stop - rows.start) // size * (size - 1) for rows, size in sets.runs)
    return bartlett_calibration(1 + (rank + 2) / 4 * (1 / n_events + 1 / n_others))
