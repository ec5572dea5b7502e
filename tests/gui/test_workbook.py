"""A laboratory's workbook and a typed table, in the whole window."""

import pytest
import xlsxwriter
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.document.project import load_project, save_project
from engine.models.curves.spec import CurveModel
from engine.table.importing import paste_dataset
from engine.table.steps import AddColumn, RenameColumn, SetCells
from gui.panels.data.column_menu import show_column_menu
from gui.panels.data.intents import filtered, reread, revise
from gui.panels.data.table_view import TableView

STANDARDS = [("BSA", "Rep 1", "Rep 2", "Rep 3"), *((x, x + 0.1, x + 0.3, x - 0.2) for x in (0, 2, 5, 9, 20))]
DOSE = [
    ("log[agonist], M", "Control", None, "Treated", None),
    (None, "Y1", "Y2", "Y1", "Y2"),
    *((-x, 20.1 - x, 20.6 - x * 1.1, 9.2 - x, 9.9 - x * 0.9) for x in (9, 8, 7, 5)),
]


def write_book(path, standards=STANDARDS):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in (("Standards", standards), ("Dose", DOSE), ("Again", STANDARDS)):
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)


@pytest.fixture
def book(user, tmp_path):
    write_book(tmp_path / "lab.xlsx")
    user.open(tmp_path / "lab.xlsx")
    return tmp_path / "lab.xlsx"


def go_to(user, sheet):
    user.choose(user.named("Sheet"), sheet)
    return user.controller.document


def formulas(user):
    return [each.model.formula for each in user.controller.document.analyses]


def test_each_sheet_keeps_its_work_also_in_the_project(user, book, tmp_path):
    controller = user.controller
    user.press("Stack replicates")
    revise(controller, "Edit", SetCells("value", (0,), ("7",)), AddColumn("twice", "2*BSA"))
    user.settle()
    controller.set_model("Curve", CurveModel(formula="value = a + b*BSA"))
    controller.edit("Filter", lambda document: filtered(document, "BSA < 20").exclude([2]))
    left = controller.document
    dose = go_to(user, "Dose")
    assert (dose.excluded.tolist(), dose.row_filter, dose.data.steps) == ([], "", ())
    user.press("Stack replicates")
    save_project(controller.document, tmp_path / "p")
    controller.mark_saved(None, controller.history.revision)
    controller.open(load_project(tmp_path / "p")[0])
    book.unlink()
    for _ in range(2):
        back = go_to(user, "Standards")
        assert (back.excluded.tolist(), back.row_filter) == ([2], "BSA < 20")
        assert (back.data.steps, back.table["value"].values[0]) == (left.data.steps, 7)
        assert user.model == left.analysis.model
        assert go_to(user, "Dose").table["group"].levels == ("Control", "Treated")
        assert user.model.formula == "value ~ `log[agonist], M` + group"
        assert len(formulas(user)) == 1
        assert "Undo" not in user.text()


def test_a_sheet_that_was_left_catches_up_with_a_reload(user, book):
    user.controller.exclude([1])
    go_to(user, "Dose")
    write_book(book, [STANDARDS[0], (1, 1.5, 1.25, 1.75), *STANDARDS[1:]])
    reread(user.controller, "Reload")
    user.settle()
    back = go_to(user, "Standards")
    assert (back.table.n_rows, back.excluded.tolist()) == (6, [2])


def test_a_like_sheet_gets_its_own_copy_of_the_model(user, book):
    user.controller.set_model("Curve", CurveModel(formula="`Rep 1` = a*BSA"))
    go_to(user, "Again")
    revise(user.controller, "Rename", RenameColumn("BSA", "c"))
    user.settle()
    assert user.model.formula == "`Rep 1` = a*c"
    go_to(user, "Standards")
    assert user.model.formula == "`Rep 1` = a*BSA"


def test_unknowns_and_the_selection_stay_with_their_sheet(user, book):
    samples = paste_dataset("Rep 1,Sample\n4,A1").table
    user.controller.edit("Add unknowns", lambda document: document.with_analysis(unknowns=samples))
    user.controller.select([1, 2])
    again = go_to(user, "Again")
    assert (again.analysis.unknowns, len(user.controller.selection)) == (None, 0)
    assert go_to(user, "Standards").analysis.unknowns is samples


def test_one_click_stacks_replicates_and_leaves_no_broken_model(user, book):
    user.press("Stack replicates")
    assert user.controller.document.table.names == ("BSA", "replicate", "value")
    assert formulas(user) == ["value ~ BSA"]
    assert "look like replicates" not in user.text()


def test_labels_are_merged_from_the_menu_and_undone(user, book):
    user.press("Stack replicates")
    show_column_menu(user.controller, user.window, "replicate", user.window.pos())
    user.pick("Rename or merge labels")
    user.type(user.named("New label for Rep 3"), "Rep 1")
    assert user.controller.document.table["replicate"].levels == ("Rep 1", "Rep 2")
    user.controller.undo()
    assert len(user.controller.document.table["replicate"].levels) == 3


@pytest.mark.parametrize("patient", [True, False])
def test_enter_returns_to_the_column_where_the_tabs_began(user, qtlog, patient):
    user.keys("Ctrl+N")
    for character in "1\t2\r2\t4.1\r3\t6,2\r":
        key = {"\t": Qt.Key.Key_Tab, "\r": Qt.Key.Key_Return}.get(character, character)
        QTest.keyClick(QApplication.focusWidget(), key)
        if patient:
            user.settle()
    user.settle()
    table = user.controller.document.table
    assert (table["x"].values.tolist(), table["y"].values.tolist()) == ([1, 2, 3], [2, 4.1, 6.2])
    assert not [record.message for record in qtlog.records if "editor" in record.message]


def test_a_column_is_wide_enough_for_its_heading(user, book):
    go_to(user, "Dose")
    user.keys("Ctrl+T")
    header = user.window.findChild(TableView).horizontalHeader()
    assert header.sectionSize(0) >= header.sectionSizeHint(0)
