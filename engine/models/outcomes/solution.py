"""Maximize a likelihood in its working coordinates, find the estimates that run off, and refit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.models.design.surface import TermSurface
from engine.models.families import TINY
from engine.models.fitted import Estimates, Refit, Remark
from engine.models.outcomes.coordinates import Coordinates
from engine.numerics.maximize import EXACT, ROUGH, Bounds, Derivatives, Objective, in_directions, maximize
from engine.numerics.result import OptimizeResult
from engine.numerics.scaling import row_norms
from engine.problems import Refusal

MOST_PARAMETERS = 1_000
MAX_STEP, SHORT_STEPS = 4.0, 60  # in units of a predictor; and for how many steps that holds
# The information per unit of a predictor below which a direction may be flat, and the least that is used.
FLAT, LEAST_INFORMATION = 1e-7, 1e-14
NO_COST = 1e-3  # in deviance
FAR_BELOW = 10.0  # in log-likelihood; a profile's limits lie about 2 below the maximum


@dataclass(frozen=True, eq=False)
class Solution:
    coordinates: Coordinates
    objective: Objective
    start: Floats
    point: Floats
    log_likelihood: float
    converged: bool
    root: Floats  # of the point's covariance, by the observed information
    divergence: Floats  # how far the search went in the directions that have no maximum
    divergent: Mapping[int, float]  # by parameter, the sign of its infinite estimate; 0 if it can be anything

    @property
    def estimates(self) -> Estimates:
        coordinates = self.coordinates
        values, root = coordinates.values(self.point), coordinates.to_parameters @ self.root
        root[coordinates.positive] *= values[coordinates.positive, None]
        remarks = dict.fromkeys(self.divergent, Remark.INFINITE)
        remarks |= dict.fromkeys(coordinates.aliased, Remark.ALIASED)
        root[list(remarks)] = np.nan
        return Estimates(coordinates.names, values, root, 1.0, np.inf, remarks)

    def surface(self, index: int = 0, added: Floats | None = None) -> TermSurface:
        """A linear predictor at any rows. `added` weights the coordinates, for a further constant term.

        The origin of a predictor that has no constant is arbitrary, but for `added`.
        """
        predictor, places = self.coordinates.predictors[index], self.coordinates.places[index]
        basis = predictor.design.conditioned.basis
        picking = np.zeros((basis.rank, len(self.point)))
        picking[np.arange(predictor.first, basis.rank), places] = 1.0
        picking[0] += 0.0 if added is None else added
        surface = predictor.design.surface(basis.to_matrix @ (picking @ self.point), picking @ self.root)
        return replace(surface, rank=len(self.point))

    @np.errstate(all="ignore")
    def hold(self, held: Mapping[int, float], near: Floats) -> Refit:
        """The best fit with some parameters held, searched in the directions that leave those alone."""
        coordinates, indexes = self.coordinates, list(held)
        near = near.copy()
        near[indexes] = list(held.values())
        axes = coordinates.axes
        rows = coordinates.to_parameters[indexes] @ axes
        free = np.linalg.qr(rows.T / row_norms(rows), mode="complete")[0][:, len(indexes) :]
        # Where estimates have run off, a refit may have as far to go.
        max_step = MAX_STEP + (
            float(np.linalg.norm(np.linalg.solve(axes, self.divergence))) if self.divergent else 0
        )
        point, found = _search(self.objective, self._start(near, indexes), axes @ free, ROUGH, max_step)
        values = coordinates.values(point)
        values[indexes] = near[indexes]
        return Refit(found.deviance, values)

    def is_unbounded(self, index: int) -> bool:
        """Whether it can take any value at no cost, though the search may have taken it one way."""
        if not (sign := self.divergent.get(index)):
            return sign is not None
        opposite = self.coordinates.values(self.point - 3 * self.divergence)[index]
        refit = self.hold({index: opposite}, self.coordinates.values(self.point))
        return refit.deviance < NO_COST - 2 * self.log_likelihood

    def _start(self, near: Floats, held: list[int]) -> Floats:
        """The quadratic approximation's, unless the likelihood is far from that; then the best of several."""
        to_parameters, axes = self.coordinates.to_parameters, self.coordinates.axes
        wanted = self.coordinates.logged(near)

        def moved(point: Floats, directions: Floats, indexes: list[int] = held) -> Floats:
            """By the shortest step along these directions that gives those parameters their values."""
            rows = to_parameters[indexes] @ directions
            lengths = np.maximum(row_norms(rows), TINY)
            gaps = (wanted[indexes] - to_parameters[indexes] @ point) / lengths
            return point + directions @ (np.linalg.pinv(rows / lengths[:, None]) @ gaps)

        def log_likelihood_at(point: Floats) -> float:
            return float(np.nan_to_num(self.objective(point)[0], nan=-np.inf))

        if log_likelihood_at(quadratic := moved(self.point, self.root)) > self.log_likelihood - FAR_BELOW:
            return quadratic
        given = moved(self.point, axes, np.flatnonzero(np.isfinite(wanted)).tolist())
        others = (given, moved(self.point, self.divergence[:, None]), self.point, self.start)
        further = [self.point + times * self.divergence for times in (1e2, 1e5) if self.divergent]
        return max([quadratic, *(moved(point, axes) for point in (*others, *further))], key=log_likelihood_at)


