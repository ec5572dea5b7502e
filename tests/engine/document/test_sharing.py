"""Nothing that the user removed leaves in an export, or in the copy for sharing."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter

from engine import requests
from engine.cli import run
from engine.document import Analysis, Document
from engine.document.edits import revise, with_filter
from engine.document.figure_style import Annotation, FigureStyle, SeriesStyle
from engine.document.project import load_project, save_project
from engine.document.sharing import for_sharing
from engine.document.sheets import choose_sheet, reread
from engine.models.curves.spec import CurveModel
from engine.models.linear.spec import LinearModel
from engine.report.scene import Scene
from engine.table.importing import open_dataset, paste_dataset
from engine.table.lineage import redacted_notes
from engine.table.steps import AddColumn, Relabel, RemoveColumn, RenameColumn, SetCells

OVERWRITTEN = 98765.4321
ROWS = [
    ("Study of SECRET_title",),
    (),
    ("x", "y", "SECRET_name", "SECRET_ward", "SECRET_old", "site", "k"),
    *(
        (x, 2 * x + x % 3, 5 + x * x, f"SECRET_{x % 2}", x * 7 % 5, ("a", "SECRET_site")[x % 2], x % 4)
        for x in range(12)
    ),
    (12, "SECRET_stray", "SECRET_cell", "SECRET_0", "<0.5", "a", 1),
    (13, OVERWRITTEN, 3, "SECRET_1", 1, "a", 2),
    (),
    ("Source: SECRET_footnote",),
]


def edited(data):
    line = LinearModel(formula="y ~ x + site", references=(("SECRET_ward", "SECRET_1"),))
    settings = {"held.SECRET_ward": "SECRET_1", "colour": "SECRET_ward", "held.site": "SECRET_site"}
    style = FigureStyle(
        series=dict.fromkeys(("SECRET_0", "SECRET_site"), SeriesStyle(colour=3)),
        order=("SECRET_1", "SECRET_site"),
        annotations=tuple(Annotation("estimates", parameter=name) for name in ("SECRET_ward", "SECRET_old")),
    )
    new_rows = paste_dataset("x,site,SECRET_ward\n1,a,SECRET_0").table
    document = Document(data, (Analysis("Broken", LinearModel(formula="y ~ SECRET_name")),))
    document = revise(
        document.add(Analysis("Line", line, settings, new_rows, styles={"fit": style})),
        SetCells("SECRET_name", (0,), ("4",)),
        *map(RemoveColumn, ("SECRET_name", "SECRET_ward", "k")),
        RenameColumn("SECRET_old", "z"),
        Relabel("site", (("SECRET_site", "b"),)),
        SetCells("y", (12, 13), ("25", "27")),
        AddColumn("twice", "2*x"),
    )
    document = document.add(Analysis("Curve", CurveModel(formula="y = a + k*twice")))
    return replace(with_filter(document, "x > 0").exclude(np.array([4])), current=1)


@pytest.fixture(params=["workbook", "pasted"])
def document(request, tmp_path):
    if request.param == "pasted":
        return edited(paste_dataset("\n".join("\t".join(map(str, row)) for row in ROWS)))
    path = tmp_path / "SECRET_folder" / "lab.xlsx"
    path.parent.mkdir()
    with xlsxwriter.Workbook(path) as book:
        for name, rows in (("Data", ROWS), ("SECRET_sheet", [("SECRET_u", "v"), (1, 2), (3, 5)])):
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
    return choose_sheet(choose_sheet(edited(open_dataset(path)), "SECRET_sheet"), "Data")


def unzipped(document, path):
    save_project(document, path)
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_the_copy_holds_nothing_that_was_removed(document, tmp_path):
    whole, shared = (unzipped(each, tmp_path / "p") for each in (document, for_sharing(document)))
    for secret in (b"SECRET", np.float64(OVERWRITTEN).tobytes()):
        assert secret in whole
        assert secret not in shared


def test_the_copy_has_the_same_fits(document, tmp_path):
    save_project(for_sharing(document), tmp_path / "p")
    copy, notices = load_project(tmp_path / "p")
    assert ([each.name for each in copy.analyses], copy.analysis.name, notices) == (
        ["Line", "Curve"],
        "Line",
        (),
    )
    assert copy.analysis.settings == {"held.site": "b"}
    for place in range(2):
        fit, original = (
            Scene(replace(copy, current=place)).fit,
            Scene(replace(document, current=place + 1)).fit,
        )
        assert fit.sample.n == 12
        np.testing.assert_array_equal(fit.estimates.values, original.estimates.values)


def test_the_report_and_the_command_line_quote_nothing_that_was_removed(document, tmp_path, capsys):
    assert sum("SECRET" in note.text for note in document.data.notes) >= 5
    report = repr(next(each for each in requests.report(document).sections if each.heading == "Data"))
    assert "SECRET" not in report
    assert "Skipped 1 row above the table." in report
    assert "Read cells with < or > in “z” as censored." in report
    save_project(document, path := tmp_path / "p.fitwright")
    for command in (["inspect"], ["fit"], ["distribution", "y", "--distribution", "normal"]):
        for form in ([], ["--json"]):
            assert run([command[0], str(path), *command[1:], *form]) == 0
            output = capsys.readouterr().out
            assert "imported as missing" in output
            assert "SECRET" not in output


def test_a_note_quotes_a_cell_while_its_column_is_as_imported():
    data = paste_dataset("x,y\n1,2\n2,oops\n" + "3,4\n" * 9)
    copy = for_sharing(Document(data, (Analysis("M", LinearModel(formula="x ~ 1")),)))
    assert "“oops” in row 2" in redacted_notes(copy.data)[-1].text
    assert "oops" not in repr(redacted_notes(revise(copy, RemoveColumn("y")).data))


def test_the_notes_of_a_reload_name_no_removed_column(tmp_path):
    (path := tmp_path / "f.csv").write_text("x,y,SECRET,w\n1,2,3,4\n2,5,7,1\n")
    document = Document(open_dataset(path), (Analysis("M", LinearModel(formula="y ~ x")),))
    document = revise(document, SetCells("SECRET", (0,), ("9",)), RemoveColumn("w"), RemoveColumn("SECRET"))
    path.write_text("x,y,SECRET\n1,2,30\n2,5,7\n")
    data = reread(document).data
    assert sum("SECRET" in note.text for note in data.notes) == 2
    assert sum(note.serious for note in redacted_notes(data)) == 2
    assert "SECRET" not in repr(redacted_notes(data))
