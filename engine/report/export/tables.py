"""A grid as plain text, HTML, Markdown and LaTeX."""

import math
import re
import unicodedata
from html import escape

from engine.report.content import Cell, Facts, Grid, Heading

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_POWER_OF_TEN = re.compile(r"(?<=\d)e(-?\d+)")
_LATEX = {
    **{special: "\\" + special for special in "&%$#_{}"},
    **{bracket: "{" + bracket + "}" for bracket in "[]*`"},  # else read as options of \\, or as ligatures
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''",
    "—": "{---}", "–": "{--}", "“": "``", "”": "''", "−": "$-$", "∞": r"$\infty$", "±": r"$\pm$",
    "≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$", "≠": r"$\neq$", "×": r"$\times$", "·": r"$\cdot$",
    "√": r"$\surd$", "µ": r"$\mu$", "→": r"$\rightarrow$", "′": "$'$", "∑": r"$\Sigma$", "ŷ": r"$\hat{y}$",
}  # fmt: skip
_GREEK_CAPITALS = {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"}


def as_grid(table: Grid | Facts) -> Grid:
    if isinstance(table, Grid):
        return table
    rows = tuple((Cell(fact.label, tooltip=fact.tooltip), fact.cell) for fact in table.facts)
    return Grid(table.id, table.title, (Heading("Statistic"), Heading("Value")), rows)


def numeric_columns(grid: Grid) -> list[bool]:
    """Which columns hold numbers, and so have their headings on the right."""
    return [any(row[index].value is not None for row in grid.rows) for index in range(len(grid.headings))]


def inert(text: str) -> str:
    """Text for a format that has no types: an apostrophe stops a spreadsheet from running it as a formula."""
    start = text.lstrip()
    risky = len(start) > 1 and start[0] in "=+-@" and not _NUMBER.fullmatch(start)
    return "'" + text if risky else text


def delimited(text: str, separator: str) -> str:
    """One inert field, in quotes if it holds anything that some program would split it at."""
    text = inert(text)
    return (
        '"' + text.replace('"', '""') + '"' if any(mark in text for mark in f'{separator};\t"\r\n') else text
    )


def to_plain(grid: Grid) -> str:
    """Separated by tabs."""
    lines = [[delimited(heading.text, "\t") for heading in grid.headings]]
    lines += [[c.text if _is_number(c) else delimited(c.text, "\t") for c in row] for row in grid.rows]
    return "".join("\t".join(line) + "\n" for line in lines)


def _is_number(cell: Cell) -> bool:
    return cell.value is not None and _NUMBER.fullmatch(cell.text.replace(",", "")) is not None


def to_html(grid: Grid) -> str:
    """A table for the clipboard. Word shows the rounded text; Excel takes the full number from `x:num`."""
    rule = "1px solid black"

    def write(tag: str, cell: Cell, right: bool, border: str) -> str:
        typed = _is_number(cell) and math.isfinite(cell.value or 0)
        style = f"padding:2px 8px;text-align:{'right' if right else 'left'};{border}"
        if typed:
            return f'<{tag} x:num="{cell.value}" style="{style}">{escape(cell.text)}</{tag}>'
        # The format "@" makes Excel keep the cell as text, so that neither "=1+1" nor "1-2" is interpreted.
        return f"""<{tag} style='{style}mso-number-format:"\\@"'>{escape(cell.text)}</{tag}>"""

    heads = (
        write("th", Cell(heading.text), right, f"border-top:{rule};border-bottom:{rule};")
        for heading, right in zip(grid.headings, numeric_columns(grid), strict=True)
    )
    lines = ["".join(heads)]
    for index, row in enumerate(grid.rows, 1):
        border = f"border-bottom:{rule};" if index == len(grid.rows) else ""
        lines.append("".join(write("td", cell, cell.value is not None, border) for cell in row))
    return (
        '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><head><meta charset="utf-8"/></head><body>\n'
        '<table style="border-collapse:collapse">\n'
        + "".join(f"<tr>{line}</tr>\n" for line in lines)
        + "</table></body></html>"
    )


def to_markdown(grid: Grid) -> str:
    lines = [[_markdown(heading.text) for heading in grid.headings]]
    lines += [[_markdown(cell.text) for cell in row] for row in grid.rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    layout = list(zip(widths, numeric_columns(grid), strict=True))
    lines.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in layout])
    padded = (
        (text.rjust(w) if right else text.ljust(w) for text, (w, right) in zip(line, layout, strict=True))
        for line in lines
    )
    return "".join(f"| {' | '.join(line)} |\n" for line in padded)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$^]", r"\\\g<0>", " ".join(text.split()))


def to_latex(grid: Grid) -> str:
    """A `tabular` with the rules of the booktabs package."""
    alignment = "".join("r" if right else "l" for right in numeric_columns(grid))
    heads = " & ".join(_latex(heading.text) for heading in grid.headings)
    body = [" & ".join(map(_latex_cell, row)) + r" \\" for row in grid.rows]
    opening = [r"% needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    return "\n".join([*opening, heads + r" \\", r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _latex_cell(cell: Cell) -> str:
    if cell.value is None or not re.fullmatch(r"[-<>\d.,e ]+", cell.text):
        return _latex(cell.text)
    return "$" + _POWER_OF_TEN.sub(r"\\times10^{\1}", cell.text).replace(",", "{,}") + "$"


def _latex(text: str) -> str:
    return "".join(map(_latex_character, " ".join(text.split()).replace("--", "-\0-"))).replace("\0", "{}")


def _latex_character(character: str) -> str:
    """pdfLaTeX knows accented letters, but not Greek ones, nor raised and lowered digits."""
    if character in _LATEX:
        return _LATEX[character]
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        name = greek[2].lower().replace("lamda", "lambda")
        if greek[1] == "SMALL":
            return "$o$" if name == "omicron" else f"$\\{name}$"
        return f"$\\{name.title()}$" if name.title() in _GREEK_CAPITALS else character
    form, _, code = unicodedata.decomposition(character).partition(" ")
    if form in ("<super>", "<sub>") and " " not in code:
        return f"\\text{form[1:-1]}script{{{_latex_character(chr(int(code, 16)))}}}"
    return character
