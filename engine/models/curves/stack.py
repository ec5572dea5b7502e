"""The same curve through many groups at once, as arrays of groups by rows.

Every group starts from the best of one set of candidates, and those that leave room for a deeper minimum
from several more. A solution is kept only where it is as sure as that of the group alone would be, or where
the group is flat, so that no solution means anything. A weak or partial curve, whose minimum is seldom
sure, gets the best of many more starts. The other groups are left to be fitted one by one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.operations import special
from engine.models.curves.candidates import BATCH_SIZE, draw_candidates
from engine.models.curves.group_verdicts import FLAT_P, lacks_plateau, x_ends
from engine.models.curves.no_signal import BEYOND_DOUBT, about_mean
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.recognition import Match
from engine.models.curves.scales import Scales
from engine.models.curves.setup import Setup
from engine.models.curves.stacking import alike_groups, equal_rows, is_regular, stack_of
from engine.models.curves.starts import find_start
from engine.progress import checkpoint

FEWEST_GROUPS = 32  # in all; fewer are quick enough one by one
_FEWEST_ALIKE = 4
_MOST_ROWS, _MOST_NONLINEAR = 512, 3
_STEPS = 10
_SIMULATIONS = 299, 1999  # the fewest and the most, as a design has few or many weak groups
_RANKS = [0, 1, 2, 3, 5, 8, 13, 21]  # of the candidates that are tried; the best crowd into one basin
_STRETCH = 8
_SCORED_TOGETHER = 256  # groups
_VAGUE = 1e3  # a standard error so many times its nonlinear parameter says only that it ran off
_WEAKEST = 1e-4  # the least singular value of a scaled Jacobian whose normal equations are trusted
_SETTLED = 1e-14  # the share of the sum of squares that one more step would gain


@dataclass(frozen=True, eq=False)
class StackSolution:
    """The arrays down to `partial` have an entry for each of `groups`."""

    groups: Integers
    solved: Mask  # as surely as alone, or flat
    searched: Mask  # these, and those with the best of many starts; of the others, only `p` is known
    values: Floats
    errors: Floats  # NaN where the group is flat, or leaves the parameter undetermined
    rss: Floats
    r2: Floats
    p: Floats  # of the test against a constant; NaN if it was not made
    partial: Mask
    free: Mask  # of the parameters
    df: int


def solve_stacks(setup: Setup, match: Match | None, weak: bool = False) -> Iterator[StackSolution]:
    """The `weak` curves are searched only if asked for."""
    whole = setup.problem
    for groups, problem in (
        alike_groups(whole, match, setup.given) if len(whole.groups) >= FEWEST_GROUPS else ()
    ):
        slots, rows = whole.slots[groups[0]], whole.groups[groups[0]]
        searched = np.count_nonzero(problem.free & ~linear_among(problem, problem.free))
        suits = 0 < searched <= _MOST_NONLINEAR and problem.free.sum() < rows.n <= _MOST_ROWS
        if suits and len(groups) >= _FEWEST_ALIKE:
            stack = stack_of([whole.groups[group] for group in groups])
            with np.errstate(all="ignore"):
                solution = _Stack(problem, stack, setup.given[slots], match).solve(groups, weak)
            yield solution


class _Stack:
    def __init__(self, problem: CurveProblem, rows: CurveData, given: Floats, match: Match | None) -> None:
        self._problem, self._rows, self._given, self._match = problem, rows, given, match
        ((self._name, self._x),) = rows.columns.items()
        self._linear = linear_among(problem, problem.free)
        self._projection = Projection(problem, problem.groups[0], self._linear)
        self._random = np.random.default_rng(0)
        self._candidates = self._draw()
        self._designs = equal_rows(self._x if rows.weights is None else np.hstack([self._x, rows.weights]))
        self._total = about_mean(rows.y, rows.weights)[1]
        self._df = rows.n - int(problem.free.sum())

    def solve(self, groups: Integers, weak: bool) -> StackSolution:
        rows, starts = self._rows, self._starts(np.arange(len(groups)), self._candidates, _RANKS)
        values, rss = self._first_search(starts, rows)
        p = self._constant_p(rss)
        flat = (p >= FLAT_P) & is_regular(self._problem, values, rows)
        values, rss = self._go_on(values, rss, ~flat)
        doubtful = np.flatnonzero(
            ~flat & ~(self._leaves_only_noise(values, rss) & self._is_usual(values, rows))
        )
        if len(doubtful):
            values[doubtful] = self._from_more_starts(doubtful, starts[doubtful])
        errors, sure, before = np.full(values.shape, np.nan), np.zeros(len(groups), bool), values.copy()
        if len(active := np.flatnonzero(p < BEYOND_DOUBT)):
            values[active], rss[active], errors[active], sure[active] = self._finish(
                values[active], rows.take(active)
            )
        # A weak curve with a vague shape can have a deeper minimum, such as a step, that no start leads to.
        precise = (3 * errors < np.abs(values))[:, self._projection.nonlinear].all(axis=1)
        sure &= precise | self._is_strong(rss)
        settled = sure & precise & self._is_usual(values, rows)
        kept = flat | self._confirmed(values, errors, sure & is_regular(self._problem, values, rows))
        searched = kept.copy()
        # A sure minimum that was not confirmed is in a form that the group alone would not have.
        if weak and len(vague := np.flatnonzero(~kept & (p < FLAT_P) & ~settled)):
            values[vague], rss[vague], errors[vague] = self._search_widely(vague, before[vague])
            searched[vague] = (
                is_regular(self._problem, values, rows) & self._is_usual(values, rows) & (rss > 0)
            )[vague]
        ends = np.empty((len(groups), 4))
        for design in self._designs:
            ends[design] = x_ends(self._x[design[0]])
        partial = lacks_plateau(
            self._problem.function, self._match, self._problem.free, self._name, values, ends
        )
        r2 = 1 - rss / self._total
        return StackSolution(
            groups,
            kept,
            searched & np.isfinite(rss),
            values,
            errors,
            rss,
            r2,
            p,
            partial,
            self._problem.free,
            self._df,
        )

    def _draw(self) -> Floats:
        """From the scales of a few groups."""
        problem, names, batches = self._problem, self._problem.function.parameters, []
        fixed = {name: self._given[i] for i, name in enumerate(names) if not problem.free[i]}
        bounds = problem.bounds_by(names)
        count = BATCH_SIZE // 8 * int(self._projection.nonlinear.sum())
        for group in np.linspace(0, len(self._x) - 1, 4).astype(int):
            rows = self._rows.take(group)
            scales = Scales(rows.columns, rows.y, periodogram=False)
            batches.append(
                draw_candidates(problem.function.node, names, scales, count, self._random, fixed, bounds)
            )
        candidates = np.clip(np.vstack(batches), problem.lower, problem.upper)
        candidates[:, self._linear] = 0.0
        return candidates

    def _starts(self, groups: Integers, candidates: Floats, ranks: list[int]) -> Integers:
        """For each of these groups, the candidates that fit it with these ranks."""
        starts = np.empty((len(self._x), len(ranks)), np.intp)
        for done, design in enumerate(self._designs):
            checkpoint(done / len(self._designs))
            if len(own := design[np.isin(design, groups)]):
                starts[own] = self._best_candidates(own[0], self._rows.y[own], candidates, ranks)
        return starts[groups]

    def _best_candidates(
        self, like: int, responses: Floats, candidates: Floats, ranks: list[int]
    ) -> Integers:
        """For each row of responses, at the x and weights of this group."""
        projection, found = Projection(self._problem, self._rows.take(like), self._linear), []
        for first in range(0, len(responses), _SCORED_TOGETHER):
            scores = projection.score_against(candidates, responses[first : first + _SCORED_TOGETHER]).T
            found.append(np.argsort(scores, axis=1)[:, ranks])
        return np.vstack(found)

    def _first_search(self, starts: Integers, rows: CurveData) -> tuple[Floats, Floats]:
        """A few steps from each group's best start that keeps the convention, or else from its last."""
        chosen, waiting = self._candidates[starts[:, 0]], np.arange(len(starts))
        for candidates in starts.T:
            own = rows.take(waiting)
            chosen[waiting] = self._projection.score(self._candidates[candidates[waiting]], own)[0]
            if not len(waiting := waiting[~self._is_usual(chosen[waiting], own)]):
                break
        return self._projection.improve(chosen, _STEPS, rows)

    def _go_on(self, values: Floats, rss: Floats, marks: Mask) -> tuple[Floats, Floats]:
        if marks.any():
            values[marks], rss[marks] = self._projection.improve(
                values[marks], 3 * _STEPS, self._rows.take(marks)
            )
        return values, rss

    def _constant_p(self, rss: Floats) -> Floats:
        """As in no_signal.py: a bound where that is beyond doubt, and else by Monte Carlo; or NaN.

        The groups of a design share their simulations, if the level and scale of the noise cannot matter.
        """
        n, rank, total = self._rows.n, self._rows.n - self._df, self._total
        df, searches = max(rank - 1, 1), np.ceil(np.count_nonzero(self._projection.nonlinear) / 2)
        bound = (
            special("fdtrc")(df, self._df, np.maximum(total - rss, 0) / df / (rss / self._df)) * n**searches
        )
        p = np.where(bound < BEYOND_DOUBT, bound, np.nan)
        for design in self._designs:
            weak = design[
                np.isnan(p[design]) & np.isfinite(rss[design]) & (np.ptp(self._rows.y[design], axis=1) > 0)
            ]
            count = int(np.clip(20 * len(weak) - 1, *_SIMULATIONS))
            if len(weak) and (null := self._null_shares(design[0], count)) is not None:
                p[weak] = (1 + np.searchsorted(null, rss[weak] / total[weak], "right")) / (1 + len(null))
        return p

    def _null_shares(self, like: int, count: int) -> Floats | None:
        """In order, the shares of their sums of squares that the first search leaves of sets of noise."""
        rows = self._rows.take(like)
        noise = self._random.normal(size=(count, rows.n)) / np.sqrt(
            1.0 if rows.weights is None else rows.weights
        )
        pair = np.array([noise[0], 3 * noise[0] + 7 * noise[0].std()])
        plain, moved = (
            Projection(self._problem, rows, self._linear).score_against(self._candidates, pair).min(axis=0)
        )
        if not abs(moved / (9 * plain) - 1) < 1e-4:
            return None
        rss = self._first_search(
            self._best_candidates(like, noise, self._candidates, _RANKS), rows.with_responses(noise)
        )[1]
        return np.sort(rss / about_mean(noise, rows.weights)[1])

    def _is_strong(self, rss: Floats) -> Mask:
        return (self._total - rss) * self._df > 200 * rss

    def _leaves_only_noise(self, values: Floats, rss: Floats) -> Mask:
        """The curve explains much, and neighbouring residuals are unrelated, as in starts.py."""
        rows = self._rows
        residuals = rows.y - self._problem.function.value(self._problem.inputs(rows, values.T[:, :, None]))
        residuals *= 1.0 if rows.weights is None else np.sqrt(rows.weights)
        serial = np.einsum("ij,ij->i", residuals[:, 1:], residuals[:, :-1])
        return np.asarray(self._is_strong(rss) & (serial < rss * 2.5 / np.sqrt(rows.n + 40)))

    def _is_usual(self, values: Floats, rows: CurveData) -> Mask:
        """Whether the solutions keep the library's convention."""
        convention = self._match.convention if self._match else None
        if convention is None:
            return np.ones(len(values), bool)
        holds = convention(self._problem.inputs(rows, values.T[:, :, None]))[0]
        return np.asarray(np.broadcast_to(holds, rows.y.shape)[:, 0] > 0)

    def _from_more_starts(self, groups: Integers, starts: Integers) -> Floats:
        """The lowest minimum of each group, in its usual form if some start led there."""
        rows = self._rows.take(np.repeat(groups, starts.shape[1]))
        values, rss = self._projection.improve(self._candidates[starts.ravel()], 4 * _STEPS, rows)
        scores = (rss * np.where(self._is_usual(values, rows), 1, 1 + 1e-6)).reshape(starts.shape)
        return values.reshape(*starts.shape, -1)[np.arange(len(groups)), scores.argmin(axis=1)]

    def _search_widely(self, groups: Integers, found: Floats) -> tuple[Floats, Floats, Floats]:
        """Values, sums of squares and SEs: from what was `found`, or from a start that does better."""
        # The deepest minimum is often a step between two rows, at which some parameter is far out.
        stretches = 1 + (_STRETCH - 1) * np.eye(found.shape[1])[self._projection.nonlinear]
        pools = (np.clip(self._candidates * by, self._problem.lower, self._problem.upper) for by in stretches)
        starts = [pool[self._starts(groups, pool, _RANKS[::2])] for pool in pools]
        tries = np.concatenate([found[:, None], *starts], axis=1)
        each = self._rows.take(np.repeat(groups, tries.shape[1]))
        ends, rss = self._projection.improve(np.concatenate(tries), 2 * _STEPS, each)
        # Along a valley no two starts stop at one depth, so the usual form has more leeway than elsewhere.
        best = (rss * np.where(self._is_usual(ends, each), 1, 1.05)).reshape(tries.shape[:2]).argmin(axis=1)
        rows, free = self._rows.take(groups), self._problem.free
        values = ends.reshape(tries.shape)[np.arange(len(groups)), best]
        values = self._projection.improve(values, 6 * _STEPS, rows)[0]
        inverse, _, norms, rss = self._normal_equations(values, rows)
        variances, errors = np.einsum("ijj->ij", inverse), np.full(values.shape, np.nan)
        errors[:, free] = np.where(
            variances < _WEAKEST**-2, np.sqrt(variances * rss[:, None] / self._df) / norms, np.nan
        )
        errors[self._projection.nonlinear & (errors > _VAGUE * np.abs(values))] = np.nan
        return values, rss, errors

    def _finish(self, values: Floats, rows: CurveData) -> tuple[Floats, Floats, Floats, Mask]:
        """Gauss-Newton steps in all parameters: values, sums of squares, SEs, and which have settled."""
        free, count = np.flatnonzero(self._problem.free), len(values)
        rss, errors, settled = np.full(count, np.inf), np.full(values.shape, np.nan), np.zeros(count, bool)
        active = np.arange(count)
        for _ in range(3 * _STEPS):
            checkpoint()
            inverse, gradient, norms, rss[active] = self._normal_equations(values[active], rows.take(active))
            step = (inverse @ gradient[..., None])[..., 0]
            variances = np.einsum("ijj->ij", inverse)
            errors[np.ix_(active, free)] = np.sqrt(variances * rss[active, None] / self._df) / norms
            sound = variances.sum(axis=1) < _WEAKEST**-2
            settled[active] = sound & (np.einsum("ij,ij->i", step, gradient) < _SETTLED * rss[active])
            moving = sound & ~settled[active]
            if not len(active := active[moving]):
                break
            values[np.ix_(active, free)] += (step / norms)[moving]
        return values, rss, errors, settled & (errors[:, free] > 0).all(axis=1)

    def _normal_equations(self, values: Floats, rows: CurveData) -> tuple[Floats, Floats, Floats, Floats]:
        """Their inverse and right side for columns of length one, those lengths, and the sums of squares."""
        stack = np.empty((values.shape[1] + 1, *rows.y.shape))
        end_to_end = CurveData({name: x.ravel() for name, x in rows.columns.items()}, rows.y.ravel())
        inputs = self._problem.inputs(end_to_end, np.repeat(values.T, rows.n, axis=1))
        mean = self._problem.function.value_and_jacobian(inputs, stack.reshape(len(stack), -1))
        stack[-1] = rows.y - mean.reshape(rows.y.shape)
        stack = stack[np.r_[self._problem.free, True]] * (
            1.0 if rows.weights is None else np.sqrt(rows.weights)
        )
        products = stack.transpose(1, 0, 2) @ stack.transpose(1, 2, 0)
        norms = np.sqrt(np.einsum("ijj->ij", products)[:, :-1])
        scaled = np.nan_to_num(products[:, :-1, :-1] / norms[:, None] / norms[..., None], posinf=0, neginf=0)
        inverse = np.linalg.inv(scaled + 1e-15 * np.eye(norms.shape[1]))
        return inverse, products[:, :-1, -1] / norms, norms, products[:, -1, -1]

    def _confirmed(self, values: Floats, errors: Floats, sure: Mask) -> Mask:
        """Several sets of values can give one curve, and they differ in their signs or their order.

        For each such pattern the most precise group is fitted alone, and has to come out the same.
        """
        searched, places = values[:, self._projection.nonlinear], np.flatnonzero(sure)
        usual = self._is_usual(values, self._rows)
        patterns = np.column_stack([searched > 0, np.argsort(searched, axis=1), usual])
        vagueness = np.abs(errors / values)[:, self._projection.nonlinear].max(axis=1)
        for members in (places[each] for each in equal_rows(patterns[places])):
            best = members[vagueness[members].argmin()]
            alone = find_start(self._problem.only(self._rows.take(best)), self._given, self._match)
            sure[members] = (
                alone is not None
                and not (np.abs(alone.solution.values - values[best]) > 0.1 * errors[best]).any()
            )
        return sure
