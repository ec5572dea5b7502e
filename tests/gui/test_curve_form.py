import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit

from engine.document import Analysis, Document
from engine.models.curves.spec import CurveModel
from engine.models.linear.spec import LinearModel
from engine.models.parameters import ParameterSetting
from engine.report.content import Line
from engine.table.dataset import Dataset
from gui.panels.model.dock import ModelPanel
from gui.panels.model.forms.curves import own_curves
from gui.views.gallery import CardView
from tests.engine.curves.data import noisy, table_of
from tests.gui.stage import LEFT, Stage

X = np.tile(np.linspace(0.5, 12, 20), 2)
TABLE = table_of(t=X, v=noisy(2 + 7 * np.exp(-0.4 * X), 0.05), a=X % 3 + 1, g=np.repeat(["one", "two"], 20))


class Bench(Stage):
    def __init__(self, qtbot, monkeypatch):
        analysis = Analysis("Model", CurveModel(formula="v = s*t^p"))
        super().__init__(
            qtbot, monkeypatch, document=Document(Dataset.from_table("rows", TABLE), (analysis,))
        )
        self.panel = ModelPanel(self.controller)
        qtbot.addWidget(self.panel)
        self.panel.resize(300, 900)
        self.panel.show()
        self.form = self.panel.form

    @property
    def model(self):
        return self.controller.document.analysis.model

    def type(self, box, text, enter=True):
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        if enter:
            self.qtbot.keyClick(box, Qt.Key.Key_Return)
        self.settle()

    def press(self, button):
        self.qtbot.mouseClick(button, LEFT, pos=button.rect().center())
        self.settle()
        return QApplication.activeModalWidget()

    def pick(self, box, text):
        self.qtbot.keyClicks(box, text)
        self.settle()


@pytest.fixture
def bench(qtbot, monkeypatch, tmp_path):
    monkeypatch.setenv("FITWRIGHT_HOME", str(tmp_path))
    return Bench(qtbot, monkeypatch)


def test_a_library_curve_is_searched_for_and_fitted(bench):
    assert bench.form.library.title == "Power"
    dialog = bench.press(bench.form.library)
    bench.type(dialog.search, "cooling", enter=False)
    assert "rate constant" in dialog.details.meanings.text()
    bench.press(dialog.use)
    assert bench.model.formula == "v = a_1*exp(-k*t) + c"  # the table has a column called a
    assert "exp(-0.40" in bench.controller.results.shown.page.blocks[0].text


def test_typing_is_typeset_at_once_and_a_mistake_changes_nothing(bench):
    form = bench.form
    bench.type(form.formula.editor, "v = A/(1 + k*t)", enter=False)
    assert form.typeset.accessibleDescription() == "v = A/(1 + k*t)"
    assert form.formula.remark.text() == "Press Enter to fit A and k."
    bench.type(form.formula.editor, "v = A*exq(t)", enter=False)
    assert form.formula.editor.extraSelections()[0].cursor.selectedText() == "exq"
    bench.qtbot.keyClick(form.formula.editor, Qt.Key.Key_Return)
    assert "Did you mean “exp”" in form.formula.remark.text()
    assert bench.model.formula == "v = s*t^p"


def test_the_start_curve_follows_the_keys_before_it_is_entered(bench):
    boxes = bench.form.parameters.boxes
    bench.type(boxes["s", "start"], "3")
    bench.type(boxes["p", "start"], "1/2", enter=False)
    line = next(layer for layer in bench.form.preview.figure.layers if isinstance(layer, Line))
    np.testing.assert_allclose(line.y, 3 * np.sqrt(line.x))
    assert bench.model.parameters == (ParameterSetting("s", start=3),)


def test_parameters_are_bounded_fixed_and_kept_through_retyping(bench):
    table = bench.form.parameters
    bench.type(table.boxes["p", "lower"], "-0.3")
    assert bench.controller.results.shown.page.notices[0].code == "at-bound"
    bench.type(table.boxes["p", "upper"], "1,5")
    assert "point" in bench.controller.messages[0].message
    bench.press(table.switches["p", "fixed"])
    assert (table.boxes["p", "start"].text(), table.switches["p", "fixed"].isChecked()) == ("-0.3", True)
    bench.type(table.boxes["s", "lower"], "0")
    bench.type(bench.form.formula.editor, "v = q*t^p + c")
    assert bench.model.parameters == (ParameterSetting("p", start=-0.3, lower=-0.3, fixed=True),)


def test_groups_weights_columns_and_derived_quantities(bench):
    form = bench.form
    assert not form.parameters.switches["p", "shared"].isVisible()
    bench.pick(form.groups.column, "g")
    bench.press(form.parameters.switches["p", "shared"])
    bench.press(bench.panel.more_button)
    bench.pick(form.weights, "a")
    bench.pick(form.weighting, "K")
    bench.type(form.derived.box.editor, "at four = s*4^p")
    shared, derived = (ParameterSetting("p", shared=True),), (("at four", "s*4^p"),)
    assert bench.model == CurveModel(
        formula="v = s*t^p", group="g", parameters=shared, weights="a", weighting="sd", derived=derived
    )
    bench.pick(form.predictor, "v")
    assert bench.model.formula == "t = s*v^p"


def test_an_own_equation_is_kept_used_and_removed(bench):
    assert not bench.form.keep.isVisible()
    bench.type(bench.form.formula.editor, "v = c + q/(1 + t^2)")
    bench.type(bench.press(bench.form.keep).findChild(QLineEdit), "<b>Mine</b>")
    bench.type(bench.form.formula.editor, "v = s*a^p")
    bench.type(bench.press(bench.form.library).search, "mine")
    assert bench.model.formula == "v = c + q/(1 + a^2)"
    dialog = bench.press(bench.form.library)
    assert dialog.details.title.text() == "<b>Mine</b>"
    bench.press(dialog.remove).reject()
    assert own_curves.own_curves() == []


