"""How a field of a spec says what it is.

The command line, `parse_model`, the check of choices and the renaming of columns all follow from these marks,
and the project file from the field's type. So a new option is one field.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, TypeVar

from engine.formula.rewriting import respelled
from engine.formula.spelling import quote_name
from engine.problems import Refusal
from engine.wording import quoted

T = TypeVar("T")
Renamer = Callable[[Any, str, str], Any]  # of a field's value, and a column's old and new names
_OUTSIDE_BRACKETS = r"(?![^\[]*\])"  # in a list, a name such as hill[2,4-D] stays whole


@dataclass(frozen=True)
class Option:
    """A keyword of `parse_model`, which is also an option of the command line."""

    help: str
    name: str = ""  # by default, that of its field
    metavar: str | None = None
    choices: Collection[str] = ()
    type: type = str  # `bool` makes a flag
    repeatable: bool = False
    neutral: str | None = None  # a value that any kind of model accepts, as it asks for nothing special


@dataclass(frozen=True)
class Marks:
    options: tuple[Option, ...] = ()
    read: Callable[..., Any] = lambda value: value  # the field's value from its options', None if not given
    renamed: Renamer | None = None


def marked(
    default: T, *options: Option, read: Callable[..., T] = Marks.read, renamed: Renamer | None = None
) -> T:
    """A dataclass field that these options set."""
    return field(default=default, metadata={Marks: Marks(options, read, renamed)})


def column(help: str, name: str = "") -> str | None:
    """A field that names a column, or nothing."""
    option = Option(help, name, "COLUMN")
    return marked(None, option, renamed=lambda value, old, new: new if value == old else value)


def expression(help: str) -> str | None:
    """A field that holds an expression of columns, or nothing."""
    return marked(None, Option(help, metavar="EXPRESSION"), renamed=renamed_in_expression)


def renamed_in_expression(text: str | None, old: str, new: str) -> str | None:
    return text and respelled(text, {old: quote_name(new)})


def marks_of(spec: Any) -> dict[str, Marks]:
    """By the name of the field."""
    return {each.name: _marks(each) for each in fields(spec)}


def _marks(of: Field[Any]) -> Marks:
    return of.metadata.get(Marks, Marks())


def pairs(given: str | Iterable[str] | Mapping[str, Any] | None, commas: bool = False) -> dict[str, Any]:
    """From a dict, or from one or more texts of the form name=value."""
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    found = {}
    for text in texts(given, commas):
        name, *value = re.split("=" + _OUTSIDE_BRACKETS * commas, text, maxsplit=1)
        if not value:
            raise Refusal(f"{quoted(text)} should have the form name=value.")
        found[name.strip()] = value[0].strip()
    return found


def pair_tuple(given: str | Iterable[str] | Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    return tuple(pairs(given).items())


def texts(given: str | Iterable[str] | None, commas: bool) -> list[str]:
    wholes = [given] if isinstance(given, str) else list(given or ())
    lists = (re.split("," + _OUTSIDE_BRACKETS, whole) if commas else [whole] for whole in wholes)
    return [part.strip() for parts in lists for part in parts]
