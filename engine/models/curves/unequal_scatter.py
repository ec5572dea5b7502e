"""Whether groups that were given one scatter have the same."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.operations import special
from engine.models.curves.fitting import CurveFit
from engine.problems import Notice, Remedy
from engine.wording import number, p_phrase, quoted

UNEQUAL_P = 0.005  # the test is a little liberal with few rows, where this fires about once in 100 fits
_LEAST_RATIO = 1.2  # of two groups' scatter; less hardly changes what their intervals cover
_FULL_LEVERAGE = 1 - 1e-6  # such a row has no residual to speak of


@np.errstate(all="ignore")
def unequal_scatter(fit: CurveFit, residuals: Floats, leverages: Floats) -> list[Notice]:
    """From the Pearson residuals, by Levene's test, which unlike Bartlett's is not misled by heavy tails."""
    model, levels = fit.model, fit.layout.levels
    if len(levels) < 2 or fit.scatter or fit.errors or not fit.mean.dispersion_estimated:
        return []
    codes, usable = fit.layout.codes(fit.sample.table), leverages < _FULL_LEVERAGE
    means, p = _one_way_anova(np.abs(residuals / np.sqrt(1 - leverages))[usable], codes[usable])
    if not p < UNEQUAL_P:
        return []
    least, most = int(np.nanargmin(means)), int(np.nanargmax(means))
    if (ratio := means[most] / means[least]) < _LEAST_RATIO:
        return []
    message = (
        f"The groups scatter unequally ({p_phrase(p)}): {quoted(levels[most])} {number(ratio, 2)} times "
        f"as much as {quoted(levels[least])}. With one scatter for all, the noisier groups' intervals are "
        "too narrow and the others' too wide."
    )
    enough = (np.bincount(codes) > fit.problem.free[fit.layout.slots].sum(axis=1)).all()
    remedy = Remedy("Give each group its own scatter", replace(model, scatter="separate"))
    return [Notice("unequal-scatter", message, (remedy,) if enough else ())]


def _one_way_anova(values: Floats, codes: Integers) -> tuple[Floats, float]:
    """The groups' means, and the p-value of their being equal."""
    counts = np.bincount(codes)
    means, k = np.bincount(codes, values) / counts, np.count_nonzero(counts)
    if not 1 < k < len(values):
        return means, np.nan
    between = np.nansum(counts * (means - values.mean()) ** 2) / (k - 1)
    within = np.sum((values - means[codes]) ** 2) / (len(values) - k)
    return means, float(special("fdtrc")(k - 1, len(values) - k, between / within))
