"""A file is a list of blocks: one is read, two are never pooled, and one is never cut in two."""

import json
from dataclasses import replace

import pytest
from openpyxl import Workbook

import engine
from engine.cli import run
from engine.problems import Refusal
from engine.table.importing import open_dataset, paste_dataset
from engine.table.source import CellRange, ImportOptions


def rows(n, start=0, width=2, base=0.5, separator=","):
    return "".join(
        separator.join([str(i), *(f"{base + i * k / 8:.3f}" for k in range(1, width))]) + "\n"
        for i in range(start, start + n)
    )


def plate(corner="", base=0.1):
    lines = [[corner, *map(str, range(1, 13))]]
    lines += [[row, *(f"{base + i / 100:.2f}" for i in range(12))] for row in "ABCDEFGH"]
    return "".join(",".join(line) + "\n" for line in lines)


def beside(left, right):
    return "".join(f"{a},,{b}\n" for a, b in zip(left.splitlines(), right.splitlines(), strict=True))


def blocks(data):
    return [(each.name, each.n_rows, each.n_columns) for each in data.source.blocks]


XY, XYZ = "x,y\n", "x,y,z\n"
TWO_READS = f"Version,3.1\n\n600\n\n{XY}{rows(5)}\n450\n\n{XY}{rows(5, base=90)}"
SETTINGS = "Mode,Absorbance\nWavelength,600\nFlashes,25\nDate,2024-03-01\nLid,on\nSettle,0\n"
LAYOUT = ",1,2,3\n" + "".join(f"{row},STD,SPL,BLK\n" for row in "ABCD")
LABELLED = "g,u,v\n" + "".join(f"S{i},{i}.5,{i}.25\n" for i in range(4))
# The text, its blocks, and the names of the one that is read.
FILES = {
    "numbers as titles": (TWO_READS, [("600", 5, 2), ("450", 5, 2)], "x y"),
    "time starts over": (f"{XY}{rows(5)}\n{XY}{rows(6)}", [("1", 5, 2), ("2", 6, 2)], "x y"),
    "no blank row": (f"{XY}{rows(5)}{XY}{rows(5)}", [("1", 5, 2), ("2", 5, 2)], "x y"),
    "time runs on": (
        f"Cycle 1\n{XY}{rows(5)}Cycle 2\n{XY}{rows(5, 5)}",
        [("Cycle 1", 5, 2), ("Cycle 2", 5, 2)],
        "x y",
    ),
    "settings between": (
        "".join(f"Label: {name}\n{SETTINGS}\n{XYZ}{rows(4, width=3)}\n" for name in ("OD", "GFP")),
        [("OD", 4, 3), ("GFP", 4, 3)],
        "x y z",
    ),
    "scans without names": (
        f"# scan 1\n{rows(5)}# scan 2\n{rows(5)}",
        [("scan 1", 5, 2), ("scan 2", 5, 2)],
        None,
    ),
    "names once": (f"{XY}Run A\n{rows(5)}\nRun B\n{rows(6)}", [("Run A", 5, 2), ("Run B", 6, 2)], "x y"),
    "other names, no blank row": (f"{XY}{rows(9)}a,b,c\n{rows(3, 20, 3)}", [("1", 9, 2), ("2", 3, 3)], "x y"),
    "marked tables": (
        "EXPLAIN\nTAG\tCV\nVINIT\tPOTEN\t0.5\tInitial E\nSCANRATE\tQUANT\t100\tRate\nOCVCURVE\tTABLE\t3\n"
        + "\tPt\tT\tVf\n\t#\ts\tV\n"
        + "".join(f"\t{i}\t{i}.5\t0.1\n" for i in range(3))
        + "CURVE1\tTABLE\n\tPt\tT\tVf\tIm\n\t#\ts\tV\tA\n"
        + "".join(f"\t{i}\t{i}.5\t0.1\t1e-6\n" for i in range(6))
        + "CURVE2\tTABLE\n\tPt\tT\tVf\tIm\n\t#\ts\tV\tA\n"
        + "".join(f"\t{i}\t{i}.5\t0.1\t1e-6\n" for i in range(6, 12)),
        [("EXPLAIN", 3, 3), ("2", 6, 4), ("3", 6, 4)],
        "Pt T Vf Im",
    ),
    "peaks under a spectrum": (
        f"[Data]\n{XY}{rows(30)}[Peaks]\nNo,At,Height\n{rows(3, 1, 3)}",
        [("Data", 30, 2), ("Peaks", 3, 3)],
        "x y",
    ),
    "long settings on both sides": (
        "[Setup]\n" + "Gain=auto\n" * 300 + f"[Data]\n{XYZ}{rows(5, width=3)}[Plot]\n" + "Pen=thin\n" * 300,
        [("Data", 5, 3)],
        "x y z",
    ),
    "numeric settings outnumber": (
        "".join(f"Gain {i}x,{i}\n" for i in range(40)) + XY + rows(4),
        [("1", 4, 2)],
        "x y",
    ),
    "settings under the data": (f"{XY}{rows(4)}\n{SETTINGS}", [("1", 4, 2)], "x y"),
    "settings right under the data": (f"{XYZ}{rows(6, width=3)}{SETTINGS}", [("1", 6, 3)], "x y z"),
    "counts above the data": (f"2,1,0,0,7\n6\n{rows(6, width=3)}", [("6", 6, 3)], None),
    "a sentence": (f"# Data from the logger\n{rows(5, width=4, separator=' ')}", [("1", 5, 4)], None),
    "plates": (
        f"Plate: P1\n{plate()}\nPlate: P2\n{plate(base=2)}",
        [("P1", 8, 13), ("P2", 8, 13)],
        "well row column",
    ),
    "plates that touch": (plate("<>") + plate("<>", 2), [("1", 8, 13), ("2", 8, 13)], "well row column"),
    "plates side by side": (beside(plate(), plate(base=2)), [("1", 8, 13), ("2", 8, 13)], "well row column"),
    "plate under settings": (
        f"{SETTINGS}{plate('<>')}\nEnd Time:,10:15\n",
        [("1", 8, 13)],
        "well row column",
    ),
    "layout and plate": (
        f"Layout\n{LAYOUT}\nResults\n{plate()}",
        [("Layout", 4, 4), ("Results", 8, 13)],
        "well row column",
    ),
    "years twice": (
        "Men\nLand,2019,2020,2021\nNL,1.5,2,3\nPL,3,4,5\n\nWomen\nLand,2019,2020,2021\nNL,2.5,2,3\nPL,3,4,5\n",
        [("Men", 2, 4), ("Women", 2, 4)],
        "Land 2019 2020 2021",
    ),
    "like tables around another": (
        f"{XY}{rows(5)}\n{XYZ}{rows(3, width=3)}\n{XY}{rows(5, 5)}",
        [("1", 5, 2), ("2", 3, 3), ("3", 5, 2)],
        "x y",
    ),
    "subheadings under years": (
        "Age,2019,2020,2021\n" + "".join(f"{g},,,\nyoung,1.5,2,3\nold,2.5,3,4\n" for g in ("Men", "Women")),
        [("Men", 2, 4), ("Women", 2, 4)],
        "Age 2019",
    ),
    "scattered settings": (
        f"Mode,,,Absorbance\nGain,,,60\nFlashes,,,25\nStart,10:15\n\n{XY}{rows(2)}",
        [("1", 2, 2)],
        "x y",
    ),
    "settings with spaces": (
        "Init E (V) = 0\nSegment = 2\n" * 4 + "\nE/V, I/A\n\n" + rows(20, separator=", "),
        [("1", 20, 2)],
        "E/V I/A",
    ),
    "one absent score": ("Name,Score\nAnn,1\nBo,2\nCy,3\n\nDee,absent\nEd,4\nFay,5\n", [("1", 6, 2)], "Name"),
    "pages of labels": ("g,y\na,no\nb,yes\n\nPage 2\ng,y\nc,no\nd,yes\n", [("1", 4, 2)], "g y"),
    "a blank row": (f"{XY}{rows(5)}\n{rows(5)}", [("1", 10, 2)], "x y"),
    "double-spaced": ((XY + rows(9)).replace("\n", "\n\n"), [("1", 9, 2)], "x y"),
    "pages": (
        "".join(f"Logger report\nPage {i + 1} of 3\n\n{XY}{rows(5, 5 * i)}\n" for i in range(3)),
        [("Page 1 of 3", 15, 2)],
        "x y",
    ),
    "pages with a title": (
        "".join(f"Log\n{XY}s,mV\n{rows(5, 5 * i)}\f" for i in range(3)),
        [("Log", 15, 2)],
        "x y",
    ),
    "joined files with labels": (
        "".join("t,g,y\n" + "".join(f"{i},{g},{i}.5\n" for i in range(5)) for g in "ab"),
        [("1", 10, 3)],
        "t g y",
    ),
    "an absent subject": (f"{LABELLED}\nS7,ill,away\nS8,1.5,2\nS9,2.5,3\n", [("1", 7, 3)], "g u v"),
    "a control in between": (f"{XY}{rows(5)}\ncontrol,1.5\n\n{rows(5, 5)}", [("1", 11, 2)], "x y"),
    "a remark": (f"{XY}{rows(5)}Lamp changed\n{rows(5, 5)}", [("1", 10, 2)], "x y"),
    "a spacer column": (beside(XY + rows(9), "u,v\n" + rows(9)), [("1", 9, 4)], "x y u v"),
    "a column filled late": (
        XYZ + rows(20).replace("\n", ",\n") + "\n" + rows(5, 20, 3),
        [("1", 25, 3)],
        "x y z",
    ),
}


