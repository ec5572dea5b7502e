import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit

from engine.document import Analysis, Document
from engine.document.edits import revise
from engine.inference.comparison import compare_alike
from engine.models.curves.editing import with_curve
from engine.models.curves.fitting import fit_curve
from engine.models.curves.library_enzymes import COMPETITIVE, INHIBITIONS, MIXED, TWO_COLUMN_CURVES
from engine.models.curves.report.inhibition import inhibition_page
from engine.models.curves.second_column import second_column
from engine.models.curves.spec import CurveModel
from engine.problems import Refusal
from engine.report.scene import Scene
from engine.table.dataset import Dataset
from tests.engine.curves.data import errors, fitted, noisy, table_of
from tests.engine.helpers import codes

by_title = {"ids": lambda curve: curve.title}


def experiment(curve, sigma=0.1, seed=0):
    x, z = (each.ravel() for each in np.meshgrid(np.r_[0, curve.grid(15)], curve.second.examples))
    return {"x": x, "z": z, "y": noisy(curve.example(x, z), sigma, seed)}


def model_of(curve):
    return with_curve(CurveModel(formula="y = a"), curve, "x", ("x", "z", "y"), "z")


def page_of(columns, curve=MIXED):
    data = Dataset.from_table("rates", table_of(**columns))
    return inhibition_page(Scene(Document(data, (Analysis("Model", model_of(curve)),)), thorough=True))


@pytest.mark.parametrize("curve", TWO_COLUMN_CURVES, **by_title)
def test_parameters_are_recovered_without_starts_in_any_units(curve):
    columns = experiment(curve, 0.03)
    plain = fit_curve(table_of(**columns), model_of(curve))
    assert (plain.match.curve, plain.match.x, plain.match.second) == (curve, "x", "z")
    truth = {role.name: role.example for role in curve.roles}
    assert np.all(
        np.abs(plain.estimates.values - [*map(truth.get, plain.estimates.names)]) < 4 * errors(plain)
    )
    units = {"x": 1e-6, "z": 1 if curve.second.indicator else 1e-9, "y": 1e4}
    scaled = fit_curve(table_of(**{name: columns[name] * units[name] for name in units}), model_of(curve))
    np.testing.assert_allclose(scaled.mean.fitted / 1e4, plain.mean.fitted, atol=1e-5)
    assert not codes(scaled) & {"not-converged", "not-identifiable"}


def test_morrison_solves_the_binding_equilibrium():
    curve = next(each for each in TWO_COLUMN_CURVES if "Et" in each.names)
    vmax, km, total, ki = (role.example for role in curve.roles)
    s, inhibitor = np.array([0.5, 2, 8]), np.array([1.0, 2, 5])
    active = total * curve.example(s, inhibitor) / (vmax * s / (km + s))
    bound = total - active
    assert active * (inhibitor - bound) / bound == pytest.approx(ki * (1 + s / km))


@pytest.mark.parametrize("curve", INHIBITIONS, **by_title)
def test_the_true_kind_is_named(curve):
    page = page_of(experiment(curve, seed=1), COMPETITIVE)
    assert page.blocks[0].text.startswith(f"{curve.title}, Ki = ")
    offers = [each.remedies[0].model for each in page.notices if each.code == "other-inhibition"]
    assert offers == [model_of(curve)] * (curve is not COMPETITIVE)


def test_an_inert_compound_is_given_no_kind():
    columns = experiment(COMPETITIVE)
    columns["y"] = noisy(COMPETITIVE.example(columns["x"]), 0.1, 1)
    assert page_of(columns).blocks[0].text == "No clear inhibition"


def test_one_concentration_of_inhibitor_cannot_tell_the_kinds_apart():
    columns = experiment(COMPETITIVE)
    with pytest.raises(Refusal, match="several concentrations"):
        page_of({name: values[columns["z"] == 3] for name, values in columns.items()})


def test_an_infinite_constant_is_tested_on_its_boundary():
    columns = experiment(COMPETITIVE)
    x, z = columns["x"], columns["z"]
    y = columns["y"] = noisy(9 * x / (1.5 * (1 + z / 2) + x * (1 + z / 60)), 0.1)

    def rss(function, start):
        return np.sum((y - function(x, *curve_fit(function, x, y, start)[0])) ** 2)

    simple = rss(lambda x, v, k, c: v * x / (k * (1 + c * z) + x), [9, 1, 1])
    general = rss(lambda x, v, k, c, u: v * x / (k * (1 + c * z) + x * (1 + u * z)), [9, 1, 1, 0])
    two_sided = stats.f.sf((simple - general) / general * (len(y) - 4), 1, len(y) - 4)
    table = table_of(**columns)
    competitive, mixed = (fit_curve(table, model_of(curve)) for curve in (COMPETITIVE, MIXED))
    assert compare_alike(mixed, competitive).test.p_calibrated == pytest.approx(two_sided / 2, rel=1e-4)
    assert page_of(columns).blocks[2].rows[0][-1].value == pytest.approx(two_sided / 2, rel=1e-4)
    unbounded = fitted(table, mixed.model.formula)
    assert compare_alike(unbounded, competitive).test.p_calibrated == pytest.approx(two_sided, rel=1e-4)


def test_labels_become_the_second_column():
    x, y = np.arange(4.0), np.array([1.0, 1, 5, 6])
    for curve, labels, expected in (
        (COMPETITIVE, ["0 uM", "500 nM", "2 uM", "3 uM"], [0, 0.5, 2, 3]),
        (TWO_COLUMN_CURVES[-1], ["NSB", "NSB", 'All "hot"', 'All "hot"'], [0, 0, 1, 1]),
    ):
        table = table_of(x=x, replicate=[1, 2, 1, 2], label=labels, y=y)
        found = second_column(table, curve, "x", "y", None)
        document = Document(Dataset.from_table("t", table), (Analysis("M", CurveModel(formula="y = a*x")),))
        assert list(revise(document, *found.steps).table[found.name].values) == expected
    with pytest.raises(Refusal, match="concentration of inhibitor"):
        second_column(table_of(x=x, y=y), COMPETITIVE, "x", "y", None)
