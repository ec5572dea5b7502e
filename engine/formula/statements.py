"""The statements of a system of differential equations, which semicolons or line ends part."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from engine.formula.operations import FUNCTIONS
from engine.formula.parser import parse_tokens
from engine.formula.reactions import Reaction, free_constants, is_reaction, mass_action, read_reactions
from engine.formula.tokens import NAME, Lexeme, is_sign, split_at, tokenize
from engine.formula.tree import Node, Number
from engine.problems import Refusal
from engine.wording import quoted

MAX_DOSES, MAX_REACTION_PARTS = 1000, 600
_TIME = "time:"  # names the column of times, for reactions and primes

Span = tuple[int, int]


@dataclass(frozen=True)
class Rate:
    """`dA/dt = -k*A`, or `A' = -k*A`, which names no time."""

    state: str
    time: str | None
    right: Node
    span: Span


@dataclass(frozen=True)
class Initial:
    """`A(0) = 100`."""

    state: str
    time: Node
    right: Node
    span: Span


@dataclass(frozen=True)
class Dose:
    """`A(12) += 100`, `A(0, 8, 24) += 100` or `A(0, 12, ..., 96) += 100`."""

    state: str
    times: tuple[Node, ...]
    right: Node
    span: Span


@dataclass(frozen=True)
class Assignment:
    """`conc = A/V` says what a column measures. Where the left side is no column, it defines that name."""

    left: Node
    right: Node
    span: Span


Statement = Rate | Initial | Dose | Assignment


def is_system(text: str) -> bool:
    """One equation is no system: `dy/dx = a*x` may be a ratio of two columns."""
    first, *others = split_statements(text)
    return bool(others) or is_reaction(first)


def starts_system(text: str, columns: Collection[str]) -> bool:
    """Whether a lone statement is a rate or names the time, and so is the start of a system."""
    tokens = tokenize(text)
    if len(tokens) < 3:
        return False
    first = _with_left_side_marked(tokens)[0]
    is_rate = is_sign(tokens[1], "'") or is_sign(first, "d")
    return is_sign(first, _TIME) or (is_rate and tokens[0].text not in columns)


@lru_cache(maxsize=512)
def split_statements(text: str) -> tuple[list[Lexeme], ...]:
    """The tokens of each, with one that ends it. In a system, `dA/dt` is the tokens d, A, /, d and t."""
    tokens = tokenize(text)
    parts: list[list[Lexeme]] = [[]]
    for place, token in enumerate(tokens):
        if token.kind == "end" or is_sign(token, ";"):
            parts[-1].append(replace(token, kind="end", text=""))
            parts.append([])
        elif parts[-1] and _starts_statement(text, tokens, place):
            parts[-1].append(Lexeme("end", "", tokens[place - 1].span))
            parts.append([token])
        else:
            parts[-1].append(token)
    parts = [part for part in parts if len(part) > 1]
    return tuple(map(_with_left_side_marked, parts)) if len(parts) > 1 else tuple(parts or [tokens])


def _starts_statement(text: str, tokens: list[Lexeme], place: int) -> bool:
    """A line end parts statements where it stands between two operands. Elsewhere the line goes on."""
    before, token = tokens[place - 1], tokens[place]
    if "\n" not in text[before.span[1] : token.span[0]] or {before.text, token.text} & {"and", "or"}:
        return False
    return (before.kind != "sign" or before.text == ")") and token.kind != "sign"


def _with_left_side_marked(tokens: list[Lexeme]) -> list[Lexeme]:
    first = tokens[0]
    if first.kind in ("name", "column") and is_sign(tokens[1], "("):
        is_function = first.kind == "name" and first.text.lower() in FUNCTIONS
        return tokens if is_function else [replace(first, kind="state"), *tokens[1:]]
    if first.text.lower() == "time" and is_sign(tokens[1], ":"):
        return [Lexeme("sign", _TIME, (first.span[0], tokens[1].span[1])), *tokens[2:]]
    top, rest = _differential(tokens)
    if top and is_sign(rest[0], "/"):
        bottom, right = _differential(rest[1:])
        if bottom and is_sign(right[0], "="):
            return [*top, rest[0], *bottom, *right]
    return tokens


def _differential(tokens: list[Lexeme]) -> tuple[list[Lexeme], list[Lexeme]]:
    """The sign d and the name after it, if the tokens start so; and the other tokens."""
    first = tokens[0]
    if first.kind != "name" or not first.text.startswith("d"):
        return [], tokens
    start, end = first.span
    sign = Lexeme("sign", "d", (start, start + 1))
    if re.fullmatch(NAME, first.text[1:]):
        return [sign, Lexeme("name", first.text[1:], (start + 1, end))], tokens[1:]
    if first.text == "d" and tokens[1].kind in ("name", "column"):
        return [sign, tokens[1]], tokens[2:]
    return [], tokens


@lru_cache(maxsize=512)
def parse_statements(text: str) -> tuple[Statement, ...]:
    """Reactions come back as the rates of their species, in the place of each one's first reaction."""
    parts = split_statements(text)
    parts = parts if is_system(text) else (_with_left_side_marked(parts[0]),)
    typed = [_statement(part) for part in parts if not is_reaction(part) and not is_sign(part[0], _TIME)]
    species = mass_action(parse_reactions(text))
    for each in typed:
        if isinstance(each, Rate) and each.state in species:
            message = f"The reactions already give the rate of {quoted(each.state)}. Write any other gain"
            ways = f"0 -> {each.state} or {each.state} -> 0"
            raise Refusal(f"{message} or loss as a reaction too, such as {ways}.", span=each.span)
    found = [*typed, *(Rate(name, None, right, span) for name, (right, span) in species.items())]
    time = _stated_time([part for part in parts if is_sign(part[0], _TIME)])
    found = [replace(each, time=each.time or time) if isinstance(each, Rate) else each for each in found]
    return tuple(sorted(found, key=lambda each: each.span))


