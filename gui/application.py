"""The process around the window: style, logging and a prompt exit."""

import logging
import os
import signal
import sys
import threading
import time
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

import engine
import resources
from engine.files import remove_drafts
from gui import preferences, theme
from gui.controller import log
from gui.garbage import collect_on_a_timer
from gui.main_window import MainWindow
from gui.tab_order import focus_first_field

# How long the worker may keep the interpreter while the window waits; a repaint waits many times over.
SWITCH_INTERVAL = 0.0002
EXIT_SECONDS = 0.5


class Application(QApplication):
    file_opened = Signal(object)  # macOS hands over a double-clicked file this way

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
        return super().event(event)


def prepare(application: QApplication) -> None:
    """Set the process up for Fitwright's windows."""
    application.setApplicationName("Fitwright")
    application.setApplicationVersion(engine.__version__)
    application.setDesktopFileName("fitwright")
    application.setWindowIcon(QIcon(str(resources.FOLDER / "icon.svg")))
    application.setStyle("Fusion")  # the one style that follows a palette on every system
    theme.choose(str(preferences.settings().value("theme", "system")))
    application.focusChanged.connect(lambda _, focused: focus_first_field(focused))
    sys.setswitchinterval(SWITCH_INTERVAL)
    collect_on_a_timer(application)


def run(file: Path | None) -> int:
    application = Application(sys.argv[:1])
    prepare(application)
    _start_log()
    window = MainWindow()
    sys.excepthook = lambda _kind, error, _trace: window.show_fault(error)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C in the terminal is no fault to report
    application.file_opened.connect(window.files.open_path)
    window.show()
    if file is not None:
        window.files.open_path(file)
    status = application.exec()
    if threading.active_count() > 1:  # an abandoned job must not keep the process alive
        _exit_promptly(application, status)
    return status


def _exit_promptly(application: QApplication, status: int) -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for thread in threading.enumerate():
        if thread.daemon:  # a job, which may be drawing with Qt until its next checkpoint
            thread.join(max(deadline - time.monotonic(), 0))
    remove_drafts()
    logging.shutdown()
    application.shutdown()  # only now does Qt hand what was copied to the system's clipboard
    os._exit(status)


def _start_log() -> None:
    log.addHandler(logging.StreamHandler() if sys.stderr else logging.NullHandler())
    try:
        preferences.home().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(preferences.log_file(), "a", 1_000_000, 1, "utf-8", delay=True)
    except OSError as error:
        log.warning("No log is kept: %s", error)
        return
    handler.setFormatter(logging.Formatter(f"%(asctime)s Fitwright {engine.__version__}: %(message)s"))
    log.addHandler(handler)
