"""How each figure was last zoomed."""

from typing import NamedTuple

from engine.report.content import Figure
from gui.plotting.drawing import Drawing
from gui.plotting.viewport import Span


class _Zoom(NamedTuple):
    titles: tuple[str, str]
    typed: tuple[float | None, ...]
    home: tuple[Span, Span]
    spans: tuple[Span, Span]


class ZoomMemory:
    def __init__(self) -> None:
        self._zooms: dict[tuple[object, ...], _Zoom] = {}

    def remember(self, drawing: Drawing, spans: tuple[Span, Span] | None) -> None:
        """None is for a figure that is not zoomed."""
        figure = drawing.figure
        self._zooms.pop(drawing.identity, None)
        if spans is not None:
            self._zooms[drawing.identity] = _Zoom(_titles(figure), _typed(figure), drawing.home, spans)

    def recall(self, drawing: Drawing) -> tuple[Span, Span] | None:
        """None if its axes now show something else, or a new range was typed."""
        figure, zoom = drawing.figure, self._zooms.get(drawing.identity)
        if zoom is None or zoom.typed != _typed(figure):
            return None
        return zoom.spans if zoom.titles == _titles(figure) or zoom.home == drawing.home else None

    def clear(self) -> None:
        self._zooms.clear()


def _typed(figure: Figure) -> tuple[float | None, ...]:
    return figure.x.minimum, figure.x.maximum, figure.y.minimum, figure.y.maximum


def _titles(figure: Figure) -> tuple[str, str]:
    return figure.x.title, figure.y.title
