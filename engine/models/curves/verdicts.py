"""What the reader of a curve fit must be told, and what can be done about it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.operations import special
from engine.models.curves.candidates import BATCH_SIZE, draw_candidates
from engine.models.curves.doses import negative_dose_notice, takes_doses
from engine.models.curves.equation import SystemEquation
from engine.models.curves.identifiability import Identifiability, exact_trade_offs, identify
from engine.models.curves.layout import ParameterLayout
from engine.models.curves.origin import origin_notice
from engine.models.curves.poles import find_pole
from engine.models.curves.problem import CurveData
from engine.models.curves.recognition import recognise
from engine.models.curves.scales import Scales
from engine.models.curves.setup import Setup
from engine.models.curves.spec import CurveModel
from engine.models.curves.starts import START_ROWS, Start
from engine.models.curves.systems.checks import distant_start, unsolvable
from engine.models.sample import refuse_rows
from engine.numerics.least_squares import (
    CLOSE,
    least_squares_step,
    levenberg_marquardt,
    on_bounds,
    rss_tolerance,
)
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.problems import Notice, Refusal, Remedy
from engine.wording import count, listing, number, quoted, rounded

SUGGEST = Remedy("Suggest a curve", view="fit.suggestions")
_chi_squared_tail = special("chdtrc")


def _owner(layout: ParameterLayout, index: int) -> tuple[str, str | None]:
    """An estimate's parameter, and its level if it is one group's own."""
    groups, places = np.nonzero(layout.slots == index)
    return layout.equation.parameters[places[0]], layout.levels[groups[0]] if layout.group and len(
        groups
    ) == 1 else None


def _named(layout: ParameterLayout, marks: Mask) -> str:
    return listing([layout.names[index] for index in np.flatnonzero(marks)])


@np.errstate(all="ignore")
def _lossless_fix(
    model: CurveModel, setup: Setup, solution: OptimizeResult[Linearized], known: Identifiability
) -> Remedy | None:
    """Fix a parameter of an exact trade-off, if the fit and all that it determines stay as they are.

    To fix any other at its estimate would make the remaining intervals falsely narrow.
    """
    problem, layout = setup.problem, setup.layout
    exact = exact_trade_offs(problem, solution.values, known.confounded)
    if layout.origin:  # a setting would be read at zero
        exact &= ~layout.origin.estimates
    few = problem.thinned(START_ROWS)
    best = levenberg_marquardt(few, solution.values, CLOSE, 40)
    slack = rss_tolerance(best.local)
    for name, slots in [*layout.slots_by_name.items()][::-1]:
        value = rounded(solution.values[slots[0]], 6)
        if exact[slots].all() and (value == 0 or 1e-15 < abs(value) < 1e15):
            values, free = best.values.copy(), problem.free.copy()
            values[slots], free[slots] = value, False
            held = replace(few, free=free)
            refit = levenberg_marquardt(held, values, CLOSE, 40)
            same = refit.deviance <= best.deviance + slack and (refit.values[slots] == value).all()
            if same and identify(held, refit.local).root.shape[1] == known.root.shape[1]:
                return Remedy(
                    f"Fix {name} at {number(value)}", model.with_setting(name, start=value, fixed=True)
                )
    return None


def verdicts(
    model: CurveModel,
    setup: Setup,
    start: Start,
    solution: OptimizeResult[Linearized],
    known: Identifiability,
    scale: float,
) -> Iterator[Notice]:
    layout, values = setup.layout, solution.values
    yield from equation_notices(model, setup)
    if not solution.converged:
        yield _unconverged(setup, solution)
    for index in np.flatnonzero(on_bounds(setup.problem, values)):
        side = "lower" if values[index] <= setup.problem.lower[index] else "upper"
        name, level = _owner(layout, int(index))
        implied = getattr(model.setting_of(name, level), side) is None  # as a system's rates have
        reason = ", which every parameter of a rate has by default" if implied else ""
        message = (
            f"{layout.names[index]} stopped at its {side} bound, {number(values[index])}{reason}. "
            "The data would take it further, so it has no standard error, and other intervals are rough."
        )
        freed = model.with_setting(name, level, **{side: -np.inf if implied else None})
        yield Notice("at-bound", message, (Remedy("Remove the bound", freed),))
    if known.confounded.any():
        message = (
            f"{_named(layout, known.confounded)} trade off: other values of them give the same curve, so the "
            "data cannot determine them one by one."
        )
        yield Notice("not-identifiable", message, (_lossless_fix(model, setup, solution, known) or SUGGEST,))
    if known.insensitive.any():
        message = (
            f"The data do not determine {_named(layout, known.insensitive)}: the curve does not respond."
        )
        yield Notice("not-identifiable", message, (SUGGEST,))
    if known.complete and solution.converged:
        yield from _nearly_confounded(layout, values, known.root * np.sqrt(scale))
    if start.overruled is not None:
        message = "Your start values led to a worse fit than the search found, so the search's fit is shown."
        yield Notice("start-overruled", message, serious=False)
    if model.weighting == "sd":
        yield from _scatter_against_known(model, solution.deviance, setup.sample.n - known.root.shape[1])
    yield from _poles(setup, values)


def equation_notices(model: CurveModel, setup: Setup) -> Iterator[Notice]:
    """Those that hold whatever the solution."""
    layout = setup.layout
    yield from _negative_doses(model, setup)
    if layout.origin:
        yield origin_notice(model, layout.equation, layout.origin)
    if isinstance(layout.equation, SystemEquation):
        yield from distant_start(setup)
    yield from _lookalikes(layout, setup)


def _negative_doses(model: CurveModel, setup: Setup) -> Iterator[Notice]:
    match, table = recognise(setup.layout.equation), setup.sample.table
    if match and takes_doses(match.curve) and table[match.x].values.min() < 0:
        yield negative_dose_notice(model, match.x, (*table.names, *setup.unused_columns))


def _unconverged(setup: Setup, solution: OptimizeResult[Linearized]) -> Notice:
    with np.errstate(all="ignore"):
        change = np.nan_to_num(
            np.abs(least_squares_step(solution.local, setup.problem.free) / solution.values)
        )
    moving = setup.problem.free & (change >= 0.2 * change.max())
    message = (
        f"The fit did not converge: {_named(setup.layout, moving)} had not settled. "
        "The best curve may lie where a parameter is infinite, or at the "
        "edge of the equation's domain. Do not rely on the estimates."
    )
    return Notice("not-converged", message, (SUGGEST,))


def _nearly_confounded(layout: ParameterLayout, values: Floats, root: Floats) -> Iterator[Notice]:
    errors = np.hypot.reduce(root, axis=1, initial=0)
    vague = errors > np.abs(values)
    if np.count_nonzero(vague) < 2:
        return
    directions = root[vague] / errors[vague, None]
    vague[vague] = np.sum(np.abs(directions @ directions.T) > 0.999, axis=1) > 1
    if vague.any():
        message = (
            f"{_named(layout, vague)} nearly trade off: their correlation is above 0.999, and each standard "
            "error exceeds its estimate. Rows over a wider range, or a simpler curve, would settle them."
        )
        yield Notice("weakly-determined", message, (SUGGEST,))


def _scatter_against_known(model: CurveModel, chi_squared: float, df: int) -> Iterator[Notice]:
    if df > 0 and _chi_squared_tail(df, chi_squared) < 0.001:
        message = (
            f"The rows scatter {number(np.sqrt(chi_squared / df), 3)} times as much as their standard "
            f"deviations say (χ² = {number(chi_squared)} on {df:,} degrees of freedom). Either the curve "
            "does not suit them, or the deviations are too small, and then so are the intervals."
        )
        yield Notice("overdispersion", message, (SUGGEST,))


def _poles(setup: Setup, values: Floats) -> Iterator[Notice]:
    layout = setup.layout
    for level, rows, slots in zip(layout.levels, setup.problem.groups, layout.slots, strict=True):
        if (place := find_pole(setup.problem, rows, values[slots])) is not None:
            message = (
                f"The curve{f' of {quoted(level)}' if level else ''} leaps to infinity at "
                f"{layout.equation.columns[0]} = {number(place)}, among the rows. If that is not meant, "
                "bound a parameter or choose another curve."
            )
            yield Notice("pole", message, (SUGGEST,))


def _lookalikes(layout: ParameterLayout, setup: Setup) -> Iterator[Notice]:
    """A mistyped column silently becomes a parameter."""
    for name in layout.equation.parameters:
        for column in setup.unused_columns:
            if len(name) > 2 and name.casefold() == column.casefold():
                message = f"{quoted(name)} is fitted as a parameter. The column is spelt {quoted(column)}."
                yield Notice("lookalike", message)


def undefined(model: CurveModel, setup: Setup) -> Refusal:
    """Why no start was found."""
    if isinstance(setup.layout.equation, SystemEquation):
        return unsolvable(setup)
    refusal = _undefined_rows(model, setup)
    if notice := next(_negative_doses(model, setup), None):
        return Refusal(f"{notice.message} {refusal.message}", *notice.remedies, *refusal.remedies)
    return refusal


def _undefined_rows(model: CurveModel, setup: Setup) -> Refusal:
    """The rows at which even the most widely defined candidate fails."""
    problem, first = setup.problem, setup.layout.slots[0]
    function, columns = setup.layout.bound(setup.sample.table)
    rows = CurveData(columns, setup.sample.y)
    few, names = rows.thinned(256), function.parameters
    fixed = {
        name: setup.given[slot] for name, slot in zip(names, first, strict=True) if not problem.free[slot]
    }
    scales, random = Scales(few.columns, few.y), np.random.default_rng(0)
    with np.errstate(all="ignore"):
        candidates = draw_candidates(function.node, names, scales, 4 * BATCH_SIZE, random, fixed)
        candidates = np.clip(candidates, problem.lower[first], problem.upper[first])

    def failing(rows: CurveData, values: Floats) -> Mask:
        mean = np.broadcast_to(function.value(problem.inputs(rows, values)), (*values.shape[1:-1], rows.n))
        return problem.undefined(mean)

    best = candidates[failing(few, candidates.T[:, :, None]).sum(axis=1).argmin()]
    faulty = setup.sample.rows[failing(rows, best)]
    if problem.family is not None:
        unweighted = Remedy("Do not weight", replace(model, weighting="relative"))
        reason = f"Weights of {model.weighting} need a curve that is above zero at every row"
        return (
            refuse_rows(reason, faulty, unweighted, excludable=False)
            if 0 < len(faulty) < rows.n
            else Refusal(f"{reason}.", unweighted)
        )
    response = setup.layout.equation.solved_for
    fault = f"has no solution for {quoted(response)}" if response else "is undefined or infinite"
    if 0 < len(faulty) < rows.n:
        return refuse_rows(
            f"The equation {fault} {'in' if response else 'for'} {count(len(faulty), 'row')}", faulty, SUGGEST
        )
    if response:
        return Refusal(
            f"The equation {fault}, which stands on both sides, at any parameter value tried.", SUGGEST
        )
    return Refusal(
        "The equation is undefined or infinite for these rows, at every parameter value tried. Look for the "
        "logarithm, root or power of a negative number, a division by zero, or bounds that force one.",
        SUGGEST,
    )
