"""Undo and redo, as snapshots of the document."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.document import Document

MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Step:
    label: str
    before: Document
    after: Document
    previous_revision: object
    revision: object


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

    def record(self, label: str, before: Document, after: Document) -> None:
        step = Step(label, before, after, self.revision, object())
        self._done.append(step)
        self._undone.clear()
        self.revision = step.revision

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
