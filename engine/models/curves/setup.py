"""From a table and a curve model to the problem that the solver sees."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.tree import Node
from engine.models.curves.equation import Equation, SystemEquation, read_equation
from engine.models.curves.layout import ParameterLayout
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.quantities import with_constants
from engine.models.curves.spec import CurveModel
from engine.models.curves.weighting import variance_family, with_known_deviations
from engine.models.groups import MAX_GROUPS, labelled
from engine.models.parameters import ParameterModel, ParameterSetting
from engine.models.sample import Sample, draw_sample
from engine.problems import Refusal, Remedy
from engine.table.table import Table
from engine.wording import count, did_you_mean, listing, number, quoted

MAX_ESTIMATES = 600  # over all groups of a joint fit
LARGEST = 1e140  # sums of squares of such values, and of their reciprocals, can still be held


@dataclass(frozen=True, eq=False)
class Setup:
    sample: Sample
    layout: ParameterLayout
    problem: CurveProblem
    given: Floats  # fixed values and starts; NaN for the rest
    unused_columns: tuple[str, ...]


def set_up(table: Table, model: CurveModel, keep: Mask | None, joint: bool = True) -> Setup:
    """Unless it is for a `joint` fit, there may be any number of estimates."""
    equation = read_equation(model.formula, table)
    if isinstance(equation, SystemEquation):
        model = model.with_positive(equation.system.positive)
    settings = checked_settings(equation, model)
    family = variance_family(model)
    sample = with_constants(_sample(table, model, keep, equation), table, model)
    levels = tuple(labelled(sample.table[model.group])[0]) if model.group else ("",)
    own = _own_settings(model, table, levels)
    layout = _lay_out(equation, model.group, levels, settings, {each.name for each in own})
    if joint:
        check_estimates(layout)
    function, columns = layout.bound(sample.table)
    check_sizes({**columns, sample.response.name: sample.y})
    groups = [CurveData(columns, sample.y, sample.weights)]
    if len(levels) > 1:
        groups = [groups[0].take(places) for places in _members(layout, sample)]
    numbers = np.empty((len(layout.names), 4))
    numbers[layout.slots] = [setting_numbers(setting) for setting in settings]
    for each in own:
        slot = layout.slots[levels.index(str(each.level)), equation.parameters.index(each.name)]
        numbers[slot] = setting_numbers(each)
    given, lower, upper, free = numbers.T.copy()
    check_rows(model, sample.n, int(free.sum()))
    problem = CurveProblem(function, tuple(groups), layout.slots, lower, upper, free > 0, family)
    return Setup(
        sample, layout, problem, given, tuple(name for name in table.names if name not in sample.table)
    )


def check_estimates(layout: ParameterLayout) -> None:
    if len(layout.names) > MAX_ESTIMATES:
        raise Refusal(
            f"{count(len(layout.levels), 'group')} make {len(layout.names):,} parameters; the limit is "
            f"{MAX_ESTIMATES} for groups that are fitted together. Use fewer groups, or fit each by itself, "
            "with normal errors, a scatter of its own and nothing shared."
        )


def check_rows(model: CurveModel, n: int, n_free: int) -> None:
    if n <= n_free - (model.weighting == "sd"):
        raise Refusal(
            f"{count(n, 'row')} cannot determine {count(n_free, 'parameter')} and the scatter about "
            "the curve. Add rows, fix a parameter, or choose a simpler curve."
        )


def members(setup: Setup) -> list[Integers]:
    """The places in the sample of each group's rows."""
    return _members(setup.layout, setup.sample)


def _members(layout: ParameterLayout, sample: Sample) -> list[Integers]:
    codes = layout.codes(sample.table).astype(np.int16)  # short integers sort in linear time
    order, ends = np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)).tolist()
    return [order[start:end] for start, end in pairwise([0, *ends])]


def setup_of_group(whole: Setup, group: int, places: Integers) -> Setup:
    """One curve through the rows of this group, which have these places in the sample."""
    equation, origin, slots = whole.layout.equation, whole.layout.origin, whole.layout.slots[group]
    problem = whole.problem.only(whole.problem.groups[group], group)
    origin = origin and replace(origin, estimates=origin.estimates[slots])
    layout = ParameterLayout(equation, None, ("",), problem.slots, equation.parameters, origin)
    sample = replace(whole.sample.take(places), n_dropped=0, notices=())
    return Setup(sample, layout, problem, whole.given[slots], whole.unused_columns)


def check_sizes(columns: dict[str, Floats]) -> None:
    for name, values in columns.items():
        size = max(values.max(), -values.min())
        if size > LARGEST or 0 < size < 1 / LARGEST:
            raise Refusal(
                f"The values of {quoted(name)} reach {number(size)}. For a curve, a column's largest value "
                f"must lie between {number(1 / LARGEST, 1)} and {number(LARGEST, 1)} in size. "
                "Use another unit."
            )


