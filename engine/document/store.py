"""The fits of a document, so that a change of view or an undo does not fit again."""

from __future__ import annotations

import copy
import hashlib
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from engine.arrays import Integers, Mask
from engine.document import Document
from engine.memory import bytes_beyond
from engine.models.spec import INFERENCE_OPTIONS, Model
from engine.problems import Refusal
from engine.progress import Token, checkpoint, shielded
from engine.table.table import Table

if TYPE_CHECKING:
    from engine.inference.result import Result

T = TypeVar("T")

# Limits on the fits that are not in use, of which the least recently used go first.
MOST_SPARE_FITS = 24
MOST_SPARE_BYTES = 256 * 2**20
POLL_SECONDS = 0.01


class RowsKey(NamedTuple):
    """Equal for documents whose models are fitted to the same rows of the same table."""

    table: weakref.ref[Table]
    excluded: bytes
    row_filter: str


def rows_key(document: Document) -> RowsKey:
    return RowsKey(weakref.ref(document.table), _digest(document.excluded), document.row_filter)


class _Key(NamedTuple):
    rows: RowsKey
    model: Model
    subset: bytes = b""  # for a fit to only some of those rows


@dataclass(eq=False)
class _StoredFit:
    outcome: Result | Refusal | None = None  # None while it is being fitted, or if that broke off
    ended: threading.Event = field(default_factory=threading.Event)
    token: Token = field(default_factory=Token)  # of the job that fits it, for its progress
    n_waiting: int = 0
    extending: threading.RLock = field(default_factory=threading.RLock)  # held during `extend`
    n_bytes: int | None = None  # measured once out of use, since a result grows as it is read


class FitStore:
    """Safe on any thread. Jobs that ask for the same fit share one computation, and its result or refusal."""

    def __init__(self) -> None:
        self._entries: dict[_Key, _StoredFit] = {}  # the most recently used comes last
        self._lock = threading.Lock()
        self._pinned: Document | None = None
        self._awaited: _Key | None = None

    def pin(self, document: Document) -> None:
        """Keep the fits of all these models, however large.

        A fit of the current model goes on if its job is cancelled, since the next job will ask for it again.
        """
        self._pinned, self._awaited = document, _Key(rows_key(document), document.analysis.model)

    def interrupt(self) -> None:
        """Until the next `pin`, let a fit stop as soon as no job waits for it."""
        self._awaited = None

    def result_for(self, document: Document, model: Model, subset: Mask | None = None) -> Result:
        """The fit to the document's kept rows, or to the subset of them that is marked."""
        key = _Key(rows_key(document), model, b"" if subset is None else _digest(subset))
        while True:
            entry, is_new = self._claim(key)
            if is_new:
                self._compute(key, entry, document, subset)
            else:
                self._wait_for(entry)
            if isinstance(entry.outcome, Refusal):
                raise copy.copy(entry.outcome)
            if entry.outcome is not None:
                return entry.outcome

    def extend(self, document: Document, work: Callable[[], T]) -> T:
        """Do slow work that the current model's result keeps, such as its profiles, one job at a time.

        Like the fit itself, it goes on if its job is cancelled while the model stays pinned.
        """
        key = _Key(rows_key(document), document.analysis.model)
        entry = self._entries.get(key) or _StoredFit()
        while not entry.extending.acquire(timeout=POLL_SECONDS):
            checkpoint(entry.token.fraction)
        try:
            with shielded(lambda: key == self._awaited) as entry.token:
                outcome = work()
        finally:
            entry.extending.release()
        checkpoint()
        return outcome

    def _claim(self, key: _Key) -> tuple[_StoredFit, bool]:
        with self._lock:
            known = self._entries.pop(key, None)
            entry = self._entries[key] = known or _StoredFit()
            entry.n_bytes = None
            entry.n_waiting += known is not None
        return entry, known is None

    def _wait_for(self, entry: _StoredFit) -> None:
        try:
            while not entry.ended.wait(POLL_SECONDS):
                checkpoint(entry.token.fraction)
        finally:
            with self._lock:
                entry.n_waiting -= 1

    def _compute(self, key: _Key, entry: _StoredFit, document: Document, subset: Mask | None) -> None:
        try:
            with shielded(lambda: entry.n_waiting > 0 or key == self._awaited) as entry.token:
                entry.outcome = self._fit(key, document, subset)
        except Refusal as refusal:
            entry.outcome = copy.copy(refusal)  # without the traceback, which holds the fit's arrays
        finally:
            if entry.outcome is None:
                with self._lock:
                    del self._entries[key]
            entry.ended.set()
        self._evict(document)
        checkpoint()

    def _fit(self, key: _Key, document: Document, subset: Mask | None) -> Result:
        from engine.inference.result import Result, fit, result_of  # SciPy is slow to import

        key.model.check()
        for other, entry in self._ended_entries():
            if isinstance(entry.outcome, Result) and _serves(other, entry.outcome, key):
                return result_of(replace(entry.outcome.fit, model=key.model), entry.outcome.groupings)
        return fit(document.table, key.model, document.kept_rows() if subset is None else subset)

    def _ended_entries(self) -> list[tuple[_Key, _StoredFit]]:
        """The most recently used first."""
        with self._lock:
            return [(key, entry) for key, entry in reversed(self._entries.items()) if entry.ended.is_set()]

    def _evict(self, document: Document) -> None:
        # A model in use keeps its own fit, and its latest fit to a subset.
        in_use: set[tuple[RowsKey, Model, bool]] = set()
        for each in filter(None, (document, self._pinned)):
            rows = rows_key(each)
            in_use.update((rows, one.model, subset) for one in each.analyses for subset in (False, True))
        n_fits = n_bytes = 0
        for key, entry in self._ended_entries():
            if (use := (key.rows, key.model, bool(key.subset))) in in_use:
                in_use.remove(use)
                continue
            size = entry.n_bytes = entry.n_bytes or bytes_beyond(entry.outcome, document.table)
            if key.rows.table() and n_fits < MOST_SPARE_FITS and n_bytes + size <= MOST_SPARE_BYTES:
                n_fits, n_bytes = n_fits + 1, n_bytes + size
                continue
            with self._lock:
                if self._entries.get(key) is entry:
                    del self._entries[key]


def _digest(rows: Integers | Mask) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(rows).data).digest()


def _serves(known: _Key, result: Result, wanted: _Key) -> bool:
    """Whether the fit differs only in what is made of it. A remedy would carry the old options along."""
    if result.fit.random:  # its degrees of freedom and covariance follow those options
        return known == wanted
    options = {name: getattr(known.model, name) for name in INFERENCE_OPTIONS}
    return known == wanted._replace(model=replace(wanted.model, **options)) and not any(
        remedy.model for notice in result.fit.notices for remedy in notice.remedies
    )
