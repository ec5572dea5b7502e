"""Read a derived quantity: an expression of a curve's parameters, perhaps those of particular groups."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_expression
from engine.formula.tokens import tokenize
from engine.formula.tree import Node, names_in, substitute
from engine.models.curves.equation import Equation, compiled
from engine.models.curves.recognition import recognise
from engine.models.curves.spec import CurveModel
from engine.models.groups import group_constants
from engine.models.sample import Sample
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import did_you_mean, listing, quoted


def parameter_and_level(name: str) -> tuple[str, str | None]:
    """The two parts of ec50[drug A]. A plain name has no level."""
    parameter, bracket, rest = name.partition("[")
    return (parameter, rest[:-1]) if bracket and rest.endswith("]") else (name, None)


def label_and_expression(text: str) -> tuple[str, str]:
    """The two sides of `ratio = a/b`. There may be no label, and a level's name may hold an equals sign."""
    label, sign, expression = text.partition("=")
    within_name = label.count("[") > label.count("]") or label.count("`") % 2
    return (label, expression) if sign and not within_name else ("", text)


def number_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.kind != "category"]


def with_constants(sample: Sample, table: Table, model: CurveModel) -> Sample:
    """The sample, with each group's value of the columns that the derived quantities name."""
    named = set[str]()
    for _, text in model.derived:
        with suppress(Refusal):  # which the summary reports
            named.update(names_in(parse_expression(text)))
    if not (names := named.intersection(number_columns(table)).difference(CONSTANTS)):
        return sample
    groups = table[model.group].values if model.group else np.zeros(table.n_rows)
    codes, rows = np.unique(groups, return_inverse=True)[1], sample.rows
    constants = {name: group_constants(table[name].values, codes, rows)[codes[rows]] for name in names}
    return replace(sample, constants=constants)


def read_derived(
    text: str, equation: Equation, levels: Sequence[str] | None = None, columns: Collection[str] = ()
) -> Node:
    """`levels` are the groups, of which there may be none. Without them, any group's name passes.

    `columns` are those that it may use beside the parameters.
    """
    node = substitute(parse_expression(text), _library_quantities(equation))
    names = tuple(name for name in names_in(node) if name not in CONSTANTS)
    for name in names:
        if name not in columns and (fault := _fault(name, equation, levels)):
            raise Refusal(fault, span=next(token.span for token in tokenize(text) if token.text == name))
    compiled(node, names)  # refuses what cannot be calculated
    return node


def _library_quantities(equation: Equation) -> dict[str, Node]:
    """What the library derives, such as an AUC, for use by name. A parameter of that name comes first."""
    match = recognise(equation)
    derived = match.curve.derived if match else ()
    return {
        name: match.translate(text) for name, text in derived if match and name not in equation.parameters
    }


def _fault(name: str, equation: Equation, levels: Sequence[str] | None) -> str | None:
    parameter, level = parameter_and_level(name)
    if parameter not in equation.parameters:
        hint = did_you_mean(parameter, equation.parameters) or f" Use {listing(equation.parameters, 12)}."
        return f"{quoted(parameter)} is not a parameter of the equation, or a column of numbers.{hint}"
    if level is None or levels is None or level in levels:
        return None
    if not levels:
        return f"{quoted(name)} belongs to a group, but the model has no groups."
    hint = did_you_mean(level, levels) or f" The groups are {listing([quoted(each) for each in levels], 12)}."
    return f"There is no group {quoted(level)}.{hint}"
