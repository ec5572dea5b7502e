"""The new kinds of model in every view, in the report and in a project file."""

from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import requests
from engine.document.edits import revise
from engine.document.project import load_project, save_project
from engine.report.content import Bars, Figure, Grid
from engine.table.steps import RenameColumn
from tests.engine.helpers import document, survey

FRAME = survey(40)
POISSON = "count*(a + b*x) - exp(a + b*x) - lgamma(count + 1)"
MODELS = {
    "best": engine.parse_model("size", distribution="best"),
    "counts": engine.parse_model("count", distribution="poisson"),
    "typed": engine.parse_model(POISSON, log_density=True, bound="b=0:5", start="a=1"),
    "unnormalized": engine.parse_model("-(y - a)^2/2", log_density=True),
    "laplace": engine.parse_model("y ~ x + g", errors="laplace", weights="w"),
    "curve": engine.parse_model("size = a*x^b", errors="student-t", group="g", share="b", derive="twice=2*b"),
}


def shown(model, view, frame=FRAME):
    return requests.show(document(frame, model, view=view), thorough=True).page


@pytest.mark.parametrize("name", MODELS)
def test_every_view_and_the_report_can_be_made(name):
    work = document(FRAME, MODELS[name], "y ~ x")
    for view in requests.show(work).views:
        page = requests.show(replace(work, view=view), thorough=view != "fit.suggestions").page
        assert page.blocks or page.controls, view
    assert "Methods" in [section.heading for section in requests.report(work).sections]
    assert requests.model_ranks(work)[0].text.startswith("AICc")


def test_models_survive_a_project_file_and_a_renamed_column(tmp_path):
    work = document(FRAME, *MODELS.values()).with_setting("rivals", False)
    save_project(work, path := tmp_path / "work.fitwright")
    loaded, notices = load_project(path)
    assert not notices and [each.model for each in loaded.analyses] == list(MODELS.values())
    assert loaded.analysis.settings == {"rivals": False}
    renamed = revise(loaded, RenameColumn("count", "number of eggs"), RenameColumn("x", "a"))
    assert [each.text for each in requests.model_ranks(renamed)] == [
        each.text for each in requests.model_ranks(work)
    ]


def test_counts_and_measurements_are_ranked_apart():
    grids = [
        b
        for b in shown(engine.parse_model("count", distribution="best"), "fit").blocks
        if isinstance(b, Grid)
    ]
    names = [[row[0].text for row in grid.rows] for grid in grids[:2]]
    assert "Normal" in names[0] and "Poisson" not in names[0] and names[1] == ["Poisson"]


def test_the_distribution_of_residuals_offers_its_errors():
    frame = survey(400)
    page = shown(
        "y ~ x",
        "residuals.distribution",
        frame.assign(y=frame.x + np.random.default_rng(0).standard_t(2, 400)),
    )
    assert page.controls[0].value == page.notices[0].remedies[0].model.errors == "student-t"


@pytest.mark.parametrize("x", [[1, 2], [0, 0, 0, 0, 1], [*range(50), 1e12], 1e9 + np.arange(30) / 1000])
def test_awkward_values_have_a_histogram_of_few_bars(x):
    page = shown(engine.parse_model("x", distribution="best"), "fit", {"x": np.array(x, float)})
    bars = next(block for block in page.blocks if isinstance(block, Figure)).layers[0]
    assert isinstance(bars, Bars) and len(bars.heights) < 200
    assert 0.95 < bars.heights @ np.diff(bars.edges) < 1.001


def test_a_typed_density_is_drawn_with_its_own_mean():
    figure = next(block for block in shown(MODELS["typed"], "fit").blocks if isinstance(block, Figure))
    a, b = engine.fit(document(FRAME, MODELS["typed"]).table, MODELS["typed"]).estimates.estimate
    line = figure.layers[-1]
    assert line.y == pytest.approx(np.exp(a + b * line.x), rel=1e-5)
