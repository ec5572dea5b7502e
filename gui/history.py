"""Undo and redo, as snapshots of the document."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.memory import bytes_beyond

if TYPE_CHECKING:
    from engine.document import Document

MOST_STEPS = 200
MOST_BYTES = 256 * 2**20  # that only Undo keeps alive; the last step stays whatever its size


@dataclass(frozen=True, eq=False)
class Step:
    label: str
    before: Document
    after: Document
    previous_revision: object
    revision: object
    serial: int  # of the edit, in the order in which the user made them
    n_bytes: int


class History:
    def __init__(self) -> None:
        self._done: deque[Step] = deque(maxlen=MOST_STEPS)
        self._undone: list[Step] = []
        self.revision = object()  # stands for the present content, whichever view or model is showing

    @property
    def undo_label(self) -> str:
        return self._done[-1].label if self._done else ""

    @property
    def redo_label(self) -> str:
        return self._undone[-1].label if self._undone else ""

    @property
    def serial(self) -> int:
        return self._done[-1].serial if self._done else 0

    def record(self, label: str, before: Document, after: Document, serial: int) -> None:
        n_bytes = bytes_beyond(before, after)
        step = Step(label, before, after, self.revision, object(), serial, n_bytes)
        self._done.append(step)
        self.forget_undone()
        self.revision = step.revision
        while len(self._done) > 1 and sum(each.n_bytes for each in self._done) > MOST_BYTES:
            self._done.popleft()

    def forget_undone(self) -> None:
        self._undone.clear()

    def undo(self) -> Document:
        step = self._done.pop()
        self._undone.append(step)
        self.revision = step.previous_revision
        return step.before

    def redo(self) -> Document:
        step = self._undone.pop()
        self._done.append(step)
        self.revision = step.revision
        return step.after
