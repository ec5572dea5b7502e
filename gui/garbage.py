"""Garbage collection that keeps to the window's thread, and does not stall it."""

import gc
from functools import cache

from PySide6.QtCore import QObject, QTimer

COLLECT_EVERY_MS = 1000


def collect_on_a_timer(owner: QObject) -> None:
    """Python's collector runs on whichever thread allocates, and would destroy Qt objects from the worker."""
    gc.disable()
    gc.freeze()  # what has been imported stays for good, and need never be searched
    collector = QTimer(owner, interval=COLLECT_EVERY_MS)
    collector.timeout.connect(lambda: gc.collect(2 if gc.get_count()[2] >= 10 else 1))
    collector.start()


@cache
def import_engine() -> None:
    """For the worker, before any data are read: cycles among the objects that exist now are never freed."""
    import engine.table.importing  # noqa: I001 - in the order of need
    import engine.requests  # noqa: F401

    gc.freeze()
