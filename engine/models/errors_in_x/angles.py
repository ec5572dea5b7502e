"""The criterion of a line as a function of its angle. It can have several minima, so all are tried."""

import numpy as np

from engine.arrays import Floats
from engine.models.curves.problem import CurveData
from engine.models.errors_in_x.problem import X_SD, Y_SD
from engine.progress import checkpoint

ANGLES, SEARCHED_ROWS = 90, 5000
VERTICAL = 1e6  # a slope, in units of the two spreads


class LineSearch:
    """In units of the two spreads, about the rows' centre if the line has an intercept."""

    def __init__(self, rows: CurveData, name: str, intercept: bool) -> None:
        self._intercept = intercept
        self._centre = [each.mean() * intercept for each in (rows.columns[name], rows.y)]
        x, y = rows.columns[name] - self._centre[0], rows.y - self._centre[1]
        self._units = x_unit, y_unit = np.abs(x).max(), np.abs(y).max() or 1.0
        variances = {X_SD: (rows.columns[X_SD] / x_unit) ** 2, Y_SD: (rows.columns[Y_SD] / y_unit) ** 2}
        self._rows = CurveData({"x": x / x_unit, **variances}, y / y_unit)

    def best(self) -> Floats | None:
        """The intercept and the slope; None if the line is vertical."""
        angle = self._extreme(1.0) if self._rows.y.any() else 0.0
        if not abs(np.tan(angle)) < VERTICAL:
            return None
        (x_centre, y_centre), (x_unit, y_unit) = self._centre, self._units
        slope, level = np.tan(angle) * y_unit / x_unit, self._at(angle, self._rows)[1]
        return np.array([y_centre + level * y_unit - slope * x_centre, slope])

    def worst(self) -> float:
        """The largest criterion that a slope can have."""
        return self._at(self._extreme(-1.0), self._rows)[0]

    @np.errstate(all="ignore")
    def _extreme(self, sign: float) -> float:
        from scipy.optimize import minimize_scalar  # slow to import

        few, step = self._rows.thinned(SEARCHED_ROWS), np.pi / ANGLES
        angles = (np.arange(ANGLES) + 0.5) * step - np.pi / 2
        angle = min(angles, key=lambda each: sign * self._at(each, few)[0])
        found = minimize_scalar(lambda each: sign * self._at(each, self._rows)[0], (angle, angle + step / 2))
        return float(found.x if np.isfinite(found.x) else angle)

    @np.errstate(all="ignore")
    def _at(self, angle: float, rows: CurveData) -> tuple[float, float]:
        """The criterion, and the height at the centre that minimizes it."""
        checkpoint()
        slope = np.tan(angle)
        weights = 1 / (rows.columns[Y_SD] + slope**2 * rows.columns[X_SD])
        gaps = rows.y - slope * rows.columns["x"]
        level = self._intercept * (weights @ gaps) / weights.sum()
        return float(np.fmin(weights @ (gaps - level) ** 2, np.inf)), float(level)
