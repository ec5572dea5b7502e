"""Notices that need more than the fit itself: overdispersion, exact fits and rows that stand out."""

from dataclasses import replace

import numpy as np

from engine.arrays import Integers
from engine.inference.diagnostics import kurtosis_z
from engine.inference.influence import Influence, largest, mean_of
from engine.inference.statistics import is_gaussian
from engine.inference.tails import chi_squared_p, critical_value
from engine.models.curves.spec import CurveModel
from engine.models.design.layout import INTERCEPT
from engine.models.fitted import Fit
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.problems import Notice, Remedy
from engine.wording import count, number, percent, quoted, row_listing

FEW_ROWS_FOR_ML = 30
FEWEST_FOR_TAILS = 20
MOST_NAMED_ROWS = 20


def check(fit: Fit, influence: Influence, exact: bool) -> list[Notice]:
    if not fit.df_residual:
        return [
            Notice(
                "exact-fit",
                "There are as many parameters as rows, so nothing is left to check the fit against.",
            )
        ]
    if exact:
        message = (
            "The model passes through every point, so standard errors and p-values only reflect rounding. "
            "Was the response computed from the predictors?"
        )
        return [Notice("exact-fit", message)]
    if any(notice.code in ("separation", "not-converged") for notice in fit.notices):
        return []
    dispersed = _overdispersion(fit, influence)
    # Under overdispersion ordinary rows look extreme, so that comes first.
    return [*(dispersed or _notable_rows(fit, influence)), *_narrow_intervals(fit), *_yes_or_no(fit)]


def _overdispersion(fit: Fit, influence: Influence) -> list[Notice]:
    model, mean, sample, df = fit.model, mean_of(fit), fit.sample, fit.df_residual
    if not isinstance(model, GeneralizedModel) or model.family not in ("poisson", "binomial"):
        return []
    if mean.family.proportions and not ((sample.y > 0) & (sample.y < 1)).any():
        return []  # yes/no outcomes cannot be overdispersed
    ratio = influence.pearson_ratio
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


def _row_remedies(fit: Fit, places: Integers) -> tuple[Remedy, ...]:
    rows = np.sort(fit.sample.rows[places])
    return Remedy("Show", show_rows=rows), Remedy(f"Exclude {count(len(rows), 'row')}", exclude_rows=rows)


def _notable_rows(fit: Fit, influence: Influence) -> list[Notice]:
    """Rows that move an estimate by more than its standard error, and outliers among the rest."""
    if fit.df_residual < 4:
        return []
    places = largest(influence.cooks, MOST_NAMED_ROWS)
    places = places[influence.cooks[places] > 0.5]
    notices = []
    if len(places):
        cooks = number(influence.cooks[places[0]], 2)
        message = f"{_effect_of(fit, influence, places[:1])} (Cook's distance {cooks})."
        if len(places) > 1:
            message += f" Also influential: {row_listing(fit.sample.rows[places[1:]])}."
        notices.append(Notice("influential", message, _row_remedies(fit, places)))
    if is_gaussian(fit):
        df = fit.df_residual - 1 if mean_of(fit).dispersion_estimated else np.inf
        limit = critical_value(1 - 0.01 / fit.sample.n, df)
        outliers = np.setdiff1d(np.flatnonzero(np.abs(influence.studentized) > limit), places)
        if len(outliers):
            message = (
                f"Further from the fit than normal errors explain: {row_listing(fit.sample.rows[outliers])}."
            )
            notices.append(Notice("outlier", message, (*_row_remedies(fit, outliers), *_student_remedy(fit))))
        else:
            notices += _heavy_tails(fit, influence)
    return notices


def _student_remedy(fit: Fit) -> tuple[Remedy, ...]:
    model = fit.model
    if (
        not isinstance(model, LinearModel | CurveModel)
        or getattr(model, "weighting", "relative") != "relative"
    ):
        return ()
    return (Remedy("Use Student t errors", replace(model, errors="student-t", covariance="model")),)


def _heavy_tails(fit: Fit, influence: Influence) -> list[Notice]:
    """Only where the kurtosis is beyond chance, and large enough to cost least squares some precision."""
    n, remedies = fit.sample.n, _student_remedy(fit)
    if n < FEWEST_FOR_TAILS or not remedies:
        return []
    squares = (influence.pearson / np.sqrt(mean_of(fit).dispersion)) ** 2
    kurtosis = float(n * (squares @ squares) / squares.sum() ** 2)
    if kurtosis < 4 or kurtosis_z(kurtosis, n) < 2.8:
        return []
    message = (
        f"The residuals have heavier tails than normal errors (kurtosis {number(kurtosis, 3)}, against 3), "
        "so a few far rows weigh heavily in the fit."
    )
    return [Notice("heavy-tails", message, remedies, serious=False)]


def _effect_of(fit: Fit, influence: Influence, place: Integers) -> str:
    estimates, row = fit.estimates, f"Row {fit.sample.rows[place[0]] + 1}"
    changes = influence.changes(place)[0]
    sizes = np.nan_to_num(
        np.abs(changes) / (np.linalg.norm(estimates.root, axis=1) * np.sqrt(estimates.scale))
    )
    if not sizes.any():
        return f"{row} has a large influence on the fit"
    index = int(np.argmax(sizes * [0.01 if name == INTERCEPT else 1 for name in estimates.names]))
    by = f"{number(sizes[index], 2)} standard errors"
    if abs(changes[index]) < abs(estimates.values[index]):
        by = f"{percent(float(f'{abs(changes[index] / estimates.values[index]):.2g}'))}, or {by}"
    return f"{row} moves the estimate of {quoted(estimates.names[index])} by about {by}"


def _yes_or_no(fit: Fit) -> list[Notice]:
    y = fit.sample.y
    if not isinstance(fit.model, LinearModel) or not all(np.isin(part, (0, 1)).all() for part in (y[:50], y)):
        return []
    message = f"{quoted(fit.sample.response.name)} is only ever 0 or 1, which suits logistic regression."
    logistic = replace(GeneralizedModel.like(fit.model), family="binomial", offset=None)
    return [Notice("yes-or-no", message, (Remedy("Use logistic regression", logistic),))]


def _narrow_intervals(fit: Fit) -> list[Notice]:
    model, df = fit.model, fit.df_residual
    if fit.errors and df < FEW_ROWS_FOR_ML:
        message = (
            f"With {count(fit.sample.n, 'row')}, the intervals are likely to be too narrow: with errors that "
            "are not normal, they hold only for many rows."
        )
        return [Notice("few-rows", message)]
    if not isinstance(model, LinearModel) or model.method != "ml" or not is_gaussian(fit):
        return []
    share = critical_value(model.level, np.inf) / critical_value(model.level, df) * np.sqrt(df / fit.sample.n)
    if df >= FEW_ROWS_FOR_ML and share > 0.9:
        return []
    message = (
        f"With {count(fit.sample.n, 'row')}, maximum likelihood's z intervals are too narrow: "
        f"{100 * (1 - share):.0f}% narrower than the exact t intervals of least squares."
    )
    return [Notice("few-rows", message, (Remedy("Use OLS", replace(model, method="ols")),))]
