"""Tests of whole terms: the Type II ANOVA table, drop-one likelihood ratios, and lack of fit."""

from dataclasses import dataclass

import numpy as np

from engine.formula.terms import Term, Terms
from engine.inference.comparison import RatioTest, nested_likelihood, own_wald_test, ratio_test
from engine.inference.replicates import replicate_groups
from engine.inference.statistics import is_gaussian, is_least_squares
from engine.inference.tails import f_p
from engine.models.design.design import with_terms
from engine.models.families import normal_log_likelihood
from engine.models.fitted import Fit, constrain, design_of, mean_of
from engine.models.fitting import fit_smaller
from engine.progress import checkpoint

MOST_HELD = 300  # coefficients; to drop more, it is quicker to refit


@dataclass(frozen=True)
class FTest:
    sum_of_squares: float  # in the working units
    df: int
    f: float
    p: float


@dataclass(frozen=True)
class Reduction:
    rise: float  # in the deviance
    df: int
    maximum: float | None


def is_quick(fit: Fit) -> bool:
    """Whether dropping a term is just holding its coefficients at zero, for which there is a closed form."""
    layout = design_of(fit).layout
    return (
        is_least_squares(fit)
        and not design_of(fit).aliased
        and (layout.terms.intercept or not layout.factors)
    )


def containing(terms: Terms, term: Term) -> list[Term]:
    return [other for other in terms.terms if len(other) > len(term) and set(term) < set(other)]


def without(fit: Fit, dropped: list[Term]) -> Reduction | None:
    sample, layout, likelihood = fit.sample, design_of(fit).layout, fit.likelihood
    if not dropped:
        return Reduction(0.0, 0, likelihood.maximum)
    if is_quick(fit) and len(columns := layout.columns_of(*dropped)) <= MOST_HELD:
        point = constrain(fit.estimates, dict.fromkeys(columns, 0.0), free=False)[0]
        rise = float(point @ point)
        maximum = normal_log_likelihood(likelihood.deviance + rise, sample.n, sample.weights)
        return Reduction(rise, len(columns), maximum + fit.units.log_density(sample.n))
    remaining = layout.terms.without(*dropped)
    if not remaining.terms and not remaining.intercept:
        return None
    reduced = nested_likelihood(
        fit, fit_smaller(sample.table, fit, with_terms(design_of(fit).model, remaining))
    )
    return Reduction(
        reduced.deviance - likelihood.deviance,
        likelihood.n_parameters - reduced.n_parameters,
        reduced.maximum,
    )


def added_last(fit: Fit, term: Term) -> Reduction | None:
    """What the term adds to all that do not contain it, as if the whole fit had lost that much."""
    above, maximum = containing(design_of(fit).layout.terms, term), fit.likelihood.maximum
    larger, smaller = without(fit, above), without(fit, [term, *above])
    if not larger or not smaller:
        return None
    if maximum is not None and larger.maximum is not None and smaller.maximum is not None:
        maximum = float(maximum) - float(larger.maximum) + float(smaller.maximum)  # NaN for an exact fit
    return Reduction(smaller.rise - larger.rise, smaller.df - larger.df, maximum)


def anova(fit: Fit) -> dict[Term, FTest]:
    """Type II: each term after all others that do not contain it."""
    terms, table = design_of(fit).layout.terms, {}
    for done, term in enumerate(terms.terms):
        checkpoint(done / len(terms.terms))
        if last := added_last(fit, term):
            table[term] = _f_test(max(last.rise, 0.0), last.df, mean_of(fit).dispersion, fit.df_residual)
    return table


def drop_one(fit: Fit) -> dict[Term, RatioTest]:
    """Only terms that no interaction contains are dropped."""
    terms, table = design_of(fit).layout.terms, {}
    for done, term in enumerate(terms.terms):
        checkpoint(done / len(terms.terms))
        if not containing(terms, term) and (test := drop_term(fit, term)):
            table[term] = test
    return table


def drop_term(fit: Fit, term: Term) -> RatioTest | None:
    reduced = without(fit, [term])
    if not reduced or reduced.df <= 0:
        return None
    test = ratio_test(fit, reduced.maximum, fit.likelihood.deviance + reduced.rise, reduced.df)
    columns = [i for i in design_of(fit).layout.columns_of(term) if i not in design_of(fit).aliased]
    if fit.estimates.satterthwaite and columns:
        return test.with_wald(own_wald_test(fit, fit.estimates.select(columns)))
    return test


def _f_test(squares: float, df: int, error_variance: float, error_df: int) -> FTest:
    f = squares / df / error_variance if df and error_variance > 0 else np.nan
    return FTest(squares, df, f, f_p(f, df, error_df))


def lack_of_fit(fit: Fit) -> tuple[FTest, int] | None:
    """The scatter of replicates' means about the curve, against that of replicates about their means.

    Also gives the degrees of freedom of the latter. None without replicates.
    """
    if not is_gaussian(fit) or fit.random:
        return None
    mean, sample = mean_of(fit).working, fit.sample
    groups = replicate_groups([sample.table[name].values for name in mean.surface.columns], sample.n)
    n_groups = int(groups.max()) + 1
    pure_df, df = sample.n - n_groups, n_groups - fit.estimates.rank
    if pure_df < 2 or df < 1:
        return None
    weights = (1.0 if sample.weights is None else sample.weights) / mean.variance(mean.predictor, mean.fitted)
    residuals = fit.units.of_response(sample.y) - mean.fitted
    gaps = (np.bincount(groups, weights * residuals) / np.bincount(groups, weights))[groups]
    pure = float(weights @ (residuals - gaps) ** 2)
    return _f_test(float(weights @ gaps**2), df, pure / pure_df, pure_df), pure_df
