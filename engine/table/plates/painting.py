"""Fill in a plate map: from a brush applied to some wells, or from a pasted grid."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from engine.problems import Refusal
from engine.table.plates.wells import (
    BLANK,
    LETTERS,
    NEGATIVE_CONTROL,
    POSITIVE_CONTROL,
    Position,
    Role,
    Well,
    well_name,
)
from engine.wording import quoted

PlateMap = Mapping[Position, Well]
Direction = Literal["down", "right", "up", "left"]
SAMPLE_NAME, SERIES_NAME, STANDARD_NAME = "Sample", "Series", "Standard"

_CONTROL = r"(?:[ _.-]*(?:control|ctrl|ctl))?"
_ROLE_WORDS: dict[Role, str] = {
    "standard": r"standard|std|cal(?:ibrator)?",
    BLANK: r"blank|blk",
    POSITIVE_CONTROL: rf"(?:pos(?:itive)?|\+){_CONTROL}|pc|ctrl ?\+",
    NEGATIVE_CONTROL: rf"(?:neg(?:ative)?){_CONTROL}|- ?(?:control|ctrl)|nc|ctrl ?-",
}
_UNUSED = {"", "-", "empty"}


@dataclass(frozen=True)
class Brush:
    role: Role
    name: str = ""  # numbered if the wells hold several samples, or if it is empty
    top: float | None = None  # the first concentration of a dilution series; None if there is no series
    factor: float = 2.0
    direction: Direction = "down"
    replicates: int = 0  # of each sample or series, side by side; 0 if all are replicates of one


def painted(wells: PlateMap, positions: Collection[Position], brush: Brush) -> PlateMap:
    """A series runs in its direction, with its replicates across. Single samples follow one another."""
    others = cleared(wells, positions)
    if brush.role not in ("sample", "standard"):
        return {**others, **{each: Well(well_name(each), brush.role) for each in positions}}
    along = 0 if brush.direction in ("down", "up") else 1
    steps = sorted({each[along] for each in positions}, reverse=brush.direction in ("up", "left"))
    lanes = sorted({each[1 - along] for each in positions})

    def group(position: Position) -> tuple[int, int]:
        if not brush.replicates:
            return 0, 0
        across = lanes.index(position[1 - along]) // brush.replicates
        return across, steps.index(position[along]) if brush.top is None else 0

    groups = sorted(set(map(group, positions)))
    names = dict(zip(groups, _names(brush, len(groups), others), strict=False))
    new = {
        each: Well(well_name(each), brush.role, names[group(each)], _diluted(brush, steps.index(each[along])))
        for each in positions
    }
    return {**others, **new}


def cleared(wells: PlateMap, positions: Collection[Position]) -> PlateMap:
    return {position: well for position, well in wells.items() if position not in positions}


def _diluted(brush: Brush, step: int) -> float | None:
    """Rounded, so that 0.3 diluted threefold equals a typed 0.1."""
    return None if brush.top is None else float(f"{brush.top * brush.factor**-step:.12g}")


def _names(brush: Brush, n_names: int, others: PlateMap) -> Iterator[str]:
    """A number that other wells have is passed over, lest two samples become one."""
    name = brush.name or (STANDARD_NAME if brush.role == "standard" else "")
    if name and n_names == 1:
        return iter([name])
    stem = name or (SAMPLE_NAME if brush.top is None else SERIES_NAME)
    taken = {well.sample for well in others.values()}
    return (each for number in count(1) if (each := f"{stem} {number}") not in taken)


def read_amount(text: str) -> float | None:
    """A number with either decimal mark, or None for other text."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise Refusal(f"{quoted(text)} can be read in two ways. Write it with a decimal point or no mark.")
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text):
        return None
    value = float(text.replace(",", "."))
    if not 0 <= value < math.inf:
        raise Refusal(f"{quoted(text)} is not a possible concentration.")
    return value


def pasted(wells: PlateMap, text: str, corner: Position, shape: tuple[int, int]) -> PlateMap:
    """Numbers are concentrations and words are names, so one grid of each can be pasted in turn."""
    cells = _pasted_cells(text, corner, shape)
    filled = {position: cell for position, cell in cells.items() if cell.casefold() not in _UNUSED}
    if not filled:
        raise Refusal("The clipboard holds no cells. Copy a grid of names or concentrations first.")
    if any(not (0 <= row < shape[0] and 0 <= column < shape[1]) for row, column in filled):
        raise Refusal(f"The pasted cells do not fit on the plate from {well_name(corner)}.")
    return {**wells, **{each: _with_cell(wells.get(each), each, cell) for each, cell in filled.items()}}


def _pasted_cells(text: str, corner: Position, shape: tuple[int, int]) -> dict[Position, str]:
    """Headings place the cells. Without them the cells start at the corner, unless they fill the plate."""
    try:
        lines = csv.reader(text.rstrip("\r\n").splitlines(), delimiter="\t")
        rows = [[cell.strip() for cell in line] or [""] for line in lines]
    except csv.Error as error:
        raise Refusal("The clipboard holds no grid of cells.") from error
    letters, numbers = "".join(row[0] or "?" for row in rows[1:]), rows[0][1:] if rows else []
    if letters and numbers and len(letters) == len(rows) - 1 and letters in LETTERS and _count_up(numbers):
        corner, rows = (LETTERS.index(letters), int(numbers[0]) - 1), [row[1:] for row in rows[1:]]
    elif (len(rows), max(map(len, rows), default=0)) == shape:
        corner = (0, 0)
    return {
        (row, column): cell
        for row, cells in enumerate(rows, corner[0])
        for column, cell in enumerate(cells, corner[1])
    }


def _count_up(texts: list[str]) -> bool:
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 3]
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(texts)))


def _with_cell(old: Well | None, position: Position, text: str) -> Well:
    if (amount := read_amount(text)) is not None:
        return replace(old or Well(well_name(position), "standard", STANDARD_NAME), concentration=amount)
    roles = (
        role
        for role, words in _ROLE_WORDS.items()
        if re.fullmatch(rf"(?i)(?:{words})(?:{_number(role)})?", text)
    )
    role: Role = next(roles, "sample")
    name = {"sample": text, "standard": STANDARD_NAME}.get(role, "")
    return Well(well_name(position), role, name, old.concentration if old else None)


def _number(role: Role) -> str:
    """What may follow the word. "Std 3" is a standard, but PC3 is a cell line."""
    return r"[ _#-]*\d+" if role in ("standard", BLANK) else r"[ _#]+\d+"
