"""Numbers about the fit as a whole."""

from dataclasses import dataclass

import numpy as np

from engine.inference.tails import critical_value, f_p
from engine.inference.uncertainty import Uncertainty
from engine.inference.wald import wald_test
from engine.models.fitted import Fit, design_of
from engine.models.registry import kind_of
from engine.numerics.scaling import scaled


@dataclass(frozen=True)
class Explained:
    r2: float
    adj_r2: float
    f: float
    f_df: int
    f_p: float


@dataclass(frozen=True)
class Correlation:
    r: float
    lower: float
    upper: float
    se: float  # the textbook large-sample value, which holds near r = 0


def is_gaussian(fit: Fit) -> bool:
    return fit.mean is not None and fit.mean.family.normal


def has_normal_errors(fit: Fit) -> bool:
    """With censored responses too, which rule out the statistics of least squares."""
    return is_gaussian(fit) or bool(fit.outcome and np.isfinite(fit.outcome.sigma))


def is_least_squares(fit: Fit) -> bool:
    """A linear model with normal errors, whose t and F tests are exact."""
    return kind_of(fit.model).f_test(fit) == "exact"


def measured_sigmas(fit: Fit) -> dict[str, float]:
    """Where measured columns each have their own scatter, so that a pooled sigma would mix their units."""
    if not fit.scatter or len(fit.sample.response.parts) == 1:
        return {}
    return dict(
        zip(fit.scatter.labels, np.sqrt(fit.estimates.scale / fit.scatter.precisions).tolist(), strict=True)
    )


def sigmas(fit: Fit) -> tuple[float, float]:
    """The unbiased and the maximum-likelihood sigma of a Gaussian model; NaN if it has `measured_sigmas`."""
    if not is_gaussian(fit) or fit.mean is None:
        return np.nan, fit.outcome.sigma if fit.outcome else np.nan
    if measured_sigmas(fit):
        return np.nan, np.nan
    if fit.random:  # it has only the sigma of its own method
        return float(scaled(np.sqrt(fit.mean.dispersion), fit.units.squares // 2)), np.nan
    df = fit.df_residual
    squares = fit.mean.dispersion * df if fit.mean.dispersion_estimated and df else fit.likelihood.deviance
    unbiased, likeliest = scaled(
        np.sqrt(squares / np.array([df or np.nan, fit.sample.n])), fit.units.squares // 2
    )
    return float(unbiased), float(likeliest)


def share_explained(fit: Fit) -> float:
    """1 - the deviance over that of a constant."""
    total = fit.likelihood.null_deviance()
    return 1 - fit.likelihood.deviance / total if total > 0 else np.nan


def explained(fit: Fit, uncertainty: Uncertainty) -> Explained:
    """As in R, a model with no intercept is measured against zero."""
    intercept, df = design_of(fit).layout.terms.intercept, fit.df_residual
    rss, total, f_df = fit.likelihood.deviance, fit.likelihood.null_deviance(), fit.estimates.rank - intercept
    gain = max(total - rss, 0.0) if f_df else 0.0
    r2 = gain / total if total > 0 else np.nan
    adjusted = 1 - (1 - r2) * (fit.sample.n - intercept) / df if df else np.nan
    if not f_df or not df or total <= 0:
        return Explained(r2, adjusted, np.nan, f_df, np.nan)
    f = gain / f_df / (rss / df) if rss > 0 else np.inf
    if fit.model.robust:
        tested = np.flatnonzero(np.isfinite(fit.estimates.values))[intercept:].tolist()
        wald = wald_test(fit.estimates.select(tested), uncertainty)
        return Explained(
            r2, adjusted, wald.f, f_df, wald.p if uncertainty.clusters else f_p(wald.f, f_df, df)
        )
    return Explained(r2, adjusted, f, f_df, f_p(f, f_df, df))


def correlation(fit: Fit, uncertainty: Uncertainty) -> Correlation | None:
    """Pearson's r of a straight line, with Fisher's z interval."""
    layout, n = design_of(fit).layout, fit.sample.n
    simple = (
        layout.terms.intercept and len(layout.regressors) == 2 == fit.estimates.rank and not layout.factors
    )
    if not simple or fit.sample.weights is not None or design_of(fit).offset is not None or n < 4:
        return None
    r = float(np.copysign(np.sqrt(explained(fit, uncertainty).r2), fit.estimates.values[1]))
    margin = np.tanh(critical_value(uncertainty.level, np.inf) / np.sqrt(n - 3))
    lower, upper = ((r + sign * margin) / (1 + sign * r * margin) for sign in (-1, 1))
    return Correlation(r, lower, upper, float(np.sqrt((1 - r * r) / n)))
