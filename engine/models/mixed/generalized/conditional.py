"""The log-likelihood of each row given its predictor, random effects included."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import digamma, zeta

from engine.arrays import Floats
from engine.models.families import negative_binomial
from engine.models.glm.boundary import has_boundary
from engine.models.glm.deviance import Deviance
from engine.models.glm.starts import typical_mean

EDGE = 1e-9  # how near to the end of its range a mean may come, where the link lets it get there
LARGEST_PREDICTOR = 100.0  # so that the outermost nodes of a quadrature cannot overflow
ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Conditional:
    """Predictors may have leading axes, such as the nodes of a quadrature. Rows are the last."""

    glm: Deviance
    theta: float | None = None  # of the negative binomial

    def with_theta(self, theta: float) -> "Conditional":
        return Conditional(replace(self.glm, family=negative_binomial(theta)), theta)

    def at(self, point: Floats) -> "Conditional":
        """The last of the parameters is log(theta), where there is one."""
        return self if self.theta is None else self.with_theta(float(np.exp(point[-1])))

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Of the predictor. A normal effect can pass any limit, so beyond them the mean stays as it is."""
        if not has_boundary(self.glm):
            return -LARGEST_PREDICTOR, LARGEST_PREDICTOR
        low, high = self.glm.link.predictor(np.array([EDGE, self.glm.family.domain.upper - EDGE]))
        return low, high

    @cached_property
    def unit(self) -> float:
        """A change of the predictor that is sizeable, yet keeps a typical mean in its range."""
        glm = self.glm
        centre = glm.link.predictor(np.array(typical_mean(glm.family, glm.link, glm.response, glm.weights)))
        return float(np.abs(centre - np.array(self.limits)).min()) / 4 if has_boundary(glm) else 1.0

    @cached_property
    def constant(self) -> float:
        """What `terms` leaves out of the log-likelihood, as far as that depends on theta."""
        saturated = self.glm.family.saturated
        return 0.0 if self.theta is None or saturated is None else float(saturated(*self._tally).sum())

    def terms(self, eta: Floats, rows: slice = ALL, expected: bool = False) -> tuple[Floats, Floats, Floats]:
        """Each row's log-likelihood, with its score and information for the predictor."""
        inside = np.clip(eta, *self.limits)
        deviance, score, information = self.glm.unit_terms(self.glm.response[rows], inside, expected)
        if has_boundary(self.glm):
            score, information = score * (inside == eta), information * (inside == eta)
        if self.glm.weights is None:
            return -0.5 * deviance, score, information
        weights = self.glm.weights[rows]
        return -0.5 * weights * deviance, weights * score, weights * information

    def information_slope(self, eta: Floats) -> Floats:
        """By central differences, which serve every link to nine digits."""
        step = 1e-4 * self.unit
        return (self.terms(eta + step)[2] - self.terms(eta - step)[2]) / (2 * step)

    def theta_terms(self, eta: Floats, rows: slice = ALL) -> tuple[Floats, Floats, Floats, Floats]:
        """In log(theta): each row's slope and curvature, less those of `gamma_terms`; then the slope of the
        logarithm of its score, and that slope's own derivative in the predictor."""
        assert self.theta is not None
        theta, glm, eta = self.theta, self.glm, np.clip(eta, *self.limits)
        mu, weights = glm.link.mean(eta), theta if glm.weights is None else theta * glm.weights[rows]
        total = mu + theta
        gap = (mu - glm.response[rows]) / total
        slope = weights * (gap - np.log1p(mu / theta))
        curvature = slope + weights * (mu - theta * gap) / total
        return slope, curvature, mu / total, theta * glm.link.slope(eta, mu) / total**2

    def gamma_terms(self) -> tuple[float, float]:
        """The slope and curvature in log(theta) of the gamma functions, which depend on the counts alone."""
        assert self.theta is not None
        theta, (counts, frequencies) = self.theta, self._tally
        slope = theta * float(frequencies @ (digamma(counts + theta) - digamma(theta)))
        return slope, slope + theta**2 * float(frequencies @ (zeta(2, counts + theta) - zeta(2, theta)))

    @cached_property
    def _tally(self) -> tuple[Floats, Floats]:
        counts = np.unique(self.glm.response)
        return counts, 1.0 * np.bincount(np.searchsorted(counts, self.glm.response), self.glm.weights)
