"""The built-in help, which shows the Markdown pages of the manual."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QListWidget, QTextBrowser, QVBoxLayout, QWidget

import resources
from gui import theme
from gui.widgets import action

FIRST_PAGE = "index.md"
MARGIN = 3 * theme.SPACING


def manual_pages() -> list[Path]:
    """The pages, in the order in which the first one links to them."""
    installed = resources.FOLDER / "help"  # a checkout has them in docs instead
    folder = installed if installed.is_dir() else resources.FOLDER.parent / "docs"
    linked = re.findall(r"\]\(([\w-]+\.md)\)", (folder / FIRST_PAGE).read_text("utf-8"))
    return [folder / name for name in dict.fromkeys([FIRST_PAGE, *linked])]


class HelpWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._texts = {page: page.read_text("utf-8") for page in manual_pages()}
        self.search = QLineEdit(placeholderText="Search the help", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the help")
        self.topics = QListWidget()
        self.topics.setWordWrap(True)
        self.topics.setSpacing(3)
        self.topics.setAccessibleName("Topics")
        self.topics.addItems([text.partition("\n")[0].lstrip("# ") for text in self._texts.values()])
        self.page = _HelpBrowser()
        side = QVBoxLayout()
        for widget in (self.search, self.topics):
            widget.setFixedWidth(240)
            side.addWidget(widget)
        layout = QHBoxLayout(self)
        layout.addLayout(side)
        layout.addWidget(self.page, 1)
        self.setWindowTitle("Fitwright Help")
        self.resize(1060, 660)
        self.addAction(action(self, "Close", self.close, shortcut="Esc"))
        self.addAction(action(self, "Search", self.search.setFocus, shortcut="Ctrl+F"))
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(lambda: self.page.find(self.search.text()))
        self.topics.currentRowChanged.connect(self._turn_to)
        self.page.anchorClicked.connect(self._follow)
        self.topics.setCurrentRow(0)

    def show_topic(self, name: str, heading: str = "") -> None:
        """Turn to the page whose file has this name, if there is one."""
        for row, page in enumerate(self._texts):
            if page.stem == name:
                self.search.clear()
                self.topics.setCurrentRow(row)
        if heading:
            self.page.scroll_to_heading(heading)

    def _turn_to(self, row: int) -> None:
        if row >= 0:
            self.page.show_page(*list(self._texts.items())[row])
            self.page.find(self.search.text())

    def _filter(self, words: str) -> None:
        found = [words.casefold() in text.casefold() for text in self._texts.values()]
        for row, matches in enumerate(found):
            self.topics.setRowHidden(row, not matches)
        if any(found) and not found[self.topics.currentRow()]:
            self.topics.setCurrentRow(found.index(True))
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.find(words)

    def _follow(self, link: QUrl) -> None:
        if not link.isRelative():
            QDesktopServices.openUrl(link)
            return
        self.show_topic(Path(link.path()).stem, link.fragment())


class _HelpBrowser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._folder = Path()
        self.setAccessibleName("Help page")
        self.setFrameShape(QFrame.Shape.NoFrame)

    def show_page(self, path: Path, text: str) -> None:
        self._folder = path.parent
        document = self.document()
        self.setSearchPaths([str(path.parent)])
        document.setMarkdown(text, QTextDocument.MarkdownFeature.MarkdownDialectGitHub)
        document.setDocumentMargin(MARGIN)
        for block in self._blocks():
            _space_out(block)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _rule(frame)
        self._fit_pictures()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def scroll_to_heading(self, anchor: str) -> None:
        def letters(text: str) -> str:
            return "".join(filter(str.isalnum, text.casefold()))

        for block in self._blocks():
            if block.blockFormat().headingLevel() and letters(block.text()) == letters(anchor):
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_pictures()

    def _blocks(self) -> list[QTextBlock]:
        return [self.document().findBlockByNumber(number) for number in range(self.document().blockCount())]

    def _fit_pictures(self) -> None:
        """Narrow each picture to the page."""
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 2 * MARGIN
        cursor = QTextCursor(self.document())
        while not (cursor := self.document().find("\N{OBJECT REPLACEMENT CHARACTER}", cursor)).isNull():
            picture = cursor.charFormat().toImageFormat()
            if picture.isValid():
                image = QImage(self._folder / picture.name())
                picture.setWidth(width := max(min(room, image.width()), 1))
                pixels = round(width * self.devicePixelRatioF())  # Qt's own scaling would be jagged
                smooth = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
                self.document().addResource(
                    QTextDocument.ResourceType.ImageResource, QUrl(picture.name()), smooth
                )
                cursor.setCharFormat(picture)


def _space_out(block: QTextBlock) -> None:
    layout = block.blockFormat()
    if layout.headingLevel():
        layout.setTopMargin(MARGIN if block.blockNumber() else 0)
        layout.setBottomMargin(theme.SPACING)
    layout.setNonBreakableLines(False)
    QTextCursor(block).setBlockFormat(layout)


def _rule(table: QTextTable) -> None:
    layout = table.format()
    layout.setBorderCollapse(True)
    layout.setBorder(1)
    layout.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    layout.setBorderBrush(theme.live_colour("line"))
    layout.setCellPadding(5)
    layout.setTopMargin(theme.SPACING)
    layout.setBottomMargin(theme.SPACING)
    table.setFormat(layout)
