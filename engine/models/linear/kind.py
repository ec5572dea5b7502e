"""Linear models, as a kind of model."""

from engine.arrays import Mask
from engine.models.design.conversion import as_term_model, term_variables
from engine.models.design.design import TermFit
from engine.models.errors.fitting import linear_with_errors
from engine.models.kind import ModelKind
from engine.models.linear.fitting import fit_linear
from engine.models.linear.spec import LinearModel
from engine.table.table import Table


def _fit(table: Table, model: LinearModel, keep: Mask | None) -> TermFit:
    fit = fit_linear(table, model, keep)
    return fit if model.errors == "normal" else linear_with_errors(fit)


KIND: ModelKind[LinearModel, TermFit] = ModelKind(
    fit=_fit,
    variables=term_variables,
    convert=lambda model, variables, _: as_term_model(LinearModel, model, variables),
)
