"""The spec of a custom likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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


SPEC = CustomModel
