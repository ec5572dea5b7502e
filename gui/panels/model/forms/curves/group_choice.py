"""The choice of the group whose settings the table of parameters shows."""

from contextlib import suppress

from engine.models.curves.spec import CurveModel
from engine.models.groups import labelled
from engine.problems import Refusal
from engine.table.table import Column, Table
from gui.controls import ChoiceBox


class GroupChoice(ChoiceBox):
    """Its value is a level, or None for all groups."""

    def __init__(self) -> None:
        super().__init__()
        self._column: Column | None = None
        self._levels: list[str] = []

    def show_groups(self, model: CurveModel, table: Table) -> None:
        """The choice stays while there is such a group. Those with settings of their own come first."""
        column = table[model.group] if model.group and model.group in table else None
        if column is not self._column:
            self._column, self._levels = column, []
            with suppress(Refusal):  # too many groups, which the fit reports
                self._levels = labelled(column)[0] if column else []
        own = model.levels_with_settings
        titles: dict[str | None, str] = {None: f"All groups but {len(own)}" if own else "All groups"}
        titles |= {level: f"{level} (has its own)" for level in own}
        titles |= {level: level for level in self._levels if level not in titles}
        self.show_options(list(titles.items()), self.value if self.value in titles else None)
