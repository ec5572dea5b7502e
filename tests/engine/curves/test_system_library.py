"""The library's systems, the choice of their columns, and the picture of their states."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import odeint

from engine.document import Analysis, Document
from engine.formula.program import Program
from engine.formula.tree import Name
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems import choices
from engine.models.curves.systems.library import SYSTEMS, recognise_system
from engine.models.curves.systems.report.states import states_page
from engine.models.curves.systems.system import read_system
from engine.models.fitting import fit_model
from engine.report.prose.methods import methods_paragraph
from engine.report.scene import Scene
from engine.requests import show
from engine.table.dataset import Dataset
from tests.engine.curves.data import errors, noisy, table_of
from tests.engine.helpers import codes

BLANK = CurveModel(formula="y = a*x")
BY_TITLE = {each.title: each for each in SYSTEMS}


def true_states(chosen, times):
    system, values = chosen.system, {role.name: role.example for role in chosen.roles}
    rates = Program(system.rates)
    start = Program(system.initial)(values)
    path = odeint(lambda y, _: rates(values | dict(zip(system.states, y, strict=True))), start, times)
    return dict(zip(system.states, path.T, strict=True))


@pytest.mark.parametrize("chosen", SYSTEMS, ids=lambda each: each.title)
def test_a_system_is_sketched_recognised_and_recovered(chosen):
    times = np.linspace(0, 10, 96)
    states = true_states(chosen, times)
    sketched = states[chosen.states[0][0]]
    np.testing.assert_allclose(chosen.sketch(), sketched, atol=0.05 * np.ptp(sketched))
    columns = {name: noisy(y[::5], 0.005 * np.ptp(y), seed) for seed, (name, y) in enumerate(states.items())}
    first = 1990 * chosen.from_first_row
    table = table_of(**columns, **{"Time (h)": first + times[::5], chosen.names[0]: times[::5]})
    model = choices.with_system(BLANK, chosen, table, *table.names[:2])
    assert recognise_system(read_system(model.formula, table.names)) is chosen
    fit = fit_model(table, model)
    truth = {role.name: role.example for role in chosen.roles}
    expected = [truth[name.removesuffix("_1")] for name in fit.estimates.names]
    assert np.all(np.abs(fit.estimates.values - expected) < 4 * errors(fit))
    assert not codes(fit) & {"not-converged", "not-identifiable"}


@pytest.mark.parametrize(
    ("before", "state", "column", "after"),
    [
        ("\nu = A", "B", "v", "\nu = A; v = B"),
        ("\nu = A", "B", "u", "\nu = B"),
        ("\nu = A; v = B", "A", None, "\nv = B"),
        ("\nu = A; v = B", "B", None, "\nu = A"),
        ("\nu = A; v = B", "A", "v", "\nv = A"),
        ("; log(u) = log(A); v = A", "A", "A", "; log(u) = log(A); A = A"),
        ("", "B", "v", "\nA = A; v = B"),
    ],
)
def test_choosing_a_column_changes_only_what_it_must(before, state, column, after):
    start = "A -> B\nA(0) = 1; B(0) = 0"
    model, system = CurveModel(formula=start + before), read_system(start + before, ("t", "u", "v", "A"))
    assert choices.with_measured(model, system, Name(state), column).formula == start + after


def test_the_initial_values_follow_the_column_of_times():
    table = table_of(year=[1900.0, 1901], month=[-3.0, 9], prey=[1.0, 2], predators=[1.0, 2])
    model = choices.with_system(BLANK, BY_TITLE["Predator and prey"], table, "year", "prey")
    assert model.formula.endswith("H(1900) = H0; P(1900) = P0\nprey = H; predators = P")
    moved = choices.with_time(model, read_system(model.formula, table.names), table, "month")
    assert moved.formula == model.formula.replace("year", "month").replace("1900", "-3")


def scene_of(table, formula, **options):
    return Scene(
        Document(
            Dataset.from_table("run", table), (Analysis("System", CurveModel(formula=formula, **options)),)
        )
    )


def layers_of(page, kind):
    return [each for figure in page.blocks[:-1] for each in figure.layers if each.id == kind]


def test_an_unmeasured_state_has_the_band_of_its_formula():
    t = np.linspace(0, 8, 15)
    table = table_of(t=t, y=noisy(5 * np.exp(-0.5 * t), 0.1))
    scene = scene_of(table, "A -> B, k\nA(0) = a; B(0) = 0\ny = A")
    (k, a), band = scene.fit.estimates.values, layers_of(states_page(scene), "confidence")[1]
    left = np.exp(-k * band.x)
    root = np.c_[a * band.x * left, 1 - left] @ scene.fit.estimates.root
    margin = scene.result.uncertainty.critical * np.sqrt(scene.fit.estimates.scale) * np.hypot(*root.T)
    np.testing.assert_allclose([band.lower, band.upper], a * (1 - left) + [-margin, margin], atol=1e-7)
    assert "A -> B, k; A(0) = a; B(0) = 0; y = A" in (methods := methods_paragraph(scene))
    assert "dA/dt = -k*A; dB/dt = k*A" in methods and "k could not be negative" in methods


def test_a_state_that_the_data_do_not_determine_has_no_band():
    t = np.linspace(0, 8, 15)
    table = table_of(t=t, y=noisy(5 * np.exp(-0.5 * t), 0.1))
    scene = scene_of(table, "A -> B -> C; A(0) = a; B(0) = 0; C(0) = 0; y = A")
    page = show(replace(scene.document, view="fit.states")).page
    assert [each.remedies for each in page.notices if each.code == "not-identifiable"] == [()]
    assert [np.isnan(each.lower).all() for each in layers_of(page, "confidence")] == [False, True, True]


def test_a_group_that_is_fitted_by_itself_has_its_own_bands():
    t, formula = np.tile(np.linspace(0, 8, 6), 2), "A -> B; A(0) = a; B(0) = 0; y = A"
    table = table_of(t=t, g=["a"] * 6 + ["b"] * 6, y=noisy(5 * np.exp(-0.5 * t), np.repeat([0.02, 0.2], 6)))
    among = layers_of(states_page(scene_of(table, formula, group="g")), "confidence")[-1]
    alone = layers_of(states_page(scene_of(table.take(np.arange(6, 12)), formula)), "confidence")[-1]
    np.testing.assert_allclose(among.upper, alone.upper, rtol=1e-5)


def test_each_run_has_its_own_curves():
    t, dose = np.tile(np.linspace(0, 8, 9), 2), np.repeat([2.0, 6.0], 9)
    table = table_of(t=t, dose=dose, y=noisy(dose * np.exp(-0.5 * t), 0.01))
    lines = layers_of(states_page(scene_of(table, "A -> B; A(0) = dose; B(0) = 0; y = A")), "fit")
    assert [each.label for each in lines] == ["dose = 2", "dose = 6"] * 2
    assert [each.y.max() for each in lines] == pytest.approx([2, 6, 1.96, 5.89], abs=0.01)


def test_predator_and_prey_each_get_a_column():
    table = table_of(year=[1900.0, 1901.0], hare=[30.0, 47.0], lynx=[4.0, 6.0])
    model = choices.with_system(BLANK, BY_TITLE["Predator and prey"], table, "year", "lynx")
    assert model.formula.endswith("hare = H; lynx = P")


def test_subjects_become_groups():
    table = table_of(id=[1.0, 2.0], time=[1.0, 2.0], conc=[4.0, 6.0])
    chosen = BY_TITLE["One compartment, with absorption"]
    model = choices.with_system(replace(BLANK, subject="id"), chosen, table, "time", "conc")
    assert (model.group, model.subject) == ("id", None)
