"""What the user has typed but not yet entered."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QWidget
from shiboken6 import isValid


def commit_input(within: QObject | None) -> None:
    """Enter what is being typed in this widget's window. Every field does that when it loses the focus."""
    field = _focus(within)
    if field is None or not field.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled):
        return
    successor = _editing_view(field) or field  # a cell's editor closes
    QApplication.inputMethod().commit()
    if field.hasFocus():
        field.clearFocus()
    else:  # the window is not the active one
        QApplication.sendEvent(field, QFocusEvent(QEvent.Type.FocusOut))
    if isValid(successor):
        successor.setFocus()


def cell_editor(within: QObject | None) -> QWidget | None:
    """The editor of a table's cell, if one is open."""
    field = _focus(within)
    return field if field is not None and _editing_view(field) else None


def _focus(within: QObject | None) -> QWidget | None:
    return within.window().focusWidget() if isinstance(within, QWidget) else None


def _editing_view(field: QWidget) -> QAbstractItemView | None:
    view = field.parentWidget()
    while view is not None and not isinstance(view, QAbstractItemView):
        view = view.parentWidget()
    return view if view is not None and view.state() == QAbstractItemView.State.EditingState else None
