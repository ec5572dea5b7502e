"""Calibration for a custom likelihood, which does not say which of its parameters are scales or shapes.

Parameters that act through one argument of a row's distribution, such as its mean, have scores that are
proportional as the response varies. The largest such group is taken for the mean.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.calibration import Calibration, for_estimated_scale
from engine.models.custom.density import Density
from engine.models.fitted import Remark
from engine.numerics.subsample import stratified_rows

_ROWS, _OUTCOMES = 6, 9
# What Λ's Bartlett factor gains, over df squared. They were fitted to simulations.
_FOR_A_SHAPE, _FOR_A_SLOPE_OF_THE_SCALE = 6.0, 20.0


@np.errstate(all="ignore")
def calibrate(density: Density, values: Floats, remarks: Mapping[int, Remark]) -> Calibration:
    estimated = [index for index in range(len(values)) if remarks.get(index) != Remark.FIXED]
    # Varying any other column than the response tells the mean's own parameters apart.
    groupings = (_groups(_scores_along(density, values, name), estimated) for name in density.columns)
    fewest = min(groupings, key=len)
    mean, *others = sorted(fewest, key=len, reverse=True) or [[]]
    if not others:
        return Calibration(np.inf)
    n, df = density.n, max(density.n - len(mean), 1)
    slopes = sum(len(group) - 1 for group in others)
    # A scale that has slopes can collapse on the rows at one end, so fewer rows than the df hold it up.
    bartlett = 1 + _FOR_A_SHAPE * (len(others) - 1) / df**2
    bartlett += _FOR_A_SLOPE_OF_THE_SCALE * slopes / max(df - 1.5, 1) ** 2
    calibration = for_estimated_scale(n, len(mean), bartlett, bartlett)
    return replace(calibration, parameters={index: calibration.shape for group in others for index in group})


def _scores_along(density: Density, values: Floats, name: str) -> Floats:
    """Parameters by rows by values of this column, scaled to length 1 along those."""
    few = density.take(stratified_rows(density.n, _ROWS))
    outcomes = np.quantile(density.columns[name], np.linspace(0, 1, _OUTCOMES), method="lower")
    columns = {other: np.repeat(x, _OUTCOMES) for other, x in few.columns.items()}
    scores = few.on(columns | {name: np.tile(outcomes, few.n)}).scores(values)
    scores = np.where(np.isfinite(scores), scores, 0.0).reshape(len(values), few.n, _OUTCOMES)
    return np.nan_to_num(scores / np.linalg.norm(scores, axis=2, keepdims=True))


def _groups(scores: Floats, indexes: list[int]) -> list[list[int]]:
    def proportional(one: int, other: int) -> bool:
        acting = scores[one].any(axis=1) & scores[other].any(axis=1)
        return bool((np.abs(np.sum(scores[one] * scores[other], axis=1))[acting] > 1 - 1e-9).all())

    groups: list[list[int]] = []
    for index in indexes:
        home = next((group for group in groups if all(proportional(index, each) for each in group)), None)
        if home is None:
            groups.append(home := [])
        home.append(index)
    return groups
