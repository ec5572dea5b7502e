"""Which parameters the data determine, and their covariance."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.curves.problem import CurveData, CurveProblem
from engine.numerics.linearized import Linearized

RANK_TOLERANCE = 2e-11  # for the singular values of the Jacobian, its columns scaled to length one


@dataclass(frozen=True, eq=False)
class Identifiability:
    root: Floats  # parameters by rank; the covariance of whatever is determined is scale * root @ root.T
    insensitive: Mask  # free parameters that no longer move the curve
    confounded: Mask  # free parameters that others can stand in for
    weakest: float  # the smallest singular value that was kept

    @property
    def complete(self) -> bool:
        return not (self.insensitive | self.confounded).any()


def identify(problem: CurveProblem, point: Linearized) -> Identifiability:
    insensitive = _insensitive(problem, point)
    active = problem.free & ~insensitive
    norms, accuracy = point.norms[active], problem.function.accuracy
    _, singular, axes = np.linalg.svd(point.factor[:, active] / norms)
    rank = int(np.count_nonzero(singular > max(RANK_TOLERANCE, 100 * accuracy)))
    root = np.zeros((len(active), rank))
    with np.errstate(over="ignore"):
        root[active] = axes[:rank].T / singular[:rank] / norms[:, None]
    boundless = np.isinf(root).any(axis=1)
    insensitive, root[boundless] = insensitive | boundless, 0.0
    confounded = np.zeros(len(active), bool)
    confounded[active] = np.linalg.norm(axes[rank:], axis=0) > max(1e-6, 1e5 * accuracy)
    if confounded.any():
        confounded |= exact_trade_offs(problem, values=point.values, near=confounded) & ~insensitive
    return Identifiability(root, insensitive, confounded, float(singular[rank - 1]) if rank else 1.0)


@np.errstate(all="ignore")
def exact_trade_offs(problem: CurveProblem, values: Floats, near: Mask) -> Mask:
    """The parameters that trade off with those `near` by the form of the equation, whatever the rows.

    They are found at arbitrary moderate values. At the solution's own, rounding can hide one of them, and
    a parameter that has run off towards infinity only seems to be one.
    """
    random, none = np.random.default_rng(0), np.zeros(len(values), bool)
    if problem.function.accuracy:  # arbitrary values would mean nothing to a system
        return near
    size = 8 * problem.slots.shape[1]
    groups = tuple(
        CurveData({name: random.uniform(0.2, 3, size) for name in rows.columns}, np.zeros(size))
        for rows in problem.groups
    )
    generic = np.where(problem.free, random.uniform(0.4, 1.6, len(values)), values)
    point = replace(problem, groups=groups, family=None).linearize(generic)
    if not np.isfinite(point.deviance) or not point.norms[problem.free].all():
        return none
    _, singular, axes = np.linalg.svd(point.factor[:, problem.free] / point.norms[problem.free])
    null = np.zeros((len(axes), len(values)))
    null[:, problem.free] = axes
    null = null[np.count_nonzero(singular > 1e-14) :]
    return np.asarray((np.abs(null.T @ null[:, near]) > 1e-6).any(axis=1))


def _insensitive(problem: CurveProblem, point: Linearized) -> Mask:
    """Parameters with no effect, such as the width of a step that falls between two rows.

    A tiny derivative does not tell, since the value may just be near zero. So such a parameter is moved by
    what should change the curve a little, and is insensitive if the curve does not change as promised.
    """
    effects = point.norms * np.abs(point.values)
    insensitive = problem.free & ~((point.norms > 1e-150) | (effects > 1e-150))
    size = max(float(effects[problem.linear].max(initial=0)), np.sqrt(point.rss))
    if not problem.linear.any():
        size = max(size, float(effects.max()))
    for index in np.flatnonzero(problem.free & ~insensitive & ~problem.linear & (effects < 1e-7 * size)):
        insensitive[index] = not responds(problem, point, int(index), 1e-5 * size / point.norms[index])
    return insensitive


def responds(problem: CurveProblem, point: Linearized, index: int, step: float) -> bool:
    """Whether a step in one parameter moves the curve about as far as the derivative promises."""
    values = point.values.copy()
    values[index] += step
    with np.errstate(all="ignore"):
        return bool(0.75 < problem.distance(point.values, values) / abs(step * point.norms[index]) < 1.33)
