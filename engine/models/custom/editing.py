"""Changes to a typed likelihood that keep it consistent."""

from dataclasses import replace

import numpy as np

from engine.arrays import Mask
from engine.formula.parser import parse_expression
from engine.formula.spelling import spell
from engine.formula.tree import Name, Node, substitute
from engine.models.curves.editing import with_setting
from engine.models.custom.density import read_density
from engine.models.custom.fitting import fit_custom
from engine.models.custom.spec import CustomModel
from engine.table.table import Table
from engine.wording import roundings


def with_density(model: CustomModel, formula: str, table: Table) -> CustomModel:
    """With a retyped log-density, and whatever was said about the parameters that remain."""
    names = read_density(formula, table).parameters
    return replace(model, formula=formula, parameters=tuple(s for s in model.parameters if s.name in names))


def with_swapped(model: CustomModel, old: str, new: str) -> CustomModel:
    """With one column in place of another. If it uses both, they change places."""
    swap: dict[str, Node] = {old: Name(new), new: Name(old)}
    return replace(model, formula=spell(substitute(parse_expression(model.formula), swap)))


def fix_at_estimate(model: CustomModel, name: str, table: Table, keep: Mask | None) -> CustomModel:
    """The value is rounded to well within its standard error."""
    estimates = fit_custom(table, model, keep).estimates
    index = estimates.names.index(name)
    value, error = float(estimates.values[index]), float(np.linalg.norm(estimates.root[index]))
    short = next((each for each in roundings(value) if abs(each - value) <= 0.01 * error), value)
    return with_setting(model, name, start=short, fixed=True)
