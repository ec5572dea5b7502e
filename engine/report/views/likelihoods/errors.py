"""What the Summary tab adds for errors that are not normal."""

from engine.inference.result import Result
from engine.inference.simpler import against_normal
from engine.models.distributions.library import DISTRIBUTION_BY_NAME
from engine.report.content import Block, Paragraph
from engine.report.scene import Scene
from engine.report.views.likelihoods.ranking import estimates_grid, ratio_sentence


def error_blocks(scene: Scene) -> list[Block]:
    fit = scene.fit
    if fit.mean is None or fit.errors is None:
        return []
    distribution = DISTRIBUTION_BY_NAME[fit.mean.family.name]
    caption = "The scale is that of a row of weight 1." if fit.model.weights else ""
    blocks: list[Block] = [
        estimates_grid(f"{distribution.title} errors", Result(fit.errors.fit), scene.thorough, caption)
    ]
    if scene.thorough and (test := against_normal(scene.table, fit)):
        blocks.append(Paragraph(ratio_sentence(distribution, "normal", test, fit.model.level)))
    return blocks
