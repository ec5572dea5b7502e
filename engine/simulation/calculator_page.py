"""What the distribution calculator shows."""

import numpy as np

from engine.arrays import Floats
from engine.models.distributions.library import NORMAL, Distribution
from engine.models.distributions.report.pictures import steps
from engine.problems import Refusal
from engine.report.content import (
    Axis,
    Band,
    Bars,
    Block,
    Fact,
    Facts,
    Figure,
    Layer,
    Line,
    Page,
    Paragraph,
    Points,
    Rule,
)
from engine.report.tables import fact
from engine.simulation.approximation import Approximation, approximate
from engine.simulation.calculator import Answer, Calculator
from engine.wording import number, trimmed

_PLACES, _MOST_BARS = 600, 300
Values = tuple[float, ...]


def calculator_page(calculator: Calculator) -> Page:
    distribution, values, answer = calculator.distribution, calculator.values(), calculator.answer()
    with np.errstate(all="ignore"):
        normal = approximate(distribution, values)
        x = _places(distribution, values, answer, normal)
        blocks: list[Block] = [
            Paragraph("answer", answer.text, headline=True),
            Facts("statistics", "", _facts(distribution, values, answer)),
            _density(distribution, values, answer, x, normal),
            _cumulative(distribution, values, answer, x, normal),
        ]
    if normal:
        blocks.append(Paragraph("approximation", _approximation_text(normal)))
    return Page(tuple(blocks))


def _ends(answer: Answer) -> list[float]:
    return [end for end in dict.fromkeys((answer.lower, answer.upper)) if np.isfinite(end)]


def _facts(distribution: Distribution, values: Values, answer: Answer) -> tuple[Fact, ...]:
    label = "P(X = {})" if distribution.discrete else "Density at {}"
    heights = [
        fact(
            label.format(trimmed(end, 7)),
            float(distribution.density(np.float64(end), *values)),
            "The height there.",
            6,
        )
        for end in _ends(answer)
    ]
    median = float(distribution.quantile(0.5, *values))
    return (
        *heights,
        fact("Not shaded", 1 - answer.probability, "One minus the probability.", 6),
        fact("Median", int(median) if distribution.discrete else median, "The quantile of 0.5.", 6),
    )


def _places(
    distribution: Distribution, values: Values, answer: Answer, normal: Approximation | None
) -> Floats:
    """The bulk of the distribution, and the ends of the shaded area if they are not far from it."""
    low, first, third, high = distribution.quantile(np.array([5e-4, 0.25, 0.75, 1 - 5e-4]), *values)
    reach = 6 * (third - first) or np.inf
    low, high = max(low, first - reach), min(high, third + reach)
    if normal:
        low, high = min(low, normal.mean - 3.3 * normal.sd), max(high, normal.mean + 3.3 * normal.sd)
    near = [end for end in _ends(answer) if low - (high - low) < end < high + (high - low)]
    margin = max(0.03 * (high - low), float(distribution.discrete))
    x = np.linspace(min([low, *near]) - margin, max([high, *near]) + margin, _PLACES)
    if not np.isfinite(x).all() or x[0] == x[-1]:
        raise Refusal("With these parameters the distribution is too wide or too narrow to compute.")
    if distribution.discrete:
        return np.arange(np.floor(x[0]), np.ceil(x[-1]) + 1, np.ceil((x[-1] - x[0]) / _MOST_BARS))
    return np.unique(np.concatenate([x, near]))


def _normal_label(normal: Approximation) -> str:
    return f"N({trimmed(normal.mean, 4)}, {trimmed(normal.sd, 4)})"


def _density(
    distribution: Distribution, values: Values, answer: Answer, x: Floats, normal: Approximation | None
) -> Figure:
    y, shaded = distribution.density(x, *values), (x >= answer.lower) & (x <= answer.upper)
    y = np.where(np.isfinite(y), y, np.nan)
    layers: list[Layer]
    if distribution.discrete:
        edges = np.append(x, 2 * x[-1] - x[-2]) - (x[1] - x[0]) / 2
        layers = [
            Bars("outside", edges, y * ~shaded, "", "muted"),
            Bars("inside", edges, y * shaded, distribution.title, 0),
        ]
    else:
        layers = [Band("inside", x[shaded], 0 * x[shaded], y[shaded])] if shaded.any() else []
        layers.append(Line("density", x, y, distribution.title))
    # A density with a pole must not flatten the rest.
    top = min(np.nanmax(y), 3 * np.nanquantile(y, 0.98)) if not distribution.discrete else y.max()
    if normal:
        smooth = np.linspace(x[0], x[-1], _PLACES)
        heights = NORMAL.density(smooth, normal.mean, normal.sd)
        layers.append(Line("normal", smooth, heights, _normal_label(normal), 1, "dashed"))
        top = max(top, heights.max())
    title = "Probability" if distribution.discrete else "Density"
    return Figure("density", title, Axis("x"), Axis(title, limits=(0.0, 1.08 * top or 1.0)), tuple(layers))


def _cumulative(
    distribution: Distribution, values: Values, answer: Answer, x: Floats, normal: Approximation | None
) -> Figure:
    y, title = distribution.probability(x, *values), distribution.title
    across, up = steps(x, y, y[0]) if distribution.discrete else (x, y)
    layers: list[Layer] = [Line("cdf", across, up, title)]
    if normal:
        smooth = np.linspace(x[0], x[-1], _PLACES)
        layers.append(
            Line("normal", smooth, NORMAL.probability(smooth, normal.mean, normal.sd), "Normal", 1, "dashed")
        )
        layers.append(Rule("largest-error", "x", normal.at, "Largest error", "muted", "dotted"))
    if len(ends := np.array([end for end in _ends(answer) if x[0] <= end <= x[-1]])):
        layers.append(Points("ends", ends, distribution.probability(ends, *values), None, "", "ink"))
    return Figure("cumulative", "Cumulative", Axis("x"), Axis("P(X ≤ x)"), tuple(layers))


def _approximation_text(normal: Approximation) -> str:
    text = (
        f"The normal approximation has mean {trimmed(normal.mean, 4)} and SD {trimmed(normal.sd, 4)}. "
        f"Its largest error in P(X ≤ x) is {number(normal.error, 3)}, at x = {trimmed(normal.at, 4)}"
    )
    if normal.uncorrected_error is None:
        return f"{text}; in the density it is {number(normal.density_error, 3)}."
    return (
        f"{text}, with the continuity correction, and {number(normal.uncorrected_error, 3)} without it; "
        f"in P(X = x) it is {number(normal.density_error, 3)}."
    )
