"""Runs jobs off the window's thread. The latest job of each purpose wins."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from engine.progress import Cancelled, Token, checkpoint

THREADS_PER_PURPOSE = 2


@dataclass(eq=False)
class Job:
    purpose: str
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    label: str = ""  # shown beside the progress bar; a job without one is out of reach of Cancel
    slow: bool = False
    cancelled: Callable[[], object] | None = None  # called if the user cancels it
    token: Token = field(default_factory=Token)
    started: bool = False


class Worker(QObject):
    """Each job has a thread of its own, so one call that cannot be interrupted holds nothing up.

    A replaced job runs until its next checkpoint, so a job waits while its purpose has too many threads.
    Slow jobs start only when no quick one is running. Callbacks run on the window's thread.
    """

    activity_changed = Signal()
    stopped = Signal()
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: dict[str, Job] = {}
        self._threads: Counter[str] = Counter()  # by purpose, those of abandoned jobs too
        self._reply_lock = threading.Lock()  # no thread is mid-reply once `stop` has returned
        self._stopped = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._jobs

    @property
    def shown_job(self) -> Job | None:
        """The job whose progress is shown."""
        return min((job for job in self._jobs.values() if job.label), key=lambda job: job.slow, default=None)

    def submit(self, job: Job) -> None:
        if self._stopped:
            return
        self._abandon(job.purpose)
        self._jobs[job.purpose] = job
        self._advance()

    def drop(self, *purposes: str) -> None:
        """Abandon these jobs without a word to their owners."""
        for purpose in purposes:
            self._abandon(purpose)
        self._advance()

    def cancel(self) -> None:
        """Abandon every job that the user can see."""
        jobs = [job for job in self._jobs.values() if job.label]
        self.drop(*(job.purpose for job in jobs))
        for job in jobs:
            if job.cancelled:
                job.cancelled()

    def stop(self) -> None:
        """Abandon everything, for good."""
        with self._reply_lock:
            self._stopped = True
        self.drop(*self._jobs)
        self.stopped.emit()

    def _abandon(self, purpose: str) -> None:
        if job := self._jobs.pop(purpose, None):
            job.token.cancelled = True

    def _advance(self) -> None:
        quick_running = any(not job.slow for job in self._jobs.values())
        for job in self._jobs.values():
            has_room = self._threads[job.purpose] < THREADS_PER_PURPOSE
            if not job.started and has_room and not (job.slow and quick_running):
                job.started = True
                self._threads[job.purpose] += 1
                threading.Thread(target=self._run, args=(job,), name=job.purpose, daemon=True).start()
        self.activity_changed.emit()

    def _run(self, job: Job) -> None:
        reply: tuple[Job, Callable[[Any], object], object]
        try:
            with job.token.active(), np.errstate(all="ignore"):  # results show what is undefined
                checkpoint()
                reply = job, job.done, job.work()
        except Cancelled:
            reply = job, lambda _: None, None
        except Exception as error:
            reply = job, job.failed, error
        with self._reply_lock:
            if not self._stopped:
                self._ended.emit(reply)

    def _deliver(self, reply: tuple[Job, Callable[[Any], object], object]) -> None:
        job, callback, outcome = reply
        self._threads[job.purpose] -= 1
        try:
            if self._jobs.get(job.purpose) is job:
                del self._jobs[job.purpose]
                callback(outcome)
        finally:
            self._advance()
