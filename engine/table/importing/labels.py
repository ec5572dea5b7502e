"""Categories from cells."""

import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from engine.arrays import Integers
from engine.table.importing.grid import BATCH, Cells, as_text, batches
from engine.table.importing.words import MISSING_LABELS, is_error
from engine.table.logical import in_capitals
from engine.table.ordering import in_order
from engine.table.quantities import in_numeric_order
from engine.table.table import MAX_LEVELS, Column, level_order

KEY_BYTES = 64


def missing_labels(texts: Sequence[str]) -> set[str]:
    """Those of a category's texts that mean "missing"."""
    found: set[str] = set()
    for batch in batches(texts):
        found |= MISSING_LABELS.intersection(batch)
        if "#" in "".join(batch):
            found.update(filter(is_error, batch))
    others = set(texts[:BATCH]) - found
    if len(others) >= 2 and all(len(text) == 2 and text.isalpha() and text.isupper() for text in others):
        found.discard("NA")  # Namibia or North America
    if any(not text.strip("+") for text in others):
        found -= {"-", "--", "---", "–"}  # a test's result, or a grade
    return found


def has_lookalikes(levels: Sequence[str]) -> bool:
    """Whether some of a few labels differ only in capitals, a final point or the width of their letters."""
    words = [unicodedata.normalize("NFKC", level).casefold().removesuffix(".") for level in levels[:1000]]
    words = [word for word in words if len(word) > 2 or len(set(word)) == 2]  # not genotypes: A, a, AA, Aa
    return len(set(words)) < len(words) <= 100


def category(name: str, cells: Cells, n_rows: int, missing: Collection[str]) -> Column:
    texts, codes = list(cells.texts), np.full(n_rows, -1, np.intp)
    codes[cells.rows] = cells.codes
    if cells.numbers is not None:
        rows = np.flatnonzero(~np.isnan(cells.numbers))
        numbers, places = np.unique(cells.numbers[rows], return_inverse=True)
        codes[rows] = places + len(texts)
        texts += [as_text(number) for batch in batches(numbers) for number in batch.tolist()]
    levels, recode = _sorted_levels(texts, missing)
    column = Column(name, "category", recode[codes], levels)
    return in_capitals(in_order(column, in_numeric_order(levels)) if len(levels) <= MAX_LEVELS else column)


def _sorted_levels(texts: list[str], missing: Collection[str]) -> tuple[tuple[str, ...], Integers]:
    """The distinct texts in order, and each text's place among them, with a last place for "missing"."""
    seen = dict.fromkeys(missing, -1)  # a label comes once from each piece of a long file
    n_missing = len(seen)
    codes = [
        np.array([seen.setdefault(text, len(seen) - n_missing) for text in batch]) for batch in batches(texts)
    ]
    distinct = list(seen)[n_missing:]
    order, places = _order(distinct), np.full(len(distinct) + 1, -1, np.int32)
    places[order] = np.arange(len(distinct))
    levels = tuple(distinct[index] for batch in batches(order) for index in batch.tolist())
    return levels, places[np.concatenate([*codes, [-1]])]


def _order(texts: list[str]) -> Integers:
    """NumPy sorts on the first letters, since Python's sort of a million labels would freeze the window."""
    if not texts:
        return np.empty(0, np.intp)
    keys = np.concatenate([_first_letters(batch) for batch in batches(texts)])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    edges = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    for tie in np.flatnonzero(np.diff(edges) > 1).tolist():
        tied = order[edges[tie] : edges[tie + 1]]
        tied[:] = sorted(tied.tolist(), key=lambda index: (level_order(texts[index]), texts[index]))
    return order


def _first_letters(texts: list[str]) -> np.ndarray:
    plain = "".join(texts).isascii()
    letters = map(str.lower, texts) if plain else (level_order(text)[0] for text in texts)
    return np.array([text.encode(errors="replace")[:KEY_BYTES] for text in letters])
