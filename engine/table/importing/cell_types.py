"""Type inference for single cells, for finding the table among titles and notes."""

from enum import IntEnum

from engine.table.importing.dates import date_form
from engine.table.importing.grid import Cell
from engine.table.importing.numbers import number_form
from engine.table.importing.shapes import shape_of
from engine.table.importing.words import is_missing_value, is_no_value


class CellType(IntEnum):
    EMPTY = 0
    MISSING = 1
    TEXT = 2
    NUMBER = 3
    DATE = 4


VALUE_TYPES = (CellType.NUMBER, CellType.DATE)
# Among numbers these mean "missing", but far more often they name a column.
_NAMES = ("x", "X", "Na", "Nb", "Nd", "DL", "MDL", "LLOQ", "ULOQ", "BLD", "AQL")


def type_of(cell: Cell) -> CellType:
    if not isinstance(cell, str):
        return CellType.NUMBER
    if not cell:
        return CellType.EMPTY
    shape = shape_of(cell)
    if "9" in shape and number_form(shape):
        return CellType.NUMBER
    if "9" in shape and date_form(shape):
        return CellType.DATE
    missing = cell not in _NAMES and (is_missing_value(cell) or is_no_value(cell))
    return CellType.MISSING if missing else CellType.TEXT


def is_value(cell: Cell) -> bool:
    return type_of(cell.strip() if isinstance(cell, str) else cell) in VALUE_TYPES
