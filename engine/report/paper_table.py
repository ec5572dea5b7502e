"""The table that a journal wants: estimate (CI) and p of one or more models, with a foot and a note."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.inference.nesting import unlike_reason
from engine.inference.parameters import Parameters
from engine.inference.standardized import scales_response, standardized
from engine.inference.statistics import explained, is_least_squares
from engine.models.criteria import criteria
from engine.models.fitted import mean_of
from engine.report.coefficients import REFERENCE, as_reported, coefficient_rows, plural_of, ratio_name
from engine.report.content import Cell, Fact, Grid, Heading
from engine.report.facts import ADJUSTED, area_facts, pseudo_r2_facts, variance_facts
from engine.report.key_facts import criterion_fact, event_facts, r2_digits, r2_fact
from engine.report.prose.dates import origin_sentence
from engine.report.prose.methods import interval_method, robust_name
from engine.report.runaway import part_cell
from engine.report.scene import Scene
from engine.report.tables import UNTESTED, digits_for, fact, parameter_grid, provisional, shown_parameters
from engine.report.truth import true_values
from engine.wording import fixed, listing, percent

BLANK = Cell("")
PER_UNIT = "For one unit more of a number, or against the reference level of a category."
PER_UNIT_NOTE = "Each variable is adjusted for any others in its model, and numeric ones are per unit."


@dataclass(frozen=True, eq=False)
class ReportedModel:
    """A model's estimates on the scale on which it is reported."""

    scene: Scene
    parameters: Parameters
    pending: str
    ratio: str
    standardized: Floats | None = None

    @staticmethod
    def of(scene: Scene, with_standardized: bool = False) -> "ReportedModel":
        fit, (parameters, pending) = scene.fit, shown_parameters(scene)
        ratio, scaled = ratio_name(fit), standardized(fit) if with_standardized and fit.design else None
        if ratio and scaled is not None:
            with np.errstate(over="ignore"):
                scaled = np.exp(scaled)
        return ReportedModel(scene, as_reported(fit, parameters), pending, ratio, scaled)

    @property
    def name(self) -> str:
        return self.scene.analysis.name

    @property
    def null(self) -> float:
        """The value of no effect."""
        return 1.0 if self.ratio else 0.0

    @property
    def measure(self) -> str:
        return f"{self.ratio or 'Estimate'} ({percent(self.scene.model.level)} CI)"


def estimates_table(scene: Scene) -> Grid:
    """For the Fit tab: odds, risk or rate ratios, unless there are true coefficients to set beside."""
    if ratio_name(scene.fit) and mean_of(scene.fit).family.discrete and true_values(scene) is None:
        return brief_table(scene, "estimates")
    return parameter_grid(scene)


def brief_table(scene: Scene, id: str, title: str = "") -> Grid:
    """Of one model, without a foot."""
    models = [ReportedModel.of(scene)]
    caption = " ".join([*_coding_notes(models), *_absence_notes(models)])
    return Grid(id, title, _headings(models), tuple(_body(models)), caption)


def paper_table(id: str, models: Sequence[ReportedModel]) -> Grid:
    foot, responses = _foot(models), _names_by(models, _outcome)
    ratios = {model.ratio for model in models}
    measures = len(ratios) == 1 and plural_of(models[0].ratio)
    title = f"{measures or 'Estimates'} for {listing(list(responses))}"
    return Grid(id, title, _headings(models), (*_body(models), *foot), _note(models), len(foot))


def _outcome(model: ReportedModel) -> str:
    response, categories = model.scene.fit.sample.response, model.scene.fit.categories
    return categories.name if categories else response.event or response.title


def _headings(models: Sequence[ReportedModel]) -> tuple[Heading, ...]:
    headings = [Heading("Variable" if any(model.scene.fit.design for model in models) else "Parameter")]
    for model in models:
        spanner, method = model.name * (len(models) > 1), interval_method(model.scene.result)
        meaning = f"{PER_UNIT} " * bool(model.scene.fit.design)
        headings.append(Heading(model.measure, f"{meaning}Confidence interval: {method}.", spanner))
        headings.append(Heading("p", "Two-sided, by the same method as the interval.", spanner))
        if model.standardized is not None:
            headings.append(Heading("Standardized", _standardized_note(model), spanner))
    return tuple(headings)


def _body(models: Sequence[ReportedModel]) -> list[tuple[Cell, ...]]:
    rows: list[tuple[Cell, ...]] = []
    group = ""
    for row in coefficient_rows([model.scene.fit for model in models]):
        cells = [cell for place, model in enumerate(models) for cell in _cells(model, row.indexes.get(place))]
        if row.group and row.group != group:
            rows.append((Cell(row.group, role="group"), *[BLANK] * len(cells)))
        group = row.group
        rows.append((Cell(row.label, role="member" if group else ""), *cells))
    return rows


def _filled(model: ReportedModel, first: Cell) -> list[Cell]:
    return [first, *[BLANK] * (1 + (model.standardized is not None))]


