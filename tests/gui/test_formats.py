"""Several files at once, and labelled variables, through the real controls."""

import pandas as pd
import pyreadstat
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from gui.panels.data.column_list import ColumnList
from gui.panels.data.column_menu import show_column_menu


def two_files(folder):
    (folder / "monday.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.2\n")
    (folder / "tuesday.csv").write_text("y,x\n8.1,4\n9.8,5\n")
    return folder / "monday.csv", folder / "tuesday.csv"


def test_files_chosen_together_are_stacked_and_reloaded(user, tmp_path):
    first, second = two_files(tmp_path)
    user.open(f'"{first}" "{second}"')
    assert user.window.controller.document.table["file"].levels == ("monday", "tuesday")
    second.write_text("y,x\n8.1,4\n9.8,5\n12.3,6\n")
    user.keys("F5")
    assert user.window.controller.document.table["x"].values.tolist() == [1, 2, 3, 4, 5, 6]


def test_files_dropped_together_are_stacked(user, tmp_path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in two_files(tmp_path)])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(99, 99), Qt.DropAction.CopyAction, data, *buttons))
    user.settle()
    assert user.window.controller.document.table.n_rows == 5
    assert "monday and 1 more file" in user.window.windowTitle()


def test_a_variable_label_is_a_tooltip_and_can_become_the_name(user, tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.7]})
    pyreadstat.write_sav(frame, tmp_path / "trial.sav", column_labels={"y": "Score <b>at week 12"})
    user.open(tmp_path / "trial.sav")
    columns = user.window.findChild(ColumnList)
    assert "Score &lt;b&gt;at week 12" in columns.model().index(1).data(Qt.ItemDataRole.ToolTipRole)
    show_column_menu(user.window.controller, columns, "y", columns.pos())
    user.pick("Rename to its label")
    assert user.window.controller.document.table.names == ("x", "Score <b>at week 12")
    assert "Score <b>at week 12" in user.model.formula
