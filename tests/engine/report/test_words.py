"""What the pages say is labelled for what it is, and agrees with the numbers beside it."""

import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import engine
from engine import requests
from engine.document.store import FitStore
from engine.inference import parameters
from engine.inference.profile import parameter_interval, profile_interval
from engine.inference.result import Result
from engine.inference.sigma import SIGMA, with_sigma
from engine.progress import Cancelled, Token
from engine.report.content import Figure, Points
from engine.wording import p_phrase
from tests.engine.helpers import block, document, fit
from tests.engine.report.test_pages import blocks, facts, layers, page, rows

FRAME = rows()


def work(text, frame=FRAME, **options):
    return document(frame, engine.parse_model(text, **options))


def test_provisional_limits_are_marked_and_final_ones_are_not():
    doc = replace(work("count ~ x", family="poisson"), view="summary")
    for thorough in (False, True):
        shown = requests.show(doc, thorough).page
        marks = [
            [cell.text.startswith("≈") for cell in block(shown, id).rows[-1]]
            for id in ("estimates", "ratios")
        ]
        assert marks == [[False] * 3 + [not thorough] * 4, [False] + [not thorough] * 2]


@pytest.mark.parametrize("still_pinned", [True, False])
def test_profiles_outlive_their_job_only_while_the_model_is_in_view(monkeypatch, still_pinned):
    doc, store, token, calls = work("count ~ x + z", family="poisson"), FitStore(), Token(), []
    store.pin(doc)

    def interval(*arguments):
        calls.append(arguments[1])
        token.cancelled = True
        if not still_pinned:
            store.interrupt()
        return parameter_interval(*arguments)

    monkeypatch.setattr(parameters, "parameter_interval", interval)
    with token.active(), pytest.raises(Cancelled):
        requests.show(doc, True, store)
    assert calls == ([0, 1, 2] if still_pinned else [0])
    assert bool(requests.show(replace(doc, view="summary"), False, store).page.pending) != still_pinned


def test_jobs_take_turns_to_extend_a_result():
    doc, store, order = work("y ~ x"), FitStore(), []
    store.result_for(doc, doc.analysis.model)
    second = threading.Thread(target=store.extend, args=(doc, lambda: order.append("second")))

    def first():
        second.start()
        second.join(0.05)
        order.append("first")

    store.extend(doc, first)
    second.join()
    assert order == ["first", "second"]


@pytest.mark.parametrize(
    ("text", "options"), [("y ~ x + z", {}), ("y ~ x", {"weights": "w"}), ("y ~ g*h", {})]
)
def test_no_plotted_leverage_lies_beyond_the_least_and_greatest(text, options):
    shown = page(work(text, **options), "leverage")
    drawn = np.concatenate([layer.y for layer in layers(shown, Points)])
    least, greatest = (each.cell.value for each in block(shown, "statistics").facts[:2])
    assert least <= drawn.min() and drawn.max() <= greatest


def test_an_uncentred_r2_is_named():
    doc = work("y ~ x - 1")
    assert {"Uncentred R²", "Adjusted uncentred R²"} <= set(named := facts(page(doc, "summary")))
    assert "R²" not in named and "R²" not in facts(page(doc))
    assert "about zero (an uncentred R²)" in block(page(doc), "reading").text


def test_a_slope_on_dates_has_its_unit_and_origin():
    doc = work("count ~ day*g", family="poisson")
    summary = page(doc, "summary")
    for id, interaction in (("estimates", "day:g[b] (per day)"), ("ratios", "g × day (per day)")):
        assert {"day (per day)", interaction} <= {row[0].text for row in block(summary, id).rows}
    assert "days from 1970-01-01, so the intercept" in block(summary, "estimates").caption
    assert "per day × day" in block(page(doc), "equation").text


