"""Problems as values: notices that accompany a result, and the one exception that replaces it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.arrays import Integers
    from engine.document import Document
    from engine.models.spec import Model


@dataclass(frozen=True, eq=False)
class Remedy:
    """A button beside a problem. It does whichever of these things are set."""

    label: str
    model: Model | None = None  # replace the current model with this one
    show_rows: Integers | None = None  # select these row positions
    exclude_rows: Integers | None = None
    clear_cells: tuple[str, Integers] | None = None  # make these rows of this column missing
    # Add a column of row numbers, and take the model that this makes of the column's name.
    with_row_numbers: Callable[[str], Model] | None = None
    setting: tuple[str, str] | None = None  # give the setting of this key this value
    view: str | None = None  # go to the view of this name
    rearrange: Callable[[Document], Document] | None = None  # a change of the table, and of what is shown
    example: Callable[[], Document] | None = None  # open what this loads, in place of the present work


@dataclass(frozen=True)
class Notice:
    """Something that the reader of a result should know. The message is plain text."""

    code: str
    message: str
    remedies: tuple[Remedy, ...] = ()
    serious: bool = True  # False for a remark that casts no doubt on the result


class Refusal(Exception):
    """The request cannot be met; the message says why, in plain text for the user."""

    def __init__(self, message: str, *remedies: Remedy, span: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.remedies = remedies
        self.span = span  # the characters at fault, where the user typed the input

    def notice(self) -> Notice:
        return Notice("refused", self.message, self.remedies)
