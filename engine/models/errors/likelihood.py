"""The likelihood of a location-scale model with a shape, and its local maximum.

The location is a constant, a linear model or a curve. The errors are Student's t or generalized normal, of
which Laplace is the shape 1. Where |z|^shape has a kink, smoothing continuation leads to the simplex method.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.errors.kernels import NEGLIGIBLE_SMOOTHING, POWER, Kernel
from engine.numerics.blocks import sum_blocks
from engine.numerics.least_absolute_deviations import least_absolute, least_powers
from engine.numerics.maximize import EXACT, ROUGH, Bounds, Derivatives, maximize
from engine.numerics.selection import median

SMOOTH_SHAPE = 1.3  # above this power, Newton's method needs no smoothing of the kinks
_SMOOTHINGS = (0.1, 3e-3, 1e-4, 3e-6, 1e-7)


@dataclass(frozen=True, eq=False)
class Location:
    """`at` gives the weighted residuals at a point, and the location's gradient: coordinates by rows."""

    at: Callable[[Floats], tuple[Floats, Floats]]
    linear: bool = False

    @staticmethod
    def of_linear_model(residuals: Floats, gradient: Floats) -> Location:
        return Location(lambda point: (residuals - np.dot(point, gradient), gradient), True)

    def within(self, origin: Floats, axes: Floats) -> Location:
        """Confined to the points origin + axes @ v, with v as its coordinates."""

        def at(point: Floats) -> tuple[Floats, Floats]:
            residuals, gradient = self.at(origin + axes @ point)
            return residuals, axes.T @ gradient

        return Location.of_linear_model(*at(np.zeros(axes.shape[1]))) if self.linear else Location(at)


@dataclass(frozen=True, eq=False)
class Iterate:
    """The coordinates of the location, with the scale and the shape."""

    point: Floats
    scale: float
    shape: float
    log_likelihood: float = -np.inf
    converged: bool = True


