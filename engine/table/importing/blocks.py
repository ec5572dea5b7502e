"""Split a text file or a sheet into titled blocks, each of which holds one table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from engine.table.importing.grid import CellGrid
from engine.table.importing.header import ends_metadata
from engine.table.importing.lines import Line, telling_lines
from engine.table.importing.sections import Section, find_sections
from engine.table.importing.words import END_MARK, TITLE_KEY

MOST_BLOCKS = 200
NAME_ROWS = 12  # of words, which may all belong to the names
NOTE_ROWS = 50  # under a table; more are a part of the file in their own right
TITLE_ROWS = 40  # how far above its table a title may stand
LONGEST_TITLE = 80
PLATE_ROWS = 8  # at least

_ASSIGNMENT = re.compile(r"[\w)] ?= ?[^=\s]| : |\w\s{2,}[-+]?\d")


@dataclass(frozen=True)
class Region:
    """Where a block lies. Rows are counted in the grid, and leave some room for its names and notes."""

    start: int
    stop: int
    title: str = ""
    heading: int | None = None  # the row of names, if they are numbers
    borrowed: tuple[int, ...] = ()  # the rows of an earlier block that name this one's columns too
    skipped: tuple[int, ...] = ()  # the headers of later pages, and remarks
    columns: range | None = None  # if it has neighbours
    settings: bool = False  # it is no table, but there is nothing else


def find_regions(grid: CellGrid, pooled: bool) -> list[Region]:
    """The first MOST_BLOCKS tables; the whole grid if it has none."""
    lines = telling_lines(grid)
    places = {line: place for place, line in enumerate(lines)}
    sections: list[Section] = []
    tables: list[int] = []
    for section in find_sections(lines, pooled):
        tables += [len(sections)] if section.is_table else []
        sections.append(section)
        if len(tables) > MOST_BLOCKS:
            break
    regions, floor = list[Region](), 0
    for number in tables[:MOST_BLOCKS]:
        section, following = sections[number], sections[number + 1 : number + 2]
        above = lines[floor : places[section.body[0]]]
        earlier = sections[number - 1] if number and number - 1 not in tables else None
        end = places[section.body[-1]] + 1
        floor = end + (_n_shared(following[0]) if following else _n_closing(section, lines[end:]))
        subheadings = _subheadings(section, following)
        region = Region(
            _start(section, above, earlier),
            lines[floor].index if floor < len(lines) else grid.n_rows,
            _title([line for line in above[-TITLE_ROWS:] if line not in section.names[-1:]] + subheadings),
            section.heading.index if section.heading and not _is_grouped(section) else None,
            tuple(line.index for line in section.borrowed),
            tuple(line.index for line in (*subheadings, *section.skipped)),
        )
        regions += _side_by_side(grid, region, section)
    return regions or [Region(0, grid.n_rows, settings=any(each.is_settings for each in sections))]


def _subheadings(section: Section, following: Sequence[Section]) -> list[Line]:
    """The title under the names, where the next block has a title and shares those names."""
    if section.borrowed or not any(each.borrowed for each in following):
        return []
    first = section.body[bool(section.heading)]
    under = range(section.names[-1].index + 1, first.index)
    lines = (*section.lead, *section.within)
    return [line for line in lines if line.index in under and line.lone and line.first == first.first]


def _is_grouped(section: Section) -> bool:
    """Whether a heading's numbers recur, under names of groups that complete them."""
    return len(set(section.body[0].texts)) < len(section.body[0].texts)


def _could_be_row(line: Line, section: Section) -> bool:
    return not line.lone and line.length == section.body[-1].length


def _start(section: Section, above: Sequence[Line], earlier: Section | None) -> int:
    """`above` are the lines since the last table, and `earlier` the settings among them that come last."""
    first = section.body[0]
    if section.borrowed or (section.heading and not _is_grouped(section)):
        return first.index
    if not section.heading and ends_metadata([line.texts[0] for line in above]):
        return above[0].index
    # One line with numbers may be the names, unless it is a title that reaches beyond the table.
    named = earlier and len(earlier.body) == 1 and max(earlier.columns) <= max(section.columns)
    named = named and not (section.names and any(line.apart for line in section.lead))
    n_lines = len(section.lead) + (1 + len(earlier.lead) if named and earlier else 0)
    lead = above[max(len(above) - n_lines, 0) :]
    last_names = max((line.index for line in section.names), default=0)
    titles = [line for line in lead if line.lone and line.values and line.index < last_names]
    lead = lead[lead.index(titles[-1]) + 1 :] if titles else lead
    further = takewhile(lambda line: _could_be_row(line, section), reversed(lead[:-NAME_ROWS]))
    return [*reversed([*further]), *lead[-NAME_ROWS:], first][0].index


def _n_shared(following: Section) -> int:
    """How many lines of the next section's lead close this one: up to a blank row or a closing mark."""
    for place, line in enumerate([*following.lead, following.body[0]]):
        if line.apart:
            return (
                place if following.heading or following.names[-1:] != following.lead[place - 1 : place] else 0
            )
        if END_MARK.fullmatch(line.texts[0]):
            return place
    return 0


def _n_closing(section: Section, rest: Sequence[Line]) -> int:
    """How many of the lines after the file's last value belong to the table."""
    if rest and rest[-1].index - rest[0].index > NOTE_ROWS:
        rest = [*takewhile(lambda line: _could_be_row(line, section), rest)]
    return len([*takewhile(lambda line: not END_MARK.fullmatch(line.texts[0]), rest)])


def _title(above: Sequence[Line]) -> str:
    """The nearest line that stands alone and is no setting, or the value of one such as "Plate: P1"."""
    for line in reversed(above):
        text = line.texts[0] if line.lone else f"{line.texts[0].rstrip(':=')}: {line.texts[1]}"
        if END_MARK.fullmatch(text) or _ASSIGNMENT.search(text):
            continue
        key, *value = re.split(": ", text.strip("#/*=-<>[]: "), maxsplit=1)
        if value and TITLE_KEY.fullmatch(key.strip()) and (len(line.texts) < 3 or line.texts[0][-1] == ":"):
            key = value[0]
        elif not line.lone or (value and not re.search(r"\d", key)):
            continue
        elif value:
            key = text
        if title := " ".join(key.split()):
            return title[:LONGEST_TITLE]
    return ""


def _side_by_side(grid: CellGrid, region: Region, section: Section) -> Iterator[Region]:
    """An empty column may be a spacer within a table, so only a plate is parted from its neighbours."""
    if not section.body[0].counts or not PLATE_ROWS < len(section.body) < NOTE_ROWS:
        yield region
        return
    rows = grid.rows(section.body[0].index, section.body[-1].index + 1)
    used = [any(cell != "" for cell in column) for column in zip(*rows, strict=True)]
    runs = [[*run] for filled, run in groupby(range(len(used)), used.__getitem__) if filled]
    runs = [run for run in runs if len(run) > 1]
    if len(runs) < 2 or not any([row[run[0]] for row in rows[1:3]] == ["A", "B"] for run in runs):
        yield region
        return
    top = section.lead[-1].cells if section.lead else ()
    for run in runs:
        title = next((cell for cell in top[run[0] : run[-1] + 1] if cell and isinstance(cell, str)), "")
        yield replace(region, title=title[:LONGEST_TITLE], columns=range(run[0], run[-1] + 1))
