"""What is said of a curve in sentences."""

import numpy as np

from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.models.curves.fitting import CurveFit
from engine.models.curves.report.group_table import group_table, verdict_sentences
from engine.models.curves.weighting import describe_weighting
from engine.models.errors.report.prose import error_methods
from engine.report.prose.equation import centre
from engine.report.tables import with_interval
from engine.wording import listing

MOST_EQUATIONS = 3
MOST_CURVE_SENTENCES, MOST_NAMED_GROUPS = 2, 3


def equation(fit: CurveFit) -> str:
    few = len(fit.layout.levels) <= MOST_EQUATIONS and all(part.verdict == "fitted" for part in fit.parts)
    text = fit.equation(3) if few else fit.model.formula
    return text + " (the median)" * (centre(fit) == "median")


def reading(fit: CurveFit, result: Result, parameters: Parameters) -> list[str]:
    if fit.parts:
        return verdict_sentences(group_table(result, parameters).results)
    if withheld := result.uncertainty.calibration.withheld:
        return [withheld]
    pointer = ["The Groups view, under Compare, tests what differs between the groups."]
    return [
        *meanings(fit, parameters),
        *pointer * (len(fit.layout.levels) > 1),
        _loose_parameters(parameters),
    ]


def meaning_of(fit: CurveFit, name: str) -> str:
    """What the library says of a parameter, with the origin at which it is given."""
    meaning, origin = fit.match.role(name).meaning if fit.match else "", fit.layout.origin
    if meaning and origin and name in origin.names:
        return f"{meaning.removesuffix(' at x = 0').removesuffix(' at x = 1')} at {origin.place}"
    return meaning


def meanings(fit: CurveFit, parameters: Parameters) -> list[str]:
    """The parameters of a library curve by their meanings; of many, those that set its shape."""
    match, layout, sentences = fit.match, fit.layout, []
    names = match.names if match else ()
    if match and len(names) > MOST_CURVE_SENTENCES:
        names = tuple(sorted(names, key=lambda name: not match.role(name).start))
    for name in names:
        slots = [*dict.fromkeys(layout.slots[:, layout.equation.parameters.index(name)].tolist())]
        meaning = meaning_of(fit, name).partition(";")[0]
        if meaning and len(slots) <= MOST_NAMED_GROUPS and np.isfinite(parameters.se[slots]).all():
            groups = [f" for {level}" for level in layout.levels] if len(slots) > 1 else [""]
            limits = parameters.with_limits[slots]
            values = [
                with_interval(row, fit.model.level) + of for row, of in zip(limits, groups, strict=True)
            ]
            sentences.append(f"{name} ({meaning}) is {listing(values)}.")
    return sentences[:MOST_CURVE_SENTENCES]


def _loose_parameters(parameters: Parameters) -> str:
    open_ended = np.isinf(parameters.lower) | np.isinf(parameters.upper)
    names = [name for name, loose in zip(parameters.name, open_ended, strict=True) if loose]
    if not names:
        return ""
    return f"The data set no limit on one side of {listing(names)}; a wider range of x would help."


def methods(fit: CurveFit) -> list[str]:
    model = fit.model
    sentences = [describe_weighting(model)]
    if origin := fit.layout.origin:
        sentences.append(f"For {listing(origin.names)}, the origin was moved to {origin.place}.")
    if model.group:
        shared = [setting.name for setting in model.parameters if setting.shared]
        sharing = f", sharing {listing(shared, 50)}" if shared else ""
        sentences.append(f"Each level of {model.group} has its own curve{sharing}.")
        if model.weighting != "sd":
            sentences.append("Each has its own scatter." if fit.scatter else "Their scatter was pooled.")
    for setting in model.parameters:
        if setting.fixed:
            sentences.append(f"{setting.label} was fixed at {setting.start}.")
            continue
        if setting.start is not None and model.setting_of(setting.name).fixed:
            sentences.append(f"{setting.label} was estimated.")
        if setting.lower is not None or setting.upper is not None:
            ends = [
                f"{word} {end}"
                for word, end in (("at least", setting.lower), ("at most", setting.upper))
                if end is not None and np.isfinite(end)
            ]
            sentences.append(
                f"{setting.label} was held to {' and '.join(ends)}."
                if ends
                else f"{setting.label} was not bounded."
            )
    return [*filter(None, sentences), *error_methods(fit)]
