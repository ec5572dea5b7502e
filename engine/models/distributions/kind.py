"""Distributions, as a kind of model."""

from dataclasses import replace

import numpy as np

from engine.models.counts import Counts
from engine.models.distributions import conversion
from engine.models.distributions.fitting import DistributionFit, fit_distribution
from engine.models.distributions.report import views
from engine.models.distributions.spec import DistributionModel
from engine.models.families import Nesting
from engine.models.fitted import Fit
from engine.models.kind import ModelKind, SpecialCase, SummaryParts
from engine.report.summary_blocks import information_blocks


def _nesting(full: DistributionFit, reduced: Fit) -> Nesting:
    if not isinstance(reduced, DistributionFit):
        return "unknown"
    return dict(full.distribution.special_cases).get(reduced.distribution.name, "none")


def _special_cases(fit: DistributionFit) -> dict[str, SpecialCase]:
    return {
        name: SpecialCase(name.capitalize(), replace(fit.model, distribution=name))
        for name, _ in fit.distribution.special_cases
    }


def _counts(fit: DistributionFit) -> Counts | None:
    if not fit.distribution.discrete:
        return None
    return Counts(lambda count, _: fit.distribution.probability(count, *fit.estimates.values), np.ones(1))


KIND: ModelKind[DistributionModel, DistributionFit] = ModelKind(
    fit=fit_distribution,
    variables=conversion.variables,
    convert=conversion.convert,
    nesting=_nesting,
    special_cases=_special_cases,
    simulate=lambda fit, random: 1.0 * fit.distribution.draw(random, fit.sample.n, *fit.estimates.values),
    counts=_counts,
    tests_zero=lambda fit: False,
    describe=lambda fit: f"{fit.distribution.title} distribution, by maximum likelihood",
    summary=lambda fit, _: SummaryParts(details=information_blocks(fit, observed=not fit.nonsmooth)),
    views=views.VIEWS,
)
