"""Changes of kind, to and from a custom likelihood."""

from engine.formula.parser import parse_expression
from engine.formula.tree import Name, names_in
from engine.models.custom import templates
from engine.models.custom.spec import CustomModel
from engine.models.spec import Model
from engine.models.variables import Variables, default_variables
from engine.table.table import Table


def variables(model: CustomModel, table: Table) -> Variables:
    """A log-density does not say which column is the response, so that is guessed as for a new table."""
    if found := templates.recognise(model.formula, table):
        _, y, x = found
        return Variables(Name(y), (x,) if x else ())
    names = names_in(parse_expression(model.formula))
    used = table.select(name for name in table.names if name in names)
    response = default_variables(used).response
    return Variables(response, tuple(name for name in used.names if Name(name) != response))


def convert(model: Model, variables: Variables, table: Table) -> CustomModel:
    """The log-density of the model's nearest relative, to be edited from there."""
    y, x = template_columns(variables, table)
    template = templates.NORMAL_SAMPLE
    if x:
        template = templates.BY_FAMILY.get(variables.family or "", templates.NORMAL_LINE)
    return template.applied(
        CustomModel(formula="", frequencies=model.frequencies, level=model.level), table, y, x
    )


def template_columns(variables: Variables, table: Table) -> tuple[str, str | None]:
    """The response and the numeric predictor, if there is one, that a template would be written for."""
    y = next((name for name in names_in(variables.response) if name in table), table.names[-1])
    numeric = (name for name in variables.predictors if table[name].kind != "category" and name != y)
    return y, next(numeric, None)
