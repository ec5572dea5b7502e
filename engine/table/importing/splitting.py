"""Split lines of text into cells, and detect the dialect by how consistent the rows' widths are."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from engine.table.importing.cell_types import CellType, is_value, type_of
from engine.table.importing.leading_rows import is_comment
from engine.table.source import ONE_COLUMN, SEPARATORS

SAMPLE_LINES = 60
UNUSED_SEPARATOR = "\x1f"  # CSV readers want one even for a single column

_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.I)
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_WORD_AND_UNIT = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")
_NUMBERS = re.compile(r'[-+"]?\d[-+\d\s.,;:/|"eE]*')
_WIDE_GAP = re.compile(r"\s{2,}|\t")
_LEFTOVER = re.compile(r'[\t;|"]|,(?! )|\d,? +[-+]?\d')  # in a cell, a sign that the separator is another


@dataclass(frozen=True)
class Dialect:
    separator: str
    rival: str | None = None  # a separator that would do as well
    hinted: bool = False  # the first line only names the separator
    width: int = 0  # of columns that are separated by spaces
    cuts: tuple[int, ...] = ()  # where those columns meet, if they are aligned
    ends: tuple[int, ...] = ()  # where they end, which parts right-aligned cells that touch
    simple: bool = True  # whether every separator, or run of spaces, ends a cell
    wrapper: str | None = None  # the separator of an outer table, whose first column holds the real lines

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        if self.wrapper is not None:
            lines = _unwrapped(lines, self.wrapper)
        if self.separator == " ":
            return [self._split_spaced(line.rstrip()) for line in lines]
        return list(_records(lines, self.separator))

    def _split_spaced(self, line: str) -> list[str]:
        words = _words(line)
        if len(words) > 1 and is_comment([line.lstrip()]):
            names = self._split_spaced(re.sub(r"^[#/%\s]+", "", line))
            return ["# " + names[0], *names[1:]] if len(names) == self.width and ":" not in line else [line]
        valued = any(map(is_value, words[:50])) if len(words) == self.width and not self.simple else False
        if len(words) == self.width and not valued:
            return words
        if touching := _split_at_ends(line, self.ends):
            return touching
        if self.cuts and all(line[cut : cut + 1] in ("", " ") for cut in self.cuts):
            return [line[start:stop] for start, stop in zip((0, *self.cuts), (*self.cuts, None), strict=True)]
        for cells in (_WIDE_GAP.split(line.strip()), words, _WORD_AND_UNIT.findall(line)):
            if len(cells) == self.width:
                return cells
        numeric = 2 * sum(map(is_value, words[:50])) >= len(words[:50])
        return words if numeric or len(words) == self.width - 1 else [line]


def _split_at_ends(line: str, ends: Sequence[int]) -> list[str] | None:
    """The fields of fixed width, if each is blank or one word, and values that touch end with their field."""
    if not ends or len(line) > ends[-1]:
        return None
    fields = [line[start:stop].ljust(stop - start) for start, stop in pairwise((0, *ends))]
    touching = [pair for pair in pairwise(fields) if " " not in (pair[0][-1], pair[1][0])]
    whole = all(
        right[-1] != " " and CellType.TEXT not in (type_of(left.strip()), type_of(right))
        for left, right in touching
    )
    return fields if touching and whole and all(len(field.split()) < 2 for field in fields) else None


def _words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [bare or inside.replace('""', '"') for inside, bare in _WORD.findall(line)]


def _records(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    """As the csv module reads them, except that a quote that is never closed does not swallow later lines."""
    start, separator = 0, separator or UNUSED_SEPARATOR
    while start < len(lines):
        first = start
        rest = (lines[index] for index in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for record in reader:
                start = first + reader.line_num
                yield record
        except csv.Error:
            line = lines[start].rstrip("\r\n")
            start += 1
            line = line.replace('\\"', '""')  # as databases write a quote within quotes
            if line.count('"') % 2 or len(line) > csv.field_size_limit():
                yield line.split(separator)
            else:
                yield next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _unwrapped(lines: Sequence[str], wrapper: str) -> list[str]:
    return [wrapper.join(record).rstrip(wrapper).replace("\n", " ") for record in _records(lines, wrapper)]


def find_dialect(lines: Sequence[str], chosen: str | None) -> Dialect:
    hint = _HINT.fullmatch(lines[0]) if lines else None
    separator = hint[1] if hint and chosen is None else chosen
    content = [line for line in lines[bool(hint) :] if line.strip()]
    content = [line for line in content if not is_comment([line.lstrip()])] or content
    content = _around_readings(content)
    # The start shows the names; the end is past any preamble.
    sample = (
        content
        if len(content) <= 2 * SAMPLE_LINES
        else content[: SAMPLE_LINES // 3] + content[-SAMPLE_LINES:]
    )
    rival = None
    if separator is None:
        separator, rival = _find_separator(sample)
        if inner := _inner_separator(sample, separator):
            return Dialect(inner, hinted=bool(hint), simple=False, wrapper=separator)
    if separator == " ":
        return _spaced_dialect(sample, bool(hint))
    return Dialect(separator, rival, bool(hint))


def _around_readings(lines: list[str]) -> list[str]:
    """The longest run of lines of numbers with its names, where it is lost among settings."""
    numeric = [_NUMBERS.fullmatch(line.strip()) is not None for line in lines]
    runs = [[*run] for found, run in groupby(range(len(lines)), numeric.__getitem__) if found]
    run = max(runs, key=len, default=[])
    settings = sum("=" in line or ": " in line or line.startswith(("[", "<")) for line in lines)
    return lines[max(run[0] - 2, 0) : run[-1] + 1] if settings > 4 and len(run) > 2 else lines


def _inner_separator(lines: list[str], wrapper: str) -> str | None:
    """A spreadsheet that expects another separator puts each line in one cell, and saves it like that."""
    records = list(_records(lines, wrapper))
    if wrapper == " " or 5 * sum(any(record[1:]) for record in records) > len(records):
        return None
    cells = _unwrapped(lines, wrapper)
    separator, rival = _find_separator(cells)
    if separator in (wrapper, ONE_COLUMN, " ") or rival is not None:
        return None
    return separator if any(is_value(cell) for row in _records(cells, separator) for cell in row) else None


def _find_separator(lines: list[str]) -> tuple[str, str | None]:
    scores = {separator: _score(lines, separator) for separator in SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    if not scores[best]:
        return ONE_COLUMN, None
    whole = [is_value(line.strip().strip('"')) for line in lines]
    if best not in ", " or sum(whole) < 0.8 * (len(lines) - 2) or not any(whole):
        return best, None
    # Each line is one value, such as 155,3 or 1 250, and also two.
    above = lines[: whole.index(True)]
    splits = [next(_records([line.strip()], best)) for line, value in zip(lines, whole, strict=True) if value]
    even = len({len(cells) for cells in splits}) == 1 and all(
        is_value(cell) for cells in splits for cell in cells
    )
    if not above:
        padded = any(re.match(r"0\d", cell) for cells in splits for cell in cells[1:])
        return (best, ONE_COLUMN) if even and not padded else (ONE_COLUMN, best if even else None)
    names = next(_records([above[-1].strip()], best))
    prose_comma = best == "," and ", " in above[-1] and '"' not in above[-1]
    if len(names) == max(map(len, splits)) and (even or best == ","):
        return best, ONE_COLUMN if prose_comma or best == " " else None
    return ONE_COLUMN, None


def _score(lines: list[str], separator: str) -> float:
    """Higher where more lines have the same number of cells, and fewer cells hold another separator."""
    rows = [_words(line) for line in lines] if separator == " " else list(_records(lines, separator))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, agreeing = widths.most_common(1)[0]
    cells = [cell.strip() for row in rows if len(row) > 1 for cell in row[:12]]
    values = [is_value(cell) for cell in cells]
    if separator == " " and (sum(values) < 0.15 * len(cells) or _is_one_column_of_labels(lines, rows, width)):
        return 0
    if 3 * widths.total() < len(rows) and (agreeing < 3 or not any(values)):
        return 0
    if 2 * widths.total() <= len(rows) and len(rows[0]) == 1 == len(rows[-1]) and not any(values):
        return 0
    if separator == "," and len(rows[0]) == 1 and not any(values) and all(", " in line for line in lines[1:]):
        return 0  # one name over labels such as "Doe, J"
    clean = sum(value or not _LEFTOVER.search(cell) for cell, value in zip(cells, values, strict=True))
    evenness = (agreeing + widths.total()) / (2 * len(rows))
    # Tabs and semicolons are seldom in text, while commas often are and spaces nearly always.
    prior = {",": 0.0, " ": -0.25}.get(separator, 0.05)
    return 2 * evenness + clean / len(cells) + 0.3 * sum(values) / len(cells) + prior + 1


def _is_one_column_of_labels(lines: list[str], rows: list[list[str]], width: int) -> bool:
    """One name over labels such as "Site 1"."""
    return (
        len(rows[0]) == 1
        and width == 2
        and not any(is_value(row[0]) or "  " in line for row, line in zip(rows, lines, strict=True) if row)
    )


def _spaced_dialect(sample: list[str], hinted: bool) -> Dialect:
    valued = [line for line in sample if any(map(is_value, line.split()[:50]))] or sample
    narrow = _usual_width([len(_words(line)) for line in valued])
    gapped = [_WIDE_GAP.split(line.strip()) for line in valued]
    wide = _usual_width([len(cells) for cells in gapped])
    body = [line.rstrip() for line, cells in zip(valued, gapped, strict=True) if len(cells) == wide]
    fused = any(
        not is_value(cell) and all(map(is_value, cell.split()))
        for cells in gapped
        if len(cells) == wide
        for cell in cells[:50]
    )
    named_narrow = any(
        len(_words(line)) == narrow and len(_WIDE_GAP.split(line.strip())) != wide
        for line in sample
        if line not in valued
    )
    named_wide = any(len(_WIDE_GAP.split(line.strip())) == wide for line in sample if line not in valued)
    width = wide if 1 < wide < narrow and not fused and (named_wide or not named_narrow) else narrow
    if width == narrow:
        body = [line.rstrip() for line in valued if len(_words(line)) == width]
    fullest = _fullest(valued)
    ends = _ends(fullest)
    if len(ends) > narrow and _mostly_touching(valued, ends):
        body, width, narrow = fullest, len(ends), len(ends)
    ends = _ends(body) if width == narrow else ()
    return Dialect(" ", None, hinted, width, _cuts(body, width), ends, simple=width == narrow)


def _fullest(lines: list[str]) -> list[str]:
    """The lines of values that have the most cells."""
    rows = [line.rstrip() for line in lines if all(map(is_value, line.split()[1:50]))]
    most = max((len(row.split()) for row in rows), default=0)
    return [row for row in rows if len(row.split()) == most]


def _ends(lines: list[str]) -> tuple[int, ...]:
    """Where most cells of each column end; in a column that is not aligned right, the longest."""
    rows = ([word.end() for word in _WORD.finditer(line)] for line in lines)
    columns = (Counter(ends) for ends in zip(*rows, strict=False))
    return tuple(next((end for end in ends if 2 * ends[end] > len(lines)), max(ends)) for ends in columns)


def _mostly_touching(lines: list[str], ends: tuple[int, ...]) -> bool:
    """As in Fortran's output, where every minus sign fills the gap before it."""
    return 2 * sum(_split_at_ends(line.rstrip(), ends) is not None for line in lines) > len(lines)


def _usual_width(widths: list[int]) -> int:
    """The largest that is common, since empty cells make lines look narrower."""
    counts = Counter(widths)
    most = max(counts.values(), default=0)
    return max(
        (width for width, count in counts.items() if count == most or count > max(1, most / 3)), default=1
    )


def _cuts(lines: list[str], width: int) -> tuple[int, ...]:
    """The middles of the widest gaps that run through all these lines, if there are enough."""
    inked = np.zeros(max(map(len, lines), default=0), bool)
    for line in lines:
        inked[: len(line)] |= np.array(list(line)) != " "
    ink = np.flatnonzero(inked)
    gaps = np.diff(ink)
    widest = np.sort(np.argsort(-gaps, kind="stable")[: width - 1])
    if len(widest) < width - 1 or np.any(gaps[widest] < 2):
        return ()
    return tuple((ink[widest] + gaps[widest] // 2).tolist())
