"""Two methods compared in the window, and a curve through rows with their own SDs."""

from pathlib import Path

import numpy as np
import pandas as pd

import engine

GLUCOSE = Path(__file__).parents[2] / "resources" / "examples" / "glucose.csv"


def start(user, path, formula):
    user.open(path)
    user.controller.set_model("Choose the model", engine.parse_model(formula))
    user.settle()
    user.click(user.dock.more_button)
    return user.form.errors_in_x


def test_two_methods_are_compared(user):
    row = start(user, GLUCOSE, "meter ~ laboratory")
    assert not row.ratio.isVisible()
    user.choose(row.choice, "Ratio of CVs")
    user.type(row.ratio, "-1")
    assert (user.model.sd_ratio, row.ratio.text()) == (1.0, "1")
    user.type(row.ratio, "1.5")
    assert (user.model.sd_ratio, user.model.proportional) == (1.5, True)
    assert not user.form.weights.isVisible() and not user.form.method.isVisible()
    user.tab("Compare")
    assert {user.cells()[f"{line} slope"][3] for line in ("Weighted Deming", "Passing-Bablok")} == {
        "Excludes 1"
    }
    user.tab("Compare", "Bland-Altman")
    rows = pd.read_csv(GLUCOSE)
    percents = 200 * (rows.meter - rows.laboratory) / (rows.meter + rows.laboratory)
    assert abs(float(user.cells()["Bias"][0]) - percents.mean()) < 0.01
    user.choose(row.choice, "None")
    assert user.model == engine.parse_model("meter ~ laboratory")


def test_a_curve_takes_each_rows_sds_and_two_predictors_take_none(user, tmp_path):
    random, x = np.random.default_rng(1), np.linspace(1, 10, 12)
    rows = {"x": random.normal(x, 0.2), "y": random.normal(20 * x / (3 + x), 0.4), "sy": 0.4, "sx": 0.2}
    pd.DataFrame(rows).to_csv(path := tmp_path / "rows.csv", index=False)
    row = start(user, path, "y = a*x/(b + x)")
    user.choose(row.choice, "Each row's SDs")
    assert (row.x_sd.value, row.y_sd.value) == ("sx", "sy")
    assert "MSWD" in user.facts()
    user.controller.set_model("Choose the model", engine.parse_model("y ~ x + sx"))
    user.settle()
    assert user.form.weights.isVisible() and not user.form.errors_in_x.choice.isVisible()
