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
    levels: list[str] = []
    recode = np.full(len(texts) + 1, -1, np.int32)
    for batch in batches(_order(texts)):
        places = []
        for text in [texts[index] for index in batch.tolist()]:
            if text not in missing and (not levels or text != levels[-1]):
                levels.append(text)
            places.append(-1 if text in missing else len(levels) - 1)
        recode[batch] = places
    return tuple(levels), recode  # type: ignore[return-value]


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