@pytest.mark.parametrize(("text", "expected", "names"), FILES.values(), ids=FILES)
def test_blocks_are_found(text, expected, names):
    data = paste_dataset(text)
    assert blocks(data) == expected
    assert " ".join(data.table.names).startswith(names or "Column 1 Column 2")


def test_the_first_among_equals_is_read_and_the_others_are_named():
    data = paste_dataset(TWO_READS)
    (note,) = [note for note in data.notes if note.serious]
    assert data.table["y"].values[0] == 0.5
    assert "“600”" in note.text and "“450”" in note.text and "450" not in note.redacted
    stacked = paste_dataset(TWO_READS, note.other_options).table
    assert [stacked["Block"].text(row) for row in (4, 5)] == ["600", "450"]
    assert stacked["Block"].kind == "category" and stacked["y"].values[5] == 90


@pytest.mark.parametrize(
    "options", [ImportOptions(block="450"), ImportOptions(block="2"), ImportOptions(header_row=14)]
)
def test_another_block_is_chosen(options):
    assert paste_dataset(TWO_READS, options).table["y"].values[0] == 90


def test_an_unknown_block_is_refused():
    with pytest.raises(Refusal, match=r"no table “3”.*“600” and “450”"):
        paste_dataset(TWO_READS, ImportOptions(block="3"))


