"""Orthogonal distance regression as least squares in the parameters alone.

Each row's true x is profiled out by projecting the row on the curve, in the metric of its two SDs. By the
envelope theorem, the signed distance then has the derivatives of the curve at that point over the effective
SD, sqrt(sd_y² + slope² sd_x²).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.derivative import derivative
from engine.formula.tree import Node
from engine.models.curves.equation import ExpressionFunction, compiled
from engine.models.curves.problem import CurveData, CurveProblem

X_SD, Y_SD = "\0x", "\0y"  # among the columns of the rows; no name in an equation can be these
MOST_STEPS = 60
SETTLED = 1e-9  # a step of the true x, over its distance from the measured one


@dataclass(frozen=True, eq=False)
class Projection:
    x: Floats  # the estimated true values
    y: Floats
    distances: Floats  # signed, in SDs
    jacobian: Floats  # parameters by rows


@dataclass(frozen=True, eq=False, kw_only=True)
class OrthogonalProblem(CurveProblem):
    """It has one group of rows, whose columns are x and the two SDs."""

    function: ExpressionFunction
    x: str

    @property
    def rows(self) -> CurveData:
        return self.groups[0]

    @cached_property
    def linear(self) -> Mask:
        return np.zeros(len(self.free), bool)

    @cached_property
    def straight(self) -> bool:
        return bool(compiled(self.function.node, (self.x,)).linear)

    def with_sds(self, x_sd: Floats, y_sd: Floats) -> Self:
        columns = {**self.rows.columns, X_SD: x_sd, Y_SD: y_sd}
        return replace(self, groups=(replace(self.rows, columns=columns),))

    @np.errstate(all="ignore")
    def project(self, rows: CurveData, values: Floats) -> Projection:
        x, x_sd, y_sd = (rows.columns[name] for name in (self.x, X_SD, Y_SD))
        true_x, stuck = (x, np.zeros(0, np.intp)) if self.straight else self._nearest(rows, values)
        height, slope = self._in_x(self.function.node, true_x, values)
        sd = np.hypot(y_sd, slope * x_sd)
        distances = (rows.y - height - slope * (x - true_x)) / sd
        if self.straight:
            true_x = x + distances * x_sd * (slope * x_sd / sd)
        # Where the curve ends or has a kink, the nearest point is not the foot of a perpendicular.
        rise, run = (rows.y[stuck] - height[stuck]) / y_sd[stuck], (x[stuck] - true_x[stuck]) / x_sd[stuck]
        distances[stuck] = np.copysign(np.hypot(rise, run), rise)
        sd[stuck] = y_sd[stuck] * distances[stuck] / rise
        jacobian = np.empty((len(values), rows.n))
        true_y = self.function.value_and_jacobian(self._at(true_x, values), jacobian)
        return Projection(true_x, true_y, distances, jacobian / sd)

    @np.errstate(all="ignore")
    def curvatures(self, true_x: Floats, values: Floats) -> Floats:
        """Of the curve at each row's true x, with both axes in units of its SDs."""
        x_sd, y_sd = self.rows.columns[X_SD], self.rows.columns[Y_SD]
        slope, bend = self._in_x(derivative(self.function.node, self.x), true_x, values)
        sd = np.hypot(y_sd, slope * x_sd)
        return np.nan_to_num(bend * x_sd * (x_sd / sd) * (y_sd / sd) ** 2)

    def _at(self, x: Floats, values: Floats) -> dict[str, Any]:
        return {self.x: x, **dict(zip(self.function.parameters, values, strict=True))}

    def _in_x(self, node: Node, x: Floats, values: Floats) -> tuple[Floats, Floats]:
        """An expression's value, and its derivative in x."""
        slope = np.empty((1, len(x)))
        value = compiled(node, (self.x,)).value_and_jacobian(self._at(x, values), slope)
        return np.broadcast_to(value, len(x)), slope[0]

    def _nearest(self, rows: CurveData, values: Floats) -> tuple[Floats, Integers]:
        """The true x by Newton's method with step halving, and the rows that met no perpendicular."""
        node = self.function.node
        slope_node = derivative(node, self.x)
        true_x, shares = rows.columns[self.x].copy(), np.ones(rows.n)
        moving, stuck = np.flatnonzero(rows.columns[X_SD]), np.zeros(rows.n, bool)
        for _ in range(MOST_STEPS):
            if not len(moving):
                break
            x, x_sd, y_sd = (rows.columns[name][moving] for name in (self.x, X_SD, Y_SD))
            y, here, ratio = rows.y[moving], true_x[moving], y_sd / x_sd
            height, slope = self._in_x(node, here, values)
            bend = self._in_x(slope_node, here, values)[1]
            gauss_newton = ratio**2 + slope**2
            curvature = np.fmax(gauss_newton - (y - height) * bend, 0.1 * gauss_newton)
            step = (ratio**2 * (x - here) + slope * (y - height)) / curvature
            trial = here + shares[moving] * step
            before = np.hypot(ratio * (x - here), y - height)
            after = np.hypot(ratio * (x - trial), y - self.function.value(self._at(trial, values)))
            reach = before / np.sqrt(gauss_newton) + 1e-6 * np.abs(here)
            short = np.abs(step) < 1e-4 * reach  # so that rounding hides its gain
            better = (after < before) | (short & np.isfinite(after))
            true_x[moving[better]] = trial[better]
            shares[moving] = np.where(better, np.minimum(2 * shares[moving], 1.0), shares[moving] / 4)
            stuck[moving] = ~short & (y_sd > 0) & (y != height)
            moving = moving[np.abs(trial - here) > SETTLED * reach]
        return true_x, np.flatnonzero(stuck)

    def distance(self, values: Floats, others: Floats) -> float:
        one, other = (self.project(self.rows, each).distances for each in (values, others))
        return float(np.linalg.norm(one - other))

    def _stack(self, rows: CurveData, values: Floats) -> tuple[float, Floats, Floats]:
        found = self.project(rows, values)
        stack = np.vstack([found.jacobian, found.distances])
        product = np.dot(stack, stack.T)
        return float(product[-1, -1]), stack, product
