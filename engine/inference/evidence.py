"""One p-value for each term, which agrees with the table of estimates or with the test of dropping it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from engine.formula.terms import Term
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.inference.term_tests import is_quick
from engine.inference.wald import wald_test
from engine.models.fitted import design_of
from engine.models.kind import profile_if_small
from engine.progress import checkpoint

MOST_TESTED_COLUMNS = 200
NEAR = 1.5  # a p-value within this factor of the significance level could change sides with the test


@dataclass(frozen=True)
class Evidence:
    p: float  # NaN where there is no test
    statistic: float  # on the scale of chi-squared, to order p-values that underflow
    test: str = ""  # its name, unless it is the test in the table of estimates


def term_evidence(result: Result, parameters: Parameters) -> dict[Term, Evidence]:
    """For the terms that no interaction contains."""
    layout, columns = design_of(result.fit).layout, defaultdict[Term, list[int]](list)
    for start in result.fit.formula_starts:
        for index, regressor in enumerate(layout.regressors, start):
            columns[regressor.term].append(index)
    interactions = [set(term) for term in layout.terms.terms if len(term) > 1]
    evidence = {}
    for term in layout.terms.terms:
        checkpoint()
        own, parts = columns[term], set(term)
        if any(parts < other for other in interactions):
            continue
        if len(own) == 1:
            evidence[term] = Evidence(parameters.p[own[0]], parameters.statistic[own[0]] ** 2)
        else:
            evidence[term] = _joint_test(result, term, own)
    return evidence


def _joint_test(result: Result, term: Term, columns: list[int]) -> Evidence:
    """Wald's test stands in where it must be robust, or where a refit is slow and the verdict is plain."""
    fit = result.fit
    f = p = np.nan
    if 0 < len(columns) <= MOST_TESTED_COLUMNS and np.isfinite(fit.estimates.root[columns]).all():
        wald = wald_test(fit.estimates.select(columns), result.uncertainty)
        f, p = wald.f, wald.p
    if fit.model.robust:
        return Evidence(p, f * len(columns), "robust Wald test")
    if fit.estimates.satterthwaite:
        return Evidence(p, f * len(columns), "F test")
    affordable = profile_if_small(fit) == "profile" or (is_quick(fit) and not np.isnan(p))
    near = 1 / NEAR < p / (1 - fit.model.level) < NEAR
    if result.estimates_ready and (affordable or near) and (test := result.drop_test(term)):
        if np.isnan(test.f):
            return Evidence(test.p_calibrated, test.statistic, "likelihood ratio test")
        return Evidence(test.p_calibrated, test.f * test.df, "F test")
    return Evidence(p, f * len(columns), "Wald test")
