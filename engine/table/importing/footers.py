"""Rows in or under a table that are not data: totals, footnotes, comments and repeated names."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Integers
from engine.table.importing.cell_types import CellType, type_of
from engine.table.importing.grid import CellGrid, Cells, as_text, batches
from engine.table.importing.leading_rows import LeadingRows, Row, is_comment
from engine.table.importing.numbers import MARKS, NumberParser
from engine.table.importing.shapes import by_shape
from engine.table.importing.words import (
    FOOTNOTE,
    LEGEND,
    MEAN,
    NONSPECIFIC,
    PAGE,
    STATISTIC,
    TOTAL,
    TOTAL_OF,
    TOTAL_WORDS,
    WHOLE,
)

LAST_ROWS = 200
LABEL_COLUMNS = 4  # a total's label is among the first few columns
CHECKED_COLUMNS = 6
HAND_SUMMED_ROWS = 10_000  # nobody scrolls further to put sums under a table


def footnotes_start(top: LeadingRows, start: int, stop: int) -> int:
    """The first of the rows at the end that are notes; `stop` if none is."""
    grid, first = top.grid, max(start + 1, stop - LAST_ROWS)
    rows = dict(enumerate(grid.rows(first, stop), first)) if first < stop else {}
    end = stop
    while end > first and _holds_no_data(top, rows[end - 1]):
        end -= 1
    # A last row may also be a subject whose values are all missing.
    gap = next((index for index in range(end, stop) if top.after_gap(index)), stop)
    if not any(_reads_as_note(top, rows[index], index) for index in range(end, gap)):
        end = gap
    while end < stop and _has_known_label(top, rows[end]):
        end += 1
    return min(end, _appendix_start(top, rows, stop), _legend_start(top, rows, stop))


def _appendix_start(top: LeadingRows, rows: Mapping[int, Row], stop: int) -> int:
    """Where closing blocks start, each after a blank row, in which words stand among the values."""
    start, labels = stop, Counter(row[top.used[0]] for row in rows.values())
    for index in sorted(rows, reverse=True):
        fitting, foreign = top.count_matches([type_of(cell) for cell in rows[index]])
        label = rows[index][top.used[0]]
        replicate = (
            fitting > 0 and type_of(label) is CellType.TEXT and labels[label] > 1
        )  # as blanks under doses
        if foreign < max(fitting, 1) or replicate or _has_known_label(top, rows[index]):
            break
        start = index if top.after_gap(index) else start
    return start


def _legend_start(top: LeadingRows, rows: Mapping[int, Row], stop: int) -> int:
    """Where a heading such as "Symbol legend:" stands after a blank row, with no values under it."""
    start = stop
    for index in sorted(rows, reverse=True) if top.value_columns else ():
        cells = [as_text(cell) for cell in rows[index] if cell != ""]
        fitting, _ = top.count_matches([type_of(cell) for cell in rows[index]])
        numbered = top.used[0] in top.value_columns and len(cells) == 2 and type_of(cells[1]) is CellType.TEXT
        if fitting > (numbered and len(top.value_columns) > 1):
            break
        if len(cells) == 1 and LEGEND.fullmatch(cells[0]) and top.after_gap(index):
            start = index
    return start


def _holds_no_data(top: LeadingRows, row: Row) -> bool:
    types = [type_of(cell) for cell in row]
    fill = len(row) - row.count("")
    if not top.value_columns:
        return fill == 1 and len(top.used) > 1
    first = next(as_text(cell) for cell in row if cell != "")
    fitting, foreign = top.count_matches(types)
    if FOOTNOTE.match(first) and type_of(first) is CellType.TEXT and not _has_known_label(top, row):
        return not fitting or (fill <= 2 < len(top.used) - 1) or (foreign >= fitting and fill <= 2)
    all_words = foreign == fill and top.used[0] in top.value_columns
    return not fitting and CellType.MISSING not in types and (all_words or fill <= max(1, len(top.used) // 2))


def _reads_as_note(top: LeadingRows, row: Row, index: int) -> bool:
    column, text = next((column, as_text(cell)) for column, cell in enumerate(row) if cell != "")
    words = max(
        len(as_text(top.rows[other][column]).split())
        for other in top.body
        if other < index or other == top.body[0]
    )
    alone_on_line = top.grid.lengths[index] == 1 < len(top.used)
    misplaced = column in top.value_columns or column != top.used[0]
    return bool(
        FOOTNOTE.match(text)
        or alone_on_line
        or len(text.split()) > words + 2
        or (misplaced and len(top.used) > 1)
    )


def _has_known_label(top: LeadingRows, row: Row) -> bool:
    column = top.used[0]
    labelled = row[column] != "" and column not in top.value_columns and bool(top.value_columns)
    own = next((index for index in top.body if top.rows[index] == row), -1)
    return labelled and top.resembles(row[column], column, own)


def interruptions(top: LeadingRows, names: Row | None) -> Integers:
    """Comment lines, and repeats of the names such as are left when files are joined."""
    grid, first = top.grid, top.used[0]
    found = np.zeros(grid.n_rows, bool)
    comments = _rows_where(grid.columns[first], ("#", "//"), lambda text: is_comment([text]))
    if comments and len(top.used) > 1:
        found[comments] = True
        if first not in top.value_columns:  # a label may start with #, but then it has values beside it
            for column in list(top.value_columns) or top.used[1:]:
                found &= ~grid.columns[column].filled(grid.n_rows)
    elif first in top.value_columns:
        found[comments] = True
    named = [(column, as_text(names[column])) for column in top.used if names and names[column] != ""]
    if len(named) > 1 or (named and top.value_columns):
        repeats = None
        for column, name in named[:LABEL_COLUMNS]:
            if repeats is None or len(repeats) > 1:
                rows = _rows_of(grid.columns[column], name)
                repeats = set(rows) if repeats is None else repeats.intersection(rows)
        found[list(repeats or ())] = True
        for row in (row - 1 for row in repeats or () if row and len(top.used) > 1):
            texts = [as_text(cell) for cell in grid.rows(row, row + 1)[0] if cell != ""]
            found[row] |= len(texts) == 1 and PAGE.search(texts[0]) is not None
    return np.flatnonzero(found)


def _rows_where(cells: Cells, hints: tuple[str, ...], test: Callable[[str], object]) -> list[int]:
    """The rows whose text passes the test. Only texts near one of the hints are tried."""
    passed: list[bool] = []
    for batch in batches(cells.texts):
        joined = "\n".join(batch).lower()
        passed += (
            [bool(test(text)) for text in batch]
            if any(hint in joined for hint in hints)
            else [False] * len(batch)
        )
    return cells.rows[np.array(passed, bool)[cells.codes]].tolist()


def _rows_of(cells: Cells, text: str) -> list[int]:
    return _rows_where(cells, (text.lower(),), text.__eq__)


def summaries(top: LeadingRows, body: CellGrid) -> tuple[Integers, Integers]:
    """The rows of `body` that sum up others, and those that are called totals but were not shown to be."""
    sums = _Sums(top, body)
    labelled: dict[int, bool] = {}  # whether the label can be nothing but a total
    for column in top.used[:LABEL_COLUMNS]:
        cells = body.columns[column]
        rows = _rows_where(cells, TOTAL_WORDS, TOTAL_OF.fullmatch)
        if len(rows) > 1 and _rows_where(cells, ("specific", "nsb"), NONSPECIFIC.fullmatch):
            continue
        for row, code in zip(rows, cells.codes[cells.rows.searchsorted(rows)].tolist(), strict=True):
            labelled[row] = labelled.get(row, False) or bool(TOTAL.fullmatch(cells.texts[code]))
    totals = sums.totals_among(sorted(labelled))
    unproven = [row for row in sorted(labelled) if labelled[row] and row not in totals]
    if len(unproven) > 2 and 5 * len(unproven) > 2 * body.n_rows:  # too many to have two parts each
        unproven = []
    end = _statistics_start(top, body, sums, totals.union(unproven))
    # Several unproven ones among the data are a level, as in Men, Women, Total.
    if len(unproven) == 1 or (unproven and unproven[0] >= end):
        last = {row for row in unproven if row >= end and not _is_below_its_parts(top, body, row, end)}
        totals, unproven = totals | last, [row for row in unproven if row not in last]
    totals |= {row for row in range(end, body.n_rows) if row not in labelled}
    if not totals and not unproven and _is_bare_total(top, body, sums):
        totals = {body.n_rows - 1}
    return np.array(sorted(totals), np.intp), np.array(unproven, np.intp)


def _is_below_its_parts(top: LeadingRows, body: CellGrid, row: int, stop: int) -> bool:
    """Whether the row cannot be a total of those before `stop`, as when Total is a brand of fuel."""
    cells = body.rows(row, row + 1)[0]
    if any(TOTAL.fullmatch(as_text(cells[column])) for column in top.value_columns):
        return False  # among numbers or dates the word is no name
    return _Sums(top, body, len(top.used)).falls_short(row, stop)


def _statistics_start(top: LeadingRows, body: CellGrid, sums: "_Sums", totals: set[int]) -> int:
    """Where closing rows such as Total, Mean and SD start. Max may be a name, so a mean must check out."""
    end, labels = body.n_rows, {}
    while end > max(1, body.n_rows - 12):
        row = body.rows(end - 1, end)[0]
        column = next(
            (column for column in top.used[:LABEL_COLUMNS] if STATISTIC.fullmatch(as_text(row[column]))), None
        )
        if column is not None and column not in top.value_columns:
            # A label that other rows have too is a level, such as the rating Average.
            column = column if len(_rows_of(body.columns[column], as_text(row[column]))) == 1 else None
        if column is None and end - 1 not in totals:
            break
        end -= 1
        if column is not None:
            labels[end] = (as_text(row[column]), column)
    for first in range(end, body.n_rows):
        closing = {row: label for row, label in labels.items() if row >= first}
        apart = body.file_rows[first] > body.file_rows[first - 1] + 1
        misplaced = all(column in top.value_columns for _, column in closing.values())
        if (
            apart
            or misplaced
            or any(MEAN.fullmatch(text) and sums.is_mean(row, first) for row, (text, _) in closing.items())
        ):
            return first
    return body.n_rows


def _is_bare_total(top: LeadingRows, body: CellGrid, sums: "_Sums") -> bool:
    """Whether the last row's numbers are all sums, and it has no label that makes it data."""
    last = body.n_rows - 1
    if last < 3:
        return False
    label = as_text(body.rows(last, last + 1)[0][top.used[0]])
    unlabelled = not label and body.columns[top.used[0]].filled(body.n_rows)[:last].all()
    apart = body.file_rows[last] > body.file_rows[last - 1] + 1
    if unlabelled or apart or WHOLE.fullmatch(label):
        return sums.exact_totals(last) > 0
    # With no column for a label, one sum may be chance, as in 1, 2, 3, 6; several are not.
    return top.used[0] in top.value_columns and 3 < last < HAND_SUMMED_ROWS and sums.exact_totals(last) > 1


