"""The statements of a system of differential equations, which semicolons or line ends part."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

from engine.formula.operations import FUNCTIONS
from engine.formula.parser import parse_tokens
from engine.formula.tokens import NAME, Lexeme, tokenize
from engine.formula.tree import Node, Number
from engine.problems import Refusal

MAX_DOSES = 1000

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
    """One statement is no system: `dy/dx = a*x` may be a ratio of two columns."""
    return len(split_statements(text)) > 1


@lru_cache(maxsize=512)
def split_statements(text: str) -> tuple[list[Lexeme], ...]:
    """The tokens of each, with one that ends it. In a system, `dA/dt` is the tokens d, A, /, d and t."""
    tokens = tokenize(text)
    parts: list[list[Lexeme]] = [[]]
    for place, token in enumerate(tokens):
        if token.kind == "end" or _is(token, ";"):
            parts[-1].append(replace(token, kind="end", text=""))
            parts.append([])
        elif parts[-1] and _starts_statement(text, tokens, place):
            parts[-1].append(Lexeme("end", "", tokens[place - 1].span))
            parts.append([token])
        else:
            parts[-1].append(token)
    parts = [part for part in parts if len(part) > 1]
    return tuple(map(_with_left_side_marked, parts)) if len(parts) > 1 else (tokens,)


def _is(token: Lexeme, *signs: str) -> bool:
    return token.kind == "sign" and token.text in signs


def _starts_statement(text: str, tokens: list[Lexeme], place: int) -> bool:
    """A line end parts statements where it stands between two operands. Elsewhere the line goes on."""
    before, token = tokens[place - 1], tokens[place]
    if "\n" not in text[before.span[1] : token.span[0]] or {before.text, token.text} & {"and", "or"}:
        return False
    return (before.kind != "sign" or before.text == ")") and token.kind != "sign"


def _with_left_side_marked(tokens: list[Lexeme]) -> list[Lexeme]:
    first = tokens[0]
    if first.kind in ("name", "column") and _is(tokens[1], "("):
        is_function = first.kind == "name" and first.text.lower() in FUNCTIONS
        return tokens if is_function else [replace(first, kind="state"), *tokens[1:]]
    top, rest = _differential(tokens)
    if top and _is(rest[0], "/"):
        bottom, right = _differential(rest[1:])
        if bottom and _is(right[0], "="):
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
    return tuple(map(_statement, split_statements(text)))


def _statement(tokens: list[Lexeme]) -> Statement:
    span = tokens[0].span[0], tokens[-2].span[1]
    equals = next((place for place, token in enumerate(tokens) if _is(token, "=")), None)
    if equals is None:
        raise Refusal("Each statement needs “=”, as in dA/dt = -k*A; A(0) = 100; conc = A.", span=span)
    left, right = tokens[:equals], parse_tokens(tokens[equals + 1 :])
    if left and _is(left[0], "d"):
        return Rate(left[1].text, left[4].text, right, span)
    if len(left) == 2 and _is(left[1], "'"):
        return Rate(left[0].text, None, right, span)
    if not left or left[0].kind != "state":
        return Assignment(parse_tokens(tokens[: equals + 1]), right, span)
    is_dose = _is(left[-1], "+")
    inside = left[2 : len(left) - is_dose]
    times = _times(inside, span) if inside and _is(inside[-1], ")") else ()
    if not times or (len(times) > 1 and not is_dose):
        message = "Write an initial value as A(0) = 100, and doses as A(12, 24) += 100."
        raise Refusal(message, span=span)
    return Dose(left[0].text, times, right, span) if is_dose else Initial(left[0].text, times[0], right, span)


def _times(tokens: list[Lexeme], span: Span) -> tuple[Node, ...]:
    """What commas part, up to the closing bracket."""
    depths = accumulate(_is(token, "(") - _is(token, ")") for token in tokens)
    ends = [place for place, depth in enumerate(depths) if depth == 0 and _is(tokens[place], ",")]
    parts = [
        tokens[start + 1 : end + 1] for start, end in zip([-1, *ends], [*ends, len(tokens)], strict=True)
    ]
    times = [None if len(part) == 2 and _is(part[0], "…") else parse_tokens(part) for part in parts]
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
