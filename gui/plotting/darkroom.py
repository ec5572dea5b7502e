"""Paints the layers of a large figure off the window's thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter

from engine.arrays import Mask
from gui.plotting.drawing import Drawing, Viewport
from gui.plotting.layers import paint_layers
from gui.plotting.style import Style

_thread = ThreadPoolExecutor(1, thread_name_prefix="plots")


@dataclass(frozen=True, eq=False)
class Order:
    drawing: Drawing
    style: Style
    view: Viewport
    selected: Mask | None
    pixel_ratio: float


def develop(order: Order) -> QImage:
    rect = order.view.rect
    image = QImage((rect.size() * order.pixel_ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(order.pixel_ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.translate(-rect.topLeft())
        paint_layers(painter, order.style, order.view, order.drawing, order.selected)
    return image


class Darkroom(QObject):
    """Develops one order at a time, and then skips to the latest."""

    developed = Signal()
    _finished = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: tuple[Order, QImage] | None = None
        self.busy = False
        self._waiting: Order | None = None
        self._finished.connect(self._collect, Qt.ConnectionType.QueuedConnection)

    def order(self, order: Order) -> None:
        self._waiting = order
        if not self.busy:
            self.busy = True
            QTimer.singleShot(0, self, self._begin)  # after the window has painted, not in a race for the GIL

    def _begin(self) -> None:
        order, self._waiting = self._waiting, None
        self.busy = order is not None
        if order is not None:
            _thread.submit(develop, order).add_done_callback(partial(self._announce, order))

    def forget(self) -> None:
        self.picture = self._waiting = None

    def _announce(self, order: Order, future: Future[QImage]) -> None:
        with suppress(RuntimeError):  # the window was closed meanwhile
            self._finished.emit(order, future)

    def _collect(self, order: Order, future: Future[QImage]) -> None:
        self.busy = False
        if self._waiting:
            self.order(self._waiting)
        self.picture = order, future.result()
        self.developed.emit()
