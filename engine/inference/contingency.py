"""Tests of independence in a table of counts: Pearson's, the G test, and Fisher's exact test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from engine.arrays import Floats
from engine.formula.tree import names_in
from engine.models.design.variables import column_of
from engine.models.fitted import Fit, design_of
from engine.models.sample import Sample
from engine.table.categories import as_category, codes_among
from engine.table.table import Column

MOST_GROUPS = 50
N_SIMULATED = 9_999
_TIE = 1e-7  # tables that differ by only rounding are equally extreme


@dataclass(frozen=True, eq=False)
class ContingencyTable:
    """A row for each group, and a column for each level of the response. None is empty."""

    response: str
    groups: tuple[str, ...]
    levels: tuple[str, ...]
    counts: Floats

    @property
    def expected(self) -> Floats:
        return np.outer(self.counts.sum(axis=1), self.counts.sum(axis=0)) / self.counts.sum()

    @property
    def df(self) -> int:
        return (len(self.groups) - 1) * (len(self.levels) - 1)

    @property
    def is_sparse(self) -> bool:
        """Cochran's rule for when the chi-squared distribution is not to be trusted."""
        return bool(self.expected.min() < 1 or np.mean(self.expected < 5) > 0.2)

    def pearson(self, correction: float = 0.0) -> float:
        """Yates's correction is 0.5."""
        gaps = np.maximum(np.abs(self.counts - self.expected) - correction, 0)
        return float(np.sum(gaps**2 / self.expected))

    @property
    def g(self) -> float:
        return max(float(2 * xlogy(self.counts, self.counts / self.expected).sum()), 0.0)

    @property
    def cramers_v(self) -> float:
        return float(np.sqrt(self.pearson() / self.counts.sum() / (min(self.counts.shape) - 1)))

    def fisher_p(self) -> float:
        """Of a 2 × 2 table: the share of tables with its totals that are no more probable than it is."""
        (a, b), (c, d) = self.counts
        shifts = np.arange(-min(a, d), min(b, c) + 1)
        logs = -gammaln(np.array([a + shifts, b - shifts, c - shifts, d + shifts]) + 1).sum(axis=0)
        chances = np.exp(logs - logs.max())
        return float(chances[logs <= logs[shifts == 0] + _TIE].sum() / chances.sum())

    def simulated_p(self) -> float:
        """Of Pearson's statistic among seeded random tables with these totals, drawn a cell at a time."""
        random, expected = np.random.default_rng(0), self.expected
        in_columns = np.repeat(self.counts.sum(axis=0, dtype=int)[:, None], N_SIMULATED, axis=1)
        statistics = np.zeros(N_SIMULATED)
        for row, total in enumerate(self.counts.sum(axis=1, dtype=int)):
            in_row = np.full(N_SIMULATED, total)
            for column, left in enumerate(in_columns):
                drawn = random.hypergeometric(left, in_columns[column + 1 :].sum(axis=0), in_row)
                in_row -= drawn
                left -= drawn
                statistics += (drawn - expected[row, column]) ** 2 / expected[row, column]
        return float(1 + np.count_nonzero(statistics >= self.pearson() - _TIE)) / (N_SIMULATED + 1)


def is_contingency(fit: Fit) -> bool:
    """Whether it is of one category on another, with independent rows that each count once."""
    if fit.design is None or not (fit.categories or _is_yes_or_no(fit)):
        return False
    layout, weights = fit.design.layout, fit.sample.weights
    if fit.random or fit.model.cluster or fit.design.model.offset:
        return False
    one_factor = [len(term) for term in layout.terms.terms] == [1] and len(layout.factors) == 1
    unweighted = weights is None or bool((weights == 1).all())
    return one_factor and 1 < len(layout.factors[0].levels) <= MOST_GROUPS and unweighted


def _is_yes_or_no(fit: Fit) -> bool:
    if fit.mean is None or not fit.mean.family.proportions:
        return False
    events = fit.sample.y == 1
    return bool(events.any() and not events.all() and (events | (fit.sample.y == 0)).all())


def contingency_table(fit: Fit) -> ContingencyTable:
    (factor,), sample = design_of(fit).layout.factors, fit.sample
    groups = codes_among(column_of(factor.source, sample.table), factor.levels)
    if fit.categories:
        name, levels, codes = fit.categories.name, fit.categories.levels, fit.categories.codes
    else:
        response = _yes_or_no_column(sample)
        name, levels, codes = response.name, response.levels, response.values
    counts = np.bincount(groups * len(levels) + codes, minlength=len(factor.levels) * len(levels))
    return ContingencyTable(name, factor.levels, levels, counts.reshape(-1, len(levels)).astype(float))


def _yes_or_no_column(sample: Sample) -> Column:
    """The user's own column where it has just two values, and else the condition on it."""
    (name, *others) = names_in(sample.response.node)
    if not others and len(np.unique(sample.table[name].values)) == 2:
        return as_category(sample.table[name])
    return Column(sample.response.name, "category", sample.y.astype(np.int32), ("No", "Yes"))
