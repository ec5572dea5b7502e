"""CR2 errors, their df and joint tests. The expected values are from R's clubSandwich."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.inference import cluster_robust
from engine.inference.comparison import compare
from engine.problems import Refusal
from tests.engine.helpers import codes, fit, table


def clustered():
    """The sizes reach each of the ways to adjust a cluster."""
    rng = np.random.default_rng(1)
    g = np.repeat(np.arange(8), [1, 3, 3, 7, 12, 30, 60, 90])
    x, u = rng.normal(size=len(g)) + g / 4, rng.normal(size=8)[g] * 0.5
    frame = pd.DataFrame({"g": g, "x": x, "a": np.array(list("pqr"))[rng.integers(3, size=len(g))]})
    return frame.assign(
        w=rng.uniform(0.2, 5, len(g)),
        y=x + u + rng.normal(size=len(g)),
        k=rng.poisson(np.exp(1 + 0.5 * x + u)),
        b=(rng.random(len(g)) < 1 / (1 + np.exp(1 - x - u))) * 1,
    )


@pytest.mark.parametrize(
    ("formula", "options", "expected"),  # the SE and df of x; F and its denominator df for a
    [
        ("y ~ x", {}, (0.16047571, 2.37997008, 13.9243614, 1.45491243)),
        ("y ~ x", {"weights": "w"}, (0.25543643, 2.20021293, 7.15048813, 1.18799429)),
        ("k ~ x", {"family": "poisson"}, (0.02825187, 2.00472032, 0.29311586, 1.07128452)),
        ("b ~ x", {"family": "binomial"}, (0.16283480, 2.44633238, 4.59572739, 1.56446631)),
        ("y ~ x + C(g)", {}, (0.16247980, 2.04876580, 10.0198226, 1.30438821)),
        ("y ~ x + C(g)", {"weights": "w"}, (0.25187621, 1.95720047, 16.7793249, 1.05976427)),
        ("k ~ x + C(g)", {"family": "poisson"}, (0.003850808, 1.82644395, 0.34767886, 1.12107556)),
    ],
)
def test_as_clubsandwich(formula, options, expected):
    full, reduced = (fit(clustered(), text, cluster="g", **options) for text in (f"{formula} + a", formula))
    slope = full.parameters().iloc[1]
    term = [*full.term_tests.type_2.values()][-1].test
    for test in (term, compare(table(clustered()), full.fit, reduced.fit).test):
        assert (slope.se, slope.df, test.f, test.df_denominator) == pytest.approx(expected, rel=1e-5)
        assert test.p_calibrated == pytest.approx(stats.f.sf(expected[2], 2, expected[3]), rel=1e-5)
    assert slope.upper - slope.estimate == pytest.approx(stats.t.isf(0.025, slope.df) * slope.se)


def test_clusters_of_one_row_give_hc2():
    frame = clustered().assign(row=lambda frame: frame.index)
    found, expected = (fit(frame, "y ~ x + a", **o) for o in ({"cluster": "row"}, {"covariance": "hc2"}))
    assert found.estimates.se == pytest.approx(expected.estimates.se)


@pytest.mark.parametrize("n_rows", [1, 3000])
@pytest.mark.parametrize("options", [{}, {"weights": "w"}])
def test_the_band_at_zero_is_the_interval_of_the_intercept(n_rows, options):
    result = fit(clustered(), "y ~ x + b", cluster="g", **options)
    band = result.predictions(table(x=np.arange(n_rows) / 1000, b=np.zeros(n_rows)))
    assert (band.lower[0], band.upper[0]) == pytest.approx(
        (result.estimates.lower[0], result.estimates.upper[0])
    )


def test_what_rests_on_one_cluster_has_no_error():
    result = fit(clustered(), "y ~ x + C(g)", cluster="g")
    assert np.isfinite(result.estimates.p).tolist() == [False, True, *[False] * 7]
    assert "few-clusters" in codes(result)
    band = result.predictions(table(x=[1.0], g=[4.0]))
    assert np.isfinite(band.fit) and np.isnan([band.se, band.lower, band.predict_upper]).all()


def test_rows_with_no_cluster_are_left_out():
    frame = clustered().assign(g=lambda frame: frame.g.where(frame.index % 10 > 0))
    result = fit(frame, "y ~ x", cluster="g")
    assert result.fit.sample.n_dropped == 21
    assert result.estimates.se == pytest.approx(fit(frame.dropna(), "y ~ x", cluster="g").estimates.se)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", {"cluster": "b"}, "at least 3 clusters"),
        ("y ~ x", {"cluster": "g", "covariance": "hc3"}, "HC3"),
        ("y ~ x", {"cluster": "g", "intervals": "bootstrap"}, "bootstrap"),
        ("y ~ x + (1 | g)", {"cluster": "g"}, "no random terms"),
        ("y = c * x", {"cluster": "g"}, "~ formula"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(Refusal, match=message):
        fit(clustered(), formula, **options).parameters()


def test_the_notice_of_clusters_is_quiet_for_them_and_for_groups_within_them():
    rng, subject = np.random.default_rng(0), np.repeat(np.arange(24), 6)
    y = rng.normal(size=24)[subject] * 2 + rng.normal(size=144)
    frame = {"subject": subject, "site": subject // 3, "x": rng.normal(size=144), "y": y}
    assert "clustered" in codes(fit(frame, "y ~ x"))
    for column in ("subject", "site"):
        assert "clustered" not in codes(fit(frame, "y ~ x", cluster=column))


def test_type_3_of_a_mixed_model_has_the_df_of_lmertest():
    tests = fit(clustered(), "y ~ x*a + w + (1 | g)", intervals="wald").term_tests.type_3.values()
    assert [each.test.f for each in tests] == pytest.approx(
        [118.76898, 0.658657, 0.0228033, 0.0176137], rel=1e-4
    )
    assert [each.test.df_denominator for each in tests] == pytest.approx(
        [198.236, 198.454, 197.23, 197.058], rel=1e-4
    )


def test_too_much_work_for_the_df_is_refused_but_the_clusters_own_parameters_are_free(monkeypatch):
    monkeypatch.setattr(cluster_robust, "MOST_WORK", 2_000)
    frame = clustered()
    assert np.isfinite(fit(frame, "y ~ x + C(g)", cluster="g").parameters().p[1])
    with pytest.raises(Refusal, match="its own degrees of freedom"):
        fit(frame, "y ~ spline(x, 8)", cluster="g").parameters()
    assert np.isfinite(fit(frame, "y ~ spline(x, 8)", cluster="g", intervals="z").parameters().p).all()
