"""What the Summary tab and the JSON add for errors that are not normal."""

from dataclasses import asdict, replace
from typing import Any

from engine.inference.comparison import RatioTest, compare, fit_beside
from engine.inference.result import Result
from engine.models.distributions.library import DISTRIBUTION_BY_NAME
from engine.models.distributions.report.ranking import estimates_grid, ratio_sentence
from engine.models.distributions.spec import DistributionModel
from engine.models.fitted import Fit
from engine.report.content import Block, Paragraph
from engine.report.data import parameter_records
from engine.report.scene import Scene
from engine.table.table import Table


def error_blocks(scene: Scene) -> list[Block]:
    fit = scene.fit
    if fit.mean is None or fit.errors is None:
        return []
    distribution = DISTRIBUTION_BY_NAME[fit.mean.family.name]
    caption = "The scale is that of a row of weight 1." if fit.model.weights else ""
    blocks: list[Block] = [
        estimates_grid("errors", f"{distribution.title} errors", error_result(fit), scene.thorough, caption)
    ]
    if scene.thorough and (test := against_normal(scene.table, fit)):
        blocks.append(Paragraph("errors-test", ratio_sentence(distribution, "normal", test, fit.model.level)))
    return blocks


def error_data(fit: Fit, scene: Scene) -> dict[str, Any]:
    if fit.mean is None or fit.errors is None:
        return {}
    errors: dict[str, Any] = {
        "name": fit.mean.family.name,
        "parameters": parameter_records(error_result(fit)),
    }
    if test := against_normal(scene.table, fit):
        errors["against_normal"] = asdict(test)
    return {"deviance": fit.likelihood.deviance / fit.estimates.scale, "errors": errors}


def against_normal(table: Table, fit: Fit) -> RatioTest | None:
    """The test of normal errors, where they are a special case of the fit's own."""
    if fit.mean is None or not fit.errors or not fit.mean.family.special_cases:
        return None
    return compare(table, fit, fit_beside(table, fit, fit.model.with_normal_errors())).test


def error_result(fit: Fit) -> Result:
    """The errors' scale and shape, as the fit of a distribution. It cannot be resampled without its mean."""
    assert fit.errors is not None
    intervals = None if fit.model.intervals == "bootstrap" else fit.model.intervals
    model = DistributionModel(formula=fit.sample.response.name, level=fit.model.level, intervals=intervals)
    return Result(replace(fit.errors.fit, model=model))
