"""A table's readings, laid out as the plates that they came from."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.table.plates.wells import PLATE, READING, position_of, shape_holding
from engine.table.table import Column, Table


@dataclass(frozen=True, eq=False)
class PlateReadings:
    name: str  # of the column that was read; empty if no column holds numbers
    titles: tuple[str, ...]  # of the plates; a single one may have none
    values: Floats  # by plate, row and column; NaN where there is no reading
    averaged: bool  # whether some well has several rows


def plate_readings(table: Table, wells: Column, preferred: str = READING) -> PlateReadings:
    """Of the preferred column, or else of the likeliest."""
    numbers = [column.name for column in table.columns if column.kind == "number"]
    name = next((each for each in (preferred, READING, *numbers[::-1]) if each in numbers), "")
    positions = [position_of(level) for level in wells.levels]
    n_rows, n_columns = shape_holding(list(filter(None, positions)))
    places = np.array([*(each[0] * n_columns + each[1] if each else -1 for each in positions), -1])
    titled = PLATE in table and bool(table[PLATE].levels)
    titles, plates = (table[PLATE].levels, table[PLATE].values) if titled else (("",), np.int32(0))
    values = table[name].values if name else np.full(table.n_rows, np.nan)
    known = (places[wells.values] >= 0) & (plates >= 0) & ~np.isnan(values)
    slots = (places[wells.values] + plates * n_rows * n_columns)[known]
    counts, sums = (
        np.bincount(slots, weights, len(titles) * n_rows * n_columns) for weights in (None, values[known])
    )
    means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    return PlateReadings(name, titles, means.reshape(-1, n_rows, n_columns), bool(counts.max() > 1))