def test_an_unreadable_file_of_equations_is_never_overwritten(bench, tmp_path):
    (tmp_path / own_curves.FILE_NAME).write_text("[{broken")
    bench.type(bench.form.formula.editor, "v = c + q/(1 + t^2)")
    bench.type(bench.press(bench.form.keep).findChild(QLineEdit), "Mine")
    assert "cannot be read" in bench.controller.messages[0].message
    assert (tmp_path / own_curves.FILE_NAME).read_text() == "[{broken"


def test_a_suggestion_is_adopted_with_a_click(bench):
    bench.press(bench.form.suggest)
    cards = [card for card in bench.workspace.findChildren(CardView) if card.isVisible()]
    title = "Exponential decay to a plateau"
    bench.press(next(card for card in cards if card.accessibleName() == title))
    assert (bench.controller.document.view, bench.form.library.title) == ("fit", title)


def open_assay(user, tmp_path, logarithms):
    x = np.tile(np.linspace(-10, -4, 13), 2)
    response = noisy(5 + 90 / (1 + 10 ** (x - np.repeat([-7.5, -6.5], 13))), 1)
    columns = {"drug": np.repeat(["Control", "drug A"], 13), "dose": x if logarithms else 10**x}
    pd.DataFrame({**columns, "response": response}).to_csv(path := tmp_path / "assay.csv", index=False)
    user.open(path)
    user.press("Curve", user.dock.kinds)
    user.choose(user.form.groups.column, "drug")


def choose_curve(user, query):
    user.choose_curve(query)
    return user.form.library.title


def test_log_doses_get_their_own_curve_from_the_library_and_from_the_notice(user, tmp_path):
    open_assay(user, tmp_path, logarithms=True)
    assert choose_curve(user, "Boltzmann") == "Boltzmann sigmoid"
    assert choose_curve(user, "Dose-response, 4PL") == "Dose-response, x is log dose"
    chosen = user.model
    user.type(user.form.formula.editor, "response = bottom + (top - bottom)/(1 + (ec50/dose)^hill)")
    assert "“dose” has negative values" in user.text()
    user.press("Use “Dose-response, x is log dose”")
    assert (user.model, chosen.group) == (chosen, "drug")


def test_a_potency_ratio_is_typed_as_the_table_names_the_estimates(user, tmp_path):
    open_assay(user, tmp_path, logarithms=False)
    assert choose_curve(user, "IC50") == "Inhibition, 4PL"
    user.click(user.dock.more_button)
    box = user.form.derived.box
    user.type(box.editor, "ratio = ic50[drug a]/ic50[Control]")
    assert "Did you mean “drug A”" in box.remark.text()
    assert box.editor.extraSelections()[0].cursor.selectedText() == "ic50[drug a]"
    user.type(box.editor, "ratio = ic50[drug A]/ic50[Control]")
    user.type(user.form.formula.editor, "response = top/(1 + dose/ic50) + bottom")
    user.tab("Summary")
    lower, upper = map(float, user.cells()["ratio"][-2:])
    assert 8 < lower < 10 < upper < 12


def test_a_tilde_formula_switches_to_a_linear_model(bench):
    box = bench.form.formula
    bench.type(box.editor, "v ~ t + nothing")
    assert "nothing" in box.remark.text()
    assert isinstance(bench.model, CurveModel)
    bench.type(box.editor, "v ~ t + g", enter=False)
    assert (box.remark.text(), box.editor.extraSelections()) == (
        "Press Enter to fit it as a linear model.",
        [],
    )
    bench.qtbot.keyClick(box.editor, Qt.Key.Key_Return)
    bench.settle()
    assert bench.model == LinearModel(formula="v ~ t + g")


def test_the_scatter_is_chosen_only_with_groups_and_gives_way_to_other_errors(bench):
    form = bench.form
    assert not form.groups.scatter.isVisible() and not form.settings_for.isVisible()
    bench.pick(form.groups.column, "g")
    assert form.groups.scatter.isVisible() and form.groups.scatter.value == "separate"
    bench.qtbot.keyClick(form.groups.scatter, Qt.Key.Key_Down)
    bench.settle()
    assert bench.model.scatter == "pooled"
    bench.qtbot.keyClick(form.groups.scatter, Qt.Key.Key_Up)
    bench.settle()
    bench.pick(form.errors, "S")
    assert bench.model == CurveModel(formula="v = s*t^p", group="g", errors="student-t")
    assert not form.groups.scatter.isVisible()


def test_a_parameter_is_set_for_one_group(bench):
    form, boxes = bench.form, bench.form.parameters.boxes
    bench.pick(form.groups.column, "g")
    bench.type(boxes["p", "upper"], "0")
    bench.pick(form.settings_for, "t")
    bench.type(boxes["p", "lower"], "-2")
    bench.press(form.parameters.switches["s", "fixed"])
    assert (boxes["p", "upper"].text(), form.settings_for.currentText()) == ("0", "two (has its own)")
    assert bench.model.setting_of("p", "two") == ParameterSetting("p", lower=-2, upper=0, level="two")
    assert [bench.model.setting_of("s", level).fixed for level in ("one", "two")] == [False, True]
    bench.qtbot.keyClick(form.groups.column, Qt.Key.Key_Home)
    bench.settle()
    assert bench.model == CurveModel(formula="v = s*t^p", parameters=(ParameterSetting("p", upper=0),))
