"""One group's curve at many values of its nonlinear parameters, with the linear ones solved for at each.

This is variable projection. Given the nonlinear parameters, the likelihood region is an ellipsoid in the
linear ones: a slice, over which the range of the curve has a closed form.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.problem import CurveProblem
from engine.progress import checkpoint

_CELLS = 100_000  # slices times rows, evaluated at once
_REWEIGHTINGS = 3
MOST_ROUNDING = 1e-9  # of the responses
_RIDGE = 1e-13  # keeps a singular slice solvable, and very long


@dataclass(frozen=True, eq=False)
class Slices:
    values: Floats  # slices by parameters: the centres
    slack: Floats  # how much further the deviance may rise; not above zero outside the region
    covariance: Floats  # of the linear parameters, over the scale

    def take(self, which: Integers | Mask | slice) -> Slices:
        return Slices(self.values[which], self.slack[which], self.covariance[which])

    @staticmethod
    def joined(*parts: Slices) -> Slices:
        return Slices(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class GroupCurve:
    problem: CurveProblem  # of this group alone
    best: Floats
    others: Floats  # the other groups add |others @ (values - best) - target|² to the deviance
    target: Floats
    rise: float

    @cached_property
    def linear(self) -> Mask:
        """A bounded parameter is searched like a nonlinear one."""
        problem = self.problem
        return problem.linear & problem.free & np.isinf(problem.lower) & np.isinf(problem.upper)

    @cached_property
    def searched(self) -> Mask:
        return self.problem.free & ~self.linear

    @cached_property
    def ceiling(self) -> float:
        return float(self.problem.linearize(self.best).deviance + self.target @ self.target + self.rise)

    def _terms(self, values: Floats, columns: Mapping[str, Floats], n: int) -> tuple[Floats, Floats]:
        """The curve without its linear terms (slices by rows), and their basis (slices by terms by rows)."""
        function, names = self.problem.function, np.array(self.problem.function.parameters)
        evaluate, _ = function.separated(tuple(names[self.linear].tolist()), ())
        inputs = {**columns, **dict(zip(function.parameters, values.T[:, :, None], strict=True))}
        terms = np.stack([np.broadcast_to(term, (len(values), n)) for term in evaluate(inputs)], axis=1)
        return terms[:, 0], terms[:, 1:]

    @np.errstate(all="ignore")
    def rounding(self, values: Floats) -> Floats:
        """How far the curve as typed is from the sum of its linear terms, as a share of the responses."""
        (rows,) = self.problem.groups
        offset, basis = self._terms(values, rows.columns, rows.n)
        typed = self.problem.function.value(self.problem.inputs(rows, values.T[:, :, None]))
        gaps = offset + np.einsum("mk,mkn->mn", values[:, self.linear], basis) - typed
        return np.asarray(np.abs(gaps).max(axis=1) / np.abs(rows.y).max())

    def is_sound(self, values: Floats) -> Mask:
        """False where rounding errors, well beyond the best curve's, could pass for a better fit."""
        return ~(self.rounding(values) > self._most_rounding)

    @cached_property
    def _most_rounding(self) -> float:
        return max(MOST_ROUNDING, 100 * float(self.rounding(self.best[None])[0]))

    def slices(self, values: Floats) -> Slices:
        size = max(_CELLS // self.problem.n, 1)
        return Slices.joined(*(self._slices(values[i : i + size]) for i in range(0, len(values) or 1, size)))

    @np.errstate(all="ignore")
    def _slices(self, values: Floats) -> Slices:
        checkpoint()
        (rows,), family, values = self.problem.groups, self.problem.family, values.copy()
        offset, basis = self._terms(values, rows.columns, rows.n)
        given = rows.row_weights
        values[:, self.linear] = 0
        shared, gaps = self.others[:, self.linear], self.target - (values - self.best) @ self.others.T
        mean = self.problem.function.value(self.problem.inputs(rows, self.best)) if family else offset
        for _ in range(_REWEIGHTINGS if family else 1):
            weighted = basis * (given / family.variance(mean) if family else given)[..., None, :]
            covariance = _inverse(weighted @ basis.transpose(0, 2, 1) + shared.T @ shared)
            right = np.einsum("mkn,mn->mk", weighted, rows.y - offset) + gaps @ shared
            solved = np.einsum("mkl,ml->mk", covariance, right)
            mean = offset + np.einsum("mk,mkn->mn", solved, basis)
        values[:, self.linear] = solved
        units = family.unit_deviance(rows.y, mean) if family else (rows.y - mean) ** 2
        slack = self.ceiling - units @ given - np.sum((gaps - solved @ shared.T) ** 2, axis=1)
        return Slices(values, np.where(np.isfinite(slack), slack, -np.inf), covariance)

    @np.errstate(all="ignore")
    def bands(self, slices: Slices, columns: Mapping[str, Floats], weights: Floats) -> Floats:
        """The lower and upper limits of the mean, then of a new observation: 4 by slices by rows."""
        offset, basis = self._terms(slices.values, columns, len(weights))
        mean = offset + np.einsum("mk,mkn->mn", slices.values[:, self.linear], basis)
        variance = np.abs(np.einsum("mkn,mkn->mn", slices.covariance @ basis, basis))
        scatter = (self.problem.family.variance(mean) if self.problem.family else 1.0) / weights
        narrow, wide = (np.sqrt(slices.slack[:, None] * each) for each in (variance, variance + scatter))
        return np.stack([mean - narrow, mean + narrow, mean - wide, mean + wide])

    @np.errstate(all="ignore")
    def ends(self, slices: Slices, index: int) -> Floats:
        """Where in each slice one parameter is least, and greatest: 2 by slices by parameters."""
        step = np.zeros_like(slices.values)
        if self.linear[index]:
            place = np.count_nonzero(self.linear[:index])
            column = slices.covariance[:, place]
            step[:, self.linear] = column * np.sqrt(slices.slack / np.abs(column[:, place]))[:, None]
        return slices.values + np.multiply.outer([-1, 1], np.nan_to_num(step))


def _inverse(products: Floats) -> Floats:
    """Of a stack of cross-products; NaN for those that are not finite."""
    norms = np.sqrt(np.einsum("mkk->mk", products)) + 1e-150
    sizes, identity = norms[:, :, None] * norms[:, None, :], np.eye(products.shape[1])
    scaled = products / sizes
    usable = np.isfinite(scaled).all(axis=(1, 2))[:, None, None]
    return np.where(usable, np.linalg.inv(np.where(usable, scaled, 0) + _RIDGE * identity) / sizes, np.nan)
