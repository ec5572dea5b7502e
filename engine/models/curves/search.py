"""The global search for one curve's best fit: a seeded multistart that knows no particular equation.

Each round draws thousands of candidates, scores them on a few rows, and narrows them down by successive
halving. Later rounds also redraw parts of the best so far, which is how a missing peak or phase is found.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.program import Program
from engine.formula.tree import names_in
from engine.models.curves.candidates import BATCH_SIZE, draw_candidates
from engine.models.curves.poles import pole_penalties
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.scales import Scales

SCORING_ROWS, SCREENING_ROWS, FINAL_ROWS = 64, 256, 2048
FINALISTS = 12


def search(problem: CurveProblem, given: Floats) -> Floats:
    """Starts at the lowest minima found, best first; none if the equation was undefined wherever tried.

    `given` holds the fixed values and any starts, and NaN for the rest.
    """
    linear = linear_among(problem, problem.free)
    found = _Search(problem, given, linear).run()
    if len(found) and ((found[0] < problem.lower) | (found[0] > problem.upper)).any():
        # The bounds of a linear parameter bite, so it has to be searched for like the others.
        unbounded = problem.free & np.isinf(problem.lower) & np.isinf(problem.upper)
        found = np.clip(found, problem.lower, problem.upper)
        within = _Search(problem, given, linear_among(problem, unbounded)).run(found)
        return np.vstack([within, found[:2]])
    return found


def with_fixed_weights(problem: CurveProblem) -> CurveData:
    """The rows, with weights that follow the fitted values replaced by ones that follow the responses."""
    rows = problem.groups[0]
    if problem.family is None:
        return rows
    size = np.abs(rows.y)
    weights = 1 / problem.family.variance(
        np.maximum(size, np.quantile(size[size > 0], 0.1) if size.any() else 1.0)
    )
    return replace(rows, weights=weights if rows.weights is None else weights * rows.weights)


class _Search:
    def __init__(self, problem: CurveProblem, given: Floats, linear: Mask) -> None:
        rows = with_fixed_weights(problem)
        self._problem, self._given = problem, given
        self._random = np.random.default_rng(0)
        self._scales = Scales(rows.columns, rows.y)
        self._rows = problem.condensed(rows, FINAL_ROWS)
        self._scoring = Projection(problem, problem.condensed(self._rows, SCORING_ROWS), linear)
        self._screening = Projection(problem, problem.condensed(self._rows, SCREENING_ROWS), linear)
        self._final = Projection(problem, self._rows, linear)
        self._nonlinear = np.flatnonzero(self._final.nonlinear)

    def run(self, seeds: Floats | None = None) -> Floats:
        if not len(self._nonlinear):
            values, scores = self._final.score(np.nan_to_num(self._given)[None])
            return values[np.isfinite(scores)]
        best: Floats = np.empty((0, len(self._given)))
        rss: Floats = np.empty(0)
        if seeds is not None:
            best, rss = self._final.improve(seeds, 20)
        unimproved = 0
        for _ in range(self._problem.effort.rounds):
            values, scores = self._narrow_down(self._draw(best))
            record = rss.min(initial=np.inf)
            best, rss = np.vstack([best, values]), np.concatenate([rss, scores])
            kept = _distinct(rss, FINALISTS, 1e-7)
            best, rss = best[kept], rss[kept]
            if not len(rss):
                continue
            unimproved = 0 if rss[0] < record * (1 - 1e-5) - 1e-20 * self._rows.size else unimproved + 1
            if unimproved >= (1 if len(self._nonlinear) < 4 else 2):
                break
        return best

    def _draw(self, best: Floats) -> Floats:
        fixed = ~self._problem.free
        count = self._problem.effort.candidates * min(len(self._nonlinear), 4)
        parts = [self._complete(self._given[None], fixed, count // 2 if len(best) else count)]
        if not len(best) and (started := ~np.isnan(self._given))[self._nonlinear].any():
            parts.append(self._complete(self._given[None], started, BATCH_SIZE))
        if len(best) and len(self._nonlinear) > 1:
            for _ in range(2 * min(len(self._nonlinear), 8)):
                # Neighbours in the text belong to one peak or phase, and are redrawn together.
                first = self._random.integers(len(self._nonlinear))
                kept = fixed | self._final.nonlinear
                kept[
                    self._nonlinear[first : first + self._random.integers(1, min(len(self._nonlinear), 4))]
                ] = False
                parents = best[(len(best) * self._random.random(128) ** 4).astype(int)]
                parts.append(self._complete(parents, kept, len(parents)))
        candidates = np.vstack(parts)
        candidates[:, self._final.linear] = 0.0
        return candidates

    def _complete(self, parents: Floats, kept: Mask, count: int) -> Floats:
        problem, names = self._problem, self._problem.function.parameters
        known = {names[index]: np.broadcast_to(parents[:, index], count) for index in np.flatnonzero(kept)}
        bounds = problem.bounds_by(names)
        drawn = draw_candidates(
            problem.function.node, names, self._scales, count, self._random, known, bounds
        )
        return np.clip(drawn, problem.lower, problem.upper)

    def _narrow_down(self, candidates: Floats) -> tuple[Floats, Floats]:
        values, rss = self._scoring.score(candidates)
        ranked = _distinct(rss, len(rss), 1e-9)
        # The best scores crowd into the widest basin, so ever fewer are taken down the ranking.
        width = self._problem.effort.improved * min(len(self._nonlinear), 4)
        places = np.arange(width) + (np.linspace(0, 1, width) ** 4 * len(ranked) / 2).astype(int)
        chosen = ranked[places[places < len(ranked)]]
        stages = (self._screening, width // 3), (self._screening, FINALISTS), (self._final, FINALISTS)
        for (projection, survivors), steps in zip(stages, self._problem.effort.stages, strict=True):
            if not (len(chosen) and steps):
                continue
            values, rss = projection.improve(values[chosen], steps)
            rss = np.where(
                self._aliased(values), np.inf, rss * pole_penalties(self._problem, projection.rows, values)
            )
            chosen = _distinct(rss, survivors, 1e-4 if projection is self._screening else 1e-7)
        return values[chosen], rss[chosen]

    def _aliased(self, values: Floats) -> Mask:
        """Which candidates oscillate faster than the rows can show, and so only mimic a slower wave."""
        aliased = np.zeros(len(values), bool)
        inputs = self._problem.inputs(self._rows, values.T[:, :, None])
        searched = {self._problem.function.parameters[index] for index in self._nonlinear}
        for angle in self._problem.function.angles:
            columns = [name for name in names_in(angle) if name in self._rows.columns]
            if columns and not searched.isdisjoint(names_in(angle)):
                limit = np.pi * sum(self._scales.frequencies(name)[1] for name in columns)
                with np.errstate(all="ignore"):
                    aliased |= np.ptp(Program([angle])(inputs)[0], axis=-1) > 1.001 * limit
        return aliased if not aliased.all() else ~aliased


def _distinct(rss: Floats, most: int, closeness: float) -> Integers:
    """The places of the lowest finite scores, lowest first, with one of each run of near ties."""
    order = np.argsort(rss, kind="stable")[: np.count_nonzero(np.isfinite(rss))]
    steps = np.floor(np.log(np.maximum(rss[order], 1e-300)) / closeness)
    return order[np.diff(steps, prepend=-np.inf) > 0][:most]
