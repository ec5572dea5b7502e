"""SPSS, Stata and SAS files, written by pyreadstat and by pandas. Each reading starts a process."""

import struct
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.document.first_model import first_document
from engine.document.project import load_project, save_project
from engine.problems import Refusal
from engine.progress import Cancelled, Token
from engine.table.editing import apply_step
from engine.table.importing import open_dataset, readstat_process
from engine.table.importing.opening import preview
from engine.table.importing.statistical_dates import as_time
from engine.table.source import ImportOptions
from engine.table.steps import SetCells

WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "old.dta": lambda frame, path: pyreadstat.write_dta(frame, path, version=10),
    "xpt": pyreadstat.write_xport,
    "sas7bdat": pyreadstat.write_sas7bdat,
}


def texts(column):
    return [column.text(row) for row in range(len(column.values))]


def written(folder, suffix):
    frame = pd.DataFrame(
        {
            "Y": [1.5, np.nan, -3.25] * 20,
            "SITE": ["north", "", "east"] * 20,
            "DAY": [date(2024, 2, 29), date(1950, 1, 2), None] * 20,
            "AT": [datetime(2024, 2, 29, 13, 30, 5)] * 60,
        }
    )
    WRITERS[suffix](frame.rename(columns={"AT": "SEEN"}), folder / f"data.{suffix}")
    return folder / f"data.{suffix}"


@pytest.mark.parametrize("suffix", WRITERS)
def test_numbers_text_and_dates_whatever_the_name(tmp_path, suffix):
    table = open_dataset(written(tmp_path, suffix).rename(tmp_path / "data.csv")).table
    assert table.n_rows == 60
    assert [texts(column)[:3] for column in table.columns] == [
        ["1.5", "", "-3.25"],
        ["north", "", "east"],
        ["2024-02-29", "1950-01-02", ""],
        ["2024-02-29 13:30:05"] * 3,
    ]


