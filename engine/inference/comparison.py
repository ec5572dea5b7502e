"""Compare two models on the same rows: by likelihood ratio and F where nested, else by AICc."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.inference.influence import Influence
from engine.inference.nesting import nesting, same_weights, unlike_reason
from engine.inference.statistics import is_least_squares
from engine.inference.tails import chi_squared_quantile, f_p
from engine.inference.uncertainty import uncertainty_of
from engine.inference.wald import WaldTest, wald_test
from engine.models.calibration import Correction
from engine.models.fitted import Estimates, Fit, Likelihood, is_exact, mean_of
from engine.models.fitting import fit_model, fit_smaller
from engine.models.registry import kind_of
from engine.models.spec import Model
from engine.numerics.roots import find_root
from engine.numerics.scaling import scaled
from engine.table.table import Table

_NO_TEST = {
    "none": "Neither model is a special case of the other, so there is no likelihood ratio test.",
    "irregular": "The smaller model needs a parameter of the larger to vanish, run off to infinity or lose "
    "its meaning. The likelihood ratio then has no chi-squared distribution, so there is no p-value.",
    "unknown": "Neither model was found to be a special case of the other, so there is no likelihood ratio "
    "test.",
}


@dataclass(frozen=True)
class RatioTest:
    """Quasi families have only F; families of fixed dispersion have no F. What is absent is NaN."""

    statistic: float
    df: int
    p: float
    critical: float
    f: float = np.nan
    f_p: float = np.nan
    p_calibrated: float = np.nan  # it holds with few rows too, so the verdict goes by it
    df_denominator: float = np.nan  # where F is Wald's, and has df of its own

    def with_wald(self, wald: WaldTest) -> "RatioTest":
        """With the verdict left to Wald's F."""
        return replace(self, f=wald.f, f_p=wald.p, p_calibrated=wald.p, df_denominator=wald.df_denominator)


@dataclass(frozen=True, eq=False)
class Comparison:
    full: Fit
    reduced: Fit
    comparable: bool  # whether the likelihoods may be ranked
    test: RatioTest | None
    reason: str = ""  # for having no test
    boundary: bool = False
    searched: bool = False  # Λ has no chi-squared distribution, so the test has only `p_calibrated`

    @property
    def cluster_robust(self) -> bool:
        return _are_clustered(self.full, self.reduced)

    @property
    def exact_f(self) -> bool:
        return is_least_squares(self.full) and is_least_squares(self.reduced)


def common_rows(table: Table, fits: list[Fit]) -> Mask:
    """The rows that all these fits use."""
    return np.bincount(
        np.concatenate([fit.sample.distinct_rows for fit in fits]), minlength=table.n_rows
    ) == len(fits)


def on_same_rows(table: Table, fits: list[Fit]) -> list[Fit]:
    """The fits again, where needed, on the rows that all of them can use."""
    common = common_rows(table, fits)
    n = np.count_nonzero(common)
    return [
        fit if len(fit.sample.distinct_rows) == n else fit_model(table, fit.model, common) for fit in fits
    ]


def fit_beside(table: Table, fit: Fit, model: Model) -> Fit:
    """Fit another model to the rows of this fit."""
    keep = np.zeros(table.n_rows, bool)
    keep[fit.sample.rows] = True
    return fit_smaller(table, fit, model, keep)


def compare(table: Table, first: Fit, second: Fit) -> Comparison:
    return compare_alike(*on_same_rows(table, [first, second]))


def compare_alike(first: Fit, second: Fit) -> Comparison:
    """Two fits of the same rows."""
    full, reduced = sorted([first, second], key=lambda fit: -fit.likelihood.n_parameters)
    if reason := unlike_reason(full, reduced):
        return Comparison(full, reduced, False, None, reason)
    if full.likelihood.n_parameters == reduced.likelihood.n_parameters:
        reason = "The models have equally many parameters, so there is no likelihood ratio test."
        return Comparison(full, reduced, True, None, reason)
    how = nesting(full, reduced)
    df = full.likelihood.n_parameters - reduced.likelihood.n_parameters
    if how in _NO_TEST:
        if _is_its_constant(full, reduced) and np.isfinite(p := full.calibration.constant_p):
            test = RatioTest(_statistic(full, reduced.likelihood.maximum), df, np.nan, np.nan, p_calibrated=p)
            return Comparison(full, reduced, True, test, searched=True)
        return Comparison(full, reduced, True, None, _NO_TEST[how])
    if is_exact(reduced):
        return Comparison(
            full, reduced, False, None, "Both models pass through every point, so there is nothing to test."
        )
    shape = _distribution_name(full) != _distribution_name(reduced)
    smaller = nested_likelihood(full, reduced)
    deviance = scaled(smaller.deviance, reduced.units.squares - full.units.squares)
    test = ratio_test(
        full,
        smaller.maximum,
        deviance,
        df,
        how == "boundary",
        shape,
        kind_of(full.model).correction(full, reduced),
    )
    own_df = full.estimates.satterthwaite or _are_clustered(full, reduced)
    if (full.design or full.random) and own_df and df == full.estimates.rank - reduced.estimates.rank:
        test = test.with_wald(own_wald_test(full, _constraints(full, reduced)))
    return Comparison(full, reduced, True, test, boundary=how == "boundary")


