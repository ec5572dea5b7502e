"""Applying a document to other data, from the engine and from the command line."""

import json
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from engine.cli import run
from engine.document.compositions import Composition, PlotSource
from engine.document.edits import revise
from engine.document.figure_style import FigureStyle, SeriesStyle
from engine.document.first_model import first_document
from engine.document.project import load_project, save_project
from engine.document.replay.applying import applied
from engine.document.replay.columns import Answers, Mismatch
from engine.document.sharing import for_sharing
from engine.document.sheets import reread
from engine.models.parsing import parse_model
from engine.problems import Refusal
from engine.report.scene import Scene
from engine.table.importing import open_dataset
from engine.table.plates.wells import Well
from engine.table.replicates import suggested_stack
from engine.table.source import CellRange, ImportOptions
from engine.table.steps import AddColumn, Average, MapPlate, OrderLevels, RemoveColumn, SetCells, Stack
from tests.engine.helpers import warnings

X = np.arange(1.0, 9)
NOISE = np.array([0.1, -0.2, 0.05, 0.3, -0.1, 0.0, -0.25, 0.15])


def write(path, columns, above=""):
    lines = [",".join(map(str, row)) for row in (columns, *zip(*columns.values(), strict=True))]
    path.write_text(above + "\n".join(lines) + "\n")
    return path


def work(path, formula, *steps, options=None):
    document = first_document(open_dataset(path, options or ImportOptions()))
    return revise(document, *steps).with_analysis(model=parse_model(formula))


def line(slope, x="x", **others):
    return {x: X, "y": slope * X + NOISE, **others}


def replicates(*groups, n=2):
    return {"x": X} | {f"{name}_{k}": k * X + NOISE for name in groups for k in range(1, n + 1)}


def slope(document):
    return Scene(document).result.estimates.estimate[1]


def test_steps_and_models_carry_over_but_nothing_of_the_old_rows(tmp_path):
    steps = RemoveColumn("spare"), SetCells("y", (0,), ("99",)), AddColumn("z", "2*y")
    old = work(write(tmp_path / "a.csv", line(2, spare=X)), "z ~ x", *steps).exclude(np.array([3]))
    old = old.with_analysis(unknowns=old.table.select(["z"]))
    new = applied(old, write(tmp_path / "b.csv", line(5)))
    assert slope(new) == pytest.approx(np.polyfit(X, 2 * (5 * X + NOISE), 1)[0])
    assert new.data.steps == (AddColumn("z", "2*y"),)
    assert not len(new.excluded) and new.analysis.unknowns is None
    assert slope(applied(for_sharing(old), tmp_path / "b.csv")) == pytest.approx(slope(new))


@pytest.mark.parametrize("groups", [("C", "D", "E"), ("A",), ("B", "Z")])
def test_stacking_takes_the_new_groups(tmp_path, groups):
    path = write(tmp_path / "a.csv", replicates("A", "B"))
    old = work(path, "value ~ x", suggested_stack(open_dataset(path).table))
    old = replace(old, row_filter='group == "B"').with_style("fit", FigureStyle(series={"Q": SeriesStyle()}))
    new = applied(old, write(tmp_path / "b.csv", replicates(*groups, n=3)))
    assert new.table["group"].levels == groups and new.table.n_rows == 24 * len(groups)
    assert not new.analysis.style("fit").series
    assert bool(new.row_filter) == ("B" in groups) != ("was dropped" in warnings(new))
    save_project(new, tmp_path / "new.fitwright")
    assert reread(load_project(tmp_path / "new.fitwright")[0]).table["group"].levels == groups


