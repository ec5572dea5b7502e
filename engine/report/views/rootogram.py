"""The hanging rootogram of any model of counts."""

import numpy as np

from engine.inference.rootogram import Frequencies, count_frequencies
from engine.models.fitted import Fit
from engine.models.registry import kind_of
from engine.problems import Refusal
from engine.report.content import Axis, Band, Bars, Cell, Figure, Grid, Line, Page, Points, Rule
from engine.report.scene import Scene, View
from engine.report.summary_blocks import QUICK_ROWS
from engine.report.tables import grid
from engine.wording import fixed, listing, percent

MOST_TICKS = 14


def rootogram_page(scene: Scene) -> Page:
    fit, counts = scene.fit, scene.kind.counts(scene.fit)
    assert counts is not None
    if fit.random and fit.sample.n > QUICK_ROWS and not scene.thorough:
        return Page((), pending="Simulating counts")
    try:
        found = count_frequencies(fit, counts)
    except Refusal as refusal:
        return Page((), notices=(refusal.notice(),))
    return Page((_figure(scene, found), _table(scene, found)))


def _labels(found: Frequencies) -> list[str]:
    pairs = zip(found.starts, found.starts[1:] - 1, strict=False)
    closed = (fixed(low, 0) + f" to {fixed(high, 0)}" * bool(high > low) for low, high in pairs)
    return [*closed, f"{fixed(found.starts[-1], 0)} or more"]


def _figure(scene: Scene, found: Frequencies) -> Figure:
    level, n_bins = percent(scene.model.level), len(found.starts)
    places, edges, top = np.arange(float(n_bins)), np.arange(n_bins + 1) - 0.5, np.sqrt(found.expected)
    lower, upper = (np.repeat(top - np.sqrt(limit), 2) for limit in (found.upper, found.lower))
    layers = (
        Band("chance", np.repeat(edges, 2)[1:-1], lower, upper, f"{level} range of chance", "muted"),
        Bars("observed", edges, top, "Observed", bases=top - np.sqrt(found.observed)),
        Rule("zero", "y", 0, colour="ink", dash="solid"),
        Line("expected", places, top, "Expected", 1),
        Points("expected-points", places, top, colour=1, symbol="circle"),
    )
    ticks = [(place, fixed(start, 0)) for place, start in zip(places, found.starts, strict=True)]
    ticks[-1] = (places[-1], f"{ticks[-1][1]}+")
    most_ticks = MOST_TICKS if found.starts[-1] < 10_000 else MOST_TICKS // 2
    in_ranges = ", in ranges that start at" * bool(found.starts[-1] >= n_bins)
    x = Axis(
        scene.fit.sample.response.name + in_ranges, "category", tuple(ticks[:: -(-n_bins // most_ticks)])
    )
    caption = (
        "Each bar hangs from the frequency that the fit expects, and ends near zero if the fit is right. "
        f"{_verdict(found)} Each has a chance of up to {percent(1 - scene.model.level)} of ending outside."
    )
    return Figure("rootogram", "", x, Axis("√frequency"), layers, caption)


def _verdict(found: Frequencies) -> str:
    labels = np.array(_labels(found))
    sides = {"More": found.observed > found.upper, "Fewer": found.observed < found.lower}
    sentences = [
        f"{side} rows than the grey band allows have a count of {listing(labels[outside].tolist())}."
        for side, outside in sides.items()
        if outside.any()
    ]
    return " ".join(sentences) or "All end within the grey band."


def _table(scene: Scene, found: Frequencies) -> Grid:
    level = percent(scene.model.level)
    headings = ["Count", "Observed", "Expected", f"Lower {level}", f"Upper {level}"]
    columns = _labels(found), found.observed, found.expected, found.lower, found.upper
    rows = [
        [Cell(label), Cell.of(int(seen)), Cell(fixed(due, 1), due), Cell.of(int(low)), Cell.of(int(high))]
        for label, seen, due, low, high in zip(*columns, strict=True)
    ]
    caption = "The expected frequencies and limits are simulated, with new groups." * bool(scene.fit.random)
    return grid("frequencies", "Frequencies", headings, rows, caption)


def _has_counts(fit: Fit) -> bool:
    return not fit.sample.n_censored and kind_of(fit.model).counts(fit) is not None


VIEWS = (View("fit.rootogram", "Rootogram", rootogram_page, _has_counts),)
