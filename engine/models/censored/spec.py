"""The option of leaving censored responses out."""

from dataclasses import dataclass, replace

from engine.formula.rewriting import name_tokens
from engine.models.options import Option, marked
from engine.models.spec import Model
from engine.problems import Remedy
from engine.table.table import Table


@dataclass(frozen=True, kw_only=True)
class CensorableModel(Model):
    censored: str = marked(
        "fit", Option("rows whose response is a cell such as <0.5 (default: fit)", choices=("fit", "omit"))
    )

    @property
    def fits_censored(self) -> bool:
        return self.censored == "fit"

    def offers_censored(self, table: Table) -> bool:
        """Whether the option matters: the response, which is the first column named, has censored cells."""
        names = [token.text for token in name_tokens(self.formula) if token.text in table]
        return bool(names and table[names[0]].censored) and replace(self, censored="fit").fits_censored

    @property
    def omission(self) -> Remedy:
        return Remedy("Leave the censored rows out", replace(self, censored="omit"))
