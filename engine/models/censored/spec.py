"""The option of leaving censored responses out."""

from dataclasses import dataclass, replace

from engine.models.options import Option, marked
from engine.models.spec import Model
from engine.problems import Remedy


@dataclass(frozen=True, kw_only=True)
class CensorableModel(Model):
    censored: str = marked(
        "fit", Option("rows whose response is a cell such as <0.5 (default: fit)", choices=("fit", "omit"))
    )

    @property
    def fits_censored(self) -> bool:
        return self.censored == "fit"

    @property
    def omission(self) -> Remedy:
        return Remedy("Leave the censored rows out", replace(self, censored="omit"))
