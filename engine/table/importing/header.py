"""Find the column names, and where the data start, among the first rows of a block."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from engine.problems import Refusal
from engine.table.importing.cell_types import VALUE_TYPES, CellType, type_of
from engine.table.importing.grid import as_text
from engine.table.importing.leading_rows import LeadingRows, Row, is_comment
from engine.table.importing.shapes import shape_of
from engine.table.importing.words import (
    COMMENTED_UNITS,
    CORNER,
    FIELD_FORMAT,
    METADATA,
    SENTENCE_WORDS,
    SERIES_NAME,
    SETTING,
    is_unit,
)

FEWEST_METADATA = 3  # rows

_NUMERIC_START = re.compile(r"[-+~≈]?\d")
_WIDE_GAP = re.compile(r"\s{2,}|\t")


@dataclass(frozen=True)
class Header:
    """Rows are counted in the grid."""

    names: list[str]  # one for each of the grid's columns; empty where it has none
    first: int  # the first row that is not title
    row: int | None  # the row of names
    start: int  # the first row of data
    units: list[int] = field(default_factory=list)  # rows between the names and the data
    joined: bool = False  # whether the names come from two rows


def find_header(top: LeadingRows, header_row: int | None) -> Header:
    if header_row == 0:
        start = next((index for index in range(len(top.rows)) if top.is_data(index)), 0)
        return Header([""] * len(top.grid.columns), start, None, start)
    if header_row is not None:
        row = int(top.grid.file_rows.searchsorted(header_row - 1))
        if row == top.grid.n_rows or top.grid.file_rows[row] != header_row - 1:
            raise Refusal(f"Row {header_row:,} is empty, so it cannot hold the column names.")
        return _under(top, row, row, [as_text(cell) for cell in top.grid.rows(row, row + 1)[0]])
    if not top.value_columns:
        rows = [index for index, row in enumerate(top.rows) if not is_comment(row)] or [0]
        usual = sorted(map(top.coverage, rows))[len(rows) // 2]
        row = next(index for index in rows if top.coverage(index) >= min(usual, max(usual - 1, 2)))
        return Header(_names(top.rows[row]), row, row, row + 1)
    if described := _over_metadata(top):
        return described
    start = next((index for index in range(len(top.rows)) if top.is_data(index)), len(top.rows))
    named = _row_of_names(top, start)
    if (
        start < len(top.rows) - 1
        and (named is None or top.coverage(named) < top.coverage(start))
        and _values_are_names(top, start, named is None)
    ):
        named = start
    if named is None:
        start = start if start < len(top.rows) else 0
        while start > 0 and not top.after_gap(start) and _is_data_without_values(top, start - 1):
            start -= 1
        if start and (names := _names_in_one_cell(top, start - 1)):
            return Header(names, start - 1, start - 1, start)
        return Header([""] * len(top.grid.columns), start, None, start)
    return _with_second_row(top, named)


def _over_metadata(top: LeadingRows) -> Header | None:
    """Statistical offices put rows such as Title, Unit and Next release over series that run by period."""
    keys = [as_text(row[0]) for row in top.rows]
    start = next(
        (
            index
            for index, key in enumerate(keys)
            if key[:1].isdecimal() or top.types[index][0] is CellType.DATE
        ),
        0,
    )
    if not ends_metadata(keys[:start]):
        return None
    last = start - 1
    if top.after_gap(last) or (" " not in keys[last] and top.could_name(last)):
        return None  # a heading such as "Date, Sales"
    titled = (index for index in range(start) if not keys[index] or SERIES_NAME.fullmatch(keys[index]))
    row = next((index for index in titled if top.n_filled[index] > bool(keys[index])), None)
    if row is None:
        return None
    return Header(["Period", *_names(top.rows[row])[1:]], row, row, start, units=list(range(row + 1, start)))


def ends_metadata(keys: Sequence[str]) -> bool:
    return len(keys) >= FEWEST_METADATA and all(map(METADATA.fullmatch, keys[-FEWEST_METADATA:]))


def _names_in_one_cell(top: LeadingRows, index: int) -> list[str]:
    """Some programs part the names by tabs or runs of spaces, and the values by something else."""
    names = _WIDE_GAP.split(_names(top.rows[index])[0])
    if top.n_filled[index] > 1 or len(names) < 2 or top.used != [*range(len(names))]:
        return []
    return names + [""] * (len(top.grid.columns) - len(names))


def _row_of_names(top: LeadingRows, start: int) -> int | None:
    candidates = [index for index in range(start) if top.could_name(index)]
    candidates = candidates[:1] + [index for index in candidates[1:] if not top.has_labels_of_data(index)]
    # Under a full row of words, a row such as "control, 1.5" is data with a word among its numbers.
    wordy = [index for index in candidates if top.is_text_row(index) and not is_comment(top.rows[index])]
    wordy = [index for index in wordy if not _nearly_numbers(top, index)] or wordy
    if wordy and not any(map(top.after_gap, range(wordy[-1] + 1, candidates[-1] + 1))):
        last = wordy[-1]
        candidates = [
            index for index in candidates if index <= last or top.coverage(index) > top.coverage(last)
        ]
    plain = [index for index in candidates if not is_comment(top.rows[index])]
    if not plain or top.coverage(plain[-1]) < top.coverage(candidates[-1]) > top.coverage(plain[0]):
        commented = candidates[-2:] if _ends_in_units(top, candidates) else candidates[-1:]
        candidates = plain + [index for index in commented if _is_commented_names(top, index, start)]
    else:
        candidates = plain
    if not candidates or _ends_settings(top, candidates[-1], start):
        return None
    row = candidates.pop()
    while candidates and candidates[-1] == row - 1 and not top.after_gap(row):
        if not _continues_names(top, row):
            break
        row = candidates.pop()
    return row


def _is_commented_names(top: LeadingRows, index: int, start: int) -> bool:
    """Names stand right above the values, and are no sentence that happens to have as many words."""
    names = _names(top.rows[index])
    remarks = (
        other
        for other in range(index + 1, start)
        if top.n_filled[other] == 1 and len(as_text(top.rows[other][0]).strip("#/%-=* ").split()) > 1
    )
    return ":" not in names[0] and SENTENCE_WORDS.isdisjoint(names) and not any(remarks)


def _ends_in_units(top: LeadingRows, rows: list[int]) -> bool:
    """Over only two columns, any comment of two words would pass for their names."""
    return len(rows) > 1 and len(top.used) > 2 and _are_units(top, rows[-1])


def _continues_names(top: LeadingRows, row: int) -> bool:
    """Whether the row holds only units or descriptions for names in the row above."""
    fuller, valued = top.coverage(row - 1) - top.coverage(row), top.count_matches(top.types[row - 1])[0] > 0
    if _overhangs(top, row - 1):
        return False
    # Two cells above two names may be a setting and its value.
    pair = len(top.used) <= 2
    if pair and (valued or SETTING.fullmatch(as_text(top.rows[row - 1][0]))):
        return False
    if fuller >= -1 and len(top.used) > -2 * fuller and _are_units(top, row):
        return True
    return fuller >= 0 and not valued and not (pair and (row > 1 or len(top.value_columns) > 1))


def _overhangs(top: LeadingRows, index: int) -> bool:
    """Whether the row is a title with separators in it, far longer than the lines of the table."""
    lengths = top.grid.lengths
    return top.n_filled[index] > len(top.used) + 1 and bool(lengths[index] > lengths[index + 1] + 1)


def _nearly_numbers(top: LeadingRows, index: int) -> bool:
    """Whether the row's words in the value columns are such as 1/2 or 3.4M."""
    return all(_NUMERIC_START.match(as_text(top.rows[index][column])) for column in top.value_columns)