def test_a_removed_group_takes_no_replicates_from_the_one_in_its_place(tmp_path):
    def screen(*groups):
        heading = "x," + ",".join(f"{group},," for group in groups)
        rows = (",".join(str(x + k / 7) for k in range(10)) for x in X)
        (path := tmp_path / f"{groups[0]}.csv").write_text("\n".join([heading, *rows]))
        return path

    old = work(screen("A", "B", "C"), "value ~ x", *map(RemoveColumn, ("B", "Column 6", "Column 7")))
    new = applied(revise(old, suggested_stack(old.table)), screen("D", "E", "F"))
    assert new.table["group"].levels == ("D", "E", "F")
    assert np.bincount(new.table["group"].values).tolist() == [24, 24, 24]


def test_a_new_column_beside_the_stacked_ones_is_asked_about(tmp_path):
    old = work(
        write(tmp_path / "a.csv", {"x": X, "pre": X, "post": NOISE}), "value ~ x", Stack(("pre", "post"))
    )
    path = write(tmp_path / "b.csv", {"x": X, "pre": X, "post": NOISE, "age": X})
    with pytest.raises(Mismatch) as raised:
        applied(old, path)
    assert raised.value.extra == ("age",)
    for stacked in (False, True):
        new = applied(old, path, answers=Answers(stacked={"age": stacked}))
        assert ("age" in new.table["group"].levels) == stacked != ("age" in new.table)


@pytest.mark.parametrize("formula, steps", [("y ~ x", ()), ("y ~ z", (AddColumn("z", "x + 1"),))])
def test_a_renamed_column_is_asked_about_and_keeps_its_new_name(tmp_path, formula, steps):
    old = work(write(tmp_path / "a.csv", line(2)), formula, *steps)
    path = write(tmp_path / "b.csv", line(5, x="X_nM", other=NOISE))
    with pytest.raises(Mismatch) as raised:
        applied(old, path)
    assert [(each.name, each.likely) for each in raised.value.missing] == [("x", "X_nM")]
    new = applied(old, path, answers=Answers((("x", "X_nM"),)))
    assert "X_nM" in new.table and "x" not in new.table
    assert slope(reread(new)) == pytest.approx(np.polyfit(X, 5 * X + NOISE, 1)[0])


def test_columns_keep_their_kinds(tmp_path):
    old = work(write(tmp_path / "a.csv", line(2, batch=list("abababab"))), "y ~ x + batch")
    new = applied(old, write(tmp_path / "b.csv", line(2, batch=[1, 2, 3, 1, 2, 3, 1, 2])))
    assert new.table["batch"].levels == ("1", "2", "3")


@pytest.mark.parametrize("options", [ImportOptions(header_row=3), ImportOptions(cells=CellRange(2, 0, 7, 1))])
@pytest.mark.parametrize("n_above", [0, 2, 4])
def test_a_header_row_or_range_follows_the_names(tmp_path, options, n_above):
    short = {name: values[:5] for name, values in line(2).items()}
    old = work(write(tmp_path / "a.csv", short, "gain,7\n" * 2), "y ~ x", options=options)
    new = applied(old, write(tmp_path / "b.csv", line(5), "gain,7\n" * n_above))
    assert new.table["x"].values.tolist() == X.tolist()


def reads(path, **blocks):
    path.write_text(
        "\n".join(write(path, columns, f"{title}\n").read_text() for title, columns in blocks.items())
    )
    return path


def test_a_block_is_found_by_its_title_and_no_other_is_taken_silently(tmp_path):
    path = reads(tmp_path / "a.csv", First=line(1), Second=line(2))
    old = work(path, "y ~ x", options=ImportOptions(block="Second"))
    new = applied(old, reads(tmp_path / "b.csv", First=line(3), Extra=line(4), Second=line(5)))
    assert slope(new) == pytest.approx(5, abs=0.1)
    with pytest.raises(Refusal, match="Second"):
        applied(old, reads(tmp_path / "c.csv", First=line(3), Extra=line(4)))
    assert slope(applied(old, write(tmp_path / "d.csv", line(6)))) == pytest.approx(6, abs=0.1)


