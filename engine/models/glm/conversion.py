"""Changes of kind, to and from a GLM."""

from dataclasses import replace
from typing import Any

from engine.formula.special_terms import SURVIVAL_OPTIONS, split_options
from engine.formula.tree import Name
from engine.models.design.conversion import as_term_model, term_variables
from engine.models.glm.spec import GeneralizedModel
from engine.models.spec import Model, TermModel
from engine.models.variables import Variables, family_for
from engine.table.table import Table


def variables(model: GeneralizedModel, table: Table) -> Variables:
    return replace(term_variables(model, table), family=model.family)


def convert(model: Model, variables: Variables, table: Table) -> GeneralizedModel:
    response = variables.response
    plain = isinstance(response, Name) and response.name in table
    family = family_for(table[response.name]) if isinstance(response, Name) and plain else "gaussian"
    converted = as_term_model(GeneralizedModel, model, variables)
    if model.status_column:
        return converted.with_family("cox")
    return replace(converted.with_family(family), link=None, trials=None, event=None, order=())


def with_typed_formula(model: TermModel, text: str) -> TermModel:
    """Special terms such as strata(g) become options. Those of survival may make it a Cox model."""
    formula, typed = split_options(text)
    if typed.keys() & SURVIVAL_OPTIONS:
        general = GeneralizedModel.like(model)
        if not typed.keys() & SURVIVAL_OPTIONS <= set(general.family_choice.fields):
            general = replace(general.with_family("cox"), event=general.status and general.event)
        if typed.get("status", general.status) != general.status:
            general = replace(general, event=None)
        model = general
    return replace(model.with_formula(formula), **dict[str, Any](typed))
