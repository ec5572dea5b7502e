"""The errors of a generalized linear mixed model's predictions, for known and for new groups."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import PredictionErrors, Surface
from engine.models.mixed.design import RandomDesign
from engine.models.mixed.generalized.calibration import WorkingModel
from engine.models.mixed.linear.surface import effect_columns, henderson_variances
from engine.models.mixed.surface import MixedSurface
from engine.table.table import Table


class GeneralizedMixedSurface(MixedSurface):
    """The errors are those of the working linear mixed model (Booth and Hobert, 1998)."""

    def __init__(
        self,
        fixed: Surface,
        random: Sequence[RandomDesign],
        modes: Sequence[Floats],
        working: WorkingModel,
        level: float,
    ) -> None:
        super().__init__(fixed, random, modes)
        self._working, self._level = working, level

    def prediction_errors(self, table: Table, weights: Floats) -> PredictionErrors:
        columns, levels = effect_columns(self.random, table)
        solution, gradient = self._working.solution, self.gradient(table)
        of_mean, of_new, left = henderson_variances(solution, np.eye(self.rank), gradient, columns, levels)
        share = np.einsum("ij,ij->i", left, left) / of_mean  # what is uncertain through the fixed effects
        df = self._working.equivalent_df(self._level, left) / np.fmax(share, 1e-3) ** 2
        return PredictionErrors(of_mean, of_new, df, df)
