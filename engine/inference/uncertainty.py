"""The covariance and reference distribution that a model's options ask for."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.inference.cluster_robust import ClusterCovariance, cluster_covariance
from engine.inference.influence import Influence
from engine.inference.tails import critical_value, joint_cutoff
from engine.lazy import lazy
from engine.models.calibration import Calibration
from engine.models.fitted import Fit, mean_of
from engine.models.registry import kind_of
from engine.numerics.dense import product
from engine.numerics.scaling import row_norms, scaled, unit_rows
from engine.problems import Refusal
from engine.wording import row_listing


@dataclass(frozen=True, eq=False)
class Uncertainty:
    intervals: str  # the kind in use: wald, z, profile or bootstrap
    level: float
    calibrated: bool  # False where the model asks for the textbook's intervals
    calibration: Calibration
    root: Floats
    variance: float  # the model's own, of each of the root's coordinates
    sandwich: Floats | None = None  # their robust covariance, which takes its place
    satterthwaite: Callable[[Floats], Floats] | None = None  # as `Estimates` has it
    clusters: ClusterCovariance | None = None

    @lazy
    def middle(self) -> Floats:
        """The covariance is root @ middle @ root.T."""
        return np.diag(np.full(self.root.shape[1], self.variance)) if self.sandwich is None else self.sandwich

    def df_along(self, gradients: Floats) -> Floats:
        """The df of each combination, given as a row of `weights @ root` or of `Surface.gradient`."""
        if not self.satterthwaite:
            return np.full(len(gradients), self.df)
        lengths, df = row_norms(gradients), np.full(len(gradients), np.nan)
        df[lengths == 0] = self.df  # of a combination that is known exactly
        if (usable := np.isfinite(lengths) & (lengths > 0)).any():
            df[usable] = self.satterthwaite(gradients[usable] / lengths[usable, None])
        return df

    @lazy
    def parameter_df(self) -> Floats:
        return self.df_along(self.root)

    @property
    def profiled(self) -> bool:
        """Whether the parameters' limits need refits, and so take a while."""
        return self.intervals in ("profile", "bootstrap")

    @property
    def df(self) -> float:
        return self.calibration.df

    @property
    def quantile(self) -> float:
        """Of t or z."""
        return critical_value(self.level, self.df)

    @property
    def critical(self) -> float:
        """How many standard errors a Wald limit lies from its estimate."""
        return self.quantile / np.sqrt(self.calibration.wald)

    def cutoff(self, index: int | None = None) -> float:
        """The root of the likelihood ratio statistic at the limits of a parameter, or else of the mean."""
        correction = self.calibration.of_profile(index)
        return float(np.sqrt(correction.undo(self.quantile**2))) if correction else np.nan

    @property
    def joint_cutoff(self) -> float:
        """The same, for two parameters together."""
        return float(np.sqrt(self.calibration.profile.undo(joint_cutoff(self.level, self.df) ** 2)))

    @property
    def letter(self) -> str:
        return "z" if np.isinf(self.df) and not self.satterthwaite else "t"

    @property
    def se(self) -> Floats:
        if not self.root.shape[1]:  # nothing was determined
            return np.full(len(self.root), np.nan)
        if self.sandwich is None:
            return row_norms(self.root) * np.sqrt(abs(self.variance))
        root, exponents = unit_rows(self.root)
        se = np.ldexp(np.sqrt(np.abs(np.einsum("ij,ij->i", product(root, self.middle), root))), exponents)
        return np.where(self.clusters.has_variance(root), se, np.nan) if self.clusters else se

    @property
    def covariance(self) -> Floats:
        """NaN where no double can hold it."""
        root, exponents = unit_rows(self.root)
        return np.asarray(scaled(root @ self.middle @ root.T, exponents + exponents[:, None]))

    @property
    def correlations(self) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            root = self.root / self.se[:, None]
            return root @ self.middle @ root.T


def uncertainty_of(fit: Fit, influence: Callable[[], Influence], default_intervals: str = "") -> Uncertainty:
    model, estimates = fit.model, fit.estimates
    robust = model.robust
    calibrated = not robust and model.intervals not in ("wald", "z")
    intervals = model.intervals or default_intervals or kind_of(model).default_intervals(fit)
    if robust and intervals == "profile":
        intervals = "wald"
    calibration = fit.calibration if calibrated else Calibration(np.inf if intervals == "z" else estimates.df)
    variance = estimates.scale * calibration.variance
    plain = Uncertainty(intervals, model.level, calibrated, calibration, estimates.root, variance)
    if model.cluster:
        clusters = cluster_covariance(fit, influence())
        cluster_df = None if intervals == "z" else clusters.satterthwaite
        return replace(plain, sandwich=clusters.middle, satterthwaite=cluster_df, clusters=clusters)
    sandwich = _sandwich(fit, influence()) if robust and fit.joint else None
    textbook_z = not calibrated and np.isinf(calibration.df)
    return replace(plain, sandwich=sandwich, satterthwaite=None if textbook_z else estimates.satterthwaite)


def _sandwich(fit: Fit, influence: Influence) -> Floats:
    kind, n = fit.model.covariance, fit.sample.n
    squares = influence.pearson**2 * influence.information
    if not fit.df_residual:
        return np.full((fit.estimates.rank,) * 2, np.nan)
    if kind == "hc1":
        squares *= n / fit.df_residual
    if kind in ("hc2", "hc3"):
        if (certain := influence.leverage == 1).any():
            raise Refusal(
                f"{kind.upper()} is undefined, because a parameter rests on "
                f"{row_listing(fit.sample.rows[certain])} alone (leverage 1). Use HC1, or simplify the model."
            )
        squares /= (1 - influence.leverage) ** (1 if kind == "hc2" else 2)
    return mean_of(fit).surface.cross_products(fit.sample.table, squares, squares)[0]
