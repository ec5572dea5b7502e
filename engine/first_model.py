"""Sensible models to begin with: for a table just opened, and when a model changes kind."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from engine.document import Analysis, Document
from engine.formula.parser import parse_equation, parse_expression, parse_formula
from engine.formula.spelling import quote_name, spell
from engine.formula.terms import Terms, expand_terms, write_formula
from engine.formula.tree import Name, Node, names_in
from engine.models.families import FAMILY_BY_NAME
from engine.models.specs import (
    CurveModel,
    DistributionModel,
    GeneralizedModel,
    LikelihoodModel,
    LinearModel,
    Model,
    TermModel,
)
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.table import Column, Table

RESPONSE_WORDS = {"y", "response", "outcome", "result", "signal", "yield"}
PREDICTOR_WORDS = {"x", "dose", "time", "conc", "concentration", "t", "age", "year", "month", "week", "day"}
LABEL_WORDS = {"id", "no", "nr", "index", "row", "rownames", "obs", "subject", "sample", "replicate", "rep"}
OUTCOMES = [{"yes", "no"}, {"true", "false"}, {"y", "n"}, {"pass", "fail"}, {"alive", "dead"}]
MOST_LEVELS = 12  # of a category that makes a readable first picture
SAMPLE = 4000  # rows enough to tell what sort of column it is


def first_document(data: Dataset) -> Document:
    return Document(data, (Analysis("Model 1", first_model(data.table)),))


def first_model(table: Table) -> Model:
    """One response against one predictor, going by the names and then by the custom that y comes last."""
    if not table.columns:
        raise Refusal("There are no columns to fit.")
    columns = _informative(table)
    numbers = [column for column in columns if column.kind == "number"]
    outcome = [column for column in columns[-1:] if {level.casefold() for level in column.levels} in OUTCOMES]
    candidates = [*numbers, *outcome] or [column for column in columns if len(column.levels) == 2] or columns
    response = max(reversed(candidates), key=partial(_merit_as_response, columns[-1]))
    others = [column for column in columns if column is not response and len(column.levels) <= MOST_LEVELS]
    predictor = max(others, key=partial(_merit_as_predictor, response), default=None)
    formula = f"{quote_name(response.name)} ~ {quote_name(predictor.name) if predictor else 1}"
    if _is_yes_or_no(response):
        return GeneralizedModel(formula=formula, family="binomial")
    return LinearModel(formula=formula)


def family_for(column: Column) -> str:
    """The family that such a response usually has."""
    if column.kind == "category" or _is_yes_or_no(column):
        return "binomial"
    lowest, sample = _extent(column)[0], _sample(column)
    if column.kind == "date" or not lowest >= 0:
        return "gaussian"
    if np.array_equal(sample, sample.round()):
        return "poisson"
    return "gamma" if lowest > 0 else "gaussian"


def suits(family: str, column: Column) -> bool:
    """Whether the family can take this response as it stands."""
    if column.kind == "category":
        return FAMILY_BY_NAME[family].proportions
    return not FAMILY_BY_NAME[family].domain.outside(np.array(_extent(column))).any()


def as_linear(model: Model, table: Table) -> Model:
    return LinearModel(**_carried_to_terms(model, table), errors=getattr(model, "errors", "normal"))


def as_generalized(model: Model, table: Table) -> Model:
    carried = _carried_to_terms(model, table)
    response, _ = _variables(model, table)
    plain = isinstance(response, Name) and response.name in table
    family = family_for(table[names_in(response)[0]]) if plain else "gaussian"
    return GeneralizedModel(**carried, family=family)


def as_curve(model: Model, table: Table) -> Model:
    """A power law, or an exponential where a power is undefined, in each numeric predictor."""
    response, predictors = _variables(model, table)
    spare = [column for column in _informative(table) if column.name not in names_in(response)]
    numeric = [name for name in predictors if table[name].kind != "category"]
    numeric = numeric or [column.name for column in spare if column.kind != "category"][:1]
    groups = [name for name in predictors if 0 < len(table[name].levels) <= MOST_LEVELS]
    letters = _parameter_names(table)
    factors = [next(letters)]
    for name in numeric:
        x, b = quote_name(name), next(letters)
        positive = table[name].kind == "number" and suits("gamma", table[name])
        factors.append(f"{x}^{b}" if positive else f"exp({b}*{x})")
    formula = f"{spell(response)} = {'*'.join(factors)}"
    curve = CurveModel(**_carried(model, Model), errors=getattr(model, "errors", "normal"))
    return replace(curve, formula=formula, group=next(iter(groups), None))


def as_distribution(model: Model, table: Table) -> Model:
    response = _variables(model, table)[0]
    numbers = [column.name for column in _informative(table) if column.kind == "number"]
    if numbers and any(name in table and table[name].kind == "category" for name in names_in(response)):
        response = Name(numbers[-1])
    return DistributionModel(formula=spell(response), level=model.level)


def as_likelihood(model: Model, table: Table) -> Model:
    """The log-density of the model's nearest relative, to be edited from there."""
    from engine.models.likelihood import templates  # seldom needed

    y, x = likelihood_columns(model, table)
    template = templates.NORMAL_LINE if x else templates.NORMAL_SAMPLE
    if x and isinstance(model, GeneralizedModel):
        template = templates.BY_FAMILY.get(model.family, template)
    return template.applied(LikelihoodModel(formula="", level=model.level), table, y, x)


