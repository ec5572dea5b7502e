import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import integrate, optimize, stats

from engine.document import Analysis, Document
from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.models.curves.editing import with_curve, with_design
from engine.models.curves.equation import read_equation
from engine.models.curves.exposure import observed_exposure
from engine.models.curves.library_enzymes import TWO_COLUMN_CURVES
from engine.models.curves.library_kinetics import KINETICS, PHARMACOKINETICS, SEVERAL_PEAKS
from engine.models.curves.recognition import recognise
from engine.models.curves.report.summary import summary
from engine.models.curves.spec import CurveModel
from engine.models.curves.suggestions import suggest
from engine.report.scene import Scene
from engine.table.dataset import Dataset
from tests.engine.curves.data import fitted, noisy, table_of, values

BY_TITLE = {curve.title: curve for curve in KINETICS}
TIMES = np.array([0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])
DOSES = np.tile(np.repeat(np.geomspace(0.02, 50, 8), 2), 2)
SAMPLES = np.repeat(["new", "standard"], 16)


def titles(topic):
    return [curve.title for curve in KINETICS if curve.topic == topic]


def blocks(title, table, **options):
    """What the Summary adds, once the curve is chosen from the library."""
    curve = BY_TITLE[title]
    model = with_design(
        with_curve(CurveModel(formula="y = a", **options), curve, "x", table.names), curve, table
    )
    scene = Scene(Document(Dataset.from_table("rows", table), (Analysis("Model", model),)), thorough=True)
    return {block.id: block for block in summary(scene.fit, scene).estimates}


def numbers(grid):
    return {row[0].text: [cell.value for cell in row[1:] if cell.value is not None] for row in grid.rows}


@pytest.mark.parametrize("title", titles(PHARMACOKINETICS))
def test_exposure_and_clearance_agree_with_quadrature(title):
    curve = BY_TITLE[title]
    y = noisy(curve.example(TIMES), 1e-7)
    found = blocks(title, table_of(x=TIMES, y=y, **{"Dose (mg)": np.full(len(y), 50.0)}))
    peak = optimize.minimize_scalar(lambda t: -curve.example(t), bounds=(0, 5), options={"xatol": 1e-9})
    to_last, whole = (integrate.quad(curve.example, 0, end)[0] for end in (24, np.inf))
    half_life = np.log(2) / np.log(curve.example(100.0) / curve.example(101.0))
    expected = [-peak.fun, peak.x, to_last, whole, half_life]
    assert numbers(found["exposure"])["Fitted curve"] == pytest.approx(expected, rel=1e-4, abs=1e-7)
    assert numbers(found["exposure"])["Trapezoids"][2:] == pytest.approx(expected[2:], rel=0.05)
    derived = {name: row[0] for name, row in numbers(found["derived"]).items()}
    known = {"Cmax": -peak.fun, "Tmax": peak.x, "AUC": whole, "Clearance": 50 / whole}
    assert {"AUC", "Clearance"} <= derived.keys()
    for name in derived.keys() & known.keys():
        assert derived[name] == pytest.approx(known[name], rel=1e-4)


def test_trapezoids_by_hand():
    time, concentration = np.array([-1, 1, 2, 2, 3, 4, 5.0]), np.array([3, 6, 7, 9, 4, 2, 1.0])
    expected = (8, 2, 20.5, 20.5 + 1 / np.log(2), 1)
    assert observed_exposure(time, concentration, bolus=False) == pytest.approx(expected)
    assert observed_exposure(np.array([1, 2, 3.0]), np.array([4, 2, 1.0]), bolus=True).auc_last == 10.5
    assert np.isnan(observed_exposure(time, time, bolus=False).auc)


def test_each_subject_has_its_own_dose_and_exposure():
    x, dose = np.tile(TIMES, 2), np.repeat([10.0, 40], len(TIMES))
    table = table_of(
        x=x, y=noisy(dose / 5 * np.exp(-0.2 * x), 1e-5), dose=dose, g=np.where(dose > 10, "b", "a")
    )
    found = blocks("One compartment, bolus", table, group="g")
    assert [numbers(found["derived"])[f"Clearance[{g}]"][0] for g in "ab"] == pytest.approx([1, 1], rel=1e-3)
    assert numbers(found["exposure"])["b: fitted curve"][3] == pytest.approx(40, rel=1e-3)


