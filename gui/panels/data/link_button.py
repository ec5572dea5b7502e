"""A button that looks like a link."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QPushButton,
)

from gui import theme
from gui.widgets import literal


def link_button(text: str) -> QPushButton:
    button = QPushButton(literal(text))
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    theme.style(
        button,
        "QPushButton { border: 0; padding: 0; color: $accent }"
        "QPushButton:hover, QPushButton:focus { text-decoration: underline }",
    )
    return button
