"""Leverage and influence in a mixed model, of rows and of subjects, with the variances held as estimated.

The fit is then a least-squares problem with one more row for each random effect, which pulls it to zero
(Hodges, 1998). That is exact for a linear model, and one step from the estimates for any other.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from engine.arrays import Floats, Integers
from engine.inference.influence import CERTAIN, Influence
from engine.lazy import lazy
from engine.models.random_effects import RandomEffects
from engine.numerics.blocks import fill_blocks
from engine.numerics.cholesky import floored_root
from engine.progress import checkpoint

MOST_INVERTED = 1000  # random effects of several terms, whose joint information is inverted whole


@dataclass(frozen=True, eq=False)
class SubjectInfluence:
    """NaN for a subject without which some parameter has no estimate."""

    cooks: Floats
    changes: Floats  # subjects by parameters: each estimate minus what it would be without the subject


class MixedInfluence(Influence):
    """Leverage counts the random effects too. Cook's distance and the changes are of the fixed effects."""

    @lazy
    def leverage(self) -> Floats:
        leverage = self._random_leverage() + self._fixed_leverage
        return np.where(leverage > CERTAIN, 1.0, leverage)

    @lazy
    def cooks(self) -> Floats:
        return (self._scores / self._rest) ** 2 * self._fixed_leverage / self._fit.estimates.rank

    @property
    def pearson_squares(self) -> float:
        """With those of the random effects, and no less than expected: those of outcomes fall short."""
        effects = self._random_design.T @ self._scores
        return self._mean.dispersion * max(
            float(self._scores @ self._scores + effects @ effects), self._fit.df_residual
        )

    def fitted_squares(self, column: Floats) -> float:
        weighted = column[:, None] * self._root_weights
        fixed, random = self._adjusted[0].T @ weighted, self._random_design @ self._on_random(weighted)
        return float(np.sum(fixed**2) + np.sum(weighted * random)) * self._mean.dispersion

    def changes(self, places: Integers) -> Floats:
        return self._in_parameters(self._adjusted[0][places] * (self._scores / self._rest)[places, None])

    def of_subjects(self, effects: RandomEffects) -> SubjectInfluence:
        """A subject takes along its rows, and the effects of the groups that are nested in it.

        Crossed effects are not estimated anew, which understates a change if the subjects are few.
        """
        columns, n_subjects = np.vstack(self._adjusted), len(effects.levels)
        scores = np.concatenate([self._scores, self._random_design.T @ self._scores])
        owners = np.concatenate([effects.codes, *(_owners(each, effects) for each in self._fit.random)])
        order = np.argsort(owners, kind="stable")
        starts = np.searchsorted(owners[order], np.arange(n_subjects + 1))
        whole, steps = columns.T @ columns, np.full((n_subjects, columns.shape[1]), np.nan)
        for subject in range(n_subjects):
            checkpoint()
            own = order[starts[subject] : starts[subject + 1]]
            sizes, axes = np.linalg.eigh(whole - columns[own].T @ columns[own])
            if (sizes > 1e-8).all():
                steps[subject] = axes @ (scores[own] @ columns[own] @ axes / sizes)
        return SubjectInfluence((steps**2).sum(axis=1) / max(steps.shape[1], 1), self._in_parameters(steps))

    def _in_parameters(self, steps: Floats) -> Floats:
        return steps @ (self._fit.estimates.root @ self._whitened[2]).T * np.sqrt(self._fit.estimates.scale)

    @lazy
    def _scores(self) -> Floats:
        """The working residuals, in their standard deviations."""
        direction = np.sign(self._mean.link.slope(self._mean.predictor, self._mean.fitted))
        return direction * self.pearson / np.sqrt(self._mean.dispersion)

    @lazy
    def _root_weights(self) -> Floats:
        return np.sqrt(self.information / self._mean.dispersion)[:, None]

    @lazy
    def _loadings(self) -> list[Floats]:
        unit = self._fit.units.predictor
        return [np.ldexp(each.loadings(), -unit) * self._root_weights for each in self._fit.random]

    @lazy
    def _places(self) -> Integers:
        """Of each row's effects, among all."""
        places, start = [], 0
        for each in self._fit.random:
            width = len(each.names)
            places.append(start + width * each.codes[:, None].astype(np.intp) + np.arange(width))
            start += each.modes.size
        return np.hstack(places)

    @lazy
    def _random_design(self) -> sparse.csr_array:
        (n, width), size = self._places.shape, sum(each.modes.size for each in self._fit.random)
        cells = np.hstack(self._loadings).ravel(), self._places.ravel(), width * np.arange(n + 1)
        return sparse.csr_array(cells, shape=(n, size))

    @lazy
    def _random_information(self) -> sparse.csr_array:
        design = self._random_design
        return sparse.csr_array(design.T @ design + sparse.eye_array(design.shape[1]))

    @lazy
    def _group_inverses(self) -> list[Floats]:
        """For each term, the inverse information of each group's effects, were the other terms known."""
        inverses = []
        for each, loadings in zip(self._fit.random, self._loadings, strict=True):
            sums = [
                [np.bincount(each.codes, a * b, len(each.levels)) for a in loadings.T] for b in loadings.T
            ]
            inverses.append(np.linalg.inv(np.transpose(sums) + np.eye(len(sums))))
        return inverses

    @property
    def _adjusted(self) -> tuple[Floats, Floats]:
        """The fixed columns less their regression on the random ones, and its coefficients."""
        return self._whitened[:2]

    @lazy
    def _whitened(self) -> tuple[Floats, Floats, Floats]:
        """Those two, and the mixing that made them orthonormal: the fit's covariance may be widened."""
        fixed = self._mean.surface.gradient(self._sample.table) * self._root_weights
        fixed *= np.sqrt(self._fit.estimates.scale)
        coefficients = self._on_random(fixed)
        fixed -= self._random_design @ coefficients
        mixing = floored_root(fixed.T @ fixed + coefficients.T @ coefficients)
        return fixed @ mixing, coefficients @ mixing, mixing

    def _on_random(self, columns: Floats) -> Floats:
        """The coefficients of these weighted columns on the random ones."""
        blocks = sparse.block_diag(list(map(_block_diagonal, self._group_inverses)), format="csr")
        coefficients: Floats = self._random_design.T @ columns
        for column in coefficients.T:  # one step of conjugate gradients is enough for a single term
            checkpoint()
            column[:] = cg(self._random_information, column, rtol=1e-10, maxiter=2000, M=blocks)[0]
        return coefficients

    @lazy
    def _fixed_leverage(self) -> Floats:
        return np.einsum("ij,ij->i", self._adjusted[0], self._adjusted[0])

    def _random_leverage(self) -> Floats:
        """Of several terms with very many groups, as if each term fitted what the others leave."""
        if len(self._fit.random) > 1 and self._random_design.shape[1] <= MOST_INVERTED:
            inverse, places = np.linalg.inv(self._random_information.toarray()), self._places
            loadings = np.hstack(self._loadings)

            def of_rows(rows: slice) -> Floats:
                return _quadratic(loadings[rows], inverse[places[rows, :, None], places[rows, None, :]])

            return fill_blocks(of_rows, len(places), places.shape[1] ** 2)
        terms = zip(self._fit.random, self._loadings, self._group_inverses, strict=True)
        return 1 - np.prod([1 - _quadratic(z, inverse[each.codes]) for each, z, inverse in terms], axis=0)

    @property
    def _sum_of_squares(self) -> float:
        return self.pearson_squares


def _quadratic(vectors: Floats, matrices: Floats) -> Floats:
    return np.einsum("ij,ijk,ik->i", vectors, matrices, vectors)


def _block_diagonal(blocks: Floats) -> sparse.bsr_array:
    return sparse.bsr_array((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1)))


def _owners(effects: RandomEffects, subjects: RandomEffects) -> Integers:
    """For each effect, the subject that has all its group's rows, or else -1."""
    owners = subjects.codes[effects.firsts].astype(np.intp)
    owners[effects.codes[owners[effects.codes] != subjects.codes]] = -1
    return np.repeat(owners, len(effects.names))
