"""What is said of a system in sentences."""

import numpy as np

from engine.formula.spelling import display
from engine.formula.statements import parse_reactions
from engine.formula.tree import names_in
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.models.curves.equation import SystemEquation
from engine.models.curves.fitting import CurveFit
from engine.models.curves.report import prose as curves
from engine.models.curves.systems.function import SystemFunction
from engine.models.curves.systems.library import recognise_system
from engine.models.curves.systems.system import System
from engine.models.curves.written import with_values
from engine.report.tables import with_interval
from engine.wording import listing

_MOST_WRITTEN_OUT = 4  # states
_MOST_SENTENCES = 3


def system_of(fit: CurveFit) -> System:
    assert isinstance(fit.layout.equation, SystemEquation)
    return fit.layout.equation.system


def meaning_of(fit: CurveFit, name: str) -> str:
    """What the library says of a parameter or a state, if the system is one of its own."""
    known = recognise_system(system_of(fit))
    return known.meaning(name).partition(";")[0] if known else ""


def _rates(system: System, values: dict[str, float]) -> str:
    return "; ".join(
        f"d{state}/dt = {display(with_values(rate, values, 3))}"
        for state, rate in zip(system.states, system.rates, strict=True)
    )


def equation(fit: CurveFit) -> str:
    """The rates with the estimates written in, if they are few and the same in every group."""
    system, slots = system_of(fit), fit.layout.slots
    in_rates = [any(name in names_in(rate) for rate in system.rates) for name in system.parameters]
    if len(system.states) > _MOST_WRITTEN_OUT or (slots != slots[0])[:, in_rates].any():
        return fit.model.formula_on_one_line
    return _rates(system, dict(zip(system.parameters, fit.estimates.values[slots[0]], strict=True)))


def reading(fit: CurveFit, result: Result, parameters: Parameters) -> list[str]:
    sentences = []
    if not fit.parts and not result.uncertainty.calibration.withheld:
        limits = np.array([parameters.estimate, parameters.lower, parameters.upper]).T
        for name, slots in zip(system_of(fit).parameters, fit.layout.slots.T, strict=True):
            slot, meaning = slots[0], meaning_of(fit, name)
            if meaning and (slots == slot).all() and np.isfinite(parameters.se[slot]):
                sentences.append(f"{name} ({meaning}) is {with_interval(limits[slot], fit.model.level)}.")
    return [*sentences[:_MOST_SENTENCES], *curves.reading(fit, result, parameters)]


def methods(fit: CurveFit) -> list[str]:
    system, model, sentences = system_of(fit), fit.model, []
    if parse_reactions(model.formula):
        sentences.append(f"By the law of mass action, {_rates(system, {})}.")
    function = fit.problem.function
    assert isinstance(function, SystemFunction)
    method = "is linear, and was solved exactly" if function.dynamics.linear else "was integrated by LSODA"
    sentences.append(f"The system {method}.")
    if len(system.observations) > 1 and model.weighting != "sd":
        measured = listing([display(each.left) for each in system.observations], 30)
        scatter = "each with its own scatter" if fit.scatter else "with one scatter"
        sentences.append(f"The columns {measured} were fitted together, {scatter}.")
    bounded = model.with_positive(system.positive)
    kept = [name for name in system.parameters if bounded.setting_of(name) != model.setting_of(name)]
    if kept := [name for name in kept if not model.setting_of(name).fixed]:
        sentences.append(f"{listing(kept, 30)} could not be negative.")
    return [*sentences, *curves.methods(fit)]
