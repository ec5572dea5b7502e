"""What to fit. Each kind of model has a small frozen record, its spec, which holds only what JSON can."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

from engine.arrays import Floats
from engine.formula.parser import is_formula, parse_formula
from engine.formula.rewriting import name_tokens
from engine.formula.spelling import quote_name
from engine.formula.statements import on_one_line
from engine.formula.terms import RandomTerm, Term, Terms, expand_terms, terms_of, write_formula
from engine.formula.tree import Name, names_in
from engine.models.options import (
    Option,
    column,
    expression,
    marked,
    marks_of,
    pair_tuple,
    renamed_in_expression,
)
from engine.problems import Refusal, Remedy
from engine.table.table import Column, Table
from engine.wording import listing, quoted, trimmed

INTERVALS = ("wald", "z", "profile", "bootstrap")
COVARIANCES = ("model", "hc0", "hc1", "hc2", "hc3")
X_POWERS = {"1/x": 1, "1/x^2": 2}  # the weightings by a predictor
# These change what is made of a fit, but not the fit.
INFERENCE_OPTIONS = ("level", "intervals", "covariance")


@dataclass(frozen=True, kw_only=True)
class Model:
    kind: ClassVar[str]  # its id in the project file
    noun: ClassVar[str]  # such as "a linear model"
    flags: ClassVar[tuple[Option, ...]] = ()  # options that ask for this kind, and set no field

    formula: str
    weights: str | None = column("precision weights")
    frequencies: str | None = column("how many observations each row stands for")
    level: float = marked(0.95, Option("of every interval (default 0.95)", type=float))
    intervals: str | None = marked(  # None leaves it to the kind and size of the fit
        None, Option("default: profile for small GLMs and curves, else wald", choices=INTERVALS)
    )
    covariance: str = marked(
        "model", Option("hc0 to hc3 are robust to unequal variances", choices=COVARIANCES)
    )
    cluster: str | None = column("cluster-robust (CR2) errors, for rows that are alike within its levels")

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        """Whether this text and these options ask for this kind. Raises Refusal if its syntax is wrong."""
        raise NotImplementedError

    @classmethod
    def like(cls, other: Model) -> Self:
        """A model of this kind, with all the fields that it has in common with another."""
        shared = {f.name: getattr(other, f.name) for f in fields(cls) if hasattr(other, f.name)}
        if not isinstance(other, cls):
            shared.pop("method", None)  # each kind has methods of its own
        return cls(**shared)

    @property
    def formula_on_one_line(self) -> str:
        return on_one_line(self.formula)

    @property
    def kind_folder(self) -> str:
        """The package whose `KIND` fits this model. By default, that of its spec."""
        return type(self).__module__.rpartition(".")[0]

    @property
    def can_be_robust(self) -> bool:
        """Whether there are robust covariances."""
        return False

    @property
    def can_cluster(self) -> bool:
        """Whether there is a cluster-robust covariance."""
        return False

    @property
    def fits_censored(self) -> bool:
        """Whether rows with a censored response are among those fitted."""
        return False

    @property
    def robust(self) -> bool:
        """Whether the covariance is a sandwich estimate, and not the model's own."""
        return self.covariance != "model" or bool(self.cluster)

    @property
    def interval_kinds(self) -> tuple[str, ...]:
        return INTERVALS

    @property
    def precision_weights(self) -> str | None:
        """The weights column, if another kind of model could take it over."""
        return self.weights

    @property
    def x_weighting(self) -> str | None:
        """One of X_POWERS, if the rows are weighted by their predictor."""
        return None

    @property
    def weights_count_rows(self) -> bool:
        """Whether a weight of k gives the estimates and standard errors that k copies of its row would."""
        return False

    @property
    def weight_columns(self) -> tuple[str, ...]:
        """The columns whose `precision`s multiply to a row's weight."""
        return (self.weights,) if self.weights else ()

    def precision(self, values: Floats) -> Floats:
        """What the values of a weight column do to the weight."""
        return values

    @property
    def group_columns(self) -> tuple[str, ...]:
        """Columns that the model takes as categories whatever they hold, besides those of its formula."""
        return ()

    @property
    def labels(self) -> dict[str, str]:
        """The levels that the options name, by their column."""
        return {}

    def with_references(self, wanted: Callable[[str, str], bool]) -> Self:
        """With only those reference levels that are wanted, going by their column and label."""
        return self

    def check(self) -> None:
        """Refuse options that are out of range, or do not go together."""
        if not 0 < self.level < 1:
            raise Refusal(
                f"The level must lie between 0 and 1, such as 0.95, and {trimmed(self.level)} does not."
            )
        for name, marks in marks_of(self).items():
            value, choices = getattr(self, name), [each for o in marks.options for each in o.choices]
            if choices and value is not None and value not in choices:
                raise Refusal(f"The choices for {name} are {listing(choices, 12)}, not {quoted(value)}.")
        if self.covariance != "model" and not self.can_be_robust:
            message = "Robust standard errors are only for least squares and GLMs, without random terms."
            raise Refusal(message, Remedy("Use the model's own", replace(self, covariance="model")))
        if self.cluster:
            self._check_cluster()

    def check_typed(self) -> None:
        """Refuse options that would have no effect. The window keeps those, for when they apply again."""

    def _check_cluster(self) -> None:
        if not self.can_cluster:
            problem = "are only for least squares and GLMs with a ~ formula and no random terms"
        elif self.covariance != "model":
            problem = f"allow for unequal variances already, and do not go with {self.covariance.upper()}"
        elif self.intervals == "bootstrap":
            problem = "do not go with the bootstrap, which takes the rows as independent"
        else:
            return
        raise Refusal(
            f"Cluster-robust errors {problem}.", Remedy("Do not cluster", replace(self, cluster=None))
        )

    def reduced_to(self, text: str) -> Self | None:
        """The smaller model that this text stands for; None if that is of another kind."""
        return replace(self, formula=text)

    def with_response(self, name: str) -> Self:
        """With this column as it stands in place of a transformed response."""
        return replace(self, formula=quote_name(name))

    def with_own_intervals(self) -> Self:
        return self if self.intervals in self.interval_kinds else replace(self, intervals=None)

    def with_normal_errors(self) -> Self:
        """The same mean by least squares, where the kind has a choice of errors."""
        return self

    def grouped_by(self, name: str) -> Self:
        """The model with the levels of this column kept apart, if the kind can do that."""
        return self

    @property
    def status_column(self) -> str | None:
        """The column that says which responses are censored."""
        return None

    def with_status(self, name: str | None, event: str | None = None) -> Self:
        """The model with this status column, or with none, if the kind takes one."""
        return self

    def repeated_in(self, name: str, slopes: Collection[Term] = ()) -> Model:
        """The model with effects that vary at random between this column's groups, if the kind has them."""
        return self

    @property
    def expressions(self) -> dict[str, str]:
        """The formula and the options that are written like it, by their fields."""
        written = [name for name, marks in marks_of(self).items() if marks.renamed is renamed_in_expression]
        return {name: text for name in ("formula", *written) if (text := getattr(self, name))}

    def with_expressions(self, rewritten: Callable[[str], str]) -> Self:
        changes: dict[str, Any] = {name: rewritten(text) for name, text in self.expressions.items()}
        return replace(self, **changes)

    def with_column_renamed(self, old: str, new: str) -> Self:
        changes = {
            name: marks.renamed(getattr(self, name), old, new)
            for name, marks in marks_of(self).items()
            if marks.renamed
        }
        return replace(self, formula=renamed_in_expression(self.formula, old, new) or "", **changes)

    def with_columns_changed(self, before: Collection[str], after: Collection[str]) -> Self:
        """With each name meaning what it did, when the table has gained or lost columns."""
        return self

    def with_levels_relabelled(self, before: Column, after: Column, new_label: Callable[[str], str]) -> Self:
        """New labels may sort in another order, which must not turn the estimates round."""
        return self


