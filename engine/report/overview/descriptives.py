"""Descriptive statistics, overall or by group: a table each for numbers, categories and dates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.inference.descriptives import Summary, summarize
from engine.progress import checkpoint
from engine.report.content import Cell, Grid, Heading, Page
from engine.report.overview.scene import Group, TableScene, share
from engine.table.summaries import FAR
from engine.table.table import Column
from engine.wording import count, number, percent

USUAL_COLUMNS, MOST_COLUMNS = 30, 100
MOST_LEVELS = 20
Row = tuple[Cell, ...]


def descriptives_page(scene: TableScene) -> Page:
    chosen = scene.choose(scene.table.columns, scene.measurements()[:USUAL_COLUMNS], MOST_COLUMNS)
    if not chosen.columns:
        return chosen.too_few("Choose the columns to describe.")
    controls, by = scene.grouping("Group by")
    groups = scene.groups(by) if by else []
    columns = [each for each in chosen.columns if each is not by] or chosen.columns
    grids = (
        replace(grid := make(scene, alike, groups), title=grid.title + (f", by {by.name}" if by else ""))
        for kind, make in (("number", _numbers), ("category", _categories), ("date", _dates))
        if (alike := [each for each in columns if each.kind == kind])
    )
    return Page(tuple(grids), (chosen.control, *controls), chosen.notices)


def _numbers(scene: TableScene, columns: Sequence[Column], groups: Sequence[Group]) -> Grid:
    censoring = any(column.censored for column in columns)

    def cells(column: Column, summary: Summary) -> Row:
        return (Cell.of(column.n_censored),) * censoring + statistics(column, summary)

    def statistics(column: Column, summary: Summary) -> Row:
        if column.censored:
            unknown = Cell.absent("Some values are censored. Fit a distribution to estimate this.")
            return *(unknown,) * 4, *_censored_quartiles(column)
        if not summary.n:
            return (Cell.absent("There are no values."),) * 9
        spread = [
            Cell.of(value) if summary.n > 1 else Cell.absent("It takes two values.")
            for value in (*summary.limits, summary.sd)
        ]
        return Cell.of(summary.mean), *spread, *map(Cell.of, summary.quartiles)

    interval = f"{percent(scene.level)} CI"
    headings = (
        *map(Heading, ("Column", "n", "Missing")),
        *[Heading("Censored", "Of the n values, those known only to lie beyond a limit")] * censoring,
        Heading("Mean"),
        *(Heading(end, "Of the mean", interval) for end in ("Lower", "Upper")),
        Heading("SD", "Standard deviation, with n − 1 as the divisor"),
        Heading("Min"),
        Heading("Q1", "First quartile"),
        Heading("Median"),
        Heading("Q3", "Third quartile"),
        Heading("Max"),
    )
    caption = scene.caption("The interval is Student's t interval for the mean of independent rows.")
    return Grid("data.numbers", "Numbers", headings, tuple(_rows(scene, columns, groups, cells)), caption)


def _censored_quartiles(column: Column) -> Iterator[Cell]:
    """Each is exact if it is the same wherever beyond their limits the censored values lie."""
    ends = np.clip([column.at_limits(), *column.bounds()], -FAR, FAR)[:, ~column.empty]
    for value, lower, upper in np.quantile(ends, np.linspace(0, 1, 5), axis=1).tolist():
        if lower < value < upper:
            yield Cell.absent("It depends on the censored values.")
        elif sign := "<" if lower < value else ">" if upper > value else "":
            yield Cell(sign + number(value))
        else:
            yield Cell.of(value)


def _dates(scene: TableScene, columns: Sequence[Column], groups: Sequence[Group]) -> Grid:
    def cells(column: Column, summary: Summary) -> Row:
        first, middle, last = summary.quartiles[::2]
        middle = np.floor(middle) if first % 1 == last % 1 == 0 else middle  # no noon between two days
        return tuple(
            Cell(column.spell(value)) if summary.n else Cell.absent("There are no values.")
            for value in (first, middle, last)
        )

    headings = tuple(map(Heading, ("Column", "n", "Missing", "Earliest", "Median", "Latest")))
    return Grid("data.dates", "Dates", headings, tuple(_rows(scene, columns, groups, cells)), scene.caption())


def _rows(
    scene: TableScene,
    columns: Sequence[Column],
    groups: Sequence[Group],
    cells: Callable[[Column, Summary], Row],
) -> Iterator[Row]:
    """Each column over all rows, and under it each group."""
    for column in map(scene.kept, columns):
        for group in (None, *groups):
            checkpoint()
            part = column.take(group.members) if group else column
            values = part.at_limits()
            summary = summarize(values, scene.level)
            name = Cell(group.label, role="member") if group else Cell(column.name)
            yield name, Cell.of(summary.n), Cell.of(len(values) - summary.n), *cells(part, summary)


def _categories(scene: TableScene, columns: Sequence[Column], groups: Sequence[Group]) -> Grid:
    spanners = ["All rows", *(group.label for group in groups)] if groups else [""]
    headings = (Heading("Column"), *(Heading(text, "", each) for each in spanners for text in ("n", "Share")))
    rows = tuple(row for column in columns for row in _levels(scene.kept(column), groups))
    caption = scene.caption("Shares are of the rows that have a value.")
    return Grid("data.categories", "Categories", headings, rows, caption)


def _levels(column: Column, groups: Sequence[Group]) -> Iterator[Row]:
    """Of many levels, the commonest."""
    parts = (column.values, *(column.values[group.members] for group in groups))
    tallies = np.array([np.bincount(codes + 1, minlength=len(column.levels) + 1) for codes in parts]).T
    missing, counts = tallies[0], tallies[1:]
    totals, present = counts.sum(axis=0).tolist(), np.flatnonzero(counts[:, 0])
    commonest = present[np.argsort(-counts[present, 0], kind="stable")]
    named = present if len(present) <= MOST_LEVELS else commonest[: MOST_LEVELS // 2]
    lines = [(column.levels[code], counts[code]) for code in named]
    if len(others := commonest[len(named) :]):
        lines.append((count(len(others), "other level"), counts[others].sum(axis=0)))
    yield Cell(column.name, role="group"), *[Cell("")] * (2 * len(parts))
    for label, line in lines:
        pairs = ((Cell.of(n), share(n, total)) for n, total in zip(line.tolist(), totals, strict=True))
        yield Cell(label, role="member"), *(cell for pair in pairs for cell in pair)
    if missing[0]:
        yield Cell("(missing)", role="member"), *(c for n in missing.tolist() for c in (Cell.of(n), Cell("")))
