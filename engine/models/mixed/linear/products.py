"""The one pass over the rows of a linear mixed model, after which its criterion needs only cross products.

C is [X y]. Z₁ is the random design of the factor with the most effects, and Z₂ that of all other factors.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from engine.arrays import Floats, Integers
from engine.models.mixed.design import RandomColumns
from engine.numerics.symmetric import SymmetricStack
from engine.problems import Refusal
from engine.progress import checkpoint

MOST_LINKED = 5_000  # effects that are factored densely together
MOST_CELLS = 100_000_000  # of Z'C
CHUNK_CELLS = 2**18
PANEL_ROWS = 64  # of a set that is large enough to be stored as half


@dataclass(frozen=True, eq=False)
class Factor:
    """The random terms that have the same groups."""

    effects: Integers  # its places among the effects of all terms
    places: Integers  # levels by effects: its columns in Z₁ or Z₂


@dataclass(frozen=True, eq=False)
class Rest:
    """Z₂, in sets of equal size that no level of the first factor links, so that its products are stacks.

    Each outer level of nested factors is a set. Crossed factors make a single one.
    """

    factors: Sequence[Factor]
    n_sets: int
    parts: Sequence[slice]  # of a set, for the panels of its dense matrix
    between: sparse.csr_array  # R⁻ᵀ Z₁'Z₂
    gram: sparse.csr_array  # Z₂'Z₂
    within: bool  # whether `gram` is within the first factor's groups, which would fill a crossed one
    data: Floats  # Z₂'C, within those groups
    # Each solution's dense matrix; of large ones, only the latest.
    variances: WeakKeyDictionary[object, SymmetricStack] = field(default_factory=WeakKeyDictionary)

    @property
    def size(self) -> int:
        return len(self.data) // self.n_sets

    def drop_large(self) -> None:
        if len(self.parts) > 1:
            self.variances.clear()

    def folded(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """With columns counted within their set, for a matrix whose rows each touch only one."""
        if self.n_sets == 1:
            return matrix
        return sparse.csr_array(
            (matrix.data, matrix.indices % self.size, matrix.indptr), (matrix.shape[0], self.size)
        )

    def within_times(self, columns: Floats) -> Floats:
        """Z₂'Z₂ within the first factor's groups, times columns."""
        return self.gram @ columns - (0.0 if self.within else self.between.T @ (self.between @ columns))

    def schur_rows(self, rows: Integers, weights: sparse.csr_array) -> Floats:
        """Of Z₂'V₁⁻¹Z₂, folded, for these weights of the groups' summaries."""
        whole = len(rows) == len(self.data)
        across, gram = (self.between, self.gram) if whole else (self.between[:, rows], self.gram[rows])
        across, result = across.T.tocsr(), self.folded(gram).toarray()
        if not self.within:
            result -= self.folded(across @ self.between).toarray()
        result += self.folded(across @ weights @ self.between).toarray()
        return result

    def repeated(self, blocks: Sequence[Floats]) -> sparse.csr_array:
        """The matrix that has each factor's block on its diagonal, once for each level."""
        size, width = len(self.data), max(map(len, blocks))
        values, places = np.zeros((size, width)), np.zeros((size, width), np.intp)
        for factor, block in zip(self.factors, blocks, strict=True):
            values[factor.places, : len(block)] = block
            places[factor.places, : len(block)] = factor.places[:, None]
        return by_row(values, places, size)


@dataclass(frozen=True, eq=False)
class Products:
    """Split between and within the first factor's groups, so that a large variance loses no digits."""

    n: int
    blocks: Sequence[Integers]  # the sets of effects that may be correlated
    n_levels: Integers  # for each effect
    first: Factor
    roots: Floats  # for each group, R with R'R = Z₁'Z₁
    between: Floats  # for each group, R⁻ᵀ Z₁'C
    within: Floats  # what that leaves of C'C
    rest: Rest | None

    @property
    def small(self) -> bool:
        """Whether the criterion takes no more than a millisecond or two."""
        dense = self.rest.n_sets * self.rest.size**3 if self.rest else 0
        return self.between.size + (dense + len(self.within) ** 3) / 100 < 40_000

    def width_of(self, factor: Factor) -> int:
        """Of Z₁ or Z₂, whichever has this factor."""
        return len(self.rest.data) if self.rest and factor is not self.first else factor.places.size

    def combined(self, mixing: Floats) -> "Products":
        """With C @ mixing in place of C."""
        rest = self.rest and replace(self.rest, data=self.rest.data @ mixing)
        return replace(self, between=self.between @ mixing, within=mixing.T @ self.within @ mixing, rest=rest)


