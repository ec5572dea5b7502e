"""The Residuals tab."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from engine.arrays import Floats, Integers
from engine.inference.score_influence import SMALLEST_TAIL
from engine.inference.statistics import is_gaussian
from engine.models.families import REAL
from engine.models.fitted import Fit, mean_of
from engine.models.links import IDENTITY
from engine.numerics.scaling import standard_deviation
from engine.report.arrows import CAPTION
from engine.report.content import Axis, Bars, Choice, Figure, Layer, Line, Page, Points, Rule
from engine.report.points import excluded_points, excluded_rows, row_places, used_points, used_rows
from engine.report.scale import modelled_scale
from engine.report.scene import Scene, View, has_mean
from engine.report.sweep import sweep_of

MOST_BINS = 80
KINDS = {
    "residual": "Residual",
    "standardized": "Standardized residual",
    "studentized": "Studentized residual",
    "pearson": "Pearson residual",
    "deviance": "Deviance residual",
}


QUANTILE = ("quantile", "Quantile residual")
QUANTILE_TIP = (
    "Where each response falls in its fitted distribution, on the normal scale. "
    "A category, count or censored value is placed at random within its range."
)


def _title(choice: Choice) -> str:
    return dict(choice.options)[choice.value]


def _chosen(scene: Scene) -> tuple[Choice, Floats]:
    fit = scene.fit
    if fit.outcome:
        return scene.choice(
            "residuals", "Show", [QUANTILE], tooltip=QUANTILE_TIP
        ), scene.result.influence.pearson
    mean, weighted = mean_of(fit), fit.sample.weights is not None or fit.likelihood.maximum is None
    plain = mean.link is IDENTITY and mean.family.domain is REAL and not weighted
    kinds = list(KINDS.items())[: 3 if is_gaussian(fit) else None]
    tooltip = "Standardized: over its standard error. Studentized: with sigma from the fit without the row."
    choice = scene.choice("residuals", "Show", kinds, "residual" if plain else "standardized", tooltip)
    return choice, getattr(scene.result.influence, choice.value)


def residuals_page(scene: Scene) -> Page:
    fit, (choice, values) = scene.fit, _chosen(scene)
    title, rows = _title(choice), fit.sample.rows
    layers: list[Layer] = [Rule("zero", "y", 0), *_against_fitted(scene, values)]
    if choice.value == "residual" and (excluded := excluded_rows(scene)):
        fitted = excluded.fitted(fit)
        layers += excluded.marked([excluded_points(excluded, fitted, excluded.response - fitted)])
    against = Figure(
        "residuals",
        "Residuals vs fitted",
        Axis(f"Fitted {modelled_scale(fit).title}"),
        Axis(title),
        tuple(layers),
        "Fitted values include each subject's own effects." * bool(fit.random)
        + CAPTION * bool(fit.sample.n_censored),
    )
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 2:
        return Page((against,), (choice,))
    caption = "The line passes through the quartiles."
    caption += " These residuals need not be normal, even if the model is right." * (
        not is_gaussian(fit) and not fit.outcome
    )
    quantiles = quantile_plot(
        values[known], title, lambda x, y, order: Points("rows", x, y, rows[known[order]])
    )
    return Page((against, replace(quantiles, caption=caption), _histogram(values[known], title)), (choice,))


def _against_fitted(scene: Scene, values: Floats) -> list[Layer]:
    """A censored row stands at the residual of its limit."""
    fit, sides = scene.fit, scene.fit.sample.sides
    if sides is not None and fit.outcome:
        below, through = fit.outcome.cdf()
        limits = ndtri(np.where(sides < 0, through, below).clip(SMALLEST_TAIL, 1 - SMALLEST_TAIL))
        values = np.where(sides == 0, values, limits)
    return used_points(fit, scene.result.influence.fitted, values)


def quantile_plot(values: Floats, title: str, points: Callable[[Floats, Floats, Integers], Points]) -> Figure:
    """`points` is given the normal scores, the values in order, and the places that those had."""
    order, n = np.argsort(values), len(values)
    ordered, offset = values[order], 0.375 if n <= 10 else 0.5
    scores = ndtri((np.arange(1, n + 1) - offset) / (n + 1 - 2 * offset))
    first, third = np.interp([0.25 * (n - 1), 0.75 * (n - 1)], np.arange(n), ordered)
    ends = scores[[0, -1]]
    line = Line(
        "reference",
        ends,
        (first + third) / 2 + ends * (third - first) / (2 * ndtri(0.75)),
        "",
        "muted",
        "dashed",
    )
    return Figure(
        "quantiles",
        "Normal Q-Q",
        Axis("Theoretical quantile"),
        Axis(title),
        (line, points(scores, ordered, order)),
    )


def histogram_bars(values: Floats) -> Bars:
    """As a density. The bins are capped, as one far outlier would otherwise ask for millions."""
    bins = int(np.clip(np.ceil(2 * len(values) ** (1 / 3)), 5, MOST_BINS))
    low, high = values.min(), values.max()
    margin = 0.0 if high - low > 1e-12 * max(abs(low), abs(high)) else abs(high) / 2 or 0.5
    heights, edges = np.histogram(values, bins, (low - margin, high + margin), density=True)
    return Bars("histogram", edges, heights)


def _histogram(values: Floats, title: str) -> Figure:
    layers: list[Layer] = [histogram_bars(values)]
    if (sd := standard_deviation(values)) > 0:
        scores = np.linspace(-3.5, 3.5, 141)
        layers.append(
            Line(
                "normal",
                values.mean() + sd * scores,
                np.exp(-0.5 * scores**2) / (sd * np.sqrt(2 * np.pi)),
                "Normal",
                1,
            )
        )
    return Figure("histogram", "Histogram", Axis(title), Axis("Density"), tuple(layers))


def patterns_page(scene: Scene) -> Page:
    fit, influence, (choice, values) = scene.fit, scene.result.influence, _chosen(scene)
    y, rows, sweep = Axis(_title(choice)), fit.sample.rows, sweep_of(scene, "by-predictor")
    sweep = replace(sweep, colour=None)  # the rows are in one colour, so they need no places apart
    figures = [
        Figure(
            "by-row",
            "Against row order",
            Axis("Row", whole=True),
            y,
            (Rule("zero", "y", 0), Points("rows", rows + 1.0, values, rows)),
        ),
        Figure(
            "scale-location",
            "Scale-location",
            Axis(f"Fitted {modelled_scale(fit).title}"),
            Axis("√|standardized residual|"),
            (Points("rows", influence.fitted, np.sqrt(np.abs(influence.standardized)), rows),),
        ),
    ]
    if sweep.x is not None:
        points = used_points(fit, row_places(sweep, used_rows(fit)), values)
        figures.insert(
            0,
            Figure(
                "by-predictor", f"Against {sweep.x.name}", sweep.axis(), y, (Rule("zero", "y", 0), *points)
            ),
        )
    return Page(
        tuple(figures),
        (choice, *(control for control in sweep.controls if getattr(control, "key", "") == "along")),
    )


def _can_show_patterns(fit: Fit) -> bool:
    return has_mean(fit) and (fit.outcome is None or fit.outcome.exact_predictors)


VIEWS = (
    View("residuals", "Residuals", residuals_page),
    View("residuals.patterns", "Patterns", patterns_page, _can_show_patterns),
)
