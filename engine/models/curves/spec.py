"""The spec of a curve."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.arrays import Floats
from engine.formula.parser import is_formula, parse_equation
from engine.formula.rewriting import name_tokens, respelled
from engine.formula.spelling import quote_name, spell
from engine.formula.statements import is_system, parse_statements, starts_system
from engine.formula.terms import Term
from engine.models.curves.systems.editing import with_measured, with_time_named
from engine.models.errors_in_x.spec import ErrorsInXModel
from engine.models.options import Option, column, marked, pair_tuple, renamed_in_expression, texts
from engine.models.parameters import ParameterModel
from engine.models.spec import X_POWERS, ReferenceModel
from engine.problems import Refusal, Remedy
from engine.table.table import Column

# "relative" and "sd" say what the weights column holds; the others weight by the fitted values or by x.
WEIGHTINGS = ("relative", "sd", "1/y", "1/y^2", *X_POWERS)


def _renamed_in_derived(derived: tuple[tuple[str, str], ...], old: str, new: str) -> object:
    return tuple((label, renamed_in_expression(text, old, new)) for label, text in derived)


@dataclass(frozen=True, kw_only=True)
class CurveModel(ErrorsInXModel, ParameterModel, ReferenceModel):
    """`formula` is an equation such as `y = a*x^b`. A potency's standard is the reference level."""

    kind = "curve"
    noun = "an equation"

    weighting: str = marked(
        "relative",
        Option("sd reads --weights as known SDs; sd, 1/y and 1/y^2 are for curves", choices=WEIGHTINGS),
    )
    group: str | None = column("fit a curve to each level of this column")
    scatter: str | None = marked(  # None is separate, unless the groups share a parameter
        None,
        Option("a sigma for each group or measured column, or one for all", choices=("separate", "pooled")),
    )
    derived: tuple[tuple[str, str], ...] = marked(  # (name, expression of the parameters)
        (),
        Option("a function of a curve's parameters", "derive", "NAME=EXPRESSION", repeatable=True),
        read=pair_tuple,
        renamed=_renamed_in_derived,
    )
    subject: str | None = column("the subjects of a population curve", "repeated_in")
    varying: tuple[str, ...] = marked(  # none is all
        (),
        Option("with --repeated-in: the parameters that vary by subject (default: all)", metavar="a,b"),
        read=lambda given: tuple(texts(given, commas=True)),
    )
    correlations: str | None = marked(  # None estimates them if there are enough subjects
        None, Option("with --repeated-in: of the parameters that vary", choices=("estimated", "zero"))
    )

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return not is_formula(text) and bool(
            parse_statements(text) if is_system(text) or starts_system(text, ()) else parse_equation(text)
        )

    @property
    def kind_folder(self) -> str:
        if is_system(self.formula):
            return "engine.models.curves.systems"
        return "engine.models.mixed.curves" if self.subject else super().kind_folder

    @property
    def fits_censored(self) -> bool:
        return super().fits_censored and not self.subject

    @property
    def can_be_robust(self) -> bool:
        return super().can_be_robust and not self.subject

    @property
    def interval_kinds(self) -> tuple[str, ...]:
        return ("wald", "z") if self.subject else super().interval_kinds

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
        joint = self.shares_parameters or self.errors != "normal" or self.subject
        usual = "pooled" if joint else "separate"
        return bool(self.group) and (self.scatter or usual) == "separate"

    def check(self) -> None:
        super().check()
        self._check_subjects()
        if self.errors != "normal" and self.separate_scatter:
            message = "A scatter for each group needs normal errors."
            pool = Remedy("Pool the scatter", replace(self, scatter=None))
            raise Refusal(message, pool, Remedy("Use normal errors", self.with_normal_errors()))
        if self.errors != "normal" and self.weighting != "relative" and not self.x_weighting:
            message = "Known SDs, and weights from the fitted values, need normal errors."
            raise Refusal(message, Remedy("Use normal errors", self.with_normal_errors()))

    def check_typed(self) -> None:
        if self.shares_parameters and not self.group:
            raise Refusal("Parameters can be shared only if --group names the groups.")

    def _check_subjects(self) -> None:
        if not self.subject:
            if self.varying or self.correlations:
                raise Refusal("Parameters can vary by subject only if --repeated-in names the subjects.")
            return
        plain = Remedy("Take the rows as independent", self.with_subject(None))
        if is_system(self.formula):
            grouped = Remedy("Fit each subject as a group", self.with_subject(None).with_group(self.subject))
            raise Refusal("The parameters of a system cannot vary at random by subject.", grouped, plain)
        if self.subject == self.group:
            message = "The subjects cannot also be the groups, which each get a curve of their own."
            raise Refusal(message, Remedy("Use no groups", self.with_group(None)), plain)
        if self.errors != "normal":
            normal = Remedy("Use normal errors", self.with_normal_errors())
            raise Refusal("A population curve needs normal errors.", normal, plain)
        if self.weighting == "sd":
            unweighted = Remedy("Do not weight", replace(self, weighting="relative", weights=None))
            raise Refusal("A population curve estimates the scatter, so it takes no known SDs.", unweighted)
        if self.intervals not in (None, *self.interval_kinds):
            message = (
                f"A population curve has t intervals on Satterthwaite's df, and no {self.intervals} ones."
            )
            raise Refusal(message, Remedy("Use the default intervals", replace(self, intervals=None)))
        if self.separate_scatter:
            pool = Remedy("Pool the scatter", replace(self, scatter=None))
            raise Refusal("A population curve has one scatter for all groups.", pool, plain)

    def repeated_in(self, name: str, slopes: Collection[Term] = ()) -> Self:
        """A curve has only one column of subjects."""
        return self if self.subject else self.with_subject(name)

    def with_subject(self, column: str | None) -> Self:
        """The options that a population curve cannot take are reset."""
        if column is None:
            return replace(self, subject=None, varying=(), correlations=None)
        model = self.with_normal_errors().with_group(None if column == self.group else self.group)
        return replace(
            model, subject=column, scatter=None, covariance="model", cluster=None
        ).with_own_intervals()

    def varying_among(self, parameters: Sequence[str]) -> tuple[str, ...]:
        """Those of the equation's parameters that vary by subject. A fixed one does not."""
        estimated = tuple(name for name in parameters if not self.setting_of(name).fixed)
        return tuple(name for name in estimated if name in self.varying) or estimated

    def with_varying(self, name: str, varies: bool, parameters: Sequence[str]) -> Self:
        others = tuple(each for each in self.varying_among(parameters) if each != name)
        if not others and not varies:
            raise Refusal("At least one parameter must vary by subject. For none, set Repeated in to None.")
        return replace(self, varying=(*others, name) if varies else others)

    def with_formula(self, formula: str, parameters: Collection[str]) -> Self:
        varying = tuple(name for name in self.varying if name in parameters)
        return replace(super().with_formula(formula, parameters), varying=varying)

    def reduced_to(self, text: str) -> Self | None:
        if is_formula(text):
            return None
        return replace(self.with_formula(text, {token.text for token in name_tokens(text)}), derived=())

    def with_response(self, name: str) -> Self:
        if is_system(self.formula):
            return replace(self, formula=with_measured(self.formula, name))
        return replace(self, formula=f"{quote_name(name)} = {spell(parse_equation(self.formula)[1])}")

    def with_column_renamed(self, old: str, new: str) -> Self:
        named = replace(self, formula=with_time_named(self.formula, old))
        return super(CurveModel, named).with_column_renamed(old, new)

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
        varying = tuple(names.get(name, name) for name in self.varying)
        return replace(super().with_parameters_renamed(names), derived=derived, varying=varying)


SPEC = CurveModel
