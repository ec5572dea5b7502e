"""A forest plot of the coefficients of this model, or of those side by side."""

from collections.abc import Sequence

import numpy as np

from engine.document import model_reference
from engine.models.fitted import design_of
from engine.problems import Notice
from engine.report.coefficients import REFERENCE, Coefficient, coefficient_rows
from engine.report.content import Axis, Figure, Layer, Page, Paragraph, Points, Rule, Toggle, Whiskers
from engine.report.paper_table import ReportedModel, method_notes
from engine.report.scene import Scene, View, has_terms, reports_several
from engine.report.views.paper_tables import models_beside, pending_of
from engine.wording import percent, quoted

MOST_ROWS = 60
SPREAD = 0.66  # of the distance between rows, which the models of one row share


def forest_page(scene: Scene) -> Page:
    own, controls, notices = ReportedModel.of(scene), list[Toggle](), list[Notice]()
    models = [own]
    if scene.others:
        controls.append(scene.toggle("forest.beside", "Models side by side", reports_several(scene)))
    if controls and controls[0].value:
        scenes, ticks, notices = models_beside(scene)
        controls += ticks
        models = []
        for model in map(ReportedModel.of, scenes):
            if has_terms(model.scene.fit) and model.measure == own.measure:
                models.append(model)
            else:
                message = (
                    f"{quoted(model.name)} is not drawn: its estimates or intervals are of another kind."
                )
                notices.append(Notice("other-scale", message, serious=False))
    rows = coefficient_rows([model.scene.fit for model in models], intercepts=False)
    if len(rows) > MOST_ROWS:
        refusal = f"A forest plot holds at most {MOST_ROWS} rows, and this one would have {len(rows):,}."
        return Page((Paragraph("problem", refusal),), tuple(controls))
    return Page((_forest(models, rows),), tuple(controls), tuple(notices), pending_of(models))


def _forest(models: Sequence[ReportedModel], rows: Sequence[Coefficient]) -> Figure:
    ratio, null = models[0].ratio, models[0].null
    layers: list[Layer] = [Rule("null", "x", null)]
    for place in range(len(models)):
        layers += _layers(models, place, rows)
    references = [index for index, row in enumerate(rows) if set(row.indexes.values()) == {REFERENCE}]
    if references:
        at = -np.array(references, float)
        layers.append(Points("reference", np.full(len(at), null), at, colour="muted", hollow=True))
    ticks = tuple((-float(index), _label(row, index in references)) for index, row in enumerate(rows))
    caption = [
        f"Points are estimates, and bars are {percent(models[0].scene.model.level)} confidence intervals.",
        f"The dashed line marks no effect{', and open points reference levels' * bool(references)}.",
        *method_notes(models),
    ]
    return Figure(
        "forest",
        "",
        Axis(models[0].measure, log=bool(ratio)),
        Axis("", "category", ticks[::-1], minimum=0.4 - len(rows), maximum=0.6),
        tuple(layers),
        " ".join(caption),
    )


def _label(row: Coefficient, reference: bool) -> str:
    return f"{row.group}: {row.label}{' (reference)' * reference}" if row.group else row.label


def _layers(models: Sequence[ReportedModel], place: int, rows: Sequence[Coefficient]) -> list[Layer]:
    model, several = models[place], len(models) > 1
    drawn = {
        position: row
        for position, row in enumerate(rows)
        if place in row.indexes and set(row.indexes.values()) != {REFERENCE}
    }
    indexes = np.array([row.indexes[place] for row in drawn.values()], int)
    # The models that have a row are centred on it, in their order from the top.
    offsets = [list(row.indexes).index(place) - (len(row.indexes) - 1) / 2 for row in drawn.values()]
    y = -np.array(list(drawn), float) - np.array(offsets) * SPREAD / len(models)
    own, found = indexes != REFERENCE, model.parameters
    estimate, lower, upper = (part[indexes[own]] for part in (found.estimate, found.lower, found.upper))
    series, label = model_reference(model.name) * several, model.name * several
    colour = place if several else "ink"
    layers: list[Layer] = [
        Whiskers(
            "intervals", y[own], lower, upper, colour=colour, horizontal=True, caps=False, series=series
        ),
        Points("estimates", estimate, y[own], label=label, colour=colour, size=6, series=series),
    ]
    if not own.all():  # a reference level of this model, and not of all
        null = np.full(np.count_nonzero(~own), model.null)
        layers.append(Points("reference", null, y[~own], colour=colour, hollow=True, series=series))
    return layers


def _has_several_effects(scene: Scene) -> bool:
    regressors = design_of(scene.fit).layout.regressors
    n_effects = sum(bool(each.term) for each in regressors) * len(scene.fit.formula_starts)
    return n_effects > 1 or bool(scene.others)


VIEWS = (
    View(
        "summary.forest",
        "Forest plot",
        forest_page,
        has_terms,
        reports_several,
        of_all_models=True,
        suits=_has_several_effects,
    ),
)
