"""A frozen fit and its three capabilities. All inference is written against these, not against a kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.lazy import lazy
from engine.models.calibration import Calibration
from engine.models.families import TINY, Family
from engine.models.links import LINK_BY_NAME, Link
from engine.models.random_effects import RandomEffects
from engine.models.region import Region
from engine.models.sample import Sample
from engine.models.spec import Model
from engine.models.units import Units
from engine.numerics.blocks import fill_blocks, sum_blocks
from engine.numerics.scaling import row_norms, scaled
from engine.problems import Notice, Refusal
from engine.table.table import Table

if TYPE_CHECKING:
    from engine.models.design.design import Design
    from engine.models.design.layout import ColumnLayout

# Residuals this small beside the responses are rounding errors.
ROUNDING = 1e-14


class Remark(StrEnum):
    """Why a parameter has no standard error."""

    FIXED = "fixed"
    ALIASED = "aliased"
    AT_BOUND = "at its bound"
    UNIDENTIFIABLE = "not identifiable"
    INFINITE = "no finite estimate"  # its value is only where the search stopped


@dataclass(frozen=True, eq=False)
class Estimates:
    """The parameters, whose covariance is `scale * root @ root.T`.

    `root` has a row for each parameter and a column for each dimension that the data determine.
    A parameter with no standard error has a row of NaN, and a reason in `remarks`.
    """

    names: tuple[str, ...]
    values: Floats
    root: Floats
    scale: float
    df: float  # of Student's t; infinite for z
    remarks: Mapping[int, Remark] = field(default_factory=dict)
    # Satterthwaite's df in place of `df`, for combinations that are given as rows of `weights @ root`.
    satterthwaite: Callable[[Floats], Floats] | None = None

    @property
    def rank(self) -> int:
        return self.root.shape[1]

    @property
    def errors(self) -> Floats:
        """The model's own standard errors, before any calibration."""
        return row_norms(self.root) * np.sqrt(self.scale)

    def contrast(self, weights: Floats, names: tuple[str, ...] = ()) -> Estimates:
        """Linear combinations of the parameters, one for each row of `weights`, with their own df."""
        used = weights.any(axis=0)  # a parameter with no estimate spoils only the contrasts that need it
        weights = weights[:, used]
        values, root = weights @ self.values[used], weights @ self.root[used]
        return replace(self, names=names, values=values, root=root, remarks={})

    def select(self, indexes: Sequence[int]) -> Estimates:
        """Some of the parameters, as a contrast."""
        names, rows = tuple(self.names[index] for index in indexes), list(indexes)
        return replace(self, names=names, values=self.values[rows], root=self.root[rows], remarks={})


@dataclass(frozen=True, eq=False)
class Refit:
    deviance: float  # infinite where the held values allow no fit
    values: Floats