def test_format_1_keeps_like_tables_together():
    assert paste_dataset(f"{XY}{rows(5)}\n{XY}{rows(6)}", ImportOptions(pool_blocks=True)).table.n_rows == 11


def test_a_range_and_transposing():
    text = "note,,,,\n,t,0,1,2\n,u,5.5,6,7\n,v,8,9,9.5\n,w,1,1,1\n"
    options = ImportOptions(cells=CellRange(1, 1, 3, 4), transpose=True)
    table = paste_dataset(text, options).table
    assert {each.name: each.values.tolist() for each in table.columns} == {
        "t": [0, 1, 2],
        "u": [5.5, 6, 7],
        "v": [8, 9, 9.5],
    }
    assert paste_dataset(text, replace(options, cells=None)).table.names == ("t", "u", "v", "w")
    with pytest.raises(Refusal, match="empty"):
        paste_dataset(text, ImportOptions(cells=CellRange(9, 0, None, 2)))


@pytest.mark.parametrize("between", ["\nSecond\n", ""])
def test_a_second_block_late_in_a_long_file(tmp_path, between):
    (tmp_path / "f.csv").write_text(f"{XY}{rows(20_000)}{between}{XY}{rows(30_000, base=7)}")
    data = open_dataset(tmp_path / "f.csv")
    assert [each.n_rows for each in data.source.blocks] == [20_000, 30_000]
    assert data.table["y"].values[0] == 7
    assert engine.read_table(tmp_path / "f.csv", table=1).n_rows == 20_000


def test_zeros_that_pad_a_field(tmp_path):
    (tmp_path / "f.txt").write_bytes(b"Unit: \xb5A" + b"\0" * 90 + b"\nx\0,y\n" + rows(4).encode())
    assert open_dataset(tmp_path / "f.txt").table.names == ("x", "y")


def test_sheets_of_settings_are_passed_over(tmp_path):
    book = Workbook()
    structure = "Dimension,Label\nUnit,kg\nLand,NL\nLand,PL\nLand,BE\n" + "Time,2020\n" * 9
    for title, text in {"Setup": SETTINGS, "Structure": structure, "Data": XY + rows(3)}.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(tmp_path / "f.xlsx")
    assert open_dataset(tmp_path / "f.xlsx").source.sheet == "Data"


def test_inspect_lists_the_tables(tmp_path, capsys):
    (tmp_path / "f.csv").write_text(
        f"Group: Standards\n{XY}{rows(3)}\nGroup: Samples\n{XYZ}{rows(5, width=3)}"
    )
    assert run(["inspect", str(tmp_path / "f.csv"), "--table", "standards", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["n_rows"] == 3
    assert found["tables"] == [
        {"name": "Standards", "n_rows": 3, "n_columns": 2},
        {"name": "Samples", "n_rows": 5, "n_columns": 3},
    ]
