"""The fit in words, for the annotations that follow it."""

from weakref import WeakKeyDictionary

from engine.inference.result import Result
from engine.models.registry import kind_of
from engine.report.content import EstimateText, FitText
from engine.report.prose.dates import parameter_labels
from engine.report.runaway import runaway_cell
from engine.wording import ABSENT, number

# Every page carries it, and for thousands of groups it takes longer than the page.
_TEXTS: WeakKeyDictionary[Result, FitText] = WeakKeyDictionary()


def fit_text(result: Result) -> FitText:
    if result not in _TEXTS:
        _TEXTS[result] = _written(result)
    return _TEXTS[result]


def _written(result: Result) -> FitText:
    """With standard errors, since an interval may wait on a slow profile."""
    fit, wald = result.fit, result.wald_estimates
    estimates, doubts = [], {part.level: part.verdict for part in fit.parts if part.verdict != "fitted"}
    for index, label in enumerate(parameter_labels(fit)):
        parameter, _, group = fit.estimates.names[index].partition("[")
        remark, error = fit.estimates.remarks.get(index, ""), number(wald.se[index], 2)
        aside = f" ({remark})" if remark else f" (SE {error})" * (error != ABSENT)
        text = f"{label} = {number(wald.estimate[index], 3)}{aside}"
        if runaway_cell(fit, wald, index):
            text = f"{label}: undetermined"
        if doubt := doubts.get(group.removesuffix("]")):
            text = f"{label}: {doubt}"
        estimates.append(EstimateText(parameter, group.removesuffix("]"), text))
    return FitText(kind_of(fit.model).equation(fit), tuple(estimates))