def effects_of(random: Sequence[RandomColumns]) -> list[Integers]:
    """Each term's places among the effects of all."""
    ends = np.cumsum([len(term.names) for term in random])
    return np.split(np.arange(ends[-1]), ends[:-1])


def block_diagonal(stack: Floats) -> sparse.csr_array:
    starts = np.arange(len(stack) + 1, dtype=np.int32)  # SciPy keeps the type of indices in its products
    return sparse.bsr_array((stack, starts[:-1], starts)).tocsr()


def by_row(values: Floats, places: Integers, width: int) -> sparse.csr_array:
    """The matrix whose rows have these values in these places."""
    starts = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    return sparse.csr_array((values.ravel(), places.ravel().astype(np.int32), starts), (len(values), width))


def cross_products(
    random: Sequence[RandomColumns], data: Callable[[slice], Floats], width: int, weights: Floats | None
) -> Products:
    """`data` gives some rows of C, which has `width` columns."""
    effects, n = effects_of(random), len(random[0].groups.codes)
    n_levels = np.concatenate([np.full(len(term.names), len(term.groups)) for term in random])
    if n_levels.sum() * width > MOST_CELLS:
        raise Refusal(
            f"The model has {n_levels.sum():,} random effects and {width - 1:,} fixed ones. "
            f"Their product can be at most {MOST_CELLS:,}."
        )
    members: dict[tuple[str, ...], list[int]] = {}
    for index, term in enumerate(random):
        members.setdefault(term.groups.columns, []).append(index)
    groupings = [(random[m[0]].groups, np.concatenate([effects[i] for i in m])) for m in members.values()]
    (groups, own), *others = sorted(groupings, key=lambda pair: -len(pair[0]) * len(pair[1]))
    first = Factor(own, np.arange(len(groups) * len(own)).reshape(len(groups), -1))
    rooted = None if weights is None else np.sqrt(weights)
    columns = [column if rooted is None else column * rooted for term in random for column in term.columns()]

    def weighted(rows: slice) -> Floats:
        return data(rows) if rooted is None else data(rows) * rooted[rows, None]

    def design(factor: Factor, codes: Integers, size: int, rows: slice) -> sparse.csr_array:
        values = np.column_stack([columns[effect][rows] for effect in factor.effects])
        return by_row(values, factor.places.take(codes[rows], axis=0), size)

    factors, shape = _lay_out_rest(groups.codes, [(other.codes, own) for other, own in others])
    size = shape[0] * shape[1]
    grams, moments = np.zeros((first.places.size, len(own))), np.zeros((first.places.size, width))
    total, rest_moments = np.zeros((width, width)), np.zeros((size, width))
    links, rest_gram = sparse.csr_array((first.places.size, size)), sparse.csr_array((size, size))
    step = max(CHUNK_CELLS // (width + len(n_levels)), len(groups))
    for rows in (slice(start, min(start + step, n)) for start in range(0, n, step)):
        checkpoint()
        z, c = design(first, groups.codes, first.places.size, rows), weighted(rows)
        grams += z.T @ z.data.reshape(-1, len(own))
        moments += z.T @ c
        total += c.T @ c
        if factors:
            parts = [
                design(f, other.codes, size, rows) for f, (other, _) in zip(factors, others, strict=True)
            ]
            z2 = sum(parts[1:], parts[0])
            links, rest_gram, rest_moments = links + z.T @ z2, rest_gram + z2.T @ z2, rest_moments + z2.T @ c
    roots, whitening = _semidefinite_roots(grams.reshape(len(groups), len(own), -1))
    between = whitening @ moments.reshape(len(groups), len(own), -1)
    flat, rest = between.reshape(-1, width), None
    if factors:
        links = block_diagonal(whitening) @ links
        rest = _rest(factors, shape, links, rest_gram.tocsr(), rest_moments - links.T @ flat)
    blocks = [own[block] for term, own in zip(random, effects, strict=True) for block in term.blocks]
    return Products(n, blocks, n_levels, first, roots, between, total - flat.T @ flat, rest)


def _rest(
    factors: Sequence[Factor],
    shape: tuple[int, int],
    between: sparse.csr_array,
    gram: sparse.csr_array,
    data: Floats,
) -> Rest:
    n_sets, size = shape
    # The most cells that taking out the first factor can fill.
    filled = min(np.square(np.diff(between.indptr), dtype=float).sum(), n_sets * size**2)
    within = bool(filled <= max(CHUNK_CELLS, 4 * between.nnz))
    if within:
        gram = (gram - between.T @ between).tocsr()
    # A panel keeps the effects of each level together.
    starts = np.setdiff1d(np.arange(size), np.concatenate([f.places[:, 1:].ravel() % size for f in factors]))
    step = PANEL_ROWS * max(size // (24 * PANEL_ROWS), 1) if size**2 > CHUNK_CELLS else size
    edges = starts[np.unique(starts // step, return_index=True)[1]]
    parts = [slice(*ends) for ends in pairwise([*edges.tolist(), size])]
    return Rest(factors, n_sets, parts, between, gram, within, data)


def _semidefinite_roots(grams: Floats) -> tuple[Floats, Floats]:
    """Cholesky's R and R⁻ᵀ for a stack, with a row of zeros for an effect that its group cannot show."""
    size = grams.shape[1]
    work = np.concatenate([grams, np.broadcast_to(np.eye(size), grams.shape)], axis=2)
    for j in range(size):
        pivots = work[:, j, j]
        work[:, j] /= np.sqrt(np.where(pivots > 1e-13 * grams[:, j, j], pivots, np.inf))[:, None]
        work[:, j + 1 :] -= work[:, j, j + 1 : size, None] * work[:, j, None]
    return np.triu(work[:, :, :size]), work[:, :, size:]


def _lay_out_rest(
    first: Integers, others: Sequence[tuple[Integers, Integers]]
) -> tuple[list[Factor], tuple[int, int]]:
    """From each factor's codes and effects: their columns in Z₂, and the number and size of its sets."""
    if not others:
        return [], (0, 0)
    counts = [int(codes.max()) + 1 for codes, _ in others]
    starts = np.cumsum([first.max() + 1, *counts], dtype=np.int32)
    ends = np.concatenate([codes + start for (codes, _), start in zip(others, starts, strict=False)])
    graph = sparse.coo_array(
        (np.ones(len(ends), bool), (np.tile(first, len(others)), ends)), [starts[-1]] * 2
    )
    levels = np.split(connected_components(graph, directed=False)[1], starts[:-1])[1:]
    sets = np.concatenate([np.repeat(each, len(own)) for each, (_, own) in zip(levels, others, strict=True)])
    sizes = np.bincount(sets)
    order = np.argsort(-sizes[sets] * len(sizes) + sets, kind="stable")  # the largest set first
    bins, size = _packed(np.sort(sizes)[::-1]), int(sizes.max())
    if size > MOST_LINKED or (bins[-1] // size + 1) * size**2 > 2 * MOST_LINKED**2:
        raise Refusal(
            f"Besides those of the largest factor, {size:,} random effects are linked by shared rows. "
            f"The limit is {MOST_LINKED:,}, or fewer for several such sets. Remove a random term."
        )
    places = np.empty(len(sets), np.intp)
    places[order] = bins
    parts = np.split(
        places, np.cumsum([n * len(own) for n, (_, own) in zip(counts, others, strict=True)])[:-1]
    )
    factors = [Factor(own, part.reshape(-1, len(own))) for part, (_, own) in zip(parts, others, strict=True)]
    return factors, (int(bins[-1]) // size + 1, size)


def _packed(sizes: Integers) -> Integers:
    """Places for the members of sets of falling size, in bins as large as the first, with no set split."""
    starts, end, room = [], 0, int(sizes[0])
    for size in sizes.tolist():
        if end % room + size > room:
            end += -end % room
        starts.append(end)
        end += size
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
