"""One row for each group."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

from engine.models.curves.report.group_results import group_results
from tests.engine.curves.test_separate import grouped, screen, sigmoid


@pytest.fixture(scope="module")
def frame():
    compounds = screen(
        potent=(0.05, 100, 2), inactive=(1e9, 100, 3), weak=(45, 100, 2), middling=(0.5, 90, 3)
    )
    return pd.concat([compounds, pd.DataFrame({"g": "few", "x": [1.0, 2], "y": [3.0, 4]})], ignore_index=True)


def test_the_numbers_are_each_groups_own_and_only_what_its_rows_show(frame):
    result = grouped(frame)
    found = group_results(result, result.estimates)
    place = {level: index for index, level in enumerate(found.levels)}
    columns = {column.name: column for column in found.columns}
    assert list(columns) == ["ic50", "hill", "bottom", "top", "IC10", "IC90"]
    for level in ("potent", "middling"):
        own = frame[frame.g == level]
        bottom, top, ic50, hill = best = curve_fit(sigmoid, own.x, own.y, [0, 100, 0.2, 1])[0]
        expected = [ic50, hill, bottom, top, ic50 / 9 ** (1 / hill), ic50 * 9 ** (1 / hill)]
        assert_allclose([each.estimate[place[level]] for each in found.columns], expected, rtol=1e-3)
        r2 = 1 - ((own.y - sigmoid(own.x, *best)) ** 2).sum() / ((own.y - own.y.mean()) ** 2).sum()
        assert found.r2[place[level]] == pytest.approx(r2)
    assert np.isnan([each.estimate[[place["inactive"], place["few"]]] for each in found.columns]).all()
    weak = place["weak"]
    assert np.isnan([columns[name].estimate[weak] for name in ("ic50", "bottom", "IC90")]).all()
    assert columns["top"].estimate[weak] == pytest.approx(100, abs=2)


@pytest.mark.parametrize("ic50", [45, 100])
def test_a_weak_compound_lies_beyond_the_last_dose_or_the_limit_of_its_profile(ic50):
    frame = screen(potent=(0.05, 100, 2), inactive=(1e9, 100, 3), weak=(ic50, 100, 2))
    result, own = grouped(frame), frame[frame.g == "weak"]
    bound = group_results(result, result.estimates).columns[0].above[2]

    def least_squares(held):
        def curve(x, bottom, top, hill):
            return sigmoid(x, bottom, top, held, hill)

        return ((own.y - curve(own.x, *curve_fit(curve, own.x, own.y, [0, 100, 1])[0])) ** 2).sum()

    part = result.parts[2]
    root = np.sqrt((least_squares(bound) - part.fit.likelihood.deviance) / part.fit.estimates.scale)
    if bound == pytest.approx(30):
        assert root > part.uncertainty.cutoff(2)
    else:
        assert bound < 30 and root == pytest.approx(part.uncertainty.cutoff(2), rel=0.02)