@pytest.mark.parametrize("title", titles(SEVERAL_PEAKS))
def test_each_peak_has_its_area_and_width(title):
    curve = BY_TITLE[title]
    true = {role.name: role.example for role in curve.roles}
    derived = {name: Program([parse_expression(text)])(true)[0] for name, text in curve.derived}
    for peak in range(1, len(derived) // 2 + 1):
        alone = true | dict.fromkeys({"a1", "a2", "a3", "b", "c"} - {f"a{peak}"}, 0.0)

        def height(offset, alone=alone, peak=peak):
            return Program([curve.node])({**alone, "x": true[f"mu{peak}"] + offset})[0]

        assert derived[f"Area {peak}"] == pytest.approx(integrate.quad(height, -np.inf, np.inf)[0])
        assert height(derived[f"Full width {peak}"] / 2) == pytest.approx(height(0) / 2)


def test_parallel_lines_give_fiellers_interval_and_the_f_test():
    frame = pd.DataFrame({"x": DOSES, "g": SAMPLES, "new": (SAMPLES == "new") * 1.0})
    frame["y"] = noisy(5 + 2 * np.log10(DOSES * (1 + frame.new)), 0.4)
    table = table_of(x=DOSES, y=frame.y.to_numpy(), g=SAMPLES)
    found = blocks("Parallel lines", table)
    parallel, apart = (smf.ols(f"y ~ new {sign} np.log10(x)", frame).fit() for sign in "+*")
    (shift, slope), t = parallel.params.iloc[1:], stats.t.isf(0.025, parallel.df_resid)
    v = t**2 * parallel.cov_params().to_numpy()[1:, 1:]
    fieller = np.sort(np.roots([slope**2 - v[1, 1], -2 * (shift * slope - v[0, 1]), shift**2 - v[0, 0]]))
    value, _, *limits = numbers(found["derived"])["Potency of new relative to standard"]
    assert [value, *limits] == pytest.approx(10 ** np.r_[shift / slope, fieller], rel=1e-4)
    f, p, df = apart.compare_f_test(parallel)
    assert numbers(found["parallelism"])["slope"] == pytest.approx([f, df, p])


@pytest.mark.parametrize(("slope", "parallel"), [(-1.2, True), (-2.5, False)])
def test_parallel_curves_agree_with_scipy(slope, parallel):
    new = SAMPLES == "new"

    def curves(x, lower, upper, hill, ed50, potency):
        return lower + (upper - lower) / (1 + (ed50 / (x * np.where(new, potency, 1))) ** hill)

    y = noisy(curves(DOSES, 10, 90, np.where(new, slope, -1.2), 1, 2), 1.5)
    found = blocks("Parallel curves, 4PL", table_of(x=DOSES, y=y, g=SAMPLES), references=(("g", "standard"),))
    best, covariance = optimize.curve_fit(curves, DOSES, y, [10, 90, -1, 1, 2])
    value, error, lower, upper = numbers(found["derived"])["Potency of new relative to standard"]
    assert (value, error) == pytest.approx((best[4], np.sqrt(covariance[4, 4])), rel=1e-3)
    assert lower < value < upper
    _, df, p = numbers(found["parallelism"])["lower, upper and slope"]
    assert (df, p > 0.05, "not parallel" not in found["parallelism"].caption) == (3, parallel, parallel)


def test_a_potency_needs_groups_and_its_standard():
    y = noisy(np.log10(DOSES), 0.1)
    assert "needs groups" in blocks("Parallel lines", table_of(x=DOSES, y=y))["underived"].text
    found = blocks("Parallel lines", table_of(x=DOSES, y=y, g=SAMPLES), references=(("g", "lost"),))
    assert "derived" not in found
    assert "“lost”" in found["underived"].text


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("c*exp(-k*x)", "Exponential decay"),
        ("a*exp(-b*x) + c*exp(-d*x)", "Two-phase decay"),
        ("a + b*log10(x)", None),
    ],
)
def test_a_general_equation_takes_no_specialist_name(typed, title):
    match = recognise(read_equation(f"y = {typed}", table_of(x=[1.0], y=[1.0])))
    assert (match and match.curve.title) == title


def test_specialist_curves_are_not_suggested():
    table = table_of(x=TIMES, y=noisy(BY_TITLE["One compartment, oral"].example(TIMES), 0.02))
    ranked = suggest(table, fitted(table, "y = a*x"), "x")
    assert ranked[0].curve.title == "Absorption and elimination"
    assert not BY_TITLE.keys() & {title for each in ranked for title in (each.curve.title, *each.aliases)}


def test_a_subject_without_drug_has_no_fitted_exposure():
    x, dosed = np.tile(TIMES, 2), np.repeat([1.0, 0], len(TIMES))
    table = table_of(
        x=x, y=noisy(1 + dosed * 9 * np.exp(-0.2 * x), 0.05), g=np.where(dosed, "drug", "placebo")
    )
    found = numbers(blocks("One compartment, bolus", table, group="g")["exposure"])
    assert np.isfinite(found["drug: fitted curve"]).all()
    assert np.isnan(found["placebo: fitted curve"]).all()


def test_binding_in_time_recovers_the_rates_of_its_differential_equation():
    curve = next(each for each in TWO_COLUMN_CURVES if "kon" in each.names)
    ligand, before, after = np.array([3e-9, 1e-8, 1e-7]), np.arange(0, 181, 10.0), np.arange(180, 600, 10.0)

    def change(bound, _, free):
        return 2e5 * free * (80 - bound) - 4e-3 * bound

    rising = integrate.odeint(change, np.zeros(3), before, (ligand,))
    y = np.vstack([rising, integrate.odeint(change, rising[-1], after, (0,))]).ravel()
    table = table_of(x=np.repeat(np.r_[before, after], 3), L=np.resize(ligand, len(y)), y=noisy(y, 0.1))
    expected = {"Rmax": 80, "t0": 180, "kon": 2e5, "koff": 4e-3}
    assert values(fitted(table, f"y = {curve.expression}")) == pytest.approx(expected, rel=0.01)
