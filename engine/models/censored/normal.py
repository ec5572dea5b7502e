"""Normal errors about a mean, where some responses are known only to lie beyond a limit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from engine.arrays import Floats
from engine.models.calibration import Calibration, for_estimated_scale
from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.families import Family
from engine.models.sample import Sample
from engine.problems import Refusal, Remedy
from engine.wording import count, quoted

COLLAPSED = 1e-9  # a scatter this small beside that of the start is on its way to zero


def check_options(model: AdditiveErrorsModel, sample: Sample) -> None:
    if model.errors != "normal":
        message = "Censored values are fitted only with normal errors: a limit hides the shape of the tail."
        raise Refusal(message, Remedy("Use normal errors", model.with_normal_errors()), model.omission)
    if model.robust:
        own = Remedy("Use the model's own", replace(model, covariance="model", cluster=None))
        message = (
            "Robust standard errors are for least squares, and censored values are fitted by likelihood."
        )
        raise Refusal(message, own, model.omission)
    sample.check_observed()


def no_scatter(sample: Sample) -> Refusal:
    observed = count(sample.n - sample.n_censored, "uncensored value")
    return Refusal(
        f"The model can pass exactly through the {observed} of {quoted(sample.response.name)}, so the "
        "scatter cannot be estimated. Choose a simpler model, or add rows that lie within the limits."
    )


def censored_family(family: Family) -> Family:
    """It describes a new observation as before, but nothing that is proved for least squares holds."""
    return replace(family, name=f"censored {family.name}", normal=False, saturated=None)


def calibration(sample: Sample, rank: int) -> Calibration:
    """As for least squares on the uncensored rows, since the others say little about the scatter."""
    return for_estimated_scale(max(sample.n - sample.n_censored, rank + 1), rank)


def normal_cdf(sample: Sample, fitted: Floats, deviations: Floats) -> Callable[[], tuple[Floats, Floats]]:
    def at_bounds() -> tuple[Floats, Floats]:
        lower, upper = (ndtr((end - fitted) / deviations) for end in sample.bounds)
        return lower, upper

    return at_bounds


def log_deviations(weights: Floats | None, n: int) -> Floats:
    """Of each row, beyond that of a row of weight 1."""
    return np.zeros(n) if weights is None else -0.5 * np.log(weights)
