"""What is amiss between a system and its rows, in words."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from engine.formula.spelling import display
from engine.formula.tree import Number, names_in
from engine.models.curves.setup import Setup
from engine.models.curves.systems.function import SystemFunction, runs
from engine.problems import Notice, Refusal
from engine.wording import number, quoted, trimmed

MAX_RUNS = 200
_FAR = 10  # spans of the times


def check_runs(setup: Setup) -> None:
    function, table = setup.problem.function, setup.sample.table
    assert isinstance(function, SystemFunction)
    system = function.system
    if table[system.time].kind == "date" and not set(names_in(system.start)) & set(system.covariates):
        raise Refusal(
            f"{quoted(system.time)} holds dates, so the time of the initial values is unknown. "
            "Add a computed column of the days since then, and use it as the time."
        )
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
    times = setup.sample.table[system.time].values
    if isinstance(system.start, Number) and times.min() - system.start.value > _FAR * np.ptp(times) > 0:
        first = trimmed(times.min(), 10)
        message = (
            f"The initial values are at {system.time} = {display(system.start)}, long before the first row. "
            f"If that is not meant, give them there, as in {system.states[0]}({first}) = …"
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
