"""The report as a Word document, one self-contained web page, or a PDF. Runs on the worker."""

import base64
from collections.abc import Iterator
from typing import BinaryIO, cast

from PySide6.QtCore import QBuffer, QEventLoop, QLocale, QMargins, QPointF, QRectF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QImage,
    QPageSize,
    QPainter,
    QPainterStateGuard,
    QPalette,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrame,
    QTextOption,
)

from engine.progress import checkpoint
from engine.report.content import Grid, Report
from engine.report.export import word
from engine.report.export.layout import Illustration
from engine.report.export.webpage import Image, report_html
from gui.export.pictures import PDF_DPI, Picture, PictureSize, in_memory, pdf_writer
from gui.plotting.style import Style

CSS_DPI = 96
MARGIN = 72  # CSS pixels
WORD_DPI = 600  # what journals ask of line art
PICTURE = "\N{OBJECT REPLACEMENT CHARACTER}"
CAPTION_GAP = 2  # above a caption in report.html, by which one is known


def write_report(report: Report, suffix: str, file: BinaryIO) -> None:
    if suffix == ".docx":
        word.write_report(report, lambda each: _picture(each).png(), file, _paper_millimetres())
    else:
        file.write((pdf_report if suffix == ".pdf" else html_report)(report))


def write_table(grid: Grid, file: BinaryIO) -> None:
    word.write_table(grid, file, _paper_millimetres())


def _paper() -> QPageSize:
    letter = QLocale.system().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    return QPageSize(QPageSize.PageSizeId.Letter if letter else QPageSize.PageSizeId.A4)


def _paper_millimetres() -> word.Paper:
    size = _paper().size(QPageSize.Unit.Millimeter)
    return size.width(), size.height()


def _picture(illustration: Illustration) -> Picture:
    size, dpi = illustration.size, round(WORD_DPI * illustration.scale)
    return Picture(illustration.subject, PictureSize(size.width, size.height, dpi, size.font_points))


def _image(url: str, illustration: Illustration) -> Image:
    size = _picture(illustration).dimensions.inches * CSS_DPI * illustration.scale
    return Image(url, int(size.width()), int(size.height()))


def html_report(report: Report) -> bytes:
    def illustrate(each: Illustration) -> Image:
        checkpoint()
        return _image("data:image/svg+xml;base64," + base64.b64encode(_picture(each).svg()).decode(), each)

    return report_html(report, illustrate).encode()


def pdf_report(report: Report) -> bytes:
    """Qt lays out the text around blank images, and the figures are then drawn in their places."""
    QEventLoop()  # the layout starts timers, and Qt complains if the thread has never had an event loop
    text, pictures = QTextDocument(), dict[str, Illustration]()
    blank = QImage(1, 1, QImage.Format.Format_ARGB32)
    blank.fill(0)

    def illustrate(each: Illustration) -> Image:
        url = f"figure:{len(pictures)}"
        pictures[url] = each
        return _image(url, each)

    # Jinja keeps `illustrate` in a cycle. If that held the text, it would be destroyed on the wrong thread.
    html = report_html(report, illustrate, for_paper=True)
    for url in pictures:
        text.addResource(QTextDocument.ResourceType.ImageResource, QUrl(url), blank)
    paper = _paper()
    text.setUndoRedoEnabled(False)
    text.setDefaultFont(Style.of_print().font)
    text.setDefaultTextOption(QTextOption())  # unlike the default, this never breaks a word
    text.setUseDesignMetrics(True)
    text.setDocumentMargin(0)
    text.setHtml(html)
    text.setPageSize(paper.sizePixels(CSS_DPI).shrunkBy(QMargins(MARGIN, MARGIN, MARGIN, MARGIN)))
    _keep_together(text)
    places = [(pictures[url], corner) for url, corner in _image_corners(text)]

    def write(buffer: QBuffer) -> None:
        with QPainter(writer := pdf_writer(buffer, paper, report.title)) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            painter.scale(PDF_DPI / CSS_DPI, PDF_DPI / CSS_DPI)
            for page in range(text.pageCount()):
                checkpoint(page / text.pageCount())
                if page:
                    writer.newPage()
                _paint_page(painter, text, page, places)

    return in_memory(write)


