"""The one owner of the document. Panels state intents here, and draw what its signals announce."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.arrays import Integers
from engine.files import Stamp
from engine.problems import Notice, Refusal, Remedy
from engine.wording import count
from gui.edits import Change, Edit, EditQueue, Scope, outdated, same_rows
from gui.history import History
from gui.results import Results
from gui.worker import Job, Worker
from gui.writes import Writes

if TYPE_CHECKING:
    from engine.document import Document, Setting
    from engine.document.figure_style import FigureStyle
    from engine.models.spec import Model
    from engine.table.dataset import Dataset

T = TypeVar("T")
NO_ROWS: Integers = np.empty(0, np.intp)

log = logging.getLogger("fitwright")


class Controller(QObject):
    document_replaced = Signal()  # other work altogether; `document_changed` follows
    document_changed = Signal()  # any change, of view too: compare by identity what you show
    selection_changed = Signal()
    saved_changed = Signal()  # `path` or `modified`
    messages_changed = Signal()
    figure_chosen = Signal(str, object)  # to be edited: its id, and the `Part` to begin at
    announced = Signal(str)  # a passing remark for the status bar
    crashed = Signal(object)  # an exception that nobody expected

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.document: Document | None = None
        self.selection = NO_ROWS  # sorted row positions
        self.messages: tuple[Notice, ...] = ()
        self.path: Path | None = None  # of the project file
        self.stamps: dict[Path, Stamp | None] = {}  # of project files, as this window last read or wrote them
        self.history = History()
        self.worker = Worker(self)
        self.results = Results(self.worker, self.explain)
        self.edits, self.writes = EditQueue(self), Writes(self)
        # Given what would lose the present work, runs it if the user agrees. The window sets it.
        self.before_losing_work: Callable[[Callable[[], None]], None] = lambda proceed: proceed()
        self._saved_revision: object = self.history.revision

    # Jobs and messages

    def run(
        self,
        purpose: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        *,
        label: str = "",
        slow: bool = False,
        refused: Callable[[Refusal], object] | None = None,
        cancelled: Callable[[], object] | None = None,
    ) -> None:
        """Run `work` on the worker, in place of any job of this purpose; it must not touch Qt widgets.

        A label gives it a progress bar and Cancel. A failure is reported, unless `refused` takes it.
        """
        handle = refused or self.report
        self.worker.submit(
            Job(purpose, work, done, lambda error: handle(self.explain(error)), label, slow, cancelled)
        )

    def explain(self, error: BaseException) -> Refusal:
        """Any failure in words for the user. One that nobody expected is logged too."""
        if isinstance(error, Refusal):
            return error
        if isinstance(error, MemoryError):
            return Refusal("There is not enough memory for this. Your work is still here.")
        log.error("Unexpected error", exc_info=error)
        self.crashed.emit(error)
        return Refusal(
            f"Fitwright ran into a fault ({type(error).__name__}: {error}). Your work is still here."
        )

    def report(self, *problems: Refusal | Notice) -> None:
        """Show these above the views until the next edit; with none, clear them."""
        self.messages = tuple(each.notice() if isinstance(each, Refusal) else each for each in problems)
        self.messages_changed.emit()

    # Starting

    def start(self, load: Callable[[], Dataset], *, label: str = "Reading", unsaved: bool = False) -> None:
        """Load data on the worker and begin new work on it. `unsaved` is for data that no file holds."""

        def build() -> Document:
            from engine.document.first_model import first_document

            return first_document(load())

        self.run("open", build, partial(self.open, unsaved=unsaved), label=label)

    def open_example(self, load: Callable[[], Document]) -> None:
        self.run("open", load, self.open, label="Opening the example")

    def open(
        self,
        document: Document,
        path: Path | None = None,
        *,
        unsaved: bool = False,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Put this document in place of the present work, once that is saved or given up."""

        def proceed() -> None:
            self.edits.clear()
            self.history, self.document = History(), document
            self.results.forget()
            self.select(NO_ROWS)
            self.mark_saved(path, None if unsaved else self.history.revision)
            self.document_replaced.emit()
            self.set_document(document)
            if then:
                then()

        self.before_losing_work(proceed)

    @property
    def modified(self) -> bool:
        return self.history.revision is not self._saved_revision

    def mark_saved(self, path: Path | None, revision: object) -> None:
        self.path, self._saved_revision = path, revision
        self.saved_changed.emit()

    # Edits

    def edit(self, label: str, change: Change) -> None:
        """Make one undoable change, labelled like "Exclude 2 rows".

        It is made at once unless a slow edit is ahead of it, so `change` must not read widgets.
        """
        if self.document is not None:
            self.edits.submit(Edit(label, change, self.document))

    def edit_on_worker(self, label: str, change: Change, scope: Scope = Scope.MODEL) -> None:
        """Like `edit`, for a change that takes time."""
        if scope is Scope.SOURCE:
            self.edits.commit_input()
        if self.document is not None:
            self.edits.submit(Edit(label, change, self.document, True, scope))

    def set_model(self, label: str, model: Model) -> None:
        """Put this in place of the model that is showing, from which it was made."""
        shown = self.document

        def change(old: Document) -> Document:
            if shown is not None and old.analysis.model not in (shown.analysis.model, model):
                raise outdated(label, "its model")
            return _with_model(old, model)

        self.edit(label, change)

    def change_model(self, label: str, **fields: Any) -> None:
        if self.document is not None and "formula" in fields:  # which was made from the one that is showing
            self.set_model(label, replace(self.document.analysis.model, **fields))
        else:
            self.edit(label, lambda old: _with_model(old, replace(old.analysis.model, **fields)))

    def set_setting(self, label: str, key: str, value: Setting) -> None:
        self.edit(
            label,
            lambda old: old if old.analysis.settings.get(key) == value else old.with_setting(key, value),
        )

    def restyle(self, label: str, figure: str, change: Callable[[FigureStyle], FigureStyle]) -> None:
        def restyled(old: Document) -> Document:
            style = change(old.analysis.style(figure))
            return old if style == old.analysis.style(figure) else old.with_style(figure, style)

        self.edit(label, restyled)

    def exclude(self, rows: Integers) -> None:
        self._set_excluded(f"Exclude {count(len(rows), 'row')}", rows, True)

    def include(self, rows: Integers) -> None:
        self._set_excluded(f"Include {count(len(rows), 'row')}", rows, False)

    def _set_excluded(self, label: str, rows: Integers, excluded: bool) -> None:
        change = partial(_with_exclusion, rows, excluded)
        if self.document is not None and self.document.data.computed:  # whose summaries follow
            self.edit_on_worker(label, change)
        else:
            self.edit(label, change)

    def apply(self, remedy: Remedy) -> None:
        before = self.document
        if remedy.example is not None:
            self.open_example(remedy.example)
            return
        if remedy.model is not None:
            self.set_model(remedy.label, remedy.model)
        if remedy.exclude_rows is not None:
            self.exclude(remedy.exclude_rows)
        if remedy.clear_cells is not None:
            self.edit_on_worker(remedy.label, partial(_with_cells_cleared, *remedy.clear_cells), Scope.TABLE)
        if remedy.with_row_numbers is not None:
            self.edit_on_worker(
                remedy.label, partial(_with_row_numbers, remedy.with_row_numbers), Scope.TABLE
            )
        if remedy.rearrange is not None:
            self.edit_on_worker(remedy.label, remedy.rearrange, Scope.TABLE)
        if remedy.setting is not None:
            self.set_setting(remedy.label, *remedy.setting)
        if remedy.view is not None:
            self.set_view(remedy.view)
        if remedy.show_rows is not None:
            self.select(np.sort(remedy.show_rows))
        elif before is not None and self.document is before:
            self.results.request(before)

    def undo(self) -> None:
        self.edits.undo()

    def redo(self) -> None:
        self.edits.redo()

    # Looking around, which is not undone

    def set_view(self, view: str) -> None:
        if self.document is not None and view != self.document.view:
            self.set_document(replace(self.document, view=view))

    def open_tab(self, tab: str) -> None:
        self.set_view(self.results.shown.openings.get(tab, tab) if self.results.shown else tab)

    def set_current(self, index: int) -> None:
        if self.document is not None and index != self.document.current:
            self.set_document(replace(self.document, current=index))

    def select(self, rows: Integers) -> None:
        """Select these row positions, which are sorted and distinct."""
        if not np.array_equal(rows, self.selection):
            self.selection = np.asarray(rows, np.intp)
            self.selection_changed.emit()

    def set_document(self, document: Document) -> None:
        """Every change ends here. Panels use `edit`, which can be undone."""
        before, self.document = self.document, document
        if before and (before.table.n_rows != document.table.n_rows or not same_rows(before, document)):
            self.select(NO_ROWS)
        if self.messages:
            self.report()
        self.results.request(document)
        self.document_changed.emit()
        self.saved_changed.emit()


def _with_exclusion(rows: Integers, excluded: bool, document: Document) -> Document:
    from engine.document.edits import with_exclusion

    return with_exclusion(document, rows, excluded)


def _with_cells_cleared(column: str, rows: Integers, document: Document) -> Document:
    from engine.document.edits import revise
    from engine.table.steps import SetCells

    return revise(document, SetCells(column, tuple(rows.tolist()), ("",) * len(rows)))


def _with_row_numbers(model_of: Callable[[str], Model], document: Document) -> Document:
    from engine.document.edits import revise
    from engine.table.steps import AddColumn, SetCells

    name, rows = document.table.unused_name("row"), tuple(range(document.table.n_rows))
    numbers = SetCells(name, rows, tuple(str(row + 1) for row in rows))
    return revise(document, AddColumn(name), numbers).with_analysis(model=model_of(name))


def _with_model(document: Document, model: Model) -> Document:
    return document if document.analysis.model == model else document.with_analysis(model=model)
