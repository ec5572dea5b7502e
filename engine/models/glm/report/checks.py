"""Notices that only a GLM can get."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.formula.parser import parse_formula
from engine.formula.terms import RandomTerm, Terms, expand_terms, write_formula
from engine.formula.tree import Apply, Number, apply
from engine.inference.result import Result
from engine.inference.statistics import is_gaussian
from engine.inference.tails import chi_squared_p
from engine.models.design.design import TermFit, with_terms
from engine.models.fitted import mean_of
from engine.models.glm.fitting import GeneralizedFit
from engine.models.glm.spec import GeneralizedModel
from engine.models.outcomes.zero_inflated.report.checks import inflation_remedies
from engine.models.spec import Model
from engine.numerics.subsample import stratified_rows
from engine.problems import Notice, Remedy
from engine.wording import number, percent, quoted

MOST_ROWS_FOR_ZEROS = 20_000
ZEROS_Z = 3.09  # the normal quantile for a one-sided p of 0.001


def checks(fit: GeneralizedFit, result: Result) -> list[Notice]:
    """Extra zeros come first, since they cause overdispersion that more scatter does not mend."""
    return [*_excess_zeros(fit), *_overdispersion(fit, result)]


def _excess_zeros(fit: GeneralizedFit) -> list[Notice]:
    """The number of zeros against its Poisson-binomial distribution, by a Cornish-Fisher expansion."""
    mean, sample = fit.mean, fit.sample
    if (
        not mean.family.discrete
        or mean.family.cdf is None
        or mean.family.proportions
        or sample.weights is not None
    ):
        return []
    rows = stratified_rows(len(sample.y), MOST_ROWS_FOR_ZEROS)
    if not (observed := np.count_nonzero(sample.y[rows] == 0)):
        return []
    chances = mean.family.cdf(np.zeros(len(rows)), mean.fitted[rows], np.ones(len(rows)))
    variances = chances * (1 - chances)
    expected, variance = float(chances.sum()), max(float(variances.sum()), 1e-12)
    skewness_term = float(variances @ (1 - 2 * chances)) / variance * (ZEROS_Z**2 - 1) / 6
    if observed < 1.1 * expected or observed - 0.5 < expected + ZEROS_Z * np.sqrt(variance) + skewness_term:
        return []
    message = (
        f"{quoted(sample.response.name)} is zero in {percent(observed / len(rows), 1)} of the rows, "
        f"but the fit expects {percent(expected / len(rows), 1)} (excess zeros), so the family does not "
        "describe these counts."
    )
    model = fit.model
    formula = write_formula(apply(">", sample.response.node, Number(0)), fit.design.layout.terms)
    # The complementary log-log link keeps the meaning of an exposure.
    any_at_all = replace(model, formula=formula, family="binomial", link="cloglog" if model.offset else None)
    can_inflate = mean.link.name == "log" and not fit.random and not model.robust
    remedies = inflation_remedies(sample, model) if can_inflate else []
    if model.family == "poisson" and not remedies:
        remedies.append(Remedy("Use negative binomial", replace(model, family="negative-binomial")))
    remedies.append(Remedy("Model zero against the rest", any_at_all))
    return [Notice("excess-zeros", message, tuple(remedies))]


def _overdispersion(fit: GeneralizedFit, result: Result) -> list[Notice]:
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
    remedies = []
    if not mean.family.proportions:
        remedies.append(Remedy("Use negative binomial", replace(model, family="negative-binomial")))
    if not fit.random:  # which need a likelihood
        remedies.append(
            Remedy(
                f"Use quasi-{'binomial' if mean.family.proportions else 'Poisson'}",
                model.with_family(f"quasi{model.family}"),
            )
        )
    elif mean.family.proportions and not model.frequencies:  # with which a row is several
        remedies.append(
            Remedy("Add a random effect for each row", with_row_numbers=partial(_with_row_effects, model))
        )
    consequence = (
        ". The robust errors allow for that, but the AIC and the prediction intervals do not."
        if model.robust
        else ", so the model's own intervals are too narrow and its p-values too small."
    )
    message = (
        f"{quoted(sample.response.name)} varies {number(ratio, 2)} times as much as the "
        f"{mean.family.title} family allows (overdispersion){consequence}"
    )
    return [Notice("overdispersion", message, tuple(remedies), serious=not model.robust)]


def _with_row_effects(model: GeneralizedModel, column: str) -> Model:
    terms = expand_terms(parse_formula(model.formula)[1])
    return with_terms(model, replace(terms, random=(*terms.random, RandomTerm(Terms(True, ()), (column,)))))


def log_link_remedy(fit: TermFit) -> tuple[Remedy, ...]:
    """For a Gaussian model of a logarithm, whose curve is a median on the column's own scale."""
    node = fit.sample.response.node
    if not is_gaussian(fit) or not isinstance(node, Apply) or node.operation == "sqrt":
        return ()
    if fit.model.offset and node.operation not in ("log", "ln"):
        return ()  # the offset would be on another scale
    formula = write_formula(node.arguments[0], fit.design.layout.terms)
    glm = replace(GeneralizedModel.like(fit.model), formula=formula, family="gamma", link="log")
    return (Remedy("Model the mean with a log-link GLM", glm),)
