"""The interactive plot of any figure. It reports what the user picks, and owns only its zoom."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import PySide6  # noqa: F401  pyqtgraph uses whichever Qt binding is already imported
from pyqtgraph import GraphicsView
from PySide6.QtCore import QEvent, QMarginsF, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterStateGuard,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from engine.arrays import Mask
from engine.report.content import Figure, Legend, Points
from engine.report.markup import plain
from gui.plotting.background import BackgroundRenderer, RenderRequest, with_rim
from gui.plotting.drawing import Drawing
from gui.plotting.frame import PlotFrame
from gui.plotting.navigation import Navigator
from gui.plotting.pointing import Editor, part_at
from gui.plotting.style import Style
from gui.plotting.viewport import Span
from gui.widgets import tooltip

Key = Qt.Key
REACH = 9  # how near the pointer must be to a point
LARGE = 20_000  # values; a figure with more is painted off the window's thread
_PANS = {
    Key.Key_Left: (-0.1, 0.0),
    Key.Key_Right: (0.1, 0.0),
    Key.Key_Up: (0.0, 0.1),
    Key.Key_Down: (0.0, -0.1),
}
_ZOOMS = {Key.Key_Plus: 0.8, Key.Key_Equal: 0.8, Key.Key_Minus: 1.25}


class _Zoom(NamedTuple):
    titles: tuple[str, str]
    typed: tuple[float | None, ...]
    home: tuple[Span, Span]
    spans: tuple[Span, Span]


class Plot(GraphicsView):
    picked = Signal(object, bool)  # row positions in any order, and whether they add to the selection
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
        self._frame: PlotFrame | None = None
        self._selected: Mask | None = None
        self._zooms: dict[tuple[object, ...], _Zoom] = {}
        self._focus_shown = False
        self._unzoomed_legend: Legend | None = None
        self._margins = QMarginsF()
        self._pointer = QPointF()
        self._hovered: QPointF | None = None
        self._hover_timer = QTimer(self, singleShot=True, interval=40)
        self._hover_timer.timeout.connect(self._hover)
        self.renderer = BackgroundRenderer(self)
        self.renderer.rendered.connect(self.viewport().update)
        self.navigator = Navigator()
        self.addItem(self.navigator)
        self.navigator.sigRangeChanged.connect(self._follow_zoom)
        self.navigator.clicked.connect(self._pick_nearest)
        self.navigator.boxed.connect(self._pick_within)
        self.editor = Editor(self.viewport(), lambda: self.frame if self.drawing else None)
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
        zoom = self._zooms.get(_identity(figure))
        if (
            zoom
            and zoom.typed == _typed(figure)
            and (zoom.titles == _titles(figure) or zoom.home == drawing.home)
        ):
            self.navigator.show_spans(zoom.spans, drawing.home)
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
            self.renderer.forget()
            self._invalidate()
            self.put_aside.emit()

    def ask_for_place(self) -> None:
        """The next click gives a place, and selects nothing. Escape or a click outside the axes gives up."""
        self.editor.ask_for_place()
        self.setFocus()

    def own_margins(self) -> QMarginsF:
        """The room that this plot's titles and labels need around its axes."""
        return self.frame.own_margins

    def share_margins(self, margins: QMarginsF) -> None:
        """Leave at least this room around the axes, to align them with those of other plots."""
        if margins != self._margins:
            self._margins = margins
            self._invalidate()

    def forget_zooms(self) -> None:
        self._zooms.clear()

    def _remember_zoom(self) -> None:
        if self.drawing is not None:
            figure = self.drawing.figure
            self._zooms.pop(_identity(figure), None)
            if self.navigator.zoomed:
                self._zooms[_identity(figure)] = _Zoom(
                    _titles(figure), _typed(figure), self.drawing.home, self.spans
                )

    @property
    def spans(self) -> tuple[Span, Span]:
        assert self.drawing is not None
        return self.navigator.spans(self.drawing.home)

    @property
    def frame(self) -> PlotFrame:
        """The present layout. It is made when first needed, so that several changes cost one."""
        assert self.drawing is not None
        if self._frame is None:
            style = Style.of_screen(self.palette(), self.font())
            figure, outer = self.editor.preview or self.drawing.figure, QRectF(self.viewport().rect())
            if figure.legend.place == "auto" and self.navigator.zoomed and self._unzoomed_legend:
                figure = replace(figure, legend=self._unzoomed_legend)  # it would jump about during a pan
            self._frame = PlotFrame(figure, style, outer, self.spans, self._corner, self._margins)
            self._unzoomed_legend = self._frame.placement
            self.navigator.setGeometry(self._frame.view.rect)
            if self.drawing.size > LARGE:
                ratio = self.devicePixelRatioF()
                self.renderer.render(
                    RenderRequest(self.drawing, style, self._frame.view, self._selected, ratio)
                )
        return self._frame

    def _invalidate(self) -> None:
        self._frame = self._hovered = None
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
        frame = self.frame
        frame.paint_grid(painter)
        if self.drawing.size <= LARGE:
            drawing = Drawing(self.editor.preview) if self.editor.preview else self.drawing
            drawing.paint(painter, frame.style, frame.view, self._selected)
        elif self.renderer.picture:
            request, image = self.renderer.picture
            if _identity(request.drawing.figure) == _identity(self.drawing.figure):
                # Until the next picture is ready, the last one is moved and stretched to fit the axes.
                with QPainterStateGuard(painter):
                    painter.setClipRect(with_rim(frame.view).rect)
                    painter.drawImage(frame.view.rect_of(with_rim(request.view)), image)
        frame.paint(painter)
        if self._focus_shown and self.hasFocus():
            painter.setPen(self.palette().highlight().color())
            painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))
        if self._hovered is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(frame.style.grey(0.7), 1.2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(self._hovered, 7, 7)

    def sizeHint(self) -> QSize:
        return self.minimumSize()  # a scrolling page grants every hint, so ask for no more

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._invalidate()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._invalidate()
        super().changeEvent(event)

    # Picking

    def nearest(self, spot: QPointF) -> tuple[Points, int] | None:
        if self.drawing is None or not self.frame.view.rect.contains(spot):
            return None
        return self.drawing.nearest(self.frame.view, spot, REACH)

    def _pick_nearest(self, spot: QPointF, adding: bool) -> None:
        if self.drawing is not None and self.drawing.selectable:
            found = self.nearest(spot)
            rows = found[0].rows if found else None
            self.picked.emit(rows[[found[1]]] if found and rows is not None else np.empty(0, np.intp), adding)

    def _pick_within(self, box: QRectF, adding: bool) -> None:
        if self.drawing is not None:
            view = self.frame.view
            self.picked.emit(self.drawing.rows_in(view.within(box.intersected(view.rect))), adding)

    def _hover(self) -> None:
        found = self.nearest(self._pointer)
        spot = self.drawing.spot(self.frame.view, *found) if found and self.drawing else None
        if spot == self._hovered:
            return
        self._hovered = spot
        self.viewport().update()
        text = self._describe(self.frame.figure, *found) if found else ""
        QToolTip.showText(self.mapToGlobal(self._pointer.toPoint()), tooltip(text), self)

    # Events

    def event(self, event: QEvent) -> bool:
        escape = isinstance(event, QKeyEvent) and event.key() == Key.Key_Escape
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
        part = part_at(self.drawing, self.frame, event.position())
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
        key = Key(event.key())
        if key == Key.Key_Escape and self.editor.active:
            self.editor.cancel()
        elif key in _PANS:
            self.navigator.nudge(*_PANS[key])
        elif key in _ZOOMS:
            self.navigator.scaleBy((_ZOOMS[key], _ZOOMS[key]))
        else:
            event.ignore()


def _identity(figure: Figure) -> tuple[object, ...]:
    return figure.id, figure.x.log, figure.y.log


def _typed(figure: Figure) -> tuple[float | None, ...]:
    return figure.x.minimum, figure.x.maximum, figure.y.minimum, figure.y.maximum


def _titles(figure: Figure) -> tuple[str, str]:
    return figure.x.title, figure.y.title
