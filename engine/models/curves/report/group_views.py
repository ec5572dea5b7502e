"""The Fit tab where each group was fitted by itself: a curve over the table of groups, and the gallery."""

from dataclasses import replace

from engine.models.curves.fitting import CurveFit
from engine.models.curves.report.group_table import SHOWN_KEY, GroupTable, group_table, outcome
from engine.models.fitted import Fit
from engine.report.content import Block, Page
from engine.report.fit_plot import FitPlot
from engine.report.grouping import MOST_COLOURS
from engine.report.prose.methods import interval_method
from engine.report.scale import original_scale
from engine.report.scene import Scene, View, always
from engine.report.sweep import sweep_of
from engine.report.tables import PROFILING, shown_parameters
from engine.report.views.fit import KEY, controlled_plot, reading_blocks

GALLERY, PANELS = "gallery", 12
LEGEND = (
    "Flat is no better than a constant; partial has its midpoint or a plateau beyond the data. "
    "A dash stands for what a group's rows do not determine."
)


def has_parts(fit: Fit) -> bool:
    return bool(fit.parts)


def groups_page(scene: Scene) -> Page:
    parameters, pending = shown_parameters(scene)
    table = group_table(scene.result, parameters)
    drawn = [table.results.levels[group] for group in _drawable(scene, table)]
    few = len(drawn) <= MOST_COLOURS
    shown = str(scene.settings.get(SHOWN_KEY, ""))
    if shown not in drawn:
        shown = "" if few else drawn[0]
    plot, controls, notices = controlled_plot(
        scene, [shown] if shown else sorted(drawn, key=table.results.levels.index)
    )
    if few:
        options = [("", "All groups"), *((level, level) for level in drawn)]
        controls.insert(0, scene.choice(SHOWN_KEY, "Show", options, tooltip="Or click a row of the table."))
    if scene.result.slow_bands and plot.shows_bands and not scene.thorough:
        pending = PROFILING
    blocks: list[Block] = [
        plot.figure(KEY),
        table.grid(scene, shown=shown),
        *reading_blocks(scene),
    ]
    return Page(
        tuple(blocks), tuple(controls), tuple(notices), pending, fills_in=not scene.result.estimates_ready
    )


def gallery_page(scene: Scene) -> Page:
    parameters, pending = shown_parameters(scene)
    table = group_table(scene.result, parameters)
    groups, levels = _drawable(scene, table), table.results.levels
    pages = [
        (str(at), f"{at + 1:,} to {min(at + PANELS, len(groups)):,}") for at in range(0, len(groups), PANELS)
    ]
    page = scene.choice("groups.page", "Groups", pages, tooltip="In the order of the table of groups.")
    titles = {
        levels[group]: f"{levels[group]}: {outcome(table.results, group)}"
        for group in groups[int(page.value) :][:PANELS]
    }
    sweep = sweep_of(scene, GALLERY, only=list(titles))
    figure = FitPlot(scene, sweep, original_scale(scene.fit), banded=False).figure(GALLERY)
    layers = tuple(
        replace(each, label=titles[each.series]) if each.id == "fit" else replace(each, label="")
        for each in figure.layers
    )
    controls = (page,) * (len(pages) > 1) + sweep.controls
    return Page((replace(figure, layers=layers, panels=True),), controls, sweep.notices, pending)


def table_page(scene: Scene) -> Page:
    parameters, pending = shown_parameters(scene)
    title = f"Estimates for {scene.fit.sample.response.title}"
    table = group_table(scene.result, parameters).grid(scene, title)
    intervals = f"Confidence intervals (CI): {interval_method(scene.result)}."
    return Page(
        (replace(table, caption=f"Each group was fitted by itself. {intervals} {LEGEND}"),), pending=pending
    )


def _drawable(scene: Scene, table: GroupTable) -> list[int]:
    """In the table's order. A group that has no fit has no rows among those used."""
    fitted = set(scene.fit_as(CurveFit).layout.levels)
    return [group for group in table.order(scene).tolist() if table.results.levels[group] in fitted]


VIEWS = (
    View("fit", "Fit", groups_page, has_parts, in_report=always, needs_joint_fit=False),
    View("fit.gallery", "Gallery", gallery_page, has_parts, needs_joint_fit=False),
    View("summary.table", "Table for a paper", table_page, has_parts, needs_joint_fit=False),
)
