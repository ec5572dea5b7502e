"""Pages that use every kind of content, and a way to show them without fitting anything."""

import numpy as np

from engine.document import Analysis, Document
from engine.models.linear.spec import LinearModel
from engine.problems import Notice, Remedy
from engine.report import content as c
from engine.table.dataset import Dataset
from engine.table.table import Column, Table

AWKWARD = ("=1+1", "<b>x", "a_b & 50%")


def points(n=50):
    random = np.random.default_rng(1)
    x = random.uniform(5, 30, n)
    return x, 0.5 + 0.15 * x + random.normal(0, 0.3, n)


def document(n=50):
    x, y = points(n)
    day = Column.of_codes("day", np.arange(n) % 2, ["Fri", "Sat"])
    table = Table.of([Column.of_numbers("order", x), Column.of_numbers("tip", y), day])
    return Document(
        Dataset.from_table("tips.csv", table), (Analysis("Model 1", LinearModel(formula="tip ~ order")),)
    )


def fit_figure(n=50, key="fit", title="", **axes):
    x, y = points(n)
    grid = np.linspace(5, 30, 100)
    mean = 0.5 + 0.15 * grid
    layers = (
        c.Band("prediction", grid, mean - 0.6, mean + 0.6, "95% prediction band", faint=True),
        c.Band("confidence", grid, mean - 0.1, mean + 0.1, "95% confidence band"),
        c.Points("rows", x, y, np.arange(n), "Data"),
        c.Line("fit", grid, mean, "Fit"),
        c.Line("truth", grid, mean + 0.05, "Truth", 1, "dashed"),
    )
    return c.Figure(key, title, axes.get("x", c.Axis("order")), axes.get("y", c.Axis("tip")), layers)


def estimates(names=("Intercept", "order"), columns=6):
    headings = ("Estimate", "SE", "Lower 95%", "Upper 95%", "t", "p", *(f"more {i}" for i in range(columns)))
    rows = tuple(
        (
            c.Cell(name),
            *(c.Cell.of((i + 1) * (-3) ** j / 7) for j in range(columns - 1)),
            c.Cell.of_p(1.2e-31),
        )
        for i, name in enumerate(names)
    )
    return c.Grid(
        "estimates",
        "Estimates",
        tuple(c.Heading(h, f"About {h}") for h in ("Term", *headings[:columns])),
        rows,
    )


def facts(title=""):
    values = {"R²": 0.939, "σ": 0.2271, "n": 50, "AICc": -1.7, "Mean width of confidence band": 0.177}
    return c.Facts(
        title.lower() or "statistics",
        title,
        tuple(c.Fact(k, c.Cell.of(v), f"What {k} is") for k, v in values.items()),
    )


def fit_page(n=50):
    controls = (
        c.Choice("against", "Plot against", "order", (("order", "order"), ("day", "day"))),
        c.Toggle("band", "Prediction band", True),
        c.Entry("at", "Find x at", "", "a value of tip"),
    )
    remark = Notice("influence", "Row 7 moves the slope by 12%.", (Remedy("Show", show_rows=np.array([6])),))
    blocks = (
        c.Paragraph("equation", "tip = 0.559 + 0.143 order", headline=True),
        facts(),
        fit_figure(n),
        estimates(),
    )
    return c.Page(blocks, controls, (remark,))


def axes_page():
    random = np.random.default_rng(2)
    n, rows = 50, np.arange(50)
    days, dose = 19_000 + 9.0 * rows, 10 ** random.uniform(-3, 2, n)
    levels = tuple((float(i), name) for i, name in enumerate([*AWKWARD, "A very long name of a level", "e"]))
    edges, means = np.linspace(-3, 3, 13), np.arange(5.0)
    groups = [
        c.Points("rows", dose[i::10], dose[i::10] ** 2, rows[i::10], f"Group {i}", i, i == 2, series=str(i))
        for i in range(10)
    ]
    bubbles = c.Points("rows", days, random.normal(0, 1e-5, n), rows, sizes=random.uniform(size=n) ** 3)
    strips = c.Points("rows", rows % 5 + random.uniform(-0.2, 0.2, n), rows % 5 + random.normal(size=n), rows)
    bars = c.Bars("histogram", edges, np.histogram(random.normal(size=500), edges)[0] * 1000.0, "Residuals")
    return c.Page(
        (
            c.Figure("a", "Dates", c.Axis("when", "date"), c.Axis("<b>x"), (bubbles, c.Rule("zero", "y", 0))),
            c.Figure("b", "Logs", c.Axis("dose", log=True), c.Axis("a_b & 50%", log=True), tuple(groups)),
            c.Figure(
                "c",
                "Levels",
                c.Axis("=1+1", "category", levels),
                c.Axis("y"),
                (strips, c.Whiskers("intervals", means, means - 1, means + 1, "95% interval", 1)),
            ),
            c.Figure(
                "d",
                "Bars",
                c.Axis("r"),
                c.Axis("count"),
                (bars, c.Rule("statistic", "x", 1, "Λ")),
                "A <i>caption.",
            ),
        )
    )


def tables_page():
    cards = tuple(
        c.Card(fit_figure(title=f"Curve {i}"), "y = a*x^b\nAICc 12.5", Remedy("Use", view="fit"))
        for i in range(4)
    )
    long = estimates([f"term {i}" for i in range(500)], 50)
    return c.Page((facts("Fit"), facts("More"), estimates(AWKWARD), c.Gallery("suggestions", cards), long))


def predict_page(rows):
    table = (rows or document().table.take(slice(0))).select(["order", "day"])
    return c.Page((estimates(), fit_figure()), (c.NewRows("Predict at", table),))
