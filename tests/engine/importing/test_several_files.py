"""Files stacked by column name."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.document.edits import revise
from engine.document.first_model import first_document
from engine.document.project import load_project, save_project
from engine.document.sheets import reread
from engine.problems import Refusal
from engine.table.importing import open_stacked
from engine.table.lineage import redacted_notes
from engine.table.steps import RemoveColumn
from tests.engine.helpers import cells


def write(folder, **contents):
    folder.mkdir(exist_ok=True)
    for name, content in contents.items():
        (folder / f"{name}.csv").write_text(content)
    return [folder / f"{name}.csv" for name in contents]


def test_columns_meet_by_name_and_files_go_in_order(tmp_path):
    data = open_stacked(write(tmp_path, run10="y;x;g\n5,5;3;b\n6,5;4;a\n", run2="x,y\n1,2.5\n2,3.5\n"))
    assert cells(data.table) == {
        "x": ["1", "2", "3", "4"],
        "y": ["2.5", "3.5", "5.5", "6.5"],
        "g": ["", "", "b", "a"],
        "file": ["run2", "run2", "run10", "run10"],
    }
    assert [note.columns for note in data.notes if note.serious] == [("g",)]


def test_differing_kinds_and_units_are_reported(tmp_path):
    data = open_stacked(write(tmp_path, a="x,w\n1,2 kg\n2,3 kg\n", b="x,w\nlow,2 g\nhigh,5 g\n"))
    assert cells(data.table)["x"] == ["1", "2", "low", "high"]
    assert [note.columns for note in data.notes if note.serious] == [("x",), ("w",)]


def test_labelled_levels_keep_their_order(tmp_path):
    for name, levels in (("a", ["placebo", "high"]), ("b", ["placebo", "low", "high"])):
        pd.DataFrame({"arm": pd.Categorical(levels, levels)}).to_stata(tmp_path / f"{name}.dta")
    assert open_stacked(tmp_path.glob("*.dta")).table["arm"].levels == ("placebo", "low", "high")


def test_labels_with_numbers_sort_across_files(tmp_path):
    paths = write(tmp_path, a="g,y\nday 2,1\nday 10,2\n", b="g,y\nday 1,3\nday 7,4\n")
    assert open_stacked(paths).table["g"].levels == ("day 1", "day 2", "day 7", "day 10")


def test_unrelated_files_are_refused(tmp_path):
    with pytest.raises(Refusal, match="no column name in common"):
        open_stacked(write(tmp_path, a="x,y\n1,2\n3,4\n", b="u,v\n1,2\n3,4\n"))


def test_a_saved_project_reloads_changed_and_moved_files(tmp_path):
    paths = write(tmp_path / "old", a="x,y\n1,2\n2,4\n", b="x,y\n3,7\n4,8\n")
    document = replace(first_document(open_stacked(paths)), excluded=np.array([2]))
    with pytest.raises(Refusal, match="where the data came from"):
        save_project(document, paths[1])
    save_project(document, tmp_path / "both.fitwright")
    paths[1].write_text("x,y\n9,19\n3,7\n4,8\n")
    (tmp_path / "old").rename(tmp_path / "new")
    again = reread(load_project(tmp_path / "both.fitwright")[0], path=str(tmp_path / "new" / "a.csv"))
    assert cells(again.table)["x"] == ["1", "2", "9", "3", "4"]
    assert again.excluded.tolist() == [3]


def test_exported_notes_name_no_file(tmp_path):
    document = first_document(
        open_stacked(write(tmp_path, a="x,y\n1,2\n2,4\n", smith="Title\nx,y\n3,7\n4,8\n"))
    )
    notes = redacted_notes(revise(document, RemoveColumn("file")).data)
    assert notes
    assert not any("smith" in note.text for note in notes)
