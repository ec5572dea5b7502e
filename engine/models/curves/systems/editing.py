"""Changes to the text of a system."""

from contextlib import suppress

from engine.formula.spelling import quote_name, spell
from engine.formula.statements import Assignment, Rate, is_system, parse_statements
from engine.formula.tree import Name, names_in
from engine.models.curves.systems.system import USUAL_TIMES
from engine.problems import Refusal


def measuring_statements(text: str) -> list[Assignment]:
    """Those that define nothing that another statement reads. It needs no table."""
    statements = parse_statements(text)
    read = {Name(name) for each in statements for name in names_in(each.right)}
    return [each for each in statements if isinstance(each, Assignment) and each.left not in read]


def with_time_named(text: str, column: str) -> str:
    """With a statement that names this column, if it is the time only for being called t or time."""
    with suppress(Refusal):
        unnamed = all(each.time is None for each in parse_statements(text) if isinstance(each, Rate))
        if unnamed and column.lower() in USUAL_TIMES and is_system(text):
            return f"{text.rstrip().removesuffix(';')}; time: {column}"
    return text


def with_measured(text: str, name: str) -> str:
    """With this column in place of what was measured: the first expression, or else the first column."""
    found = min(measuring_statements(text), key=lambda each: isinstance(each.left, Name), default=None)
    if found is None:
        raise Refusal("The system has no statement that says what was measured.")
    return f"{text[: found.span[0]]}{quote_name(name)} = {spell(found.right)}{text[found.span[1] :]}"
