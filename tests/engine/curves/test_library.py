import numpy as np
import pytest
from scipy import stats

from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.formula.tree import Name, names_in
from engine.models.curves.equation import compiled, read_equation
from engine.models.curves.library import LIBRARY
from engine.models.curves.recognition import recognise
from engine.models.curves.rules import straighten
from engine.models.curves.suggestions import first_suggestions, own_curve, suggest
from tests.engine.curves.data import errors, fitted, noisy, table_of, values
from tests.engine.helpers import codes

every_curve = pytest.mark.parametrize("curve", LIBRARY, ids=lambda curve: curve.title)
TABLE = table_of(x=[1.0], y=[1.0], dose=[1.0])


def example_rows(curve, sigma=0.005):
    x = curve.grid(80)
    return x, noisy(curve.example(x), sigma * np.ptp(curve.example(x)))


@every_curve
def test_parameters_are_recovered_in_any_units(curve):
    x, y = example_rows(curve)
    plain = fitted(table_of(x=x, y=y), f"y = {curve.expression}")
    truth = [role.example for role in curve.roles]
    assert plain.estimates.names == curve.names
    assert np.all(np.abs(plain.estimates.values - truth) < 4 * errors(plain))
    for x_unit, y_unit in (1e-9, 1e-9), (1e-9, 1e9), (1e9, 1e-9), (1e9, 1e9):
        y_unit = x_unit if "x - y)" in curve.expression else y_unit  # a difference needs one unit
        scaled = fitted(table_of(x=x * x_unit, y=y * y_unit), f"y = {curve.expression}")
        np.testing.assert_allclose(scaled.mean.fitted / y_unit, plain.mean.fitted, atol=1e-7 * np.ptp(y))
        assert not codes(scaled) & {"not-converged", "not-identifiable"}


@every_curve
def test_records_are_complete(curve):
    linear = compiled(curve.node, curve.names).linear
    assert all(role.meaning and (role.start or role.name in linear) for role in curve.roles)
    assert all(set(names_in(parse_expression(text))) <= {*curve.names, "pi"} for _, text in curve.derived)
    assert all(curve.roles[curve.names.index(name)].example > 0 for name in curve.positive.split())
    assert np.isfinite(curve.sketch()).all()
    assert recognise(read_equation(f"y = {curve.expression}", TABLE)).curve is curve


@pytest.mark.parametrize("curve", [c for c in LIBRARY if c.linearization], ids=lambda curve: curve.title)
def test_a_linearization_is_exact_without_noise(curve):
    x, y = example_rows(curve, sigma=0)
    fit = fitted(table_of(x=x, y=y), f"y = {curve.expression}")
    assert fit.start.origin == "linearization"
    np.testing.assert_allclose(fit.start.values, [role.example for role in curve.roles], rtol=1e-8)


def test_derived_quantities_mean_what_they_say():
    for curve in LIBRARY:
        true = {role.name: np.float64(role.example) for role in curve.roles}
        for name, text in curve.derived:
            at = Program([parse_expression(text)])(true)[0]
            there = curve.example(np.array([at]))[0]
            if name in ("Position of the peak", "Time of the peak", "Best concentration"):
                assert there > curve.example(at * np.array([0.999, 1.001])).max(), curve.title
            if name in ("Area", "Area under the curve"):
                x = np.linspace(0, 200, 100_001) if "under" in name else np.linspace(-2e3, 2e3, 100_001)
                assert np.trapezoid(curve.example(x) - true.get("c", 0), x) == pytest.approx(at, rel=1e-3)


@pytest.mark.parametrize(
    ("typed", "title", "names"),
    [
        ("dose^p*scale", "Power", ("scale", "p")),
        ("V/(1 + K/dose)", "Michaelis-Menten", ("V", "K")),
        ("a*dose/(dose + b)", "Törnquist I", ("a", "b")),
        ("y0 + A/exp(r*dose)", "Exponential decay to a plateau", ("A", "r", "y0")),
    ],
)
def test_curves_are_recognised_in_any_spelling(typed, title, names):
    match = recognise(read_equation(f"y = {typed}", TABLE))
    assert (match.curve.title, match.names) == (title, names)


@pytest.mark.parametrize("typed", ["a*x^b + 1", "a*abs(x)^b*dose", "a*x/(x + 2*b)"])
def test_near_misses_are_not_recognised(typed):
    assert recognise(read_equation(f"y = {typed}", TABLE)) is None


