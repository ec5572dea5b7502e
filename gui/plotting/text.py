"""Measures and paints a figure's text, as real text in runs that are laid out from left to right."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFont, QFontInfo, QFontMetricsF, QPainter, QPainterStateGuard

from engine.bidi import LETTERS, RIGHT_TO_LEFT
from engine.report.markup import Run, runs

SCRIPT_SIZE = 0.72  # of subscripts and superscripts
_RISES = {1: 0.52, -1: -0.25, 0: 0.0}  # of the baseline, in heights of a capital
# What its writer isolated, or else words in a right-to-left script. As runs of their own, they cannot
# draw the numbers and signs beside them into their own order.
_ISOLATED = re.compile(rf"[\u2066-\u2068]([^\u2066-\u2069]*)\u2069|{RIGHT_TO_LEFT.pattern}")
_ISOLATES = re.compile("[\u2066-\u2069]")
_STARTS_RTL = re.compile(rf"[\W\d_]*[{LETTERS}]")
_SCALED_PIXELS = 12
_MOST_REMEMBERED = 500


class Lettering:
    """A font at any size. Qt has only whole pixel sizes, so the others are reached by scaling."""

    def __init__(self, font: QFont, scale: float = 1.0) -> None:
        self.font, self.scale = font, scale
        self.metrics = metrics = QFontMetricsF(font)
        self.height, self.ascent = scale * metrics.height(), scale * metrics.ascent()
        self.cap_height = scale * metrics.capHeight()
        self._variants: dict[tuple[bool, bool], Lettering] = {(False, False): self}
        self._lines: dict[tuple[type, str], list[TextLine]] = {}  # a label is measured, and painted often

    def resized(self, pixels: float) -> Lettering:
        font = QFont(self.font)
        font.setPixelSize(_SCALED_PIXELS)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        return Lettering(font, pixels / _SCALED_PIXELS)

    def of_run(self, run: Run) -> Lettering:
        key = bool(run.shift), run.italic
        if key not in self._variants:
            font = QFont(self.font)
            font.setItalic(run.italic)
            variant = Lettering(font, self.scale)
            pixels = SCRIPT_SIZE * self.scale * QFontInfo(font).pixelSize()
            self._variants[key] = variant.resized(pixels) if run.shift else variant
        return self._variants[key]

    def advance(self, run: Run) -> float:
        own = self.of_run(run)
        return own.scale * own.metrics.horizontalAdvance(run.text)

    def line(self, text: str) -> TextLine:
        """All of the text on one line."""
        return self._line([replace(run, text=run.text.replace("\n", " ")) for run in runs(text)])

    def lines(self, text: str) -> list[TextLine]:
        """As the text itself is broken."""
        key = type(text), text
        if key not in self._lines:
            if len(self._lines) > _MOST_REMEMBERED:
                self._lines.clear()
            lines: list[list[Run]] = [[]]
            for run in runs(text):
                first, *others = run.text.split("\n")
                lines[-1].append(replace(run, text=first))
                lines += [[replace(run, text=other)] for other in others]
            self._lines[key] = [self._line(line) for line in lines]
        return self._lines[key]

    def wrapped(self, text: str, width: float, most: int = 2) -> list[TextLine]:
        """In at most so many lines, broken at spaces."""
        lines = self.lines(text)[: most + 1] if text.strip() else []
        index = 0
        while index < len(lines) < most:
            if lines[index].width > width:
                lines[index : index + 1] = lines[index].broken(width)
            index += 1
        if len(lines) > most:
            lines[most - 1] = TextLine(self, (*lines[most - 1].runs, Run("…")))
        return [line.elided(width) for line in lines[:most]]

    def _line(self, styled: list[Run]) -> TextLine:
        pieces = [
            replace(run, text=_ISOLATES.sub("", piece))
            for run in styled
            for piece in _ISOLATED.split(run.text)
            if piece
        ]
        return TextLine(self, tuple(pieces))


@dataclass(frozen=True)
class TextLine:
    lettering: Lettering
    runs: tuple[Run, ...]

    @cached_property
    def width(self) -> float:
        return sum(map(self.lettering.advance, self.runs))

    def elided(self, width: float) -> TextLine:
        if self.width <= width + 0.01:
            return self
        kept: list[Run] = []
        for run in self.runs:
            own = self.lettering.of_run(run)
            if self.lettering.advance(replace(run, text=run.text + "…")) > width:
                text = own.metrics.elidedText(run.text + "…", Qt.TextElideMode.ElideRight, width / own.scale)
                kept.append(replace(run, text=text or "…"))
                break
            kept.append(run)
            width -= self.lettering.advance(run)
        return replace(self, runs=tuple(kept))

    def broken(self, width: float) -> list[TextLine]:
        """In two even lines if they fit, and else with as much in the first as it holds."""
        spaces = [(i, m.start()) for i, run in enumerate(self.runs) for m in re.finditer(" ", run.text)]
        pairs = [self._cut(*space) for space in spaces[:60]]
        widths = [(first.width, second.width) for first, second in pairs]
        fitting = [index for index, (first, _) in enumerate(widths) if first <= width]
        if not fitting:
            return pairs[0] if pairs else [self]
        return pairs[min(fitting, key=lambda index: max(widths[index]))]

    def _cut(self, index: int, at: int) -> list[TextLine]:
        run = self.runs[index]
        before = (*self.runs[:index], replace(run, text=run.text[:at]))
        after = (replace(run, text=run.text[at + 1 :]), *self.runs[index + 1 :])
        return [replace(self, runs=before), replace(self, runs=after)]

    def paint(self, painter: QPainter, baseline: QPointF, align: float = 0, degrees: float = 0) -> None:
        """`align` is the fraction of the line's width that lies before the spot on its baseline.

        The painter is left with the font and the direction of the last run.
        """
        for text, own, start, direction in self._pieces:
            painter.setFont(own.font)
            painter.setLayoutDirection(direction)
            offset = QPointF(start.x() - align * self.width, start.y())
            if own.scale == 1 and not degrees:
                painter.drawText(baseline + offset, text)
                continue
            with QPainterStateGuard(painter):
                painter.translate(baseline)
                painter.rotate(degrees)
                painter.scale(own.scale, own.scale)
                painter.drawText(offset / own.scale, text)

    @cached_property
    def _pieces(self) -> list[tuple[str, Lettering, QPointF, Qt.LayoutDirection]]:
        """Each run without the spaces around it, which SVG would drop, and where it then starts."""
        pieces, start, lettering = [], 0.0, self.lettering
        for run in self.runs:
            if words := run.text.strip(" "):
                indent = lettering.advance(replace(run, text=run.text[: run.text.find(words)]))
                spot = QPointF(start + indent, -_RISES[run.shift] * lettering.cap_height)
                pieces.append((words, lettering.of_run(run), spot, _direction(words)))
            start += lettering.advance(run)
        return pieces


def widest(lines: list[TextLine]) -> float:
    return math.ceil(max((line.width for line in lines), default=0))


def _direction(text: str) -> Qt.LayoutDirection:
    return Qt.LayoutDirection.RightToLeft if _STARTS_RTL.match(text) else Qt.LayoutDirection.LeftToRight
