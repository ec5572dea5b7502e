"""Split typed text into tokens."""

import re
from dataclasses import dataclass
from itertools import accumulate, pairwise

from engine.problems import Refusal
from engine.wording import quoted

MAX_LENGTH = 50_000

# Superscripts count as word characters, but x² is a power.
NAME = r"[^\W\d²³](?:[^\W²³]|\.(?=\w))*"
_TOKEN = re.compile(
    rf"""(?P<space>\s+)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<indexed>{NAME}\[(?:[^\[\]]|\[[^\[\]]*\])+\])
      | (?P<name>{NAME})
      | `(?P<column>(?:[^`]|``)+)`
      | (?P<prime>(?<=[\w`])['’′](?=\s*=))
      | (?P<label>"[^"]*"|'[^']*'|“[^”]*”)
      | (?P<sign><?->|<=>|[→⇌⇄↔]|\*\*|[=!<>]=|\.\.\.|[-+*/^():;…,~=<>&|−–×·÷≤≥≠²³])""",
    re.VERBOSE,
)
_SAME_SIGN = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!="}
_SAME_SIGN |= {"&": "and", "|": "or", "...": "…", "→": "->", **dict.fromkeys(("<=>", *"⇌⇄↔"), "<->")}
_SUPERSCRIPTS = {"²": "2", "³": "3"}


@dataclass(frozen=True)
class Lexeme:
    kind: str  # number, name, column (a name in backticks), label, sign or end; or state, as in A(0)
    text: str
    span: tuple[int, int]


def tokenize(text: str) -> list[Lexeme]:
    if len(text) > MAX_LENGTH:
        raise Refusal(f"The expression is longer than the limit of {MAX_LENGTH:,} characters.")
    tokens: list[Lexeme] = []
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            raise _stray_character(text, position)
        tokens += _tokens_of(match)
        position = match.end()
    return [*tokens, Lexeme("end", "", (len(text), len(text)))]


def is_sign(token: Lexeme, *signs: str) -> bool:
    return token.kind == "sign" and token.text in signs


def split_at(tokens: list[Lexeme], *signs: str) -> list[list[Lexeme]]:
    """What these signs part, outside any brackets. Each part keeps the token that ends it."""
    depths = accumulate(is_sign(token, "(") - is_sign(token, ")") for token in tokens[:-1])
    ends = [place + 1 for place, depth in enumerate(depths) if depth == 0 and is_sign(tokens[place], *signs)]
    return [tokens[start:end] for start, end in pairwise([0, *ends, len(tokens)])]


def _tokens_of(match: re.Match[str]) -> list[Lexeme]:
    kind, span = str(match.lastgroup), match.span()
    text = match[kind]
    if kind == "space":
        return []
    if kind == "column":
        return [Lexeme(kind, text.replace("``", "`"), span)]
    if kind == "indexed":  # ec50[drug A] is one name, as it would be in backticks
        return [Lexeme("column", text, span)]
    if kind == "prime":
        return [Lexeme("sign", "'", span)]
    if kind == "label":
        return [Lexeme(kind, text[1:-1], span)]
    if text in _SUPERSCRIPTS:
        return [Lexeme("sign", "^", span), Lexeme("number", _SUPERSCRIPTS[text], span)]
    return [Lexeme(kind, _SAME_SIGN.get(text, text), span)]


def _stray_character(text: str, position: int) -> Refusal:
    character = text[position]
    if character in "`\"'“":
        message = f"The {character} at character {position + 1} is never closed."
    else:
        message = (
            f"{quoted(character)} at character {position + 1} has no meaning here. "
            "If it is part of a column's name, put the name in `backticks`."
        )
    return Refusal(message, span=(position, position + 1))
