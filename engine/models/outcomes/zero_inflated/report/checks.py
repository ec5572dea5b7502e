"""Whether counts with extra zeros are Poisson or negative binomial."""

from dataclasses import replace

from engine.inference.result import Result
from engine.models.glm.spec import GeneralizedModel
from engine.models.outcomes.zero_inflated.fitting import ZINB, ZIP, InflatedFit, fit_inflated
from engine.models.sample import Sample
from engine.numerics.subsample import stratified_rows
from engine.problems import Notice, Refusal, Remedy
from engine.wording import quoted

MOST_ROWS = 10_000
CRITICAL = 5.41  # of the likelihood ratio, for a p of 0.01 with theta on its boundary


def _trial_fit(sample: Sample, model: GeneralizedModel, family: str) -> InflatedFit:
    return fit_inflated(sample.table.take(stratified_rows(sample.n, MOST_ROWS)), model.with_family(family))


def inflation_remedies(sample: Sample, model: GeneralizedModel) -> list[Remedy]:
    """None where more scatter explains the zeros. Poisson only where theta is infinite.

    Counts that vary even a little more than Poisson counts would get intervals that are too narrow.
    """
    try:
        fit = _trial_fit(sample, model, ZINB)
    except Refusal:
        return []
    if not fit.extra_share:
        return []
    family, title = (ZIP, "Poisson") if fit.theta == float("inf") else (ZINB, "negative binomial")
    return [Remedy(f"Use zero-inflated {title}", model.with_family(family))]


def checks(fit: InflatedFit, result: Result) -> list[Notice]:
    if fit.model.family != ZIP:
        return []
    try:
        poisson = fit if fit.sample.n <= MOST_ROWS else _trial_fit(fit.sample, fit.model, ZIP)
        wider = _trial_fit(fit.sample, fit.model, ZINB)
    except Refusal:
        return []
    if 2 * (wider.solution.log_likelihood - poisson.solution.log_likelihood) < CRITICAL:
        return []
    message = (
        f"Extra zeros aside, {quoted(fit.sample.response.name)} varies more than Poisson counts do "
        "(overdispersion), so the intervals are too narrow and the p-values too small."
    )
    remedy = Remedy("Use zero-inflated negative binomial", replace(fit.model, family=ZINB))
    return [Notice("overdispersion", message, (remedy,))]
