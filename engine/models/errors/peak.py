"""The best scatter about a centre: where to start, what to do at the limits of the shape, and refits."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.errors.kernels import POWER, SHARP, STUDENT, Kernel
from engine.models.errors.scatter import Centre, Scatter, State
from engine.models.fitted import Estimates, Remark, constrain
from engine.models.maximum import Held, Maximum, covariance_root
from engine.numerics.maximize import ROUGH
from engine.numerics.selection import median
from engine.problems import Notice
from engine.wording import number

# Below this power the curvature at the rows nearest the centre has no finite variance.
OBSERVED_SHAPE = 1.5
_NORMAL_DF = 1e5  # beyond this Student's t is taken to be on its way to the normal
_MANY_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Frame:
    """The centre's parameters at a point are `origin + root @ point`."""

    centre: Centre
    origin: Floats
    root: Floats
    lower: Floats | float = -np.inf
    upper: Floats | float = np.inf

    @property
    def residuals(self) -> Floats:
        """At the origin."""
        return self.centre.at(np.zeros(self.root.shape[1]))[0]

    def values(self, point: Floats) -> Floats:
        return self.origin + self.root @ point

    def point_near(self, values: Floats) -> Floats:
        sizes = np.linalg.norm(self.root, axis=1)
        rows = sizes > 0
        gaps = (values - self.origin)[rows] / sizes[rows]
        return np.linalg.lstsq(self.root[rows] / sizes[rows, None], gaps)[0]

    def climb(self, scatter: Scatter, start: State, held: Held) -> State:
        """With some parameters held. One that oversteps a bound is held there, and the rest are refitted."""
        held = dict(held)
        while True:
            state = self._climb_held(scatter, start, held)
            values = self.values(state.point)
            allowed = np.clip(values, self.lower, self.upper)
            with np.errstate(all="ignore"):
                excess = np.nan_to_num(np.abs(values - allowed) / np.linalg.norm(self.root, axis=1))
            excess[list(held)] = 0
            if not excess.any() or len(held) >= self.root.shape[1]:
                return state
            held[int(excess.argmax())] = float(allowed[excess.argmax()])

    def _climb_held(self, scatter: Scatter, start: State, held: Held) -> State:
        if not held:
            return scatter.climb(start)
        origin, axes = constrain(Estimates((), self.origin, self.root, 1.0, np.inf), held)
        confined = replace(scatter, centre=self.centre.within(origin, axes))
        state = confined.climb(replace(start, point=start.point @ axes))
        return replace(state, point=origin + axes @ state.point)


