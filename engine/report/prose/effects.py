"""What the terms of a linear model or GLM say, in words."""

import numpy as np

from engine.arrays import Floats
from engine.formula.spelling import display
from engine.formula.terms import Term
from engine.formula.tree import Apply, Name, Node, names_in
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.inference.statistics import wald_test
from engine.inference.uncertainty import Uncertainty
from engine.models.design.design import offset_of
from engine.models.fitted import Fit, design_of, mean_of
from engine.report.scale import modelled_scale
from engine.report.tables import with_interval
from engine.wording import listing, p_phrase

MOST_TERMS = 3
MOST_TESTED_COLUMNS = 200
# By how much each logarithm grows when its argument doubles.
DOUBLING = {"log": np.log(2), "ln": np.log(2), "log10": np.log10(2), "log2": 1.0}


def term_sentences(fit: Fit, result: Result, parameters: Parameters) -> list[str]:
    """Of the first terms that no interaction contains."""
    layout, sentences = design_of(fit).layout, list[str]()
    for term in () if design_of(fit).aliased else layout.terms.terms:
        columns = layout.columns_of(term)
        contained = any(set(term) < set(other) for other in layout.terms.terms)
        if contained or len(columns) > MOST_TESTED_COLUMNS or not np.isfinite(parameters.p[columns]).all():
            continue
        if sentence := _size(fit, term, parameters) or _test(fit, term, result.uncertainty):
            sentences.append(sentence)
        if len(sentences) == MOST_TERMS:
            break
    predictors = [set(_names(term)) for term in layout.terms.terms]
    others_equal = set().union(*predictors) not in predictors
    if sentences and others_equal:
        sentences[0] = f"With the other predictors equal: {sentences[0][0].lower()}{sentences[0][1:]}"
    return sentences


def _names(term: Term) -> list[str]:
    return [*dict.fromkeys(name for part in term for name in names_in(part))]


def _stands_alone(fit: Fit, term: Term) -> bool:
    """Whether its columns change nothing else in the model."""
    others: list[Node] = [
        part for other in design_of(fit).layout.terms.terms if other != term for part in other
    ]
    others += filter(None, [offset_of(design_of(fit).model)])
    return set(_names(term)).isdisjoint(_names(tuple(others)))


def _step(fit: Fit, node: Node, index: int) -> tuple[str, float] | None:
    """A change of the predictor in words, and the multiple of the coefficient that it brings."""
    layout = design_of(fit).layout
    if cell := layout.regressors[index].cell:
        ((source, level),) = cell
        factor = next(factor for factor in layout.factors if factor.source == source)
        return f"For {factor.name} {factor.levels[level]} rather than {factor.levels[factor.reference]}", 1.0
    if isinstance(node, Name) and node.name in fit.sample.table:
        unit = "day" if fit.sample.table[node.name].kind == "date" else "unit"
        return f"For each {unit} more of {node.name}", 1.0
    if isinstance(node, Apply) and node.operation in DOUBLING and isinstance(node.arguments[0], Name):
        return f"For each doubling of {node.arguments[0].name}", DOUBLING[node.operation]
    return None


def _size(fit: Fit, term: Term, parameters: Parameters) -> str:
    """For a term that one coefficient describes."""
    index, *more = design_of(fit).layout.columns_of(term)
    step = None if more or len(term) > 1 or not _stands_alone(fit, term) else _step(fit, term[0], index)
    if step is None:
        return ""
    limits = step[1] * np.array(
        [parameters.estimate[index], parameters.lower[index], parameters.upper[index]]
    )
    change, shown = _change(fit, limits)
    doubt = ", which includes no change at all" if limits[1] <= 0 <= limits[2] else ""
    return f"{step[0]}, {change} {with_interval(shown, fit.model.level, doubt)}."


def _change(fit: Fit, limits: Floats) -> tuple[str, Floats]:
    link, node, title = mean_of(fit).link, fit.sample.response.node, modelled_scale(fit).title
    with np.errstate(over="ignore"):
        ratios = np.exp(limits)
    if link.name == "logit":
        event = fit.sample.response.event or fit.sample.response.name
        return f"the odds of {event} are multiplied by", ratios
    if link.name == "log":
        offset = offset_of(design_of(fit).model)
        is_rate = isinstance(offset, Apply) and offset.operation in ("log", "ln")
        return f"the {'rate of' if is_rate else 'expected'} {title} is multiplied by", ratios
    if link.name != "identity":
        return f"{link.template.format(title)} changes by", limits
    if isinstance(node, Apply) and node.operation in ("log", "ln"):
        return f"the median {display(node.arguments[0])} is multiplied by", ratios
    return f"the expected {title} changes by", limits


def _test(fit: Fit, term: Term, uncertainty: Uncertainty) -> str:
    """For an interaction, a polynomial or a category of several levels: all its coefficients at once."""
    layout, (first, *others) = design_of(fit).layout, _names(term) or [""]
    if len(term) > 1:
        margins = [set(term) - {part} for part in term]
        if not others or not all(margin in map(set, layout.terms.terms) for margin in margins):
            return ""
        claim = f"the effect of {first} depends on {listing(others)}"
    elif first and layout.terms.intercept and _stands_alone(fit, term):
        claim = f"{modelled_scale(fit).title} varies with {listing([first, *others])}"
    else:
        return ""
    columns, df = layout.columns_of(term), uncertainty.df
    p = wald_test(fit.estimates.select(columns), uncertainty)[1]
    if np.isnan(p):
        return ""
    verdict = "There is evidence" if p < 1 - fit.model.level else "There is no clear evidence"
    return f"{verdict} that {claim} ({'F' if np.isfinite(df) else 'Wald'} test, {p_phrase(p)})."
