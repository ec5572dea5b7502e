"""What the window offers for doubtful rows and columns."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def trial(user, tmp_path):
    def open_with(**cells):
        random, rows = np.random.default_rng(2), np.arange(30)
        frame = pd.DataFrame(
            {"batch": rows // 3 + 101, "diet": rows % 3 + 1, "dose": random.uniform(1, 9, 30)}
        )
        frame["y"] = 2 * frame.dose + random.normal(size=30)
        for name, value in cells.items():
            frame.loc[4, name] = value
        frame.round(2).to_csv(path := tmp_path / "trial.csv", index=False)
        user.open(path)

    return open_with


def test_an_id_is_ticked_as_a_category_and_a_code_offers_to_be_one(user, trial):
    trial()
    user.tick("batch")
    user.tick("diet")
    assert user.model.formula == "y ~ dose + C(batch) + diet"
    user.press("Make it a category")
    assert user.model.formula == "y ~ dose + C(batch) + C(diet)"


def test_the_fit_without_a_row_changes_neither_model_nor_data(user, trial):
    trial(dose=20, y=5)
    before = user.controller.document
    user.press("See the fit without it")
    after = user.controller.document
    assert after.data is before.data and user.model == before.analysis.model and not len(after.excluded)
    with_row, _, without, *_ = user.cells()["dose"]
    assert float(with_row) < 1 and float(without) == pytest.approx(2, abs=0.2)


def test_a_doubtful_code_becomes_missing_on_request(user, trial):
    trial(y=999)
    user.press("Treat 999 as missing")
    assert list(np.flatnonzero(user.controller.document.table["y"].missing)) == [4]
    user.keys("Ctrl+Z")
    assert user.controller.document.table["y"].values[4] == 999
