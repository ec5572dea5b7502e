"""Tables on the clipboard."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from engine.report.content import Grid
from engine.report.export.tables import to_html, to_latex, to_markdown, to_plain, unrounded

FOR_OFFICE = "for Word or Excel"
UNROUNDED = "unrounded, for Excel"
TABLE_FORMS = {FOR_OFFICE: to_plain, UNROUNDED: to_plain, "as LaTeX": to_latex, "as Markdown": to_markdown}


def copy_table(grid: Grid, form: str) -> None:
    data, grid = QMimeData(), unrounded(grid) if form == UNROUNDED else grid
    data.setText(TABLE_FORMS[form](grid))
    if form in (FOR_OFFICE, UNROUNDED):
        data.setHtml(to_html(grid))
    QGuiApplication.clipboard().setMimeData(data)
