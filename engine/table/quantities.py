"""Labels that hold a number, such as "500 nM", "Day 3", "<25" and "25-29": their order, and their values."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from engine.problems import Refusal
from engine.wording import quoted

_LABEL = re.compile(
    r"(?P<stem>\D*?)"
    r"(?:(?P<below><=?|≤|\b(?:under|below|less than|up to))|(?P<above>>=?|≥|\b(?:over|above|more than)))?"
    r"\s*[$£€]?(?P<minus>(?<![^\s(\[<>=≤≥])[-−])?"
    r"(?P<number>(?:(?P<grouped>[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?)|\d+(?:[.,]\d+)?|(?<!\w)\.\d+)"
    r"(?:e[-+]?\d\d?(?!\d))?)\s*(?P<rest>.*)",
    re.I | re.S | re.A,
)
_OPEN_END = re.compile(r"\+|\b(?:or|and)\b")
_UPPER_LIMIT = re.compile(r"^(?:[-–]|to)\s*<?[\d.,]+\s*")
_PREFIXED = re.compile(r"([fpnuµμmckM]?)((?:M|mol|g|[lL]|m|s|V|A|W|Hz|Pa|Gy|I?U|Da)(?:/.+)?)")
_POWERS = {"f": -15, "p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "c": -2, "": 0, "k": 3, "M": 6}
_SECONDS = {
    word: seconds
    for words, seconds in (
        ("sec second", 1),
        ("min minute", 60),
        ("h hr hour", 3600),
        ("d day", 86_400),
        ("wk week", 604_800),
        ("mo month", 2_629_800),
        ("yr year", 31_557_600),
    )
    for word in words.split()
}
LONGEST = 80  # characters of a label that is looked into


class Quantity(NamedTuple):
    stem: str  # the words before the number
    number: Fraction
    unit: str
    side: int  # -1 for "below the number", 1 for "above it"
    exact: bool  # one value, which can be read in only one way


def quantity(label: str) -> Quantity | None:
    found = _LABEL.fullmatch(label) if len(label) <= LONGEST else None
    if found is None:
        return None
    digits = found["number"].replace(",", "" if found["grouped"] else ".")
    rest = found["rest"].strip()
    side = -1 if found["below"] else 1 if found["above"] else 0
    exact = not (side or found["grouped"] or _OPEN_END.search(rest) or re.search(r"\d", rest))
    number = Fraction(digits) * (-1 if found["minus"] else 1)
    return Quantity(found["stem"].strip().casefold(), number, _UPPER_LIMIT.sub("", rest), side, exact)


def in_numeric_order(labels: Sequence[str]) -> list[str]:
    """Labels that start with the same words change places, to go by their numbers. The others stay put."""
    families: dict[str, dict[int, Quantity]] = defaultdict(dict)
    for place, label in enumerate(labels):
        if found := quantity(label):
            families[found.stem][place] = found
    ordered = list(labels)
    for family in families.values():
        scaled = len({_base(each.unit)[0] for each in family.values() if each.number}) == 1
        keys = [
            (each.number * (_base(each.unit)[1] if scaled else 1), each.side, place)
            for place, each in family.items()
        ]
        for place, (*_, source) in zip(family, sorted(keys), strict=True):
            ordered[place] = labels[source]
    return ordered


def usual_unit(labels: Sequence[str]) -> str | None:
    """The commonest unit, if every label is one value of the same kind of quantity."""
    found = [each for each in map(quantity, labels) if each and each.exact]
    units = Counter(each.unit for each in found if each.number)
    alike = len({each.stem for each in found}) == 1 and len({_base(unit)[0] for unit in units}) == 1
    return units.most_common(1)[0][0] if alike and len(found) == len(labels) else None


def is_unit(text: str) -> bool:
    """Whether it is known as an SI unit or a time."""
    return _base(text)[0] == "s" or _PREFIXED.fullmatch(text) is not None


def differ_in_scale(units: Collection[str]) -> bool:
    """Whether they measure one thing at several scales, as nM and uM do."""
    bases = {_base(unit) for unit in units}
    return len(bases) > 1 and len({base for base, _ in bases}) == 1


def value_in(label: str, unit: str) -> float:
    found, (base, size) = quantity(label), _base(unit)
    if not found or not found.exact or (found.number and _base(found.unit)[0] != base):
        raise Refusal(f"{quoted(label)} is not a number of {quoted(unit)}.")
    return float(found.number * _base(found.unit)[1] / size)


def _base(unit: str) -> tuple[str, Fraction]:
    """The unit without its SI prefix (seconds for a time), and its size in that."""
    if seconds := _SECONDS.get(unit.lower().removesuffix("s")):
        return "s", Fraction(seconds)
    if found := _PREFIXED.fullmatch(unit):
        return found[2].replace("l", "L"), Fraction(10) ** _POWERS[found[1]]
    return unit, Fraction(1)
