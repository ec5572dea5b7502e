"""The unknowns of a standard curve: each sample's concentration, and how well the assay works."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.fitted import Fit
from engine.report.content import Block, Cell, Figure, Grid, Page, Paragraph, Points
from engine.report.fit_plot import FitPlot
from engine.report.scale import original_scale
from engine.report.scene import Scene, View
from engine.report.standards import quality, samples
from engine.report.standards.reading import (
    Readings,
    curves_for,
    group_names,
    read_samples,
    responses,
    standards_x,
    unknown_rows,
)
from engine.report.sweep import sweep_of
from engine.report.tables import digits_for, grid, input_cell, limit_cell
from engine.report.unknowns import MOST_UNKNOWNS
from engine.report.views.fit import KEY, band_notices
from engine.table.roles import is_named, word_set
from engine.wording import count, fixed, number, percent, quoted

FLAGS = {
    "below": "below the standards",
    "above": "above the standards",
    "ambiguous": "several solutions",
    "no-curve": "no curve",
}
_AMOUNT_WORDS = word_set("conc concentration amount standard")


def unknowns_page(scene: Scene) -> Page:
    rows, x = samples.sample_rows(scene.table, unknown_rows(scene)), standards_x(scene.fit) or ""
    if len(rows) > MOST_UNKNOWNS:
        return Page((Paragraph("problem", f"Up to {MOST_UNKNOWNS:,} unknowns can be read at a time."),))
    label, dilution = samples.sample_choice(scene, rows), samples.dilution_choice(scene)
    amounts = scene.fit.sample.table[x].values.min() >= 0  # and not their logarithms
    controls = tuple(each for each in (label, dilution)[: 1 + int(amounts)] if len(each.options) > 1)
    if not scene.thorough:
        return Page((), controls, pending="Solving")
    curves = curves_for(scene, rows if len(rows) else scene.fit.sample.rows) if amounts else ()
    qualities, quantifiable = [], np.full(scene.table.n_rows, np.nan)
    for places, standards in curves:
        qualities.append(quality.quality_of(scene, standards))
        quantifiable[rows[places] if len(rows) else []] = qualities[-1].quantification
    blocks: list[Block] = [Paragraph("prompt", f"No sample has a response and no {quoted(x)}.")]
    if len(rows):
        diluted = dilution.value if dilution.value and amounts else None
        factors = samples.dilution_factors(scene.table[diluted]) if diluted else np.ones(scene.table.n_rows)
        sets = samples.replicates_of(scene, rows, label.value, factors)
        found = read_samples(scene, sets)
        table = _samples_grid(scene, sets, found, label.value, factors if diluted else None, quantifiable)
        blocks = [table, _figure(scene, sets, found)]
    blocks += [*_quality_blocks(scene, qualities), *quality.z_prime(scene)]
    return Page(tuple(blocks), controls, (*quality.weighting_notices(scene), *band_notices(scene)))


def _samples_grid(
    scene: Scene,
    sets: Sequence[Integers],
    found: Readings,
    label: str,
    factors: Floats | None,
    quantifiable: Floats,
) -> Grid:
    x, level, scale = standards_x(scene.fit) or "", percent(scene.model.level), original_scale(scene.fit)
    labels = [scene.table[name] for name in filter(None, [label, *group_names(scene.fit)])]
    measured = np.split(responses(scene, np.concatenate(sets)), np.cumsum([len(rows) for rows in sets]))

    def cells(index: int) -> list[Cell]:
        row, y = int(sets[index][0]), measured[index]
        factor = 1.0 if factors is None else factors[row]
        final, lower, upper = (factor * each[index] for each in (found.estimate, found.lower, found.upper))
        digits = digits_for(final, (upper - lower) / 2, least=3)
        note = "dilution unreadable" if np.isnan(factor) else FLAGS.get(found.flag[index], "")
        note = note or "below quantification" * bool(found.estimate[index] < quantifiable[row])
        return [
            *([] if label else [Cell.of(row + 1)]),
            *(input_cell(column, row) for column in labels),
            Cell.of(len(y)),
            replace(Cell.of(float(scale(y.mean()))), tooltip=", ".join(map(number, scale(y)[:12]))),
            _cv_cell(float(scale(y).std(ddof=1)) if len(y) > 1 else np.nan, scale(y).mean()),
            *([] if factors is None else [Cell(f"{factor:g}", factor) if factor > 0 else Cell.of(None)]),
            *(limit_cell(value, digits) for value in (final, lower, upper)),
            Cell(note),
        ]

    limit = "Where the prediction band for a mean of n replicates meets the sample's mean."
    headings = [
        *([] if label else ["Row"]),
        *(column.name for column in labels),
        ("n", "The number of replicates."),
        ("Mean", f"Of the replicates' {quoted(scale.title)}. Point at one to see them."),
        ("CV %", "The standard deviation of the replicates' responses, over their mean."),
        *([] if factors is None else ["Dilution"]),
        (x, "Where the curve has the sample's mean, times any dilution."),
        (f"Lower {level}", limit),
        (f"Upper {level}", limit),
        ("Note", "Outside the standards a value is extrapolated, or absent if the curve never gets there."),
    ]
    caption = "" if factors is None else f"{x} and its limits are multiplied by the dilution."
    return grid("samples", "Unknowns", headings, map(cells, range(len(sets))), caption)


def _cv_cell(sd: float, mean: float) -> Cell:
    return _percent_cell(sd / abs(mean) if mean else np.nan)


def _percent_cell(share: float) -> Cell:
    return Cell(fixed(100 * share, 1), 100 * share) if np.isfinite(share) else Cell.of(None)


def _figure(scene: Scene, sets: Sequence[Integers], found: Readings) -> Figure:
    """The Fit view's picture, with the samples that lie within the standards."""
    scale, within = original_scale(scene.fit), np.flatnonzero([not flag for flag in found.flag])
    figure = FitPlot(scene, sweep_of(scene, KEY, numbers_as_levels=False), scale).figure(KEY)
    y = scale(np.array([responses(scene, sets[index]).mean() for index in within.tolist()]))
    points = Points("unknowns", found.estimate[within], y, None, "Unknowns", "ink", hollow=True)
    return replace(figure, layers=(*figure.layers, points))


