"""The fitted predictor of a mixed model with a ~ formula, and new groups drawn from it."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.fitted import Surface
from engine.models.mixed.design import RandomDesign
from engine.table.table import Table


class MixedSurface(Surface):
    """That of the fixed terms, with a group's own effects added where the table names a known one."""

    def __init__(self, fixed: Surface, random: Sequence[RandomDesign], modes: Sequence[Floats]) -> None:
        """The modes are of each term's working columns, levels by effects, in the predictor's own units."""
        self.fixed, self.random, self.modes = fixed, random, modes
        self.columns, self.rank = fixed.columns, fixed.rank

    def predictor(self, table: Table) -> Floats:
        values = self.fixed.predictor(table)
        for term, modes in zip(self.random, self.modes, strict=True):
            places = term.groups.places(table)
            if (known := places >= 0).any():
                values[known] += np.einsum("ai,ia->i", term.columns(table), modes[places])[known]
        return values

    def gradient(self, table: Table) -> Floats:
        return self.fixed.gradient(table)

    def estimable(self, table: Table) -> Mask:
        return self.fixed.estimable(table)

    def predictor_variance(self, table: Table, middle: Floats | None = None) -> Floats:
        return self.fixed.predictor_variance(table, middle)

    def cross_products(self, table: Table, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        return self.fixed.cross_products(table, weights, vector)

    def moments(self, table: Table, vector: Floats) -> Floats:
        return self.fixed.moments(table, vector)


def effects_by_row(random: Sequence[RandomDesign], effects: Sequence[Floats]) -> Floats:
    """Zb in the sample's rows, for each term's working effects (levels by effects)."""
    total = np.zeros(len(random[0].groups.codes))
    for term, values in zip(random, effects, strict=True):
        for column, of_levels in zip(term.columns(), values.T, strict=True):
            column *= of_levels[term.groups.codes]
            total += column
    return total


def draw_effects(
    random: Sequence[RandomDesign], covariances: Sequence[Floats], generator: np.random.Generator
) -> Floats:
    """Zb for new groups in place of the sample's, from each term's working covariance."""
    effects = [
        generator.multivariate_normal(np.zeros(len(covariance)), covariance, len(term.groups), "ignore")
        for term, covariance in zip(random, covariances, strict=True)
    ]
    return effects_by_row(random, effects)
