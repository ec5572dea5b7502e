"""A sensible model for a table just opened, or for two of its columns."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.document.document import Analysis, Document
from engine.formula.terms import Terms, write_formula
from engine.formula.tree import Name, apply, names_in
from engine.inference.clusters import is_clustered, mixed_model
from engine.inference.result import result_of
from engine.models.curves.dose_series import dose_response_model
from engine.models.fitting import fit_model
from engine.models.frequencies import counts_of_cells
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model, TermModel
from engine.models.variables import (
    Variables,
    default_variables,
    family_for,
    has_levels,
    is_outcome,
    likeliest_predictor,
    likeliest_response,
    survival_variables,
)
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.plates.wells import COLUMN, PLATE, READING, ROW, WELL
from engine.table.repeats import (
    examined_rows,
    is_named_as_subject,
    mostly_repeated,
    subject_columns,
    varies_within,
)
from engine.table.roles import identifiers, is_code, sampled_values
from engine.table.status import timed_statuses
from engine.table.table import Column, Table

PLATE_VIEW = "fit.plate"
MOST_SUBJECT_COLUMNS = 3  # that are tried
# A larger table would be slow to open as a mixed model, so the `clustered` notice offers that instead.
MOST_MIXED_ROWS, MOST_MIXED_GLM_ROWS = 250_000, 25_000
MOST_OBSERVATIONS = 250_000  # of a table of counts, beyond which the `frequencies` notice offers them


def first_document(data: Dataset) -> Document:
    view = PLATE_VIEW if _is_bare_plate(data.table) else "fit"
    return Document(data, (Analysis("Model 1", first_model(data.table)),), view=view)


def first_model(table: Table) -> Model:
    if _is_bare_plate(table):
        return LinearModel(formula=f"{READING} ~ 1")
    if counted := _frequency_model(table):
        return counted
    pairs = [pair for pair in timed_statuses(table) if pair.event]
    variables = survival_variables(table, pairs) if pairs else default_variables(table)
    if not variables.family and (curve := dose_response_model(table, variables)):
        return curve
    ids = identifiers(table)
    terms = tuple(
        (
            apply("C", Name(name))
            if table[name].kind == "number" and (name in ids or is_code(table[name]))
            else Name(name),
        )
        for name in variables.predictors
    )
    formula = write_formula(variables.response, Terms(True, terms))
    if pairs:
        return GeneralizedModel(formula=formula, family="cox", status=pairs[0].status, event=pairs[0].event)
    if variables.family:
        model: TermModel = GeneralizedModel(formula=formula, family=variables.family)
    else:
        model = LinearModel(formula=formula)
    quick = table.n_rows <= (MOST_MIXED_GLM_ROWS if variables.family else MOST_MIXED_ROWS)
    return _with_subjects(model, table, variables) if quick and model.takes_random_terms else model


def _frequency_model(table: Table) -> Model | None:
    """For a table of counts, one category on another. "Count" alone may well be what was measured."""
    counts = counts_of_cells(table)
    if counts is None or counts.values.sum() > MOST_OBSERVATIONS or identifiers(table):
        return None
    categories = [column for column in table.columns if column is not counts]
    if not all(map(has_levels, categories)):
        return None
    if counts.name.casefold() != "freq" and not any(map(is_outcome, categories)):
        return None
    response = likeliest_response(categories)
    cases = table.take(np.repeat(np.arange(table.n_rows), counts.values.astype(int)))
    predictor = likeliest_predictor(cases[response.name], [cases[each.name] for each in categories])
    return replace(_model_of(response, predictor.name), frequencies=counts.name) if predictor else None


def _with_subjects(model: Model, table: Table, variables: Variables) -> Model:
    """Named subjects that mostly recur need no more evidence; anything else must show in the residuals."""
    (response,) = names_in(variables.response)
    used = [response, *variables.predictors]
    for subjects in subject_columns(table)[:MOST_SUBJECT_COLUMNS]:
        if subjects.name in used or not varies_within(subjects, table[response]):
            continue
        part = table.select([*used, subjects.name]).take(examined_rows(subjects))
        with suppress(Refusal):  # the fit of the first model says why
            fit = fit_model(part, model)
            residuals, column = result_of(fit).influence.pearson, part[subjects.name]
            if (is_named_as_subject(column) and mostly_repeated(column)) or is_clustered(
                fit, residuals, column
            ):
                return mixed_model(fit, residuals, column.take(fit.sample.rows))
    return model


def _is_bare_plate(table: Table) -> bool:
    """Until its wells are mapped, a plate has nothing for its readings to depend on."""
    names = set(table.names)
    return names >= {WELL, ROW, COLUMN, READING} and not any(
        name not in (PLATE, WELL, ROW, COLUMN, READING) and _varies(table[name]) for name in names
    )


def _varies(column: Column) -> bool:
    return len(np.unique(sampled_values(column))) > 1


def _model_of(response: Column, predictor: str) -> Model:
    formula = write_formula(Name(response.name), Terms(True, ((Name(predictor),),)))
    if has_levels(response):
        return GeneralizedModel(formula=formula, family=family_for(response))
    return LinearModel(formula=formula)


def with_model_of(document: Document, response: str, predictor: str) -> Document:
    """With the model of one column on another in view. It is added, unless it is there already."""
    model = _model_of(document.table[response], predictor)
    models = [each.model for each in document.analyses]
    return replace(document, current=models.index(model)) if model in models else document.add_model(model)
