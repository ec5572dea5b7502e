"""The columns that a plate map adds to a table."""

import numpy as np

from engine.problems import Refusal
from engine.table.plates.wells import position_of
from engine.table.steps import MapPlate
from engine.table.table import Column, Table
from engine.wording import quoted


def map_columns(table: Table, step: MapPlate) -> tuple[Column, Column, Column]:
    """The role, sample and concentration of each row's well. They are missing where the map has none."""
    names = table[step.column]
    positions = [position_of(level) for level in names.levels]
    if not any(positions):
        raise Refusal(f"{quoted(step.column)} holds no names of wells, such as A1.")
    index = {position_of(well.name): place for place, well in enumerate(step.wells)} | {None: -1}
    places = np.array([*(index.get(position, -1) for position in positions), -1])[names.values]

    def category(name: str, labels: list[str]) -> Column:
        used = list(filter(None, dict.fromkeys(labels)))
        codes = np.array([*(used.index(label) if label else -1 for label in labels), -1])
        return Column.of_codes(name, codes[places], used)

    concentrations = np.array([*(well.concentration for well in step.wells), None], float)
    return (
        category(step.role_name, [well.role for well in step.wells]),
        category(step.sample_name, [well.sample for well in step.wells]),
        Column.of_numbers(step.concentration_name, concentrations[places]),
    )
