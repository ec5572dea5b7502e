"""Generalized linear mixed models, as a kind of model."""

from dataclasses import replace

from engine.inference.result import Result
from engine.models.design.nesting import intercept_only
from engine.models.glm import conversion
from engine.models.glm.report.checks import checks
from engine.models.glm.report.summary import methods, summary
from engine.models.glm.spec import WITH_LIKELIHOOD, GeneralizedModel
from engine.models.kind import ModelKind, profile_if_small
from engine.models.mixed.generalized.fitting import GeneralizedMixedFit, fit_mixed, simulate
from engine.models.mixed.nesting import mixed_nesting
from engine.models.mixed.report.additions import with_subjects
from engine.problems import Notice, Remedy
from engine.report.prose.effects import term_sentences
from engine.report.prose.equation import term_equation


def _describe(fit: GeneralizedMixedFit) -> str:
    return f"Generalized linear mixed model: {fit.mean.family.title} family, {fit.mean.link.name} link"


def _checks(fit: GeneralizedMixedFit, result: Result) -> list[Notice]:
    """The GLM's, without the remedies that a mixed model cannot take, such as a quasi family."""

    def applies(remedy: Remedy) -> bool:
        return not isinstance(remedy.model, GeneralizedModel) or remedy.model.family not in WITH_LIKELIHOOD

    return [replace(each, remedies=tuple(filter(applies, each.remedies))) for each in checks(fit, result)]


def _methods(fit: GeneralizedMixedFit) -> list[str]:
    n_nodes = fit.maximum.n_nodes
    how = (
        f"adaptive Gauss-Hermite quadrature with {n_nodes} nodes"
        if n_nodes > 1
        else "Laplace's approximation"
    )
    lowered = ["The degrees of freedom were lowered to allow for the bias of maximum-likelihood variances."]
    calibrated = fit.estimates.satterthwaite is not None and fit.model.intervals is None
    return [*methods(fit), f"The random effects were integrated out by {how}.", *lowered * calibrated]


KIND: ModelKind[GeneralizedModel, GeneralizedMixedFit] = with_subjects(
    ModelKind(
        fit=fit_mixed,
        variables=conversion.variables,
        convert=conversion.convert,
        nesting=mixed_nesting,
        null_model=intercept_only,
        simulate=simulate,
        # Only a profile has a limit for an estimate that is infinite.
        default_intervals=lambda fit: profile_if_small(fit) if fit.separated else "wald",
        checks=_checks,
        describe=_describe,
        equation=term_equation,
        reading=term_sentences,
        methods=_methods,
        summary=summary,
        data=lambda fit, _: {} if fit.theta is None else {"theta": fit.theta},
    )
)