def likelihood_columns(model: Model, table: Table) -> tuple[str, str | None]:
    """The response and the numeric predictor, if there is one, that a template would be written for."""
    response, predictors = _variables(model, table)
    y = next((name for name in names_in(response) if name in table), table.names[-1])
    return y, next((name for name in predictors if table[name].kind != "category" and name != y), None)


def _carried(model: Model, base: type[Model]) -> dict[str, Any]:
    carried = {field.name: getattr(model, field.name) for field in fields(base)}
    if isinstance(model, CurveModel) and model.weighting != "relative":
        carried["weights"] = None  # standard deviations would be taken for precisions
    return carried


def _carried_to_terms(model: Model, table: Table) -> dict[str, Any]:
    if isinstance(model, TermModel):
        # An offset is on the scale of the link, and means something else under another.
        return _carried(model, TermModel) | {"offset": None}
    response, predictors = _variables(model, table)
    terms = Terms(True, tuple((Name(name),) for name in predictors))
    return _carried(model, Model) | {"formula": write_formula(response, terms)}


def _variables(model: Model, table: Table) -> tuple[Node, list[str]]:
    """The response and the predicting columns; those of the first model if this one cannot be read."""
    try:
        if isinstance(model, TermModel):
            response, right_side = parse_formula(model.formula)
            parts = [part for term in expand_terms(right_side).terms for part in term]
        elif isinstance(model, CurveModel):
            response, *parts = parse_equation(model.formula)
        else:
            response, *parts = _likelihood_variables(model, table)
    except Refusal:
        return _variables(first_model(table), table)
    names = [name for part in parts for name in names_in(part)]
    if isinstance(model, CurveModel) and model.group:
        names.append(model.group)
    return response, [name for name in dict.fromkeys(names) if name in table]


def _likelihood_variables(model: Model, table: Table) -> list[Node]:
    """The response first. A log-density does not say which that is, so it is guessed as for a new table."""
    from engine.models.likelihood.templates import recognise  # seldom needed

    if found := recognise(model.formula, table):
        return [Name(name) for name in found[1:] if name]
    node = parse_expression(model.formula)
    used = table.select(name for name in table.names if name in names_in(node))
    if isinstance(model, DistributionModel) and used.columns:
        return [node]
    response = parse_formula(first_model(used).formula)[0]
    return [response, *(Name(name) for name in used.names if Name(name) != response)]


def _parameter_names(table: Table) -> Iterator[str]:
    names = (f"{letter}{number or ''}" for number in count() for letter in "abcdfghk")
    return (name for name in names if name not in table)


def _informative(table: Table) -> list[Column]:
    """The columns that vary and are no labels of the rows, as far as that leaves two."""
    varying = [column for column in table.columns if len(np.unique(_sample(column))) > 1]
    measured = [column for column in varying if not _labels_rows(column)]
    return next((columns for columns in (measured, varying) if len(columns) > 1), varying or [*table.columns])


def _labels_rows(column: Column) -> bool:
    start = column.values[:SAMPLE]
    counts_up = column.kind == "number" and len(start) > 2 and start[0] <= 1 and (np.diff(start) == 1).all()
    if np.any(np.nan_to_num(start) % 1):  # "rep 1" and "sample weight" may be measurements
        return False
    return _words(column, LABEL_WORDS, PREDICTOR_WORDS | RESPONSE_WORDS) + counts_up > 0


def _merit_as_response(last: Column, column: Column) -> tuple[int, bool]:
    """Numbers that go 1, 1, 2, 2, 3 are codes, and so are a few values, except a last column of two."""
    few = (2 if column is last else 1) < len(np.unique(_sample(column))) <= 6
    coded = few or np.isin(np.diff(column.values[:SAMPLE]), (0, 1)).all()
    return _words(column, RESPONSE_WORDS, PREDICTOR_WORDS), not (coded and len(column.values) > 20)


def _merit_as_predictor(response: Column, column: Column) -> tuple[bool, int, float]:
    pairs = np.array([column.values[:SAMPLE], response.values[:SAMPLE]], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    with np.errstate(all="ignore"):
        closeness = np.nan_to_num(abs(np.corrcoef(pairs)[0, 1])) if pairs.shape[1] > 2 else 0
    return column.kind != "category", _words(column, PREDICTOR_WORDS, RESPONSE_WORDS), float(closeness)


def _words(column: Column, favoured: set[str], opposed: set[str]) -> int:
    """1 if the name has a favoured word, -1 if an opposed one, and 0 if both or neither."""
    words = set(re.findall(r"[^\W\d_]+", column.name.casefold()))
    return bool(words & favoured) - bool(words & opposed)


def _is_yes_or_no(column: Column) -> bool:
    if column.kind == "category":
        return len(column.levels) == 2
    return set(np.unique(_sample(column))) <= {0, 1} and _extent(column) == (0, 1)


def _extent(column: Column) -> tuple[float, float]:
    """The least and greatest value; NaN if there are none."""
    return np.fmin.reduce(column.values, initial=np.nan), np.fmax.reduce(column.values, initial=np.nan)


def _sample(column: Column) -> Any:
    """Values from all over the column, without the missing ones."""
    if len(column.values) > SAMPLE:
        column = column.take(np.random.default_rng(0).integers(len(column.values), size=SAMPLE))
    return column.values[~column.missing]
