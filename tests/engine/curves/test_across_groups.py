"""Which groups enter the summaries and the table that opens as data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.document import Analysis, Document
from engine.models.curves.report.across_groups import across_groups_page
from engine.models.curves.spec import CurveModel
from engine.models.parameters import ParameterSetting
from engine.report.scene import Scene
from engine.table.dataset import Dataset
from engine.table.table import Table

DOSES = np.repeat(np.logspace(-2, 2, 9), 2)
CURVES = {"a": (0.3, 1), "b": (1, 1), "c": (2, 1), "step": (0.55, 200), "weak": (300, 1)}
MODEL = CurveModel(formula="y = bottom + (top - bottom)/(1 + (ec50/dose)^hill)", group="drug")


def page(model):
    noise = np.tile([2.0, -2.0], 9)
    frame = pd.concat(
        pd.DataFrame({"drug": name, "dose": DOSES, "y": 100 / (1 + (ec50 / DOSES) ** float(hill)) + noise})
        for name, (ec50, hill) in CURVES.items()
    )
    data = Dataset.from_table("Screen", Table.from_frame(frame.reset_index(drop=True)))
    return across_groups_page(Scene(Document(data, (Analysis("Model 1", model),))))


@np.errstate(over="ignore")
def test_a_weak_compound_and_a_step_give_no_numbers():
    shown = page(MODEL)
    (counted, grid), table = shown.blocks, shown.controls[-1].table
    assert "3 of 5 groups" in counted.text and "1 partial" in counted.text
    assert table["hill"].values == pytest.approx([1, 1, 1, np.nan, np.nan], 1e-4, nan_ok=True)
    ec50 = next(row for row in grid.rows if row[0].text == "ec50")
    assert [cell.value for cell in ec50[1:4]] == pytest.approx([3, 2, 1.1], 1e-4)


@np.errstate(over="ignore")
def test_a_fixed_value_is_not_summarized():
    table = page(replace(MODEL, parameters=(ParameterSetting("hill", 1.0, fixed=True),))).controls[-1].table
    assert "ec50" in table and "hill" not in table
