"""Keeps a copy of unsaved work, and offers it again after a crash.

Each window has a folder of its own, and holds a lock on it. A folder whose lock is free was left by a crash.
"""

from __future__ import annotations

import json
import shutil
import time
import uuid
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from engine.document import Document
from engine.document.project import SUFFIX, load_project, save_project
from engine.files import Stamp
from engine.problems import Notice, Refusal
from gui import preferences
from gui.controller import Controller

DELAY_MS = 1500
REST = 10  # a large project waits this many times as long as its last autosave took


class Draft:
    """A folder for one copy of unsaved work."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.project = folder / f"work{SUFFIX}"
        self._title = folder / "title.txt"
        self._home = folder / "home.json"
        self._lock = QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)  # a lock is stale when its process is gone, however old it is

    def claim(self) -> bool:
        lock = self._lock
        # Qt cannot judge a lock that is empty or names another host, but removes none that a process holds.
        return lock.isLocked() or lock.tryLock(0) or (lock.removeStaleLockFile() and lock.tryLock(0))

    def release(self) -> None:
        self._lock.unlock()

    def prepare(self, title: str, path: Path | None, stamp: Stamp | None) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        self.claim()
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._title.write_text(title, "utf-8", "replace")
        self._home.write_text(json.dumps([str(path), *(stamp or ())] if path else None), "ascii")

    def home(self) -> tuple[Path | None, Stamp | None]:
        """The project file that the work belongs to, and its stamp when it was last read or written."""
        try:
            path, *stamp = json.loads(self._home.read_text("ascii"))
            return Path(path), tuple(stamp)
        except (OSError, ValueError, TypeError):
            return None, None

    def describe(self) -> tuple[str, datetime]:
        """What the work is called, and when it was last kept."""
        title = self._title.read_text("utf-8", "replace") if self._title.exists() else ""
        return title or "a table", datetime.fromtimestamp(self.project.stat().st_mtime)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()


class Autosave(QObject):
    orphans_changed = Signal()
    failure_changed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._controller = controller
        self._root = preferences.home() / "recovery"
        self.orphans = self._claim_orphans()
        self._draft: Draft | None = None
        self._kept_revision: object = None
        self.failure: Notice | None = None  # until a copy has been kept again
        self._writing = False
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self._write)
        controller.saved_changed.connect(self._follow)

    def recover(self, orphan: Draft) -> None:
        path, stamp = orphan.home()

        def adopt(notices: tuple[Notice, ...]) -> None:
            if path:
                self._controller.stamps[path] = stamp
            self._discard()
            self._draft = orphan  # the copy stays on disk until the work is saved or given up
            self._controller.report(*notices)
            self._settle(orphan)
            self._follow()

        def begin(loaded: tuple[Document, tuple[Notice, ...]]) -> None:
            document, notices = loaded
            self._controller.open(
                document, None if notices else path, unsaved=True, then=lambda: adopt(notices)
            )

        self._controller.run("open", lambda: load_project(orphan.project), begin, label="Recovering")

    def give_up(self, orphan: Draft) -> None:
        orphan.discard()
        self._settle(orphan)

    def close(self) -> None:
        """The work was saved or given up. Orphans that were not dealt with are offered again next time."""
        self._discard()
        for orphan in self.orphans:
            orphan.release()

    def _claim_orphans(self) -> list[Draft]:
        drafts = [Draft(folder) for folder in self._root.glob("*/")]
        claimed = [draft for draft in drafts if draft.claim()]
        for draft in claimed:
            if not draft.project.exists():
                draft.discard()
        whole = [draft for draft in claimed if draft.project.exists()]
        return sorted(whole, key=lambda draft: draft.describe()[1], reverse=True)

    def _settle(self, orphan: Draft) -> None:
        self.orphans = [other for other in self.orphans if other is not orphan]
        self.orphans_changed.emit()

    def _follow(self) -> None:
        if not self._controller.modified:
            self._discard()
            return
        under_way = self._writing or self._timer.isActive()  # steady editing must not put it off
        if self._controller.history.revision is not self._kept_revision and not under_way:
            self._timer.start()

    def _discard(self) -> None:
        self._timer.stop()
        self._kept_revision = None
        if self._writing:
            self._writing = False
            self._controller.worker.drop("autosave")
        if self._draft is not None:
            self._draft.discard()
            self._draft = None

    def _write(self) -> None:
        document, path = self._controller.document, self._controller.path
        if document is None:
            return
        draft = self._draft = self._draft or Draft(self._root / uuid.uuid4().hex)
        revision, started = self._controller.history.revision, time.monotonic()

        def finish(refusal: Refusal | None) -> None:
            self._writing, self._kept_revision = False, None if refusal else revision
            self._timer.setInterval(max(DELAY_MS, round(1000 * REST * (time.monotonic() - started))))
            warning = "Autosave is not working, so save your work yourself."
            self.failure = Notice("autosave", f"{warning} {refusal.message}") if refusal else None
            self.failure_changed.emit()
            self._follow()

        try:
            title = path.name if path else document.data.name
            draft.prepare(title, path, self._controller.stamps.get(path) if path else None)
        except OSError as error:
            finish(Refusal(f"{self._root} cannot be written to: {error.strerror}."))
            return
        self._writing = True
        self._controller.run(
            "autosave", lambda: save_project(document, draft.project), finish, refused=finish
        )
