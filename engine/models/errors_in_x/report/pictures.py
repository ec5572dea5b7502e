"""Error bars both ways, and residuals against the estimated true x."""

from dataclasses import replace

from engine.formula.spelling import display
from engine.formula.tree import Name
from engine.models.errors_in_x.fitting import OrthogonalFit
from engine.report.content import Axis, Figure, Layer, Page, Points, Rule, Whiskers
from engine.report.fit_plot import FitPlot
from engine.report.scene import Scene, View
from engine.report.views.residuals import residuals_page

MOST_BARS = 300


def error_bars(fit: OrthogonalFit, plot: FitPlot) -> tuple[list[Layer], str]:
    """Those of x are left out where it is a transform of the column that is drawn."""
    own = fit.sample.firsts
    x_sd, y_sd = (each[own] for each in fit.sds)
    if len(x_sd) > MOST_BARS or not plot.sweep.continuous:
        return [], ""
    x, y = fit.sample.table[fit.layout.columns[0]].values[own], fit.sample.y[own]
    bars: list[Layer] = [
        Whiskers(
            "y-errors",
            plot.sweep.places(x),
            plot.scale(y - y_sd),
            plot.scale(y + y_sd),
            "",
            "muted",
            caps=False,
        )
    ]
    if isinstance(fit.x, Name):
        bars.append(Whiskers("x-errors", plot.scale(y), x - x_sd, x + x_sd, "", "muted", True, caps=False))
    return bars, f"Bars show ±1 SD{', as estimated' * fit.mean.dispersion_estimated}."


def true_x_residuals(scene: Scene) -> Page:
    """Against the measured x, or the fit there, they would show a trend that is only the errors of x."""
    fit, page = scene.fit_as(OrthogonalFit), residuals_page(scene)
    points = Points("rows", fit.projection.x, scene.result.influence.pearson, fit.sample.rows)
    against = Figure(
        "residuals",
        "Distances from the fit",
        Axis(f"Estimated true {display(fit.x)}"),
        Axis("Signed distance, in SDs"),
        (Rule("zero", "y", 0), points),
    )
    return replace(page, blocks=(against, *page.blocks[1:]), controls=())


VIEWS = (View("residuals", "Residuals", true_x_residuals),)
