"""Estimate a location, scale and shape: the starts, the limits of the shape, and refits for profiles."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.errors.kernels import NEGLIGIBLE_SMOOTHING, POWER, STUDENT, Kernel
from engine.models.errors.likelihood import ErrorLikelihood, Iterate, Location
from engine.models.fitted import Estimates, Remark, constrain
from engine.models.maximum import Held, Maximum, covariance_root
from engine.numerics.maximize import ROUGH
from engine.numerics.scaling import row_norms
from engine.numerics.selection import median
from engine.numerics.subsample import stratified_rows
from engine.problems import Notice
from engine.wording import number

# Below this power the curvature at the rows nearest the location has no finite variance.
OBSERVED_SHAPE = 1.5
_NORMAL_DF = 1e5  # beyond this Student's t is taken to be on its way to the normal
_MANY_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The location's parameters at a point are `origin + root @ point`."""

    location: Location
    origin: Floats
    root: Floats
    lower: Floats | float = -np.inf
    upper: Floats | float = np.inf

    @property
    def residuals(self) -> Floats:
        """At the origin."""
        return self.location.at(np.zeros(self.root.shape[1]))[0]

    def values(self, point: Floats) -> Floats:
        return self.origin + self.root @ point

    def point_near(self, values: Floats) -> Floats:
        sizes = row_norms(self.root)
        rows = sizes > 0
        gaps = (values - self.origin)[rows] / sizes[rows]
        return np.linalg.lstsq(self.root[rows] / sizes[rows, None], gaps)[0]

    def maximize(self, likelihood: ErrorLikelihood, start: Iterate, held: Held) -> Iterate:
        """With some parameters held. One that oversteps a bound is held there, and the rest are refitted."""
        held = dict(held)
        while True:
            iterate = self._maximize_held(likelihood, start, held)
            values = self.values(iterate.point)
            allowed = np.clip(values, self.lower, self.upper)
            with np.errstate(all="ignore"):
                excess = np.nan_to_num(np.abs(values - allowed) / row_norms(self.root))
            excess[list(held)] = 0
            if not excess.any() or len(held) >= self.root.shape[1]:
                return iterate
            held[int(excess.argmax())] = float(allowed[excess.argmax()])

    def _maximize_held(self, likelihood: ErrorLikelihood, start: Iterate, held: Held) -> Iterate:
        if not held:
            return likelihood.maximize(start)
        origin, axes = constrain(Estimates((), self.origin, self.root, 1.0, np.inf), held)
        confined = replace(likelihood, location=self.location.within(origin, axes))
        iterate = confined.maximize(replace(start, point=start.point @ axes))
        return replace(iterate, point=origin + axes @ iterate.point)


