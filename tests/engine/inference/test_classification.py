"""The ROC curve, its area, and classifications at a threshold."""

from dataclasses import astuple
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.proportion import proportion_confint

import engine
from tests.engine.helpers import rare_outcomes, table

FRAME = rare_outcomes()


def result(formula="y ~ x", frame=FRAME, family="binomial", **options):
    return engine.fit(table(frame), engine.parse_model(formula, family=family, **options))


def test_the_area_and_its_error_are_those_of_proc():
    area = result().roc.area
    assert (area.estimate, area.se) == pytest.approx((0.71849427169, 0.08996805165))


def test_with_many_rows_the_interval_is_about_delongs():
    area = result(frame=pd.concat([FRAME] * 200)).roc.area
    assert_allclose([area.estimate - area.lower, area.upper - area.estimate], 1.96 * area.se, rtol=0.02)


def test_a_perfect_ranking_still_has_an_interval():
    roc = result(frame=pd.DataFrame({"x": range(10), "y": [0] * 5 + [1] * 5})).roc
    assert roc.area.estimate == roc.area.upper == 1 and 0.5 < roc.area.lower < 0.8
    assert roc.corrected_area is None


def test_trials_and_frequencies_count_as_their_rows_do():
    cells = FRAME.groupby("x").y.agg(k="sum", m="size").reset_index()
    counted = FRAME.groupby(["x", "y"]).size().rename("times").reset_index()
    expected = result().roc
    for other in (result("k ~ x", cells, trials="m"), result(frame=counted, frequencies="times")):
        assert_allclose(astuple(other.roc.corrected_area), astuple(expected.corrected_area))
        assert_allclose(other.roc.classify(0.3).sensitivity, expected.classify(0.3).sensitivity)


def test_copies_of_a_row_in_its_cluster_add_nothing():
    copies = pd.concat([FRAME.assign(id=range(60))] * 5)
    roc, single = result(frame=copies, cluster="id").roc, result().roc
    assert_allclose(astuple(roc.area), astuple(single.area), atol=0.02)
    assert_allclose(roc.classify(0.3).specificity, single.classify(0.3).specificity, atol=0.01)


def test_the_corrected_area_is_close_to_that_of_refits_without_each_pair():
    noise = np.random.default_rng(5).normal(size=(30, 3))
    frame = pd.DataFrame(noise, columns=list("abc")).assign(y=np.arange(30) % 3 // 2)
    x, y, in_order = sm.add_constant(noise), frame.y.values, []
    for pair in product(np.flatnonzero(y), np.flatnonzero(1 - y)):
        refit = sm.Logit(np.delete(y, pair), np.delete(x, pair, axis=0)).fit(disp=False)
        in_order.append((x[pair[0]] - x[pair[1]]) @ refit.params > 0)
    roc = result("y ~ a + b + c", frame).roc
    assert roc.corrected_area.estimate == pytest.approx(np.mean(in_order), abs=0.02)
    assert roc.corrected_area.estimate < roc.area.estimate - 0.08


def test_classifications_count_the_rows_and_have_wilsons_intervals():
    found = result()
    counts = pd.crosstab(found.influence.fitted < 0.3, FRAME.y.values == 0).values
    classified = found.roc.classify(0.3)
    assert_allclose(classified.counts, counts)
    for share, total in (
        (classified.sensitivity, counts[:, 0]),
        (classified.positive_predictive_value, counts[0]),
    ):
        limits = proportion_confint(counts[0, 0], total.sum(), method="wilson")
        assert_allclose(share, [counts[0, 0] / total.sum(), *limits])
    assert np.isnan(found.roc.classify(1.0).positive_predictive_value).all()


def test_only_events_out_of_trials_have_a_curve():
    assert result(family="poisson").roc is None
    assert result(frame=FRAME.assign(y=0)).roc is None
    assert result(frame=FRAME.assign(y=0.2 + FRAME.y / 2), family="quasibinomial").roc is None
