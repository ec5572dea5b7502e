"""Encodings, currencies, the order of dates, long times, cells that touch and hidden rows."""

import struct
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import pytest
import xlsxwriter

from engine.table.importing import AUTOMATIC, hidden_rows, open_dataset, paste_dataset
from engine.table.source import ENCODINGS, ImportOptions
from tests.engine.importing.test_sparse import TABLE, write_ods, write_xlsb, write_zip


def saved(tmp_path, text, encoding):
    (tmp_path / "f.csv").write_bytes(text.encode(encoding))
    return tmp_path / "f.csv"


def shaded(data):
    return [note for note in data.notes if note.serious]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", "时间,温度"),
        ("big5", "濃度,吸光度"),
        ("shift_jis", "サンプル,濃度"),
        ("euc_jp", "サンプル,濃度"),
        ("euc_kr", "시간,온도"),
        ("cp1252", "Temp (°C),Conc (µM)"),
        ("cp1252", "Größe,Höhe"),
        ("cp1252", "Area (m²),Année"),
        ("cp1250", "Stężenie,Długość"),
        ("cp1251", "Время,Масса"),
        ("utf-8", "T°C,µM"),
        ("utf-8-sig", "x,y"),
        ("utf-16", "时间,°C"),
        ("utf-16-be", "T°C,µM"),
    ],
)
def test_a_few_words_over_many_digits_show_the_encoding(tmp_path, encoding, names):
    text = "\n".join([names, *(f"{i},{i}.5" for i in range(300))])
    assert ",".join(open_dataset(saved(tmp_path, text, encoding)).table.names) == names


def test_a_doubtful_encoding_shows_the_words_and_offers_the_other(tmp_path):
    path = saved(tmp_path, "V (m³),y\n1,2\n3,4", "cp1252")
    data = open_dataset(path)
    (note,) = shaded(data)
    assert "“m³”" in note.text and "“mł”" in note.text and "“" not in note.redacted
    other = open_dataset(path, note.other_options)
    assert {data.table.names[0], other.table.names[0]} == {"V (m³)", "V (mł)"}
    assert not shaded(other)


def test_units_that_all_code_pages_share_raise_no_doubt(tmp_path):
    assert not shaded(open_dataset(saved(tmp_path, "T (°C),c (µM)\n1,2\n3,4", "cp1252")))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_listed_encoding_can_be_chosen(tmp_path, encoding):
    path = saved(tmp_path, "T (°C),y\n1,2\n3,4", encoding)
    assert open_dataset(path, ImportOptions(encoding=encoding)).table.names[0] == "T (°C)"


@pytest.mark.parametrize("encoding", [None, "cp1250", "cp1251", "cp1252"])
@pytest.mark.parametrize("symbol", "£¥€")
def test_amounts_are_numbers_in_any_code_page(tmp_path, symbol, encoding):
    path = saved(tmp_path, f"n,price\n1,{symbol}780.50\n2,{symbol}12.25", "cp1252")
    assert open_dataset(path, ImportOptions(encoding=encoding)).table["price"].values.tolist() == [
        780.5,
        12.25,
    ]


@pytest.mark.parametrize(
    "form", ["₺{}", "{} ₫", "HK${}", "{}円", "￥{}", "Rs. {}", "{} SEK", "CAD {}", "\\{}"]
)
def test_currencies(form):
    data = paste_dataset(f"n\tprice\n1\t{form.format('1,200.5')}\n2\t{form.format(30)}")
    assert data.table["price"].values.tolist() == [1200.5, 30]


def test_a_gene_is_no_amount():
    assert paste_dataset("g,y\nCAD1,1\nCAD2,2").table["g"].levels == ("CAD1", "CAD2")


@pytest.mark.parametrize(
    ("labels", "alike"), [("ok OK", True), ("late late.", True), ("ok ｏｋ", True), ("AA Aa", False)]
)
def test_labels_that_look_alike_are_reported(labels, alike):
    data = paste_dataset("g,y\n" + "\n".join(f"{label},1" for label in labels.split()))
    assert len(data.table["g"].levels) == 2 and bool(shaded(data)) == alike


def test_padding_is_no_part_of_a_label():
    assert paste_dataset("g,y\nok\0,1\nok,2").table["g"].levels == ("ok",)


def read_dates(moments, form, options=AUTOMATIC):
    data = paste_dataset("d,y\n" + "\n".join(f"{moment:{form}},1" for moment in moments), options)
    days = [(moment - datetime(1970, 1, 1)) / timedelta(days=1) for moment in moments]
    return data, np.allclose(data.table["d"].values, days, rtol=0, atol=1e-6)


def series(start, hours, n):
    return [start + timedelta(hours=hours * i) for i in range(n)]


SERIES = {
    "over midnight": series(datetime(2023, 6, 15, 18), 2, 12),
    "over a month's end": series(datetime(2023, 6, 28), 24, 6),
    "latest first": series(datetime(2021, 3, 20), -24 * 7, 30),
    "unsorted": [
        datetime(2022, 1, 1) + timedelta(int(n)) for n in np.random.default_rng(0).integers(0, 500, 40)
    ],
    "last century": series(datetime(1987, 1, 15), 24 * 200, 9),
}


