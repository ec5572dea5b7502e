"""A figure on white paper, as PNG, TIFF, SVG or PDF. It touches no widget, so it may run on the worker."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSizeF
from PySide6.QtGui import (
    QImage,
    QImageWriter,
    QPageSize,
    QPainter,
    QPainterStateGuard,
    QPdfWriter,
    QTextLayout,
)
from PySide6.QtSvg import QSvgGenerator

from engine.bidi import in_reading_order
from engine.problems import Refusal
from engine.report.captions import caption_of
from engine.report.content import Composite, Figure
from engine.report.markup import plain
from gui.export.layout import on_paper, paint_composite
from gui.plotting.style import PRINT_FONT_PIXELS, Style
from gui.plotting.viewport import Span

MM_PER_INCH = 25.4
POINTS_PER_INCH = 72
PDF_DPI = 1200
MOST_PIXELS = 150_000_000
LZW = 1  # as Qt numbers the compressions of TIFF
CAPTION_PAD = 8


@dataclass(frozen=True)
class PictureSize:
    """The size of a picture. Lines and markers grow with the type."""

    width: float = 160  # millimetres
    height: float = 100
    dpi: int = 300  # for PNG and TIFF
    font_points: float = 9

    @property
    def inches(self) -> QSizeF:
        return QSizeF(self.width, self.height) / MM_PER_INCH

    @property
    def units_per_inch(self) -> float:
        return PRINT_FONT_PIXELS * POINTS_PER_INCH / self.font_points


@dataclass(frozen=True)
class Picture:
    """Any figure: one plot, its small panels, or several plots."""

    figure: Figure | Composite
    dimensions: PictureSize
    spans: tuple[Span, Span] | None = None  # the zoom
    caption: str = ""  # set below the figure, which keeps its height

    @property
    def inches(self) -> QSizeF:
        return self._paper.size() / self.dimensions.units_per_inch

    @property
    def _figure_box(self) -> QRectF:
        return QRectF(QPointF(), self.dimensions.inches * self.dimensions.units_per_inch)

    @property
    def _paper(self) -> QRectF:
        below = self._caption_layout().boundingRect().height() + CAPTION_PAD if self.caption else 0
        return self._figure_box.adjusted(0, 0, 0, below)

    def _caption_layout(self) -> QTextLayout:
        layout, y = QTextLayout(in_reading_order(self.caption), Style.of_print().font), 0.0
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(self._figure_box.width() - 2 * CAPTION_PAD)
            line.setPosition(QPointF(0, y))
            y += 1.1 * line.height()
        layout.endLayout()
        return layout

    def paint(self, painter: QPainter, dpi: float) -> None:
        style, box = Style.of_print(self.dimensions.font_points), self._figure_box
        with QPainterStateGuard(painter):
            painter.scale(dpi / self.dimensions.units_per_inch, dpi / self.dimensions.units_per_inch)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self._paper, style.paper)
            if isinstance(self.figure, Composite):
                paint_composite(painter, self.figure, style, box)
            else:
                on_paper(self.figure, style, box, self.spans).paint(painter)
            if self.caption:
                painter.setPen(style.ink)
                self._caption_layout().draw(painter, box.bottomLeft() + QPointF(CAPTION_PAD, 0))

    def image(self) -> QImage:
        size = (self.inches * self.dimensions.dpi).toSize()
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

    def tiff(self) -> bytes:
        def write(buffer: QBuffer) -> None:
            writer = QImageWriter(buffer, b"tiff")
            writer.setCompression(LZW)
            if not writer.write(self.image()):
                raise Refusal(f"The TIFF image could not be made: {writer.errorString()}.")

        return in_memory(write)

    def svg(self) -> bytes:
        def write(buffer: QBuffer) -> None:
            generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default cannot clip
            generator.setOutputDevice(buffer)
            generator.setResolution(PDF_DPI)  # sizes are whole dots, so fine dots keep them true
            generator.setSize((self.inches * PDF_DPI).toSize())
            generator.setViewBox(self._paper)
            generator.setTitle(plain(self.figure.title))
            generator.setDescription(caption_of(self.figure))
            with QPainter(generator) as painter:
                self.paint(painter, self.dimensions.units_per_inch)

        return in_memory(write)

    def pdf(self) -> bytes:
        def write(buffer: QBuffer) -> None:
            size = QPageSize(self.inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
            with QPainter(writer := pdf_writer(buffer, size, plain(self.figure.title))) as painter:
                painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
                self.paint(painter, writer.resolution())

        return in_memory(write)


FORMATS = {
    ".png": Picture.png,
    ".tif": Picture.tiff,
    ".tiff": Picture.tiff,
    ".svg": Picture.svg,
    ".pdf": Picture.pdf,
}
RASTER_FORMATS = (".png", ".tif", ".tiff")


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
