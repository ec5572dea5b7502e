"""Each row's residuals, leverage and influence, by closed forms."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats, Integers
from engine.lazy import lazy
from engine.models.families import GAUSSIAN
from engine.models.fitted import Fit, Mean, mean_of
from engine.models.links import IDENTITY
from engine.numerics.blocks import fill_blocks
from engine.numerics.scaling import row_norms

# A row this close to leverage 1 is fitted by a parameter of its own.
CERTAIN = 1 - 1e-10


def information_weights(mean: Mean, predictor: Floats, weights: Floats | None) -> Floats:
    """How much each row tells about its predictor, in units of 1/dispersion."""

    def unweighted(rows: slice) -> Floats:
        eta = predictor[rows]
        mu = mean.link.mean(eta)
        return mean.link.slope(eta, mu) ** 2 / mean.variance(eta, mu)

    if mean.family is GAUSSIAN and mean.link is IDENTITY:
        return np.broadcast_to(1.0, len(predictor)) if weights is None else weights
    with np.errstate(all="ignore"):
        information = fill_blocks(unweighted, len(predictor), 8)
        return information if weights is None else information * weights


class Influence:
    """Undefined values, such as the standardized residual of a row of leverage 1, are NaN."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self._mean = mean_of(fit).working
        self._sample = fit.sample
        self._y = fit.units.of_response(fit.sample.y)

    @property
    def fitted(self) -> Floats:
        return mean_of(self._fit).fitted

    @lazy
    def residual(self) -> Floats:
        return self._sample.y - self.fitted

    @lazy
    def information(self) -> Floats:
        return information_weights(self._mean, self._mean.predictor, self._sample.weights)

    @lazy
    def leverage(self) -> Floats:
        leverage = self._mean.surface.predictor_variance(self._sample.table)
        leverage *= self.information
        leverage[leverage > CERTAIN] = 1.0
        return leverage

    @lazy
    def pearson(self) -> Floats:
        """Residuals in units of their own standard deviation, apart from the dispersion and its unit."""

        def scaled(rows: slice) -> Floats:
            return residual[rows] / np.sqrt(self._mean.variance(self._mean.predictor[rows], fitted[rows]))

        residual, fitted = self._fit.units.of_response(self.residual), self._mean.fitted
        return self._weighted(residual if self._mean.family.normal else self._per_row(scaled))

    @property
    def pearson_squares(self) -> float:
        return float(self.pearson @ self.pearson)

    def fitted_squares(self, column: Floats) -> float:
        """The part of a further column's weighted sum of squares that the model's own account for."""
        along = self._mean.surface.moments(self._sample.table, self.information * column)
        return float(along @ along)

    @property
    def pearson_ratio(self) -> float:
        """Pearson's chi-squared for each residual degree of freedom."""
        df = self._fit.df_residual
        with np.errstate(over="ignore"):
            return float(self.pearson @ self.pearson) / df if df else np.nan

    @lazy
    def _psi(self) -> Floats:
        """The influence function at the residuals, which heavy-tailed errors make small for a far row."""
        return self._mean.errors.influence_function(self.pearson) if self._mean.errors else self.pearson

    @lazy
    def deviance(self) -> Floats:
        def signed_root(rows: slice) -> Floats:
            deviances = self._mean.family.unit_deviance(self._y[rows], fitted[rows])
            return np.copysign(np.sqrt(np.abs(deviances)), residual[rows])

        residual, fitted = self.residual, self._mean.fitted
        return self.pearson if self._mean.family.normal else self._weighted(self._per_row(signed_root))

    @lazy
    def standardized(self) -> Floats:
        residual, rest, dispersion = self.deviance, self._rest, self._mean.dispersion
        return self._per_row(lambda rows: residual[rows] / np.sqrt(dispersion * rest[rows]))

    @lazy
    def cooks(self) -> Floats:
        pearson, leverage, rest = self._psi, self.leverage, self._rest
        variance = self._fit.estimates.scale if self._mean.errors else self._mean.dispersion
        unit = variance * self._fit.estimates.rank
        return self._per_row(lambda rows: (pearson[rows] / rest[rows]) ** 2 * leverage[rows] / unit)

    @lazy
    def studentized(self) -> Floats:
        """Scaled by the fit without the row; for GLMs, Williams's approximation, as in R."""
        with np.errstate(all="ignore"):
            size = np.sqrt(self.deviance**2 + self.leverage * self.pearson**2 / self._rest)
            return np.copysign(size, self.residual) / self._sigma_without

    @lazy
    def dffits(self) -> Floats:
        with np.errstate(all="ignore"):
            return self._psi * np.sqrt(self.leverage) / (self._rest * self._sigma_without)

    def most_influential(self, how_many: int) -> Integers:
        """The places of the largest Cook's distances, largest first, and one for each row of the table."""
        firsts = self._sample.firsts
        places = largest(self.cooks[firsts], how_many)
        return places if isinstance(firsts, slice) else firsts[places]

    def changes(self, places: Integers) -> Floats:
        """Each estimate minus what it would be without the row: places by parameters."""
        mean, eta = self._mean, self._mean.predictor[places]
        direction = np.sign(mean.link.slope(eta, mean.fitted[places]))
        scores = direction * np.sqrt(self.information[places]) * self._psi[places] / self._rest[places]
        gradient = mean.surface.gradient(self._sample.table.take(places))
        return (gradient * scores[:, None]) @ self._fit.estimates.root.T

    def dfbetas(self, places: Integers) -> Floats:
        errors = self._sigma_without[places, None] * row_norms(self._fit.estimates.root)
        with np.errstate(all="ignore"):
            return self.changes(places) / errors

    @lazy
    def _rest(self) -> Floats:
        leverage = self.leverage
        return self._per_row(lambda rows: np.where(leverage[rows] == 1, np.nan, 1 - leverage[rows]))

    @lazy
    def _sigma_without(self) -> Floats:
        if not self._mean.dispersion_estimated:
            return np.ones(self._sample.n)
        if self._mean.errors:  # its scale hardly feels a single row
            return np.full(self._sample.n, np.sqrt(self._mean.dispersion))
        df, others = self._fit.df_residual - 1, self._sum_of_squares - self.deviance**2 / self._rest
        return np.sqrt(np.maximum(others, 0) / (df if df > 0 else np.nan))

    @property
    def _sum_of_squares(self) -> float:
        return float(np.sum(self.deviance**2))

    def _per_row(self, work: Callable[[slice], Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return fill_blocks(work, self._sample.n, 8)

    def _weighted(self, residuals: Floats) -> Floats:
        return residuals if self._sample.weights is None else residuals * np.sqrt(self._sample.weights)


def largest(values: Floats, how_many: int) -> Integers:
    """The places of the largest values, largest first, passing over NaN."""
    keys = -np.nan_to_num(values, nan=-np.inf)
    places = np.argpartition(keys, how_many)[:how_many] if len(keys) > how_many else np.arange(len(keys))
    return places[np.argsort(keys[places], kind="stable")]
