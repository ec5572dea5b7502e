"""The profiled deviance of a linear mixed model, and its derivatives, from the cross products.

The responses have the covariance σ²V, where V = I + ZΣZ'. Σ is one block-diagonal matrix over the effects of
all terms, and derivatives are with respect to it, so that they hold where it is singular too. V₁ is V with
the first factor alone.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from engine.arrays import Floats
from engine.lazy import lazy
from engine.models.mixed.design import RandomColumns
from engine.models.mixed.linear.products import (
    Factor,
    Products,
    Rest,
    block_diagonal,
    chunks,
    effects_of,
)
from engine.progress import checkpoint

PASSES = 3  # very precise groups magnify the rounding of an inverse, and iterative refinement undoes that
FLOOR = 1e-10  # of a variance in Z₂, beside that of a group's mean, since the gradient divides by it


def invert(stack: Floats) -> tuple[Floats, float]:
    """The inverses of positive definite matrices, in their place, and the sum of their log determinants."""
    size, log_determinant = stack.shape[1], 0.0
    if size > 12 or len(stack) < 4 * size:
        for matrix in stack:
            factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
            log_determinant += np.nan if failed else 2 * np.log(factor.diagonal()).sum()
            half = lapack.dpotri(factor, overwrite_c=True)[0]
            for part in chunks(size, size):
                half[part.start :, part] += np.triu(half[part, part.start :], 1).T
            matrix.T[:] = half
        return stack, log_determinant
    for j in range(size):  # Gauss-Jordan on all at once, where LAPACK would spend its time on the calls
        pivots, column = stack[:, j, j].copy(), stack[:, :, j].copy()
        log_determinant += np.log(pivots).sum()
        stack[:, :, j], stack[:, j, j], column[:, j] = 0.0, 1.0, 0.0
        stack[:, j] /= pivots[:, None]
        stack -= column[:, :, None] * stack[:, j, None]
    return stack, log_determinant


def _flat(stack: Floats) -> Floats:
    return stack.reshape(-1, stack.shape[-1])


def _times(stack: Floats, columns: Floats) -> Floats:
    """A block-diagonal matrix times columns."""
    return _flat(stack @ columns.reshape(*stack.shape[:2], -1))


def _congruent(matrix: sparse.sparray, stack: Floats) -> Floats:
    """M S M' in the place of a stack S, for an M that keeps within its blocks."""
    for side in (stack, stack.mT):
        for columns in chunks(stack.shape[1], matrix.shape[0]):
            part = side[:, :, columns]
            part[:] = (matrix @ _flat(part)).reshape(part.shape)
    return stack


def _blocks(stack: Floats, factor: Factor) -> Floats:
    """The diagonal blocks of a factor's levels."""
    return _flat(stack)[factor.places[:, :, None], factor.places[:, None, :] % stack.shape[1]]