def check_size(n_parameters: int) -> None:
    if n_parameters > MOST_PARAMETERS:
        raise Refusal(
            f"The model has {n_parameters:,} parameters, and the limit for its kind is {MOST_PARAMETERS:,}."
        )


@np.errstate(all="ignore")
def solve(coordinates: Coordinates, objective: Objective, start: Floats) -> Solution:
    check_size(coordinates.size)
    axes = coordinates.axes
    point, found = _search(objective, start, axes, EXACT)
    if not np.isfinite(found.log_likelihood):
        raise Refusal("The likelihood cannot be computed for these rows. Check the offset and the response.")
    information, directions = np.linalg.eigh(-found.local)
    flat = directions[:, information < FLAT]
    divergence = flat @ (found.values @ flat)
    # One far row can make the information small too, but then the likelihood falls further on.
    if flat.size and not objective(point + axes @ divergence / 2)[0] > found.log_likelihood - 1e-4:
        flat = flat[:, :0]
    root = axes @ directions / np.sqrt(np.maximum(np.abs(information), LEAST_INFORMATION))
    converged = found.converged and not (information < -1e-4).any()
    divergent = _divergent(coordinates, flat, divergence)
    return Solution(
        coordinates,
        objective,
        start,
        point,
        found.log_likelihood,
        converged,
        root,
        axes @ divergence,
        divergent,
    )


def _search(
    objective: Objective, start: Floats, axes: Floats, tolerance: float, max_step: float = MAX_STEP
) -> tuple[Floats, OptimizeResult[Floats]]:
    """From a start along the columns of `axes`, in terms of which the result is."""

    def along(steps: Floats) -> tuple[float, Callable[[], Derivatives]]:
        value, derivatives = objective(start + axes @ steps)
        return value, partial(in_directions, derivatives, axes)

    size = axes.shape[1]
    found = maximize(along, np.zeros(size), Bounds.none(size, max_step), tolerance, SHORT_STEPS)
    if not found.converged:  # as where nearly equal rows are separated, which takes a huge coefficient
        found = maximize(along, found.values, Bounds.none(size), tolerance)
    return start + axes @ found.values, found


def _divergent(coordinates: Coordinates, flat: Floats, divergence: Floats) -> dict[int, float]:
    """The parameters that move along the flat directions, with the way that the search took them."""
    if not flat.size:
        return {}
    moves = coordinates.to_parameters @ coordinates.axes
    moves = np.nan_to_num(moves / row_norms(moves)[:, None])
    moves[coordinates.aliased] = 0.0
    signs = np.sign(moves @ divergence) * (np.abs(moves @ divergence) > 1e-2)
    return {int(index): float(signs[index]) for index in np.flatnonzero(row_norms(moves @ flat) > 1e-5)}