@dataclass(frozen=True, eq=False)
class Peak:
    frame: Frame
    scatter: Scatter
    state: State
    n: int

    @property
    def has_shape(self) -> bool:
        return self.scatter.shapes != (1, 1)

    @property
    def variance(self) -> float:
        """Of each coordinate of the centre, by the expected information, if its gradient has length 1."""
        return self.state.scale**2 / self.scatter.kernel.information(self.state.shape)

    @property
    def shape_remark(self) -> Remark | None:
        if self.scatter.kernel is STUDENT and self.state.shape == STUDENT.highest:
            return Remark.INFINITE
        return Remark.AT_BOUND if self.has_shape and self.state.shape in self.scatter.shapes else None

    def refit(self, held: Held, near: Floats | None, scale: float | None, shape: float | None) -> State:
        """With some of the centre's parameters held, and the scale and the shape if they are given."""
        scatter, start = replace(self.scatter, tolerance=ROUGH), self.state
        if near is not None and not self.frame.centre.straight and np.isfinite(near).all():
            start = replace(start, point=self.frame.point_near(near))
        if self.shape_remark == Remark.INFINITE:  # the likelihood is too flat out there to lead back
            start = replace(start, shape=50.0)
        if scale is not None:
            scatter = replace(scatter, scales=(scale, scale))
        if shape is not None:
            shape = min(shape, scatter.kernel.highest)
            scatter, start = replace(scatter, shapes=(shape, shape)), replace(start, shape=shape)
        if scatter.kernel is POWER and scale is None:
            start = replace(start, scale=_power_scale(self.frame.centre.at(start.point)[0], start.shape))
        return self.frame.climb(scatter, start, held)

    def maximum(self, with_location: bool) -> Maximum:
        """Of the shape if there is one, the location of a constant centre if wanted, and the scale."""
        kept = np.flatnonzero([self.has_shape, with_location, True])

        def values_of(state: State) -> Floats:
            return np.array([state.shape, self.frame.values(state.point)[0], state.scale])[kept]

        def hold(held: Held, _: Floats) -> tuple[float, Floats]:
            given = {int(kept[index]): value for index, value in held.items()}
            state = self.refit({0: given[1]} if 1 in given else {}, None, given.get(2), given.get(0))
            return state.height, values_of(state)

        lowest, highest = self.scatter.shapes
        limits = (lowest, np.inf if self.scatter.kernel is STUDENT else highest)
        return Maximum(
            values=values_of(self.state),
            root=self._root(kept),
            height=self.state.height,
            hold=hold,
            positive=tuple(int(place) for place in np.flatnonzero(kept != 1)),
            limits={0: limits} if self.has_shape else {},
            remarks={0: self.shape_remark} if self.shape_remark else {},
            notices=self.notices(),
        )

    def _root(self, kept: Integers) -> Floats:
        state, size = self.state, len(self.state.point)
        information = -self.scatter.slopes(state)[1]
        if self.scatter.kernel is POWER and state.shape < OBSERVED_SHAPE:
            gradient = self.frame.centre.at(state.point)[1]
            information[:size], information[:, :size] = 0.0, 0.0
            information[:size, :size] = gradient @ gradient.T / self.variance
        free = size + 1 + (self.has_shape and not self.shape_remark)
        whole = np.zeros((size + 2, free))
        whole[:free] = covariance_root(information[:free, :free])
        location = self.frame.root[0] @ whole[:size]
        root = np.array([state.shape * whole[-1], location, state.scale * whole[-2]])[kept]
        return root if 1 in kept else root[:, size:]  # it is triangular, so nothing is lost

    def notices(self) -> tuple[Notice, ...]:
        kernel, shape = self.scatter.kernel, self.state.shape
        if not self.state.converged:
            return (Notice("not-converged", "The fit did not converge. Do not rely on the estimates."),)
        if self.shape_remark == Remark.INFINITE:
            message = "The tails are no heavier than a normal distribution's, so df is infinite."
            return (Notice("at-bound", f"{message} This is the normal fit.", serious=False),)
        stopped = f"The {kernel.shape_name} stopped at {number(shape, 3)}"
        if self.shape_remark and shape == kernel.highest:
            message = f"{stopped}, on its way to a uniform distribution, whose edges are the extreme rows."
            return (Notice("at-bound", f"{message} The standard errors are rough."),)
        if self.shape_remark:
            message = (
                f"{stopped}. Below that the likelihood has no maximum, but rises as the distribution "
                "shrinks onto a few rows. There are too few rows, or too many ties, to estimate it."
            )
            return (Notice("at-bound", message),)
        if kernel is POWER and shape < 1:
            message = (
                "With a shape below 1 the likelihood has a spike at every row. This is the highest one "
                "found, and the intervals are rough. Student's t is the smoother choice for heavy tails."
            )
            return (Notice("not-smooth", message, serious=False),)
        return ()

    def pull(self, residuals: Floats) -> Floats:
        """The residuals that would move a least-squares fit as far as these move this one."""
        state = self.state
        z = residuals / state.scale
        if self.scatter.kernel is POWER and state.shape <= 1:
            return np.where(np.abs(z) > 1e-8, np.sign(z), 0.0) * np.sqrt(self.variance)
        return self.scatter.kernel.losses(z, state.shape, SHARP).slope * self.variance / state.scale


def _power_scale(residuals: Floats, shape: float) -> float:
    sizes = np.abs(residuals)
    largest = sizes.max()
    return float(largest * (shape * np.mean((sizes / largest) ** shape)) ** (1 / shape))


def _typical(residuals: Floats) -> float:
    return median(np.abs(residuals)) or float(np.abs(residuals).mean())


