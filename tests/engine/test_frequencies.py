"""What frequency weights do beyond the numbers, which test_conformance.py compares for every kind."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import engine
from engine import requests
from engine.problems import Refusal
from engine.report.content import Figure, Points
from tests.engine.helpers import document, survey, table

FRAME = survey(30).assign(times=np.arange(30) % 4)
VOTES = pd.DataFrame({"town": list("aabbcc"), "yes": [0, 1] * 3, "Freq": [30, 12, 25, 25, 8, 41]})


@pytest.mark.parametrize(
    ("formula", "options"), [("y ~ x + g", {}), ("size = a*x^b", {}), ("size", {"distribution": "gamma"})]
)
def test_every_plot_has_one_point_for_a_row(formula, options):
    work = document(
        FRAME, engine.parse_model(formula, frequencies="times", **options), excluded=np.array([3])
    )
    first, n_checked = requests.show(work), 0
    assert first.rows_summary == "21 rows used for 40 observations, 1 excluded, 8 of zero weight"
    for view in first.views:
        figures = [b for b in requests.show(replace(work, view=view)).page.blocks if isinstance(b, Figure)]
        for layer in (layer for figure in figures for layer in figure.layers):
            if isinstance(layer, Points) and layer.rows is not None:
                assert len(set(layer.rows)) == len(layer.rows)
                if view != "leverage.influence":
                    assert_allclose(layer.sizes, FRAME.times[layer.rows] / 3)
                n_checked += 1
    assert n_checked


def test_the_exported_data_keep_the_rows_of_the_table():
    exported = requests.data_with_fit(document(FRAME, engine.parse_model("y ~ x", frequencies="times")))
    assert_allclose(exported["times"].values, FRAME.times)
    assert np.nansum(exported["Leverage"].values * FRAME.times) == pytest.approx(2)


@pytest.mark.parametrize(
    ("value", "reason"), [(2.5, "not whole in row 1"), (-1, "negative"), (1e300, "limit")]
)
def test_a_frequency_that_counts_nothing_is_refused(value, reason):
    frame = VOTES.assign(Freq=[value, *VOTES.Freq[1:]])
    with pytest.raises(Refusal, match=reason):
        engine.fit(table(frame), engine.parse_model("yes ~ town", frequencies="Freq"))


def test_a_census_is_refused_with_the_weights_that_give_its_estimates():
    model, census = (
        engine.parse_model("yes ~ town", family="binomial", frequencies="Freq"),
        VOTES.Freq * 10**8,
    )
    with pytest.raises(Refusal, match="20,000,000") as raised:
        engine.fit(table(VOTES.assign(Freq=census)), model)
    large = engine.fit(table(VOTES.assign(Freq=census)), raised.value.remedies[0].model).estimates
    small = engine.fit(table(VOTES), model).estimates
    assert_allclose([large.estimate, large.se * 1e4], [small.estimate, small.se], rtol=1e-6)


def offered(frame, formula, **options):
    notices = engine.fit(table(frame), engine.parse_model(formula, **options)).notices
    return [
        (r.model.frequencies, r.model.weights) for n in notices if n.code == "frequencies" for r in n.remedies
    ]


def test_counts_are_offered_as_frequencies_only_where_they_are_evident():
    assert offered(VOTES, "yes ~ town", family="binomial") == [("Freq", None)]
    assert offered(VOTES, "yes ~ town", family="binomial", weights="Freq") == [("Freq", None)]
    assert not offered(VOTES, "Freq ~ town + yes", family="poisson")
    shares = pd.DataFrame({"dose": [1, 2, 3, 4], "dead": [0.1, 0.2, 0.5, 0.9], "n": [10, 20, 10, 10]})
    assert not offered(shares, "dead ~ dose") and not offered(
        shares, "dead ~ dose", family="binomial", weights="n"
    )
