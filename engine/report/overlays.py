"""Other models, and the truth behind simulated data, on the plot of a fit."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from engine.arrays import Floats
from engine.document import model_reference
from engine.formula.tree import names_in
from engine.inference.result import Result
from engine.models.conversion import variables_of
from engine.models.fitted import mean_of
from engine.problems import Notice, Refusal
from engine.report.content import Control, Layer, Line
from engine.report.points import dodge
from engine.report.scale import Scale, original_scale
from engine.report.scene import Scene
from engine.report.sweep import Sweep
from engine.report.truth import truth_of
from engine.table.expressions import evaluate
from engine.wording import quoted


def chosen_overlays(
    scene: Scene, scale: Scale, controls: list[Control]
) -> tuple[dict[str, Result], list[Notice]]:
    overlays, notices = {}, []
    responses = set(names_in(scale.node))
    for analysis in scene.others:
        if responses.isdisjoint(names_in(variables_of(analysis.model, scene.table).response)):
            continue
        toggle = scene.toggle(
            model_reference(analysis.name), f"Overlay {analysis.name}", False, analysis.model.formula
        )
        controls.append(toggle)
        if not toggle.value:
            continue
        try:
            result = scene.result_of(analysis)
            if result.fit.mean is None or scale.node not in (
                original_scale(result.fit).node,
                result.fit.sample.response.node,
            ):
                raise Refusal(f"It is not a model of {quoted(scale.title)}.")
            overlays[analysis.name] = result
        except Refusal as refusal:
            notices.append(
                Notice("overlay", f"{quoted(analysis.name)} is not drawn. {refusal.message}", serious=False)
            )
    return overlays, notices


def overlay_lines(
    scene: Scene, sweep: Sweep, scale: Scale, overlays: Mapping[str, Result], grid: Floats, places: Floats
) -> list[Layer]:
    """A model's colour follows from its place in the list, whichever others are drawn."""
    layers, truth = list[Layer](), truth_of(scene)
    free = max(map(sweep.colour_of, range(len(sweep.groups)))) + 1
    colours = {analysis.name: colour for colour, analysis in enumerate(scene.others, free)}
    for index, group in enumerate(sweep.groups):
        table, x, series = sweep.table(grid, group), places + dodge(sweep, index), sweep.series(index)
        for name, result in overlays.items():
            mean, own = mean_of(result.fit), original_scale(result.fit)
            with suppress(Refusal), np.errstate(all="ignore"):  # it may never have seen this level
                y = mean.link.mean(mean.surface.predictor(table))
                y = own(y) if own.node == scale.node else y
                layers.append(Line(model_reference(name), x, y, name, colours[name], series=series))
        if truth and scale.node == original_scale(scene.fit).node:
            y = evaluate(truth[1], table)
            layers.append(Line("truth", x, y, "True relationship", "ink", "dashed", series=series))
    return layers
