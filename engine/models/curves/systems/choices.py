"""Set a system up without typing: take one from the library, and choose its columns."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from engine.formula.rewriting import respelled
from engine.formula.spelling import quote_name, spell
from engine.formula.statements import Assignment, Initial, Rate, parse_statements
from engine.formula.tree import Name, Node, StringLiteral, names_in, substitute
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems.library import LibrarySystem, recognise_system
from engine.models.curves.systems.system import System
from engine.problems import Refusal
from engine.table.roles import is_named, name_words, word_set
from engine.table.table import Column, Table
from engine.wording import exact

_TIME_WORDS = word_set("t time day days hour hours minute minutes second seconds week weeks year years")
_MOST_STATES_OFFERED = 6


def with_system(model: CurveModel, chosen: LibrarySystem, table: Table, x: str, y: str) -> CurveModel:
    """Columns measure the states that they are named for. If none is, `y` measures the usual one.

    Where every state needs a column, the others are taken in their order.
    """
    numeric = [
        each
        for each in table.columns
        if each.kind == "number" and each.name not in (model.group, model.subject)
    ]
    times = [each.name for each in numeric if is_named(each, _TIME_WORDS)]
    times += [each.name for each in table.columns if each.kind == "date"]
    time = x if x in times or not times else times[0]
    others = [each for each in numeric if each.name != time]
    measured = _named_for_states(chosen, others)
    if chosen.needs_all:
        unmeasured = [state for state, _ in chosen.states if state not in measured.values()]
        measured |= dict(
            zip([each.name for each in others if each.name not in measured], unmeasured, strict=False)
        )
    measured = measured or {x if y == time else y: chosen.states[0][0]}
    names = chosen.names_beside(table.names)
    text = _with_time_named(respelled(chosen.expression, names), "t", time)
    if chosen.from_first_row or table[time].kind == "date":
        text = starting_at(text, table[time])
    lines = "; ".join(f"{quote_name(column)} = {state}" for column, state in measured.items())
    derived = tuple((label, respelled(expression, names)) for label, expression in chosen.derived)
    # No parameter of a system can vary at random, so each subject gets a curve of its own.
    model = model.with_subject(None).with_group(model.group or model.subject)
    return replace(model, formula=f"{text}\n{lines}", parameters=(), derived=derived)


def _named_for_states(chosen: LibrarySystem, columns: list[Column]) -> dict[str, str]:
    found: dict[str, str] = {}
    for state, meaning in chosen.states:
        names = {state.casefold(), *meaning.split(", or ")}
        for each in columns:
            if each.name not in found and names.intersection(name_words(each.name)[:1]):
                found[each.name] = state
                break
    return found


def _with_time_named(text: str, old: str, new: str) -> str:
    named = any(isinstance(each, Rate) and each.time for each in parse_statements(text))
    text = respelled(text, {old: quote_name(new)})
    return text if named else f"time: {quote_name(new)}\n{text}"


def first_time(times: Column) -> str:
    """As it is typed in a system."""
    if times.missing.all():
        return "0"
    first = float(np.nanmin(times.values))
    return spell(StringLiteral(times.spell(first))) if times.kind == "date" else exact(first)


def starting_at(text: str, times: Column) -> str:
    """With the initial values at the first of these times."""
    first = first_time(times)
    initial = [each for each in parse_statements(text) if isinstance(each, Initial)]
    return _rewritten(
        text, {each.span: f"{quote_name(each.state)}({first}) = {spell(each.right)}" for each in initial}
    )


def _rewritten(text: str, statements: Mapping[tuple[int, int], str]) -> str:
    """An empty statement goes, with its semicolon."""
    for (start, end), new in sorted(statements.items(), reverse=True):
        before, after = text[:start], text[end:]
        if not new and (rest := after.lstrip(" ")).startswith(";"):
            after = rest[1:].lstrip(" ")
        elif not new:
            before = before.rstrip(" ;\n")
        text = before + new + after
    return text.strip()


def with_time(model: CurveModel, system: System, table: Table, time: str) -> CurveModel:
    """If the column was a measured one, the two change places."""
    text, known = _with_time_named(model.formula, system.time, time), recognise_system(system)
    if any(time in names_in(each.left) for each in system.observations):
        text = model.with_columns_swapped(system.time, time).formula
    moves = (known and known.from_first_row) or "date" in (table[time].kind, table[system.time].kind)
    return replace(model, formula=starting_at(text, table[time]) if moves else text)


def measurable(system: System) -> dict[Node, str | None]:
    """What a column can be chosen for, and the column that now measures it."""
    measured = {each.right: names_in(each.left)[0] for each in system.observations}
    states: Iterable[Node] = map(Name, system.states)
    plain = len(system.states) <= _MOST_STATES_OFFERED and all(isinstance(each, Name) for each in measured)
    return {**dict.fromkeys(states if plain else ()), **measured}


def with_measured(model: CurveModel, system: System, quantity: Node, column: str | None) -> CurveModel:
    """With this column, or none, measuring the quantity, and measuring nothing else."""
    typed = {each.span: each for each in parse_statements(model.formula) if isinstance(each, Assignment)}
    changes, added = dict[tuple[int, int], str](), list[str]()
    current = next((each for each in system.observations if each.right == quantity), None)
    for each in system.observations:
        left, right = each.left, typed.get(each.span, each).right
        if each is current and column:
            left = substitute(left, {names_in(left)[0]: Name(column)})
        gone = not column if each is current else column in names_in(left)
        statement = "" if gone else f"{spell(left)} = {spell(right)}"
        if each.span not in typed:  # it went without saying
            added.append(statement)
        elif gone or left != each.left:
            changes[each.span] = statement
    if column and current is None:
        added.append(f"{quote_name(column)} = {spell(quantity)}")
    if not column and current and len(system.observations) == 1:
        raise Refusal("At least one column must be measured. Choose it for another state first.")
    text = _rewritten(model.formula, changes)
    ends_measuring = bool(typed) and max(typed)[1] == len(model.formula) and changes.get(max(typed)) != ""
    joint = "; " if ends_measuring else "\n"
    return replace(model, formula=text + joint * any(added) + "; ".join(filter(None, added)))
