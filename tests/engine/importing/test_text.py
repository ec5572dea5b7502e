"""Text as people save it gives the values that they meant."""

import random
from contextlib import suppress

import numpy as np
import pytest

from engine.problems import Refusal
from engine.table.importing import open_dataset, paste_dataset
from engine.table.source import ImportOptions


def cells(data):
    return {
        c.name: " ".join(c.text(row) or "_" for row in range(data.table.n_rows)) for c in data.table.columns
    }


XY = {"x": "1 2 3", "y": "2.5 4 6.25"}
NAMED = {"g": "a b c", "y": "2.5 4 6.5"}
CASES = {
    "sep line": ("sep=;\nx;y\n1;2,5\n2;4\n3;6,25", XY),
    "title and note": ("Run 4, day 2\n\nx,y\n1,2.5\n2,4\n\n3,6.25\n\nSource: lab\n", XY),
    "settings above": ("Operator,Bo\nGain,12\n\ng,y\na,2.5\nb,4\nc,6.5", NAMED),
    "settings right above": ("Operator,Bo\nMode,fast\nx,y\n1,2.5\n2,4\n3,6.25", XY),
    "units": ("x,y\ns,mV\n1,2.5\n2,4\n3,6.25", XY),
    "dashes for units": ("g,y\n,-\na,2.5\nb,4\nc,6.5", NAMED),
    "names like units": ("Trial\nt,V\n1,2\n2,3", {"t": "1 2", "V": "2 3"}),
    "names like missing": ("Na,K\n1,2\n2,3", {"Na": "1 2", "K": "2 3"}),
    "one name like missing": ("Na\n1\n2", {"Na": "1 2"}),
    "joined files": ("x,y\n1,2.5\nx,y\n2,4\n# pause\n3,6.25", XY),
    "trailing separators": ("x,y\n1,2.5,\n2,4,\n3,6.25,", XY),
    "total": ("g,y\na,2.5\nb,4\nc,6.5\nTotal,13", NAMED),
    "total among numbers": ("x,y\n1,2.5\n2,4\n3,6.25\nRazem,12.75", XY),
    "total on top": ("g,y\nTotal,13\na,2.5\nb,4\nc,6.5", NAMED),
    "unlabelled total": ("g,y\na,2.5\nb,4\nc,6.5\n,13", NAMED),
    "mean and sd": ("g,y\na,2.5\nb,4\nc,6.5\nMean,4.33\nSD,2.02", NAMED),
    "subtotals": (
        "g,y\na,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nTotal,12",
        {"g": "a b c d", "y": "1 2 4 5"},
    ),
    "Max is a name": ("g,y\nAnn,1\nBo,2\nMax,2", {"g": "Ann Bo Max", "y": "1 2 2"}),
    "last row missing": ("g,y\nP1,1\nP2,2\nP3,", {"g": "P1 P2 P3", "y": "1 2 _"}),
    "first row missing": ("g,y,z\nAnn,NA,NA\nBo,2,1\nCy,3,1", {"g": "Ann Bo Cy", "y": "_ 2 3", "z": "_ 1 1"}),
    "first row stray": ("g,y\nA,broken\nB,2.5\nC,3\nD,4", {"g": "A B C D", "y": "_ 2.5 3 4"}),
    "control first": ("d,y\ncontrol,1.5\n1,2.5\n10,3.5\n100,4", {"d": "_ 1 10 100", "y": "1.5 2.5 3.5 4"}),
    "Average is a rating": (
        "g,y\nAverage,2\nGood,3\nPoor,1\nAverage,2",
        {"g": "Average Good Poor Average", "y": "2 3 1 2"},
    ),
    "doses as names": (
        "Sample,0.1,1\nctrl,5.5,6\ndrug,3,2",
        {"Sample": "ctrl drug", "0.1": "5.5 3", "1": "6 2"},
    ),
    "commas in one column": ("Name\nSmith, J\nDoe, A", {"Name": "Smith, J Doe, A"}),
    "wide digits": ("x,y\n1,２．５\n2,4\n3,6.25", XY),
    "markdown": ("| x | y |\n|---|---|\n| 1 | 2.5 |\n| 2 | 4 |\n| 3 | 6.25 |", XY),
    "commented names": ("# a run\n# x y\n1 2.5\n2 4\n3 6.25", XY),
    "spaces and commas": ("x y\n1 2,5\n2 4\n3 6,25", XY),
    "aligned gap": (
        "a    b    c\n1    2    3\n4         6\n7    8    9",
        {"a": "1 4 7", "b": "2 _ 8", "c": "3 6 9"},
    ),
    "aligned words": (
        "City name   Pop\nNew York    8.3\nBoston      0.7",
        {"City name": "New York Boston", "Pop": "8.3 0.7"},
    ),
    "row names": ('"u" "v"\n"1" 5 6\n"2" 7 8', {"Column 1": "1 2", "u": "5 7", "v": "6 8"}),
    "years": ("Land,2019,2020\nNL,1.5,2\nPL,3,4", {"Land": "NL PL", "2019": "1.5 3", "2020": "2 4"}),
    "no header": ("1.5,2\n3,4", {"Column 1": "1.5 3", "Column 2": "2 4"}),
    "no header with years": ("2019,5\n2020,6\n2021,8", {"Column 1": "2019 2020 2021", "Column 2": "5 6 8"}),
    "two header rows": (
        ",A,,B,\ng,m,sd,m,sd\nu,1,2,3,4",
        {"g": "u", "A m": "1", "A sd": "2", "B m": "3", "B sd": "4"},
    ),
    "lone comma column": ("y\n1,5\n2\n3,25", {"y": "1.5 2 3.25"}),
    "neighbour decides": ("a;b\n1.250;1,5\n2.500;2", {"a": "1250 2500", "b": "1.5 2"}),
    "accounts": (
        "v\tw\n($1,200.50)\t7%\n$3.00\t1.1%\n5-\t−2%",
        {"v": "-1200.5 3 -5", "w": "0.07 0.011 -0.02"},
    ),
    "unit in cells": ("m,n\n12 kg,1\n13.5 kg,2", {"m": "12 13.5", "n": "1 2"}),
    "mixed units": ("m,n\n12 kg,1\n13 g,2\n1 kg,3\n2 g,4", {"m": "12 kg 13 g 1 kg 2 g", "n": "1 2 3 4"}),
    "limits": ("c,n\n<0.05,1\n0.2,2\n<0.05,3", {"c": "<0.05 0.2 <0.05", "n": "1 2 3"}),
    "labels": ("g,y\nNone,1\nunknown,2\nNA,3", {"g": "None unknown _", "y": "1 2 3"}),
    "Namibia": ("g,y\nNL,1\nNA,2\nPL,3", {"g": "NL NA PL", "y": "1 2 3"}),
    "codes": ("zip,y\n01234,1\n90210,2", {"zip": "01234 90210", "y": "1 2"}),
    "open quote": ('g,y\n"a,1\nb,2\nc,3', {"g": '"a b c', "y": "1 2 3"}),
    "guarded formula": ("'=a,y\n'+b,1\nc,2", {"=a": "+b c", "y": "1 2"}),
    "dates": (
        "d,y\n13/02/2024,1\n1 mrt 2024,2\n2024-03-02T01:00+01:00,3",
        {"d": "2024-02-13 2024-03-01 2024-03-02", "y": "1 2 3"},
    ),
    "clock": (
        "d,t\n2/13/24 12:05 AM,1:30\n2/14/24 1:00 PM,26:15:00",
        {"d": "2024-02-13 00:05:00 2024-02-14 13:00:00", "t": "1.5 26.25"},
    ),
    "only labels": ("a,b\nu,v\nw,z", {"a": "u w", "b": "v z"}),
    "named empty column": ("x,e,y\n1,,2\n3,,4", {"x": "1 3", "e": "_ _", "y": "2 4"}),
    "units in words": ("g,y\n,kilograms\na,2.5\nb,4\nc,6.5", NAMED),
    "names like units under settings": (
        "Rate,100\nChannels,2\nt,volt\n1,2\n2,3\n3,4",
        {"t": "1 2 3", "volt": "2 3 4"},
    ),
    "logger": ("TOA5,a,b,1234,c,d,99\nx,y\ns,mV\n1,2.5\n2,4\n3,6.25", XY),
    "settings, marker and trailer": (
        "TITLE\tt\nXUNITS\tnm\nFIRSTX\t1\nLASTX\t3\nXYDATA\n1\t2.5\n2\t4\n3\t6.25\n\n[End]\nName\tabc",
        {"Column 1": "1 2 3", "Column 2": "2.5 4 6.25"},
    ),
    "numbered footnotes": ("x,y\n1,2.5\n2,4\n3,6.25\n\n1,Provisional\n2,Revised", XY),
    "whole lines in quotes": ('"g,""y"""\n"a,2.5"\n"b,4"\n"c,6.5"', NAMED),
    "lines in the first of empty columns": ("x,y;;\n1,2.5;;\n2,4;;\n3,6.25;;", XY),
    "quoted decimal commas": ('"y"\n"1,5"\n"2,25"', {"y": "1.5 2.25"}),
    "backslashes": ('g,y\n"a \\"b\\", c",1\n"d",2', {"g": 'a "b", c d', "y": "1 2"}),
    "codes as formulas": ('zip,y\n="01234",1\n="90210",2', {"zip": "01234 90210", "y": "1 2"}),
    "invisible marks": ("x,y\n1,\u200b2.5\n2,\u202a4\u202c\n3,6.25\u200e", XY),
    "accountants' zero": ("v\tw\n$1.50\t€ 7,--\n $-  \t€ 1,5", {"v": "1.5 0", "w": "7 1.5"}),
    "all": ("g,y\na,2.5\nb,4\nc,6.5\nAll,13", NAMED),
    "bare sums": ("x,y\n1,2.5\n2,4\n3,6\n5,1\n11,13.5", {"x": "1 2 3 5", "y": "2.5 4 6 1"}),
    "one sum by chance": ("x,y\n1,2\n2,4\n3,6\n4,1\n10,5", {"x": "1 2 3 4 10", "y": "2 4 6 1 5"}),
    "footer of pairs": ("x,y\n1,2.5\n2,4\n3,6.25\nContact,Jo\nLicence,free", XY),
    "notes under one column": ("x\n1.5\n2\n3\n4\nNote: a\nSource: b\nContact: c", {"x": "1.5 2 3 4"}),
    "more settings than data": (
        "".join(f"Gain {c},{ord(c)}\n" for c in "abcdefgh") + "\nx,y\n1,2.5\n2,4\n3,6.25",
        XY,
    ),
    "blanks under doses": (
        "d,y\n0.5,1\n1,2\n2,3\n4,4\n\nblank,5\nblank,6",
        {"d": "0.5 1 2 4 _ _", "y": "1 2 3 4 5 6"},
    ),
    "answers that repeat": (
        "g,a,a,b,b\nAnn,1,2,1,2\nBo,3,2,4,2",
        {"g": "Ann Bo", "a": "1 3", "a 2": "2 2", "b": "1 4", "b 2": "2 2"},
    ),
    "all is a level": ("g,y\na,1\nb,2\nc,3\nAll,4", {"g": "a b c All", "y": "1 2 3 4"}),
    "first subject absent": (
        "g,y,z\nAnn,ill,ill\nBo,2,1\nCy,3,1",
        {"g": "Ann Bo Cy", "y": "_ 2 3", "z": "_ 1 1"},
    ),
    "a number among labels": ("g,y\na,1/2\nb,3/4\nc,2", {"g": "a b c", "y": "1/2 3/4 2"}),
    "numbers among labels": (
        "g,y\na,u\nb,v\nc,1\nd,w\ne,2\nf,u\ng,v\nh,3\ni,w",
        {"g": "a b c d e f g h i", "y": "u v 1 w 2 u v 3 w"},
    ),
    "years under groups": (
        "g,A,,B,\n,2020,2021,2020,2021\nu,1,2,3,4\nv,5,6,7,8",
        {"g": "u v", "A 2020": "1 5", "A 2021": "2 6", "B 2020": "3 7", "B 2021": "4 8"},
    ),
    "names over replicates": (
        "x,A,,,B,,\n0,1,2,3,4,5,6",
        {"x": "0", "A": "1", "Column 3": "2", "Column 4": "3", "B": "4", "Column 6": "5", "Column 7": "6"},
    ),
    "versions": ("v,y\n1.2.10,1\n1.3.11,2", {"v": "1.2.10 1.3.11", "y": "1 2"}),
    "days without a year": ("d,y\nJan-01,1\nJan-02,2", {"d": "Jan-01 Jan-02", "y": "1 2"}),
    "metadata over a series": (
        "Title,GDP\nCDID,ABMI\nUnit,m\nRelease date,12-02-2021\nNext release,31 March 2021\n"
        "Important notes,\n1990,100\n1991,101\n1992,103",
        {"Period": "1990 1991 1992", "GDP": "100 101 103"},
    ),
    "names under metadata": (
        "Title,Shop\nSource,till\nUnit,kg\nDate,Sales\n2020-01-01,5\n2020-01-02,6",
        {"Date": "2020-01-01 2020-01-02", "Sales": "5 6"},
    ),
    "commented names and units": (
        "#YY  MM WSPD\n#yr  mo m/s\n2020 11  5.0\n2020 12  6.5",
        {"YY": "2020 2020", "MM": "11 12", "WSPD": "5 6.5"},
    ),
    "commented names like units": ("# a run\n# t V\n1 2\n2 3", {"t": "1 2", "V": "2 3"}),
    "field formats": ("# USGS\ng\ty\n5s\t14n\na\t2.5\nb\t4\nc\t6.5", NAMED),
    "legend": ("g,y\na,2.5\nb,4\nc,6.5\n\nSymbol legend:\nE,use with caution\n..,not available", NAMED),
    "flags": (
        "g\ty\na\t2.5 p\nb\t4 \nc\t: c\nd\t7.7*\ne\t:\nf\t153.1E\ng\t-3 [p]",
        {"g": "a b c d e f g", "y": "2.5 4 _ 7.7 _ 153.1 -3"},
    ),
    "a lone flag": ("x,y\n1,2.5\n2,7.7*\n3,8\n4,9", {"x": "1 2 3 4", "y": "2.5 _ 8 9"}),
    "no flags": (
        "y;\n" + "1.5;\n" * 7 + "<0.05*;\n3 d;\n150 bp;\n4.7n;\n2 (g);\n3 or so;\n2;",
        {"y": "1.5 " * 7 + "_ _ _ _ _ _ 2"},
    ),
    "a letter after every number": ("x,y\n1,3 p\n2,4 p", {"x": "1 2", "y": "3 p 4 p"}),
    "Total is a brand": ("g,y\nShell,5\nBP,7\nEsso,4\nTotal,3", {"g": "Shell BP Esso Total", "y": "5 7 4 3"}),
    "total of more than is shown": ("g,y\na,2.5\nb,4\nc,6.5\nTotal,20", NAMED),
    "total with negative parts": ("g,y\na,-5\nb,7\nTotal,3", {"g": "a b", "y": "-5 7"}),
    "logical": ("g,y\nTrue,1\nFALSE,2\ntrue,3", {"g": "TRUE FALSE TRUE", "y": "1 2 3"}),
    "second table": ("x,y\n1,2.5\n2,4\n3,6.25\n\nslope,r2\n1.9,0.98", XY),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_reads_what_was_meant(text, expected):
    assert cells(paste_dataset(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mar-24", "2024-03-01"),
        ("13.3.24", "2024-03-13"),
        ("Mar 13, 24", "2024-03-13"),
        ("woensdag 13 maart 2024", "2024-03-13"),
        ("13 août 2024", "2024-08-13"),
        ("13MAR2024:10:30:00", "2024-03-13 10:30:00"),
        ("13-03-2024 10.30", "2024-03-13 10:30:00"),
        ("Wed Mar 13 10:30:00 CET 2024", "2024-03-13 10:30:00"),
    ],
)
def test_spellings_of_dates(text, expected):
    assert cells(paste_dataset(f"date\ty\n{text}\t1"))["date"] == expected


def test_numbers_that_spell_dates_are_offered_as_dates():
    text = "date,y\n20240131,1\n20240229,2"
    (offer,) = [note for note in paste_dataset(text).notes if note.other_options]
    assert cells(paste_dataset(text, offer.other_options))["date"] == "2024-01-31 2024-02-29"


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("a,b\n1.5,1\n-999,2\n2.5,3", "1.5 -999 2.5", "1.5 _ 2.5"),
        ("a\tb\n1,250\t1\n2,500\t2", "1250 2500", "1.25 2.5"),
        ("a,b\n01/02/2024,1\n03/04/2024,2", "2024-01-02 2024-03-04", "2024-02-01 2024-04-03"),
        ("a,b\n1.5,1\noops,2\n2.5,3", "1.5 _ 2.5", "1.5 oops 2.5"),
    ],
)
def test_a_doubt_offers_the_other_reading(text, first, second):
    data = paste_dataset(text)
    (doubt,) = [note for note in data.notes if note.serious]
    assert cells(data)["a"] == first
    assert cells(paste_dataset(text, doubt.other_options))["a"] == second


