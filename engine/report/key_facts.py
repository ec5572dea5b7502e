"""The statistics that stand beside a fit wherever it is shown."""

import numpy as np

from engine.inference.outcomes import count_events
from engine.inference.statistics import (
    explained,
    has_normal_errors,
    is_gaussian,
    is_least_squares,
    measured_sigmas,
    sigmas,
)
from engine.models.criteria import criteria
from engine.models.fitted import Fit, Remark, design_of
from engine.report.content import Fact
from engine.report.scene import Scene, is_mean_alone
from engine.report.tables import fact, likelihood_cell
from engine.wording import number

MOST_KEY_SIGMAS = 4
DEVIANCE = "Twice the log-likelihood lost against the saturated model, at a dispersion of 1."
WITHIN = "The standard deviation of rows about their subject's own fit."


def criterion_fact(fit: Fit, name: str) -> Fact:
    meanings = {
        "AIC": "-2 log-likelihood + 2k",
        "AICc": "AIC + 2k(k + 1)/(n - k - 1), which corrects AIC for few rows",
        "BIC": "-2 log-likelihood + k log(n)",
    }
    k = fit.likelihood.n_parameters
    tooltip = f"{meanings[name]}, with k = {k} estimated parameters. Lower is better."
    tooltip += " Here n is the number of events." * bool(fit.likelihood.n_events and name != "AIC")
    if fit.likelihood.maximum is None:
        tooltip = f"{meanings[name]}. This model has no likelihood."
    elif (
        k > fit.estimates.rank
        and fit.mean
        and fit.mean.dispersion_estimated
        and not (fit.errors or fit.random)
    ):
        without = getattr(criteria(fit, uncounted=1), name.lower())
        what = "Sigma" if is_gaussian(fit) else "The dispersion"
        tooltip += (
            f" {what} counts as one; without it, as statsmodels prints, the value is {number(without, 6)}."
        )
    return Fact(name, likelihood_cell(getattr(criteria(fit), name.lower())), tooltip)


def key_facts(scene: Scene) -> list[Fact]:
    fit = scene.fit
    facts = [fact("n", fit.sample.n, f"{scene.rows_summary()}.")]
    facts += [*event_facts(fit), *censored_facts(fit)]
    if is_least_squares(fit) and not is_mean_alone(fit):
        facts.append(r2_fact(fit, explained(fit, scene.result.uncertainty).r2))
    facts += scene.kind.key_facts(fit)
    if own := sigma_facts(fit):
        facts += own[:MOST_KEY_SIGMAS]
    elif is_gaussian(fit):
        meaning = WITHIN if fit.random else "The residual standard deviation, sqrt(RSS / residual df)."
        facts.append(fact("σ", sigmas(fit)[0], meaning, 3))
    elif fit.errors:
        errors = fit.errors.fit.estimates
        for index, (name, value) in enumerate(zip(errors.names, errors.values, strict=True)):
            shown = np.inf if errors.remarks.get(index) == Remark.INFINITE else value
            facts.append(fact(f"Error {name}", shown, "Of the error distribution, by maximum likelihood.", 3))
    elif fit.mean and not fit.random and not fit.outcome:
        facts.append(fact("Deviance", fit.in_user_units(fit.likelihood.deviance), DEVIANCE))
    return facts


def sigma_facts(fit: Fit) -> list[Fact]:
    meaning = "The residual standard deviation of this measured column."
    return [fact(f"σ of {label}", sigma, meaning, 3) for label, sigma in measured_sigmas(fit).items()]


def censored_facts(fit: Fit) -> list[Fact]:
    if not fit.sample.n_censored:
        return []
    facts = [fact("Censored", fit.sample.n_censored, "Values that are known only to lie beyond a limit.")]
    meaning = "The standard deviation of the errors, by maximum likelihood."
    return (
        [*facts, fact("σ by ML", fit.outcome.sigma, meaning, 3)]
        if has_normal_errors(fit) and fit.outcome
        else facts
    )


def event_facts(fit: Fit) -> list[Fact]:
    if (found := count_events(fit)) is None:
        return []
    if found.trials is None:
        return [fact("Total count", found.events, "The sum of the response over the rows used.")]
    trials = [fact("Trials", found.trials, "In all the rows used.")] * (found.trials != fit.sample.n)
    event = fit.sample.response.event or "the outcome"
    return [*trials, fact("Events", found.events, f"How often {event} occurs in the rows used.")]


def r2_fact(fit: Fit, r2: float) -> Fact:
    name, meaning = "R²", "The share of the response's variation about its mean that the model accounts for."
    if not design_of(fit).layout.terms.intercept:
        name = "Uncentred R²"
        meaning = (
            "With no intercept, variation is measured about zero and not about the mean. "
            "It cannot be compared with the R² of a model that has an intercept."
        )
    return fact(name, r2, meaning, r2_digits(r2))


def r2_digits(r2: float) -> int:
    """Enough to show how far it falls short of 1."""
    return int(np.clip(1 - np.floor(np.log10(1 - r2)), 3, 9)) if 0 < r2 < 1 else 3
