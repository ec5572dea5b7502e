"""Systems of differential equations: reading, solving against SciPy and closed forms, and fitting."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.special import wrightomega

import engine
from engine import requests
from engine.document.store import FitStore
from engine.formula.rewriting import respelled
from engine.inference.statistics import share_explained, sigmas
from engine.models.curves.systems.function import SystemFunction
from engine.models.curves.systems.system import read_system
from engine.models.registry import kind_of
from engine.models.resampling import refit_to_responses, refit_to_rows
from engine.problems import Refusal
from engine.progress import Cancelled, Token
from engine.report.content import Figure, Points
from tests.engine.helpers import document, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CHAIN = "dA/dt = -k1*A; dB/dt = k1*A - k2*B; A(0) = 100; B(0) = 0; parent = A; product = B"
T = np.linspace(0.5, 12, 24)


def solution(text, times=T, **values):
    function = SystemFunction(read_system(text, ("t", "y")), None)
    jacobian = np.empty((len(values), len(times)))
    return function.value_and_jacobian({"t": times, **values}, jacobian), jacobian, function


def chain(k1=0.6, k2=0.15, dose=100.0, seed=0):
    noise = np.random.default_rng(seed).normal(size=(2, len(T)))
    product = dose * k1 / (k2 - k1) * (np.exp(-k1 * T) - np.exp(-k2 * T)) + 0.2 * noise[1]
    product[[3, 7]] = np.nan
    return pd.DataFrame(
        {"t": T, "parent": dose * np.exp(-k1 * T) + 2 * noise[0], "product": product, "dose": dose}
    )


def fitted(frame, text, **options):
    return engine.fit(table(frame), engine.parse_model(text, **options))


def test_statements_are_sorted_into_states_columns_and_parameters():
    text = "v = Vmax*S/(Km +\n S)\nS' = -v\nS(0) = `first dose`\nS(0, 8, ..., 24) += D\nlog(y) = log(S/V)"
    system = read_system(text, ("Time", "y", "first dose"))
    assert (system.time, system.states, system.covariates) == ("Time", ("S",), ("first dose",))
    assert system.parameters == ("Vmax", "Km", "D", "V")
    assert [each.value for each in system.doses[0].times] == [0, 8, 16, 24]


def test_renaming_reaches_the_time_and_the_states():
    renamed = respelled("dA/dt = -k*A; A(0) = 1", {"t": "`Time (h)`", "A": "conc"})
    assert renamed == "dconc/d`Time (h)` = -k*conc; conc(0) = 1"
    assert read_system(renamed, ("Time (h)", "conc")).time == "Time (h)"


def test_a_time_that_no_statement_names_can_be_renamed():
    model = engine.parse_model("A' = -k*A; A(0) = 1;").with_column_renamed("t", "Time (h)")
    assert read_system(model.formula, ("Time (h)", "A")).time == "Time (h)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dA/dt = -k*A", "“A” has no initial value"),
        ("dA/dt = -k*A; A(0) = 1; parnet = A", "no column “parnet”. Did you mean “parent”"),
        ("dA/dtime = -k*A; A(0) = 1; parent = A", "no column “time”"),
        ("dA/dt = -k*A; A(0) = 1", "Say what was measured"),
        ("dA/dt = -u; u = k*v; v = u; A(0) = 1; parent = A", "in terms of itself"),
        ("dA/dt = -k*A; A(0) = 1; B(0) = 1; parent = A", "“B” has no rate"),
        ("dA/dt = -k*A; A(0) = 1; A(0, 0.001, ..., 9) += 1; parent = A", "1,000 doses"),
        ("dA/dt = A^2; A(0) = 1; parent = c*A", "blows up.* t = 1"),
        ("dA/dt = -k*A*parent; A(0) = 1; product = A", "“parent” changes with “t”"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(Refusal, match=message):
        fitted(chain(), text)


@pytest.mark.parametrize("k2", [0.15, 0.6 + 1e-3, 0.6 + 1e-9, 0.6])
def test_consecutive_reactions_match_their_closed_form_at_equal_rates_too(k2):
    text = "A' = -k1*A; B' = k1*A - k2*B; A(0) = 1; B(0) = 0; y = B"
    gap = (k2 - 0.6) * T
    exact = 0.6 * T * np.exp(-0.6 * T) * (-np.expm1(-gap) / gap if k2 != 0.6 else 1)
    assert_allclose(solution(text, k1=0.6, k2=k2)[0], exact, rtol=1e-6)


def test_doses_and_infusions_add_up_and_a_row_at_a_dose_is_before_it():
    text = "A' = R*(t >= 1 and t < 1.01) - k*A; A(0) = 0; A(0, 4, ..., 8) += 10; y = A"
    exact = sum(10 * np.exp(-0.3 * (T - at)) * (at < T) for at in (0, 4, 8))
    exact += (T > 1) * 500 / 0.3 * -np.expm1(-0.003) * np.exp(-0.3 * (T - 1.01))
    for rate in "k*A", "k*A^2/abs(A + 1e-300)":  # by eigenvalues, and by steps
        assert_allclose(solution(text.replace("k*A", rate), R=500.0, k=0.3)[0], exact, rtol=1e-6)


@pytest.mark.parametrize("km", [30, 1e-2, 1e-4, 1e-9])
def test_a_substrate_runs_out_however_small_its_km(km):
    exact = km * wrightomega(np.log(100 / km) + (100 - 12 * T) / km)
    function = SystemFunction(read_system("S' = -V*S/(K + S); S(0) = 100; y = S", ("t", "y")), None)
    assert_allclose(function.value({"t": T, "V": 12.0, "K": km}), exact, atol=1e-5)


def test_times_before_the_initial_values_are_reached_backwards():
    found = solution("N' = r*N*(1 - N); N(6) = 0.5; y = N", r=0.7)[0]
    assert_allclose(found, 1 / (1 + np.exp(-0.7 * (T - 6))), rtol=1e-6)


def test_a_stiff_system_matches_radau_in_any_units():
    def robertson(_, y):
        flows = 0.04 * y[0], 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
        return flows[1] - flows[0], flows[0] - flows[1] - flows[2], flows[2]

    times = np.geomspace(0.01, 1e4, 7)
    exact = solve_ivp(robertson, (0, 1e4), [1, 0, 0], "Radau", times, rtol=1e-8, atol=1e-14).y[1]
    text = "A' = b*B*C - a*A; B' = a*A - b*B*C - c*B^2; C' = c*B^2; A(0) = u; B(0) = 0; C(0) = 0; y = B"
    for u, second in (1.0, 1.0), (1e-12, 1e6), (1e15, 1e-9):
        found = solution(text, times * second, b=1e4 / u / second, a=0.04 / second, c=3e7 / u / second, u=u)[
            0
        ]
        assert_allclose(found / u, exact, rtol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "X' = a*X - b*X*Z; Z' = X*Z - Z; X(0) = c; Z(0) = 1; y = X/(b + Z)",
        "X' = Z; Z' = a - b*X - Z/5; X(0) = c; Z(0) = 0; y = X",
        "G' = -a*G; C' = a*G - b*C; G(0) = 0; C(0) = 0; G(c, c + 5) += 1/b; y = C",
        "C' = (t < 2*c) - a*C/(b + C); C(0) = 0; y = C",
        "C' = -a*C^b; C(c/9) = 30; y = C",
        "X' = 1; Z' = X^a/(b^a + X^a) - c*Z; X(0) = 0; Z(0) = 0; y = Z",
        "C' = -a*C - b*(C > c); C(0) = 9; y = C",
    ],
)
def test_the_sensitivities_are_the_slopes_of_the_solution(text):
    values = {"a": 1.2, "b": 0.7, "c": 1.3}
    _, jacobian, function = solution(text, **values)
    fine = function.at_accuracy(1e-11)
    for name, slope in zip(function.parameters, jacobian, strict=True):
        above, below = (fine.value({"t": T, **values, name: values[name] + step}) for step in (1e-5, -1e-5))
        assert_allclose(slope, (above - below) / 2e-5, atol=3e-4 * np.abs(slope).max())


def test_a_solution_is_known_until_it_blows_up_and_nothing_is_printed(capfd):
    found = solution("A' = k*A^2; A(0) = 1; y = A", k=0.19)[0]
    assert_allclose(found, np.where(T < 1 / 0.19, 1 / (1 - 0.19 * T), np.nan), rtol=1e-4)
    assert capfd.readouterr() == ("", "")


def test_an_endless_solve_is_bounded_and_can_be_cancelled():
    class Soon(Token):
        checks = 0

        def __getattribute__(self, name):
            Soon.checks += name == "cancelled"
            return Soon.checks > 3 if name == "cancelled" else super().__getattribute__(name)

    function = SystemFunction(read_system("X' = Z; Z' = -k*X^3; X(0) = 1; Z(0) = 0; y = X", ("t", "y")), None)
    with Soon().active(), pytest.raises(Cancelled):
        function.value({"t": T, "k": 1e14})
    assert np.isnan(function.at_accuracy(1e-3).value({"t": T, "k": 1e14})).all()


def test_threads_solve_at_once():
    def error(r):
        return np.abs(
            solution("N' = r*N*(1 - N); N(0) = 0.5; y = N", r=r)[0] - 1 / (1 + np.exp(-r * T))
        ).max()

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(error, np.linspace(0.1, 3, 40))) < 1e-6


def test_a_system_gives_what_its_integral_gives():
    ours = fitted(chain(), "dA/dt = -k*A; A(0) = a; parent = A").estimates
    theirs = fitted(chain(), "parent = exp(-k*t)*a").estimates
    for column in "estimate", "se", "lower", "upper":
        assert_allclose(getattr(ours, column), getattr(theirs, column), rtol=1e-4)


def test_each_measured_column_has_its_own_scatter_whatever_its_unit():
    frame = chain()
    one = fitted(frame, CHAIN).fit
    other = fitted(frame.assign(product=frame["product"] * 1e-9), f"{CHAIN}*1e-9").fit
    assert one.sample.n == 46 and not one.sample.n_dropped
    assert_allclose(np.sqrt(one.estimates.scale / one.scatter.precisions), [2, 0.2], rtol=0.3)
    assert_allclose(one.estimates.values, other.estimates.values, rtol=1e-5)
    assert_allclose(one.estimates.errors, other.estimates.errors, rtol=1e-3)
    assert share_explained(one) == pytest.approx(share_explained(other))
    for again in refit_to_rows(one, np.arange(46)), refit_to_responses(one, one.sample.y):
        assert_allclose(again.estimates.values, one.estimates.values, rtol=1e-5)


def test_parameters_that_only_count_together_are_named():
    result = fitted(chain(), "dA/dt = -k*A^2; A(0) = a; parent = c*A")
    (notice,) = (each for each in result.notices if each.code == "not-identifiable")
    assert notice.message.startswith("k, a and c trade off")


def test_a_rate_stays_positive_until_its_bound_is_removed():
    frame = pd.DataFrame({"t": T, "y": np.exp(0.1 * T) + 0.01 * np.sin(9 * T)})
    result = fitted(frame, "dA/dt = -k*A; A(0) = 1; y = A")
    (notice,) = (each for each in result.notices if each.code == "at-bound")
    freed = engine.fit(table(frame), notice.remedies[0].model)
    assert (result.fit.estimates.values[0], freed.fit.estimates.values[0]) == pytest.approx(
        (0, -0.1), abs=1e-3
    )


def test_initial_values_long_before_the_rows_are_pointed_out():
    result = fitted(chain().assign(t=T + 1990), "A' = -k*A; A(0) = 9; parent = A", start="k=0.001")
    assert any("A(1990.5) =" in each.message for each in result.notices)


def test_a_step_that_may_be_absent_is_tested_on_its_boundary():
    reversible = CHAIN.replace("-k1*A", "-k1*A + k3*B").replace("k2*B", "k2*B - k3*B")
    full, reduced = (fitted(chain(seed=1), text).fit for text in (reversible, CHAIN))
    assert kind_of(full.model).nesting(full, reduced) == "boundary"


RUNS = pd.concat(
    [chain(dose=dose, seed=dose).assign(run=f"run {dose}") for dose in (50, 100)], ignore_index=True
)
FROM_DOSE = CHAIN.replace("100", "dose")


@pytest.mark.parametrize(
    ("text", "options", "n_figures", "n_points"),
    [
        (FROM_DOSE, {}, 2, 90),
        (FROM_DOSE, {"group": "run"}, 2, 90),
        (FROM_DOSE.removesuffix("; product = B").replace(" - k2*B", ""), {"group": "run"}, 1, 46),
        (
            FROM_DOSE.replace("product = B", "log(product) = log(B)"),
            {"group": "run", "share": "k1,k2"},
            2,
            90,
        ),
    ],
)
def test_every_view_and_export_shows_every_measured_column(text, options, n_figures, n_points):
    model = engine.parse_model(text, derive="half=log(2)/k1", **options)
    work, store = document(RUNS, model, excluded=np.array([3, 31])), FitStore()
    work = work.with_analysis(new_rows=table(RUNS[["t", "dose", "run"]][:3]))
    for view in requests.show(work, store=store).views:
        shown = requests.show(replace(work, view=view), True, store)
        assert shown.view == view and shown.page.blocks
    figures = [
        each
        for each in requests.show(replace(work, view="fit"), store=store).page.blocks
        if isinstance(each, Figure)
    ]
    points = [
        layer for each in figures for layer in each.layers if isinstance(layer, Points) and layer.id == "rows"
    ]
    assert (len(figures), sum(len(each.x) for each in points)) == (n_figures, n_points)
    assert requests.predictions(work, store).n_rows == 3 * n_figures
    assert requests.data_with_fit(work, store).n_rows == len(RUNS) * n_figures
    assert requests.report(work, store)


@pytest.mark.parametrize("ambient", [-18.0, -2.0, 5.0])
def test_a_level_may_have_either_sign(ambient):
    y = ambient + (22 - ambient) * np.exp(-0.15 * T) + np.random.default_rng(0).normal(0, 0.02, len(T))
    result = fitted(pd.DataFrame({"t": T, "y": y}), "dX/dt = -k*(X - Ta); X(0) = X0; y = X")
    assert_allclose(result.fit.estimates.values, [0.15, ambient, 22], rtol=0.05)
    assert read_system("S' = -V*S/(K + S) + r*(L - S); S(0) = 1; y = S", ("t", "y")).positive == set("VKr")


def test_rates_that_can_change_places_are_pointed_out():
    def remarks(result):
        return [each for each in result.notices if each.code == "two-solutions"]

    text = "A -> B -> 0; A(0) = A0; B(0) = 0; product = B"
    first = fitted(chain(), text)
    (k1, k2, amount), (remark,) = first.fit.estimates.values, remarks(first)
    second = engine.fit(table(chain()), remark.remedies[0].model)
    assert_allclose(second.fit.estimates.values, [k2, k1, amount * k1 / k2], rtol=1e-5)
    assert not remarks(fitted(chain(), text.replace("A0", "100")))
    assert not remarks(fitted(chain(), f"{text}; parent = A"))


def test_columns_with_their_own_scatter_have_no_overall_sigma():
    assert np.isnan(sigmas(fitted(chain(), CHAIN).fit)).all()
    assert np.isfinite(sigmas(fitted(chain(), CHAIN, scatter="pooled").fit)).all()


def test_dates_are_times_in_days():
    dated = chain().assign(t=pd.Timestamp("2024-03-01") + pd.to_timedelta(T, "D"))
    text = f"{CHAIN}; B(2) += D"
    in_dates = text.replace("(0)", '("2024-03-01")').replace("(2)", '("2024-03-03 00:00")')
    expected = fitted(chain(), text).fit.estimates.values
    assert_allclose(fitted(dated, in_dates).fit.estimates.values, expected, rtol=1e-5, atol=1e-6)
    with pytest.raises(Refusal, match="holds numbers"):
        fitted(chain(), in_dates)
    with pytest.raises(Refusal, match="holds dates") as refused:
        fitted(dated, CHAIN)
    assert 'A("2024-03-01 12:00' in refused.value.remedies[0].model.formula


def test_a_negative_value_in_a_tail_cannot_be_weighted_by_its_square():
    frame = chain()
    frame.loc[T > 8, "parent"] = -0.3
    with pytest.raises(Refusal, match="draws the curve to zero"):
        fitted(frame, CHAIN, weighting="1/y^2")
