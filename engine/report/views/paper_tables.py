"""Tables for a paper: of this model, and of several side by side."""

from collections.abc import Sequence
from dataclasses import replace

from engine.document.settings import beside_key
from engine.problems import Notice, Refusal
from engine.progress import checkpoint
from engine.report.content import Page, Toggle
from engine.report.paper_table import ReportedModel, paper_table
from engine.report.scene import Scene, View, always
from engine.wording import quoted


def models_beside(scene: Scene) -> tuple[list[Scene], list[Toggle], list[Notice]]:
    """This model and those ticked, in the models' own order; the ticks; and the others' warnings."""
    scenes, ticks, notices = [], [], []
    for index, analysis in enumerate(scene.document.analyses):
        checkpoint()
        if analysis is scene.analysis:
            scenes.append(scene)
            continue
        key, name = beside_key(analysis.name), analysis.name
        other, problem = None, ""
        try:
            if scene.flag(key, True):
                other = Scene(replace(scene.document, current=index), scene.thorough, scene.store)
        except Refusal as refusal:
            problem = refusal.message
        alike = other is not None and other.fit.sample.response.title == scene.fit.sample.response.title
        ticks.append(tick := scene.toggle(key, name, alike, analysis.model.formula))
        if tick.value and other is None:
            notices.append(Notice("refused", f"{quoted(name)} cannot be fitted. {problem}"))
        elif tick.value and other is not None:
            scenes.append(other)
            warnings = (notice for notice in other.result.notices if notice.serious)
            notices += [Notice(each.code, f"{quoted(name)}: {each.message}") for each in warnings]
    return scenes, ticks, notices


def pending_of(models: Sequence[ReportedModel]) -> str:
    return max(model.pending for model in models)


def _table_page(id: str, scene: Scene, scenes: Sequence[Scene]) -> Page:
    meaning = "Adds each coefficient as it would be with the numeric variables as z-scores."
    scaled = scene.toggle("standardized", "Standardized", False, meaning)
    models = [ReportedModel.of(each, scaled.value) for each in scenes]
    controls = (scaled,) * any(each.fit.design is not None for each in scenes)
    return Page((paper_table(id, models),), controls, pending=pending_of(models))


def table_page(scene: Scene) -> Page:
    return _table_page("paper-table", scene, [scene])


def side_by_side_page(scene: Scene) -> Page:
    scenes, ticks, notices = models_beside(scene)
    page = _table_page("side-by-side", scene, scenes)
    return replace(page, controls=(*ticks, *page.controls), notices=tuple(notices))


VIEWS = (
    View("summary.table", "Table for a paper", table_page, always),
    View(
        "compare.side-by-side",
        "Side by side",
        side_by_side_page,
        always,
        in_report=lambda scene: len(models_beside(scene)[0]) > 1,
        of_all_models=True,
        suits=lambda scene: bool(scene.others),
    ),
)
