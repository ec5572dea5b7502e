"""What the terms of a linear model or GLM say, in words."""

import numpy as np

from engine.arrays import Floats
from engine.formula.spelling import display
from engine.formula.terms import Term, term_name
from engine.formula.tree import Apply, Name, Node, names_in
from engine.inference.evidence import Evidence, term_evidence
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.models.design.design import offset_of
from engine.models.fitted import Fit, design_of, mean_of
from engine.report.prose.equation import left_side, modelled_quantity
from engine.report.scale import modelled_scale
from engine.report.scene import is_mean_alone
from engine.report.tables import with_interval
from engine.wording import listing, p_phrase

MOST_TERMS = 3
# By how much each logarithm grows when its argument doubles.
DOUBLING = {"log": np.log(2), "ln": np.log(2), "log10": np.log10(2), "log2": 1.0}


def term_sentences(fit: Fit, result: Result, parameters: Parameters) -> list[str]:
    """Of the terms that no interaction contains, those with the strongest evidence; the rest are named."""
    if design_of(fit).aliased:
        return []
    if is_mean_alone(fit):
        return _mean_sentences(fit, parameters)
    layout, evidence = design_of(fit).layout, term_evidence(result, parameters)
    tested = [term for term, found in evidence.items() if not np.isnan(found.p)]
    shown = sorted(tested, key=lambda term: (evidence[term].p, -evidence[term].statistic))[:MOST_TERMS]
    sentences = [
        size_sentence(fit, term, parameters) or _verdict(fit, term, evidence[term]) for term in shown
    ]
    predictors = [set(_names(term)) for term in layout.terms.terms]
    others_equal = set().union(*predictors) not in predictors
    if sentences and others_equal:
        sentences[0] = f"With the other predictors held constant: {sentences[0][0].lower()}{sentences[0][1:]}"
    weaker = sorted((term for term in tested if term not in shown), key=lambda term: evidence[term].p)
    untested = [term for term, found in evidence.items() if np.isnan(found.p)]
    for terms, why in ((weaker, "with larger p-values"), (untested, "for want of a test")):
        if terms and sentences:
            sentences.append(f"Not described here, {why}: {listing([*map(term_name, terms)])}.")
    return sentences


def _mean_sentences(fit: Fit, parameters: Parameters) -> list[str]:
    """The intercept is then the mean, and its test the one-sample or paired t test."""
    if len(parameters.p) != 1 or np.isnan(parameters.p[0]) or offset_of(design_of(fit).model):
        return []
    limits = np.concatenate([parameters.estimate, parameters.lower, parameters.upper])
    mean, p = with_interval(limits, fit.model.level), parameters.p[0]
    return [
        f"The mean of {fit.sample.response.name} is {mean}.",
        f"{evidence_phrase(p, fit.model.level)} that it differs from zero ({p_phrase(p)}).",
    ]


def evidence_phrase(p: float, level: float) -> str:
    return "There is evidence" if p < 1 - level else "There is no clear evidence"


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


def size_sentence(fit: Fit, term: Term, parameters: Parameters) -> str:
    """For a term that one coefficient describes."""
    index, *more = design_of(fit).layout.columns_of(term)
    more += fit.formula_starts[1:]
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
    quantity = modelled_quantity(fit, in_prose=True)
    with np.errstate(over="ignore"):
        ratios = np.exp(limits)
    if fit.outcome and fit.outcome.effect:
        return fit.outcome.effect, ratios if fit.outcome.ratio else limits
    if link.name == "logit":
        event = fit.sample.response.event or fit.sample.response.name
        return f"the odds of {event} are multiplied by", ratios
    if link.name == "log":
        offset = offset_of(design_of(fit).model)
        is_rate = isinstance(offset, Apply) and offset.operation in ("log", "ln")
        return f"the {f'rate of {title}' if is_rate else quantity} is multiplied by", ratios
    if link.name != "identity":
        return f"{left_side(fit)} changes by", limits
    if isinstance(node, Apply) and node.operation in ("log", "ln"):
        return f"the median of {display(node.arguments[0])} is multiplied by", ratios
    return f"the {quantity} changes by", limits


def _verdict(fit: Fit, term: Term, evidence: Evidence) -> str:
    """For a term that no one step of a predictor describes."""
    layout, (first, *others) = design_of(fit).layout, _names(term) or [""]
    claim = f"the term {term_name(term)} improves the fit"
    if len(term) > 1:
        margins = [set(term) - {part} for part in term]
        if others and all(margin in map(set, layout.terms.terms) for margin in margins):
            claim = f"the effect of {first} depends on {listing(others)}"
    elif first and layout.terms.intercept and _stands_alone(fit, term):
        response = fit.categories.name if fit.categories else modelled_scale(fit).title
        claim = f"{response} varies with {listing([first, *others])}"
    verdict = evidence_phrase(evidence.p, fit.model.level)
    return f"{verdict} that {claim} ({', '.join(filter(None, [evidence.test, p_phrase(evidence.p)]))})."
