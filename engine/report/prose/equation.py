"""A fit as one line of text."""

import numpy as np

from engine.models.design.design import TermFit
from engine.models.design.layout import INTERCEPT
from engine.models.fitted import Fit
from engine.report.scale import modelled_scale
from engine.wording import count, number

MOST_TERMS = 7
MOST_GROUPS = 3


def equation_text(fit: Fit, digits: int = 3) -> str:
    if isinstance(fit, TermFit):
        return _linear_predictor(fit, digits)
    lines = fit.equation(digits).splitlines() if hasattr(fit, "equation") else []
    return "\n".join(lines) if 0 < len(lines) <= MOST_GROUPS else fit.model.formula


def _linear_predictor(fit: TermFit, digits: int) -> str:
    assert fit.mean is not None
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
    if fit.model.offset:
        right += f" + {fit.model.offset}"
    right = right.removeprefix(" + ") if right.startswith(" + ") else "-" + right.removeprefix(" - ")
    return f"{fit.mean.link.template.format(modelled_scale(fit).title)} = {right}"


def _factor(name: str) -> str:
    if name == INTERCEPT:
        return ""
    return f" ({name})" if " + " in name or " - " in name or name[0] in "-0123456789" else f" {name}"
