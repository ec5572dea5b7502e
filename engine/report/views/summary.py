"""The Summary tab: all estimates and fit statistics."""

from engine.inference.statistics import is_gaussian
from engine.report.content import Block, Facts, Page, Paragraph
from engine.report.facts import diagnostic_facts, likelihood_facts, scatter_facts, size_facts
from engine.report.prose.methods import interval_method
from engine.report.scene import Scene, View, always, is_mean_alone
from engine.report.tables import (
    covariance_source,
    parameter_grid,
    shown_parameters,
)
from engine.report.views.fit import reading_blocks


def summary_page(scene: Scene) -> Page:
    fit, pending = scene.fit, shown_parameters(scene)[1]
    own = scene.kind.summary(fit, scene)
    intervals = (
        "provisional (≈), until the final ones are ready" if pending else interval_method(scene.result)
    )
    errors = f" Standard errors: {covariance_source(scene.result)}." * scene.model.robust
    blocks: list[Block] = [
        Paragraph("formula", scene.model.formula_on_one_line, headline=True),
        Paragraph("method", f"{scene.kind.describe(fit)}.{errors} Intervals: {intervals}."),
        *(own.parameters or [parameter_grid(scene, "Estimates")]),
        *(reading_blocks(scene) if is_mean_alone(fit) else ()),
        *own.estimates,
        Facts("statistics", "Fit", (*size_facts(scene), *scatter_facts(scene), *own.statistics)),
        Facts("likelihood", "Likelihood", likelihood_facts(scene)),
    ]
    if is_gaussian(fit) and fit.joint:
        blocks.append(Facts("diagnostics", "Residual checks", diagnostic_facts(scene)))
    return Page((*blocks, *own.details), (), scene.result.notices, pending or own.pending)


VIEWS = (View("summary", "Summary", summary_page, always, in_report=always, needs_joint_fit=False),)
