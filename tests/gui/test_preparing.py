"""Preparing the table by mouse."""

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

from gui.panels.data.table_view import TableView

WELLS = "blank,1\nblank,3\nblank,50\nnegative control,12\npositive control,52\nsample,22\nsample,32\n"


def start(user, tmp_path, text):
    (tmp_path / "data.csv").write_text(text)
    user.open(tmp_path / "data.csv")


def values(user, name):
    return user.controller.document.table[name].values.tolist()


def test_blanks_and_controls_are_found_and_follow_exclusions(user, tmp_path):
    start(user, tmp_path, "role,od\n" + WELLS)
    user.menu("Edit", "Prepare", "Subtract blank")
    user.press("OK")
    user.controller.exclude(np.array([2]))
    user.settle()
    assert values(user, "od_net")[-2:] == [20, 30]
    user.menu("Edit", "Prepare", "Normalize to controls")
    user.press("OK")
    assert values(user, "od_net_percent")[-2:] == pytest.approx([25, 50])
    assert user.model.formula.startswith("od_net_percent")

    user.press("2 steps")
    user.front.list.setCurrentRow(0)
    user.press("Remove")
    assert "Step 2 could not be made" in user.text()
    user.press("Edit")
    user.type(user.named("Expression"), "od - min(od)")
    assert values(user, "od_net")[-2:] == [21, 31]
    user.front.list.setCurrentRow(1)
    user.press("Remove")
    assert user.controller.document.table.names == ("role", "od", "od_net")


def test_levels_are_ordered_and_rows_binned_and_averaged(user, tmp_path):
    start(user, tmp_path, "dose,y\nLow,1\nLow,3\nHigh,8\nHigh,10\nMedium,5\nMedium,7\n")
    user.press("Order by meaning")
    assert user.controller.document.table["dose"].levels == ("Low", "Medium", "High")
    user.press("1 step")
    user.press("Edit")
    user.press("Move down")
    user.press("OK")
    user.press("Close")
    assert user.controller.document.table["dose"].levels == ("Medium", "Low", "High")
    for entry in ("Average replicates", "Centre or standardize", "Bin"):
        user.menu("Edit", "Prepare", entry)
        user.press("OK")
    assert (values(user, "y"), values(user, "y_centred")) == (
        [2, 9, 6],
        pytest.approx([-11 / 3, 10 / 3, 1 / 3]),
    )
    assert len(user.controller.document.table["y_centred_bin"].levels) == 4


@pytest.mark.parametrize("n_rows", [3, 11_000])
def test_select_all_and_copy_gives_the_table_with_its_headings(user, tmp_path, n_rows):
    text = "x,y\n" + "".join(f"{row * 3},{row % 7}.5\n" for row in range(n_rows))
    start(user, tmp_path, text)
    user.keys("Ctrl+T")
    assert user.window.findChild(TableView).hasFocus()
    user.keys("Ctrl+A")
    user.keys("Ctrl+C")
    assert QGuiApplication.clipboard().text() == text.replace(",", "\t")


def test_words_below_the_limit_are_given_one(user, tmp_path):
    start(user, tmp_path, "dose,lead\n1,ND\n2,<0.5\n3,1.2\n4,2.1\n5,2.8\n6,4.4\n7,>5\n")
    user.press("Give the limit")
    user.type(user.named("“ND” in “lead”"), "low")
    assert "is no limit" in user.text()
    user.type(user.named("“ND” in “lead”"), "0,2")
    assert user.controller.document.table["lead"].texts()[:3] == ["<0.2", "<0.5", "1.2"]
    user.press("Undo")
    assert user.controller.document.table["lead"].texts()[:3] == ["", "<0.5", "1.2"]
