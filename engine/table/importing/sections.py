"""Cut lines into sections wherever a table could end, and join again those that continue one another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median, mode

from engine.progress import checkpoint
from engine.table.importing.cell_types import VALUE_TYPES, CellType
from engine.table.importing.grid import as_text
from engine.table.importing.leading_rows import is_comment
from engine.table.importing.lines import Line
from engine.table.importing.shapes import shape_of
from engine.table.importing.words import PAGE, SETTINGS_HEADING

SAMPLE = 30  # lines that show what a section's columns hold
MOST_SETTINGS = 100  # more names with a number each are data
FEWEST_UNNAMED = 3  # rows that make a table without names


@dataclass(eq=False)
class Section:
    lead: list[Line]  # titles and names: what precedes the values
    body: list[Line]  # the lines with values
    within: list[Line] = field(default_factory=list)  # the leads of the sections that were joined to it
    skipped: list[Line] = field(default_factory=list)  # those of them that are surely not data
    borrowed: list[Line] = field(default_factory=list)  # the names of an earlier section, if it has none

    def holding(self, *types: CellType) -> set[int]:
        """The columns whose cells mostly have one of these types."""
        votes = Counter[int]()
        for line in self.body[:SAMPLE]:
            for column, each in line.types.items():
                votes[column] += 1 if each in types else -(each is not CellType.MISSING)
        return {column for column, vote in votes.items() if vote > 0}

    @property
    def columns(self) -> set[int]:
        return {column for line in self.body[:SAMPLE] for column in line.types}

    @property
    def heading(self) -> Line | None:
        """The first line of the body, if its numbers name the columns."""
        first, *rest = self.body[:4]
        if not rest or not first.counts or rest[0].counts:
            return None
        below = [as_text(line.cells[column]) for line in rest for column in line.values & first.values]
        cornered = rest[0].first < first.first or _heads_plate(self.body[:3])
        return first if cornered or (first.words and not all(map(str.isdecimal, below))) else None

    @property
    def names(self) -> list[Line]:
        """The lines that could name the columns."""
        if heading := self.heading:
            return [heading]
        values, single = self.holding(*VALUE_TYPES) if self.lead else set(), len(self.columns) == 1
        return [
            line
            for line in self.lead
            if not line.values
            and 2 * len(line.words & values) >= max(len(values), 1)
            and (single or not line.lone)
        ]

    @property
    def is_settings(self) -> bool:
        """Whether each line names what it holds, where a table has one type of value in a column."""
        names = self.names
        lines = [line for line in (*self.body[:SAMPLE], *self.within[:SAMPLE]) if not line.lone]
        keys = {line.texts[0] for line in lines if line.first in line.words}
        worded = sum(line.first in line.words for line in lines) == len(lines) > 0
        if worded and len(self.columns) == 2 and len(names) > max(3, len(self.body) / 5):
            return True
        if not lines or len(keys) < 0.7 * len(lines) or self.heading or len(self.body) > MOST_SETTINGS:
            return False
        valued = {column for line in lines for column in line.values}
        if median(len(line.values) for line in self.body) <= 1 and (
            not names
            or len(self.body) == 1
            or not any(valued <= line.words for line in names)
            or SETTINGS_HEADING.fullmatch(" ".join(names[-1].texts))
        ):
            return True
        if 2 * sum(key.endswith((":", "=")) for key in keys) > len(keys):
            return True
        lines += names[:-1] if len(self.columns) <= 2 else []
        return all(_is_mixed([line.types.get(column) for line in lines]) for column in valued)

    @property
    def is_table(self) -> bool:
        named = self.names or self.borrowed
        return bool(named or len(self.body) >= FEWEST_UNNAMED) and not self.is_settings


def _is_mixed(types: Sequence[CellType | None]) -> bool:
    counts = Counter(each for each in types if each not in (None, CellType.MISSING))
    others = counts.total() - max(counts.values())
    return others > max(1, counts.total() / 5) or counts.total() < len(types) / 4


def _heads_plate(lines: Sequence[Line]) -> bool:
    return [line.texts[0] for line in lines[1:3]] == ["A", "B"] and lines[0].counts


def find_sections(lines: Sequence[Line], pooled: bool) -> Iterator[Section]:
    """With `pooled`, a table that repeats the columns of the last one continues it."""
    held: list[Section] = []  # a table, and what follows it that is none
    for piece in _pieces(lines):
        checkpoint()
        if between := _interlude(held):
            longer = Section([*between, *piece.lead], piece.body)
            if _continues(held[0], longer, pooled):
                _join(held[0], longer)
                del held[1:]
                continue
        if held and _continues(held[-1], piece, pooled):
            _join(held[-1], piece)
            continue
        if held and not piece.names and piece.columns == held[-1].columns and _restarts(held[-1], piece):
            piece.borrowed = held[-1].borrowed or held[-1].names
        if held and (held[-1].is_table or not held[0].is_table):
            yield from held[:-1]
            del held[:-1]
        held.append(piece)
    yield from held


def _interlude(held: Sequence[Section]) -> list[Line]:
    """The few lines since a table that make none themselves, so that the table may go on after them."""
    if not 1 < len(held) < SAMPLE or sum(len(each.body) for each in held[1:]) > SAMPLE:
        return []
    if not held[0].is_table or held[-1].is_table:
        return []
    lines = [line for each in held[1:] for line in (*each.lead, *each.body, *each.within)]
    return sorted(lines, key=lambda line: line.index)


def _pieces(lines: Sequence[Line]) -> Iterator[Section]:
    piece = Section([], [])
    for place, line in enumerate(lines):
        leads = _leads(lines, place, piece)
        ahead = lines[place : place + 3]
        if piece.body and (leads or line.apart or _heads_plate(ahead) or _changes(piece.body, ahead)):
            yield piece
            piece = Section([], [])
        (piece.lead if leads else piece.body).append(line)
    if piece.body:
        yield piece


def _leads(lines: Sequence[Line], place: int, piece: Section) -> bool:
    line = lines[place]
    adjoins = bool(piece.body) and not line.apart
    if not line.values:
        lettered = adjoins and len(line.texts[0]) == 1 and piece.body[0].counts  # as in a plate's layout
        return not lettered and not (adjoins and CellType.MISSING in line.types.values())
    if line.lone and not adjoins:  # a title may be a number, such as a wavelength
        return all(each.apart or not each.values or each.counts for each in lines[place + 1 : place + 2])
    return is_comment(line.cells)


def _changes(body: Sequence[Line], ahead: Sequence[Line]) -> bool:
    """Whether a regular run of values starts under a line of another form."""
    # A first line may be the names, with an empty corner over the labels.
    forms = [(line.length, len(body) > 1 and line.first in line.words) for line in (body[-1], *ahead)]
    return len(ahead) == 3 and forms[0] != forms[1] == forms[2] == forms[3]


def _continues(section: Section, piece: Section, pooled: bool) -> bool:
    apart = any(line.apart for line in (*piece.lead, piece.body[0]))
    names = [line for line in piece.names if not _is_record(line, section)]
    if not names and piece.body[0].texts == section.body[0].texts and not section.names and piece.lead:
        names = piece.body[:1]
    known = {line.texts for line in (*section.lead, *section.borrowed, section.body[0])}
    fresh = [line for line in piece.lead if line.texts not in known]
    if (
        names
        and names[-1].texts in known
        and all(_is_page(line) or line.texts in known for line in names[-2:])
    ):
        titled = any(not is_comment(line.cells) and _is_label(line) for line in fresh)
        return pooled or any(map(_is_page, fresh)) or not (titled or _restarts(section, piece))
    titled = any(line.lone and _is_label(line) for line in fresh)
    retyped = section.holding(CellType.TEXT) & piece.holding(*VALUE_TYPES)
    if names:
        if (apart or titled) and len(names) <= 3:
            return False
        return not (_differs(section, piece) or _restarts(section, piece) or (retyped and len(names) <= 3))
    if not section.is_table:  # a few settings, or names with numbers in them
        return not _differs(section, piece) and not retyped
    if apart or titled:
        return not _differs(section, piece) and (pooled or not (titled and _restarts(section, piece)))
    return bool(section.names) or not _differs(section, piece)


def _is_page(line: Line) -> bool:
    return PAGE.search(" ".join(line.texts)) is not None


def _is_label(line: Line) -> bool:
    """Whether it is more than a rule."""
    return any(character.isalnum() for text in line.texts for character in text)


def _is_record(line: Line, section: Section) -> bool:
    """Whether a line of words is a row of the table, such as "Ann, absent, absent"."""
    labels, values = section.holding(CellType.TEXT) & line.words, section.holding(*VALUE_TYPES)
    if line.values or not labels or section.is_settings:
        return False
    words = {as_text(line.cells[column]) for column in values}
    earlier = {text for each in section.within[:SAMPLE] if not each.lone for text in each.texts}
    remark = len(values) > 1 or words <= earlier or (line.texts[0].istitle() and "".join(words).islower())
    if len(words) == 1 and remark:
        return True
    seen = {
        (column, shape_of(as_text(each.cells[column])))
        for each in section.body[1:SAMPLE]
        for column in labels
    }
    return any((column, shape_of(as_text(line.cells[column]))) in seen for column in labels)


def _differs(section: Section, piece: Section) -> bool:
    """Whether the piece's lines do not fit the section's columns."""
    lines, values = piece.body[:SAMPLE], section.holding(*VALUE_TYPES)
    known = [*section.body[:SAMPLE], *section.body[-SAMPLE:], *section.names, *section.borrowed]
    columns = {column for line in known for column in line.types}
    if mode(line.length for line in lines) not in {line.length for line in known}:
        return True
    if piece.lead and len(lines) > 1 and 2 * len(piece.columns) < len(section.columns):
        return True
    labels = Counter(line.texts[0] for line in lines)  # one that recurs is a level, as blanks under doses
    misfits = sum(
        not line.values <= columns
        or (len(line.words & values) >= max(len(line.values & values), 1) and labels[line.texts[0]] == 1)
        for line in lines
    )
    return 2 * misfits > len(lines)


def _restarts(section: Section, piece: Section) -> bool:
    """Whether the first column starts over, as time does in a second read, and no label tells them apart."""
    before, after = (each.body[bool(each.heading) :][:SAMPLE] for each in (section, piece))
    for column in section.holding(CellType.TEXT) if len(before) > 1 else ():
        old, new = ({line.cells[column] for line in lines} for lines in (before, after))
        if len(old) == len(new) == 1 and old != new:
            return False
    keys, key = [line.texts[0] for line in before], after[0].texts[0]
    if len(set(keys)) < max(len(keys), 2):
        return False
    try:
        *numbers, number = (float(text.replace(",", ".")) for text in (*keys, key))
    except ValueError:
        return key == keys[0]
    rising = len(numbers) > 3 and all(a < b for a, b in pairwise(numbers))
    return number == numbers[0] or (rising and number < numbers[1])


def _join(section: Section, piece: Section) -> None:
    known = {line.texts for line in (*section.lead, *section.borrowed, section.heading) if line}
    names = [line for line in piece.names if line.texts in known]
    if names:  # a page's header, and the footer before it
        section.skipped += [
            line for line in piece.lead if line.lone or line.apart or line.texts in known or _is_page(line)
        ] + names
    elif piece.lead and len(section.columns) > 1 and section.body[-1].first in section.body[-1].values:
        section.skipped += [
            line
            for line in piece.lead
            if line.lone
            and line.words
            and line.first == section.body[-1].first
            and (line.apart or line.length == 1)
        ]
    section.within += [line for line in piece.lead if line not in section.skipped[-2 * len(piece.lead) - 1 :]]
    section.body += piece.body[piece.body[0] in names :]
