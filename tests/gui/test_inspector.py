"""The figure editor, by mouse and keys."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.document.figure_style import UNSTYLED
from engine.report.content import Rule, Text, Whiskers
from engine.report.markup import plain
from gui import results
from gui.panels.figure.presets import own_presets
from tests.gui.user import LEFT


@pytest.fixture
def editor(user, tmp_path):
    x, groups = np.tile(np.repeat([1.0, 2, 4, 8], 3), 6), np.repeat(np.arange(6), 12)
    y = x + 3 * groups + np.random.default_rng(0).normal(size=len(x))
    pd.DataFrame({"x": x, "drug": [f"D{n}" for n in groups], "y": y}).to_csv(tmp_path / "d.csv", index=False)
    user.open(tmp_path / "d.csv")
    user.controller.change_model("Model", formula="y ~ x + drug")
    user.settle()
    user.press("Edit figure")
    return user.window.workbench.side.inspector


def figure(user):
    return user.workspace.figures[0].figure


def colours(user):
    return {layer.series: layer.colour for layer in figure(user).layers if layer.id == "fit"}


def tick(user, view, row):
    box = view.visualItemRect(view.topLevelItem(row))
    user.click(view.viewport(), QPoint(box.left() + 10, box.center().y()))


def test_three_groups_are_chosen_and_coloured_without_a_new_page(user, editor, monkeypatch):
    user.choose(editor.series.points, "Mean ± SEM")
    assert any(isinstance(layer, Whiskers) for layer in figure(user).layers)
    monkeypatch.setattr(results, "_show", lambda *_: pytest.fail("The page was made again."))
    user.press("Hide all")
    for row in (0, 2, 4):
        tick(user, editor.series.list, row)
    user.press("Black")
    user.press("Move up")
    user.press("Move up")
    assert list(colours(user).items()) == [("D0", 0), ("D4", "ink"), ("D2", 2)]
    for _ in range(3):
        user.press("Undo")
    assert colours(user) == {"D0": 0, "D2": 2, "D4": 4}
    assert editor.series.colours.buttons[4].isChecked()
    user.press("Back to the model")
    assert user.dock.isVisible() and not editor.isVisible()


def test_a_double_click_on_an_axis_title_edits_it_with_buttons_for_markup(user, editor):
    user.press("Back to the model")
    plot = user.workspace.figures[0].plot
    spot = QPoint(round(plot.frame.view.rect.center().x()), plot.height() - 10)
    QTest.mouseDClick(plot.viewport(), LEFT, pos=spot)
    box = editor.axes.title
    assert box.hasFocus()
    QTest.keyClicks(box, "<b>IC50")
    box.setSelection(5, 2)
    box.button.trigger()
    user.pick("Subscript")
    box.button.trigger()
    user.press("μ", QApplication.activePopupWidget())
    assert (figure(user).x.title, plain(figure(user).x.title)) == ("<b>IC_{50}μ", "<b>IC50μ")


def test_a_range_that_cannot_be_is_refused_and_the_last_one_stays(user, editor):
    user.press("Axes")
    user.press("Y axis")
    user.type(editor.axes.high, "12,5")
    for text, complaint in (("many", "needs a number"), ("20", "less than its maximum")):
        user.type(editor.axes.low, text)
        assert complaint in user.text() and editor.axes.low.text() == ""
    user.type(editor.axes.ticks, "0, 2.5 10")
    axis = figure(user).y
    assert (axis.minimum, axis.maximum, axis.tick_values) == (None, 12.5, (0, 2.5, 10))
    assert user.workspace.figures[0].plot.spans[1][1] == pytest.approx(12.5)


def test_annotations_are_added_changed_and_removed(user, editor):
    user.press("Labels")
    user.press("Horizontal line")
    user.type(editor.labels.at_y, "7")
    plot = user.workspace.figures[0].plot
    middle = plot.frame.view.rect.center().toPoint()
    user.press("Place by a click")
    user.click(plot.viewport(), middle)
    assert float(editor.labels.at_y.text()) == pytest.approx(np.mean(plot.spans[1]), abs=0.2)
    user.press("Undo")
    user.press("Equation")
    rule, text = figure(user).layers[-2:]
    assert isinstance(rule, Rule) and rule.at == 7 and text.text.startswith("y = ")
    user.controller.exclude(np.array([0, 1]))
    user.settle()
    assert figure(user).layers[-1].text != text.text
    user.press("Remove")
    assert [type(each) for each in figure(user).layers if isinstance(each, Rule | Text)] == [Rule]


def test_an_own_preset_serves_another_figure_and_outlives_its_deletion(user, editor):
    user.press("Style")
    user.choose(editor.presets.preset, "Journal column")
    user.press("Frame")
    user.type(editor.presets.sizes["width"], "90")
    user.type(editor.presets.name, "Lab")
    assert [(each.name, each.width, each.frame) for each in own_presets()] == [("Lab", 90, True)]
    user.tab("Residuals")
    user.choose(editor.presets.preset, "Lab")
    user.press("Delete this preset")
    assert own_presets() == [] and figure(user).look.frame and editor.presets.sizes["width"].text() == "90"
    user.press("Reset this figure")
    assert user.controller.document.analysis.style(figure(user).id) == UNSTYLED


def test_escape_and_renaming_go_back_to_the_model(user, editor):
    QTest.keyClick(editor.series.list, Qt.Key.Key_Escape)
    assert user.dock.isVisible()
    user.press("Edit figure")
    user.menu("Model", "Rename model")
    assert user.dock.isVisible()


def test_a_dragged_text_and_legend_stay_where_they_are_dropped(user, editor):
    def drag(start, end):
        QTest.mousePress(plot.viewport(), LEFT, pos=start)
        for spot in ((start + end) / 2, end):
            QTest.mouseMove(plot.viewport(), spot)
        QTest.mouseRelease(plot.viewport(), LEFT, pos=end)
        user.settle()

    plot = user.workspace.figures[0].plot
    user.press("Labels")
    drag(plot.frame.legend[0].box.center().toPoint(), plot.frame.view.rect.bottomRight().toPoint())
    assert figure(user).legend.at == (1, 0) and editor.labels.legend.currentText() == "Inside the plot"
    user.press("Text")
    plot.viewport().repaint()
    area = plot.frame.view.rect
    start = QPoint(round(area.left() + 0.04 * area.width()) + 8, round(area.top() + 0.04 * area.height()) + 8)
    drag(start, start + QPoint(round(area.width() / 2), 0))
    [text] = user.controller.document.analysis.style("fit").annotations
    assert text.place == pytest.approx((0.54, 0.96), abs=0.01)
