"""Groups that were given one scatter, and do not have it."""

import numpy as np
import pytest
from scipy import stats

import engine
from engine.wording import p_phrase
from tests.engine.curves.test_separate import DECAY, decays, grouped
from tests.engine.helpers import table


def notices(result):
    return [notice for notice in result.notices if notice.code == "unequal-scatter"]


def test_unequal_scatter_is_noticed_and_its_remedy_fits_it():
    frame = decays(np.random.default_rng(0), n=12)
    (notice,) = grouped(frame, DECAY, ["k"]).notices  # and no row of the noisy group is called an outlier
    mended = engine.fit(table(frame), notice.remedies[0].model)
    assert mended.fit.scatter and mended.fit.model.shares_parameters and not notices(mended)


def test_about_a_constant_the_test_is_levenes():
    frame = decays(np.random.default_rng(0), n=12)
    frame["y"] = np.random.default_rng(1).uniform(-1, 1, 36) * np.repeat([1, 5, 1], 12)
    (notice,) = notices(grouped(frame, "y = level", scatter="pooled"))
    assert p_phrase(stats.levene(*frame.y.to_numpy().reshape(3, -1), center="mean").pvalue) in notice.message


@pytest.mark.parametrize("df", [3, 1000])
def test_equal_scatter_is_seldom_noticed_even_with_heavy_tails(df):
    random = np.random.default_rng(0)
    frame = decays(random, (0, 0, 0), n=30)
    noisy = (frame.assign(y=frame.y + 0.3 * random.standard_t(df, 90)) for _ in range(40))
    assert sum(bool(notices(grouped(each, DECAY, ["k"]))) for each in noisy) <= 2


def test_a_shared_mean_has_the_interval_of_its_closed_form():
    frame = decays(np.random.default_rng(0), n=5)
    frame["y"] = np.random.default_rng(2).normal(0, np.repeat([1, 2, 1.5], 5))
    found = grouped(frame, "y = level", ["level"], scatter="separate").estimates
    squares, shares = np.square(frame.y.to_numpy().reshape(3, 5) - found.estimate[0]).sum(axis=1), 1 / 3
    for _ in range(50):
        df = 5 - shares
        shares = df / squares / np.sum(df / squares)
    inflation = 1 + shares * (1 - shares) @ (4 / df + 20 / df**2 + 100 / df**3)
    half = stats.t.ppf(0.975, 1 / np.sum(shares**2 / df)) * np.sqrt(inflation / np.sum(5 * df / squares))
    assert found.upper[0] - found.estimate[0] == pytest.approx(half, rel=1e-3)
