"""The statistics of a fit as a whole, each with how it was computed."""

from itertools import combinations

import numpy as np

from engine.inference.classification.roc import Area
from engine.inference.shapiro_wilk import MOST_ROWS
from engine.inference.statistics import explained, is_gaussian, is_least_squares, measured_sigmas, sigmas
from engine.models.fitted import Fit, design_of
from engine.report.content import Cell, Fact
from engine.report.key_facts import (
    DEVIANCE,
    WITHIN,
    censored_facts,
    criterion_fact,
    event_facts,
    r2_digits,
    r2_fact,
    sigma_facts,
)
from engine.report.scene import Scene, is_mean_alone
from engine.report.tables import fact, likelihood_cell
from engine.wording import percent

ADJUSTED = "R² with each sum of squares divided by its degrees of freedom."


def size_facts(scene: Scene) -> list[Fact]:
    fit = scene.fit
    facts = [
        fact(
            "Observations" if fit.model.frequencies or len(fit.sample.response.parts) > 1 else "Rows used",
            fit.sample.n,
            f"{scene.rows_summary()}.",
        ),
    ]
    if not fit.random:
        facts.append(
            fact("Residual df", fit.df_residual, "The rows used, less the parameters that they determine.")
        )
    if is_least_squares(fit) and not is_mean_alone(fit):
        shares = explained(fit, scene.result.uncertainty)
        centred = design_of(fit).layout.terms.intercept
        tested = "coefficients but the intercept" if centred else "coefficients"
        kind = "The robust Wald" if fit.model.robust else "The"
        test = f"{kind} F test that all {tested} are zero, on {shares.f_df} and {fit.df_residual} df."
        if fit.model.cluster:
            test = f"The cluster-robust F test (HTZ) that all {tested} are zero."
        facts += [
            r2_fact(fit, shares.r2),
            fact(
                "Adjusted R²" if centred else "Adjusted uncentred R²",
                shares.adj_r2,
                ADJUSTED,
                r2_digits(shares.r2),
            ),
            fact("F", shares.f, test),
            Fact("p of F", Cell.of_p(shares.f_p), test),
        ]
    return [
        *facts,
        *event_facts(fit),
        *censored_facts(fit),
        *pseudo_r2_facts(scene),
        *scene.kind.key_facts(fit),
    ]


def pseudo_r2_facts(scene: Scene) -> list[Fact]:
    if (found := scene.result.pseudo_r2) is None:
        return []
    facts = [
        fact("McFadden R²", found.mcfadden, "1 - the log-likelihood over that of the intercept alone.", 3),
        fact("Nagelkerke R²", found.nagelkerke, "Cox and Snell's R², over the most that it could be.", 3),
    ]
    tjur = fact("Tjur R²", found.tjur, "The mean fitted probability of the events, less that of the rest.", 3)
    return facts if np.isnan(found.tjur) else [*facts, tjur]


def scatter_facts(scene: Scene) -> list[Fact]:
    fit = scene.fit
    if fit.random:  # its scatter is among the variance components
        return []
    if own := sigma_facts(fit):
        return own
    if is_gaussian(fit):
        sigma, sigma_ml = sigmas(fit)
        return [
            fact(
                "σ",
                sigma,
                "The residual standard deviation from the unbiased variance, sqrt(RSS / residual df).",
            ),
            fact(
                "σ by ML",
                sigma_ml,
                "The maximum-likelihood value, sqrt(RSS / n), which is too small on average.",
            ),
        ]
    if fit.mean is None or fit.errors or fit.outcome:
        return []
    facts = [
        fact(
            "Pearson χ² / df",
            fit.in_user_units(scene.result.influence.pearson_ratio),
            "An estimate of the dispersion. Where the family fixes that, well above 1 is overdispersion.",
        )
    ]
    facts.append(
        fact(
            "Dispersion",
            fit.in_user_units(fit.mean.dispersion),
            "Pearson's estimate, or 1 where the family fixes it.",
        )
    )
    return facts


def variance_facts(fit: Fit) -> list[Fact]:
    """The random part of a mixed model: its standard deviations and correlations, and then the rows' own."""
    facts = []
    for each in fit.random:
        meaning = f"The standard deviation from one {each.group} to another."
        facts += [
            fact(f"SD of {name} by {each.group}", sd, meaning, 3)
            for name, sd in zip(each.names, each.sd, strict=True)
        ]
        facts += [
            fact(f"Correlation of {first} and {second} by {each.group}", value, "Between the two effects.", 3)
            for (first, second), value in zip(combinations(each.names, 2), each.correlations, strict=False)
        ]
    if fit.random and is_gaussian(fit):
        facts.append(fact("Residual SD", sigmas(fit)[0], WITHIN, 3))
    return facts


