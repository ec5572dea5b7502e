"""The plain-language reading, and the predictions, against statsmodels and closed forms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.diagnostic import linear_reset

from engine import requests
from engine.inference.diagnostics import bend_p
from engine.report.prose.reading import reading
from engine.wording import number, p_phrase
from tests.engine.helpers import document, fit, survey, table

FRAME = survey()


def read(text, frame=FRAME, **options):
    result = fit(frame, text, **options)
    return reading(result, result.estimates)


@pytest.mark.parametrize(
    ("text", "term", "claim"),
    [
        ("y ~ g + x", "g", "is evidence that y varies with g"),
        ("w ~ h + x", "h", "no clear evidence that w varies with h"),
        ("y ~ x*g", "x:g", "the effect of x depends on g"),
    ],
)
def test_a_term_of_several_coefficients_is_read_as_a_whole(text, term, claim):
    p = anova_lm(smf.ols(text, FRAME).fit(), typ=2).loc[term, "PR(>F)"]
    assert f"{claim} (F test, {p_phrase(p)})" in read(text)


def test_a_logarithm_is_read_as_a_doubling():
    low, high = smf.ols("y ~ np.log10(x)", FRAME).fit().predict(pd.DataFrame({"x": [1, 2]}))
    assert f"doubling of x, the mean of y changes by {number(high - low, 3)}" in read("y ~ log10(x)")


def test_an_exposure_makes_a_rate_and_is_not_read_as_a_slope():
    text = read("count ~ w + x", family="poisson", offset="log(w)")
    assert "more of x, the rate of count is multiplied" in text
    assert "more of w" not in text


def test_a_library_curve_is_read_by_the_meaning_of_its_parameters():
    x = np.linspace(1, 20, 12)
    frame = {"x": x, "y": 10 * x / (3 + x) + np.resize([0.02, -0.02], 12)}
    assert read("y = V*x/(K + x)", frame).startswith("V (greatest rate) is 9.99")
    assert "they bend" in read("y ~ x", frame)


def test_the_bend_is_ramseys_test():
    result = fit(FRAME, "y ~ x + z")
    theirs = linear_reset(smf.ols("y ~ x + z", FRAME).fit(), power=2, use_f=True)
    assert bend_p(result.fit, result.influence) == pytest.approx(theirs.pvalue)


def test_an_unseen_level_costs_only_its_own_row():
    work = document(FRAME, "y ~ g").with_analysis(new_rows=table(g=["b", "new"]))
    predicted = requests.predictions(work).columns[1].values
    np.testing.assert_allclose(predicted, [FRAME.y[FRAME.g == "b"].mean(), np.nan])
    assert "“new”" in requests.show(replace(work, view="predict")).page.notices[0].message
