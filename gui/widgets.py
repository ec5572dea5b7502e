"""Small parts that every panel uses. Qt guesses at markup in text; these keep users' text as it is."""

import html
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import qtawesome
from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QContextMenuEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QPalette,
)
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engine.bidi import in_reading_order, without_marks
from engine.problems import Notice
from gui import theme

Shortcut = QKeySequence.StandardKey | str
SIGN_SIZE = 18


@cache
def _icon_font() -> qtawesome.IconicFont:
    """Left to itself, QtAwesome loads a dozen fonts, and on Windows installs them in the user's profile."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    font, names = (next(folder.glob(f"materialdesignicons6*.{suffix}")).name for suffix in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font, names, str(folder)))


def bring_up(window: QWidget) -> None:
    window.show()
    window.raise_()
    window.activateWindow()


def icon(name: str, colour: str = "ink") -> QIcon:
    """A Material Design icon, such as "content-save-outline", in a colour that follows the theme."""
    tint = theme.live_colour(colour)
    return _icon_font().icon(f"mdi6.{name}", color=tint, color_disabled=theme.live_colour("faint"))


def search_field(placeholder: str) -> QLineEdit:
    """Its clear button comes with the first text, because Qt takes 30 ms to find that icon."""
    field = QLineEdit(placeholderText=placeholder)
    field.textChanged.connect(lambda: field.setClearButtonEnabled(True))
    return field


def tooltip(text: str) -> str:
    """Plain text, made fit for `setToolTip`."""
    return f"<qt>{html.escape(in_reading_order(text)).replace(chr(10), '<br>')}</qt>" if text else ""


def literal(text: str) -> str:
    """Plain text, made fit for a button, tab or menu, where & would mark a shortcut."""
    return in_reading_order(text).replace("&", "&&")


class Label(QLabel):
    """A label that never reads its text as HTML, and keeps right-to-left names in their places."""

    def __init__(
        self, text: str = "", *, wrap: bool = False, muted: bool = False, bold: bool = False, scale: float = 1
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        if muted:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        if bold or scale != 1:
            font = self.font()
            font.setBold(bold)
            font.setPointSizeF(font.pointSizeF() * scale)
            self.setFont(font)

    def setText(self, text: str) -> None:
        super().setText(in_reading_order(text))

    def text(self) -> str:
        return without_marks(super().text())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and self.hasSelectedText():
            self._copy()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """In place of Qt's menu, which would copy the directional marks too."""
        if not self.textInteractionFlags() & Qt.TextInteractionFlag.TextSelectableByMouse:
            event.ignore()
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(action(menu, "Copy", self._copy, "content-copy"))
        menu.popup(event.globalPos())

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(without_marks(self.selectedText()) or self.text())


def action(
    parent: QObject,
    text: str,
    triggered: Callable[[], object],
    icon_name: str = "",
    shortcut: Shortcut = "",
    tip: str = "",
) -> QAction:
    made = QAction(text, parent)
    made.triggered.connect(lambda: triggered())
    if icon_name:
        made.setIcon(icon(icon_name))
    if isinstance(shortcut, QKeySequence.StandardKey):
        on_a_mac = [QKeySequence("Backspace")] if shortcut == QKeySequence.StandardKey.Delete else []
        made.setShortcuts([*QKeySequence.keyBindings(shortcut), *on_a_mac])
    else:
        made.setShortcut(QKeySequence(shortcut))
    made.setToolTip(tooltip(tip))
    return made


def tool_button(icon_name: str, name: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    """A flat button with only an icon; `name` is its tooltip and accessible name."""
    button = QToolButton()
    button.setIcon(icon(icon_name))
    button.setAutoRaise(True)
    button.setToolTip(tooltip(name))
    button.setAccessibleName(name)
    if clicked:
        button.clicked.connect(lambda: clicked())
    return button


class NoticeBar(QWidget):
    """Notices, one under another, each with buttons for its remedies. Hidden while there are none."""

    chosen = Signal(object)  # a Remedy; connect it to `Controller.apply`
    dismissed = Signal()

    def __init__(self, *, dismissible: bool = False) -> None:
        super().__init__()
        self.notices: tuple[Notice, ...] = ()
        self._dismissible = dismissible
        self._rows: list[QWidget] = []
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(theme.SPACING // 2)
        self.setAccessibleName("Notices")
        self.hide()

    def show_notices(self, notices: Sequence[Notice]) -> None:
        if tuple(notices) == self.notices:
            return
        self.notices = tuple(notices)
        for row in self._rows:
            row.hide()
            row.deleteLater()
        self._rows = [_NoticeRow(notice, self, self._dismissible) for notice in notices]
        for index, row in enumerate(self._rows):
            self._layout.insertWidget(index, row)
        self.setVisible(bool(notices))


class _NoticeRow(QWidget):
    def __init__(self, notice: Notice, bar: NoticeBar, dismissible: bool) -> None:
        super().__init__()
        self._notice = notice
        message = Label(notice.message, wrap=True)
        message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(2 * theme.SPACING + SIGN_SIZE, 5, theme.SPACING, 5)
        layout.addWidget(message, 1)
        for remedy in notice.remedies:
            button = QPushButton(literal(remedy.label))
            button.clicked.connect(lambda _=False, remedy=remedy: bar.chosen.emit(remedy))
            layout.addWidget(button)
        if dismissible:
            layout.addWidget(tool_button("close", "Dismiss", bar.dismissed.emit))

    def paintEvent(self, event: QPaintEvent) -> None:
        paint_notice(self, self._notice)


def paint_notice(widget: QWidget, notice: Notice) -> None:
    """The background and the sign that show how grave it is."""
    if notice.code == "refused":
        tone, sign = "error", "alert-circle-outline"
    elif notice.serious:
        tone, sign = "warning", "alert-outline"
    else:
        tone, sign = "accent", "information-outline"
    with QPainter(widget) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.live_colour(f"{tone}_wash"))
        painter.drawRoundedRect(QRectF(widget.rect()), 5, 5)
        icon(sign, tone).paint(
            painter, theme.SPACING, (widget.height() - SIGN_SIZE) // 2, SIGN_SIZE, SIGN_SIZE
        )
