"""Distributions fitted to a model's residuals."""

from dataclasses import replace

import numpy as np

from engine.inference.result import Result
from engine.models.distributions.fitting import DistributionFit, best_of, rank_distributions
from engine.models.distributions.library import DISTRIBUTION_BY_NAME, FITTED, NORMAL
from engine.models.distributions.report.pictures import figures
from engine.models.distributions.report.ranking import (
    estimates_grid,
    own_notices,
    ranking_blocks,
    special_case_blocks,
)
from engine.models.distributions.report.views import FITTING_ALL, QUICK_ROWS, candidates_of
from engine.models.distributions.spec import DistributionModel
from engine.models.errors.report.checks import with_errors
from engine.models.families import REAL
from engine.models.fitted import Fit, mean_of
from engine.problems import Notice, Refusal, Remedy
from engine.report.content import Block, Page, Paragraph
from engine.report.scene import Scene, View
from engine.report.tables import PROFILING


def residual_page(scene: Scene) -> Page:
    fit, title = scene.fit, "Residual" if scene.fit.sample.weights is None else "Weighted residual"
    if scene.result.exact or not fit.df_residual:
        return Page(
            (Paragraph("problem", "The model passes through every point, so there are no residuals to fit."),)
        )
    if not scene.thorough and fit.sample.n > QUICK_ROWS:
        return Page((), pending=FITTING_ALL)
    residuals = np.ldexp(scene.result.influence.pearson, fit.units.squares // 2)
    sample = replace(fit.sample, y=residuals, weights=None, notices=())
    model = DistributionModel(formula=title, level=fit.model.level, intervals=fit.model.intervals)
    try:
        field = rank_distributions(sample, model, [each for each in FITTED if each.domain is REAL])
    except Refusal as refusal:
        return Page((Paragraph("problem", refusal.message),))
    fits = {each.distribution.name: each for each in field.fits}
    options = [(name, each.distribution.title) for name, each in fits.items()]
    best = best_of(field).distribution.name
    choice = scene.choice("residual_distribution", "Distribution", options, best, "In order of AIC.")
    chosen = fits[choice.value]
    caption = "The residuals are taken as data here. Choose the errors of the model to refit it with them."
    *pictures, cumulative = figures(sample, title, candidates_of(chosen, field))
    blocks: list[Block] = [
        *pictures,
        *ranking_blocks(field),
        estimates_grid("estimates", chosen.distribution.title, Result(chosen), scene.thorough, caption),
        *special_case_blocks(chosen),
        cumulative,
    ]
    notices = (*own_notices(chosen), *_refit_notice(fit, chosen))
    return Page(tuple(blocks), (choice,), notices, "" if scene.thorough else PROFILING)


def _refit_notice(fit: Fit, chosen: DistributionFit) -> list[Notice]:
    present = mean_of(fit).family.name if fit.errors else NORMAL.name
    model = with_errors(fit, chosen.distribution.name)
    if model is None or chosen.distribution.name == present:
        return []
    message = f"The model assumes {DISTRIBUTION_BY_NAME[present].words} errors."
    remedy = Remedy(f"Use {chosen.distribution.words} errors", model)
    return [Notice("other-errors", message, (remedy,), serious=False)]


def _has_additive_errors(fit: Fit) -> bool:
    return fit.mean is not None and not fit.sample.n_censored and mean_of(fit).family.domain is REAL


VIEWS = (View("residuals.distribution", "Distribution", residual_page, _has_additive_errors),)
