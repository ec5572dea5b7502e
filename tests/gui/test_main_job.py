"""From a spreadsheet to each kind of fit, through the real controls."""

import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

import resources
from engine.examples import EXAMPLES
from engine.report.content import TABS, Figure, Line, tab_of
from gui.panels.model.kinds import KINDS
from gui.panels.model.model_list import ModelList
from tests.engine.helpers import blocks

CONTROLS = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QPlainTextEdit, QTabBar)
DATA = resources.FOLDER / "examples"


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "worked.xlsx"
    with pd.ExcelWriter(path) as writer:
        for name in ("tips", "links", "power"):
            pd.read_csv(DATA / f"{name}.csv").to_excel(writer, sheet_name=name, index=False)
    return path


def numbers(cells):
    return [float(cell) for cell in cells]


def test_tips(user, workbook):
    user.open(workbook)
    assert "tip = 0.559 + 0.143 order" in user.text()
    facts = user.facts()
    assert [facts[name] for name in ("σ", "Prediction band width", "Confidence band width")] == [
        "0.227",
        "0.933",
        "0.177",
    ]
    assert numbers(user.cells()["Intercept"][2:4]) == pytest.approx([0.390, 0.728], abs=5e-4)
    assert numbers(user.cells()["order"][2:4]) == pytest.approx([0.132, 0.153], abs=5e-4)
    user.tab("Leverage")
    assert list(user.facts().values()) == ["0.0200", "0.0826", "0.0393", "0.0400"]
    user.tab("Compare")
    assert (user.facts()["Λ"], user.facts()["Critical value"]) == ("139.549", "3.841")
    user.press("ML")
    user.tab("Summary")
    assert "Fisher information" in user.text()


def test_links(user, workbook):
    user.open(workbook)
    user.choose(user.named("Sheet"), "links")
    user.choose(user.form.response, "y")
    user.press("GLM")
    user.choose(user.form.family, "Gaussian")
    user.choose(user.form.link, "inverse")
    user.press("More options")
    user.choose(user.named("Intervals"), "Wald (always z)")
    estimate, _, lower, upper = numbers(user.cells()["Intercept"][:4])
    assert [estimate, lower, upper] == pytest.approx([1.1263, 0.708, 1.545], abs=5e-4)
    assert float(user.cells()["x"][0]) == pytest.approx(8.2971, abs=5e-4)
    user.choose(user.form.response, "z")
    user.choose(user.form.link, "log")
    assert (user.controller.document.table["z"].values < 0).sum() == 4
    assert numbers(user.cells()[name][0] for name in ("Intercept", "x")) == pytest.approx(
        [3.2250, 0.8834], abs=5e-4
    )


def test_power(user, workbook):
    user.open(workbook)
    user.choose(user.named("Sheet"), "power")
    user.press("Curve", user.dock.kinds)
    assert numbers(user.cells()[name][0] for name in "ab") == pytest.approx([20.890, 0.4474], abs=5e-4)
    user.tab("Compare")
    assert "Λ" in user.facts()
    user.type(user.form.formula.editor, "y = a*x")
    assert "Λ" not in user.facts()
    assert "AICc" in user.text()


def check_the_page_is_drawn_within_the_window(user):
    workspace, results = user.workspace, user.controller.results
    assert workspace.current, results.refusal
    assert workspace.tabs.tabText(workspace.tabs.currentIndex()) == TABS[tab_of(results.shown.view)]
    assert [each.figure for each in workspace.figures] == blocks(results.shown.page, Figure)
    for block in workspace.blocks.views:
        assert block.mapTo(workspace, QPoint(block.width(), 0)).x() <= workspace.width()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_every_view_of_every_example(user, example):
    user.press(example.question.value)
    user.press(example.title)
    for row in range(len(user.controller.document.analyses)):
        user.choose_model(row)
        for tab in TABS.values():
            user.tab(tab)
            check_the_page_is_drawn_within_the_window(user)
            views = user.controller.results.shown.views
            for title in [title for view, title in views.items() if TABS[tab_of(view)] == tab][1:]:
                user.press(title, user.workspace.controls)
                check_the_page_is_drawn_within_the_window(user)


def test_an_example_draws_its_truth(user):
    user.press("Tips")
    layers = user.workspace.figures[0].figure.layers
    (truth,) = [layer for layer in layers if isinstance(layer, Line) and layer.label == "True relationship"]
    assert truth.y == pytest.approx(0.5 + 0.15 * truth.x)


def test_a_bad_file_leaves_the_work_as_it_was(user, tmp_path):
    user.press("Tips")
    document = user.controller.document
    (path := tmp_path / "cut.xlsx").write_bytes((DATA / "tips.xlsx").read_bytes()[:900])
    user.open(path)
    assert "cut.xlsx" in user.text(user.window.messages)
    assert user.controller.document is document
    assert user.workspace.current


