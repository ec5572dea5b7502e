"""Turn a model into one of another kind, keeping its columns and as many options as make sense."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import count
from typing import Any

from engine.first_model import MOST_LEVELS, family_for, first_model, informative, suits
from engine.formula.parser import parse_equation, parse_expression, parse_formula
from engine.formula.spelling import quote_name, spell
from engine.formula.terms import Terms, expand_terms, write_formula
from engine.formula.tree import Name, Node, names_in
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
from engine.table.table import Table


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
    spare = [column for column in informative(table) if column.name not in names_in(response)]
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
    numbers = [column.name for column in informative(table) if column.kind == "number"]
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
