"""Natural splines, against SciPy's interpolating ones and values from R."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import engine
from engine.inference.comparison import compare
from engine.problems import Refusal
from engine.report.prose.equation import term_equation
from engine.report.prose.methods import spline_sentences
from tests.engine.helpers import codes, fit, survey, table


def natural_basis(x, knots):
    splines, inside = CubicSpline(knots, np.eye(len(knots)), bc_type="natural"), x.clip(knots[0], knots[-1])
    return splines(inside) + splines(inside, 1) * (x - inside)[:, None]


@pytest.mark.parametrize("df", [1, 2, 5])
@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (2e9, 1e3), (0, 1e-150)])
def test_new_rows_use_the_knots_of_the_rows_fitted(df, origin, unit):
    frame, new = survey(), np.array([-3, 1.5, 3.3, 4.9, 12])
    frame.loc[frame.x > 4.5, "y"] = np.nan
    used = frame.dropna()
    knots = np.quantile(used.x, np.linspace(0, 1, df + 1))
    values = np.linalg.lstsq(natural_basis(used.x.to_numpy(), knots), used.y)[0]
    result = fit(frame.assign(x=origin + unit * frame.x), f"y ~ spline(x, {df})")
    found = result.predictions(table(x=origin + unit * np.append(new, np.nan))).fit
    assert found == pytest.approx([*natural_basis(new, knots) @ values, np.nan], rel=1e-7, nan_ok=True)


def test_the_coefficients_are_those_of_ns():
    found = fit(survey(), "y ~ spline(x, 3)").estimates
    assert found.name[1] == "spline(x, 3)[1]"
    assert found.estimate == pytest.approx([0.6028217, 3.873768, 4.540522, 4.181248], rel=1e-6)  # from R


def test_an_interaction_gives_each_level_its_own_curve():
    frame = survey()
    basis = natural_basis(frame.x.to_numpy(), np.quantile(frame.x, [0, 0.5, 1]))
    squares = sum(np.linalg.lstsq(basis[frame.g == level], frame.y[frame.g == level])[1] for level in "abc")
    result = fit(frame, "y ~ spline(x, 2) * g")
    assert result.fit.likelihood.deviance == pytest.approx(squares.item())
    assert [each.test.df for each in result.term_tests.type_3.values()] == [2, 2, 4]


@pytest.mark.parametrize("tied", [0.0, 4.0, 9.0])
def test_ties_at_the_knots_cost_no_column(tied):
    x = np.append(np.arange(10.0), np.full(90, tied))
    result = fit({"x": x, "y": np.sin(x) + np.random.default_rng(0).normal(size=100)}, "y ~ spline(x, 5)")
    assert result.fit.estimates.rank == 6


def test_the_straight_line_is_nested_in_a_spline():
    frame = survey()
    curve, line = (fit(frame, f"count ~ {x} + g", family="poisson").fit for x in ("spline(x, 4)", "x"))
    assert compare(table(frame), curve, line).test.df == 3


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("spline(hit, 2)", "needs 3 different values"),
        ("spline(x, 2.5)", "whole number"),
        ("spline(g, 2)", "holds text"),
        ("I(spline(x, 2))", "part of a calculation"),
    ],
)
def test_refusals(term, message):
    with pytest.raises(Refusal, match=message):
        fit(survey(), f"y ~ {term}")


def test_words_name_the_spline_once_and_give_its_knots():
    x = np.arange(2000.0, 2021)
    found = fit({"year": x, "y": np.sin(x / 5)}, "y ~ spline(year, 2)").fit
    assert term_equation(found).endswith(" + spline(year, 2)")
    assert "knots at 2000, 2010 and 2020" in spline_sentences(found)[0]


def test_a_bend_is_noticed_and_its_remedy_removes_it():
    frame = survey()
    assert "bend" not in codes(fit(frame, "y ~ z + x + g"))
    frame["y"] += (frame.x - 3) ** 2
    (notice,) = (each for each in fit(frame, "y ~ z + x * g").notices if each.code == "bend")
    model = notice.remedies[0].model
    assert model.formula == "y ~ z + spline(x, 3) + g + spline(x, 3):g"
    assert "bend" not in codes(engine.fit(table(frame), model))


def test_resampled_rows_give_no_limits_for_what_depends_on_the_knots():
    found = fit(
        survey(30), "y ~ spline(x, 2) + z", covariance="hc3", intervals="bootstrap", level=0.5
    ).estimates
    assert np.isfinite(found.lower).tolist() == [False, False, False, True]