def test_an_impossible_model_is_explained_in_place(user):
    user.press("Links")
    user.choose_model(1)
    user.choose(user.form.family, "Gamma")
    assert "“z”" in user.text(user.workspace.refusal)
    assert not user.workspace.current
    user.keys("Ctrl+Z")
    assert user.workspace.current


def test_a_mistyped_formula_changes_nothing(user):
    user.press("Tips")
    user.type(user.form.formula_box.editor, "tip ~ ordre")
    assert "Did you mean “order”?" in user.text(user.dock)
    assert user.model.formula == "tip ~ order"


def test_models_and_exclusions_are_undone_and_redone(user):
    def state():
        document = user.controller.document
        return [(each.name, each.model) for each in document.analyses], list(document.excluded), user.cells()

    user.press("Tips")
    states = [state()]
    for step in (
        lambda: user.press("Duplicate model"),
        lambda: (user.press("Rename model"), user.type(user.window.focusWidget(), "Second")),
        lambda: user.type(user.dock.inference.level.lineEdit(), "99"),
        lambda: (user.click_point(7), user.keys("Del")),
        lambda: user.press("New model"),
        lambda: user.press("Delete model"),
    ):
        step()
        assert state() != states[-1]
        states.append(state())
    assert "49 rows used, 1 excluded" in user.text(user.window.status)
    for expected in reversed(states[:-1]):
        user.press("Undo")
        assert state() == expected
    for expected in states[1:]:
        user.press("Redo")
        assert state() == expected


@pytest.mark.parametrize("key", ["Del", "Backspace"])  # a Mac's Delete key sends the latter
def test_the_delete_key_deletes_a_model(user, key):
    user.press("Tips")
    user.press("Duplicate model")
    user.window.findChild(ModelList).setFocus()
    user.keys(key)
    assert len(user.controller.document.analyses) == 1


def test_a_dropped_file_opens(user):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(DATA / "tips.csv")])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(99, 99), Qt.DropAction.CopyAction, data, *buttons))
    user.settle()
    assert "tip = 0.559 + 0.143 order" in user.text()


def test_pasted_cells_are_fitted(user):
    QGuiApplication.clipboard().setText("x\ty\n1\t3,1\n2\t4,9\n3\t7,1\n4\t8,9\n")
    user.keys("Ctrl+V")
    assert "y = 1.10 + 1.96 x" in user.text()


def test_a_table_is_typed_from_nothing(user):
    user.press("Type a table")
    table = user.window.workbench.table
    for row, pair in enumerate((("1", "2"), ("2", "4.5"), ("3", "6"))):
        for column, text in enumerate(pair):
            user.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())
            user.keys("F2")
            user.type(user.window.focusWidget(), text)
    assert "y = 0.167 + 2.00 x" in user.text()


def test_help_opens_and_searches(user):
    user.keys("F1")
    manual = user.window.commands.help_window
    assert manual.isVisible()
    user.type(manual.search, "decimal", enter=False)
    assert manual.page.textCursor().selectedText().lower() == "decimal"


@pytest.mark.parametrize("kind", [kind.title for kind in KINDS])
def test_every_control_has_a_name_and_a_way_in_by_keyboard(user, kind):
    user.press("Tips")
    user.press(kind, user.dock.kinds)
    user.press("More options")
    for tab in TABS.values():
        user.tab(tab)
        for control in user.window.workbench.findChildren(QWidget) + user.dock.findChildren(QWidget):
            inner = isinstance(control.parent(), QComboBox | QLineEdit | QAbstractItemView | QTabBar)
            if control.isVisible() and isinstance(control, CONTROLS) and not inner:
                button = isinstance(control, QAbstractButton)
                assert control.accessibleName() or (button and control.text()), control
                by_arrows = button and control.group()
                assert control.focusPolicy() & Qt.FocusPolicy.TabFocus or by_arrows, control


def test_labelled_unknowns_are_read_off_a_line_and_exported(user, tmp_path):
    user.press("Tips")
    user.tab("Predict", "Inverse prediction")
    QGuiApplication.clipboard().setText("Ann\t2\nBo\t9,5\n")
    user.press("Paste", user.workspace.new_rows)
    user.menu("File", "Export", "Predictions")
    user.name_file(tmp_path / "unknowns.csv")
    saved = pd.read_csv(tmp_path / "unknowns.csv").fillna("")
    assert (list(saved.Sample), list(saved.Note)) == (["Ann", "Bo"], ["", "extrapolated"])
    assert list(saved.order) == pytest.approx([(tip - 0.5591) / 0.14261 for tip in (2, 9.5)], rel=1e-3)


def test_tab_goes_once_round_the_whole_window(user):
    user.press("Tips")
    user.form.response.setFocus()
    stops = []
    while len(stops) < 99 and user.form.response not in stops:
        user.keys("Tab")
        stops.append(user.window.focusWidget())
    workbench = user.window.workbench
    wanted = [user.form.predictors.list, workbench.data_panel.search, user.workspace.figures[0].plot]
    wanted += [user.dock.kinds.buttons["linear"], user.form.response]
    assert [stop for stop in stops if stop in wanted] == wanted
