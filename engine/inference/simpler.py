"""The simpler models that a likelihood model is naturally tested against."""

from dataclasses import replace

from engine.inference.comparison import RatioTest, compare, fit_beside
from engine.inference.nesting import special_cases
from engine.models.curves.spec import CurveModel
from engine.models.custom.spec import CustomModel
from engine.models.distributions.spec import DistributionModel
from engine.models.fitted import Fit
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model
from engine.table.table import Table


def simpler_models(fit: Fit) -> dict[str, Model]:
    """By title. Least squares and GLMs have none."""
    model = fit.model
    if isinstance(model, LinearModel | CurveModel) and model.errors != "normal":
        names = special_cases(model.errors) or ["normal"]
        return {f"{name.capitalize()} errors": replace(model, errors=name) for name in names}
    if isinstance(model, DistributionModel):
        from engine.models.distributions.fitting import distribution_of  # only these models need it

        names = special_cases(distribution_of(fit).name)
        return {name.capitalize(): replace(model, distribution=name) for name in names}
    if isinstance(model, CustomModel):
        from engine.models.custom.nesting import zeroed_models

        return {**zeroed_models(fit)}
    return {}


def against_normal(table: Table, fit: Fit) -> RatioTest | None:
    """The test of normal errors, where they are a special case of the fit's own."""
    model = fit.model
    if not isinstance(model, LinearModel | CurveModel) or not special_cases(model.errors):
        return None
    return compare(table, fit, fit_beside(table, fit, replace(model, errors="normal"))).test
