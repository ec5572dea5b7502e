"""Remedies and special cases that come with a choice of errors."""

from dataclasses import replace

from engine.models.distributions.library import DISTRIBUTION_BY_NAME
from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.fitted import Fit
from engine.models.kind import SpecialCase
from engine.problems import Refusal, Remedy

FEWEST_DF_FOR_TAILS = 15  # with fewer, the data say too little about the weight of the tails


def with_errors(fit: Fit, errors: str) -> AdditiveErrorsModel | None:
    """None where the model cannot have such errors."""
    if not isinstance(fit.model, AdditiveErrorsModel) or fit.sample.n_censored:
        return None
    model = replace(fit.model, errors=errors, covariance="model")
    try:
        model.check()
    except Refusal:
        return None
    return model


def student_remedy(fit: Fit) -> tuple[Remedy, ...]:
    model = with_errors(fit, "student-t") if fit.df_residual >= FEWEST_DF_FOR_TAILS else None
    return (Remedy("Use Student t errors", model),) if model else ()


def simpler_errors(fit: Fit) -> dict[str, SpecialCase]:
    if fit.mean is None or fit.errors is None:
        return {}
    names = [name for name, _ in DISTRIBUTION_BY_NAME[fit.mean.family.name].special_cases] or ["normal"]
    models = {name: with_errors(fit, name) for name in names}
    return {name: SpecialCase(f"{name.capitalize()} errors", each) for name, each in models.items() if each}
