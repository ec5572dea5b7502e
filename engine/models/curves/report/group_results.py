"""The numbers of the table of groups, for a fit with parts. What a group's rows do not show is left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.operations import CONSTANTS
from engine.formula.tree import Node, names_in
from engine.inference.parameters import Parameters
from engine.inference.part_profiles import PartlyProfiled
from engine.inference.result import Result
from engine.models.curves.equation import compiled
from engine.models.curves.fitting import CurveFit
from engine.models.curves.potency import potencies
from engine.models.curves.quantities import parameter_and_level, read_derived
from engine.models.curves.report.position_bounds import POSITIONS, far_ends, with_outer_limits, x_ranges
from engine.models.fitted import Remark, Verdict
from engine.models.groups import group_places
from engine.problems import Refusal
from engine.report.runaway import VAGUE
from engine.wording import quoted


@dataclass(frozen=True, eq=False)
class GroupColumn:
    """A parameter or derived quantity of each group. The estimate is NaN where the rows do not show it."""

    name: str
    estimate: Floats
    lower: Floats  # the limits are NaN for a derived or fixed quantity
    upper: Floats
    above: Floats  # in place of an estimate, what it is known to exceed; else NaN
    below: Floats
    derived: bool = False


@dataclass(frozen=True, eq=False)
class GroupResults:
    """In the order of the fit's parts."""

    levels: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    n: Integers
    r2: Floats
    columns: tuple[GroupColumn, ...]  # a midpoint first, then the other parameters, then what is derived


def group_results(result: Result, parameters: Parameters) -> GroupResults:
    """`parameters` are the result's estimates, or its provisional ones."""
    fit = result.fit
    assert isinstance(fit, CurveFit)
    parameters = _with_bounds(fit, result, parameters)
    levels, verdicts = tuple(part.level for part in fit.parts), tuple(part.verdict for part in fit.parts)
    rows = _GroupRows.of(fit, levels)
    fitted, partial = (np.array(verdicts) == each for each in ("fitted", "partial"))
    slots = np.zeros((len(levels), fit.layout.slots.shape[1]), np.intp)
    has_fit = np.isin(levels, fit.layout.levels)
    slots[has_fit] = fit.layout.slots
    stopped = [slot for slot, remark in fit.estimates.remarks.items() if remark != Remark.UNIDENTIFIABLE]
    columns = []
    for name in _in_order(fit):
        own, nothing = slots[:, fit.layout.equation.parameters.index(name)], np.full(len(levels), np.nan)
        numbers = parameters.estimate[own], parameters.lower[own], parameters.upper[own]
        column = _only(GroupColumn(name, *numbers, nothing, nothing), fitted | partial)
        estimated = partial & fit.problem.free[own]
        if fit.match and fit.match.role(name).start in POSITIONS:
            ends = np.full((2, len(levels)), np.nan)
            ends[:, has_fit] = x_ranges(fit)
            column = _bounded(column, estimated, ends, fit.match.curve.log_x)
        else:
            in_y = name in fit.problem.function.linear
            column = _only(column, ~estimated | _is_narrow(column, rows.spread(fit.sample.y) * in_y))
            if not in_y:  # such as the slope of a step between two doses
                known = parameters.se[own] < VAGUE * np.abs(column.estimate)
                column = _only(column, known | np.isin(own, stopped))
        columns.append(column)
    columns += list(_derived_columns(fit, columns, levels, fitted | partial))
    n = np.array([part.n for part in fit.parts])
    return GroupResults(levels, verdicts, n, np.where(fitted | partial, rows.r2(fit), np.nan), tuple(columns))


def _with_bounds(fit: CurveFit, result: Result, parameters: Parameters) -> Parameters:
    """Wald's limits mean nothing for a partial curve, even if they were asked for or stand in for others."""
    marks = np.zeros(len(parameters.name), bool)
    for part in fit.parts:
        if part.verdict == "partial" and part.slots is not None:
            marks[part.slots] = True
    profiled = result.uncertainty.profiled & ~still_waiting(result, parameters)
    already_open = np.isinf([parameters.lower, parameters.upper]).any(axis=0)
    return with_outer_limits(fit, parameters, marks & ~profiled & ~already_open)


def still_waiting(result: Result, parameters: Parameters) -> Mask:
    """The estimates whose limits are Wald's in place of the profile's."""
    if isinstance(parameters, PartlyProfiled):
        return parameters.waiting
    return np.full(len(parameters.name), result.uncertainty.profiled and parameters is result.wald_estimates)


