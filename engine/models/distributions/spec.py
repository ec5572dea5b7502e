"""The spec of a distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.formula.parser import parse_expression
from engine.models.censored.spec import CensorableModel
from engine.models.options import Option, marked
from engine.models.spec import UnweightedModel


@dataclass(frozen=True, kw_only=True)
class DistributionModel(CensorableModel, UnweightedModel):
    """`formula` is a column, or an expression of columns."""

    kind = "distribution"
    noun = "a distribution"

    distribution: str | None = marked(  # None is the best by AIC
        None,
        Option("MODEL is a column, to which this distribution is fitted; or best", metavar="NAME"),
        read=lambda name: None if name == "best" else name,
    )

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return "distribution" in options and bool(parse_expression(text))

    def reduced_to(self, text: str) -> Self:
        return replace(self, distribution=text)


SPEC = DistributionModel
