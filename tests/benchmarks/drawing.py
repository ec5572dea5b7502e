"""A scatter of a million points beside pyqtgraph's own: the first picture, and each pan or zoom frame.

A frame counts as done only when all the points are on screen at the new zoom, not when the stretched
copy of the last frame is.
"""

import time
from collections.abc import Iterator
from statistics import median

import numpy as np
from PySide6.QtCore import QEventLoop, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.report.content import Axis, Figure, Points
from tests.benchmarks.timing import Result, best_time

ROWS = 1_000_000
SIZE = (1000, 700)
OUTLIER = (7.0, -6.0)


def run() -> Iterator[Result]:
    application = QApplication.instance() or QApplication([])
    random = np.random.default_rng(0)
    x = random.normal(size=ROWS)
    y = x + random.normal(size=ROWS)
    x[0], y[0] = OUTLIER
    ours, peers = _time_ours(application, x, y), _time_peer(x, y)
    for job, mine, peer in zip(("first picture", "pan or zoom frame"), ours, peers, strict=True):
        yield Result(f"Scatter of {ROWS:,} points: {job}", mine, "pyqtgraph scatter", peer, 10)


def _put_on_screen(plot):
    plot.resize(*SIZE)
    plot.show()
    assert QTest.qWaitForWindowExposed(plot)  # until then, painting does nothing


def _frame_time(view_box, finish):
    """The median over pans and zooms that keep nearly every point in view."""
    times = []
    for step in range(12):
        start = time.perf_counter()
        if step % 2:
            view_box.translateBy(x=0.005 * view_box.viewRect().width())
        else:
            view_box.scaleBy((0.99, 0.99))
        finish()
        times.append(time.perf_counter() - start)
    return median(times)


def _time_ours(application, x, y):
    from gui.plotting.plot import Plot

    plot = Plot(lambda *_: "")
    _put_on_screen(plot)

    def finish():
        plot.viewport().repaint()
        while plot.rendering:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        plot.viewport().repaint()

    def first_picture():
        plot.put_away()
        plot.show_figure(Figure("f", "", Axis("x"), Axis("y"), (Points("rows", x, y, np.arange(ROWS)),)))
        finish()

    first, _ = best_time(first_picture)
    spot = plot.drawing.spot(plot.frame.view, plot.drawing.points[0], 0)
    image = plot.grab().toImage()
    assert image.pixelColor((spot * image.devicePixelRatio()).toPoint()).saturation() > 80, "outlier unseen"
    assert plot.nearest(spot + QPointF(2, 2))[1] == 0, "the outlier cannot be clicked"
    frame = _frame_time(plot.navigator, finish)
    plot.close()
    return first, frame


def _time_peer(x, y):
    import pyqtgraph as pg

    plot = pg.PlotWidget()
    _put_on_screen(plot)

    def first_picture():
        plot.clear()
        plot.addItem(pg.ScatterPlotItem(x, y, size=5, pen=None, brush=(0, 114, 178, 160)))
        plot.autoRange()
        plot.viewport().repaint()

    first, _ = best_time(first_picture, 2)
    frame = _frame_time(plot.getViewBox(), plot.viewport().repaint)
    plot.close()
    return first, frame
