"""Prism's two formats, written here by hand."""

import json
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from engine.problems import Refusal
from engine.table.importing import open_dataset, prism
from engine.table.replicates import has_groups, suggested_stack
from engine.table.source import ImportOptions
from tests.engine.helpers import cells

CURVES = {
    "Dose": ["0.1", "1", "10"],
    "Control Y1": ["1.25", "2", "3"],
    "Control Y2": ["1.5", "", "3.5"],
    "10 Y1": ["4", "5", ""],
    "10 Y2": ["4.5", "5.5", "6.5"],
}


def xml_column(tag, title, *subcolumns):
    def cell(text):
        return f'<d Excluded="1">{text[:-1]}</d>' if text.endswith("*") else f"<d>{text}</d>"

    inside = "".join(f"<Subcolumn>{''.join(map(cell, each.split()))}</Subcolumn>" for each in subcolumns)
    return f"<{tag}><Title>{title}</Title>{inside}</{tag}>"


def pzfx(folder, prologue=""):
    path = folder / "assay.pzfx"
    path.write_text(
        f'<?xml version="1.0" encoding="UTF-8"?>{prologue}'
        '<GraphPadPrismFile xmlns="http://graphpad.com/prism/Prism.htm">'
        '<Table ID="T0"><Title>Unused</Title></Table>'
        '<Table ID="T1" YFormat="replicates"><Title>Curves</Title>'
        + xml_column("RowTitlesColumn", "", "")
        + xml_column("XColumn", "Dose", "0,1 1 10")
        + xml_column("YColumn", "<B>Con</B>trol", "1,250 2 3", "1,5 99* 3,5", "")
        + xml_column("YColumn", "10", "4 5", "4,5 5,5 6,5", "")
        + '</Table><HugeTable ID="T2" YFormat="SDN" XFormat="date"><Title>Means</Title>'
        + xml_column("RowTitlesColumn", "", "Total B")
        + xml_column("XColumn", "Day", "0 1")
        + xml_column("XAdvancedColumn", "Day", "16-Jan-2004 9-Apr-2009")
        + xml_column("YColumn", "", "1 2", "0.1 0.2", "3 4")
        + "</HugeTable></GraphPadPrismFile>"
    )
    return path


def bundle(folder, **changes):
    excluded = {"cellAttributes": [{"rows": "1", "attributes": ["EXCLUDED"]}]}
    curves = {"uid": "t1", "dataFormat": "y_replicates", "replicatesCount": 2, "xDataSet": "x"}
    series = {"uid": "t2", "dataFormat": "y_sd", "xDataSet": "s", "rowTitlesDataSet": "r", "dataSets": ["b"]}
    parts = {
        "document.json": {"sheets": {"data": ["one", "two"]}},
        "data/sheets/one/sheet.json": {"title": "Curves", "table": curves | {"dataSets": ["a", "b"]}},
        "data/sheets/two/sheet.json": {"title": "Series", "table": series},
        "data/sets/x.json": {"title": "Dose", "replicates": [{}]},
        "data/sets/a.json": {
            "title": "Control",
            "replicate ranges": [{"range": "1~1", "replicate": excluded}],
        },
        "data/sets/b.json": {"title": {"string": "10"}},
        "data/sets/r.json": {},
        "data/sets/s.json": {"format": "series", "replicates": [{"startValue": 0.1, "interval": 0.2}]},
        "data/tables/t1/data.csv": "0.1,1.25,1.5,4,4.5\n1,2,99,5,5.5\n10,3,3.5,,6.5\n",
        "data/tables/t2/data.csv": '"a, b",1,0.5\nc,2,0.25\n',
    }
    with ZipFile(folder / "assay.prism", "w", ZIP_DEFLATED) as archive:
        for name, content in (parts | changes).items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return folder / "assay.prism"


@pytest.mark.parametrize("write", [pzfx, bundle])
def test_replicates_are_ready_to_stack_and_excluded_values_stay_out(tmp_path, write):
    data = open_dataset(write(tmp_path))
    assert (data.source.sheet, cells(data.table)) == ("Curves", CURVES)
    assert has_groups(suggested_stack(data.table))
    (note,) = [note for note in data.notes if note.serious]
    assert open_dataset(data.source.path, note.other_options).table["Control Y2"].values[1] == 99


def test_summaries_row_titles_dates_and_series(tmp_path):
    assert cells(open_dataset(pzfx(tmp_path), ImportOptions(sheet="means")).table) == {
        "Row": ["Total", "B"],
        "Day": ["2004-01-16", "2009-04-09"],
        "Data set 1 mean": ["1", "2"],
        "Data set 1 SD": ["0.1", "0.2"],
        "Data set 1 N": ["3", "4"],
    }
    assert cells(open_dataset(bundle(tmp_path), ImportOptions(sheet="Series")).table) == {
        "Row": ["a, b", "c"],
        "X": ["0.1", "0.3"],
        "10 mean": ["1", "2"],
        "10 SD": ["0.5", "0.25"],
    }


def test_entities_are_never_expanded(tmp_path):
    with pytest.raises(Refusal, match="document type"):
        open_dataset(pzfx(tmp_path, '<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]>'))


@pytest.mark.parametrize(
    ("part", "content", "message"),
    [
        ("data/tables/t1/data.csv", lambda: " " * (prism.MAX_BYTES + 1), "limit"),
        ("data/tables/t1/data.csv", lambda: "\n" * (prism.MAX_CELLS + 1), "limit"),
        ("data/tables/t1/data.csv", lambda: "1,2,3,4,5,6\n", "layout"),
        ("data/sets/a.json", lambda: "[" * 100_000, "damaged"),
        ("data/sets/a.json", lambda: [1], "damaged"),
        (
            "data/sheets/one/sheet.json",
            lambda: {
                "table": {
                    "uid": "t1",
                    "dataFormat": "y_replicates",
                    "replicatesCount": 10**9,
                    "dataSets": ["a"],
                }
            },
            "limit",
        ),
    ],
)
def test_an_archive_that_is_oversized_or_malformed(tmp_path, part, content, message):
    with pytest.raises(Refusal, match=message):
        open_dataset(bundle(tmp_path, **{part: content()}))


@pytest.mark.parametrize("write", [pzfx, bundle])
def test_damage_gives_a_table_or_a_refusal(tmp_path, write):
    path, random = write(tmp_path), np.random.default_rng(1)
    whole, n_refused = np.fromfile(path, np.uint8), 0
    whole[: len(whole) // 2].tofile(path)
    with pytest.raises(Refusal, match="Prism file, but damaged or cut short"):
        open_dataset(path)
    for _ in range(150):
        content = whole.copy()
        content[random.integers(len(content))] = random.integers(256)
        content.tofile(path)
        try:
            assert open_dataset(path).table.n_rows
        except Refusal:
            n_refused += 1
    assert 0 < n_refused < 150
