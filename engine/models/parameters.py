"""Models whose formula names its own parameters, and what the user can say about each of those."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.formula.operations import CONSTANTS
from engine.formula.rewriting import name_tokens, respelled
from engine.formula.spelling import quote_name, unused_name
from engine.models.options import Option, marked, pairs, texts
from engine.models.spec import Model
from engine.problems import Refusal
from engine.wording import quoted, roundings

if TYPE_CHECKING:
    from engine.models.fitted import Estimates


@dataclass(frozen=True)
class ParameterSetting:
    """What the user said about one parameter of an equation. All of it is optional."""

    name: str
    start: float | None = None
    lower: float | None = None
    upper: float | None = None
    fixed: bool = False  # held at `start`
    shared: bool = False  # one value for all groups
    level: str | None = None  # of the one group that it is for; what it leaves unsaid is as for all groups

    @property
    def label(self) -> str:
        return self.name if self.level is None else f"{self.name}[{self.level}]"

    def over(self, general: "ParameterSetting") -> "ParameterSetting":
        """What holds in a group that has this setting of its own."""
        valued = general if self.start is None and not self.fixed else self
        lower = general.lower if self.lower is None else self.lower
        upper = general.upper if self.upper is None else self.upper
        return ParameterSetting(
            self.name, valued.start, lower, upper, valued.fixed, general.shared, self.level
        )

    def beyond(self, general: "ParameterSetting") -> "ParameterSetting":
        """The inverse of `over`. An infinite bound lifts the general one."""

        def bound(own: float | None, usual: float | None, none: float) -> float | None:
            return None if own == usual else none if own is None else own

        valued = (self.start, self.fixed) != (general.start, general.fixed)
        return ParameterSetting(
            self.name,
            self.start if valued else None,
            bound(self.lower, general.lower, -np.inf),
            bound(self.upper, general.upper, np.inf),
            self.fixed and valued,
            level=self.level,
        )


def _number(name: str, value: Any) -> float | None:
    try:
        return None if value in (None, "") else float(value)
    except ValueError:
        raise Refusal(f"The value for {quoted(name)} must be a number, not {quoted(value)}.") from None


def _bounds(name: str, value: Any) -> tuple[float | None, float | None]:
    ends = value.split(":") if isinstance(value, str) else value
    if len(ends) != 2:
        raise Refusal(f"Write a bound as {name}=lower:upper; either side may be empty.")
    return _number(name, ends[0]), _number(name, ends[1])


def _read_settings(start: Any, bound: Any, fix: Any, share: Any) -> tuple[ParameterSetting, ...]:
    start, bound, fix = (pairs(given, commas=True) for given in (start, bound, fix))
    shared = texts(share, commas=True)

    def setting(label: str) -> ParameterSetting:
        of_group = None if label in shared else re.fullmatch(r"(.+?)\[(.+)\]", label)
        return ParameterSetting(
            of_group[1] if of_group else label,
            _number(label, fix.get(label, start.get(label))),
            *_bounds(label, bound.get(label, ":")),
            fixed=label in fix,
            shared=label in shared,
            level=of_group[2] if of_group else None,
        )

    return tuple(map(setting, dict.fromkeys([*start, *bound, *fix, *shared])))


@dataclass(frozen=True, kw_only=True)
class ParameterModel(Model):
    parameters: tuple[ParameterSetting, ...] = marked(
        (),
        Option("start values; the rest are found", "start", "a=1,b=2", repeatable=True),
        Option("either side may be empty", "bound", "b=0:1", repeatable=True),
        Option("hold parameters at these values; b[level]=1 is for one group", "fix", "b=1", repeatable=True),
        Option("parameters that all groups share", "share", "a,b", repeatable=True),
        read=_read_settings,
    )

    def setting_of(self, name: str, level: str | None = None) -> ParameterSetting:
        """What holds for the parameter in general, or in the group of this level."""
        stated = {each.level: each for each in self.parameters if each.name == name}
        general = stated.get(None, ParameterSetting(name))
        return (
            general if level is None else stated.get(level, ParameterSetting(name, level=level)).over(general)
        )

    def with_setting(self, name: str, level: str | None = None, /, **changes: Any) -> Self:
        """With something changed about one parameter, in general or in one group."""
        settings = {(setting.name, setting.level): setting for setting in self.parameters}
        changed = replace(self.setting_of(name, level), **changes)
        settings[name, level] = changed if level is None else changed.beyond(self.setting_of(name))
        stated = (each for each in settings.values() if each != ParameterSetting(each.name, level=each.level))
        return replace(self, parameters=tuple(stated))

    def with_positive(self, names: Collection[str]) -> Self:
        """With a lower bound of zero for these parameters, unless a setting says or implies another."""
        model = self
        for name in names:
            stated = [
                value for each in self.parameters if each.name == name for value in (each.start, each.upper)
            ]
            if self.setting_of(name).lower is None and not any(value and value < 0 for value in stated):
                model = model if self.setting_of(name).upper == 0 else model.with_setting(name, lower=0.0)
        return model

    @property
    def levels_with_settings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.level for each in self.parameters if each.level is not None))

    def without_settings_of(self, *levels: str) -> Self:
        return replace(self, parameters=tuple(each for each in self.parameters if each.level not in levels))

    def fixed_at_estimate(self, name: str, estimates: "Estimates", level: str | None = None) -> Self:
        """Held at its estimate, or at the median of those of its groups, which are called `name[level]`.

        The value is rounded by at most 1% of its standard error, or to about six digits if it has none.
        """
        setting = self.setting_of(name, level)
        own = [i for i, each in enumerate(estimates.names) if setting.label in (each, each.partition("[")[0])]
        if not own:
            raise Refusal(f"{quoted(setting.label)} has no estimate. Type the value to fix it at.")
        value = float(np.median(estimates.values[own]))
        error = np.fmin.reduce(estimates.errors[own])
        tolerance = max(0.01 * error, 1e-13 * abs(value)) if np.isfinite(error) else 1e-6 * abs(value)
        lower = -np.inf if setting.lower is None else setting.lower
        upper = np.inf if setting.upper is None else setting.upper
        close = (
            each for each in roundings(value) if abs(each - value) <= tolerance and lower <= each <= upper
        )
        return self.with_setting(name, level, start=next(close, value), fixed=True)

    def with_columns_swapped(self, old: str, new: str) -> Self:
        """With one column in place of another. If the formula has both, they change places."""
        return replace(self, formula=respelled(self.formula, {old: quote_name(new), new: quote_name(old)}))

    def with_formula(self, formula: str, parameters: Collection[str]) -> Self:
        """With another formula, and whatever was said about those of its parameters that this one has."""
        kept = tuple(setting for setting in self.parameters if setting.name in parameters)
        return replace(self, formula=formula, parameters=kept)

    def with_parameters_renamed(self, names: Mapping[str, str]) -> Self:
        settings = tuple(replace(each, name=names.get(each.name, each.name)) for each in self.parameters)
        return replace(self, formula=respelled(self.formula, names), parameters=settings)

    def with_columns_changed(self, before: Collection[str], after: Collection[str]) -> Self:
        """A name that is no column is a parameter. So a parameter makes way for a new column of its name,
        and a column that has gone gets the backticks that keep it from being fitted."""
        tokens = name_tokens(self.formula)
        taken = {*after, *(token.text for token in tokens)}
        bare = {token.text for token in tokens if token.kind == "name"}
        displaced = bare.intersection(after).difference(before, CONSTANTS)
        model = self.with_parameters_renamed({name: unused_name(name, taken) for name in displaced})
        gone = {name: f"`{name}`" for name in bare.intersection(before).difference(after)}
        return replace(model, formula=respelled(model.formula, gone))