def test_spss_labels_and_declared_missing_values(tmp_path):
    frame = pd.DataFrame(
        {
            "arm": [3, 1, 2, 9, 1],
            "pain": [1, 2, 3, 4, 5],
            "score": [-2, 10.5, -9, 11, 0],
            "sex": ["m", "f", "x", "f", "m"],
            "twice": [1, 2, 3, 1, 2],
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "trial.sav",
        column_labels={"arm": "Treatment arm", "score": "Größe"},
        variable_value_labels={
            "arm": {1: "placebo", 2: "low", 3: "high", 4: "unused", 9: "refused"},
            "pain": {1: "none", 3: "some", 5: "worst"},
            "score": {-9: "refused"},
            "sex": {"f": "woman", "m": "man"},
            "twice": {1: "other", 2: "other", 3: "NA"},
        },
        missing_ranges={"arm": [9], "score": [{"lo": -np.inf, "hi": -1}], "sex": ["x"]},
    )
    data = open_dataset(tmp_path / "trial.sav")
    save_project(first_document(data), tmp_path / "trial.fitwright")
    table = load_project(tmp_path / "trial.fitwright")[0].table
    assert table["arm"].levels == ("placebo", "low", "high")
    assert texts(table["arm"]) == ["high", "placebo", "low", "", "placebo"]
    assert texts(table["score"]) == ["", "10.5", "", "11", "0"]
    assert texts(table["sex"]) == ["man", "woman", "", "woman", "man"]
    assert table["twice"].levels == ("other (1)", "other (2)", "NA")
    assert [column.label for column in table.columns] == ["Treatment arm", "", "Größe", "", ""]
    assert table["pain"].kind == "number"
    corrected = apply_step(data, SetCells("arm", (0,), ("low",))).table["arm"]
    assert (corrected.levels[:2], corrected.label) == (("placebo", "low"), "Treatment arm")
    (offer,) = [note.other_options for note in data.notes if note.columns == ("pain",)]
    shown = preview(data.source, offer)
    assert shown.result.table["pain"].levels == ("none", "2", "some", "4", "worst")
    assert shown.cells is None


def test_extended_missing_values_and_codes_on_request(tmp_path):
    frame = pd.DataFrame({"arm": [2, 1, "a", 2], "y": [1.5, "z", 2.5, 3.5]})
    labels = {"arm": {1: "yes", 2: "no", "a": "not asked"}}
    path = tmp_path / "survey.dta"
    pyreadstat.write_dta(
        frame, path, variable_value_labels=labels, missing_user_values={"arm": ["a"], "y": ["z"]}
    )
    table = open_dataset(path).table
    assert (texts(table["arm"]), texts(table["y"])) == (["no", "yes", "", "no"], ["1.5", "", "2.5", "3.5"])
    codes = open_dataset(path, ImportOptions(kinds=(("arm", "number"),))).table["arm"]
    assert texts(codes) == ["2", "1", "", "2"]


def test_a_stata_file_from_another_writer(tmp_path):
    days = pd.to_datetime(["1958-07-01", "2021-01-01"])
    units = {unit: unit for unit in ("tc", "td", "tm", "tq", "th")}
    frame = pd.DataFrame(
        dict.fromkeys(units, days) | {"town": pd.Categorical(["Zürich", "Bern"], ["Zürich", "Bern"])}
    )
    frame.to_stata(tmp_path / "periods.dta", convert_dates=units, write_index=False)
    table = open_dataset(tmp_path / "periods.dta").table
    assert all(texts(table[unit]) == ["1958-07-01", "2021-01-01"] for unit in units)
    assert table["town"].levels == ("Zürich", "Bern")


@pytest.mark.parametrize(
    ("program", "display_format", "value", "text"),
    [
        ("Stata", "%tw", 53, "1961-01-08"),
        ("Stata", "%tcHH:MM", 5_400_000, "1.5"),
        ("SPSS", "TIME8", 5400, "1.5"),
        ("SAS", "monyy7.", 366, "1961-01-01"),
        ("SAS", "DOLLAR8.2", 366, None),
        ("SAS", "DATE9", 1e300, None),
    ],
)
def test_display_formats(program, display_format, value, text):
    column = as_time("t", np.array([float(value)]), display_format, program)
    assert (column and column.text(0)) == text


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    path = written(tmp_path, suffix)
    content = path.read_bytes()
    path.write_bytes(content[: len(content) * 4 // 5 | 1])
    with pytest.raises(Refusal, match="damaged, cut short"):
        open_dataset(path)


def test_a_transport_file_with_half_a_row_or_two_data_sets(tmp_path):
    path = written(tmp_path, "xpt")
    content = path.read_bytes()
    for changed, message in (
        (content[:-160], "cut short"),
        (content + content[240:], "several data|damaged"),
    ):
        path.write_bytes(changed)
        with pytest.raises(Refusal, match=message):
            open_dataset(path)


def test_a_header_that_claims_a_billion_rows(tmp_path):
    path = written(tmp_path, "dta")
    content = path.read_bytes()
    at = content.index(b"<N>") + 3
    path.write_bytes(content[:at] + struct.pack("<i", 10**9) + content[at + 4 :])
    with pytest.raises(Refusal, match=r"limit|damaged"):
        open_dataset(path)


@pytest.mark.parametrize("suffix", WRITERS)
def test_corrupted_bytes_give_a_table_or_a_refusal(tmp_path, suffix):
    path = written(tmp_path, suffix)
    content, random = np.fromfile(path, np.uint8), np.random.default_rng(len(suffix))
    content[random.integers(30, len(content), 12)] = random.integers(0, 256, 12)
    content.tofile(path)
    try:
        table = open_dataset(path).table
    except Refusal as refusal:
        assert "cannot be read as a table" in refusal.message
    else:
        assert {len(column.values) for column in table.columns} == {table.n_rows}


def test_the_process_is_stopped_when_cancelled_or_overdue(tmp_path, monkeypatch):
    path = written(tmp_path, "sav")
    with Token(cancelled=True).active(), pytest.raises(Cancelled):
        open_dataset(path)
    monkeypatch.setattr(readstat_process, "SECONDS", -1)
    with pytest.raises(Refusal, match="damaged"):
        open_dataset(path)
