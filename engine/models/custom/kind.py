"""Custom likelihoods, as a kind of model."""

import numpy as np

from engine.models.custom import conversion
from engine.models.custom.fitting import CustomFit, fit_custom
from engine.models.custom.nesting import custom_nesting, zeroed_models
from engine.models.custom.outcomes import draw
from engine.models.custom.report import views
from engine.models.custom.spec import CustomModel
from engine.models.kind import ModelKind, SpecialCase, SummaryParts
from engine.report.summary_blocks import information_blocks


def _special_cases(fit: CustomFit) -> dict[str, SpecialCase]:
    return {f"zero:{name}": SpecialCase(f"{name} = 0", model) for name, model in zeroed_models(fit).items()}


KIND: ModelKind[CustomModel, CustomFit] = ModelKind(
    fit=fit_custom,
    variables=conversion.variables,
    convert=conversion.convert,
    nesting=custom_nesting,
    special_cases=_special_cases,
    tests_zero=lambda fit: np.isin(fit.estimates.names, list(zeroed_models(fit))),
    simulate=draw,
    describe=lambda fit: "Custom log-density, by maximum likelihood",
    summary=lambda fit, _: SummaryParts(details=information_blocks(fit, observed=not fit.nonsmooth)),
    views=views.VIEWS,
)
