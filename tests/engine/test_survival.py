"""Kaplan-Meier curves, the log-rank test, and Weibull and lognormal regression.

The written-in values are those of R's survfit, survdiff and survreg on the simulated example.
"""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import engine
import resources
from engine import requests
from engine.cli import run
from engine.models.outcomes.kaplan_meier import KaplanMeier, beta_product_limits, log_limits, log_rank
from engine.problems import Refusal
from engine.report.content import AtRisk
from engine.table.importing import open_dataset
from tests.engine.helpers import codes, document, fit, table

FILE = resources.FOLDER / "examples" / "insulation.csv"
UNITS = pd.read_csv(FILE)
FAILED = (UNITS.status == "failed").to_numpy()


def model(formula="hours ~ insulation + voltage", family="weibull", **options):
    return engine.parse_model(formula, family=family, status="status", **options)


def printed(capsys, formula, *options):
    run(["fit", str(FILE), formula, "--status", "status", "--json", *options])
    return json.loads(capsys.readouterr().out)


def page_of(frame, spec, **settings):
    shown = document(frame, spec).with_analysis(settings=settings)
    return {block.id: block for block in requests.show(shown).page.blocks}


def test_curves_medians_and_the_test_agree_with_r(capsys):
    found = printed(capsys, "hours ~ voltage", "--family", "cox", "--intervals", "z")["kaplan_meier"]
    medians = [[each[f"median{side}"] for side in ("", "_lower", "_upper")] for each in found["groups"]]
    assert medians == [[None, 2098, None], [1349, 1140, 2328], [844, 677, 1131]]
    step = [each for each in found["groups"][2]["steps"] if each["time"] <= 1000][-1]
    assert_allclose([step["survival"], step["lower"], step["upper"]], [0.375, 0.223728, 0.628554], 1e-5)
    assert_allclose(found["log_rank"]["statistic"], 48.3607297)
    assert_allclose(found["log_rank"]["expected"], [27.555893358, 18.553243760, 7.890862882])


def test_strata_stratify_the_log_rank_test(capsys):
    found = printed(capsys, "hours ~ insulation", "--family", "cox", "--strata", "voltage")["kaplan_meier"]
    assert_allclose(found["log_rank"]["statistic"], 22.53427513)


def test_a_group_that_is_never_at_risk_takes_no_degree_of_freedom():
    times, events = np.array([0.5, 1, 2, 3, 4, 5, 6]), np.arange(7) > 0
    groups = np.array([2, 0, 1, 0, 0, 1, 1])
    found, without = log_rank(times, events, groups), log_rank(times[1:], events[1:], groups[1:])
    assert (found.df, found.p) == (1, pytest.approx(without.p))


def test_without_censoring_the_limits_are_those_of_jeffreys():
    curve, dead = KaplanMeier.of(np.arange(1.0, 11), np.ones(10, bool)), np.arange(1, 10)
    expected = stats.beta.interval(0.95, 10.5 - dead, dead + 0.5)
    assert_allclose(curve.limits(dead + 0.5, 0.95, beta_product_limits), expected)


def test_the_lower_limit_falls_as_censoring_leaves_fewer_at_risk():
    curve, at = KaplanMeier.of(np.arange(1.0, 21), np.arange(20) == 3), np.array([1.0, 5, 19, 21])
    lower = curve.limits(at, 0.95, beta_product_limits)[0]
    assert 0.95 > lower[0] > lower[1] > 0.5 > lower[2] and np.isnan(lower[3])
    assert np.isinf(curve.median(0.95, log_limits)).all()


@pytest.mark.parametrize(
    ("family", "estimates", "errors", "sigma_and_likelihood", "median"),
    [
        (
            "weibull",
            [10.54858138, -0.5788648554, -0.107892311],
            [0.3747757773, 0.1164657947, 0.01290240238],
            [0.4105474574, -426.347477163],
            [1984.079478, 181.5567213],
        ),
        (
            "lognormal",
            [10.45821025, -0.6576546952, -0.1109040782],
            [0.4678879136, 0.1592610691, 0.01665091062],
            [0.6318491159, -434.2392435367],
            [1948.283914, 232.741829],
        ),
    ],
)
def test_regression_agrees_with_survreg(capsys, family, estimates, errors, sigma_and_likelihood, median):
    found = printed(capsys, "hours ~ insulation + voltage", "--family", family)
    assert_allclose(
        [[each["estimate"], each["se"]] for each in found["parameters"]], np.c_[estimates, errors], 1e-6
    )
    assert_allclose([found["sigma_ml"], found["log_likelihood"]], sigma_and_likelihood, 1e-7)
    assert found["n_censored"] == 18
    if family == "weibull":
        ratios = [each["estimate"] for each in found["hazard_ratios"]]
        assert_allclose(np.log(ratios), np.divide(estimates[1:], -found["sigma_ml"]), 1e-6)
    new = table(insulation=["Coated"], voltage=[26])
    predicted = engine.fit(table(UNITS), model(family=family)).predictions(new)
    assert_allclose([predicted.fit[0], predicted.se[0]], median, 1e-6)


