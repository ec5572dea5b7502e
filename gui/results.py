"""Keeps the page and the models' standings in step with the document."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.problems import Notice, Refusal, Remedy
from gui.worker import Job, Worker

if TYPE_CHECKING:
    from engine.document import Document
    from engine.report.content import ModelRank, RenderedView

# A remedy that changes nothing asks for the page again.
RESUME = Remedy("Resume")


class Results(QObject):
    """`shown` is the last page made, of `document`. It is `stale` while a newer one is awaited or refused."""

    changed = Signal()
    standings_changed = Signal()

    def __init__(self, worker: Worker, explain: Callable[[Exception], Refusal]) -> None:
        super().__init__(worker)
        self._worker, self._explain = worker, explain
        self.shown: RenderedView | None = None
        self.document: Document | None = None
        self.refusal: Refusal | None = None
        self.stale = False
        self.standings: tuple[ModelRank, ...] = ()
        self.standings_stale = False

    def forget(self) -> None:
        self.shown = self.document = self.refusal = None
        self._rank(())

    def request(self, document: Document) -> None:
        self.stale, self.standings_stale, self.refusal = True, True, None
        self._ask_for_page(document, "Fitting", thorough=False)
        ranking = partial(_standings, document)
        self._worker.submit(Job("standings", ranking, self._rank, self._fail_to_rank, slow=True))
        self.changed.emit()

    def _ask_for_page(self, document: Document, label: str, thorough: bool) -> None:
        work, done = partial(_show, document, thorough), partial(self._receive, document, thorough)
        self._worker.submit(Job("page", work, done, self._refuse, label, thorough, self._cancel))

    def _receive(self, document: Document, thorough: bool, shown: RenderedView) -> None:
        self.shown, self.document, self.stale = shown, document, False
        self.changed.emit()
        if shown.page.pending and not thorough and not self.stale:
            self._ask_for_page(document, shown.page.pending, thorough=True)

    def _refuse(self, error: Exception) -> None:
        refusal = self._explain(error)
        if self.shown is not None and not self.stale:  # only the slow extras are missing; the fit stands
            page = self.shown.page
            notice = Notice("unfinished", refusal.message, refusal.remedies)
            self.shown = replace(self.shown, page=replace(page, pending="", notices=(notice, *page.notices)))
        else:
            self.refusal = refusal
        self.changed.emit()

    def _cancel(self) -> None:
        self._worker.drop("standings")
        self._rank(())
        what = self.shown.page.pending if self.shown and not self.stale else "Fitting"
        self._refuse(Refusal(f"{what} was cancelled.", RESUME))

    def _rank(self, standings: tuple[ModelRank, ...]) -> None:
        self.standings, self.standings_stale = standings, False
        self.standings_changed.emit()

    def _fail_to_rank(self, error: Exception) -> None:
        self._explain(error)
        self._rank(())


def _show(document: Document, thorough: bool) -> RenderedView:
    from engine.requests import show  # slow to import, so left to the worker

    return show(document, thorough)


def _standings(document: Document) -> tuple[ModelRank, ...]:
    from engine.requests import standings

    return standings(document)
