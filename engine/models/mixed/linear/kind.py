"""Linear mixed models, as a kind of model."""

from dataclasses import replace

from engine.arrays import Mask
from engine.models.design.conversion import as_term_model, term_variables
from engine.models.design.nesting import intercept_only
from engine.models.kind import ModelKind, SummaryParts
from engine.models.linear.spec import LinearModel
from engine.models.mixed.linear.fitting import LinearMixedFit, fit_mixed, simulate
from engine.models.mixed.nesting import mixed_nesting
from engine.models.mixed.report.additions import with_subjects
from engine.models.spec import TermModel
from engine.report.prose.effects import term_sentences
from engine.report.prose.equation import term_equation
from engine.report.prose.methods import design_sentences
from engine.report.summary_blocks import covariance_blocks, predictor_blocks
from engine.table.table import Table


def _fit(table: Table, model: TermModel, keep: Mask | None) -> LinearMixedFit:
    """A Gaussian GLM with the identity link comes here too."""
    if isinstance(model, LinearModel):
        return fit_mixed(table, model, keep)
    return replace(fit_mixed(table, LinearModel.like(model), keep), model=model)


def _methods(fit: LinearMixedFit) -> list[str]:
    return [*design_sentences(fit), *fit.adjustments]


KIND: ModelKind[TermModel, LinearMixedFit] = with_subjects(
    ModelKind(
        fit=_fit,
        variables=term_variables,
        convert=lambda model, variables, _: as_term_model(LinearModel, model, variables),
        nesting=mixed_nesting,
        null_model=intercept_only,
        simulate=simulate,
        default_intervals=lambda fit: "wald",
        describe=lambda fit: f"Linear mixed model, by {'REML' if fit.restricted else 'maximum likelihood'}",
        equation=term_equation,
        reading=term_sentences,
        methods=_methods,
        summary=lambda fit, scene: SummaryParts(
            details=[*predictor_blocks(scene), *covariance_blocks(scene)]
        ),
    )
)
