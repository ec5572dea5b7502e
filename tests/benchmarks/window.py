"""The whole window: launch, a change of a control, and stalls and memory with a million rows."""

import os
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from engine.report.content import OVERVIEWS, TABS
from gui import application
from gui.export.report_dialog import ReportDialog
from gui.main_window import MainWindow
from tests.benchmarks.timing import Result, best_time, python
from tests.gui.user import User

BARE_WINDOW = """
import os, pyqtgraph as pg
app, plot = pg.mkQApp(), pg.PlotWidget()
plot.show()
while not plot.windowHandle().isExposed():
    app.processEvents()
plot.repaint()
os._exit(0)
"""
# Usable means that the plots and panels behind the welcome page are built too.
OUR_WINDOW = """
import gc, os, main
gc.disable()  # as main does before this import
from gui.main_window import MainWindow
MainWindow._get_ready = lambda self: (self.workbench, self.repaint(), os._exit(0))
main.main([])
"""
WRITE_TABLE = """
import sys, numpy as np, pandas as pd
rng = np.random.default_rng(0)
frame = pd.DataFrame(rng.normal(size=(int(sys.argv[2]), 20)).round(5)).add_prefix("x")
frame.assign(y=(frame.sum(axis=1) + rng.normal(size=len(frame))).round(5)).to_csv(sys.argv[1], index=False)
"""
ALL_PREDICTORS = "y ~ " + " + ".join(f"x{index}" for index in range(20))


def megabytes(field):
    """From Linux's account of this process."""
    lines = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(lines[field].split()[0]) * 1024 / 1e6


def watch(user, act, until=None):
    """Act inside a running event loop. Returns the time until all is done, and the loop's longest stall."""
    loop, beats = QEventLoop(), [time.perf_counter()]

    def done():
        drawing = any(view.plot.rendering for view in user.workspace.figures)
        return user.controller.worker.idle and not drawing

    def beat():
        beats.append(time.perf_counter())
        if len(beats) > 3 and (until or done)():
            user.window.repaint()
            beats.append(time.perf_counter())
            loop.quit()

    heart = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(beat)
    heart.start()
    QTimer.singleShot(0, act)
    loop.exec()
    heart.stop()
    assert user.controller.results.refusal is None or until, user.controller.results.refusal
    return beats[-1] - beats[0], float(np.diff(beats).max())


def small_table(user, path):
    controller = user.controller
    watch(user, partial(user.window.files.open_path, path))
    for tab in TABS:
        watch(user, partial(controller.set_view, tab))
    for tab in ("fit", "residuals"):
        watch(user, partial(controller.set_view, tab))
        changes = [partial(controller.change_model, "", formula=f"y ~ x{index} + x19") for index in range(9)]
        seconds = median(watch(user, change)[0] for change in changes)
        yield Result(f"Another predictor to a redrawn {tab} view, 1,000 rows", seconds, target=0.1)
    controller.mark_saved(None, controller.history.revision)


def large_table(user, path):
    controller, window, idle = user.controller, user.window, megabytes("VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # restarts the record of the peak

    def timed(job, act):
        seconds, stall = watch(user, act)
        return Result(f"Longest stall, 1,000,000 x 20: {job} ({seconds:.2g} s in all)", stall, target=0.1)

    def export(action, name):
        action.trigger()
        if isinstance(user.front, ReportDialog):
            user.front.save_button.click()
        QTimer.singleShot(0, partial(user.answer_dialog, path.with_name(name)))

    yield timed("loading", partial(window.files.open_path, path))
    yield timed("fitting", partial(controller.change_model, "", formula=ALL_PREDICTORS))
    views = list(controller.results.shown.views)
    worst = max(
        (timed(view, partial(controller.set_view, view)) for view in views), key=lambda each: each.ours
    )
    yield Result(worst.job.replace(": ", ": all views, worst "), worst.ours, target=0.1)
    yield Result(
        "Peak memory beyond idle, from file to all views", megabytes("VmHWM") - idle, target=680, unit="MB"
    )
    for view, title in OVERVIEWS.items():
        yield timed(title.lower(), partial(controller.set_view, view))
    watch(user, lambda: (controller.set_view("fit"), window.commands.table.trigger()))
    yield timed("sorting", partial(window.workbench.table.horizontalHeader().sectionClicked.emit, 3))
    yield timed("selecting", partial(controller.select, np.arange(0, 1_000_000, 3)))
    yield timed("excluding", window.commands.data.exclude.trigger)
    controller.mark_saved(path.with_name("large.fitwright"), None)
    yield timed("saving", window.commands.save.trigger)
    yield timed("a PDF report", partial(export, window.workbench.exports.report, "report.pdf"))
    yield timed("a Word report", partial(export, window.workbench.exports.report, "report.docx"))
    yield timed("exporting CSV", partial(export, window.workbench.exports.data, "fitted.csv"))
    yield cancelling(user, partial(window.files.open_path, path))


def cancelling(user, act):
    """Until the abandoned thread has stopped; the window itself is free at once."""
    started = time.perf_counter()
    watch(user, act, until=lambda: time.perf_counter() > started + 0.3)
    (thread,) = [each for each in threading.enumerate() if each.name == "open"]
    seconds, _ = watch(user, user.window.status.cancel.trigger, until=lambda: not thread.is_alive())
    return Result("Cancel a load of 1,000,000 rows", seconds, target=0.25)


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["FITWRIGHT_HOME"] = name
        ours, bare = (best_time(partial(python, program), 7)[0] for program in (OUR_WINDOW, BARE_WINDOW))
        yield Result("Launch to a usable window", ours, "a bare pyqtgraph window", bare, 1 / 1.5)
        python(WRITE_TABLE, folder / "small.csv", 1000)
        python(WRITE_TABLE, folder / "large.csv", 1_000_000)
        application.prepare(application.Application([]))
        user = User(MainWindow())
        user.window.show()
        user.wait_until(user.window.isActiveWindow)
        yield from small_table(user, folder / "small.csv")
        yield from large_table(user, folder / "large.csv")
        user.give_up_work()
