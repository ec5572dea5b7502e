"""The window: the welcome page until there are data, then the workbench between its two docks."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QTimer, QUrl
from PySide6.QtGui import (
    QCloseEvent,
    QDesktopServices,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QPaintEvent,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from engine.problems import Notice, Remedy
from engine.wording import quoted
from gui import preferences, theme
from gui.autosave import Autosave
from gui.commands import Commands
from gui.controller import Controller
from gui.files import Files
from gui.garbage import import_engine
from gui.status_bar import StatusBar
from gui.tab_order import move_focus
from gui.views.warnings import FoldingNotices
from gui.welcome import Welcome
from gui.widgets import NoticeBar

if TYPE_CHECKING:
    from gui.workbench import Workbench

TITLE_BAR = 40  # about; its real height is known only once the window is up
MESSAGES_HEIGHT = 66  # three lines
SHOW_LOG = Remedy("Show the log")


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.controller = controller = Controller(self)
        self.files = Files(controller, self)
        self.autosave = Autosave(controller)
        controller.document_replaced.connect(self._show_workbench)
        self.commands = commands = Commands(self)
        self.status = StatusBar(controller)
        self.welcome = Welcome(
            self.files, commands.open, commands.data.paste, commands.data.new_table, commands.new_search_box()
        )
        self.messages = FoldingNotices(MESSAGES_HEIGHT, dismissible=True)
        self.recovery = NoticeBar(dismissible=True)
        self.autosave_failure = NoticeBar()
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self._recovery_steps: dict[Remedy, Callable[[], None]] = {}
        self._painted = self._may_close = self._showing_fault = False

        self.setCentralWidget(self._centre())
        self.setStatusBar(self.status)
        self.addAction(self.status.cancel)
        self.setAcceptDrops(True)
        self._place()

        controller.saved_changed.connect(self._show_title)
        controller.messages_changed.connect(self._show_messages)
        self.messages.chosen.connect(self._apply)
        self.messages.dismissed.connect(lambda: controller.report())
        self.recovery.chosen.connect(lambda remedy: self._recovery_steps[remedy]())
        self.recovery.dismissed.connect(lambda: self.recovery.show_notices(()))
        self.autosave.orphans_changed.connect(self._offer_recovery)
        self.autosave.failure_changed.connect(self._show_autosave_failure)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._offer_recovery()
        self._show_title()

    @cached_property
    def workbench(self) -> Workbench:
        """Made just after the first paint, because pyqtgraph is slow to import."""
        from gui.workbench import Workbench

        workbench = Workbench(self, self.controller)
        self.pages.addWidget(workbench)
        self.commands.add_workbench(workbench)
        return workbench

    def show_fault(self, error: BaseException) -> None:
        """Log and show an exception that escaped from the window's own code."""
        refusal = self.controller.explain(error)
        if not self._showing_fault:  # the fault may lie in showing a message
            self._showing_fault = True
            self.controller.report(Notice("refused", refusal.message, (*refusal.remedies, SHOW_LOG)))
            self._showing_fault = False

    def show_log(self) -> None:
        if preferences.log_file().exists():
            QDesktopServices.openUrl(QUrl.fromLocalFile(preferences.log_file()))
        else:
            self.controller.announced.emit("The log is empty.")

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self._get_ready)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _files_in(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _files_in(event.mimeData()):
            event.acceptProposedAction()
            self.files.open_paths(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            self.files.before_losing_work(self._agree_to_close)
        event.setAccepted(self._may_close)
        if self._may_close:
            preferences.settings().setValue("geometry", self.saveGeometry())
            if self.controller.document is not None:
                self.workbench.remember_layout()
            self.autosave.close()
            self.controller.worker.stop()

    def _agree_to_close(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)  # for when the answer came later than the close event

    def _centre(self) -> QWidget:
        centre = QWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for bar in (self.recovery, self.autosave_failure, self.messages):
            bar.setContentsMargins(*[theme.SPACING // 2] * 4)
            layout.addWidget(bar)
        layout.addWidget(self.pages, 1)
        return centre

    def _place(self) -> None:
        geometry = preferences.settings().value("geometry")
        if geometry is None or not self.restoreGeometry(geometry):
            room = self.screen().availableSize()
            self.resize(min(1440, room.width()), min(900, room.height() - TITLE_BAR))

    def _get_ready(self) -> None:
        """Use the time in which the user looks for a file."""
        panel = self.workbench.model_panel
        self.controller.run("import", import_engine, lambda _: panel.build_form(), slow=True)

    def _show_workbench(self) -> None:
        if self.pages.currentWidget() is not self.workbench:
            self.pages.setCurrentWidget(self.workbench)
            self.workbench.restore_layout()

    def _show_title(self) -> None:
        title = self.files.title.replace("[*]", "[*][*]")  # which is how Qt is told that it is only text
        self.setWindowTitle(f"{title}[*] – Fitwright" if title else "Fitwright")
        self.setWindowModified(self.controller.modified)

    def _show_messages(self) -> None:
        self.messages.show_notices(self.controller.messages)

    def _show_autosave_failure(self) -> None:
        self.autosave_failure.show_notices([self.autosave.failure] if self.autosave.failure else [])

    def _apply(self, remedy: Remedy) -> None:
        if remedy is SHOW_LOG:
            self.show_log()
        else:
            self.controller.apply(remedy)

    def _offer_recovery(self) -> None:
        self._recovery_steps.clear()
        notices = []
        for orphan in self.autosave.orphans[:1]:  # the next is offered when this one is settled
            title, moment = orphan.describe()
            recover, discard = Remedy("Recover"), Remedy("Discard")
            self._recovery_steps[recover] = partial(self.autosave.recover, orphan)
            self._recovery_steps[discard] = partial(self.autosave.give_up, orphan)
            message = f"Unsaved work on {quoted(title)} was kept from {moment:%d %B, %H:%M}."
            notices.append(Notice("recovery", message, (recover, discard), serious=False))
        self.recovery.show_notices(notices)

    def _follow_system(self) -> None:
        if preferences.settings().value("theme", "system") == "system":
            theme.choose("system")


def _files_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