class _Sums:
    """Checks a row against others. The decimal mark is not yet known, so either may bear it out."""

    def __init__(self, top: LeadingRows, body: CellGrid, n_columns: int = CHECKED_COLUMNS) -> None:
        numeric = [column for column, cell_type in top.value_columns.items() if cell_type is CellType.NUMBER]
        self._cells = [body.columns[column] for column in numeric[-n_columns:]]
        self._n_rows = body.n_rows
        self._values: Floats | None = None

    @property
    def values(self) -> Floats:
        """By row, column and mark."""
        if self._values is None:
            self._values = np.empty((self._n_rows, len(self._cells), len(MARKS)))
            for column, cells in enumerate(self._cells):
                numerals = NumberParser(
                    cells.texts, by_shape(cells.texts), np.ones(len(cells.texts), np.intp)
                )
                units = {form.unit for form in numerals.forms}
                for place, mark in enumerate(MARKS):
                    self._values[:, column, place] = cells.per_row(numerals.read(mark, units), self._n_rows)
        return self._values

    def _agreeing(self, row: int, expected: Floats, tolerance: float) -> tuple[int, int]:
        """In how many columns the row has the expected value, and in how many it has any but zero."""
        own = self.values[row]
        with np.errstate(all="ignore"):
            agrees = np.abs(own - expected) < tolerance * np.abs(own)
        return int(agrees.any(axis=1).sum()), int((np.abs(own) > 0).any(axis=1).sum())

    def _sum(self, rows: slice) -> Floats:
        with np.errstate(all="ignore"):
            return np.nansum(self.values[rows], axis=0)

    def totals_among(self, rows: list[int]) -> set[int]:
        """Those that add up the rows since the last of them, the rows until the next, or all other rows."""
        if not rows:
            return set()
        edges = [-1, *rows, self._n_rows]
        blocks = [slice(before + 1, after) for before, after in pairwise(edges)]
        parts = [self._sum(block) * (1 if block.stop - block.start > 1 else np.nan) for block in blocks]
        whole = np.sum([self._sum(block) for block in blocks], axis=0)
        totals = set()
        for place, row in enumerate(rows):
            checks = (
                self._agreeing(row, expected, 1e-3) for expected in (parts[place], parts[place + 1], whole)
            )
            if any(agreeing and 2 * agreeing >= filled for agreeing, filled in checks):
                totals.add(row)
        # Where only some check out, they do so by chance, or the rest would stay behind as data.
        return totals if 2 * len(totals) >= len(rows) else set()

    def is_mean(self, row: int, stop: int) -> bool:
        counts = np.count_nonzero(~np.isnan(self.values[:stop]), axis=0)
        agreeing, filled = self._agreeing(row, self._sum(slice(stop)) / np.maximum(counts, 1), 0.01)
        return agreeing > 0 and 2 * agreeing > filled

    def falls_short(self, row: int, stop: int) -> bool:
        """Whether an earlier row is larger in every column that has no negative numbers."""
        marks = np.count_nonzero(~np.isnan(self.values), axis=0).argmax(axis=1)
        values = self.values[:, np.arange(len(marks)), marks]
        telling = ~np.isnan(values[row]) & ~(values < 0).any(axis=0)
        return bool(telling.any() and (values[:stop] > values[row]).any(axis=0)[telling].all())

    def exact_totals(self, row: int) -> int:
        """How many sums of the rows above it the row has; none, if it has another number too."""
        agreeing, filled = self._agreeing(row, self._sum(slice(row)), 1e-9)
        return agreeing if agreeing == filled else 0
