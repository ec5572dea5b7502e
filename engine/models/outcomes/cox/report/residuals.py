"""Deviance and martingale residuals, against the relative hazard and against each predictor."""

from dataclasses import replace

from engine.arrays import Floats
from engine.models.outcomes.cox.fitting import CoxFit
from engine.models.outcomes.times import events_of
from engine.report.content import Axis, Choice, Figure, Layer, Page, Points, Rule
from engine.report.points import row_places, used_rows
from engine.report.scene import Scene
from engine.report.sweep import sweep_of

KINDS = {"deviance": "Deviance residual", "martingale": "Martingale residual"}
TOOLTIP = "Martingale: the row's events, less those expected of it. Deviance: the same, made more symmetric."


def residuals_page(scene: Scene) -> Page:
    fit = scene.fit_as(CoxFit)
    choice = scene.choice("residuals", "Show", KINDS.items(), tooltip=TOOLTIP)
    values = fit.sets.unordered(fit.point.deviance if choice.value == "deviance" else fit.point.martingale)
    events, y = events_of(fit.sample), Axis(KINDS[choice.value])

    def layers(x: Floats) -> tuple[Layer, ...]:
        groups = ("Event", events, 0), ("Censored", ~events, 1)
        points = (
            Points("rows", x[own], values[own], fit.sample.rows[own], label, colour, series=label)
            for label, own, colour in groups
            if own.any()
        )
        return Rule("zero", "y", 0), *points

    caption = "Above zero, the event came sooner than the model expects; below it, later or not at all."
    hazard = Axis("Fitted log relative hazard")
    figures = [Figure("residuals", "Residuals vs fitted", hazard, y, layers(fit.mean.predictor), caption)]
    sweep = replace(sweep_of(scene, "by-predictor"), colour=None)
    if sweep.x is not None:
        x, caption = row_places(sweep, used_rows(fit)), "A bend suggests a transform or a spline."
        title = f"Residuals vs {sweep.x.name}"
        figures.append(Figure("by-predictor", title, sweep.axis(), y, layers(x), caption * sweep.continuous))
    along = [each for each in sweep.controls if isinstance(each, Choice) and each.key == "along"]
    return Page(tuple(figures), (choice, *along))
