"""Centre variables before they are multiplied, and map the coefficients back.

Raw powers of years or timestamps are almost collinear, and rounding them loses the digits that tell them
apart. (x - m)² spans the same model as x² does, as long as the model also has x and a constant.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from math import comb, prod

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Node
from engine.models.design.layout import Cell, ColumnLayout
from engine.models.design.variables import Monomial

SAMPLE_ROWS = 256


@dataclass(frozen=True, eq=False)
class Centring:
    shifts: Mapping[Node, float]
    to_raw: Floats  # raw coefficients = to_raw @ centred ones
    coarseness: Floats  # by how much centring magnifies the rounding of each column's inputs


def centre(layout: ColumnLayout, bases: Mapping[Node, Floats], omitted: Collection[int] = ()) -> Centring:
    """Centre what can be centred without the help of the `omitted` columns."""
    place: dict[tuple[Monomial, Cell], int] = {}
    shiftable = dict.fromkeys(bases)
    kept = [(index, column) for index, column in enumerate(layout.regressors) if index not in omitted]
    for index, column in kept:
        for base, power in column.monomial:
            if (_with_powers(column.monomial, {base: power - 1}), column.cell) not in place:
                shiftable.pop(base, None)
        place.setdefault((column.monomial, column.cell), index)
    shifts, magnification = _shifts({base: bases[base] for base in shiftable})

    to_raw, coarseness = np.eye(len(layout.regressors)), np.ones(len(layout.regressors))
    for index, column in kept:
        shifted = [(base, power) for base, power in column.monomial if base in shifts]
        coarseness[index] += sum(power * magnification[base] for base, power in shifted)
        for lowered in list(product(*(range(power + 1) for _, power in shifted)))[:-1]:
            pairs = list(zip(shifted, lowered, strict=True))
            monomial = _with_powers(column.monomial, {base: low for (base, _), low in pairs})
            to_raw[place[monomial, column.cell], index] = prod(
                comb(power, low) * (-shifts[base]) ** (power - low) for (base, power), low in pairs
            )
    return Centring(shifts, to_raw, coarseness)


def round_centres(sample: Floats) -> tuple[Floats, Floats]:
    """A centre and a spread for each row of values. Centres have few bits, so subtracting them is exact."""
    middle = sample.shape[-1] // 2
    median = np.partition(sample, middle, axis=-1)[..., middle]
    spread = np.abs(sample - median[..., None]).mean(axis=-1)
    step = np.ldexp(0.125, np.frexp(spread)[1])
    return np.where(spread > 0, np.round(median / step) * step, median), spread


def systematic_sample(values: Floats) -> Floats:
    return values[:: len(values) // SAMPLE_ROWS | 1]


def _with_powers(monomial: Monomial, powers: Mapping[Node, int]) -> Monomial:
    return frozenset((base, power) for base, power in {**dict(monomial), **powers}.items() if power)


def _shifts(bases: Mapping[Node, Floats]) -> tuple[dict[Node, float], dict[Node, float]]:
    if not bases:
        return {}, {}
    centres, spreads = round_centres(np.array([systematic_sample(values) for values in bases.values()]))
    magnification = np.abs(centres) / np.where(spreads > 0, spreads, np.inf)
    return dict(zip(bases, centres, strict=True)), dict(zip(bases, magnification, strict=True))
