"""A few plain sentences about a fit. They claim only what the numbers show."""

import numpy as np

from engine.inference.diagnostics import bend_p
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.inference.statistics import explained, is_gaussian, is_least_squares, sigmas
from engine.models.curves.spec import CurveModel
from engine.models.design.design import TermFit
from engine.report.prose.effects import term_sentences
from engine.report.tables import with_interval
from engine.wording import listing, number

MOST_CURVE_SENTENCES, MOST_NAMED_GROUPS = 2, 3
SUSPICIOUS = 0.01  # a p-value of the residuals


def reading(result: Result, parameters: Parameters) -> str:
    fit = result.fit
    if result.exact or any(notice.code == "not-converged" for notice in fit.notices):
        return ""
    if isinstance(fit, TermFit):
        sentences = term_sentences(fit, parameters, result.uncertainty)
    else:
        sentences = [*_curve_sentences(result, parameters), _loose_parameters(parameters)]
    return " ".join(filter(None, [*sentences, _closeness(result), _what_to_check(result)]))


def _closeness(result: Result) -> str:
    fit = result.fit
    if isinstance(fit, TermFit) and is_least_squares(fit) and fit.design.layout.terms.intercept:
        shares = explained(fit, result.uncertainty)
        if shares.f_df and np.isfinite(shares.r2):
            return f"The model accounts for {_share(shares.r2)} of the variation."
    if is_gaussian(fit) and fit.sample.weights is None and fit.likelihood.maximum is not None:
        return f"Rows scatter about the fit with a standard deviation of {number(sigmas(fit)[0], 3)}."
    return ""


def _share(fraction: float) -> str:
    """Never rounded to all or nothing."""
    return "under 0.1%" if fraction < 0.001 else "over 99.9%" if fraction > 0.999 else f"{fraction:.1%}"


def _curve_sentences(result: Result, parameters: Parameters) -> list[str]:
    """The parameters of a library curve by their meanings; of many, those that set its shape."""
    if not isinstance(result.fit.model, CurveModel):
        return []
    from engine.models.curves.fitting import CurveFit  # only curves need its solvers

    fit = result.fit
    assert isinstance(fit, CurveFit)
    match, layout, sentences = fit.match, fit.layout, []
    names = match.names if match else ()
    if match and len(names) > MOST_CURVE_SENTENCES:
        names = tuple(sorted(names, key=lambda name: not match.role(name).start))
    for name in names:
        slots = [*dict.fromkeys(layout.slots[:, layout.equation.parameters.index(name)].tolist())]
        meaning = match.role(name).meaning.partition(";")[0] if match else ""
        if meaning and len(slots) <= MOST_NAMED_GROUPS and np.isfinite(parameters.se[slots]).all():
            groups = [f" for {level}" for level in layout.levels] if len(slots) > 1 else [""]
            limits = np.array([parameters.estimate, parameters.lower, parameters.upper]).T[slots]
            values = [
                with_interval(row, fit.model.level) + of for row, of in zip(limits, groups, strict=True)
            ]
            sentences.append(f"{name} ({meaning}) is {listing(values)}.")
    pointer = ["The Groups view, under Compare, tests what differs between the groups."]
    return sentences[:MOST_CURVE_SENTENCES] + pointer * (len(layout.levels) > 1)


def _loose_parameters(parameters: Parameters) -> str:
    open_ended = np.isinf(parameters.lower) | np.isinf(parameters.upper)
    names = [name for name, loose in zip(parameters.name, open_ended, strict=True) if loose]
    if not names:
        return ""
    return f"The data set no limit on one side of {listing(names)}; a wider range of x would help."


def _what_to_check(result: Result) -> str:
    fit = result.fit
    if not is_gaussian(fit) or fit.sample.n > 100_000:  # with so many rows, every test rejects
        return ""
    if bend_p(fit, result.influence) < SUSPICIOUS:  # which would set off the other tests too
        return "Check the residuals: there are signs that they bend, so another curve may fit better."
    tests = result.diagnostics
    runs = (2 - tests.durbin_watson) * np.sqrt(fit.sample.n) / 2 > 3 and tests.durbin_watson < 1.5
    doubts = {
        "their spread is uneven": tests.breusch_pagan_p < SUSPICIOUS and fit.model.covariance == "model",
        "they are not normal": tests.omnibus_p < SUSPICIOUS,
        "they stay on one side of the fit for rows on end": runs,
    }
    found = [doubt for doubt, holds in doubts.items() if holds]
    return f"Check the residuals: there are signs that {listing(found)}." if found else ""
