"""A figure on white paper, as PNG, SVG or PDF. Nothing here touches a widget, so it may run on the worker."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPainter, QPainterStateGuard, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from engine.problems import Refusal
from engine.report.content import Figure
from gui.plotting.drawing import Drawing
from gui.plotting.frame import PlotFrame
from gui.plotting.style import PRINT_FONT_PIXELS, Style
from gui.plotting.viewport import Span

MM_PER_INCH = 25.4
POINTS_PER_INCH = 72
PDF_DPI = 1200
MOST_PIXELS = 150_000_000


@dataclass(frozen=True)
class PictureSize:
    """The size of a picture. Lines and markers grow with the type."""

    width: float = 160  # millimetres
    height: float = 100
    dpi: int = 300  # for PNG
    font_points: float = 9

    @property
    def inches(self) -> QSizeF:
        return QSizeF(self.width, self.height) / MM_PER_INCH

    @property
    def units_per_inch(self) -> float:
        return PRINT_FONT_PIXELS * POINTS_PER_INCH / self.font_points


@dataclass(frozen=True)
class Picture:
    figure: Figure
    dimensions: PictureSize
    spans: tuple[Span, Span] | None = None  # the zoom

    def paint(self, painter: QPainter, dpi: float) -> None:
        style, drawing = Style.of_print(), Drawing(self.figure)
        paper = QRectF(0, 0, *(self.dimensions.inches * self.dimensions.units_per_inch).toTuple())
        frame = PlotFrame(self.figure, style, paper, self.spans or drawing.home)
        with QPainterStateGuard(painter):
            painter.scale(dpi / self.dimensions.units_per_inch, dpi / self.dimensions.units_per_inch)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(paper, style.paper)
            drawing.paint(painter, style, frame.view)
            frame.paint(painter)

    def image(self) -> QImage:
        size = (self.dimensions.inches * self.dimensions.dpi).toSize()
        if size.width() * size.height() > MOST_PIXELS:
            raise Refusal(
                f"A picture may have at most {MOST_PIXELS:,} pixels. Lower the resolution, or use SVG or PDF."
            )
        image = QImage(size, QImage.Format.Format_RGB32)
        image.fill("white")
        with QPainter(image) as painter:
            self.paint(painter, self.dimensions.dpi)
        per_metre = round(self.dimensions.dpi * 1000 / MM_PER_INCH)
        image.setDotsPerMeterX(per_metre)  # so that Word places it at its true size
        image.setDotsPerMeterY(per_metre)
        return image

    def png(self) -> bytes:
        return in_memory(lambda buffer: self.image().save(buffer, "PNG"))  # type: ignore[call-overload]

    def svg(self) -> bytes:
        def write(buffer: QBuffer) -> None:
            generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default cannot clip
            generator.setOutputDevice(buffer)
            generator.setResolution(PDF_DPI)  # sizes are whole dots, so fine dots keep them true
            generator.setSize((self.dimensions.inches * PDF_DPI).toSize())
            generator.setViewBox(
                QRectF(0, 0, *(self.dimensions.inches * self.dimensions.units_per_inch).toTuple())
            )
            generator.setTitle(self.figure.title)
            generator.setDescription(self.figure.caption)
            with QPainter(generator) as painter:
                self.paint(painter, self.dimensions.units_per_inch)

        return in_memory(write)

    def pdf(self) -> bytes:
        def write(buffer: QBuffer) -> None:
            size = QPageSize(
                self.dimensions.inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch
            )
            with QPainter(writer := pdf_writer(buffer, size, self.figure.title)) as painter:
                painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
                self.paint(painter, writer.resolution())

        return in_memory(write)


def pdf_writer(buffer: QBuffer, size: QPageSize, title: str) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setPageSize(size)
    writer.setPageMargins(QMarginsF())
    writer.setResolution(PDF_DPI)
    writer.setTitle(title)
    writer.setCreator("Fitwright")
    return writer


def in_memory(write: Callable[[QBuffer], object]) -> bytes:
    """What one of Qt's writers produces."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    write(buffer)
    return bytes(buffer.data().data())
