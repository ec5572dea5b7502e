"""Thousands of dose-response curves, beside a loop of SciPy's curve_fit."""

import warnings
from contextlib import suppress

import numpy as np
from scipy.optimize import curve_fit

import engine
from engine.models.curves.spec import CurveModel
from tests.benchmarks.timing import Result, best_time
from tests.engine.curves.test_many import compounds
from tests.engine.curves.test_separate import FOUR, sigmoid
from tests.engine.helpers import table


def _loop(frame):
    """With starts from each group's rows, and with standard errors."""
    groups = zip(*(frame[name].to_numpy().reshape(frame.g.nunique(), -1) for name in "xy"), strict=True)
    errors = []
    with warnings.catch_warnings(action="ignore"):
        for x, y in groups:
            with suppress(RuntimeError):  # it gives up on some flat groups
                errors.append(np.sqrt(np.diag(curve_fit(sigmoid, x, y, [y.min(), y.max(), 0.3, 1])[1])))
    return errors


def _time_of_fit(frame):
    data, model = table(frame), CurveModel(formula=FOUR, group="g")
    return best_time(lambda: engine.fit(data, model).estimates, 4)[0]


def _time_of_profiles(frame):
    result = engine.fit(table(frame), CurveModel(formula=FOUR, group="g", intervals="profile"))
    return best_time(lambda: result.estimates, 1)[0]


def _beside_scipy(job, frame, target):
    ours = _time_of_fit(frame)
    return Result(job, ours, "curve_fit, given starts", best_time(lambda: _loop(frame), 4)[0], target)


def run():
    yield _beside_scipy("2,000 4PL curves of 20 rows", compounds(2000), 3)
    yield _beside_scipy("The same, half of them flat", compounds(2000, flat=1000), 3)
    yield _beside_scipy("A screen: 60% flat, 25% weak", compounds(2000, flat=1200, weak=500), 3)
    yield Result("10,000 curves, none flat", _time_of_fit(compounds(10_000)))
    yield Result("Profiles of 12 compounds, one flat", _time_of_profiles(compounds(12, flat=1)))
    yield Result("Profiles of 2,000 compounds", _time_of_profiles(compounds(2000)))
