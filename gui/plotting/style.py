"""The colours and type of a plot. Lengths throughout are logical pixels, 96 to the inch."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette, QPen

from engine.report.content import Colour, Dash

# Okabe and Ito's colour-blind-safe hues: darkened where they fade on white, lightened for a dark ground.
ON_LIGHT = ("#0072b2", "#d55e00", "#009e73", "#c0619b", "#e69f00", "#56b4e9", "#7a6a00", "#555555")
ON_DARK = ("#4aa3e8", "#f5813f", "#2cc59a", "#de93bd", "#f0b429", "#a8dcf7", "#f0e442", "#bbbbbb")
SELECTED = "#ffc61e"
PRINT_FONT_PIXELS = 12

_DASHES = {"solid": [], "dashed": [4.0, 3.0], "dotted": [1.0, 2.0]}


@dataclass(frozen=True)
class Style:
    paper: QColor
    ink: QColor
    font: QFont
    for_print: bool = False

    @staticmethod
    def of_screen(palette: QPalette, font: QFont) -> "Style":
        return Style(palette.base().color(), palette.text().color(), QFont(font))

    @staticmethod
    def of_print() -> "Style":
        font = QFont()
        font.setFamilies(["Arial", "Helvetica", "Liberation Sans", QGuiApplication.font().family()])
        font.setPixelSize(PRINT_FONT_PIXELS)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that text scales evenly
        font.setFeature(QFont.Tag("liga"), 0)  # a search of the PDF would miss "fit" set as one glyph
        return Style(QColor("white"), QColor("black"), font, for_print=True)

    @property
    def bold(self) -> QFont:
        font = QFont(self.font)
        font.setBold(True)
        return font

    def grey(self, strength: float) -> QColor:
        """The colour this far from the paper to the ink."""
        return mixed(self.paper, self.ink, strength)

    def colour(self, colour: Colour, opacity: float = 1.0) -> QColor:
        if isinstance(colour, str):
            chosen = self.grey(0.9 if colour == "ink" else 0.52)
        else:
            hues = ON_DARK if self.paper.lightness() < 128 else ON_LIGHT
            chosen = QColor(hues[colour % len(hues)])
        chosen.setAlphaF(opacity)
        return chosen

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
