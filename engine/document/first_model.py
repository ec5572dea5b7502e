"""A sensible model for a table just opened."""

from engine.document.document import Analysis, Document
from engine.models.design.conversion import additive_formula
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model
from engine.models.variables import default_variables
from engine.table.dataset import Dataset
from engine.table.table import Table


def first_document(data: Dataset) -> Document:
    return Document(data, (Analysis("Model 1", first_model(data.table)),))


def first_model(table: Table) -> Model:
    variables = default_variables(table)
    if variables.family:
        return GeneralizedModel(formula=additive_formula(variables), family=variables.family)
    return LinearModel(formula=additive_formula(variables))
