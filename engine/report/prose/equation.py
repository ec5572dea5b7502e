"""A fit of a ~ formula as one line of text."""

import numpy as np

from engine.formula.terms import term_name
from engine.models.design.layout import INTERCEPT, Regressor
from engine.models.fitted import Fit, design_of, mean_of
from engine.models.links import IDENTITY
from engine.report.prose.dates import ORIGIN, date_predictors, unit_of
from engine.wording import count, number

MOST_TERMS = 7
DIGITS, DATE_DIGITS = 3, 6  # far from their origin, the intercept and the slope's term nearly cancel


def term_equation(fit: Fit) -> str:
    estimates, dates = fit.estimates, date_predictors(fit)
    if any(np.isfinite(estimates.values[index]) for index in estimates.remarks):
        return fit.model.formula  # some estimates are infinite
    return f"{left_side(fit)} = {term_sum(fit)}" + f", counting days from {ORIGIN}" * bool(dates)


def term_sum(fit: Fit) -> str:
    """The linear predictor, with the estimates written in."""
    estimates, dates = fit.estimates, date_predictors(fit)
    terms = [
        (regressor, value)
        for regressor, value in zip(design_of(fit).layout.regressors, estimates.values, strict=False)
        if np.isfinite(value)
    ]
    addends = list(dict.fromkeys(_addend(regressor, value, dates) for regressor, value in terms))
    right = "".join(addends[:MOST_TERMS])
    if len(addends) > MOST_TERMS:
        right += f" + {count(len(addends) - MOST_TERMS, 'more term')}"
    if offset := design_of(fit).model.offset:
        right += f" + {offset}"
    return right.removeprefix(" + ") if right.startswith(" + ") else "-" + right.removeprefix(" - ")


def centre(fit: Fit) -> str:
    """What the model says of the response's distribution."""
    return "median" if mean_of(fit).family.median else "mean"


def modelled_quantity(fit: Fit, in_prose: bool = False) -> str:
    """Such as "mean y", "median of y" or "P(status = dead)"."""
    response = fit.sample.response
    if fit.outcome and fit.outcome.quantity:
        return fit.outcome.quantity
    if response.event:
        return response.title
    if in_prose:
        return f"{centre(fit)} of {response.title}"
    return (
        f"{centre(fit)} ({response.title})" if " / " in response.title else f"{centre(fit)} {response.title}"
    )


def left_side(fit: Fit) -> str:
    """A link applies to the mean, unlike a transform. A plain regression keeps the customary "y"."""
    mean = mean_of(fit)
    if mean.link is IDENTITY and centre(fit) == "mean" and (mean.family.normal or fit.errors):
        return fit.sample.response.title
    bare = mean.link is not IDENTITY and "({})" not in mean.link.template
    return mean.link.template.format(f"({modelled_quantity(fit)})" if bare else modelled_quantity(fit))


def _addend(regressor: Regressor, value: float, dates: list[str]) -> str:
    if regressor.splines:  # its coefficients mean nothing without the basis
        return f" + {term_name(regressor.term)}"
    unit = unit_of(regressor, dates)
    digits = DATE_DIGITS if unit or (dates and not regressor.monomial) else DIGITS
    size = number(abs(value), digits) + f" {unit} ×" * bool(unit)
    return f" {'-' if value < 0 else '+'} {size}{_factor(regressor.name)}"


def _factor(name: str) -> str:
    if name == INTERCEPT:
        return ""
    return f" ({name})" if " + " in name or " - " in name or name[0] in "-0123456789" else f" {name}"
