"""The fitted mean at any rows, with its gradient and its variance."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.families import TINY, Family
from engine.models.links import Link
from engine.models.units import Units
from engine.numerics.blocks import fill_blocks, sum_blocks
from engine.table.table import Table

if TYPE_CHECKING:
    from engine.models.fitted.fit import Fit


@dataclass(frozen=True, eq=False)
class PredictionErrors:
    """Variances by row for a predictor with random effects, in units of the scale."""

    of_mean: Floats  # of a known group's own mean, or else of the population's
    of_new: Floats  # with the effects of groups that are new, but without a row's own scatter
    mean_df: Floats | None = None
    new_df: Floats | None = None  # with that scatter


class Surface:
    """The fitted mean as a function of any rows, on the scale of the link."""

    columns: tuple[str, ...]  # that it reads
    rank: int
    additive = True  # whether the terms of a ~ formula add up to the predictor

    def predictor(self, table: Table) -> Floats:
        """NaN for a row that has a gap or lies outside the model's domain."""
        raise NotImplementedError

    def gradient(self, table: Table) -> Floats:
        """The predictor's derivatives in the parameters, times the estimates' root: rows by rank.

        In these coordinates the information matrix is the identity, however ill-conditioned the model.
        The predictor is in the mean's working units.
        """
        raise NotImplementedError

    def estimable(self, table: Table) -> Mask:
        """False for rows whose mean depends on a parameter that the data left undetermined."""
        return np.ones(table.n_rows, bool)

    def predictor_variance(self, table: Table, middle: Floats | None = None) -> Floats:
        """g'Mg for each row's gradient g. Without M, the predictor's variance in units of the scale."""

        def quadratic(rows: slice) -> Floats:
            gradient = self.gradient(table.take(rows))
            return np.einsum("ij,ij->i", gradient, gradient if middle is None else gradient @ middle)

        return fill_blocks(quadratic, table.n_rows, self.rank)

    def prediction_errors(self, table: Table, weights: Floats) -> PredictionErrors | None:
        """None where `predictor_variance` is all that there is, as without random effects."""
        return None

    def cross_products(self, table: Table, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        """G'WG and G'Wv, for the gradient G."""

        def products(rows: slice) -> Floats:
            gradient = self.gradient(table.take(rows))
            weighted = gradient if weights is None else gradient * weights[rows, None]
            return np.vstack([np.dot(gradient.T, weighted), np.dot(vector[rows], weighted)])

        sums = sum_blocks(products, table.n_rows, self.rank)
        return sums[:-1], sums[-1]

    def moments(self, table: Table, vector: Floats) -> Floats:
        """G'v alone, which can be far quicker."""
        return self.cross_products(table, None, vector)[1]


@dataclass(frozen=True, eq=False)
class ErrorDistribution:
    """The distribution of errors that are not normal."""

    fit: Fit  # of its shape and scale
    values: tuple[float, ...]  # all its parameters, with a location of zero
    influence_function: Callable[
        [Floats], Floats
    ]  # the residuals that would move least squares as these move this fit


@dataclass(frozen=True, eq=False)
class Mean:
    """A row's variance is `dispersion * family.variance(mean) / weight`."""

    surface: Surface
    link: Link
    family: Family
    predictor: Floats  # for the rows used
    dispersion: float  # Pearson's estimate, or 1 where it is fixed
    dispersion_estimated: bool
    errors: ErrorDistribution | None = None
    units: Units = field(default_factory=Units)

    @cached_property
    def working(self) -> Mean:
        """The same in the working units, which `variance`, the link's slope and the family need."""
        if not self.units.response:
            return self
        return replace(self, predictor=self.units.of_predictor(self.predictor), units=Units())

    @cached_property
    def fitted(self) -> Floats:
        with np.errstate(over="ignore"):  # where estimates run off
            return self.link.mean(self.predictor)

    def variance(self, predictor: Floats, mean: Floats) -> Floats:
        """The family's variance function, never zero, and accurate for proportions that round to 1."""
        if self.family.proportions and self.link.tails:
            log_mean, log_rest, _, _ = self.link.tails(predictor)
            return np.maximum(np.exp(log_mean + log_rest), TINY)
        return np.maximum(self.family.variance(mean), TINY)
