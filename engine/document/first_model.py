"""A sensible model for a table just opened."""

from engine.document.document import Analysis, Document
from engine.formula.terms import Terms, write_formula
from engine.formula.tree import Name, apply
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model
from engine.models.variables import default_variables
from engine.table.dataset import Dataset
from engine.table.roles import identifiers, is_code
from engine.table.table import Table


def first_document(data: Dataset) -> Document:
    return Document(data, (Analysis("Model 1", first_model(data.table)),))


def first_model(table: Table) -> Model:
    variables = default_variables(table)
    ids = identifiers(table)
    terms = tuple(
        (
            apply("C", Name(name))
            if table[name].kind == "number" and (name in ids or is_code(table[name]))
            else Name(name),
        )
        for name in variables.predictors
    )
    formula = write_formula(variables.response, Terms(True, terms))
    if variables.family:
        return GeneralizedModel(formula=formula, family=variables.family)
    return LinearModel(formula=formula)
