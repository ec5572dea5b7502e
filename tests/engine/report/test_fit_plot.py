"""What the figure of a fit draws, and that its caption says so."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import engine
from engine.report.content import Band, Boxes, Figure, Line, Points, Violins, Whiskers
from tests.engine.helpers import document, survey
from tests.engine.report.test_pages import blocks, page

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def figure(doc, view="fit", **settings):
    return blocks(page(doc, view, **settings), Figure)[0]


def drawn(shown, kind, name=None):
    return [each for each in shown.layers if isinstance(each, kind) and name in (None, each.id)]


def logistic(frame, formula):
    return document(frame, engine.parse_model(formula, family="binomial"))


@pytest.mark.parametrize(
    ("style", "words"), [("sd", "± SD"), ("sem", "± SEM"), ("ci", "with 95% confidence")]
)
def test_error_bars_are_what_the_caption_says(style, words):
    frame = survey()
    shown, groups = figure(document(frame, "y ~ g"), points=style), frame.groupby("g").y
    half = {"sd": groups.std(), "sem": groups.sem(), "ci": groups.sem() * stats.t.ppf(0.975, 39)}[style]
    (bars,) = drawn(shown, Whiskers)
    assert_allclose([bars.lower, bars.upper], [groups.mean() - half, groups.mean() + half])
    assert shown.caption.startswith(f"Points are means {words}") and shown.caption.endswith("(n = 40).")


def test_observed_proportions_have_wilson_intervals():
    frame = survey()
    (bars,) = drawn(figure(logistic(frame, "hit ~ g"), points="ci"), Whiskers)
    limits = [stats.binomtest(k, 40).proportion_ci(method="wilson") for k in frame.groupby("g").hit.sum()]
    assert_allclose(np.transpose([bars.lower, bars.upper]), limits)


def test_boxes_are_tukeys_and_violins_are_kernel_densities():
    values = np.array([1.0, 2, 3, 4, 5, 6, 7, 8, 30])
    doc = document({"g": ["a"] * 9 + ["b"] * 2, "y": [*values, 4, 4]}, "y ~ g")
    shown = figure(doc, points="box")
    (box,), (beyond,) = drawn(shown, Boxes), drawn(shown, Points, "rows")
    five = box.lower, box.first_quartile, box.median, box.third_quartile, box.upper
    assert [each[0] for each in five] == [1, 3, 5, 7, 8] and list(beyond.rows) == [8]
    shown = figure(doc, points="violin")
    (violin,), (alike,) = drawn(shown, Violins), drawn(shown, Points, "rows")
    density = stats.norm.pdf(violin.y[0][:, None], values, 0.9 * 4 / 1.34 * 9**-0.2).sum(axis=1)
    assert_allclose(violin.half_breadths[0] / violin.half_breadths.max(), density / density.max(), atol=0.02)
    assert list(alike.rows) == [9, 10]


def test_many_curves_have_no_bands_unless_asked_and_the_caption_follows():
    doc = document(survey(), "y ~ x + h")
    plain, banded = figure(doc), figure(doc, confidence_band=True)
    assert not drawn(plain, Band) and plain.caption == "Lines show the fitted mean."
    assert len(drawn(banded, Band)) == 7 and "95% confidence" in banded.caption
    median = figure(document(survey(), engine.parse_model("y ~ x", errors="laplace")))
    assert "fitted median" in median.caption and "mean" not in median.caption


@pytest.mark.parametrize("view", ["fit", "leverage"])
def test_a_series_keeps_its_colour_when_others_are_left_out(view):
    frame = survey()
    doc = document(frame, "y ~ x + h")
    fewer = replace(doc, row_filter='h != "p"').exclude(np.flatnonzero(frame.h == "r"))
    before, after = (
        {(layer.id, layer.series): layer.colour for layer in figure(each, view).layers if layer.series}
        for each in (doc, fewer)
    )
    assert len(after) == 10 and after.items() < before.items()


def test_numbers_that_interact_have_simple_slopes():
    frame = survey()
    lines, peer = drawn(figure(document(frame, "y ~ x*z")), Line), smf.ols("y ~ x*z", frame).fit()
    for line, sds in zip(lines, (-1, 0, 1), strict=True):
        at = pd.DataFrame({"x": line.x, "z": frame.z.mean() + sds * frame.z.std()})
        assert_allclose(line.y, peer.predict(at))
    assert len(drawn(figure(document(frame, "y ~ x + z")), Line)) == 1


def test_a_binary_predictor_has_two_levels_and_a_binary_outcome_two_heights():
    assert [text for _, text in figure(document(survey(), "y ~ hit")).x.ticks] == ["0", "1"]
    shown = figure(logistic(survey(), "hit ~ x + z"))
    assert set(drawn(shown, Points)[0].y) == {0, 1} and "as observed" in shown.caption


def test_separation_leaves_out_only_the_intervals_that_say_nothing():
    frame = survey()
    shown = figure(logistic(frame.assign(hit=1 * (frame.z > 11)), "hit ~ x + z"))
    assert not drawn(shown, Band) and shown.y.limits == (0, 1) and "separation" in shown.caption
    (bars,) = drawn(figure(logistic(frame.assign(hit=frame.hit * (frame.g != "c")), "hit ~ g")), Whiskers)
    assert list(np.isnan(bars.upper)) == [False, False, True]
