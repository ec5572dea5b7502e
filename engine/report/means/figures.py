"""Adjusted means over the rows, marked with brackets or letters, and the interaction plot."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.inference.means.adjusted import AdjustedMeans
from engine.inference.means.contrasts import Contrasts, letters_of
from engine.models.fitted import mean_of
from engine.report.arrows import CAPTION
from engine.report.content import Axis, Brackets, Figure, Layer, Line, Points, Whiskers
from engine.report.grouping import MOST_COLOURS, Grouping, is_binary
from engine.report.means import prose
from engine.report.point_styles import MEAN_SIZE
from engine.report.points import dodge, response_axis, row_points, used_rows
from engine.report.scale import modelled_scale, original_scale
from engine.report.sweep import Sweep
from engine.wording import apart_from, percent

MOST_TIERS = 7  # of brackets, one above another
STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
Part = tuple[list[Layer], str]  # layers, and what the caption says of them


def means_figure(means: AdjustedMeans, contrasts: Contrasts | None, marks: str) -> Figure:
    """Within a second predictor, the levels that are compared stand side by side in colours."""
    sweep, table = _sweep(means), means.table
    rows, sentence = _rows(means, sweep)
    x = _places(sweep)
    observed = (each.y for each in rows if isinstance(each, Points))
    heights = np.concatenate([table.estimate, table.lower, table.upper, *observed])
    heights = heights[np.isfinite(heights)]
    added: Part = [], ""
    if contrasts and marks and len(heights):
        top, span = heights.max(), np.ptp(heights) or 1.0
        if any(isinstance(each, Points) and each.arrow > 0 for each in rows):
            top += 0.05 * span
        if marks == "letters":
            added = _letters(means, contrasts, x, top, span)
        else:
            added = _brackets(means, contrasts, x, top, span, marks == "stars")
    layers = (*rows, *_means(means, sweep, x), *added[0])
    caption = " ".join(filter(None, [_caption(means), sentence, added[1]]))
    return Figure("means", "", sweep.axis(), _y_axis(means, sweep), layers, caption)


def interaction_figure(means: AdjustedMeans) -> Figure:
    sweep = _sweep(means)
    x = _places(sweep, spread=0.2)
    layers = _means(means, sweep, x)
    lines = (
        Line("profiles", each.x, each.y, each.label, each.colour, series=each.series)
        for each in layers
        if isinstance(each, Points)
    )
    link = "log" if means.log_base else "identity" if means.slope else mean_of(means.fit).link.name
    scale = f" on the {link} scale" * (link != "identity")
    caption = f"{_caption(means)} With no interaction, the lines would be parallel{scale}."
    return Figure("interaction", "", sweep.axis(), _y_axis(means, sweep), (*lines, *layers), caption)


def _sweep(means: AdjustedMeans) -> Sweep:
    first, along = means.grid.by[0], means.grid.by[-1]
    colours = tuple(place % MOST_COLOURS for place in range(len(first.labels)))
    colour = None if first is along else Grouping(first.name, first.labels, colours)
    return Sweep(means.fit.sample.table[along.name], along.labels, colour, {}, (), False, (), ())


def _places(sweep: Sweep, spread: float = 1.0) -> Floats:
    """Of the cells."""
    return np.add.outer(sweep.grid(), spread * dodge(sweep, np.arange(len(sweep.groups)))).ravel()


def _y_axis(means: AdjustedMeans, sweep: Sweep) -> Axis:
    if means.slope:
        return Axis(f"Slope of {means.slope}")
    scale = original_scale(means.fit) if means.log_base else modelled_scale(means.fit)
    title = f"Antilog of {scale.title}" if means.log_base and not scale.undo else ""
    axis = response_axis(means.fit, sweep, scale)
    return replace(axis, title=title or axis.title, limits=None)


def _caption(means: AdjustedMeans) -> str:
    level = percent(means.fit.model.level)
    return f"Large symbols show {prose.mean_noun(means)}s, and their bars {level} confidence intervals."


def _rows(means: AdjustedMeans, sweep: Sweep) -> Part:
    rows = used_rows(means.fit)
    if means.slope or means.fit.relative or is_binary(rows.response):
        return [], ""
    y = means.log_base**rows.response if means.log_base else rows.response
    layers = rows.marked([replace(each, faint=True) for each in row_points(sweep, rows, y)])
    return layers, "Rows are drawn as observed." if rows.sides is None else CAPTION


def _means(means: AdjustedMeans, sweep: Sweep, x: Floats) -> list[Layer]:
    table, layers = means.table, list[Layer]()
    for index in range(len(sweep.groups)):
        own = slice(index, None, len(sweep.groups))
        colour, series, label = sweep.colour_of(index), sweep.series(index), sweep.group_label(index)
        layers += [
            Whiskers("confidence", x[own], table.lower[own], table.upper[own], "", colour, series=series),
            Points("means", x[own], table.estimate[own], None, label, colour, size=MEAN_SIZE, series=series),
        ]
    return layers


def _letters(means: AdjustedMeans, contrasts: Contrasts, x: Floats, top: float, span: float) -> Part:
    if not (letters := letters_of(means, contrasts)):
        return [], "Letters are drawn where all pairs of a few levels are compared."
    subject = "".join(f"Within a level of {each.name}, those" for each in means.grid.by[1:]) or "Levels"
    sentence = f"{subject} that share a letter do not differ {_threshold(means, contrasts)}."
    y = np.full(len(x), top + 0.03 * span)
    return [Brackets("significance", x, x, y, tuple(letters), top + 0.12 * span)], sentence


def _brackets(
    means: AdjustedMeans, contrasts: Contrasts, x: Floats, top: float, span: float, stars: bool
) -> Part:
    """Over the pairs that differ, or over the only pair. Short ones lie lowest."""
    p, weights, pairs = contrasts.table.p, contrasts.weights, []
    limit = 1 - means.fit.model.level if len(weights) > 1 else np.inf
    for index in np.flatnonzero(p < limit).tolist():
        family, row = divmod(index, len(weights))
        if len(ends := np.flatnonzero(weights[row])) == 2:
            pairs.append((*x[family * weights.shape[1] + ends], p[index]))
    if not pairs:
        return [], ""
    left, right, p = np.array(sorted(pairs, key=lambda pair: round(pair[1] - pair[0], 6))).T
    texts = tuple(map(_stars if stars else _short_p, p))
    tiers = _tiers(left, right, (0.07 if stars else 0.25) * len(means.grid.by[-1].labels))
    if tiers.max() >= MOST_TIERS:
        layers, sentence = _letters(means, contrasts, x, top, span)
        return layers, "Too many pairs differ for brackets. " + sentence * bool(layers)
    step = span * 0.085 / (1 - 0.085 * (tiers.max() + 1))  # so each tier has the same share of the axis
    y = top + (tiers + 0.5) * step
    sentence = f"Brackets join the pairs that differ {_threshold(means, contrasts)}." * (len(weights) > 1)
    key = " " + ", ".join(f"{mark} p < {each}" for each, mark in reversed(STARS.items())) + "."
    return [Brackets("significance", left, right, y, texts, y.max() + 0.7 * step)], (
        sentence + key * stars
    ).strip()


def _tiers(left: Floats, right: Floats, text_width: float) -> Floats:
    """Each bracket lies above the earlier ones that it, or its text, would run into."""
    overhang = np.maximum(text_width - (right - left), 0) / 2
    left, right, tiers = left - overhang, right + overhang, np.zeros(len(left))
    for index in range(1, len(left)):
        overlapping = (left[:index] < right[index]) & (right[:index] > left[index])
        tiers[index] = tiers[:index][overlapping].max(initial=-1) + 1
    return tiers


def _short_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {apart_from(0.05, [p], 2)[0]}"


def _stars(p: float) -> str:
    return next((mark for limit, mark in STARS.items() if p < limit), "ns")


def _threshold(means: AdjustedMeans, contrasts: Contrasts) -> str:
    method = prose.adjustment(means, contrasts)
    return f"at the {percent(1 - means.fit.model.level)} level" + f", by {method}" * bool(method)
