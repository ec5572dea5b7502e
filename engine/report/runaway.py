"""Estimates that are only where a search stopped, on its way to infinity, and what is shown for them."""

import numpy as np

from engine.inference.parameters import Parameters
from engine.models.fitted import Fit, Remark
from engine.report.content import Cell
from engine.wording import trimmed

VAGUE = 100  # a standard error over its estimate, or an estimate over its only limit
_LOOSE = 3  # a standard error over its estimate, where the interval is open too
UNDETERMINED = "The rows do not determine it."


def runaway_cell(fit: Fit, parameters: Parameters, index: int, partial: bool = False) -> Cell | None:
    """A bound such as "> 30", or a dash; None for an estimate that can be shown.

    The estimate of a `partial` curve is shown only if it exceeds its standard error, within closed limits.
    """
    estimate, lower, upper = parameters.estimate[index], parameters.lower[index], parameters.upper[index]
    remark = fit.estimates.remarks.get(index, Remark.UNIDENTIFIABLE)
    if remark != Remark.UNIDENTIFIABLE or not (partial or fit.likelihood.multimodal):
        return None
    se = parameters.se[index]
    for sign, limit, beyond in ((">", lower, upper), ("<", upper, lower)):
        far = np.sign(beyond) * estimate > VAGUE * abs(limit) or (
            beyond * estimate > 0 and not se < _LOOSE * abs(estimate)
        )
        if np.isinf(beyond) and np.isfinite(limit) and limit and (partial or far):
            return Cell(f"{sign} {trimmed(limit, 3)}", tooltip="The rows set a limit on one side only.")
    vague = not se < (1 if partial else VAGUE) * abs(estimate)
    impossible = index in fit.likelihood.nonnegative and not lower >= 0
    return Cell.absent(UNDETERMINED) if vague and (partial or impossible) else None


def part_cell(fit: Fit, parameters: Parameters, index: int) -> Cell | None:
    """The same where the estimate may be a group's own, of which a flat group shows none."""
    verdict = next((p.verdict for p in fit.parts if p.slots is not None and index in p.slots), "fitted")
    if verdict in ("flat", "failed") and fit.estimates.remarks.get(index) != Remark.FIXED:
        return Cell(verdict, tooltip=UNDETERMINED)
    return runaway_cell(fit, parameters, index, verdict == "partial")
