"""Exposure to a drug, from the concentrations alone (noncompartmental analysis) and from a fitted curve."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats

TERMINAL_TIMES = 3
_STEPS = 2000


class Exposure(NamedTuple):
    """NaN for whatever the rows do not determine."""

    cmax: float = np.nan
    tmax: float = np.nan
    auc_last: float = np.nan  # from time 0 to the last time
    auc: float = np.nan  # to infinity
    half_life: float = np.nan


def observed_exposure(time: Floats, concentration: Floats, bolus: bool) -> Exposure:
    """By the linear trapezoidal rule on the mean at each time. Rows before time 0 are left out."""
    dosed = time >= 0
    t, places = np.unique(time[dosed], return_inverse=True)
    if len(t) < 2:
        return Exposure()
    c = np.bincount(places, concentration[dosed]) / np.bincount(places)
    peak, first = int(c.argmax()), _back_extrapolated(t, c) if bolus else 0.0
    area = float(np.trapezoid(np.r_[first, c], np.r_[0, t]))
    falling = peak + (not bolus)  # after an oral dose, the peak itself is still shaped by absorption
    rate = _terminal_rate(t[falling:], c[falling:])
    return Exposure(c[peak], t[peak], area, area + max(c[-1], 0) / rate, np.log(2) / rate)


def _back_extrapolated(t: Floats, c: Floats) -> float:
    """The concentration at time 0, log-linearly from the first two if they fall."""
    return c[0] * (c[0] / c[1]) ** (t[0] / (t[1] - t[0])) if c[0] > c[1] > 0 else c[0]


def _terminal_rate(t: Floats, c: Floats) -> float:
    """Minus the slope of ln c over the last positive concentrations; NaN unless they fall."""
    t, c = t[c > 0][-TERMINAL_TIMES:], c[c > 0][-TERMINAL_TIMES:]
    if len(t) < TERMINAL_TIMES:
        return np.nan
    centred = t - t.mean()
    rate = -float(centred @ np.log(c / c[0]) / (centred @ centred))
    return rate if rate > 0 else np.nan


def fitted_exposure(curve: Callable[[Floats], Floats], last: float, auc: float, half_life: float) -> Exposure:
    """The peak and the area up to the time `last`, by Simpson's rule on times that crowd towards the dose."""
    if not last > 0:
        return Exposure(auc=auc, half_life=half_life)
    u = np.linspace(0, 1, _STEPS + 1)
    t = last * u**3
    c = curve(t)
    f = 3 * last * u**2 * c
    area = (f[:-1:2] + 4 * f[1::2] + f[2::2]).sum() / (3 * _STEPS)
    peak = int(c.argmax())
    if peak == _STEPS:  # still rising
        return Exposure(auc_last=area, auc=auc, half_life=half_life)
    if t[peak] < 1e-7 * last:  # at the dose, to within rounding
        return Exposure(c[0], 0.0, area, auc, half_life)
    t = np.linspace(t[peak - 1], t[peak + 1], _STEPS)
    c = curve(t)
    return Exposure(c.max(), t[c.argmax()], area, auc, half_life)
