"""The formula, for those who would rather type."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QResizeEvent, QTextCharFormat
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QTextEdit, QVBoxLayout, QWidget

from engine.problems import Refusal
from gui import theme
from gui.controls import is_for_the_document
from gui.widgets import Label

MOST_LINES = 6


class FormulaBox(QWidget):
    """Text that `check` refuses stays in the box with its mistake marked, and the model is left alone."""

    entered = Signal(str)

    def __init__(self, check: Callable[[str], object]) -> None:
        super().__init__()
        self._check = check
        self.editor = _Editor()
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

    def _enter(self) -> None:
        if not self.editor.typing:
            return
        text = self.editor.toPlainText().replace("\n", " ")
        try:
            self._check(text)
        except Refusal as refusal:
            self._say(refusal.message, mistake=True)
            if refusal.span:
                self.editor.underline(*refusal.span)
        else:
            self.show_formula(text.strip())
            self.entered.emit(text.strip())

    def _say(self, text: str, mistake: bool) -> None:
        self.remark.setText(text)
        self.remark.setVisible(bool(text))
        self.remark.setProperty("mistake", mistake)
        self.remark.style().polish(self.remark)


class _Editor(QPlainTextEdit):
    """One line of text that wraps, in a box that grows with it."""

    finished = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.shown = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)  # it would change the wrapping
        self.textChanged.connect(self._fit_height)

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
        self.blockBoundingRect(self.document().firstBlock())  # text is only laid out when somebody asks
        lines = min(max(self.document().lineCount(), 1), MOST_LINES)
        edges = round(2 * self.document().documentMargin()) + 2 * self.frameWidth() + 2
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + edges)

    def event(self, event: QEvent) -> bool:
        asks = event.type() == QEvent.Type.ShortcutOverride
        return not (asks and is_for_the_document(event, self.typing)) and super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finished.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.show_text(self.shown)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.finished.emit()
