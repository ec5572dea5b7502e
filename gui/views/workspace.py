"""The six tabs and the page under them, kept in step with the controller's results."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from engine.report.content import OVERVIEWS, TABS, NewRows, Page, tab_of
from gui import theme
from gui.controller import Controller
from gui.views.controls import ControlStrip
from gui.views.figures import FigureView
from gui.views.grids import GridView
from gui.views.new_rows import NewRowsEditor
from gui.views.page import GAP, BlocksView
from gui.views.tabs import TabRow, table_tabs
from gui.views.texts import UNLIMITED
from gui.views.warnings import FoldingNotices
from gui.widgets import Label, NoticeBar

MARGIN = 12
DIM_DELAY_MS = 150  # a refit quicker than this replaces the page without dimming it first
BLANK = Page(())
WARNINGS_HEIGHTS = 30, 112  # the least and the most that they take while folded
ABOVE_PLOT = 100  # the height of a row of controls, a line of equation and their gaps


class StaleOverlay(QWidget):
    """Fades a result that no longer belongs to the model, and keeps the mouse off it."""

    def __init__(self, over: QWidget) -> None:
        super().__init__(over)
        over.installEventFilter(self)
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        wash = QColor(theme.current().paper)
        wash.setAlphaF(0.72)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), wash)


class Workspace(QWidget):
    page_changed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._page, self._view = BLANK, ""
        self._dim_timer = QTimer(self, singleShot=True, interval=DIM_DELAY_MS)
        self._dim_timer.timeout.connect(self._dim)
        self._header = TabRow("Views", TABS, 8)
        self.tabs = self._header.bar
        self.table_tabs = table_tabs()  # above a view of the table, which takes the model's room
        self.table_tabs.hide()
        self.status = Label()
        self.controls = ControlStrip(controller)
        self.refusal, self.warnings, self.remarks = (
            NoticeBar(),
            FoldingNotices(WARNINGS_HEIGHTS[1]),
            NoticeBar(),
        )
        self.new_rows = NewRowsEditor(controller)
        self.blocks = BlocksView(controller)
        self._lay_out()
        for bar in (self.refusal, self.warnings, self.remarks):
            bar.chosen.connect(controller.apply)
        self._header.chosen.connect(self._choose_tab)
        controller.document_replaced.connect(self._forget)
        controller.results.changed.connect(self._follow)
        self._follow()

    def _lay_out(self) -> None:
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._header.row.addWidget(self.status, 1)
        result = QWidget()
        self._result_layout = _column(result, self.warnings, self.blocks, self.remarks)
        self._result_layout.addStretch()
        self.overlay = StaleOverlay(result)
        sheet = QWidget()
        sheet.setBackgroundRole(QPalette.ColorRole.Base)
        layout = _column(sheet, self.controls, self.refusal, self.new_rows, result)
        layout.setContentsMargins(MARGIN, GAP, MARGIN, GAP)
        layout.setStretchFactor(result, 1)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setAccessibleName("Page")
        self.scroller.setFrameShape(QScrollArea.Shape.NoFrame)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setWidget(sheet)
        sheet.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.scroller.installEventFilter(self)
        _column(self, self._header, self.table_tabs, self.scroller).setSpacing(0)

    @property
    def current(self) -> bool:
        """Whether the page in view is presented as the model's result."""
        return self.overlay.isHidden() and self._page is not BLANK

    @property
    def figures(self) -> list[FigureView]:
        return [view for view in self.blocks.views if isinstance(view, FigureView)]

    @property
    def grids(self) -> list[GridView]:
        return [view for view in self.blocks.views if isinstance(view, GridView)]

    def reset_zoom(self) -> None:
        for view in self.figures:
            view.plot.navigator.reset()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._limit_warnings()
            self.blocks.fit(self._room())
        return False

    def _limit_warnings(self) -> None:
        """To what is left when the plot has half the window. Summary has no plot, and spells them all out."""
        least, most = WARNINGS_HEIGHTS
        spare = self.scroller.height() - self.window().height() // 2 - ABOVE_PLOT
        self.warnings.limit_height(UNLIMITED if self._view == "summary" else min(max(spare, least), most))

    def _room(self) -> QSize:
        """Less the scroll bar, whether or not it shows, so that its coming cannot change the columns."""
        return self.scroller.size() - QSize(
            2 * MARGIN + self.scroller.verticalScrollBar().sizeHint().width(), 0
        )

    def _choose_tab(self, tab: str) -> None:
        document = self._controller.document
        if document is not None and tab_of(document.view) != tab:
            self._controller.open_tab(tab)

    def _forget(self) -> None:
        self._show_page(BLANK, "")
        self.blocks.forget_figures()

    def _follow(self) -> None:
        results, document = self._controller.results, self._controller.document
        if document is None:
            return
        shown = results.shown
        fresh = shown is not None and not results.stale
        view = shown.view if shown is not None and fresh else document.view
        tab = tab_of(view)
        self._header.show_tab(tab)
        self.table_tabs.show_tab(tab)
        self.table_tabs.setVisible(tab in OVERVIEWS)
        if shown is not None and fresh:
            self._dim_timer.stop()
            self.refusal.show_notices(())
            self._show_page(shown.page, view)
            self.overlay.hide()
            self.status.setText(f"{shown.page.pending}…" if shown.page.pending else "")
            self.page_changed.emit()
        elif results.refusal is not None:
            self._dim_timer.stop()
            if shown is None or tab_of(shown.view) != tab or shown.page is not self._page:
                self._show_page(BLANK, view)  # another tab's page would only puzzle
            self._dim()
            self.scroller.verticalScrollBar().setValue(0)
        elif not self._dim_timer.isActive():
            self._dim_timer.start()

    def _dim(self) -> None:
        refusal = self._controller.results.refusal
        self.refusal.show_notices([refusal.notice()] if refusal else ())
        self.status.setText(
            "Working…" if not refusal else "" if self._page is BLANK else "Earlier result, faded"
        )
        self.overlay.show()
        self.overlay.raise_()
        self.page_changed.emit()

    def _show_page(self, page: Page, view: str) -> None:
        shown = self._controller.results.shown
        titles = shown.views if shown else {}
        siblings = tuple((each, title) for each, title in titles.items() if tab_of(each) == tab_of(view))
        if view != self._view:
            self.scroller.verticalScrollBar().setValue(0)
        self._page, self._view = page, view
        self.controls.show_controls(siblings, view, [c for c in page.controls if not isinstance(c, NewRows)])
        self.new_rows.show_control(next((c for c in page.controls if isinstance(c, NewRows)), None))
        # What casts doubt on a result comes before it, where no scrolling can hide it.
        serious = [notice for notice in page.notices if notice.serious]
        self._limit_warnings()
        self.warnings.show_notices(serious)
        self.remarks.show_notices([notice for notice in page.notices if not notice.serious])
        self.blocks.show_blocks(page.blocks, self._room())
        self._result_layout.setStretchFactor(self.blocks, int(self.blocks.stretches))


def _column(parent: QWidget, *widgets: QWidget) -> QVBoxLayout:
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(GAP)
    for widget in widgets:
        layout.addWidget(widget)
    return layout
