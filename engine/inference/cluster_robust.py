"""The CR2 covariance and its degrees of freedom (Pustejovsky and Tipton), as in R's clubSandwich.

All is in the coordinates of the estimates' root. There the weighted gradient Z has Z'Z = I, and the Pearson
residuals have the working covariance Φ + Y K Y'. For a GLM Φ = I, Y = Z and K = -I. Weighted least squares
takes the unweighted errors to be alike, so that Φ holds the weights and Y = [Z, ΦZ].
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.inference.cluster_adjustment import SINGULAR, by_eigenvalues, by_quadrature, in_span
from engine.inference.influence import Influence
from engine.lazy import lazy
from engine.models.fitted import Fit, mean_of
from engine.models.links import IDENTITY
from engine.numerics.blocks import BLOCK_CELLS, fill_blocks
from engine.numerics.scaling import row_norms
from engine.problems import Refusal, Remedy
from engine.progress import checkpoint
from engine.wording import count, quoted

FEWEST_CLUSTERS = 3
MOST_CELLS = 100_000_000  # rows times parameters
MOST_WORK = 500_000_000_000  # clusters times parameters cubed, for the degrees of freedom
MOST_TESTED, MOST_PRODUCTS = 50, 5_000  # combinations in a joint test; and those times the parameters
MOST_OWN_SHARE = 0.1  # of a combination's variance, the share that may rest on clusters' own parameters
SMALL_CLUSTER = 40  # rows


@dataclass(frozen=True, eq=False)
class ClusterCovariance:
    middle: Floats  # as `Uncertainty` has it
    expected: Floats  # its mean under the working model
    own: Floats  # by row, the directions that one cluster alone determines, and so no residual shows
    core: Floats  # K
    # For clusters of one size, [Φ^(1/2) A Z, Φ^(-1/2) Y], or fewer rows with the same cross-products.
    stacks: list[Floats]

    def has_variance(self, combinations: Floats) -> Mask:
        """Whether the differences between clusters tell the variance of each combination."""
        return row_norms(combinations @ self.own.T) <= np.sqrt(MOST_OWN_SHARE) * row_norms(combinations)

    def satterthwaite(self, combinations: Floats) -> Floats:
        """NaN for a combination that has no variance."""
        df, known, rank = (
            np.full(len(combinations), np.nan),
            self.has_variance(combinations),
            len(self.middle),
        )
        rows = combinations[known]
        if rank <= MOST_TESTED and 4 * len(rows) > rank**2:  # then one quartic form serves them all
            form, (first, second) = self._form, np.triu_indices(rank)

            def quartic(block: slice) -> Floats:
                pairs = rows[block, first] * rows[block, second]
                return np.einsum("ij,ij->i", pairs @ form, pairs)

            squares = fill_blocks(quartic, len(rows), rank**2)
        else:
            squares = np.array([self._moments(row[None]).item() for row in rows])
        df[known] = np.maximum(np.einsum("ij,ij->i", rows @ self.expected, rows) ** 2 / squares, 1.0)
        return df

    def wishart_df(self, axes: Floats) -> float:
        """Of the Wishart distribution with the total variance of these combinations' covariance (HTZ)."""
        q = len(axes)
        if q > MOST_TESTED or q * len(self.middle) > MOST_PRODUCTS:
            return np.nan
        if not self.has_variance(np.linalg.svd(self.own @ axes.T, full_matrices=False)[2] @ axes).all():
            return np.nan
        moments = self._moments(np.linalg.solve(np.linalg.cholesky(axes @ self.expected @ axes.T), axes))
        return float(q * (q + 1) / (np.einsum("stts", moments) + np.einsum("sstt", moments)))

    @lazy
    def _form(self) -> Floats:
        """The moments as a quadratic form in the distinct products of two coordinates."""
        form = self._moments(np.eye(len(self.middle)))
        first, second = np.triu_indices(len(self.middle))
        for _ in range(2):
            form = np.moveaxis(form[first, second] + form[second, first], 0, -1) / (1 + (first == second))
        return form

    def _moments(self, combinations: Floats) -> Floats:
        """The sum over all pairs of clusters of P ⊗ P, where P is the covariance of their two scores.

        P is a'Kb for two clusters, so that sum factors into sums over single clusters.
        """
        (q, rank), width = combinations.shape, len(self.core)
        within, across = np.zeros((q * q, q * q)), np.zeros((width * q, width * q))
        for stack in self.stacks:
            for rows in np.array_split(stack, min(len(stack) * width * q // BLOCK_CELLS + 1, len(stack))):
                checkpoint()
                n = len(rows)
                scores = rows[..., :rank] @ combinations.T
                a = scores.mT @ rows[..., rank:]
                ka = (a.reshape(-1, width) @ self.core).reshape(a.shape)
                shared, alone = (a @ ka.mT).reshape(n, -1), (scores.mT @ scores).reshape(n, -1)
                within += (alone + shared).T @ alone + alone.T @ shared
                across += a.reshape(n, -1).T @ ka.reshape(n, -1)
        pairs = across.reshape(q, width, q, width)
        return within.reshape((q,) * 4) + np.tensordot(pairs, pairs, ([1, 3], [3, 1])).transpose(0, 3, 1, 2)


def cluster_codes(fit: Fit) -> Integers:
    """The cluster of each row used, counted from 0."""
    return np.unique(fit.sample.table[fit.model.cluster or ""].values, return_inverse=True)[1]


def cluster_covariance(fit: Fit, influence: Influence) -> ClusterCovariance:
    codes, rank = cluster_codes(fit), fit.estimates.rank
    _check_size(fit, int(codes.max()) + 1)
    surface, table = mean_of(fit).surface, fit.sample.table
    variances, scales = _working_model(fit)
    core = -np.eye(rank)
    if variances is not None:
        spread = surface.cross_products(table, influence.information * variances, variances)[0]
        core = np.block([[spread, core], [core, 0 * core]])
    middle, expected = np.zeros((2, rank, rank))
    own, stacks = list[Floats](), list[Floats]()
    for rows in _by_size(codes, len(core)):
        checkpoint()
        z = surface.gradient(table.take(rows.ravel())).reshape(*rows.shape, rank)
        z = z * np.sqrt(influence.information[rows])[..., None]
        if variances is None:
            root, y, d = np.ones(1), z, scales[rows] / scales[rows].max(axis=1, keepdims=True)
        else:
            root, d = np.sqrt(variances[rows])[..., None], scales[rows]
            y = np.concatenate([z, z * root**2], axis=2)
        adjusted, kept = _adjust(z * root, y, core, d, variances is not None or bool((d == 1).all()))
        adjusted *= d[..., None]
        scores = np.einsum("jik,ji->jk", adjusted, influence.pearson[rows])
        middle += scores.T @ scores
        expected += kept.reshape(-1, rank).T @ kept.reshape(-1, rank)
        own.append(_own_directions(z))
        stack = np.concatenate([adjusted * root, y / root], axis=2)
        tall = stack.shape[1] > 2 * stack.shape[2]
        stacks.append(np.asarray(np.linalg.qr(stack, mode="r")) if tall else stack)
    covariance = ClusterCovariance(middle, expected, np.vstack(own), core, stacks)
    _check_work(fit, covariance)
    return covariance


def _check_size(fit: Fit, n_clusters: int) -> None:
    remedy = Remedy("Do not cluster", replace(fit.model, cluster=None))
    if n_clusters < FEWEST_CLUSTERS:
        raise Refusal(
            f"Cluster-robust errors need at least {FEWEST_CLUSTERS} clusters, and "
            f"{quoted(fit.model.cluster or '')} has {count(n_clusters, 'level')} in the rows used.",
            remedy,
        )
    if fit.sample.n * fit.estimates.rank > MOST_CELLS:
        raise Refusal(f"Cluster-robust errors are limited to {MOST_CELLS:,} rows times parameters.", remedy)


def _check_work(fit: Fit, covariance: ClusterCovariance) -> None:
    """Each parameter's df takes a pass over the clusters, unless it has no variance, as a cluster's own."""
    model, n_clusters = fit.model, sum(map(len, covariance.stacks))
    n_known = int(covariance.has_variance(fit.estimates.root).sum())
    if model.intervals != "z" and n_known * n_clusters * fit.estimates.rank**2 > MOST_WORK:
        raise Refusal(
            f"{count(n_known, 'parameter')} in {count(n_clusters, 'cluster')} are too many for each to get "
            "its own degrees of freedom. Intervals from z (--intervals z) need none.",
            Remedy("Use z intervals", replace(model, intervals="z")),
            Remedy("Do not cluster", replace(model, cluster=None)),
        )


def _working_model(fit: Fit) -> tuple[Floats | None, Floats]:
    """Φ unless it is I, and the factors that put the Pearson residuals on the scale of the adjustment."""
    mean, weights = mean_of(fit).working, fit.sample.weights
    if weights is not None and mean.family.normal and mean.link is IDENTITY:
        return weights / weights.mean(), np.sqrt(weights.mean() / weights)
    return None, mean.variance(mean.predictor, mean.fitted) / (1.0 if weights is None else weights)


def _by_size(codes: Integers, width: int) -> Iterator[Integers]:
    """The places of the rows, as matrices that have a row for each of some clusters of one size."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        yield from np.array_split(rows, min(rows.size * width // BLOCK_CELLS + 1, len(rows)))


def _adjust(z: Floats, y: Floats, core: Floats, d: Floats, alike: bool) -> tuple[Floats, Floats]:
    """`alike` is for a working model that gives all rows the same variance."""
    _, size, width = y.shape
    if alike and size > width:
        return in_span(y * d[..., None], core, z)
    if alike or size <= max(SMALL_CLUSTER, width):
        return by_eigenvalues(np.ones_like(d) if alike else d * d, y * d[..., None], core, z)
    return by_quadrature(d, z)


def _own_directions(z: Floats) -> Floats:
    """Those of leverage 1, which only a cluster whose leverages add up to 1 can have."""
    heavy = z[np.einsum("jik,jik->j", z, z) > 1 - SINGULAR]
    _, sizes, directions = np.linalg.svd(heavy, full_matrices=False)
    return directions[sizes**2 > 1 - SINGULAR]