@pytest.mark.parametrize(
    ("text", "options", "left"),
    [
        ("y ~ x", {}, "y"),
        ("log(size) ~ x", {}, "log(size)"),
        ("y ~ x", {"errors": "laplace"}, "median y"),
        ("count ~ x", {"family": "poisson"}, "log(mean count)"),
        ("count ~ x", {"family": "poisson", "link": "identity"}, "mean count"),
        ("size ~ x", {"family": "gamma", "link": "inverse"}, "1/(mean size)"),
        ("answer ~ x", {"family": "binomial"}, "logit(P(answer = yes))"),
        ("hits ~ x", {"family": "binomial", "trials": "m"}, "logit(mean (hits / m))"),
    ],
)
def test_an_equation_says_what_is_modelled(text, options, left):
    assert block(page(work(text, **options)), "equation").text.startswith(f"{left} = ")


def test_every_view_has_each_serious_notice_once():
    doc = work("clumped ~ x", family="poisson")
    for view in requests.show(doc).views:
        for thorough in (False, True):
            notices = requests.show(replace(doc, view=view), thorough).page.notices
            assert [notice.code for notice in notices].count("overdispersion") == 1, view


def test_the_reading_leads_with_the_strongest_and_names_the_rest():
    random = np.random.default_rng(2)
    frame = pd.DataFrame(random.normal(size=(200, 5)), columns=list("abcde"))
    frame["y"] = frame @ [0, 0.5, 1, 2, 4] + random.normal(size=200)
    text = block(page(work("y ~ a + b + c + d + e", frame)), "reading").text
    assert text.index("more of e") < text.index("more of d") < text.index("more of c")
    assert "Not described here, with larger p-values: b and a." in text


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("clumped ~ g", {"family": "negative-binomial"}),
        ("count ~ g", {"family": "poisson", "intervals": "wald"}),
        ("size ~ g", {"family": "gamma"}),
        ("y ~ g", {"errors": "laplace"}),
        ("y ~ g", {"method": "ml"}),
    ],
)
def test_the_reading_of_a_category_is_that_of_dropping_it(text, options):
    doc = work(text, FRAME[:18], **options)
    p = block(page(doc, "compare.drop-one"), "tests").rows[0][-1].value
    assert p_phrase(p) in block(page(doc), "reading").text


def test_the_reading_of_one_coefficient_is_that_of_the_table():
    shown = page(work("clumped ~ x*z", FRAME[:15], family="negative-binomial"))
    assert p_phrase(block(shown, "estimates").rows[-1][-1].value) in block(shown, "reading").text


@pytest.mark.parametrize("n", [5, 12, 70])
def test_the_profile_of_sigma_covers_as_it_should(n):
    result = Result(with_sigma(fit(FRAME[:n], "y ~ x").fit))
    limits = np.array(profile_interval(result.fit, 2, result.uncertainty.cutoff(2)))
    above = stats.chi2.cdf(smf.ols("y ~ x", FRAME[:n]).fit().ssr / limits**2, n - 2)
    assert above[0] - above[1] == pytest.approx(0.95, abs=0.003)


def test_the_region_of_sigma_and_a_slope_is_a_contour_of_the_likelihood():
    frame = FRAME[:12]
    shown = page(work("y ~ x", frame, method="ml"), "summary.likelihood", profiled=SIGMA, partner="x")
    region = blocks(shown, Figure)[1].layers[1]
    residuals = frame.y.values - region.y[:, None] * frame.x.values
    heights = stats.norm.logpdf(residuals, residuals.mean(axis=1)[:, None], region.x[:, None]).sum(axis=1)
    assert_allclose(2 * (smf.ols("y ~ x", frame).fit().llf - heights), stats.chi2.ppf(0.95, 2), rtol=1e-3)


@pytest.mark.parametrize(("ours", "theirs"), [("model", "nonrobust"), ("hc3", "HC3")])
def test_least_squares_shows_its_covariance(ours, theirs):
    grid = block(page(work("y ~ x + z", covariance=ours), "summary"), "covariance")
    expected = smf.ols("y ~ x + z", FRAME).fit(cov_type=theirs).cov_params()
    assert_allclose([[cell.value for cell in row[1:]] for row in grid.rows], expected)
