"""The interactive plot of any figure. It reports what the user picks, and owns only its zoom."""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import PySide6  # noqa: F401  pyqtgraph uses whichever Qt binding is already imported
from pyqtgraph import GraphicsView
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from engine.arrays import Mask
from engine.report.content import Figure, Legend, MatrixCell, Points
from engine.report.markup import plain
from gui.plotting.background import BackgroundRenderer, RenderRequest
from gui.plotting.drawing import Drawing
from gui.plotting.frame import PlotFrame
from gui.plotting.layout import Panel, PlotLayout, lay_out
from gui.plotting.navigation import Navigator
from gui.plotting.pointing import Editor
from gui.plotting.style import Style
from gui.plotting.viewport import Span
from gui.plotting.zoom_memory import ZoomMemory
from gui.widgets import tooltip

PICK_RADIUS = 9  # how near the pointer must be to a point
LARGE = 20_000  # values; a figure with more is painted off the window's thread


class Plot(GraphicsView):
    picked = Signal(object, bool)  # row positions in any order, and whether they add to the selection
    cell_chosen = Signal(object)  # the `MatrixCell` that was clicked
    part_chosen = Signal(object)  # the `Part` that was double-clicked
    legend_moved = Signal(object)  # the new `Legend`, after a drag
    annotation_moved = Signal(object, float, float)  # the `Part`, and its layer's new x and y (a rule's `at`)
    place_chosen = Signal(object)  # the `Place` clicked after `ask_for_place`, or None if that was given up
    zoom_changed = Signal()
    put_aside = Signal()

    drawing: Drawing | None = None

    def __init__(self, describe: Callable[[Figure, Points, int], str], corner: float = 0) -> None:
        """`describe` words the hover text of a layer's point; `corner` is kept free at the top right."""
        super().__init__(background=None)
        self._describe, self._corner = describe, corner
        self._layout: PlotLayout | None = None
        self._style: Style | None = None  # kept, with the text that it has measured
        self._active = 0  # the panel that the pointer works in
        self._selected: Mask | None = None
        self._zooms = ZoomMemory()
        self._focus_shown = self._over_cell = False
        self._unzoomed_legend: Legend | None = None
        self._pointer = QPointF()
        self._hovered: QPointF | None = None
        self._hover_timer = QTimer(self, singleShot=True, interval=40)
        self._hover_timer.timeout.connect(self._hover)
        self._renderers: list[BackgroundRenderer] = []  # one for each panel of a large figure
        self.navigator = Navigator()
        self.addItem(self.navigator)
        self.navigator.sigRangeChanged.connect(self._follow_zoom)
        self.navigator.clicked.connect(self._pick_nearest)
        self.navigator.boxed.connect(self._pick_within)
        self.editor = Editor(self.viewport(), self._follow_pointer)
        self.editor.changed.connect(self._invalidate)
        self.editor.legend_moved.connect(self.legend_moved)
        self.editor.annotation_moved.connect(self.annotation_moved)
        self.editor.place_chosen.connect(self.place_chosen)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setAcceptDrops(False)  # a file dropped here is for the window

    def show_figure(self, figure: Figure) -> None:
        """A figure comes back as it was last zoomed, unless its axes show something else or a new range."""
        if self.drawing is not None and self.drawing.figure is figure:
            return
        self._remember_zoom()
        self.drawing = drawing = Drawing(figure)
        self._unzoomed_legend = None
        self.editor.drop_preview()
        if spans := self._zooms.recall(drawing):
            self.navigator.show_spans(spans, drawing.home)
        else:
            self.navigator.reset()
        self.setAccessibleName(f"Plot: {plain(figure.title or figure.y.title)}")
        self.setAccessibleDescription(
            f"{plain(figure.y.title)} against {plain(figure.x.title)}. {figure.caption}"
        )
        self._follow_zoom()

    def show_selection(self, selected: Mask | None) -> None:
        """Mark the rows that are True here; the mask ends with a False, for any rows beyond it."""
        if selected is not self._selected:
            self._selected = selected
            self._invalidate()

    def put_away(self) -> None:
        """Let go of the figure, whose arrays may be large."""
        if self.drawing is not None:
            self._remember_zoom()
            self.editor.cancel()
            self.drawing = self._selected = None
            for renderer in self._renderers:
                renderer.forget()
            self._invalidate()
            self.put_aside.emit()

    def ask_for_place(self) -> None:
        """The next click gives a place, and selects nothing. Escape or a click outside the axes gives up."""
        self.editor.ask_for_place()
        self.setFocus()

    def forget_zooms(self) -> None:
        self._zooms.clear()

    def _remember_zoom(self) -> None:
        if self.drawing is not None:
            self._zooms.remember(self.drawing, self.spans if self.navigator.zoomed else None)

    @property
    def spans(self) -> tuple[Span, Span]:
        assert self.drawing is not None
        return self.navigator.spans(self.drawing.home)

    @property
    def rendering(self) -> bool:
        return any(renderer.busy for renderer in self._renderers)

    @property
    def plot_layout(self) -> PlotLayout:
        """It is made when first needed, so that several changes cost one."""
        assert self.drawing is not None
        if self._layout is None:
            style = self._style = self._style or Style.of_screen(self.palette(), self.font())
            outer, stand_ins = QRectF(self.viewport().rect()), self._stand_ins(self.drawing)
            self._layout = lay_out(self.drawing, style, outer, self.spans, self._corner, None, stand_ins)
            self._activate(min(self._active, len(self._layout.panels) - 1))
            self._unzoomed_legend = self.frame.placement
            if self.drawing.size > LARGE:
                for index, (drawing, frame) in enumerate(self._layout.panels):
                    request = RenderRequest(
                        drawing, style, frame.view, self._selected, self.devicePixelRatioF()
                    )
                    self._renderer(index).render(request)
        return self._layout

    @property
    def panel(self) -> Panel:
        return self.plot_layout.panels[self._active]

    @property
    def frame(self) -> PlotFrame:
        return self.panel.frame

    def _stand_ins(self, drawing: Drawing) -> dict[int, Figure]:
        figure = self.editor.preview or drawing.figure
        if drawing.panels:
            return {self._active: figure} if self.editor.preview else {}
        if figure.legend.place == "auto" and self.navigator.zoomed and self._unzoomed_legend:
            figure = replace(figure, legend=self._unzoomed_legend)  # it would jump about during a pan
        return {0: figure}

    def _renderer(self, index: int) -> BackgroundRenderer:
        while len(self._renderers) <= index:
            self._renderers.append(BackgroundRenderer(self))
            self._renderers[-1].rendered.connect(self.viewport().update)
        return self._renderers[index]

    def _activate(self, index: int) -> None:
        self._active = index
        self.navigator.setGeometry(self.frame.view.rect)

    def _follow_pointer(self, event: QMouseEvent) -> PlotFrame | None:
        """The frame that a mouse event is for. A drag stays in the panel where it began."""
        if self.drawing is None:
            return None
        pressed = event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        roaming = event.type() == QEvent.Type.MouseMove and event.buttons() == Qt.MouseButton.NoButton
        if (pressed or roaming) and self.editor.preview is None:
            self._activate(self.plot_layout.index_at(event.position()))
        return self.frame

    def _invalidate(self) -> None:
        self._layout = self._hovered = None
        self.viewport().update()

    def _follow_zoom(self, *_: object) -> None:
        self._invalidate()
        self.zoom_changed.emit()

    # Painting

    def drawBackground(self, painter: QPainter, exposed: QRectF) -> None:
        try:
            self._paint(painter, exposed)
        except Exception as error:  # one that unwinds through Qt's painting ends the process
            sys.excepthook(type(error), error, error.__traceback__)

    def _paint(self, painter: QPainter, exposed: QRectF) -> None:
        painter.fillRect(exposed, self.palette().base())
        if self.drawing is None:
            return
        layout = self.plot_layout
        layout.paint_grid(painter)
        for index, (drawing, frame) in enumerate(layout.panels):
            if self.drawing.size > LARGE:
                self._renderer(index).paint(painter, drawing, frame.view)
            else:
                shown = Drawing(frame.figure) if self.editor.preview else drawing
                shown.paint(painter, frame.style, frame.view, self._selected)
        layout.paint_front(painter)
        if self._focus_shown and self.hasFocus():
            painter.setPen(self.palette().highlight().color())
            painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))
        if self._hovered is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.frame.style.grey(0.7), 1.2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self._hovered, 7, 7)

    def sizeHint(self) -> QSize:
        return self.minimumSize()  # a scrolling page grants every hint, so ask for no more

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._invalidate()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._style = None
            self._invalidate()
        super().changeEvent(event)

    # Picking

    def nearest(self, spot: QPointF) -> tuple[Points, int] | None:
        if self.drawing is None:
            return None
        drawing, frame = self.plot_layout.panels[self.plot_layout.index_at(spot)]
        return drawing.nearest(frame.view, spot, PICK_RADIUS) if frame.view.rect.contains(spot) else None

    def _cell_at(self, spot: QPointF) -> MatrixCell | None:
        if self.drawing is None or not self.drawing.figure.cells or not self.frame.view.rect.contains(spot):
            return None
        return self.drawing.figure.cell_at(*self.frame.scales.place(spot).values)

    def _pick_nearest(self, spot: QPointF, adding: bool) -> None:
        if not adding and (cell := self._cell_at(spot)):
            self.cell_chosen.emit(cell)
        elif self.drawing is not None and self.drawing.selectable:
            found = self.nearest(spot)
            self.picked.emit(found[0].rows_of(np.array(found[1:])) if found else np.empty(0, np.intp), adding)

    def _pick_within(self, box: QRectF, adding: bool) -> None:
        if self.drawing is not None:
            view = self.frame.view
            self.picked.emit(self.panel.drawing.rows_in(view.within(box.intersected(view.rect))), adding)

    def _hover(self) -> None:
        found = self.nearest(self._pointer)
        spot = self.drawing.spot(self.frame.view, *found) if found and self.drawing else None
        cell = self._cell_at(self._pointer)
        if spot == self._hovered and not (cell or self._over_cell):
            return
        if spot != self._hovered:
            self.viewport().update()
        self._hovered, self._over_cell = spot, cell is not None
        text = self._describe(self.drawing.figure, *found) if found and self.drawing else ""
        if cell:
            text = f"{text}\nClick to fit {cell.response} against {cell.predictor}".strip()
        QToolTip.showText(self.mapToGlobal(self._pointer.toPoint()), tooltip(text), self)

    # Events

    def event(self, event: QEvent) -> bool:
        escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if escape and event.type() == QEvent.Type.ShortcutOverride and self.editor.active:
            event.accept()  # before the window's own use of the key
            return True
        return bool(super().event(event))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._focus_shown = event.reason() in (
            Qt.FocusReason.TabFocusReason,
            Qt.FocusReason.BacktabFocusReason,
        )
        super().focusInEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # The menu takes the right button's release, and pyqtgraph would think that it is still down.
        if event.button() != Qt.MouseButton.RightButton:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._pointer = event.position() if event.buttons() == Qt.MouseButton.NoButton else QPointF()
        self._hover_timer.start()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._pointer = QPointF()
        self._hover_timer.start()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.drawing is None:
            return
        part = self.plot_layout.part_at(event.position())
        if part.kind == "background" and self.navigator.zoomed:
            self.navigator.reset()
        else:
            self.part_chosen.emit(part)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """On a page that scrolls the wheel is the page's, unless Ctrl is held."""
        page = self.parentWidget()
        while page is not None and not isinstance(page, QAbstractScrollArea):
            page = page.parentWidget()
        scrolls = page is not None and page.verticalScrollBar().maximum() > 0
        if scrolls and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape and self.editor.active:
            self.editor.cancel()
        elif not self.navigator.follow_key(key):
            event.ignore()
