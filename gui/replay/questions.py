"""The questions that other data may raise: which sheet, and which columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from engine.wording import quoted
from gui.widgets import Label

if TYPE_CHECKING:
    from engine.document.replay.columns import Answers, Mismatch

Question = tuple[str, Sequence[str], str | None]  # its label, the choices, and the one to preselect
STACKED, BESIDE = "Stack it with the others", "Keep it as a column"
MOST_ROWS_IN_VIEW = 10


class Questions(QDialog):
    """A drop-down list for each. Apply waits until all are answered."""

    def __init__(
        self, parent: QWidget, text: str, questions: Sequence[Question], then: Callable[[list[str]], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Apply to other data")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._apply = buttons.addButton("&Apply", QDialogButtonBox.ButtonRole.AcceptRole)
        rows = QWidget()
        form = QFormLayout(rows)
        form.setContentsMargins(0, 6, 0, 6)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._boxes = [self._box(*question) for question in questions]
        for box in self._boxes:
            form.addRow(Label(box.accessibleName()[:60]), box)
        layout = QVBoxLayout(self)
        layout.addWidget(Label(text, wrap=True))
        if len(questions) > MOST_ROWS_IN_VIEW:
            (area := QScrollArea(widgetResizable=True)).setWidget(rows)
            rows = area
        layout.addWidget(rows)
        layout.addWidget(buttons)
        self._apply.setDefault(True)
        self.setMinimumWidth(420)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: then([box.currentText() for box in self._boxes]))
        self._check()

    def _box(self, label: str, choices: Sequence[str], likely: str | None) -> QComboBox:
        box = QComboBox(placeholderText="Choose")
        box.setAccessibleName(label)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.addItems(choices)
        box.setCurrentIndex(choices.index(likely) if likely in choices else -1)
        box.currentIndexChanged.connect(self._check)
        return box

    def _check(self) -> None:
        self._apply.setEnabled(all(box.currentIndex() >= 0 for box in self._boxes))


def ask_sheet(
    parent: QWidget, file: str, sheets: Sequence[str], likely: str, then: Callable[[str], object]
) -> None:
    text = f"Which sheet of {quoted(file)} holds the new data?"
    Questions(parent, text, [("Sheet", sheets, likely)], lambda chosen: then(chosen[0])).open()


def ask_columns(parent: QWidget, file: str, mismatch: Mismatch, then: Callable[[Answers], object]) -> None:
    from engine.document.replay.columns import Answers  # the worker has imported it

    def answer(chosen: list[str]) -> None:
        if mismatch.missing:
            then(Answers(tuple(zip((each.name for each in mismatch.missing), chosen, strict=True))))
        else:
            then(
                Answers(
                    stacked={name: to == STACKED for name, to in zip(mismatch.extra, chosen, strict=True)}
                )
            )

    questions: list[Question]
    if mismatch.missing:
        text = f"{quoted(file)} lacks these columns. Which of its own take their place?"
        questions = [(each.name, each.choices, each.likely) for each in mismatch.missing]
    else:
        text = f"{quoted(file)} has new columns. Do they belong with those that are stacked?"
        questions = [(name, (STACKED, BESIDE), BESIDE) for name in mismatch.extra]
    Questions(parent, text, questions, answer).open()
