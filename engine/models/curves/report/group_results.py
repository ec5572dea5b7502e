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
from engine.models.curves.report.position_bounds import position_bounds
from engine.models.fitted import Remark, Verdict
from engine.models.groups import group_places
from engine.problems import Refusal
from engine.report.runaway import VAGUE
from engine.wording import quoted

_POSITIONS = ("half", "peak")  # the start rules of the parameters that are a place on x
_FAR_DOSE = 10.0  # a limit this many times beyond the doses is as good as open
_OUTER = 0.25  # the share of the range of x that counts as near an end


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
    profiled = result.uncertainty.profiled & ~still_waiting(result, parameters)
    levels, verdicts = tuple(part.level for part in fit.parts), tuple(part.verdict for part in fit.parts)
    rows = _GroupRows.of(fit, levels)
    fitted, partial = (np.array(verdicts) == each for each in ("fitted", "partial"))
    slots = np.zeros((len(levels), fit.layout.slots.shape[1]), np.intp)
    slots[np.isin(levels, fit.layout.levels)] = fit.layout.slots
    stopped = [slot for slot, remark in fit.estimates.remarks.items() if remark != Remark.UNIDENTIFIABLE]
    columns = []
    for name in _in_order(fit):
        own, nothing = slots[:, fit.layout.equation.parameters.index(name)], np.full(len(levels), np.nan)
        numbers = parameters.estimate[own], parameters.lower[own], parameters.upper[own]
        column = _only(GroupColumn(name, *numbers, nothing, nothing), fitted | partial)
        estimated = partial & fit.problem.free[own]
        if fit.match and fit.match.role(name).start in _POSITIONS:
            log = fit.match.curve.log_x
            ends = rows.x_range(fit, fit.match.x, log)
            index = fit.layout.equation.parameters.index(name)
            column = _one_sided(fit, column, index, own, estimated & ~profiled[own], ends, log)
            if result.uncertainty.calibrated:
                marked = fitted & fit.problem.free[own] & ~profiled[own]
                column = _profiled_outwards(fit, column, index, own, marked, ends, log)
            column = _bounded(column, estimated, ends, log)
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
        return start not in _POSITIONS, not start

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

    def x_range(self, fit: CurveFit, name: str, log: bool) -> Floats:
        x = fit.sample.table[name].values
        return self.ends(np.where(x > 0, x, np.nan) if log else x)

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


def _one_sided(
    fit: CurveFit, column: GroupColumn, index: int, slots: Integers, marked: Mask, ends: Floats, log: bool
) -> GroupColumn:
    """Wald's limits mean nothing for a partial curve, so the marked ones are open towards the nearer end."""
    upwards = column.estimate > (np.sqrt(ends[0] * ends[1]) if log else ends.mean(axis=0))
    bounds, towards = np.full(len(slots), np.nan), np.where(upwards, ends[::-1], ends)
    bounds[marked] = position_bounds(fit, index, slots[marked], towards[:, marked], log)
    lower = np.where(marked, np.where(upwards, bounds, -np.inf), column.lower)
    return replace(
        column, lower=lower, upper=np.where(marked, np.where(upwards, np.inf, bounds), column.upper)
    )


@np.errstate(all="ignore")
def _profiled_outwards(
    fit: CurveFit, column: GroupColumn, index: int, slots: Integers, marked: Mask, ends: Floats, log: bool
) -> GroupColumn:
    """Near an end of the data, Wald's limit towards that end is far too close, so the profile gives it."""
    low, high, estimate = np.log([*ends, column.estimate]) if log else (*ends, column.estimate)
    share = (estimate - low) / (high - low)
    marked, upwards = marked & (np.abs(share - 0.5) > 0.5 - _OUTER), share > 0.5
    far, limits = np.where(upwards, *_far_ends(ends, log)[::-1]), np.full(len(slots), np.nan)
    span = np.array([column.estimate, far])[:, marked]
    limits[marked] = position_bounds(fit, index, slots[marked], span, log)
    limits = np.where(limits == far, np.where(upwards, np.inf, -np.inf), limits)
    lower = np.where(upwards, column.lower, np.fmin(column.lower, limits))
    return replace(column, lower=lower, upper=np.where(upwards, np.fmax(column.upper, limits), column.upper))


def _far_ends(ends: Floats, log: bool) -> tuple[Floats, Floats]:
    low, high = ends
    return (low / _FAR_DOSE, high * _FAR_DOSE) if log else (2 * low - high, 2 * high - low)


def _bounded(column: GroupColumn, partial: Mask, ends: Floats, log: bool) -> GroupColumn:
    """A position beyond the data, or open towards one side, is known only to lie past a bound.

    That is the end of the data, or the profile's limit where that claims less.
    """
    (low, high), estimate, lower, upper = ends, column.estimate, column.lower, column.upper
    far_low, far_high = _far_ends(ends, log)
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
