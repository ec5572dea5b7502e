"""Lines and curves with errors in both variables, as a kind of model."""

from typing import Any

from engine.models.curves.nesting import tests_zero
from engine.models.curves.report.summary import derived_blocks, meaning_blocks
from engine.models.errors_in_x.fitting import OrthogonalFit, fit_orthogonal
from engine.models.errors_in_x.report import comparison, pictures, prose
from engine.models.errors_in_x.report.checks import checks
from engine.models.kind import ModelKind, SummaryParts, profile_if_small
from engine.models.registry import kind_for
from engine.report.scene import Scene
from engine.report.summary_blocks import covariance_blocks

WEAK = 1000  # a line this close to the vertical has no symmetric interval, however many rows there are


def _summary(fit: OrthogonalFit, scene: Scene) -> SummaryParts:
    if fit.curve is None:
        return SummaryParts(details=covariance_blocks(scene))
    details = [*meaning_blocks(fit.curve), *covariance_blocks(scene)]
    return SummaryParts(derived_blocks(fit.curve, scene, can_profile=False), details=details)


def _data(fit: OrthogonalFit, scene: Scene) -> dict[str, Any]:
    data = comparison.comparison_data(fit, scene) if comparison.compares_methods(fit) else {}
    if fit.model.sd_ratio is None:
        return data | dict(zip(("mswd", "mswd_p"), fit.mswd, strict=True))
    return data | {"sigma_x": fit.sigma, "sigma_y": fit.model.sd_ratio * fit.sigma}


KIND: ModelKind[Any, OrthogonalFit] = ModelKind(
    fit=fit_orthogonal,
    variables=lambda model, table: kind_for(type(model)).variables(model, table),
    convert=lambda model, variables, table: kind_for(type(model)).convert(model, variables, table),
    simulate=lambda fit, random: None,  # a new sample would need new x too
    default_intervals=lambda fit: "profile" if fit.vertical_statistic < WEAK else profile_if_small(fit),
    tests_zero=lambda fit: tests_zero(fit.curve) if fit.curve else True,
    checks=checks,
    describe=lambda fit: f"{prose.method_name(fit)} regression, with errors in both variables",
    equation=prose.equation,
    reading=prose.reading,
    methods=prose.methods,
    covariance_source="from a sandwich estimate, which allows for the errors in x",
    key_facts=prose.scatter_facts,
    summary=_summary,
    log_x=lambda fit: bool(fit.curve and fit.curve.match and fit.curve.match.curve.log_x),
    error_bars=pictures.error_bars,
    views=(*pictures.VIEWS, *comparison.VIEWS),
    data=_data,
)
