"""Projects of the first release open whole. That release saved the files and computed expected.json."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import requests
from engine.cli import run
from engine.document.figure_style import AxisStyle, FigureStyle
from engine.document.project import load_project, save_project
from engine.document.project.migrations import migrate
from engine.document.sharing import for_sharing
from engine.document.sheets import choose_sheet
from engine.report.data import fit_data
from engine.report.scene import Scene
from engine.report.views import VIEWS

FOLDER = Path(__file__).with_name("format1")
MODELS, SHEETS = FOLDER / "models.fitwright", FOLDER / "sheets.fitwright"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def stored(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("project.json"))


def showing(document, name):
    return replace(document, current=[each.name for each in document.analyses].index(name))


def assert_numbers(document, expected):
    found = fit_data(Scene(document, thorough=True), None, None, False)
    assert (found["n"], found["log_likelihood"]) == pytest.approx((expected["n"], expected["log_likelihood"]))
    for key, name in (("estimates", "estimate"), ("errors", "se")):
        if key in expected:
            values = np.array([each[name] for each in found["parameters"]], float)
            np.testing.assert_allclose(values, np.array(expected[key], float), rtol=1e-4)
    if document.analysis.unknowns or document.analysis.new_rows:
        columns = [each.values for each in requests.predictions(document).columns if each.kind == "number"]
        np.testing.assert_allclose(columns, np.array(expected["predictions"], float), rtol=1e-4)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_each_model_has_the_numbers_that_it_had(name):
    document, notices = load_project(MODELS)
    assert (stored(MODELS)["version"], notices) == (1, ())
    document, expected = showing(document, name), EXPECTED["models"][name]
    assert_numbers(document, expected)
    if "against" in expected:
        (choice,) = requests.show(replace(document, view="compare")).page.controls
        assert choice.value == document.analysis.settings["against"]
        assert dict(choice.options)[choice.value] == expected["against"]


def test_groups_keep_their_one_scatter_when_nothing_is_shared():
    document = showing(load_project(MODELS)[0], "Groups")
    apart = document.analysis.model.with_setting("half", shared=False)
    assert engine.fit(document.table, apart).fit.scatter is None
    assert engine.fit(document.table, replace(apart, scatter=None)).fit.scatter


def test_settings_and_views_keep_their_meaning():
    document, old = load_project(MODELS)[0], stored(MODELS)["document"]
    assert (document.view, document.analysis.name) == ("predict.inverse", "Curve")
    now_styles = {"fit.title": "Yield", "fit.x_log": True}
    assert document.analyses[0].settings | now_styles == old["analyses"][0]["settings"] | {"against": "null"}
    assert document.analyses[0].styles == {"fit": FigureStyle("Yield", AxisStyle(log=True))}
    migrated = [stored(SHEETS)["document"] | {"view": name} for name in EXPECTED["views"]]
    for each in migrated:
        migrate(each, 1)
    ids = {each["view"] for each in migrated}
    assert len(ids) == len(migrated)
    kinds = [Scene(showing(document, name)).kind for name in ("Line", "Curve")]
    assert ids <= {view.id for views in (VIEWS, *(kind.views for kind in kinds)) for view in views}


def test_each_sheet_gets_the_models_that_it_could_fit(tmp_path):
    save_project(load_project(SHEETS)[0], tmp_path / "p")
    document, notices = load_project(tmp_path / "p")
    assert (stored(tmp_path / "p")["version"], notices) == (3, ())
    assert [sheet.analysis.name for sheet in document.sheets] == ["Power", "Standard", "Line"]
    names = {each.name for sheet in document.sheets for each in sheet.analyses}
    assert names == {each["name"] for each in stored(SHEETS)["document"]["analyses"]}
    for sheet, models in EXPECTED["sheets"].items():
        for name, expected in models.items():
            assert_numbers(showing(choose_sheet(document, sheet), name), expected)


def test_unknowns_go_to_the_one_sheet_that_showed_them():
    _, first, second = load_project(SHEETS)[0].sheets
    assert first.analysis.unknowns["Sample"].levels == ("A1", "A2")
    assert "Check that they belong here" in first.data.notes[-1].text
    copy = second.analyses[1]
    assert (copy.unknowns, copy.settings, copy.style("fit").x.log) == (None, {}, True)
    assert copy.model.formula == "od = top*conc/(half_1 + conc)"  # that sheet has a column called half


def test_old_notes_give_away_nothing_that_was_removed():
    document = load_project(MODELS)[0]
    assert sum("SECRET" in note.text for note in document.data.notes) == 3
    notes = for_sharing(document).data.notes
    assert "SECRET" not in repr(notes)
    assert "Skipped 1 row above the table." in [note.text for note in notes]


@pytest.mark.parametrize(
    ("options", "sheet", "model", "warned"),
    [
        ([], "Growth", "Power", False),
        (["--model", "Standard"], "Plate 1", "Standard", True),
        (["--model", "Standard", "--sheet", "plate 2"], "Plate 2", "Standard", False),
        (["--sheet", "Plate 2"], "Plate 2", "Line", False),
        (["od ~ conc", "--sheet", "Plate 1"], "Plate 1", "Line", False),
    ],
)
def test_the_command_line_finds_a_sheet_and_a_model(capsys, options, sheet, model, warned):
    assert run(["fit", str(SHEETS), *options, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["log_likelihood"] == pytest.approx(EXPECTED["sheets"][sheet][model]["log_likelihood"])
    assert ("other-sheet" in [each["code"] for each in found["warnings"]]) == warned


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sheet", "Unseen"], "holds no sheet “Unseen”"),
        (["--sheet", "Plate 1", "--model", "Power"], "“Plate 1” has no model “Power”"),
        (["--model", "None"], "“Standard”"),
    ],
)
def test_the_command_line_says_what_the_project_holds(capsys, options, cause):
    assert run(["fit", str(SHEETS), *options]) != 0
    assert cause in capsys.readouterr().err
