"""Where values are missing: cell by cell, by column, and by the columns that rows lack together."""

from collections.abc import Sequence

import numpy as np

from engine.numerics.subsample import stratified_rows
from engine.report.content import Axis, Cell, Figure, Grid, Heading, Page, Paragraph, Points
from engine.report.overview.scene import MOST_POINTS, TableScene, share
from engine.table.table import Column
from engine.wording import count, listing

USUAL_COLUMNS, MOST_COLUMNS = 15, 24
MOST_PATTERNS = 15


def missing_page(scene: TableScene) -> Page:
    gaps = {each: scene.kept(each).n_empty for each in scene.table.columns if each.n_empty}
    offered = [each for each, n in gaps.items() if n]
    if not offered:
        return Page((Paragraph("data.complete", scene.caption("No value is missing."), headline=True),))
    usual = sorted(offered, key=lambda each: (gaps[each] == len(scene.rows), -gaps[each]))  # empty ones last
    chosen = scene.choose(offered, usual[:USUAL_COLUMNS], MOST_COLUMNS)
    if not chosen.columns:
        return chosen.too_few("Choose the columns to show.")
    columns = [scene.kept(each) for each in chosen.columns]
    complete = np.ones(len(scene.rows), bool)
    for each in offered:
        complete &= ~scene.kept(each).empty
    headline = (
        f"Values are missing in {len(offered):,} of {count(len(scene.table.columns), 'column')}. "
        f"Complete rows: {np.count_nonzero(complete):,} of {len(complete):,}."
    )
    blocks = _map(scene, columns), _by_column(scene, columns), _patterns(scene, columns)
    return Page(
        (Paragraph("data.complete", headline, headline=True), *blocks), (chosen.control,), chosen.notices
    )


def _map(scene: TableScene, columns: Sequence[Column]) -> Figure:
    places = [scene.rows[each.empty] for each in columns]
    rows = np.concatenate(places)
    lines = np.repeat(-np.arange(len(columns), dtype=float), [len(each) for each in places])
    drawn = stratified_rows(len(rows), MOST_POINTS) if len(rows) > MOST_POINTS else slice(None)
    sampled = f"A sample of {MOST_POINTS:,} is drawn and can be selected." * (len(rows) > MOST_POINTS)
    ticks = tuple((-at, each.name) for at, each in enumerate(columns))
    return Figure(
        "data.missing",
        "",
        Axis("Row", limits=(1, scene.table.n_rows), whole=True),
        Axis("Missing values", "category", ticks[::-1]),
        (Points("rows", rows[drawn] + 1.0, lines[drawn], rows[drawn], symbol="square"),),
        scene.caption("Each mark is a missing value.", sampled),
    )


def _by_column(scene: TableScene, columns: Sequence[Column]) -> Grid:
    rows = tuple(
        (Cell(each.name), Cell.of(each.n_empty), share(each.n_empty, len(scene.rows))) for each in columns
    )
    headings = tuple(map(Heading, ("Column", "Missing", "Share")))
    return Grid("data.gaps", "Missing values by column", headings, rows, scene.caption())


def _patterns(scene: TableScene, columns: Sequence[Column]) -> Grid:
    """A pattern is a whole number, with a bit for each column."""
    bits = np.zeros(len(scene.rows), np.int64)
    for at, column in enumerate(columns):
        bits[column.empty] += 1 << at
    patterns, counts = np.unique(bits, return_counts=True)
    order = np.argsort(-counts, kind="stable")

    def name(pattern: int) -> Cell:
        names = [each.name for at, each in enumerate(columns) if pattern >> at & 1]
        return Cell(listing(names, len(names)) if names else "(none of these columns)")

    lines = [(name(int(patterns[at])), int(counts[at])) for at in order[:MOST_PATTERNS]]
    if len(others := order[MOST_PATTERNS:]):
        lines.append((Cell(count(len(others), "other pattern")), int(counts[others].sum())))
    rows = tuple((Cell.of(n), share(n, len(bits)), cell) for cell, n in lines)
    headings = tuple(map(Heading, ("Rows", "Share", "Missing in")))
    return Grid("data.patterns", "Patterns of missing values", headings, rows, scene.caption())
