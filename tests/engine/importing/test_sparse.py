"""A far cell costs no more than a near one."""

import re
import struct
import zipfile
from itertools import groupby

import pytest
import xlsxwriter

from engine.problems import Refusal
from engine.table.importing import open_dataset, workbook
from engine.table.importing.opening import preview
from engine.table.source import ImportOptions

TABLE = {(5, 2): "x", (5, 3): "y"} | {(6 + i, 2 + j): float(i * i + j) for i in range(20) for j in range(2)}
RELATIONS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    '<Relationship Id="{}" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/>'
    "</Relationships>"
)


def write_zip(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def write_xlsx(path, cells, merge=None):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("A & B")
        if merge:
            sheet.merge_range(*merge, "")
        for place, value in cells.items():
            sheet.write(*place, value)


def write_terse_xlsx(path, cells):
    """With a false extent, and no reference on a cell that follows another."""
    write_xlsx(path, cells)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1"', parts["xl/worksheets/sheet1.xml"])
    write_zip(path, parts | {"xl/worksheets/sheet1.xml": re.sub(rb'</c><c r="D\d+"', b"</c><c", sheet)})


def write_ods(path, cells):
    def gap(element, things, n):
        return f'<table:table-{element} table:number-{things}-repeated="{n}"/>' if n else ""

    xml, next_row = "", 0
    for row, places in groupby(sorted(cells), lambda place: place[0]):
        xml += gap("row", "rows", row - next_row).replace("/>", "><table:table-cell/></table:table-row>")
        xml, next_row, next_column = xml + "<table:table-row>", row + 1, 0
        for _, column in places:
            value = cells[row, column]
            kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
            xml += gap("cell", "columns", column - next_column)
            xml += f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"
            next_column = column + 1
        xml += "</table:table-row>"
    content = (
        f'<office:spreadsheet><table:table table:name="A &amp; B">{xml}</table:table></office:spreadsheet>'
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    write_zip(path, {"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def write_xlsb(path, cells):
    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(data)]) + data

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    bottom, right = map(max, zip(*cells, strict=True))
    sheet = record(129) + record(148, struct.pack("<4I", 0, bottom, 0, right)) + record(145)
    for row, places in groupby(sorted(cells), lambda place: place[0]):
        sheet += record(0, struct.pack("<I", row) + bytes(13))
        for _, column in places:
            value, start = cells[row, column], struct.pack("<2I", column, 0)
            sheet += (
                record(6, start + text(value))
                if type(value) is str
                else record(5, start + struct.pack("<d", value))
            )
    book = record(131) + record(156, bytes(8) + text("r1") + text("A & B")) + record(144) + record(132)
    parts = {
        "_rels/.rels": RELATIONS.format("r1", "officeDocument", "xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": RELATIONS.format("r1", "worksheet", "worksheets/sheet1.bin"),
        "xl/workbook.bin": book,
        "xl/worksheets/sheet1.bin": sheet + record(146) + record(130),
    }
    write_zip(path, parts)


@pytest.fixture
def places(monkeypatch):
    """How many places calamine allocated for each sheet that it read."""
    seen, pieces = [], workbook._pieces

    def spy(sheet, *others):
        seen.append(sheet.height * sheet.width)
        return pieces(sheet, *others)

    monkeypatch.setattr(workbook, "_pieces", spy)
    return seen


@pytest.mark.parametrize("write", [write_xlsx, write_terse_xlsx, write_ods, write_xlsb])
@pytest.mark.parametrize("stray", [(1_048_575, 16_383), (1_048_575, 2), (40, 16_383)])
def test_a_stray_cell_changes_nothing_but_a_note(tmp_path, places, write, stray):
    write(tmp_path / "f", TABLE | {stray: "checked"})
    data = open_dataset(tmp_path / "f")
    assert data.table.names == ("x", "y")
    assert data.table["y"].values.tolist() == [i * i + 1 for i in range(20)]
    assert data.source.file_rows.tolist() == list(range(6, 26))
    assert f"row {stray[0] + 1} of the file" in " ".join(note.text for note in data.notes).replace(",", "")
    assert preview(data.source, ImportOptions(header_row=7)).cells.grid.file_rows.tolist() == [
        *range(5, 26),
        stray[0],
    ]
    assert max(places) < 200


def test_merged_cells_move_with_their_rows(tmp_path):
    cells = {(5, 1): "g", (6, 1): "a"} | {(row, 1): "b" for row in range(9, 26)}
    write_xlsx(tmp_path / "f", TABLE | cells | {(900_000, 9000): "checked"}, merge=(6, 1, 8, 1))
    assert open_dataset(tmp_path / "f").table["g"].values.tolist() == [0] * 3 + [1] * 17


@pytest.mark.parametrize("write", [write_xlsx, write_ods, write_xlsb])
def test_scattered_cells_are_refused(tmp_path, places, write):
    write(tmp_path / "f", {(3 * i, 3 * i): 1.0 for i in range(2000)})
    with pytest.raises(Refusal, match="scattered"):
        open_dataset(tmp_path / "f")
    assert not places
