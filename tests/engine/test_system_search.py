"""Systems are fitted with no start values."""

import numpy as np
import pytest

from engine.models.curves.spec import CurveModel
from engine.models.fitting import fit_model
from engine.models.parameters import ParameterSetting
from engine.table.table import Column, Table
from tests.benchmarks.system_trials import Trial

TIMES = np.linspace(0, 24, 30)
ORAL = "dG/dt = -ka*G; dA/dt = ka*G - k*A; A(0) = 0; y = A/V"


def oral(t, ka=1.2, k=0.2):
    return np.where(t > 0, 5 * ka / (ka - k) * (np.exp(-k * t) - np.exp(-ka * t)), 0)


def fitted(formula, y, columns=None, **options):
    noisy = np.random.default_rng(1).normal(y, 0.005 * y.std())
    named = {"t": TIMES, **(columns or {}), "y": noisy}
    table = Table.of(Column.of_numbers(name, values) for name, values in named.items())
    return fit_model(table, CurveModel(formula=formula, **options))


@pytest.mark.parametrize(
    "name",
    [
        "any order",
        "oral doses",
        "SEIR",
        "prey alone",
        "damped oscillator",
        "enzyme (stiff)",
        "viral dynamics",
    ],
)
def test_the_search_does_as_well_as_scipy_from_the_truth(name):
    trial = Trial(name, 0)
    found = fit_model(trial.table, trial.model()).estimates
    assert trial.is_optimum(dict(zip(found.names, found.values.tolist(), strict=True)))


@pytest.mark.parametrize(("time", "amount"), [(1, 1), (1e-9, 1e12), (1e7, 1e-15)])
def test_the_first_of_two_rates_in_series_is_the_faster_in_any_units(time, amount):
    fit = fitted(f"{ORAL}; G(0) = 100", oral(TIMES) * amount, {"t": TIMES * time})
    np.testing.assert_allclose(fit.estimates.values, [1.2 / time, 0.2 / time, 20 / amount], rtol=0.03)


def test_one_start_chooses_between_equal_fits():
    fit = fitted(f"{ORAL}; G(0) = 100", oral(TIMES), parameters=(ParameterSetting("ka", start=0.15),))
    np.testing.assert_allclose(fit.estimates.values, [0.2, 1.2, 20 / 6], rtol=0.03)


def test_bounds_and_fixed_values_hold():
    settings = ParameterSetting("ka", lower=0.5, upper=1.0), ParameterSetting("V", start=20, fixed=True)
    ka, k, volume = fitted(f"{ORAL}; G(0) = 100", oral(TIMES), parameters=settings).estimates.values
    assert (ka, volume) == (1.0, 20) and k == pytest.approx(0.2, rel=0.1)


def test_starts_that_lead_to_a_false_minimum_are_overruled():
    formula = "dX/dt = U; dU/dt = -k*X; X(0) = 1; U(0) = 0; y = X"
    fit = fitted(formula, np.cos(1.5 * TIMES), parameters=(ParameterSetting("k", start=0.3),))
    assert fit.estimates.values == pytest.approx([2.25], rel=0.01)
    assert fit.start.overruled is not None


def test_the_time_of_a_dose_is_found():
    fit = fitted(f"{ORAL}; G(0) = 0; G(lag) += 100", oral(TIMES - 2.3))
    np.testing.assert_allclose(fit.estimates.values, [1.2, 0.2, 20, 2.3], rtol=0.03)


def test_the_time_of_the_initial_values_is_found_far_from_zero():
    formula = "dN/dt = r*N*(1 - N/K); N(t0) = 1; y = N"
    fit = fitted(formula, 100 / (1 + 99 * np.exp(-0.4 * (TIMES + 2))), {"t": TIMES + 1900})
    assert fit.estimates.values - [0, 0, 1900] == pytest.approx([0.4, 100, -2], rel=0.05)


def test_groups_find_their_own_frequencies():
    frequencies = np.array([0.5, 1.1, 1.9])
    fit = fitted(
        "dX/dt = U; dU/dt = -k*X; X(0) = X0; U(0) = 0; y = X",
        np.cos(np.outer(frequencies, TIMES)).ravel(),
        {"t": np.tile(TIMES, 3), "run": np.repeat([1.0, 2, 3], len(TIMES))},
        group="run",
        parameters=(ParameterSetting("X0", shared=True),),
    )
    np.testing.assert_allclose(fit.estimates.values, [*frequencies**2, 1], rtol=0.01)


def test_many_states_that_all_depend_on_each_other():
    states = [f"N{index}" for index in range(12)]
    rates = [f"d{each}/dt = r*{each}*(1 - ({' + '.join(states)})/K); {each}(0) = 1" for each in states]
    fit = fitted("; ".join([*rates, "y = N0"]), 100 / (1 + 99 * np.exp(-0.4 * TIMES)))
    np.testing.assert_allclose(fit.estimates.values, [0.4, 1200], rtol=0.01)
