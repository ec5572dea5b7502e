"""What the Summary tab and the methods paragraph add for a GLM."""

from engine.models.glm.fitting import GeneralizedFit
from engine.models.kind import SummaryParts
from engine.report.prose.methods import design_sentences
from engine.report.scene import Scene
from engine.report.summary_blocks import covariance_blocks, predictor_blocks, ratio_blocks, test_blocks
from engine.report.tables import fact


def describe(fit: GeneralizedFit) -> str:
    return f"Generalized linear model: {fit.mean.family.title} family, {fit.mean.link.name} link"


def methods(fit: GeneralizedFit) -> list[str]:
    trials = [f"The response counts successes out of {fit.model.trials}."] * bool(fit.model.trials)
    theta = ["Theta was estimated by maximum likelihood, which the default intervals allow for."]
    return [*trials, *design_sentences(fit), *theta * (fit.theta is not None)]


def summary(fit: GeneralizedFit, scene: Scene) -> SummaryParts:
    tests, pending = test_blocks(scene)
    meaning = "The variance is mean + mean²/θ. Estimated by maximum likelihood."
    theta = [] if fit.theta is None else [fact("θ", fit.theta, meaning)]
    return SummaryParts(
        ratio_blocks(scene), theta, [*tests, *predictor_blocks(scene), *covariance_blocks(scene)], pending
    )
