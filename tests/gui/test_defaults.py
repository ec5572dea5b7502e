"""What the window does without being asked: room for the plot, the focus, and names in their places."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QTextLayout
from PySide6.QtWidgets import QApplication, QLabel

import engine
from engine.models.distributions.spec import DistributionModel
from engine.problems import Notice
from gui.panels.model.forms.curves.derived_list import DerivedList
from gui.views.texts import EquationView
from tests.engine.helpers import document, survey

AGE, WEIGHT = "גיל", "משקל"


def start(user, frame, *models):
    user.controller.mark_saved(None, user.controller.history.revision)
    user.controller.open(document(frame, *models))
    user.settle()


@pytest.fixture
def crowded(user):
    """Many predictors, models, warnings and messages."""
    user.window.resize(1366, 768)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 12))).add_prefix("predictor")
    frame = frame.assign(twin=2 * frame.predictor1, y=1 * (frame.predictor0 > 0))
    start(user, frame, *[engine.parse_model(f"y ~ {' + '.join(frame.columns[:-1])}", family="binomial")] * 8)
    user.controller.report(*(Notice("x", f"Message {n} is long. " * 20) for n in range(6)))
    user.settle()
    return user


@pytest.mark.parametrize("n_warnings", [0, 1, 3, 12])
def test_the_plot_keeps_half_the_window_and_stays_in_view(crowded, n_warnings):
    workspace = crowded.workspace
    warnings = [Notice("x", f"Warning {n} is long. " * 12) for n in range(n_warnings)]
    workspace.warnings.show_notices(warnings)
    for _ in range(4):  # each pass takes the new heights one layout further out
        crowded.settle()
    view, viewport = workspace.figures[0], workspace.scroller.viewport()
    assert crowded.window.height() == 768 and view.plot.height() >= 384
    assert view.plot.mapTo(viewport, QPoint(0, view.plot.height())).y() <= viewport.height()
    assert view.caption.y() >= view.plot.height() and view.caption.geometry().bottom() < view.height()
    assert all(each.message in crowded.text(workspace.warnings) for each in warnings[:3])
    if n_warnings == 12:
        crowded.press("Show all 12", workspace.warnings)
        assert all(each.message in crowded.text(workspace.warnings) for each in warnings)


def test_plots_side_by_side_keep_half_the_window_too(user):
    start(user, survey(), DistributionModel(formula="size"))
    assert min(view.plot.height() for view in user.workspace.figures[:2]) >= user.window.height() / 2


def test_controls_that_do_not_fit_one_row_are_a_click_away(crowded):
    controls = crowded.workspace.controls
    fields = [view.field for view in controls.views.values()]
    assert controls.height() < 45 and not all(field.isVisible() for field in fields)
    crowded.press("More controls")
    assert all(field.isVisible() for field in fields)
    crowded.press("Overlay Model 2")
    assert "Model 2" in [layer.label for layer in crowded.workspace.figures[0].figure.layers]


def test_a_long_equation_takes_one_line_until_it_is_asked_for(user):
    start(user, survey().rename(columns={"h": "a_long_name"}), "y ~ a_long_name")
    equation = user.workspace.findChild(EquationView)
    line = equation.height()
    user.press("Show the whole equation")
    assert line == equation.fontMetrics().height() and equation.height() > 1.9 * line


@pytest.mark.parametrize(("command", "field"), [("Add column", "Name"), ("Filter rows", "Condition")])
def test_a_dialog_opens_with_the_focus_in_its_first_field(user, command, field):
    start(user, survey(), "y ~ x")
    user.menu("Edit", command)
    user.wait_until(user.front.isActiveWindow)
    assert QApplication.focusWidget() is user.named(field)


@pytest.mark.parametrize("leave", ["file", "model"])
def test_a_refused_formula_does_not_outlive_its_model(user, leave):
    start(user, survey(), "size = a*x^b")
    box = user.dock.findChild(DerivedList).box
    user.type(box.editor, "q = nothing/b")
    assert "nothing" in box.remark.text()
    if leave == "file":
        start(user, survey(), "size = a*x^b")
    else:
        user.press("Duplicate model")
    assert box.remark.text() == box.editor.toPlainText() == ""


def test_a_coefficient_stands_beside_its_right_to_left_name_and_is_copied_clean(user):
    frame = survey().assign(y=lambda f: 1 + 2 * f.x - 7 * f.z).rename(columns={"x": AGE, "z": WEIGHT})
    start(user, frame, f"y ~ {AGE} + {WEIGHT}")
    equation = user.workspace.findChild(EquationView)
    drawn = QLabel.text(equation)
    layout = QTextLayout(drawn, equation.font())
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    places = [line.cursorToX(drawn.index(word) + 1)[0] for word in ("2.00", AGE, "7.00", WEIGHT)]
    assert places == sorted(places)
    equation.setFocus()
    equation.setSelection(0, len(drawn))
    user.keys("Ctrl+C")
    assert QApplication.clipboard().text() == f"y = 1.00 + 2.00 {AGE} - 7.00 {WEIGHT}"
