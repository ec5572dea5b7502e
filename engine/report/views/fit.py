"""The Fit tab: the rows, the fitted curve and its bands, and the estimates."""

from collections.abc import Sequence

import numpy as np

from engine.problems import Notice
from engine.report.content import Block, Choice, Control, Fact, Facts, Page, Paragraph
from engine.report.fit_plot import FitPlot
from engine.report.key_facts import key_facts
from engine.report.overlays import chosen_overlays
from engine.report.paper_table import estimates_table
from engine.report.prose.reading import reading
from engine.report.scale import Scale, modelled_scale, original_scale
from engine.report.scene import Scene, View, always
from engine.report.sweep import AVERAGED, sweep_of
from engine.report.tables import PROFILING, fact, shown_parameters
from engine.wording import quoted

KEY = "fit"


def fit_page(scene: Scene) -> Page:
    plot, controls, notices = controlled_plot(scene)
    pending = shown_parameters(scene)[1]
    blocks: tuple[Block, ...] = (
        Paragraph("equation", scene.kind.equation(scene.fit), headline=True),
        plot.figure(KEY),
        Facts("statistics", "", (*key_facts(scene), *_widths(plot))),
        estimates_table(scene),
        *reading_blocks(scene),
    )
    if scene.result.slow_bands and not scene.thorough:
        pending = PROFILING
    return Page(blocks, tuple(controls), tuple(notices), pending)


def controlled_plot(scene: Scene, only: Sequence[str] = ()) -> tuple[FitPlot, list[Control], list[Notice]]:
    """With the page's controls and notices. `only` names the groups to draw."""
    fit, controls = scene.fit, list[Control]()
    scale = chosen_scale(scene, controls)
    overlays, notices = chosen_overlays(scene, scale, controls)
    sweep = sweep_of(scene, KEY, also=[result.fit for result in overlays.values()], only=only)
    plot = FitPlot(scene, sweep, scale, overlays)
    notices = [*sweep.notices, *notices, *scene.result.notices, *band_notices(scene), *_median_notice(plot)]
    # The window shows as many controls as fit in one row, so those that are most used come first.
    axes = [each for each in sweep.controls if isinstance(each, Choice) and each.key in ("along", "colour")]
    first = [] if fit.model.group_columns else axes
    rest = [each for each in sweep.controls if each not in first]
    return plot, [*first, *plot.controls, *rest, *controls], notices


def chosen_scale(scene: Scene, controls: list[Control]) -> Scale:
    scale = original_scale(scene.fit)
    if not scale.undo:
        return scale
    original = scene.toggle("original", f"Scale of {scale.title}", True, "Undo the response's transform.")
    controls.append(original)
    return scale if original.value else modelled_scale(scene.fit)


def reading_blocks(scene: Scene) -> list[Block]:
    parameters, pending = shown_parameters(scene)
    text = reading(scene.result, parameters)
    return [Paragraph("reading", "Provisional (≈). " * bool(pending) + text)] if text else []


def band_notices(scene: Scene) -> list[Notice]:
    reason = scene.result.no_bands_reason
    return [Notice("no-bands", reason)] if reason else []


def _widths(plot: FitPlot) -> list[Fact]:
    if plot.scene.fit.random:  # whose own statistics fill the line
        return []
    scale, sweep = plot.scale, plot.sweep
    where = AVERAGED if sweep.continuous else slice(None)
    over = "100 evenly spaced values of x" if sweep.continuous else "the levels"
    facts = []
    for kind, lower, upper in (
        ("Confidence", "lower", "upper"),
        ("Prediction", "predict_lower", "predict_upper"),
    ):
        with np.errstate(invalid="ignore"):
            widths = np.array(
                [(scale(getattr(c, upper)) - scale(getattr(c, lower)))[where] for c in plot.curves]
            )
        if not np.isnan(widths).all():
            facts.append(
                fact(
                    f"{kind} band width",
                    float(np.nanmean(widths)),
                    f"The band's average width over {over}.",
                    3,
                )
            )
    return facts


def _median_notice(plot: FitPlot) -> list[Notice]:
    fit, scale = plot.scene.fit, plot.scale
    if not scale.undo:
        return []
    message = f"On this scale the curve is the median of {quoted(scale.title)}, which lies below its mean."
    return [Notice("median", message, plot.scene.kind.remedies_for("median", fit), serious=False)]


VIEWS = (View("fit", "Fit", fit_page, in_report=always),)
