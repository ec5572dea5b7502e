"""The commands that apply the present work to other data."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.problems import Refusal
from engine.table.source import ImportOptions, find_sheet
from engine.wording import quoted
from gui.controller import Controller
from gui.files import DATA_FILTER
from gui.replay.questions import ask_columns, ask_sheet
from gui.widgets import action

if TYPE_CHECKING:
    from engine.document import Document
    from engine.document.replay.columns import Answers


class ReplayActions:
    def __init__(self, controller: Controller, window: QWidget) -> None:
        self._controller, self._window = controller, window
        self.file = action(window, "Apply to other &data…", partial(self._choose, False))
        self.folder = action(window, "Apply to a &folder…", partial(self._choose, True))

    def _choose(self, folder: bool) -> None:
        controller = self._controller
        controller.edits.commit_input()
        dialog = QFileDialog(
            self._window, "Apply to the files of a folder" if folder else "Apply to other data"
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFile)
        if not folder:
            dialog.setNameFilters([DATA_FILTER, "All files (*)"])
        source = controller.document.data.source if controller.document else None
        if source and source.path:
            dialog.setDirectory(str(Path(source.path).parent))
        start = self._apply_to_folder if folder else self._apply_to_file
        dialog.fileSelected.connect(lambda name: controller.edits.after(partial(start, Path(name))))
        dialog.open()

    def _apply_to_folder(self, folder: Path) -> None:
        if (document := self._controller.document) is None:
            return

        def show(paths: list[Path]) -> None:
            from gui.replay.batch import BatchDialog  # the window starts without it

            BatchDialog(self._controller, document, paths, self._window).open()

        self._controller.run("open", partial(_data_files, folder), show, label=f"Reading {folder.name}")

    def _apply_to_file(self, path: Path) -> None:
        if (document := self._controller.document) is None:
            return

        def choose(sheets: tuple[str, ...]) -> None:
            if len(sheets) < 2:
                self._apply(document, path, None, None)
            else:
                likely = _likely_sheet(document, path, sheets)
                ask_sheet(
                    self._window,
                    path.name,
                    sheets,
                    likely,
                    lambda sheet: self._apply(document, path, sheet, None),
                )

        self._controller.run("open", partial(_sheets, path), choose, label=f"Reading {path.name}")

    def _apply(self, document: Document, path: Path, sheet: str | None, answers: Answers | None) -> None:
        controller = self._controller

        def work() -> Document:
            from engine.document.replay.applying import NO_ANSWERS, applied  # slow to import

            return applied(document, path, ImportOptions(sheet=sheet), answers or NO_ANSWERS)

        def again(more: Answers) -> None:
            self._apply(document, path, sheet, answers | more if answers else more)

        def refused(refusal: Refusal) -> None:
            from engine.document.replay.columns import Mismatch

            if isinstance(refusal, Mismatch):
                ask_columns(self._window, path.name, refusal, again)
            else:
                controller.report(Refusal(f"Nothing was applied to {quoted(path.name)}. {refusal.message}"))

        def begin(fresh: Document) -> None:  # with no path, so that Save never replaces the earlier project
            controller.open(
                fresh, unsaved=True, then=lambda: controller.announced.emit(f"Applied to {path.name}")
            )

        controller.run("open", work, begin, label=f"Applying to {path.name}", refused=refused)


def _likely_sheet(document: Document, path: Path, sheets: tuple[str, ...]) -> str:
    """In the same workbook the next sheet, and in another that of the same name."""
    source, same = document.data.source, find_sheet(document.name or "", sheets)
    if same and source and Path(source.path) == path:
        return sheets[(sheets.index(same) + 1) % len(sheets)]
    return same or sheets[0]


# These run on the worker, which is also where the slow imports belong.


def _sheets(path: Path) -> tuple[str, ...]:
    from engine.document.replay.reading import sheets_of

    return sheets_of(path)


def _data_files(folder: Path) -> list[Path]:
    from engine.report.batch import data_files

    return data_files(folder)
