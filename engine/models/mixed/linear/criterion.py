"""The profiled deviance of a linear mixed model, and its derivatives, from the cross products.

The responses have the covariance σ²V, where V = I + ZΣZ'. Σ is one block-diagonal matrix over the effects of
all terms, and derivatives are with respect to it, so that they hold where it is singular too. V₁ is V with
the first factor alone.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from engine.arrays import Floats
from engine.lazy import lazy
from engine.models.mixed.design import RandomColumns
from engine.models.mixed.linear.products import (
    Factor,
    Products,
    Rest,
    block_diagonal,
    effects_of,
)
from engine.numerics.symmetric import SymmetricStack, chunks, flat, invert
from engine.progress import checkpoint

PASSES = 3  # very precise groups magnify the rounding of an inverse, and iterative refinement undoes that
FLOOR = 1e-10  # of a variance in Z₂, beside that of a group's mean, since the gradient divides by it


def _times(stack: Floats, columns: Floats) -> Floats:
    """A block-diagonal matrix times columns."""
    return flat(stack @ columns.reshape(*stack.shape[:2], -1))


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
        self.gram = products.within + flat(products.between).T @ flat(weighted)  # C'V⁻¹C
        self.moments = []  # Z'V⁻¹C, as levels by effects by columns
        if rest := products.rest:
            moments = rest.data + rest.between.T @ flat(weighted)
            modes, left = self._solve_rest(rest, moments)
            self.gram -= moments.T @ modes
            weighted -= self._linked(rest, modes).reshape(weighted.shape)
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

    def _linked(self, rest: Rest, columns: Floats) -> Floats:
        return _times(self.weights, rest.between @ columns)

    def _solve_rest(self, rest: Rest, moments: Floats) -> tuple[Floats, Floats]:
        """Z₂'s modes for each column of C, and what they leave of its moments Z₂'V₁⁻¹C."""
        roots = [self._floored_root(factor) for factor in rest.factors]
        self._root = root = rest.repeated(roots)
        inverse, log_determinant = self._invert_rest(rest)
        self.log_determinant += log_determinant
        solved, left = np.zeros_like(moments), moments
        across, root_across = rest.between.T, root.T
        for _ in range(PASSES):
            step = inverse.times(root_across @ left - solved)
            solved, moved = solved + step, root @ step
            left = left - rest.within_times(moved) - across @ self._linked(rest, moved)
        self._rest_traces, self._rest_blocks = [], []  # Λ'Z₂'V⁻¹Z₂Λ is I less the inverse
        for factor, own in zip(rest.factors, roots, strict=True):
            blocks, undo = inverse.blocks(factor.places), np.linalg.inv(own)
            self._rest_traces.append(undo.T @ (np.eye(len(own)) - blocks).sum(axis=0) @ undo)
            self._rest_blocks.append(own @ blocks @ own.T)
        self._keep(rest, inverse)
        return root @ solved, left

    def _invert_rest(self, rest: Rest) -> tuple[SymmetricStack, float]:
        """The inverse and log determinant of I + Λ'SΛ, for Σ = ΛΛ' and S = Z₂'V₁⁻¹Z₂."""
        rest.drop_large()
        system, weights = SymmetricStack(rest.n_sets, rest.parts), block_diagonal(self.weights)
        for part, panel in system.panels:
            checkpoint()
            rows = system.rows(part)
            for chunk in chunks(len(rows), rest.size):
                flat(panel)[chunk] = rest.schur_rows(rows[chunk], weights)[:, : part.stop]
        system.transform(self._root.T)
        for part, panel in system.panels:
            np.einsum("ijj->ij", panel[:, :, part])[:] += 1
        return system, system.invert()

    def _keep(self, rest: Rest, inverse: SymmetricStack) -> SymmetricStack:
        inverse.transform(self._root)
        rest.variances[self] = inverse
        return inverse

    @np.errstate(all="ignore")
    def rest_variance(self, rest: Rest) -> SymmetricStack:
        """Of Z₂'s effects, given y and β. A large one is found again if another solution has come since."""
        return rest.variances.get(self) or self._keep(rest, self._invert_rest(rest)[0])

    def _floored_root(self, factor: Factor) -> Floats:
        variances, axes = np.linalg.eigh(self.covariance_of(factor))
        return axes * np.sqrt(variances.clip(FLOOR * len(factor.places) / self.products.n))

    @lazy
    def _first_information(self) -> Floats:
        """The diagonal blocks of Z₁'V⁻¹Z₁."""
        weights = self.weights
        if rest := self.products.rest:
            variance, linked, width = self.rest_variance(rest), np.zeros_like(weights), weights.shape[1]
            for index, (part, _) in enumerate(variance.panels):
                checkpoint()
                columns = flat(variance.columns(index))
                shape = -1, width, columns.shape[1]
                for levels in chunks(len(weights), width * columns.shape[1]):
                    links = rest.between[levels.start * width : levels.stop * width]
                    right = rest.folded(links)[:, part].toarray()
                    linked[levels] += (links @ columns).reshape(shape) @ right.reshape(shape).mT
            weights = weights - weights @ linked @ weights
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
            spread = [(flat(each) @ self.fixed_variance).reshape(each.shape) for each in fixed]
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
        across = sum(flat(w).T @ flat(moments) for w, moments in zip(working, self.moments, strict=True))
        between, gram = flat(self.products.roots @ working[0]), 0.0
        if rest := self.products.rest:
            others = np.zeros((len(rest.data), between.shape[1]))
            for factor, part in zip(rest.factors, working[1:], strict=True):
                others[factor.places] = part
            between += rest.between @ others
            within = rest.within_times(others)
            moments = within + rest.between.T @ _times(self.weights, between)
            gram = others.T @ within - moments.T @ self.rest_variance(rest).times(moments)
        fixed, residual = np.asarray(across)[:, :-1], across @ np.append(-self.coefficients, 1)
        gram = gram + between.T @ _times(self.weights, between) - fixed @ self.fixed_variance @ fixed.T
        return gram, residual

    def information_losses(self, directions: Floats) -> Floats:
        """Minus the derivative of X'V⁻¹X along each direction."""
        losses = np.zeros((len(directions), *self.fixed_variance.shape))
        for moments, changes in zip(self.moments, self._along(directions), strict=True):
            fixed = moments[:, :, :-1]
            for loss, change in zip(losses, changes, strict=True):
                loss += flat(fixed).T @ flat(change @ fixed)
        return losses

    @lazy
    def modes(self) -> list[Floats]:
        return [u @ self.covariance_of(factor) for u, factor in zip(self.scores, self.factors, strict=True)]

    def conditional_variances(self) -> list[Floats]:
        """Of each level's effects given y and β, over σ²."""
        own = self.covariance_of(self.products.first)
        others = self._rest_blocks if self.products.rest else []
        return [own - own @ self._first_information @ own, *others]

    def conditional_variance(self, designs: list[sparse.csr_array]) -> Floats:
        """The same of z'b, for rows z that are given by factor."""
        first, *others = designs
        own, roots = self.covariance_of(self.products.first), self.products.roots
        spread = roots @ own
        variance = (first @ block_diagonal(own - spread.mT @ self.weights @ spread) * first).sum(axis=1)
        if rest := self.products.rest:
            left = (
                sum(others[1:], others[0]) - first @ block_diagonal(spread.mT @ self.weights) @ rest.between
            )
            of_rest = self.rest_variance(rest)
            for index, (part, _) in enumerate(of_rest.panels):
                columns, right = of_rest.columns(index), left[:, of_rest.rows(part)]
                inverse = block_diagonal(columns) if len(columns) > 1 else columns[0]
                for rows in chunks(len(variance), columns.shape[2]):
                    checkpoint()
                    variance[rows] += (left[rows] @ inverse * right[rows]).sum(axis=1)
        return variance


def by_term(solution: Solution, random: Sequence[RandomColumns], by_factor: Sequence[Floats]) -> list[Floats]:
    """Each term's part of its factor's array, whose axes after the first are of effects."""
    return [
        values[:, mine] if values.ndim == 2 else values[:, mine][:, :, mine]
        for own in effects_of(random)
        for factor, values in zip(solution.factors, by_factor, strict=True)
        if (mine := np.isin(factor.effects, own)).any()
    ]