def _blocks(text: QTextDocument) -> Iterator[QTextBlock]:
    block = text.begin()
    while block.isValid():
        yield block
        block = block.next()


def _top(text: QTextDocument, block: QTextBlock) -> float:
    """Of the block's first line, which may have been pushed onto the page after the block's own start."""
    top = text.documentLayout().blockBoundingRect(block).top()
    return top + (block.layout().lineAt(0).y() if block.layout().lineCount() else 0)


def _keep_together(text: QTextDocument) -> None:
    """Start a new page rather than part a heading from what it heads, a figure from its caption, or
    split a short table."""
    page = text.pageSize().height()
    heading: QTextBlock | None = None
    walker = text.rootFrame().begin()
    while not walker.atEnd():
        checkpoint()
        table, block = walker.currentFrame(), walker.currentBlock()
        walker += 1
        if not table and (block.blockFormat().headingLevel() or not block.text()):
            heading = heading or (block if block.text() else None)
            continue
        first = heading or (table.firstCursorPosition().block() if table else block)
        if table:
            top, end = (
                _top(text, table.firstCursorPosition().block()),
                _top(text, table.lastCursorPosition().block()),
            )
            end = end if end - top < page / 2 else top + 60  # of a long table, only the first rows
        else:
            captioned = PICTURE in block.text() and block.next().blockFormat().topMargin() == CAPTION_GAP
            end = _top(text, block.next() if captioned else block)
        if _top(text, first) // page < end // page:
            _break_before(heading or table or block)
            text.setPageSize(text.pageSize())  # lay all out anew: Qt's partial layout loses blocks
        # A line of statistics under a heading only introduces the figure after it.
        introduces = heading and not table and PICTURE in block.next().text() and PICTURE not in block.text()
        heading = heading if introduces else None


def _break_before(part: QTextBlock | QTextFrame) -> None:
    always = QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore
    if isinstance(part, QTextBlock):
        (form := part.blockFormat()).setPageBreakPolicy(always)
        QTextCursor(part).setBlockFormat(form)
    else:
        (frame_form := part.frameFormat()).setPageBreakPolicy(always)
        part.setFrameFormat(frame_form)


def _image_corners(text: QTextDocument) -> Iterator[tuple[str, QPointF]]:
    for block in _blocks(text):
        for run in block.textFormats() if PICTURE in block.text() else ():
            if run.format.isImageFormat():
                origin = text.documentLayout().blockBoundingRect(block).topLeft()
                line = block.layout().lineForTextPosition(run.start)
                left, _ = cast(tuple[float, int], line.cursorToX(run.start))
                yield run.format.toImageFormat().name(), origin + QPointF(left, line.y())


def _paint_page(
    painter: QPainter, text: QTextDocument, page: int, places: list[tuple[Illustration, QPointF]]
) -> None:
    area = QRectF(QPointF(0, page * text.pageSize().height()), text.pageSize())
    context = QAbstractTextDocumentLayout.PaintContext()
    context.clip = area
    context.palette = QPalette(Qt.GlobalColor.white)  # black text, whatever the theme
    with QPainterStateGuard(painter):
        painter.translate(QPointF(MARGIN, MARGIN) - area.topLeft())
        painter.setFont(text.defaultFont())
        painter.setPen(Qt.GlobalColor.darkGray)
        foot = QRectF(0, area.bottom(), area.width(), MARGIN)
        painter.drawText(foot, Qt.AlignmentFlag.AlignCenter, f"{page + 1} of {text.pageCount()}")
        painter.setClipRect(area.adjusted(-2, 0, MARGIN, 0))
        text.documentLayout().draw(painter, context)
        for each, corner in places:
            if area.contains(corner + QPointF(1, 1)):
                with QPainterStateGuard(painter):
                    painter.translate(corner)
                    _picture(each).paint(painter, CSS_DPI * each.scale)
