"""What the inspector's sections share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QToolButton, QTreeWidget, QVBoxLayout, QWidget

from engine.document.figure_style import FigureStyle
from engine.problems import Refusal
from engine.report.content import Control, Figure, FitText
from gui import theme
from gui.controller import Controller
from gui.panels.model.form import FormRows
from gui.plotting.parts import Part
from gui.widgets import tooltip


@dataclass(frozen=True)
class Subject:
    """The figure being edited."""

    figure: Figure  # as its view made it
    style: FigureStyle
    controls: tuple[Control, ...]  # of its page
    fit: FitText


class Section(QWidget):
    """A control restyles only from a signal that the user causes, and `refresh` then sets every control."""

    subject: Subject

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(theme.SPACING - 2)

    def refresh(self) -> None:
        raise NotImplementedError

    def go_to(self, part: Part) -> None:
        """Bring up the controls of a part that was double-clicked."""

    def add_rows(self) -> FormRows:
        self.column.addLayout(rows := FormRows())
        return rows

    def restyle(self, label: str, change: Callable[[FigureStyle], FigureStyle]) -> None:
        self.controller.restyle(label, self.subject.figure.id, change)
        self.refresh()  # for when nothing changed, so that the control says what is true

    def change(self, label: str, **fields: Any) -> None:
        self.restyle(label, lambda style: replace(style, **fields))

    def typed(self, use: Callable[[str], object]) -> Callable[[str], None]:
        """A slot that reports what `use` refuses, and puts the box's text back."""

        def slot(text: str) -> None:
            try:
                use(text)
            except Refusal as refusal:
                self.controller.report(refusal)
                self.refresh()

        return slot


def side_by_side(*widgets: QWidget) -> QWidget:
    """The first widget takes the spare width."""
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(theme.SPACING // 2)
    for place, widget in enumerate(widgets):
        layout.addWidget(widget, int(place == 0 or type(widget) is type(widgets[0])))
    return holder


def flat_button(text: str, clicked: Callable[[], object]) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setText(text)
    button.clicked.connect(lambda: clicked())
    return button


def plain_list(name: str) -> QTreeWidget:
    view = QTreeWidget()
    view.setHeaderHidden(True)
    view.setRootIsDecorated(False)
    view.setUniformRowHeights(True)
    view.setAccessibleName(name)
    theme.style_list(view)
    return view


def check_box(text: str, clicked: Callable[[bool], object], tip: str = "") -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tooltip(tip))
    box.clicked.connect(lambda: clicked(box.isChecked()))
    return box
