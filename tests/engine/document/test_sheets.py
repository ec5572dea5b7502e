"""Each sheet has its own models, and all that goes with them."""

import numpy as np
import pytest
import xlsxwriter

from engine.document import Analysis, Document, Truth
from engine.document.edits import revise, with_filter
from engine.document.sheets import choose_sheet, reread
from engine.models.curves.spec import CurveModel
from engine.models.linear.spec import LinearModel
from engine.table.importing import open_dataset, paste_dataset
from engine.table.source import ImportOptions
from engine.table.steps import RenameColumn

HEADINGS = {
    "One": ("x", "y", "w"),
    "Two": ("x", "y", "k"),
    "Other": ("u", "v", "t"),
    "Three": ("x", "y", "w"),
}


@pytest.fixture
def document(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
        for name, headings in HEADINGS.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate([headings, (1, 2.5, 3), (2, 4.5, 1), (4, 7, 2), (8, 17, 5)]):
                sheet.write_row(line, 0, row)
    rows = paste_dataset("x,y\n3,5").table
    analyses = (
        Analysis("Weighted", LinearModel(formula="y ~ x", weights="w")),
        Analysis("Line", LinearModel(formula="y ~ x")),
        Analysis("Curve", CurveModel(formula="y = k*x"), {"original": True}, rows, rows),
    )
    first = Document(open_dataset(tmp_path / "f.xlsx"), analyses, 2, truths=(Truth("y = 2*x", ()),))
    return with_filter(first, "x < 8").exclude(np.array([1]))


@pytest.mark.parametrize("go", [choose_sheet, lambda document, name: reread(document, ImportOptions(name))])
def test_a_new_sheet_gets_copies_of_the_models_that_suit_it_and_no_rows(document, go):
    two = go(document, "Two")
    assert [each.model.formula for each in two.analyses] == ["y ~ x", "y = k_1*x"]
    assert (two.analysis.name, two.analysis.settings) == ("Curve", {"original": True})
    assert (two.analysis.unknowns, two.analysis.new_rows) == (None, None)
    assert (two.excluded.tolist(), two.row_filter, two.truths) == ([], "", ())


def test_work_on_one_sheet_leaves_the_others_as_they_were(document):
    two = revise(choose_sheet(document, "Two").rename("Mine"), RenameColumn("x", "dose"))
    back = choose_sheet(two, "One")
    for part in ("data", "analyses", "current", "excluded", "row_filter", "truths"):
        assert getattr(back, part) is getattr(document, part)
    assert choose_sheet(back, "Two").analyses is two.analyses


def test_an_unlike_sheet_gets_a_first_model_and_the_next_looks_further_back(document):
    other = choose_sheet(document, "Other")
    (only,) = other.analyses
    assert (only.name, only.model.formula[0] in HEADINGS["Other"]) == ("Model 1", True)
    assert [each.name for each in choose_sheet(other, "Three").analyses] == ["Weighted", "Line", "Curve"]


def test_settings_follow_a_renamed_column(document):
    settings = {"held.x": "3", "held.w": "x", "along": "x", "colour": "x", "points": "x"}
    renamed = revise(document.with_analysis(settings=settings), RenameColumn("x", "d")).analysis.settings
    assert renamed == {"held.d": "3", "held.w": "x", "along": "d", "colour": "d", "points": "x"}
