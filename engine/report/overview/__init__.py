"""Pages about the table itself, which need no fit. Their ids and titles are `OVERVIEWS`."""

from collections.abc import Callable

from engine.document import Document
from engine.report.content import OVERVIEWS, Page, Paragraph, RenderedView
from engine.report.formatting import formatted
from engine.report.overview.correlations import correlations_page
from engine.report.overview.descriptives import descriptives_page
from engine.report.overview.missing import missing_page
from engine.report.overview.scatter_matrix import scatter_matrix_page
from engine.report.overview.scene import TableScene

PAGES: dict[str, Callable[[TableScene], Page]] = {
    "data.descriptives": descriptives_page,
    "data.correlations": correlations_page,
    "data.scatter": scatter_matrix_page,
    "data.missing": missing_page,
}


def overview(document: Document, view: str) -> RenderedView:
    """Before the user's styles."""
    scene = TableScene(document, view)
    page = PAGES[view](scene) if len(scene.rows) else Page((Paragraph("problem", "There are no rows."),))
    return RenderedView(view, OVERVIEWS, formatted(page, document.table_format), scene.rows_summary())
