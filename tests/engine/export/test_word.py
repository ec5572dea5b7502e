import io
from dataclasses import replace

import docx
import numpy as np
import pytest

from engine import requests
from engine.document import Analysis, Document
from engine.document.report_options import ReportOptions
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.progress import Cancelled, Token
from engine.report.content import Cell, Grid, Heading
from engine.report.export.word import write_table
from engine.table.dataset import Dataset
from engine.table.table import Column, Table

A4 = 210, 297


def written(grid):
    write_table(grid, file := io.BytesIO(), A4)
    return docx.Document(file)


def models_grid(n_models):
    columns = [Heading(text, spanner=f"Model {n}") for n in range(n_models) for text in ("OR (95% CI)", "p")]
    numbers = (Cell("12.34 (10.01, 15.67)", 12.34), Cell("0.012", 0.012)) * n_models
    rows = ((Cell("sex", role="group"), *[Cell("")] * len(columns)), (Cell("male", role="member"), *numbers))
    return Grid("models", "Models", (Heading("Term"), *columns), rows * 30, "A note.")


def test_a_table_has_rules_repeated_headings_and_unsplit_rows():
    word = written(models_grid(2))
    (table,) = word.tables
    assert [cell.text for cell in table.rows[0].cells] == ["", "Model 0", "Model 0", "Model 1", "Model 1"]
    count = lambda path: len(table._tbl.xpath(path))  # noqa: E731
    assert (count(".//w:tblHeader"), count(".//w:cantSplit")) == (2, 62)
    assert (count(".//w:tblBorders/*"), count("w:tr[2]//w:bottom"), count("w:tr[3]//w:bottom")) == (2, 5, 0)
    assert count("w:tr[4]/w:tc[3]//w:tab[@w:val='decimal']") == 1
    assert [each.style.name for each in word.paragraphs] == ["Caption", "Table Note"]
    assert (word.core_properties.author, word.core_properties.last_modified_by) == ("", "")


def test_a_wide_table_is_continued_with_each_model_whole():
    word = written(models_grid(7))
    page = word.sections[0]
    spanners = []
    for table in word.tables:
        assert (
            sum(each.width for each in table.columns)
            <= page.page_width - page.left_margin - page.right_margin
        )
        assert [table.cell(3, 0).text, table.rows[1].cells[-1].text] == ["male", "p"]
        spanners += [cell.text for cell in table.rows[0].cells[1::2]]
    assert len(word.tables) > 1 and spanners == [f"Model {n}" for n in range(7)]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("</w:t><b>&amp;", "</w:t><b>&amp;"),
        ("a\x00b\x0bc\ud800", "a b c\ufffd"),
        ("\u202eevil", "evil"),
        ("גיל + 3", "גיל\u200e + 3"),
    ],
)
def test_names_stay_text(name, shown):
    word = written(Grid("", name * 100, (Heading(name),), ((Cell(name),),), name))
    assert [row.cells[0].text for row in word.tables[0].rows] == [shown, shown]
    assert len(word.tables[0]._tbl.xpath(".//w:rtl")) == 2 * ("גיל" in name)


def test_the_note_says_why_a_number_is_absent():
    rows = ((Cell("a"), Cell.absent("It is aliased.")),) * 2
    word = written(Grid("", "", (Heading("Term"), Heading("p")), rows, "A note."))
    assert word.paragraphs[-1].text == "A note. Dashes: It is aliased."


def test_writing_can_be_cancelled():
    with Token(cancelled=True).active(), pytest.raises(Cancelled):
        written(models_grid(1))


@pytest.fixture
def document():
    x = np.arange(12.0)
    table = Table.of([Column.of_numbers("x", x), Column.of_numbers("y", x + np.sin(x) + 90 * (x == 11))])
    analyses = (
        Analysis("Line", LinearModel(formula="y ~ x")),
        Analysis("Lost", LinearModel(formula="y ~ w")),
    )
    return Document(Dataset.from_table("d.csv", table), analyses)


def test_a_model_with_no_fit_is_named_with_the_reason(document):
    report = requests.report(document.with_report(ReportOptions(), (0, 1)))
    (lost,) = (section for section in report.sections if section.heading == "Lost")
    assert "“w”" in lost.page.notices[0].message
    with pytest.raises(Refusal, match="“w”"):
        requests.report(replace(document, current=1))


def test_models_that_are_not_ticked_stay_out_of_the_comparison(document):
    for name, formula in (("Square", "y ~ I(x^2)"), ("Unticked", "y ~ I(x^3)")):
        document = document.add(Analysis(name, LinearModel(formula=formula)))
    report = requests.report(document.with_report(ReportOptions(), (0, 2)))
    (ranking,) = (block for each in report.sections for block in each.page.blocks if block.id == "ranking")
    assert {row[0].text for row in ranking.rows} == {"Line", "Square"}


def test_a_warning_about_the_fit_stays_whatever_is_ticked(document):
    document = document.with_analysis(model=LinearModel(formula="y ~ x + I(2*x)"))
    warnings = [each.message for each in requests.show(document).page.notices if each.serious]
    ticks = dict.fromkeys(["fit", "summary", "compare", "compare.all-models"], False)
    report = requests.report(document.with_report(ReportOptions(sections=ticks), (0,)))
    assert warnings and [each.message for each in report.sections[0].page.notices] == warnings
