"""Change names in typed text, and leave the rest as it was typed."""

from collections.abc import Mapping
from itertools import pairwise

from engine.formula.tokens import Lexeme, tokenize
from engine.problems import Refusal


def name_tokens(text: str) -> list[Lexeme]:
    """The names that call no function; none if the text cannot be split."""
    try:
        pairs = pairwise(tokenize(text))
    except Refusal:
        return []
    return [token for token, following in pairs if token.kind in ("name", "column") and following.text != "("]


def respelled(text: str, spellings: Mapping[str, str]) -> str:
    for token in reversed(name_tokens(text)):
        if token.text in spellings:
            text = text[: token.span[0]] + spellings[token.text] + text[token.span[1] :]
    return text
