import base64
import csv
import gc
import re
import shutil
import subprocess
import weakref
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QApplication

from engine.document import Analysis, Document
from engine.models.linear.spec import LinearModel
from engine.report import content as c
from engine.table.dataset import Dataset
from engine.table.importing import open_dataset
from engine.table.table import Column, Table
from gui import theme
from gui.export import reports
from gui.export.figures import FigureDialog
from gui.export.report_dialog import ReportDialog
from gui.export.saving import save
from tests.gui import sample_pages as sample
from tests.gui.stage import LEFT, Stage

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def own_preferences(monkeypatch, tmp_path):
    monkeypatch.setenv("FITWRIGHT_HOME", str(tmp_path / "home"))


@pytest.fixture
def stage(qtbot, monkeypatch):
    figure = sample.fit_figure(title="=1+1", x=c.Axis("<b>x"), y=c.Axis("a_b & 50%"))
    return Stage(qtbot, monkeypatch, lambda _: c.Page((figure, sample.estimates(sample.AWKWARD))))


def export_plot(stage, path, **sheet):
    stage.exports.plot.trigger()
    dialog = next(each for each in stage.workspace.findChildren(FigureDialog) if each.isVisible())
    for name, value in sheet.items():
        dialog.boxes[name].setValue(value)
    stage.qtbot.waitUntil(lambda: not dialog.preview.pixmap().isNull())
    stage.qtbot.mouseClick(dialog.save_button, LEFT)
    stage.name_file(path)


def test_png_has_the_chosen_size_and_is_white_in_a_dark_window(stage, tmp_path, request):
    theme.choose("dark")
    request.addfinalizer(lambda: theme.choose("light"))
    export_plot(stage, tmp_path / "plot", width=127, height=76, dpi=200)
    image = QImage(str(tmp_path / "plot.png"))
    assert (image.width(), image.height(), round(image.dotsPerMeterX() * 0.0254)) == (1000, 598, 200)
    assert image.pixelColor(200, 150).name() == "#ffffff"


def test_svg_is_vector_with_users_text_as_text(stage, tmp_path):
    export_plot(stage, tmp_path / "plot.svg", width=85)
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert float(root.get("width").removesuffix("mm")) == pytest.approx(85, abs=0.02)
    assert set(sample.AWKWARD) <= {text.text for text in root.iter(f"{SVG}text")}
    assert len(list(root.iter(f"{SVG}path"))) > 50
    assert not list(root.iter(f"{SVG}image"))


def test_pdf_is_vector_and_the_size_of_the_plot(stage, tmp_path):
    export_plot(stage, tmp_path / "plot.pdf", width=127, height=254)
    content = (tmp_path / "plot.pdf").read_bytes()
    assert [float(n) for n in re.search(rb"/MediaBox \[(.*?)\]", content)[1].split()] == [0, 0, 360, 720]
    assert b"/FontFile" in content and b"/Subtype /Image" not in content


