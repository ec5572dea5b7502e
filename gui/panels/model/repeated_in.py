"""The choice of the column that says which rows belong together."""

from collections.abc import Collection

from engine.table.repeats import grouping_columns, is_setting
from engine.table.table import Table
from gui.controls import ChoiceBox

NAME = "Repeated in"
TIP = (
    "The subject, plot or batch that was measured more than once. Its rows are not independent, "
    "so each gets a random effect of its own, in a mixed model."
)


class RepeatedInBox(ChoiceBox):
    """Its value is a column, or None. Its row is to be shown only while it `applies`."""

    applies = False

    def show_columns(self, table: Table, name: str | None, taken: Collection[str | None] = ()) -> None:
        """`taken` are columns that have another use, such as the response."""
        columns = sorted((each for each in grouping_columns(table) if each.name not in taken), key=is_setting)
        self.applies = bool(name) or not all(map(is_setting, columns))
        self.show_options([(None, "None"), *((each.name, each.name) for each in columns)], name)
