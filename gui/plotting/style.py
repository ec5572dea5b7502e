"""The colours and type of a plot. Lengths throughout are logical pixels, 96 to the inch."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette, QPen

from engine.report.content import Colour, Dash, Look
from gui.plotting.text import Lettering

# Okabe and Ito's colour-blind-safe hues: darkened where they fade on white, lightened for a dark ground.
# The last four are after Paul Tol's muted scheme.
ON_LIGHT = (
    *("#0072b2", "#d55e00", "#009e73", "#c0619b", "#e69f00", "#56b4e9", "#7a6a00", "#555555"),
    *("#332288", "#882255", "#7fb02c", "#9b59e0"),
)
ON_DARK = (
    *("#4aa3e8", "#f5813f", "#2cc59a", "#de93bd", "#f0b429", "#a8dcf7", "#f0e442", "#bbbbbb"),
    *("#8c86f0", "#ee5f7c", "#a5d65a", "#c79bf5"),
)
SELECTED = "#ffc61e"
PRINT_FONT_PIXELS = 12

# Lengths of dashes and gaps, in line widths.
_DASHES: dict[Dash, list[float]] = {
    "solid": [],
    "dashed": [4, 3],
    "dotted": [1, 2],
    "dash-dot": [5, 2, 1, 2],
    "long-dash": [9, 3],
    "dash-dot-dot": [5, 2, 1, 2, 1, 2],
}
_MONOCHROME_FILLS = (0.6, 1.5, 0.15, 1.05)  # multiply a fill's opacity, so that neighbouring series differ


@dataclass(frozen=True)
class Style:
    paper: QColor
    ink: QColor
    font: QFont
    for_print: bool = False
    point: float = 96 / 72  # the length of a printer's point
    look: Look = field(default_factory=Look)

    @staticmethod
    def of_screen(palette: QPalette, font: QFont) -> "Style":
        return Style(palette.base().color(), palette.text().color(), QFont(font))

    @staticmethod
    def of_print(font_points: float = 9) -> "Style":
        """For a painter that is scaled so that the font is this size on paper."""
        font = QFont()
        font.setFamilies(["Arial", "Helvetica", "Liberation Sans", QGuiApplication.font().family()])
        font.setPixelSize(PRINT_FONT_PIXELS)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that text scales evenly
        font.setFeature(QFont.Tag("liga"), 0)  # a search of the PDF would miss "fit" set as one glyph
        return Style(QColor("white"), QColor("black"), font, True, PRINT_FONT_PIXELS / font_points)

    def with_look(self, look: Look) -> "Style":
        return self if look == self.look else replace(self, look=look)

    @property
    def bold(self) -> QFont:
        font = QFont(self.font)
        font.setBold(True)
        return font

    @cached_property
    def lettering(self) -> Lettering:
        return self.lettering_of(None)

    def lettering_of(self, points: float | None, bold: bool = False) -> Lettering:
        font = self.bold if bold else self.font
        return Lettering(font).resized(points * self.point) if points else Lettering(font)

    def grey(self, strength: float) -> QColor:
        """The colour this far from the paper to the ink."""
        return mixed(self.paper, self.ink, strength)

    def axis_colour(self, strength: float) -> QColor:
        """The colour of axes and labels, which are subdued on the screen."""
        return self.grey(1.0 if self.for_print else strength)

    def colour(self, colour: Colour, opacity: float = 1.0) -> QColor:
        if colour == "muted":
            chosen = self.grey(0.52)
        elif colour == "ink" or self.look.monochrome:
            chosen = self.axis_colour(0.9)
        elif isinstance(colour, str):
            chosen = QColor(colour)
        else:
            hues = ON_DARK if self.paper.lightness() < 128 else ON_LIGHT
            chosen = QColor(hues[colour % len(hues)])
        chosen.setAlphaF(opacity)
        return chosen

    def fill(self, colour: Colour, opacity: float) -> QColor:
        """For a bar, box or violin, which has no symbol or dash to tell it apart in black and white."""
        if self.look.monochrome and isinstance(colour, int):
            opacity *= _MONOCHROME_FILLS[colour % len(_MONOCHROME_FILLS)]
        return self.colour(colour, opacity)

    def width(self, points: float | None, usual: float) -> float:
        """Of a line: what its layer asks for, or else the usual width."""
        return points * self.point if points else usual

    def radius(self, points: float | None, usual: float) -> float:
        """Of a symbol: half of the diameter that its layer asks for, or else the usual one."""
        return points * self.point / 2 if points else usual

    def pen(self, colour: Colour, width: float, dash: Dash = "solid") -> QPen:
        pen = QPen(self.colour(colour), width, c=Qt.PenCapStyle.FlatCap)
        pen.setDashPattern(_DASHES[dash])
        return pen


def mixed(start: QColor, end: QColor, fraction: float) -> QColor:
    return QColor.fromRgbF(
        start.redF() + fraction * (end.redF() - start.redF()),
        start.greenF() + fraction * (end.greenF() - start.greenF()),
        start.blueF() + fraction * (end.blueF() - start.blueF()),
    )
