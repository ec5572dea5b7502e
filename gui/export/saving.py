"""Asking where an export goes, and writing it there."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.files import replacing
from engine.problems import Refusal
from engine.report.content import Grid
from engine.wording import quoted
from gui import preferences
from gui.controller import Controller

Write = Callable[[str, BinaryIO], object]  # given the suffix and the open file
FILTERS = {
    ".png": "PNG image (*.png)",
    ".tif": "TIFF image (*.tif *.tiff)",
    ".tiff": "TIFF image (*.tif *.tiff)",
    ".svg": "SVG drawing (*.svg)",
    ".pdf": "PDF document (*.pdf)",
    ".docx": "Word document (*.docx)",
    ".html": "Web page (*.html)",
    ".xlsx": "Excel workbook (*.xlsx)",
    ".csv": "CSV text (*.csv)",
}


def ask_and_save(
    controller: Controller, parent: QWidget, what: str, suffixes: Sequence[str], write: Write, name: str = ""
) -> None:
    """A suffix that is typed decides the format; without one, the chosen file type does."""
    dialog = QFileDialog(parent.window(), f"Save the {what}")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(dict.fromkeys(FILTERS[suffix] for suffix in suffixes)))
    dialog.setDefaultSuffix(suffixes[0])
    suffix_of = {FILTERS[suffix]: suffix for suffix in reversed(suffixes)}
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffix_of.get(chosen, suffixes[0])))
    if name:
        dialog.selectFile(name)
    else:
        if beside := controller.path or next(iter(_sources(controller) or preferences.recent_files()), None):
            dialog.setDirectory(str(beside.parent))
        data_name = Path(controller.document.data.name).stem if controller.document else ""
        dialog.selectFile(re.sub(r"[^\w -]+", "_", f"{data_name} {what}") + suffixes[0])

    def accept(typed: str) -> None:
        path = Path(typed)
        if path.suffix.lower() not in suffixes:
            path = Path(typed + suffix_of.get(dialog.selectedNameFilter(), suffixes[0]))
            if path.exists():  # the dialog has yet to ask about replacing this one
                ask_and_save(controller, parent, what, suffixes, write, str(path))
                return
        save(controller, path, write)

    dialog.fileSelected.connect(accept)
    dialog.open()


def save_table(controller: Controller, parent: QWidget, grid: Grid) -> None:
    def write(_: str, file: BinaryIO) -> None:
        from gui.export.reports import write_table  # slow to import

        write_table(grid, file)

    ask_and_save(controller, parent, "table", (".docx",), write)


def save(controller: Controller, path: Path, write: Write) -> None:
    sources = _sources(controller)

    def work() -> None:
        if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
            raise Refusal(
                f"{quoted(path.name)} is the file that the data came from, and is never overwritten. "
                "Export under another name."
            )
        with replacing(path) as file:
            write(path.suffix.lower(), file)

    controller.writes.start(
        "Exporting", path, work, lambda: controller.announced.emit(f"Exported {path.name}")
    )


def _sources(controller: Controller) -> list[Path]:
    source = controller.document.data.source if controller.document else None
    return [*map(Path, source.paths)] if source else []
