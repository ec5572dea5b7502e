"""Correlations of every pair of columns: as a matrix, and listed with their intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import isnan

from engine.inference.descriptives import MOST_PERMUTED, Correlation, dense_ranks, pearson, spearman
from engine.progress import checkpoint
from engine.report.content import Cell, Grid, Heading, Page
from engine.report.overview.scene import TableScene
from engine.wording import count, number, percent

USUAL_COLUMNS, MOST_COLUMNS = 8, 30
METHODS = (("pearson", "Pearson"), ("spearman", "Spearman"))
NOTES = {
    "pearson": "Intervals are Fisher's, which assume jointly normal values.",
    "spearman": "Intervals are Bonett and Wright's, with a continuity correction. "
    f"With up to {MOST_PERMUTED} rows the p-value is exact.",
}
Pairs = Mapping[tuple[int, int], Correlation]  # by the places of two columns, the earlier first


def correlations_page(scene: TableScene) -> Page:
    offered = [each for each in scene.table.columns if each.kind != "category"]
    usual = [each for each in scene.measurements() if each.kind == "number"]
    chosen = scene.choose(offered, usual[:USUAL_COLUMNS], MOST_COLUMNS)
    if len(chosen.columns) < 2:
        return chosen.too_few("A correlation needs two columns of numbers or dates.")
    tooltip = "Pearson's measures a straight-line relation. Spearman's uses ranks, and resists outliers."
    method = scene.choice("data.method", "Method", METHODS, tooltip=tooltip)
    ranked = method.value == "spearman"
    values = [dense_ranks(each.values) if ranked else each.values for each in map(scene.kept, chosen.columns)]
    places, pairs = list(combinations(range(len(values)), 2)), {}
    for done, (one, other) in enumerate(places):
        checkpoint(done / len(places))
        pairs[one, other] = (spearman if ranked else pearson)(values[one], values[other], scene.level)
    names, title = [each.name for each in chosen.columns], f"{dict(METHODS)[method.value]} correlations"
    listed = _listed(scene, names, pairs, title, NOTES[method.value])
    blocks = (_matrix(scene, names, pairs, title), listed) if len(names) > 2 else (listed,)
    return Page(blocks, (chosen.control, method), chosen.without_censored)


def _matrix(scene: TableScene, names: Sequence[str], pairs: Pairs, title: str) -> Grid:
    """The lower triangle. Columns are headed by number, as in journals, so that long names take no room."""

    def cell(pair: Correlation) -> Cell:
        if isnan(pair.limits[0]):
            return _coefficient(pair)
        lower, upper = (number(limit, 3) for limit in pair.limits)
        tooltip = f"{percent(scene.level)} CI {lower} to {upper}, from {count(pair.n, 'row')}"
        return replace(_coefficient(pair), tooltip=tooltip)

    across = range(len(names) - 1)
    rows = tuple(
        (Cell(f"{row + 1}. {name}"), *(cell(pairs[at, row]) if at < row else Cell("") for at in across))
        for row, name in enumerate(names)
    )
    headings = Heading("Column"), *(Heading(str(at + 1), names[at]) for at in across)
    return Grid("data.matrix", title, headings, rows, scene.caption())


def _listed(scene: TableScene, names: Sequence[str], pairs: Pairs, title: str, note: str) -> Grid:
    def row(one: int, other: int) -> tuple[Cell, ...]:
        pair = pairs[one, other]
        if isnan(pair.r):
            numbers = [_coefficient(pair)] * 4
        else:
            few = Cell.absent("An interval takes four rows.")
            limits = (few if isnan(limit) else Cell.of(limit, 3) for limit in pair.limits)
            numbers = [_coefficient(pair), *limits, Cell.of_p(pair.p)]
        return Cell(names[one]), Cell(names[other]), Cell.of(pair.n), *numbers

    order = sorted(pairs, key=lambda key: 1 if isnan(pairs[key].r) else -abs(pairs[key].r))
    headings = (
        *map(Heading, ("Column", "With", "n", "r")),
        *(Heading(end, spanner=f"{percent(scene.level)} CI") for end in ("Lower", "Upper")),
        Heading("p", "For no correlation"),
    )
    caption = scene.caption(
        "Each pair uses the rows that have both values.",
        note,
        "Nothing is adjusted for the number of pairs." * (len(pairs) > 1),
    )
    title += ", strongest first" * (len(pairs) > 1)
    return Grid("data.pairs", title, headings, tuple(row(*key) for key in order), caption)


def _coefficient(pair: Correlation) -> Cell:
    if pair.n < 3:
        return Cell.absent("Fewer than three rows have both values.")
    return Cell.absent("A column is constant in these rows.") if isnan(pair.r) else Cell.of(pair.r, 3)
