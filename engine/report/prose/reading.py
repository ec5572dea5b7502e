"""A few plain sentences about a fit. They claim only what the numbers show."""

import numpy as np

from engine.inference.diagnostics import bend_p
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.inference.statistics import explained, is_gaussian, is_least_squares, sigmas
from engine.models.fitted import design_of
from engine.models.registry import kind_of
from engine.wording import listing, number, percent

SUSPICIOUS = 0.01  # a p-value of the residuals


def reading(result: Result, parameters: Parameters) -> str:
    fit = result.fit
    if result.exact or any(notice.code == "not-converged" for notice in fit.notices):
        return ""
    sentences = kind_of(fit.model).reading(fit, result, parameters)
    return " ".join(filter(None, [*sentences, _closeness(result), _what_to_check(result)]))


def _closeness(result: Result) -> str:
    fit = result.fit
    if is_least_squares(fit):
        shares = explained(fit, result.uncertainty)
        if shares.f_df and np.isfinite(shares.r2):
            about = "" if design_of(fit).layout.terms.intercept else " about zero (an uncentred R²)"
            return f"The model accounts for {share(shares.r2)} of the variation{about}."
    if is_gaussian(fit) and fit.sample.weights is None and fit.likelihood.maximum is not None:
        about = "their subject's fit" if fit.random else "the fit"
        return f"Rows scatter about {about} with a standard deviation of {number(sigmas(fit)[0], 3)}."
    return ""


def share(fraction: float) -> str:
    """Never rounded to all or nothing."""
    return "under 0.1%" if fraction < 0.001 else "over 99.9%" if fraction > 0.999 else percent(fraction, 1)


def _what_to_check(result: Result) -> str:
    fit = result.fit
    # With very many rows, every test rejects.
    if not is_gaussian(fit) or not fit.joint or fit.sample.n > 100_000:
        return ""
    if bend_p(fit, result.influence) < SUSPICIOUS:  # which would set off the other tests too
        return "Check the residuals: there are signs that they bend, so another curve may fit better."
    tests = result.diagnostics
    runs = (
        not fit.model.frequencies
        and (2 - tests.durbin_watson) * np.sqrt(fit.sample.n) / 2 > 3
        and tests.durbin_watson < 1.5
    )
    doubts = {
        "they are heteroscedastic (their spread is uneven)": tests.breusch_pagan_p < SUSPICIOUS
        and not fit.model.robust,
        "they are not normal": tests.omnibus_p < SUSPICIOUS,
        "they are autocorrelated (neighbouring rows err alike)": runs,
    }
    found = [doubt for doubt, holds in doubts.items() if holds]
    return f"Check the residuals: there are signs that {listing(found)}." if found else ""
