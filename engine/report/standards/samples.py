"""Which rows are replicates of one sample, how far each was diluted, and which are blanks and controls."""

import re

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.inference.replicates import replicate_groups
from engine.report.content import Choice
from engine.report.scene import Scene
from engine.report.standards.reading import group_names
from engine.table.plates.wells import BLANK, NEGATIVE_CONTROL, POSITIVE_CONTROL, ROLE, ROLES, Role
from engine.table.roles import DILUTION_WORDS, is_named, name_words, word_set
from engine.table.table import Column, Table

_SAMPLE_WORDS = word_set("sample specimen id name")
_ROLE_LABELS: dict[Role, re.Pattern[str]] = {
    BLANK: re.compile(r"(blank|blk)[ _]?\d*", re.I),
    POSITIVE_CONTROL: re.compile(r"(pos|positive|pc)([ _.]*(control|ctrl))?", re.I),
    NEGATIVE_CONTROL: re.compile(r"(neg|negative|nc)([ _.]*(control|ctrl))?", re.I),
}
_FOLD = re.compile(r"(?:1 *(?::|/|in) *)?(\d+(?:\.\d+)?) *[x×]?", re.I)
_MOST_LEVELS = 10_000  # of a column whose labels are searched for roles


def _spare_columns(scene: Scene) -> list[Column]:
    return [column for column in scene.table.columns if column.name not in scene.fit.sample.table]


def rows_of_role(table: Table, role: Role) -> Mask:
    """By the plate map, or by a label such as "Blank" or "Pos ctrl"."""
    found = np.zeros(table.n_rows, bool)
    for column in table.columns:
        if 0 < len(column.levels) <= _MOST_LEVELS and is_named(column, _SAMPLE_WORDS | {"type", ROLE}):
            codes = [code for code, label in enumerate(column.levels) if _ROLE_LABELS[role].fullmatch(label)]
            found |= np.isin(column.values, codes)
    return found


def sample_rows(table: Table, rows: Integers) -> Integers:
    """Without the blanks; and on a mapped plate, only the wells that hold samples."""
    wanted = ~rows_of_role(table, BLANK)
    for column in table.columns:
        if is_named(column, frozenset([ROLE])) and column.levels and set(ROLES).issuperset(column.levels):
            wanted &= np.array([*(label == "sample" for label in column.levels), False])[column.values]
    return rows[wanted[rows]]


def sample_choice(scene: Scene, rows: Integers) -> Choice:
    """Only a column that is named for it makes replicates by default, since a wrong one would mix samples."""
    spare = [column for column in _spare_columns(scene) if not column.missing[rows].all()]
    named = [column for column in spare if _SAMPLE_WORDS.issuperset(name_words(column.name) or [""])]
    named += [column for column in spare if name_words(column.name)[-1:] in (["id"], ["sample"])]
    named.sort(key=lambda column: "sample" not in name_words(column.name))
    names = [column.name for column in spare if column.kind == "category" or column in named]
    tooltip = "Rows with the same label and dilution are replicates, whose mean is read off the curve."
    default = named[0].name if named else ""
    return scene.choice("unknowns.sample", "Samples", [*names, ("", "One in each row")], default, tooltip)


def dilution_choice(scene: Scene) -> Choice:
    spare = _spare_columns(scene)
    named = [column.name for column in spare if is_named(column, DILUTION_WORDS)]
    names = [column.name for column in spare if column.kind == "number" or column.name in named]
    tooltip = "What is read off the curve is multiplied by this. 10, 1:10 and 0.1 all mean tenfold."
    return scene.choice("unknowns.dilution", "Dilution", [*names, ("", "None")], [*named, ""][0], tooltip)


def dilution_factors(column: Column) -> Floats:
    """1 for an empty cell, and NaN for one that is no dilution. With none above 1, they are fractions."""
    values = column.values
    if column.kind == "category":
        folds = [_FOLD.fullmatch(label.strip()) for label in column.levels]
        neat = [label.casefold() in ("neat", "undiluted", "none") for label in column.levels]
        values = np.where([*neat, True], 1.0, [*(float(f[1]) if f else np.nan for f in folds), 1.0])[values]
    factors = np.where(column.missing, 1.0, np.where(values > 0, values, np.nan))
    return factors if (factors > 1).any() else 1 / factors


def replicates_of(scene: Scene, rows: Integers, label: str, factors: Floats) -> list[Integers]:
    """The rows of each sample, in the order of the table. A row with no label stands alone."""
    alone = scene.table[label].missing[rows] if label else np.ones(len(rows), bool)
    keys = [scene.table[name].values[rows] for name in filter(None, [label, *group_names(scene.fit)])]
    codes = replicate_groups([*keys, factors[rows], np.where(alone, rows, -1)], len(rows))
    firsts = np.sort(np.unique(codes, return_index=True)[1])
    return [rows[codes == codes[first]] for first in firsts]
