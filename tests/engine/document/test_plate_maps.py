from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from engine.document.edits import revise
from engine.document.first_model import first_document
from engine.document.plates import mapped_plate, with_map
from engine.document.project.records import from_json, to_json
from engine.document.replay.applying import applied
from engine.document.sheets import reread
from engine.problems import Refusal
from engine.table.importing import open_dataset, paste_dataset
from engine.table.plates.painting import Brush, painted, pasted
from engine.table.preparations import likely_blank
from engine.table.steps import AddColumn, RenameColumn, Step


def reading(row, column):
    return round(1 + row + (column + 1) / 100, 2)


def grid(cell=reading, corner="", shape=(8, 12)):
    lines = [[corner, *range(1, shape[1] + 1)]]
    lines += [[chr(65 + row), *(cell(row, column) for column in range(shape[1]))] for row in range(shape[0])]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def readings(table):
    rows = np.flatnonzero(~table["reading"].missing)
    return {table["well"].text(row): table["reading"].values[row] for row in rows}


def block(rows, columns):
    return set(product(rows, columns))


@pytest.mark.parametrize(
    ("corner", "shape", "filled"),
    [
        ("", (8, 12), block(range(8), range(12))),
        ("", (16, 24), block(range(16), range(24))),
        ("", (8, 12), block(range(3), range(4))),
        ("", (8, 12), block(range(1, 7), range(1, 11))),
        ("<>", (4, 6), block(range(4), range(6))),
        ("OD450", (8, 12), block(range(8), range(12))),
    ],
)
def test_each_reading_goes_to_its_well(corner, shape, filled):
    table = paste_dataset(grid(lambda *at: reading(*at) if at in filled else "", corner, shape)).table
    assert table.names == ("well", "row", "column", "reading")
    assert readings(table) == {
        f"{chr(65 + row)}{column + 1:02}": reading(row, column) for row, column in filled
    }


@pytest.mark.parametrize(
    ("corner", "shape"), [("Store", (8, 12)), ("", (4, 12)), ("", (8, 5)), ("Oil well", (8, 12))]
)
def test_an_ordinary_table_is_no_plate_unless_asked(corner, shape):
    text = grid(corner=corner, shape=shape)
    data = paste_dataset(text)
    assert data.table.n_rows == shape[0]
    assert paste_dataset(text, data.notes[-1].other_options).table.n_rows == shape[0] * shape[1]


def test_the_note_leads_back_to_the_grid():
    assert paste_dataset(grid(), paste_dataset(grid()).notes[0].other_options).table.n_rows == 8


def test_saturated_wells_are_missing_and_reported():
    data = paste_dataset(
        grid(lambda row, column: "OVRFLW" if row < 5 and not column else reading(row, column))
    )
    assert len(readings(data.table)) == 91 and readings(data.table)["F01"] == 6.01
    assert any(note.serious for note in data.notes)


def test_stacked_plates_keep_their_titles():
    head, *rows = grid(corner="row").splitlines()
    lines = [f"title,{head}", *(f"{day},{row}" for day in ("Day 1", "Day 2") for row in rows)]
    table = paste_dataset("\n".join(lines)).table
    assert [table[name].text(96 + 13) for name in ("plate", "well", "reading")] == ["Day 2", "B02", "2.02"]


def test_series_run_in_their_direction_with_replicates_across():
    wells = painted({}, block(range(4), range(3)), Brush("sample", "", 90, 3, "left", 2))
    assert [wells[3, column].concentration for column in range(3)] == [10, 30, 90]
    assert [wells[row, 0].sample for row in range(4)] == ["Series 1", "Series 1", "Series 2", "Series 2"]


def test_new_samples_take_no_number_that_is_in_use():
    brush = Brush("sample", replicates=2)
    wells = painted(painted({}, block([0], [0, 1]), brush), block([1, 2], [0, 1]), brush)
    assert [wells[row, 1].sample for row in range(3)] == ["Sample 1", "Sample 2", "Sample 3"]
    assert wells[2, 0].sample == "Sample 3" and wells[2, 0].concentration is None


def test_grids_of_names_and_of_numbers_add_up():
    wells = pasted({}, "\t3\t4\t5\nB\tStd 1\tPC3\tneg ctrl\n", (0, 0), (8, 12))
    wells = pasted(wells, "0,5\t2e3", (1, 2), (8, 12))
    assert [(each.name, each.role, each.concentration) for each in wells.values()] == [
        ("B03", "standard", 0.5),
        ("B04", "sample", 2000),
        ("B05", "negative control", None),
    ]


@pytest.mark.parametrize("text", ["", "1,000", "-1", "1e999", "a\tb"])
def test_a_bad_paste_is_refused(text):
    with pytest.raises(Refusal):
        pasted({}, text, (0, 11), (8, 12))


@pytest.fixture
def mapped(tmp_path):
    (path := tmp_path / "plate.csv").write_text(grid())
    wells = painted({}, block(range(8), [0, 1]), Brush("standard", top=128))
    return with_map(first_document(open_dataset(path)), wells.values())


def test_the_map_is_saved_and_replayed_on_a_new_file(mapped, tmp_path):
    assert from_json(Step, to_json(mapped.data.steps[0])) == mapped.data.steps[0]
    (path := tmp_path / "next.csv").write_text(grid(lambda row, column: 9.5 - row + column / 8))
    table = reread(mapped, path=str(path)).table
    assert [table[name].text(13) for name in ("well", "reading", "concentration")] == ["B02", "8.625", "64"]


def test_an_excluded_well_stays_excluded_on_reload(mapped):
    assert reread(mapped.exclude(np.array([13, 40]))).excluded.tolist() == [13, 40]


def test_later_steps_and_the_model_follow_a_change_of_the_map(mapped):
    document = revise(mapped, RenameColumn("concentration", "dose"), AddColumn("twice", "2*dose"))
    wells = [
        replace(well, sample=well.name[1:], concentration=well.concentration / 4)
        for well in mapped_plate(document.data).step.wells
    ]
    changed = with_map(document.exclude(np.array([13])), wells)
    assert changed.table["twice"].values[0] == 64 and len(changed.data.steps) == 3
    assert changed.excluded.tolist() == [13]
    assert "ic50/dose" in changed.analysis.model.formula and changed.analysis.model.group == "sample"


def test_the_map_is_applied_to_other_data_and_its_blanks_are_found(mapped, tmp_path):
    blanks = painted({}, block(range(8), [11]), Brush("blank"))
    document = with_map(mapped, [*mapped.data.steps[0].wells, *blanks.values()])
    (path := tmp_path / "next.csv").write_text(grid(lambda row, column: 9.5 - row + column / 8))
    table = applied(document, path).table
    assert [table[name].text(13) for name in ("reading", "concentration")] == ["8.625", "64"]
    assert likely_blank(table) == ("role", "blank")
