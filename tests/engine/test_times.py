"""The status of a time to an event, and the risk sets."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import engine
from engine.formula.spelling import display
from engine.models.outcomes.risk_sets import RiskSets
from engine.models.outcomes.times import read_status
from engine.problems import Refusal
from engine.table.table import Column

MODEL = engine.parse_model("time ~ x", family="binomial")


def column(name, values):
    if isinstance(values[0], str):
        return Column.of_codes(name, np.arange(len(values)), values)
    return Column.of_numbers(name, values)


@pytest.mark.parametrize(
    ("values", "event", "expected"),
    [
        ([0, 1], None, "1"),
        ([1, 2], None, "2"),
        ([1, 1], None, "1"),
        ([0, 1, 2], "2", "2"),
        (["Dead", "alive"], None, '"Dead"'),
        (["censored", "burst"], None, '"burst"'),
        (["TRUE", "FALSE"], None, '"TRUE"'),
        (["a", "b"], "a", '"a"'),
    ],
)
def test_the_event_is_read_as_r_does_or_from_the_labels(values, event, expected):
    assert display(read_status(MODEL, column("s", values), event)) == f"s == {expected}"


@pytest.mark.parametrize(
    ("name", "values", "event"),
    [("s", [0, 1, 2], None), ("s", ["a", "b"], None), ("censored", [0, 1], None), ("s", [0, 1], "dead")],
)
def test_a_doubtful_status_is_refused_with_each_value_on_offer(name, values, event):
    with pytest.raises(Refusal) as caught:
        read_status(MODEL, column(name, values), event)
    assert [each.model.event for each in caught.value.remedies] == [str(value) for value in values]


def test_risk_sets_hold_the_rows_of_a_stratum_that_lasted_as_long():
    random = np.random.default_rng(0)
    times, strata, values = random.integers(0, 6, 60), random.choice([0, 1, 3, 4], 60), random.random(60)
    events = random.random(60) < 0.6
    sets = RiskSets.of(times * 0.1 + values - values, events, strata)  # with rounding errors
    at_risk = (strata == sets.strata[:, None]) & (times >= np.rint(10 * sets.times)[:, None])
    failing = at_risk & events & (times == np.rint(10 * sets.times)[:, None])
    assert sets.n_events.sum() == events.sum()
    assert_allclose([sets.n_at_risk, sets.n_events], [at_risk.sum(axis=1), failing.sum(axis=1)])
    assert_allclose(sets.accumulate(values[sets.order])[sets.ends], at_risk @ values)
