"""Subscripts, superscripts, italics and Greek in a figure's text: `IC_{50}`, `x^{2}`, `\\it{n}`, `\\mu`.

Only a `Markup` is read in this way. Any other string, such as a column's name, is drawn as it stands.
"""

import re
import unicodedata
from dataclasses import dataclass, replace

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau "
    "upsilon phi chi psi omega"
)
SYMBOLS = {
    spelt: unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}")
    for name in _GREEK.split()
    for spelt, case in ((name, "SMALL"), (name.title(), "CAPITAL"))
} | {"pm": "±", "times": "×", "cdot": "·", "deg": "°", "leq": "≤", "geq": "≥", "infty": "∞"}
_TOKEN = re.compile(rf"\\[\\_^{{}}]|[_^]\{{|\\it\{{|\\(?:{'|'.join(SYMBOLS)})|.", re.DOTALL)


class Markup(str):
    """Text that was written with the markup in mind. Joining or slicing it gives a plain string."""


@dataclass(frozen=True)
class Run:
    """A stretch of text in one style."""

    text: str
    shift: int = 0  # 1 in a superscript, -1 in a subscript
    italic: bool = False


def runs(text: str) -> list[Run]:
    """Whatever is not markup, such as a lone underscore or an unknown command, stays as it was typed."""
    if not isinstance(text, Markup):
        return [Run(text)]
    found: list[Run] = []
    groups = [(Run(""), "")]  # the style of each open group, and what its closing brace shows
    for token in _TOKEN.findall(text):
        style = groups[-1][0]
        if token in ("_{", "^{"):
            groups.append((replace(style, shift=1 if token == "^{" else -1), ""))
            continue
        if token == "\\it{":
            groups.append((replace(style, italic=True), ""))
            continue
        if token == "{":
            groups.append((style, "}"))
        elif token == "}" and len(groups) > 1:
            token = groups.pop()[1]
        elif len(token) > 1:
            token = SYMBOLS.get(token[1:], token[1:])
        if found and replace(found[-1], text="") == style:
            token = found.pop().text + token
        if token:
            found.append(replace(style, text=token))
    return found


def plain(text: str) -> str:
    """The text without its markup, for a tooltip, a caption or a file's name."""
    return "".join(run.text for run in runs(text))


def as_markup(text: str) -> Markup:
    """Markup that draws as this text does, to be edited or joined to other markup."""
    if isinstance(text, Markup) or runs(Markup(text)) == [Run(text)]:
        return Markup(text)
    return Markup(re.sub(r"[\\{}]", r"\\\g<0>", text))
