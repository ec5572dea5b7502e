"""Measure the blocks of a file, and choose the one that was asked for or else the largest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing.blocks import MOST_BLOCKS, Region, find_regions
from engine.table.importing.body import Body, find_body, left_out
from engine.table.importing.cell_types import is_value
from engine.table.importing.grid import CellGrid, join
from engine.table.importing.notes import line_note, offering, shortened
from engine.table.source import Block, CellRange, ImportOptions, Note, find_sheet
from engine.wording import count, did_you_mean, listing, quoted

SAMPLE_ROWS = 200  # of those left out, to see whether they hold values


@dataclass(frozen=True, eq=False)
class Candidate:
    block: Block
    body: Body
    settings: bool


def find_candidates(grid: CellGrid, options: ImportOptions, separator: str | None) -> list[Candidate]:
    regions = find_regions(grid, options.pool_blocks)
    found: list[tuple[Region, Body]] = []
    refusals = []
    named = _holding_names(grid, regions, options)
    for number, region in enumerate(regions):
        checkpoint()
        own = options if named in (None, number) else replace(options, header_row=None)
        if named == number:
            row = int(grid.file_rows.searchsorted((options.header_row or 0) - 1))
            region = replace(region, start=min(row, region.start), borrowed=())
        if options.keep_rows and number == len(regions) - 1 < MOST_BLOCKS - 1:
            region = replace(region, stop=grid.n_rows)
        try:
            found.append((region, _body(grid, region, own, separator, alone=len(regions) == 1)))
        except Refusal as refusal:
            if named == number and options.cells is None:
                raise
            refusals.append(refusal)
    if not found and options.cells is None:
        raise refusals[0]
    names = _names([region.title for region, _ in found])
    candidates = []
    for name, (region, body) in zip(names, found, strict=True):
        last = int(body.grid.file_rows[-1])
        top = int(grid.file_rows[region.start]) if region.borrowed else body.top
        cells = CellRange(top, min(body.names), last, max(body.names))
        stackable = any(other is not body and same_shape(body, other) for _, other in found)
        block = Block(name, region.title, cells, body.grid.n_rows, len(body.names), stackable)
        candidates.append(Candidate(block, body, region.settings))
    return candidates


def _holding_names(grid: CellGrid, regions: Sequence[Region], options: ImportOptions) -> int | None:
    """The region that the user's row of names is in or above."""
    if not options.header_row:
        return None
    ends = [grid.file_rows[region.stop - 1] for region in regions[:-1]]
    return int(np.searchsorted(ends, options.header_row - 1))


def _body(grid: CellGrid, region: Region, options: ImportOptions, separator: str | None, alone: bool) -> Body:
    """Where a block is `alone`, the notes account for the rest of the file too."""
    part, notes = grid.part(region.start, region.stop), []
    if region.skipped and not options.keep_rows:
        skipped, keep = np.unique(region.skipped), np.ones(part.n_rows, bool)
        keep[skipped - region.start] = False
        part = part.take(keep)
        notes.append(left_out(grid, skipped, "comments or repeated names", options))
    if region.borrowed:
        pieces = [*(grid.part(row, row + 1) for row in region.borrowed), part]
        part = join((replace(piece, span=0) for piece in pieces), part.n_rows + len(region.borrowed))
        part = replace(part, hidden=grid.hidden)
    if region.columns:
        part = part.within(CellRange(0, region.columns[0], None, region.columns[-1]))
    heading = None if region.heading is None else int(grid.file_rows[region.heading]) + 1
    body = find_body(part, options, separator, heading)
    first = int(grid.file_rows.searchsorted(body.top))
    above = []
    if first > (0 if alone else region.start):
        start = 0 if alone else region.start
        serious = options.header_row is None and _n_rows_of_values(grid, start, first, 3) > 2
        above.append(
            line_note(f"Skipped {count(first - start, 'row')} above the table", grid, start, serious)
        )
    if alone and region.stop < grid.n_rows:
        note = left_out(grid, np.arange(region.stop, grid.n_rows), "notes under the table", options)
        notes.append(replace(note, serious=_n_rows_of_values(grid, region.stop, grid.n_rows, 1) > 0))
    return replace(body, notes=[*above, *body.notes, *notes])


def _n_rows_of_values(grid: CellGrid, start: int, stop: int, least: int) -> int:
    rows = grid.rows(start, min(stop, start + SAMPLE_ROWS))
    return sum(sum(map(is_value, row[:SAMPLE_ROWS])) >= least for row in rows)


def _names(titles: Sequence[str]) -> list[str]:
    """A title names its block unless it is also another's title or number."""
    numbers = [str(number) for number in range(1, len(titles) + 1)]
    uses = Counter(text.casefold() for text in (*titles, *numbers))
    return [
        title if title and uses[title.casefold()] == 1 else number
        for title, number in zip(titles, numbers, strict=True)
    ]


def same_shape(one: Body, other: Body) -> bool:
    """Whether they have the same columns. A name may differ, as when it holds the wavelength."""
    if one.names.keys() != other.names.keys():
        return False
    return 2 * sum(name == other.names[place] for place, name in one.names.items()) >= len(one.names)


def choose(candidates: Sequence[Candidate], options: ImportOptions) -> Candidate:
    if options.block is None:
        named = (each for each in candidates if (options.header_row or 0) - 1 in each.body.name_rows)
        return next(named, None) or max(candidates, key=lambda each: each.body.n_readings)
    known = {each.block.title: each for each in reversed(candidates) if each.block.title}
    known |= {str(number): each for number, each in enumerate(candidates, 1)}
    # "Group: Standards" in the file has the title "Standards".
    for name in (options.block, options.block.partition(":")[2]):
        if (found := find_sheet(name, tuple(known))) is not None:
            return known[found]
    names = [each.block.name for each in candidates]
    raise Refusal(
        f"It has no table {quoted(options.block)}.{did_you_mean(options.block, names)} "
        f"It has {listing([*map(quoted, names)], 12)}."
    )


def other_blocks_note(
    candidates: Sequence[Candidate], taken: Sequence[Candidate], options: ImportOptions
) -> Note:
    """It is serious where the importer chose, and passed over a table that might be the one meant."""
    total = f"{'the first ' * (len(candidates) >= MOST_BLOCKS)}{len(candidates)}"
    if len(taken) > 1:
        return Note(f"Stacked {len(taken)} of {total} tables.", opens_options=True)
    block, number = taken[0].block, candidates.index(taken[0]) + 1
    others = [each for each in candidates if each is not taken[0]]
    rival = max(others, key=lambda each: each.body.n_readings)
    chosen = options.block is not None or bool(options.header_row)
    serious = not chosen and (block.stackable or rival.block.n_rows > 1)
    title = f", {shortened(block.title)}" if block.title else ""
    where = f"from row {block.cells.top + 1:,} of the file"
    rest = listing([_described(each.block) for each in others], 4)
    note = Note(
        f"Read table {number} of {total}{title}, {where}. Left out {rest}.",
        serious,
        redacted=f"Read table {number} of {total}, {where}.",
        opens_options=True,
    )
    if block.stackable:
        return offering(note, "Stack the like tables", replace(options, stack_blocks=True))
    other = replace(options, block=rival.block.name, header_row=None)
    return offering(note, f"Read table {candidates.index(rival) + 1}", other)


def _described(block: Block) -> str:
    name = shortened(block.title) if block.name == block.title else f"table {block.name}"
    return f"{name} ({count(block.n_rows, 'row')})"
