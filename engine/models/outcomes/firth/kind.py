"""Firth's logistic regression, as a kind of model: a GLM with other estimates and its own words."""

from dataclasses import replace

from engine.models.glm.kind import KIND as GLM
from engine.models.glm.spec import GeneralizedModel
from engine.models.kind import MOST_PROFILED_PARAMETERS, ModelKind, profile_if_small
from engine.models.outcomes.firth.fitting import FirthFit, fit_firth
from engine.report.content import Fact
from engine.report.tables import fact

WIDEST_FOR_WALD = 0.1  # the variance of any row's log odds
SHIFT = (
    "Firth's penalty pulls probabilities towards a half. The equation and all predictions have this added to "
    "the intercept, so that the predicted probabilities add up to the number of events."
)
METHODS = (
    "Likelihood ratios are penalized, with the smaller model fitted under the penalty of the larger.",
    "For predicted probabilities, the intercept was corrected so that they add up to the number of events.",
)


def _default_intervals(fit: FirthFit) -> str:
    """Many rows do not make Wald's intervals hold where some of them have few events."""
    few_events = fit.mean.surface.predictor_variance(fit.sample.table).max() > WIDEST_FOR_WALD
    return (
        "profile" if few_events and fit.estimates.rank <= MOST_PROFILED_PARAMETERS else profile_if_small(fit)
    )


def _key_facts(fit: FirthFit) -> list[Fact]:
    return [fact("Intercept correction", round(fit.shift, 9), SHIFT, 3)]


KIND: ModelKind[GeneralizedModel, FirthFit] = ModelKind(
    fit=fit_firth,
    variables=GLM.variables,
    convert=GLM.convert,
    nesting=GLM.nesting,
    null_model=GLM.null_model,
    default_intervals=_default_intervals,
    checks=GLM.checks,
    describe=lambda fit: "Logistic regression, by penalized likelihood (Firth)",
    equation=lambda fit: GLM.equation(replace(fit, estimates=replace(fit.estimates, values=fit.corrected))),
    reading=GLM.reading,
    methods=lambda fit: [*GLM.methods(fit), *METHODS],
    key_facts=_key_facts,
    summary=GLM.summary,
    views=GLM.views,
    data=lambda fit, _: {"intercept_correction": fit.shift},
)
