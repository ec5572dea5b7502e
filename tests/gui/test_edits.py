"""Nothing overtakes an edit, and no edit lands in the wrong place. Slow work is held at a gate."""

import threading

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from engine import requests
from engine.document import edits, sheets
from engine.document.project import load_project
from engine.inference import result
from engine.progress import checkpoint
from engine.table.steps import RemoveColumn
from gui import history
from gui.export import actions
from gui.panels.data.intents import revise

ROWS = [("ann", 1, 10), ("bob", 2, 21), ("cy", 3, 29), ("di", 4, 42), ("ed", 5, 48)]
Y = [y for *_, y in ROWS]


def write_workbook(path, rows):
    book = openpyxl.Workbook()
    book.active.title = "One"
    for sheet, scale in ((book.active, 1), (book.create_sheet("Two"), 100)):
        for row in [("who", "x", "y"), *((who, x, y * scale) for who, x, y in rows)]:
            sheet.append(row)
    book.save(path)


@pytest.fixture
def project(user, tmp_path):
    """The saved project of a workbook with two sheets, with the table showing."""
    write_workbook(tmp_path / "data.xlsx", ROWS)
    user.open(tmp_path / "data.xlsx")
    user.keys("Ctrl+S")
    user.name_file(path := tmp_path / "work.fitwright")
    user.keys("Ctrl+T")
    return path


@pytest.fixture
def hold(monkeypatch):
    """Makes a function wait until its gate is set."""
    gates = []

    def patch(owner, name):
        gate, function = threading.Event(), getattr(owner, name)
        gate.calls = []

        def held(*arguments):
            gate.calls.append(arguments)
            while not gate.wait(0.002):
                checkpoint()
            return function(*arguments)

        monkeypatch.setattr(owner, name, held)
        gates.append(gate)
        return gate

    yield patch
    for gate in gates:
        gate.set()


def keys(*sequences):
    """Unlike `User.keys`, this does not wait for the worker."""
    for sequence in sequences:
        QTest.keySequence(QApplication.focusWidget(), sequence)


def type_y(user, row, text, enter=True):
    table = user.window.workbench.table
    table.setFocus()
    table.setCurrentIndex(table.model().index(row, table.model().columnCount() - 1))
    for key in text:
        QTest.keyClick(QApplication.focusWidget(), key)
    if enter:
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)


def release(user, gate):
    gate.set()
    user.settle()
    user.settle()


def y_of(document):
    return list(document.table["y"].values)


def choose_sheet(user, name):
    user.window.workbench.data_panel.sheet.textActivated.emit(name)


def test_a_cell_typed_during_a_reload_stays_with_its_row(user, project, hold):
    write_workbook(project.with_name("data.xlsx"), ROWS[1:])
    gate = hold(sheets, "reread")
    keys("F5")
    type_y(user, 2, "77")
    release(user, gate)
    assert y_of(user.controller.document) == [21, 77, 42, 48]


def test_a_reload_waits_for_a_cell_that_is_half_typed(user, project, hold):
    write_workbook(project.with_name("data.xlsx"), ROWS[1:])
    gate = hold(sheets, "reread")
    keys("F5")
    type_y(user, 2, "7", enter=False)
    release(user, gate)
    keys("7", "Return")
    release(user, gate)
    assert y_of(user.controller.document) == [21, 77, 42, 48]


def test_a_reload_goes_on_when_the_typing_is_given_up(user, project, hold):
    write_workbook(project.with_name("data.xlsx"), ROWS[1:])
    gate = hold(sheets, "reread")
    keys("F5")
    type_y(user, 2, "7", enter=False)
    release(user, gate)
    keys("Esc")
    release(user, gate)
    assert y_of(user.controller.document) == Y[1:]


def test_a_cell_and_the_selection_stay_on_their_sheet(user, project, hold):
    gate = hold(sheets, "choose_sheet")
    choose_sheet(user, "Two")
    type_y(user, 0, "77")
    user.controller.select(np.array([3]))
    release(user, gate)
    assert y_of(user.controller.document) == [100 * y for y in Y]
    assert not len(user.controller.selection)
    choose_sheet(user, "One")
    user.settle()
    assert y_of(user.controller.document) == [77, *Y[1:]]


def test_undo_takes_back_the_queued_edit_and_redo_makes_it(user, project, hold):
    type_y(user, 0, "66")
    user.settle()
    gate = hold(edits, "revise")
    type_y(user, 1, "77")
    keys("Ctrl+Z")
    release(user, gate)
    assert y_of(user.controller.document) == [66, *Y[1:]]
    user.keys("Ctrl+Y")
    assert y_of(user.controller.document) == [66, 77, *Y[2:]]


def test_undo_takes_back_an_edit_that_went_ahead_of_a_reload(user, project, hold):
    write_workbook(project.with_name("data.xlsx"), ROWS[1:])
    gate = hold(sheets, "reread")
    keys("F5")
    user.controller.exclude(np.array([2]))
    keys("Ctrl+Z")
    release(user, gate)
    assert y_of(user.controller.document) == Y[1:] and not len(user.controller.document.excluded)