def test_rows_that_a_linearization_cannot_take_stay_in_the_fit():
    x = np.arange(12.0)
    y = noisy(2 * x**0.7, 0.2)
    y[1] = -0.1
    fit = fitted(table_of(x=x, y=y), "y = a*x^b")
    line, expected = (
        straighten(fit.match, fit.problem.groups[0]),
        stats.linregress(np.log(x[2:]), np.log(y[2:])),
    )
    assert (fit.sample.n, line.usable.sum()) == (12, 10)
    assert (line.alpha, line.beta) == pytest.approx((expected.intercept, expected.slope))
    assert line.errors == pytest.approx((expected.intercept_stderr, expected.stderr))


def test_a_parameter_named_like_a_column_is_renamed():
    assert LIBRARY[0].formula(Name("b"), "a", ["a", "b", "a_1"]) == "b = a_2*a^b_1"


def test_a_falling_dose_response_keeps_its_top_on_top():
    x = np.r_[0, np.geomspace(0.01, 100, 15)]
    table = table_of(x=x, y=noisy(10 + 80 / (1 + x**1.2), 1))
    found = values(fitted(table, "y = bottom + (top - bottom)/(1 + (ec50/x)^hill)"))
    assert found == pytest.approx({"bottom": 10, "top": 90, "ec50": 1, "hill": -1.2}, rel=0.15)


@pytest.mark.parametrize("n", [60, 5000])
def test_the_true_curve_is_suggested_first(n):
    x = np.linspace(0.5, 20, n)
    table = table_of(t=x, v=noisy(8 * x / (2 + x + x * x / 6), 0.02))
    ranked = suggest(table, fitted(table, "v = a*t^b"), "t")
    assert (ranked[0].curve.title, ranked[0].fit.sample.n) == ("Substrate inhibition", n)
    assert [each.aicc for each in ranked] == sorted(each.aicc for each in ranked)


@pytest.mark.parametrize(
    ("in_use", "title", "alias"),
    [
        ("a*x", "Dose-response, 3PL", "Törnquist II"),
        ("a*x", "Michaelis-Menten", "Törnquist I"),
        ("a*x/(x + b)", "Törnquist I", "Michaelis-Menten"),
    ],
)
def test_equal_fits_go_by_the_name_in_use_or_else_the_better_known(in_use, title, alias):
    x = np.linspace(0.5, 20, 40)
    table = table_of(x=x, y=noisy(8 * x / (2 + x), 0.1))
    aliases = {each.curve.title: each.aliases for each in suggest(table, fitted(table, f"y = {in_use}"), "x")}
    assert alias in aliases[title]


def test_a_wave_through_a_few_doses_is_not_suggested():
    x = np.repeat([0.01, 0.1, 0.3, 1, 3, 10, 30, 100], 3)
    table = table_of(x=x, y=noisy(np.repeat([1.0, 1, 2, 6, 7, 2, 8, 1], 3), 0.1))
    titles = [each.curve.title for each in suggest(table, fitted(table, "y = a + b*x"), "x")]
    assert titles
    assert not {"Sine", "Damped sine"}.intersection(titles)


def test_the_flank_of_a_peak_is_not_suggested_as_a_peak():
    x = np.linspace(1, 6, 40)
    table = table_of(x=x, y=noisy(9 / (1 + x**2) + 1, 0.01))
    assert "Lorentzian peak" not in [
        each.curve.title for each in suggest(table, fitted(table, "y = a*x"), "x")
    ]


def test_an_own_equation_moves_to_other_columns():
    t = np.linspace(1, 9, 20)
    fit = fitted(table_of(t=t, u=t % 2, v=noisy(3 * t + t % 2, 0.1)), "v = x*t + b*u")
    assert own_curve("Mine", fit).formula(Name("y"), "s", ["y", "s"]) == "y = x_1*s + b*`u`"


def test_a_suggestion_is_the_fit_that_adopting_it_gives():
    """A brief search finds a Boltzmann sigmoid for this decay, but the full one runs off without end."""
    x = np.linspace(0, 12, 24)
    y = 10 * np.exp(-0.4 * x) + 2
    table = table_of(x=x, y=y + np.random.default_rng([2, 1]).normal(0, 0.03 * np.ptp(y), 24))
    fit = fitted(table, "y = a + b*x")
    ranked = suggest(table, fit, "x")
    for each in ranked:
        adopted = fitted(table, each.fit.model.formula)
        assert each.fit.likelihood.deviance == pytest.approx(adopted.likelihood.deviance, rel=1e-6)
    first = first_suggestions(table, fit, "x")
    assert (first[0].curve, first[0].aicc) == (ranked[0].curve, pytest.approx(ranked[0].aicc))
