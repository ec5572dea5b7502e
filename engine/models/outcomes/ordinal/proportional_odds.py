"""The score test of proportional odds, against a model in which each threshold has its own coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Floats
from engine.formula.terms import Term
from engine.models.fitted import categories_in
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.score_test import ScoreTest
from engine.numerics.blocks import sum_blocks
from engine.numerics.cholesky import floored_root
from engine.numerics.scaling import row_norms

MOST_COEFFICIENTS = 600  # of that model


@dataclass(frozen=True, eq=False)
class ProportionalOdds:
    overall: ScoreTest
    by_term: dict[Term, ScoreTest]
    coefficients: Floats  # thresholds by the design's columns, after one scoring step from the fit


def proportional_odds(fit: OutcomeFit) -> ProportionalOdds | None:
    """None where there is nothing to test, an estimate is infinite, or the model is too large."""
    (predictor,), n = fit.solution.coordinates.predictors, len(fit.solution.coordinates.further)
    rank = predictor.design.conditioned.basis.rank
    if n < 2 or rank < 2 or fit.separated or n * rank > MOST_COEFFICIENTS:
        return None
    information, score = _information_and_score(fit, n)
    root = floored_root(information)
    to_raw = np.kron(np.eye(n), np.pad(predictor.to_raw[1:], ((0, 0), (1, 0))))
    raw_root = (to_raw @ root).reshape(n, -1, n * rank)
    whitened = score @ root

    def test(columns: list[int]) -> ScoreTest:
        columns = [column for column in columns if column not in fit.design.aliased]
        differences = np.diff(raw_root[:, columns], axis=0).reshape(-1, n * rank)
        axes = np.linalg.qr(differences.T / row_norms(differences))[0]
        return ScoreTest(float(np.sum((whitened @ axes) ** 2)), len(differences))

    layout = fit.design.layout
    tests = {term: test(layout.columns_of(term)) for term in layout.terms.terms}
    return ProportionalOdds(
        test(list(range(len(layout.regressors)))),
        {term: each for term, each in tests.items() if each.df},
        fit.estimates.values[: len(layout.regressors)] + raw_root @ whitened,
    )


@np.errstate(all="ignore")
def _information_and_score(fit: OutcomeFit, n: int) -> tuple[Floats, Floats]:
    """Expected information, for the working coefficients of each of the n logits of P(Y > j) in turn."""
    solution, codes = fit.solution, categories_in(fit).codes
    basis = solution.coordinates.predictors[0].design.conditioned.basis
    predictor, size = solution.surface().predictor(fit.sample.table), basis.rank

    def sums(rows: slice) -> Floats:
        block, own = basis.block(rows), codes[rows]
        above = expit(predictor[rows] - solution.point[-n:, None])
        density = above * (1 - above)
        inverse = 1 / np.maximum(-np.diff(above, axis=0, prepend=1, append=0), 1e-12)
        packed = np.zeros((n + 1, size, n, size))
        for j in range(n):
            score = density[j] * ((own == j + 1) * inverse[j + 1] - (own == j) * inverse[j])
            gram = block.gram(density[j] ** 2 * (inverse[j] + inverse[j + 1]))
            packed[j, :, j], packed[n, 0, j] = basis.trimmed(np.vstack([gram, block.transposed_times(score)]))
            if j:
                gram = -block.gram(density[j - 1] * density[j] * inverse[j])
                packed[j, :, j - 1] = packed[j - 1, :, j] = gram[np.ix_(basis.working, basis.working)]
        return packed

    total = sum_blocks(sums, fit.sample.n, basis.row_size + 4 * n).reshape(-1, n * size)
    return total[: n * size], total[n * size]
