"""What the tools' windows share: inputs on the left, and the engine's page for them on the right."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QSize, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from engine.document import Analysis, Document, Setting
from engine.models.spec import Model
from engine.problems import Refusal
from engine.report.content import FitText, Page
from engine.report.styling import styled_page
from engine.simulation.inputs import InputGroup
from engine.table.dataset import Dataset
from engine.table.table import Table
from gui import theme
from gui.controller import Controller
from gui.panels.figure.inspector import InspectorStack
from gui.status_bar import StatusBar
from gui.tools.inputs import InputsForm
from gui.views.page import GAP, BlocksView
from gui.views.workspace import MARGIN, StaleOverlay
from gui.widgets import NoticeBar, icon, tooltip

INPUTS_WIDTH = 300
SIZE = QSize(1080, 660)


class ToolController(Controller):
    """Keeps a tool's settings in a document of their own, so that it cannot touch the user's work."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document = Document(Dataset.from_table("", Table((), 0)), (Analysis("", Model(formula="")),))

    def set_document(self, document: Document) -> None:
        self.document = document
        self.document_changed.emit()


class ToolDialog(QDialog):
    def __init__(self, window: QWidget, main: Controller, title: str) -> None:
        super().__init__(window)
        self.main, self.controller = main, ToolController(self)
        self.inputs, self.notices, self.blocks = InputsForm(), NoticeBar(), BlocksView(self.controller)
        self.status = StatusBar(self.controller)
        self.side = InspectorStack(self.controller, _scrolling(self.inputs), "Back to the inputs")
        self._page = Page(())  # before the user's styles
        self._settings: Mapping[str, Setting] | None = None  # that it was asked for with
        self.top, self._buttons = QHBoxLayout(), QHBoxLayout()
        self.setWindowTitle(title)
        self._lay_out()
        self.resize(SIZE.boundedTo(window.screen().availableSize()))
        self.inputs.changed.connect(lambda key, value: self.controller.set_setting("", key, value))
        self.controller.document_changed.connect(self._follow)
        self.controller.messages_changed.connect(lambda: self.notices.show_notices(self.controller.messages))
        self.controller.crashed.connect(main.crashed)
        self.destroyed.connect(self.controller.worker.stop)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.controller.worker.stop)

    @property
    def settings(self) -> Mapping[str, Setting]:
        assert self.controller.document is not None
        return self.controller.document.analysis.settings

    def groups(self) -> Sequence[InputGroup]:
        raise NotImplementedError

    def page_maker(self) -> Callable[[], Page]:
        """It runs on the worker."""
        raise NotImplementedError

    def add_button(self, text: str, icon_name: str, tip: str, clicked: Callable[[], object]) -> QPushButton:
        button = QPushButton(icon(icon_name), text, autoDefault=False)
        button.setToolTip(tooltip(tip))
        button.clicked.connect(lambda: clicked())
        self._buttons.insertWidget(self._buttons.count() - 1, button)
        return button

    def open_in_window(self, make: Callable[[], Document]) -> None:
        """Begin new work in the main window. It can be made again from its seed, so it counts as saved."""

        def begin(document: Document) -> None:
            self.hide()
            self.main.open(document)

        self.controller.run("open", make, begin, label="Drawing the rows")

    def _follow(self) -> None:
        if self.settings is self._settings:  # only a style has changed
            self._draw()
        else:
            self.refresh()

    def refresh(self) -> None:
        self._settings = self.settings
        self.inputs.show_groups(self.groups())
        self.controller.run(
            "page",
            self.page_maker(),
            self._show_page,
            label="Working",
            refused=self._show_refusal,
            cancelled=lambda: self._show_refusal(Refusal("Cancelled. Change an input to start again.")),
        )

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.controller.worker.drop("page", "open")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # which only enters a value
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.blocks.fit(self._room())
        return False

    def _lay_out(self) -> None:
        sheet = QWidget()
        sheet.setBackgroundRole(QPalette.ColorRole.Base)
        sheet.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        column = QVBoxLayout(sheet)
        column.setContentsMargins(MARGIN, GAP, MARGIN, GAP)
        column.addLayout(self.top)
        column.addWidget(self.notices)
        column.addWidget(self.blocks, 1)
        self.overlay = StaleOverlay(self.blocks)
        self._scroller = _scrolling(sheet)
        self._scroller.installEventFilter(self)
        self.side.setFixedWidth(INPUTS_WIDTH)
        body = QHBoxLayout()
        body.addWidget(self.side)
        body.addWidget(self._scroller, 1)
        close = QPushButton("Close", autoDefault=False)
        close.clicked.connect(self.reject)
        self._buttons.setContentsMargins(*[theme.SPACING] * 4)
        self._buttons.setSpacing(theme.SPACING)
        self._buttons.addWidget(self.status, 1)
        self._buttons.addWidget(close)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(body, 1)
        layout.addLayout(self._buttons)

    def _room(self) -> QSize:
        """Somewhat less than there is, since the figures are to share it with the text without scrolling."""
        size, bar = self._scroller.size(), self._scroller.verticalScrollBar().sizeHint().width()
        return QSize(size.width() - 2 * MARGIN - bar, min(size.height() // 2, 320))

    def _show_page(self, page: Page) -> None:
        self.controller.report(*page.notices)
        self._page = page
        self._draw()
        self.overlay.hide()

    def _draw(self) -> None:
        assert self.controller.document is not None
        styled = styled_page(self._page, self.controller.document.analysis.styles, FitText())
        self.blocks.show_blocks(styled.blocks, self._room())
        self.side.show_page(self._page, FitText())

    def _show_refusal(self, refusal: Refusal) -> None:
        self.controller.report(Refusal(refusal.message))  # a remedy would be for the user's own models
        self.overlay.show()
        self.overlay.raise_()


def _scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(widget)
    return area
