"""Changes to a curve model that keep it consistent. None of them reads a row."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from engine.formula.parser import parse_equation
from engine.models.curves.equation import read_equation
from engine.models.curves.quantities import number_columns, read_derived
from engine.models.curves.records import LibraryCurve
from engine.models.curves.spec import CurveModel
from engine.problems import Refusal
from engine.table.table import Table


def with_formula(model: CurveModel, formula: str, table: Table) -> CurveModel:
    """The model with a retyped equation, and whatever was said about the parameters that remain."""
    equation, derived = read_equation(formula, table), []
    for name, text in model.derived:
        with suppress(Refusal):
            read_derived(text, equation, columns=number_columns(table))
            derived.append((name, text))
    return replace(model.with_formula(formula, equation.parameters), derived=tuple(derived))


def with_curve(model: CurveModel, curve: LibraryCurve, x: str, columns: Collection[str]) -> CurveModel:
    """The model with another curve, whose parameters mean other things even where their names agree."""
    formula = curve.formula(parse_equation(model.formula)[0], x, columns)
    return replace(model, formula=formula, parameters=(), derived=())
