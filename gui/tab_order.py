"""Tab goes through the window as it is read. Qt's own order is that in which the controls were made."""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QWidget,
)

FIELDS = (QLineEdit, QPlainTextEdit, QComboBox, QAbstractSpinBox, QAbstractItemView, QCheckBox)


def move_focus(window: QWidget, forwards: bool) -> bool:
    stops = list(_stops(window))
    if not stops:
        return False
    current = QApplication.focusWidget()
    while current is not None and current not in stops:  # such as a cell's editor
        current = current.parentWidget()
    place = (stops.index(current) + (1 if forwards else -1)) if current is not None else forwards - 1
    reason = Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason
    stops[place % len(stops)].setFocus(reason)
    return True


def focus_first_field(focused: QWidget | None) -> None:
    """Qt gives a new dialog's focus to the control that was made first, which is often its OK button."""
    dialog = focused.window() if focused else None
    if focused is None or not isinstance(dialog, QDialog) or dialog.property("entered"):
        return
    dialog.setProperty("entered", True)
    if isinstance(focused, QPushButton | QScrollArea):
        field = next((each for each in _stops(dialog) if isinstance(each, FIELDS)), focused)
        field.setFocus(Qt.FocusReason.TabFocusReason)


def _stops(parent: QWidget) -> Iterator[QWidget]:
    children = [each for each in parent.children() if isinstance(each, QWidget) and not each.isWindow()]
    for child in sorted(filter(_is_usable, children), key=cmp_to_key(_reading_order)):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.focusProxy() is None:
            yield child
        yield from _stops(child)


def _is_usable(widget: QWidget) -> bool:
    """Of buttons that exclude each other, Tab stops at the chosen one, and the arrows reach the rest."""
    group = widget.group() if isinstance(widget, QAbstractButton) else None
    chosen = group.checkedButton() if group else None
    return widget.isVisible() and widget.isEnabled() and chosen in (None, widget)


def _reading_order(first: QWidget, second: QWidget) -> int:
    one, other = first.geometry(), second.geometry()
    side_by_side = one.top() < other.bottom() and other.top() < one.bottom()
    return one.left() - other.left() if side_by_side else one.top() - other.top()
