"""Predictions and fitted values as table columns, for pages and exports alike."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.tree import names_in
from engine.inference.means.grid import categories_of
from engine.inference.prediction import Predictions, extrapolated, level_predictions, no_limits_reason
from engine.models.fitted import mean_of
from engine.models.groups import MAX_GROUPS
from engine.problems import Notice, Refusal
from engine.report.points import placeable_rows
from engine.report.scale import original_scale
from engine.report.scene import Scene
from engine.table.categories import as_category, codes_among
from engine.table.table import Column, Table
from engine.wording import percent

STATUSES = ("used", "excluded", "filtered out", "left out")


def needed_columns(scene: Scene) -> tuple[str, ...]:
    fit = scene.fit
    read = (name for name in mean_of(fit).surface.columns if name not in fit.sample.response.added_columns)
    return (*read, *fit.model.weight_columns)


def subject_columns(scene: Scene) -> list[str]:
    """The further columns that a mixed model reads for a known subject, and does without for a new one."""
    fit, needed = scene.fit, needed_columns(scene)
    terms = (
        term for each in (fit.design.model.random_terms if fit.design else ()) for term in each.effects.terms
    )
    names = [name for each in fit.random for name in each.grouping]
    names += [name for term in terms for node in term for name in names_in(node)]
    return [name for name in dict.fromkeys(names) if name in fit.sample.table and name not in needed]


def new_rows(scene: Scene) -> Table:
    """The user's rows: first the columns that the model reads, empty where they are lacking."""
    given = scene.analysis.new_rows or Table((), 0)
    needed = (*needed_columns(scene), *subject_columns(scene), *scene.kind.further_inputs(scene.fit))
    for like in (scene.table[name] for name in needed if name not in given):
        given = given.with_column(like.blank(given.n_rows))
    return given.select([*needed, *given.names])


def stacked_rows(scene: Scene, table: Table) -> Table:
    """Each row once for each measured column, with a column that says which."""
    response = scene.fit.sample.response
    if not response.added_columns:
        return table
    return response.stacked(table)[0].select([*table.names, *response.added_columns])


def without_unseen_levels(scene: Scene, table: Table) -> tuple[Table, list[Notice]]:
    """A level that the fit never saw becomes a gap, so that it costs only its own row."""
    notices = []
    for name in sorted(categories_of(scene.fit).intersection(mean_of(scene.fit).surface.columns)):
        known, given = (as_category(each[name], MAX_GROUPS) for each in (scene.fit.sample.table, table))
        try:
            codes_among(given, known.levels)
        except Refusal as refusal:
            notices.append(Notice("unseen-level", refusal.message))
            seen = np.append(np.isin(given.levels, known.levels), False)[given.values]
            gap = -1 if table[name].kind == "category" else np.nan
            table = table.with_column(replace(table[name], values=np.where(seen, table[name].values, gap)))
    return table, notices


def prediction_columns(scene: Scene, found: Predictions, verb: str) -> list[Column]:
    """The fit, its SE, the limits and any leverage. A transformed response is given on its own scale."""
    scale, level = original_scale(scene.fit), percent(scene.model.level)
    columns = {
        f"{verb} {'median ' if scale.undo else ''}{scale.title}": scale(found.fit),
        f"SE of {scene.fit.sample.response.name}" if scale.undo else "SE": found.se,
        f"Lower {level} confidence": scale(found.lower),
        f"Upper {level} confidence": scale(found.upper),
    }
    if not no_limits_reason(scene.fit):
        columns[f"Lower {level} prediction"] = scale(found.predict_lower)
        columns[f"Upper {level} prediction"] = scale(found.predict_upper)
    if not scene.fit.random and not scene.fit.outcome:
        columns["Leverage"] = found.leverage
    return [Column(name, "number", values) for name, values in columns.items()]


def level_columns(scene: Scene, table: Table) -> list[Column]:
    """The probability of each level with its limits, where the response is in categories."""
    if not (categories := scene.fit.categories):
        return []
    found, level = level_predictions(scene.fit, scene.result.uncertainty, table), percent(scene.model.level)
    return [
        Column.of_numbers(f"{prefix}P({label})", values)
        for label, each in zip(categories.levels, found, strict=True)
        for prefix, values in (
            ("", each.fit),
            (f"Lower {level} of ", each.lower),
            (f"Upper {level} of ", each.upper),
        )
    ]


def predictions_table(scene: Scene) -> Table:
    table = new_rows(scene)
    if not table.n_rows:
        raise Refusal("There is nothing to predict yet. Type, paste or load rows under Predict.")
    table = stacked_rows(scene, table)
    known = without_unseen_levels(scene, table)[0]
    results = level_columns(scene, known) or prediction_columns(
        scene, scene.result.predictions(known), "Predicted"
    )
    results += scene.kind.further_predictions(scene.fit, scene, known).values()
    beyond = Column.of_codes("Extrapolated", extrapolated(scene.fit, known).astype(int), ("no", "yes"))
    return beside(table, [*(Column.of_numbers(column.name, column.values) for column in results), beyond])


def _diagnostics(scene: Scene) -> dict[str, Floats]:
    fit, influence = scene.fit, scene.result.influence
    of_influence = {"Cook's distance": influence.cooks, "DFFITS": influence.dffits}
    if fit.outcome:  # whose residuals are all of one kind
        return {"Quantile residual": influence.residual, "Leverage": influence.leverage, **of_influence}
    residual = f"Residual of {fit.sample.response.name}" if original_scale(fit).undo else "Residual"
    return {
        "Leverage": influence.leverage,
        residual: influence.residual,
        "Standardized residual": influence.standardized,
        "Studentized residual": influence.studentized,
        **of_influence,
    }


def fitted_table(scene: Scene) -> Table:
    """All rows of the data. Those not used get a fitted value where they can, but no diagnostics."""
    sample, n = scene.fit.sample, scene.table.n_rows
    status = np.full(n, STATUSES.index("left out"), np.int32)
    if (keep := scene.document.kept_rows()) is not None:
        status[~keep] = STATUSES.index("filtered out")
    status[scene.document.excluded] = STATUSES.index("excluded")
    n_parts = len(sample.response.parts)

    def places(rows: Integers, table: Table) -> Integers:
        measured = sample.response.measured(table)
        return rows if measured is None else n_parts * rows + measured

    status, in_use = np.repeat(status, n_parts), places(sample.rows, sample.table)
    status[in_use] = STATUSES.index("used")

    def fitted(rows: Table) -> list[Column]:
        return level_columns(scene, rows) or prediction_columns(
            scene, scene.result.predictions(rows), "Fitted"
        )

    used, diagnostics = fitted(sample.table), _diagnostics(scene)
    columns = {
        name: np.full(len(status), np.nan) for name in (*(column.name for column in used), *diagnostics)
    }
    for name, values in ({column.name: column.values for column in used} | diagnostics).items():
        columns[name][in_use] = values
    if others := placeable_rows(scene, np.flatnonzero(status.reshape(n, n_parts).any(axis=1))):
        at = places(others.positions, others.table)
        for column in fitted(others.table):
            if column.name != "Leverage":
                columns[column.name][at] = column.values
    added = [Column.of_numbers(name, values) for name, values in columns.items()]
    return beside(
        stacked_rows(scene, scene.table), [Column("In the fit", "category", status, STATUSES), *added]
    )


def beside(table: Table, added: list[Column]) -> Table:
    """With more columns, none of which takes the place of one of the user's."""
    for column in added:
        while column.name in table:
            column = replace(column, name=f"{column.name} (fit)")
        table = table.with_column(column)
    return table
