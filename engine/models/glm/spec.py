"""The spec of a generalized linear model, and of the other models that a family chooses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.formula.parser import parse_formula
from engine.formula.rewriting import name_tokens
from engine.formula.spelling import split_names
from engine.formula.terms import expand_terms, write_formula
from engine.formula.tree import apply
from engine.models.family_choices import FAMILY_CHOICES, FAMILY_FIELDS, FamilyChoice, ResponseSort
from engine.models.linear.spec import LinearModel
from engine.models.links import LINK_BY_NAME
from engine.models.options import Option, column, marked, renamed_in_expression
from engine.models.spec import ReferenceModel, TermModel
from engine.problems import Refusal, Remedy
from engine.table.scales import default_order
from engine.table.status import usual_event
from engine.table.table import Column
from engine.wording import listing

# For each quasi family, the one with a likelihood.
WITH_LIKELIHOOD = {"quasipoisson": "negative-binomial", "quasibinomial": "binomial"}
_LINK_HELP = "default: canonical, but log for gamma and negative binomial"


@dataclass(frozen=True, kw_only=True)
class GeneralizedModel(TermModel):
    kind = "glm"
    noun = "a GLM"

    family: str = marked(
        "gaussian", Option("the distribution of the response", choices=FAMILY_CHOICES, neutral="gaussian")
    )
    link: str | None = marked(None, Option(_LINK_HELP, choices=LINK_BY_NAME, neutral="identity"))
    trials: str | None = column("the binomial response counts successes out of this many")
    event: str | None = marked(  # None is the later label
        None, Option("the modelled label of a category, or of the status", metavar="LABEL")
    )
    status: str | None = column("whether each time ended in the event, or was censored")
    strata: str | None = column("each of its levels has a baseline hazard of its own")
    order: tuple[str, ...] = marked(  # empty leaves it to the labels
        (),
        Option("the levels of an ordered response, lowest first", metavar="A,B,C"),
        read=lambda given: tuple(split_names(given, ",") if isinstance(given, str) else map(str, given)),
    )
    zeros: str | None = marked(  # None is a constant
        None,
        Option("the terms of the extra zeros, such as 'age + g'", metavar="TERMS"),
        renamed=renamed_in_expression,
    )
    method: str | None = marked(  # None is maximum likelihood
        None,
        Option("firth is a binomial model's penalized likelihood", choices=("firth",)),
        read=lambda given: None if given == "ols" else given,  # which any kind of model accepts
    )

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return bool(options.keys() & {"family", "link"}) and super().claims(text, options)

    @property
    def family_choice(self) -> FamilyChoice:
        return FAMILY_CHOICES.get(self.family, FAMILY_CHOICES["gaussian"])  # `check` refuses any other

    @property
    def outcome_folder(self) -> str:
        """Of its kind within engine.models.outcomes; empty for a GLM."""
        return "firth" if self.method == "firth" else self.family_choice.folder

    @property
    def kind_folder(self) -> str:
        if self.outcome_folder:
            return f"engine.models.outcomes.{self.outcome_folder}"
        if not self.random_terms:
            return super().kind_folder
        return "engine.models.mixed.linear" if self._is_linear else "engine.models.mixed.generalized"

    @property
    def _is_linear(self) -> bool:
        return self.family == "gaussian" and self.link in (None, "identity")

    @property
    def can_be_robust(self) -> bool:
        return not self.random_terms and not self.outcome_folder

    @property
    def can_be_penalized(self) -> bool:
        """Whether Firth's fit needs no other change to the model."""
        logistic = self.family == "binomial" and self.link in (None, "logit")
        return logistic and not (self.random_terms or self.robust or self.intervals == "bootstrap")

    @property
    def takes_random_terms(self) -> bool:
        return not self.family_choice.folder

    @property
    def interval_kinds(self) -> tuple[str, ...]:
        return ("wald", "z", "profile") if self.outcome_folder else super().interval_kinds

    @property
    def fits_censored(self) -> bool:
        return "status" in self.family_choice.fields

    @property
    def status_column(self) -> str | None:
        return self.status

    def with_status(self, name: str | None, event: str | None = None) -> Self:
        return replace(self, status=name, event=event) if self.fits_censored else self

    def with_family(self, name: str) -> Self:
        """Without the options that this family does not take."""
        unfit = [field for field in FAMILY_FIELDS if field not in FAMILY_CHOICES[name].fields]
        model = replace(self, family=name, **{field: getattr(type(self), field) for field in unfit})
        if not model.can_be_robust:
            model = replace(model, covariance="model", cluster=None)
        return model.with_own_intervals()

    def check_typed(self) -> None:
        counted = self.trials or self.family_choice.sort in (ResponseSort.COUNT, ResponseSort.MEASUREMENT)
        if self.event is not None and counted:
            raise Refusal("An event is a level of a response in categories, or of a status. Leave it out.")
        if self.event is not None and self.fits_censored and not self.status:
            raise Refusal("The event is a level of the status column. Name that column with --status.")

    def check(self) -> None:
        if self.method in ("ml", "reml"):
            raise Refusal("A family is fitted by maximum likelihood. Leave out the method, or choose firth.")
        super().check()
        for field in FAMILY_FIELDS:
            if getattr(self, field) and field not in self.family_choice.fields:
                raise self._inapplicable(field)
        if self.outcome_folder and self.random_terms:
            response, right_side = parse_formula(self.formula)
            fixed = write_formula(response, replace(expand_terms(right_side), random=()))
            subject = "Firth's fit" if self.method else f"The {self.family} family"
            raise Refusal(
                f"{subject} takes no random terms. Without them, the rows are taken as independent.",
                Remedy("Remove the random terms", replace(self, formula=fixed)),
            )
        if self.outcome_folder and self.intervals == "bootstrap":
            message = "The bootstrap is not available for this model."
            raise Refusal(message, Remedy("Use the default intervals", self.with_own_intervals()))

    def _inapplicable(self, field: str) -> Refusal:
        owners = [each.name for each in FAMILY_CHOICES.values() if field in each.fields]
        remedies = [Remedy(f"Leave out the {field}", self.with_family(self.family))]
        hint = f"It is for {listing(owners, 10)}."
        if field == "weights" and not self.frequencies:
            hint = "If each row stands for that many observations, use the column as frequencies."
            remedies.insert(
                0, Remedy("Use as frequencies", replace(self, weights=None, frequencies=self.weights))
            )
        return Refusal(f"The {self.family} family does not take the option “{field}”. {hint}", *remedies)

    def with_mixed_options(self) -> TermModel:
        """A quasi family gives way to one with a likelihood, and a measured response to a linear model."""
        if self.method:
            return replace(self, method=None).with_mixed_options()
        if self.family in WITH_LIKELIHOOD:
            return replace(self, family=WITH_LIKELIHOOD[self.family]).with_mixed_options()
        if self._is_linear:
            return LinearModel.like(self).with_mixed_options()
        if (self.family, self.link) in (("gamma", None), ("gamma", "log"), ("inverse-gaussian", "log")):
            response, right_side = parse_formula(self.formula)  # of the logarithm, effects are still ratios
            logged = write_formula(apply("log", response), expand_terms(right_side))
            return replace(LinearModel.like(self), formula=logged).with_mixed_options()
        return super().with_mixed_options()

    @property
    def weights_count_rows(self) -> bool:
        return self.family in ("binomial", "poisson")  # the others estimate their scatter from the rows

    @property
    def weight_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.weights, self.trials]))

    @property
    def labels(self) -> dict[str, str]:
        return super().labels | ({} if self.event is None else {self._event_column: self.event})

    @property
    def _event_column(self) -> str:
        return self.status or next((token.text for token in name_tokens(self.formula)), "")

    def _default_event(self, column: Column) -> str | None:
        if self.status:
            return usual_event(column)
        return column.levels[1] if len(column.levels) == 2 else None

    def with_levels_relabelled(self, before: Column, after: Column, new_label: Callable[[str], str]) -> Self:
        if before.name != self._event_column or not before.levels:
            return super().with_levels_relabelled(before, after, new_label)
        event, order = self.event or self._default_event(before), self.order
        if "order" in self.family_choice.fields and any(new_label(old) != old for old in before.levels):
            order = tuple(dict.fromkeys(map(new_label, order or default_order(before, before.levels) or ())))
        model = replace(self, event=event and new_label(event), order=order)
        if self.family == "multinomial":  # whose response has a reference level
            return ReferenceModel.with_levels_relabelled(model, before, after, new_label)
        return model


SPEC = GeneralizedModel
