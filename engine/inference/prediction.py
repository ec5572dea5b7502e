"""The fitted mean at any rows, with its confidence limits and the limits for a new observation."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.inference.influence import information_weights
from engine.inference.predictive import mean_at, predictive_quantile
from engine.inference.statistics import has_normal_errors
from engine.inference.tails import critical_value, critical_values
from engine.inference.uncertainty import Uncertainty
from engine.models.fitted import Fit, categories_in, mean_of
from engine.models.region import Region
from engine.models.response import positive_numbers
from engine.models.sample import x_weights
from engine.numerics.blocks import fill_blocks
from engine.table.table import Table

LIMITS = ("lower", "upper", "predict_lower", "predict_upper")
# The half-widths from the delta method's limit at which a profile's begins to count, and replaces it.
AGREES, DIFFERS = 0.1, 0.2
OPEN_BANDS = "The fit has no band, since the rows set no limit to any of its parameters."
NO_BANDS = (
    "The curve has no limits: the data leave a parameter undetermined, so the delta method does not hold. "
    "For a single equation with normal errors, profile intervals can give them."
)


@dataclass(frozen=True, eq=False)
class Predictions:
    """All on the scale of the response; NaN where a value does not exist."""

    fit: Floats
    se: Floats
    lower: Floats
    upper: Floats
    predict_lower: Floats
    predict_upper: Floats
    leverage: Floats


def no_limits_reason(fit: Fit) -> str:
    """Why a new observation has no limits whatever its row; empty if it has them."""
    family = mean_of(fit).family
    if fit.outcome:
        known = fit.outcome.limit or has_normal_errors(fit)
        return "" if known else "This model gives no interval for a new observation."
    if family.cdf is None and not family.normal:
        return "A quasi family has no distribution for a new observation."
    y = fit.sample.y
    if (
        family.proportions
        and fit.sample.response.trials(fit.sample.table) is None
        and ((y == 0) | (y == 1)).all()
    ):
        return "A new yes/no outcome is 0 or 1, so it has no prediction interval."
    return ""


def constant_predictions(fit: Fit, n_rows: int, level: float) -> Predictions:
    """The weighted mean of the fit's rows, with t limits. Those of a new row need rows of equal weight."""
    y, weighted = fit.sample.y, fit.sample.weights is not None
    weights = fit.sample.row_weights
    shares, df = weights / weights.sum(), len(y) - 1
    mean = shares @ y
    se = np.hypot.reduce(np.sqrt(shares / df) * (y - mean))
    margin = critical_value(level, df) * se
    new = np.nan if weighted else margin * np.sqrt(len(y) + 1)
    values = mean, se, mean - margin, mean + margin, mean - new, mean + new, np.nan
    return Predictions(*(np.full(n_rows, value) for value in values))


def predict(fit: Fit, uncertainty: Uncertainty, table: Table) -> Predictions:
    mean, critical, calibration = mean_of(fit).working, uncertainty.critical, uncertainty.calibration
    weights, sizes = _weights(fit, table)
    with np.errstate(all="ignore"):
        eta = fit.units.of_predictor(mean.surface.predictor(table))
        spread = np.where(np.isnan(eta), np.nan, np.maximum(mean.surface.predictor_variance(table), 0))
        if not fit.model.robust:
            se_eta = np.sqrt(spread * fit.estimates.scale * calibration.variance)
        else:
            se_eta = np.sqrt(mean.surface.predictor_variance(table, uncertainty.middle))
        se_new, mean_df, new_df = None, None, None
        if errors := mean.surface.prediction_errors(table, weights):
            se_eta, se_new = (
                np.sqrt(v * fit.estimates.scale) + 0 * eta for v in (errors.of_mean, errors.of_new)
            )
            mean_df, new_df = errors.mean_df, errors.new_df
        if mean_df is None and uncertainty.satterthwaite:
            mean_df = _mean_df(fit, uncertainty, table)
            if uncertainty.clusters:  # a mean that rests on one cluster has no df, and no known error
                se_eta[np.isnan(mean_df)] = np.nan
        mu = mean.link.mean(np.where(eta <= 0, np.nan, eta) if mean.link.positive else eta)
        slope = np.abs(mean.link.slope(eta, mu))
        stated_se, se_eta = se_eta * slope, se_eta * _widening(uncertainty, mean_df)
        ends = [mean_at(mean, eta + sign * critical * se_eta, eta) + 0 * mu for sign in (-1, 1)]
        se_new = se_eta if se_new is None else se_new  # of the predictor of a new observation
        se = se_new * slope
        if no_limits_reason(fit):
            limits = [np.full(len(mu), np.nan)] * 2
        elif fit.outcome and fit.outcome.limit:
            z = critical_value(uncertainty.level, np.inf)
            limits = [fit.outcome.limit(table, sign * z, critical / z) for sign in (-1, 1)]
        elif has_normal_errors(fit):
            variance = mean.dispersion if fit.outcome else fit.estimates.scale
            margin = critical * np.sqrt(se**2 + variance * mean.family.variance(mu) / weights)
            margin *= _widening(uncertainty, new_df)
            limits = [mu - margin, mu + margin]
        elif calibration.error_margin:
            error = calibration.error_margin(uncertainty.level, uncertainty.quantile)
            margin = np.hypot(critical * se, error / np.sqrt(weights))
            limits = [mu - margin, mu + margin]
        else:
            # Going out to t rather than z allows for the dispersion being an estimate.
            precision = (sizes if mean.family.proportions else weights) / mean.dispersion
            se_new = se_new * _widening(uncertainty, new_df)
            limits = [predictive_quantile(mean, eta, se_new, precision, sign * critical) for sign in (-1, 1)]
        leverage = spread * (np.nan if fit.random else information_weights(mean, eta, weights))
        found = (mu, stated_se, np.minimum(*ends), np.maximum(*ends), *limits)
        mu, se, lower, upper, *limits = map(fit.units.to_response, found)
    return Predictions(mu, se, lower, upper, limits[0], limits[1], leverage)


