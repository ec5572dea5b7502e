"""The likelihood of one random intercept, by adaptive Gauss-Hermite quadrature.

The nodes of each group are centred on its conditional mode, and scaled by the curvature there. The same
nodes give the score, as the conditional mean of the rows' score, and the observed information, by Louis's
identity. The parameters are the coefficients, the SD, and perhaps log(theta). The likelihood is even in the
SD, so that zero is an ordinary maximum and needs no bound.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import roots_hermitenorm

from engine.arrays import Floats, Integers
from engine.models.mixed.generalized.conditional import Conditional
from engine.numerics.blocks import sum_blocks
from engine.numerics.maximize import Derivatives

MAX_STEPS = 100


class Quadrature:
    def __init__(self, conditional: Conditional, columns: Floats, codes: Integers) -> None:
        """`columns` maps the coefficients to those of the GLM's basis. Every group has rows."""
        self._conditional = replace(
            conditional, glm=conditional.glm.of_rows(np.argsort(codes, kind="stable"))
        )
        self._columns, self._unit = columns, conditional.unit
        self._starts = np.append(0, np.cumsum(np.bincount(codes)))
        self._modes = np.zeros(len(self._starts) - 1)  # the last ones, from which the next search starts

    def __call__(self, n_nodes: int, point: Floats) -> tuple[float, Callable[[], Derivatives]]:
        conditional, size = self._conditional.at(point), len(point)
        width = 4 * n_nodes + size
        sums = sum_blocks(partial(self._integrate, conditional, n_nodes, point), self._starts[-1], width)
        gradient, hessian = sums[1 : size + 1], sums[size + 1 :].reshape(size, size)
        if conditional.theta is not None:
            slope, curvature = conditional.gamma_terms()
            gradient[-1] += slope
            hessian[-1, -1] += curvature
        return sums[0] + conditional.constant, lambda: (gradient, hessian)

    def _integrate(self, conditional: Conditional, n_nodes: int, point: Floats, block: slice) -> Floats:
        """The value, gradient and Hessian in one vector, for the groups that start within a block of rows."""
        first, last = np.searchsorted(self._starts, [block.start, block.stop])
        if first == last:
            return np.zeros(1 + len(point) + len(point) ** 2)
        groups = _Groups(conditional, self._starts[first : last + 1])
        basis, offset, p = conditional.glm.basis, conditional.glm.offset, self._columns.shape[1]
        x = basis.block(groups.rows).times(basis.padded(self._columns.T))
        fixed, sd = (
            point[:p] @ x + (0.0 if offset is None else offset[groups.rows]),
            float(point[p]) * self._unit,
        )
        modes, widths = groups.find_modes(fixed, sd, self._modes[first:last])
        self._modes[first:last] = np.nan_to_num(modes)

        abscissas, log_weights = _rule(n_nodes)
        nodes = modes + widths * abscissas[:, None]
        eta = fixed + groups.spread(sd * nodes)
        log_density, score, information = conditional.terms(eta, groups.rows)
        logs = groups.totals(log_density) - nodes**2 / 2 + log_weights[:, None]
        shares = np.exp(logs - (peaks := logs.max(axis=0)))
        value = np.sum(peaks + np.log(widths * shares.sum(axis=0)))
        shares /= shares.sum(axis=0)

        effects, row_shares = self._unit * nodes, groups.spread(shares)
        scores = [*(groups.totals(score * column) for column in x), groups.totals(score) * effects]
        hessian = np.zeros((len(point), len(point)))  # at first the conditional mean of the rows' Hessian
        information *= row_shares
        hessian[:p, :p] = -np.dot(x * information.sum(axis=0), x.T)
        hessian[p, :p] = -np.dot(x, np.einsum("kr,kr->r", information, groups.spread(effects)))
        hessian[p, p] = -np.sum(groups.totals(information) * effects**2)
        if conditional.theta is not None:
            slope, curvature, ratio, _ = conditional.theta_terms(eta, groups.rows)
            scores.append(groups.totals(slope))
            cross = row_shares * score * ratio
            hessian[-1, :p], hessian[-1, p] = x @ cross.sum(axis=0), np.sum(groups.totals(cross) * effects)
            hessian[-1, -1] = np.sum(row_shares * curvature)
        means = np.einsum("jkg,kg->jg", scores, shares)
        deviations = ((scores - means[:, None]) * np.sqrt(shares)).reshape(len(point), -1)
        hessian = np.tril(hessian) + np.tril(hessian, -1).T + np.dot(deviations, deviations.T)
        return np.concatenate([[value], means.sum(axis=1), hessian.ravel()])


class _Groups:
    """Some groups whose rows follow one another."""

    def __init__(self, conditional: Conditional, starts: Integers) -> None:
        self.rows = slice(int(starts[0]), int(starts[-1]))
        self._conditional, self._starts, self._sizes = conditional, starts[:-1] - starts[0], np.diff(starts)

    def totals(self, of_rows: Floats) -> Floats:
        return np.add.reduceat(of_rows, self._starts, axis=-1)

    def spread(self, of_groups: Floats) -> Floats:
        return np.repeat(of_groups, self._sizes, axis=-1)

    def find_modes(self, fixed: Floats, sd: float, modes: Floats) -> tuple[Floats, Floats]:
        """Of the standardized effects, with their conditional SDs. Newton's method, halving by group."""
        best, step = np.full(len(modes), -np.inf), np.zeros(len(modes))
        longest = 3 * self._conditional.unit / (abs(sd) + 1e-100)
        for _ in range(MAX_STEPS):
            trial = modes + step
            terms = self._conditional.terms(fixed + self.spread(sd * trial), self.rows)
            log_density, score, information = map(self.totals, terms)
            value, curvature = log_density - trial**2 / 2, 1 + sd**2 * np.maximum(information, 0)
            better = value >= best - 1e-6
            modes, best = np.where(better, trial, modes), np.where(better, value, best)
            step = np.where(better, np.clip((sd * score - trial) / curvature, -longest, longest), step / 2)
            if not (step**2 * curvature > 1e-5).any():
                break
        return modes + step, curvature**-0.5


@cache
def _rule(n_nodes: int) -> tuple[Floats, Floats]:
    """Nodes and log-weights, for the integral of a function over the whole line, divided by sqrt(2 pi)."""
    abscissas, weights = roots_hermitenorm(n_nodes)
    return abscissas, np.log(weights / weights.sum()) + abscissas**2 / 2
