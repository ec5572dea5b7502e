"""What is amiss between a system and its rows, in words."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.formula.statements import Dose, Initial, parse_statements
from engine.formula.tree import Number, StringLiteral, names_in
from engine.models.curves.setup import Setup
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems.choices import first_time, starting_at
from engine.models.curves.systems.function import SystemFunction, runs
from engine.problems import Notice, Refusal, Remedy
from engine.wording import number, quoted

MAX_RUNS = 200
_FAR = 10  # spans of the times


def check_dates(model: CurveModel, setup: Setup) -> None:
    """A plain number among dates would be a day in 1970."""
    times = setup.sample.table[setup.layout.equation.columns[0]]
    statements = parse_statements(model.formula)
    starts = [each.time for each in statements if isinstance(each, Initial)]
    doses = [time for each in statements if isinstance(each, Dose) for time in each.times]
    if times.kind != "date":
        if any(isinstance(each, StringLiteral) for each in (*starts, *doses)):
            raise Refusal(f"{quoted(times.name)} holds numbers, so no time in the system can be a date.")
    elif any(isinstance(each, Number) for each in (*starts, *doses)):
        dated = replace(model, formula=starting_at(model.formula, times))
        remedies = [Remedy("Start at the first date", dated)] * isinstance(starts[0], Number)
        example = f"A({first_time(times)})"
        message = (
            f"{quoted(times.name)} holds dates, so write the times of initial values and doses as {example}."
        )
        raise Refusal(message, *remedies)


def check_runs(setup: Setup) -> None:
    function = setup.problem.function
    assert isinstance(function, SystemFunction)
    system = function.system
    count, in_rates = 0, {name for rate in system.rates for name in names_in(rate)}
    for rows in setup.problem.groups:
        times = rows.columns[system.time]
        count += sum(1 for _ in runs([rows.columns[name] for name in system.covariates], times))
        for name in in_rates.intersection(system.covariates):
            spans = sorted(
                (times[own].min(), times[own].max()) for _, own in runs([rows.columns[name]], times)
            )
            if len(spans) > 1 and all(one[1] < other[0] for one, other in pairwise(spans)):
                raise Refusal(
                    f"{quoted(name)} changes with {quoted(system.time)}, but a column in a rate must be "
                    f"constant throughout a run. Write it as a function of {quoted(system.time)} instead. "
                    "If each value is a run of its own, choose that column as the group."
                )
    if count > MAX_RUNS:
        raise Refusal(
            f"The rows make {count:,} runs, one for each group and each set of values in the columns that "
            f"the system reads; the limit is {MAX_RUNS}."
        )


def distant_start(setup: Setup) -> Iterator[Notice]:
    """Calendar years, say, with the initial values left at time zero."""
    assert isinstance(setup.problem.function, SystemFunction)
    system = setup.problem.function.system
    column = setup.sample.table[system.time]
    times, first = column.values, first_time(column)
    if isinstance(system.start, Number) and times.min() - system.start.value > _FAR * np.ptp(times) > 0:
        message = (
            f"The initial values are at {system.time} = {column.spell(system.start.value)}, long before the "
            f"first row. If that is not meant, give them there, as in {system.states[0]}({first}) = …"
        )
        yield Notice("distant-start", message)


def unsolvable(setup: Setup) -> Refusal:
    """Why no start was found, going by the given values, with 1 for those not given."""
    problem, function = setup.problem, setup.problem.function
    assert isinstance(function, SystemFunction)
    values, time = (
        np.clip(np.nan_to_num(setup.given, nan=1.0), problem.lower, problem.upper),
        function.system.time,
    )
    message = "The system has no solution at all the rows, for any parameter values tried."
    for rows, slots in zip(problem.groups, problem.slots, strict=True):
        inputs = problem.inputs(rows, values[slots])
        if (lost := ~np.isfinite(function.states(inputs)).all(axis=0)).any():
            return Refusal(
                f"{message} It blows up, becomes undefined or needs too many steps before {time} = "
                f"{number(rows.columns[time][lost].min())}. Check the signs in the rates, the initial "
                "values and their time, and any division by zero; or give start values."
            )
        if (lost := problem.undefined(function.value(inputs))).any():
            fault = "is not above zero, as these weights need," if problem.family else "is undefined"
            return Refusal(
                f"{message} What is measured {fault} at {time} = {number(rows.columns[time][lost].min())}. "
                "Look for the logarithm of a state that is zero there, or leave those rows out."
            )
    return Refusal(message)
