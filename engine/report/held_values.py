"""The value at which a predictor is held while another moves, and its control."""

import re

import numpy as np

from engine.arrays import Floats
from engine.document import held_key
from engine.inference.means.grid import mean_column
from engine.models.fitted import Fit
from engine.models.groups import MAX_GROUPS
from engine.problems import Notice
from engine.report.content import Control, Entry
from engine.report.scene import Scene
from engine.table.categories import as_category
from engine.table.table import MILLISECONDS_PER_DAY, Column
from engine.wording import number, quoted

DECIMAL_COMMA = re.compile(r",(?!\d{3}$)")  # 1,250 could be read in two ways, and is not read
MOST_HELD_CONTROLS = 8


def typed_value(column: Column, text: str) -> float:
    """A number or date as a user types it into a control; NaN if it is neither."""
    try:
        if column.kind == "date":
            return float(np.datetime64(text.strip(), "ms").astype(np.int64)) / MILLISECONDS_PER_DAY
        value = float(DECIMAL_COMMA.sub(".", text.strip().replace("−", "-")))
    except ValueError:
        return np.nan
    return value if np.isfinite(value) else np.nan


def unreadable(text: str, column: Column) -> Notice:
    form = "a date such as 2024-12-31" if column.kind == "date" else "a number such as 1250.5"
    return Notice("refused", f"{quoted(column.name)} needs {form}, not {quoted(text)}.")


def typical(fit: Fit, name: str, is_category: bool) -> Column:
    column = fit.sample.table[name]
    if is_category:
        category = as_category(column, MAX_GROUPS)
        return column.take(np.array([np.argmax(category.values == np.bincount(category.values).argmax())]))
    if name in fit.model.weight_columns or column.kind == "date":
        return Column(name, column.kind, np.quantile(column.values, [0.5], method="lower"))
    return mean_column(column)


def held_control(
    scene: Scene, usual: Column, is_category: bool, notices: list[Notice]
) -> tuple[Control, Column]:
    name, tooltip = usual.name, "The value at which this predictor is held while the curve is drawn."
    if is_category:
        levels = as_category(scene.fit.sample.table[name]).levels
        choice = scene.choice(held_key(name), f"Hold {name} at", levels, usual.text(0), tooltip)
        return choice, at_levels(usual, (choice.value,), np.zeros(1))
    entry: Entry = scene.entry(held_key(name), f"Hold {name} at", spelled(usual), tooltip)
    if not entry.value.strip():
        return entry, usual
    value = typed_value(usual, entry.value)
    if np.isnan(value):
        notices.append(unreadable(entry.value, usual))
        return entry, usual
    return entry, Column(name, usual.kind, np.array([value]))


def at_levels(like: Column, levels: tuple[str, ...], indexes: Floats) -> Column:
    """Levels by their index, in a column of the kind that the table has."""
    if like.kind == "category":
        return Column(like.name, "category", indexes.astype(np.int32), levels)
    values = np.array([typed_value(like, level) for level in levels])
    return Column(like.name, like.kind, values[indexes.astype(np.intp)])


def spelled(column: Column) -> str:
    value = column.values[0]
    return number(value) if column.kind == "number" and value % 1 else column.text(0)
