"""The one queue through which the document is changed.

Edits are made in order, each on the rows and the model that were showing when the user made it. So an edit
goes ahead of a reload or change of sheet that is still under way, which then begins again and takes it along.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal

from engine.document import Document
from engine.problems import Refusal
from engine.table.steps import Average, Stack
from engine.wording import quoted
from gui.pending_input import cell_editor, commit_input

if TYPE_CHECKING:
    from gui.controller import Controller

Change = Callable[[Document], Document]


class Scope(Enum):
    """What an edit is bound to."""

    MODEL = auto()  # the current model, and the table's rows
    TABLE = auto()  # the rows alone
    SOURCE = auto()  # neither: it reads other rows in their place


@dataclass(frozen=True, eq=False)
class Edit:
    label: str
    change: Change
    made_on: Document
    on_worker: bool = False
    scope: Scope = Scope.MODEL
    serial: int = field(default_factory=count(1).__next__)


def same_rows(one: Document, other: Document) -> bool:
    """Whether a row position means the same row in both."""

    def reshapings(document: Document) -> list[Stack | Average]:
        return [step for step in document.data.steps if isinstance(step, Stack | Average)]

    return one.data is other.data or (
        one.data.imported is other.data.imported and reshapings(one) == reshapings(other)
    )


class EditQueue(QObject):
    changed = Signal()  # what Undo and Redo would do

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._controller = controller
        self._pending: list[Edit] = []
        self._running: Edit | None = None  # on the worker
        self._held: Callable[[], None] | None = None  # its end, put off while a cell is being typed in
        self._withdrawn: list[Edit] = []  # undone before they were made
        self._waiting: list[Callable[[], object]] = []
        self._refusals: list[Refusal] = []  # since the queue was last empty

    def submit(self, edit: Edit) -> None:
        self._withdrawn.clear()
        self._enqueue(edit)

    def after(self, step: Callable[[], object]) -> None:
        """Take this step once all that the user has typed or asked for is in the document."""
        self.commit_input()
        self._waiting.append(step)
        self._advance()

    def commit_input(self) -> None:
        commit_input(self._controller.parent())

    def clear(self) -> None:
        self._stop_running()
        self._pending, self._withdrawn, self._waiting, self._refusals = [], [], [], []

    # Undo and redo

    @property
    def undo_label(self) -> str:
        latest = self._latest_pending()
        return latest.label if latest else self._controller.history.undo_label

    @property
    def redo_label(self) -> str:
        if label := self._controller.history.redo_label:
            return "" if self._pending else label
        return self._withdrawn[-1].label if self._withdrawn else ""

    def undo(self) -> None:
        self.commit_input()
        history = self._controller.history
        if latest := self._latest_pending():
            if latest is self._running:
                self._stop_running()
            self._pending.remove(latest)
            self._withdrawn.append(latest)
            history.forget_undone()
        elif history.undo_label:
            self._stop_running()
            self._restore(history.undo())
        self._advance()

    def redo(self) -> None:
        self.commit_input()
        if not self.redo_label:
            return
        if self._controller.history.redo_label:
            self._restore(self._controller.history.redo())
        else:
            self._enqueue(self._withdrawn.pop())

    def _latest_pending(self) -> Edit | None:
        """The user's latest edit, if it has yet to be made."""
        latest = max(self._pending, key=lambda edit: edit.serial, default=None)
        return latest if latest and latest.serial > self._controller.history.serial else None

    def _restore(self, document: Document) -> None:
        self._controller.set_document(replace(document, view=self._document.view))

    # Making the edits

    @property
    def _document(self) -> Document:
        assert self._controller.document is not None
        return self._controller.document

    def _enqueue(self, edit: Edit) -> None:
        self._pending.append(edit)
        self._pending.sort(key=lambda each: each.scope is Scope.SOURCE)
        if self._running is not self._pending[0]:
            self._stop_running()
        self._advance()

    def _stop_running(self) -> None:
        if self._running is not None:
            self._running = self._held = None
            self._controller.worker.drop("edit")

    def _advance(self) -> None:
        while self._pending and self._running is None:
            self._start(self._pending[0])
        if not self._pending:
            self._refusals.clear()
        self.changed.emit()
        while self._waiting and not self._pending:
            self._waiting.pop(0)()

    def _start(self, edit: Edit) -> None:
        base = self._document
        try:
            base = _base_for(edit, base)
            outcome: Document | Refusal | None = None if edit.on_worker else edit.change(base)
        except Exception as error:
            outcome = self._controller.explain(error)
        if outcome is not None:
            self._apply(edit, base, outcome)
            return
        self._running = edit
        finish = partial(self._finish, edit, base)
        cancelled = partial(finish, Refusal(f"{quoted(edit.label)} was cancelled."))
        work = partial(edit.change, base)
        self._controller.run("edit", work, finish, label=edit.label, refused=finish, cancelled=cancelled)

    def _finish(self, edit: Edit, base: Document, outcome: Document | Refusal) -> None:
        editor = cell_editor(self._controller.parent())
        if editor is not None and isinstance(outcome, Document) and not same_rows(base, outcome):
            self._held = partial(self._finish, edit, base, outcome)  # other rows would close the editor
            editor.destroyed.connect(self._release, Qt.ConnectionType.QueuedConnection)
            return
        self._running = None
        self._apply(edit, base, outcome)
        self._advance()

    def _release(self) -> None:
        held, self._held = self._held, None
        if held:
            held()

    def _apply(self, edit: Edit, base: Document, outcome: Document | Refusal) -> None:
        controller = self._controller
        self._pending.remove(edit)
        if isinstance(outcome, Refusal):
            self._refusals.append(outcome)
        elif outcome is not base:
            controller.history.record(edit.label, base, outcome, edit.serial)
            controller.set_document(_as_viewed(outcome, base, self._document))
        if self._refusals:  # again after each edit, which clears the messages
            controller.report(*self._refusals)
        if isinstance(outcome, Refusal):
            controller.document_changed.emit()  # so that the control goes back to what is true


def _base_for(edit: Edit, document: Document) -> Document:
    """The document that the edit is to change, with the model current that it was made on."""
    if edit.scope is not Scope.SOURCE and not same_rows(edit.made_on, document):
        raise outdated(edit.label, "the table's rows")
    if edit.scope is not Scope.MODEL:
        return document
    base = _with_current(document, edit.made_on.analysis.name)
    if base.analysis.name != edit.made_on.analysis.name:
        raise outdated(edit.label, "its model")
    return base


def outdated(label: str, what: str) -> Refusal:
    return Refusal(f"{quoted(label)} was not done, because {what} changed in the meantime. Do it again.")


def _as_viewed(changed: Document, base: Document, shown: Document) -> Document:
    """The changed document, at the tab and model that the user has gone to in the meantime."""
    if changed.view == base.view != shown.view:
        changed = replace(changed, view=shown.view)
    if changed.current == base.current != shown.current and changed.name == base.name:
        changed = _with_current(changed, shown.analysis.name)
    return changed


def _with_current(document: Document, name: str) -> Document:
    names = [analysis.name for analysis in document.analyses]
    if name == document.analysis.name or name not in names:
        return document
    return replace(document, current=names.index(name))
