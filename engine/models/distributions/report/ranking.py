"""Tables and sentences about distributions fitted to the same values."""

from dataclasses import replace

import numpy as np

from engine.inference.comparison import RatioTest, akaike_weights, compare_alike
from engine.inference.result import Result
from engine.models.criteria import criteria
from engine.models.distributions.fitting import DistributionFit, DistributionRanking, fit_sample
from engine.models.distributions.library import (
    DISTRIBUTION_BY_NAME,
    GENERALIZED_NORMAL,
    NORMAL,
    STUDENT_T,
    Distribution,
)
from engine.models.fitted import Fit, Remark
from engine.problems import Notice, Refusal
from engine.report.content import Block, Cell, Fact, Grid, Paragraph
from engine.report.prose.methods import interval_method
from engine.report.tables import PROVISIONAL, digits_for, fact, grid, likelihood_cell, parameter_cells
from engine.wording import fixed, listing, number, p_phrase, percent


def estimates_text(fit: Fit, digits: int = 4) -> str:
    estimates, parts = fit.estimates, []
    for index, error in enumerate(estimates.errors):
        value = np.inf if estimates.remarks.get(index) == Remark.INFINITE else estimates.values[index]
        value = 0.0 if abs(value) < 1e-6 * error else value  # as is the location of residuals
        parts.append(f"{estimates.names[index]} {number(value, digits_for(value, error, digits))}")
    return ", ".join(parts)


def estimates_grid(id: str, title: str, result: Result, profiled: bool, caption: str = "") -> Grid:
    """For scales and shapes, of which zero is no hypothesis."""
    parameters, level = (
        result.estimates if profiled else result.wald_estimates,
        percent(result.fit.model.level),
    )
    slow = not profiled and result.uncertainty.profiled
    method = PROVISIONAL if slow else f"Confidence limit ({interval_method(result)})."
    headings = [
        "Parameter",
        ("Estimate", "By maximum likelihood."),
        ("SE", "Standard error, from the information matrix."),
        (f"Lower {level}", method),
        (f"Upper {level}", method),
    ]
    remarks = result.fit.estimates.remarks
    rows = [parameter_cells(parameters, i, remarks.get(i, ""), slow)[:5] for i in range(len(parameters.name))]
    return grid(id, title, headings, rows, caption)


def ranking_blocks(ranked_fits: DistributionRanking) -> list[Block]:
    blocks: list[Block] = []
    for discrete, title in ((False, "Continuous distributions by AIC"), (True, "Distributions of counts")):
        if fits := [fit for fit in ranked_fits.fits if fit.distribution.discrete == discrete]:
            caption = "The probability of a count is not a density, so these are not ranked with the others."
            blocks.append(
                _ranking(
                    "discrete" if discrete else "continuous",
                    title,
                    fits,
                    caption if discrete and blocks else "",
                )
            )
    if ranked_fits.unsuited:
        titles = listing(
            [distribution.words for distribution, _ in ranked_fits.unsuited], len(ranked_fits.unsuited)
        )
        blocks.append(Paragraph("unsuited", f"Not fitted: {titles}. {ranked_fits.unsuited[0][1]}"))
    return blocks


def _ranking(id: str, title: str, fits: list[DistributionFit], caption: str) -> Grid:
    aic = np.array([criteria(fit).aic for fit in fits])
    headings = [
        "Distribution",
        ("Estimates", "By maximum likelihood."),
        ("Log-likelihood", "At its maximum."),
        ("AIC", "-2 log-likelihood + 2k, for k parameters. Lower is better."),
        ("ΔAIC", "Above the best. Under 2 is weak evidence."),
        ("Weight", "Akaike weight: exp(-ΔAIC/2), scaled to add up to 1."),
    ]
    rows = [
        [
            Cell(fit.distribution.title),
            Cell(estimates_text(fit, 3), tooltip=" ".join(n.message for n in own_notices(fit))),
            *map(likelihood_cell, (fit.likelihood.maximum, value, value - aic[0])),
            Cell(fixed(weight, 3), weight),
        ]
        for fit, value, weight in zip(fits, aic, akaike_weights(aic), strict=True)
    ]
    return grid(id, title, headings, rows, caption)


def own_notices(fit: Fit) -> tuple[Notice, ...]:
    return tuple(notice for notice in fit.notices if notice not in fit.sample.notices)


def unbiased_sd(fit: DistributionFit) -> float | None:
    """Of the normal alone."""
    n = fit.sample.n
    if fit.distribution is not NORMAL or fit.sample.n_censored:
        return None
    return float(fit.estimates.values[1] * np.sqrt(n / (n - 1)))


def spread_facts(fit: DistributionFit) -> list[Fact]:
    if (unbiased := unbiased_sd(fit)) is None:
        return []
    return [
        fact("SD by ML", fit.estimates.values[1], "The root of the mean squared deviation: it divides by n."),
        fact("Unbiased SD", unbiased, "The root of the unbiased variance, which divides by n - 1."),
    ]


def special_case_test(fit: DistributionFit) -> tuple[DistributionFit, RatioTest] | None:
    """Against the first distribution that is a special case of this one."""
    for name, _ in fit.distribution.special_cases[:1]:
        try:
            simpler = fit_sample(
                fit.sample, replace(fit.model, distribution=name), DISTRIBUTION_BY_NAME[name]
            )
        except Refusal:
            return None
        if test := compare_alike(fit, simpler).test:
            return simpler, test
    return None


def special_case_blocks(fit: DistributionFit) -> list[Block]:
    if (found := special_case_test(fit)) is None:
        return []
    simpler, test = found
    text = ratio_sentence(fit.distribution, simpler.distribution.words, test, fit.model.level)
    if fit.distribution is GENERALIZED_NORMAL:
        text += f" At shape 2, scale = sd·√2 = {number(simpler.estimates.values[1] * np.sqrt(2))}."
    return [Paragraph("special-case", text)]


def ratio_sentence(larger: Distribution, smaller: str, test: RatioTest, level: float) -> str:
    null = {GENERALIZED_NORMAL: "shape = 2", STUDENT_T: "df = ∞"}.get(larger, "shape = 1")
    reference = "calibrated for few rows" + "; from an even mixture of χ², as df = ∞ is on the boundary" * (
        larger is STUDENT_T
    )
    verdict = "reject" if test.p_calibrated < 1 - level else "do not reject"
    return (
        f"Likelihood ratio test of {null}, the {smaller} distribution: Λ = {fixed(test.statistic, 3)}, "
        f"{p_phrase(test.p_calibrated)} ({reference}). "
        f"The data {verdict} it at the {percent(1 - level)} level."
    )
