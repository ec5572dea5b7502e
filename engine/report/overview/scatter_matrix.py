"""A scatter matrix, drawn as one plot in which each cell is a unit square."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from engine.arrays import Floats, Integers
from engine.numerics.subsample import rows_with_extremes
from engine.report.content import Axis, Band, Figure, Line, Look, MatrixCell, Page, Paragraph, Points
from engine.report.overview.scene import MOST_POINTS, Group, TableScene
from engine.table.table import Column
from engine.wording import trimmed

USUAL_COLUMNS, MOST_COLUMNS = 5, 8
FRAME, SPREAD = 0.96, 0.84  # the shares of a cell that its frame and its points take
BINS = 12
POINT_SIZE = 3.0


def scatter_matrix_page(scene: TableScene) -> Page:
    offered = [each for each in scene.table.columns if each.kind != "category"]
    usual = [each for kind in ("number", "date") for each in scene.measurements() if each.kind == kind]
    chosen = scene.choose(offered, usual[:USUAL_COLUMNS], MOST_COLUMNS)
    if len(chosen.columns) < 2:
        return chosen.too_few("A scatter matrix needs two columns of numbers or dates.")
    controls, by = scene.grouping("Colour by")
    groups = scene.groups(by) if by else [Group("", np.arange(len(scene.rows)))]
    figure = _figure(scene, [scene.kept(each) for each in chosen.columns], groups)
    prompt = Paragraph("prompt", "Click a cell to fit its model, or drag to select rows.")
    return Page((figure, prompt), (chosen.control, *controls), chosen.without_censored)


def _figure(scene: TableScene, columns: Sequence[Column], groups: Sequence[Group]) -> Figure:
    """The first column is at the left and at the top."""
    size, offsets = len(columns), [_offsets(each.values) for each in columns]
    pairs = list(permutations(range(size), 2))
    drawn = np.zeros(len(scene.rows), bool)
    drawn[rows_with_extremes([np.nan_to_num(each) for each in offsets], MOST_POINTS // len(pairs))] = True

    def points(colour: int, label: str, members: Integers) -> Points:
        x = np.concatenate([across + offsets[across][members] for across, _ in pairs])
        y = np.concatenate([offsets[down][members] - down for _, down in pairs])
        rows, both = np.tile(scene.rows[members], len(pairs)), ~np.isnan(x + y)
        return Points("rows", x[both], y[both], rows[both], label, colour, size=POINT_SIZE, series=label)

    layers = [points(at, each.label, each.members[drawn[each.members]]) for at, each in enumerate(groups)]
    sampled = f"A sample of {drawn.sum():,} rows, with each column's extremes, is drawn and can be selected."
    ends = -0.5, size - 0.5
    return Figure(
        "data.scatter",
        "",
        _axis([(at, f"{each.name}\n{_range(each)}") for at, each in enumerate(columns)], *ends),
        _axis([(-at, each.name) for at, each in enumerate(columns)][::-1], -ends[1], -ends[0]),
        (*layers, _histograms(offsets), _frames(size)),
        scene.caption(
            "Each cell spans the range of its two columns, and the diagonal shows their histograms.",
            sampled * (not drawn.all()),
        ),
        look=Look(grid=False),
        cells=tuple(MatrixCell(x, -y, columns[x].name, columns[y].name) for x, y in pairs),
    )


def _axis(ticks: Sequence[tuple[float, str]], low: float, high: float) -> Axis:
    return Axis("", "category", tuple(ticks), minimum=low, maximum=high, wrapped=True)


def _extent(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def _range(column: Column) -> str:
    low, high = _extent(column.values)
    if np.isnan(low):
        return "no values"
    ends = (column.spell(end).split()[0] if column.kind == "date" else trimmed(end, 4) for end in (low, high))
    return " to ".join(dict.fromkeys(ends))


def _offsets(values: Floats) -> Floats:
    """From the middle of a cell. Values are halved, so that no range overflows."""
    low, high = _extent(values)
    return SPREAD * ((values / 2 - low / 2) / (high / 2 - low / 2) - 0.5) if low < high else 0 * values


def _frames(size: int) -> Line:
    across, down = (each.reshape(-1, 1) for each in np.indices((size, size)))
    x, y = FRAME / 2 * np.array([[-1, 1, 1, -1, -1, np.nan], [-1, -1, 1, 1, -1, np.nan]])
    return Line("frames", (across + x).ravel(), (y - down).ravel(), colour="muted", width=0.4)


def _histograms(offsets: Sequence[Floats]) -> Band:
    outlines = []
    for at, values in enumerate(offsets):
        inside = np.clip(values[~np.isnan(values)], -SPREAD / 2, SPREAD / 2)
        counts, edges = np.histogram(inside, BINS, (-SPREAD / 2, SPREAD / 2))
        heights, ground = SPREAD * counts.repeat(2) / max(counts.max(), 1), -at - FRAME / 2
        outline = [at + edges.repeat(2), np.full(2 * BINS + 2, ground), ground + np.pad(heights, 1)]
        outlines += [np.array(outline), np.full((3, 1), np.nan)]
    x, lower, upper = np.hstack(outlines)
    return Band("histograms", x, lower, upper, colour="muted")
