"""Changes of kind, to and from a curve."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from engine.formula.parser import parse_equation
from engine.formula.spelling import quote_name, spell
from engine.formula.statements import is_system
from engine.formula.tree import Name, Node, apply, names_in
from engine.models.curves.dose_series import dose_response_model
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems.system import read_system
from engine.models.spec import Model
from engine.models.variables import MOST_LEVELS, Variables, informative, suits
from engine.table.table import Table


def variables(model: CurveModel, table: Table) -> Variables:
    right_side: Node
    if is_system(model.formula):
        system = read_system(model.formula, table.names)
        response, right_side = (
            system.observations[0].left,
            apply("+", *map(Name, (system.time, *system.covariates))),
        )
    else:
        response, right_side = parse_equation(model.formula)
    found = Variables.of(response, [right_side, *map(Name, model.group_columns)], table)
    predictors = tuple(name for name in found.predictors if Name(name) != response)  # of an implicit equation
    return replace(found, predictors=predictors, subject=model.subject)


def convert(model: Model, variables: Variables, table: Table) -> CurveModel:
    curve = _likely_curve(model, variables, table)
    return curve.repeated_in(variables.subject) if variables.subject else curve


def _likely_curve(model: Model, variables: Variables, table: Table) -> CurveModel:
    """A dose-response curve for a dilution series. Otherwise a power law, or an exponential where a power
    is undefined, in each numeric predictor."""
    weighting = model.x_weighting or "relative"
    curve = replace(CurveModel.like(model), parameters=(), derived=(), varying=(), weighting=weighting)
    if doses := dose_response_model(table, variables):
        return replace(curve, formula=doses.formula, group=doses.group)
    spare = [column for column in informative(table) if column.name not in names_in(variables.response)]
    numeric = [name for name in variables.predictors if table[name].kind != "category"]
    numeric = numeric or [column.name for column in spare if column.kind != "category"][:1]
    groups = [name for name in variables.predictors if 0 < len(table[name].levels) <= MOST_LEVELS]
    letters = _parameter_names(table)
    factors = [next(letters)]
    for name in numeric:
        x, b = quote_name(name), next(letters)
        positive = table[name].kind == "number" and suits("gamma", table[name])
        factors.append(f"{x}^{b}" if positive else f"exp({b}*{x})")
    formula = f"{spell(variables.response)} = {'*'.join(factors)}"
    return replace(curve, formula=formula, group=next(iter(groups), None))


def _parameter_names(table: Table) -> Iterator[str]:
    names = (f"{letter}{number or ''}" for number in count() for letter in "abcdfghk")
    return (name for name in names if name not in table)
