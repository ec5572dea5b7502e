"""Tables on the clipboard."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from engine.report.content import Grid
from engine.report.export.tables import to_html, to_latex, to_markdown, to_plain

FOR_OFFICE = "for Word or Excel"
TABLE_FORMS = {FOR_OFFICE: to_plain, "as LaTeX": to_latex, "as Markdown": to_markdown}


def copy_table(grid: Grid, form: str) -> None:
    data = QMimeData()
    data.setText(TABLE_FORMS[form](grid))
    if form == FOR_OFFICE:
        data.setHtml(to_html(grid))
    QGuiApplication.clipboard().setMimeData(data)
