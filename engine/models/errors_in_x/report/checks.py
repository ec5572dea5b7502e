"""Doubts about a fit with errors in both variables."""

from collections.abc import Iterator

import numpy as np

from engine.inference.result import Result
from engine.models.errors_in_x.fitting import OrthogonalFit
from engine.problems import Notice
from engine.wording import number, p_phrase, quoted

UNLIKELY = 0.01
BIASED = 0.5  # standard errors; a 95% interval then covers 92%


def checks(fit: OrthogonalFit, result: Result) -> list[Notice]:
    return [*_against_known_sds(fit), *_weak_slope(fit, result), *_curvature_bias(fit)]


def _against_known_sds(fit: OrthogonalFit) -> Iterator[Notice]:
    if fit.model.sd_ratio is not None:
        return
    mswd, p = fit.mswd
    if p < UNLIKELY:
        message = (
            f"The rows scatter more than their SDs explain (MSWD {number(mswd, 3)}, {p_phrase(p)}). "
            "The SDs are too small or the model is wrong, and the intervals are about "
            f"{number(np.sqrt(mswd), 2)} times too narrow."
        )
        yield Notice("overdispersion", message)
    elif p > 1 - UNLIKELY:
        message = f"The rows scatter less than their SDs imply (MSWD {number(mswd, 3)}). Are those 2σ values?"
        yield Notice("underdispersion", message, serious=False)


def _weak_slope(fit: OrthogonalFit, result: Result) -> Iterator[Notice]:
    if fit.likelihood.is_unbounded(0) or fit.vertical_statistic < result.uncertainty.critical**2:
        message = (
            "The errors in x are so large beside its spread that a vertical line fits too. "
            "The rows set no limit to the slope."
        )
        yield Notice("weakly-determined", message, (fit.model.exact_x,))


def _curvature_bias(fit: OrthogonalFit) -> Iterator[Notice]:
    if not fit.estimates.rank:
        return
    sizes = np.nan_to_num(np.abs(fit.bias) / fit.estimates.errors)
    if sizes[index := int(sizes.argmax())] > BIASED:
        message = (
            "The curve bends within the errors of x, which biases the estimates: that of "
            f"{quoted(fit.estimates.names[index])} by about {number(fit.bias[index], 2)}, or "
            f"{number(sizes[index], 2)} standard errors. The intervals do not allow for this."
        )
        yield Notice("curvature-bias", message)
