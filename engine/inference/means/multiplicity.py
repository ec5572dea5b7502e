"""The distribution of the largest |t| in a family of contrasts: Tukey's, Dunnett's, or any other.

A family is tabulated once, as the factor by which the tail of its largest |z| exceeds that of a single |z|.
That factor is smooth and lies between 1 and the number of contrasts, so small p-values keep their digits.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.numerics.roots import invert_increasing

CUTOFFS = np.linspace(0, 10, 401)  # of |z|; the factor is constant beyond
SINGLE_TAIL = 2 * special.ndtr(-CUTOFFS)
MOST_DF = 1e9  # stands for the normal distribution
STEP = 0.05  # of the trapezoid rule, which converges geometrically on these integrands
DRAWS = 400_000  # of single statistics, for correlations that have no product form


@dataclass(frozen=True, eq=False)
class Multiplicity:
    log_factor: Floats  # at CUTOFFS

    def p(self, statistic: Floats, df: Floats) -> Floats:
        """The factor is averaged over the estimated scale s, given that a single |t| is this large."""
        size, df = np.minimum(np.abs(statistic), 1e100)[:, None], np.minimum(df, MOST_DF)[:, None]
        nodes = np.linspace(-3.4, 2.2, 113)
        log_s = 2 * np.sinh(nodes) / np.sqrt(2 * df) - np.log1p(size**2 / df) / 2
        z = size * np.exp(log_s)
        log_weights = df * (log_s - np.expm1(2 * log_s) / 2) + special.log_ndtr(-z) + np.log(np.cosh(nodes))
        weights = special.softmax(log_weights, axis=1)
        factor = (weights * np.exp(np.interp(z, CUTOFFS, self.log_factor))).sum(axis=1)
        return np.minimum(factor * 2 * special.stdtr(df, -size)[:, 0], 1.0)

    def critical(self, level: float, df: Floats) -> Floats:
        """How many standard errors the limits lie from the estimates, for all to hold together."""
        distinct, places = np.unique(np.minimum(df, MOST_DF), return_inverse=True)
        single = -special.stdtrit(distinct, (1 - level) / 2)
        if not self.log_factor.any():
            return single[places]
        start = np.log(single)
        logs = invert_increasing(
            lambda at, rows: 1 - self.p(np.exp(at), distinct[rows]), level, start, np.full(len(start), 0.3)
        )
        return np.exp(logs)[places]


UNADJUSTED = Multiplicity(np.zeros(len(CUTOFFS)))


def tukey(n_means: int) -> Multiplicity:
    """For all pairs of means, by the distribution of the range of normal variables."""
    if n_means <= 2:
        return UNADJUSTED
    largest = np.arange(-8, 16, STEP)
    below = special.ndtr(largest)
    too_low = np.minimum(special.ndtr(largest - np.sqrt(2) * CUTOFFS[:, None]) / below, 1.0)
    with np.errstate(divide="ignore"):
        any_too_low = -np.expm1((n_means - 1) * np.log1p(-too_low))
    density = np.exp(-(largest**2) / 2) * below ** (n_means - 1)
    return Multiplicity(np.log(any_too_low @ density / density.sum() / SINGLE_TAIL))


def multivariate_t(correlations: Floats) -> Multiplicity:
    """Dunnett's integral, which is exact where each correlation is a product of two loadings.

    So it is for independent means against one of them. Any departure from that form is allowed for by
    seeded importance sampling, in which the product form serves as a control variate.
    """
    if len(correlations) <= 1:
        return UNADJUSTED
    loadings = _loadings(correlations)
    log_factor = np.log(_dunnett_tail(loadings) / SINGLE_TAIL)
    product = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    if np.abs(product - correlations).max() > 1e-4:
        cutoffs = CUTOFFS[::10]
        ratio = _sampled_factor(correlations, cutoffs) / _sampled_factor(product, cutoffs)
        log_factor += np.interp(CUTOFFS, cutoffs, np.log(ratio))
    return Multiplicity(np.maximum(log_factor, 0.0))


def _loadings(correlations: Floats) -> Floats:
    """Of one common factor, by alternating least squares on the entries off the diagonal."""
    others = correlations - np.eye(len(correlations))
    loadings = 0.7 * np.where(correlations[0] < 0, -1.0, 1.0)
    for _ in range(200):
        best = others @ loadings / np.maximum(loadings @ loadings - loadings**2, 1e-12)
        loadings = np.clip((loadings + best) / 2, -0.999, 0.999)
    return loadings


def _dunnett_tail(loadings: Floats) -> Floats:
    """Given the common factor, the statistics are independent."""
    common = np.arange(STEP / 2, 14, STEP)  # the integrand is even
    log_within = np.zeros((len(CUTOFFS), len(common)))
    for loading, n in zip(*np.unique(np.abs(loadings).round(6), return_counts=True), strict=True):
        ends = ((sign * loading * common - CUTOFFS[:, None]) / np.sqrt(1 - loading**2) for sign in (-1, 1))
        with np.errstate(divide="ignore"):
            log_within += n * np.log1p(-np.minimum(sum(map(special.ndtr, ends)), 1.0))
    density = np.exp(-(common**2) / 2)
    return -np.expm1(log_within) @ density / density.sum()


def _sampled_factor(correlations: Floats, cutoffs: Floats) -> Floats:
    """By Owen, Maximov and Chertkov: force one |z| past the cut-off, and average 1 / how many pass it."""
    size, random = len(correlations), np.random.default_rng(0)
    forced = np.repeat(np.arange(size), max(DRAWS // size**2, 1))
    values, vectors = np.linalg.eigh(correlations)
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    z, slopes = random.standard_normal((len(forced), size)) @ root, correlations[forced]
    rest = z - slopes * z[np.arange(len(forced)), forced, None]
    shares = (random.permutation(len(forced)) + 0.5) / len(forced)

    def factor(cutoff: float) -> float:
        beyond = -special.ndtri(shares * special.ndtr(-cutoff))
        passing = np.count_nonzero(np.abs(rest + slopes * beyond[:, None]) > cutoff, axis=1)
        return size * float(np.mean(1 / np.maximum(passing, 1)))

    return np.array([factor(cutoff) for cutoff in cutoffs])
