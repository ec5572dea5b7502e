"""The Fit tab: the rows, the fitted curve and its bands."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.document import model_reference
from engine.inference.new_weights import weight_rule
from engine.inference.prediction import Predictions, no_limits_reason
from engine.inference.replicates import summarize
from engine.inference.result import Result
from engine.lazy import lazy
from engine.models.fitted import mean_of
from engine.problems import Notice, Refusal
from engine.report.content import (
    Axis,
    Band,
    Block,
    Control,
    Fact,
    Facts,
    Figure,
    Layer,
    Line,
    Page,
    Paragraph,
    Points,
    Whiskers,
)
from engine.report.points import (
    dodge,
    excluded_rows,
    group_codes,
    partial_responses,
    row_places,
    row_points,
    used_rows,
)
from engine.report.prose.equation import centre
from engine.report.prose.reading import reading
from engine.report.scale import Scale, modelled_scale, original_scale
from engine.report.scene import Scene, View, always
from engine.report.sweep import AVERAGED, Sweep, sweep_of
from engine.report.tables import PROFILING, fact, key_facts, parameter_grid, shown_parameters
from engine.report.truth import truth_of
from engine.table.expressions import evaluate
from engine.table.table import Kind, Table
from engine.wording import percent, quoted

KEY = "fit"
MOST_REPLICATE_ROWS = 50_000
POINT_STYLES = (("rows", "Each row"), ("sd", "Mean ± SD"), ("sem", "Mean ± SEM"))


@dataclass(frozen=True, eq=False)
class _FitPlot:
    scene: Scene
    sweep: Sweep
    scale: Scale
    grid: Floats

    @lazy
    def weighted(self) -> Callable[[Table], Table] | None:
        """What gives each point of the curve the weight that a row would have there."""
        x = self.sweep.x
        return weight_rule(self.scene.fit, x.name) if x and self.sweep.continuous else None

    @property
    def x(self) -> Floats:
        if self.sweep.x is None:  # a constant, drawn across the rows
            return self.scene.fit.sample.rows[[0, -1]] + 1.0
        return self.sweep.places(self.grid)


def fit_page(scene: Scene) -> Page:
    fit, controls = scene.fit, list[Control]()
    scale = original_scale(fit)
    if scale.undo:
        original = scene.toggle("original", f"Scale of {scale.title}", True, "Undo the response's transform.")
        controls.append(original)
        scale = scale if original.value else modelled_scale(fit)
    overlays, notices = _overlays(scene, scale, controls)
    sweep = sweep_of(scene, KEY, also=[result.fit for result in overlays.values()])
    plot = _FitPlot(scene, sweep, scale, sweep.grid() if sweep.x else np.zeros(2))
    curves = [_curve(plot, group) for group in sweep.groups]
    points = _points(plot, controls)
    layers = [
        *_bands(plot, curves, controls),
        *points,
        *_means(plot, curves),
        *_others(plot, overlays),
    ]
    # In the title, since an exported figure has no caption to say so.
    title = f"{scale.title}, adjusted" if sweep.adjusted else scale.title
    y = Axis(title, _response_kind(scene), limits=_view_limits(layers))
    parameters, pending = shown_parameters(scene)
    provisional = bool(pending)
    blocks: tuple[Block, ...] = (
        Paragraph("equation", scene.kind.equation(fit), headline=True),
        Facts("statistics", "", (*key_facts(scene), *_widths(plot, curves))),
        Figure(KEY, "", sweep.axis(), y, tuple(layers), _caption(plot)),
        parameter_grid(scene),
        *(
            Paragraph("reading", "Provisional (≈). " * provisional + text)
            for text in [reading(scene.result, parameters)]
            if text
        ),
    )
    notices = [*sweep.notices, *notices, *scene.result.notices, *band_notices(scene), *_median_notice(plot)]
    if scene.result.region is not None and not scene.thorough:
        pending = PROFILING
    return Page(blocks, (*sweep.controls, *controls), tuple(notices), pending)


def band_notices(scene: Scene) -> list[Notice]:
    reason = scene.result.no_bands_reason
    return [Notice("no-bands", reason)] if reason else []


def _curve(plot: _FitPlot, group: str | None) -> Predictions:
    scene, sweep = plot.scene, plot.sweep
    table = sweep.table(plot.grid, group)
    curve = scene.result.predictions(plot.weighted(table) if plot.weighted else table, scene.thorough)
    if not sweep.levels or sweep.adjusted:
        return curve
    known = mean_of(scene.fit).surface.estimable(table)  # an empty cell of an interaction has no mean
    return Predictions(*(np.where(known, values, np.nan) for values in vars(curve).values()))


def _response_kind(scene: Scene) -> Kind:
    name, table = scene.fit.sample.response.name, scene.fit.sample.table
    return "date" if name in table and table[name].kind == "date" else "number"


def _bands(plot: _FitPlot, curves: list[Predictions], controls: list[Control]) -> list[Layer]:
    scene, sweep, scale = plot.scene, plot.sweep, plot.scale
    level = percent(scene.model.level)
    kinds = [("confidence", True, "lower", "upper", "Where the true mean lies, point by point.")]
    if not no_limits_reason(scene.fit):
        kinds.insert(
            0,
            (
                "prediction",
                len(curves) <= 2,
                "predict_lower",
                "predict_upper",
                "Where one new observation will fall.",
            ),
        )
    layers: list[Layer] = []
    toggles = []
    for kind, default, lower, upper, meaning in kinds:
        toggles.append(toggle := scene.toggle(f"{kind}_band", f"{kind.capitalize()} band", default, meaning))
        label, faint = f"{level} {kind}" if len(curves) == 1 else "", kind == "prediction"
        for colour, curve in enumerate(curves if toggle.value else ()):
            ends = scale(getattr(curve, lower)), scale(getattr(curve, upper))
            if sweep.levels:
                x = plot.x + dodge(sweep, colour)
                layers.append(
                    Whiskers(
                        kind,
                        x + 0.04 * faint,
                        *ends,
                        f"{level} {kind}",
                        "muted" if faint else "ink",
                        series=sweep.series(colour),
                    )
                )
            else:
                layers.append(Band(kind, plot.x, *ends, label, colour, faint, series=sweep.series(colour)))
    controls += reversed(toggles)
    return layers


def _means(plot: _FitPlot, curves: list[Predictions]) -> list[Layer]:
    sweep, scale = plot.sweep, plot.scale
    label = "Fitted median" if scale.undo else f"Fitted {centre(plot.scene.fit)}" if sweep.levels else "Fit"
    if sweep.levels:
        return [
            Points(
                "fit",
                plot.x + dodge(sweep, index),
                scale(curve.fit),
                None,
                label,
                "ink",
                series=sweep.series(index),
            )
            for index, curve in enumerate(curves)
        ]
    return [
        Line(
            "fit",
            plot.x,
            scale(curve.fit),
            sweep.group_label(colour) or label,
            colour,
            series=sweep.series(colour),
        )
        for colour, curve in enumerate(curves)
    ]


def _points(plot: _FitPlot, controls: list[Control]) -> list[Layer]:
    scene, sweep = plot.scene, plot.sweep
    rows = used_rows(scene.fit)
    y = plot.scale(partial_responses(scene.fit, sweep, rows))
    layers: list[Layer] = [*row_points(sweep, rows, y)]
    if sweep.continuous and len(y) <= MOST_REPLICATE_ROWS:
        x, codes = row_places(sweep, rows), group_codes(sweep, rows)
        groups = [summarize(x[codes == code], y[codes == code]) for code in range(len(sweep.groups))]
        if 1.5 * sum(len(group.x) for group in groups) <= len(y):
            controls.append(
                style := scene.choice("points", "Points", POINT_STYLES, tooltip="How to draw replicates.")
            )
            layers = layers if style.value == "rows" else []
            for colour, group in enumerate(() if layers else groups):
                bar, label = (
                    getattr(group, style.value),
                    sweep.group_label(colour) or dict(POINT_STYLES)[style.value],
                )
                layers += [
                    Whiskers(
                        "error-bars",
                        group.x,
                        group.mean - bar,
                        group.mean + bar,
                        "",
                        colour,
                        series=sweep.series(colour),
                    ),
                    Points("rows", group.x, group.mean, None, label, colour, series=sweep.series(colour)),
                ]
    if excluded := excluded_rows(scene):
        y = plot.scale(partial_responses(scene.fit, sweep, excluded))
        layers.append(
            Points(
                "excluded",
                row_places(sweep, excluded),
                y,
                excluded.positions,
                "Excluded",
                "muted",
                hollow=True,
            )
        )
    return layers


def _overlays(scene: Scene, scale: Scale, controls: list[Control]) -> tuple[dict[str, Result], list[Notice]]:
    overlays, notices = {}, []
    for analysis in scene.others:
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


def _others(plot: _FitPlot, overlays: dict[str, Result]) -> list[Layer]:
    """Other models and the truth, on the same sweep."""
    sweep, layers = plot.sweep, list[Layer]()
    truth = truth_of(plot.scene)
    for index, group in enumerate(sweep.groups):
        table, x = sweep.table(plot.grid, group), plot.x + dodge(sweep, index)
        for colour, (name, result) in enumerate(overlays.items(), len(sweep.groups)):
            mean, scale = mean_of(result.fit), original_scale(result.fit)
            with suppress(Refusal), np.errstate(all="ignore"):  # it may never have seen this level
                y = mean.link.mean(mean.surface.predictor(table))
                layers.append(
                    Line(
                        model_reference(name),
                        x,
                        scale(y) if scale.node == plot.scale.node else y,
                        name,
                        colour,
                        series=sweep.series(index),
                    )
                )
        if truth and plot.scale.node == original_scale(plot.scene.fit).node:
            layers.append(
                Line(
                    "truth",
                    x,
                    evaluate(truth[1], table),
                    "True relationship",
                    "ink",
                    "dashed",
                    series=sweep.series(index),
                )
            )
    return layers


def _view_limits(layers: list[Layer]) -> tuple[float, float] | None:
    """A band or curve that runs off to a pole must not flatten the rows."""
    rows = [layer.y for layer in layers if isinstance(layer, Points) and np.isfinite(layer.y).any()]
    curves = [layer.y for layer in layers if isinstance(layer, Line)]
    curves += [
        end for layer in layers if isinstance(layer, Band | Whiskers) for end in (layer.lower, layer.upper)
    ]
    if not rows:
        return None
    low, high = min(float(np.nanmin(y)) for y in rows), max(float(np.nanmax(y)) for y in rows)
    span = high - low
    wild = any(((y < low - 2 * span) | (y > high + 2 * span)).any() for y in curves)
    return (low - 0.25 * span, high + 0.25 * span) if wild and 0 < span < np.inf else None


def _widths(plot: _FitPlot, curves: list[Predictions]) -> list[Fact]:
    scale, sweep = plot.scale, plot.sweep
    where = AVERAGED if sweep.continuous else slice(None)
    over = "100 evenly spaced values of x" if sweep.continuous else "the levels"
    facts = []
    for kind, lower, upper in (
        ("Confidence", "lower", "upper"),
        ("Prediction", "predict_lower", "predict_upper"),
    ):
        with np.errstate(invalid="ignore"):
            widths = np.array([(scale(getattr(c, upper)) - scale(getattr(c, lower)))[where] for c in curves])
        if not np.isnan(widths).all():
            facts.append(
                fact(f"{kind} width", float(np.nanmean(widths)), f"The band's average width over {over}.", 3)
            )
    return facts


def _caption(plot: _FitPlot) -> str:
    fit, sweep = plot.scene.fit, plot.sweep
    sentences = [sweep.held_sentence()]
    if sweep.adjusted:
        sentences.append("Points are partial residuals: each row moved to these values.")
    if len(sweep.groups) > 1 and not sweep.levels:
        sentences.append(f"Bands are {percent(fit.model.level)} intervals.")
    if weights := [] if no_limits_reason(fit) else fit.model.weight_columns:
        typical = " and ".join(
            f"the {name} that it would have there"
            if plot.weighted and name == fit.model.weights
            else f"{name} = {sweep.held[name].text(0)}"
            for name in weights
        )
        sentences.append(f"The prediction band is for a row with {typical}.")
    return " ".join(filter(None, sentences))


def _median_notice(plot: _FitPlot) -> list[Notice]:
    fit, scale = plot.scene.fit, plot.scale
    if not scale.undo:
        return []
    message = f"On this scale the curve is the median of {quoted(scale.title)}, which lies below its mean."
    return [Notice("median", message, plot.scene.kind.remedies_for("median", fit), serious=False)]


VIEWS = (View("fit", "Fit", fit_page, in_report=always),)
