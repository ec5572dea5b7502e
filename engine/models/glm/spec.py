"""The spec of a generalized linear model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.formula.parser import parse_formula
from engine.formula.rewriting import name_tokens
from engine.formula.terms import expand_terms, write_formula
from engine.formula.tree import apply
from engine.models.families import FAMILY_BY_NAME
from engine.models.linear.spec import LinearModel
from engine.models.links import LINK_BY_NAME
from engine.models.options import Option, column, marked
from engine.models.spec import TermModel
from engine.table.table import Column

# For each quasi family, the one with a likelihood.
WITH_LIKELIHOOD = {"quasipoisson": "negative-binomial", "quasibinomial": "binomial"}
_LINK_HELP = "default: canonical, but log for gamma and negative binomial"


@dataclass(frozen=True, kw_only=True)
class GeneralizedModel(TermModel):
    kind = "glm"
    noun = "a GLM"

    family: str = marked(
        "gaussian", Option("fit a GLM of this family", choices=FAMILY_BY_NAME, neutral="gaussian")
    )
    link: str | None = marked(None, Option(_LINK_HELP, choices=LINK_BY_NAME, neutral="identity"))
    trials: str | None = column("the binomial response counts successes out of this many")
    event: str | None = marked(  # None is the later label
        None, Option("the modelled label of a yes/no response", metavar="LABEL")
    )

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return bool(options.keys() & {"family", "link"}) and super().claims(text, options)

    @property
    def kind_folder(self) -> str:
        if not self.random_terms:
            return super().kind_folder
        return "engine.models.mixed.linear" if self._is_linear else "engine.models.mixed.generalized"

    @property
    def _is_linear(self) -> bool:
        return self.family == "gaussian" and self.link in (None, "identity")

    @property
    def can_be_robust(self) -> bool:
        return not self.random_terms

    def with_mixed_options(self) -> TermModel:
        """A quasi family gives way to one with a likelihood, and a measured response to a linear model."""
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
        response = [token.text for token in name_tokens(self.formula)[:1]]
        return super().labels | ({} if self.event is None else dict.fromkeys(response, self.event))

    def with_levels_relabelled(self, before: Column, after: Column, new_label: Callable[[str], str]) -> Self:
        is_response = [token.text for token in name_tokens(self.formula)[:1]] == [before.name]
        if is_response and before.levels and (self.event or len(before.levels) == 2):
            return replace(self, event=new_label(self.event or before.levels[1]))
        return super().with_levels_relabelled(before, after, new_label)


SPEC = GeneralizedModel
