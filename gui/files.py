"""Opening and saving, and the question that comes before unsaved work is lost."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from engine.document import Document
from engine.document.project import SUFFIX, load_project, save_project
from engine.examples import Example
from engine.problems import Notice, Refusal
from engine.progress import checkpoint
from engine.table.source import SPREADSHEET_SUFFIXES, TEXT_SUFFIXES
from engine.wording import quoted
from gui import preferences
from gui.controller import Controller

Button = QMessageBox.StandardButton
Next = Callable[[], None]


def _filter(name: str, *suffixes: str) -> str:
    return f"{name} ({' '.join('*' + suffix for suffix in suffixes)})"


PROJECT_FILTER = _filter("Fitwright projects", SUFFIX)
OPEN_FILTERS = [
    _filter("Data and projects", SUFFIX, *SPREADSHEET_SUFFIXES, *TEXT_SUFFIXES),
    PROJECT_FILTER,
    "All files (*)",
]


class Files(QObject):
    recent_changed = Signal()

    def __init__(self, controller: Controller, window: QWidget) -> None:
        super().__init__(window)
        self._controller, self._window = controller, window
        self._after_saving: list[Next] | None = None  # None unless a save is under way
        self._writing = threading.Lock()  # a cancelled save must not land on top of a later one
        controller.before_losing_work = self.before_losing_work

    @property
    def title(self) -> str:
        """What the present work is called."""
        path, document = self._controller.path, self._controller.document
        return path.name if path else document.data.name if document else ""

    def ask_to_open(self) -> None:
        dialog = self._dialog("Open data or a project", OPEN_FILTERS)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda name: self.open_path(Path(name)))
        dialog.open()

    def open_path(self, path: Path) -> None:
        path = path.absolute()

        def begin(loaded: tuple[Document, tuple[Notice, ...]]) -> None:
            document, notices = loaded
            # A project that lost something on the way in is not saved over its file unasked.
            home = path if _is_project(path) and not notices else None
            self._controller.open(document, home, then=partial(self._controller.report, *notices))
            self._remember(path)

        self._controller.run("open", partial(_load, path), begin, label=f"Reading {path.name}")

    def open_example(self, example: Example) -> None:
        self._controller.run("open", example.document, self._controller.open, label="Opening the example")

    def forget_recent(self) -> None:
        preferences.set_recent_files([])
        self.recent_changed.emit()

    def save(self, then: Next | None = None) -> None:
        if self._controller.path is None:
            self.save_as(then)
        else:
            self._write(self._controller.path, then)

    def save_as(self, then: Next | None = None, suggestion: Path | None = None) -> None:
        def accept(name: str) -> None:
            # Whatever is typed, a project never takes the place of a spreadsheet.
            path = Path(name if _is_project(Path(name)) else name + SUFFIX)
            if path != Path(name) and path.exists():
                self.save_as(then, path)  # the dialog has yet to ask about replacing this one
            else:
                self._write(path, then)

        dialog = self._dialog("Save the project", [PROJECT_FILTER])
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX)
        dialog.selectFile(str(suggestion or self._controller.path or Path(self.title).stem + SUFFIX))
        dialog.fileSelected.connect(accept)
        dialog.open()

    def before_losing_work(self, proceed: Next) -> None:
        if self._after_saving is not None:
            self._after_saving.append(partial(self.before_losing_work, proceed))
        elif self._controller.modified:
            self._ask_to_save(proceed)
        else:
            proceed()

    def _ask_to_save(self, proceed: Next) -> None:
        def answer(button: int) -> None:
            if button == Button.Save:
                self.save(proceed)
            elif button == Button.Discard:
                proceed()

        question = f"Save your work on {quoted(self.title)}?"
        buttons = Button.Save | Button.Discard | Button.Cancel
        box = QMessageBox(QMessageBox.Icon.Warning, "Unsaved work", question, buttons, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setInformativeText("Otherwise your changes are lost.")
        box.setDefaultButton(Button.Save)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.finished.connect(answer)
        box.open()

    def _write(self, path: Path, then: Next | None) -> None:
        controller = self._controller
        document, revision = controller.document, controller.history.revision
        if document is None:
            return
        self._after_saving = [*(self._after_saving or ()), *([then] if then else [])]

        def work() -> None:
            with self._writing:
                checkpoint()
                save_project(document, path)

        def finish(_: None) -> None:
            waiting, self._after_saving = self._after_saving or [], None
            controller.mark_saved(path, revision)
            controller.announced.emit(f"Saved {path.name}")
            self._remember(path)
            for step in waiting:
                step()

        label = f"Saving {path.name}"
        controller.run("save", work, finish, label=label, refused=self._give_up, cancelled=self._give_up)

    def _give_up(self, refusal: Refusal | None = None) -> None:
        self._after_saving = None
        self._controller.report(refusal or Refusal("Saving was cancelled."))

    def _remember(self, path: Path) -> None:
        preferences.set_recent_files([path, *preferences.recent_files()])
        self.recent_changed.emit()

    def _dialog(self, title: str, filters: list[str]) -> QFileDialog:
        dialog = QFileDialog(self._window, title)
        dialog.setNameFilters(filters)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if recent := preferences.recent_files():
            dialog.setDirectory(str(recent[0].parent))
        return dialog


def _is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def _load(path: Path) -> tuple[Document, tuple[Notice, ...]]:
    if _is_project(path):
        return load_project(path)
    from engine.document.first_model import first_document
    from engine.table.importing import open_dataset  # slow to import, so left to the worker

    return first_document(open_dataset(path)), ()