@dataclass(frozen=True, eq=False)
class ErrorLikelihood:
    kernel: Kernel
    location: Location
    shapes: tuple[float, float]  # the bounds; equal ones hold it
    scales: tuple[float, float]
    tolerance: float = EXACT

    def maximize(self, start: Iterate) -> Iterate:
        """The local maximum that is reached from a start."""
        with np.errstate(all="ignore"):
            if self.kernel is not POWER:
                return self._newton(start)
            if self.shapes == (1, 1):
                return self._on_vertices(replace(start, shape=1.0))
            lowest, highest = self.shapes
            if min(start.shape, highest) >= SMOOTH_SHAPE:
                start = replace(self, shapes=(max(lowest, SMOOTH_SHAPE), highest))._newton(start)
                if start.converged and (start.shape > SMOOTH_SHAPE * 1.001 or lowest >= SMOOTH_SHAPE):
                    return start
            return self._by_continuation(start)

    def derivatives(self, iterate: Iterate) -> Derivatives:
        """In the point and the logarithms of the scale and the shape."""
        with np.errstate(all="ignore"):
            return self._objective(_packed(iterate), NEGLIGIBLE_SMOOTHING)[1]()

    def _newton(self, start: Iterate, smoothing: float = NEGLIGIBLE_SMOOTHING) -> Iterate:
        free = np.full(len(start.point), np.inf)
        lower, upper = np.log([self.scales, self.shapes]).T
        bounds = Bounds(np.append(-free, lower), np.append(free, upper), np.append(free, [1.5, 1.0]))
        result = maximize(lambda x: self._objective(x, smoothing), _packed(start), bounds, self.tolerance)
        ends = zip(result.values[-2:], (self.scales, self.shapes), strict=True)
        scale, shape = (_exp_within(value, limits) for value, limits in ends)
        return Iterate(result.values[:-2], scale, shape, result.log_likelihood, result.converged)

    def _objective(self, packed: Floats, smoothing: float) -> tuple[float, Callable[[], Derivatives]]:
        size, (scale, shape) = len(packed) - 2, np.exp(packed[-2:])
        residuals, gradient = self.location.at(packed[:-2])

        def sums(rows: slice) -> Floats:
            """The upper triangle of the losses' Hessian, with their gradient and total beside it."""
            z, tangent = residuals[rows] / scale, gradient[:, rows]
            losses, table = self.kernel.losses(z, shape, smoothing), np.zeros((size + 2, size + 4))
            by_scale = losses.curvature * z + losses.slope
            table[:size, :size] = np.dot(tangent * losses.curvature, tangent.T)
            for column, vector in enumerate((by_scale, -losses.slope_by_shape, -losses.slope), size):
                table[:size, column], table[size, column] = tangent @ vector, z @ vector
            table[-1, -3:] = losses.total_by_shape_twice, losses.total_by_shape, losses.total
            return table

        n, table = len(residuals), sum_blocks(sums, len(residuals), 16 + size)
        constant, slope, bend = self.kernel.constant(shape)

        def slopes() -> Derivatives:
            units = np.append(np.full(size, 1 / scale), [1.0, 1.0])
            first, second = -table[:, -2] * units, -table[:, :-2] * units * units[:, None]
            second[-2:, :-2], second[-1, -2] = second[:-2, -2:].T, second[-2, -1]
            first[-2:] += -n, n * slope
            second[-1, -1] += n * bend
            return first, second

        return float(n * (constant - packed[-2]) - table[-1, -1]), slopes

    def _by_continuation(self, iterate: Iterate) -> Iterate:
        """Follow the maximum while the kinks of the likelihood are smoothed less and less."""
        for smoothing in _SMOOTHINGS:
            exact = smoothing == _SMOOTHINGS[-1]
            iterate = (self if exact else replace(self, tolerance=1e-4))._newton(iterate, smoothing)
            if smoothing < _SMOOTHINGS[0] and iterate.shape <= 1:
                iterate = self._on_vertices(iterate)
                if iterate.shape <= 1:
                    return iterate
        return self._fit_scale_and_shape(iterate)

    def _on_vertices(self, iterate: Iterate) -> Iterate:
        """Alternate: the best vertex for the shape, then the best scale and shape for its residuals."""
        iterate = replace(iterate, log_likelihood=-np.inf)
        for _ in range(60):
            residuals, gradient = self.location.at(iterate.point)
            if not (np.isfinite(residuals).all() and np.isfinite(gradient).all()):
                return iterate
            if iterate.shape < 1:
                step = least_powers(gradient, residuals, iterate.shape, self.tolerance < ROUGH)
            else:
                step = least_absolute(gradient, residuals)
            # A curve bends away from its tangent, so it may need a shorter step.
            lengths = [1.0] if self.location.linear else 0.5 ** np.arange(20)
            trials = (
                self._fit_scale_and_shape(replace(iterate, point=iterate.point + each * step))
                for each in lengths
            )
            floor = (
                iterate.log_likelihood
                if self.location.linear
                else self._fit_scale_and_shape(iterate).log_likelihood
            )
            better = next((trial for trial in trials if trial.log_likelihood > floor), None)
            if better is None:
                return self._fit_scale_and_shape(iterate)
            gain, iterate = better.log_likelihood - floor, better
            if (
                gain < (1e-4 if iterate.shape < 1 else 1e-10)
                or iterate.shape > 1
                or (self.location.linear and iterate.shape == 1)
            ):
                break
        return iterate

    def _fit_scale_and_shape(self, iterate: Iterate) -> Iterate:
        """The best scale and shape for this location."""
        residuals = self.location.at(iterate.point)[0]
        if self.shapes == (1, 1):
            distance = float(np.abs(residuals).mean())
            scale = float(np.clip(distance, *self.scales))
            return Iterate(
                iterate.point, scale, 1.0, -len(residuals) * (np.log(2 * scale) + distance / scale)
            )
        # A small power would make much of the rounding error in a residual that is meant to be zero.
        residuals = np.where(np.abs(residuals) < 1e-11 * median(np.abs(residuals)), 0.0, residuals)
        fixed = replace(self, location=Location.of_linear_model(residuals, np.empty((0, len(residuals)))))
        return replace(fixed._newton(replace(iterate, point=np.zeros(0)), 0.0), point=iterate.point)


def _packed(iterate: Iterate) -> Floats:
    return np.append(iterate.point, np.log([iterate.scale, iterate.shape]))


def _exp_within(logarithm: float, bounds: tuple[float, float]) -> float:
    """A value on a bound comes back as exactly that bound."""
    return next((bound for bound in bounds if np.log(bound) == logarithm), float(np.exp(logarithm)))
