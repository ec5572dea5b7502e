"""Maximum likelihood for rows that scatter about a centre, with a scale and a shape.

The centre is a constant, a linear model or a curve; the scatter is Student's t or the generalized normal,
of which the Laplace distribution is the shape 1.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.errors.kernels import POWER, SHARP, Kernel
from engine.numerics.blocks import sum_blocks
from engine.numerics.least_absolute_deviations import least_absolute, least_powers
from engine.numerics.maximize import EXACT, ROUGH, Region, Slopes, ascend
from engine.numerics.selection import median

SMOOTH_SHAPE = 1.3  # above this power, Newton's method needs no help at the corners
_ROUNDINGS = (0.1, 3e-3, 1e-4, 3e-6, 1e-7)


@dataclass(frozen=True, eq=False)
class Centre:
    """`at` gives the weighted residuals at a point, and the centre's gradient: coordinates by rows."""

    at: Callable[[Floats], tuple[Floats, Floats]]
    straight: bool = False

    @staticmethod
    def of_line(residuals: Floats, gradient: Floats) -> Centre:
        return Centre(lambda point: (residuals - np.dot(point, gradient), gradient), True)

    def within(self, origin: Floats, axes: Floats) -> Centre:
        """Confined to the points origin + axes @ v, with v as its coordinates."""

        def at(point: Floats) -> tuple[Floats, Floats]:
            residuals, gradient = self.at(origin + axes @ point)
            return residuals, axes.T @ gradient

        return Centre.of_line(*at(np.zeros(axes.shape[1]))) if self.straight else Centre(at)


@dataclass(frozen=True, eq=False)
class State:
    point: Floats
    scale: float
    shape: float
    height: float = -np.inf
    converged: bool = True


