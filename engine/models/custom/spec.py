"""The spec of a custom likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from engine.formula.parser import parse_expression
from engine.formula.tree import names_in
from engine.models.options import Option
from engine.models.parameters import ParameterModel
from engine.models.spec import UnweightedModel


@dataclass(frozen=True, kw_only=True)
class CustomModel(UnweightedModel, ParameterModel):
    """`formula` is the log-density of one row, as an expression of columns and parameters."""

    kind = "likelihood"
    noun = "a log-density"
    flags = (Option("MODEL is the log-density of one row", "log_density", type=bool),)

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return "log_density" in options

    def reduced_to(self, text: str) -> Self:
        return self.with_formula(text, names_in(parse_expression(text)))


SPEC = CustomModel