def likelihood_facts(scene: Scene) -> tuple[Fact, ...]:
    fit = scene.fit
    meaning = "At its maximum over all parameters, sigma or the dispersion included."
    meaning += " Never REML's, so that models compare fairly." * bool(fit.random)
    facts = [Fact("Log-likelihood", likelihood_cell(fit.likelihood.maximum), meaning)]
    facts += [criterion_fact(fit, name) for name in ("AIC", "AICc", "BIC")]
    if fit.random or measured_sigmas(fit):
        return tuple(facts)
    if is_gaussian(fit) and fit.likelihood.maximum is not None:
        facts.append(
            fact(
                "RSS",
                fit.in_user_units(fit.likelihood.deviance),
                "The (weighted) residual sum of squares.",
                5,
            )
        )
    elif fit.mean and not fit.errors and not fit.outcome:
        facts.append(fact("Deviance", fit.in_user_units(fit.likelihood.deviance), DEVIANCE, 5))
        facts.append(
            fact(
                "Null deviance",
                fit.in_user_units(fit.likelihood.null_deviance()),
                "The deviance of the intercept and offset alone.",
                5,
            )
        )
    return tuple(facts)


def diagnostic_facts(scene: Scene) -> tuple[Fact, ...]:
    tests = scene.result.diagnostics

    def test(label: str, name: str, tooltip: str) -> Fact:
        statistic, p = getattr(tests, name), getattr(tests, f"{name}_p")
        if np.isnan(statistic):
            return Fact(label, Cell.absent("There are too few rows, or no scatter to test."), tooltip)
        return Fact(label, Cell.of_test(statistic, p), tooltip)

    meaning = "W, from how straight the residuals' normal quantile plot is. A small p: not normal."
    too_many = Cell.absent(f"The test holds for at most {MOST_ROWS:,} rows. Go by the quantile plot.")
    normality = (
        Fact("Shapiro-Wilk", too_many, meaning)
        if scene.fit.sample.n > MOST_ROWS
        else test("Shapiro-Wilk", "shapiro_wilk", meaning),
        test(
            "Omnibus",
            "omnibus",
            "D'Agostino and Pearson's K², from skew and kurtosis. A small p: not normal.",
        ),
        test(
            "Jarque-Bera",
            "jarque_bera",
            "n/6 (skew² + (kurtosis - 3)²/4), for many rows. A small p: not normal.",
        ),
        fact("Skew", tests.skew, "The residuals' third standardized moment; 0 for a normal distribution.", 3),
        fact("Kurtosis", tests.kurtosis, "The fourth standardized moment; 3 for a normal distribution."),
    )
    if scene.fit.random:
        return normality
    meaning = "Near 2 if neighbouring rows' residuals are unrelated; near 0 if alike."
    durbin_watson = fact("Durbin-Watson", tests.durbin_watson, meaning, 3)
    if is_mean_alone(scene.fit):
        return (*normality, durbin_watson)
    return (
        *normality,
        durbin_watson,
        test(
            "Breusch-Pagan",
            "breusch_pagan",
            "Koenker's n R² of the squared residuals. A small p: heteroscedasticity (uneven spread).",
        ),
        fact(
            "Condition number",
            tests.condition_number,
            "Of the design in its own units. It does not limit the accuracy here.",
        ),
    )


def area_facts(scene: Scene) -> list[Fact]:
    if (roc := scene.result.roc) is None:
        return []

    def cell(area: Area | None) -> Cell:
        if area is None:
            return Cell.absent("Under separation the fit without some rows is not known. Use Firth's fit.")
        return Cell.of_interval(np.array([area.estimate, area.lower, area.upper]), 3, null=0.5)

    apparent = (
        "The area under the ROC curve: how often an event has a higher prediction than a non-event, in the "
        f"rows that were fitted. With its {percent(scene.model.level)} interval."
    )
    corrected = "The AUC to expect of new rows: each pair is ranked by the fit without it."
    return [Fact("AUC", cell(roc.area), apparent), Fact("Corrected AUC", cell(roc.corrected_area), corrected)]
