import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from scipy.optimize import curve_fit

SUBSTRATE, INHIBITOR = 2.0 ** np.arange(8), np.repeat([0, 5, 15, 50], 2)


def rate(rows, vmax, km, ki):
    return vmax * rows[0] / (km * (1 + rows[1] / ki) + rows[0])


def click_curve(user, title):
    """Three clicks."""
    user.click(user.form.library)
    curves = user.front.list
    (item,) = curves.findItems(title, Qt.MatchFlag.MatchExactly)
    curves.scrollToItem(item)
    user.click(curves.viewport(), curves.visualItemRect(item).center())
    user.press("Use this curve")
    user.settle()


def test_a_workbook_of_rates_gives_the_kind_of_inhibition_and_ki_in_five_clicks(user, tmp_path):
    rows = np.array(np.meshgrid(SUBSTRATE, INHIBITOR, indexing="ij"))
    rates = rate(rows, 100, 10, 8) + np.random.default_rng(1).normal(0, 2, rows[0].shape)
    heading = ["[S] (uM)", "0 uM", None, "5 uM", None, "15 uM", None, "50 uM", None]
    frame = pd.DataFrame([heading, *np.c_[SUBSTRATE, rates].tolist()])
    frame.to_excel(path := tmp_path / "rates.xlsx", index=False, header=False)

    user.open(path)
    user.press("Stack replicates")
    assert user.form.library.title == "Michaelis-Menten"
    assert not user.form.second.isVisible()
    click_curve(user, "Noncompetitive inhibition")
    user.press("Kind of inhibition")
    ki = curve_fit(rate, rows.reshape(2, -1), rates.ravel(), [100, 10, 8])[0][2]
    verdict, _, estimate, lower, upper, _ = user.cells()["Competitive"]
    assert (verdict, float(estimate)) == ("Supported", pytest.approx(ki, rel=1e-3))
    assert float(lower) < 8 < float(upper)
    assert user.named("Inhibitor").currentText() == "group (uM)"

    user.press("Use competitive inhibition")
    assert user.form.library.title == "Competitive inhibition"
    click_curve(user, "Michaelis-Menten")
    assert (user.model.group, user.form.second.isVisible()) == ("group (uM)", False)
