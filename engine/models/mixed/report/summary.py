"""The variance components of a mixed model, and the statistics that follow from them."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from engine.arrays import Floats
from engine.inference.statistics import is_gaussian, sigmas
from engine.models.fitted import Fit, mean_of
from engine.models.mixed.report.shares import shares_of
from engine.report.content import Block, Cell, Fact
from engine.report.key_facts import r2_digits
from engine.report.scene import Scene
from engine.report.tables import PROFILING, fact, grid, limit_cell
from engine.wording import percent

BLANK = Cell("")


def mixed_facts(fit: Fit) -> list[Fact]:
    shares, link = shares_of(fit), mean_of(fit).link.name
    scale = f" On the {link} scale." * (link != "identity")
    sizes = {each.group: len(each.levels) for each in fit.random}
    marginal = f"The share of the variation that the fixed terms account for (Nakagawa).{scale}"
    conditional = f"The share that the fixed and the random terms account for together.{scale}"
    icc = (
        f"Intraclass correlation: the random terms' share of the variation that the fixed terms leave.{scale}"
    )
    return [
        *(fact(f"Levels of {group}", size, "Among the rows used.") for group, size in sizes.items()),
        fact("Marginal R²", shares.marginal_r2, marginal, r2_digits(shares.marginal_r2)),
        fact("Conditional R²", shares.conditional_r2, conditional, r2_digits(shares.conditional_r2)),
        fact("ICC", shares.icc, icc, r2_digits(shares.icc)),
    ]


def variance_blocks(scene: Scene) -> tuple[list[Block], str]:
    """With what is pending."""
    fit, level = scene.fit, scene.model.level

    def limits(find: Callable[[float], Floats] | None, n: int) -> Floats:
        return np.reshape(find(level), (n, 2)) if find and scene.thorough else np.full((n, 2), np.nan)

    rows = []
    for each in fit.random:
        names = [*each.names, *(f"Correlation of {a} and {b}" for a, b in combinations(each.names, 2))]
        values = np.concatenate([each.sd, each.correlations])
        for place, ends in enumerate(limits(each.limits, len(values))):
            rows.append(_row(each.group, names[place], values[place], ends, place < len(each.names)))
    if is_gaussian(fit):
        rows.append(_row("Residual", "", sigmas(fit)[0], limits(fit.sigma_limits, 1)[0], True))
    method = "Confidence limit, by profile likelihood, or in a large fit from its standard error."
    headings = [
        ("Groups", "The column whose levels differ at random."),
        ("Effect", "What varies from one to another."),
        ("Variance", "The square of the standard deviation."),
        (
            "SD or correlation",
            "About 95% of the groups lie within two standard deviations of the population.",
        ),
        (f"Lower {percent(level)}", method),
        (f"Upper {percent(level)}", method),
    ]
    has_limits = any(each.limits for each in fit.random)
    shown = slice(None if has_limits else -2)
    link = mean_of(fit).link.name
    caption = f"On the {link} scale." * (link != "identity")
    table = grid("variances", "Variance components", headings[shown], (row[shown] for row in rows), caption)
    return [table], PROFILING * (has_limits and not scene.thorough)


def _row(group: str, name: str, value: float, limits: Floats, is_sd: bool) -> list[Cell]:
    with np.errstate(over="ignore"):
        variance = Cell.of(np.square(value)) if is_sd else BLANK
    estimate = Cell.absent("One of the two does not vary.") if np.isnan(value) else Cell.of(value)
    return [Cell(group), Cell(name), variance, estimate, *map(limit_cell, limits)]
