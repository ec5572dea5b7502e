"""Adjusted means and contrasts. Values marked R are from R with emmeans, mvtnorm and lmerTest."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

from engine import Refusal, requests
from engine.cli import run
from engine.inference.means.adjusted import AdjustedMeans
from engine.inference.means.contrasts import letters, omnibus_tests
from engine.inference.means.multiplicity import multivariate_t, tukey
from engine.report.content import Brackets
from tests.engine.helpers import block, document, fit, survey, table

THREE = pd.DataFrame(
    {
        "g": np.repeat(list("abc"), [4, 6, 5]),
        "y": [4.1, 5.2, 4.7, 5.0, 6.3, 9.8, 3.9, 12.4, 7.7, 10.1, 5.9, 6.8, 5.1, 7.4, 6.6],
        "x": [1, 4, 2, 6, 3, 9, 1, 8, 5, 7, 2, 6, 1, 9, 4],
    }
)


def page(frame, model, **settings):
    shown = document(frame, model, view="compare.means")
    return requests.show(shown.with_settings({f"means.{k}": v for k, v in settings.items()}), True).page


@pytest.mark.parametrize(("k", "df"), [(3, 1), (3, 27), (10, 4.5), (100, 2), (100, 300), (6, np.inf)])
def test_tukey_follows_the_studentized_range(k, df):
    t, dfs = np.array([0.5, 2.0, 4.0]), np.full(3, float(df))
    assert_allclose(tukey(k).p(t, dfs), stats.studentized_range.sf(t * 2**0.5, k, df), rtol=3e-4)
    critical = tukey(k).critical(0.95, dfs)[0]
    assert stats.studentized_range.sf(critical * 2**0.5, k, df) == pytest.approx(0.05, rel=3e-4)


def test_a_tiny_p_keeps_its_digits():
    assert_allclose(tukey(4).p(np.array([30.0]), np.array([np.inf])), 12 * stats.norm.sf(30), rtol=1e-3)


def test_the_largest_t_agrees_with_r():
    equal = multivariate_t(0.5 + 0.5 * np.eye(5))
    assert_allclose(equal.p(np.array([3.0]), np.array([6.0])), 0.0796867, rtol=1e-4)
    general = np.array([[1, 0.6, -0.2, 0.1], [0.6, 1, 0.3, 0.5], [-0.2, 0.3, 1, 0.7], [0.1, 0.5, 0.7, 1]])
    assert_allclose(multivariate_t(general).p(np.array([2.6]), np.array([9.0])), 0.0854958, rtol=2e-3)


def test_welch_agrees_with_r():
    result = fit(THREE, "y ~ g")
    found = result.contrasts("g", "b - a", welch=True).iloc[0]
    expected = [5.3694992, 0.03232954, 0.44063043, 6.7927029]
    assert_allclose([found.df, found.p, found.lower, found.upper], expected, rtol=1e-6)
    (welch,), (pooled,) = (omnibus_tests(AdjustedMeans(result, ["g"], welch=own)) for own in (True, False))
    assert_allclose([welch.f, welch.df, welch.df_residual, welch.p], [8.5191509, 2, 7.5433331, 0.0116133091])
    assert_allclose([pooled.f, pooled.p], [3.90699, 0.049347], rtol=1e-5)
    games_howell = stats.studentized_range.sf(found.statistic * 2**0.5, 3, found.df)
    assert result.contrasts("g", welch=True).p[0] == pytest.approx(games_howell, rel=2e-4)


@pytest.mark.parametrize("log", ["log", "log10"])
def test_a_log_response_gives_ratios_as_in_r(log):
    found = fit(THREE, f"{log}(y) ~ g + x").contrasts("g")
    assert list(found.name) == ["b / a", "c / a", "c / b"]
    expected = [1.3840599, 0.15926226, 0.04048249, 1.0143383, 1.8885432]
    assert_allclose(found.loc[0, ["estimate", "se", "p", "lower", "upper"]].tolist(), expected, rtol=1e-4)


def test_repeated_measures_agree_with_r():
    z = [10.2, 12.9, 8.1, 14.4, 11, 9.3, 11.5, 13.1, 9.9, 15.2, 13, 9.8, 12.8, 15.6, 10.1, 16, 13.1, 12.2]
    frame = {"s": np.tile(range(6), 3), "t": np.repeat(list("abc"), 6), "z": z}
    found = fit(frame, "z ~ t + (1 | s)").contrasts("t")
    expected = [0.32208809, 10, 0.0165599, 0.21706148]
    assert_allclose(found.loc[0, ["se", "df", "p", "lower"]].tolist(), expected, rtol=3e-4)


def test_means_average_the_whole_grid_of_other_categories():
    frame = survey(300).assign(u=np.resize(list("kl"), 300), v=np.resize(list("mmnno"), 300))
    formula = "y ~ g*u + h*v + x"
    cells = pd.DataFrame(product(*(sorted(set(frame[c])) for c in "guhv")), columns=list("guhv"))
    cells["mean"] = smf.ols(formula, frame).fit().predict(cells.assign(x=frame.x.mean()))
    assert_allclose(fit(frame, formula).means("g").estimate, cells.groupby("g")["mean"].mean())
    assert_allclose(fit(frame, formula).means("g | h").estimate, cells.groupby(["h", "g"])["mean"].mean())


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_change_nothing(unit):
    for welch in (False, True):
        usual, scaled = (
            fit(THREE.assign(y=THREE.y * u), "y ~ g + x").contrasts("g", welch=welch) for u in (1, unit)
        )
        assert_allclose(scaled[["lower", "se"]] / unit, usual[["lower", "se"]])
        assert_allclose(scaled.p, usual.p)


def test_a_centred_number_is_held_at_zero():
    frame = survey().assign(x=lambda rows: (rows.x - rows.x.mean()).round(10))
    shown = page(frame, "y ~ x + g")
    assert any("Held at x = 0." in getattr(each, "caption", "") for each in shown.blocks)


def test_slopes_are_those_of_separate_lines_unless_the_model_makes_them_parallel():
    own = [np.polyfit(rows.x, rows.y, 1)[0] for _, rows in THREE.groupby("g")]
    assert_allclose(fit(THREE, "y ~ g*x").means("g", slope="x").estimate, own)
    parallel = fit(THREE, "y ~ g + x").contrasts("g", slope="x")
    assert (parallel.estimate == 0).all() and parallel.p.isna().all()


def test_curves_of_groups_have_their_own_errors_and_df():
    x, random = np.tile(np.linspace(0, 4, 9), 2), np.random.default_rng(1)
    frame = {
        "g": np.repeat(list("ab"), 9),
        "x": x,
        "y": random.normal(20 * np.exp(-0.6 * x), np.repeat([0.2, 1], 9)),
    }
    result = fit(frame, "y = a*exp(-k*x)", group="g")
    means, (contrast,) = result.means("g"), result.contrasts("g").itertuples()
    assert_allclose(means.se, result.predict(table(g=list("ab"), x=[2.0, 2.0])).se)
    assert contrast.df == pytest.approx(7 * sum(means.se**2) ** 2 / sum(means.se**4))


def test_an_empty_cell_is_named_and_spoils_only_its_own_contrasts():
    frame = survey().query("not (g == 'c' and h == 'p')")
    found = fit(frame, "y ~ g*h").contrasts("g | h")
    assert list(found.name[found.p.isna()]) == ["c - a | p", "c - b | p"]
    assert any(
        "“c | p”" in each.message for each in page(frame, "y ~ g*h").notices if each.code == "not-estimable"
    )


@pytest.mark.parametrize("covariance", ["model", "hc0"])
def test_zero_counts_have_an_exact_limit_and_no_ratio(covariance):
    frame = {"g": np.repeat(list("abc"), 4), "y": [0, 0, 0, 0, 3, 5, 2, 4, 7, 9, 6, 8]}
    result = fit(frame, "y ~ g", family="poisson", covariance=covariance)
    zero = result.means("g").iloc[0]
    assert_allclose([zero.estimate, zero.lower, zero.upper], [0, 0, stats.gamma.ppf(0.975, 1) / 4], rtol=1e-5)
    assert_allclose(result.contrasts("g").estimate, [np.nan, np.nan, 30 / 14], rtol=1e-6)


def test_all_successes_have_the_clopper_pearson_limit():
    frame = {"g": np.repeat(list("ab"), 5), "y": [0, 1, 0, 1, 1, 1, 1, 1, 1, 1]}
    last = fit(frame, "y ~ g", family="binomial").means("g").iloc[1]
    assert_allclose([last.estimate, last.lower, last.upper], [1, 0.025**0.2, 1], rtol=1e-5)


def test_cluster_robust_errors_are_kept():
    result = fit(survey(), "y ~ g", cluster="h")
    assert_allclose(result.contrasts("g", "reference")[["se", "df"]], result.parameters()[["se", "df"]][1:])
    with pytest.raises(Refusal, match="robust"):
        result.contrasts("g", welch=True)
    assert fit(survey(), "y ~ g", cluster="g").contrasts("g").p.isna().all()


def test_typed_contrasts():
    result, means = fit(THREE, "y ~ g"), THREE.groupby("g").y.mean()
    found = result.contrasts("g", '(b + "c")/2 - a; c - b')
    assert_allclose(found.estimate, [(means.b + means.c) / 2 - means.a, means.c - means.b])
    for text in (
        "a + b",
        "a*b - c",
        "b - a + 1",
        "log(b) - log(a)",
        "d - a",
        "2 - 1",
        "a - a",
        "a/0 - b",
        ";",
    ):
        with pytest.raises(Refusal):
            result.contrasts("g", text)


def test_marginal_effects_agree_with_statsmodels():
    frame = survey().assign(d=lambda rows: 1 * (rows.g == "b"))
    expected = smf.logit("hit ~ x + d", frame).fit(disp=0).get_margeff(dummy=True)
    found = fit(frame, "hit ~ x + d", family="binomial").marginal_effects()
    assert_allclose([found.estimate, found.se], [expected.margeff, expected.margeff_se], rtol=1e-5)


def test_means_share_a_letter_unless_they_differ():
    random = np.random.default_rng(0)
    for _ in range(20):
        differs = np.triu(random.random((7, 7)) < 0.4, 1)
        found = [set(each) for each in letters(differs | differs.T)]
        assert [[not a & b for b in found] for a in found] == (differs | differs.T).tolist()


def test_too_many_contrasts_are_refused_and_the_means_stay():
    frame = {"g": np.repeat([f"g{i}" for i in range(120)], 2), "y": np.random.default_rng(0).normal(size=240)}
    shown = page(frame, "y ~ g", contrasts="pairwise")
    assert "7,140 contrasts" in shown.notices[0].message
    assert [len(each.rows) for each in shown.blocks if hasattr(each, "rows")] == [120, 1]


def test_brackets_join_the_pairs_that_differ():
    layers = block(page(THREE, "y ~ g", scatter="pooled"), "means").layers
    (brackets,) = (each for each in layers if isinstance(each, Brackets))
    assert (brackets.left.tolist(), brackets.right.tolist()) == ([0], [1])
    assert brackets.y[0] > THREE.y.max()


def test_the_report_has_the_means_and_their_methods():
    sections = {each.heading: each.page for each in requests.report(document(THREE, "y ~ g")).sections}
    assert "Games and Howell" in block(sections["Means"], "contrasts").caption
    assert "Games and Howell" in sections["Methods"].blocks[0].text


def test_the_command_line_pools_unless_asked_and_says_when_that_misleads(tmp_path, capsys):
    THREE.to_csv(path := tmp_path / "three.csv", index=False)
    command, found = ["fit", str(path), "y ~ g", "--means", "g", "--contrasts", "reference", "--json"], []
    for extra in ([], ["--welch"]):
        assert run(command + extra) == 0
        data = json.loads(capsys.readouterr().out)
        found.append((round(data["contrasts"][0]["df"], 2), "unequal-scatter" in str(data["warnings"])))
    assert found == [(12, True), (5.37, False)]
