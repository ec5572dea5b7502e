"""Generalized linear models, as a kind of model."""

from engine.models.design.nesting import intercept_only, term_nesting
from engine.models.errors.report import residuals
from engine.models.glm import conversion
from engine.models.glm.fitting import GeneralizedFit, fit_generalized
from engine.models.glm.report.checks import checks, log_link_remedy
from engine.models.glm.report.summary import describe, methods, summary
from engine.models.glm.spec import GeneralizedModel
from engine.models.kind import FTestKind, ModelKind
from engine.models.links import IDENTITY
from engine.report.prose.effects import term_sentences
from engine.report.prose.equation import term_equation


def _f_test(fit: GeneralizedFit) -> FTestKind:
    if fit.mean.family.normal and fit.mean.link is IDENTITY:
        return "exact"
    return "approximate" if fit.mean.dispersion_estimated else "none"


KIND: ModelKind[GeneralizedModel, GeneralizedFit] = ModelKind(
    fit=fit_generalized,
    variables=conversion.variables,
    convert=conversion.convert,
    nesting=term_nesting,
    null_model=intercept_only,
    f_test=_f_test,
    checks=checks,
    remedies={"median": log_link_remedy},
    describe=describe,
    equation=term_equation,
    reading=term_sentences,
    methods=methods,
    summary=summary,
    views=residuals.VIEWS,
    data=lambda fit, _: {} if fit.theta is None else {"theta": fit.theta},
)
