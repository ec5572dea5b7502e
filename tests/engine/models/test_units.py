"""Values whose squares no double holds. test_conformance.py compares every kind with ordinary units."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import engine
from engine import requests
from engine.document.store import FitStore
from engine.inference.sigma import with_sigma
from engine.problems import Refusal
from engine.report.data import fit_data
from engine.report.scene import Scene
from tests.engine.helpers import document, survey, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FRAME = survey(30)


def data(frame, formula, **options):
    return fit_data(Scene(document(frame, engine.parse_model(formula, **options)), True), None, None, False)


def column(found, key):
    return [each[key] for each in found["parameters"]]


@pytest.mark.parametrize("power", [-1000, -530, 100, 530, 1000])
def test_a_linear_model_is_rescaled_exactly(power):
    unit = 2.0**power
    plain = data(FRAME, "y ~ poly(x, 2)")
    found = data(FRAME.assign(x=FRAME.x * unit, y=FRAME.y * unit), "y ~ poly(x, 2)")
    for key in ("estimate", "se", "upper"):
        assert_allclose(column(found, key), column(plain, key) * unit ** np.array([1, 0, -1]), rtol=1e-12)
    assert_allclose([found["sigma"] / unit, found["f"]], [plain["sigma"], plain["f"]], rtol=1e-12)
    lost = "out-of-range" in [warning["code"] for warning in found["warnings"]]
    assert lost == (power != 100)
    assert found["deviance"] == (None if lost else pytest.approx(plain["deviance"] * unit**2))


@pytest.mark.parametrize("unit", [1e-300, 1e300])
@pytest.mark.parametrize(
    ("formula", "options"),
    [("size ~ x", {"weights": "w"}), ("size ~ x", {"family": "gamma"}), ("size", {"distribution": "normal"})],
)
def test_every_view_is_built_with_no_overflow(formula, options, unit):
    rows = FRAME.assign(size=FRAME["size"] * unit, x=FRAME.x * unit)
    work, store = document(rows, engine.parse_model(formula, **options)), FitStore()
    work = work.with_analysis(new_rows=table(rows[:2]), unknowns=table(rows[:1].drop(columns="x")))
    for view in requests.show(work, store=store).views:
        assert requests.show(replace(work, view=view), True, store).page.blocks


def test_huge_weights_change_only_sigma_and_the_sums_of_squares():
    plain, found = (data(FRAME.assign(w=FRAME.w * each), "y ~ x", weights="w") for each in (1, 1e300))
    assert_allclose(column(found, "se"), column(plain, "se"))
    assert_allclose([found["sigma"] / 1e150, found["deviance"] / 1e300], [plain["sigma"], plain["deviance"]])


def test_sigma_is_profiled_in_the_units_of_the_response():
    fits = (engine.fit(table(FRAME.assign(y=FRAME.y * k)), engine.parse_model("y ~ x")) for k in (1, 1e200))
    plain, found = (with_sigma(result.fit).estimates for result in fits)
    assert_allclose([found.values / 1e200, found.errors / 1e200], [plain.values, plain.errors])


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_a_custom_scale_may_be_an_exponential(unit):
    density = "-log(2*pi)/2 - c - ((y - a - b*x)/exp(c))^2/2"
    c, a, b = column(data(FRAME.assign(y=FRAME.y * unit), density, log_density=True), "estimate")
    plain = data(FRAME, "y ~ x")
    assert_allclose(np.array([a, b, np.exp(c)]) / unit, [*column(plain, "estimate"), plain["sigma_ml"]], 1e-5)


def test_an_estimate_that_no_double_holds_is_refused():
    with pytest.raises(Refusal, match="would be about 1e400"):
        data(FRAME.assign(x=FRAME.x * 1e-200, y=FRAME.y * 1e200), "y ~ x")


def test_counts_in_other_units_lead_to_the_quasi_family():
    rows = table(FRAME.assign(count=FRAME["count"] * 1e-300))
    with pytest.raises(Refusal, match="for counts") as raised:
        engine.fit(rows, engine.parse_model("count ~ x", family="poisson"))
    slope = engine.fit(rows, raised.value.remedies[0].model).estimates.estimate[1]
    assert slope == pytest.approx(column(data(FRAME, "count ~ x", family="poisson"), "estimate")[1])
