"""A status column beside a column of times is noticed, and nothing else is."""

import numpy as np
import pytest

import engine
from engine.document.first_model import first_model
from engine.table.status import timed_statuses
from tests.engine.helpers import codes, fit, table

RANDOM = np.random.default_rng(0)
TIMES, SEEN, ARM = RANDOM.exponential(20, 60).round(1), RANDOM.random(60) < 0.7, np.tile(["a", "b"], 30)
FLAGS = SEEN.astype(int)


@pytest.mark.parametrize(
    ("time", "status", "values", "event"),
    [
        ("time", "status", FLAGS + 1, "2"),
        ("futime", "death", FLAGS, "1"),
        ("Follow-up (months)", "Vital status", np.where(SEEN, "Dead", "Alive"), "Dead"),
        ("weeks", "censored", 1 - FLAGS, "0"),
        ("time to healing", "Censored", np.where(SEEN, "no", "yes"), "no"),
        ("PFS", "PFS_event", FLAGS, "1"),
        ("rfstime", "status", FLAGS, "1"),
        ("osmonths", "osstatus", FLAGS, "1"),
        ("stop", "event", FLAGS, "1"),
    ],
)
def test_the_first_model_is_of_survival(time, status, values, event):
    model = first_model(table(**{"age": RANDOM.normal(60, 9, 60), time: TIMES, status: values, "arm": ARM}))
    assert (model.family, model.status, model.event) == ("cox", status, event)
    assert time in model.formula and model.formula.endswith("~ arm")


@pytest.mark.parametrize(
    "columns",
    [
        {"reaction time": TIMES, "status": FLAGS},
        {"time": TIMES, "marital status": FLAGS},
        {"years of school": TIMES, "died": FLAGS},
        {"hours": TIMES, "failed": FLAGS},
        {"duration": TIMES, "status": np.where(SEEN, "passed", "failed")},
        {"time": TIMES, "status": np.where(SEEN, 200, 404)},
        {"time": np.arange(60) / 2, "event": FLAGS},
        {"time": np.repeat([1, 2, 4, 8, 24, 48], 10), "dead": FLAGS},
        {"time": 1.7e9 + TIMES, "event": FLAGS},
        {"day": TIMES.round(), "event": FLAGS},
        {"start": TIMES / 2, "stop": TIMES, "event": FLAGS},
        {"bedtime": TIMES, "status": FLAGS},
    ],
    ids=", ".join,
)
def test_ordinary_tables_raise_no_alarm(columns):
    assert not timed_statuses(table(**columns))


def test_each_time_goes_with_the_status_of_its_name():
    rows = table(os_months=TIMES, pfs_months=TIMES / 2, os_event=FLAGS, pfs_event=FLAGS)
    assert timed_statuses(rows, "pfs_months")[0].status == "pfs_event"


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("log(time) ~ arm + status", {}),
        ("time ~ arm", {"family": "gamma"}),
        ("time ~ arm", {"family": "cox"}),
    ],
)
def test_a_model_that_ignores_the_status_is_offered_it(formula, options):
    notices = fit({"time": TIMES + 1, "status": FLAGS, "arm": ARM}, formula, **options).notices
    better = next(each for each in notices if each.code == "status").remedies[0].model
    assert (better.formula, better.family, better.status, better.event) == (
        "time ~ arm",
        "cox",
        "status",
        "1",
    )


def test_a_status_of_three_codes_is_noticed_but_not_guessed():
    columns = {"time": TIMES, "status": FLAGS * RANDOM.integers(1, 3, 60), "arm": ARM}
    assert "status" in codes(fit(columns, "time ~ arm"))
    assert getattr(first_model(table(**columns)), "status", None) is None


def test_another_response_gets_no_notice():
    assert "status" not in codes(fit({"time": TIMES, "status": FLAGS, "y": TIMES[::-1]}, "y ~ time"))


def test_a_distribution_is_offered_the_status_as_its_own():
    columns = {"time": TIMES + 1, "censored": 1 - FLAGS}
    (notice,) = fit(columns, "time", distribution="weibull").notices
    better = engine.fit(table(**columns), notice.remedies[0].model)
    assert (better.fit.sample.n_censored, codes(better)) == (np.sum(~SEEN), set())