@dataclass(frozen=True, eq=False)
class ErrorFit:
    """The maximum likelihood estimates, with what is needed to refit them."""

    coordinates: Coordinates
    likelihood: ErrorLikelihood
    iterate: Iterate
    n: int

    @property
    def has_shape(self) -> bool:
        return self.likelihood.shapes != (1, 1)

    @property
    def variance(self) -> float:
        """Of each coordinate of the location, by the expected information, if its gradient has length 1."""
        return self.iterate.scale**2 / self.likelihood.kernel.information(self.iterate.shape)

    @property
    def shape_remark(self) -> Remark | None:
        if self.likelihood.kernel is STUDENT and self.iterate.shape == STUDENT.highest:
            return Remark.INFINITE
        return Remark.AT_BOUND if self.has_shape and self.iterate.shape in self.likelihood.shapes else None

    def refit(self, held: Held, near: Floats | None, scale: float | None, shape: float | None) -> Iterate:
        """With some of the location's parameters held, and the scale and the shape if they are given."""
        likelihood, start = replace(self.likelihood, tolerance=ROUGH), self.iterate
        if near is not None and not self.coordinates.location.linear and np.isfinite(near).all():
            start = replace(start, point=self.coordinates.point_near(near))
        if self.shape_remark == Remark.INFINITE:  # the likelihood is too flat out there to lead back
            start = replace(start, shape=50.0)
        if scale is not None:
            likelihood = replace(likelihood, scales=(scale, scale))
        if shape is not None:
            shape = min(shape, likelihood.kernel.highest)
            likelihood, start = replace(likelihood, shapes=(shape, shape)), replace(start, shape=shape)
        if likelihood.kernel is POWER and scale is None:
            start = replace(
                start, scale=_power_scale(self.coordinates.location.at(start.point)[0], start.shape)
            )
        return self.coordinates.maximize(likelihood, start, held)

    def maximum(self, with_location: bool) -> Maximum:
        """Of the shape if there is one, a constant location if wanted, and the scale."""
        kept = np.flatnonzero([self.has_shape, with_location, True])

        def values_of(iterate: Iterate) -> Floats:
            return np.array([iterate.shape, self.coordinates.values(iterate.point)[0], iterate.scale])[kept]

        def hold(held: Held, _: Floats) -> tuple[float, Floats]:
            given = {int(kept[index]): value for index, value in held.items()}
            iterate = self.refit({0: given[1]} if 1 in given else {}, None, given.get(2), given.get(0))
            return iterate.log_likelihood, values_of(iterate)

        lowest, highest = self.likelihood.shapes
        limits = (lowest, np.inf if self.likelihood.kernel is STUDENT else highest)
        return Maximum(
            values=values_of(self.iterate),
            root=self._root(kept),
            log_likelihood=self.iterate.log_likelihood,
            hold=hold,
            positive=tuple(int(place) for place in np.flatnonzero(kept != 1)),
            limits={0: limits} if self.has_shape else {},
            remarks={0: self.shape_remark} if self.shape_remark else {},
            notices=self.notices(),
        )

    def _root(self, kept: Integers) -> Floats:
        iterate, size = self.iterate, len(self.iterate.point)
        information = -self.likelihood.derivatives(iterate)[1]
        if self.likelihood.kernel is POWER and iterate.shape < OBSERVED_SHAPE:
            gradient = self.coordinates.location.at(iterate.point)[1]
            information[:size], information[:, :size] = 0.0, 0.0
            information[:size, :size] = gradient @ gradient.T / self.variance
        free = size + 1 + (self.has_shape and not self.shape_remark)
        whole = np.zeros((size + 2, free))
        whole[:free] = covariance_root(information[:free, :free])
        location = self.coordinates.root[0] @ whole[:size]
        root = np.array([iterate.shape * whole[-1], location, iterate.scale * whole[-2]])[kept]
        return root if 1 in kept else root[:, size:]  # it is triangular, so nothing is lost

    def notices(self) -> tuple[Notice, ...]:
        kernel, shape = self.likelihood.kernel, self.iterate.shape
        if not self.iterate.converged:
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

    def influence_function(self, residuals: Floats) -> Floats:
        """The residuals that would move a least-squares fit as far as these move this one."""
        iterate = self.iterate
        z = residuals / iterate.scale
        if self.likelihood.kernel is POWER and iterate.shape <= 1:
            return np.where(np.abs(z) > 1e-8, np.sign(z), 0.0) * np.sqrt(self.variance)
        return (
            self.likelihood.kernel.losses(z, iterate.shape, NEGLIGIBLE_SMOOTHING).slope
            * self.variance
            / iterate.scale
        )


def _power_scale(residuals: Floats, shape: float) -> float:
    sizes = np.abs(residuals)
    largest = sizes.max()
    return float(largest * (shape * np.mean((sizes / largest) ** shape)) ** (1 / shape))


def _median_size(residuals: Floats) -> float:
    return median(np.abs(residuals)) or float(np.abs(residuals).mean())


