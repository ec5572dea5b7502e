"""The words and statistics of a fit with errors in both variables."""

from engine.formula.spelling import display
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.models.curves.report import prose
from engine.models.curves.written import with_estimates
from engine.models.errors_in_x.fitting import OrthogonalFit
from engine.report.content import Cell, Fact
from engine.report.tables import fact, with_interval
from engine.wording import trimmed


def method_name(fit: OrthogonalFit) -> str:
    if fit.curve:
        return "Orthogonal distance"
    return "York" if fit.model.sd_ratio is None else "Weighted Deming" if fit.model.proportional else "Deming"


def equation(fit: OrthogonalFit) -> str:
    return with_estimates(fit.layout, fit.estimates.values, 3)


def reading(fit: OrthogonalFit, result: Result, parameters: Parameters) -> list[str]:
    if fit.curve:
        return prose.reading(fit.curve, result, parameters)
    limits = parameters.with_limits[-1]
    slope = with_interval(limits, fit.model.level)
    return [f"Allowing for the errors in {display(fit.x)}, the slope is {slope}."]


def methods(fit: OrthogonalFit) -> list[str]:
    model, x, y = fit.model, display(fit.x), fit.sample.response.name
    if model.sd_ratio is None:
        errors = f"The SDs of {x} and {y} were taken as known, from {model.x_sd} and {model.y_sd}."
    else:
        size = "CV" if model.proportional else "SD"
        errors = f"The {size} of the errors in {y} was taken as {trimmed(model.sd_ratio)} times that in {x}."
    return [errors, "Standard errors and profiles are adjusted for the estimation of each row's true x."]


def scatter_facts(fit: OrthogonalFit) -> list[Fact]:
    if (ratio := fit.model.sd_ratio) is None:
        meaning = (
            "The mean square of the weighted deviations, χ²/df. It is near 1 if the SDs explain the scatter."
        )
        return [Fact("MSWD", Cell.of_test(*fit.mswd), meaning)]
    size, meaning = (
        "CV" if fit.model.proportional else "SD",
        "Estimated from the scatter, with the ratio as given.",
    )
    return [
        fact(f"Error {size} of {name}", value, meaning, 3)
        for name, value in ((display(fit.x), fit.sigma), (fit.sample.response.name, ratio * fit.sigma))
    ]
