"""The units in which a fit is computed, where the user's own would overflow or underflow.

They are powers of two, so changing to them is exact, and they are 1 for ordinary data. Estimates, their root,
responses and fitted values are always in the user's units. Weights, deviances, the dispersion and the
estimates' scale are in these, and `Fit.in_user_units` converts such a sum of squares for showing.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.families import POSITIVE, Family
from engine.models.links import Link
from engine.models.sample import Sample
from engine.numerics.scaling import ordinary_exponent
from engine.problems import Notice
from engine.wording import quoted


@dataclass(frozen=True)
class Units:
    """Each is the exponent of a power of two."""

    response: int = 0
    predictor: int = 0
    weight: int = 0
    squares: int = 0  # of the deviance and the dispersion
    shift: float = 0.0  # what a log link's predictor loses with the response's unit

    def of_response(self, values: Floats) -> Floats:
        return np.ldexp(values, -self.response) if self.response else values

    def of_predictor(self, values: Floats) -> Floats:
        return np.ldexp(values, -self.predictor) - self.shift if self.response else values

    def to_response(self, values: Floats) -> Floats:
        return np.ldexp(values, self.response) if self.response else values

    def to_predictor(self, values: Floats) -> Floats:
        return np.ldexp(values + self.shift, self.predictor) if self.response else values

    def log_density(self, n: int) -> float:
        """What the log-likelihood of n responses gains in the user's units."""
        return -n * self.response * float(np.log(2))


def in_working_units(sample: Sample, family: Family, link: Link) -> tuple[Sample, Units]:
    """The sample with its weights rescaled. A fixed dispersion ties down both weights and responses."""
    if family.fixed_dispersion:
        return sample, Units()
    weight = 0 if sample.weights is None else ordinary_exponent(sample.weights, middle=True)
    if weight and sample.weights is not None:
        sample = replace(sample, weights=np.ldexp(sample.weights, -weight))
    response = 0 if family.proportions else ordinary_exponent(sample.y, family.domain is POSITIVE)
    if not response:
        return sample, Units(weight=weight, squares=weight)
    # These links and variance functions are all powers, and the logarithm is the power zero.
    two = np.full(1, 2.0)
    link_power = 0 if link.name == "log" else np.log2(link.predictor(two)[0])
    squares = weight + response * (2 - round(np.log2(family.variance(two)[0])))
    shift = response * float(np.log(2)) * (not link_power)
    return sample, Units(response, round(response * link_power), weight, squares, shift)


def range_notice(sample: Sample) -> Notice:
    message = (
        "The deviance, the dispersion and sums of squares are left out where they lie beyond the range of "
        f"numbers, 1e-308 to 1e308. Rescale {quoted(sample.response.name)} or the weights to see them."
    )
    return Notice("out-of-range", message, serious=False)
