"""The weight that a new row would have, where the weights of the data follow a predictor or the response."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import Fit, mean_of
from engine.table.table import Column, Table

_ROUNDING = 0.02  # of a weight that was typed with a few digits
_MOST_ROWS = 5_000
_LEAST_STEADY = 6  # so many values are seldom in order by chance


def weight_rule(fit: Fit, x: str) -> Callable[[Table], Table] | None:
    """What gives new rows their value of the weights column; None if that cannot be told from x."""
    name, sample, mean = fit.model.weights, fit.sample, mean_of(fit)
    if not name or name in mean.surface.columns:
        return lambda table: table
    rows = slice(None, None, -(-sample.n // _MOST_ROWS))
    given, along = sample.table[name].values[rows], sample.table[x].values[rows]
    of_x = _power_law(along, given)
    of_y = None if of_x else _power_law(sample.y[rows], given)
    if not (rule := of_x or of_y or _interpolation(along, given, fit.model.precision)):
        return None

    @np.errstate(all="ignore")
    def weighted(table: Table) -> Table:
        at = mean.link.mean(mean.surface.predictor(table)) if of_y else table[x].values
        return table.with_column(Column(name, "number", rule(at)))

    return weighted


def _power_law(x: Floats, given: Floats) -> Callable[[Floats], Floats] | None:
    """Such as 1/x², or a constant."""
    if not np.ptp(given):
        return lambda at: np.full(len(at), given[0])
    if not x.all() or len(np.unique(np.abs(x))) < 3:
        return None
    logs = np.log(np.abs(x))
    power, level = np.polyfit(logs - logs.mean(), np.log(given), 1)

    def law(at: Floats) -> Floats:
        return np.exp(level + power * (np.log(np.abs(at)) - logs.mean()))

    return law if np.allclose(law(x), given, rtol=_ROUNDING, atol=0) else None


def _interpolation(
    x: Floats, given: Floats, precision: Callable[[Floats], Floats]
) -> Callable[[Floats], Floats] | None:
    """For weights that replicates share, or that change steadily with x. It is linear in the standard
    deviation, and level beyond the data."""
    knots, first, places = np.unique(x, return_index=True, return_inverse=True)
    values = given[first]
    steps = np.diff(values)
    steady = len(knots) >= _LEAST_STEADY and ((steps >= 0).all() or (steps <= 0).all())
    if not np.allclose(values[places], given, rtol=_ROUNDING, atol=0) or not (
        steady or 2 * len(knots) <= len(x)
    ):
        return None
    power = -0.5 * float(np.log2(precision(np.array([2.0]))[0]))  # turns a value into a standard deviation
    return lambda at: np.interp(at, knots, values**power) ** (1 / power)