def test_survival_at_the_predicted_median_is_a_half():
    new = table(insulation=["Coated"], voltage=[26], hours=[1984.079478])
    found = requests.predictions(document(UNITS, model()).with_analysis(new_rows=new))
    assert found["Survival"].values == pytest.approx(0.5)
    assert found["Lower 95% of survival"].values < 0.5 < found["Upper 95% of survival"].values


def test_the_limits_of_a_new_weibull_time_cover_with_twelve_rows():
    random, truth, new, held = np.random.default_rng(0), stats.weibull_min(1.4), table(x=[0.0], z=[0.0]), []
    for _ in range(200):
        times, ends, (x, z) = random.weibull(1.4, 12), random.uniform(0, 3, 12), random.normal(size=(2, 12))
        rows = table(hours=np.minimum(times, ends), status=1.0 * (times <= ends), x=x, z=z)
        found = engine.fit(rows, model("hours ~ x + z")).predictions(new)
        held.append(truth.cdf(found.predict_upper[0]) - truth.cdf(found.predict_lower[0]))
    assert 0.93 < np.nanmean(held) < 0.98


def test_an_event_needs_a_status_column():
    with pytest.raises(Refusal, match="--status"):
        engine.fit(table(UNITS), engine.parse_model("hours ~ voltage", family="weibull", event="failed"))


def test_units_of_time_and_rows_censored_at_zero_change_no_ratio():
    rows = pd.concat([UNITS, UNITS[~FAILED].assign(hours=0)])
    ours = engine.fit(table(rows.assign(hours=rows.hours * 1e-90, voltage=rows.voltage + 1e6)), model())
    assert_allclose(ours.estimates.estimate[1:], [-0.5788648554, -0.107892311], 1e-6)


def test_the_two_distributions_are_ranked_together_and_never_with_cox():
    models = model(), model(family="lognormal"), model(family="cox")
    weibull, lognormal, cox = requests.model_ranks(document(UNITS, *models))
    assert weibull.best and not lognormal.best
    assert "among 2" in weibull.tooltip and "among" not in cox.tooltip
    (notice,) = (
        each for each in engine.fit(table(UNITS), models[1]).notices if each.code == "other-distribution"
    )
    assert notice.remedies[0].model == models[0]


def test_a_level_without_events_has_no_finite_time_ratio():
    rows = UNITS.assign(status=UNITS.status.where(UNITS.voltage > 20, "censored"))
    assert "separation" in codes(engine.fit(table(rows), model("hours ~ C(voltage)")))


@pytest.mark.parametrize(
    ("times", "events", "words"),
    [([0, 2, 3], [1, 1, 0], "time zero"), ([1, 3, 3], [0, 1, 1], "exactly"), ([1, 2], [0, 0], "censored")],
)
def test_times_that_allow_no_fit_are_refused(times, events, words):
    with pytest.raises(Refusal, match=words):
        fit({"t": times, "s": events}, "t ~ 1", family="weibull", status="s")


@pytest.mark.parametrize("family", ["cox", "lognormal"])
def test_a_model_without_predictors_has_one_curve(family):
    blocks = page_of(UNITS, model("hours ~ 1", family), **{"survival-at": "1000, 9000"})
    (at_risk,) = (each for each in blocks["kaplan-meier"].layers if isinstance(each, AtRisk))
    assert at_risk.counts(np.array([0.0, 2500, 2501])).tolist() == [72, 18, 0]
    *_, known, beyond = blocks["medians"].rows[0]
    assert known.value == pytest.approx(np.mean(UNITS.hours > 1000)) and np.isnan(beyond.value)


def test_a_number_is_cut_in_thirds_and_frequencies_count():
    rows = UNITS.assign(x=np.arange(72), n=2)
    medians = page_of(rows, replace(model("hours ~ x"), frequencies="n"))["medians"]
    assert [(row[0].text, row[1].value) for row in medians.rows] == [
        ("x ≤ 23", 48),
        ("23 < x ≤ 47", 48),
        ("x > 47", 48),
    ]


def test_a_distribution_takes_the_status_too(capsys):
    run(["distribution", str(FILE), "hours", "--status", "status", "--distribution", "weibull", "--json"])
    found = json.loads(capsys.readouterr().out)
    regression = engine.fit(table(UNITS), model("hours ~ 1")).fit
    assert found["n_censored"] == 18
    assert found["fits"][0]["log_likelihood"] == pytest.approx(regression.likelihood.maximum)


def test_censored_cells_and_a_status_column_say_the_same(tmp_path):
    cells = UNITS.assign(hours=np.where(FAILED, UNITS.hours, ">2500")).drop(columns="status")
    cells.to_csv(path := tmp_path / "cells.csv", index=False)
    found = engine.fit(open_dataset(path).table, model().with_status(None)).fit
    assert found.likelihood.maximum == pytest.approx(-426.347477163)


def test_a_model_that_ignores_the_censoring_is_not_ranked_with_one_that_allows_for_it():
    ranks = requests.model_ranks(document(UNITS, model(), model().with_status(None)))
    assert not any("among" in each.tooltip for each in ranks)
