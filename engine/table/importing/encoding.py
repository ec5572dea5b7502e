"""Ask chardet for a text's encoding, and pass its doubt on to the user."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from engine.table.importing.notes import shortened
from engine.table.source import ENCODINGS, ImportOptions, Note
from engine.wording import listing

WESTERN, CENTRAL = "cp1252", "cp1250"
DOUBT_MARGIN = 0.02  # of chardet's confidence; a lone £ or ² leaves every code page below it
MOST_LINES = 2000

# With cp949 in place of its subset euc_kr, °C would be a Korean syllable.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", CENTRAL, "cp1251", WESTERN),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "euc_kr"),
)
# Units such as °C and µM are passed over: the Windows code pages agree on them, but each is also Big5.
_WORD = re.compile(
    rb"(?<![@-\xff])(?![A-Za-z]*[\xb0\xb5][A-Za-z]+(?![@-\xff]))[@-\x7f]*+[\x80-\xff][@-\xff]*"
)


@dataclass(frozen=True)
class Detection:
    encoding: str
    rival: str | None = None  # an encoding that is about as likely, and gives other words
    words: tuple[bytes, ...] = ()  # the first few of those

    def note(self, options: ImportOptions) -> Note:
        text = f"Read the text as {encoding_name(self.encoding)}"
        if self.rival is None:
            return Note(f"{text}.")
        ours, theirs = (
            listing([shortened(word.decode(encoding, "replace"), 20) for word in self.words])
            for encoding in (self.encoding, self.rival)
        )
        other = encoding_name(self.rival)
        return Note(
            f"{text}, which gives {ours}. It could also be {other}, which gives {theirs}.",
            True,
            f"Read as {other}",
            replace(options, encoding=self.rival),
            redacted=f"{text}. It could also be {other}.",
        )


def encoding_name(encoding: str) -> str:
    return ENCODINGS.get(encoding, encoding)


def _rivals(best: str, close: list[str], unsure: bool) -> list[str]:
    """What is worth offering. Western text is by far the most common, so it comes before the runner-up."""
    if best == WESTERN:
        return [CENTRAL] if CENTRAL in close else []
    return [WESTERN, *close[:1]] if unsure or WESTERN in close else close[:1]


def detect_encoding(block: bytes) -> Detection:
    """chardet gets the words that are not ASCII, since a table's digits drown their statistics."""
    import chardet  # most files are ASCII, and never need it

    lines = islice((line for line in block.splitlines() if not line.isascii()), MOST_LINES)
    words = dict.fromkeys(word for line in lines for word in _WORD.findall(line))
    sample = block if b"\0" in block else b" ".join(words)  # UTF-16 shows in the places of its zeros
    ranking = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(block),
        compat_names=False,
        include_encodings=_CANDIDATES,
        empty_input_encoding=WESTERN,
    )
    least = ranking[0]["confidence"] - DOUBT_MARGIN
    best, *close = (found["encoding"] or "utf-8" for found in ranking if found["confidence"] >= least)
    for rival in _rivals(best, close, unsure=least <= 0):
        if differing := [w for w in words if w.decode(best, "replace") != w.decode(rival, "replace")]:
            return Detection(best, rival, tuple(differing[:3]))
    return Detection(best)
