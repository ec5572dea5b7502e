"""Notices, remedies and special cases that come with a choice of errors."""

from dataclasses import replace

from engine.inference.result import Result
from engine.models.distributions.library import DISTRIBUTION_BY_NAME
from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.fitted import Fit
from engine.models.kind import SpecialCase
from engine.problems import Notice, Refusal, Remedy
from engine.wording import count

FEW_ROWS_FOR_ML = 30


def with_errors(fit: Fit, errors: str) -> AdditiveErrorsModel | None:
    """None where the model cannot have such errors."""
    if not isinstance(fit.model, AdditiveErrorsModel):
        return None
    model = replace(fit.model, errors=errors, covariance="model")
    try:
        model.check()
    except Refusal:
        return None
    return model


def student_remedy(fit: Fit) -> tuple[Remedy, ...]:
    model = with_errors(fit, "student-t")
    return (Remedy("Use Student t errors", model),) if model else ()


def simpler_errors(fit: Fit) -> dict[str, SpecialCase]:
    if fit.mean is None or fit.errors is None:
        return {}
    names = [name for name, _ in DISTRIBUTION_BY_NAME[fit.mean.family.name].special_cases] or ["normal"]
    models = {name: with_errors(fit, name) for name in names}
    return {name: SpecialCase(f"{name.capitalize()} errors", each) for name, each in models.items() if each}


def few_rows(fit: Fit, result: Result) -> list[Notice]:
    if not fit.errors or fit.df_residual >= FEW_ROWS_FOR_ML:
        return []
    message = (
        f"With {count(fit.sample.n, 'row')}, the intervals are likely to be too narrow: with errors that "
        "are not normal, they hold only for many rows."
    )
    return [Notice("few-rows", message)]
