"""Random tables come back exactly, whichever way they were saved."""

import csv
import datetime
import random

import numpy as np
import pytest
import xlsxwriter

from engine.problems import Refusal
from engine.table.importing import open_dataset, read_table, text

LABELS = ["alpha", "Béta 2", "x, y", 'say "hi"', "None", "a;b", "two\nlines", "vial #1"]
EPOCH = datetime.date(1970, 1, 1)


def random_column(rng, kind, n_rows):
    make = {
        "exact": lambda: rng.gauss(0, 1) * 10 ** rng.randint(-30, 30),
        "money": lambda: round(rng.uniform(-1e6, 1e6), 2),
        "whole": lambda: float(rng.randint(-50, 999)),
        "label": lambda: rng.choice(LABELS),
        "date": lambda: EPOCH + datetime.timedelta(rng.randint(0, 30000)),
    }[kind]
    return [None if rng.random() < 0.05 else make() for _ in range(n_rows)]


def spelled(value, kind, mark, day_format, missing):
    if value is None:
        return missing
    if kind in ("label", "date"):
        return value if kind == "label" else value.strftime(day_format)
    number = {"exact": repr(value), "money": f"{value:,.2f}", "whole": f"{value:.0f}"}[kind]
    return number.translate(str.maketrans(".,", ",.")) if mark == "," else number


@pytest.mark.parametrize("seed", range(120))
def test_dialects(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    if seed % 2:  # small pieces, so that the reader of long files has its turn
        monkeypatch.setattr(text, "HEAD_BYTES", 1500)
        monkeypatch.setattr(text, "PIECE_BYTES", 3000)
    n_rows = rng.randint(30, 200)
    kinds = rng.choices(["exact", "money", "whole", "label", "date"], k=rng.randint(1, 5))
    columns = [[float(row) for row in range(n_rows)], *(random_column(rng, kind, n_rows) for kind in kinds)]
    kinds = ["whole", *kinds]
    style = rng.choice(".,"), rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y"]), rng.choice(["", "NA", "#N/A"])
    with (tmp_path / "f.csv").open(
        "w", newline="", encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    ) as file:
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.writer(
            file, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"]), quoting=quoting
        )
        writer.writerows(rng.choice([[], [["A title"], []]]))
        writer.writerow(f"{kind} {place}" for place, kind in enumerate(kinds))
        for row in zip(*columns, strict=True):
            writer.writerow(spelled(value, kind, *style) for value, kind in zip(row, kinds, strict=True))
        writer.writerows(rng.choice([[], [[], ["Source: made up"]]]))
    table = read_table(tmp_path / "f.csv")
    assert table.names == tuple(f"{kind} {place}" for place, kind in enumerate(kinds))
    for column, kind, values in zip(table.columns, kinds, columns, strict=True):
        if kind in ("label", "date"):
            assert [column.text(row) for row in range(table.n_rows)] == [str(value or "") for value in values]
        else:
            np.testing.assert_array_equal(column.values, np.array(values, float))


def test_workbook_with_notes_first_and_merged_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["About", "Made up"])
        sheet = book.add_worksheet("Data")
        sheet.write_row(2, 1, ["group", "y", "day"])
        sheet.merge_range(3, 1, 4, 1, "a")
        sheet.write(5, 1, "b")
        sheet.write_column(3, 2, [0.1, "2,5", 3])
        sheet.write_column(3, 3, [45292, 45293.5, 45294], book.add_format({"num_format": "yyyy-mm-dd"}))
    data = open_dataset(tmp_path / "f.xlsx")
    assert data.source.sheet == "Data"
    assert [column.text(1) for column in data.table.columns] == ["a", "2.5", "2024-01-02 12:00:00"]
    with pytest.raises(Refusal, match="no sheet “Dta”"):
        read_table(tmp_path / "f.xlsx", "Dta")


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ([["Project", "Growth"], ["Version", 2], ["Year", 2024], ["Author", "Jo"]], "Sheet2"),
        ([["Table", "Title"], [1, "By site"], [2, "By year"]], "Sheet2"),
        ([["site", "height"], ["north", 2.5], ["south", 3]], "Sheet1"),
    ],
)
def test_a_cover_sheet_is_passed_over(tmp_path, first, expected):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx") as book:
        for rows in first, [["x", "y"], *([x, x * x] for x in range(20))]:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    assert open_dataset(tmp_path / "f.xlsx").source.sheet == expected
