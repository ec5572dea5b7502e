"""The survival curves that the model gives, by one predictor with the others held."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.inference.means.grid import categories_of
from engine.models.outcomes.cox.fitting import CoxFit
from engine.models.outcomes.cox.report.survival import curves_of
from engine.models.outcomes.report.survival_figure import model_figure
from engine.problems import Notice
from engine.report.content import Band, Control, Facts, Figure, Layer, Line, Page, Paragraph
from engine.report.fit_plot import MOST_BANDS
from engine.report.grouping import MOST_COLOURS, by_levels, by_number, has_at_most
from engine.report.held_values import MOST_HELD_CONTROLS, held_control, typical
from engine.report.key_facts import key_facts
from engine.report.paper_table import brief_table
from engine.report.scene import Scene
from engine.report.steps import shown_steps, step_heights, step_times
from engine.report.sweep import Sweep, indicators_of
from engine.report.tables import shown_parameters
from engine.report.views.fit import reading_blocks
from engine.table.table import MAX_LEVELS, Table


def curves_page(scene: Scene) -> Page:
    fit = scene.fit_as(CoxFit)
    sweep = _sweep(fit, scene)
    tooltip = "Where the true share without the event lies, at each time."
    bands = scene.toggle("confidence_band", "Confidence band", len(sweep.groups) <= MOST_BANDS, tooltip)
    blocks = (
        Paragraph("equation", scene.kind.equation(fit), headline=True),
        _figure(fit, scene, sweep, bands.value),
        Facts("statistics", "", tuple(key_facts(scene))),
        *([brief_table(scene, "estimates")] if fit.estimates.names else []),
        *reading_blocks(scene),
    )
    controls = (*sweep.controls[:1], bands, *sweep.controls[1:])
    return Page(blocks, controls, (*sweep.notices, *scene.result.notices), shown_parameters(scene)[1])


def _sweep(fit: CoxFit, scene: Scene) -> Sweep:
    """Time is the x, so all that varies is the colour: by default, the first category."""
    table, strata = fit.sample.table, fit.model.strata
    names = list(dict.fromkeys([*fit.mean.surface.columns, *filter(None, [strata])]))
    categories = categories_of(fit) | indicators_of(fit) | {strata}
    crowded = {name for name in names if name in categories and not has_at_most(table[name], MOST_COLOURS)}
    offered = [name for name in names if name not in crowded and table[name].kind != "date"]
    offered.sort(key=lambda name: (name == strata, name not in categories))
    tooltip = "One curve for each level, or for a low, a middle and a high value of a number."
    by = scene.choice("curves.by", "Curves by", [*offered, ("", "Nothing")], tooltip=tooltip)
    group = by_levels if by.value in categories else by_number
    colour = group(table[by.value], scene.table[by.value]) if by.value else None
    held = {name: typical(fit, name, name in categories) for name in names if name != strata}
    if strata:  # the largest, of perhaps more than a category can have
        held[strata] = table[strata].take(np.array([np.argmax(np.bincount(fit.strata)[fit.strata])]))
    adjusted = tuple(name for name in names if name != by.value)
    controls: list[Control] = [by] if offered else []
    notices: list[Notice] = []
    for name in adjusted[:MOST_HELD_CONTROLS]:
        if name != strata or has_at_most(table[name], MAX_LEVELS):
            control, held[name] = held_control(scene, held[name], name in categories, notices)
            controls.append(control)
    return Sweep(None, (), colour, held, adjusted, False, tuple(controls), tuple(notices))


def _figure(fit: CoxFit, scene: Scene, sweep: Sweep, banded: bool) -> Figure:
    layers: list[Layer] = []
    for index, group in enumerate(sweep.groups):
        names = sweep.group_label(index), sweep.colour_of(index), sweep.series(index)
        layers += curve_layers(fit, scene, sweep.table(np.zeros(1), group), banded, *names)
    figure = model_figure(fit, "adjusted-survival", layers, banded)
    y = replace(figure.y, title="Adjusted survival") if sweep.adjusted else figure.y
    return replace(figure, y=y, caption=f"{figure.caption} {sweep.held_sentence()}".strip())


def curve_layers(
    fit: CoxFit, scene: Scene, row: Table, banded: bool, label: str, colour: int, series: str
) -> Iterator[Layer]:
    """Nothing for a row that has no curve."""
    for _, curves in curves_of(fit, scene.result.uncertainty, row):
        shown = shown_steps(len(curves.times))
        x, survival = step_times(curves.times[shown], curves.end), curves.after(shown)
        y, lower, upper = map(step_heights, survival)
        if not np.isnan(survival[0]).any():
            yield from [Band("confidence", x, lower, upper, colour=colour, series=series)] * banded
            yield Line("fit", x, y, label, colour, series=series)