def level_predictions(fit: Fit, uncertainty: Uncertainty, table: Table) -> list[Predictions]:
    """The probability of each level of a response in categories."""
    means = (replace(mean_of(fit), surface=surface) for surface in categories_in(fit).log_odds)
    return [predict(replace(fit, mean=mean), uncertainty, table) for mean in means]


def _widening(uncertainty: Uncertainty, df: Floats | None) -> Floats | float:
    """Each row's own t quantile, as a factor of its standard error."""
    if df is None or not uncertainty.satterthwaite:
        return 1.0
    # A mean that no parameter moves has no df, and needs none.
    return np.where(np.isnan(df), 1.0, critical_values(uncertainty.level, df) / uncertainty.quantile)


def _mean_df(fit: Fit, uncertainty: Uncertainty, table: Table) -> Floats:
    surface = mean_of(fit).surface
    return fill_blocks(
        lambda rows: uncertainty.df_along(surface.gradient(table.take(rows))), table.n_rows, surface.rank
    )


@np.errstate(all="ignore")
def with_profile_bands(fit: Fit, delta: Predictions, region: Region, table: Table) -> Predictions:
    """Each limit of the delta method stands where the profile likelihood bears it out, and else gives way."""
    limits = {}
    for name, profiled in zip(LIMITS, region.bands(table, _weights(fit, table)[0]), strict=True):
        linear = getattr(delta, name)
        gap = np.abs((profiled - linear) / (linear - delta.fit))
        share = np.nan_to_num((gap - AGREES) / (DIFFERS - AGREES), nan=1.0).clip(0, 1)
        mixed = np.where(share < 1, linear + share * (profiled - linear), profiled)
        limits[name] = np.where(np.isnan(delta.fit), np.nan, mixed)
    return replace(delta, **limits)


def without_limits(found: Predictions) -> Predictions:
    return replace(found, **dict.fromkeys(LIMITS, np.full(len(found.fit), np.nan)))


def _weights(fit: Fit, table: Table) -> tuple[Floats, Floats]:
    """Each new row's weight, and its number of trials; NaN where the table does not give them.

    As in R, the weights of proportions count as their trials unless trials are given.
    """
    weights: Floats = np.ones(table.n_rows)
    for name in fit.model.weight_columns:
        weights = weights * fit.model.precision(positive_numbers(table, name))
    if x := fit.sample.weighted_by:
        weights = weights * x_weights(fit.model, table[x].values)
    if fit.scatter:
        weights = weights * fit.scatter.of_rows(table)
    trials = fit.sample.response.trials(table)
    weights = np.ldexp(weights, -fit.units.weight)
    return weights, weights if trials is None else trials


def extrapolated(fit: Fit, table: Table) -> Mask:
    """Rows beyond the data in a predictor, or in their combination (by the variance of the fit there)."""
    mean = mean_of(fit)
    known = fit.sample.table
    beyond = ~mean.surface.estimable(table)
    numeric = [
        name for name in mean.surface.columns if "category" not in (known[name].kind, table[name].kind)
    ]
    for name in numeric:
        beyond |= (table[name].values < known[name].values.min()) | (
            table[name].values > known[name].values.max()
        )
    if len(mean.surface.columns) > 1 and fit.joint:
        beyond |= mean.surface.predictor_variance(table) > mean.surface.predictor_variance(known).max() * (
            1 + 1e-9
        )
    return beyond
