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
from engine.files import ChangedOnDisk, Stamp, check_unchanged, stamp_of
from engine.problems import Notice, Refusal
from engine.progress import checkpoint
from engine.table.source import DATA_SUFFIXES
from engine.wording import quoted
from gui import preferences
from gui.controller import Controller
from gui.garbage import import_engine

Button = QMessageBox.StandardButton
Next = Callable[[], None]


def _filter(name: str, *suffixes: str) -> str:
    return f"{name} ({' '.join('*' + suffix for suffix in suffixes)})"


PROJECT_FILTER = _filter("Fitwright projects", SUFFIX)
DATA_FILTER = _filter("Data", *DATA_SUFFIXES)
OPEN_FILTERS = [
    _filter("Data and projects", SUFFIX, *DATA_SUFFIXES),
    PROJECT_FILTER,
    "All files (*)",
]


class Files(QObject):
    recent_changed = Signal()

    def __init__(self, controller: Controller, window: QWidget) -> None:
        super().__init__(window)
        self._controller, self._window = controller, window
        self._wanted: Next | None = None  # of several requests that would lose the work, the latest wins
        self._writing = threading.Lock()  # a cancelled save must not land on top of a later one
        controller.before_losing_work = self.before_losing_work

    @property
    def title(self) -> str:
        """What the present work is called."""
        path, document = self._controller.path, self._controller.document
        return path.name if path else document.data.name if document else ""

    def ask_to_open(self) -> None:
        dialog = self._dialog("Open data or a project", OPEN_FILTERS)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: self.open_paths([*map(Path, names)]))
        dialog.open()

    def open_paths(self, paths: list[Path]) -> None:
        """Several data files become one table."""

        def work() -> Document:
            if project := next(filter(_is_project, paths), None):
                raise Refusal(f"{quoted(project.name)} is a project, and cannot be stacked with other files.")
            return _from_data(paths)

        if len(paths) == 1:
            self.open_path(paths[0])
        elif paths:
            self._controller.run("open", work, self._controller.open, label=f"Reading {len(paths)} files")

    def open_path(self, path: Path) -> None:
        path = path.absolute()

        def work() -> tuple[Stamp | None, Document, tuple[Notice, ...]]:
            import_engine()
            return stamp_of(path), *_load(path)

        def begin(loaded: tuple[Stamp | None, Document, tuple[Notice, ...]]) -> None:
            stamp, document, notices = loaded

            def opened() -> None:
                self._controller.stamps[path] = stamp
                self._controller.report(*notices)

            # A project that lost something on the way in is not saved over its file unasked.
            self._controller.open(document, path if _is_project(path) and not notices else None, then=opened)
            self._remember(path)

        self._controller.run("open", work, begin, label=f"Reading {path.name}")

    def open_example(self, example: Example) -> None:
        self._controller.open_example(example.document)

    def forget_recent(self) -> None:
        preferences.set_recent_files([])
        self.recent_changed.emit()

    def save(self, then: Next | None = None) -> None:
        if self._controller.path is None:
            self.save_as(then)
        else:
            self._write(self._controller.path, then)

    def save_as(self, then: Next | None = None) -> None:
        suggestion = self._controller.path or Path(Path(self.title).stem + SUFFIX)
        self._ask_where("Save the project", suggestion, lambda path: self._write(path, then, agreed=True))

    def save_for_sharing(self) -> None:
        suggestion = Path(f"{Path(self.title).stem} for sharing{SUFFIX}")
        self._ask_where(
            "Save a copy for sharing",
            suggestion,
            lambda path: self._controller.edits.after(partial(self._write_copy, path)),
        )

    def before_losing_work(self, proceed: Next) -> None:
        """Proceed once every edit is made, every file is written, and the work is saved or given up."""
        controller, again = self._controller, partial(self.before_losing_work, proceed)

        self._wanted = proceed

        def decide() -> None:
            if self._wanted is not proceed:
                return
            if controller.writes.busy:
                controller.writes.after(again)
            elif controller.modified:
                self._ask(
                    "Unsaved work",
                    f"Save your work on {quoted(self.title)}?",
                    "Otherwise your changes are lost.",
                    (Button.Save, "", partial(self.save, again)),  # the user may edit during the save
                    (Button.Discard, "", proceed),
                )
            else:
                proceed()

        controller.edits.after(decide)

    def _write(self, path: Path, then: Next | None, agreed: bool = False) -> None:
        """Unless the user has `agreed` to replace it, the file must be as this window left it."""
        controller = self._controller

        def work(document: Document) -> None:
            with self._writing:
                checkpoint()
                if not agreed:
                    check_unchanged(path, controller.stamps.get(path))
                save_project(document, path)
                controller.stamps[path] = stamp_of(path)  # here, since a later save may replace this job

        def finish(revision: object) -> None:
            controller.mark_saved(path, revision)
            controller.announced.emit(f"Saved {path.name}")
            self._remember(path)
            if then:
                then()

        def fail(refusal: Refusal) -> None:
            if not isinstance(refusal, ChangedOnDisk):
                controller.report(refusal)
                return
            self._ask(
                "The project has changed",
                refusal.message,
                "If you replace it, those changes are lost.",
                (Button.Save, "Save &as…", partial(self.save_as, then)),
                (Button.Discard, "&Replace", partial(self._write, path, then, agreed=True)),
            )

        def start() -> None:
            if controller.document is not None:
                done = partial(finish, controller.history.revision)
                controller.writes.start("Saving", path, partial(work, controller.document), done, fail)

        controller.edits.after(start)

    def _write_copy(self, path: Path) -> None:
        controller, document, home = self._controller, self._controller.document, self._controller.path
        if document is None:
            return
        if home and home.exists() and path.exists() and home.samefile(path):
            controller.report(Refusal(f"{quoted(path.name)} is this project. Give the copy another name."))
            return

        def work() -> None:
            from engine.document.sharing import for_sharing  # slow to import, so left to the worker

            save_project(for_sharing(document), path)

        remark = f"Saved {path.name}, with only the table in view and its models"
        controller.writes.start("Saving", path, work, lambda: controller.announced.emit(remark))

    def _ask(self, title: str, question: str, detail: str, *answers: tuple[Button, str, Next]) -> None:
        """Each answer is a button, any other text for it, and what it does. The first is the default."""
        box = QMessageBox(QMessageBox.Icon.Warning, title, question, Button.Cancel, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setInformativeText(detail)
        for standard, text, _ in answers:
            button = box.addButton(standard)
            button.setText(text or button.text())
        box.setDefaultButton(answers[0][0])
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        steps = {int(standard): step for standard, _, step in answers}
        box.finished.connect(lambda chosen: steps[chosen]() if chosen in steps else None)
        box.open()

    def _ask_where(self, title: str, suggestion: Path, write: Callable[[Path], None]) -> None:
        def accept(name: str) -> None:
            # Whatever is typed, a project never takes the place of a spreadsheet.
            path = Path(name if _is_project(Path(name)) else name + SUFFIX)
            if path != Path(name) and path.exists():
                self._ask_where(title, path, write)  # the dialog has yet to ask about replacing this one
            else:
                write(path)

        self._controller.edits.commit_input()
        dialog = self._dialog(title, [PROJECT_FILTER])
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX)
        dialog.selectFile(str(suggestion))
        dialog.fileSelected.connect(accept)
        dialog.open()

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
    return load_project(path) if _is_project(path) else (_from_data([path]), ())


def _from_data(paths: list[Path]) -> Document:
    from engine.document.first_model import first_document
    from engine.table.importing import open_stacked  # slow to import, so left to the worker

    return first_document(open_stacked(paths))
