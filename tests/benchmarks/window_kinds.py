"""Stalls of the window in every view of each kind of model, on a million rows."""

import os
import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd

import engine
from engine.document import Analysis, Document
from engine.table.censoring import Censored
from engine.table.dataset import Dataset
from engine.table.table import Column, Table
from gui import application
from gui.garbage import import_engine
from gui.main_window import MainWindow
from tests.benchmarks.timing import Result
from tests.benchmarks.window import watch
from tests.gui.user import User

ROWS = 1_000_000
SLOW_PARTS = 1.0  # the seconds for which a page's slow parts are watched
MODELS = {
    "means": engine.parse_model("y ~ x + g*h"),
    "mixed": engine.parse_model("y ~ x + g + (1 + x | subject)"),
    "logistic": engine.parse_model("event ~ x + g", family="binomial"),
    "ordinal": engine.parse_model("rating ~ x + g", family="ordinal"),
    "multinomial": engine.parse_model("rating ~ x + g", family="multinomial"),
    "zero-inflated": engine.parse_model("visits ~ x + g", family="zero-inflated-poisson"),
    "Cox": engine.parse_model("days ~ x + g", family="cox", status="event"),
    "Weibull": engine.parse_model("days ~ x + g", family="weibull", status="event"),
    "censored": engine.parse_model("assay ~ x + g"),
    "10,000 curves": engine.parse_model("rate = top*dose/(half + dose)", group="subject"),
}


def large_table():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, ROWS))
    g, h, subject = (random.integers(levels, size=ROWS) for levels in (3, 2, 10_000))
    effect, dose = 0.5 * x + 0.3 * g, random.uniform(0.1, 10, ROWS)
    intercepts, slopes = random.normal(size=(2, 10_000))[:, subject]
    frame = pd.DataFrame({"x": x, "dose": dose}).assign(
        g=pd.Categorical.from_codes(g, ["a", "b", "c"]),
        h=pd.Categorical.from_codes(h, ["young", "old"]),
        subject=pd.Categorical(subject).rename_categories("S{}".format),
        y=effect + intercepts + 0.3 * slopes * x + noise,
        event=(effect + random.logistic(size=ROWS) > 0) * 1.0,
        rating=pd.cut(effect + noise, [-99, -1, 0, 1, 99], labels=["none", "mild", "moderate", "severe"]),
        visits=random.poisson(np.exp(effect)) * (random.random(ROWS) > 0.3),
        days=random.weibull(1.5, ROWS) * np.exp(-effect),
        rate=10 * dose / (2 + dose) + 0.3 * noise,
    )
    assay = 5 + effect + noise
    low = np.flatnonzero(assay < 4)
    assay[low], limits = np.nan, Censored(low, np.full(len(low), 4.0), np.zeros(len(low), np.int8))
    return Table.from_frame(frame).with_column(Column("assay", "number", assay, censored=limits))


def show(user, act):
    """The time until the page is first shown, and the longest stall until it is complete."""
    results = user.controller.results
    seconds, stall = watch(user, act, until=lambda: not results.stale)
    assert results.refusal is None, results.refusal
    deadline = time.perf_counter() + SLOW_PARTS

    def is_over():
        drawing = any(view.plot.rendering for view in user.workspace.figures)
        return not drawing and (user.controller.worker.idle or time.perf_counter() > deadline)

    return seconds, max(stall, watch(user, lambda: None, until=is_over)[1])


def all_views(user, data, name):
    controller = user.controller
    document = Document(data, (Analysis(name, MODELS[name]),))
    times = {"fit": show(user, partial(controller.open, document))}
    for view in [view for view in controller.results.shown.views if view != "fit"]:
        times[view] = show(user, partial(controller.set_view, view))
    controller.mark_saved(None, controller.history.revision)
    slowest, worst = (max(times, key=lambda view: times[view][part]) for part in (0, 1))
    yield Result(f"Longest stall, {name}: {len(times)} views, worst {worst}", times[worst][1], target=0.1)
    yield Result(f"Slowest page, {name}: {slowest}", times[slowest][0])


def run(names=MODELS):
    with tempfile.TemporaryDirectory() as os.environ["FITWRIGHT_HOME"]:
        application.prepare(application.Application.instance() or application.Application([]))
        import_engine()
        user, data = User(MainWindow()), Dataset.from_table("Large", large_table())
        user.window.show()
        user.wait_until(user.window.isActiveWindow)
        user.settle()
        for name in names:
            yield from all_views(user, data, name)
        user.give_up_work()
