"""The errors of a linear mixed model's predictions, for known and for new groups."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.fitted import PredictionErrors, Surface
from engine.models.mixed.design import RandomDesign
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.products import by_row, effects_of
from engine.models.mixed.linear.satterthwaite import Satterthwaite
from engine.models.mixed.surface import MixedSurface
from engine.table.table import Table


class LinearMixedSurface(MixedSurface):
    """Henderson's prediction error variance, in which a group's effects depend on the fixed ones."""

    def __init__(
        self,
        fixed: Surface,
        random: Sequence[RandomDesign],
        modes: Sequence[Floats],
        solution: Solution,
        satterthwaite: Satterthwaite,
        weight: float,
    ) -> None:
        """The solution is for weights that were divided by `weight`."""
        super().__init__(fixed, random, modes)
        self._solution, self._satterthwaite, self._weight = solution, satterthwaite, weight

    def prediction_errors(self, table: Table, weights: Floats) -> PredictionErrors:
        columns, levels = effect_columns(self.random, table)
        return henderson_errors(
            self._solution, self._satterthwaite, self.gradient(table), columns, levels, weights, self._weight
        )


def effect_columns(random: Sequence[RandomDesign], table: Table) -> tuple[Floats, Integers]:
    """The working columns and the groups, both rows by effects. A new group is -1."""
    columns = np.vstack([term.columns(table) for term in random]).T
    levels = np.empty(columns.shape, np.intp)
    for term, own in zip(random, effects_of(random), strict=True):
        levels[:, own] = term.groups.places(table)[:, None]
    return columns, levels


def henderson_variances(
    solution: Solution, root: Floats, gradient: Floats, columns: Floats, levels: Integers
) -> tuple[Floats, Floats, Floats]:
    """Of the mean and of a new observation's predictor; and the gradient, less what known effects make up."""
    known, new = np.where(levels >= 0, columns, 0.0), np.where(levels >= 0, 0.0, columns)
    gradient, designs = gradient.copy(), []
    for factor, moments in zip(solution.factors, solution.moments, strict=True):
        z, level = known[:, factor.effects], levels[:, factor.effects[0]]
        mode_slopes = solution.covariance_of(factor) @ moments[:, :, :-1] @ root
        for effect, column in enumerate(z.T):
            gradient -= column[:, None] * mode_slopes[level, effect]
        designs.append(by_row(z, factor.places[level], solution.products.width_of(factor)))
    of_mean = np.einsum("ij,ij->i", gradient, gradient) + solution.conditional_variance(designs)
    return of_mean, of_mean + np.einsum("ia,ia->i", new @ solution.covariance, new), gradient


def henderson_errors(
    solution: Solution,
    satterthwaite: Satterthwaite,
    gradient: Floats,
    columns: Floats,
    levels: Integers,
    weights: Floats,
    weight: float = 1.0,
) -> PredictionErrors:
    """`columns` and `levels` are rows by effects, with a level of -1 for a new group."""
    of_mean, of_new, gradient = henderson_variances(
        solution, satterthwaite.root, gradient * np.sqrt(weight), columns, levels
    )
    new = np.where(levels >= 0, 0.0, columns)
    changes = satterthwaite.changes(gradient)
    between = np.einsum("kia,ia->ik", new @ satterthwaite.errors.directions, new)
    return PredictionErrors(
        of_mean / weight,
        of_new / weight,
        satterthwaite.of_variances(of_mean, changes),
        satterthwaite.of_variances(of_new + weight / weights, changes + between),
    )
