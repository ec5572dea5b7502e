"""A curve's likelihood region, as slices found by seeded differential evolution.

The parents of each generation are the slices that reach furthest in some parameter, or in the band at some
x. Every slice lies inside the region, so a limit is approached from within.
"""

from collections.abc import Callable, Mapping

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.lazy import lazy
from engine.models.curves.layout import ParameterLayout
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.runaway import can_refine, drawn_in, refined_limit
from engine.models.curves.slices import GroupCurve, Slices
from engine.models.fitted import Refit
from engine.numerics.linearized import qr_triangle
from engine.table.table import Table

_GENERATIONS, _CHILDREN, _SPARE = 16, 160, 60
_ROWS_AT_ONCE = 200
_CURVED = 0.15  # the share by which the deviance may miss its quadratic in a nearly linear fit
_FAR = 1e8  # a limit this many times beyond both the estimate and 1 is open


class CurveRegion:
    def __init__(
        self,
        layout: ParameterLayout,
        problem: CurveProblem,
        best: Floats,
        root: Floats,
        hold: Callable[[Mapping[int, float], Floats], Refit],
        deviance: float,
        nonnegative: tuple[int, ...],
        rise: float,
    ) -> None:
        self._layout, self._problem, self._best, self._root = layout, problem, best, root
        self._hold, self._ceiling, self._rise = hold, deviance + rise, rise
        self._nonnegative = list(nonnegative)
        self._found: dict[int, Slices] = {}
        self._intervals: dict[int, tuple[float, float]] = {}

    @lazy
    def _curves(self) -> list[GroupCurve]:
        """Where groups share parameters, each sees the others through their linearization."""
        problem, slots = self._problem, self._problem.slots
        shared = (slots[0] == slots[-1]) & problem.free[slots[0]] & (len(slots) > 1)
        alone = [problem.only(rows, group) for group, rows in enumerate(problem.groups)]
        parts = np.zeros((len(slots), shared.sum() + 1, slots.shape[1] + 1))
        for part, each, own in zip(parts, alone, slots, strict=True) if shared.any() else ():
            triangle = each.linearize(self._best[own]).triangle
            separate = triangle[:, :-1][:, each.free & ~shared]
            separate = separate / (np.linalg.norm(separate, axis=0) + 1e-300)
            rest = triangle[:, [*shared, True]]
            reduced = qr_triangle(rest - separate @ np.linalg.lstsq(separate, rest)[0])
            part[: len(reduced), [*shared, True]] = reduced
        curves = []
        for group, each in enumerate(alone):
            others = np.delete(parts, group, axis=0).reshape(-1, parts.shape[2])[
                : None if shared.any() else 0
            ]
            curve = GroupCurve(each, self._best[slots[group]], others[:, :-1], others[:, -1], self._rise)
            curves.append(drawn_in(curve))
        return curves

    @lazy
    def nearly_linear(self) -> bool:
        if self._root.shape[1] < self._problem.free.sum():
            return False
        for curve, slots in zip(self._curves, self._problem.slots, strict=True):
            root = self._root[slots]
            probes = _on_ellipsoid(curve, root, root[curve.searched])
            within = ((curve.problem.lower <= probes) & (probes <= curve.problem.upper)).all()
            if not (within and (np.abs(curve.slices(probes).slack) < _CURVED * self._rise).all()):
                return False
        return True

    def _slices(self, group: int) -> Slices:
        if group not in self._found:
            self._found[group] = _search(self._curves[group], self._root[self._problem.slots[group]])
        return self._found[group]

    def bands(self, table: Table, weights: Floats) -> Floats:
        columns, codes = self._layout.bound(table)[1], self._layout.codes(table)
        limits = np.full((4, table.n_rows), np.nan)
        for group in np.unique(codes[codes >= 0]):
            members = np.flatnonzero(codes == group)
            for rows in np.array_split(members, -(-len(members) // _ROWS_AT_ONCE)):
                there = {name: values[rows] for name, values in columns.items()}
                each = self._curves[group].bands(self._slices(group), there, weights[rows])
                limits[::2, rows] = np.fmin.reduce(each[::2], axis=1, initial=np.nan)
                limits[1::2, rows] = np.fmax.reduce(each[1::2], axis=1, initial=np.nan)
        return limits

    def _group_of(self, index: int) -> int:
        return int(np.argwhere(self._problem.slots == index)[0, 0])

    def points(self, index: int) -> Floats:
        """Values of all the estimates that span the region of the group that this estimate belongs to."""
        group = self._group_of(index)
        curve, slices = self._curves[group], self._slices(group)
        own = np.vstack(
            [
                slices.values,
                *(end for i in np.flatnonzero(curve.linear).tolist() for end in curve.ends(slices, i)),
            ]
        )
        points = np.tile(self._best, (len(own), 1))
        points[:, self._problem.slots[group]] = own
        return points[(points[:, self._nonnegative] >= 0).all(axis=1)]

    def open_interval(self, index: int) -> tuple[float, float] | None:
        problem = self._problem
        if not can_refine(problem) or not any(
            np.isinf(self.interval(i)).any() for i in np.flatnonzero(problem.free).tolist()
        ):
            return None
        if np.isnan(ends := self.interval(index)).any():
            return None
        points = self.points(index)
        lower, upper = (
            refined_limit(self._curves[0], points, index, side) if np.isfinite(end) and end else end
            for end, side in zip(ends, (-1, 1), strict=True)
        )
        return lower, upper

    def interval(self, index: int) -> tuple[float, float]:
        if index not in self._intervals:
            self._intervals[index] = self._interval(index)
        return self._intervals[index]

    def _interval(self, index: int) -> tuple[float, float]:
        points = self.points(index)
        if not len(points):
            return np.nan, np.nan
        values = points[:, index]
        lower, upper = (
            self._end(index, points[values.argmin()], -1),
            self._end(index, points[values.argmax()], 1),
        )
        return max(lower, self._problem.lower[index]), min(upper, self._problem.upper[index])

    @np.errstate(all="ignore")
    def _end(self, index: int, point: Floats, side: int) -> float:
        """The furthest value found; but infinity, or zero, if the region goes on well beyond it."""
        value, estimate = float(point[index]), self._best[index]
        outward = side * value > 0
        end, ratio = (side * np.inf, 2.0) if outward else (0.0, 0.5)
        if side * (estimate - value) > 0 and outward:  # the estimate itself has run off
            return end
        if (
            abs(value) > _FAR * max(abs(estimate), 1)
            if outward
            else abs(value) * _FAR < min(abs(estimate), 1)
        ):
            return end
        for factor in (ratio**0.25, ratio, ratio**2):
            refit = self._hold({index: value * factor}, point)
            if not refit.deviance < self._ceiling or self._is_mirrored(index, point, refit.values):
                return value
            point = refit.values
        return end

    def _is_mirrored(self, index: int, start: Floats, end: Floats) -> bool:
        """Whether a refit changed a sign by a jump to another valley, as when two plateaus swap names."""
        group = self._group_of(index)
        curve, slots = self._curves[group], self._problem.slots[group]
        start, end = start[None, slots], end[None, slots]
        return bool((curve.searched & (start * end < 0)).any() and not _connected(curve, start, end)[0])


@np.errstate(all="ignore")
def _on_ellipsoid(curve: GroupCurve, root: Floats, gradients: Floats) -> Floats:
    """The points at which the delta method puts the limits of quantities with these gradients."""
    steps = np.nan_to_num(gradients / np.linalg.norm(gradients, axis=1)[:, None]) @ root.T
    return curve.best + np.sqrt(curve.rise) * np.vstack([steps, -steps])


def _anchors(rows: CurveData) -> dict[str, Floats]:
    """Where the band is pushed outwards: at rows, between neighbouring ones, and beyond the ends."""
    if not rows.columns:
        return {}
    distinct = np.unique(np.column_stack(list(rows.columns.values())).astype(float), axis=0)
    knots = distinct[np.unique(np.linspace(0, len(distinct) - 1, 10).round().astype(int))]
    low, high, span = knots[:-1], knots[1:], knots[-1] - knots[0]
    with np.errstate(all="ignore"):
        between = [
            np.where(low > 0, low * (high / low) ** share, low + share * (high - low))
            for share in (0.1, 0.35, 0.65, 0.9)
        ]
    below = np.where(knots[0] > 0, knots[0] / 5, knots[0] - span / 3)
    anchors = np.vstack([knots, *between, below, knots[-1] + span / 3, knots[-1] + 3 * span])
    return dict(zip(rows.columns, anchors.T.copy(), strict=True))


@np.errstate(all="ignore")
def _search(curve: GroupCurve, root: Floats) -> Slices:
    (rows,), random = curve.problem.groups, np.random.default_rng(0)
    found = curve.slices(curve.best[None])
    if not curve.searched.any() or not found.slack[0] > 0:
        return found.take(found.slack > 0)
    anchors = _anchors(rows)
    weights = np.full(
        len(next(iter(anchors.values()), [0])), 1.0 if rows.weights is None else np.median(rows.weights)
    )

    def reach(slices: Slices) -> Floats:
        """How far each slice goes in each direction that matters: slices by directions."""
        bands = curve.bands(slices, anchors, weights) * np.array([-1, 1, -1, 1])[:, None, None]
        ends = [
            curve.ends(slices, i)[..., i].T * [-1, 1] for i in np.flatnonzero(curve.problem.free).tolist()
        ]
        return np.nan_to_num(np.hstack([*ends, *bands]), nan=-np.inf)

    jacobian = np.empty((len(curve.best), len(weights)))
    curve.problem.function.value_and_jacobian(
        curve.problem.inputs(CurveData(anchors, weights), curve.best), jacobian
    )
    seeds = _on_ellipsoid(curve, root, np.vstack([root, jacobian.T @ root]))
    children: Floats = np.vstack([curve.best + share * (seeds - curve.best) for share in (0.99, 0.6)])
    parents, reached = np.tile(curve.best, (len(children), 1)), reach(found)
    for _ in range(_GENERATIONS + 4 * int(curve.searched.sum())):
        new = _admitted(curve, parents, children)
        found, reached = Slices.joined(found, new), np.vstack([reached, reach(new)])
        leaders = reached.argmax(axis=0)
        # The leaders in the parameters are few, so they are drawn as often as those in the band.
        pools = leaders[: 2 * curve.problem.free.sum()], np.unique(leaders)
        parents = found.values[np.concatenate([random.choice(pool, _CHILDREN // 2) for pool in pools])]
        children = _children(parents, found.values, random)
        kept: Integers = np.unique([0, *leaders, *random.integers(len(reached), size=_SPARE)])
        found, reached = found.take(kept), reached[kept]
    return found


def _children(parents: Floats, population: Floats, random: np.random.Generator) -> Floats:
    """Steps of all lengths: along differences within the population, plain or in logarithms, or by ratios."""
    n = len(parents)
    first, second = population[random.integers(len(population), size=(2, n))]
    first = np.where(random.random((n, 1)) < 0.5, parents, first)
    length = random.choice([-1, 1], (n, 1)) * 10 ** random.uniform(-1.7, 0.3, (n, 1))
    moved = random.random(parents.shape) < 0.6
    ratios = np.exp(moved * random.normal(size=parents.shape) * 10 ** random.uniform(-2, 1, (n, 1)))
    moves = [
        parents + length * (first - second),
        parents * np.abs(first / second) ** length,
        parents * ratios,
    ]
    return np.choose(random.choice(3, (n, 1), p=[0.45, 0.3, 0.25]), moves)


def _admitted(curve: GroupCurve, parents: Floats, children: Floats) -> Slices:
    """The children inside the region, but for those in another valley, such as a mirror image of the fit."""
    children = np.where(
        curve.searched, np.clip(children, curve.problem.lower, curve.problem.upper), curve.best
    )
    slices = curve.slices(children)
    inside = (slices.slack > 0) & np.isfinite(slices.values).all(axis=1) & curve.is_sound(slices.values)
    return slices.take(inside).take(_connected(curve, parents[inside], children[inside]))


def _connected(curve: GroupCurve, parents: Floats, children: Floats) -> Mask:
    """The way from each parent to its child is tested where a parameter changes sign, or else halfway."""
    flipped = curve.searched & (parents * children < 0)
    share = np.where(flipped, parents / (parents - children), 1).min(axis=1, keepdims=True)
    waypoints = parents + np.where(share < 1, share, 0.5) * (children - parents)
    near_zero = 1e-3 * np.minimum(np.abs(parents), np.abs(curve.best).clip(max=100))
    waypoints = np.where(flipped, np.copysign(near_zero, parents), waypoints)
    return curve.slices(waypoints).slack > -curve.rise
