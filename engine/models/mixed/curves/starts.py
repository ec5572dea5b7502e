"""Where the search for a population curve starts, and which parameters it lets vary."""

from collections.abc import Iterator
from dataclasses import fields, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.curves.fitting import CurveFit
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.starts import find_start
from engine.models.mixed.curves.alternation import Round, alternate
from engine.models.mixed.curves.checks import NO_FIT, refusal
from engine.models.mixed.curves.linear_step import standardizing
from engine.models.mixed.curves.penalized import PenalizedProblem, SubjectRows
from engine.models.mixed.groups import Groups
from engine.numerics.subsample import stratified_rows

MOST_OWN_FITS = 9
LOOSENESS = 30  # of the first penalty: a parameter's variance over that of a subject's estimate of it


def best_round(pooled: CurveFit, subjects: Groups) -> Round:
    """The first attempt that converges, or else the nearest."""
    rounds = []
    for problem, values, correlated in _attempts(pooled, subjects):
        found = alternate(problem, values, subjects, correlated)
        if found and found.converged:
            return found
        rounds += [found] if found else []
    if not rounds:
        raise refusal(pooled.model, NO_FIT)
    return min(rounds, key=lambda each: each.gain)


def _attempts(pooled: CurveFit, subjects: Groups) -> Iterator[tuple[PenalizedProblem, Floats, bool]]:
    """From the pooled fit, then from the subjects' own; then with less, where the user left that open."""
    model, varying, values = pooled.model, _varying(pooled), pooled.estimates.values
    sample, layout = pooled.sample, pooled.layout
    data = CurveData(layout.bound(sample.table)[1], sample.y, sample.weights)
    rows = SubjectRows(data, layout.codes(sample.table), subjects.codes)

    def attempt(varying: Integers, values: Floats, correlate: bool) -> tuple[PenalizedProblem, Floats, bool]:
        return _loose_problem(pooled.problem, rows, varying, values), values, correlate

    size = len(varying)
    supported = len(subjects) > size + 1 and sample.n > len(subjects) * size
    correlated = size == 1 or (model.correlations == "estimated" if model.correlations else supported)
    yield attempt(varying, values, correlated)
    if (own := _median_of_own_fits(pooled, rows)) is not None:
        yield attempt(varying, own, correlated)
    if size > 1 and correlated and not model.correlations:
        yield attempt(varying, values, correlated := False)
    linear = varying[pooled.problem.linear[layout.slots[0, varying]]]
    if 0 < len(linear) < size and not model.varying:
        yield attempt(linear, values, correlated or len(linear) == 1)


def _varying(pooled: CurveFit) -> Integers:
    """The places of those parameters, less any that are fixed or have no effect in every group."""
    names, active = (
        pooled.layout.equation.parameters,
        pooled.problem.free & ~pooled.identifiability.insensitive,
    )
    wanted = map(names.index, pooled.model.varying_among(names))
    known = [index for index in wanted if active[pooled.layout.slots[:, index]].any()]
    if not known:
        raise refusal(pooled.model, "The rows determine none of the parameters that should vary by subject.")
    return np.array(known)


@np.errstate(all="ignore")
def _loose_problem(
    pooled: CurveProblem, rows: SubjectRows, varying: Integers, values: Floats
) -> PenalizedProblem:
    """With so light a penalty that the first step comes close to the subjects' own fits."""
    shared = {each.name: getattr(pooled, each.name) for each in fields(CurveProblem)}
    weights = rows.data.row_weights
    u, factor = np.zeros((rows.n_subjects, len(varying))), np.eye(len(varying))
    problem = PenalizedProblem(**shared, rows=rows, weights=weights, varying=varying, factor=factor, start=u)
    weights = problem.weights_at(values, u)
    derivatives = problem.evaluate(values, u)[1][varying] * np.sqrt(weights)
    factor = standardizing(derivatives, False) * np.sqrt(LOOSENESS * len(u) / pooled.n)
    return replace(problem, weights=weights, factor=factor)


def _median_of_own_fits(pooled: CurveFit, rows: SubjectRows) -> Floats | None:
    """Over a few subjects of each group; None if none has the rows for a fit."""
    problem, values, found = pooled.problem, pooled.estimates.values, []
    for group, slots in enumerate(problem.slots):
        sizes = np.bincount(rows.subjects[rows.groups == group])
        able, given = np.flatnonzero(sizes > len(slots)), np.where(problem.free, np.nan, values)[slots]
        for subject in able[stratified_rows(len(able), MOST_OWN_FITS)]:
            own = rows.data.take((rows.groups == group) & (rows.subjects == subject))
            if start := find_start(problem.only(own, group), given, pooled.match):
                found.append(np.full(len(values), np.nan))
                found[-1][slots] = start.solution.values
    return np.nanmedian([values, *found], axis=0) if found else None
