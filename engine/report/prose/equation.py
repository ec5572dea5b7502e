"""A fit of a ~ formula as one line of text."""

import numpy as np

from engine.models.design.layout import INTERCEPT
from engine.models.fitted import Fit, design_of, mean_of
from engine.report.scale import modelled_scale
from engine.wording import count, number

MOST_TERMS = 7


def term_equation(fit: Fit, digits: int = 3) -> str:
    estimates = fit.estimates
    if any(np.isfinite(estimates.values[index]) for index in estimates.remarks):
        return fit.model.formula  # some estimates are infinite
    terms = [
        (name, value)
        for name, value in zip(estimates.names, estimates.values, strict=True)
        if np.isfinite(value)
    ]
    right = "".join(
        f" {'-' if value < 0 else '+'} {number(abs(value), digits)}{_factor(name)}"
        for name, value in terms[:MOST_TERMS]
    )
    if len(terms) > MOST_TERMS:
        right += f" + {count(len(terms) - MOST_TERMS, 'more term')}"
    if offset := design_of(fit).model.offset:
        right += f" + {offset}"
    right = right.removeprefix(" + ") if right.startswith(" + ") else "-" + right.removeprefix(" - ")
    return f"{mean_of(fit).link.template.format(modelled_scale(fit).title)} = {right}"


def _factor(name: str) -> str:
    if name == INTERCEPT:
        return ""
    return f" ({name})" if " + " in name or " - " in name or name[0] in "-0123456789" else f" {name}"
