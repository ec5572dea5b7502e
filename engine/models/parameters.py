"""Models whose formula names its own parameters, and what the user can say about each of those."""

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
    return tuple(
        ParameterSetting(
            name,
            _number(name, fix.get(name, start.get(name))),
            *_bounds(name, bound.get(name, ":")),
            fixed=name in fix,
            shared=name in shared,
        )
        for name in dict.fromkeys([*start, *bound, *fix, *shared])
    )


@dataclass(frozen=True, kw_only=True)
class ParameterModel(Model):
    parameters: tuple[ParameterSetting, ...] = marked(
        (),
        Option("start values; the rest are found", "start", "a=1,b=2", repeatable=True),
        Option("either side may be empty", "bound", "b=0:1", repeatable=True),
        Option("hold parameters at these values", "fix", "b=1", repeatable=True),
        Option("parameters that all groups share", "share", "a,b", repeatable=True),
        read=_read_settings,
    )

    def setting_of(self, name: str) -> ParameterSetting:
        return next((setting for setting in self.parameters if setting.name == name), ParameterSetting(name))

    def with_setting(self, name: str, **changes: Any) -> Self:
        """With something changed about one parameter."""
        settings = {setting.name: setting for setting in self.parameters}
        settings[name] = replace(self.setting_of(name), **changes)
        stated = (each for each in settings.values() if each != ParameterSetting(each.name))
        return replace(self, parameters=tuple(stated))

    def fixed_at_estimate(self, name: str, estimates: "Estimates") -> Self:
        """Held at its estimate, or at the median of those of its groups, which are called `name[level]`.

        The value is rounded by at most 1% of its standard error, or to about six digits if it has none.
        """
        own = [index for index, each in enumerate(estimates.names) if name in (each, each.partition("[")[0])]
        value = float(np.median(estimates.values[own]))
        error = np.fmin.reduce(estimates.errors[own])
        tolerance = max(0.01 * error, 1e-13 * abs(value)) if np.isfinite(error) else 1e-6 * abs(value)
        setting = self.setting_of(name)
        lower = -np.inf if setting.lower is None else setting.lower
        upper = np.inf if setting.upper is None else setting.upper
        close = (
            each for each in roundings(value) if abs(each - value) <= tolerance and lower <= each <= upper
        )
        return self.with_setting(name, start=next(close, value), fixed=True)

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