def nested_likelihood(full: Fit, reduced: Fit) -> Likelihood:
    """The smaller fit's, under any penalty of the larger: two different penalties give no valid test."""
    larger = full.likelihood
    if larger.restricted is None:
        return reduced.likelihood
    deviance = larger.restricted(reduced)
    maximum = None if larger.maximum is None else larger.maximum - (deviance - larger.deviance) / 2
    return replace(reduced.likelihood, deviance=deviance, maximum=maximum)


def _are_clustered(full: Fit, reduced: Fit) -> bool:
    """Whether the larger fit has clusters, and the two differ only in their terms."""
    if not full.model.cluster or _distribution_name(full) != _distribution_name(reduced):
        return False
    return mean_of(full).link is mean_of(reduced).link


def own_wald_test(fit: Fit, contrast: Estimates) -> WaldTest:
    return wald_test(contrast, uncertainty_of(fit, lambda: Influence(fit)))


def _constraints(full: Fit, reduced: Fit) -> Estimates:
    """The combinations of the coefficients that the smaller model holds at zero."""
    ours, theirs, estimates = full.design, reduced.design, full.estimates
    if ours and theirs and ours.model.offset == theirs.model.offset:
        kept = {name for i, name in enumerate(theirs.layout.names) if i not in theirs.aliased}
        dropped = [i for i, name in enumerate(estimates.names) if i not in ours.aliased and name not in kept]
        if len(dropped) == estimates.rank - len(kept):
            return estimates.select(dropped)
    # The smaller model is written in other terms, so find its span in the coordinates of the root.
    # For curves that holds to first order.
    larger, smaller = mean_of(full).surface, mean_of(reduced).surface
    table = full.sample.table.select(larger.columns)
    small_table = reduced.sample.table.select(smaller.columns)
    gap = larger.predictor(table) - smaller.predictor(small_table)
    targets = np.column_stack([smaller.gradient(small_table), full.units.of_predictor(gap)])
    coordinates = np.linalg.lstsq(larger.gradient(table), targets)[0]
    across = np.linalg.qr(coordinates[:, :-1], mode="complete")[0][:, smaller.rank :].T
    return replace(estimates, names=(), values=across @ coordinates[:, -1], root=across, remarks={})


def _is_its_constant(full: Fit, reduced: Fit) -> bool:
    """Whether the smaller fit is a free constant, with the larger one's weights and distribution."""
    if reduced.mean is None or reduced.estimates.rank != 1 or np.ptp(reduced.mean.fitted):
        return False
    return same_weights(full, reduced) and _distribution_name(full) == _distribution_name(reduced)


def _statistic(full: Fit, reduced_maximum: float | None) -> float:
    maximum = full.likelihood.maximum
    return np.nan if maximum is None or reduced_maximum is None else max(2 * (maximum - reduced_maximum), 0.0)


def _distribution_name(fit: Fit) -> str:
    return fit.mean.family.name if fit.mean else kind_of(fit.model).describe(fit)


def ratio_test(
    full: Fit,
    reduced_maximum: float | None,
    reduced_deviance: float,
    df: int,
    boundary: bool = False,
    shape: bool = False,
    correction: Correction | None = None,
) -> RatioTest:
    """`boundary` is for a parameter held at the end of its range, and `shape` for another distribution."""
    mean, calibration, statistic = full.mean, full.calibration, _statistic(full, reduced_maximum)
    if boundary and statistic < 1e-6 + 1e-8 * full.sample.n:  # the smaller model itself, but for rounding
        statistic = 0.0
    critical, alpha = chi_squared_quantile(full.model.level, df), 1 - full.model.level
    if boundary:
        critical = find_root(lambda at: _tail(at, df, np.inf, boundary) - alpha, 0.0, critical)
    test = RatioTest(statistic, df, _tail(statistic, df, np.inf, boundary), critical)
    if mean is None or kind_of(full.model).f_test(full) == "none" or not full.df_residual:
        corrected = (correction or (calibration.shape if shape else calibration.comparison)).apply(statistic)
        return replace(test, p_calibrated=_tail(corrected, df, calibration.df, boundary))
    rise = max(reduced_deviance - full.likelihood.deviance, 0.0)
    f = rise / df / mean.dispersion if mean.dispersion else np.inf
    p = _tail(f * df, df, full.df_residual, boundary)
    return replace(test, p_calibrated=p) if boundary else replace(test, f=f, f_p=p, p_calibrated=p)


def _tail(statistic: float, df: int, df_residual: float, boundary: bool) -> float:
    """Of df times F, which is chi-squared for infinite residual df.

    With one parameter at the end of its range, half of all samples spend no degree of freedom on it.
    """
    whole = f_p(statistic / df, df, df_residual)
    if not boundary:
        return whole
    fewer = f_p(statistic / (df - 1), df - 1, df_residual) if df > 1 else float(statistic <= 0)
    return (fewer + whole) / 2


def akaike_weights(aicc: Floats) -> Floats:
    """NaN for a model with no finite AICc."""
    aicc = np.where(np.isfinite(aicc), aicc, np.nan)
    if np.isnan(aicc).all():
        return aicc
    support = np.exp(-(aicc - np.nanmin(aicc)) / 2)
    return support / np.nansum(support)
