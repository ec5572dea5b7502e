"""Zero-inflated counts, as a kind of model."""

from engine.models.counts import Counts
from engine.models.families import Nesting
from engine.models.fitted import Fit
from engine.models.outcomes.kind import nesting, outcome_kind
from engine.models.outcomes.zero_inflated.fitting import InflatedFit, fit_inflated
from engine.models.outcomes.zero_inflated.report import checks, comparisons, summary
from engine.report.scene import Scene
from engine.table.table import Column, Table


def _nesting(full: InflatedFit, reduced: Fit) -> Nesting:
    """With no extra zeros at all, the coefficients of their terms lose their meaning."""
    how, terms = nesting(full, reduced), full.zeros_design.layout.terms
    return "irregular" if how == "regular" and terms.terms and not isinstance(reduced, InflatedFit) else how


def _counts(fit: InflatedFit) -> Counts:
    distribution, table = fit.distribution, fit.sample.table
    return Counts(
        distribution.count_cdf, distribution.count_means(table), distribution.chance_of_extra_zero(table)
    )


def _chances(fit: InflatedFit, scene: Scene, table: Table) -> dict[str, Column]:
    distribution = fit.distribution
    return {
        "p_zero": Column("P(zero)", "number", distribution.chance_of_zero(table)),
        "p_extra_zero": Column("P(extra zero)", "number", distribution.chance_of_extra_zero(table)),
    }


KIND = outcome_kind(
    fit=fit_inflated,
    nesting=_nesting,
    special_cases=comparisons.special_cases,
    simulate=lambda fit, random: fit.distribution.draw(fit.sample.table, random),
    counts=_counts,
    correction=comparisons.correction,
    further_terms=lambda fit: {"zeros": comparisons.zeros_tests(fit)},
    checks=checks.checks,
    further_predictions=_chances,
    describe=summary.describe,
    equation=summary.equation,
    reading=summary.reading,
    methods=summary.methods,
    key_facts=summary.key_facts,
    summary=summary.summary,
    views=comparisons.VIEWS,
    data=lambda fit, _: {} if fit.theta is None else {"theta": fit.theta},
)
