"""A category of many levels is eliminated by its diagonal, which must change no result."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.stats.diagnostic import het_breuschpagan

from engine.inference.diagnostics import inflation_factors
from engine.inference.statistics import explained
from engine.inference.term_tests import anova
from engine.models.design import basis
from engine.numerics import cholesky, dense
from tests.engine.helpers import fit

N, LEVELS = 1200, 130


@pytest.fixture(autouse=True)
def small_counts_as_large(monkeypatch):
    monkeypatch.setattr(dense, "LARGE", 100)
    monkeypatch.setattr(dense, "MOST_MULTIPLICATIONS", 1)
    monkeypatch.setattr("engine.inference.diagnostics.LARGE", 100)
    monkeypatch.setattr("engine.inference.wald.LARGE", 100)
    monkeypatch.setattr("engine.inference.term_tests.MOST_HELD", 100)
    monkeypatch.setattr("engine.numerics.blocks.BLOCK_CELLS", 1)  # so that there are two blocks


@pytest.fixture
def frame():
    rng = np.random.default_rng(1)
    level, x = rng.permutation(np.arange(N) % LEVELS), rng.normal(size=N)
    mean = rng.normal(0, 0.3, LEVELS)[level] + 0.3 * x
    columns = {
        "g": [f"g{code:03}" for code in level],
        "h": rng.choice(list("abcdefg"), N),
        "x": 20 + x + np.sin(level),
        "z": np.where(level < 90, np.cos(level), 1.0),  # constant within a level
        "w": rng.uniform(0.5, 2, N),
    }
    return pd.DataFrame(columns).assign(y=mean + rng.normal(size=N), n=rng.poisson(np.exp(1.5 + mean)))


def assert_same(result, expected):
    names = [name.replace("[T.", "[") for name in expected.params.index]
    found = result.parameters().set_index("name").loc[names]
    assert_allclose([found.estimate, found.se], [expected.params, expected.bse], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("terms", ["g + x", "x + g + h", "h + g*x", "0 + g", "0 + g + x"])
def test_least_squares(frame, terms):
    result, expected = fit(frame, f"y ~ {terms}"), smf.ols(f"y ~ {terms}", frame).fit()
    assert np.count_nonzero(result.fit.estimates.root) < 20 * result.fit.estimates.rank
    if terms != "h + g*x":  # whose names differ in order
        assert_same(result, expected)
    assert_allclose(result.influence.fitted, expected.fittedvalues, atol=1e-8)
    assert_allclose(result.influence.leverage, expected.get_influence().hat_matrix_diag, rtol=1e-7)
    assert result.diagnostics.condition_number == pytest.approx(expected.condition_number, rel=1e-6)


def test_weights_and_robust_errors(frame):
    expected = smf.wls("y ~ g + x", frame, weights=frame.w).fit(cov_type="HC3")
    result = fit(frame, "y ~ g + x", weights="w", covariance="hc3")
    assert_same(result, expected)
    assert explained(result.fit, result.uncertainty).f == pytest.approx(expected.fvalue)


def test_tests_and_inflation_of_the_terms(frame):
    result, expected = fit(frame, "y ~ g + x + w"), smf.ols("y ~ g + x + w", frame).fit()
    assert_allclose([test.f for test in anova(result.fit).values()], sm.stats.anova_lm(expected, typ=2).F[:3])
    design = expected.model.exog
    assert result.diagnostics.breusch_pagan == pytest.approx(het_breuschpagan(expected.resid, design)[0])
    correlations = np.corrcoef(design[:, 1:].T)

    def size(columns):
        return np.linalg.det(correlations[np.ix_(columns, columns)])

    every = np.arange(LEVELS + 1)
    terms = every[:-2], every[-2:-1], every[-1:]
    factors = [size(own) * size(np.delete(every, own)) / size(every) for own in terms]
    assert_allclose(list(inflation_factors(result.fit).values()), factors)


def test_poisson(frame):
    expected = smf.glm("n ~ g + h + x", frame, family=sm.families.Poisson()).fit(tol=1e-13)
    assert_same(fit(frame, "n ~ g + h + x", family="poisson", intervals="wald"), expected)


def test_a_level_with_no_counts_is_separated(frame):
    result = fit(
        frame.assign(n=frame.n * (frame.g != "g050")), "n ~ g + x", family="poisson", intervals="wald"
    )
    assert result.fit.separated and list(result.fit.estimates.remarks) == [50]
    assert_same(result, smf.poisson("n ~ g + x", frame[frame.g != "g050"]).fit(disp=0))


@pytest.mark.parametrize(("terms", "aliased"), [("g + z + x", "z"), ("z + g + x", "g[g089]")])
def test_the_later_column_is_the_aliased_one(frame, terms, aliased):
    result = fit(frame, f"y ~ {terms}")
    assert [result.estimates.name[index] for index in result.fit.design.aliased] == [aliased]
    assert_allclose(result.influence.fitted, smf.ols("y ~ g + x", frame).fit().fittedvalues, atol=1e-9)


def test_a_reference_level_of_little_weight(frame):
    frame = frame.assign(w=np.where(frame.g == "g000", 1e-4, frame.w))
    result = fit(frame, "y ~ g + x", weights="w")
    assert len(result.fit.design.conditioned.basis.mixtures)
    assert_same(result, smf.wls("y ~ g + x", frame, weights=frame.w).fit())


def test_weak_levels_get_the_recipes_that_any_column_would(frame, monkeypatch):
    design = np.column_stack([np.ones(N), frame.z, pd.get_dummies(frame.g).iloc[:, 1:], frame.x, frame.z])
    gram = design.astype(float).T @ design.astype(float)
    root, recipes = basis._inverse_factor(gram, 1e5)
    monkeypatch.setattr(cholesky, "FEWEST_ELIMINATED", 1000)
    plain_root, plain_recipes = basis._inverse_factor(gram, 1e5)
    assert list(recipes) == list(plain_recipes) == [90, LEVELS + 2]
    assert_allclose([*root, *recipes.values()], [*plain_root, *plain_recipes.values()], atol=1e-8)
