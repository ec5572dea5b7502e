"""Recent fits, so that changing the view or undoing a step does not fit again."""

import threading
import weakref
from dataclasses import dataclass, replace

from engine.arrays import Integers
from engine.document import Document
from engine.inference.result import Result
from engine.models.fitting import fit_model
from engine.models.spec import Model
from engine.table.table import Table

MOST_FITS = 24
MOST_ROWS = 1_500_000  # in all; the latest fit stays whatever its size


@dataclass(frozen=True, eq=False)
class _Entry:
    table: weakref.ref[Table]
    excluded: Integers
    row_filter: str
    result: Result

    def has_rows_of(self, document: Document) -> bool:
        same_exclusions = self.excluded is document.excluded or not len(self.excluded) + len(
            document.excluded
        )
        return self.table() is document.table and same_exclusions and self.row_filter == document.row_filter


class FitStore:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._lock = threading.Lock()

    def result_for(self, document: Document, model: Model) -> Result:
        with self._lock:
            known = [entry.result for entry in self._entries if entry.has_rows_of(document)]
        result = next((result for result in known if result.fit.model == model), None)
        if result is None:
            model.check()
            similar = next((result.fit for result in known if _serves(result, model)), None)
            result = Result(
                replace(similar, model=model)
                if similar
                else fit_model(document.table, model, document.kept_rows())
            )
        self._remember(_Entry(weakref.ref(document.table), document.excluded, document.row_filter, result))
        return result

    def _remember(self, latest: _Entry) -> None:
        with self._lock:
            others = [
                entry
                for entry in self._entries
                if entry.result is not latest.result and entry.table() is not None
            ]
            self._entries = [latest, *others][:MOST_FITS]
            while (
                len(self._entries) > 1
                and sum(entry.result.fit.sample.n for entry in self._entries) > MOST_ROWS
            ):
                self._entries.pop()


def _serves(result: Result, model: Model) -> bool:
    """Whether the fit differs only in what is made of it. A remedy would carry the old options along."""
    fitted = result.fit.model
    restyled = replace(model, level=fitted.level, intervals=fitted.intervals, covariance=fitted.covariance)
    return restyled == fitted and not any(
        remedy.model for notice in result.fit.notices for remedy in notice.remedies
    )
