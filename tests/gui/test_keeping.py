"""Work is not lost: to a crash, a fault, a slow fit or a careless click."""

import subprocess
import sys
import threading

import pytest

import resources
from engine.document.project import load_project, save_project
from engine.problems import Refusal
from engine.progress import checkpoint
from gui import autosave, preferences, results
from gui.main_window import MainWindow
from tests.gui.user import User

WORK_THEN_WAIT = """
from gui import application
from gui.main_window import MainWindow
from tests.gui.user import User

application.prepare(app := application.Application([]))
user = User(MainWindow())
user.window.show()
user.press("Tips")
user.press("Duplicate model")
user.press("GLM")
user.wait_until(lambda: any(application.preferences.home().glob("recovery/*/work.fitwright")))
print("kept", flush=True)
app.exec()
"""


def second_window(qtbot):
    user = User(MainWindow())
    qtbot.addWidget(user.window, before_close_func=lambda _: user.give_up_work())
    user.window.show()
    user.settle()
    return user


def test_work_comes_back_after_a_kill(qtbot):
    command = [sys.executable, "-c", WORK_THEN_WAIT]
    with subprocess.Popen(command, cwd=resources.FOLDER.parent, stdout=subprocess.PIPE, text=True) as victim:
        try:
            assert victim.stdout.readline() == "kept\n"
            assert "Unsaved work" not in second_window(qtbot).text()  # not while its owner lives
        finally:
            victim.kill()
    user = second_window(qtbot)
    assert "Unsaved work on “tips.xlsx”" in user.text()
    user.press("Recover")
    assert [each.model.kind for each in user.controller.document.analyses] == ["linear", "glm"]
    assert user.window.isWindowModified()


@pytest.fixture
def project(user, tmp_path):
    user.press("Tips")
    user.keys("Ctrl+S")
    user.name_file(path := tmp_path / "work.fitwright")
    return path


def method_in(project):
    return load_project(project)[0].analysis.model.method


def autosave_now(user):
    user.window.autosave._timer.timeout.emit()
    user.settle()


@pytest.mark.parametrize("lock", ["", "1\nFitwright\nanother-host\n"])
def test_recovered_work_saves_to_its_project_whatever_the_lock_holds(user, project, qtbot, lock):
    user.press("ML")
    autosave_now(user)
    user.window.autosave._draft.release()
    (folder,) = preferences.home().glob("recovery/*/")
    folder.with_suffix(".lock").write_text(lock)
    later = second_window(qtbot)
    later.press("Recover")
    later.press("Save")
    assert method_in(project) == "ml"


def test_a_failing_autosave_is_shown_until_it_works(user, project, monkeypatch):
    def fail(document, path):
        raise Refusal("The disk is full.")

    monkeypatch.setattr(autosave, "save_project", fail)
    user.press("ML")
    autosave_now(user)
    user.press("Duplicate model")
    assert "Autosave is not working" in user.text()
    monkeypatch.setattr(autosave, "save_project", save_project)
    autosave_now(user)
    assert "Autosave is not working" not in user.text()


def test_a_project_that_another_window_saved_is_not_replaced_unasked(user, project, qtbot):
    other = second_window(qtbot)
    other.open(project)
    other.press("ML")
    other.press("Save")
    user.press("Save")
    assert "changed by another window" in user.text()
    user.press("Cancel")
    assert method_in(project) == "ml"
    user.press("Save")
    user.press("Replace")
    assert method_in(project) == "ols"
    user.press("Save")
    assert user.front is user.window


def test_a_read_only_project_is_not_replaced(user, project):
    project.chmod(0o444)
    user.press("ML")
    user.press("Save")
    assert "read-only" in user.text() and method_in(project) == "ols" and user.window.isWindowModified()


def test_closing_asks_first_and_can_save(user, tmp_path):
    user.press("Tips")
    user.press("ML")
    user.window.close()
    user.press("Cancel")
    assert user.window.isVisible()
    user.window.close()
    user.press("Save")
    user.name_file(tmp_path / "kept")
    user.wait_until(user.window.isHidden)
    assert (tmp_path / "kept.fitwright").exists()


def test_opening_other_data_asks_first(user):
    user.press("Tips")
    user.press("ML")
    user.menu("File", "Open example", "Links")
    user.press("Cancel")
    assert user.model.method == "ml"


def test_recent_files_and_layout_are_remembered(user, qtbot):
    user.open(resources.FOLDER / "examples" / "tips.csv")
    user.press("Hide the Data panel")
    user.window.close()
    later = second_window(qtbot)
    later.press("tips.csv")
    assert [dock.isVisible() for dock in later.window.workbench.docks] == [False, True]


def test_a_fault_is_logged_and_shown_and_the_work_stays(qtbot, monkeypatch, caplog):
    user = second_window(qtbot)
    user.press("Tips")
    with monkeypatch.context() as patch:
        patch.setattr(results, "_show", lambda document, thorough, store: 1 / 0)
        user.press("ML")
    assert "ZeroDivisionError" in user.text() and "ZeroDivisionError" in caplog.text
    user.tab("Summary")
    assert user.workspace.current and user.model.method == "ml"


@pytest.fixture
def held(user, monkeypatch):
    """Tips is open, and a fit by ML is under way. It ends when the event is set."""
    user.press("Tips")
    release, show = threading.Event(), results._show

    def slow_show(document, thorough, store):
        while document.analysis.model.method == "ml" and not release.wait(0.005):
            checkpoint()
        return show(document, thorough, store)

    monkeypatch.setattr(results, "_show", slow_show)
    user.form.method.buttons["ml"].click()
    user.wait_until(user.window.status.cancel_button.isVisible)
    yield release
    release.set()


def test_a_cancelled_fit_never_looks_current_and_can_be_resumed(user, held):
    user.press("Cancel")
    assert not user.workspace.current
    held.set()
    user.press("Resume")
    assert user.workspace.current


def test_closing_during_a_fit_ends_its_thread(user, held):
    user.controller.mark_saved(None, user.controller.history.revision)
    assert user.window.close()
    user.wait_until(lambda: all(thread.name != "page" for thread in threading.enumerate()))
