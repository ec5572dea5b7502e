"""The controller's one selection, as the plots need it."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.arrays import Integers, Mask
from engine.report.content import Axis, Figure, Points
from engine.table.table import Column
from engine.wording import ABSENT, number
from gui.controller import Controller
from gui.editable_table import cell_text

HOVER_COLUMNS = 8


class Selection(QObject):
    changed = Signal()

    def __init__(self, controller: Controller, parent: QObject) -> None:
        super().__init__(parent)
        self._controller = controller
        self.mask: Mask | None = None  # made once for all plots
        controller.selection_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        rows = self._controller.selection
        self.mask = _marked(rows) if len(rows) else None
        self.changed.emit()

    def pick(self, rows: Integers, adding: bool) -> None:
        """Select rows of the page in view. Adding rows that are all selected already takes them out."""
        drawn, document = self._controller.results.document, self._controller.document
        if drawn is None or document is None or drawn.table.n_rows != document.table.n_rows:
            return
        marks = np.zeros(document.table.n_rows, bool)
        if adding:
            marks[self._controller.selection] = True
        marks[rows] = not marks[rows].all()
        self._controller.select(np.flatnonzero(marks))

    def split(self) -> tuple[Integers, Integers]:
        """The selected rows that are in the fit, and those that are excluded."""
        rows, document = self._controller.selection, self._controller.document
        if document is None or not len(document.excluded):
            return rows, rows[:0]
        excluded = _marked(document.excluded).take(rows, mode="clip")
        return rows[~excluded], rows[excluded]

    def describe(self, figure: Figure, layer: Points, index: int) -> str:
        """What hovering over a point says: its row, its place in the plot, and the row's first values."""
        lines = {
            axis.title or name: _spell(axis, values[index])
            for name, axis, values in (("x", figure.x, layer.x), ("y", figure.y, layer.y))
        }
        if cell := figure.cell_at(layer.x[index], layer.y[index]):
            lines = dict.fromkeys((cell.predictor, cell.response), "")
        document, heading = self._controller.results.document, layer.label
        if subjects := layer.subjects:
            heading = f"{subjects.group} {subjects.levels[subjects.codes[index]]}"
            lines.pop(subjects.group, None)
        elif layer.rows is not None and document is not None:
            row = int(layer.rows[index])
            heading = f"Row {row + 1}" + (" (excluded)" if row in document.excluded else "")
            # A point may be jittered or adjusted, so a column of the same name speaks for it.
            named = [document.table[name] for name in lines if name in document.table]
            for column in (*named, *document.table.columns[:HOVER_COLUMNS]):
                lines[column.name] = cell_text(column, row, 6)[:60] or ABSENT
        return "\n".join([heading, *(f"{name}: {text}" for name, text in lines.items())]).strip()


def _marked(rows: Integers) -> Mask:
    """True at these sorted rows, and ending in a False that stands for all later ones."""
    mask = np.zeros(rows[-1] + 2, bool)
    mask[rows] = True
    return mask


def _spell(axis: Axis, value: float) -> str:
    if axis.kind == "category" and axis.ticks:
        return min(axis.ticks, key=lambda tick: abs(tick[0] - value))[1]
    if axis.kind == "date":
        return Column("", "date", np.empty(0)).spell(value)
    return dict(axis.ticks).get(value) or number(value)
