"""Profiles of the criterion, adjusted so that their rise follows t² or χ²."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.errors_in_x.problem import OrthogonalProblem
from engine.models.fitted import Estimates, Refit, constrain
from engine.numerics.least_squares import ROUGH, levenberg_marquardt

FAR = 1e3  # a slope so many times the fitted one and its error stands for the vertical


@dataclass(frozen=True, eq=False)
class AdjustedProfile:
    """The rise is multiplied by the ratio of Wald's statistics by the sandwich and by the Hessian.

    For a Deming line it is then a constant times sin² of the angle turned, and a further factor of cos² makes
    it Creasy's exact statistic. That peaks at 45°, and is held there, since a perpendicular line is no fit.
    """

    problem: OrthogonalProblem
    least: float
    estimates: Estimates
    by_hessian: Estimates  # in units of the scatter
    largest_rise: float = np.inf  # of a line, over all angles

    @np.errstate(all="ignore")
    def hold(self, held: Mapping[int, float], start: Floats) -> Refit:
        problem, values = self.problem.holding(held, start)
        if problem is None:
            return Refit(np.inf, values)
        solution = levenberg_marquardt(problem, values, ROUGH, 100)
        if np.isinf(solution.deviance):
            return Refit(np.inf, solution.values)
        rise = min(solution.deviance - self.least, self.largest_rise / 2)
        wald, plain = (np.linalg.norm(constrain(each, held)[0]) for each in (self.estimates, self.by_hessian))
        factor = (wald / plain) ** 2 if plain > 0 else 1.0
        return Refit(self.least + float(factor) * rise * (1 - rise / self.largest_rise), solution.values)

    def vertical_statistic(self) -> float:
        """For a line: the statistic against a vertical one."""
        values, error = self.estimates.values, self.estimates.errors[-1]
        if not error:
            return np.inf
        return self.hold({len(values) - 1: FAR * (abs(values[-1]) + error)}, values).deviance - self.least
