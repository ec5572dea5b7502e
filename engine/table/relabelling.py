"""Rename and merge the labels of a category, in its column and in text that mentions them."""

from collections.abc import Callable

from engine.formula.spelling import quote_name
from engine.formula.tokens import Lexeme, tokenize
from engine.problems import Refusal
from engine.table.logical import in_capitals
from engine.table.steps import Relabel
from engine.table.table import Column
from engine.wording import quoted

_QUOTES = (('"', '"'), ("'", "'"), ("“", "”"))


def relabelled(column: Column, step: Relabel) -> Column:
    """A label that the column lacks is passed over, since a reloaded file may have lost it."""
    if column.kind != "category":
        raise Refusal(f"{quoted(column.name)} holds {column.kind}s, and has no labels.")
    if blank := [old for old, new in step.labels if not new.strip()]:
        raise Refusal(f"{quoted(blank[0])} needs a new label, or its old one.")
    labels = dict(step.labels)
    levels = [labels.get(level, level) for level in column.levels]
    return in_capitals(Column.of_codes(column.name, column.values, levels))


def relabelled_in(text: str, step: Relabel) -> str:
    """A formula or condition with the new labels wherever it compares the column with an old one."""
    try:
        tokens = tokenize(text)
    except Refusal:
        return text
    for three in reversed(list(zip(tokens, tokens[1:], tokens[2:], strict=False))):
        label = _compared_label(step.column, *three)
        if label and (new := step.new_label(label.text)) != label.text:
            text = text[: label.span[0]] + _in_quotes(new) + text[label.span[1] :]
    return text


def level_tokens(contrasts: str) -> list[Lexeme]:
    """In a typed contrast a level is a name or a quoted label. None if the text cannot be split."""
    try:
        return [token for token in tokenize(contrasts) if token.kind in ("name", "column", "label")]
    except Refusal:
        return []


def relabelled_levels(contrasts: str, new_label: Callable[[str], str]) -> str:
    for token in reversed(level_tokens(contrasts)):
        if (new := new_label(token.text)) != token.text:
            contrasts = contrasts[: token.span[0]] + quote_name(new) + contrasts[token.span[1] :]
    return contrasts


def _compared_label(column: str, left: Lexeme, sign: Lexeme, right: Lexeme) -> Lexeme | None:
    name, label = (right, left) if left.kind == "label" else (left, right)
    compares = sign.kind == "sign" and sign.text in ("=", "==", "!=")
    named = name.kind in ("name", "column") and name.text == column
    return label if compares and named and label.kind == "label" else None


def _in_quotes(label: str) -> str:
    for opening, closing in _QUOTES:
        if closing not in label:
            return f"{opening}{label}{closing}"
    raise Refusal(f"{quoted(label)} has every kind of quotation mark, so no condition could name it.")
