"""Notices of doubtful data, and that their remedies help."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import engine
from engine.inference.clusters import find_clusters, mixed_model
from engine.problems import Refusal
from engine.requests import show
from engine.table.importing import paste_dataset
from tests.engine.helpers import codes, document, fit, survey, table

TRAPS = {"clustered", "few-events", "collinear", "excess-zeros", "missing-code"}


def notice(result, code):
    return next(each for each in result.notices if each.code == code)


def remedied(frame, result, code):
    return engine.fit(table(frame), notice(result, code).remedies[0].model)


def subjects(spread=2.0, slopes=0.0):
    random, who, day = np.random.default_rng(3), np.repeat(np.arange(12), 6), np.tile(np.arange(6), 12)
    own = spread * random.normal(size=12)[who] + slopes * random.normal(size=12)[who] * day
    return pd.DataFrame(
        {"subject": who + 301, "day": day, "arm": who % 2, "y": day + own + random.normal(size=72)}
    )


@pytest.mark.parametrize(
    ("text", "family"),
    [
        ("y ~ poly(z, 3) + x*g", None),
        ("hit ~ x + g", "binomial"),
        ("count ~ x + g", "poisson"),
        ("clumped ~ x", "negative-binomial"),
    ],
)
def test_clean_data_raise_no_alarm(text, family):
    for seed in range(5):
        frame = survey(seed=seed).assign(subject=np.arange(120) // 6)
        assert not TRAPS & codes(fit(frame, text, family=family))


def test_subjects_are_noticed_and_the_mixed_model_settles_it():
    frame = subjects()
    result = fit(frame, "y ~ day")
    mended = remedied(frame, result, "clustered")
    assert mended.fit.model.formula == "y ~ day + (1 | subject)" and not TRAPS & codes(mended)
    assert remedied(frame, fit(frame, "y ~ day + subject"), "clustered").fit.model == mended.fit.model
    (found,) = find_clusters(result.fit, result.influence.pearson, result.groupings)
    f = anova_lm(smf.ols("r ~ C(subject)", frame.assign(r=result.influence.pearson)).fit()).F.iloc[0]
    assert found.correlation == pytest.approx((f - 1) / (f + 5), abs=0.02)


def test_the_remedy_tests_a_treatment_on_its_subjects():
    frame = subjects()
    mended = remedied(frame, fit(frame, "y ~ day + arm", covariance="hc3"), "clustered")
    means = smf.ols("y ~ arm", frame.groupby("subject").mean()).fit()
    assert mended.fit.estimates.errors[2] == pytest.approx(means.bse["arm"], rel=1e-4)


@pytest.mark.parametrize("text", ["y ~ day", "y ~ day + C(subject)", "y ~ day + (1 | subject)"])
def test_slopes_that_differ_between_subjects_become_random_slopes(text):
    frame = subjects(slopes=1)
    mended = remedied(frame, fit(frame, text), "clustered")
    assert mended.fit.model.formula == "y ~ day + (1 + day | subject)" and "clustered" not in codes(mended)


def test_a_condition_whose_effect_differs_gets_a_slope_only_if_it_is_replicated():
    frame = subjects(slopes=1).assign(late=lambda rows: np.where(rows.day > 2, "yes", "no"))
    for rows, term in ((frame, "(1 + late | subject)"), (frame[frame.day % 5 == 0], "(1 | subject)")):
        result = fit(rows, "y ~ late")
        model = mixed_model(result.fit, result.influence.pearson, table(rows)["subject"])
        assert model.formula == f"y ~ late + {term}"


def test_few_events_are_counted_in_the_rarer_outcome_and_in_trials():
    frame = survey().assign(rare=np.arange(120) % 15 == 0)
    assert (
        "8 events for 3 parameters"
        in notice(fit(frame, "rare ~ x + g", family="binomial"), "few-events").message
    )
    assert "8 non-events" in notice(fit(frame, "1 - rare ~ x + g", family="binomial"), "few-events").message
    assert "few-events" not in codes(fit(frame[:6], "hits ~ x", family="binomial", trials="m"))


def test_a_collinear_term_is_offered_for_removal_only_if_the_data_do_not_need_it():
    frame, noise = survey(), np.random.default_rng(0).normal(size=120)
    frame["twin"] = frame.x + 0.05 * noise
    assert "collinear" not in codes(remedied(frame, fit(frame, "y ~ x + twin + z"), "collinear"))
    needed = fit(frame.assign(y=frame.y + 2 * noise), "y ~ x + twin + z")
    assert all(remedy.model is None for remedy in notice(needed, "collinear").remedies)


def test_excess_zeros_are_noticed_and_every_remedy_fits():
    frame = survey(300)
    frame.loc[::3, "count"] = 0
    found = notice(fit(frame, "count ~ x + g", family="poisson"), "excess-zeros")
    fits = [engine.fit(table(frame), remedy.model).fit for remedy in found.remedies]
    assert [each.model.family for each in fits] == ["zero-inflated-negative-binomial", "binomial"]
    assert fits[1].sample.y.sum() == np.count_nonzero(frame["count"])


@pytest.mark.parametrize(
    ("others", "extra", "verdict"),
    [
        (range(20, 80, 5), [999, 999], "read"),
        (range(20, 80, 5), [-9999], "read"),
        (range(-5, 6), [-99, -99, 9999, 9999], "read"),
        (range(20, 80, 5), [999], "offered"),
        (range(100, 400, 25), [999, 999], "offered"),
        ([1, 2, 3, 4, 5] * 3, [99, 99], "offered"),
        (range(100, 900, 70), [999, 999], "kept"),
        (range(-900, 0, 70), [-999, -999], "kept"),
        ([9, 19, 49] * 4, [999, 999], "kept"),
    ],
)
def test_codes_are_read_as_missing_only_beyond_doubt(others, extra, verdict):
    text = "x,y\n" + "\n".join(f"{row},{value}" for row, value in enumerate([*extra, *others]))
    data = paste_dataset(text)
    offers = [paste_dataset(text, note.other_options).table for note in data.notes if note.serious]
    gaps = [each["y"].n_missing for each in (data.table, *offers)]
    assert gaps == {"read": [len(extra), 0], "offered": [0, len(extra)], "kept": [0]}[verdict]
    assert ("missing-code" in codes(engine.fit(data.table, engine.parse_model("y ~ x")))) == (
        verdict == "offered"
    )


def test_the_fit_without_a_row_is_that_of_the_other_rows():
    frame = survey(30)
    frame.loc[6, ["x", "y"]] = 12, -5
    remedy = notice(fit(frame, "y ~ x + z"), "influential").remedies[1]
    page = show(document(frame, "y ~ x + z", view=remedy.view).with_setting(*remedy.setting)).page
    expected = smf.ols("y ~ x + z", frame.drop(6)).fit()
    assert [row[3].value for row in page.blocks[-1].rows] == pytest.approx(list(expected.params))
    assert [row[4].value for row in page.blocks[-1].rows] == pytest.approx(list(expected.bse))


@pytest.mark.parametrize(
    ("text", "offered"), [("y ~ log(one)", True), ("y ~ log(half)", False), ("log(one) ~ y", False)]
)
def test_a_refusal_offers_to_exclude_only_a_few_rows_and_never_for_their_response(text, offered):
    with pytest.raises(Refusal) as refusal:
        fit({"one": range(10), "half": np.arange(10) % 2, "y": np.sin(range(10))}, text)
    assert any(remedy.exclude_rows is not None for remedy in refusal.value.remedies) == offered


def test_student_errors_are_not_offered_on_few_rows():
    for n, offered in ((11, False), (41, True)):
        y = np.sin(np.arange(n) * 2.0) + 30 * (np.arange(n) == n // 2)
        remedies = notice(
            fit({"y": y, "x": range(n), "z": np.cos(range(n))}, "y ~ x + z"), "outlier"
        ).remedies
        assert any(remedy.model for remedy in remedies) == offered
