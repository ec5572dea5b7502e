import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from gui.export.pictures import Picture, PictureSize
from tests.gui.user import LEFT


@pytest.fixture
def plate(user, tmp_path):
    """Every column is a twofold series from 12.5, with an EC50 of 1.5."""
    doses = 12.5 / 2.0 ** np.arange(8)[:, None]
    readings = 0.1 + 2 / (1 + 1.5 / doses) + np.random.default_rng(1).normal(0, 0.005, (8, 12))
    lines = [
        ",".join([letter, *(f"{each:.4f}" for each in row)])
        for letter, row in zip("ABCDEFGH", readings, strict=True)
    ]
    path = tmp_path / "plate.csv"
    path.write_text("\n".join([",".join(["", *map(str, range(1, 13))]), *lines]))
    user.open(path)
    return user


def drag(user, first, last):
    grid = user.front.grid
    start, end = (grid.visualRect(grid.model().index(*each)).center() for each in (first, last))
    QTest.mousePress(grid.viewport(), LEFT, pos=start)
    QTest.mouseMove(grid.viewport(), end)
    QTest.mouseRelease(grid.viewport(), LEFT, pos=end)


def test_a_painted_series_is_fitted_and_can_be_changed_and_undone(plate):
    user = plate
    (view,) = user.workspace.figures
    assert view.figure.id == "plate"
    image = Picture(view.figure, PictureSize(), None).image()
    top, bottom = (
        image.pixelColor(image.width() // 2, round(share * image.height())) for share in (0.2, 0.7)
    )
    assert top != bottom
    user.press("Plate map")
    drag(user, (0, 0), (7, 1))
    user.press("Standards")
    user.type(user.named("Top concentration"), "12.5", enter=False)
    user.press("OK")
    assert user.model.formula == "reading = bottom + (top - bottom)/(1 + (ec50/concentration)^hill)"
    assert user.workspace.figures[0].figure.x.log
    user.press("Plate map")
    header = user.front.grid.horizontalHeader()
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(11) + 15, 8))
    user.press("Blank")
    user.press("OK")
    document = user.controller.document
    assert len(document.data.steps) == 1
    assert [document.table["role"].text(row) for row in (0, 2, 95)] == ["standard", "", "blank"]
    assert document.table["concentration"].values[[0, 1, 12]].tolist() == [12.5, 12.5, 6.25]
    user.controller.undo()
    user.settle()
    assert user.controller.document.table["role"].levels == ("standard",)


def test_bad_details_hold_the_dialog_and_a_paste_can_be_taken_back(plate):
    user = plate
    user.press("Plate map")
    dialog = user.front
    drag(user, (0, 0), (7, 0))
    user.press("Dilution series")
    user.type(user.named("Top concentration"), "10 uM")
    assert dialog.isVisible() and "without its unit" in user.text() and not dialog.grid.wells
    QGuiApplication.clipboard().setText("<b>x</b>\tBlank\n")
    user.press("Paste")
    assert [(well.role, well.sample) for well in dialog.grid.wells.values()] == [
        ("sample", "<b>x</b>"),
        ("blank", ""),
    ]
    user.press("Undo")
    assert not dialog.grid.wells


def test_the_delete_key_of_a_mac_clears_wells(plate):
    plate.press("Plate map")
    drag(plate, (0, 0), (7, 0))
    plate.press("Blank")
    assert plate.front.grid.wells
    plate.front.grid.setFocus()
    plate.keys("Backspace")
    assert not plate.front.grid.wells
