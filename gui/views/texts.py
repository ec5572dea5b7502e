"""Paragraphs, and statistics that run along a line."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from engine.report.content import Fact, Facts, Paragraph
from gui.views.flow import Flow
from gui.widgets import Label, tooltip

UNLIMITED = 2**24 - 1  # Qt's greatest size


class ParagraphView(Label):
    def __init__(self, headline: bool) -> None:
        super().__init__(wrap=True, scale=1.2 if headline else 1)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)  # one long word must not widen the page
        self.setAlignment(Qt.AlignmentFlag.AlignTop)

    def show_block(self, paragraph: Paragraph) -> None:
        self.setText(paragraph.text)


class EquationView(ParagraphView):
    """Only the first line, until the user asks for the rest."""

    def __init__(self) -> None:
        super().__init__(headline=True)
        self.more = QToolButton(self, autoRaise=True)
        self.more.setText("… more")
        self.more.setAccessibleName("Show the whole equation")
        self.more.setCheckable(True)
        self.more.toggled.connect(self._fold)
        self.more.setFixedSize(self.more.sizeHint().width(), self.fontMetrics().height())
        self.setContentsMargins(0, 0, self.more.width(), 0)

    def show_block(self, paragraph: Paragraph) -> None:
        super().show_block(paragraph)
        self._fold()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fold()

    def _fold(self) -> None:
        line = self.fontMetrics().height()
        self.setMaximumHeight(UNLIMITED if self.more.isChecked() else line)
        self.more.setVisible(self.more.isChecked() or self.heightForWidth(self.width()) > 1.5 * line)
        self.more.setText("less" if self.more.isChecked() else "… more")
        self.more.move(self.width() - self.more.width(), 0)


class FactView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.value = Label(muted=True), Label(bold=True)
        self.value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        layout.addWidget(self.name)
        layout.addWidget(self.value)

    def show_fact(self, fact: Fact) -> None:
        self.name.setText(fact.label)
        self.value.setText(fact.cell.text)
        self.setToolTip(tooltip(f"{fact.tooltip}\n{fact.cell.tooltip}".strip()))


class FactLine(Flow):
    def __init__(self) -> None:
        super().__init__(20, 3)
        self.views: list[FactView] = []

    def show_block(self, facts: Facts) -> None:
        self.views += [FactView() for _ in facts.facts[len(self.views) :]]
        for view, fact in zip(self.views, facts.facts, strict=False):
            view.show_fact(fact)
        self.arrange(self.views[: len(facts.facts)])
