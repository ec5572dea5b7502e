"""What the simulation tool shows: one sample, or a thousand."""

from dataclasses import replace

import numpy as np

from engine.inference.tails import chi_squared_density, chi_squared_quantile
from engine.models.distributions.library import NORMAL
from engine.models.distributions.report.pictures import bars
from engine.problems import Notice
from engine.report.content import (
    Axis,
    Bars,
    Cell,
    Fact,
    Facts,
    Figure,
    Layer,
    Line,
    Page,
    Paragraph,
    Points,
    Rule,
    Whiskers,
)
from engine.report.scene import Scene
from engine.report.tables import fact
from engine.report.views.fit import fit_page
from engine.simulation.experiment import Experiment
from engine.simulation.repeats import REPEATS, Repeats, repeat
from engine.simulation.simulator import Simulator
from engine.wording import fixed, number, percent, trimmed

SHOWN_INTERVALS = 100


def sample_page(simulator: Simulator) -> Page:
    """The Fit tab that the data would open with. Its rows are not the open table's, so none is selectable."""
    experiment = simulator.experiment()
    page = fit_page(Scene(experiment.document(), thorough=True))
    blocks = [
        replace(block, layers=tuple(map(_unselectable, block.layers))) if isinstance(block, Figure) else block
        for block in page.blocks
        if not isinstance(block, Paragraph)
    ]
    notices = tuple(replace(notice, remedies=()) for notice in page.notices if notice.serious)
    return Page((_headline(experiment), *blocks), notices=notices)


def _unselectable(layer: Layer) -> Layer:
    return replace(layer, rows=None) if isinstance(layer, Points) else layer


def _headline(experiment: Experiment) -> Paragraph:
    values = ", ".join(f"{name} = {trimmed(value)}" for name, value in experiment.truth.parameters)
    return Paragraph("truth", f"Truth: {experiment.equation}, with {values}", headline=True)


def repeats_page(simulator: Simulator) -> Page:
    experiment, name = simulator.experiment(), simulator.watched.value
    repeats = repeat(experiment, [each for each, _ in experiment.truth.parameters].index(name))
    critical = chi_squared_quantile(experiment.level, 1)
    blocks = (
        _headline(experiment),
        Facts("statistics", "", _facts(experiment, repeats, critical)),
        _spread(repeats, name),
        _ratios(repeats, name, critical),
        _intervals(repeats, name, experiment.level),
    )
    message = f"{repeats.n_failed:,} of the {REPEATS:,} fits found no maximum, and are left out."
    notices = (Notice("not-converged", message),) if repeats.n_failed else ()
    return Page(blocks, notices=notices)


def _share(label: str, share: float, tooltip: str) -> Fact:
    return Fact(label, Cell(percent(share, 1), share), tooltip)


def _facts(experiment: Experiment, repeats: Repeats, critical: float) -> tuple[Fact, ...]:
    level, n = experiment.level, len(repeats.estimates)
    chance = (
        f"Chance alone moves this by up to about {fixed(200 * np.sqrt(level * (1 - level) / n), 1)} points."
    )
    covering = f"The share of {n:,} Wald intervals that hold the true value; it should be {percent(level)}."
    rejecting = f"The share of Λ above {number(critical)}; it should be {percent(1 - level)}."
    fisher = "The SD that the Fisher information predicts" + " for normal noise" * experiment.family.normal
    return (
        _share("Coverage", float(repeats.covered.mean()), f"{covering} {chance}"),
        fact("Mean estimate", float(repeats.estimates.mean()), "Its distance from the truth is the bias."),
        fact("SD of estimates", float(repeats.estimates.std(ddof=1)), "Over the repeats.", 3),
        fact("Fisher SD", repeats.predicted_sd, f"{fisher}.", 3),
        _share("Λ rejects", float((repeats.ratios > critical).mean()), f"{rejecting} {chance}"),
    )


def _intervals(repeats: Repeats, name: str, level: float) -> Figure:
    shown = slice(SHOWN_INTERVALS)
    estimates, margins = repeats.estimates[shown], repeats.critical * repeats.errors[shown]
    covered, x = repeats.covered, np.arange(1.0, len(estimates) + 1)
    layers: list[Layer] = [
        Whiskers(outcome, x[rows], (estimates - margins)[rows], (estimates + margins)[rows], label, colour)
        for colour, (outcome, label, rows) in enumerate(
            (("covers", "Covers", covered[shown]), ("misses", "Misses", ~covered[shown]))
        )
        if rows.any()
    ]
    layers.append(Rule("truth", "y", repeats.truth, "True value", "ink", "solid"))
    title = f"{percent(level)} intervals: {covered.sum():,} of {len(covered):,} cover the truth"
    return Figure(
        "intervals", title, Axis(f"The first {len(x)} repeats", whole=True), Axis(name), tuple(layers)
    )


def _spread(repeats: Repeats, name: str) -> Figure:
    x = repeats.truth + repeats.predicted_sd * np.linspace(-4, 4, 161)
    layers = (
        replace(bars(np.sort(repeats.estimates)), label="Estimates"),
        Line("predicted", x, NORMAL.density(x, repeats.truth, repeats.predicted_sd), "Fisher prediction"),
    )
    return Figure("spread", "Sampling distribution", Axis(name), Axis("Density"), layers)


def _ratios(repeats: Repeats, name: str, critical: float) -> Figure:
    edges = np.linspace(0, 10, 26)
    heights = np.histogram(repeats.ratios, edges)[0] / len(repeats.ratios) / np.diff(edges)
    x = np.linspace(0.02, edges[-1], 300)
    layers = (
        Bars("histogram", edges, heights, "Λ", "muted"),
        Line("density", x, chi_squared_density(x, 1), "χ², 1 df"),
        Rule("critical", "x", critical, "Critical value", 1, "dotted"),
    )
    title = f"Λ under the null, {name} = {trimmed(repeats.truth)}"
    return Figure("ratios", title, Axis("Λ"), Axis("Density", limits=(0.0, 1.1 * max(heights[0], 1))), layers)
