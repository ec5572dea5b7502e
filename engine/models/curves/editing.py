"""Changes to a curve model that keep it consistent. None of them reads a row."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from engine.formula.parser import parse_equation
from engine.formula.spelling import spell
from engine.formula.tree import Name, Node, substitute
from engine.models.curves.equation import read_equation
from engine.models.curves.quantities import read_derived
from engine.models.curves.records import LibraryCurve
from engine.models.curves.spec import CurveModel
from engine.models.parameters import ParameterModel, ParameterSetting
from engine.problems import Refusal
from engine.table.table import Table

M = TypeVar("M", bound=ParameterModel)


def setting_of(model: ParameterModel, name: str) -> ParameterSetting:
    return next((setting for setting in model.parameters if setting.name == name), ParameterSetting(name))


def with_setting(model: M, name: str, **changes: Any) -> M:
    """The model with something changed about one parameter."""
    settings = {setting.name: setting for setting in model.parameters}
    settings[name] = replace(setting_of(model, name), **changes)
    stated = (each for each in settings.values() if each != ParameterSetting(each.name))
    return replace(model, parameters=tuple(stated))


def with_formula(model: CurveModel, formula: str, table: Table) -> CurveModel:
    """The model with a retyped equation, and whatever was said about the parameters that remain."""
    equation, derived = read_equation(formula, table), []
    for name, text in model.derived:
        with suppress(Refusal):
            read_derived(text, equation)
            derived.append((name, text))
    settings = tuple(setting for setting in model.parameters if setting.name in equation.parameters)
    return replace(model, formula=formula, parameters=settings, derived=tuple(derived))


def with_curve(model: CurveModel, curve: LibraryCurve, x: str, columns: Collection[str]) -> CurveModel:
    """The model with another curve, whose parameters mean other things even where their names agree."""
    formula = curve.formula(parse_equation(model.formula)[0], x, columns)
    return replace(model, formula=formula, parameters=(), derived=())


def with_column(model: CurveModel, old: str, new: str) -> CurveModel:
    """The model with one column in place of another. If it uses both, they change places."""
    swap: dict[str, Node] = {old: Name(new), new: Name(old)}
    left, right = (spell(substitute(side, swap)) for side in parse_equation(model.formula))
    return replace(model, formula=f"{left} = {right}")
