"""A yes/no response in the window: Firth's fit, the threshold, and overdispersion between subjects."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.special import expit

import engine
from tests.engine.helpers import rare_outcomes


def open_model(user, path, frame, formula, **options):
    frame.to_csv(path / "rows.csv", index=False)
    user.open(path / "rows.csv")
    user.controller.set_model("Choose the model", engine.parse_model(formula, family="binomial", **options))
    user.settle()


def test_one_click_mends_separation(user, tmp_path):
    open_model(user, tmp_path, rare_outcomes(), "y ~ x + z + g")
    user.press("Use Firth's fit")
    assert user.model.method == "firth" and "separation" not in user.text()
    user.press("ML", user.form)
    assert "separation" in user.text()


def test_the_threshold_is_typed_stepped_dragged_and_undone(user, tmp_path):
    open_model(user, tmp_path, rare_outcomes(), "y ~ x")
    user.tab("Fit", "ROC")
    assert user.facts()["AUC"].startswith("0.718")
    box = user.named("Threshold")
    user.type(box, "0")
    assert user.cells()["Event"] == ["13", "47", "60"]
    user.type(box, "30%")
    user.keys("Up")
    assert box.text() == "0.31"
    plot = user.workspace.figures[1].plot
    plot.viewport().repaint()
    start, end = (plot.frame.scales.spot(x, 0.97).toPoint() for x in (0.31, 0.15))
    QTest.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(plot.viewport(), end)
    QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=end)
    user.settle()
    assert float(box.text()) == pytest.approx(0.15, abs=0.005)
    user.keys("Ctrl+Z")
    assert box.text() == user.controller.document.analysis.settings["threshold"] == "0.31"
    user.type(box, "7")
    assert "probability from 0 to 1" in user.text()


def test_one_click_gives_each_overdispersed_row_an_effect(user, tmp_path):
    random, herd = np.random.default_rng(0), np.arange(48) % 8
    sick = random.binomial(40, expit(random.normal(size=8)[herd] + random.normal(size=48)))
    frame = pd.DataFrame(
        {"herd": [f"h{each}" for each in herd], "row": random.normal(size=48), "m": 40, "k": sick}
    )
    open_model(user, tmp_path, frame, "k ~ row + (1 | herd)", trials="m")
    user.press("Add a random effect for each row")
    assert len(user.model.random_terms) == 2 and "overdispersion" not in user.text()
    assert float(user.cells()["row"][-1]) > 0.05  # the predictor has no effect
    user.keys("Ctrl+Z")
    assert len(user.model.random_terms) == 1 and len(user.controller.document.table.names) == 4
