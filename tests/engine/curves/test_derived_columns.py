"""Derived quantities that use a column with one value in each group."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.document import Document
from engine.document.first_model import first_document
from engine.models.curves.editing import with_formula
from engine.models.curves.spec import CurveModel
from engine.models.parameters import ParameterSetting
from engine.report.content import Cell, Grid
from engine.report.scene import Scene
from engine.table.dataset import Dataset
from engine.table.table import Table

DOSES = {"A": 10.0, "B": 20.0, "C": 50.0}
MODEL = CurveModel(
    formula="conc = c0*exp(-k*time)",
    group="subject",
    derived=(("unit", "k/c0"), ("clearance", "dose*k/c0")),
)


def subjects() -> pd.DataFrame:
    frame = pd.DataFrame({"subject": np.repeat(list(DOSES), 9), "time": np.tile(np.arange(9.0), 3)})
    frame["dose"] = frame["subject"].map(DOSES)
    noise = np.random.default_rng(1).normal(0, 0.02, 27)
    return frame.assign(conc=frame["dose"] * (np.exp(-0.3 * frame["time"]) + noise))


def derived(frame: pd.DataFrame, model: CurveModel) -> dict[str, tuple[Cell, ...]]:
    document: Document = first_document(Dataset.from_table("Subjects", Table.from_frame(frame)))
    scene = Scene(document.with_analysis(model=model), thorough=True)
    blocks = scene.kind.summary(scene.fit, scene).estimates
    (grid,) = (block for block in blocks if isinstance(block, Grid) and block.id == "derived")
    return {row[0].text: row[2:] for row in grid.rows}


@pytest.mark.parametrize(
    "changes", [{}, {"scatter": "pooled"}, {"parameters": (ParameterSetting("k", shared=True),)}]
)
def test_the_dose_scales_the_value_its_error_and_its_limits(changes):
    frame = subjects()
    # The dose has a row of its own, which has no measurement.
    frame.loc[frame["time"] > 0, "dose"] = frame.loc[frame["time"] == 0, "conc"] = np.nan
    rows = derived(frame, replace(MODEL, **changes))
    for level, dose in DOSES.items():
        expected = [dose * cell.value for cell in rows[f"unit[{level}]"]]
        assert [cell.value for cell in rows[f"clearance[{level}]"]] == pytest.approx(expected, rel=1e-3)


def test_a_column_that_varies_in_a_group_gives_that_group_no_value():
    frame = subjects()
    frame.loc[10, "dose"] = 21
    rows = derived(frame, MODEL)
    assert all(np.isnan(cell.value) and "one value" in cell.tooltip for cell in rows["clearance[B]"])
    assert rows["clearance[C]"][0].value == pytest.approx(0.3, rel=0.1)


def test_the_quantity_follows_a_renamed_column_and_outlasts_a_retyped_equation():
    assert MODEL.with_column_renamed("dose", "dose mg").derived[1] == ("clearance", "`dose mg`*k/c0")
    retyped = with_formula(MODEL, "conc = c0*exp(-k*time) + b", Table.from_frame(subjects()))
    assert retyped.derived == MODEL.derived
