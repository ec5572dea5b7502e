"""The figure of a fit: rows, fitted curves or means, their intervals, and a caption that says which."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Floats
from engine.inference.new_weights import weight_rule
from engine.inference.prediction import Predictions, constant_predictions, no_limits_reason
from engine.inference.result import Result
from engine.lazy import lazy
from engine.models.fitted import Fit, mean_of
from engine.report.arrows import CAPTION
from engine.report.content import (
    Band,
    Boxes,
    Choice,
    Control,
    Figure,
    Layer,
    Line,
    Points,
    Toggle,
    Violins,
    Whiskers,
)
from engine.report.grouping import is_binary
from engine.report.overlays import overlay_lines
from engine.report.point_styles import MEAN_SIZE, MEANS, style_choice, styled_rows
from engine.report.points import (
    PlottedRows,
    dodge,
    excluded_points,
    excluded_rows,
    group_codes,
    held_caption,
    partial_responses,
    response_axis,
    row_places,
    slot_width,
    used_rows,
    with_curves,
)
from engine.report.prose.equation import centre
from engine.report.scale import Scale
from engine.report.scene import Scene
from engine.report.subject_lines import lines_choice, subject_lines
from engine.report.sweep import Sweep
from engine.table.table import Table
from engine.wording import percent

MOST_BANDS = 3  # curves whose confidence bands can be told apart
VACUOUS = 1e-8  # a limit this much nearer than the other to the end of the mean's range excludes nothing
LIMITS = {"confidence": ("lower", "upper"), "prediction": ("predict_lower", "predict_upper")}
Part = tuple[list[Layer], str]  # layers, and what the caption says of them


@dataclass(frozen=True, eq=False)
class FitPlot:
    scene: Scene
    sweep: Sweep
    scale: Scale
    overlays: Mapping[str, Result] = field(default_factory=dict)
    banded: bool = True  # False offers no bands

    def figure(self, key: str) -> Figure:
        scene, sweep = self.scene, self.sweep
        rows, subjects, fit = self._rows(), self._subjects(), self._fit()
        bars = scene.kind.error_bars(scene.fit, self)
        bands = {kind: self._intervals(kind) for kind, toggle in self._band_toggles.items() if toggle.value}
        layers = [
            *(layer for band, _ in reversed(bands.values()) for layer in band),
            *subjects[0],
            *bars[0],
            *rows[0],
            *self._excluded(),
            *fit[0],
            *overlay_lines(scene, sweep, self.scale, self.overlays, self._grid, self._x),
        ]
        y = response_axis(scene.fit, sweep, self.scale)
        y = replace(y, limits=y.limits or _view_limits(layers))
        of_fit = " ".join(text for _, text in (fit, *bands.values()) if text)
        caption = " ".join(
            filter(None, (rows[1], bars[1], subjects[1], of_fit, held_caption(scene.fit, sweep)))
        )
        return Figure(key, "", sweep.axis(), y, tuple(layers), caption, in_legend=of_fit * self._is_plain)

    @property
    def _is_plain(self) -> bool:
        """Whether there is one curve, of which the legend says all that the caption would."""
        qualified = self._for_weights() or self.scene.fit.separated or self._flat
        return not (self.sweep.levels or self.sweep.colour or qualified)

    @lazy
    def curves(self) -> list[Predictions]:
        return [self._curve(group) for group in self.sweep.groups]

    # Controls

    @property
    def controls(self) -> list[Control]:
        controls = (self._style_choice, self._lines_choice, self._fit_toggle, *self._band_toggles.values())
        return [control for control in controls if control]

    @lazy
    def _style_choice(self) -> Choice | None:
        return style_choice(self.scene, self.sweep, self._used)

    @lazy
    def _lines_choice(self) -> Choice | None:
        return lines_choice(self.scene, self.sweep)

    @property
    def _style(self) -> str:
        return self._style_choice.value if self._style_choice else "rows"

    @lazy
    def _fit_toggle(self) -> Toggle | None:
        """Beside the rows' own means, the fitted ones would often only repeat them."""
        if not self.sweep.levels or self._style == "rows":
            return None
        label, tooltip = f"Fitted {self._centre}", "What the model estimates at each level."
        return self.scene.toggle("fitted_means", label, self._style not in MEANS, tooltip)

    @property
    def _shows_fit(self) -> bool:
        return self._fit_toggle is None or self._fit_toggle.value

    @lazy
    def _band_toggles(self) -> dict[str, Toggle]:
        if not self._shows_fit or not self.banded:
            return {}
        levels, n_curves = bool(self.sweep.levels), len(self.sweep.groups)
        clear = n_curves <= MOST_BANDS and self._style == "rows"  # of other bands, and of error bars
        kinds = {"confidence": (levels or clear, f"Where the true {self._centre} lies.")}
        if not no_limits_reason(self.scene.fit):
            alone = clear and not levels and n_curves == 1 and not self.scene.fit.random
            whose = " of a new subject" * bool(self.scene.fit.random)
            kinds["prediction"] = alone, f"Where one new observation{whose} will fall."
        shape = "interval" if levels else "band"
        return {
            kind: self.scene.toggle(f"{kind}_band", f"{kind.capitalize()} {shape}", default, meaning)
            for kind, (default, meaning) in kinds.items()
        }

    @property
    def shows_bands(self) -> bool:
        return any(toggle.value for toggle in self._band_toggles.values())

    # What is computed

    @lazy
    def _used(self) -> PlottedRows:
        return with_curves(self.sweep, used_rows(self.scene.fit))

    @lazy
    def _flat(self) -> dict[str | None, Fit]:
        """The fits of the groups that are drawn as their means. Censored values have no plain mean."""
        fit, colour = self.scene.fit, self.sweep.colour
        levels = colour.levels if colour and colour.name in fit.model.group_columns else ()
        flat = (part for part in fit.parts if part.verdict == "flat" and part.level in levels)
        return {part.level: part.fit for part in flat if part.fit and not part.fit.sample.n_censored}

    @lazy
    def _grid(self) -> Floats:
        return self.sweep.grid() if self.sweep.x else np.zeros(2)

    @lazy
    def _x(self) -> Floats:
        if self.sweep.x is None:  # a constant, drawn across the rows
            return self.scene.fit.sample.rows[[0, -1]] + 1.0
        return self.sweep.places(self._grid)

    @lazy
    def _centre(self) -> str:
        fit = self.scene.fit
        if mean_of(fit).family.proportions:
            return "probability" if is_binary(fit.sample.y) else "proportion"
        return "median" if self.scale.undo else centre(fit)

    @lazy
    def _weighted(self) -> Callable[[Table], Table] | None:
        """What gives each point of the curve the weight that a row would have there."""
        x = self.sweep.x
        return weight_rule(self.scene.fit, x.name) if x and self.sweep.continuous else None

    def _curve(self, group: str | None) -> Predictions:
        scene, sweep = self.scene, self.sweep
        table, mean = sweep.table(self._grid, group), mean_of(scene.fit)
        if group in self._flat:
            return constant_predictions(self._flat[group], table.n_rows, scene.model.level)
        thorough = scene.thorough and (self.shows_bands or not scene.fit.parts)
        curve = scene.result.predictions(self._weighted(table) if self._weighted else table, thorough)
        if scene.fit.separated:
            curve = _without_vacuous_limits(curve, mean.family.proportions)
        if not sweep.levels or sweep.adjusted:
            return curve
        known = mean.surface.estimable(table)  # an empty cell of an interaction has no mean
        return Predictions(*(np.where(known, values, np.nan) for values in vars(curve).values()))

    def _fit_places(self, index: int) -> Floats:
        """Beside boxes and error bars, whose own whiskers would be taken for the fit's."""
        beside = bool(self.sweep.levels) and self._style in ("box", *MEANS)
        return self._x + dodge(self.sweep, index) + 0.42 * slot_width(self.sweep) * beside

    # Layers

    def _rows(self) -> Part:
        rows = self._used
        y = self.scale(partial_responses(self.scene.fit, self.sweep, rows))
        layers, sentence = styled_rows(self.scene, self.sweep, rows, y, self._style)
        return rows.marked(layers, self.scale), sentence if rows.sides is None else CAPTION

    def _subjects(self) -> Part:
        group = self._lines_choice and self._lines_choice.value
        return subject_lines(self.scene.fit, group, self.sweep, self.scale) if group else ([], "")

    def _excluded(self) -> list[Layer]:
        if not (rows := excluded_rows(self.scene)):
            return []
        rows = with_curves(self.sweep, rows)
        y = self.scale(partial_responses(self.scene.fit, self.sweep, rows))
        x, codes = row_places(self.sweep, rows), group_codes(self.sweep, rows)
        every, layers = excluded_points(rows, x, y), list[Layer]()
        for code in np.unique(codes):  # each goes with its group, into its panel or out of sight
            mine, series = codes == code, self.sweep.series(code) if code >= 0 else ""
            layers.append(replace(every, x=x[mine], y=y[mine], rows=rows.positions[mine], series=series))
        return rows.marked(layers, self.scale)

    def _fit(self) -> Part:
        if not self._shows_fit:
            return [], ""
        sweep, layers, hollow = self.sweep, list[Layer](), self._style in MEANS
        for index, curve in enumerate(self.curves):
            x, y = self._fit_places(index), self.scale(curve.fit)
            colour, series, label = sweep.colour_of(index), sweep.series(index), sweep.group_label(index)
            if sweep.levels:
                layers.append(Points("fit", x, y, None, label, colour, hollow, size=MEAN_SIZE, series=series))
            else:
                label = label or ("Fitted median" if self._centre == "median" else "Fit")
                layers.append(Line("fit", x, y, label, colour, series=series))
        mixed = bool(self.scene.fit.random)
        what = f"the fitted {self._centre}{' of the population (random effects at zero)' * mixed}"
        if sweep.levels:
            return layers, f"{'Open' if hollow else 'Large'} symbols show {what}."
        lines = f"{'thick ' * mixed}line"
        sentence = (
            f"{lines.capitalize()}s show {what}." if len(sweep.groups) > 1 else f"The {lines} shows {what}."
        )
        return layers, sentence + " A flat group is drawn as its mean." * bool(self._flat)

    def _intervals(self, kind: str) -> Part:
        sweep, layers, outer = self.sweep, list[Layer](), kind == "prediction"
        name, drawn = f"{percent(self.scene.model.level)} {kind}", []
        for index, curve in enumerate(self.curves):
            lower, upper = (self.scale(getattr(curve, end)) for end in LIMITS[kind])
            x, colour, series = self._fit_places(index), sweep.colour_of(index), sweep.series(index)
            drawn.append(~np.isnan(lower) & ~np.isnan(upper))
            if not drawn[-1].any():
                continue
            if not sweep.levels:
                label = "" if sweep.colour else name
                layers.append(Band(kind, x, lower, upper, label, colour, outer, series=series))
            elif outer:
                layers.append(Whiskers(kind, x, lower, upper, name, "muted", caps=False, series=series))
            else:
                layers.append(Whiskers(kind, x, lower, upper, "", colour, series=series))
        sentences = [self._interval_sentence(name, outer)] if layers else []
        if self.scene.fit.separated and not outer and not np.all(drawn):
            sentences.append("No interval is drawn where an estimate is infinite (separation).")
        return layers, " ".join(sentences)

    def _interval_sentence(self, name: str, outer: bool) -> str:
        if self.sweep.levels:
            subject = "Grey bars are" if outer else "Their bars are"
            return f"{subject} {name} intervals{self._for_weights() * outer}."
        band, name = ("pale band", name) if outer else ("band", f"pointwise {name}")
        if len(self.sweep.groups) > 1:
            return f"{band.capitalize()}s are {name} intervals{self._for_weights() * outer}."
        return f"The {band} is the {name} interval{self._for_weights() * outer}."

    def _for_weights(self) -> str:
        model = self.scene.model
        weights = [
            f"the {name} that it would have there"
            if self._weighted and name == model.weights
            else f"{name} = {self.sweep.held[name].text(0)}"
            for name in model.weight_columns
        ]
        subject = ", for a new subject" * bool(self.scene.fit.random)
        return subject + (f", for a row with {' and '.join(weights)}" if weights else "")


def _without_vacuous_limits(curve: Predictions, proportions: bool) -> Predictions:
    """The limits about an infinite estimate cover the whole range, and would be drawn as a slab."""
    vacuous = ~(curve.lower > VACUOUS * curve.upper)
    if proportions:
        vacuous |= ~(1 - curve.upper > VACUOUS * (1 - curve.lower))
    ends = (end for pair in LIMITS.values() for end in pair)
    return replace(curve, **{end: np.where(vacuous, np.nan, getattr(curve, end)) for end in ends})


def _view_limits(layers: list[Layer]) -> tuple[float, float] | None:
    """A band or curve that runs off to a pole must not flatten the rows."""
    rows = [layer.y for layer in layers if isinstance(layer, Points | Violins)]
    spreads = (each for each in layers if isinstance(each, Boxes | Whiskers) and each.id not in LIMITS)
    rows += [end for layer in spreads for end in (layer.lower, layer.upper)]
    rows = [y for y in rows if np.isfinite(y).any()]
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
