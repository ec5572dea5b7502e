"""Apply to other data, and to a folder, by real clicks."""

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QMessageBox

from engine.table.importing import read_table
from tests.engine.document.test_replay import NOISE, X, line, replicates, write


@pytest.fixture
def folder(user, tmp_path):
    user.open(write(tmp_path / "first.csv", line(2)))
    (folder := tmp_path / "runs").mkdir()
    write(folder / "a.csv", line(3))
    write(folder / "b.csv", line(4, x="X value"))
    (folder / "c.csv").write_text("")
    return folder


def test_next_week_is_new_work(user, tmp_path):
    user.open(write(tmp_path / "first.csv", replicates("A", "B")))
    user.press("Stack replicates")
    user.press("Save")
    user.name_file(project := tmp_path / "first.fitwright")
    saved, model = project.read_bytes(), user.model
    user.menu("File", "Apply to other data")
    user.name_file(write(tmp_path / "next.csv", replicates("C", "D", "E")))
    assert user.controller.document.table["group"].levels == ("C", "D", "E") and user.model == model
    assert user.controller.path is None and user.controller.modified and project.read_bytes() == saved


def test_the_sheet_and_an_unlike_column_are_asked_about(user, folder):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Tuesday")):
        for row in (("X value", "y"), *zip(X, NOISE, strict=True)):
            sheet.append(row)
    book.save(folder / "week.xlsx")
    user.menu("File", "Apply to other data")
    user.name_file(folder / "week.xlsx")
    user.choose(user.named("Sheet", QComboBox), "Tuesday")
    user.press("Apply")
    assert user.named("x", QComboBox).currentText() == "X value"
    user.press("Apply")
    assert user.controller.document.name == "Tuesday" and "X value" in user.model.formula


def test_a_folder_gives_one_table(user, folder):
    user.controller.exclude(np.array([0]))
    user.menu("File", "Apply to a folder")
    user.name_file(folder)
    user.choose(user.named("Reports", QComboBox), "A report for each file: Web page")
    user.press("Start")
    assert "1 of 3 files fitted; 2 had a problem" in user.text()
    user.press("Match columns")
    user.press("Apply")
    assert sorted(path.name for path in (folder / "Reports").iterdir()) == ["a.csv.html", "b.csv.html"]
    user.press("Save")
    user.name_file(folder.parent / "results.xlsx")
    slopes = [np.polyfit(X, slope * X + NOISE, 1)[0] for slope in (3, 4)]
    assert read_table(folder.parent / "results.xlsx")["estimate"].values[[1, 3]] == pytest.approx(slopes)
    user.press("Open as data")
    assert QApplication.activeModalWidget() is user.front and "Save your work" in user.text()
    user.click(user.front.button(QMessageBox.StandardButton.Discard))
    table = user.controller.document.table
    assert user.front is user.window and table["file"].text(4) == "c.csv" and table["problem"].text(4)


def test_a_folder_can_be_cancelled_and_started_again(user, folder):
    user.menu("File", "Apply to a folder")
    user.name_file(folder)
    dialog = user.front
    for button in (dialog.start, dialog.cancel):  # with no time between for a file to end
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    user.settle()
    assert "will be applied to 3 files" in user.text()
    user.press("Start")
    assert "1 of 3 files fitted" in user.text()
