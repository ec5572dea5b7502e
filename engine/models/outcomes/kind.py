"""What the kinds that are built on the shared fitter have in common."""

from typing import Any

from engine.models.design.nesting import intercept_only, spans_design
from engine.models.families import Nesting
from engine.models.fitted import Fit
from engine.models.glm import conversion
from engine.models.kind import ModelKind, SummaryParts
from engine.models.outcomes.fitting import OutcomeFit
from engine.report.prose.effects import term_sentences
from engine.report.prose.equation import term_equation
from engine.report.prose.methods import design_sentences
from engine.report.scene import Scene
from engine.report.summary_blocks import covariance_blocks, ratio_blocks


def nesting(full: OutcomeFit, reduced: Fit) -> Nesting:
    """Each of the larger model's designs must span the smaller one's."""
    larger = [each.design for each in full.solution.coordinates.predictors]
    if isinstance(reduced, OutcomeFit):
        smaller = [each.design for each in reduced.solution.coordinates.predictors]
    elif reduced.design:
        smaller = [reduced.design]
    else:
        return "unknown"
    same_link = reduced.mean is not None and reduced.mean.link is full.mean.link
    return "regular" if same_link and all(map(spans_design, larger, smaller)) else "none"


def summary(fit: OutcomeFit, scene: Scene) -> SummaryParts:
    return SummaryParts(ratio_blocks(scene), details=covariance_blocks(scene))


def outcome_kind(**own: Any) -> ModelKind[Any, Any]:
    """A kind's record from the fields that are its own, of which `fit` and `describe` are needed."""
    shared: dict[str, Any] = {
        "variables": conversion.variables,
        "convert": conversion.convert,
        "nesting": nesting,
        "null_model": intercept_only,
        "simulate": lambda fit, random: None,
        "equation": term_equation,
        "reading": term_sentences,
        "methods": design_sentences,
        "summary": summary,
    }
    return ModelKind(**(shared | own))
