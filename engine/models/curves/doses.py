"""Tell doses from their logarithms. A dose is never negative, but a curve for doses may still fit."""

from collections.abc import Collection

import numpy as np

from engine.arrays import Floats
from engine.models.curves.editing import with_curve
from engine.models.curves.library import DOSE, LOG_DOSE_CURVE
from engine.models.curves.records import LibraryCurve
from engine.models.curves.spec import CurveModel
from engine.problems import Notice, Remedy
from engine.wording import quoted

NEGATIVE_DOSE = "negative-dose"
_LARGEST_LOG = 30  # in any unit; beyond it lie codes such as -999


def takes_doses(curve: LibraryCurve) -> bool:
    return curve.topic == DOSE and curve is not LOG_DOSE_CURVE


def look_like_log_doses(x: Floats) -> bool:
    """Whether x reaches well below zero, as a blank that was subtracted from the doses would not take it."""
    low, high = np.fmin.reduce(x, initial=np.inf), np.fmax.reduce(x, initial=-np.inf)
    return bool(-_LARGEST_LOG < low < min(0, -0.05 * high) and high < _LARGEST_LOG)


def negative_dose_notice(model: CurveModel, x: str, columns: Collection[str]) -> Notice:
    message = (
        f"{quoted(x)} has negative values, but this curve takes x as the dose itself. If they are "
        "logarithms of doses, its estimates mean nothing."
    )
    remedy = Remedy(f"Use {quoted(LOG_DOSE_CURVE.title)}", with_curve(model, LOG_DOSE_CURVE, x, columns))
    return Notice(NEGATIVE_DOSE, message, (remedy,))
