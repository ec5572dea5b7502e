"""The covariance that minimizes the deviance, by Newton's method on its root.

Each step takes the root along the principal axes of the current covariance. No bounds are needed: a variance
of zero is an ordinary minimum, or else a saddle that the step leaves along its negative curvature.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.products import Products
from engine.problems import Refusal

MAX_STEPS = 100
AVERAGED_STEPS = 12  # after which even a large problem pays for the observed Hessian
TOLERANCE = 1e-6  # of the deviance
DIFFERENCE = 1e-5
NEGLIGIBLE = 1e-7  # a variance this small beside that of a group's mean is zero
LARGEST_RATIO = 1e12  # of a variance to the residual one
NO_SCATTER = (
    "The rows have no scatter about their groups' own fits, so there is no residual variance to estimate. "
    "If the response is the same in all rows of a group, keep one row for each, and remove the random term."
)


@dataclass(frozen=True, eq=False)
class LocalCoordinates:
    """Coordinates about a covariance, in which a change of 1 is about as large as an SD or its noise."""

    root: Floats
    basis: Floats  # for each coordinate, the change in the root

    @staticmethod
    def at(products: Products, covariance: Floats) -> "LocalCoordinates":
        root, basis = np.zeros_like(covariance), []
        for block in products.blocks:
            variances, axes = np.linalg.eigh(covariance[block][:, block])
            variances, axes = variances[::-1].clip(0), axes[:, ::-1]
            root[block[:, None], block] = axes * np.sqrt(variances)
            sized = axes * np.sqrt(variances + noise(products)[block])
            for row in range(len(block)):
                for column in block[: row + 1]:
                    basis.append(np.zeros_like(root))
                    basis[-1][block, column] = sized[:, row]
        return LocalCoordinates(root, np.array(basis))

    def _root(self, point: Floats) -> Floats:
        return self.root + self.basis.transpose(1, 2, 0) @ point

    def covariance(self, point: Floats) -> Floats:
        root = self._root(point)
        return root @ root.T

    def directions(self, point: Floats | None = None) -> Floats:
        """The covariance's derivative in each coordinate."""
        half = self.basis @ (self.root if point is None else self._root(point)).T
        return half + half.mT


@dataclass(frozen=True, eq=False)
class Optimum:
    solution: Solution
    restricted: bool
    local: LocalCoordinates
    hessian: Floats  # of the deviance in those coordinates
    deviance: float  # at the end of the step that was too small to take
    converged: bool

    @property
    def residual_variance(self) -> float:
        return self.solution.rss / self.solution.df(self.restricted)

    @property
    def on_boundary(self) -> bool:
        """Whether a variance is zero, or effects are perfectly correlated."""
        return bool(
            (np.square(self.local.root).sum(axis=0) < NEGLIGIBLE * noise(self.solution.products)).any()
        )


def along(directions: Floats, gradient: Floats) -> Floats:
    return np.einsum("kab,ab->k", directions, gradient)


def noise(products: Products) -> Floats:
    """For each effect, roughly the variance of a group's own estimate of it."""
    return products.n_levels / products.n


def optimize(products: Products, restricted: bool) -> Optimum:
    return _or_from_inside(descend(_start(products, restricted), restricted))


def optimize_again(optimum: Optimum, restricted: bool, tolerance: float = TOLERANCE) -> Optimum:
    """By the other criterion, or else as it is."""
    if optimum.restricted == restricted:
        return optimum
    return _or_from_inside(descend(optimum.solution, restricted, tolerance))


def _or_from_inside(best: Optimum) -> Optimum:
    products, restricted = best.solution.products, best.restricted
    if products.small and best.on_boundary:
        # With few or unbalanced groups, a minimum on the boundary may be only a local one.
        other = descend(Solution(products, np.diag(30 * noise(products))), restricted)
        return other if other.deviance < best.deviance - 1e-7 else best
    return best