def test_a_line_with_an_extra_cell_is_reported_and_not_shifted():
    data = paste_dataset("x,y\n1,2\n2,3,5\n3,4\n4,5")
    assert cells(data) == {"x": "1 3 4", "y": "2 4 5"}
    assert any(note.serious and "row 3" in note.text for note in data.notes)


@pytest.mark.parametrize(
    ("text", "said"),
    [("x,y\n1,2.5\n2,7.7*\n3,8*\n4,9*", "“7.7*” in row 2"), ("g,y\nShell,5\nBP,7\nTotal,3", "Kept row 3")],
)
def test_a_flag_or_a_kept_total_is_reported(text, said):
    assert any(note.serious and said in note.text for note in paste_dataset(text).notes)


def test_a_flag_late_in_a_long_file(tmp_path):
    lines = [f"{i},{i}.5" for i in range(20_000)]
    lines[15_000:15_003] = [f"{line} p" for line in lines[15_000:15_003]]
    (tmp_path / "f.csv").write_text("\n".join(["x,y", *lines]))
    data = open_dataset(tmp_path / "f.csv")
    assert data.table["y"].values[15_000] == 15_000.5
    assert any("in row 15001" in note.text for note in data.notes)


def test_missing_codes_cover_other_spellings():
    data = paste_dataset("x,y\n1,-999.0\n2,3", ImportOptions(missing=("-999",)))
    assert cells(data)["y"] == "_ 3"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"%PDF-1.4", "PDF"),
        (b'{"a": 1}', "JSON"),
        (bytes(range(256)) * 9, "neither text"),
        (b"PK\x03\x04cut", "cut short"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (b"x,y\n1,5,2,5\n3,5,4,5", "commas separate both"),
        (b"1," * 30_000 + b"\n", "20,000 columns"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    (tmp_path / "f.csv").write_bytes(content)
    with pytest.raises(Refusal, match=cause):
        open_dataset(tmp_path / "f.csv")


def test_surprises_late_in_a_long_file(tmp_path):
    lines = [f"{10000 + i};{i},5;{i % 7};{i % 900}" for i in range(40_000)]
    lines[30_000] = "00123;kapot;1;1.250"
    lines[35_000] = "12;1,5;2;3;4"
    lines[36_000] = "NA;NA;NA;NA"
    lines[39_000] = "13;2,5;Łódź;4"
    (tmp_path / "f.csv").write_bytes("\n".join(["id;v;g;n", *lines, "", "Bron: eigen"]).encode())
    data = open_dataset(tmp_path / "f.csv")
    table = data.table
    assert table.n_rows == 39_999
    assert [table[name].text(30_000) for name in table.names] == ["00123", "", "1", "1250"]
    assert table["id"].text(20_000) == "30000"
    assert np.flatnonzero(table["v"].missing).tolist() == [30_000, 35_999]
    assert any("“Łódź” in row 39000" in note.text for note in data.notes)


def test_mangled_text_is_read_or_refused():
    rng = random.Random(1)
    bits = [*',;\t \n\r"#-.%e0(', "", "Total", "NA", "1e999", "12:30", "2024-01-01"]
    for _ in range(1500):
        text = list(rng.choice(list(CASES.values()))[0])
        for _ in range(rng.randint(1, 6)):
            place = rng.randrange(len(text) + 1)
            text[place : place + rng.choice([0, 1, 5])] = [rng.choice(bits)]
        with suppress(Refusal):
            table = paste_dataset("".join(text)).table
            assert len(table.names) == len(table.columns)
            assert {len(column.values) for column in table.columns} == {table.n_rows}
