"""The foot of the window: which rows are used, and what the worker is doing."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QStatusBar, QToolButton, QWidget

from engine.wording import count
from gui import theme
from gui.controller import Controller
from gui.widgets import Label, action

POLL_MS = 150  # quicker work never shows a progress bar
REMARK_MS = 6000


class StatusBar(QStatusBar):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.cancel = action(self, "Cancel", controller.worker.cancel, shortcut="Esc", tip="Stop this (Esc)")
        self.rows, self.remark, self.job = Label(muted=True), Label(), Label()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(140, 10)
        self.progress.setAccessibleName("Progress")
        self.cancel_button = QToolButton()
        self.cancel_button.setDefaultAction(self.cancel)
        self.activity = QWidget()
        layout = QHBoxLayout(self.activity)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.job, self.progress, self.cancel_button):
            layout.addWidget(widget)
        self.setContentsMargins(theme.SPACING // 2, 0, theme.SPACING, 0)
        self.addWidget(self.rows)
        self.addPermanentWidget(self.remark)
        self.addPermanentWidget(self.activity)
        self.setSizeGripEnabled(False)
        self.setFixedHeight(self.cancel_button.sizeHint().height() + 6)  # or the plots would jump

        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._show_progress)
        self._fade = QTimer(self, interval=REMARK_MS, singleShot=True)
        self._fade.timeout.connect(self.remark.clear)
        controller.worker.activity_changed.connect(self._follow_worker)
        controller.results.changed.connect(self._show_rows)
        controller.selection_changed.connect(self._show_rows)
        controller.announced.connect(self._announce)
        self._show_progress()

    def _follow_worker(self) -> None:
        if self._controller.worker.shown_job is None:
            self._poll.stop()
            self._show_progress()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        job = self._controller.worker.shown_job
        self.activity.setVisible(job is not None)
        self.cancel.setEnabled(job is not None)
        if job is not None:
            self.job.setText(job.label)
            self.progress.setMaximum(0 if job.token.fraction is None else 100)
            self.progress.setValue(round(100 * (job.token.fraction or 0)))

    def _show_rows(self) -> None:
        results, selected = self._controller.results, len(self._controller.selection)
        used = results.shown.rows_summary if results.shown and not results.refusal else ""
        parts = (used, f"{count(selected, 'row')} selected" if selected else "")
        self.rows.setText("  ·  ".join(filter(None, parts)))

    def _announce(self, text: str) -> None:
        self.remark.setText(text)
        self._fade.start()
