"""A least-squares fit with sigma as one more parameter, for profiles and regions in which sigma is held."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.calibration import Calibration, Correction
from engine.models.fitted import Estimates, Fit, Refit, constrain

SIGMA = "Residual σ"


def with_sigma(fit: Fit) -> Fit:
    """The likelihood is the one that the fit's own sigma maximizes: restricted (REML) for RSS / df.

    That one's cut-offs have Bartlett's correction, 1 + 1/(3 df) for sigma alone.
    """
    estimates, index = fit.estimates, len(fit.estimates.names)
    restricted = bool(np.isfinite(estimates.df))
    sigma = float(np.ldexp(np.sqrt(estimates.scale), fit.units.squares // 2))
    size = fit.likelihood.deviance / estimates.scale  # df, or n
    root = np.pad(estimates.root * np.sqrt(estimates.scale), (0, 1))
    root[-1, -1] = sigma / np.sqrt(2 * size)

    def hold(held: Mapping[int, float], _: Floats) -> Refit:
        coefficients = {place: value for place, value in held.items() if place != index}
        point = constrain(estimates, coefficients)[0] if coefficients else np.zeros(estimates.rank)
        ratio = (sigma / held[index]) ** 2
        statistic = size * (ratio - 1 - np.log(ratio)) + ratio * (point @ point) / estimates.scale
        return Refit(float(statistic), np.append(estimates.values + estimates.root @ point, held[index]))

    excess = restricted / (3 * size)  # of the statistic's mean over its df
    calibration = Calibration(
        np.inf, shape=Correction(1 / (1 + excess)), profile=Correction(2 / (2 + excess))
    )
    names, values = (*estimates.names, SIGMA), np.append(estimates.values, sigma)
    return replace(
        fit,
        model=replace(fit.model, covariance="model", cluster=None, intervals="profile"),
        estimates=Estimates(names, values, root, 1.0, np.inf, estimates.remarks),
        likelihood=replace(
            fit.likelihood,
            deviance=0.0,
            hold=hold,
            positive=(index,),
            calibration=(lambda: calibration) if restricted else None,
        ),
    )
