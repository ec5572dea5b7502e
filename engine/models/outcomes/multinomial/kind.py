"""The multinomial logit model, as a kind of model."""

from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.models.fitted import categories_in
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.kind import outcome_kind
from engine.models.outcomes.levels import draw_levels, level_data
from engine.models.outcomes.multinomial.fitting import fit_multinomial
from engine.models.outcomes.report import probabilities
from engine.report.coefficients import as_reported
from engine.report.prose.effects import term_sentences
from engine.report.prose.methods import design_sentences
from engine.report.tables import with_interval
from engine.wording import quoted


def _reading(fit: OutcomeFit, result: Result, parameters: Parameters) -> list[str]:
    """With three levels or more no one number describes a term, so the clearest coefficient follows."""
    sentences, layout = term_sentences(fit, result, parameters), fit.design.layout
    plain = not any(len(each.term) > 1 or each.splines for each in layout.regressors)
    slopes = [start + i for start in fit.formula_starts for i in layout.columns_of(*layout.terms.terms)]
    clear = [index for index in slopes if parameters.p[index] < 1 - fit.model.level]
    if sentences and plain and clear and len(fit.blocks) > 1:
        index = max(clear, key=lambda index: abs(parameters.statistic[index]))
        found = as_reported(fit, parameters)
        ratio = with_interval(found.with_limits[index], fit.model.level)
        sentences.append(
            f"The clearest effect is {quoted(found.name[index])}, with an odds ratio of {ratio}."
        )
    return sentences


def _methods(fit: OutcomeFit) -> list[str]:
    categories = categories_in(fit)
    odds = f"Odds are of each level of {categories.name} against {categories.levels[0]}."
    return [odds, *design_sentences(fit)]


KIND = outcome_kind(
    fit=fit_multinomial,
    simulate=draw_levels,
    describe=lambda fit: "Multinomial logistic regression, by maximum likelihood",
    equation=lambda fit: fit.model.formula,
    reading=_reading,
    methods=_methods,
    data=lambda fit, scene: level_data(fit),
    views=probabilities.VIEWS,
)