def _renamed_references(references: tuple[tuple[str, str], ...], old: str, new: str) -> object:
    return tuple((new if name == old else name, level) for name, level in references)


@dataclass(frozen=True, kw_only=True)
class ReferenceModel(Model):
    """A model that compares the levels of a category with one of them."""

    references: tuple[tuple[str, str], ...] = marked(  # (column, level) where it is not the first level
        (),
        Option("a category's reference level", "reference", "COLUMN=LEVEL", repeatable=True),
        read=pair_tuple,
        renamed=_renamed_references,
    )

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.references)

    def with_references(self, wanted: Callable[[str, str], bool]) -> Self:
        return replace(self, references=tuple(pair for pair in self.references if wanted(*pair)))

    def with_levels_relabelled(self, before: Column, after: Column, new_label: Callable[[str], str]) -> Self:
        if not before.levels:
            return self
        references = dict(self.references)
        reference = new_label(references.pop(before.name, before.levels[0]))
        if reference != after.levels[0]:
            references[before.name] = reference
        return replace(self, references=tuple(references.items()))


@dataclass(frozen=True, kw_only=True)
class TermModel(ReferenceModel):
    """A model with a `~` formula."""

    offset: str | None = expression("for example log(exposure)")

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return is_formula(text) and bool(parse_formula(text))

    @property
    def takes_random_terms(self) -> bool:
        """Whether `with_mixed_options` leads to a model that can have them."""
        return True

    @property
    def random_terms(self) -> tuple[RandomTerm, ...]:
        """None where the formula cannot be read; fitting says why."""
        try:
            return terms_of(self.formula).random
        except Refusal:
            return ()

    def with_formula(self, text: str) -> TermModel:
        """Where that adds the first random term, the options that a mixed model cannot take are reset."""
        model = replace(self, formula=text)
        return model.with_mixed_options() if model.random_terms and not self.random_terms else model

    def with_mixed_options(self) -> TermModel:
        """The nearest model that can be fitted with the random terms that it has been given."""
        return replace(self.with_own_intervals(), covariance="model", cluster=None)

    def repeated_in(self, name: str, slopes: Collection[Term] = ()) -> Model:
        """The column leaves the fixed terms, which would leave nothing to its random effects."""
        if not self.takes_random_terms:
            return self
        response, right_side = parse_formula(self.formula)
        terms = expand_terms(right_side)
        fixed = tuple(term for term in terms.terms if all(name not in names_in(part) for part in term))
        old = next((each for each in terms.random if each.grouping == (name,)), None)
        new = old or RandomTerm(Terms(True, ()), (name,))
        new = new.with_slopes([*new.effects.terms, *slopes])
        random = tuple(new if each is old else each for each in terms.random) if old else (*terms.random, new)
        return self.with_formula(write_formula(response, Terms(terms.intercept or not fixed, fixed, random)))

    @property
    def can_cluster(self) -> bool:
        return self.can_be_robust and not self.random_terms

    def reduced_to(self, text: str) -> Self | None:
        return replace(self, formula=text) if is_formula(text) else None

    def with_response(self, name: str) -> Self:
        return replace(self, formula=write_formula(Name(name), terms_of(self.formula)))

    def grouped_by(self, name: str) -> Self:
        return replace(self, formula=f"{self.formula} + {quote_name(name)}")

    def with_levels_relabelled(self, before: Column, after: Column, new_label: Callable[[str], str]) -> Self:
        read = [token.text for text in self.expressions.values() for token in name_tokens(text)]
        if before.name not in read or read[0] == before.name:
            return self
        return super().with_levels_relabelled(before, after, new_label)


@dataclass(frozen=True, kw_only=True)
class UnweightedModel(Model):
    """A model whose likelihood has no place for precision weights."""

    def check(self) -> None:
        super().check()
        if self.weights:
            message = "This kind of model takes no precision weights."
            raise Refusal(message, Remedy("Do not weight", replace(self, weights=None)))


def reads_any(model: Model, table: Table, names: Collection[str]) -> bool:
    """Whether a model of this table reads any of these columns, which the table may have lost.

    A column is read if renaming it changes the spec, which holds for every option of every kind.
    """
    model = model.with_columns_changed(table.names, {*table.names, *names})  # a parameter is no column
    model = model.with_references(lambda *_: False)  # they outlive their terms
    return any(model.with_column_renamed(name, f"{name}_") != model for name in names)
