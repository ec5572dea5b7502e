"""Systems of differential equations and implicit equations, as a user sets them up."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.examples import EXAMPLES
from gui.controls import ColumnBox


def open_as_curve(user, path, **columns):
    pd.DataFrame(columns).to_csv(path / "data.csv", index=False)
    user.open(path / "data.csv")
    user.press("Curve", user.dock.kinds)


def open_chain(user, path):
    t, random = np.linspace(0.5, 20, 14), np.random.default_rng(0)
    a, b = 50 * np.exp(-0.4 * t), 50 * 0.4 / 0.3 * (np.exp(-0.1 * t) - np.exp(-0.4 * t))
    columns = {"Time (h)": t, "drug": random.normal(a, 0.2), "acid": random.normal(b, 0.2)}
    open_as_curve(user, path, **columns)


def texts_of(view):
    model = view.table.model()
    return [[model.index(row, column).data() for column in (0, 1)] for row in range(model.rowCount())]


def estimates(user, *names):
    user.tab("Summary")
    cells = {row[0]: row[1] for view in user.workspace.grids[::-1] for row in texts_of(view)}
    return [float(cells[name]) for name in names]


def test_a_system_is_set_up_by_mouse(user, tmp_path):
    open_chain(user, tmp_path)
    steps = [Mock(wraps=each) for each in (user.click, user.choose, user.type)]
    user.click, user.choose, user.type = steps
    user.choose_curve("Consecutive")
    for state, column in ("A", "drug"), ("B", "acid"):
        if (box := user.named(f"Measured {state}", ColumnBox)).currentText() != column:
            user.choose(box, column)
    assert sum(each.call_count for each in steps) <= 4
    assert user.named("Time", ColumnBox).currentText() == "Time (h)"
    assert user.named("Measured C", ColumnBox).currentText() == "Not measured"
    assert not any(each.isVisible() for each in (user.form.response, user.form.suggest, user.form.keep))
    assert estimates(user, "k1", "k2", "A0") == pytest.approx([0.4, 0.1, 50], rel=0.03)

    user.tab("Fit", "States")
    lines = [each for each in user.workspace.figures[0].figure.layers if each.id == "fit"]
    assert [(each.label, each.dash) for each in lines] == [("A", "solid"), ("B", "solid"), ("C", "dashed")]

    user.choose_curve("Exponential decay")
    assert user.form.response.isVisible() and not user.form.system_rows.isVisible()


def test_a_system_is_typed_line_by_line(user, tmp_path):
    open_chain(user, tmp_path)
    box, before = user.form.formula, user.model
    user.type(box.editor, "A -> B -> 0")
    for line, lacking in ("time: `Time (h)`", "column of times"), ("drug = A; acid = B", "no initial value"):
        assert lacking in box.remark.text() and not user.form.typeset.faded and user.model is before
        QTest.keyClicks(box.editor, line)
        QTest.keyClick(box.editor, Qt.Key.Key_Return)
    QTest.keyClicks(box.editor, "A(0) = a; D(0) = 0")
    assert [each.cursor.selectedText() for each in box.editor.extraSelections()] == ["D(0) = 0"]
    for _ in "D(0) = 0":
        QTest.keyClick(box.editor, Qt.Key.Key_Backspace)
    QTest.keyClick(box.editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClicks(box.editor, "B(0) = 0")
    QTest.keyClick(box.editor, Qt.Key.Key_Return)
    user.settle()
    assert user.model.formula.count("\n") == 4 and user.form.parameters.boxes["k1", "lower"].text() == "0"

    user.type(user.form.parameters.boxes["k1", "lower"], "")
    assert (
        user.model.setting_of("k1").lower == -np.inf and not user.form.parameters.boxes["k1", "lower"].text()
    )
    user.type(user.form.parameters.boxes["a", "start"], "50")
    user.click(user.form.parameters.switches["a", "fixed"])
    assert estimates(user, "k1", "k2") == pytest.approx([0.4, 0.1], rel=0.03)
    assert user.model.setting_of("a").fixed
    assert "A -> B -> 0; time: `Time (h)`; drug = A" in user.text()


def test_a_system_is_saved_and_reported(user, tmp_path):
    user.window.files.open_example(next(each for each in EXAMPLES if each.file == "metabolite.csv"))
    user.settle()
    user.type(user.form.parameters.boxes["k2", "lower"], "")
    user.choose(user.named("Measured A", ColumnBox), "Not measured")
    user.choose(user.named("Measured A", ColumnBox), "parent")
    user.press("Save")
    user.name_file(tmp_path / "study.fitwright")
    saved = user.model
    user.open(tmp_path / "study.fitwright")
    assert user.model == saved and user.model is not saved
    user.menu("File", "Export", "Report")
    user.press("Save")
    user.name_file(tmp_path / "report.pdf")
    text = " ".join(
        " ".join(each.extract_text() for each in PdfReader(tmp_path / "report.pdf").pages).split()
    )
    for part in ("time: day; A -> B -> C", "mass action", "k2 was not bounded", "not measured directly: C"):
        assert part in text


def test_the_last_measured_column_stays(user):
    user.window.files.open_example(next(each for each in EXAMPLES if each.file == "outbreak.csv"))
    user.settle()
    before = user.model
    user.choose(user.named("Measured I", ColumnBox), "Not measured")
    assert user.model == before and user.named("Measured I", ColumnBox).currentText() == "ill"


def test_ligand_depletion_comes_from_the_library(user, tmp_path):
    total = np.geomspace(0.2, 20, 12)
    bound = (total + 3.2 - np.sqrt((total + 3.2) ** 2 - 12 * total)) / 2
    open_as_curve(user, tmp_path, total=total, bound=np.random.default_rng(0).normal(bound, 0.003))
    user.choose_curve("depletion")
    assert user.model.formula == "bound = Bmax*(total - bound)/(Kd + total - bound)"
    assert estimates(user, "Bmax", "Kd") == pytest.approx([3, 0.2], rel=0.03)
