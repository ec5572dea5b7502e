"""A few plain sentences about a fit. They claim only what the numbers show."""

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Apply, Name, names_in
from engine.inference.influence import mean_of
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.inference.statistics import explained, is_gaussian, is_least_squares, sigmas
from engine.models.design.problem import TermFit
from engine.report.scale import modelled_scale
from engine.report.tables import digits_for
from engine.wording import listing, number, p_phrase, percent


def reading(result: Result, parameters: Parameters) -> str:
    fit = result.fit
    if result.exact or any(notice.code == "not-converged" for notice in fit.notices):
        return ""
    sentences = [_effect(fit, parameters)] if isinstance(fit, TermFit) else []
    if isinstance(fit, TermFit) and is_least_squares(fit) and fit.problem.layout.terms.intercept:
        shares = explained(fit, result.uncertainty)
        if shares.f_df and np.isfinite(shares.r2):
            sentences.append(f"The model accounts for {_share(shares.r2)} of the variation.")
    elif is_gaussian(fit) and fit.sample.weights is None and fit.likelihood.maximum is not None:
        sentences.append(
            f"Rows scatter about the fit with a standard deviation of {number(sigmas(fit)[0], 3)}."
        )
    if not isinstance(fit, TermFit):
        sentences.append(_loose_parameters(parameters))
    sentences.append(_what_to_check(result))
    return " ".join(filter(None, sentences))


def _share(fraction: float) -> str:
    """Never rounded to all or nothing."""
    return "under 0.1%" if fraction < 0.001 else "over 99.9%" if fraction > 0.999 else f"{fraction:.1%}"


def _plain_column(fit: TermFit) -> int | None:
    """The first coefficient that can be read alone: its predictor appears in no other term."""
    layout = fit.problem.layout
    for term in layout.terms.terms:
        node, columns = term[0], layout.columns_of(term)
        elsewhere = {
            name for other in layout.terms.terms if other != term for part in other for name in names_in(part)
        }
        is_level = bool(layout.regressors[columns[0]].cell)
        readable = layout.terms.intercept if is_level else isinstance(node, Name)
        if (
            len(term) == 1
            and readable
            and not elsewhere & set(names_in(node))
            and columns[0] not in fit.estimates.remarks
        ):
            return columns[0]
    return None


def _effect(fit: TermFit, parameters: Parameters) -> str:
    index, layout = _plain_column(fit), fit.problem.layout
    if index is None or fit.problem.aliased or not np.isfinite(parameters.p[index]):
        return ""
    regressor = layout.regressors[index]
    if regressor.cell:
        ((source, level),) = regressor.cell
        factor = next(factor for factor in layout.factors if factor.source == source)
        step = f"For {factor.name} {factor.levels[level]} rather than {factor.levels[factor.reference]}"
    else:
        unit = "day" if fit.sample.table[regressor.name].kind == "date" else "unit"
        step = f"For each {unit} more of {regressor.name}"
    if len(layout.terms.terms) > 1:
        step += ", with the other predictors equal"
    limits = (parameters.estimate[index], parameters.lower[index], parameters.upper[index])
    change, (estimate, lower, upper) = _change(fit, np.array(limits))
    digits = digits_for(estimate, (upper - lower) / 2, least=3)
    interval = f"{percent(fit.model.level)} interval {number(lower, digits)} to {number(upper, digits)}"
    sentence = f"{step}, {change} {number(estimate, digits)} ({interval})."
    if limits[1] <= 0 <= limits[2]:
        return f"{sentence} The data do not rule out no difference at all ({p_phrase(parameters.p[index])})."
    return sentence


def _change(fit: TermFit, limits: Floats) -> tuple[str, Floats]:
    link, node, title = mean_of(fit).link, fit.sample.response_node, modelled_scale(fit).title
    with np.errstate(over="ignore"):
        ratios = np.exp(limits)
    if link.name == "logit":
        event = title[2:-1] if title.startswith("P(") else title
        return (
            f"the odds of {event} are multiplied by",
            ratios,
        )
    if link.name == "log":
        return f"the expected {title} is multiplied by", ratios
    if link.name == "identity" and isinstance(node, Apply) and node.operation in ("log", "ln"):
        return f"the median {title[len(node.operation) + 1 : -1]} is multiplied by", ratios
    return (
        f"the expected {title} changes by"
        if link.name == "identity"
        else f"{link.template.format(title)} changes by",
        limits,
    )


def _loose_parameters(parameters: Parameters) -> str:
    open_ended = np.isinf(parameters.lower) | np.isinf(parameters.upper)
    names = [name for name, loose in zip(parameters.name, open_ended, strict=True) if loose]
    return (
        f"The data set no limit on one side of {listing(names)}; a wider range of x would help."
        if names
        else ""
    )


def _what_to_check(result: Result) -> str:
    fit = result.fit
    if not is_gaussian(fit) or fit.sample.n > 100_000:  # with so many rows, every test rejects
        return ""
    tests = result.diagnostics
    doubts = {
        "their spread is uneven": tests.breusch_pagan_p < 0.01 and fit.model.covariance == "model",
        "they are not normal": tests.omnibus_p < 0.01,
        "neighbouring rows miss alike": (2 - tests.durbin_watson) * np.sqrt(fit.sample.n) / 2 > 3
        and tests.durbin_watson < 1.5,
    }
    found = [doubt for doubt, holds in doubts.items() if holds]
    return f"Check the residuals: there are signs that {listing(found)}." if found else ""
