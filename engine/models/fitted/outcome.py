"""Responses that a mean and a variance function do not describe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.fitted.mean import Surface
from engine.models.links import LINK_BY_NAME
from engine.table.table import Table


@dataclass(frozen=True, eq=False)
class Categories:
    """A response that has levels, each with its probability."""

    name: str
    levels: tuple[str, ...]
    codes: Integers  # of the rows used
    log_odds: Sequence[Surface]  # of each level against all others

    def probabilities(self, table: Table) -> list[Floats]:
        return [LINK_BY_NAME["logit"].mean(each.predictor(table)) for each in self.log_odds]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """Each row's own distribution, where a mean and a variance function do not describe it.

    The fit's `Mean` is then only what it is drawn and predicted by, such as a median or a probability.
    """

    # Of the rows used, P(Y < y) and P(Y <= y); for a censored row, the cdf at the two ends of its range.
    cdf: Callable[[], tuple[Floats, Floats]]
    # Of the rows at these places, the gradient of the log-likelihood times the estimates' root: rows by rank.
    scores: Callable[[slice | Integers], Floats]
    leverage: Callable[[], Floats]  # each row's share of the information; they add up to the rank
    quantity: str = ""  # what the `Mean` gives, such as "median time"; empty for the response's mean
    ratio: str = ""  # what exp(coefficient) is, such as "Hazard ratio"; empty if it is not reported
    relative: bool = False  # the `Mean` only compares rows, so that the response cannot be drawn about it
    effect: str = ""  # the words before that ratio, such as "the hazard is multiplied by"
    exact_predictors: bool = True  # if not, their errors alone give the residuals a trend along them
    sigma: float = np.nan  # where the errors are normal: that of a row of weight 1, by maximum likelihood
    # For each row of a table, the limit of a new observation that a normal one has at this z. The last
    # argument is the factor by which a normal one's margin is widened for few rows.
    limit: Callable[[Table, float, float], Floats] | None = None
    categories: Categories | None = None  # the sample's response is then whether some of the levels occur
