"""What is shown of estimates that ran off."""

import numpy as np
import pandas as pd
import pytest

import engine
from engine.document import Analysis, Document
from engine.models.curves.spec import CurveModel
from engine.report.scene import Scene
from engine.report.views import views_of
from engine.table.dataset import Dataset
from tests.engine.curves.test_many import compounds
from tests.engine.curves.test_separate import FOUR
from tests.engine.helpers import table


def rows_of(view, frame, *models, thorough=True):
    analyses = tuple(Analysis(f"Model {place}", model) for place, model in enumerate(models))
    scene = Scene(Document(Dataset.from_table("assay", table(frame)), analyses), thorough)
    grid = next(block for block in views_of(scene)[view].build(scene).blocks if hasattr(block, "headings"))
    return {row[0].text.split()[0]: [cell.text for cell in row[1:]] for row in grid.rows}


def test_an_inhibition_constant_that_ran_off_is_a_bound():
    x, inhibitor = (each.ravel() for each in np.meshgrid([1, 2, 5, 10, 20, 50.0] * 2, [0, 1, 3, 10.0]))
    rates = np.random.default_rng(0).normal(100 * x / (5 * (1 + inhibitor / 2) + x), 2)
    frame = pd.DataFrame({"x": x, "I": inhibitor, "y": rates})
    model = engine.parse_model("y = Vmax*x/(Km*(1 + I/Ki) + x*(1 + I/Kiu))").with_setting("Kiu", lower=0.0)
    rows = rows_of("fit", frame, model)
    sign, bound = rows["Kiu"][0].split()
    assert sign == ">" and 20 < float(bound) < 1e4 and 1.5 < float(rows["Ki"][0]) < 2.5
    assert rows_of("fit", frame, model, thorough=False)["Kiu"][:2] == ["—", "—"]


def test_side_by_side_gives_no_raw_estimate_of_a_flat_or_runaway_group():
    frame = compounds(14, weak=14).query("g in ['c00000', 'c00009', 'c00012']")
    models = (CurveModel(formula=FOUR, group="g", intervals=each) for each in ("profile", "wald"))
    rows = rows_of("compare.side-by-side", frame, *models)
    assert rows["ic50[c00000]"][0].startswith("10.") and rows["ic50[c00012]"][0] == "flat"
    assert rows["ic50[c00009]"][::2] == ["> 4.38", "—"] and rows["bottom[c00009]"][::2] == ["< 82.8", "—"]


@pytest.mark.parametrize("seed", [1, 11])
def test_rounding_does_not_lower_the_sum_of_squares_of_a_runaway_curve(seed):
    x = np.geomspace(0.01, 100, 10)
    y = 9 - np.sqrt(x) + np.random.default_rng(seed).normal(0, 0.5, 10)
    model = CurveModel(formula="y = bottom + (top - bottom)/(1 + (ec/x)^h)")
    fit = engine.fit(table(pd.DataFrame({"x": x, "y": y})), model).fit
    bottom, top, ec, h = fit.estimates.values
    odds = (ec / x) ** h  # this form of the curve has no cancellation
    assert fit.likelihood.deviance == pytest.approx(np.sum((y - (top + bottom * odds) / (1 + odds)) ** 2))
    limit = min(np.polyfit(x**power, y, 1, full=True)[1][0] for power in np.linspace(0.4, 0.7, 301))
    assert fit.likelihood.deviance == pytest.approx(limit, rel=1e-3)
