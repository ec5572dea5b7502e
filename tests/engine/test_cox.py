"""Cox regression. The written-in numbers are those of R's survival package for `trial()`."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg

import engine
from engine import requests
from engine.cli import run
from engine.inference.comparison import compare_alike
from engine.models.criteria import criteria
from engine.models.outcomes.cox import likelihood
from engine.models.outcomes.cox.proportionality import Proportionality
from engine.problems import Refusal
from engine.table.censoring import Censored
from engine.table.table import Column
from tests.engine.helpers import codes, document, fit, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def trial(n=90):
    """With many ties."""
    random = np.random.default_rng(2)
    x, g, site = random.normal(size=n), np.resize(list("abc"), n), random.choice(["p", "q"], n)
    event, end = random.exponential(np.exp(-0.6 * x - 0.7 * (g == "b"))), random.exponential(2, n)
    time = np.ceil(10 * np.minimum(event, end))
    return pd.DataFrame({"time": time, "died": 1 * (event <= end), "x": x, "g": g, "site": site})


def cox(frame, text="time ~ x + g", **options):
    return fit(frame, text, **{"family": "cox", "status": "died"} | options)


@pytest.mark.parametrize("widest", [likelihood.WIDEST, 0.0], ids=["one unit", "a unit for each risk set"])
def test_a_stratified_fit_with_ties_is_that_of_r(widest, monkeypatch):
    monkeypatch.setattr(likelihood, "WIDEST", widest)
    result = cox(trial(), strata="site")
    found, check = result.fit, Proportionality(result.fit)
    assert_allclose(
        [*found.estimates.values, *found.estimates.errors],
        [0.73142072, 0.59108693, 1.0976822, 0.15937542, 0.34420639, 0.379631],
        rtol=1e-6,
    )
    assert_allclose([found.likelihood.maximum, found.concordance], [-156.17623, 0.75228659], rtol=1e-6)
    tests = [*check.terms.values(), check.overall]
    assert_allclose([test.statistic for test in tests], [0.23215128, 4.3333781, 4.8337523], rtol=1e-6)
    assert_allclose(
        found.sets.unordered(found.point.deviance)[:3], [-0.26489731, -0.67450367, 0.7783918], rtol=1e-6
    )
    assert_allclose(
        result.influence.changes(np.array([1]))[0], [0.0037954737, -0.0099118336, 0.0069645807], rtol=1e-6
    )
    assert criteria(found).bic == pytest.approx(2 * 156.17623 + 3 * np.log(trial().died.sum()))
    assert result.influence.leverage.sum() == pytest.approx(3)
    assert check.scaled_residuals(0).mean() == pytest.approx(found.estimates.values[0])


@pytest.mark.parametrize("widest", [likelihood.WIDEST, 0.0])
def test_the_command_line_predicts_survival_and_the_median_as_r_does(widest, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(likelihood, "WIDEST", widest)
    trial().to_csv(data := tmp_path / "trial.csv", index=False)
    (new := tmp_path / "new.csv").write_text("x,g,site,time\n0.5,c,q,4\n0.5,c,q,9999\n0.5,c,elsewhere,4\n")
    options = ["--family", "cox", "--status", "died", "--strata", "site", "--predict", str(new), "--json"]
    assert run(["fit", str(data), "time ~ x + g", *options]) == 0
    known, late, elsewhere = json.loads(capsys.readouterr().out)["predictions"]
    found = [known[name + end] for name in ("survival", "median") for end in ("", "_lower", "_upper")]
    assert_allclose(found, [0.15857378, 0.034883303, 0.36400762, 3, 2, 4], rtol=1e-6)
    assert late["survival"] is None and late["median"] == known["median"]
    assert elsewhere["survival"] is None and elsewhere["fit"] == pytest.approx(known["fit"])


def test_matched_sets_with_an_offset_agree_with_statsmodels():
    frame = trial().assign(set=np.arange(90) // 4, z=np.sin(np.arange(90)))
    peer = PHReg(frame.time, frame[["x"]], frame.died, strata=frame.set, offset=frame.z, ties="efron").fit()
    found = cox(frame, "time ~ x", strata="set", offset="z").fit.estimates
    assert_allclose([found.values, found.errors], [peer.params, peer.bse], rtol=1e-6)


def test_censored_cells_and_every_coding_of_the_status_give_one_fit():
    frame, expected = trial(), cox(trial()).fit.estimates.values
    for died, event in (
        (frame.died + 1, None),
        (frame.died.map({0: "alive", 1: "dead"}), None),
        (1 - frame.died, "0"),
    ):
        assert_allclose(cox(frame.assign(died=died), event=event).fit.estimates.values, expected)
    rows = np.flatnonzero(frame.died == 0)
    cells = Censored(rows, frame.time.to_numpy()[rows], np.ones(len(rows), np.int8))  # such as "> 12"
    time = Column("time", "number", frame.time.where(frame.died == 1).to_numpy(), censored=cells)
    result = engine.fit(table(frame).with_column(time), engine.parse_model("time ~ x + g", family="cox"))
    assert_allclose(result.fit.estimates.values, expected)
    assert result.fit.likelihood.null_deviance() == pytest.approx(cox(frame).fit.likelihood.null_deviance())


def test_a_level_without_events_has_no_finite_estimate_and_one_limit():
    frame = trial()
    result = cox(frame.assign(died=frame.died * (frame.g != "c")))
    found, without = result.estimates, cox(frame[frame.g != "c"]).estimates
    assert "separation" in codes(result) and np.isnan(found.estimate[2])
    assert found.lower[2] == -np.inf and found.upper[2] < 0
    assert_allclose([found.estimate[:2], found.se[:2]], [without.estimate, without.se], rtol=1e-5)


def test_a_number_that_orders_all_the_events_is_named_too():
    frame = trial(20).assign(time=np.random.default_rng(0).exponential(size=20))
    result = cox(frame.assign(z=frame.time**2), "time ~ z + x")
    assert "separation" in codes(result)
    assert result.estimates.lower[0] == -np.inf and result.estimates.upper[0] < 0


def test_a_far_row_that_is_never_at_risk_changes_nothing():
    far = pd.DataFrame({"time": [0.0], "died": 0, "x": 5000.0, "g": "a"})
    ours, expected = cox(pd.concat([trial(), far])).fit.estimates, cox(trial()).fit.estimates
    assert_allclose([ours.values, ours.errors], [expected.values, expected.errors], rtol=1e-6)


def test_the_column_of_the_strata_has_no_effect_of_its_own_but_can_interact():
    frame = trial()
    result = cox(frame, "time ~ x*site", strata="site")
    p, q = (cox(rows, "time ~ x").fit.estimates.values[0] for _, rows in frame.groupby("site"))
    assert "aliased" in codes(result)
    assert_allclose(result.fit.estimates.values, [p, np.nan, q - p])


def test_crossing_hazards_are_noticed_and_stratifying_mends_them():
    random, frame = np.random.default_rng(0), trial(300)
    time = random.weibull(np.where(frame.site == "p", 0.6, 2.0))
    result = cox(frame := frame.assign(time=time), "time ~ x + site")
    (notice,) = (each for each in result.notices if each.code == "non-proportional")
    model = notice.remedies[-1].model
    assert (model.formula, model.strata) == ("time ~ x", "site")
    mended = engine.fit(table(frame), model)
    assert "non-proportional" not in codes(mended)
    assert not compare_alike(result.fit, mended.fit).comparable


def test_the_check_of_proportional_hazards_holds_its_level_with_few_rows():
    random, records = np.random.default_rng(0), []
    for _ in range(300):
        frame = pd.DataFrame(random.normal(size=(12, 3)), columns=list("abc"))
        result = cox(frame.assign(time=random.exponential(size=12), died=1), "time ~ a + b + c")
        records.append(Proportionality(result.fit).overall.record())
    rejected = (pd.DataFrame(records) < 0.05).mean()
    assert 0.02 < rejected.p_calibrated < 0.07 < 0.1 < rejected.p


def test_contrasts_are_hazard_ratios():
    result = cox(trial())
    assert_allclose(result.contrasts("g", "reference").estimate, np.exp(result.fit.estimates.values[1:]))


def test_views_that_draw_the_times_about_the_fit_are_not_offered():
    work = document(trial(), engine.parse_model("time ~ x + g", family="cox", status="died"))
    views = requests.show(work).views
    assert "residuals.hazards" in views and not {"fit.observed", "compare.effects"} & set(views)
    means = requests.show(replace(work, view="compare.means")).page.blocks[1]
    assert "rows" not in {layer.id for layer in means.layers}


@pytest.mark.parametrize(
    ("changes", "text", "options", "words"),
    [
        ({"died": 0}, "time ~ x", {}, "No row used has an event"),
        ({"time": -1.0}, "time ~ x", {}, "cannot be negative"),
        ({}, "time ~ x + died", {}, "is the status"),
        ({}, "time ~ g", {"strata": "x"}, "nothing to compare"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_reason(changes, text, options, words):
    with pytest.raises(Refusal, match=words):
        cox(trial().assign(**changes), text, **options)
