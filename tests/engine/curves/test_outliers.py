"""Outliers from a robust fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from engine.models.curves.outliers import find_outliers
from engine.models.curves.spec import CurveModel
from engine.models.fitting import fit_model
from engine.models.parameters import ParameterSetting
from engine.table.table import Table

DECAY = CurveModel(formula="y = a*exp(-k*x) + c")


def decay(n, random, sd=3.0):
    x = np.linspace(0, 10, n)
    return pd.DataFrame({"x": x, "y": 100 * np.exp(-0.4 * x) + 10 + random.normal(0, sd, n)})


def outliers(frame, model=DECAY, rate=0.01):
    return find_outliers(fit_model(Table.from_frame(frame), model), rate)


def flagged(*arguments, **options):
    found = outliers(*arguments, **options)
    return sorted(found.rows[found.flagged])


def test_on_a_line_the_p_value_is_that_of_the_studentized_residual():
    frame = decay(15, np.random.default_rng(0)).assign(y=np.random.default_rng(1).normal(size=15))
    frame.loc[13, "y"] += 7
    expected = sm.OLS(frame["y"], sm.add_constant(frame["x"])).fit().outlier_test()["unadj_p"][13]
    assert outliers(frame, CurveModel(formula="y = a + b*x")).p[13] == pytest.approx(expected, rel=1e-4)


def test_clean_data_are_flagged_at_no_more_than_about_the_rate():
    random = np.random.default_rng(2)
    assert 8 <= sum(bool(flagged(decay(12, random), rate=0.1)) for _ in range(200)) <= 28


@pytest.mark.parametrize("n", [24, 2000])
def test_neighbouring_outliers_do_not_mask_each_other(n):
    frame = decay(n, np.random.default_rng(0))
    frame.loc[[10, 11, 12], "y"] += 40
    assert flagged(frame) == [10, 11, 12]


def test_a_slipped_decimal_point_is_found():
    frame = decay(16, np.random.default_rng(4))
    frame.loc[5, "y"] *= 100
    assert flagged(frame) == [5]


def test_rounding_is_no_outlier_of_exact_data():
    frame = decay(20, np.random.default_rng(0), sd=0)
    assert flagged(frame) == []
    frame.loc[7, "y"] += 1
    assert flagged(frame) == [7]


def test_distances_follow_the_weights():
    random = np.random.default_rng(5)
    frame = decay(30, random, sd=0)
    frame["y"] *= 1 + random.normal(0, 0.05, 30)
    frame.loc[28, "y"] *= 1.4
    assert flagged(frame, replace(DECAY, weighting="1/y^2")) == [28]
    assert 28 not in flagged(frame)


def test_rows_of_groups_that_share_a_parameter_keep_their_places():
    frame = decay(40, np.random.default_rng(6)).assign(g=["b", "a"] * 20)
    frame.loc[3, "y"] = np.nan
    frame.loc[16, "y"] += 40
    assert flagged(frame, replace(DECAY, group="g", parameters=(ParameterSetting("k", shared=True),))) == [16]