def _ends_settings(top: LeadingRows, row: int, start: int) -> bool:
    """Whether settings follow on the row, and then a marker such as [Data] stands over the values."""
    n_filled = [
        top.n_filled[index] for index in range(row + 1, start) if top.types[index][0] is CellType.TEXT
    ]
    return 0 in top.value_columns and sum(fill > 1 for fill in n_filled) > 1 and n_filled[-1] == 1


def _are_units(top: LeadingRows, index: int) -> bool:
    if _are_field_formats(top, index):
        return True
    row, commented = _names(top.rows[index]), is_comment(top.rows[index])
    cells = [row[column] for column in top.value_columns if row[column] != ""] or row
    texts = [cell for cell in cells if cell]
    units = [text for text in texts if is_unit(text) or (commented and text in COMMENTED_UNITS)]
    only_dashes = (
        all(text in "-–" for text in units)
        and any(cell_type is CellType.TEXT for cell_type in top.types[index])
        and not is_unit(row[0])
    )
    return (
        2 * len(units) >= len(texts)
        and not only_dashes
        and not top.count_matches(top.types[index])[0]
        and not top.has_labels_of_data(index)
    )


def _are_field_formats(top: LeadingRows, index: int) -> bool:
    """Whether the row is like "5s 15s 20d", and is not the first of several that hold seconds and days."""
    rows = ([as_text(cell) for cell in row if cell != ""] for row in top.rows[index : index + 2])
    formats = [len(row) > 1 and all(map(FIELD_FORMAT.fullmatch, row)) for row in rows]
    return formats == [True, False] and not all(as_text(cell).endswith("s") for cell in top.rows[index])


def _is_data_without_values(top: LeadingRows, index: int) -> bool:
    missing = CellType.MISSING in top.types[index] and not top.count_matches(top.types[index])[1]
    return not top.is_rule(index) and (missing or top.has_labels_of_data(index))


