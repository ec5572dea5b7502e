"""Custom log-densities, fitted with no start values."""

import json

import numpy as np
import pytest
from scipy import stats
from statsmodels.discrete.count_model import ZeroInflatedPoisson

import engine
from engine.cli import run
from engine.inference.comparison import compare
from engine.models.custom import templates
from engine.models.custom.spec import CustomModel
from tests.engine.helpers import codes, fit, survey, table

FRAME = survey(200)
FRAME["zeros"] = FRAME["count"] * (np.random.default_rng(2).random(200) > 0.3)


def custom(text, frame=FRAME, **options):
    return fit(frame, text, log_density=True, **options)


def from_template(template, y, frame=FRAME):
    data = table(frame)
    return engine.fit(data, template.applied(CustomModel(formula=""), data, y, "x"))


@pytest.mark.parametrize(("x_unit", "x_shift", "y_unit"), [(1, 0, 1), (1e5, 0, 1e-7), (1, 2000, 1e8)])
def test_a_custom_normal_is_the_linear_model(x_unit, x_shift, y_unit):
    frame = FRAME.assign(x=FRAME.x * x_unit + x_shift, y=FRAME.y * y_unit)
    ours = from_template(templates.NORMAL_LINE, "y", frame)
    built_in = fit(frame, "y ~ x", method="ml", intervals="profile")
    exact = fit(frame, "y ~ x")  # the calibrated profile of a normal line gives the t interval
    for column, close in (("estimate", 1e-7), ("se", 1e-6), ("lower", 1e-5), ("upper", 1e-5)):
        expected = getattr((built_in if column == "se" else exact).estimates, column)
        assert getattr(ours.estimates, column)[:2] == pytest.approx(expected, rel=close, abs=0)
    sigma = built_in.influence.residual.std()
    assert (ours.estimates.estimate[2], ours.estimates.se[2]) == pytest.approx(
        (sigma, sigma / 20), abs=0, rel=1e-6
    )
    assert ours.fit.likelihood.maximum == pytest.approx(built_in.fit.likelihood.maximum, abs=1e-7)
    assert ours.fit.discrete is False and not ours.notices


@pytest.mark.parametrize(("family", "y"), [("poisson", "count"), ("binomial", "hit")])
def test_a_custom_count_is_the_glm(family, y):
    ours, built_in = from_template(templates.BY_FAMILY[family], y), fit(FRAME, f"{y} ~ x", family=family)
    for column in ("estimate", "se", "lower", "upper"):
        assert getattr(ours.estimates, column) == pytest.approx(getattr(built_in.estimates, column), rel=1e-5)
    assert ours.fit.likelihood.maximum == pytest.approx(built_in.fit.likelihood.maximum)
    assert ours.fit.discrete and ours.fit.sample.response.name == y


def test_the_zero_inflated_template_agrees_with_statsmodels_and_tests_on_the_boundary():
    ours = from_template(templates.ZERO_INFLATED, "zeros")
    theirs = ZeroInflatedPoisson(FRAME.zeros, np.c_[np.ones(200), FRAME.x]).fit(
        disp=0, gtol=1e-8, maxiter=200
    )
    assert ours.fit.likelihood.maximum == pytest.approx(theirs.llf)
    assert ours.estimates.estimate[1:] == pytest.approx(theirs.params.to_numpy()[1:], rel=1e-4)
    for poisson in (
        fit(FRAME, "zeros ~ x", family="poisson"),
        from_template(templates.POISSON_COUNT, "zeros"),
    ):
        test = compare(table(FRAME), ours.fit, poisson.fit).test
        assert test.p == pytest.approx(stats.chi2.sf(test.statistic, 1) / 2, abs=0, rel=1e-9)


