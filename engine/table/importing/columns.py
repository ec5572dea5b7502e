"""Infer each column's kind and parse it, with one decimal mark and date order, decided by vote."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.progress import checkpoint
from engine.table.importing.censored_cells import are_bands, give_limits, with_censored
from engine.table.importing.column_reading import ColumnReading, coded_numbers, with_missing_codes
from engine.table.importing.dates import DateParser, Order, YearPlace, date_form, from_numbers
from engine.table.importing.grid import Cells, as_text
from engine.table.importing.labels import category, has_lookalikes, missing_labels
from engine.table.importing.numbers import MARKS, NumberParser, number_form
from engine.table.importing.shapes import by_shape, shape_of
from engine.table.importing.words import DATE_NAME, implied_sign, is_missing_value, is_no_value
from engine.table.quantities import differ_in_scale, usual_unit
from engine.table.roles import is_named_as_id
from engine.table.source import ImportOptions
from engine.table.table import Column, Kind

MOST_STRAYS = 0.2  # of the cells; with more, a column of whole numbers or dates is taken for labels
MOST_AMOUNTS = 50
FEW_LEVELS = 10
LONGEST_EXACT = 15  # digits of a whole number that a float always holds
_TAG = re.compile(r"9+[-_]?[A-Za-z]|9+[-_]9+|[A-Za-z]+[-_]?9+")  # of a shape


def read_columns(
    names: Sequence[str], columns: Sequence[Cells], n_rows: int, options: ImportOptions, separator: str | None
) -> list[ColumnReading]:
    kinds = dict(options.kinds)
    sniffers = [
        _ColumnSniffer(name, cells, n_rows, kinds.get(name), options)
        for name, cells in zip(names, columns, strict=True)
    ]
    marks = {sniffer.own_mark() for sniffer in sniffers if sniffer.numeric} - {None}
    orders = {sniffer.own_day_first() for sniffer in sniffers if sniffer.dated} - {None}
    context = _Conventions(
        options,
        separator,
        marks.pop() if len(marks) == 1 else None,
        orders.pop() if len(orders) == 1 else None,
    )
    return [sniffer.read(context) for sniffer in sniffers]


@dataclass(frozen=True)
class _Conventions:
    options: ImportOptions
    separator: str | None  # None for a workbook
    mark: str | None  # on which all columns that show theirs agree
    day_first: bool | None


class _ColumnSniffer:
    """The evidence of a column's own cells. Where that is ambiguous, the other columns decide."""

    def __init__(
        self, name: str, cells: Cells, n_rows: int, kind: Kind | None, options: ImportOptions
    ) -> None:
        checkpoint()
        self.name, self.cells, self.n_rows, self.kind = name, cells, n_rows, kind
        self.missing = options.missing_for(name)
        self.limits = {word: limit for column, word, limit in options.limits if column == name}
        self.counts = np.bincount(cells.codes, minlength=len(cells.texts))
        self.n_stored = (
            0 if cells.numbers is None else n_rows - int(np.count_nonzero(np.isnan(cells.numbers)))
        )
        only_labels = kind == "category" or (
            kind is None and not self.n_stored and _plainly_labels(cells.texts)
        )
        shapes = {} if only_labels else by_shape(cells.texts)
        self._shapes = shapes
        self.number_parser = NumberParser(
            cells.texts, shapes, self.counts, self.n_stored, censored=not options.drop_censored
        )
        self.dates = DateParser(cells.texts, shapes, self.counts)
        n_numbers = self.number_parser.count + self.n_stored
        codes = any(form.like_a_code for form in self.dates.forms) and not DATE_NAME.search(name)
        self.dated = kind == "date" or (
            self.dates.count > n_numbers and (kind is None or self.dates.time_only) and not codes
        )
        self.numeric = not self.dated and 2 * n_numbers >= len(cells.rows)
        self.only_labels = only_labels
        self.year = self.dates.year_place(cells.codes) if self.dated else None
        chosen = options.year_first if options.day_first is None else False
        if self.year and chosen is not None:
            self.year = YearPlace(first=chosen, doubtful=False)

    def own_day_first(self) -> bool | None:
        return None if self.year and self.year.first else self.dates.day_first()

    def own_mark(self) -> str | None:
        votes = self.number_parser.votes()
        return max(MARKS, key=lambda mark: votes[mark]) if votes else None

    def read(self, context: _Conventions) -> ColumnReading:
        checkpoint()
        if self.only_labels or (not context.options.one_unit and self._has_several_scales()):
            reading = self._as_labels()
        elif self.kind is None and (remark := self._sign_of_codes()):
            reading = self._as_labels(remark)
        else:
            reading = self._as_dates(context) if self.dated else self._as_numbers(context)
        if self.cells.mark is None:
            return reading
        contradicted = bool(set(self.number_parser.votes()) - {self.cells.mark}) and self.cells.mark in MARKS
        return replace(
            reading, needs_text=reading.column.kind != "number" or contradicted or bool(reading.unit)
        )

    def _has_several_scales(self) -> bool:
        """As labels, a few amounts such as 500 nM and 5 uM lose nothing, and can be converted."""
        units = {form.unit for form in self.number_parser.forms} - {""}
        mixed = self.kind is None and not self.dated and differ_in_scale(units)
        return mixed and self._stores_only_zeros() and self._are_amounts()

    def _stores_only_zeros(self) -> bool:
        return self.cells.numbers is None or not np.nan_to_num(self.cells.numbers).any()

    def _are_amounts(self) -> bool:
        texts = self.cells.texts
        return len(texts) <= MOST_AMOUNTS and bool(usual_unit([*{*texts} - missing_labels(texts)]))

    def _sign_of_codes(self) -> str | None:
        forms = self.number_parser.forms
        if self.dated or not self.numeric or not forms or not all(form.whole for form in forms):
            return None
        if self.number_parser.zero_padded:
            return "zeros"
        return "long" if all(len(form.pattern) > LONGEST_EXACT + 1 for form in forms) else None

    def _as_labels(self, *remarks: str) -> ColumnReading:
        usual = set() if self.kind == "category" else missing_labels(self.cells.texts)
        column = category(self.name, self.cells, self.n_rows, usual.union(self.missing))
        kept_code = ["NA"] if self.kind is None and "NA" in column.levels[:1000] else []
        remarks += ("alike",) if has_lookalikes(column.levels) else ()
        return ColumnReading(
            column, remarks=frozenset([*remarks, *kept_code]), missing_texts=tuple(sorted(usual))
        )

    def _as_numbers(self, context: _Conventions) -> ColumnReading:
        mark, doubt = self._mark(context)
        forms, unit = self.number_parser.forms, self.number_parser.usual_unit(self.n_stored)
        units = {unit, *(form.unit for form in forms if f"({form.unit})" in self.name and form.unit != "%")}
        if unit and unit not in "%‰" and len({form.unit for form in forms} - {""}) == 1:
            units.add("")
        units |= self._unit_of_limits()
        parsed, signs = self.number_parser.read(mark, units), self.number_parser.signs()
        if self.kind is None and are_bands(self.cells, parsed, signs):
            self.number_parser = NumberParser(self.cells.texts, self._shapes, self.counts, self.n_stored)
            return self._as_numbers(context)
        give_limits(self.cells.texts, self.limits, parsed, signs)
        marked = any(sign in form.pattern for form in forms for sign in MARKS)
        plain = not unit and all(
            not form.flag and not form.pattern.replace(mark, "", 1).strip("9") for form in forms
        )
        cells = self.cells if "" in units or unit == "%" else replace(self.cells, numbers=None)
        reading = self._finish(cells, parsed, "number", mark)
        if self.kind is None and self._has_tags() and is_named_as_id(Column(self.name, "number", parsed)):
            return self._as_labels()
        if reading.column.kind == "category":
            return reading
        reading = replace(reading, column=with_censored(reading.column, cells, signs))
        reading = self._with_flags(with_missing_codes(reading, context.options))
        values = reading.column.values
        if self.kind is None and DATE_NAME.search(self.name) and _could_be_dates(values[:1000]):
            reading = replace(reading, remarks=frozenset(["serials"]))
        return replace(reading, mark=mark if marked else None, doubt=doubt, unit=unit, plain=plain)

    def _has_tags(self) -> bool:
        """Whether it has labels such as 207a or P12, which among IDs are IDs too."""
        return any(map(_TAG.fullmatch, self._shapes))

    def _unit_of_limits(self) -> set[str]:
        """Among bare numbers, <0.5 mg/L gives the unit of all, unless the name gives another."""
        forms = [form for form in self.number_parser.forms if form.unit]
        units = {form.unit for form in forms}
        named = ("(" in self.name or "[" in self.name) and not any(unit in self.name for unit in units)
        return units - {"%", "‰"} if len(units) == 1 and all(f.sign for f in forms) and not named else set()

    def _with_flags(self, reading: ColumnReading) -> ColumnReading:
        if not (flagged := self.number_parser.flagged_texts()):
            return reading
        rows = self.cells.rows[np.isin(self.cells.codes, flagged)]
        rows = rows[~np.isnan(reading.column.values[rows])]
        return replace(reading, flagged_rows=rows, flagged_texts=self._examples(rows))

    def _examples(self, rows: Integers) -> tuple[str, ...]:
        return tuple(as_text(self.cells.between(row, row + 1)[0]) for row in rows[:6].tolist())

    def _mark(self, context: _Conventions) -> tuple[str, str | None]:
        """The decimal mark, and a cell that it was a guess for, if it was one."""
        votes, chosen = self.number_parser.votes(), context.options.decimal
        if chosen and (votes[chosen] or not votes):
            return chosen, None
        settled = self.own_mark() or (self.cells.mark if self.cells.mark in MARKS else None) or context.mark
        doubtful = list(islice(self.number_parser.ambiguous_texts(), 1000))
        if settled or not doubtful:
            return settled or ".", None
        shown = "," if "," in doubtful[0] else "."
        if shown == "." and context.separator in (",", " "):
            return ".", None
        return self._guess_mark(shown, doubtful, context.separator), doubtful[0]

    def _guess_mark(self, shown: str, doubtful: list[str], separator: str | None) -> str:
        other = "," if shown == "." else "."
        whole = [len(form.pattern) for form in self.number_parser.forms if form.whole]
        if any(length > 3 for length in whole):  # whoever groups 1,250 also groups 1500
            return shown
        if max(whole, default=0) > 1 and any(text.endswith("0") for text in doubtful):
            return other  # whoever writes 1.250 for one and a quarter also writes 85.000
        return shown if shown == "." or separator in (";", " ", "") else other

    def _as_dates(self, context: _Conventions) -> ColumnReading:
        dates = self.dates
        if dates.time_only:
            reading = self._finish(replace(self.cells, numbers=None), dates.read("ymd"), "number", ".")
            return (
                reading
                if reading.column.kind == "category"
                else replace(reading, remarks=frozenset(["hours"]))
            )
        order, doubt = self._date_order(context)
        # Among dates, a bare number is a date that lost its format; but only a request makes that certain.
        serials = self.cells.numbers if self.kind == "date" else None
        parsed = dates.read(order)
        if self.kind == "date":
            parsed = np.where(
                np.isnan(parsed), from_numbers(self.number_parser.read(self.own_mark() or ".", {""})), parsed
            )
        reading = self._finish(
            replace(self.cells, numbers=None if serials is None else from_numbers(serials)),
            parsed,
            "date",
            ".",
        )
        if reading.column.kind == "category":
            return reading
        remarks = {"zones" for form in dates.forms if form.part("sign")}
        remarks |= {"years" for form in dates.forms if len(form.part("year")) == 2}
        ordered = order != "ymd" and any(form.part("first") for form in dates.forms)
        day_first = order == "dmy" if ordered else None
        return replace(reading, day_first=day_first, doubt=doubt, year=self.year, remarks=frozenset(remarks))

    def _date_order(self, context: _Conventions) -> tuple[Order, str | None]:
        """The order, and a cell that it was a guess for, if it was one."""
        dates = self.dates
        if self.year and self.year.first:
            guessed = dates.ambiguous_text("ymd", "dmy") or dates.ambiguous_text("ymd", "mdy")
            return "ymd", guessed if self.year.doubtful else None
        for day_first in (dates.day_first(), context.options.day_first, context.day_first):
            if day_first is not None:
                return "dmy" if day_first else "mdy", None
        european = context.mark == "," or context.separator == ";"
        day_first = european or all(form.part("mark") != "/" for form in dates.forms)
        return "dmy" if day_first else "mdy", dates.ambiguous_text("dmy", "mdy")

    def _finish(self, cells: Cells, parsed: Floats, kind: Kind, mark: str) -> ColumnReading:
        """The column of these values, unless so many cells are something else that it is one of labels."""
        texts = cells.texts
        stray, excused, spellings = np.isnan(parsed), np.zeros(len(texts), bool), Counter[str]()
        for index in np.flatnonzero(stray).tolist():
            if texts[index] in self.missing or is_missing_value(texts[index]):
                stray[index] = False
                spellings[texts[index]] += 1
            else:
                excused[index] = is_no_value(texts[index])
        # Numbers that pandas parsed are read again if they turn out to be labels, so they need no copy.
        values = cells.per_row(parsed, self.n_rows, in_place=cells.mark is not None)
        lost = np.zeros(self.n_rows, bool)
        lost[cells.rows[stray[cells.codes]]] = True
        n_foreign = int(self.counts[stray & ~excused].sum())
        if self.n_stored and cells.numbers is not self.cells.numbers:
            unread = ~np.isnan(self.cells.numbers) & np.isnan(values)  # type: ignore[arg-type]
            lost, n_foreign = lost | unread, n_foreign + int(unread.sum())
        if self.kind is None and lost.any() and self._are_labels(values, n_foreign, stray, kind):
            mixed = np.count_nonzero(~np.isnan(values)) + self.number_parser.count > 0.6 * self.n_rows
            return self._as_labels(*([f"mixed-{kind}"] if mixed else []))
        if (
            self.kind is None
            and spellings
            and np.isnan(values).all()
            and set(spellings) - missing_labels(texts)
        ):
            return self._as_labels()  # such as a column that ticks rows with an x
        for code in coded_numbers(self.missing, mark) if kind == "number" else ():
            values[values == code] = np.nan
        unlimited = Counter[str]()
        for index in np.flatnonzero(excused).tolist() if kind == "number" else ():
            if implied_sign(texts[index]):
                unlimited[texts[index]] += int(self.counts[index])
        if unlimited:
            lost[cells.rows[np.array([text in unlimited for text in texts])[cells.codes]]] = False
        rows = np.flatnonzero(lost)
        return ColumnReading(
            Column(self.name, kind, values),
            missing_texts=tuple(spellings),
            unlimited=tuple(unlimited.items()),
            stray_rows=rows,
            stray_texts=self._examples(rows),
        )

    def _are_labels(self, values: Floats, n_foreign: int, stray: Mask, kind: Kind) -> bool:
        numbers = values[~np.isnan(values)]
        if not len(numbers):
            return True
        if n_foreign <= 1:
            return len(numbers) <= n_foreign
        if kind == "number" and np.any(numbers != np.round(numbers)):
            return n_foreign >= len(numbers)  # fractions are measurements
        # Among a few whole numbers, a recurring word is one more level: 1, 2, 3, "more".
        words = {self.cells.texts[index] for index in np.flatnonzero(stray)[:1000].tolist()}
        recurring = 2 * len(words) <= n_foreign and n_foreign > max(2, 0.02 * len(numbers))
        few = kind == "number" and recurring and len(np.unique(numbers)) <= min(FEW_LEVELS, len(numbers) / 2)
        return few or n_foreign > MOST_STRAYS * (n_foreign + len(numbers))


def _plainly_labels(texts: Sequence[str]) -> bool:
    """A short cut for columns of very many names."""
    if len(texts) < 1000:
        return False
    sample = [
        text for text in texts[:: len(texts) // 300] if not is_missing_value(text) and not is_no_value(text)
    ]
    shapes = [shape_of(text) for text in sample]
    return len(set(sample)) > 100 and not any(number_form(shape) or date_form(shape) for shape in shapes)


def _could_be_dates(numbers: Floats) -> bool:
    numbers = numbers[~np.isnan(numbers)]
    days = from_numbers(numbers)
    return len(numbers) > 0 and bool(np.all(np.abs(days) < 35_000) and np.all(numbers > 20_000))
