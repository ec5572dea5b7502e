"""Linear models, as a kind of model."""

from engine.arrays import Mask
from engine.inference.statistics import is_gaussian
from engine.models.design.conversion import as_term_model, term_variables
from engine.models.design.design import TermFit
from engine.models.design.nesting import intercept_only, term_nesting
from engine.models.errors.fitting import linear_with_errors
from engine.models.errors.report import residuals
from engine.models.errors.report.checks import simpler_errors, student_remedy
from engine.models.errors.report.prose import describe, error_methods
from engine.models.errors.report.summary import error_data
from engine.models.glm.report.checks import log_link_remedy
from engine.models.kind import ModelKind, profile_if_small
from engine.models.linear.censored import fit_censored
from engine.models.linear.fitting import least_squares, numeric_sample
from engine.models.linear.report.checks import by_likelihood, checks
from engine.models.linear.report.summary import summary
from engine.models.linear.spec import LinearModel
from engine.report.prose.effects import term_sentences
from engine.report.prose.equation import term_equation
from engine.report.prose.methods import design_sentences
from engine.table.table import Table


def _fit(table: Table, model: LinearModel, keep: Mask | None) -> TermFit:
    sample = numeric_sample(table, model, keep)
    if sample.n_censored:
        return fit_censored(model, sample)
    fit = least_squares(model, sample)
    return fit if model.errors == "normal" else linear_with_errors(fit)


def _describe(fit: TermFit) -> str:
    return describe("Linear model", fit, "maximum likelihood" if by_likelihood(fit) else "least squares")


KIND: ModelKind[LinearModel, TermFit] = ModelKind(
    fit=_fit,
    variables=term_variables,
    convert=lambda model, variables, _: as_term_model(LinearModel, model, variables),
    nesting=term_nesting,
    null_model=intercept_only,
    special_cases=simpler_errors,
    f_test=lambda fit: "exact" if is_gaussian(fit) else "none",
    default_intervals=lambda fit: "wald" if is_gaussian(fit) else profile_if_small(fit),
    checks=checks,
    remedies={"heavy-tails": student_remedy, "median": log_link_remedy},
    describe=_describe,
    equation=term_equation,
    reading=term_sentences,
    methods=lambda fit: [*design_sentences(fit), *error_methods(fit)],
    summary=summary,
    views=residuals.VIEWS,
    data=error_data,
)