def test_the_sheet_is_found_by_its_columns_and_figures_follow(tmp_path):
    book = openpyxl.Workbook()
    for sheet, columns in ((book.active, {"a": X, "b": X}), (book.create_sheet("Week 2"), line(5))):
        for row in (list(columns), *zip(*columns.values(), strict=True)):
            sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    old = work(write(tmp_path / "a.csv", line(2)), "y ~ x")
    old = old.with_composition(Composition("Figure 1", (PlotSource(None, "Model 1", "fit", "fit"),)))
    new = applied(old, tmp_path / "b.xlsx")
    assert new.name == new.compositions[0].plots[0].sheet == "Week 2"


def test_a_step_that_fails_is_never_passed_over(tmp_path):
    old = work(write(tmp_path / "a.csv", line(2)), "z ~ x", AddColumn("z", "2*y"))
    with pytest.raises(Refusal, match="already a column"):
        applied(old, write(tmp_path / "b.csv", line(5, z=X)))


def test_summaries_and_averages_are_of_all_the_new_rows(tmp_path):
    path = write(tmp_path / "a.csv", replicates("A", "B"))
    old = work(path, "value ~ x", suggested_stack(open_dataset(path).table)).exclude(np.array([0]))
    steps = (
        OrderLevels("group", ("B", "A")),
        AddColumn("z", "value - mean(value)"),
        Average("z", ("x", "group")),
    )
    old = revise(old, *steps).with_analysis(model=parse_model("z ~ x"))
    new = applied(old, write(tmp_path / "b.csv", replicates("A", "B", "C", n=3)))
    assert new.table["group"].levels == ("B", "A", "C")
    means = 2 * X + NOISE
    assert np.sort(new.table["z"].values) == pytest.approx(np.repeat(means - means.mean(), 3))


def test_a_plate_gets_the_same_map(tmp_path):
    def plate(name, gain):
        return write(tmp_path / name, {"": list("ABCDEFGH")} | {k: gain * k + NOISE for k in range(1, 13)})

    wells = tuple(Well(f"A{k:02}", "sample", "S", k) for k in range(1, 13))
    old = first_document(open_dataset(plate("a.csv", 2)))
    well, reading = old.table.names[0], old.table.names[-1]
    old = revise(old, step := MapPlate(well, wells))
    old = old.with_analysis(model=parse_model(f"`{reading}` ~ `{step.concentration_name}`"))
    assert slope(applied(old, plate("b.csv", 7))) == pytest.approx(7)


def test_command_line(tmp_path, capsys):
    project, folder = tmp_path / "a.fitwright", tmp_path / "runs"
    save_project(work(write(tmp_path / "a.csv", line(2)), "y ~ x"), project)
    folder.mkdir()
    write(folder / "1.csv", line(3))
    renamed = write(folder / "2.csv", line(4, x="dose"))
    (folder / "3.csv").write_text("")

    def fit(*options):
        return run(["fit", str(project), "--json", "--data", *map(str, options)]), *capsys.readouterr()

    status, _, error = fit(renamed)
    assert status == 2 and '--map "x=dose"' in error
    expected = [np.polyfit(X, each * X + NOISE, 1)[0] for each in (3, 4)]
    assert json.loads(fit(renamed, "--map", "x=dose")[1])["parameters"][1]["estimate"] == pytest.approx(
        expected[1]
    )
    rows = json.loads(fit(folder, "--map", "x=dose", "--output", tmp_path / "all.csv")[1])["results"]
    assert [row["estimate"] for row in rows[1:4:2]] == pytest.approx(expected)
    assert [row["file"] for row in rows if row["problem"]] == ["3.csv"]
    assert open_dataset(tmp_path / "all.csv").table["estimate"].values[1] == pytest.approx(expected[0])
    assert "cannot replace" in fit(folder / "1.csv", "--map", "x=y")[2]
    assert "not overwritten" in fit(folder, "--output", renamed)[2]