def derived_nodes(fit: CurveFit) -> tuple[dict[str, Node], list[str]]:
    """The library's derived quantities and the user's, and why any of those cannot be derived."""
    nodes = {name: fit.match.translate(text) for name, text in fit.match.curve.derived} if fit.match else {}
    problems, levels = [], fit.layout.levels if fit.layout.group else ()
    try:
        nodes |= potencies(fit)
    except Refusal as refusal:
        problems.append(refusal.message)
    for name, text in fit.model.derived:
        try:
            nodes[name] = read_derived(text, fit.layout.equation, levels, fit.sample.constants)
        except Refusal as refusal:
            problems.append(f"{quoted(name)} cannot be derived. {refusal.message}")
    if fit.random and (origin := fit.layout.origin):  # the expressions were meant for the equation as typed
        for name, node in list(nodes.items()):
            if any(parameter_and_level(each)[0] in origin.names for each in names_in(node)):
                del nodes[name]
                problems.append(
                    f"{quoted(name)} is not derived, since it uses a value that is given at {origin.place}. "
                    "Write that origin in the equation, and derive it from there."
                )
    return nodes, problems


def _in_order(fit: CurveFit) -> list[str]:
    def rank(name: str) -> tuple[bool, bool]:
        start = fit.match.role(name).start if fit.match else ""
        return start not in POSITIONS, not start

    return sorted(fit.layout.equation.parameters, key=rank)


@dataclass(frozen=True, eq=False)
class _GroupRows:
    codes: Integers  # the group of each row used
    count: int

    @staticmethod
    def of(fit: CurveFit, levels: tuple[str, ...]) -> "_GroupRows":
        (column,) = fit.model.group_columns
        return _GroupRows(group_places(fit.sample.table[column], levels), len(levels))

    def ends(self, values: Floats) -> Floats:
        ends = np.full((2, self.count), np.nan)
        np.fmin.at(ends[0], self.codes, values)
        np.fmax.at(ends[1], self.codes, values)
        return ends

    def spread(self, values: Floats) -> Floats:
        low, high = self.ends(values)
        return high - low

    @np.errstate(all="ignore")
    def r2(self, fit: CurveFit) -> Floats:
        def total(values: Floats) -> Floats:
            return np.bincount(self.codes, weights * values, self.count).astype(float)

        assert fit.mean is not None
        y, size = fit.sample.y, self.spread(fit.sample.y)[self.codes]  # scaled, so that no square overflows
        weights = fit.sample.row_weights
        centred = y - (total(y) / total(np.ones(len(y))))[self.codes]
        return 1 - total(((y - fit.mean.fitted) / size) ** 2) / total((centred / size) ** 2)


def _only(column: GroupColumn, shown: Mask) -> GroupColumn:
    estimate, lower, upper = np.where(shown, [column.estimate, column.lower, column.upper], np.nan)
    return replace(column, estimate=estimate, lower=lower, upper=upper)


@np.errstate(invalid="ignore")
def _is_narrow(column: GroupColumn, scale: Floats) -> Mask:
    """Whether the interval is narrow beside the estimate itself, or beside a scale that it has."""
    return column.upper - column.lower < np.fmax(2 * np.abs(column.estimate), scale)


def _bounded(column: GroupColumn, partial: Mask, ends: Floats, log: bool) -> GroupColumn:
    """A position beyond the data, or open towards one side, is known only to lie past a bound.

    That is the end of the data, or the profile's limit where that claims less.
    """
    (low, high), estimate, lower, upper = ends, column.estimate, column.lower, column.upper
    far_low, far_high = far_ends(ends, log)
    over = partial & ((estimate > high) | (~(upper <= far_high) & (estimate >= low)))
    under = partial & ~over & ((estimate < low) | ~(lower >= far_low))
    above, below = np.minimum(high, lower), np.maximum(low, upper)
    return replace(
        _only(column, ~(over | under)),
        above=np.where(over & (above > low), above, np.nan),
        below=np.where(under & (below < high), below, np.nan),
    )


def _derived_columns(
    fit: CurveFit, parameters: list[GroupColumn], levels: tuple[str, ...], shown: Mask
) -> Iterator[GroupColumn]:
    """Each is left out where a parameter of it is."""
    estimates, nothing = {each.name: each.estimate for each in parameters}, np.full(len(levels), np.nan)

    def values_of(name: str) -> Floats:
        if name in fit.sample.constants:
            return _GroupRows.of(fit, levels).ends(fit.sample.constants[name])[0]
        parameter, level = parameter_and_level(name)
        return estimates[parameter][slice(None) if level is None else [levels.index(level)] * len(levels)]

    for name, node in derived_nodes(fit)[0].items():
        inputs = {each: values_of(each) for each in names_in(node) if each not in CONSTANTS}
        values = compiled(node, tuple(inputs)).value(inputs)
        known = shown & np.isfinite(values) & np.isfinite([*inputs.values()]).all(axis=0)
        yield GroupColumn(name, np.where(known, values, np.nan), nothing, nothing, nothing, nothing, True)
