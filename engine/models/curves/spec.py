"""The spec of a curve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.arrays import Floats
from engine.formula.parser import is_formula, parse_equation
from engine.formula.rewriting import respelled
from engine.formula.spelling import quote_name, spell
from engine.formula.tree import names_in
from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.options import Option, column, marked, pair_tuple, renamed_in_expression
from engine.models.parameters import ParameterModel
from engine.models.spec import X_POWERS, ReferenceModel
from engine.problems import Refusal, Remedy
from engine.table.table import Column

# "relative" and "sd" say what the weights column holds; the others weight by the fitted values or by x.
WEIGHTINGS = ("relative", "sd", "1/y", "1/y^2", *X_POWERS)


def _renamed_in_derived(derived: tuple[tuple[str, str], ...], old: str, new: str) -> object:
    return tuple((label, renamed_in_expression(text, old, new)) for label, text in derived)


@dataclass(frozen=True, kw_only=True)
class CurveModel(AdditiveErrorsModel, ParameterModel, ReferenceModel):
    """`formula` is an equation such as `y = a*x^b`. A potency's standard is the reference level."""

    kind = "curve"
    noun = "an equation"

    weighting: str = marked(
        "relative",
        Option("sd reads --weights as known SDs; sd, 1/y and 1/y^2 are for curves", choices=WEIGHTINGS),
    )
    group: str | None = column("fit a curve to each level of this column")
    scatter: str | None = marked(  # None is separate, unless the groups share a parameter
        None, Option("with --group: a sigma for each group, or one for all", choices=("separate", "pooled"))
    )
    derived: tuple[tuple[str, str], ...] = marked(  # (name, expression of the parameters)
        (),
        Option("a function of a curve's parameters", "derive", "NAME=EXPRESSION", repeatable=True),
        read=pair_tuple,
        renamed=_renamed_in_derived,
    )

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return not is_formula(text) and bool(parse_equation(text))

    @property
    def precision_weights(self) -> str | None:
        return self.weights if self.weighting == "relative" or self.x_weighting else None

    def precision(self, values: Floats) -> Floats:
        return values**-2.0 if self.weighting == "sd" else values

    @property
    def group_columns(self) -> tuple[str, ...]:
        return (self.group,) if self.group else ()

    @property
    def shares_parameters(self) -> bool:
        return any(setting.shared and not setting.fixed for setting in self.parameters)

    @property
    def separate_scatter(self) -> bool:
        usual = "pooled" if self.shares_parameters or self.errors != "normal" else "separate"
        return bool(self.group) and (self.scatter or usual) == "separate"

    def check(self) -> None:
        super().check()
        if self.errors != "normal" and self.separate_scatter:
            message = "A scatter for each group needs normal errors."
            pool = Remedy("Pool the scatter", replace(self, scatter=None))
            raise Refusal(message, pool, Remedy("Use normal errors", self.with_normal_errors()))
        if self.errors != "normal" and self.weighting != "relative" and not self.x_weighting:
            message = "Known SDs, and weights from the fitted values, need normal errors."
            raise Refusal(message, Remedy("Use normal errors", self.with_normal_errors()))

    def reduced_to(self, text: str) -> Self | None:
        if is_formula(text):
            return None
        return replace(self.with_formula(text, names_in(parse_equation(text)[1])), derived=())

    def with_response(self, name: str) -> Self:
        return replace(self, formula=f"{quote_name(name)} = {spell(parse_equation(self.formula)[1])}")

    def grouped_by(self, name: str) -> Self:
        return replace(self, group=self.group or name)

    def with_group(self, column: str | None) -> Self:
        """The settings of single groups go with the column that made those groups."""
        if column == self.group:
            return self
        return replace(self.without_settings_of(*self.levels_with_settings), group=column)

    def with_scatter(self, scatter: str) -> Self:
        """A scatter for each group, where that is the default, is left free to give way to other errors."""
        usual = replace(self, scatter=None)
        return usual if scatter == "separate" and usual.separate_scatter else replace(self, scatter=scatter)

    def of_group(self, level: str) -> Self:
        """The model of that group's rows alone."""
        names = dict.fromkeys(each.name for each in self.parameters if each.level in (None, level))
        settings = tuple(replace(self.setting_of(name, level), level=None) for name in names)
        return replace(self, group=None, scatter=None, parameters=settings)

    def with_group_as(self, level: str, alone: ParameterModel) -> Self:
        """With that group's settings those of a model of its rows alone."""
        model = self
        for name in dict.fromkeys(each.name for each in (*self.parameters, *alone.parameters)):
            new = alone.setting_of(name)
            model = model.with_setting(
                name, level, start=new.start, lower=new.lower, upper=new.upper, fixed=new.fixed
            )
        return model

    def with_levels_relabelled(self, before: Column, after: Column, new_label: Callable[[str], str]) -> Self:
        if before.name != self.group:
            return self
        moved = (replace(each, level=each.level and new_label(each.level)) for each in self.parameters)
        model = super().with_levels_relabelled(before, after, new_label)
        return replace(model, parameters=tuple({each.label: each for each in moved}.values()))

    def with_parameters_renamed(self, names: Mapping[str, str]) -> Self:
        derived = tuple((label, respelled(text, names)) for label, text in self.derived)
        return replace(super().with_parameters_renamed(names), derived=derived)


SPEC = CurveModel