def estimate_errors(coordinates: Coordinates, kernel: Kernel, laplace: bool = False) -> ErrorFit:
    """From coordinates whose origin is a fair first fit."""
    zero = np.zeros(coordinates.root.shape[1])
    residuals = coordinates.residuals
    n, typical = len(residuals), _median_size(residuals)
    shapes = (1.0, 1.0) if laplace else (_least_shape(kernel, len(zero), n), kernel.highest)
    likelihood = ErrorLikelihood(kernel, coordinates.location, shapes, (1e-30 * typical, np.inf))
    if laplace:
        return ErrorFit(
            coordinates,
            likelihood,
            coordinates.maximize(likelihood, Iterate(zero, typical, 1.0), {}),
            n,
        )
    search = _best_student if kernel is STUDENT else _best_power
    iterate = search(coordinates, likelihood, residuals)
    residuals = np.abs(coordinates.location.at(iterate.point)[0])
    collapsed = iterate.scale < 1e-6 * residuals.mean() and iterate.shape == shapes[0]
    if collapsed or (kernel is POWER and iterate.shape == shapes[0]):
        n_tied = min(int(np.count_nonzero(residuals <= 1e-9 * typical)), n - 1)
        least = 1.0 if kernel is POWER else _least_shape(kernel, max(n_tied, len(zero)), n)
        likelihood = replace(likelihood, shapes=(least, kernel.highest))
        iterate = search(coordinates, likelihood, coordinates.residuals)
    return ErrorFit(coordinates, likelihood, iterate, n)


def _least_shape(kernel: Kernel, n_exact: int, n: int) -> float:
    """With k of n residuals at zero, Student's likelihood is unbounded for df below k/(n - k)."""
    return max(kernel.lowest, 2 * n_exact / (n - n_exact)) if kernel is STUDENT else kernel.lowest


def _pilot_start(likelihood: ErrorLikelihood, start: Iterate, n: int) -> Iterate:
    """With many rows, the maximum for some of them saves most passes over all."""
    if n <= _MANY_ROWS or not likelihood.location.linear:
        return start
    residuals, gradient = likelihood.location.at(np.zeros(len(start.point)))
    rows = stratified_rows(n, _MANY_ROWS // 2)
    few = replace(
        likelihood, location=Location.of_linear_model(residuals[rows], gradient[:, rows]), tolerance=1e-2
    )
    iterate = few.maximize(start)
    return (
        replace(iterate, shape=min(iterate.shape, 200.0)) if iterate.shape > likelihood.shapes[0] else start
    )


def _best_power(coordinates: Coordinates, likelihood: ErrorLikelihood, residuals: Floats) -> Iterate:
    start = Iterate(np.zeros(coordinates.root.shape[1]), _power_scale(residuals, 2.0), 2.0)
    return coordinates.maximize(likelihood, _pilot_start(likelihood, start, len(residuals)), {})


def _best_student(coordinates: Coordinates, likelihood: ErrorLikelihood, residuals: Floats) -> Iterate:
    """The likelihood can have several maxima: a robust one, one near least squares, and the normal limit."""
    zero, n = np.zeros(coordinates.root.shape[1]), len(residuals)
    starts = [Iterate(zero, 1.4 * _median_size(residuals), 5.0)]
    if coordinates.root.shape[1] > 1 and n <= _MANY_ROWS:
        point = estimate_errors(coordinates, POWER, laplace=True).iterate.point
        starts.append(Iterate(point, 1.4 * _median_size(coordinates.location.at(point)[0]), 2.0))
    finite = replace(likelihood, shapes=(likelihood.shapes[0], max(_NORMAL_DF, likelihood.shapes[0])))
    iterates = [coordinates.maximize(finite, _pilot_start(finite, start, n), {}) for start in starts]
    # A true maximum goes before one that only the least df keeps from shrinking onto a few rows.
    proper = [iterate for iterate in iterates if finite.shapes[0] < iterate.shape < finite.shapes[1]]
    best = max(proper or iterates, key=lambda iterate: iterate.log_likelihood)
    if best.shape < _NORMAL_DF and n > _MANY_ROWS:
        return best
    limit = replace(likelihood, shapes=(STUDENT.highest, STUDENT.highest))
    normal = coordinates.maximize(
        limit, Iterate(zero, _power_scale(residuals, 2.0) / np.sqrt(2), STUDENT.highest), {}
    )
    return normal if best.shape >= _NORMAL_DF or normal.log_likelihood > best.log_likelihood else best


def fit_location_scale_shape(x: Floats, kernel: Kernel) -> Maximum:
    """The shape, location and scale of a sample."""
    middle = median(x)
    coordinates = Coordinates(
        Location.of_linear_model(x - middle, np.ones((1, len(x)))), np.array([middle]), np.ones((1, 1))
    )
    return estimate_errors(coordinates, kernel).maximum(with_location=True)
