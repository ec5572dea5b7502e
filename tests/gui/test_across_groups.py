"""Summaries across groups, their table as data, and outliers, by real clicks."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QComboBox, QMessageBox
from scipy import optimize, stats

from engine.models.curves.spec import CurveModel

TIMES = np.linspace(0, 11, 12)
RATES = {"A": 0.3, "B": 0.35, "C": 0.42, "D": 0.6, "E": 0.7, "F": 0.9, "G": 0.0}
MODEL = CurveModel(formula="conc = c0*exp(-k*time)", group="subject", derived=(("clearance", "dose*k/c0"),))


@pytest.fixture
def subjects(user, tmp_path):
    """G is flat, and H has too few rows."""
    frame = pd.DataFrame([(name, time) for name in RATES for time in TIMES], columns=["subject", "time"])
    frame["treatment"] = np.where(frame["subject"] < "D", "control", "induced")
    frame["dose"] = np.where(frame["subject"].isin(["A", "D"]), 100, 200)
    frame["conc"] = frame["dose"] / 10 * np.exp(-frame["subject"].map(RATES) * frame["time"])
    frame["conc"] += np.random.default_rng(1).normal(0, 0.2, len(frame))
    frame.loc[17, "conc"] += 4
    frame.loc[len(frame)] = "H", 0, "control", 100, 9
    frame.to_csv(path := tmp_path / "subjects.csv", index=False)
    user.open(path)
    user.controller.set_model("Fit the subjects", MODEL)
    user.settle()
    return frame


def clearances(frame, names):
    def clearance(rows):
        (c0, k), _ = optimize.curve_fit(lambda t, c0, k: c0 * np.exp(-k * t), rows.time, rows.conc, (10, 0.5))
        return rows.dose.iloc[0] * k / c0

    return np.array([clearance(frame[frame["subject"] == name]) for name in names])


def test_summaries_by_treatment_leave_out_flat_and_failed_groups(user, subjects):
    user.tab("Summary", "Across groups")
    assert "6 of 8 groups" in user.text() and "1 flat and 1 failed" in user.text()
    user.choose(user.named("By", QComboBox), "treatment")
    rows = {(row[0].text, row[1].text): row[2:] for row in user.workspace.grids[0].grid.rows}
    *plain, geometric = rows["clearance", "induced"]
    values = clearances(subjects, "DEF")
    assert [cell.value for cell in plain] == pytest.approx([3, 1, values.mean(), values.std(ddof=1)], 1e-4)
    limits = np.exp(stats.ttest_1samp(np.log(values), 0).confidence_interval())
    assert geometric.source.numbers == pytest.approx([stats.gmean(values), *limits], 1e-4)


def test_the_results_open_as_data_once_the_work_is_saved_or_given_up(user, subjects):
    user.tab("Summary", "Across groups")
    user.press("Open as data")
    user.click(user.front.button(QMessageBox.StandardButton.Cancel))
    assert user.model == MODEL
    user.press("Open as data")
    user.click(user.front.button(QMessageBox.StandardButton.Discard))
    table = user.controller.document.table
    assert user.model.formula == "k ~ treatment" and user.controller.modified
    assert table.names[:5] == ("subject", "treatment", "dose", "verdict", "n")
    assert [table["verdict"].text(row) for row in (0, 6, 7)] == ["fitted", "flat", "failed"]
    expected = [*clearances(subjects, "ABCDEF"), np.nan, np.nan]
    assert table["clearance"].values == pytest.approx(expected, 1e-4, nan_ok=True)


def test_an_outlier_is_flagged_and_stays_until_the_user_excludes_it(user, subjects):
    user.tab("Residuals", "Outliers")
    assert user.cells()["18"][0] == "B" and "1 group could not be tested" in user.text()
    user.choose(user.named("False discovery rate", QComboBox), "0.1%")
    assert "Flagged 1 row at a false discovery rate of 0.1% in each group" in user.text()
    user.press("Show", user.workspace.warnings)
    assert list(user.controller.selection) == [17] and not len(user.controller.document.excluded)
    user.press("Exclude 1 row", user.workspace.warnings)
    assert list(user.controller.document.excluded) == [17] and "No row is flagged" in user.text()
