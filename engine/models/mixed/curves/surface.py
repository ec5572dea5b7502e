"""The fitted mean of a population curve."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.curves.layout import ParameterLayout
from engine.models.fitted import PredictionErrors, Surface
from engine.models.mixed.groups import Groups
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.satterthwaite import Satterthwaite
from engine.models.mixed.linear.surface import henderson_errors
from engine.table.table import Table


@dataclass(eq=False)
class PopulationSurface(Surface):
    """The curve of a typical subject, or a subject's own where the table names a known one."""

    layout: ParameterLayout
    values: Floats
    root: Floats
    subjects: Groups
    varying: Integers  # places among the equation's parameters
    modes: Floats  # subjects by effects
    # Of the linear mixed model that approximates it:
    to_raw: Floats
    solution: Solution
    satterthwaite: Satterthwaite

    def __post_init__(self) -> None:
        self.columns, self.rank = self.layout.columns, self.root.shape[1]

    def evaluate(self, table: Table, changes: Floats) -> tuple[Floats, Floats]:
        """With each row's parameters so changed: the curve, and its derivatives as parameters by rows."""
        function, inputs, _ = self.layout.inputs(self.values, table)
        for index, change in zip(self.varying, changes.T, strict=True):
            inputs[function.parameters[index]] = inputs[function.parameters[index]] + change
        slopes = np.empty((len(function.parameters), table.n_rows))
        mean = np.broadcast_to(function.value_and_jacobian(inputs, slopes), table.n_rows)
        return np.where(np.isfinite(mean), mean, np.nan), np.where(np.isfinite(mean), slopes, np.nan)

    def at(self, table: Table) -> tuple[Floats, Floats]:
        return self.evaluate(table, np.pad(self.modes, ((0, 1), (0, 0)))[self.subjects.places(table)])

    def predictor(self, table: Table) -> Floats:
        return self.at(table)[0]

    def gradient(self, table: Table) -> Floats:
        slots = self.layout.slots[self.layout.codes(table)].T
        return np.sum(
            [each[:, None] * self.root[own] for each, own in zip(self.at(table)[1], slots, strict=True)],
            axis=0,
        )

    def prediction_errors(self, table: Table, weights: Floats) -> PredictionErrors:
        """Those of the linear approximation, about the subject's own curve or the typical one."""
        columns = self.at(table)[1][self.varying].T @ self.to_raw
        levels = np.broadcast_to(self.subjects.places(table)[:, None], columns.shape)
        return henderson_errors(
            self.solution, self.satterthwaite, self.gradient(table), columns, levels, weights
        )