def find_peak(frame: Frame, kernel: Kernel, laplace: bool = False) -> Peak:
    """From a frame whose origin is a fair first fit."""
    zero = np.zeros(frame.root.shape[1])
    residuals = frame.residuals
    n, typical = len(residuals), _typical(residuals)
    shapes = (1.0, 1.0) if laplace else (_least_shape(kernel, len(zero), n), kernel.highest)
    scatter = Scatter(kernel, frame.centre, shapes, (1e-30 * typical, np.inf))
    if laplace:
        return Peak(frame, scatter, frame.climb(scatter, State(zero, typical, 1.0), {}), n)
    search = _best_student if kernel is STUDENT else _best_power
    state = search(frame, scatter, residuals)
    residuals = np.abs(frame.centre.at(state.point)[0])
    collapsed = state.scale < 1e-6 * residuals.mean() and state.shape == shapes[0]
    if collapsed or (kernel is POWER and state.shape == shapes[0]):
        n_tied = min(int(np.count_nonzero(residuals <= 1e-9 * typical)), n - 1)
        least = 1.0 if kernel is POWER else _least_shape(kernel, max(n_tied, len(zero)), n)
        scatter = replace(scatter, shapes=(least, kernel.highest))
        state = search(frame, scatter, frame.residuals)
    return Peak(frame, scatter, state, n)


def _least_shape(kernel: Kernel, n_exact: int, n: int) -> float:
    """With k of n residuals at zero, Student's likelihood is unbounded for df below k/(n - k)."""
    return max(kernel.lowest, 2 * n_exact / (n - n_exact)) if kernel is STUDENT else kernel.lowest


def _glimpse(scatter: Scatter, start: State, n: int) -> State:
    """With many rows, the maximum for some of them saves most passes over all."""
    if n <= _MANY_ROWS or not scatter.centre.straight:
        return start
    residuals, gradient = scatter.centre.at(np.zeros(len(start.point)))
    rows = np.random.default_rng(0).integers(n, size=_MANY_ROWS // 2)
    few = replace(scatter, centre=Centre.of_line(residuals[rows], gradient[:, rows]), tolerance=1e-2)
    state = few.climb(start)
    return replace(state, shape=min(state.shape, 200.0)) if state.shape > scatter.shapes[0] else start


def _best_power(frame: Frame, scatter: Scatter, residuals: Floats) -> State:
    start = State(np.zeros(frame.root.shape[1]), _power_scale(residuals, 2.0), 2.0)
    return frame.climb(scatter, _glimpse(scatter, start, len(residuals)), {})


def _best_student(frame: Frame, scatter: Scatter, residuals: Floats) -> State:
    """The likelihood can have several maxima: a robust one, one near least squares, and the normal limit."""
    zero, n = np.zeros(frame.root.shape[1]), len(residuals)
    starts = [State(zero, 1.4 * _typical(residuals), 5.0)]
    if frame.root.shape[1] > 1 and n <= _MANY_ROWS:
        point = find_peak(frame, POWER, laplace=True).state.point
        starts.append(State(point, 1.4 * _typical(frame.centre.at(point)[0]), 2.0))
    finite = replace(scatter, shapes=(scatter.shapes[0], max(_NORMAL_DF, scatter.shapes[0])))
    states = [frame.climb(finite, _glimpse(finite, start, n), {}) for start in starts]
    # A true maximum goes before one that only the least df keeps from shrinking onto a few rows.
    proper = [state for state in states if finite.shapes[0] < state.shape < finite.shapes[1]]
    best = max(proper or states, key=lambda state: state.height)
    if best.shape < _NORMAL_DF and n > _MANY_ROWS:
        return best
    limit = replace(scatter, shapes=(STUDENT.highest, STUDENT.highest))
    normal = frame.climb(limit, State(zero, _power_scale(residuals, 2.0) / np.sqrt(2), STUDENT.highest), {})
    return normal if best.shape >= _NORMAL_DF or normal.height > best.height else best


def about_constant(x: Floats, kernel: Kernel) -> Maximum:
    """The shape, location and scale of a sample."""
    middle = median(x)
    frame = Frame(Centre.of_line(x - middle, np.ones((1, len(x)))), np.array([middle]), np.ones((1, 1)))
    return find_peak(frame, kernel).maximum(with_location=True)
