"""The parameters of a likelihood with several linear predictors, and the coordinates that are searched.

The working coordinates are the coefficients of each predictor's basis in turn, and then the further
parameters, a positive one by its logarithm. The user's parameters come in the same order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.design.design import Design


@dataclass(frozen=True, eq=False)
class Predictor:
    design: Design
    title: str = ""  # goes before the names of its coefficients, as in "Zeros: age"
    # False where thresholds or a baseline take the intercept's place. The design must have one all the same.
    constant: bool = True
    unit: float = 1.0  # a change in it that matters: 1 on a log or logit scale, else about sigma

    @property
    def first(self) -> int:
        """The first of the design's columns that has a parameter."""
        return int(not self.constant)

    @property
    def columns(self) -> Integers:
        """Of the basis's blocks, those that have a working coordinate."""
        return self.design.conditioned.basis.working[self.first :]

    @cached_property
    def reported(self) -> Design:
        """The design as a fit shows it, with one column for each parameter."""
        design = self.design
        if self.constant:
            return design
        return replace(
            design,
            layout=replace(design.layout, regressors=design.layout.regressors[1:]),
            centring=replace(design.centring, to_raw=design.centring.to_raw[1:]),
            aliased={column - 1: zero for column, zero in design.aliased.items()},
        )

    @property
    def names(self) -> list[str]:
        return [f"{self.title}: {name}" if self.title else name for name in self.reported.layout.names]

    @cached_property
    def to_raw(self) -> Floats:
        """From its coordinates to all the design's raw coefficients, in the user's units."""
        design = self.design
        exponents = design.units.predictor - design.conditioned.basis.matrix.column_exponents
        return np.ldexp(design.to_raw[:, self.first :], exponents[:, None])


@dataclass(frozen=True)
class Further:
    """A parameter that is no coefficient."""

    name: str
    positive: bool = False
    threshold: bool = False  # it is set against the first predictor, and takes the place of its intercept


@dataclass(frozen=True, eq=False)
class Coordinates:
    predictors: Sequence[Predictor]
    further: Sequence[Further] = ()

    @cached_property
    def places(self) -> list[Integers]:
        """The coordinates of each predictor, and last those of the further parameters."""
        sizes = [*(len(each.columns) for each in self.predictors), len(self.further)]
        return np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])

    @property
    def size(self) -> int:
        return sum(map(len, self.places))

    @cached_property
    def names(self) -> tuple[str, ...]:
        coefficients = (name for each in self.predictors for name in each.names)
        return (*coefficients, *(each.name for each in self.further))

    @cached_property
    def starts(self) -> list[int]:
        """The index of each predictor's first parameter, and last that of the first further one."""
        return np.cumsum([0, *(len(each.names) for each in self.predictors)]).tolist()

    @cached_property
    def positive(self) -> list[int]:
        return [self.starts[-1] + index for index, each in enumerate(self.further) if each.positive]

    @cached_property
    def aliased(self) -> list[int]:
        pairs = zip(self.starts, self.predictors, strict=False)
        return [start + column for start, each in pairs for column in each.reported.aliased]

    @cached_property
    def to_parameters(self) -> Floats:
        """The linear map to the parameters, or to the logarithms of those that are positive."""
        from scipy.linalg import block_diag  # slow to import, and any linear model loads this module

        blocks = (each.to_raw[each.first :] for each in self.predictors)
        matrix: Floats = block_diag(*blocks, np.eye(len(self.further)))
        thresholds = [self.starts[-1] + index for index, each in enumerate(self.further) if each.threshold]
        matrix[thresholds, : len(self.places[0])] = -self.predictors[0].to_raw[0]
        return matrix

    @cached_property
    def axes(self) -> Floats:
        """As columns, uncorrelated steps that each move a predictor by one unit in root mean square."""
        from scipy.linalg import block_diag, rq

        roots = [
            rq(each.design.conditioned.root[each.first :], mode="economic")[0] for each in self.predictors
        ]
        sizes = [each.unit * np.sqrt(_total_weight(each.design)) for each in self.predictors]
        blocks = (root * size for root, size in zip(roots, sizes, strict=True))
        return np.asarray(block_diag(*blocks, np.eye(len(self.further))))

    def values(self, point: Floats) -> Floats:
        values = self.to_parameters @ point
        values[self.positive] = np.exp(values[self.positive])
        values[self.aliased] = np.nan
        return values

    def logged(self, values: Floats) -> Floats:
        """Parameters on the scale of `to_parameters`."""
        values = values.copy()
        values[self.positive] = np.log(values[self.positive])
        return values


def _total_weight(design: Design) -> float:
    return design.sample.n if design.sample.weights is None else float(design.sample.weights.sum())