@dataclass(frozen=True, eq=False)
class Scatter:
    kernel: Kernel
    centre: Centre
    shapes: tuple[float, float]  # the bounds; equal ones hold it
    scales: tuple[float, float]
    tolerance: float = EXACT

    def climb(self, start: State) -> State:
        """The maximum that lies uphill of a start."""
        with np.errstate(all="ignore"):
            if self.kernel is not POWER:
                return self._newton(start)
            if self.shapes == (1, 1):
                return self._on_corners(replace(start, shape=1.0))
            lowest, highest = self.shapes
            if min(start.shape, highest) >= SMOOTH_SHAPE:
                start = replace(self, shapes=(max(lowest, SMOOTH_SHAPE), highest))._newton(start)
                if start.converged and (start.shape > SMOOTH_SHAPE * 1.001 or lowest >= SMOOTH_SHAPE):
                    return start
            return self._sharpening(start)

    def slopes(self, state: State) -> Slopes:
        """In the point and the logarithms of the scale and the shape."""
        with np.errstate(all="ignore"):
            return self._objective(_packed(state), SHARP)[1]()

    def _newton(self, start: State, rounding: float = SHARP) -> State:
        free = np.full(len(start.point), np.inf)
        lower, upper = np.log([self.scales, self.shapes]).T
        region = Region(np.append(-free, lower), np.append(free, upper), np.append(free, [1.5, 1.0]))
        summit = ascend(lambda x: self._objective(x, rounding), _packed(start), region, self.tolerance)
        ends = zip(summit.point[-2:], (self.scales, self.shapes), strict=True)
        scale, shape = (_unlogged(value, bounds) for value, bounds in ends)
        return State(summit.point[:-2], scale, shape, summit.height, summit.converged)

    def _objective(self, packed: Floats, rounding: float) -> tuple[float, Callable[[], Slopes]]:
        size, (scale, shape) = len(packed) - 2, np.exp(packed[-2:])
        residuals, gradient = self.centre.at(packed[:-2])

        def sums(rows: slice) -> Floats:
            """The upper triangle of the losses' Hessian, with their gradient and total beside it."""
            z, tangent = residuals[rows] / scale, gradient[:, rows]
            losses, table = self.kernel.losses(z, shape, rounding), np.zeros((size + 2, size + 4))
            by_scale = losses.curvature * z + losses.slope
            table[:size, :size] = np.dot(tangent * losses.curvature, tangent.T)
            for column, vector in enumerate((by_scale, -losses.slope_by_shape, -losses.slope), size):
                table[:size, column], table[size, column] = tangent @ vector, z @ vector
            table[-1, -3:] = losses.total_by_shape_twice, losses.total_by_shape, losses.total
            return table

        n, table = len(residuals), sum_blocks(sums, len(residuals), 16 + size)
        constant, slope, bend = self.kernel.constant(shape)

        def slopes() -> Slopes:
            units = np.append(np.full(size, 1 / scale), [1.0, 1.0])
            first, second = -table[:, -2] * units, -table[:, :-2] * units * units[:, None]
            second[-2:, :-2], second[-1, -2] = second[:-2, -2:].T, second[-2, -1]
            first[-2:] += -n, n * slope
            second[-1, -1] += n * bend
            return first, second

        return float(n * (constant - packed[-2]) - table[-1, -1]), slopes

    def _sharpening(self, state: State) -> State:
        """Follow the maximum while the corners of the likelihood are rounded less and less."""
        for rounding in _ROUNDINGS:
            exact = rounding == _ROUNDINGS[-1]
            state = (self if exact else replace(self, tolerance=1e-4))._newton(state, rounding)
            if rounding < _ROUNDINGS[0] and state.shape <= 1:
                state = self._on_corners(state)
                if state.shape <= 1:
                    return state
        return self._spread(state)

    def _on_corners(self, state: State) -> State:
        """Take turns: the best corner for the shape, then the best scale and shape for its residuals."""
        state = replace(state, height=-np.inf)
        for _ in range(60):
            residuals, gradient = self.centre.at(state.point)
            if not (np.isfinite(residuals).all() and np.isfinite(gradient).all()):
                return state
            if state.shape < 1:
                step = least_powers(gradient, residuals, state.shape, self.tolerance < ROUGH)
            else:
                step = least_absolute(gradient, residuals)
            # A curve bends away from its tangent, so it may need a shorter step.
            lengths = [1.0] if self.centre.straight else 0.5 ** np.arange(20)
            trials = (self._spread(replace(state, point=state.point + each * step)) for each in lengths)
            floor = state.height if self.centre.straight else self._spread(state).height
            better = next((trial for trial in trials if trial.height > floor), None)
            if better is None:
                return self._spread(state)
            gain, state = better.height - floor, better
            if (
                gain < (1e-4 if state.shape < 1 else 1e-10)
                or state.shape > 1
                or (self.centre.straight and state.shape == 1)
            ):
                break
        return state

    def _spread(self, state: State) -> State:
        """The best scale and shape for this centre."""
        residuals = self.centre.at(state.point)[0]
        if self.shapes == (1, 1):
            distance = float(np.abs(residuals).mean())
            scale = float(np.clip(distance, *self.scales))
            return State(state.point, scale, 1.0, -len(residuals) * (np.log(2 * scale) + distance / scale))
        # A small power would make much of the rounding error in a residual that is meant to be zero.
        residuals = np.where(np.abs(residuals) < 1e-11 * median(np.abs(residuals)), 0.0, residuals)
        still = replace(self, centre=Centre.of_line(residuals, np.empty((0, len(residuals)))))
        return replace(still._newton(replace(state, point=np.zeros(0)), 0.0), point=state.point)


def _packed(state: State) -> Floats:
    return np.append(state.point, np.log([state.scale, state.shape]))


def _unlogged(logarithm: float, bounds: tuple[float, float]) -> float:
    """A value on a bound comes back as exactly that bound."""
    return next((bound for bound in bounds if np.log(bound) == logarithm), float(np.exp(logarithm)))
