"""Paints the layers of a large figure off the window's thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPainterStateGuard

from engine.arrays import Mask
from gui.plotting.drawing import Drawing
from gui.plotting.style import Style
from gui.plotting.viewport import Viewport

RIM = 5
_thread = ThreadPoolExecutor(1, thread_name_prefix="plots")


@dataclass(frozen=True, eq=False)
class RenderRequest:
    drawing: Drawing
    style: Style
    view: Viewport
    selected: Mask | None
    pixel_ratio: float


def with_rim(view: Viewport) -> Viewport:
    """What a picture covers: the markers at the ends of the axes reach beyond them."""
    return view.within(view.rect.adjusted(-RIM, -RIM, RIM, RIM))


def _render(request: RenderRequest) -> QImage:
    rect = with_rim(request.view).rect
    image = QImage((rect.size() * request.pixel_ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(request.pixel_ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.translate(-rect.topLeft())
        request.drawing.paint(painter, request.style, request.view, request.selected)
    return image


class BackgroundRenderer(QObject):
    """Renders one request at a time, and then skips to the latest."""

    rendered = Signal()
    _finished = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: tuple[RenderRequest, QImage] | None = None
        self.busy = False
        self._waiting: RenderRequest | None = None
        self._finished.connect(self._collect, Qt.ConnectionType.QueuedConnection)

    def render(self, request: RenderRequest) -> None:
        self._waiting = request
        if not self.busy:
            self.busy = True
            QTimer.singleShot(0, self, self._begin)  # after the window has painted, not in a race for the GIL

    def _begin(self) -> None:
        request, self._waiting = self._waiting, None
        self.busy = request is not None
        if request is not None:
            _thread.submit(_render, request).add_done_callback(partial(self._announce, request))

    def paint(self, painter: QPainter, drawing: Drawing, view: Viewport) -> None:
        """Until the next picture is ready, the last one is moved and stretched to fit the axes."""
        if self.picture:
            request, image = self.picture
            if request.drawing.identity == drawing.identity:
                with QPainterStateGuard(painter):
                    painter.setClipRect(with_rim(view).rect)
                    painter.drawImage(view.rect_of(with_rim(request.view)), image)

    def forget(self) -> None:
        self.picture = self._waiting = None

    def _announce(self, request: RenderRequest, future: Future[QImage]) -> None:
        with suppress(RuntimeError):  # the window was closed meanwhile
            self._finished.emit(request, future)

    def _collect(self, request: RenderRequest, future: Future[QImage]) -> None:
        self.busy = False
        if self._waiting:
            self.render(self._waiting)
        self.picture = request, future.result()
        self.rendered.emit()
