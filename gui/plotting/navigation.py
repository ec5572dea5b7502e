"""What the mouse and the keys do between a plot's axes."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal

from gui.plotting.viewport import Span

Button = Qt.MouseButton
Modifier = Qt.KeyboardModifier
ADDING = Modifier.ShiftModifier | Modifier.ControlModifier

Key = Qt.Key
_PANS = {
    Key.Key_Left: (-0.1, 0.0),
    Key.Key_Right: (0.1, 0.0),
    Key.Key_Up: (0.0, 0.1),
    Key.Key_Down: (0.0, -0.1),
}
_ZOOMS = {Key.Key_Plus: 0.8, Key.Key_Equal: 0.8, Key.Key_Minus: 1.25}


class Navigator(pg.ViewBox):
    """Pans and zooms in units where the unzoomed figure runs from 0 to 1, whatever the data's scale."""

    clicked = Signal(object, bool)  # where, and whether to add to the selection
    boxed = Signal(object, bool)

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.tool = "select"  # or "pan" or "zoom": what a drag with the left button does
        self.setLimits(xMin=-20, xMax=21, yMin=-20, yMax=21, minXRange=1e-11, minYRange=1e-11)
        self.reset()
        self.rbScaleBox.setPen(pg.mkPen(110, 150, 200))
        self.rbScaleBox.setBrush(pg.mkBrush(110, 150, 200, 50))

    def reset(self) -> None:
        self.setRange(xRange=(0, 1), yRange=(0, 1))

    @property
    def zoomed(self) -> bool:
        return self.viewRange() != [[0, 1], [0, 1]]

    def spans(self, home: tuple[Span, Span]) -> tuple[Span, Span]:
        x, y = self.viewRange()
        return _from_unit(x, home[0]), _from_unit(y, home[1])

    def show_spans(self, spans: tuple[Span, Span], home: tuple[Span, Span]) -> None:
        x, y = (
            [(end - low) / (high - low) for end in span]
            for span, (low, high) in zip(spans, home, strict=True)
        )
        self.setRange(xRange=x, yRange=y)

    def follow_key(self, key: Key) -> bool:
        """Whether it is one that pans or zooms."""
        if key in _PANS:
            self._pan(*_PANS[key])
        elif key in _ZOOMS:
            self.scaleBy((_ZOOMS[key], _ZOOMS[key]))
        return key in _PANS or key in _ZOOMS

    def _pan(self, right: float, up: float) -> None:
        """Pan by these fractions of what is in view."""
        self.translateBy(x=right * self.viewRect().width(), y=up * self.viewRect().height())

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Button.LeftButton:
            event.accept()
            self.clicked.emit(event.scenePos(), bool(event.modifiers() & ADDING))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() == Button.RightButton:
            return
        if event.button() == Button.MiddleButton or self.tool == "pan":
            super().mouseDragEvent(event)
            return
        event.accept()
        if not event.isFinish():
            self.updateScaleBox(event.buttonDownPos(), event.pos())
            return
        self.rbScaleBox.hide()
        box = QRectF(event.buttonDownScenePos(), event.scenePos()).normalized()
        if self.tool == "select":
            self.boxed.emit(box, bool(event.modifiers() & ADDING))
        elif min(box.width(), box.height()) > 3:
            self.setRange(self.mapSceneToView(box).boundingRect())


def _from_unit(unit: list[float], home: Span) -> Span:
    low, high = (home[0] + end * (home[1] - home[0]) for end in unit)
    return low, max(high, low + 1e-14 * abs(low), low + 1e-295)  # never closer than floats can tell apart
