"""The multinomial logit model, as a kind of model."""

from engine.models.fitted import categories_in
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.kind import outcome_kind
from engine.models.outcomes.levels import level_data
from engine.models.outcomes.multinomial.fitting import fit_multinomial
from engine.models.outcomes.report import probabilities
from engine.report.prose.methods import design_sentences


def _methods(fit: OutcomeFit) -> list[str]:
    categories = categories_in(fit)
    odds = f"Odds are of each level of {categories.name} against {categories.levels[0]}."
    return [odds, *design_sentences(fit)]


KIND = outcome_kind(
    fit=fit_multinomial,
    describe=lambda fit: "Multinomial logistic regression, by maximum likelihood",
    equation=lambda fit: fit.model.formula,
    methods=_methods,
    data=lambda fit, scene: level_data(fit),
    views=probabilities.VIEWS,
)
