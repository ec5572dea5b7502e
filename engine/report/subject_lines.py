"""Each subject of a mixed model on the plot of its fit."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.fitted import Fit, mean_of
from engine.models.random_effects import RandomEffects
from engine.report.content import Choice, Layer, Line
from engine.report.points import group_codes, partial_responses, row_places, used_rows
from engine.report.scale import Scale
from engine.report.scene import Scene
from engine.report.sweep import Sweep
from engine.table.table import Column

MOST_SUBJECTS = 100
LINE_POINTS = 100


def lines_choice(scene: Scene, sweep: Sweep) -> Choice | None:
    groups = dict.fromkeys(each.group for each in scene.fit.random)
    if not groups or sweep.x is None:
        return None
    options = [*((group, f"Each {group}") for group in groups), ("", "Population only")]
    return scene.choice("subject_lines", "Lines", options, tooltip="Thin lines, one for each subject.")


def subject_lines(fit: Fit, group: str, sweep: Sweep, scale: Scale) -> tuple[list[Layer], str]:
    """The layers, and what the caption says of them."""
    effects = next(each for each in fit.random if each.group == group)
    n_subjects = len(effects.levels)
    shown = np.random.default_rng(0).permutation(n_subjects)[:MOST_SUBJECTS]
    places = np.flatnonzero(np.isin(effects.codes, shown))
    rows = used_rows(fit).take(places)
    colours, layers = group_codes(sweep, rows), list[Layer]()
    for index in np.unique(colours[colours >= 0]).tolist():
        x, y = (_joined if sweep.levels else _fitted)(fit, effects, sweep, places[colours == index])
        if len(x):
            label, series = "" if sweep.colour else f"Each {group}", sweep.series(index)
            colour = sweep.colour_of(index)
            layers.append(Line("subjects", x, scale(y), label, colour, faint=True, series=series))
    sentence = f"Thin lines {'join the values of' if sweep.levels else 'show the fit for'} each {group}"
    sentence += f" ({MOST_SUBJECTS} of {n_subjects:,}, chosen at random)" * (n_subjects > MOST_SUBJECTS)
    return layers, f"{sentence}." * bool(layers)


def _fitted(fit: Fit, effects: RandomEffects, sweep: Sweep, places: Integers) -> tuple[Floats, Floats]:
    """Each subject's curve over the range of its own rows."""
    assert sweep.x is not None
    mean, codes, values = mean_of(fit), effects.codes[places], sweep.x.values[places]
    order = np.lexsort((values, codes))
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    first, last = order[starts], order[np.append(starts[1:], len(order)) - 1]
    first, last = (ends[values[first] < values[last]] for ends in (first, last))
    if not len(first):
        return np.empty(0), np.empty(0)
    low, high = sweep.places(values[first]), values[last]
    x = (np.geomspace if sweep.log and low.min() > 0 else np.linspace)(low, high, LINE_POINTS, axis=1)
    at = np.column_stack([values[first], x[:, 1:]])  # a zero dose is drawn at another place
    # With other terms' columns, a line would have the effects of whichever groups its first row is in.
    others = {name for each in fit.random for name in each.grouping}
    others -= {*effects.grouping, *mean.surface.columns}
    table = fit.sample.table.select([name for name in fit.sample.table.names if name not in others])
    table = sweep.rows_as_held(table.take(np.repeat(places[first], LINE_POINTS)))
    with np.errstate(all="ignore"):
        predictor = mean.surface.predictor(table.with_column(Column(sweep.x.name, sweep.x.kind, at.ravel())))
        y = mean.link.mean(predictor)
    breaks = LINE_POINTS * np.arange(1, len(first))
    return np.insert(x.ravel(), breaks, np.nan), np.insert(y, breaks, np.nan)


def _joined(fit: Fit, effects: RandomEffects, sweep: Sweep, places: Integers) -> tuple[Floats, Floats]:
    """Each subject's points from level to level, or their mean where it has several at one."""
    rows = used_rows(fit).take(places)
    levels = row_places(replace(sweep, colour=None), rows, jitter=False).astype(np.intp)
    keys = effects.codes[places].astype(np.intp) * len(sweep.levels) + levels
    cells, codes, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    x, y = (
        np.bincount(codes, values) / sizes
        for values in (row_places(sweep, rows), partial_responses(fit, sweep, rows))
    )
    breaks = np.flatnonzero(np.diff(cells // len(sweep.levels))) + 1
    if len(breaks) + 1 == len(cells):  # x varies only between subjects
        return np.empty(0), np.empty(0)
    return np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan)
