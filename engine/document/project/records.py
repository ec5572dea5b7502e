"""Records to JSON and back, led by their fields and type hints, so that a new field needs no code here.

Only the types that a hint names are ever built: a file cannot choose a class.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from engine.arrays import Integers
from engine.document.project.archive import Damaged, Reader, Writer
from engine.models.registry import SPECS
from engine.models.spec import Model
from engine.table.censoring import SIGNS, Censored
from engine.table.source import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from engine.table.steps import STEPS, Step
from engine.table.table import MILLISECONDS_PER_DAY, Column, Kind, Table
from engine.wording import quoted

LATEST_DAY = 2**62 / MILLISECONDS_PER_DAY  # later dates overflow when they are written out
_hints = cache(get_type_hints)


@dataclass(frozen=True)
class _StoredCensored:
    rows: str
    limits: str
    signs: str


@dataclass(frozen=True)
class _StoredColumn:
    name: str
    kind: Kind
    values: str
    levels: str | None = None
    label: str = ""
    censored: _StoredCensored | None = None


@dataclass(frozen=True)
class _StoredTable:
    rows: int
    columns: tuple[_StoredColumn, ...]


def encode(value: Any, writer: Writer) -> Any:
    if isinstance(value, Table):
        value = _StoredTable(value.n_rows, tuple(_store_column(column, writer) for column in value.columns))
    if is_dataclass(value):
        tags = {"kind": value.kind} if isinstance(value, Model) else {}
        tags |= {"step": value.step} if isinstance(value, Step) else {}
        return tags | {field.name: encode(getattr(value, field.name), writer) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return writer.array(value, "<i8")
    if isinstance(value, Mapping):
        return {key: encode(item, writer) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [encode(item, writer) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def decode(hint: Any, value: Any, reader: Reader, where: str) -> Any:
    """The value of type `hint` that the JSON stands for. `where` names it in a complaint."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Table:
        return _load_table(decode(_StoredTable, value, reader, where), reader)
    if hint is Model:
        return _tagged({kind.kind: kind for kind in SPECS}, "kind", value, reader, where)
    if hint == Step:
        return _tagged(STEPS, "step", value, reader, where)
    if hint == Integers:
        return reader.array(_plain(str, value, where), "<i8").astype(np.intp, copy=False)
    if origin in (UnionType, Union):
        return _either(arguments, value, reader, where)
    if origin is tuple:
        return _tuple(arguments, _plain(list, value, where), reader, where)
    if origin is Mapping:
        items = _plain(dict, value, where).items()
        return {key: decode(arguments[1], item, reader, where) for key, item in items}
    if isinstance(hint, type) and is_dataclass(hint):
        return _record(hint, _plain(dict, value, where), reader)
    return _plain(hint, value, where)


def to_json(value: Any) -> str:
    """For records that hold no table or array, and so need no archive."""
    return json.dumps(encode(value, cast(Writer, None)))


def from_json(hint: Any, text: str) -> Any:
    return decode(hint, json.loads(text), cast(Reader, None), "record")


def _plain(hint: Any, value: Any, where: str) -> Any:
    if hint is float and (type(value) is int or value in ("inf", "-inf", "nan")):
        return float(value)
    if type(value) is hint or (get_origin(hint) is Literal and value in get_args(hint)):
        return value
    raise Damaged(f"{quoted(where)} holds the wrong type of value")


def _either(hints: tuple[Any, ...], value: Any, reader: Reader, where: str) -> Any:
    if value is None and NoneType in hints:
        return None
    possible = [hint for hint in hints if hint is not NoneType]
    return decode(type(value) if type(value) in possible else possible[0], value, reader, where)


def _tuple(hints: tuple[Any, ...], items: list[Any], reader: Reader, where: str) -> tuple[Any, ...]:
    hints = hints[:1] * len(items) if hints[-1] is ... else hints
    if len(hints) != len(items):
        raise Damaged(f"{quoted(where)} holds a list of the wrong length")
    return tuple(decode(hint, item, reader, where) for hint, item in zip(hints, items, strict=True))


def _tagged(kinds: Mapping[str, type], tag: str, value: Any, reader: Reader, where: str) -> Any:
    entries = dict(_plain(dict, value, where))
    name = _plain(str, entries.pop(tag, None), tag)
    if name not in kinds:
        raise Damaged(f"the {tag} {quoted(name)} is not known")
    return _record(kinds[name], entries, reader)


def _record(kind: type, entries: dict[str, Any], reader: Reader) -> Any:
    known = {field.name: field for field in fields(kind)}
    # To ignore an entry could be to fit another model than the one that was saved.
    for name in entries.keys() - known.keys():
        raise Damaged(f"the entry {quoted(name)} is not known")
    for name in known.keys() - entries.keys():
        if known[name].default is MISSING and known[name].default_factory is MISSING:
            raise Damaged(f"the entry {quoted(name)} is missing")
    return kind(**{name: decode(_hints(kind)[name], item, reader, name) for name, item in entries.items()})


def _store_column(column: Column, writer: Writer) -> _StoredColumn:
    if column.kind != "category":
        values, censored = writer.array(column.values, "<f8"), None
        if cells := column.censored:
            parts = (cells.rows, "<i8"), (cells.limits, "<f8"), (cells.signs, "<i4")
            censored = _StoredCensored(*(writer.array(*part) for part in parts))
        return _StoredColumn(column.name, column.kind, values, None, column.label, censored)
    return _StoredColumn(
        column.name,
        "category",
        writer.array(column.values, "<i4"),
        writer.levels(column.levels),
        column.label,
    )


def _load_table(stored: _StoredTable, reader: Reader) -> Table:
    width = len(stored.columns)
    if not 0 <= stored.rows <= MAX_ROWS or width > MAX_COLUMNS or stored.rows * width > MAX_CELLS:
        raise Damaged("a table is larger than any that can be imported")
    if len({column.name for column in stored.columns}) < width:
        raise Damaged("two columns have the same name")
    return Table(tuple(_load_column(column, stored.rows, reader) for column in stored.columns), stored.rows)


def _load_column(stored: _StoredColumn, n_rows: int, reader: Reader) -> Column:
    levels: tuple[str, ...] = ()
    if stored.kind == "category":
        levels = reader.levels(_plain(str, stored.levels, "levels"))
        values = reader.array(stored.values, "<i4")
        sound = values.min(initial=-1) == -1 and values.max(initial=-1) < len(levels)
    else:
        values = reader.array(stored.values, "<f8")
        largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        sound = largest < (LATEST_DAY if stored.kind == "date" else np.inf)
    if len(values) != n_rows or not sound:
        raise Damaged(f"the values of the column {quoted(stored.name)} do not fit its description")
    column = Column(stored.name, stored.kind, values, levels, stored.label)
    return _with_censored(column, stored.censored, reader) if stored.censored else column


def _with_censored(column: Column, stored: _StoredCensored, reader: Reader) -> Column:
    rows = reader.array(stored.rows, "<i8").astype(np.intp, copy=False)
    limits, signs = reader.array(stored.limits, "<f8"), reader.array(stored.signs, "<i4")
    if not (
        column.kind == "number"
        and 0 < len(rows) == len(limits) == len(signs)
        and np.all((rows >= 0) & (rows < len(column.values)))
        and np.all(np.diff(rows) > 0)
        and np.all(column.missing[rows] & np.isfinite(limits) & (signs >= 0) & (signs < len(SIGNS)))
    ):
        raise Damaged(f"the censored cells of the column {quoted(column.name)} do not fit its values")
    return replace(column, censored=Censored(rows, limits, signs.astype(np.int8)))
