"""Quantities computed from a curve's parameters, such as a half-life."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.operations import CONSTANTS
from engine.formula.spelling import display
from engine.formula.tree import Node, names_in
from engine.models.curves.equation import compiled
from engine.models.curves.fitting import CurveFit
from engine.models.curves.problem import CurveProblem
from engine.models.curves.quantities import parameter_and_level
from engine.models.curves.region import CurveRegion
from engine.models.fitted import Fit, Refit
from engine.numerics.least_squares import ROUGH, levenberg_marquardt, on_bounds
from engine.numerics.linearized import Linearized
from engine.numerics.roots import newton_root

_FAR = 1e6  # a limit this many times beyond both the value and 1 is open


@dataclass(frozen=True, eq=False)
class DerivedQuantity:
    """An expression of the parameters. Those that name no group, and any columns, are taken from `group`."""

    fit: CurveFit
    node: Node
    group: int

    @cached_property
    def constants(self) -> dict[str, float]:
        """The group's value of each column in it; NaN where it has no single one."""
        sample = self.fit.sample
        if not (names := [name for name in names_in(self.node) if name in sample.constants]):
            return {}
        row = np.argmax(self.fit.layout.codes(sample.table) == self.group)
        return {name: sample.constants[name][row] for name in names}

    @cached_property
    def _slots(self) -> dict[str, int]:
        """The place among the estimates of each name in it."""
        layout, slots = self.fit.layout, {}
        for name in names_in(self.node):
            if name not in CONSTANTS and name not in self.constants:
                parameter, level = parameter_and_level(name)
                group = self.group if level is None else layout.levels.index(level)
                slots[name] = int(layout.slots[group, layout.equation.parameters.index(parameter)])
        return slots

    def at(self, values: Floats) -> tuple[float, Floats]:
        """Its value and its gradient, at these values of all the estimates."""
        names, slots = tuple(self._slots), np.fromiter(self._slots.values(), np.intp)
        slopes = np.empty((len(names), 1))
        inputs = self.constants | dict(zip(names, values[slots], strict=True))
        value = compiled(self.node, names).value_and_jacobian(inputs, slopes)
        gradient, sizes = (np.bincount(slots, each[:, 0], len(values)) for each in (slopes, np.abs(slopes)))
        # Two names may be one estimate, as in ec50/ec50[A] for group A. Then their slopes can cancel.
        return float(value), np.where(np.abs(gradient) < 1e-12 * sizes, 0.0, gradient)

    @property
    def value(self) -> float:
        return self.at(self.fit.estimates.values)[0]

    @property
    def inputs(self) -> list[int]:
        """The places of the estimated parameters that it is made of."""
        return [slot for slot in self._slots.values() if self.fit.problem.free[slot]]

    @property
    def cancels(self) -> bool:
        """Whether it compares an estimate with itself, and so has no error."""
        repeats = len(set(self.inputs)) < len(self.inputs)
        return repeats and not self.at(self.fit.estimates.values)[1].any()

    @cached_property
    def root(self) -> Floats | None:
        """Its row of the estimates' root; None where the data do not determine it.

        A product of two parameters that trade off can be determined, though neither of them is.
        """
        fit, known = self.fit, self.fit.identifiability
        value, gradient = self.at(fit.estimates.values)
        lost = known.insensitive | on_bounds(fit.problem, fit.estimates.values)
        if not np.isfinite(value) or lost[self.inputs].any() or not gradient[self.inputs].any():
            return None
        root, point = gradient @ known.root, fit.solution.local
        if not known.confounded[self.inputs].any():
            return root
        active = fit.problem.free & ~known.insensitive
        missed = gradient - (point.factor @ known.root @ root) @ point.factor / fit.deviance_unit
        sizes = [np.linalg.norm(each[active] / point.norms[active]) for each in (missed, gradient)]
        return root if sizes[0] <= 1e-6 * sizes[1] else None

    def over(self, points: Floats) -> Floats:
        """Its value at each row of values of all the estimates."""
        inputs = self.constants | {name: points[:, slot] for name, slot in self._slots.items()}
        return np.broadcast_to(compiled(self.node, tuple(self._slots)).value(inputs), len(points))

    @property
    def nonnegative(self) -> bool:
        """Whether it keeps above zero while its parameters take any sizes, and any signs that they may."""
        values, random = self.fit.estimates.values, np.random.default_rng(0)
        factors = random.standard_cauchy((200, len(values)))
        kept = list(self.fit.likelihood.nonnegative)
        factors[:, kept] = np.abs(factors[:, kept])
        return (
            self.value > 0 and not (self.over(values * np.where(self.fit.problem.free, factors, 1)) < 0).any()
        )

    def range_over(self, region: CurveRegion) -> tuple[float, float]:
        """Its limits by a search of the region; NaN if it spans groups, whose regions are searched apart."""
        own = [slots for slots in self.fit.layout.slots if set(self.inputs) <= set(slots)]
        if not own or not self.inputs:
            return np.nan, np.nan
        sharing = np.bincount(self.fit.layout.slots.ravel())
        values = self.over(region.points(min(self.inputs, key=lambda slot: sharing[slot])))
        lower, upper = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
        size = abs(self.value)
        lower, upper = (
            np.copysign(np.inf, end) if abs(end) > _FAR * max(size, 1) else end for end in (lower, upper)
        )
        return 0.0 if 0 < lower < min(size, 1) / _FAR else float(lower), float(upper)

    def as_estimate(self) -> Fit:
        """The fit with this quantity as one more estimate, the last, which can be held like any other."""
        fit, estimates = self.fit, self.fit.estimates
        root = np.full(estimates.rank, np.nan) if self.root is None else self.root
        longer = replace(
            estimates,
            names=(*estimates.names, display(self.node)),
            values=np.append(estimates.values, self.value),
            root=np.vstack([estimates.root, root]),
        )
        return replace(fit, estimates=longer, likelihood=replace(fit.likelihood, hold=self._hold))

    @cached_property
    def _pivot(self) -> int:
        """The parameter to solve for: one that adds much to the quantity's error.

        One in which the quantity is linear is favoured, as it can reach any target.
        """
        fit, linear = self.fit, compiled(self.node, tuple(self._slots)).linear
        shares = np.abs(self.at(fit.estimates.values)[1]) * np.hypot.reduce(fit.identifiability.root, axis=1)
        shares[[self._slots[name] for name in linear]] *= 10
        return int(shares.argmax())

    def _hold(self, held: Mapping[int, float], start: Floats) -> Refit:
        fit, (target,) = self.fit, held.values()
        pivot, free = self._pivot, fit.problem.free.copy()
        free[pivot] = False
        problem = replace(fit.problem, free=free)
        parts = {field.name: getattr(problem, field.name) for field in fields(problem)}
        constrained = _Constrained(**parts, quantity=self, target=target, pivot=pivot)
        if fit.censored:
            point = np.append(start[:-1], np.log(fit.deviance_unit) / 2)
            refit = fit.censored.maximize_constrained(point, pivot, constrained.onto_target)
            return Refit(refit.deviance, np.append(refit.values, target))
        solution = levenberg_marquardt(constrained, start[:-1], ROUGH, 100)
        deviance = solution.deviance
        if fit.outcome:  # separate groups, some with censored values
            deviance = fit.likelihood.deviance + (deviance - fit.solution.deviance) / fit.deviance_unit
        return Refit(deviance, np.append(solution.values, target))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Constrained(CurveProblem):
    """The problem in which the pivot parameter always takes the value that keeps a quantity on target."""

    quantity: DerivedQuantity
    target: float
    pivot: int

    @cached_property
    def linear(self) -> Mask:
        return np.zeros(len(self.free), bool)

    def linearize(self, values: Floats) -> Linearized:
        values, gradient = self.onto_target(values.copy())
        if not self.lower[self.pivot] <= values[self.pivot] <= self.upper[self.pivot]:
            return Linearized(values, np.inf, np.zeros((1, len(values) + 1)))
        point = super().linearize(values)
        following = np.outer(point.factor[:, self.pivot], np.append(gradient / gradient[self.pivot], 0))
        following[:, self.pivot] = 0
        finite = np.isfinite(following).all()
        return Linearized(values, point.deviance if finite else np.inf, point.triangle - following)

    def onto_target(self, values: Floats) -> tuple[Floats, Floats]:
        """The values with the pivot solved for, or NaN if that fails, and the quantity's gradient there."""
        least, gradient = np.inf, values

        def error(pivot: float) -> tuple[float, float]:
            nonlocal least, gradient
            values[self.pivot] = pivot
            value, gradient = self.quantity.at(values)
            miss = value - self.target
            if abs(miss) <= 1e-14 * (abs(self.target) + np.abs(gradient) @ np.abs(values)) < np.inf:
                miss = 0.0
            if not abs(miss) < least:  # the step may have crossed a pole
                return np.nan, np.nan
            least = abs(miss)
            return miss, gradient[self.pivot]

        root = newton_root(error, values[self.pivot])
        values[self.pivot] = np.nan if least else root
        return values, gradient
