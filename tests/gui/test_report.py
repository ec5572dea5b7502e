"""The report's dialog, and the Word document that it writes."""

import getpass
import zipfile
from datetime import date

import docx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QListWidget

from engine.document.compositions import Composition, PlotSource
from engine.document.figure_style import FigureStyle, Preset
from engine.document.project import load_project, save_project


@pytest.fixture
def trial(user, tmp_path, monkeypatch):
    """Two models, of which the second is in view."""
    monkeypatch.setenv("FITWRIGHT_HOME", str(tmp_path / "home"))
    random = np.random.default_rng(4)
    frame = pd.DataFrame({"dose": random.uniform(0, 9, 30), "age": random.uniform(20, 70, 30)})
    frame["effect"] = 1 + 0.5 * frame.dose + random.normal(size=30)
    frame.to_csv(tmp_path / "trial.csv", index=False)
    user.open(tmp_path / "trial.csv")
    user.controller.change_model("", formula="effect ~ dose")
    user.controller.edit("", lambda document: document.duplicate())
    user.controller.change_model("", formula="effect ~ dose + age")
    user.settle()
    return frame


def tick(user, name, text):
    box = user.named(name, QListWidget)
    box.scrollToItem(item := box.findItems(text, Qt.MatchFlag.MatchExactly)[0])
    user.click(box.viewport(), box.visualItemRect(item).center())


def saved(user, path):
    user.press("Save")
    user.name_file(path)
    assert not user.controller.messages
    return docx.Document(path.with_suffix(".docx"))


def texts(word, style):
    return ["".join(each._p.xpath(".//w:t/text()")) for each in word.paragraphs if each.style.name == style]


def test_the_default_report_is_for_word_and_has_the_result_first(user, trial, tmp_path):
    user.menu("File", "Export", "Report")
    assert QApplication.focusWidget() is user.named("Title")
    revision, first_day = user.controller.history.revision, date.today()
    word = saved(user, tmp_path / "out")
    assert user.controller.history.revision is revision
    headings = texts(word, "Heading 1")
    assert headings[:2] == ["Fit", "Summary"] and headings[-2:] == ["Data", "Methods"]
    assert not {"Leverage", "Influence", "Residuals"} & set(headings)
    assert not any("Covariance" in text for text in texts(word, "Caption"))
    assert first_day <= date.fromisoformat(*texts(word, "Date")) <= date.today()
    captions = [text.partition(".")[0] for text in texts(word, "Caption")]
    assert [text for text in captions if "Figure" in text] == [
        f"Figure {n + 1}" for n in range(len(word.inline_shapes))
    ]
    rows = {row.cells[0].text: row.cells[1].text for row in word.tables[0].rows}
    expected = smf.ols("effect ~ dose + age", trial).fit().params["dose"]
    assert float(rows["dose"].split()[0]) == pytest.approx(expected, abs=1e-3)
    shape = word.inline_shapes[0]
    image = word.part.related_parts[shape._inline.xpath(".//a:blip/@r:embed")[0]].image
    assert image.px_width / shape.width.inches == pytest.approx(600, abs=1)
    with zipfile.ZipFile(tmp_path / "out.docx") as package:
        assert not any(str(tmp_path).encode() in package.read(name) for name in package.namelist())
        assert getpass.getuser().encode() not in package.read("docProps/core.xml")


def test_the_choices_serve_every_format_and_are_saved(user, trial, tmp_path):
    user.menu("File", "Export", "Report")
    user.type(user.named("Title"), "Dose <b>& effect", enter=False)
    QTest.keyClicks(user.named("Notes"), "For Ann")
    tick(user, "Models", "Model 1")
    for section in ("Fit", "Residuals", "Summary: Covariance and correlation matrices"):
        tick(user, "Sections", section)
    word = saved(user, tmp_path / "out.docx")
    assert texts(word, "Title") == ["Dose <b>& effect"] and "For Ann" in texts(word, "Normal")
    shared = ["Forest plot", "Side by side", "All models"]
    assert texts(word, "Heading 1") == [*shared, "Model 1", "Model 2", "Data", "Methods"]
    assert [each for each in texts(word, "Heading 2") if each in ("Fit", "Residuals")] == ["Residuals"] * 2

    user.controller.edit("", lambda document: document.rename("Full"))
    save_project(user.controller.document, tmp_path / "p.fitwright")
    user.controller.mark_saved(None, user.controller.history.revision)
    user.controller.open(load_project(tmp_path / "p.fitwright")[0])
    user.settle()
    user.menu("File", "Export", "Report")
    user.choose(user.named("Format"), "Web page")
    QTest.keyClick(user.named("Title"), Qt.Key.Key_Return)
    user.settle()
    user.name_file(tmp_path / "again")
    html = (tmp_path / "again.html").read_text("utf-8")
    assert "<h1>Dose &lt;b&gt;&amp; effect</h1>" in html and "<h2>Full</h2>" in html
    assert "Covariance of the estimates (Full)" in html
    assert html.count("<h3>Residuals</h3>") == 2 and "<h3>Fit</h3>" not in html


def test_figures_have_their_styles_and_fit_the_page(user, trial, tmp_path):
    styles = {"fit": FigureStyle(title="My plot", preset=Preset("Column", 85, 60))}
    plots = (PlotSource(None, "Model 1", "fit", "fit"), PlotSource(None, "Model 2", "fit", "fit"))
    wide = Composition("Both", plots, size=(340, 100))
    user.controller.edit("", lambda document: document.with_analysis(styles=styles).with_composition(wide))
    user.settle()
    user.menu("File", "Export", "Report")
    word = saved(user, tmp_path / "out")
    sizes = [(round(shape.width.mm), round(shape.height.mm)) for shape in word.inline_shapes]
    assert sizes[:2] == [(170, 50), (85, 60)]
    both, alone = texts(word, "Caption")[:2]
    assert "(B) My plot." in both and alone.startswith("Figure 2. My plot.")


def test_a_report_needs_a_model_and_cancel_changes_nothing(user, trial):
    document = user.controller.document
    user.menu("File", "Export", "Report")
    tick(user, "Models", "Model 2")
    assert "at least one model" in user.text() and not user.front.save_button.isEnabled()
    QTest.keyClick(user.named("Models"), Qt.Key.Key_Space)
    user.settle()
    assert user.front.save_button.isEnabled()
    tick(user, "Sections", "Data")
    user.press("Cancel")
    assert user.controller.document is document


def test_one_table_is_saved_for_word(user, trial, tmp_path):
    user.tab("Summary")
    view = user.workspace.grids[0]
    user.click(view.button)
    user.pick("Save as a Word document")
    user.name_file(tmp_path / "table")
    (table,) = docx.Document(tmp_path / "table.docx").tables
    assert [cell.text for cell in table.rows[-1].cells] == [cell.text for cell in view.grid.rows[-1]]