def _cells(model: ReportedModel, index: int | None) -> list[Cell]:
    if index is None:
        return _filled(model, BLANK)
    if index == REFERENCE:
        return _filled(model, Cell("Reference", tooltip="The other levels are compared with this one."))
    parameters, remark = model.parameters, model.scene.fit.estimates.remarks.get(index)
    estimate, lower, upper = parameters.estimate[index], parameters.lower[index], parameters.upper[index]
    reason = f"{parameters.name[index]}: {remark}." if remark else ""
    if bound := part_cell(model.scene.fit, parameters, index):
        interval = bound
    elif np.isnan(lower) and np.isnan(upper):
        interval = Cell.of(estimate, 3, reason)
    else:
        digits = digits_for(estimate, (float(upper) - float(lower)) / 2, least=3)
        interval = Cell.of_interval(np.array([estimate, lower, upper]), digits, model.null, reason)
    p = Cell.absent(reason or UNTESTED) if np.isnan(parameters.p[index]) else Cell.of_p(parameters.p[index])
    if model.pending:
        interval, p = provisional([interval, p])
    if model.standardized is None:
        return [interval, p]
    scaled = model.standardized[index]
    return [interval, p, BLANK if np.isnan(scaled) else Cell.of(scaled, 3)]


def _statistics(scene: Scene) -> list[Fact]:
    fit = scene.fit
    facts = [fact("n", fit.sample.n, "The observations used."), *event_facts(fit)]
    if is_least_squares(fit):
        shares = explained(fit, scene.result.uncertainty)
        facts += [r2_fact(fit, shares.r2), fact("Adjusted R²", shares.adj_r2, ADJUSTED, r2_digits(shares.r2))]
    facts += [*pseudo_r2_facts(scene), *area_facts(scene), *variance_facts(fit), *scene.kind.key_facts(fit)]
    if np.isfinite(aic := criteria(fit).aic):
        facts.append(replace(criterion_fact(fit, "AIC"), cell=Cell(fixed(aic, 1), aic)))
    return facts


def _foot(models: Sequence[ReportedModel]) -> list[tuple[Cell, ...]]:
    found = [{each.label: each for each in _statistics(model.scene)} for model in models]
    return [
        (
            Cell(label, tooltip=any_fact.tooltip),
            *(
                cell
                for model, facts in zip(models, found, strict=True)
                for cell in _filled(model, facts[label].cell if label in facts else BLANK)
            ),
        )
        for label, any_fact in {label: each for facts in found for label, each in facts.items()}.items()
    ]


def _names_by(models: Iterable[ReportedModel], text: Callable[[ReportedModel], str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for model in models:
        names.setdefault(text(model), []).append(model.name)
    return names


def sentences_of(models: Sequence[ReportedModel], sentence: Callable[[ReportedModel], str]) -> list[str]:
    """Each once, and with the models' names unless it holds for all."""
    names = _names_by(models, sentence)
    return [
        text if len(names) == 1 else f"{text.removesuffix('.')} ({listing(those, len(those))})."
        for text, those in names.items()
        if text
    ]


def method_notes(models: Sequence[ReportedModel]) -> list[str]:
    def intervals(model: ReportedModel) -> str:
        spec = model.scene.model
        robust = f", with robust standard errors ({robust_name(spec)})" * spec.robust
        method = "provisional, by Wald's method" if model.pending else interval_method(model.scene.result)
        return f"CI, confidence interval ({method}{robust})."

    several = len(_names_by(models, _outcome)) > 1
    return [
        *sentences_of(models, lambda model: f"Response: {_outcome(model)}." * several),
        *sentences_of(models, lambda model: f"{model.scene.kind.describe(model.scene.fit)}."),
        *sentences_of(models, intervals),
    ]


def _note(models: Sequence[ReportedModel]) -> str:
    def offset(model: ReportedModel) -> str:
        design = model.scene.fit.design
        return f"Offset: {design.model.offset}." if design and design.model.offset else ""

    def weights(model: ReportedModel) -> str:
        names = filter(None, [model.scene.model.weights, model.scene.model.x_weighting])
        return f"Weighted by {by}." if (by := " and ".join(names)) else ""

    def adjusted(model: ReportedModel) -> str:
        return PER_UNIT_NOTE * bool(model.scene.fit.design)

    fits = [model.scene.fit for model in models if model.scene.fit.likelihood.maximum is not None]
    unlike = any(unlike_reason(fits[0], fit) for fit in fits[1:])
    notes = [
        *method_notes(models),
        *sentences_of(models, offset),
        *sentences_of(models, weights),
        *sentences_of(models, adjusted),
        *_coding_notes(models),
        *sentences_of(models, _standardized_note),
        *_absence_notes(models),
        *["The models differ in their rows or responses, so their AICs cannot be compared."] * unlike,
    ]
    return " ".join(notes)


def _standardized_note(model: ReportedModel) -> str:
    if model.standardized is None:
        return ""
    response = " and the response" * scales_response(model.scene.fit)
    return f"Standardized: with the numeric predictors{response} as z-scores."


def _coding_notes(models: Sequence[ReportedModel]) -> list[str]:
    def coding(model: ReportedModel) -> str:
        if (design := model.scene.fit.design) is None:
            return ""
        layout, notes = design.layout, []
        if any(len(term) > 1 for term in layout.terms.terms):
            notes.append("A variable in an interaction is shown at the others' reference level or zero.")
            notes += ["An interaction (×) is a ratio of ratios."] * bool(model.ratio)
        if model.ratio and layout.factors and not layout.terms.intercept:
            notes.append("With no intercept, a category without a reference level has values, not ratios.")
        return " ".join(notes)

    dated = sentences_of(models, lambda model: origin_sentence(model.scene.fit))
    return [*sentences_of(models, coding), *dated]


def _absence_notes(models: Sequence[ReportedModel]) -> list[str]:
    def remarks(model: ReportedModel) -> str:
        estimates, names = model.scene.fit.estimates, dict[str, list[str]]()
        for index, remark in estimates.remarks.items():
            names.setdefault(remark, []).append(estimates.names[index])
        return " ".join(f"{listing(those)}: {remark}." for remark, those in names.items())

    return sentences_of(models, remarks)
