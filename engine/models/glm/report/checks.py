"""Notices that only a GLM can get."""

from dataclasses import replace

import numpy as np

from engine.formula.terms import write_formula
from engine.formula.tree import Apply
from engine.inference.result import Result
from engine.inference.statistics import is_gaussian
from engine.inference.tails import chi_squared_p
from engine.models.design.design import TermFit
from engine.models.fitted import mean_of
from engine.models.glm.fitting import GeneralizedFit
from engine.models.glm.spec import GeneralizedModel
from engine.problems import Notice, Remedy
from engine.wording import number, quoted


def overdispersion(fit: GeneralizedFit, result: Result) -> list[Notice]:
    model, mean, sample, df = fit.model, mean_of(fit), fit.sample, fit.df_residual
    if model.family not in ("poisson", "binomial"):
        return []
    if mean.family.proportions and not ((sample.y > 0) & (sample.y < 1)).any():
        return []  # yes/no outcomes cannot be overdispersed
    ratio = result.influence.pearson_ratio
    # Small expected counts make Pearson's statistic vary more than chi-squared does.
    variances = mean.variance(mean.predictor, mean.fitted) * (
        1.0 if sample.weights is None else sample.weights
    )
    effective_df = 2 * df**2 / (2 * df + float(np.sum(1 / np.maximum(variances, 0.05))))
    if ratio < 1.2 or chi_squared_p(ratio * effective_df, effective_df) > 0.01:
        return []
    if mean.family.proportions:
        remedies = [Remedy("Use quasi-binomial", replace(model, family="quasibinomial"))]
    else:
        remedies = [
            Remedy("Use negative binomial", replace(model, family="negative-binomial")),
            Remedy("Use quasi-Poisson", replace(model, family="quasipoisson")),
        ]
    message = (
        f"{quoted(sample.response.name)} varies {number(ratio, 2)} times as much as the "
        f"{mean.family.title} family allows (overdispersion), so the model's own intervals are too narrow "
        "and its p-values too small."
    )
    return [Notice("overdispersion", message, tuple(remedies))]


def log_link_remedy(fit: TermFit) -> tuple[Remedy, ...]:
    """For a Gaussian model of a logarithm, whose curve is a median on the column's own scale."""
    node = fit.sample.response.node
    if not is_gaussian(fit) or not isinstance(node, Apply) or node.operation == "sqrt":
        return ()
    formula = write_formula(node.arguments[0], fit.design.layout.terms)
    glm = replace(GeneralizedModel.like(fit.model), formula=formula, family="gamma", link="log")
    return (Remedy("Model the mean with a log-link GLM", glm),)
