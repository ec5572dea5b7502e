"""Change names in typed text, and leave the rest as it was typed."""

from collections.abc import Mapping
from itertools import pairwise

from engine.formula.statements import split_statements
from engine.formula.tokens import Lexeme
from engine.problems import Refusal

KEYWORDS = ("and", "or", "where", "by")  # where an operator is due; elsewhere they are names


def name_tokens(text: str) -> list[Lexeme]:
    """The names that call no function; none if the text cannot be split."""
    try:
        pairs = pairwise(token for statement in split_statements(text) for token in statement)
    except Refusal:
        return []
    names, after_operand = [], False
    for token, following in pairs:
        keyword = after_operand and token.kind == "name" and token.text.lower() in KEYWORDS
        if token.kind == "state" or (
            token.kind in ("name", "column") and following.text != "(" and not keyword
        ):
            names.append(token)
        after_operand = token.text == ")" if token.kind in ("sign", "end") else not keyword
    return names


def respelled(text: str, spellings: Mapping[str, str]) -> str:
    for token in reversed(name_tokens(text)):
        if token.text in spellings:
            text = text[: token.span[0]] + spellings[token.text] + text[token.span[1] :]
    return text