def test_a_plot_is_copied(stage):
    stage.qtbot.keyClick(stage.plot, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    stage.settle()
    assert QGuiApplication.clipboard().image().width() > 500


def test_tables_are_copied(stage):
    grid, clipboard = stage.workspace.grids[0], QGuiApplication.clipboard()
    stage.choose(grid.button, "Copy for Word or Excel")
    assert "&lt;b&gt;x</td>" in clipboard.mimeData().html()
    stage.exports.copy_table["as LaTeX"].trigger()
    assert r"a\_b \& 50\%" in clipboard.text() and not clipboard.mimeData().hasHtml()
    grid.table.selectRow(1)
    stage.qtbot.keyClick(grid.table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert [line.split("\t")[0] for line in clipboard.text().splitlines()] == ["Term", "<b>x"]


def test_with_several_plots_the_menu_asks_which(qtbot, monkeypatch):
    stage = Stage(qtbot, monkeypatch, lambda _: sample.axes_page())
    stage.exports.copy_plot.trigger()
    menu = QApplication.activePopupWidget()
    assert [each.text() for each in menu.actions()[1:]] == ["Dates", "Logs", "Levels", "Bars"]
    menu.close()


def test_a_failed_export_is_reported_and_leaves_the_earlier_file(stage, tmp_path):
    def fill_the_disk(suffix, file):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (folder := tmp_path / "out").mkdir()
    (path := folder / "data.csv").write_text("earlier")
    save(stage.controller, path, fill_the_disk)
    stage.settle()
    assert "No space left" in stage.controller.messages[0].message
    assert (list(folder.iterdir()), path.read_text()) == ([path], "earlier")


def test_the_source_spreadsheet_is_never_overwritten(stage, tmp_path):
    (source := tmp_path / "tips.csv").write_text(text := "order,tip\n1,2\n2,3\n3,5\n")
    (tmp_path / "folder").mkdir()
    stage.controller.open(replace(stage.controller.document, data=open_dataset(source)))
    save(stage.controller, tmp_path / "folder" / ".." / "tips.csv", lambda _, file: file.write(b"lost"))
    stage.settle()
    assert "never overwritten" in stage.controller.messages[0].message
    assert source.read_text() == text


@pytest.fixture
def fitted(qtbot, monkeypatch):
    """A real fit of awkwardly named columns, with row 3 excluded and one row to predict."""
    x, y = sample.points()
    table = Table.of([Column.of_numbers("=1+1", x), Column.of_numbers("<b>x", y)])
    new_rows = Table.of([Column.of_numbers("=1+1", [12.0])])
    analysis = Analysis("a_b & 50%", LinearModel(formula="`<b>x` ~ `=1+1`"), new_rows=new_rows)
    document = Document(Dataset.from_table("tips.csv", table), (analysis,), excluded=np.array([2]))
    return Stage(qtbot, monkeypatch, document=document)


def exported(stage, action, path):
    action.trigger()
    for dialog in stage.workspace.window().findChildren(ReportDialog):
        stage.qtbot.mouseClick(dialog.save_button, LEFT)
    stage.name_file(path)
    assert not stage.controller.messages
    return path


def line_without_row_3():
    return np.polynomial.Polynomial.fit(*np.delete(sample.points(), 2, axis=1), 1)


def test_fitted_values_are_on_the_original_rows(fitted, tmp_path):
    with exported(fitted, fitted.exports.data, tmp_path / "fit.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    x, _ = sample.points()
    assert [float(row["'=1+1"]) for row in rows] == x.tolist()
    assert rows[2]["In the fit"] == "excluded"
    assert float(rows[3]["Fitted <b>x"]) == pytest.approx(line_without_row_3()(x[3]), rel=1e-13)


def test_predictions_go_to_a_workbook(fitted, tmp_path):
    path = exported(fitted, fitted.exports.predictions, tmp_path / "new")
    row = dict(zip(*openpyxl.load_workbook(path.with_suffix(".xlsx")).active.values, strict=True))
    assert (row["=1+1"], row["Predicted <b>x"]) == (12, pytest.approx(line_without_row_3()(12), rel=1e-13))


def test_the_html_report_is_self_contained_and_keeps_names_as_text(fitted, tmp_path):
    html = exported(fitted, fitted.exports.report, tmp_path / "report.html").read_text("utf-8")
    assert "a_b &amp; 50%" in html and "&lt;b&gt;x" in html and "<b>x" not in html
    assert "Excluded: row 3" in html and "<h2>Methods</h2>" in html
    sources = re.findall(r'(?:src|href)="(.*?)"', html)
    assert len(sources) > 1
    drawings = [base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")) for source in sources]
    assert {"=1+1", "<b>x"} <= {text.text for text in ElementTree.fromstring(drawings[0]).iter(f"{SVG}text")}


def test_a_pdf_report_leaves_no_text_document_for_another_thread_to_destroy(fitted, tmp_path, monkeypatch):
    made = weakref.WeakSet()
    monkeypatch.setattr(reports, "_keep_together", made.add)
    monkeypatch.setattr(gc, "collect", lambda _: 0)
    exported(fitted, fitted.exports.report, tmp_path / "report.pdf")
    assert not made


def test_the_pdf_report_has_all_its_sections(fitted, tmp_path):
    path = exported(fitted, fitted.exports.report, tmp_path / "report.pdf")
    assert path.read_bytes().count(b"/Type /Page\n") > 1
    if not shutil.which("pdftotext"):
        pytest.skip("Reading the text back needs Poppler's pdftotext.")
    output = subprocess.run(["pdftotext", path, "-"], capture_output=True, encoding="utf-8", check=True)
    text = " ".join(output.stdout.split())
    assert all(part in text for part in (*sample.AWKWARD, "Excluded: row 3", "Methods"))
