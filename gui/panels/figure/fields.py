"""The inspector's own controls: text with markup, typed values and colours."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QColorDialog,
    QGridLayout,
    QMenu,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from engine.problems import Refusal
from engine.report.content import Colour
from engine.report.markup import SYMBOLS
from engine.table.table import Column, Kind
from engine.wording import quoted
from gui.controls import ChoiceBox, TextBox
from gui.panels.figure.section import flat_button
from gui.plotting.style import ON_LIGHT, Style
from gui.widgets import icon, tool_button

SWATCH = 16
CHARACTERS_PER_LINE = 12
COLOURS_PER_LINE = 7


class MarkupBox(TextBox):
    """Text with a button for subscripts, superscripts, italics and Greek."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder)
        self.button = QAction(icon("omega", "muted"), "Subscripts, superscripts and Greek", self)
        self.button.triggered.connect(self._drop_menu)
        self.addAction(self.button, TextBox.ActionPosition.TrailingPosition)

    def _drop_menu(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, sign, opening in (
            ("Subscript", "format-subscript", "_{"),
            ("Superscript", "format-superscript", "^{"),
            ("Italic", "format-italic", "\\it{"),
        ):
            menu.addAction(icon(sign), text, partial(self._enclose, opening))
        menu.addSeparator()
        characters = QWidgetAction(menu)
        characters.setDefaultWidget(self._characters(menu))
        menu.addAction(characters)
        corner = self.mapToGlobal(self.rect().bottomRight())
        corner.setX(corner.x() - menu.sizeHint().width())
        menu.popup(corner)

    def _characters(self, menu: QMenu) -> QWidget:
        holder = QWidget()
        grid = QGridLayout(holder)
        grid.setContentsMargins(4, 4, 4, 4)
        grid.setSpacing(0)
        characters = sorted(SYMBOLS.values(), key=lambda each: (not each.islower(), not each.isupper()))
        for place, character in enumerate(characters):
            button = flat_button(character, partial(self._put, character))
            button.clicked.connect(menu.close)
            grid.addWidget(button, *divmod(place, CHARACTERS_PER_LINE))
        return holder

    def _enclose(self, opening: str) -> None:
        if self.hasSelectedText():
            self._put(f"{opening}{self.selectedText()}}}")
        else:  # the cursor waits between the braces
            self.insert(opening + "}")
            self.cursorBackward(False)
            self.setFocus()

    def _put(self, text: str) -> None:
        self.insert(text)
        self.setFocus()
        self.editingFinished.emit()


class PointsBox(ChoiceBox):
    """A size or width in points, or None for the usual one."""

    def __init__(self, name: str, sizes: Sequence[float], chosen: Callable[[float | None], object]) -> None:
        super().__init__()
        self._sizes, self._usual = sizes, f"Auto {name.split()[-1]}"
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.chosen.connect(lambda value: chosen(value and float(value)))

    def show_points(self, size: float | None) -> None:
        options = [(f"{each:g}", f"{each:g} pt") for each in self._sizes]
        self.show_options([(None, self._usual), *options], None if size is None else f"{size:g}")


class Swatches(QWidget):
    """The palette, black and grey, and a button for any other colour."""

    chosen = Signal(object)  # a `Colour`

    def __init__(self) -> None:
        super().__init__()
        self._colour: Colour = 0
        self.buttons: dict[Colour, QToolButton] = {}
        names: dict[Colour, str] = {index: f"Colour {index + 1}" for index in range(len(ON_LIGHT))}
        for colour, name in (names | {"ink": "Black", "muted": "Grey"}).items():
            button = self.buttons[colour] = tool_button("circle", name, partial(self.chosen.emit, colour))
            button.setCheckable(True)
        self.other = tool_button("eyedropper-variant", "Another colour", self._ask)
        self.other.setCheckable(True)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        for place, button in enumerate([*self.buttons.values(), self.other]):
            button.setIconSize(QSize(SWATCH, SWATCH))
            line, column = divmod(place, COLOURS_PER_LINE + 1)
            grid.addWidget(button, line, column)

    def show_colour(self, colour: Colour | None) -> None:
        self._colour = 0 if colour is None else colour
        for known, button in self.buttons.items():
            button.setIcon(swatch(self, known))
            button.setChecked(known == colour)
        self.other.setChecked(isinstance(colour, str) and colour not in self.buttons)

    def _ask(self) -> None:
        self.other.toggle()  # only a colour that is chosen presses it
        dialog = QColorDialog(_shade(self, self._colour), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self.chosen.emit(colour.name()))
        dialog.open()


def _shade(widget: QWidget, colour: Colour) -> QColor:
    return Style.of_screen(QApplication.palette(), widget.font()).colour(colour)


def swatch(widget: QWidget, colour: Colour) -> QIcon:
    picture = QPixmap(2 * SWATCH, 2 * SWATCH)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_shade(widget, colour))
        painter.drawEllipse(QPointF(SWATCH, SWATCH), SWATCH - 2, SWATCH - 2)
    made = QIcon(picture)
    made.addPixmap(picture, QIcon.Mode.Selected)  # which Qt would tint
    return made


def read_value(text: str, kind: Kind = "number") -> float:
    from engine.report.held_values import typed_value

    value = typed_value(Column("", kind if kind == "date" else "number", np.empty(0)), text)
    if not abs(value) < 1e300:
        form = "a date such as 2024-12-31" if kind == "date" else "a number such as 1250.5"
        raise Refusal(f"This needs {form}, not {quoted(text)}.")
    return value


def spell_value(value: float | None, kind: Kind = "number") -> str:
    if value is None:
        return ""
    return Column("", kind, np.empty(0)).spell(value) if kind == "date" else f"{value:.12g}"
