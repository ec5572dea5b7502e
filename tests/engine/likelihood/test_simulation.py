"""The calculator's answers, and simulated experiments."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import engine
from engine.models.distributions.library import DISTRIBUTIONS
from engine.progress import Cancelled, Token
from engine.report.scene import Scene
from engine.report.truth import true_values
from engine.simulation.approximation import approximate
from engine.simulation.calculator import QUESTIONS, Calculator
from engine.simulation.calculator_page import calculator_page
from engine.simulation.experiment import Experiment
from engine.simulation.repeats import repeat
from engine.simulation.simulator import Simulator
from engine.simulation.simulator_pages import repeats_page, sample_page
from engine.simulation.truths import NOISES, TRUE_MODELS
from tests.engine.helpers import document

by_title = pytest.mark.parametrize("truth", TRUE_MODELS, ids=lambda each: each.title)


def calculator(name, question="below", **texts):
    settings = {f"{name}.{key}": str(text) for key, text in texts.items()}
    return Calculator({"distribution": name, "question": question, **settings})


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (calculator("normal", "above", x=30), stats.norm.sf(30)),
        (calculator("t", "between", a=-1, b="1/2"), stats.t.cdf(0.5, 10) - stats.t.cdf(-1, 10)),
        (calculator("binomial", "above", x=12), stats.binom.sf(11, 30, 0.3)),
        (calculator("poisson", "between", a=3, b=3), stats.poisson.pmf(3, 4)),
        (calculator("poisson", "between", a=1.5, b=3.5), stats.poisson.pmf([2, 3], 4).sum()),
        (calculator("gamma", x=-1), 0),
    ],
)
def test_probabilities(asked, expected):
    assert asked.answer().probability == pytest.approx(expected, rel=1e-9, abs=0)


def test_quantiles():
    assert calculator("chi-squared", "quantile", df=1).answer().upper == pytest.approx(3.841459)
    assert calculator("normal", "middle").answer().lower == pytest.approx(-1.959964)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS, ids=lambda each: each.name)
def test_every_question_has_a_page_or_a_refusal_whatever_the_parameters(distribution):
    for question, _ in QUESTIONS:
        assert 0 < calculator(distribution.name, question).answer().probability <= 1
        assert calculator_page(calculator(distribution.name, question)).blocks
    for name in distribution.names:
        for text in ("1e-9", "0.05", "1e9", "1e300", "-1", "x", ""):
            asked = calculator(distribution.name, **{name: text})
            assert asked.groups()
            try:
                assert 0 <= asked.answer().probability <= 1 and calculator_page(asked).blocks
            except engine.Refusal as refusal:
                assert name in refusal.message or "compute" in refusal.message


def test_largest_errors_of_the_normal_approximations():
    x, k = np.linspace(0, 60, 60_001), np.arange(31)
    chi_squared = approximate(calculator("chi-squared").distribution, (10,))
    assert chi_squared.error == pytest.approx(
        np.abs(stats.chi2.cdf(x, 10) - stats.norm.cdf(x, 10, np.sqrt(20))).max(), rel=1e-4
    )
    binomial, normal = (
        approximate(calculator("binomial").distribution, (30, 0.3)),
        stats.norm(9, np.sqrt(6.3)),
    )
    gaps = [np.abs(stats.binom.cdf(k, 30, 0.3) - normal.cdf(k + shift)).max() for shift in (0.5, 0)]
    assert [binomial.error, binomial.uncorrected_error] == pytest.approx(gaps)


@pytest.mark.parametrize("name", ["gamma", "poisson"])
def test_samples_follow_their_seed_into_a_table_or_a_column(name):
    first, other = (Calculator({"distribution": name, "seed": seed, "n": "7"}) for seed in "12")
    values = first.new_table().table["sample"].values
    assert len(values) == 7 and not np.array_equal(values, other.sample())
    added = first.with_new_column(document({"sample": np.arange(7.0)}, "sample ~ 1")).table
    assert np.array_equal(added["sample_2"].values, values)


@by_title
def test_the_first_repeat_is_the_ordinary_fit_of_the_opened_sample(truth):
    experiment = Experiment(truth, 60, seed=4)
    scene, repeats = Scene(experiment.document()), repeat(experiment, 1, 10)
    estimates = scene.result.wald_estimates
    assert repeats.estimates[0] == pytest.approx(estimates.estimate[1], rel=1e-5)
    assert repeats.estimates[0] + repeats.critical * repeats.errors[0] == pytest.approx(
        estimates.upper[1], rel=1e-5
    )
    full = scene.fit.likelihood
    held = full.hold({1: repeats.truth}, scene.fit.estimates.values).deviance
    ratio = 60 * np.log(held / full.deviance) if experiment.family.normal else held - full.deviance
    assert repeats.ratios[0] == pytest.approx(ratio, abs=1e-4)
    assert true_values(scene) == pytest.approx([value for _, value in truth.parameters])


@by_title
def test_coverage_spread_and_ratios_are_as_theory_says(truth):
    repeats = repeat(Experiment(truth, 150), 1)
    assert repeats.covered.mean() == pytest.approx(0.95, abs=0.02) and not repeats.n_failed
    assert repeats.estimates.std() == pytest.approx(repeats.predicted_sd, rel=0.1)
    assert stats.kstest(repeats.ratios, stats.chi2(1).cdf).statistic < 0.06


@pytest.mark.parametrize("noise", NOISES, ids=lambda each: each.name)
def test_noise_has_the_standard_deviation_that_was_asked_for(noise):
    experiment = Experiment(replace(TRUE_MODELS[0], sigma=3), 200_000, noise=noise)
    errors = experiment.draw(experiment.generator(), 1) - experiment.mean
    assert (errors.mean(), errors.std()) == pytest.approx((0, 3), abs=0.15)


def test_separated_repeats_are_counted_and_left_out():
    page = repeats_page(Simulator({"truth": "logistic", "n": "8"}))
    assert "found no maximum" in page.notices[0].message


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"n": "2"}, "whole number from 3"),
        ({"line.x-to": "-1"}, "above 0"),
        ({"truth": "own", "equation": "a*log(x)"}, "undefined or too large at x = 0"),
        ({"truth": "own", "equation": "a +"}, "missing"),
        ({"truth": "own", "equation": "y = a*x"}, "without y"),
    ],
)
def test_refusals(settings, words):
    assert Simulator(settings).groups(True)
    with pytest.raises(engine.Refusal, match=words):
        sample_page(Simulator(settings))


def test_repeats_can_be_cancelled():
    with Token(cancelled=True).active(), pytest.raises(Cancelled):
        repeat(Experiment(TRUE_MODELS[0], 50), 0)
