"""What the window asks of the engine. Each request is a pure function that may run on any thread."""

from collections.abc import Collection
from dataclasses import replace

from engine.document import Document
from engine.document.store import FitStore
from engine.numerics.blocks import sparing_blas
from engine.report.composites import composite_of
from engine.report.content import (
    OVERVIEWS,
    TABS,
    Composite,
    ModelRank,
    Page,
    Paragraph,
    RenderedView,
    Report,
    tab_of,
)
from engine.report.fit_text import fit_text
from engine.report.formatting import formatted
from engine.report.overview import overview
from engine.report.predicted import fitted_table, predictions_table
from engine.report.ranking import Rank, rank
from engine.report.scene import Scene, View, has_rows
from engine.report.sections import full_report
from engine.report.styling import styled_view
from engine.report.unknowns import solved_unknowns
from engine.report.views import views_of
from engine.table.table import Table
from engine.wording import count, fixed


def show(document: Document, thorough: bool = False, store: FitStore | None = None) -> RenderedView:
    """The page of the document's view. Slow parts are left out unless `thorough`, and named as pending."""
    return styled_view(show_unstyled(document, thorough, store), document.analysis.styles)


def show_unstyled(document: Document, thorough: bool = False, store: FitStore | None = None) -> RenderedView:
    """The window applies the styles itself, so that it can change them without asking again."""
    with sparing_blas(document.table.n_rows):
        if document.view in OVERVIEWS:
            return overview(document, document.view)
        return _shown(Scene(document, thorough, store=store))


def model_ranks(document: Document, store: FitStore | None = None) -> tuple[ModelRank, ...]:
    ranks = rank(document, store or FitStore())
    return tuple(_model_rank(entry, ranks) for entry in ranks)


def _model_rank(entry: Rank, ranks: list[Rank]) -> ModelRank:
    if entry.problem:
        return ModelRank(entry.analysis.name, "", False, entry.problem)
    rivals = [other for other in ranks if other.peers == entry.peers and other is not entry]
    tooltip = f"On {count(entry.n, 'row')}{' that all its rivals can use' * entry.refitted}; lower is better."
    if rivals:
        tooltip += f" Akaike weight {fixed(entry.weight, 3)} among {len(entry.peers)} comparable models."
    best = bool(rivals) and all(entry.aicc <= other.aicc for other in rivals)
    rows = f" (n {entry.n:,})" if entry.refitted else ""
    return ModelRank(entry.analysis.name, f"AICc {fixed(entry.aicc, 1)}{rows}", best, tooltip)


def data_with_fit(document: Document, store: FitStore | None = None) -> Table:
    return fitted_table(Scene(document, thorough=True, store=store))


def predictions(document: Document, store: FitStore | None = None) -> Table:
    """The unknowns read off the curve if they are in view, or are all there is; else the new rows."""
    scene, analysis = Scene(document, thorough=True, store=store), document.analysis
    if has_rows(analysis.unknowns) and (
        document.view == "predict.inverse" or not has_rows(analysis.new_rows)
    ):
        return solved_unknowns(scene)
    return predictions_table(scene)


def report(document: Document, store: FitStore | None = None) -> Report:
    return full_report(document, store or FitStore())


def composite(document: Document, name: str, store: FitStore | None = None) -> Composite:
    """One of the document's figures of several plots."""
    return composite_of(document, document.composition(name), store or FitStore())


def _shown(scene: Scene) -> RenderedView:
    offered = views_of(scene)
    tab = tab_of(scene.document.view)
    view = offered.get(scene.document.view) or offered.get(tab)
    reason = f"This kind of model has nothing to show under {TABS[tab]}."
    if not scene.fit.joint:
        reason = f"There are too many groups for {TABS[tab]}. Filter the rows to fewer groups."
    nothing = Page((Paragraph("problem", reason),))
    page = _with_warnings(scene, view) if view else nothing
    titles = TABS | {each.id: each.title for each in offered.values()}
    page = formatted(_with_remedies_among(titles, page), scene.document.table_format)
    openings = {tab_of(each.id): each.id for each in offered.values() if each.opens_tab(scene)}
    return RenderedView(
        view.id if view else tab, titles, page, scene.rows_summary(), fit_text(scene.result), openings
    )


def _with_remedies_among(views: Collection[str], page: Page) -> Page:
    """No button leads to a view that this model lacks."""
    notices = (
        replace(notice, remedies=tuple(each for each in notice.remedies if each.view in (None, *views)))
        for notice in page.notices
    )
    return replace(page, notices=tuple(notices))


def _with_warnings(scene: Scene, view: View) -> Page:
    """What casts doubt on a fit does so on every page that is made from it."""
    page = scene.unstyled(view.build(scene))
    told, here = {notice.message for notice in page.notices}, scene.document.view
    carried = [
        replace(notice, remedies=tuple(each for each in notice.remedies if each.view != here))
        for notice in scene.result.notices
        if notice.serious and notice.message not in told and notice.code not in view.unaffected_by
    ]
    return replace(page, notices=(*page.notices, *carried))
