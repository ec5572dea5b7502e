"""A text's shape is the text with every digit made a 9.

A million numbers or dates have only a few shapes, so each shape is parsed once and its texts are then
converted together.
"""

from collections import defaultdict
from collections.abc import Sequence

from engine.table.importing.grid import batches

LONGEST_VALUE = 400  # characters; a float written out in full has over 300

_NINES = str.maketrans(dict.fromkeys("0123456789", "9") | {"\u00a0": " ", "\u202f": " ", "\u2009": " "})

Shapes = dict[str, list[int]]  # the indexes of the texts that have each shape


def shape_of(text: str) -> str:
    return text.translate(_NINES) if len(text) <= LONGEST_VALUE else ""


def by_shape(texts: Sequence[str]) -> Shapes:
    groups: Shapes = defaultdict(list)
    start = 0
    for batch in batches(texts):
        shapes = "\0".join(batch).translate(_NINES).split("\0")
        if len(shapes) != len(batch) or max(map(len, shapes)) > LONGEST_VALUE:
            shapes = [shape_of(text) for text in batch]
        for index, shape in enumerate(shapes, start):
            groups[shape].append(index)
        start += len(batch)
    return groups
