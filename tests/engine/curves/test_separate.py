"""A curve and a scatter for each group."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit, minimize
from scipy.stats import norm

import engine
from engine.inference.comparison import compare_alike
from engine.models.curves.spec import CurveModel
from tests.engine.helpers import table

FOUR = "y = bottom + (top - bottom)/(1 + (x/ic50)^hill)"
DOSES = np.repeat(np.geomspace(0.001, 30, 10), 2)
DECAY = "y = a*exp(-k*x)"


def sigmoid(x, bottom, top, ic50, hill):
    return bottom + (top - bottom) / (1 + (x / ic50) ** hill)


def screen(**compounds):
    """Each compound has its IC50, its top and its SD."""
    random = np.random.default_rng(3)
    return pd.concat(
        pd.DataFrame({"g": name, "x": DOSES, "y": random.normal(sigmoid(DOSES, 0, top, ic50, 1.2), sd)})
        for name, (ic50, top, sd) in compounds.items()
    ).reset_index(drop=True)


def decays(random, sds=(0.05, 1.0, 0.2), n=7):
    x = np.linspace(0, 4, n)
    groups = [
        {"g": f"g{i}", "x": x, "y": random.normal(20 * np.exp(-0.6 * x), sd)} for i, sd in enumerate(sds)
    ]
    return pd.concat(map(pd.DataFrame, groups)).reset_index(drop=True)


def grouped(frame, formula=FOUR, shared=(), **options):
    model = CurveModel(formula=formula, group="g", **options)
    for name in shared:
        model = model.with_setting(name, shared=True)
    return engine.fit(table(frame), model)


def test_each_group_has_the_results_that_it_has_alone():
    frame = screen(a=(0.1, 100, 2), b=(0.5, 1000, 40), inactive=(1e9, 100, 3))
    result = grouped(frame)
    found, rows = result.parameters().set_index("name"), frame.iloc[[3, 30]]
    for place, name in enumerate("ab"):
        own = frame[frame.g == name]
        values, covariance = curve_fit(sigmoid, own.x, own.y, [0, own.y.max(), 0.2, 1])
        mine = found.loc[[f"{each}[{name}]" for each in ("bottom", "top", "ic50", "hill")]]
        assert_allclose(mine[["estimate", "se"]].T, [values, np.sqrt(np.diag(covariance))], rtol=1e-3)
        alone = engine.fit(table(own), CurveModel(formula=FOUR))
        assert_allclose(mine[["lower", "upper"]], alone.parameters()[["lower", "upper"]], rtol=1e-6)
        assert_allclose(result.predict(table(rows)).iloc[place], alone.predict(table(rows)).iloc[place], 1e-6)
        assert_allclose(result.rows().standardized[own.index + 1], alone.rows().standardized, rtol=1e-5)


def test_a_verdict_says_what_the_rows_show():
    frame = screen(a=(0.1, 100, 2), inactive=(1e9, 100, 3), weak=(60, 100, 1), few=(0.1, 100, 2)).iloc[:-17]
    result = grouped(frame, intervals="wald")
    verdicts = {part.level: part.verdict for part in result.fit.parts}
    assert verdicts == {"a": "fitted", "inactive": "flat", "weak": "partial", "few": "failed"}
    assert (result.fit.sample.n, result.fit.sample.n_dropped) == (60, 3)
    assert {"no-signal", "partial", "group-failed"} <= {notice.code for notice in result.notices}
    assert np.isnan(result.predict(table(frame.tail(1))).fit).all()


def test_an_exact_group_leaves_the_others_their_intervals():
    frame = decays(np.random.default_rng(0), sds=(0.0, 0.5))
    alone = engine.fit(table(frame[frame.g == "g1"]), CurveModel(formula=DECAY))
    assert_allclose(grouped(frame, DECAY).estimates.upper[1::2], alone.estimates.upper)


def test_groups_far_from_zero_share_an_origin():
    frame = decays(np.random.default_rng(0))
    far = grouped(frame.assign(x=frame.x + 5000), DECAY)
    assert far.fit.layout.origin.value == 5000
    assert_allclose(far.estimates.upper, grouped(frame, DECAY).estimates.upper, rtol=1e-5)


def test_the_scatter_is_pooled_on_request_or_where_a_parameter_is_shared():
    frame = decays(np.random.default_rng(0))
    assert grouped(frame, DECAY).fit.scatter
    assert not grouped(frame, DECAY, scatter="pooled").fit.scatter
    assert not grouped(frame, DECAY, ["k"]).fit.scatter


def test_a_shared_parameter_with_separate_scatter_is_near_the_maximum_of_the_likelihood():
    frame = decays(np.random.default_rng(1), n=60)
    codes = pd.factorize(frame.g)[0]

    def loss(values):
        mean = values[:3][codes] * np.exp(-values[3] * frame.x)
        return -norm.logpdf(frame.y, mean, np.exp(values[4:])[codes]).sum()

    best = minimize(loss, [20, 20, 20, 0.6, -3, 0, -1.6])
    fit = grouped(frame, DECAY, ["k"], scatter="separate").fit
    assert_allclose(fit.estimates.values, best.x[:4], rtol=1e-4)
    assert (fit.likelihood.maximum, fit.likelihood.n_parameters) == (pytest.approx(-best.fun, abs=0.01), 7)
    test = compare_alike(grouped(frame, DECAY).fit, fit).test
    assert test.df == 2 and test.p < test.p_calibrated < 1.5 * test.p
