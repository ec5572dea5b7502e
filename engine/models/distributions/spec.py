"""The spec of a distribution."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.formula.parser import parse_expression
from engine.models.censored.spec import CensorableModel
from engine.models.options import Option, column, marked
from engine.models.spec import UnweightedModel
from engine.problems import Refusal, Remedy
from engine.table.status import usual_event
from engine.table.table import Column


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
    status: str | None = column("whether each time ended in the event, or was censored")
    event: str | None = marked(None, Option("the status of an event", metavar="LABEL"))

    @classmethod
    def claims(cls, text: str, options: Mapping[str, Any]) -> bool:
        return "distribution" in options and bool(parse_expression(text))

    @property
    def status_column(self) -> str | None:
        return self.status

    def with_status(self, name: str | None, event: str | None = None) -> Self:
        return replace(self, status=name, event=event)

    @property
    def labels(self) -> dict[str, str]:
        return {self.status: self.event} if self.status and self.event else {}

    def with_levels_relabelled(self, before: Column, after: Column, new_label: Callable[[str], str]) -> Self:
        event = before.name == self.status and (self.event or usual_event(before))
        return replace(self, event=new_label(event)) if event else self

    def check(self) -> None:
        super().check()
        if self.event and not self.status:
            raise Refusal(
                "An event needs its status column (--status).", Remedy("Leave it out", self.with_status(None))
            )

    def reduced_to(self, text: str) -> Self:
        return replace(self, distribution=text)


SPEC = DistributionModel
