"""Changes to a curve model that keep it consistent. None of them reads a row."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from engine.formula.parser import parse_equation
from engine.formula.spelling import quote_name
from engine.formula.statements import is_system
from engine.formula.tree import Node, names_in
from engine.models.curves.equation import read_equation
from engine.models.curves.library_kinetics import AUC, PHARMACOKINETICS
from engine.models.curves.quantities import number_columns, read_derived
from engine.models.curves.records import LibraryCurve
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems.system import read_system
from engine.models.parameters import ParameterSetting
from engine.problems import Refusal
from engine.table.roles import name_words, word_set
from engine.table.table import Column, Table

_MOST_SAMPLES = 24
_DOSE_UNITS = word_set("g mg ug μg mcg ng mol mmol umol μmol nmol iu kg per")
_STANDARD_WORDS = word_set("standard std reference ref")


def with_formula(model: CurveModel, formula: str, table: Table) -> CurveModel:
    """The model with a retyped equation, and whatever was said about the parameters that remain."""
    equation, derived = read_equation(formula, table), []
    for name, text in model.derived:
        with suppress(Refusal):
            read_derived(text, equation, columns=number_columns(table))
            derived.append((name, text))
    return replace(model.with_formula(formula, equation.parameters), derived=tuple(derived))


def with_curve(
    model: CurveModel, curve: LibraryCurve, x: str, columns: Collection[str], second: str | None = None
) -> CurveModel:
    """The model with another curve, whose parameters mean other things even where their names agree."""
    formula = curve.formula(_response(model.formula, tuple(columns)), x, columns, second)
    names = curve.names_beside(columns)
    shared = tuple(ParameterSetting(names[name], shared=True) for name in curve.shared.split())
    bounds = tuple(ParameterSetting(names[name], lower=0.0) for name in curve.bounded.split())
    return replace(model, formula=formula, parameters=(*shared, *bounds), derived=(), varying=())


def _response(formula: str, columns: tuple[str, ...]) -> Node:
    if is_system(formula):
        return read_system(formula, columns).observations[0].left
    return parse_equation(formula)[0]


def with_design(model: CurveModel, curve: LibraryCurve, table: Table) -> CurveModel:
    """With the columns that a newly chosen curve calls for: the preparations of a potency, or a dose."""
    used = {name for side in parse_equation(model.formula) for name in names_in(side)}
    spare = [column for column in table.columns if column.name not in used]
    if curve.potency:
        return _with_preparations(model, spare)
    doses = [each.name for each in spare if each.kind == "number" and _is_dose(each.name)]
    if curve.topic == PHARMACOKINETICS and len(doses) == 1:
        return replace(model, derived=(("Clearance", f"{quote_name(doses[0])}/{AUC}"),))
    return model


def _is_dose(name: str) -> bool:
    """Alone or with a unit, unlike "dose time"."""
    return set(name_words(name)) - _DOSE_UNITS == {"dose"}


def _with_preparations(model: CurveModel, columns: list[Column]) -> CurveModel:
    """Grouped by a category, for choice one with a level that is named as the standard."""
    standards = {
        each.name: [level for level in each.levels if _STANDARD_WORDS.intersection(name_words(level))]
        for each in columns
        if each.kind == "category" and 2 <= len(each.levels) <= _MOST_SAMPLES
    }
    group = model.group or min(standards, key=lambda name: not standards[name], default=None)
    if group is None or group in model.labels or len(standards.get(group, ())) != 1:
        return replace(model, group=group)
    return replace(model, group=group, references=((group, standards[group][0]),))
