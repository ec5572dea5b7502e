import csv
import io
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.problems import Refusal
from engine.progress import Cancelled, Token
from engine.report.content import Cell, Grid, Heading
from engine.report.export.data import write_data
from engine.report.export.tables import to_html, to_latex, to_markdown, to_plain
from engine.table.table import Column, Table

AWKWARD = ("=1+1", "<b>x", "a_b & 50%", "<r>x</r>", 'say "a,b"')
GRID = Grid(
    "tests",
    "",
    (Heading("Term"), Heading("χ²"), Heading("p")),
    (
        (Cell("=1+1"), Cell.of(-1 / 3), Cell.of_p(1.2e-31)),
        (Cell("<b>x|y"), Cell.of(12_345), Cell.of_p(0)),
        (Cell("[a_b & 50%"), Cell.absent("why"), Cell.of_p(0.05)),
    ),
)


def written(table, suffix):
    write_data(table, suffix, file := io.BytesIO())
    return file.getvalue()


def csv_rows(table):
    return list(csv.reader(io.StringIO(written(table, ".csv").decode("utf-8-sig"), newline="")))


def sheet_of(table):
    return openpyxl.load_workbook(io.BytesIO(written(table, ".xlsx"))).active


def test_numbers_keep_every_digit():
    random = np.random.default_rng(0)
    values = np.r_[0.1 + 0.2, 3, random.normal(size=5000) * 10.0 ** random.integers(-300, 300, 5000)]
    table = Table.of([Column.of_numbers("x", values)])
    assert [float(text) for (text,) in csv_rows(table)[1:]] == values.tolist()
    assert [value for (value,) in sheet_of(table).values][1:] == values.tolist()


def test_numbers_are_spelled_plainly_in_every_place_of_a_row():
    values = [np.nan, 10, -0.0, 0.5, 100.01, 1e20, 2.5e-10]
    texts = ["", "10", "-0", "0.5", "100.01", "1e+20", "2.5e-10"]
    rows = np.random.default_rng(0).integers(len(values), size=(20_000, 4))  # several blocks
    columns = [Column.of_numbers(f"x{place}", np.take(values, each)) for place, each in enumerate(rows.T)]
    columns.insert(3, Column("limit", "number", np.full(len(rows), -np.inf)))
    expected = np.insert(np.take(texts, rows), 3, "-inf", axis=1)
    assert csv_rows(Table.of(columns))[1:] == expected.tolist()
    assert csv_rows(Table.of(columns[:1]))[1:] == expected[:, :1].tolist()


def test_dates_levels_and_gaps():
    table = Table.of(
        [
            Column.of_numbers("when", [19_723.5, np.nan, -36_524], "date"),
            Column.of_codes("dose", np.array([0, 1, -1]), ["-5", "é"]),
            Column.of_numbers("y", [np.nan, 2, 3]),
        ]
    )
    assert csv_rows(table)[1:] == [["2024-01-01 12:00:00", "-5", ""], ["", "é", "2"], ["1870-01-01", "", "3"]]
    expected = [(datetime(2024, 1, 1, 12), "-5", None), (None, "é", 2), ("1870-01-01", None, 3)]
    assert list(sheet_of(table).values)[1:] == expected


def test_text_stays_text_in_a_workbook():
    sheet = sheet_of(Table.of(Column.of_codes(name, np.zeros(1, int), [name]) for name in AWKWARD))
    assert list(sheet.values) == [AWKWARD, AWKWARD]
    assert {cell.data_type for row in sheet for cell in row} == {"s"}


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text("=+-@ ,;\"'\t\r\na(é", min_size=1, max_size=6))
def test_csv_text_survives_and_never_starts_a_formula(text):
    (name,), (cell,) = csv_rows(Table.of([Column.of_codes(text, np.zeros(1, int), [text])]))
    assert name == cell and cell in (text, "'" + text)
    assert len(cell.lstrip()) < 2 or cell.lstrip()[0] not in "=+-@"


def test_too_many_rows_for_excel_are_refused():
    with pytest.raises(Refusal, match="Export as CSV"):
        written(Table.of([Column.of_numbers("x", np.zeros(2**20))]), ".xlsx")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_export_can_be_cancelled(suffix):
    with Token(cancelled=True).active(), pytest.raises(Cancelled):
        written(Table.of([Column.of_numbers("x", [1.0])]), suffix)


def test_a_cancelled_workbook_closes_its_scratch_file(monkeypatch):
    """Windows could not delete it, and the user's data would stay in the temporary folder."""
    opened, usual = [], open
    monkeypatch.setattr("builtins.open", lambda *a, **k: opened.append(usual(*a, **k)) or opened[-1])
    with Token(cancelled=True).active(), pytest.raises(Cancelled):
        written(Table.of([Column.of_numbers("x", [1.0])]), ".xlsx")
    assert opened and all(file.closed for file in opened)


def test_plain_text():
    assert to_plain(GRID).splitlines()[:3] == [
        "Term\tχ²\tp",
        "'=1+1\t-0.3333\t1.2e-31",
        "<b>x|y\t12,345\t< 1e-300",
    ]


def test_html_keeps_text_as_text_and_gives_excel_the_full_number():
    cells = list(ElementTree.fromstring(to_html(GRID)).iter("td"))
    assert [cell.text for cell in cells[::3]] == ["=1+1", "<b>x|y", "[a_b & 50%"]
    assert 'mso-number-format:"\\@"' in cells[0].get("style")
    assert float(cells[1].get("{urn:schemas-microsoft-com:office:excel}num")) == -1 / 3


def test_markdown():
    assert to_markdown(GRID).splitlines() == [
        r"| Term          |      χ² |         p |",
        r"| ------------- | ------: | --------: |",
        r"| =1+1          | -0.3333 |   1.2e-31 |",
        r"| \<b\>x\|y     |  12,345 | \< 1e-300 |",
        r"| \[a\_b \& 50% |       — |    0.0500 |",
    ]


def test_latex():
    assert to_latex(GRID).splitlines()[1:-2] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"Term & $\chi$\textsuperscript{2} & p \\",
        r"\midrule",
        r"=1+1 & $-0.3333$ & $1.2\times10^{-31}$ \\",
        r"\textless{}b\textgreater{}x\textbar{}y & $12{,}345$ & $< 1\times10^{-300}$ \\",
        r"{[}a\_b \& 50\% & {---} & $0.0500$ \\",
    ]