def test_growing_spread_is_tested_against_least_squares():
    rng = np.random.default_rng(7)
    frame = FRAME.assign(y=1 + 2 * FRAME.x + np.exp(-1 + 0.5 * FRAME.x) * rng.normal(size=200))
    ours = from_template(templates.GROWING_SPREAD, "y", frame)
    assert (np.abs(ours.estimates.estimate - [1, 2, -1, 0.5]) < 3 * ours.estimates.se).all()
    comparison = compare(table(frame), ours.fit, fit(frame, "y ~ x").fit)
    assert comparison.test.df == 1 and not comparison.boundary
    assert compare(table(frame), ours.fit, fit(frame, "y ~ z").fit).test is None


def test_a_mixture_is_found_and_has_no_chi_squared_test():
    rng = np.random.default_rng(0)
    frame = FRAME.assign(y=np.where(rng.random(200) < 0.3, rng.normal(100, 5, 200), rng.normal(140, 10, 200)))
    mixture = from_template(templates.TEMPLATES[3], "y", frame)
    assert sorted(mixture.estimates.estimate[[1, 3]]) == pytest.approx([100, 140], abs=2)
    assert compare(table(frame), mixture.fit, fit(frame, "y ~ 1").fit).test is None


def test_lgamma_corners_and_labels():
    gamma = custom("(k - 1)*log(size) - size/s - k*log(s) - lgamma(k)")
    assert gamma.estimates.se == pytest.approx(
        fit(FRAME, "size", distribution="gamma").estimates.se, rel=1e-6
    )
    laplace = custom("-abs(y - a - b*x)/s - log(2*s)", intervals="wald")
    median = fit(FRAME, "y ~ x", errors="laplace")
    assert laplace.fit.likelihood.maximum == pytest.approx(median.fit.likelihood.maximum, abs=1e-5)
    shifted = custom('-(y - a - b*(g == "b"))^2/(2*s^2) - log(s^2)/2')
    means = FRAME.y.groupby(FRAME.g == "b").mean()
    assert shifted.estimates.estimate[:2] == pytest.approx([means[False], means[True] - means[False]])
    assert shifted.estimates.estimate[2] > 0


def test_a_density_without_its_constant_is_kept_from_the_built_in_models():
    ours = custom("-(y - mu)^2/(2*s^2) - log(s)")
    assert "not-normalized" in codes(ours)
    assert not compare(table(FRAME), ours.fit, fit(FRAME, "y ~ x").fit).comparable


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        ("a*size", {}, "not-converged"),
        ("-(y - a - b)^2/2", {}, "not-identifiable"),
        ("-(y - a)^2/2", {"bound": "a=10:"}, "at-bound"),
        ("-(y - a)^2/s^2", {}, "not-identifiable"),
    ],
)
def test_doubtful_maxima_are_named_and_have_no_errors(text, options, code):
    result = custom(text, **options)
    assert code in codes(result) and np.isnan(result.estimates.se).any()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y = a + b*x", "no left side"),
        ("-(u - a)^2", "no column"),
        ("-(y - x)^2", "no parameter"),
        ("log(-y^2 - a^2)", "every parameter value"),
        ("log(count) - (count - a)^2", "undefined or infinite for"),
        ("-(g - a)^2", "holds text"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(engine.Refusal, match=words):
        custom(text)


def test_templates_rename_parameters_that_are_columns_and_are_recognised():
    data = table(a=[1.0], b=[2.0])
    for template in templates.TEMPLATES:
        model = template.applied(CustomModel(formula=""), data, "a", "b")
        assert templates.recognise(model.formula, data)[:2] == (template, "a")


def test_the_command_line_tests_one_log_density_against_another(tmp_path, capsys):
    FRAME.to_csv(path := tmp_path / "data.csv", index=False)
    full, reduced = "count*(a + b*x) - exp(a + b*x)", "count*a - exp(a)"
    assert run(["fit", str(path), full, "--log-density", "--against", reduced, "--json"]) == 0
    glm = fit(FRAME, "count ~ x", family="poisson").fit
    statistic = json.loads(capsys.readouterr().out)["comparison"]["statistic"]
    assert statistic == pytest.approx(glm.likelihood.null_deviance() - glm.likelihood.deviance)
