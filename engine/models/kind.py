"""The contract: all that the rest of the program may ask of a kind of model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.arrays import Mask
from engine.models.fitted import Fit
from engine.models.spec import Model
from engine.models.variables import Variables
from engine.table.table import Table

M = TypeVar("M", bound=Model)
F = TypeVar("F", bound=Fit)


@dataclass(frozen=True, kw_only=True)
class ModelKind(Generic[M, F]):
    fit: Callable[[Table, M, Mask | None], F]
    variables: Callable[[M, Table], Variables]
    convert: Callable[[Model, Variables, Table], M]
