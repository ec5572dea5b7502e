"""The Fit tab of a custom likelihood."""

import numpy as np

from engine.models.custom.fitting import CustomFit
from engine.models.custom.outcomes import marginal_density, outline
from engine.models.distributions.report.pictures import bars, density_grid
from engine.report.content import (
    Axis,
    Band,
    Block,
    Choice,
    Fact,
    Facts,
    Figure,
    Line,
    Page,
    Paragraph,
    Points,
)
from engine.report.grouping import is_whole
from engine.report.key_facts import criterion_fact, key_facts
from engine.report.scene import Scene, View, always
from engine.report.tables import likelihood_cell, parameter_grid, shown_parameters
from engine.wording import listing, percent

_PLACES = 80


def fit_page(scene: Scene) -> Page:
    fit = scene.fit_as(CustomFit)
    table, y = fit.sample.table, fit.sample.response.name
    xs = [name for name in fit.density.columns if name != y and table[name].kind != "category"]
    controls: list[Choice] = []
    if fit.discrete is None or table[y].kind == "category":
        figures = [_contributions(fit)]
    else:
        figures = [_marginal(fit)]
        if xs:
            along = scene.choice("along", "Along", xs, tooltip="The column on the horizontal axis.")
            controls += [along] * (len(xs) > 1)
            figures.insert(0, _conditional(fit, along.value))
    height = Fact(
        "Log-likelihood", likelihood_cell(fit.likelihood.maximum), "The sum over the rows, at its maximum."
    )
    blocks: tuple[Block, ...] = (
        Paragraph("equation", f"log f = {fit.model.formula}", headline=True),
        Facts("statistics", "", (*key_facts(scene), height, criterion_fact(fit, "AIC"))),
        *figures,
        parameter_grid(scene),
    )
    return Page(blocks, tuple(controls), scene.result.notices, shown_parameters(scene)[1])


def _contributions(fit: CustomFit) -> Figure:
    rows = fit.sample.rows
    points = Points("rows", rows + 1.0, fit.density.by_row(fit.estimates.values), rows)
    caption = "The lowest rows are those that the model finds least likely."
    return Figure("contributions", "", Axis("Row", whole=True), Axis("Log-density"), (points,), caption)


def _conditional(fit: CustomFit, name: str) -> Figure:
    sample, column, level = fit.sample, fit.sample.table[name], fit.model.level
    x = np.linspace(column.values.min(), column.values.max(), _PLACES)
    lower, mean, upper = outline(fit, name, x, level)
    layers = (
        Band("prediction", x, lower, upper, f"Middle {percent(level)}", faint=True),
        Points("rows", column.values, sample.y, sample.rows),
        Line("fit", x, mean, "Mean"),
    )
    others = [other for other in fit.density.columns if other not in (name, sample.response.name)]
    caption = (
        f"The line and band are the mean and middle {percent(level)} of the distribution at the estimates"
        + (f" and the medians of {listing(others)}." if others else ".")
    )
    return Figure(
        "conditional",
        "",
        Axis(name, column.kind, whole=is_whole(column.values)),
        Axis(sample.response.name),
        layers,
        caption,
    )


def _marginal(fit: CustomFit) -> Figure:
    histogram = bars(np.sort(fit.sample.y))
    edges = histogram.edges
    y = density_grid(edges[0], edges[-1], bool(fit.discrete))
    density = marginal_density(fit, y)
    # Narrow densities of single rows would show as teeth.
    if len(fit.density.columns) > 1 and not fit.discrete:
        bins = np.minimum(np.searchsorted(edges, y, "right"), len(edges) - 1) - 1
        y, density = (edges[1:] + edges[:-1]) / 2, np.bincount(bins, density) / np.bincount(bins)
    caption = "The fitted density, averaged over the rows." if len(fit.density.columns) > 1 else ""
    layers = (histogram, Line("fit", y, density, "Fitted"))
    axes = Axis(fit.sample.response.name), Axis("Probability" if fit.discrete else "Density")
    return Figure("marginal", "", *axes, layers, caption)


VIEWS = (View("fit", "Fit", fit_page, always, in_report=always),)
