"""The distribution of a column, and of a model's residuals."""

from contextlib import suppress
from dataclasses import replace

from engine.inference.influence import mean_of
from engine.inference.result import Result
from engine.models.curves.spec import CurveModel
from engine.models.distributions.fitting import DistributionFit, Field, best_of, fit_field
from engine.models.distributions.library import DISTRIBUTION_BY_NAME, FITTED
from engine.models.distributions.spec import DistributionModel
from engine.models.families import REAL
from engine.models.fitted import Fit
from engine.models.linear.spec import LinearModel
from engine.problems import Notice, Refusal, Remedy
from engine.report.content import Block, Facts, Page, Paragraph
from engine.report.scene import Scene, View
from engine.report.tables import PROFILING, criterion_fact, key_facts, parameter_grid, shown_parameters
from engine.report.views.likelihoods.pictures import Candidate, figures
from engine.report.views.likelihoods.ranking import (
    estimates_grid,
    estimates_text,
    own_notices,
    ranking_blocks,
    special_case_blocks,
    spread_facts,
)

QUICK_ROWS = 50_000
MOST_RIVALS = 2  # drawn beside the chosen distribution
FITTING_ALL = "Fitting every distribution"


def _candidates(chosen: DistributionFit, field: Field | None) -> list[Candidate]:
    rivals = [
        fit
        for fit in (field.fits if field else ())
        if fit.distribution is not chosen.distribution and fit.discrete == chosen.discrete
    ]
    return [
        Candidate(fit.distribution, tuple(fit.estimates.values)) for fit in [chosen, *rivals[:MOST_RIVALS]]
    ]


def distribution_page(scene: Scene) -> Page:
    fit, pending = scene.fit, shown_parameters(scene)[1]
    assert isinstance(fit, DistributionFit)
    sample, field = fit.sample, fit.field
    if field is None and (scene.thorough or sample.n <= QUICK_ROWS):
        with suppress(Refusal):  # a constant column has only its own
            field = fit_field(sample, fit.model)
    elif field is None:
        pending = pending or FITTING_ALL
    rivals = scene.toggle("rivals", "Runners-up", True, "Draw the next best distributions too, dashed.")
    candidates = _candidates(fit, field if rivals.value else None)
    *pictures, cumulative = figures(sample.y, sample.rows, sample.response.name, candidates)
    blocks: list[Block] = [
        Paragraph(f"{sample.response.name}: {fit.distribution.words}, {estimates_text(fit)}", headline=True),
        Facts("", (*key_facts(scene), criterion_fact(fit, "AIC"), *spread_facts(fit))),
        *pictures,
        *(ranking_blocks(field) if field else ()),
        parameter_grid(scene, fit.distribution.title),
        *special_case_blocks(fit),
        cumulative,
    ]
    return Page(tuple(blocks), (rivals,), (*scene.result.notices, *_counts_notice(fit)), pending)


def _counts_notice(fit: DistributionFit) -> list[Notice]:
    """The best continuous distribution is shown, though the values may be counts."""
    counts = [other for other in (fit.field.fits if fit.field else ()) if other.discrete and not fit.discrete]
    if not counts or fit.sample.y.max() > 50 or fit.sample.y.min() > 2:
        return []
    message = "These are small whole numbers. If they are counts, a distribution of counts is the one to use."
    return [Notice("counts", message, (Remedy(f"Use {counts[0].distribution.title}", counts[0].model),))]


def residual_page(scene: Scene) -> Page:
    fit, title = scene.fit, "Residual" if scene.fit.sample.weights is None else "Weighted residual"
    if scene.result.exact or not fit.df_residual:
        return Page((Paragraph("The model passes through every point, so there are no residuals to fit."),))
    if not scene.thorough and fit.sample.n > QUICK_ROWS:
        return Page((), pending=FITTING_ALL)
    sample = replace(fit.sample, y=scene.result.influence.pearson, weights=None, notices=())
    model = DistributionModel(formula=title, level=fit.model.level, intervals=fit.model.intervals)
    try:
        field = fit_field(sample, model, [each for each in FITTED if each.domain is REAL])
    except Refusal as refusal:
        return Page((Paragraph(refusal.message),))
    fits = {each.distribution.name: each for each in field.fits}
    options = [(name, each.distribution.title) for name, each in fits.items()]
    best = best_of(field).distribution.name
    choice = scene.choice("residual_distribution", "Distribution", options, best, "In order of AIC.")
    chosen = fits[choice.value]
    caption = "The residuals are taken as data here. Choose the errors of the model to refit it with them."
    *pictures, cumulative = figures(sample.y, sample.rows, title, _candidates(chosen, field))
    blocks: list[Block] = [
        *pictures,
        *ranking_blocks(field),
        estimates_grid(chosen.distribution.title, Result(chosen), scene.thorough, caption),
        *special_case_blocks(chosen),
        cumulative,
    ]
    notices = (*own_notices(chosen), *_refit_notice(fit, chosen))
    return Page(tuple(blocks), (choice,), notices, "" if scene.thorough else PROFILING)


def _refit_notice(fit: Fit, chosen: DistributionFit) -> list[Notice]:
    model, distribution = fit.model, chosen.distribution
    if not isinstance(model, LinearModel | CurveModel) or model.errors == distribution.name:
        return []
    remedy = Remedy(
        f"Use {distribution.words} errors", replace(model, errors=distribution.name, covariance="model")
    )
    return [
        Notice(
            "other-errors",
            f"The model assumes {DISTRIBUTION_BY_NAME[model.errors].words} errors.",
            (remedy,),
            serious=False,
        )
    ]


def _has_additive_errors(fit: Fit) -> bool:
    return fit.mean is not None and mean_of(fit).family.domain is REAL


VIEWS = (
    View("Fit", "Fit", distribution_page, lambda fit: isinstance(fit, DistributionFit)),
    View("Residuals", "Distribution", residual_page, _has_additive_errors),
)