@pytest.mark.parametrize("form", ["%y.%m.%d %H:%M", "%y/%m/%d %H:%M", "%d.%m.%y %H:%M", "%m/%d/%y %H:%M"])
@pytest.mark.parametrize("moments", SERIES.values(), ids=SERIES)
def test_the_rows_settle_where_the_year_is(moments, form):
    data, right = read_dates(moments, form)
    assert right and not shaded(data)


@pytest.mark.parametrize(
    ("moments", "form"),
    [
        (series(datetime(2023, 6, 15), 24, 4), "%y-%m-%d"),
        ([datetime(year, 12, 31) for year in range(2015, 2020)], "%d.%m.%y"),
    ],
)
def test_days_or_years_apart_is_a_doubt(moments, form):
    data, right = read_dates(moments, form)
    (note,) = shaded(data)
    other, still_right = read_dates(moments, form, note.other_options)
    assert right and not still_right and not shaded(other)


def test_one_impossible_day_does_not_put_the_year_first():
    data = paste_dataset("d,y\n29.01.24,1\n30.01.24,2\n32.01.24,3\n01.02.24,4")
    assert [data.table["d"].text(row) for row in (0, 2)] == ["2024-01-29", ""]


@pytest.mark.parametrize("text", ["26:30:00", "1.02:30:00", "1 day, 2:30:00", "1 days 02:30:00", "1d 02:30"])
def test_spellings_of_long_times(text):
    assert paste_dataset(f"t\ty\n23:00:00\t1\n{text}\t2").table["t"].values.tolist() == [23, 26.5]


def write_column(path, values, number_format, **settings):
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["t", "y"])
        sheet.write_column(1, 0, values, book.add_format({"num_format": number_format}))
        sheet.write_column(1, 1, range(len(values)))
    return open_dataset(path).table["t"]


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("number_format", ["h:mm:ss", "[h]:mm"])
@pytest.mark.parametrize("hours", [[0, 12, 24, 30.5, 48, 2000], [24, 48, 72]])
def test_a_clock_format_runs_past_24_hours(tmp_path, hours, number_format, date_1904):
    column = write_column(tmp_path / "f", [hour / 24 for hour in hours], number_format, date_1904=date_1904)
    assert column.kind == "number"
    np.testing.assert_allclose(column.values, hours)


@pytest.mark.parametrize("years", [range(1900, 1906), [1900, 1961, 1975]])
def test_dates_of_1900_stay_dates(tmp_path, years):
    column = write_column(tmp_path / "f", [date(year, 1, 15) for year in years], "yyyy-mm-dd")
    assert [column.text(row) for row in range(len(years))] == [f"{year}-01-15" for year in years]


@pytest.mark.parametrize("n_rows", [12, 3000])
@pytest.mark.parametrize("negative", [0.1, 0.6])
def test_fields_of_fixed_width_may_touch(n_rows, negative):
    rng = np.random.default_rng(1)
    values = rng.uniform(1, 9, (n_rows, 5)).round(3) * np.where(rng.random((n_rows, 5)) < negative, -1, 1)
    values[7] = abs(values[7])
    lines = ["".join(f"{value:6.3f}" for value in row) for row in values]
    table = paste_dataset("\n".join(["".join(f"{name:>6}" for name in "abcde"), *lines])).table
    np.testing.assert_array_equal(np.column_stack([table[name].values for name in "abcde"]), values)


def test_stars_that_fill_a_field_are_missing():
    table = paste_dataset(
        "   a    b    c\n   1   31*****\n   2   34   12\n   3 12345678  9\n   4   37   13"
    ).table
    np.testing.assert_array_equal(table["b"].values, [31, 34, 12345678, 37])
    np.testing.assert_array_equal(table["c"].values, [np.nan, 12, 9, 13])


def edited(path, part, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    write_zip(path, parts | {part: change(parts[part])})


def hiding_xlsx(path, cells):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().set_row(9, options={"hidden": True})
        sheet = book.add_worksheet()
        sheet.set_column(0, 0, options={"hidden": True})
        for row in (2, 8):
            sheet.set_row(row, options={"hidden": True})
        for place, value in cells.items():
            sheet.write(*place, value)


def hiding_ods(path, cells):
    write_ods(path, cells)
    start = (
        b'><table:table-cell table:number-columns-repeated="2"/><table:table-cell office:value-type="float" '
    )
    row = start + b'office:value="4.0"'
    edited(path, "content.xml", lambda xml: xml.replace(row, b' table:visibility="filter"' + row))


def hiding_xlsb(path, cells):
    write_xlsb(path, cells)
    row = b"\0\x11" + struct.pack("<I", 8) + bytes(7)
    edited(path, "xl/worksheets/sheet1.bin", lambda records: records.replace(row + b"\0", row + b"\x10"))


@pytest.mark.parametrize("write", [hiding_xlsx, hiding_ods, hiding_xlsb])
@pytest.mark.parametrize("stray", [{}, {(1_000_000, 2): "checked"}])
def test_hidden_rows_are_reported_and_can_be_left_out(tmp_path, monkeypatch, write, stray):
    monkeypatch.setattr(hidden_rows, "CHUNK_BYTES", 200)
    write(tmp_path / "f", TABLE | stray)
    data = open_dataset(tmp_path / "f")
    (note,) = shaded(data)
    assert data.table.n_rows == 20 and "row 9 of the file" in note.text
    visible = open_dataset(tmp_path / "f", note.other_options)
    assert visible.table["x"].values.tolist() == [i * i for i in range(20) if i != 2]
    assert not shaded(visible)