def _sample(table: Table, model: CurveModel, keep: Mask | None, equation: Equation) -> Sample:
    columns = [*equation.columns, *filter(None, [model.group, model.subject])]
    draw = partial(_draw, table, model, columns)
    if isinstance(equation, SystemEquation) and equation.measurements:
        return equation.measurements.sample(table, model, keep, draw)
    return draw(keep, equation.left)


def _draw(table: Table, model: CurveModel, columns: list[str], keep: Mask | None, response: Node) -> Sample:
    if model.weighting != "sd":
        return draw_sample(
            table, model, keep, response, columns, weights=[model.weights] if model.weights else []
        )
    if model.weights is None:
        raise Refusal("Choose the column that holds the known standard deviations.")
    sample = draw_sample(table, model, keep, response, [*columns, model.weights])
    return with_known_deviations(sample, model.weights)


def checked_settings(equation: Equation, model: ParameterModel) -> list[ParameterSetting]:
    """Checks all the settings, and gives the general one of each parameter of the equation."""
    for stated in model.parameters:
        name, setting = stated.name, model.setting_of(stated.name, stated.level)
        if name not in equation.parameters:
            known = f" Its parameters are {listing(equation.parameters, 12)}."
            hint = did_you_mean(name, equation.parameters) or known
            others = tuple(each for each in model.parameters if each.name in equation.parameters)
            forget = Remedy(f"Forget {name}", replace(model, parameters=others))
            raise Refusal(f"The equation has no parameter {quoted(name)}.{hint}", forget)
        name, (start, lower, upper, _) = setting.label, setting_numbers(setting)
        if setting.level is not None and not model.group_columns:
            raise Refusal(
                f"{quoted(name)} names a group, but the model has no groups.", _forget(model, setting)
            )
        if not lower <= upper or lower == np.inf or upper == -np.inf:
            bounds = f"from {number(lower)} to {number(upper)}"
            raise Refusal(f"The bounds of {quoted(name)}, {bounds}, leave it no value.")
        if (setting.fixed or setting.start is not None) and not np.isfinite(start):
            raise Refusal(
                f"{quoted(name)} needs a number to {'be fixed at' if setting.fixed else 'start from'}."
            )
        if setting.fixed and not lower <= start <= upper:
            raise Refusal(f"{quoted(name)} is fixed at {number(start)}, which is outside its bounds.")
    return [model.setting_of(name) for name in equation.parameters]


def _forget(model: ParameterModel, setting: ParameterSetting) -> Remedy:
    others = tuple(each for each in model.parameters if each.label != setting.label)
    return Remedy(f"Forget {setting.label}", replace(model, parameters=others))


def _own_settings(model: CurveModel, table: Table, levels: tuple[str, ...]) -> list[ParameterSetting]:
    """What holds where a group has a setting of its own. One whose rows are all left out is passed over."""
    stated = [each for each in model.parameters if each.level is not None]
    known = labelled(table[model.group])[0] if stated and model.group else []
    found = []
    for each in stated:
        if each.level not in known:
            hint = did_you_mean(str(each.level), known)
            message = f"{quoted(str(model.group))} has no level {quoted(str(each.level))}.{hint}"
            raise Refusal(message, _forget(model, each))
        general = model.setting_of(each.name)
        if not general.shared or general.fixed:
            found.append(each.over(general))
        elif each.fixed or (each.lower, each.upper) != (None, None):
            message = f"{quoted(each.name)} cannot be both shared and fixed or bounded in one group."
            separate = Remedy(f"Separate {each.name}", model.with_setting(each.name, shared=False))
            raise Refusal(message, separate, _forget(model, each))
    return [each for each in found if each.level in levels]


def setting_numbers(setting: ParameterSetting) -> tuple[float, float, float, bool]:
    """The start, the two bounds, and whether the parameter is free."""
    lower = -np.inf if setting.lower is None else setting.lower
    upper = np.inf if setting.upper is None else setting.upper
    start = np.nan if setting.start is None else setting.start
    pinched = lower == upper and not setting.fixed
    return lower if pinched else start, lower, upper, not setting.fixed and not pinched


def _lay_out(
    equation: Equation,
    group: str | None,
    levels: tuple[str, ...],
    settings: list[ParameterSetting],
    varied: set[str],
) -> ParameterLayout:
    """The `varied` parameters have a setting for some group, and so a slot for each, even if fixed."""
    names: list[str] = []
    slots = np.empty((len(levels), len(settings)), np.intp)
    for index, setting in enumerate(settings):
        separate = len(levels) > 1 and (
            setting.name in varied or (not setting.shared and setting_numbers(setting)[-1])
        )
        slots[:, index] = len(names) + separate * np.arange(len(levels))
        names += [f"{setting.name}[{level}]" for level in levels] if separate else [setting.name]
    if len(levels) > MAX_GROUPS:
        raise Refusal(f"There are {len(levels):,} groups; the limit is {MAX_GROUPS:,}.")
    return ParameterLayout(equation, group, levels, slots, tuple(names))
