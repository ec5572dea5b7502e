"""Doubts about the fit of a system."""

import numpy as np

from engine.inference.result import Result
from engine.models.curves import kind as curves
from engine.models.curves.fitting import CurveFit
from engine.models.curves.starts import START_ROWS
from engine.models.curves.systems.search import other_solution
from engine.problems import Notice, Remedy
from engine.wording import listing, number

_MOST_ESTIMATES = 8


def checks(fit: CurveFit, result: Result) -> list[Notice]:
    return [*curves.KIND.checks(fit, result), *_two_solutions(fit)]


def _two_solutions(whole: CurveFit) -> list[Notice]:
    """As where two rates in series change places. Of groups fitted apart, the first stands for all."""
    part = next((each for each in whole.parts if each.verdict == "fitted"), None)
    fit = part.fit if part else whole
    assert isinstance(fit, CurveFit)
    problem, values = fit.problem, fit.solution.values
    regular = fit.solution.converged and fit.identifiability.complete and not (fit.errors or fit.censored)
    if not (regular and 1 < problem.free.sum() <= _MOST_ESTIMATES and problem.n <= START_ROWS):
        return []
    if (other := other_solution(problem, fit.solution)) is None:
        return []
    changed = np.flatnonzero(~np.isclose(other, values, rtol=1e-2, atol=0))
    written = listing([f"{fit.layout.names[index]} = {number(other[index], 3)}" for index in changed], 8)
    message = (
        f"The fit{f' of {whole.layout.group} {part.level}' if part else ''} is just as good with {written}. "
        "These data cannot tell the two solutions apart; start values or bounds choose one."
    )
    remedies = () if part else (Remedy("Take the other solution", fit.model_starting_at(other)),)
    return [Notice("two-solutions", message, remedies, serious=False)]
