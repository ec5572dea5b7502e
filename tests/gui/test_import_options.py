"""Import options: blocks, ranges and the resulting table, by clicks and keys."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.table.importing import open_dataset
from tests.gui.user import LEFT


def read(title, n_rows, slope):
    return f"{title}\ndose,signal,spare\n" + "".join(
        f"{x},{slope * x + 0.5},{x % 3}\n" for x in range(n_rows)
    )


TWO_READS = f"{read('Absorbance', 6, 1)}\n{read('Fluorescence', 4, 100)}"


@pytest.fixture
def options(user, tmp_path):
    def opened(text, button="Import options"):
        (tmp_path / "f.csv").write_text(text)
        user.controller.start(lambda: open_dataset(tmp_path / "f.csv"))
        user.settle()
        user.press(button)
        user.front.activateWindow()
        user.settle()
        return user.front

    return opened


def spot(view, line, column):
    return view.visualRect(view.model().index(line, column)).center()


def shown(user):
    """The resulting table, once it has followed the options."""
    dialog = user.front
    user.wait_until(lambda: not dialog._pause.isActive())
    user.settle()
    return dialog.table.cells.table


def test_the_note_leads_to_the_blocks_and_a_click_takes_one(user, options):
    dialog = options(TWO_READS, "Choose the cells")
    assert [dialog.blocks.item(row).text() for row in (0, 1)] == [
        "Absorbance  (6 × 3)",
        "Fluorescence  (4 × 3)",
    ]
    user.click(dialog.cells.viewport(), spot(dialog.cells, 11, 1))
    assert dialog.blocks.currentRow() == 1
    assert shown(user)["signal"].values.tolist() == [0.5, 100.5, 200.5, 300.5]
    user.press("Stack blocks with the same columns")
    assert shown(user).n_rows == 10
    user.press("OK")
    assert set(user.controller.document.table["Block"].levels) == {"Absorbance", "Fluorescence"}


def test_a_dragged_range_is_read_and_transposed(user, options):
    dialog = options("name,a,b,c,remark\nx,1,2,3,\ny,4,6,9,\nz,7,7,8,odd\n")
    assert not dialog.blocks.isVisible() and not dialog.stack.isVisible()
    view = dialog.cells.viewport()
    QTest.mousePress(view, LEFT, pos=spot(dialog.cells, 2, 3))
    QTest.mouseMove(view, spot(dialog.cells, 0, 0))
    QTest.mouseRelease(view, LEFT, pos=spot(dialog.cells, 0, 0))
    assert (shown(user).names, shown(user).n_rows) == (("name", "a", "b", "c"), 2)
    user.press("Transpose")
    assert shown(user)["y"].values.tolist() == [4, 6, 9]
    user.press("OK")
    assert user.controller.document.table.names == ("name", "x", "y")


def test_keys_reach_a_block_far_down_and_run_a_range_to_the_end(user, options):
    dialog = options(f"{read('First', 6000, 1)}\n{read('Second', 40, 2)}")
    dialog.blocks.setFocus()
    user.keys("Down")
    assert shown(user).n_rows == 40
    assert dialog.cells.viewport().rect().contains(spot(dialog.cells, 6004, 0))
    dialog.cells.setFocus()
    user.keys("Shift+Right")
    user.keys("Ctrl+Shift+Down")
    assert dialog.range.to_end.isChecked() and dialog.options.cells.bottom is None
    assert (shown(user).names, shown(user).n_rows) == (("dose", "signal"), 40)
    dialog.blocks.setFocus(Qt.FocusReason.TabFocusReason)
    assert not dialog.blocks.selectedItems() and shown(user).names == ("dose", "signal")
    user.press("To the end of the file")
    user.type(dialog.range.last_row, "6010")
    assert shown(user)["signal"].values.tolist() == [0.5, 2.5, 4.5, 6.5, 8.5]
    dialog.cells.setFocus()
    user.keys("Up")
    user.keys("Up")
    user.keys("Up")
    user.keys("Space")
    assert shown(user).n_rows == 6000


def test_cells_that_give_no_table_cannot_be_accepted(user, options):
    dialog = options(TWO_READS)
    user.type(dialog.range.first_row, "500")
    assert not shown(user).columns and "empty" in user.text()
    assert not dialog.buttons.buttons()[0].isEnabled()
    user.click(dialog.cells.viewport(), spot(dialog.cells, 11, 1))
    assert shown(user).n_rows == 4 and dialog.buttons.buttons()[0].isEnabled()


def test_a_kind_is_chosen_over_the_resulting_table(user, options):
    dialog = options(TWO_READS)
    user.click(dialog.table.viewport(), spot(dialog.table, 0, 2))
    user.pick("Category")
    assert shown(user)["spare"].kind == "category"


def test_undo_brings_back_the_exclusions_of_the_earlier_block(user, options):
    options(TWO_READS).reject()
    user.controller.exclude(np.array([1]))
    user.settle()
    user.press("Import options")
    user.click(user.front.cells.viewport(), spot(user.front.cells, 11, 1))
    user.press("OK")
    assert user.controller.document.table.n_rows == 4 and not len(user.controller.document.excluded)
    user.controller.undo()
    user.settle()
    assert (user.controller.document.table.n_rows, user.controller.document.excluded.tolist()) == (6, [1])


def test_the_room_for_titles_goes_with_the_blocks(user, options):
    dialog = options("\n".join(read(f"Read {number}", 4, 1) for number in range(40)))
    user.keys("Ctrl+Down")
    user.choose(dialog.reading.separator, "Semicolons")
    shown(user)
    heights = [dialog.cells.rowHeight(line) for line in range(dialog.cells.model().rowCount())]
    assert sum(height > min(heights) for height in heights) == len(dialog.cells.blocks) < 40
    assert dialog.cells.rowAt(0) >= 0