def _quality_blocks(scene: Scene, qualities: list[quality.Quality]) -> list[Block]:
    sample, names = scene.fit.sample, group_names(scene.fit)
    recoveries, limits = [], []
    for found in qualities:
        group = [input_cell(sample.table[name], found.place) for name in names]
        source = count(found.n_blanks, "blank") if found.n_blanks else "the fit, at its lowest standard"
        numbers = (found.detection, found.quantification, found.sd)
        limits.append([*group, *(Cell.of(each, 3) for each in numbers), Cell(source)])
        if found.found is None:
            continue
        sets = found.standards
        recoveries += [
            [*group, Cell.of(x), Cell.of(int(n)), _cv_cell(sd, mean), Cell.of(read), _percent_cell(read / x)]
            for x, n, mean, sd, read in zip(sets.x, sets.n, sets.mean, sets.sd, found.found, strict=True)
            if x > 0
        ]
    headings = [
        *names,
        standards_x(scene.fit) or "",
        "n",
        "CV %",
        ("Read as", "Where the curve has the mean of this standard's responses."),
        ("Recovery %", "What it reads as, over what it is. From 80 to 120 is usually accepted."),
    ]
    method = (
        f"Where the curve is {quality.DETECTION:g} and {quality.QUANTIFICATION:g} standard deviations "
        "(SD) of one response from its value at zero, before any dilution."
    )
    columns = [*names, "Detection", "Quantification", "SD", "SD from"]
    grids = [
        grid("recovery", "Recovery of the standards", headings, recoveries),
        grid("detection", "Limits of detection and quantification", columns, limits, method),
    ]
    return [each for each in grids if each.rows]


def _has_unknowns(fit: Fit) -> bool:
    return fit.sample.n_dropped > 0 and standards_x(fit) is not None


def _is_assay(scene: Scene) -> bool:
    """Elsewhere a missing x is more often a gap than a question, so the view is less prominent."""
    return any(is_named(column, _AMOUNT_WORDS) and column.n_missing for column in scene.table.columns)


VIEWS = (
    View(
        "fit.unknowns",
        "Unknowns",
        unknowns_page,
        _has_unknowns,
        lambda scene: len(unknown_rows(scene)) > 0,
        suits=_is_assay,
    ),
    View(
        "predict.unknowns", "Unknowns", unknowns_page, _has_unknowns, suits=lambda scene: not _is_assay(scene)
    ),
)
