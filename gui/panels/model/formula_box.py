"""The formula, for those who would rather type."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QResizeEvent, QTextCharFormat
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QTextEdit, QVBoxLayout, QWidget

from engine.problems import Refusal
from gui import theme
from gui.controls import is_for_the_document
from gui.widgets import Label

MOST_LINES = 12


class FormulaBox(QWidget):
    """Text that `check` refuses stays in the box with its mistake marked, and the model is left alone.

    With `goes_on`, the text may have several lines. Shift+Enter starts another, and so does Enter after
    text that is refused, if `goes_on` says that it may only be incomplete.
    """

    entered = Signal(str)

    def __init__(self, check: Callable[[str], object], goes_on: Callable[[str], bool] | None = None) -> None:
        super().__init__()
        self._check, self._goes_on = check, goes_on
        self.editor = _Editor(multiline=goes_on is not None)
        self.editor.setAccessibleName("Formula")
        self.remark = Label(wrap=True)
        theme.style(self.remark, "QLabel { color: $muted } QLabel[mistake=true] { color: $error }")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(theme.SPACING // 2)
        layout.addWidget(self.editor)
        layout.addWidget(self.remark)
        self.setFocusProxy(self.editor)
        self.editor.textChanged.connect(self._follow_typing)
        self.editor.finished.connect(self._enter)

    def show_formula(self, formula: str) -> None:
        self.editor.show_text(formula)
        self._follow_typing()

    def discard_typing(self) -> None:
        self.show_formula(self.editor.shown)

    def _follow_typing(self) -> None:
        self._say("Press Enter to fit it." if self.editor.typing else "", mistake=False)
        self.editor.setExtraSelections([])

    def _enter(self, by_key: bool) -> None:
        if not self.editor.typing:
            return
        text = self.editor.text
        try:
            self._check(text)
        except Refusal as refusal:
            last_line = by_key and self.editor.textCursor().atEnd() and not text.endswith("\n")
            goes_on = last_line and self._goes_on is not None and self._goes_on(text)
            if goes_on:
                self.editor.insertPlainText("\n")
            self._say(refusal.message, mistake=not goes_on)
            if refusal.span and not goes_on:
                self.editor.underline(*refusal.span)
        else:
            self.show_formula(text.strip())
            self.entered.emit(text.strip())

    def _say(self, text: str, mistake: bool) -> None:
        self.remark.setText(text)
        self.remark.setVisible(bool(text))
        self.remark.setProperty("mistake", mistake)
        self.remark.style().polish(self.remark)
        self._fit_remark()

    def hasHeightForWidth(self) -> bool:
        """Or the panel would give every row its preferred height, and push this one out of view."""
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_remark()

    def _fit_remark(self) -> None:
        self.remark.setMinimumHeight(0)  # which its height for a width would otherwise include
        self.remark.setFixedHeight(max(self.remark.heightForWidth(self.width()), 0))


class _Editor(QPlainTextEdit):
    """Text that wraps, in a box that grows with it."""

    finished = Signal(bool)  # by a key, rather than by leaving

    def __init__(self, multiline: bool) -> None:
        super().__init__(tabChangesFocus=True)
        self.shown, self._multiline = "", multiline
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)  # it would change the wrapping
        self.textChanged.connect(self._fit_height)

    @property
    def text(self) -> str:
        return self.toPlainText() if self._multiline else self.toPlainText().replace("\n", " ")

    @property
    def typing(self) -> bool:
        return self.toPlainText() != self.shown

    def show_text(self, text: str) -> None:
        if text != self.toPlainText():
            self.setPlainText(text)
        self.shown = self.toPlainText()

    def underline(self, start: int, end: int) -> None:
        last = self.document().characterCount() - 1
        cursor = self.textCursor()
        cursor.setPosition(max(min(start, last - 1), 0))
        cursor.setPosition(min(max(end, start + 1), last), cursor.MoveMode.KeepAnchor)
        look = QTextCharFormat()
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        look.setUnderlineColor(theme.live_colour("error"))
        look.setBackground(theme.live_colour("error_wash"))
        mark = QTextEdit.ExtraSelection()
        mark.cursor, mark.format = cursor, look
        self.setExtraSelections([mark])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def _fit_height(self) -> None:
        for number in range(min(self.blockCount(), MOST_LINES)):  # text is only laid out when somebody asks
            self.blockBoundingRect(self.document().findBlockByNumber(number))
        lines = min(max(self.document().lineCount(), 1), MOST_LINES)
        edges = round(2 * self.document().documentMargin()) + 2 * self.frameWidth() + 2
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + edges)

    def event(self, event: QEvent) -> bool:
        asks = event.type() == QEvent.Type.ShortcutOverride
        return not (asks and is_for_the_document(event, self.typing)) and super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and self._multiline and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif enter:
            self.finished.emit(True)
        elif event.key() == Qt.Key.Key_Escape:
            self.show_text(self.shown)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.finished.emit(False)
