"""Controls for forms. Each signals only what the user did, never what `show_*` set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QStandardItemModel, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from gui import theme
from gui.widgets import literal, tooltip

if TYPE_CHECKING:
    from engine.table.table import Table

Option = tuple[str | None, str]  # (value, what is shown)

# With Ctrl: undo and redo, and three that text boxes on Linux take for Emacs's commands.
WINDOW_KEYS = (Qt.Key.Key_Z, Qt.Key.Key_Y, Qt.Key.Key_D, Qt.Key.Key_E, Qt.Key.Key_K)
SEGMENTS_STYLE = """
    Segments { background: $paper; border: 1px solid $line; border-radius: 6px }
    QPushButton { color: $ink; border: 1px solid transparent; border-radius: 4px; padding: 3px; outline: 0 }
    QPushButton:hover { background: $accent_wash }
    QPushButton:checked { background: $accent; color: $paper }
    QPushButton:focus { border-color: $ink }
"""


class ChoiceBox(QComboBox):
    chosen = Signal(object)  # the option's value

    def __init__(self) -> None:
        super().__init__()
        self._options: list[Option] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self._announce)

    @property
    def value(self) -> str | None:
        return self._options[self.currentIndex()][0] if self._options else None

    def show_under_headings(self, groups: Mapping[str, Sequence[Option]], value: str | None) -> None:
        """Each group's options under its heading, which cannot be chosen."""
        self.show_options([each for title, own in groups.items() for each in [(None, title), *own]], value)
        model = self.model()
        assert isinstance(model, QStandardItemModel)
        for row, (known, _) in enumerate(self._options):
            if known is None:
                font = model.item(row).font()
                font.setBold(True)
                model.item(row).setFont(font)
                model.item(row).setEnabled(False)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def show_options(self, options: Sequence[Option], value: str | None) -> None:
        """A value that is not among the options is added to them, so that the box never misleads."""
        listed = list(options)
        if all(value != known for known, _ in listed):
            listed.append((value, value or ""))
        if listed != self._options:
            self._options = listed
            self.clear()
            self.addItems([text for _, text in listed])
        self.setCurrentIndex([known for known, _ in listed].index(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the dock must not change the model

    def _announce(self, index: int) -> None:
        self.chosen.emit(self._options[index][0])


class ColumnBox(ChoiceBox):
    """A choice among the columns of some kinds. With `none`, that text stands for no column."""

    def __init__(self, kinds: Sequence[str] = ("number", "category", "date"), none: str = "") -> None:
        super().__init__()
        self._kinds = kinds
        self._none: list[Option] = [(None, none)] if none else []

    def show_columns(self, table: Table, name: str | None) -> None:
        columns = [(column.name, column.name) for column in table.columns if column.kind in self._kinds]
        self.show_options([*self._none, *columns], name)


class OpenChoiceBox(ChoiceBox):
    """A choice that can also be typed. What is chosen is the text."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self._box = TextBox(placeholder)
        self.setLineEdit(self._box)
        self.setCompleter(None)  # type: ignore[arg-type]
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self._box.entered.connect(self.chosen.emit)

    def show_texts(self, texts: Sequence[str], text: str) -> None:
        self.show_options([(each, each) for each in texts], text)
        self._box.show_text(text)


class Segments(QWidget):
    """A few joined buttons, of which one is down. Options are (value, text, tooltip)."""

    chosen = Signal(str)

    def __init__(self, options: Sequence[tuple[str, str, str]], per_line: int = 0) -> None:
        super().__init__()
        self.buttons: dict[str, QPushButton] = {}
        self._group = QButtonGroup(self)
        layout = line = QVBoxLayout(self) if per_line else QHBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.setSpacing(2)
        for index, (value, text, tip) in enumerate(options):
            if per_line and index % per_line == 0:
                layout.addLayout(line := QHBoxLayout())
            button = self.buttons[value] = QPushButton(literal(text))
            button.setCheckable(True)
            button.setToolTip(tooltip(tip))
            self._group.addButton(button, index)
            line.addWidget(button, 1)
        self._group.idClicked.connect(self._announce)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        theme.style(self, SEGMENTS_STYLE)

    def show_value(self, value: str) -> None:
        self._group.setExclusive(False)
        for known, button in self.buttons.items():
            button.setChecked(known == value)
        self._group.setExclusive(True)

    def _announce(self, index: int) -> None:
        self.chosen.emit(list(self.buttons)[index])


class TickList(QListWidget):
    """A click anywhere on a line ticks it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setSpacing(2)
        theme.style(self, "QListView::indicator:unchecked { border: 1px solid $faint; margin: 1px }")
        self.itemClicked.connect(self._toggle)

    def add(self, text: str, ticked: bool) -> None:
        item = QListWidgetItem(text)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)  # not checkable, or a click on the box would count twice
        item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        self.addItem(item)

    @property
    def ticked(self) -> tuple[int, ...]:
        return tuple(
            row for row in range(self.count()) if self.item(row).checkState() == Qt.CheckState.Checked
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentItem():
            self._toggle(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _toggle(self, item: QListWidgetItem) -> None:
        ticked = item.checkState() == Qt.CheckState.Checked
        item.setCheckState(Qt.CheckState.Unchecked if ticked else Qt.CheckState.Checked)


class TextBox(QLineEdit):
    """Text that is entered on Enter or on leaving the box; Escape takes back what was typed."""

    entered = Signal(str)
    stepped = Signal(int)  # 1 for the Up key, and -1 for Down
    _shown = ""  # here, because Qt sends events while the box is still being made

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.setPlaceholderText(placeholder)
        self.editingFinished.connect(self._announce)

    def show_text(self, text: str) -> None:
        self._shown = text
        if text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def event(self, event: QEvent) -> bool:
        return not is_for_the_document(event, self.text() != self._shown) and super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.show_text(self._shown)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.stepped.emit(1 if event.key() == Qt.Key.Key_Up else -1)
        super().keyPressEvent(event)

    def _announce(self) -> None:
        if self.text() != self._shown:
            self.entered.emit(self.text().strip())


def is_for_the_document(event: QEvent, typing: bool) -> bool:
    """Whether a text box is about to claim one of the window's shortcuts although nothing is being typed."""
    if typing or event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    return event.key() in WINDOW_KEYS and bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