def test_looking_around_neither_restarts_nor_redirects_queued_edits(user, project, hold):
    user.press("Duplicate model")
    gate = hold(edits, "revise")
    type_y(user, 0, "77")
    user.wait_until(lambda: gate.calls)
    user.form.method.buttons["ml"].click()
    keys("Ctrl+2")
    user.controller.set_current(0)
    view = user.controller.document.view
    release(user, gate)
    document = user.controller.document
    assert (len(gate.calls), y_of(document)[0], document.view, document.current) == (1, 77, view, 0)
    assert [each.model.method for each in document.analyses] == ["ols", "ml"]
    user.keys("Ctrl+Z")
    assert (user.model.method, y_of(user.controller.document)[0]) == ("ols", 77)


def test_a_refused_edit_is_still_reported_after_the_next_one(user, project, hold):
    gate = hold(edits, "revise")
    type_y(user, 0, "66")
    user.controller.change_model("First", formula="y ~ 1")
    user.controller.change_model("Second", formula="y ~ log(x)")
    type_y(user, 1, "77")
    release(user, gate)
    assert "“Second” was not done" in user.text()
    assert (user.model.formula, y_of(user.controller.document)[:2]) == ("y ~ 1", [66, 77])


def test_cancel_stops_one_edit_and_says_so(user, project, hold):
    gate = hold(edits, "revise")
    type_y(user, 0, "66")
    type_y(user, 1, "77")
    user.controller.worker.cancel()
    release(user, gate)
    assert "was cancelled" in user.text() and y_of(user.controller.document)[:2] == [10, 77]


def test_saving_enters_a_cell_that_is_being_typed(user, project):
    type_y(user, 0, "77", enter=False)
    user.keys("Ctrl+S")
    assert y_of(load_project(project)[0]) == [77, *Y[1:]]
    assert user.window.workbench.table.hasFocus() and not user.window.isWindowModified()


def test_saving_enters_a_formula_that_is_being_typed(user, project):
    user.type(user.named("Formula"), "y ~ log(x)", enter=False)
    user.keys("Ctrl+S")
    assert load_project(project)[0].analysis.model.formula == "y ~ log(x)"


def test_closing_asks_about_a_cell_that_is_being_typed(user, project):
    type_y(user, 0, "77", enter=False)
    user.keys("Ctrl+Q")
    user.press("Save")
    user.wait_until(user.window.isHidden)
    assert y_of(load_project(project)[0])[0] == 77


def test_reload_edit_save_and_quit_lose_nothing(user, project, hold):
    write_workbook(project.with_name("data.xlsx"), ROWS[1:])
    gate = hold(sheets, "reread")
    keys("F5")
    type_y(user, 2, "77")
    keys("Ctrl+S", "Ctrl+Q")
    assert user.window.isVisible() and not user.controller.writes.busy
    gate.set()
    user.wait_until(user.window.isHidden)
    assert y_of(load_project(project)[0]) == [21, 77, 42, 48]


@pytest.mark.parametrize("cancel", [False, True])
def test_an_export_has_the_queued_edit_and_quitting_waits_for_it(user, project, hold, cancel):
    editing, writing = hold(edits, "revise"), hold(actions, "write_data")
    type_y(user, 0, "77")
    user.window.workbench.exports.data.trigger()
    release(user, editing)
    user.controller.mark_saved(project, user.controller.history.revision)
    user.answer_dialog(exported := project.with_name("out.csv"))
    user.wait_until(lambda: writing.calls)
    assert not user.window.close()
    if cancel:
        user.controller.worker.cancel()
        user.wait_until(lambda: not list(project.parent.glob(".*.tmp")))
        assert user.window.isVisible() and "was cancelled" in user.text() and not exported.exists()
    else:
        writing.set()
        user.wait_until(user.window.isHidden)
        assert "ann,1,77" in exported.read_text("utf-8")


def test_a_copy_for_sharing_has_the_latest_edit_and_leaves_the_project_alone(user, project):
    revise(user.controller, "Remove column", RemoveColumn("who"))
    user.settle()
    type_y(user, 0, "77", enter=False)
    user.menu("File", "Save a copy for sharing")
    user.front.setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.name_file(project)
    assert "is this project" in user.text() and y_of(load_project(project)[0]) == Y
    user.menu("File", "Save a copy for sharing")
    user.name_file(path := project.with_name("copy.fitwright"))
    copy = load_project(path)[0]
    assert (y_of(copy)[0], copy.data.imported.names) == (77, ("x", "y"))
    assert user.controller.path == project and user.window.isWindowModified()


def test_a_change_of_tab_fits_and_ranks_nothing(user, project, hold):
    fits, ranks = hold(result, "fit"), hold(requests, "model_ranks")
    fits.set()
    ranks.set()
    user.keys("Ctrl+2")
    user.keys("Ctrl+4")
    assert user.workspace.current and not fits.calls and not ranks.calls


def test_undo_keeps_only_as_many_tables_as_its_memory_allows(user, project, monkeypatch):
    monkeypatch.setattr(history, "MOST_BYTES", 100)  # two columns of five numbers
    for text in "6789":
        type_y(user, 0, text)
        user.settle()
    for _ in range(4):
        user.keys("Ctrl+Z")
    assert y_of(user.controller.document)[0] == 7
