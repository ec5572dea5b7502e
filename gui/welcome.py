"""What the window shows before there are data."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from engine.examples import Example, examples_by_question
from gui import preferences, theme
from gui.controls import Segments
from gui.files import Files
from gui.panels.model.kinds import entry_for
from gui.search.box import SearchBox
from gui.widgets import Label, icon, literal, tooltip

WIDTH = 1060
RECENT_SHOWN = 6
SPACING = theme.SPACING


class Tile(QAbstractButton):
    """A wide button with an icon, a title and a line of explanation."""

    def __init__(self, icon_name: str, title: str, detail: str, clicked: Callable[[], object]) -> None:
        super().__init__()
        self._title, self._detail = title, detail
        self.setText(literal(title))
        self.setIcon(icon(icon_name, "accent"))
        self.setAccessibleDescription(detail)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFixedHeight(2 * self.fontMetrics().height() + 3 * SPACING)
        self.clicked.connect(lambda: clicked())

    def sizeHint(self) -> QSize:
        return QSize(160, self.height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = theme.live_colour
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colour("accent" if self.hasFocus() or self.underMouse() else "line")))
            painter.setBrush(colour("accent_wash" if self.underMouse() else "paper"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            self.icon().paint(painter, 14, (self.height() - 28) // 2, 28, 28)
            middle, left = self.height() // 2, 54
            for text, baseline, tone in (
                (self._title, middle - 4, "ink"),
                (self._detail, middle + 14, "muted"),
            ):
                font = self.font()
                font.setBold(tone == "ink")
                painter.setFont(font)
                painter.setPen(colour(tone))
                room = self.width() - left - SPACING
                painter.drawText(
                    left, baseline, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room)
                )


class Welcome(QScrollArea):
    def __init__(
        self, files: Files, open_file: QAction, paste: QAction, type_in: QAction, search_box: SearchBox
    ) -> None:
        super().__init__()
        self._files, self.search_box = files, search_box
        self._recent = QWidget()
        self._column = QVBoxLayout()
        self._column.setSpacing(SPACING)
        self._column.addLayout(_masthead(search_box))
        self._column.addWidget(_section("Start", _grid(_starts(open_file, paste, type_in), 3)))
        self._column.addWidget(_section("Examples", self._examples()))
        self._column.addWidget(self._recent)
        middle = QWidget()
        middle.setLayout(self._column)
        middle.setMaximumWidth(WIDTH)
        page = QWidget()
        grid = QGridLayout(page)
        grid.addWidget(middle, 1, 1)
        for line, (across, down) in enumerate(((1, 2), (100, 0), (1, 3))):
            grid.setColumnStretch(line, across)
            grid.setRowStretch(line, down)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setBackgroundRole(QPalette.ColorRole.Window)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        files.recent_changed.connect(self._show_recent)
        self._show_recent()

    def _examples(self) -> QWidget:
        """The questions, and beside them the examples of the one that is chosen."""
        groups = {question.value: examples for question, examples in examples_by_question().items()}
        questions, pages = Segments([(text, text, "") for text in groups], per_line=1), QStackedWidget()
        questions.setAccessibleName("Question")
        for button in questions.buttons.values():
            theme.style(button, "QPushButton { text-align: left; padding: 6px 12px }")
        for examples in groups.values():
            pages.addWidget(_grid([self._tile(example) for example in examples], 2))
        questions.show_value(next(iter(groups)))
        questions.chosen.connect(lambda text: pages.setCurrentIndex(list(groups).index(text)))
        both = QWidget()
        row = QHBoxLayout(both)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(SPACING)
        row.addWidget(questions, alignment=Qt.AlignmentFlag.AlignTop)
        row.addWidget(pages, 1)
        return both

    def _tile(self, example: Example) -> Tile:
        kind = entry_for(example.analyses[0].model)
        return Tile(kind.icon, example.title, example.description, partial(self._files.open_example, example))

    def _show_recent(self) -> None:
        tiles = []
        for path in preferences.recent_files()[:RECENT_SHOWN]:
            tiles.append(Tile("history", path.name, str(path.parent), partial(self._files.open_path, path)))
            tiles[-1].setToolTip(tooltip(str(path)))
        old, self._recent = self._recent, _section("Recent", _grid(tiles, 3))
        self._column.replaceWidget(old, self._recent)
        self._recent.setVisible(bool(tiles))
        old.hide()
        old.deleteLater()


def _starts(open_file: QAction, paste: QAction, type_in: QAction) -> list[Tile]:
    keys = QKeySequence(QKeySequence.StandardKey.Paste).toString(QKeySequence.SequenceFormat.NativeText)
    return [
        Tile("folder-open-outline", "Open a file", "Excel, CSV, or drop one here", open_file.trigger),
        Tile("content-paste", "Paste cells", f"Copy them, then press {keys}", paste.trigger),
        Tile("table-edit", "Type a table", "Start from empty cells", type_in.trigger),
    ]


def _masthead(search_box: SearchBox) -> QHBoxLayout:
    mark = QLabel()
    mark.setPixmap(QApplication.windowIcon().pixmap(72, 72))
    words = QVBoxLayout()
    words.setSpacing(0)
    words.addStretch()
    words.addWidget(Label("Fitwright", bold=True, scale=2.2))
    words.addWidget(Label("Open your data, and the first fit is already drawn.", muted=True, scale=1.15))
    words.addStretch()
    row = QHBoxLayout()
    row.addWidget(mark)
    row.addLayout(words, 1)
    row.addWidget(search_box)
    return row


def _section(title: str, content: QWidget) -> QWidget:
    section = QWidget()
    column = QVBoxLayout(section)
    column.setContentsMargins(0, SPACING, 0, 0)
    column.setSpacing(SPACING)
    column.addWidget(Label(title, bold=True, muted=True))
    column.addWidget(content)
    return section


def _grid(tiles: list[Tile], across: int) -> QWidget:
    widget = QWidget()
    grid = QGridLayout(widget)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(SPACING)
    grid.setAlignment(Qt.AlignmentFlag.AlignTop)
    for column in range(across):
        grid.setColumnStretch(column, 1)
    for place, tile in enumerate(tiles):
        grid.addWidget(tile, place // across, place % across)
    return widget
