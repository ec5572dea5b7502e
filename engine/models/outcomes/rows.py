"""A log-likelihood that is a sum over rows, with its derivatives in the working coordinates.

A family gives each row's term as a function of a few arguments: the linear predictors, and then the further
parameters. The chain rule is applied here, a block of rows at a time.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.design.block import Block, Coded
from engine.models.outcomes.coordinates import Coordinates
from engine.numerics.blocks import fill_blocks, sum_blocks
from engine.numerics.maximize import Derivatives

Rows = slice | Integers  # places in the sample


@dataclass(frozen=True, eq=False)
class RowTerms:
    """Arrays with an entry for each row."""

    log_likelihood: Floats
    first: Sequence[Floats]  # derivatives, by argument
    second: Mapping[tuple[int, int], Floats]  # each pair of arguments once; a pair that is left out is zero


@dataclass(frozen=True, eq=False)
class _Argument:
    block: Block
    columns: Integers  # of the block
    places: Integers  # their working coordinates

    def times(self, coordinates: Floats) -> Floats:
        """For a point, or for each row of a matrix."""
        padded = np.zeros((*coordinates.shape[:-1], self.block.width))
        padded[..., self.columns] = coordinates[..., self.places]
        return self.block.times(padded)


@dataclass(frozen=True, eq=False)
class RowLikelihood:
    coordinates: Coordinates
    terms: Callable[[Rows, Sequence[Floats]], RowTerms]  # of these rows, given the arguments' values in them
    # In place of an argument for each further parameter, arguments that give each row one of them by its
    # index. The index after the last gives zero.
    picks: Sequence[Integers] = ()

    def __call__(self, point: Floats) -> tuple[float, Callable[[], Derivatives]]:
        """As an objective. Newton's steps are seldom rejected, so one pass gives the derivatives too."""
        size = len(point)

        def sums(rows: slice) -> Floats:
            arguments, terms = self._at(rows, point)
            packed = np.zeros((size + 1, size + 1))
            packed[size, size] = terms.log_likelihood.sum()
            for each, first in zip(arguments, terms.first, strict=True):
                packed[size, each.places] += each.block.transposed_times(first)[each.columns]
            for (j, k), second in terms.second.items():
                one, other = arguments[j], arguments[k]
                part = one.block.cross(other.block, second)[one.columns][:, other.columns]
                packed[one.places[:, None], other.places] += part / 2 if j == k else part
            return packed

        total = sum_blocks(sums, self._n, self._row_size)
        half = total[:size, :size]
        value = float(total[size, size]) if np.isfinite(total).all() else -np.inf
        return value, lambda: (total[size, :size], half + half.T)

    def arguments(self, point: Floats, rows: Rows | None = None) -> list[Floats]:
        """Their values in these rows, or in all. Predictors include their offsets."""
        rows = slice(0, self._n) if rows is None else rows
        return self._values(list(self._arguments(rows)), rows, point)

    @np.errstate(all="ignore")
    def scores(self, point: Floats, root: Floats, rows: Rows) -> Floats:
        """Each row's gradient times the root of the covariance: rows by rank."""
        arguments, terms = self._at(rows, point)
        pairs = zip(arguments, terms.first, strict=True)
        return reduce(np.add, (each.times(root.T) * first for each, first in pairs)).T

    @np.errstate(all="ignore")
    def leverage(self, point: Floats, root: Floats) -> Floats:
        """Each row's share of the information: the trace of its own times the covariance."""

        def traces(rows: slice) -> Floats:
            arguments, terms = self._at(rows, point)
            moves = [each.times(root.T) for each in arguments]
            parts = [
                (1 + (j != k)) * second * np.einsum("ij,ij->j", moves[j], moves[k])
                for (j, k), second in terms.second.items()
            ]
            return -np.sum(parts, axis=0)

        return fill_blocks(traces, self._n, self._row_size * root.shape[1])

    @property
    def _n(self) -> int:
        return self.coordinates.predictors[0].design.sample.n

    @property
    def _row_size(self) -> int:
        predictors = self.coordinates.predictors
        return predictors[0].design.conditioned.basis.row_size + (len(predictors) + 4) ** 2

    def _at(self, rows: Rows, point: Floats) -> tuple[list[_Argument], RowTerms]:
        arguments = list(self._arguments(rows))
        return arguments, self.terms(rows, self._values(arguments, rows, point))

    def _values(self, arguments: list[_Argument], rows: Rows, point: Floats) -> list[Floats]:
        values = [each.times(point) for each in arguments]
        for value, predictor in zip(values, self.coordinates.predictors, strict=False):
            if predictor.design.offset is not None:
                value += predictor.design.offset[rows]
        return values

    def _arguments(self, rows: Rows) -> Iterator[_Argument]:
        *places, further = self.coordinates.places
        n = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        blocks: dict[int, Block] = {}  # predictors can share a design
        for predictor, own in zip(self.coordinates.predictors, places, strict=True):
            basis = predictor.design.conditioned.basis
            if id(basis) not in blocks:
                blocks[id(basis)] = (
                    basis.block(rows) if isinstance(rows, slice) else basis.of_rows(rows).block(slice(0, n))
                )
            yield _Argument(blocks[id(basis)], predictor.columns, own)
        columns = np.arange(len(further))
        for pick in self.picks:
            coded = Coded(columns, pick[rows], None)
            yield _Argument(Block(np.empty((0, n)), columns[:0], (coded,), len(further)), columns, further)
        for index in () if self.picks else columns:
            yield _Argument(Block(np.ones((1, n)), columns[:1], (), 1), columns[:1], further[[index]])
