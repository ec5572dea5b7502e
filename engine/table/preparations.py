"""The expressions behind blanks, controls, centring and bins, and the rows that they are likely to use."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.formula.spelling import quote_name, spell
from engine.formula.tree import StringLiteral
from engine.table.table import Column, Table

MOST_VALUES = 500  # to choose from
SAMPLE_ROWS = 50_000  # in which a column's numbers are looked for

BLANK = re.compile(r"blanks?|blk|background|bkg", re.I)
FULL = re.compile(r"pos(itive)?([ _-]*(control|ctrl))?|high[ _-]control|100 ?%.*", re.I)
ZERO = re.compile(r"neg(ative)?([ _-]*(control|ctrl))?|low[ _-]control|0 ?%.*", re.I)
CONTROL = re.compile(r"control|ctrl|vehicle|dmso|untreated", re.I)
_DOSE = re.compile(r"dose|conc|\b[pnuµμm]M\b", re.I)


class Rows(NamedTuple):
    """Those in which a column has a value. With no value, the column itself is meant, row by row."""

    column: str
    value: str | None


def values_of(column: Column) -> list[str]:
    if column.kind == "category":
        return list(column.levels[:MOST_VALUES])
    distinct = np.unique(column.values[:SAMPLE_ROWS])
    return [column.spell(value) for value in distinct[~np.isnan(distinct)][:MOST_VALUES]]


def labelled(table: Table, words: re.Pattern[str]) -> Rows | None:
    found = (
        Rows(column.name, level)
        for column in table.columns
        for level in column.levels[:MOST_VALUES]
        if words.fullmatch(level)
    )
    return next(found, None)


def likely_blank(table: Table) -> Rows | None:
    columns = (each.name for each in table.columns if each.kind == "number" and BLANK.fullmatch(each.name))
    return labelled(table, BLANK) or next((Rows(name, None) for name in columns), None)


def likely_controls(table: Table) -> tuple[Rows | None, Rows | None]:
    """The rows for 100% and for 0%. A lone negative control is the untreated one, as is a dose of zero."""
    full, zero = labelled(table, FULL), labelled(table, ZERO)
    if full and zero:
        return full, zero
    doses = (each for each in table.columns if each.kind == "number" and _DOSE.search(each.name))
    undosed = (Rows(each.name, "0") for each in doses if 0 in each.values[:SAMPLE_ROWS])
    return labelled(table, CONTROL) or zero or full or next(undosed, None), None


def likely_plate(table: Table) -> str | None:
    return next((name for name in table.names if re.fullmatch(r"plate([ _]?(id|no\.?))?", name, re.I)), None)


def summary(function: str, column: str, condition: str = "", by: Sequence[str] = ()) -> str:
    where = f" where {condition}" if condition else ""
    groups = f" by {', '.join(map(quote_name, by))}" if by else ""
    return f"{function}({quote_name(column)}{where}{groups})"


def level_of(table: Table, column: str, rows: Rows, function: str, by: Sequence[str]) -> str:
    """The typical value of the column in these rows."""
    if rows.value is None:
        return quote_name(rows.column)
    value = rows.value if table[rows.column].kind == "number" else spell(StringLiteral(rows.value))
    return summary(function, column, f"{quote_name(rows.column)} = {value}", by)


def normalized(column: str, full: str, zero: str | None, scale: str) -> str:
    """`scale` is "fraction", "percent" or "inhibition"."""
    name = quote_name(column)
    share = f"({name} - {zero}) / ({full} - {zero})" if zero else f"{name} / {full}"
    return {"fraction": share, "percent": f"100 * {share}", "inhibition": f"100 - 100 * {share}"}[scale]


def centred(column: str, scaled: bool, condition: str, by: Sequence[str]) -> str:
    difference = f"{quote_name(column)} - {summary('mean', column, condition, by)}"
    return f"({difference}) / {summary('sd', column, condition, by)}" if scaled else difference
