"""Notices that need more than the fit itself: exact fits, rows that stand out, and doubtful data."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Integers
from engine.inference.bends import bend_notices
from engine.inference.clusters import cluster_notices, cluster_robust_notices
from engine.inference.data_checks import collinearity_notices, missing_code_notices
from engine.inference.diagnostics import kurtosis_z
from engine.inference.influence import Influence
from engine.inference.statistics import is_gaussian
from engine.inference.tails import critical_value
from engine.models.design.layout import INTERCEPT
from engine.models.fitted import Fit, mean_of
from engine.models.registry import kind_of
from engine.problems import Notice, Remedy
from engine.wording import number, percent, quoted, rounded, row_listing

if TYPE_CHECKING:
    from engine.inference.result import Result

ROW_CODES = ("influential", "outlier", "heavy-tails")
FEWEST_FOR_TAILS = 20
MOST_NAMED_ROWS = 20
# The view of the fit without some rows, and its choice of them.
WITHOUT_VIEW, WITHOUT_KEY = "leverage.without", "without"


def check(result: Result) -> list[Notice]:
    coded = missing_code_notices(result.fit)
    # Codes taken for numbers make rows stand out, and to say so would only distract from the cause.
    return [*coded, *(notice for notice in _check_fit(result) if not (coded and notice.code in ROW_CODES))]


def _check_fit(result: Result) -> list[Notice]:
    fit = result.fit
    if fit.mean is None:
        return list(kind_of(fit.model).checks(fit, result))
    if not fit.df_residual:
        return [
            Notice(
                "exact-fit",
                "There are as many parameters as rows, so nothing is left to check the fit against.",
            )
        ]
    if result.exact:
        message = (
            "The model passes through every point, so standard errors and p-values only reflect rounding. "
            "Was the response computed from the predictors?"
        )
        return [Notice("exact-fit", message)]
    if any(notice.code in ("separation", "not-converged") for notice in fit.notices):
        return []
    own = kind_of(fit.model).checks(fit, result)
    # With more scatter than the model allows, ordinary rows look extreme.
    dispersed = any(notice.code in ("overdispersion", "unequal-scatter") for notice in own)
    clustered = cluster_notices(fit, result.influence.pearson, result.groupings) if result.groupings else []
    rows = [] if dispersed else _notable_rows(fit, result.influence)
    clustered += cluster_robust_notices(fit, result.uncertainty) if fit.model.cluster else []
    return [*clustered, *collinearity_notices(fit), *rows, *own, *bend_notices(fit, result.influence)]


def influential_places(fit: Fit, influence: Influence) -> Integers:
    """Of the rows that move an estimate by about its standard error or more, the most influential first.

    Among few rows an ordinary one often does, so with normal errors it must also stand out in y or in x.
    """
    places = influence.most_influential(MOST_NAMED_ROWS)
    places = places[influence.cooks[places] > 0.5]
    if not is_gaussian(fit) or not len(places):
        return places
    ordinary_y = np.abs(influence.studentized[places]) < _bonferroni_limit(fit, 0.05)
    ordinary_x = influence.leverage[places] < np.clip(3 * fit.estimates.rank / fit.sample.n, 0.5, 0.9)
    return places[~(ordinary_y & ordinary_x) | (influence.cooks[places] > 2)]


def _bonferroni_limit(fit: Fit, alpha: float) -> float:
    df = fit.df_residual - 1 if mean_of(fit).dispersion_estimated else np.inf
    return critical_value(1 - alpha / fit.sample.n, df)


def outlying_places(fit: Fit, influence: Influence) -> Integers:
    """Of the rows beyond the 1% Bonferroni limit that are not influential, where errors are normal."""
    if not is_gaussian(fit):
        return np.empty(0, np.intp)
    far = np.abs(influence.studentized) > _bonferroni_limit(fit, 0.01)
    return np.setdiff1d(np.flatnonzero(far), influential_places(fit, influence))


def _row_remedies(fit: Fit, places: Integers, code: str) -> tuple[Remedy, ...]:
    """To stand out is no reason to be excluded, so that is not offered."""
    rows = np.unique(fit.sample.rows[places])
    label = f"See the fit without {'it' if len(rows) == 1 else 'them'}"
    return Remedy("Show", show_rows=rows), Remedy(label, setting=(WITHOUT_KEY, code), view=WITHOUT_VIEW)


def _notable_rows(fit: Fit, influence: Influence) -> list[Notice]:
    if fit.df_residual < 4:
        return []
    notices = []
    if len(places := influential_places(fit, influence)):
        cooks = number(influence.cooks[places[0]], 2)
        message = f"{_effect_of(fit, influence, places[:1])} (Cook's distance {cooks})."
        if len(places) > 1:
            message += f" Also influential: {row_listing(fit.sample.rows[places[1:]])}."
        notices.append(Notice("influential", message, _row_remedies(fit, places, "influential")))
    if len(outliers := outlying_places(fit, influence)):
        rows = row_listing(np.unique(fit.sample.rows[outliers]))
        message = f"Further from the fit than normal errors explain: {rows}."
        remedies = (
            *_row_remedies(fit, outliers, "outlier"),
            *kind_of(fit.model).remedies_for("heavy-tails", fit),
        )
        notices.append(Notice("outlier", message, remedies))
    elif is_gaussian(fit):
        notices += _heavy_tails(fit, influence)
    return notices


def _heavy_tails(fit: Fit, influence: Influence) -> list[Notice]:
    """Only where the kurtosis is beyond chance, and large enough to cost least squares some precision."""
    n, remedies = fit.sample.n, kind_of(fit.model).remedies_for("heavy-tails", fit)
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
    sizes = np.nan_to_num(np.abs(changes) / estimates.errors)
    if sizes.max(initial=0) < 0.1:  # what it moves has no standard error
        return f"{row} has a large influence on the fit"
    index = int(np.argmax(sizes * [0.01 if name == INTERCEPT else 1 for name in estimates.names]))
    by = f"{number(sizes[index], 2)} standard errors"
    if abs(changes[index]) < abs(estimates.values[index]):
        by = f"{percent(rounded(abs(changes[index] / estimates.values[index]), 2))}, or {by}"
    return f"{row} moves the estimate of {quoted(estimates.names[index])} by about {by}"
