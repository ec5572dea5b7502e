"""The deviance of a GLM with its first two derivatives, in one pass over the rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.design.basis import Basis
from engine.models.families import Family, relative_entropy
from engine.models.links import Link
from engine.numerics.blocks import sum_blocks


@dataclass(frozen=True, eq=False)
class Evaluation:
    coefficients: Floats
    deviance: float  # infinite where a mean leaves the family's range
    score: Floats
    information: Floats
    predictor: Floats


@dataclass(frozen=True, eq=False)
class Deviance:
    basis: Basis
    family: Family
    link: Link
    response: Floats
    weights: Floats | None
    offset: Floats | None

    @property
    def canonical(self) -> bool:
        return self.link.name == self.family.canonical

    def of_rows(self, rows: Integers) -> "Deviance":
        weights, offset = (None if part is None else part[rows] for part in (self.weights, self.offset))
        basis, response = self.basis.of_rows(rows), self.response[rows]
        return replace(self, basis=basis, response=response, weights=weights, offset=offset)

    def at(self, coefficients: Floats, expected: bool = False, assumed: Floats | None = None) -> Evaluation:
        """With the observed information, which Newton's method needs, or else the expected.

        The information is most of the cost, so an `assumed` one can stand in for it.
        """
        basis, padded = self.basis, self.basis.padded(coefficients)
        predictor = np.empty(len(self.response))

        def sums(rows: slice) -> Floats:
            block = basis.block(rows)
            eta = np.add(
                block.times(padded), 0.0 if self.offset is None else self.offset[rows], predictor[rows]
            )
            deviance, score, information = self.row_terms(rows, eta, expected)
            gram = [block.packed_gram(information)] if assumed is None else []
            return np.vstack([*gram, np.full(block.width, deviance), block.transposed_times(score)])

        with np.errstate(all="ignore"):
            total = sum_blocks(sums, len(predictor), basis.row_size + 4)
        information = basis.gram(total[:-2]) if assumed is None else assumed
        deviance = max(total[-2, 0] + self.constant, 0.0) if np.isfinite(total).all() else np.inf
        return Evaluation(coefficients, float(deviance), total[-1, basis.working], information, predictor)

    def predictor(self, coefficients: Floats) -> Floats:
        values = self.basis.matrix.times(self.basis.in_matrix(coefficients))
        return values if self.offset is None else values + self.offset

    def row_terms(self, rows: slice, eta: Floats, expected: bool) -> tuple[float, Floats, Floats]:
        """The deviance less its constant, and each row's score and information for its predictor."""
        deviances, score, information = self.unit_terms(self.response[rows], eta, expected)
        if self.weights is None:
            return float(deviances.sum()), score, information
        weights = self.weights[rows]
        return float(deviances @ weights), score * weights, information * weights

    def unit_terms(self, y: Floats, eta: Floats, expected: bool) -> tuple[Floats, Floats, Floats]:
        """The same three for each row, before its weight."""
        terms = self._proportion_terms if self.family.proportions else self._general_terms
        return terms(y, eta, expected or self.canonical)

    @cached_property
    def constant(self) -> float:
        if not self.family.proportions:
            return 0.0
        between = np.flatnonzero((self.response > 0) & (self.response < 1))
        y, weights = self.response[between], 1.0 if self.weights is None else self.weights[between]
        return 2 * float(np.sum(weights * (relative_entropy(y, 1.0) + relative_entropy(1 - y, 1.0))))

    def _general_terms(self, y: Floats, eta: Floats, expected: bool) -> tuple[Floats, Floats, Floats]:
        family, link = self.family, self.link
        mu = link.mean(eta)
        if self.link.name == "log":
            mu = np.maximum(mu, 1e-150)  # an underflow must not look like leaving the range
        slope = link.slope(eta, mu)
        ratio: Any = slope / family.variance(mu)
        score, information = (y - mu) * ratio, slope * ratio
        if not expected:
            information -= score * (link.bend(eta, mu) - family.variance_slope(mu) * ratio)
        deviances = family.unit_deviance(y, mu)
        if mu.min() <= family.domain.lower or (link.positive and eta.min() <= 0):
            deviances[0] = np.inf
        return deviances, score, information

    def _proportion_terms(self, y: Floats, eta: Floats, expected: bool) -> tuple[Floats, Floats, Floats]:
        assert self.link.tails is not None
        log_mu, log_rest, rise, fall = self.link.tails(eta)
        failures = 1 - y
        up, down = y * rise, failures * fall
        if expected:
            information = rise * fall
        else:
            bend = self.link.bend(eta, np.exp(log_mu))
            information = np.where(y > 0, up * (rise - bend), 0) + np.where(y < 1, down * (fall + bend), 0)
            information[np.isnan(information)] = 0  # a certain outcome, far out in a tail
        return -2 * (y * log_mu + failures * log_rest), up - down, information
