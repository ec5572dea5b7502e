import numpy as np
import pandas as pd
import pytest


def choose_curve(user, frame, path, title):
    frame.to_csv(path, index=False)
    user.open(path)
    user.press("Curve", user.dock.kinds)
    user.choose_curve(title)
    user.tab("Summary")


def test_a_potency_follows_the_chosen_standard(user, tmp_path):
    dose = np.tile(np.repeat([1, 2, 4, 8], 3), 2)
    frame = pd.DataFrame({"preparation": np.repeat(["Batch", "WHO"], 12), "dose": dose})
    frame["response"] = np.random.default_rng(0).normal(10 * np.log10(dose * np.repeat([2, 1], 12)), 0.1)
    choose_curve(user, frame, tmp_path / "assay.csv", "Parallel lines")
    assert float(user.cells()["Potency of WHO relative to Batch"][1]) == pytest.approx(0.5, rel=0.05)
    user.choose(user.form.groups.standard, "WHO")
    assert float(user.cells()["Potency of Batch relative to WHO"][1]) == pytest.approx(2, rel=0.05)
    user.choose_curve("Straight line")
    assert not user.form.groups.standard.isVisible()
