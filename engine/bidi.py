"""Keep names in right-to-left scripts in their places within left-to-right text.

By the Unicode bidirectional algorithm (UAX #9), the numbers and signs between two such names run right to
left with them, so that a coefficient stands beside the wrong name. A left-to-right mark after each name
ends its run. Only what is displayed gets the marks; what is stored or copied never does.
"""

import re

MARK = "\u200e"
LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_WORD = f"[{LETTERS}][{LETTERS}0-9]*"
RIGHT_TO_LEFT = re.compile(f"({_WORD}(?:[ _.'\"\u200c\u200d-]{_WORD})*)")
_LATIN = re.compile("[A-Za-z]")


def in_reading_order(text: str) -> str:
    """Text that is mostly right-to-left, and no equation, is the user's own and is left as it is."""
    if text.isascii() or not (names := RIGHT_TO_LEFT.findall(text)):
        return text
    if sum(map(len, names)) > len(_LATIN.findall(text)) and not any(sign in text for sign in "=~“"):
        return text
    return MARK + with_marks(without_marks(text))


def with_marks(text: str) -> str:
    return RIGHT_TO_LEFT.sub(rf"\1{MARK}", text)


def without_marks(text: str) -> str:
    return text.replace(MARK, "")
