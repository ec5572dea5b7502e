"""How well typed words name something, whatever their case, accents, hyphens, order and small slips."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from statistics import fmean

from engine.table.roles import word_set

# Words that users add or leave out at will.
_OPTIONAL = word_set("a an the of for how to do test tests analysis model regression plot curve fit method")
_SHORTEST_MISSPELT, _LEAST_LIKENESS = 4, 0.79


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    letters = re.sub(r"[\u0300-\u036f]|['’]s\b", "", unicodedata.normalize("NFKD", text.casefold()))
    return tuple(re.findall(r"[^\W_]+", letters))


@lru_cache(maxsize=65536)
def _likeness(typed: str, word: str) -> float:
    """1 for the word itself, less for its beginning or a misspelling, and otherwise 0."""
    if word.startswith(typed):
        return 0.7 + 0.3 * len(typed) / len(word)
    if len(typed) < _SHORTEST_MISSPELT or typed[0] != word[0] or abs(len(typed) - len(word)) > 3:
        return 0
    ratio = 0.9 if sorted(typed) == sorted(word) else SequenceMatcher(None, typed, word).ratio()
    return 0.75 * ratio if ratio >= _LEAST_LIKENESS else 0


def _share_found(typed: Sequence[str], words: Sequence[str]) -> float:
    found = [
        max((_likeness(each, word) for word in words if len(each) > 1 or each == word), default=0)
        for each in typed
    ]
    missed = {each for each, likeness in zip(typed, found, strict=True) if not likeness}
    return fmean(found) if missed <= _OPTIONAL and (not missed or set(typed) - _OPTIONAL) else 0


def relevance(query: str, names: Sequence[str]) -> float:
    """From 0, for no match, to 1. One whole name counts for more than words gathered from several."""
    if not (typed := _words(query)):
        return 0
    spelled = [words for words in map(_words, names) if words]
    scores = [0.6 * _share_found(typed, [word for words in spelled for word in words])]
    for words in spelled:
        covered = min(len(typed) / max(len(set(words) - _OPTIONAL), 1), 1)
        scores.append(_share_found(typed, words) * (0.7 + 0.28 * covered))
        scores.append(_likeness("".join(typed), "".join(words)))  # as in "ttest" or "IC 50"
    return max(scores)
