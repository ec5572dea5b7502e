"""Step functions of time, such as survival curves, as the corners of ordinary lines and bands."""

import numpy as np

from engine.arrays import Floats, Integers

MOST_STEPS = 2_000  # more than a plot can show


def shown_steps(n: int) -> Integers:
    """The places of the steps to draw: all of them, or evenly spaced ones and the last, largest ones."""
    if n <= MOST_STEPS:
        return np.arange(n)
    return np.union1d(np.linspace(0, n - 1, MOST_STEPS).astype(np.intp), np.arange(n - MOST_STEPS // 10, n))


def step_times(times: Floats, end: float) -> Floats:
    """The x of the corners, from time zero to the end of follow-up."""
    return np.concatenate([[0.0], np.repeat(times, 2), [end]])


def step_heights(values: Floats, start: float = 1.0) -> Floats:
    """Their y, where each value holds from its time until the next."""
    return np.repeat(np.append(start, values), 2)
