"""The calculator and the simulation, worked by mouse and keys."""

import numpy as np
import pytest
from PySide6.QtWidgets import QComboBox

from gui.views.figures import FigureView
from tests.gui.user import User


class ToolUser(User):
    def settle(self):
        super().settle()
        if tool := getattr(self.front, "controller", None):
            self.wait_until(lambda: tool.worker.idle)
            super().settle()

    def pick_input(self, name, text):
        self.choose(self.named(name, QComboBox), text)

    def enter(self, name, text):
        self.type(self.named(name, QComboBox).lineEdit(), text)

    def tool_facts(self):
        return self.facts(self.front)

    def figures(self):
        return {view.figure.id: view for view in self.front.blocks.views if isinstance(view, FigureView)}


@pytest.fixture
def user(window):
    return ToolUser(window)


def test_the_calculator_answers_by_mouse_alone(user):
    user.menu("Tools", "Distribution calculator")
    user.pick_input("df", "1")
    user.pick_input("Find", "Quantile")
    assert "P(X ≤ 3.841459) = 0.95" in user.text() and "largest error" in user.text()
    user.pick_input("Name", "Binomial")
    user.pick_input("p", "0.5")
    user.pick_input("Find", "P(X ≤ x)")
    user.enter("x", "15")
    assert "P(X ≤ 15) = 0.572232" in user.text()
    shaded = user.figures()["density"].figure.layers[1]
    assert shaded.heights.sum() == pytest.approx(0.572232, abs=1e-4)


def test_a_bad_input_is_refused_in_place_and_fades_the_old_answer(user):
    user.menu("Tools", "Distribution calculator")
    user.enter("df", "-2")
    assert "“df” must be above 0." in user.text() and user.front.overlay.isVisible()
    user.enter("df", "2")
    assert "must be above" not in user.text() and not user.front.overlay.isVisible()


def test_samples_go_into_a_new_table_and_an_undoable_column(user):
    user.menu("Tools", "Distribution calculator")
    user.pick_input("Name", "Weibull")
    user.pick_input("Rows", "300")
    user.press("Sample into a new table")
    assert user.front is user.window and "sample: Weibull" in user.text()
    user.menu("Tools", "Distribution calculator")
    user.pick_input("Seed", "2")
    user.press("Sample into a new column")
    table = user.controller.document.table
    assert table.n_rows == 300 and not np.array_equal(table["sample"].values, table["sample_2"].values)
    user.press("Close")
    user.press("Undo")
    assert user.controller.document.table.names == ("sample",)


def test_a_simulation_is_repeated_and_opened_with_its_truth(user):
    user.menu("Tools", "Simulate")
    user.pick_input("b", "2.5")
    first = user.tool_facts()["σ"]
    user.press("Draw again")
    assert user.tool_facts()["σ"] != first
    user.press("Repeat 1,000 times")
    assert float(user.tool_facts()["Coverage"].rstrip("%")) == pytest.approx(95, abs=2)
    assert set(user.figures()) == {"intervals", "spread", "ratios"}
    user.pick_input("Model", "Power law")
    user.pick_input("Parameter", "a")
    assert float(user.tool_facts()["Mean estimate"]) == pytest.approx(20, abs=0.2)
    user.pick_input("Model", "Straight line")
    user.press("Open the sample")
    assert user.cells()["x"][4] == "2.500"
    assert "True relationship" in [layer.label for layer in user.workspace.figures[0].figure.layers]


def test_restyling_a_tools_figure_leaves_the_users_work_alone(user):
    user.menu("File", "Open example", "Tips")
    before = user.controller.document
    user.menu("Tools", "Distribution calculator")
    user.figures()["density"].edit()
    user.press("Labels")
    user.type(user.named("Title"), "Mine")
    assert user.figures()["density"].figure.title == "Mine" and user.controller.document is before
