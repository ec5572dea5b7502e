"""A curve for each group, fitted to that group's rows alone.

The groups' fits are the parts of one joint fit, whose rows are weighted by their group's scatter.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.curves.censored import joined_with_censored, with_censored
from engine.models.curves.fitting import CurveFit, assemble, fit_setup, solve
from engine.models.curves.group_verdicts import FLAT_P, own_notices, verdict_notices, verdict_of
from engine.models.curves.identifiability import Identifiability
from engine.models.curves.many import GroupSolution, side_by_side
from engine.models.curves.no_signal import calibrate
from engine.models.curves.origin import far_exponentials
from engine.models.curves.recognition import recognise
from engine.models.curves.scatter import with_group_scatter
from engine.models.curves.setup import (
    MAX_ESTIMATES,
    Setup,
    check_estimates,
    check_rows,
    members,
    set_up,
    setup_of_group,
)
from engine.models.curves.spec import CurveModel
from engine.models.curves.stack import StackSolution, solve_stacks
from engine.models.curves.stacking import stacked_refits
from engine.models.curves.starts import Start
from engine.models.curves.verdicts import equation_notices
from engine.models.fitted import Part, Remark, Verdict
from engine.numerics.least_squares import EXACT, bounded_least_squares, result_at
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.problems import Refusal, Remedy
from engine.progress import checkpoint
from engine.table.table import Table


def fit_separately(table: Table, model: CurveModel, setup: Setup) -> CurveFit:
    """A group that cannot be fitted is left out of the joint fit, and stays among its parts."""
    # Where the origin has to move, the pooled fit moves it for all groups alike.
    pooled = None
    if far_exponentials(setup):
        check_estimates(setup.layout)
        pooled = fit_setup(model, setup)
        setup = replace(setup, layout=pooled.layout, problem=pooled.problem)
    groups = _Groups(model, setup, pooled)
    outcomes = groups.fit_all()
    solutions = [solution for _, solution in outcomes if solution]
    pool = Remedy("Pool the scatter", replace(model, scatter="pooled"))
    if not solutions:
        raise Refusal(f"No group can be fitted by itself. {outcomes[0][0].reason}", pool)
    if len(solutions) < len(outcomes):
        kept = [rows for rows, (_, solution) in zip(groups.places, outcomes, strict=True) if solution]
        setup = _without_failures(table, model, setup, np.concatenate(kept))
        slots = iter(setup.layout.slots)
        outcomes = [(replace(part, slots=next(slots)) if each else part, each) for part, each in outcomes]
    parts = tuple(part for part, _ in outcomes)
    if len(setup.layout.names) > MAX_ESTIMATES:
        whole, judged = side_by_side(model, setup, groups.match, solutions), [parts[i] for i in groups.left]
    else:
        fits = [part.fit for part in parts if isinstance(part.fit, CurveFit)]
        whole, judged = _joined(model, setup, fits), list(parts)
    common = tuple(equation_notices(model, setup))
    notices = (
        *setup.sample.notices,
        *common,
        *verdict_notices(parts, pool),
        *own_notices(model, judged, common),
    )
    plain = ~np.array(groups.censored)[[part.slots is not None for part in parts]]
    likelihood = replace(whole.likelihood, stacks=partial(stacked_refits, whole.problem, groups.match, plain))
    return replace(whole, likelihood=likelihood, parts=parts, notices=notices)


_Outcome = tuple[Part, GroupSolution | None]


class _Groups:
    def __init__(self, model: CurveModel, whole: Setup, pooled: CurveFit | None) -> None:
        self._model, self._whole, self._pooled = model, whole, pooled
        self.match = pooled.match if pooled else recognise(whole.layout.equation)
        self.places = members(whole)
        sides = whole.sample.sides
        self.censored = [sides is not None and bool(sides[rows].any()) for rows in self.places]
        self.left: list[int] = []  # the groups that no stack has solved

    def fit_all(self) -> list[_Outcome]:
        found: dict[int, _Outcome] = {}
        constant_p = np.full(len(self.places), np.nan)
        if not self._pooled and self._model.weighting != "sd":
            # The groups of a joint fit are few enough for each weak one to get a full search.
            for stack in solve_stacks(self._whole, self.match, len(self._whole.layout.names) > MAX_ESTIMATES):
                found.update(self._from_stack(stack))
                constant_p[stack.groups] = stack.p
        self.left = [group for group in range(len(self.places)) if group not in found]
        for done, group in enumerate(self.left):
            checkpoint(done / len(self.left))
            found[group] = self._by_itself(group, constant_p[group])
        return [found[group] for group in range(len(self.places))]

    def _from_stack(self, stack: StackSolution) -> Iterator[tuple[int, _Outcome]]:
        fixed = dict.fromkeys(np.flatnonzero(~stack.free).tolist(), Remark.FIXED)
        places = np.flatnonzero(stack.searched)
        lost = np.isnan(stack.errors) & stack.free & ~stack.solved[:, None]
        remarks = {
            index: fixed | dict.fromkeys(np.flatnonzero(lost[index]).tolist(), Remark.UNIDENTIFIABLE)
            for index in np.flatnonzero(lost.any(axis=1)).tolist()
        }
        numbers = (each[places].tolist() for each in (stack.groups, stack.rss, stack.r2, stack.p))
        for index, group, rss, r2, p in zip(places.tolist(), *numbers, strict=True):
            level, n, values = self._whole.layout.levels[group], len(self.places[group]), stack.values[index]
            if self.censored[group]:  # the stack took its limits for values, which is only a start
                yield group, self._outcome(group, partial(self._at, group, values, p))
                continue
            verdict: Verdict = "flat" if p >= FLAT_P else "partial" if stack.partial[index] else "fitted"
            assemble = partial(self._at, group, values, p)
            slots = self._whole.layout.slots[group]
            part = Part(level, n, verdict, assemble, slots, sigma=(rss / stack.df) ** 0.5, r2=r2, df=stack.df)
            solution = GroupSolution(
                values, stack.errors[index], rss, rss, stack.df, remarks.get(index, fixed)
            )
            yield group, (part, solution)

    def _at(self, group: int, values: Floats, constant_p: float) -> CurveFit:
        setup = setup_of_group(self._whole, group, self.places[group])
        with np.errstate(all="ignore"):
            solution = result_at(setup.problem.linearize(values), True, 0)
        return self._assembled(group, setup, Start("search", values, solution), solution, constant_p)

    def _by_itself(self, group: int, constant_p: float) -> _Outcome:
        def fit() -> CurveFit:
            setup = setup_of_group(self._whole, group, self.places[group])
            check_rows(self._model, setup.sample.n, int(setup.problem.free.sum()))
            setup.sample.check_observed()
            return self._assembled(group, setup, *self._solve(setup, group), constant_p)

        return self._outcome(group, fit)

    def _outcome(self, group: int, fit_group: Callable[[], CurveFit]) -> _Outcome:
        level, n = self._whole.layout.levels[group], len(self.places[group])
        try:
            fit = fit_group()
        except Refusal as refusal:
            return Part(level, n, "failed", reason=refusal.message), None
        total, df = fit.likelihood.null_deviance(), fit.calibration.df
        r2 = 1 - fit.likelihood.deviance / total if total > 0 else np.nan
        sigma = (fit.squares / fit.df_residual) ** 0.5 if fit.df_residual else np.nan
        slots = self._whole.layout.slots[group]
        return Part(
            level, n, verdict_of(fit), lambda: fit, slots, sigma=sigma, r2=r2, df=df
        ), GroupSolution.of(fit)

    def _alone(self, group: int) -> CurveModel:
        return self._model.of_group(self._whole.layout.levels[group])

    def _solve(self, setup: Setup, group: int) -> tuple[Start, OptimizeResult[Linearized]]:
        if not (pooled := self._pooled):
            return solve(self._alone(group), setup, setup.problem, self.match)
        slots = self._whole.layout.slots[group]
        solution = bounded_least_squares(setup.problem, pooled.estimates.values[slots], EXACT)
        return Start(pooled.start.origin, pooled.start.values[slots], solution), solution

    def _assembled(
        self,
        group: int,
        setup: Setup,
        start: Start,
        solution: OptimizeResult[Linearized],
        constant_p: float,
    ) -> CurveFit:
        fit = assemble(self._alone(group), setup, self.match, start, solution)
        likelihood = replace(fit.likelihood, calibration=partial(calibrate, fit, constant_p))
        return with_censored(replace(fit, likelihood=likelihood))


def _without_failures(table: Table, model: CurveModel, setup: Setup, places: Integers) -> Setup:
    keep = np.zeros(table.n_rows, bool)
    keep[setup.sample.rows[places]] = True
    fewer, whole = set_up(table, model, keep, joint=False), setup.sample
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

    setup = replace(setup, problem=replace(setup.problem, groups=tuple(f.problem.groups[0] for f in fits)))
    if model.weighting == "sd":
        whole, variance = weighted(setup, np.ones(len(fits))), 1.0
    else:
        squares, df = np.array([(fit.squares, fit.df_residual) for fit in fits]).T
        whole, variance = with_group_scatter(setup, squares, df, weighted), squares.sum() / df.sum()
    return joined_with_censored(whole, fits, variance**0.5) if setup.sample.n_censored else whole


def _block_diagonal(setup: Setup, fits: list[CurveFit], precisions: Floats) -> Identifiability:
    size, each = len(setup.layout.names), [fit.identifiability for fit in fits]
    ends = np.cumsum([known.root.shape[1] for known in each])
    root, (insensitive, confounded) = np.zeros((size, ends[-1])), np.zeros((2, size), bool)
    units = np.sqrt(precisions * [fit.deviance_unit for fit in fits])
    for known, slots, end, unit in zip(each, setup.layout.slots, ends, units, strict=True):
        root[slots, end - known.root.shape[1] : end] = known.root / unit
        insensitive[slots], confounded[slots] = known.insensitive, known.confounded
    return Identifiability(root, insensitive, confounded, min(known.weakest for known in each))