def _start(products: Products, restricted: bool) -> Solution:
    """Fisher scoring as if the groups were alike, until the variances are of the right size."""
    solution = Solution(products, np.diag(noise(products) * 2))
    for _ in range(MAX_STEPS):
        traces, gradient = solution.traces(restricted), solution.gradient(restricted)
        old, new = solution.covariance, np.zeros_like(traces)
        for block in products.blocks:
            cells = block[:, None], block
            inverse = np.linalg.pinv(traces[cells], hermitian=True)
            variances, axes = np.linalg.eigh(
                old[cells] - products.n_levels[block] * inverse @ gradient[cells] @ inverse
            )
            new[cells] = axes * variances.clip(noise(products)[block] / 4, 1e3 * old[cells].max()) @ axes.T
        trial = _solve(products, new)
        if not trial.deviance(restricted) < solution.deviance(restricted):
            break
        solution = trial
        if (new.diagonal() < 10 * old.diagonal()).all():
            break
    return solution


def _solve(products: Products, covariance: Floats) -> Solution:
    """With negligible variances set to zero."""
    if covariance.max() > LARGEST_RATIO:
        raise Refusal(NO_SCATTER)
    for block in products.blocks:
        variances, axes = np.linalg.eigh(covariance[block][:, block])
        if (negligible := variances < NEGLIGIBLE * noise(products)[block]).any():
            covariance[block[:, None], block] = axes * np.where(negligible, 0, variances) @ axes.T
    return Solution(products, covariance)


def descend(solution: Solution, restricted: bool, tolerance: float = TOLERANCE) -> Optimum:
    """Until a step would gain less than the tolerance, or far less where steps are cheap."""
    products = solution.products
    tolerance = 1e-11 if products.small else tolerance
    for count in range(MAX_STEPS + 1):
        local, deviance = LocalCoordinates.at(products, solution.covariance), solution.deviance(restricted)
        slopes = along(local.directions(), solution.gradient(restricted))
        hessian = _hessian(solution, local, slopes, restricted, products.small or count >= AVERAGED_STEPS)
        step, gain = _newton_step(slopes, hessian)
        if gain < tolerance:
            return Optimum(solution, restricted, local, hessian, deviance - gain, True)
        if count == MAX_STEPS:
            break
        for length in 0.4 ** np.arange(12 if gain > 1e-6 else 1):
            trial = _solve(products, local.covariance(length * step))
            if trial.deviance(restricted) < deviance:
                break
        else:  # rounding hides what is left to gain
            break
        solution = trial
    return Optimum(solution, restricted, local, hessian, deviance, gain < 1e-3)


def _hessian(
    solution: Solution, local: LocalCoordinates, slopes: Floats, restricted: bool, observed: bool
) -> Floats:
    if not observed:
        bending = 2 * np.einsum("iac,jac->ij", local.basis, solution.gradient(restricted) @ local.basis)
        return solution.average_information(local.directions(), restricted) + bending
    moved = [
        along(
            local.directions(point), Solution(solution.products, local.covariance(point)).gradient(restricted)
        )
        for point in DIFFERENCE * np.eye(len(slopes))
    ]
    hessian = (np.array(moved) - slopes) / DIFFERENCE
    return np.nan_to_num(hessian + hessian.T) / 2


def _newton_step(slopes: Floats, hessian: Floats) -> tuple[Floats, float]:
    """The step, which is limited in each principal direction, and what the quadratic says that it gains."""
    curvatures, axes = np.linalg.eigh(hessian)
    slopes = slopes @ axes
    lengths = np.abs(slopes) / np.abs(curvatures).clip(1e-4)
    lengths = lengths.clip(np.where(curvatures < -1e-4, 0.3, 0.0), 1.0)
    gain = lengths @ (np.abs(slopes) - curvatures * lengths / 2)
    return axes @ np.where(slopes > 0, -lengths, lengths), float(gain)
