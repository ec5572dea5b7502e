"""Curves, as a kind of model."""

from engine.arrays import Mask
from engine.models.curves import conversion
from engine.models.curves.errors import curve_with_errors
from engine.models.curves.fitting import CurveFit, fit_curve
from engine.models.curves.spec import CurveModel
from engine.models.kind import ModelKind
from engine.table.table import Table


def _fit(table: Table, model: CurveModel, keep: Mask | None) -> CurveFit:
    fit = fit_curve(table, model, keep)
    return fit if model.errors == "normal" else curve_with_errors(fit)


KIND = ModelKind(fit=_fit, variables=conversion.variables, convert=conversion.convert)
