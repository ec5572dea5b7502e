"""The distribution of a column."""

from contextlib import suppress

from engine.models.distributions.fitting import DistributionFit, DistributionRanking, rank_distributions
from engine.models.distributions.report.pictures import Candidate, figures
from engine.models.distributions.report.ranking import (
    estimates_text,
    ranking_blocks,
    special_case_blocks,
    spread_facts,
)
from engine.problems import Notice, Refusal, Remedy
from engine.report.content import Block, Facts, Page, Paragraph
from engine.report.key_facts import criterion_fact, key_facts
from engine.report.scene import Scene, View, always
from engine.report.tables import parameter_grid, shown_parameters

QUICK_ROWS = 50_000
MOST_RIVALS = 2  # drawn beside the chosen distribution
FITTING_ALL = "Fitting every distribution"


def candidates_of(chosen: DistributionFit, ranked_fits: DistributionRanking | None) -> list[Candidate]:
    rivals = [
        fit
        for fit in (ranked_fits.fits if ranked_fits else ())
        if fit.distribution is not chosen.distribution and fit.discrete == chosen.discrete
    ]
    return [
        Candidate(fit.distribution, tuple(fit.estimates.values)) for fit in [chosen, *rivals[:MOST_RIVALS]]
    ]


def distribution_page(scene: Scene) -> Page:
    fit, pending = scene.fit_as(DistributionFit), shown_parameters(scene)[1]
    sample, ranked_fits = fit.sample, fit.ranking
    if ranked_fits is None and (scene.thorough or sample.n <= QUICK_ROWS):
        with suppress(Refusal):  # a constant column has only its own
            ranked_fits = rank_distributions(sample, fit.model)
    elif ranked_fits is None:
        pending = pending or FITTING_ALL
    rivals = scene.toggle("rivals", "Runners-up", True, "Draw the next best distributions too, dashed.")
    candidates = candidates_of(fit, ranked_fits if rivals.value else None)
    *pictures, cumulative = figures(sample, sample.response.name, candidates)
    blocks: list[Block] = [
        Paragraph(
            "equation",
            f"{sample.response.name}: {fit.distribution.words}, {estimates_text(fit)}",
            headline=True,
        ),
        Facts("statistics", "", (*key_facts(scene), criterion_fact(fit, "AIC"), *spread_facts(fit))),
        *pictures,
        *(ranking_blocks(ranked_fits) if ranked_fits else ()),
        parameter_grid(scene, fit.distribution.title),
        *special_case_blocks(fit),
        cumulative,
    ]
    return Page(tuple(blocks), (rivals,), (*scene.result.notices, *_counts_notice(fit)), pending)


def _counts_notice(fit: DistributionFit) -> list[Notice]:
    """The best continuous distribution is shown, though the values may be counts."""
    counts = [
        other for other in (fit.ranking.fits if fit.ranking else ()) if other.discrete and not fit.discrete
    ]
    if not counts or fit.sample.y.max() > 50 or fit.sample.y.min() > 2:
        return []
    message = "These are small whole numbers. If they are counts, a distribution of counts is the one to use."
    return [Notice("counts", message, (Remedy(f"Use {counts[0].distribution.title}", counts[0].model),))]


VIEWS = (View("fit", "Fit", distribution_page, always, in_report=always),)
