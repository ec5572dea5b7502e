"""A grid as plain text, HTML, Markdown and LaTeX."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from html import escape

from engine.report.content import Cell, Facts, Grid, Heading
from engine.wording import exact, number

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
_RULE = "1px solid black"
_GREEK_CAPITALS = {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"}


def as_grid(table: Grid | Facts) -> Grid:
    if isinstance(table, Grid):
        return table
    rows = tuple((Cell(fact.label, tooltip=fact.tooltip), fact.cell) for fact in table.facts)
    return Grid(table.id, table.title, (Heading("Statistic"), Heading("Value")), rows)


def numeric_columns(grid: Grid) -> list[bool]:
    """Which columns hold numbers, and so have their headings on the right."""
    return [any(row[index].value is not None for row in grid.rows) for index in range(len(grid.headings))]


def flat_headings(grid: Grid) -> list[str]:
    """For a format with one row of headings."""
    return [f"{each.spanner}: {each.text}" if each.spanner else each.text for each in grid.headings]


def indented(cell: Cell, indent: str) -> str:
    return indent * (cell.role == "member") + cell.text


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
    lines = [[delimited(text, "\t") for text in flat_headings(grid)]]
    lines += [[c.text if _is_number(c) else delimited(c.text, "\t") for c in row] for row in grid.rows]
    return "".join("\t".join(line) + "\n" for line in lines)


def unrounded(grid: Grid) -> Grid:
    """With every number in a cell of its own and in full, for a spreadsheet."""

    def in_full(value: float) -> Cell:
        return Cell(exact(value) if math.isfinite(value) else number(value), value)

    def numbers(cell: Cell) -> list[Cell]:
        if cell.source and len(cell.source.numbers) > 1:
            return [in_full(value) for value in cell.source.numbers]
        is_test = cell.source and cell.source.numbers and not math.isnan(cell.source.p)  # it keeps its p
        return [cell if cell.value is None or is_test else in_full(cell.value)]

    parts = [[numbers(cell) for cell in row] for row in grid.rows]
    widths = [max((len(row[index]) for row in parts), default=1) for index in range(len(grid.headings))]
    headings = tuple(
        replace(heading, text=text)
        for heading, width in zip(grid.headings, widths, strict=True)
        for text in (heading.text, "Lower", "Upper")[:width]
    )
    rows = tuple(
        tuple(cell for cells, n in zip(row, widths, strict=True) for cell in (*cells, Cell(""), Cell(""))[:n])
        for row in parts
    )
    return replace(grid, headings=headings, rows=rows)


def _is_number(cell: Cell) -> bool:
    return cell.value is not None and _NUMBER.fullmatch(cell.text.replace(",", "")) is not None


def to_html(grid: Grid) -> str:
    """A table for the clipboard, ruled as in a journal.

    Word shows the rounded text; Excel takes the full number from `x:num`.
    """
    right, above, below = numeric_columns(grid), f"border-top:{_RULE};", f"border-bottom:{_RULE};"
    sides = ["right" if numeric else "left" for numeric in right]

    def line(tag: str, cells: Iterable[Cell], style: str) -> str:
        written = (_html_cell(tag, cell, side, style) for cell, side in zip(cells, sides, strict=True))
        return f"<tr>{''.join(written)}</tr>\n"

    head = line("th", (Cell(each.text) for each in grid.headings), above * (not grid.spanners) + below)
    if spanners := grid.spanners:
        spans = (
            _html_cell("th", Cell(text), "center", above + below * bool(text), n) for text, n in spanners
        )
        head = f"<tr>{''.join(spans)}</tr>\n{head}"
    body = "".join(
        line("td", row, below * (left == 1) + "padding-top:8px;" * (left == grid.foot))
        for left, row in zip(range(len(grid.rows), 0, -1), grid.rows, strict=True)
    )
    note = f'<p style="font-size:9pt">{escape(grid.caption)}</p>' if grid.caption else ""
    return (
        '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><head><meta charset="utf-8"/>'
        "<style>p { margin: 0cm }</style></head><body>\n"
        f'<table style="border-collapse:collapse">\n<thead>{head}</thead>{body}</table>{note}</body></html>'
    )


def _html_cell(tag: str, cell: Cell, side: str, style: str, span: int = 1) -> str:
    style = f"padding:1px 5px;font-size:10pt;text-align:{side};{style}"
    text, opening = escape(cell.text), tag + f' colspan="{span}"' * (span > 1)
    if cell.role == "member":
        text = f'<p style="margin:0 0 0 10pt">{text}</p>'
    is_p = cell.source is not None and cell.source.pattern == "{p}"  # though it may read "< .001"
    if (_is_number(cell) or is_p) and math.isfinite(cell.value or 0):
        return f'<{opening} x:num="{cell.value}" style="{style}">{text}</{tag}>'
    # The format "@" makes Excel keep the cell as text, so that neither "=1+1" nor "1-2" is interpreted.
    return f"""<{opening} style='{style}mso-number-format:"\\@"'>{text}</{tag}>"""


def to_markdown(grid: Grid) -> str:
    lines = [[_markdown(text) for text in flat_headings(grid)]]
    lines += [["&emsp;" * (c.role == "member") + _markdown(c.text) for c in row] for row in grid.rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    layout = list(zip(widths, numeric_columns(grid), strict=True))
    lines.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in layout])
    padded = (
        (text.rjust(w) if right else text.ljust(w) for text, (w, right) in zip(line, layout, strict=True))
        for line in lines
    )
    note = f"\n{_markdown(grid.caption)}\n" if grid.caption else ""
    return "".join(f"| {' | '.join(line)} |\n" for line in padded) + note


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$^]", r"\\\g<0>", " ".join(text.split()))


def to_latex(grid: Grid) -> str:
    """A `tabular` with the rules of the booktabs package, and its note below."""
    alignment = "".join("r" if right else "l" for right in numeric_columns(grid))
    heads = " & ".join(_latex(heading.text) for heading in grid.headings)
    body = [" & ".join(map(_latex_cell, row)) + r" \\" for row in grid.rows]
    if grid.foot:
        body.insert(-grid.foot, r"\addlinespace")
    opening = [r"% needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    closing = [r"\bottomrule", r"\end{tabular}"]
    closing += [rf"\par\smallskip{{\footnotesize {_latex(grid.caption)}\par}}"] * bool(grid.caption)
    return "\n".join([*opening, *_latex_spanners(grid), heads + r" \\", r"\midrule", *body, *closing, ""])


def _latex_spanners(grid: Grid) -> list[str]:
    cells, rules, last = [], "", 0
    for text, n in grid.spanners:
        cells.append(rf"\multicolumn{{{n}}}{{c}}{{{_latex(text)}}}")
        rules += rf"\cmidrule(lr){{{last + 1}-{last + n}}}" * bool(text)
        last += n
    return [" & ".join(cells) + r" \\", rules] if cells else []


def _latex_cell(cell: Cell) -> str:
    if cell.value is None:
        return r"\quad " * (cell.role == "member") + _latex(cell.text)
    pieces = re.split(r"((?:[<>] )?-?[\d.,]*\d(?:e-?\d+)?)", cell.text)  # every other one is a number
    return "".join(
        "$" + _POWER_OF_TEN.sub(r"\\times10^{\1}", piece).replace(",", "{,}") + "$"
        if index % 2
        else "".join(map(_latex_character, piece))
        for index, piece in enumerate(pieces)
    )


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
