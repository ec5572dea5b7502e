"""A report, or one table, as a Word document. Whoever can draw supplies the pictures."""

import io
from collections.abc import Callable
from datetime import UTC, datetime
from typing import BinaryIO

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor, Twips
from docx.text.paragraph import Paragraph as WordParagraph

from engine.progress import checkpoint
from engine.report.content import Facts, Grid, Paragraph, Report
from engine.report.export.layout import (
    Illustration,
    NumberedFigure,
    Part,
    for_print,
    numbered,
    page_wide,
    printable,
)
from engine.report.export.word_tables import TEXT_TWIPS, element, runs_xml, table_element

Paper = tuple[float, float]  # width and height in millimetres
Illustrate = Callable[[Illustration], bytes]  # as PNG

LONGEST_PROPERTY = 255
# By name: the size of the type and the space before and after, in points; bold; kept with the next paragraph.
STYLES = {
    "Normal": (10, 0, 6, False, False),
    "Title": (20, 0, 4, True, True),
    "Date": (10, 0, 10, False, False),
    "Heading 1": (14, 18, 6, True, True),
    "Heading 2": (11.5, 12, 4, True, True),
    "Equation": (11, 4, 6, False, True),
    "Notice": (9, 4, 6, False, False),
    "Figure": (10, 6, 0, False, True),
    "Caption": (9, 8, 6, False, False),
    "Table Heading": (9, 3, 3, True, True),
    "Table Text": (9, 1.5, 1.5, False, False),
    "Table Heading Small": (8, 3, 3, True, True),
    "Table Text Small": (8, 1.5, 1.5, False, False),
    "Table Note": (8, 3, 10, False, False),
    "Footer": (9, 0, 0, False, False),
}


def write_report(report: Report, illustrate: Illustrate, file: BinaryIO, paper: Paper) -> None:
    document = _blank(report.title, paper)
    footer = document.sections[0].footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _fill(footer, _field("PAGE", runs_xml("1")))
    _add(document, "Title", runs_xml(report.title))
    _add(document, "Date", runs_xml(report.date))
    for line in report.notes.splitlines():
        _add(document, "Normal", runs_xml(line))
    models = {section.model for section in report.sections}
    for section, parts in numbered(report):
        heading = _add(document, f"Heading {section.level}", runs_xml(section.heading))
        if section.level == 1 and section.heading in models and section is not report.sections[0]:
            heading.paragraph_format.page_break_before = True
        for notice in section.page.notices:
            lead = runs_xml("Warning. " if notice.serious else "Note. ", bold=True)
            _add(document, "Notice", lead + runs_xml(notice.message))
        for part in parts:
            checkpoint()
            _add_part(document, part, illustrate)
    document.save(file)


def write_table(grid: Grid, file: BinaryIO, paper: Paper) -> None:
    document = _blank(grid.title, paper)
    _add_table(document, 1, for_print(grid, grid.title))
    document.save(file)


def _blank(title: str, paper: Paper) -> Document:
    """python-docx's template, without its author, dates and thumbnail, and in a manuscript's styles."""
    document = docx.Document()
    links = document.part.package.rels
    for key in [key for key, link in links.items() if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del links[key]
    properties = document.core_properties
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.title = printable(title)[:LONGEST_PROPERTY]
    properties.created = properties.modified = datetime.now(UTC)
    for setting in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")  # or Word opens it in Compatibility Mode
    page = document.sections[0]
    page.page_width, page.page_height = Mm(paper[0]), Mm(paper[1])
    page.left_margin = page.right_margin = Twips((Mm(paper[0]).twips - TEXT_TWIPS) // 2)
    page.top_margin = page.bottom_margin = Mm(22)
    _define_styles(document)
    return document


def _define_styles(document: Document) -> None:
    styles = document.styles
    for name, (size, before, after, bold, with_next) in STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
            inherited.getparent().remove(inherited)  # the template's theme fonts, colours and rules
        font, form = style.font, style.paragraph_format
        font.size, font.bold, font.color.rgb = Pt(size), bold, RGBColor(0, 0, 0)
        form.space_before, form.space_after, form.line_spacing = Pt(before), Pt(after), 1
        form.keep_with_next = with_next
        size_element = style.element.rPr.sz  # right-to-left letters have a size of their own
        size_element.addnext(size_element.makeelement(qn("w:szCs"), size_element.attrib))
    styles["Normal"].font.name = "Arial"
    styles["Notice"].paragraph_format.left_indent = Mm(5)
    styles["Caption"].paragraph_format.keep_together = True


def _field(instruction: str, shown: str) -> str:
    """A number that Word keeps up to date, and can refer to."""
    return f'<w:fldSimple w:instr=" {instruction} ">{shown}</w:fldSimple>'


def _fill(paragraph: WordParagraph, runs: str) -> WordParagraph:
    paragraph._p.extend(list(element("p", runs)))
    return paragraph


def _add(document: Document, style: str, runs: str) -> WordParagraph:
    return _fill(document.add_paragraph(style=style), runs)


def _add_caption(document: Document, noun: str, label: int, text: str, again: bool = False) -> WordParagraph:
    number = _field(f"SEQ {noun} \\c" if again else f"SEQ {noun} \\* ARABIC", runs_xml(str(label), bold=True))
    stop = runs_xml(" (continued). " if again else ". ", bold=True)
    return _add(document, "Caption", runs_xml(f"{noun} ", bold=True) + number + stop + runs_xml(text))


def _add_part(document: Document, part: Part, illustrate: Illustrate) -> None:
    if isinstance(part, Paragraph):
        _add(document, "Equation" if part.headline else "Normal", runs_xml(part.text))
    elif isinstance(part, Facts):
        facts = (f"{fact.label}: {fact.cell.text}".replace(" ", "\N{NO-BREAK SPACE}") for fact in part.facts)
        _add(document, "Normal", runs_xml("; ".join(facts)))
    elif isinstance(part, NumberedFigure):
        line = document.add_paragraph(style="Figure")
        for each in part.illustrations:
            width = Mm(each.size.width * each.scale)
            shape = line.add_run().add_picture(io.BytesIO(illustrate(each)), width)
            shape._inline.docPr.set("descr", printable(each.name))  # for screen readers
            shape._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice adds margins
        _add_caption(document, "Figure", part.label, part.caption)
    else:
        _add_table(document, part.label, part.grid)


def _add_table(document: Document, label: int, grid: Grid) -> None:
    for index, piece in enumerate(page_wide(grid)):
        caption = _add_caption(document, "Table", label, grid.title, again=index > 0)
        caption.paragraph_format.keep_with_next = True
        caption._p.addnext(table_element(piece))
    note = _add(document, "Table Note", runs_xml(grid.caption))
    if not grid.caption:  # it then only parts the table from what follows
        note.paragraph_format.space_before = note.paragraph_format.space_after = Pt(0)
