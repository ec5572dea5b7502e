"""Changes of kind, to and from a distribution."""

from engine.formula.parser import parse_expression
from engine.formula.spelling import spell
from engine.formula.tree import Name, names_in
from engine.models.distributions.spec import DistributionModel
from engine.models.spec import Model
from engine.models.variables import Variables, default_variables, informative
from engine.table.table import Table


def variables(model: DistributionModel, table: Table) -> Variables:
    node = parse_expression(model.formula)
    return Variables(node, ()) if any(name in table for name in names_in(node)) else default_variables(table)


def convert(model: Model, variables: Variables, table: Table) -> DistributionModel:
    response = variables.response
    numbers = [column.name for column in informative(table) if column.kind == "number"]
    if numbers and any(name in table and table[name].kind == "category" for name in names_in(response)):
        response = Name(numbers[-1])
    converted = DistributionModel(formula=spell(response), frequencies=model.frequencies, level=model.level)
    status = model.status_column
    return converted.with_status(status, model.labels.get(status)) if status else converted
