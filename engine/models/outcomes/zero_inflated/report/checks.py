"""Whether counts with extra zeros are Poisson or negative binomial."""

from dataclasses import replace

from engine.inference.comparison import compare_alike
from engine.inference.result import Result
from engine.models.fitting import fit_model
from engine.models.glm.spec import GeneralizedModel
from engine.models.outcomes.zero_inflated.fitting import ZINB, ZIP, InflatedFit, fit_inflated
from engine.models.sample import Sample
from engine.numerics.subsample import stratified_rows
from engine.problems import Notice, Refusal, Remedy
from engine.wording import quoted

MOST_ROWS = 10_000


def _trial(sample: Sample, model: GeneralizedModel, simpler: str) -> tuple[InflatedFit, float]:
    """The zero-inflated negative binomial fit of some rows, and its p-value against a simpler family."""
    table = sample.table.take(stratified_rows(sample.n, MOST_ROWS))
    full = fit_inflated(table, model.with_family(ZINB))
    test = compare_alike(full, fit_model(table, model.with_family(simpler))).test
    return full, test.p if test else 1.0


def inflation_remedies(sample: Sample, model: GeneralizedModel) -> list[Remedy]:
    """None where more scatter explains the zeros. Poisson only where theta is infinite.

    Counts that vary even a little more than Poisson counts would get intervals that are too narrow.
    """
    try:
        fit, p = _trial(sample, model, "negative-binomial")
    except Refusal:
        return []
    family, title = (ZIP, "Poisson") if fit.theta == float("inf") else (ZINB, "negative binomial")
    return [Remedy(f"Use zero-inflated {title}", model.with_family(family))] if p < 0.05 else []


def checks(fit: InflatedFit, result: Result) -> list[Notice]:
    try:
        if fit.model.family != ZIP or _trial(fit.sample, fit.model, ZIP)[1] > 0.01:
            return []
    except Refusal:
        return []
    message = (
        f"Extra zeros aside, {quoted(fit.sample.response.name)} varies more than Poisson counts do "
        "(overdispersion), so the intervals are too narrow and the p-values too small."
    )
    remedy = Remedy("Use zero-inflated negative binomial", replace(fit.model, family=ZINB))
    return [Notice("overdispersion", message, (remedy,))]