@dataclass(frozen=True, eq=False)
class PartStack:
    """Parts of a fit that can be refitted all at once."""

    slots: Integers  # parts by parameters
    # Refit these of the parts, each from a row of starts, with the parameter of this index held where it
    # starts. Gives the values, and each part's share of the deviance: infinite where there is no plain fit.
    hold: Callable[[Integers, int, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A rise in `deviance`, divided by the estimates' `scale`, is a likelihood ratio statistic."""

    maximum: float | None  # the log-likelihood; None for a quasi-likelihood
    n_parameters: int  # all that were estimated: sigma, dispersion and shapes too
    deviance: float
    # Refit with the parameters of these indexes held at these values, from a start for all of them.
    hold: Callable[[Mapping[int, float], Floats], Refit]
    limits: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # of bounded parameters
    positive: tuple[int, ...] = ()  # scales and shapes, which are profiled by ratios
    unbounded: tuple[int, ...] = ()  # parameters that can take any value at no cost
    multimodal: bool = False  # a refit can end in another valley, so profiles must take short steps
    criterion: Literal["ml", "partial", "penalized"] = "ml"  # only like ones can be compared
    risk_sets: tuple[str | None, ...] = ()  # what makes those of a partial one, besides the response
    n_events: int | None = None  # of a partial one, which the information criteria count in place of the rows
    calibration: Callable[[], Calibration] | None = None  # None where the textbook's t or z holds
    null_deviance: Callable[[], float] = lambda: np.nan  # of the constant and the offset alone
    # For a rise of the deviance. None where the predictor is linear, or the region cannot be searched.
    region: Callable[[float], Region] | None = None
    # The least deviance within a nested fit's model, where a penalty makes that differ from the fit's own.
    restricted: Callable[[Fit], float] | None = None
    nonnegative: tuple[int, ...] = ()  # by their meaning, so that a default interval ends at zero
    stacks: Callable[[], Iterator[PartStack]] = lambda: iter(())  # where the fit has parts


@dataclass(frozen=True, eq=False)
class PredictionErrors:
    """Variances by row for a predictor with random effects, in units of the scale."""

    of_mean: Floats  # of a known group's own mean, or else of the population's
    of_new: Floats  # with the effects of groups that are new, but without a row's own scatter
    mean_df: Floats | None = None
    new_df: Floats | None = None  # with that scatter


class Surface:
    """The fitted mean as a function of any rows, on the scale of the link."""

    columns: tuple[str, ...]  # that it reads
    rank: int
    additive = True  # whether the terms of a ~ formula add up to the predictor

    def predictor(self, table: Table) -> Floats:
        """NaN for a row that has a gap or lies outside the model's domain."""
        raise NotImplementedError

    def gradient(self, table: Table) -> Floats:
        """The predictor's derivatives in the parameters, times the estimates' root: rows by rank.

        In these coordinates the information matrix is the identity, however ill-conditioned the model.
        The predictor is in the mean's working units.
        """
        raise NotImplementedError

    def estimable(self, table: Table) -> Mask:
        """False for rows whose mean depends on a parameter that the data left undetermined."""
        return np.ones(table.n_rows, bool)

    def predictor_variance(self, table: Table, middle: Floats | None = None) -> Floats:
        """g'Mg for each row's gradient g. Without M, the predictor's variance in units of the scale."""

        def quadratic(rows: slice) -> Floats:
            gradient = self.gradient(table.take(rows))
            return np.einsum("ij,ij->i", gradient, gradient if middle is None else gradient @ middle)

        return fill_blocks(quadratic, table.n_rows, self.rank)

    def prediction_errors(self, table: Table, weights: Floats) -> PredictionErrors | None:
        """None where `predictor_variance` is all that there is, as without random effects."""
        return None

    def cross_products(self, table: Table, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        """G'WG and G'Wv, for the gradient G."""

        def products(rows: slice) -> Floats:
            gradient = self.gradient(table.take(rows))
            weighted = gradient if weights is None else gradient * weights[rows, None]
            return np.vstack([np.dot(gradient.T, weighted), np.dot(vector[rows], weighted)])

        sums = sum_blocks(products, table.n_rows, self.rank)
        return sums[:-1], sums[-1]

    def moments(self, table: Table, vector: Floats) -> Floats:
        """G'v alone, which can be far quicker."""
        return self.cross_products(table, None, vector)[1]


@dataclass(frozen=True, eq=False)
class ErrorDistribution:
    """The distribution of errors that are not normal."""

    fit: Fit  # of its shape and scale
    values: tuple[float, ...]  # all its parameters, with a location of zero
    influence_function: Callable[
        [Floats], Floats
    ]  # the residuals that would move least squares as these move this fit


@dataclass(frozen=True, eq=False)
class Mean:
    """A row's variance is `dispersion * family.variance(mean) / weight`."""

    surface: Surface
    link: Link
    family: Family
    predictor: Floats  # for the rows used
    dispersion: float  # Pearson's estimate, or 1 where it is fixed
    dispersion_estimated: bool
    errors: ErrorDistribution | None = None
    units: Units = field(default_factory=Units)

    @cached_property
    def working(self) -> Mean:
        """The same in the working units, which `variance`, the link's slope and the family need."""
        if not self.units.response:
            return self
        return replace(self, predictor=self.units.of_predictor(self.predictor), units=Units())

    @cached_property
    def fitted(self) -> Floats:
        with np.errstate(over="ignore"):  # where estimates run off
            return self.link.mean(self.predictor)

    def variance(self, predictor: Floats, mean: Floats) -> Floats:
        """The family's variance function, never zero, and accurate for proportions that round to 1."""
        if self.family.proportions and self.link.tails:
            log_mean, log_rest, _, _ = self.link.tails(predictor)
            return np.maximum(np.exp(log_mean + log_rest), TINY)
        return np.maximum(self.family.variance(mean), TINY)


@dataclass(frozen=True, eq=False)
class Categories:
    """A response that has levels, each with its probability."""

    name: str
    levels: tuple[str, ...]
    codes: Integers  # of the rows used
    log_odds: Sequence[Surface]  # of each level against all others

    def probabilities(self, table: Table) -> list[Floats]:
        return [LINK_BY_NAME["logit"].mean(each.predictor(table)) for each in self.log_odds]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """Each row's own distribution, where a mean and a variance function do not describe it.

    The fit's `Mean` is then only what it is drawn and predicted by, such as a median or a probability.
    """

    # Of the rows used, P(Y < y) and P(Y <= y); for a censored row, the cdf at the two ends of its range.
    cdf: Callable[[], tuple[Floats, Floats]]
    # Of the rows at these places, the gradient of the log-likelihood times the estimates' root: rows by rank.
    scores: Callable[[slice | Integers], Floats]
    leverage: Callable[[], Floats]  # each row's share of the information; they add up to the rank
    quantity: str = ""  # what the `Mean` gives, such as "median time"; empty for the response's mean
    ratio: str = ""  # what exp(coefficient) is, such as "Hazard ratio"; empty if it is not reported
    relative: bool = False  # the `Mean` only compares rows, so that the response cannot be drawn about it
    effect: str = ""  # the words before that ratio, such as "the hazard is multiplied by"
    sigma: float = np.nan  # where the errors are normal: that of a row of weight 1, by maximum likelihood
    # For each row of a table, the limit of a new observation that a normal one has at this z.
    limit: Callable[[Table, float], Floats] | None = None
    categories: Categories | None = None  # the sample's response is then whether some of the levels occur


@dataclass(frozen=True, eq=False)
class TermBlock:
    """The coefficients of one linear predictor, among the estimates."""

    title: str
    layout: ColumnLayout
    start: int


@dataclass(frozen=True, eq=False)
class GroupScatter:
    """Each level of a column has a scatter of its own. The sample's weights include the precisions."""

    column: str
    precisions: Floats  # the fit's dispersion over each group's
    of_rows: Callable[[Table], Floats]  # the precision of each row's group
    stated_weights: Floats | None  # the sample's, without the precisions
    labels: tuple[str, ...]  # of the precisions


# Partial is an effect whose midpoint or plateau lies beyond the data; flat is no better than a constant.
Verdict = Literal["fitted", "partial", "flat", "failed"]


@dataclass(frozen=True, eq=False)
class Part:
    """A group that was fitted by itself."""

    level: str
    n: int
    verdict: Verdict
    assemble: Callable[[], Fit | None] = lambda: None
    slots: Integers | None = None  # the places of its estimates among those of the whole; None if it has none
    reason: str = ""  # for having no fit
    sigma: float = np.nan
    r2: float = np.nan
    df: float = np.nan  # of Student's t

    @lazy
    def fit(self) -> Fit | None:
        """Put together when first asked for, since thousands of groups seldom need more than the above."""
        return self.assemble()


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    model: Model
    sample: Sample
    estimates: Estimates
    likelihood: Likelihood
    mean: Mean | None  # None where the model states a likelihood but no mean
    design: Design | None = None  # where the model has the terms of a ~ formula
    notices: tuple[Notice, ...] = ()
    # Without a mean: whether the likelihood is of counts. None if it is not known to add up to 1.
    discrete: bool | None = None
    outcome: Outcome | None = None
    blocks: Sequence[TermBlock] = ()  # where there can be linear predictors besides that of `design`
    scatter: GroupScatter | None = None  # None where all rows have one
    parts: Sequence[Part] = ()  # where its groups share nothing
    random: Sequence[RandomEffects] = ()  # of a mixed model, in the order of its random terms
    sigma_limits: Callable[[float], Floats] | None = None  # of a level, where chi-squared's do not hold
    joint: bool = True  # False for so many parts that nothing is known beyond each one's own fit

    @property
    def stated_weights(self) -> Floats | None:
        return self.scatter.stated_weights if self.scatter else self.sample.weights

    @property
    def errors(self) -> ErrorDistribution | None:
        return self.mean.errors if self.mean else None

    @property
    def categories(self) -> Categories | None:
        return self.outcome.categories if self.outcome else None

    @property
    def formula_starts(self) -> list[int]:
        """Where the coefficients of the formula's terms begin, in each linear predictor that has them."""
        return [block.start for block in self.blocks if block.layout is design_of(self).layout] or [0]

    @property
    def relative(self) -> bool:
        return self.outcome is not None and self.outcome.relative

    @property
    def separated(self) -> bool:
        """Whether some rows are predicted with certainty, so that some estimates are infinite."""
        return any(notice.code == "separation" for notice in self.notices)

    @property
    def model_as_fitted(self) -> Model:
        """The model, rewritten where the estimates would mean something else in it as typed."""
        return self.model

    @property
    def model_for_refits(self) -> Model:
        """What is fitted to resampled rows."""
        return self.model_as_fitted

    @property
    def units(self) -> Units:
        return self.mean.units if self.mean else Units()

    def in_user_units(self, squares: float) -> float:
        """A deviance, dispersion or sum of squares; NaN if no double can hold it."""
        return float(scaled(squares, self.units.squares))

    @lazy
    def calibration(self) -> Calibration:
        calibrate = self.likelihood.calibration
        found = calibrate() if calibrate else Calibration(self.estimates.df)
        return replace(
            found, parameters={**dict.fromkeys(self.likelihood.positive, found.shape), **found.parameters}
        )

    @property
    def df_residual(self) -> int:
        return self.sample.n - self.estimates.rank


def constrain(estimates: Estimates, held: Mapping[int, float], free: bool = True) -> tuple[Floats, Floats]:
    """In the root's coordinates: the nearest point with the held values, and if asked the free directions."""
    indexes = list(held)
    lengths = row_norms(estimates.root[indexes])
    gaps = (np.array(list(held.values())) - estimates.values[indexes]) / lengths
    rotation, triangle = np.linalg.qr(estimates.root[indexes].T / lengths, "complete" if free else "reduced")
    k = len(indexes)
    return rotation[:, :k] @ np.linalg.solve(triangle[:k].T, gaps), rotation[:, k:]


def is_exact(fit: Fit) -> bool:
    """Whether the fit passes through every point, so that the estimated scatter is only rounding."""
    if fit.mean is None or not fit.mean.dispersion_estimated:
        return False
    y, fitted = fit.sample.y, fit.mean.fitted
    ceiling = ROUNDING * max(y.max(), -y.min())
    return bool(all(np.abs(y[rows] - fitted[rows]).max() <= ceiling for rows in (slice(100), slice(None))))


def mean_of(fit: Fit) -> Mean:
    if fit.mean is None:
        raise Refusal("This model states a likelihood but no mean, so it has no fitted values or residuals.")
    return fit.mean


def population_predictor(fit: Fit) -> Floats:
    """Of the rows used, with any random effects at zero."""
    surface = mean_of(fit).surface
    return surface.predictor(fit.sample.table.select(surface.columns))


def design_of(fit: Fit) -> Design:
    if fit.design is None:
        raise Refusal("This model has no terms.")
    return fit.design


def categories_in(fit: Fit) -> Categories:
    if fit.categories is None:
        raise Refusal("This model's response is not in categories.")
    return fit.categories
