"""Numbers as people write them: 1.234,5, $1,234.50, (12), 8.9%, 12 kg."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.table.censoring import SIGNS
from engine.table.importing.grid import batches
from engine.table.importing.shapes import Shapes
from engine.table.importing.words import UNIT

MARKS = (".", ",")

_SIGN = "[-+−–‒－]"
_CURRENCY = "|".join(
    [
        r"(?:US|AU|CA|HK|MX|NT|NZ|[ACRS])?\$|(?:CN|JP)¥",
        "[¢-¥֏؋৳฿៛\u20a0-\u20c0﷼＄￠￡￥￦元円원]",  # Unicode's currency symbols, and three words
        r"[ŁĄЈҐЂ\\]",  # £, ¥ and € as another code page shows them, so that amounts do not depend on it
        r"zł|zl|Kč|kr\.?|EUR|USD|GBP|PLN|CHF|JPY",
        # Straight before a digit, these more often make a label, such as the gene CAD1.
        r"(?:AUD|BRL|CAD|CNY|CZK|DKK|HKD|HUF|INR|KRW|MXN|NOK|NZD|RMB|RUB|SEK|SGD|ZAR|Ft|lei|Rp|грн)(?!9)",
        r"(?:Rs|Fr|руб)(?:\.|(?!9))",
    ]
)
_NUMBER = re.compile(
    rf"""'?(?P<sign>{_SIGN})?\ *(?:(?P<before>{_CURRENCY})\ *)?(?P<inner_sign>{_SIGN})?
    (?P<digits>[.,]?9(?:[9.,'’]|\ (?=99))*)
    (?:(?:[eE]|[dD](?=[-+]99)|\ ?[×x*·]\ ?99\^)(?P<exponent>{_SIGN}?9{{1,4}}))?
    (?P<last_sign>--?|–)?(?P<space>\ *)(?P<after>[^9\ ].*)?""",
    re.VERBOSE,
)
_ACCOUNTING_ZERO = re.compile(rf"(?P<before>{_CURRENCY}) *- *|- *(?P<after>{_CURRENCY})")
_BRACKETED = re.compile(rf"((?:{_CURRENCY})? *)\((.*)\)")
# Letters that are also units or their prefixes, as in 3 d, 150 bp and 4.7n, are never taken for flags.
_FLAGGED = re.compile(
    r"""(?P<number>.*?[9%)])
    (?:\ ?(?P<mark>\*{1,3}|[†‡§\#ᵃᵇᶜᵈᵉᵖʳ]|\([abcepr]\)|\[(?:[abcepr]|(?:note\ )?99?)\])
    |(?P<letters>\ (?:[bepruEPR]|be|bep|bu|ep|eu|pu)|(?:(?<=[.,]9)|(?<=[.,]99))[Er]))""",
    re.VERBOSE,
)
_CENSORED = re.compile(r"([<>]=?|[≤≥]) *")
FEWEST_FLAGGED = 3  # cells of a column; fewer may be slips of the hand, and count as stray text
_VALID = {
    mark: re.compile(
        rf"(?:9*|9{{1,3}}(?P<group>[{other} '’])(?:999(?P=group))*999|9{{1,2}}(?:[{other}]99)+[{other}]999)"
        rf"(?:[{mark}]9*)?"
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_PLAIN = {
    mark: str.maketrans(
        {mark: ".", **dict.fromkeys(f"{other} '’\u00a0\u202f\u2009"), **dict.fromkeys("−–‒－", "-")}
    )
    for mark, other in (MARKS, MARKS[::-1])
}
_POWERS = {"%": -2, "‰": -3}


@dataclass(frozen=True)
class NumberForm:
    """How the texts of one shape are read."""

    digits: slice
    exponent: slice | None
    negative: bool
    unit: str
    currency: bool
    marks: tuple[str, ...]  # the decimal marks under which it is a number
    pattern: str  # the shape of its digits; empty for the dash that accountants write for zero
    flag: str = ""  # a footnote mark or a statistical flag after the number
    sign: str = ""  # before a censored number, one of SIGNS

    @property
    def whole(self) -> bool:
        return not self.pattern.strip("9") and self.exponent is None

    @property
    def ambiguous(self) -> bool:
        return len(self.marks) == 2 and any(mark in self.pattern for mark in MARKS)

    def read(self, texts: Sequence[str], mark: str) -> Floats:
        """Correctly rounded: a percentage moves the exponent, where dividing would round twice."""
        if not self.pattern:
            return np.zeros(len(texts))
        plain, power = _PLAIN[mark], _POWERS.get(self.unit, 0)
        digits = "\0".join([text[self.digits] for text in texts]).translate(plain).split("\0")
        if self.exponent:
            powers = [int(text[self.exponent].translate(plain)) + power for text in texts]
            digits = [f"{text}e{power}" for text, power in zip(digits, powers, strict=True)]
        elif power:
            digits = [f"{text}e{power}" for text in digits]
        values = np.fromiter(map(float, digits), float, len(digits))
        return np.where(np.isinf(values), np.nan, -values if self.negative else values)


@lru_cache(maxsize=4096)
def number_form(shape: str) -> NumberForm | None:
    flagged = _FLAGGED.fullmatch(shape)
    form = _unflagged_form(flagged["number"] if flagged else shape)
    return replace(form, flag=(flagged["mark"] or flagged["letters"]).strip()) if flagged and form else form


def censored_form(shape: str) -> NumberForm | None:
    """Of a cell such as <0.5 or ≥ 250 mg/L."""
    signed = _CENSORED.match(shape)
    form = _unflagged_form(shape[signed.end() :]) if signed else None
    if not signed or not form or not form.pattern:
        return None
    digits, exponent = (
        part and slice(part.start + signed.end(), part.stop + signed.end())
        for part in (form.digits, form.exponent)
    )
    return replace(form, digits=digits or form.digits, exponent=exponent, sign=signed[1])


def _unflagged_form(shape: str) -> NumberForm | None:
    if zero := _ACCOUNTING_ZERO.fullmatch(shape):
        return NumberForm(slice(0, 0), None, False, zero["before"] or zero["after"], True, MARKS, "")
    bracketed = _BRACKETED.fullmatch(shape)
    # The bracket becomes the minus that it stands for, which leaves the digits where they were.
    match = _NUMBER.fullmatch(f"{bracketed[1]}-{bracketed[2]}" if bracketed else shape)
    if match is None:
        return None
    signs = [sign for sign in match.group("sign", "inner_sign", "last_sign") if sign]
    before, after, pattern = match["before"] or "", match["after"] or "", match["digits"]
    if match["last_sign"] and pattern.endswith((",", ".")):  # 12,- is a round price
        signs.pop()
    currency = bool(before or re.fullmatch(_CURRENCY, after))
    marks = tuple(mark for mark in MARKS if _VALID[mark].fullmatch(pattern))
    if not marks or len(signs) > 1 or (before and after) or not (currency or _is_unit(after, match["space"])):
        return None
    exponent = slice(*match.span("exponent")) if match["exponent"] else None
    form = NumberForm(
        slice(*match.span("digits")),
        exponent,
        signs not in ([], ["+"]),
        before or after,
        currency,
        marks,
        pattern,
    )
    return _without_thousands(form) if exponent else form


def _is_unit(text: str, space: str) -> bool:
    """A lone letter straight after digits more often makes a label, as in 3A, or a factor, as in 5M."""
    attached_letter = not space and len(text) == 1 and text.isalpha() and text not in "gs"
    return not text or (not attached_letter and UNIT.fullmatch(text) is not None)


def _without_thousands(form: NumberForm) -> NumberForm:
    return (
        replace(form, marks=tuple(mark for mark in MARKS if mark in form.pattern)) if form.ambiguous else form
    )


def _is_lettered(form: NumberForm) -> bool:
    return form.flag.isascii() and form.flag.isalpha()


class NumberParser:
    """The texts of a column that are numbers under some decimal mark, and what they say about it."""

    def __init__(
        self, texts: Sequence[str], shapes: Shapes, counts: Integers, n_bare: int = 0, censored: bool = False
    ) -> None:
        """`n_bare` more cells of the column are numbers already. If `censored`, <0.5 is read as its limit."""
        self._texts = texts
        self._counts = counts
        self._groups: list[tuple[NumberForm, list[int]]] = []
        self.zero_padded = False
        forms = [(form, members) for shape, members in shapes.items() if (form := number_form(shape))]
        forms += [
            (form, each) for shape, each in shapes.items() if censored and (form := censored_form(shape))
        ]
        # Where every number has a letter after it, the letter is rather a unit or part of a label.
        lettered = not n_bare and all(_is_lettered(form) for form, _ in forms)
        n_flagged = sum(counts[members].sum() for form, members in forms if form.flag)
        for form, members in () if lettered else forms:
            if not form.flag or n_flagged >= FEWEST_FLAGGED:
                self._add(form, members)

    def _add(self, form: NumberForm, members: list[int]) -> None:
        first, texts = form.digits.start, self._texts
        if form.whole and first == 0 and len(form.pattern) > 1 and not form.unit:
            self.zero_padded = self.zero_padded or any(texts[index][0] == "0" for index in members)
        if form.ambiguous:  # nobody writes 0,123 for 123
            self._groups.append((_without_thousands(form), [i for i in members if texts[i][first] == "0"]))
            members = [index for index in members if texts[index][first] != "0"]
        self._groups.append((form, members))

    def _counted(self) -> Iterator[tuple[NumberForm, int]]:
        return ((form, int(self._counts[members].sum())) for form, members in self._groups if members)

    @property
    def forms(self) -> list[NumberForm]:
        return [form for form, members in self._groups if members]

    @property
    def count(self) -> int:
        return sum(count for _, count in self._counted())

    def votes(self) -> Counter[str]:
        """How many cells can be read under only this mark."""
        votes: Counter[str] = Counter()
        for form, count in self._counted():
            if len(form.marks) == 1:
                votes[form.marks[0]] += count
        return votes

    def ambiguous_texts(self) -> Iterator[str]:
        return (self._texts[index] for form, members in self._groups if form.ambiguous for index in members)

    def flagged_texts(self) -> list[int]:
        return [index for form, members in self._groups if form.flag for index in members]

    def signs(self) -> NDArray[np.int8]:
        """For each text, its index into SIGNS; -1 unless it is censored."""
        signs = np.full(len(self._texts), -1, np.int8)
        for form, members in self._groups:
            if form.sign:
                signs[members] = SIGNS.index(form.sign)
        return signs

    def usual_unit(self, n_bare: int) -> str:
        """The unit of most cells, given `n_bare` more without one. Few write the currency in every cell."""
        units: Counter[str] = Counter({"": n_bare})
        for form, count in self._counted():
            units[form.unit] += count
        currencies = {form.unit for form in self.forms if form.currency}
        return currencies.pop() if len(currencies) == 1 else units.most_common(1)[0][0]

    def read(self, mark: str, units: set[str]) -> Floats:
        """A number for each text; NaN for one that is none, or has another unit."""
        values = np.full(len(self._texts), np.nan)
        for form, members in self._groups:
            if mark in form.marks:
                for batch in batches(members):
                    read = form.read([self._texts[index] for index in batch], mark)
                    values[batch] = read if form.unit in units else np.where(read == 0, 0, np.nan)
        return values
