"""A Cox model in words, and the statistics of its fit."""

from engine.inference.comparison import ratio_test
from engine.models.outcomes.cox.fitting import CoxFit
from engine.models.outcomes.report.kaplan_meier import event_facts
from engine.report.content import Cell, Fact
from engine.report.prose.equation import term_sum
from engine.report.prose.methods import design_sentences
from engine.report.tables import fact
from engine.wording import count

CONCORDANCE = (
    "Harrell's C: of two rows in a stratum, how often the one with the higher fitted hazard has the event "
    "first. Guessing gives 0.5."
)


def event_words(fit: CoxFit) -> str:
    return f" ({fit.response.outcome})" if fit.response.outcome else ""


def describe(fit: CoxFit) -> str:
    strata = f" stratified by {fit.model.strata}" if fit.model.strata else ""
    return f"Cox proportional hazards model{strata}, by partial likelihood"


def equation(fit: CoxFit) -> str:
    if not fit.estimates.rank or fit.separated:
        return fit.model.formula
    baseline = "baseline hazard" + f" of each {fit.model.strata}" * bool(fit.model.strata)
    return f"hazard = {baseline} × exp({term_sum(fit)})"


def methods(fit: CoxFit) -> list[str]:
    n_censored = fit.sample.n - fit.n_events
    sentences = [
        f"The times included {count(fit.n_events, 'event')}{event_words(fit)}, and {n_censored:,} "
        f"{'was' if n_censored == 1 else 'were'} censored. Tied events were treated by Efron's method.",
        f"Each level of {fit.model.strata} had its own baseline hazard." * bool(fit.model.strata),
        *design_sentences(fit),
        "Proportional hazards were checked by Grambsch and Therneau's test, on Kaplan-Meier's time scale.",
        "Survival curves are from Breslow's baseline hazard, with pointwise limits on the log-log scale.",
    ]
    return list(filter(None, sentences))


def key_facts(fit: CoxFit) -> list[Fact]:
    return [
        *event_facts(fit.sample),
        *[fact("Concordance", fit.concordance, CONCORDANCE, 3)] * bool(fit.estimates.rank),
    ]


def ratio_facts(fit: CoxFit) -> list[Fact]:
    if not (df := fit.estimates.rank):
        return []
    null = fit.likelihood.null_deviance()
    test, meaning = (
        ratio_test(fit, -null / 2, null, df),
        f"The test that all hazard ratios are 1, on {df} df.",
    )
    return [Fact("Likelihood ratio χ²", Cell.of_test(test.statistic, test.p_calibrated), meaning)]
