"""Weights of 1/x, and the unknowns of a standard curve."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from engine.inference.comparison import compare, fit_beside
from engine.models.parsing import parse_model, parse_reduced
from engine.problems import Refusal
from engine.report.content import Grid
from engine.report.data import fit_data
from engine.report.scene import Scene
from engine.report.standards.reading import read_samples
from engine.report.views.standards import unknowns_page
from tests.engine.helpers import document

X = np.repeat([1.0, 2, 5, 20, 100, 250, 500], 2)
Y = (0.5 + 2 * X) + 0.1 * X * np.random.default_rng(0).normal(size=len(X))


def scene_of(formula, unknown=(), x=X, y=Y, columns=None, **options):
    data = dict(x=np.append(x, np.full(len(unknown), np.nan)), y=np.append(y, unknown), **columns or {})
    return Scene(document(data, parse_model(formula, **options)), thorough=True)


def unknowns(scene):
    return fit_data(scene, None, None, False)["unknowns"]


@pytest.mark.parametrize("formula", ["y ~ x", "y = a + b*x"])
@pytest.mark.parametrize(("weighting", "power"), [("1/x", 1), ("1/x^2", 2)])
def test_limits_are_where_the_weighted_band_meets_the_mean(formula, weighting, power):
    scene = scene_of(formula, [80.0, 84, 82], weighting=weighting)
    wls = sm.WLS(Y, sm.add_constant(X), X**-power).fit()
    assert_allclose(scene.result.estimates.se, wls.bse, rtol=1e-6)
    one, three = unknowns(scene)[2], read_samples(scene, [np.arange(14, 17)])
    assert (one["row"], one["flag"]) == (17, "")
    assert_allclose(one["estimate"], (82 - wls.params[0]) / wls.params[1])
    for m, ends in ((1, [one["lower"], one["upper"]]), (3, [three.lower[0], three.upper[0]])):
        band = wls.get_prediction(np.c_[[1, 1], ends])
        margin = stats.t.ppf(0.975, 12) * np.sqrt(
            band.var_pred_mean + wls.scale * np.array(ends) ** power / m
        )
        assert_allclose(band.predicted_mean + [1, -1] * margin, 82, rtol=1e-6)


def test_a_constant_is_tested_under_the_same_weights():
    scene = scene_of("y ~ x", weighting="1/x^2")
    constant = fit_beside(scene.table, scene.fit, parse_reduced(scene.model, "y ~ 1"))
    expected = sm.WLS(Y, sm.add_constant(X), X**-2).fit().fvalue
    assert_allclose(compare(scene.table, scene.fit, constant).test.f, expected)


def test_weights_need_one_positive_x():
    with pytest.raises(Refusal, match="above zero"):
        scene_of("y ~ x", x=X - 1, weighting="1/x")
    with pytest.raises(Refusal, match="one numeric predictor"):
        scene_of("y ~ x + z", columns={"z": np.sqrt(X)}, weighting="1/x")


@pytest.mark.parametrize("sign", [1, -1])
def test_unknowns_beyond_the_standards_are_flagged(sign):
    x = np.repeat([0, 1.0, 3, 10, 30, 100], 2)
    y = sign * (2 * x / (10 + x) + np.tile([0.01, -0.01], 6))
    found = unknowns(scene_of("y = a*x/(b + x)", sign * np.array([0.05, 1, 1.9, 2.5]), x, y))
    assert [each["flag"] for each in found] == ["below", "", "above", "above"]
    assert_allclose([each["estimate"] for each in found[:3]], [0.5 / 1.95, 10, 190], rtol=1e-5)
    assert found[3]["estimate"] is None  # beyond the plateau, and not on the branch past the pole


def test_a_response_that_the_curve_has_twice_is_ambiguous():
    x = np.arange(11.0)
    (found,) = unknowns(scene_of("y ~ poly(x, 2)", [9.0], x, (x - 5) ** 2 + 0.1 * np.cos(9 * x)))
    assert (found["estimate"], found["flag"]) == (None, "ambiguous")


def test_each_unknown_is_read_off_the_curve_of_its_group():
    x, groups = np.tile(X, 2), ["a"] * 14 + ["b"] * 14 + ["b", "a", "c"]
    scene = scene_of("y = k*x", [100.0] * 3, x, np.append(Y, 2 * Y), {"g": groups}, group="g")
    b, a, c = unknowns(scene)
    assert_allclose(a["estimate"], 2 * b["estimate"])
    assert c["flag"] == "no-curve"


def grids(page):
    return {
        block.id: [dict(zip((top.text for top in block.headings), row, strict=True)) for row in block.rows]
        for block in page.blocks
        if isinstance(block, Grid)
    }


@pytest.mark.parametrize(
    "dilutions", [[10, 10, 20, None], [0.1, 0.1, 0.05, 1], ["1:10", "1:10", "1:20", "neat"]]
)
def test_replicates_are_averaged_and_multiplied_by_their_dilution(dilutions):
    columns = {"Sample": ["Std"] * 14 + ["A", "A", "A", "B"], "Dilution": [None] * 14 + dilutions}
    scene = scene_of("y ~ x", [80.0, 84, 41, 5000], columns=columns, weighting="1/x^2")
    a, b = sm.WLS(Y, sm.add_constant(X), X**-2).fit().params
    found = grids(unknowns_page(scene))
    assert_allclose(
        [row["x"].value for row in found["samples"]], (np.array([82, 41, 5000]) - a) / b * [10, 20, 1]
    )
    assert_allclose(found["samples"][0]["CV %"].value, 100 * np.sqrt(8) / 82)
    assert [row["Note"].text for row in found["samples"]] == ["", "", "above the standards"]
    assert_allclose(found["recovery"][0]["Recovery %"].value, 100 * (Y[:2].mean() - a) / b)
    assert_allclose(found["detection"][0]["Detection"].value, 3.3 * np.sqrt(scene.fit.estimates.scale) / b)


def test_a_plate_has_limits_from_its_blanks_and_z_prime_from_its_controls():
    blanks = [0.4, 0.5, 0.6, 0.3, 0.7, 0.5]
    roles = (
        ["standard"] * 14 + ["blank"] * 6 + ["positive control", "negative control"] * 2 + [None, "sample"]
    )
    scene = scene_of("y ~ x", [*blanks, 100, 10, 104, 12, 7, 30], columns={"role": roles})
    page = unknowns_page(scene)
    found = grids(page)
    assert [row["Row"].value for row in found["samples"]] == [26]
    assert found["samples"][0]["Note"].text == ""
    slope = np.polyfit(X, Y, 1)[0]
    assert_allclose(found["detection"][0]["Quantification"].value, 10 * np.std(blanks, ddof=1) / slope)
    assert f"{1 - 3 * (np.sqrt(8) + np.sqrt(2)) / 91:.2f}" in page.blocks[-1].text


def test_the_replicates_suggest_a_weighting():
    (notice,) = unknowns_page(scene_of("y ~ x", [80.0])).notices
    assert notice.remedies[0].model.weighting == "1/x^2"
    assert not unknowns_page(scene_of("y ~ x", [80.0], weighting="1/x^2")).notices
    assert not unknowns_page(scene_of("y ~ x", [80.0], y=2 * X + np.tile([1, -1], 7))).notices


@pytest.mark.filterwarnings("error")
def test_a_curve_that_overflows_is_read_and_a_level_one_is_not():
    scene = scene_of("y ~ x", [300.0], family="gaussian", link="log")
    a, b = scene.fit.estimates.values
    assert_allclose(unknowns(scene)[0]["estimate"], (np.log(300) - a) / b)
    assert unknowns(scene_of("y = a + 0*x", [300.0]))[0]["flag"] == "no-curve"