def reads_as_system(text: str, columns: Collection[str]) -> bool:
    """Whether it is a system or the start of one, and each statement so far is sound."""
    with suppress(Refusal):
        if is_system(text) or starts_system(text, columns):
            parse_statements(text)
            return True
    return False


def on_one_line(text: str) -> str:
    """With semicolons where line ends part statements."""
    parts = [part for part in split_statements(text) if len(part) > 1] if "\n" in text else []
    return "; ".join(text[part[0].span[0] : part[-2].span[1]].replace("\n", " ") for part in parts) or text


def parse_reactions(text: str) -> list[Reaction]:
    parts = split_statements(text)
    if sum(len(part) for part in parts if is_reaction(part)) > MAX_REACTION_PARTS:
        raise Refusal(
            f"The reactions have over {MAX_REACTION_PARTS} names, numbers and signs, which is the limit."
        )
    names = free_constants({token.text for part in parts for token in part})
    return [each for part in parts if is_reaction(part) for each in read_reactions(part, names)]


def _stated_time(parts: list[list[Lexeme]]) -> str | None:
    match parts:
        case []:
            return None
        case [[_, Lexeme("name" | "column", name), _]]:
            return name
    raise Refusal("Name one column of times, once, as in time: day.", span=parts[-1][0].span)


def _statement(tokens: list[Lexeme]) -> Statement:
    span = tokens[0].span[0], tokens[-2].span[1]
    equals = next((place for place, token in enumerate(tokens) if is_sign(token, "=")), None)
    if equals is None:
        raise Refusal("Each statement needs “=”, as in dA/dt = -k*A; A(0) = 100; conc = A.", span=span)
    left, right = tokens[:equals], parse_tokens(tokens[equals + 1 :])
    if left and is_sign(left[0], "d"):
        return Rate(left[1].text, left[4].text, right, span)
    if len(left) == 2 and is_sign(left[1], "'"):
        return Rate(left[0].text, None, right, span)
    if not left or left[0].kind != "state":
        return Assignment(parse_tokens(tokens[: equals + 1]), right, span)
    is_dose = is_sign(left[-1], "+")
    inside = left[2 : len(left) - is_dose]
    times = _times(inside, span) if inside and is_sign(inside[-1], ")") else ()
    if not times or (len(times) > 1 and not is_dose):
        message = "Write an initial value as A(0) = 100, and doses as A(12, 24) += 100."
        raise Refusal(message, span=span)
    return Dose(left[0].text, times, right, span) if is_dose else Initial(left[0].text, times[0], right, span)


def _times(tokens: list[Lexeme], span: Span) -> tuple[Node, ...]:
    """What commas part, up to the closing bracket."""
    parts = split_at(tokens, ",")
    times = [None if len(part) == 2 and is_sign(part[0], "…") else parse_tokens(part) for part in parts]
    match times:
        case [*earlier, Number(first), Number(second), None, Number(last)] if first < second <= last:
            steps = (last - first) / (second - first) + 1e-9
            if steps >= MAX_DOSES:
                raise Refusal(f"That makes more than {MAX_DOSES:,} doses, which is the limit.", span=span)
            series = (float(f"{first + step * (second - first):.14g}") for step in range(int(steps) + 1))
            times = [*earlier, *map(Number, series)]
    if None in times:
        raise Refusal(
            "Write repeated doses with two times and the last, as in A(0, 12, ..., 96) += 100.", span=span
        )
    return tuple(filter(None, times))
