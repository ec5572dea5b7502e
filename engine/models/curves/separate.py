"""A curve for each group, fitted to that group's rows alone.

The groups' fits are the parts of one joint fit, whose rows are weighted by their group's scatter.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.curves.fitting import CurveFit, assemble, fit_setup, solve
from engine.models.curves.group_verdicts import own_notices, verdict_notices, verdict_of
from engine.models.curves.identifiability import Identifiability
from engine.models.curves.no_signal import calibrate
from engine.models.curves.origin import far_exponentials
from engine.models.curves.recognition import Match, recognise
from engine.models.curves.scatter import with_group_scatter
from engine.models.curves.setup import Setup, check_rows, members, set_up, setup_of_group
from engine.models.curves.spec import CurveModel
from engine.models.curves.starts import Start
from engine.models.curves.verdicts import equation_notices
from engine.models.fitted import Part
from engine.numerics.least_squares import EXACT, bounded_least_squares, result_at
from engine.problems import Refusal, Remedy
from engine.progress import checkpoint
from engine.table.table import Table


def fit_separately(table: Table, model: CurveModel, setup: Setup) -> CurveFit:
    """A group that cannot be fitted is left out of the joint fit, and stays among its parts."""
    # Where the origin has to move, the pooled fit moves it for all groups alike.
    pooled = fit_setup(model, setup) if far_exponentials(setup) else None
    if pooled:
        setup = replace(setup, layout=pooled.layout, problem=pooled.problem)
    match, places = recognise(setup.layout.equation) if pooled is None else pooled.match, members(setup)
    outcomes = []
    for group, rows in enumerate(places):
        checkpoint(group / len(places))
        outcomes.append(_fit_group(model, setup, match, group, rows, pooled))
    fits = [each for each in outcomes if isinstance(each, CurveFit)]
    pool = Remedy("Pool the scatter", replace(model, scatter="pooled"))
    if not fits:
        first = outcomes[0]
        assert isinstance(first, Refusal)
        raise Refusal(f"No group can be fitted by itself. {first.message}", pool)
    levels = setup.layout.levels
    if len(fits) < len(outcomes):
        setup = _without_failures(table, model, setup, fits)
    slots = iter(setup.layout.slots)
    parts = tuple(
        Part(level, len(rows), verdict_of(each), each, next(slots))
        if isinstance(each, CurveFit)
        else Part(level, len(rows), "failed", reason=each.message)
        for level, rows, each in zip(levels, places, outcomes, strict=True)
    )
    common = tuple(equation_notices(model, setup))
    notices = (
        *setup.sample.notices,
        *common,
        *verdict_notices(parts, pool),
        *own_notices(model, parts, common),
    )
    return replace(_joined(model, setup, fits), parts=parts, notices=notices)


def _fit_group(
    model: CurveModel, whole: Setup, match: Match | None, group: int, rows: Integers, pooled: CurveFit | None
) -> CurveFit | Refusal:
    setup, alone = setup_of_group(whole, group, rows), model.of_group(whole.layout.levels[group])
    try:
        check_rows(alone, setup.sample.n, int(setup.problem.free.sum()))
        if pooled:
            slots = whole.layout.slots[group]
            solution = bounded_least_squares(setup.problem, pooled.estimates.values[slots], EXACT)
            start = Start(pooled.start.origin, pooled.start.values[slots], solution)
        else:
            start, solution = solve(alone, setup, setup.problem, match)
        fit = assemble(alone, setup, match, start, solution)
    except Refusal as refusal:
        return refusal
    return replace(fit, likelihood=replace(fit.likelihood, calibration=partial(calibrate, fit)))


def _without_failures(table: Table, model: CurveModel, setup: Setup, fits: list[CurveFit]) -> Setup:
    keep = np.zeros(table.n_rows, bool)
    keep[np.concatenate([fit.sample.rows for fit in fits])] = True
    fewer, whole = set_up(table, model, keep), setup.sample
    n_dropped = whole.n_dropped + len(whole.table_rows) - len(fewer.sample.table_rows)
    sample = replace(fewer.sample, n_dropped=n_dropped, notices=whole.notices)
    layout = replace(fewer.layout, equation=setup.layout.equation)
    if origin := setup.layout.origin:
        moved = np.zeros(len(layout.names), bool)
        moved[layout.slots] = origin.estimates[setup.layout.slots[0]]
        layout = replace(layout, origin=replace(origin, estimates=moved))
    problem = replace(fewer.problem, function=setup.problem.function)
    return replace(fewer, sample=sample, layout=layout, problem=problem)


def _joined(model: CurveModel, setup: Setup, fits: list[CurveFit]) -> CurveFit:
    def gathered(values: Iterator[Floats]) -> Floats:
        joint = np.empty(len(setup.layout.names))
        joint[setup.layout.slots] = list(values)
        return joint

    values = gathered(fit.estimates.values for fit in fits)
    start = replace(fits[0].start, values=gathered(fit.start.values for fit in fits), overruled=None)

    def weighted(setup: Setup, precisions: Floats) -> CurveFit:
        solution = result_at(setup.problem.linearize(values), all(fit.solution.converged for fit in fits), 0)
        known = _block_diagonal(setup, fits, precisions)
        return assemble(model, setup, fits[0].match, start, solution, known, judge=False)

    if model.weighting == "sd":
        return weighted(setup, np.ones(len(fits)))
    squares, df = np.array([(fit.solution.local.rss, fit.df_residual) for fit in fits]).T
    return with_group_scatter(setup, squares, df, weighted)


def _block_diagonal(setup: Setup, fits: list[CurveFit], precisions: Floats) -> Identifiability:
    size, each = len(setup.layout.names), [fit.identifiability for fit in fits]
    ends = np.cumsum([known.root.shape[1] for known in each])
    root, (insensitive, confounded) = np.zeros((size, ends[-1])), np.zeros((2, size), bool)
    for known, slots, end, precision in zip(each, setup.layout.slots, ends, precisions, strict=True):
        root[slots, end - known.root.shape[1] : end] = known.root / np.sqrt(precision)
        insensitive[slots], confounded[slots] = known.insensitive, known.confounded
    return Identifiability(root, insensitive, confounded, min(known.weakest for known in each))
