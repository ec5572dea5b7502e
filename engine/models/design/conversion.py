"""Changes of kind, to and from models with a ~ formula."""

from dataclasses import replace
from typing import TypeVar

from engine.formula.parser import parse_formula
from engine.formula.terms import RandomTerm, Terms, expand_terms, write_formula
from engine.formula.tree import Name
from engine.models.spec import Model, TermModel
from engine.models.variables import Variables
from engine.table.table import Table

M = TypeVar("M", bound=TermModel)


def term_variables(model: TermModel, table: Table) -> Variables:
    response, right_side = parse_formula(model.formula)
    terms = expand_terms(right_side)
    variables = Variables.of(response, (part for term in terms.terms for part in term), table)
    return replace(
        variables, subject=next((term.group for term in terms.random if term.group in table), None)
    )


def additive_formula(variables: Variables) -> str:
    random = (RandomTerm(Terms(True, ()), (variables.subject,)),) if variables.subject else ()
    terms = Terms(True, tuple((Name(name),) for name in variables.predictors), random)
    return write_formula(variables.response, terms)


def as_term_model(spec: type[M], model: Model, variables: Variables) -> M:
    formula = model.formula if isinstance(model, TermModel) else additive_formula(variables)
    # An offset is on the scale of the link, and means something else under another.
    return replace(spec.like(model), formula=formula, offset=None).with_own_intervals()
