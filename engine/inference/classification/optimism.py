"""The optimism of the area under the ROC curve, from its being taken on the rows that were fitted.

By leave-pair-out cross-validation: an event and a non-event are ranked by the fit without both, which is
one Newton step from the fit with them. Leaving out single rows would rank each event too low, and break ties.
"""

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.classification.trials import Trials
from engine.models.fitted import Fit, mean_of
from engine.numerics.blocks import sum_blocks

MOST_PAIRED_ROWS = 500  # of each outcome
MOST_LEVERAGE = 1 - 1e-6


def optimism(fit: Fit, trials: Trials, predictor: Floats) -> float:
    """The share of pairs that are in order by `predictor`, less the share that stay so when left out."""
    (firsts, first_shares), (seconds, second_shares) = map(_paired_rows, (trials.events, trials.non_events))
    first_gradient, first_shift = _without(fit, trials, firsts, 1.0)
    second_gradient, second_shift = _without(fit, trials, seconds, 0.0)
    gaps = predictor[firsts, None] - predictor[seconds]
    # For each pair, (first gradient - second gradient) @ (first shift + second shift).
    changes = first_gradient @ second_shift.T - first_shift @ second_gradient.T
    first_own = (first_gradient * first_shift).sum(axis=1)
    changes += first_own[:, None] - (second_gradient * second_shift).sum(axis=1)
    changes[np.abs(changes) < 1e-9] = 0.0  # rows that are alike stay tied
    return float(first_shares @ (np.sign(gaps) - np.sign(gaps - changes)) @ second_shares) / 2


def _paired_rows(counts: Floats) -> tuple[Integers, Floats]:
    """The rows that have this outcome, or a sample of many, and the share that each stands for."""
    rows = np.flatnonzero(counts)
    shares = counts[rows] / counts.sum()
    if len(rows) <= MOST_PAIRED_ROWS:
        return rows, shares
    rows, draws = np.unique(
        np.random.default_rng(0).choice(rows, MOST_PAIRED_ROWS, p=shares), return_counts=True
    )
    return rows, draws / MOST_PAIRED_ROWS


def _without(fit: Fit, trials: Trials, rows: Integers, outcome: float) -> tuple[Floats, Floats]:
    """Each row's gradient, and what the estimates owe to one trial of it or else to its whole cluster."""
    mean = mean_of(fit)
    table = fit.sample.table.select(mean.surface.columns)
    gradient = mean.surface.gradient(table.take(rows))

    def scores(places: Integers | slice, y: Floats | float) -> tuple[Floats, Floats]:
        """With the information, for one trial."""
        eta = mean.predictor[places]
        mu = mean.link.mean(eta)
        slope = mean.link.slope(eta, mu)
        ratio = slope / mean.variance(eta, mu)
        return (y - mu) * ratio, slope * ratio

    if (clusters := trials.clusters) is None:
        score, information = scores(rows, outcome)
        leverage = np.minimum(information * (gradient**2).sum(axis=1), MOST_LEVERAGE)
        return gradient, gradient * (score / (1 - leverage))[:, None]
    from scipy import sparse  # slow to import, and most fits have no clusters

    row_scores = scores(slice(None), fit.sample.y)[0] * (trials.events + trials.non_events)
    members = sparse.csr_array((row_scores, (clusters, np.arange(len(clusters)))))
    wanted, places = np.unique(clusters[rows], return_inverse=True)
    own = members[wanted].tocsc()
    shifts = sum_blocks(
        lambda block: own[:, block] @ mean.surface.gradient(table.take(block)),
        table.n_rows,
        mean.surface.rank,
    )
    return gradient, shifts[places]
