"""The search box, by keys and mouse."""

from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.examples import example_titled


def look_for(user, words):
    user.keys("Ctrl+F")
    box = QApplication.focusWidget()
    user.type(box, words, enter=False)
    return box.matches


def open_example(user, title):
    user.window.files.open_example(example_titled(title))
    user.settle()


def test_an_analysis_opens_its_example_from_the_welcome_page(user):
    assert not user.window.welcome.search_box.hasFocus()
    matches = look_for(user, "kaplan meier")
    user.keys("Return")
    assert not matches.isVisible() and user.model.formula == "months ~ treatment"
    assert user.window.commands.search_box.isVisible()


def test_an_analysis_is_one_step_that_adds_a_model(user):
    open_example(user, "House prices")
    matches = look_for(user, "tukey")
    user.click(matches.viewport(), matches.visualItemRect(matches.topLevelItem(0)).center())
    document = user.controller.document
    assert [each.name for each in document.analyses] == ["All three", "Area alone", "Tukey's test"]
    assert (user.model.formula, user.controller.results.shown.view) == ("price ~ district", "compare.means")
    user.keys("Ctrl+Z")
    assert len(user.controller.document.analyses) == 2


def test_groups_in_columns_are_stacked_by_one_click_and_one_undo(user, tmp_path):
    (path := tmp_path / "wide.csv").write_text("control,treated\n5.1,6.3\n4.8,6.9\n5.6,5.9\n5.0,\n")
    user.open(path)
    look_for(user, "t test")
    user.keys("Return")
    user.press("Stack the columns")
    assert (user.model.formula, user.controller.results.shown.view) == ("value ~ group", "compare.means")
    assert not user.controller.messages
    user.keys("Ctrl+Z")
    assert "treated" in user.controller.document.table


def test_an_unsuitable_table_leads_to_the_example(user):
    open_example(user, "Tips")
    look_for(user, "cox")
    user.keys("Return")
    assert "needs a column of times" in user.controller.messages[0].message
    user.press("Open the example")
    assert user.model.family == "cox"


def test_commands_views_and_the_help_are_found(user):
    open_example(user, "Tips")
    assert "Not in Fitwright" in look_for(user, "PCA").topLevelItem(0).text(1)
    matches = look_for(user, "t test")
    user.keys("Down")
    assert matches.currentIndex().row() == 1
    user.keys("Esc")
    assert not matches.isVisible() and len(user.controller.document.analyses) == 1
    for words, view in (
        ("descriptives", "data.descriptives"),
        ("residuals", "residuals"),
        ("patterns", "residuals.patterns"),
    ):
        look_for(user, words)
        user.keys("Return")
        assert user.controller.document.view == view
    look_for(user, "unequal scatter")
    user.keys("Return")
    topics = user.window.commands.help_window.topics
    assert topics.currentItem().text() == "Comparing groups"
    assert user.window.commands.help_window.page.verticalScrollBar().value() > 0
    assert topics.count() == len(list((Path(__file__).parents[2] / "docs").glob("*.md")))