class Solution:
    """The mixed model equations at one Σ. Lists have an entry for each factor, the first one first."""

    @np.errstate(all="ignore")
    def __init__(self, products: Products, covariance: Floats) -> None:
        checkpoint()
        self.products, self.covariance, roots = products, covariance, products.roots
        self.factors = [products.first, *(products.rest.factors if products.rest else ())]
        spread = roots @ self.covariance_of(products.first) @ roots.mT + np.eye(roots.shape[1])
        self.weights, self.log_determinant = invert(spread)  # of the groups' summaries, `between`
        weighted = self.weights @ products.between
        self.gram = products.within + _flat(products.between).T @ _flat(weighted)  # C'V⁻¹C
        self.moments = []  # Z'V⁻¹C, as levels by effects by columns
        if rest := products.rest:
            self.links = block_diagonal(self.weights) @ rest.between
            moments = rest.data + rest.between.T @ _flat(weighted)
            modes, left = self._solve_rest(rest, moments)
            self.gram -= moments.T @ modes
            weighted -= (self.links @ modes).reshape(weighted.shape)
            self.moments = [left[factor.places] for factor in rest.factors]
        self.moments.insert(0, roots.mT @ weighted)
        (self.fixed_variance,), self.fixed_log_determinant = self._invert_fixed()
        self.coefficients = self.fixed_variance @ self.gram[:-1, -1]
        self.rss = float(self.gram[-1, -1] - self.gram[-1, :-1] @ self.coefficients)  # with the penalty
        self.scores = [each @ np.append(-self.coefficients, 1) for each in self.moments]  # Z'V⁻¹(y - Xβ)

    def _invert_fixed(self) -> tuple[Floats, float]:
        stack = self.gram[None, :-1, :-1].copy()
        return invert(stack) if stack.size else (stack, 0.0)

    def covariance_of(self, factor: Factor) -> Floats:
        return self.covariance[factor.effects][:, factor.effects]

    def _solve_rest(self, rest: Rest, moments: Floats) -> tuple[Floats, Floats]:
        """Z₂'s modes for each column of C, and what they leave of its moments Z₂'V₁⁻¹C.

        The system is I + Λ'SΛ, for Σ = ΛΛ' and S = Z₂'V₁⁻¹Z₂.
        """
        shape, schur = rest.gram.shape, rest.gram.copy()  # the one dense array, which each step overwrites
        across, links = rest.between.T.tocsr(), rest.folded(self.links)
        for rows in chunks(len(rest.data), shape[1]):
            _flat(schur)[rows] += (across[rows] @ links).toarray()
        roots = [self._floored_root(factor) for factor in rest.factors]
        root = rest.repeated(roots)
        system = _congruent(root.T, schur)
        system[:, np.arange(shape[1]), np.arange(shape[1])] += 1
        inverse, log_determinant = invert(system)
        self.log_determinant += log_determinant
        solved, left = np.zeros_like(moments), moments
        for _ in range(PASSES):
            step = _times(inverse, root.T @ left - solved)
            solved, moved = solved + step, root @ step
            left = left - _times(rest.gram, moved) - across @ (self.links @ moved)
        self._rest_traces = []  # Λ'Z₂'V⁻¹Z₂Λ is I less the inverse
        for factor, undo in zip(rest.factors, map(np.linalg.inv, roots), strict=True):
            shrunk = (np.eye(len(undo)) - _blocks(inverse, factor)).sum(axis=0)
            self._rest_traces.append(undo.T @ shrunk @ undo)
        self.rest_variance = _congruent(root, inverse)  # of Z₂'s effects, given y and β
        return root @ solved, left

    def _floored_root(self, factor: Factor) -> Floats:
        variances, axes = np.linalg.eigh(self.covariance_of(factor))
        return axes * np.sqrt(variances.clip(FLOOR * len(factor.places) / self.products.n))

    @lazy
    def _first_information(self) -> Floats:
        """The diagonal blocks of Z₁'V⁻¹Z₁."""
        rest, weights = self.products.rest, self.weights.copy()
        if rest:
            size = weights.shape[1]
            for levels in chunks(len(weights), size * rest.gram.shape[1]):
                links = self.links[levels.start * size : levels.stop * size]
                left, right = links @ _flat(self.rest_variance), rest.folded(links).toarray()
                shape = -1, size, left.shape[1]
                weights[levels] -= left.reshape(shape) @ right.reshape(shape).mT
        return self.products.roots.mT @ weights @ self.products.roots

    def _assembled(self, parts: list[Floats]) -> Floats:
        whole = np.zeros_like(self.covariance)
        for factor, part in zip(self.factors, parts, strict=True):
            whole[factor.effects[:, None], factor.effects] = part
        return whole

    def df(self, restricted: bool) -> int:
        return self.products.n - restricted * len(self.coefficients)

    def deviance(self, restricted: bool) -> float:
        """-2 log likelihood at the best β and σ; infinite where rounding has spoiled it."""
        df, determinants = self.df(restricted), self.log_determinant + restricted * self.fixed_log_determinant
        if not self.rss > 0 or np.isnan(determinants):
            return np.inf
        return float(determinants + df * (1 + np.log(2 * np.pi * self.rss / df)))

    def traces(self, restricted: bool) -> Floats:
        """The gradient of the deviance's log determinants."""
        parts = [self._first_information.sum(axis=0), *(self._rest_traces if self.products.rest else ())]
        if restricted:
            fixed = [each[:, :, :-1] for each in self.moments]
            spread = [(_flat(each) @ self.fixed_variance).reshape(each.shape) for each in fixed]
            parts = [
                t - np.tensordot(a, b, ([0, 2], [0, 2])) for t, a, b in zip(parts, fixed, spread, strict=True)
            ]
        return self._assembled(parts)

    @lazy
    def squares(self) -> Floats:
        """Minus the gradient of `rss`."""
        return self._assembled([scores.T @ scores for scores in self.scores])

    def gradient(self, restricted: bool) -> Floats:
        return self.traces(restricted) - self.squares * (self.df(restricted) / self.rss)

    def _along(self, directions: Floats) -> Iterator[Floats]:
        return (directions[:, factor.effects[:, None], factor.effects] for factor in self.factors)

    def average_information(self, directions: Floats, restricted: bool) -> Floats:
        """The mean of the observed and expected Hessians along changes of Σ (Gilmour, Thompson and Cullis).

        It needs no traces, and is close to both where there are many groups.
        """
        # Each direction D gives a working response ZDZ'V⁻¹(y - Xβ). These are its coefficients.
        working = [
            np.tensordot(u, d, (1, 2)).mT for u, d in zip(self.scores, self._along(directions), strict=True)
        ]
        gram, residual = self._projected(working)
        return (gram - np.outer(residual, residual) / self.rss) * (self.df(restricted) / self.rss)

    def added_variance(self, directions: Floats, root: Floats) -> Floats:
        """What errors of Σ along the directions add to the covariance of β (Kackar and Harville).

        It is in the coordinates of `root`, a root of the covariance for a known Σ.
        """
        fixed, added = [each[:, :, :-1] @ root for each in self.moments], np.zeros_like(root)
        for changes in zip(*self._along(directions), strict=True):
            added += self._projected([d @ x for d, x in zip(changes, fixed, strict=True)])[0]
        return added

    def _projected(self, working: list[Floats]) -> tuple[Floats, Floats]:
        """W'PW and W'Py, for REML's projection P. W is Z times `working`, which is laid out as `moments`."""
        across = sum(_flat(w).T @ _flat(moments) for w, moments in zip(working, self.moments, strict=True))
        between, gram = _flat(self.products.roots @ working[0]), 0.0
        if rest := self.products.rest:
            others = np.zeros((len(rest.data), between.shape[1]))
            for factor, part in zip(rest.factors, working[1:], strict=True):
                others[factor.places] = part
            between += rest.between @ others
            within = _times(rest.gram, others)
            moments = within + self.links.T @ between
            gram = others.T @ within - moments.T @ _times(self.rest_variance, moments)
        fixed, residual = np.asarray(across)[:, :-1], across @ np.append(-self.coefficients, 1)
        gram = gram + between.T @ _times(self.weights, between) - fixed @ self.fixed_variance @ fixed.T
        return gram, residual

    def information_losses(self, directions: Floats) -> Floats:
        """Minus the derivative of X'V⁻¹X along each direction."""
        losses = np.zeros((len(directions), *self.fixed_variance.shape))
        for moments, changes in zip(self.moments, self._along(directions), strict=True):
            fixed = moments[:, :, :-1]
            for loss, change in zip(losses, changes, strict=True):
                loss += _flat(fixed).T @ _flat(change @ fixed)
        return losses

    @lazy
    def modes(self) -> list[Floats]:
        return [u @ self.covariance_of(factor) for u, factor in zip(self.scores, self.factors, strict=True)]

    def conditional_variances(self) -> list[Floats]:
        """Of each level's effects given y and β, over σ²."""
        own = self.covariance_of(self.products.first)
        others = [_blocks(self.rest_variance, factor) for factor in self.factors[1:]]
        return [own - own @ self._first_information @ own, *others]

    def conditional_variance(self, designs: list[sparse.csr_array]) -> Floats:
        """The same of z'b, for rows z that are given by factor."""
        first, *others = designs
        own, roots = self.covariance_of(self.products.first), self.products.roots
        spread = roots @ own
        variance = (first @ block_diagonal(own - spread.mT @ self.weights @ spread) * first).sum(axis=1)
        if others:
            left = sum(others[1:], others[0]) - first @ block_diagonal(spread.mT) @ self.links
            inverse = (
                block_diagonal(self.rest_variance) if len(self.rest_variance) > 1 else self.rest_variance[0]
            )
            for rows in chunks(len(variance), self.rest_variance.shape[1]):
                checkpoint()
                part = left[rows]
                variance[rows] += (part @ inverse * part).sum(axis=1)
        return variance


def by_term(solution: Solution, random: Sequence[RandomColumns], by_factor: Sequence[Floats]) -> list[Floats]:
    """Each term's part of its factor's array, whose axes after the first are of effects."""
    return [
        values[:, mine] if values.ndim == 2 else values[:, mine][:, :, mine]
        for own in effects_of(random)
        for factor, values in zip(solution.factors, by_factor, strict=True)
        if (mine := np.isin(factor.effects, own)).any()
    ]
