"""What a custom density that adds up to 1 says about its response, by summing over a grid of outcomes."""

import numpy as np

from engine.arrays import Floats
from engine.models.custom.density import Density
from engine.models.custom.fitting import CustomFit
from engine.models.custom.normalization import densities
from engine.numerics.blocks import block_rows
from engine.numerics.subsample import stratified_rows

_OUTCOMES, _ROWS = 3000, 500


def marginal_density(fit: CustomFit, outcomes: Floats) -> Floats:
    few = fit.density.take(stratified_rows(fit.sample.n, _ROWS))
    return densities(few, fit.estimates.values, fit.sample.response.name, outcomes).mean(axis=0)


def outline(fit: CustomFit, name: str, x: Floats, level: float) -> tuple[Floats, Floats, Floats]:
    """The lower quantile, the mean and the upper quantile along one column, the others at their medians."""
    columns = fit.density.columns
    rows = {other: np.full(len(x), np.quantile(v, 0.5, method="lower")) for other, v in columns.items()}
    along = fit.density.on({**rows, name: x})
    outcomes, masses = _masses(fit, along)
    below, tail = np.cumsum(masses, axis=1), (1 - level) / 2
    # Where the grid is too coarse or too short for the density, nothing is drawn.
    sound = np.where(np.abs(below[:, -1] - 1) < tail / 2, 1.0, np.nan)
    lower, upper = (outcomes[(below >= share).argmax(axis=1)] * sound for share in (tail, 1 - tail))
    return lower, masses @ outcomes / np.maximum(below[:, -1], tail) * sound, upper


def draw(fit: CustomFit, random: np.random.Generator) -> Floats | None:
    """By inverting each row's distribution function. None where the grid does not hold the whole density."""
    if fit.discrete is None or fit.sample.table[fit.sample.response.name].kind == "category":
        return None
    y, size = np.empty(fit.sample.n), block_rows(_OUTCOMES)
    for rows in np.split(np.arange(len(y)), range(size, len(y), size)):
        outcomes, masses = _masses(fit, fit.density.take(rows))
        cdf = np.cumsum(masses, axis=1)
        if (np.abs(cdf[:, -1] - 1) > 0.01).any():
            return None
        y[rows] = outcomes[(cdf >= random.uniform(size=(len(rows), 1)) * cdf[:, -1:]).argmax(axis=1)]
    return y


def _masses(fit: CustomFit, along: Density) -> tuple[Floats, Floats]:
    """A grid of outcomes, and the probability of each for each of the density's rows."""
    y = fit.sample.y
    span = float(np.ptp(y)) or 1.0
    outcomes = np.linspace(y.min() - 2 * span, y.max() + 2 * span, _OUTCOMES)
    if fit.discrete:
        outcomes = np.arange(0.0, outcomes[-1] + 10, np.ceil(outcomes[-1] / _OUTCOMES))
    masses = densities(along, fit.estimates.values, fit.sample.response.name, outcomes)
    masses *= outcomes[1] - outcomes[0]
    if y.min() >= 0 and masses.sum(axis=1).max() > 1.05:  # its formula goes on where the response cannot
        masses[:, outcomes < 0] = 0.0
    return outcomes, masses
