"""Keeps the page and the models' ranks in step with the document."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from PySide6.QtCore import QObject, QTimer, Signal

from engine.document.figure_style import needs_new_page
from engine.document.store import FitStore, rows_key
from engine.problems import Notice, Refusal, Remedy
from engine.report.content import OVERVIEWS, Figure, Grid
from engine.report.styling import styled_view
from gui.worker import Job, Worker

if TYPE_CHECKING:
    from engine.document import Document
    from engine.report.content import Block, ModelRank, RenderedView

B = TypeVar("B", bound="Block")

# A remedy that changes nothing asks for the page again.
RESUME = Remedy("Resume")
FILL_IN_MS = 2000  # between the updates of a page that fills in


class Results(QObject):
    """`shown` is the last page made, of `document`. It is `stale` while a newer one is awaited or refused."""

    changed = Signal()
    ranks_changed = Signal()

    def __init__(self, worker: Worker, explain: Callable[[Exception], Refusal]) -> None:
        super().__init__(worker)
        self._worker, self._explain = worker, explain
        self.store = FitStore()
        self.shown: RenderedView | None = None
        self.unstyled: RenderedView | None = None  # `shown` before the user's styles
        self.document: Document | None = None
        self._wanted: Document | None = None  # as last asked for
        self.refusal: Refusal | None = None
        self.stale = False
        self.provisional = False  # slow work on `shown` is under way, or was cut short
        self.ranks: tuple[ModelRank, ...] = ()
        self.ranks_stale = False
        self._ranked: object = None  # all that the ranks depend on, as last asked for
        self._fill_in = QTimer(self, singleShot=True, interval=FILL_IN_MS)
        self._fill_in.timeout.connect(self._ask_for_progress)
        worker.stopped.connect(lambda: self.store.interrupt())

    def forget(self) -> None:
        self.store.interrupt()
        self._worker.drop("final", "progress")
        self.store = FitStore()
        self.shown = self.unstyled = self.document = self._wanted = self.refusal = self._ranked = None
        self._rank(())

    def request(self, document: Document) -> None:
        before, self._wanted = self._wanted, document
        if before is not None and self._restyling_will_do(before, document):
            self._restyle()
            self.changed.emit()
            return
        self.stale, self.refusal = True, None
        self.store.pin(document)
        self._ask_for_page(document, _task(document), thorough=False)
        self._ask_for_ranks(document)
        self.changed.emit()

    def with_final(self, block: B, use: Callable[[B], object], refused: Callable[[Refusal], object]) -> None:
        """Use a block of the page shown once its numbers are final, even if another page is shown by then."""
        on_page = self.shown is not None and any(each is block for each in self.shown.page.blocks)
        if not (self.provisional and on_page and self.document):  # the tools' dialogs have blocks too
            use(block)
            return

        document = self.document

        def done(shown: RenderedView) -> None:
            blocks = styled_view(shown, document.analysis.styles).page.blocks
            same = [each for each in blocks if each.id == block.id and type(each) is type(block)]
            if same:
                use(cast(B, same[0]))
            else:
                refused(Refusal("The finished page no longer has this. Nothing was copied or exported."))

        def cancelled() -> None:
            self.store.interrupt()
            refused(Refusal("Nothing was copied or exported, as the numbers are not final."))

        work = partial(_show, document, True, self.store)
        label = "Waiting for the final numbers"
        self._worker.submit(
            Job("final", work, done, lambda error: refused(self._explain(error)), label, cancelled=cancelled)
        )

    def _restyling_will_do(self, before: Document, after: Document) -> bool:
        if self.stale or self.unstyled is None or not before.differs_only_in_styles(after):
            return False
        old, new = before.analysis, after.analysis
        changed = {key for key in (*old.styles, *new.styles) if old.style(key) != new.style(key)}
        on_page = {block.id for block in self.unstyled.page.blocks if isinstance(block, Figure)}
        rebuilt = any(needs_new_page(old.style(key), new.style(key)) for key in changed)
        return bool(changed) and changed <= on_page and not rebuilt

    def _restyle(self) -> None:
        assert self.unstyled is not None and self._wanted is not None
        self.shown, self.document = styled_view(self.unstyled, self._wanted.analysis.styles), self._wanted

    def _ask_for_ranks(self, document: Document) -> None:
        ranked = rows_key(document), [(analysis.name, analysis.model) for analysis in document.analyses]
        if ranked != self._ranked:
            self._ranked, self.ranks_stale = ranked, True
            work = partial(_ranks, document, self.store)
            self._worker.submit(Job("ranks", work, self._rank, self._fail_to_rank, slow=True))

    def _ask_for_page(self, document: Document, label: str, thorough: bool) -> None:
        work, done = (
            partial(_show, document, thorough, self.store),
            partial(self._receive, document, thorough),
        )
        self._worker.submit(Job("page", work, done, self._refuse, label, thorough, self._cancel))

    def _receive(self, document: Document, thorough: bool, shown: RenderedView) -> None:
        self.unstyled, self.stale, self.refusal = shown, False, None
        self._restyle()  # the styles may have changed since `document`
        self.provisional = bool(shown.page.pending)
        self.changed.emit()
        if shown.page.pending and not thorough and not self.stale:
            self._ask_for_page(document, shown.page.pending, thorough=True)
            self._fill_in.start()

    def _is_filling_in(self) -> bool:
        page = self.unstyled and self.unstyled.page
        return bool(page and page.fills_in and page.pending and not self.stale)

    def _ask_for_progress(self) -> None:
        before = self.unstyled

        def done(shown: RenderedView) -> None:
            if self.unstyled is before and self._is_filling_in() and shown.page.pending:
                self.unstyled = shown
                self._restyle()
                self.changed.emit()
                self._fill_in.start()

        if self._wanted is not None and self._is_filling_in():
            work = partial(_show, self._wanted, False, self.store)
            self._worker.submit(Job("progress", work, done, self._explain))

    def _refuse(self, error: Exception) -> None:
        refusal = self._explain(error)
        if self.unstyled is not None and not self.stale:  # only the slow extras are missing; the fit stands
            page = self.unstyled.page
            notice = Notice("unfinished", refusal.message, refusal.remedies)
            page = replace(page, pending="", notices=(notice, *page.notices))
            self.unstyled = replace(self.unstyled, page=page)
            self._restyle()
        else:
            self.refusal = refusal
        self.changed.emit()

    def _cancel(self) -> None:
        self.store.interrupt()
        self._worker.drop("ranks")
        self._ranked = None
        self._rank(())
        what = self.shown.page.pending if self.shown and not self.stale else _task(self._wanted)
        self._refuse(Refusal(f"{what} was cancelled.", RESUME))

    def _rank(self, ranks: tuple[ModelRank, ...]) -> None:
        self.ranks, self.ranks_stale = ranks, False
        self.ranks_changed.emit()

    def _fail_to_rank(self, error: Exception) -> None:
        self._explain(error)
        self._ranked = None
        self._rank(())


def _task(document: Document | None) -> str:
    return "Summarizing" if document and document.view in OVERVIEWS else "Fitting"


def _show(document: Document, thorough: bool, store: FitStore) -> RenderedView:
    from engine.requests import show_unstyled  # slow to import, so left to the worker

    shown = show_unstyled(document, thorough, store)
    for block in shown.page.blocks:
        if isinstance(block, Grid):
            _ = block.longest  # too slow for the window's thread, with thousands of rows
    return shown


def _ranks(document: Document, store: FitStore) -> tuple[ModelRank, ...]:
    from engine.requests import model_ranks

    return model_ranks(document, store)