def _values_are_names(top: LeadingRows, index: int, alone: bool) -> bool:
    """Whether a row of numbers names the columns, as years or doses do. `alone`: no other row could."""
    row = top.rows[index]
    columns = [column for column in top.value_columns if top.types[index][column] is CellType.NUMBER]
    below = [other for other in top.body if other > index]
    if top.has_labels_of_data(index):
        return False
    if alone and top.count_matches(top.types[index])[1]:
        return True
    whole = [int(text) for column in columns if (text := as_text(row[column])).isdecimal()]
    if (
        whole
        and len(whole) == len(columns)
        and len(set(whole)) == len(whole)
        and sorted(whole) in (whole, whole[::-1])
    ):
        texts = [as_text(top.rows[other][column]) for other in below[:20] for column in columns]
        years = all(1700 <= year <= 2200 for year in whole)
        if years and not any(
            len(text) == 4 and text.isdecimal() and abs(int(text) - whole[0]) < 200 for text in texts[:1]
        ):
            return len(whole) > 1 or len(top.used) > 1
        counting = len(whole) > 2 and whole[0] <= 1 and whole[-1] - whole[0] == len(whole) - 1
        if (years and len(whole) > 2) or counting:
            return len(columns) < len(top.used) or not all(text.isdecimal() for text in texts)
    # A corner that is empty, or unlike the codes under it, over a row of doses or wavelengths.
    labels = [as_text(top.rows[other][top.used[0]]) for other in below]
    corner = CORNER.fullmatch(as_text(row[top.used[0]]))
    coded = corner or (
        len(set(map(shape_of, labels))) <= len(labels) / 3 and top.used[0] not in top.value_columns
    )
    return (
        alone
        and len(columns) > 1
        and all(labels)
        and (row[top.used[0]] == "" or (coded and _rise(row, columns)))
    )


def _rise(row: Row, columns: list[int]) -> bool:
    try:
        return all(
            a < b for a, b in pairwise(float(as_text(row[column]).replace(",", ".")) for column in columns)
        )
    except ValueError:
        return False


def _names(row: Row) -> list[str]:
    names = [as_text(cell) for cell in row]
    return [re.sub(r"^(?:(?:#+|//|% ) *(?!of\b| )|[A-Za-z]{4,}=(?=[A-Za-z]))(?=.)", "", names[0]), *names[1:]]


def _with_second_row(top: LeadingRows, row: int) -> Header:
    """Names that repeat or are left out may be completed by the row above or below, as merged cells are."""
    names = _names(top.rows[row])
    for upper, lower in ((row - 1, row), (row, row + 1)):
        if upper < 0 or lower >= len(top.rows) or top.after_gap(lower):
            continue
        if lower > row and not _could_complete(top, lower):
            continue
        title = top.n_filled[upper] == 1 and top.rows[upper][top.used[0]] != ""
        joined = _joined(top.rows[upper], top.rows[lower])
        if not title and not is_comment(top.rows[upper]) and _distinct(top, joined) > _distinct(top, names):
            return _under(top, upper, lower, joined)
    return _under(top, row, row, names)


def _could_complete(top: LeadingRows, index: int) -> bool:
    """Whether the row has words under the names, or the same years or doses under each of them."""
    if top.has_labels_of_data(index):
        return False
    if top.could_name(index):
        return not _are_units(top, index)
    corner, *others = (top.rows[index][column] for column in top.used)
    values = [cell for cell in others if type_of(cell) in VALUE_TYPES]
    cycle = list(dict.fromkeys(values))
    repeated = 1 < len(cycle) < len(values) and values == cycle * (len(values) // len(cycle))
    return repeated and (corner == "" or CORNER.fullmatch(as_text(corner)) is not None)


def _joined(upper: Row, lower: Row) -> list[str]:
    names, group = [], ""
    for above, below in zip(map(as_text, upper), map(as_text, lower), strict=True):
        group = above or (group if below else "")
        names.append(" ".join(dict.fromkeys(filter(None, [group, below]))))
        group = group if below else ""
    return names


def _distinct(top: LeadingRows, names: list[str]) -> int:
    return len({names[column] for column in top.used} - {""})


def _under(top: LeadingRows, first: int, row: int, names: list[str]) -> Header:
    start, units = row + 1, []
    while start < len(top.rows) and start <= row + 3 and top.value_columns:
        if not top.is_rule(start):
            if not _are_units(top, start) and not _describes(top, start) and not _names_stub(top, start):
                break
            units.append(start)
        start += 1
    return Header(names, first, row, start, units, first < row)


def _names_stub(top: LeadingRows, index: int) -> bool:
    """Whether, under a row of years, a lone cell says what the first column's labels are."""
    lone = top.n_filled[index] == 1 and top.types[index][top.used[0]] is CellType.TEXT
    under_values = top.is_data(index - 1) and len(top.value_columns) > 2
    return lone and under_values and not top.has_labels_of_data(index)


def _describes(top: LeadingRows, index: int) -> bool:
    """Whether a row of words describes the columns. One such as "Ann, absent, absent" is a subject's."""
    row = top.rows[index]
    labelled = top.used[0] not in top.value_columns and row[top.used[0]] != ""
    excused = labelled and len({row[column] for column in top.value_columns}) == 1
    wordy = top.could_name(index) and top.is_text_row(index) and len(top.value_columns) > 1
    return wordy and not excused and not top.has_labels_of_data(index)
