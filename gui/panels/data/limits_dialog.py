"""Ask for the limits that cells such as ND and BLQ leave unsaid."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFormLayout, QFrame, QLineEdit, QScrollArea, QWidget

from engine.document import Document
from engine.problems import Refusal
from engine.wording import quoted
from gui.controller import Controller
from gui.panels.data.dialogs import ChangeDialog
from gui.widgets import Label

HINT = "In the column's own unit. With a limit of 0.5, ND becomes <0.5. Cells without a limit stay missing."
MOST_LIMITS = 200  # at a time


class LimitsDialog(ChangeDialog):
    def __init__(self, controller: Controller, parent: QWidget, asked: Sequence[tuple[str, str]]) -> None:
        """Each of `asked` is an imported column with a word that it holds."""
        super().__init__(controller, parent, "Give the limit", HINT)
        content, area = QWidget(), QScrollArea(widgetResizable=True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        form, self.boxes = QFormLayout(content), dict[tuple[str, str], QLineEdit]()
        form.setContentsMargins(0, 0, 0, 0)
        for column, word in asked[:MOST_LIMITS]:
            label = f"{quoted(word)} in {quoted(column[:40])}"
            box = self.boxes[column, word] = QLineEdit(placeholderText="Limit")
            box.setAccessibleName(label)
            form.addRow(Label(label), box)
        area.setWidget(content)
        area.setFixedHeight(min(content.sizeHint().height(), 320))
        self.form.addRow(area)
        next(iter(self.boxes.values())).setFocus()
        self.change = lambda: partial(_with_limits, {key: box.text() for key, box in self.boxes.items()})


def _with_limits(typed: dict[tuple[str, str], str], document: Document) -> Document:
    from engine.document import sheets  # these import pandas, so they load on the worker
    from engine.table.typed_cells import typed_limit

    limits = tuple((*key, typed_limit(text)) for key, text in typed.items() if text.strip())
    if not limits or (source := document.data.source) is None:
        raise Refusal("Type a limit.")
    options = replace(source.options, sheet=source.sheet, limits=(*source.options.limits, *limits))
    return sheets.reread(document, options, None)
