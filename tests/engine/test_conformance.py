"""What must hold for every kind of model, family and distribution. A new kind needs a line in CASES."""

import io
import json
import sys
from dataclasses import astuple, dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import engine
from engine import requests
from engine.cli import run
from engine.document import model_reference
from engine.document.edits import revise
from engine.document.project import load_project, save_project
from engine.document.store import FitStore
from engine.inference.comparison import compare_alike
from engine.models import registry
from engine.models.conversion import convert
from engine.models.criteria import criteria
from engine.models.distributions.library import FITTED
from engine.models.errors.spec import ERRORS
from engine.models.families import FAMILIES
from engine.models.kind import ModelKind
from engine.models.linear.kind import KIND as LINEAR
from engine.models.linear.spec import LinearModel
from engine.models.resampling import refit_to_responses, refit_to_rows, simulate
from engine.problems import Refusal
from engine.report.content import Facts, Figure, Grid
from engine.report.export import tables
from engine.report.export.data import write_data
from engine.report.export.webpage import Image, report_html
from engine.table.steps import RenameColumn
from tests.engine.helpers import document, survey, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FRAME = survey(41).assign(
    spiky=lambda rows: rows["size"] + 0.4 * np.random.default_rng(3).standard_t(3, len(rows)),
    subject=np.arange(41) % 7,
    nested=lambda rows: rows.y + 2 * np.sin(rows.subject) + rows.x * np.cos(2 * rows.subject),
    visits=lambda rows: rows.clumped * (1 + rows.subject % 3) ** 2,
    rating=lambda rows: np.array(["low", "medium", "high"])[
        (rows["count"] + rows.subject % 2).clip(1, 5) // 2
    ],
    gappy=lambda rows: rows.clumped * (rows.subject % 3 > 0),
    answer=lambda rows: rows.hit.map({0: "no", 1: "yes"}),
    detected=lambda rows: rows["size"].clip(lower=2.5),
    detected_below=lambda rows: (rows["size"] < 2.5).astype(int),
)


def _glm(family):
    if family.proportions:
        return engine.parse_model("hits ~ x + g", family=family.name, trials="m")
    response = "clumped" if family.discrete else "size"
    return engine.parse_model(f"{response} ~ x + g", family=family.name)


CASES = {
    **{f"linear, {e}": engine.parse_model("spiky ~ x + g", errors=e, weights="w") for e in ERRORS},
    "linear, options": engine.parse_model("log(size) ~ x*g", reference="g=b", offset="z/9", covariance="hc3"),
    "mixed, slopes": engine.parse_model("nested ~ x + g + (1 + x | subject)", weights="w"),
    "mixed, crossed": engine.parse_model("nested ~ x + (1 | subject) + (1 | g)", method="ml"),
    "linear, ml": engine.parse_model("y ~ x + z", method="ml"),
    "linear, clusters": engine.parse_model("nested ~ spline(x, 3) + g", cluster="subject", weights="w"),
    "glm, clusters": engine.parse_model("count ~ spline(x, 2)*g", family="poisson", cluster="subject"),
    **{f"glm, {family.name}": _glm(family) for family in FAMILIES},
    "glmm, quadrature": engine.parse_model("visits ~ x + (1 | subject)", family="negative-binomial"),
    "glmm, laplace": engine.parse_model("hits ~ x + (1 + z || subject)", family="binomial", trials="m"),
    "glmm, gaussian": engine.parse_model("nested ~ x + (1 | subject)", family="gaussian"),
    "censored line": engine.parse_model("log(detected) ~ x + g", weights="w"),
    "curve, censored": engine.parse_model("detected = a*x^b", derive="twice=2*b"),
    "firth": engine.parse_model("answer ~ x + g", family="binomial", method="firth"),
    "ordinal": engine.parse_model("rating ~ x + g", family="ordinal"),
    "multinomial": engine.parse_model("rating ~ x + g", family="multinomial", reference="rating=low"),
    "cox": engine.parse_model("size ~ x + g", family="cox", status="hit"),
    "weibull": engine.parse_model("size ~ x + g", family="weibull", status="hit"),
    "distribution, status": engine.parse_model("size", distribution="weibull", status="hit"),
    "lognormal": engine.parse_model("size ~ x", family="lognormal", status="answer", offset="z/9"),
    "cox, strata": engine.parse_model("m ~ x", family="cox", status="answer", strata="g", offset="z/9"),
    "zip": engine.parse_model("gappy ~ x + g", family="zero-inflated-poisson"),
    "zinb": engine.parse_model("gappy ~ x", family="zero-inflated-negative-binomial", zeros="x"),
    "glm, labels": engine.parse_model("answer ~ x", family="binomial", link="probit", event="no"),
    **{f"curve, {e}": engine.parse_model("spiky = a*x^b", errors=e) for e in ERRORS},
    "curve, groups": engine.parse_model("size = a*x^b", group="g", share="b", derive="twice=2*b"),
    "curve, groups apart": engine.parse_model("size = a*x^b", group="g", derive="twice=2*b"),
    "curve, groups sharing": engine.parse_model("size = a*x^b", group="g", share="b", scatter="separate"),
    "curve, population": engine.parse_model("spiky = a*x^b", repeated_in="g", varying="a", derive="c=2*b"),
    "curve, errors in x": engine.parse_model("size = a*x^b", sd_ratio=3.0, proportional=True, derive="c=2*b"),
    "deming": engine.parse_model("size ~ x", sd_ratio=3.0, proportional=True),
    "curve, system": engine.parse_model("dA/dx = b*A; A(0) = a; size = A", derive="twice=2*b"),
    "curve, 1/y^2": engine.parse_model("size = a*exp(b*x)", weighting="1/y^2"),
    "curve, sd": engine.parse_model("size = a*x^b", weighting="sd", weights="w", bound="b=0:"),
    **{
        f"distribution, {d.name}": engine.parse_model("count" if d.discrete else "size", distribution=d.name)
        for d in FITTED
    },
    "distribution, best": engine.parse_model("log(size)", distribution="best"),
    "custom, counts": engine.parse_model(
        "count*(a + b*x) - exp(a + b*x) - lgamma(count + 1)", log_density=True, start="a=1"
    ),
    "custom, normal": engine.parse_model("-log(2*pi*s^2)/2 - (y - a - b*x)^2/(2*s^2)", log_density=True),
    "custom, unnormalized": engine.parse_model("-(y - a - b*x)^2/2", log_density=True),
}
every_case = pytest.mark.parametrize("model", CASES.values(), ids=CASES)


def fitted(model, frame=FRAME):
    return engine.fit(table(frame), model).fit


def errors(fit):
    return np.linalg.norm(fit.estimates.root, axis=1) * np.sqrt(fit.estimates.scale)


def assert_same_fit(one, other):
    slack = 1e-4 * np.nan_to_num(errors(one), nan=np.inf)
    assert (np.abs(one.estimates.values - other.estimates.values) <= slack).all()
    assert_allclose(errors(one), errors(other), rtol=1e-3)
    assert one.likelihood.deviance == pytest.approx(other.likelihood.deviance, rel=1e-6)


def test_every_kind_has_a_case():
    assert {type(model) for model in CASES.values()} == set(registry.SPECS)


@every_case
def test_renaming_every_column_changes_nothing(model):
    # "a" and "b" are the names of parameters too.
    names = {name: f"my <{name}>" for name in FRAME} | {"x": "a", "g": "b"}
    renamed = revise(document(FRAME, model), *(RenameColumn(*pair) for pair in names.items()))
    assert_same_fit(fitted(model), engine.fit(renamed.table, renamed.analysis.model).fit)


@every_case
def test_a_saved_model_reopens_and_runs_from_the_command_line(model, tmp_path, capsys):
    save_project(document(FRAME, model), path := tmp_path / "work.fitwright")
    loaded, notices = load_project(path)
    assert (loaded.analysis.model, notices) == (model, ())
    assert run(["fit", str(path), "--json", "--intervals", "wald"]) == 0
    printed = json.loads(capsys.readouterr().out)
    estimates = engine.fit(table(FRAME), replace(model, intervals="wald")).parameters().estimate
    assert_allclose(np.array([each["estimate"] for each in printed["parameters"]], float), estimates)


@every_case
def test_the_order_of_the_rows_changes_nothing(model):
    fit = fitted(model)
    assert_same_fit(fit, refit_to_rows(fit, np.random.default_rng(0).permutation(fit.sample.n)))


def everything(result, rows):
    """The estimates, criteria and diagnostics, and the test against the constant alone where there is one."""
    fit, null = result.fit, registry.kind_of(result.fit.model).null_model(result.fit)
    test = null and compare_alike(fit, engine.fit(table(rows), null).fit).test
    return [
        *(fit.sample.n, fit.df_residual, *astuple(criteria(fit)), *astuple(result.diagnostics)),
        *(astuple(test) if test else ()),
        *np.ravel(astuple(result.estimates)[1:]),
    ]


@every_case
def test_frequencies_give_what_the_repeated_rows_give(model):
    frame = FRAME.assign(times=np.arange(len(FRAME)) % 4)
    model = replace(model, intervals="wald")
    counted = engine.fit(table(frame), replace(model, frequencies="times"))
    repeated = engine.fit(table(long := frame.loc[frame.index.repeat(frame.times)]), model)
    assert counted.fit.sample.n == frame.times.sum()
    assert_allclose(everything(counted, frame), everything(repeated, long), rtol=1e-9)
    if counted.fit.mean:
        assert list(counted.rows().index) == list(np.flatnonzero(frame.times) + 1)
        assert_allclose(counted.rows(), repeated.rows().iloc[frame.times.cumsum().unique()[:-1]])


@every_case
def test_the_units_of_a_column_change_only_the_units_of_the_results(model):
    fit = fitted(model)
    rescaled = fitted(model, FRAME.assign(x=FRAME.x * 1e4))
    assert rescaled.likelihood.deviance == pytest.approx(fit.likelihood.deviance, rel=1e-6)
    if fit.mean:
        assert_allclose(rescaled.mean.fitted, fit.mean.fitted, rtol=1e-5)
    # Where the scatter is estimated, the density of a response in other units is a multiple of the first.
    name = fit.sample.response.name
    free_scale = fit.mean.dispersion_estimated if fit.mean else fit.discrete is False
    if free_scale and name in FRAME and fit.likelihood.maximum is not None:
        shifted = fitted(model, FRAME.assign(**{name: FRAME[name] * 1e3})).likelihood.maximum
        assert shifted == pytest.approx(
            fit.likelihood.maximum - (fit.sample.n - fit.sample.n_censored) * np.log(1e3), rel=1e-6
        )


SOLVED_HERE = {name: model for name, model in CASES.items() if not name.startswith(("curve", "deming"))}


def unit_free(result, rows):
    """What the units of the columns must not change."""
    fit, estimates = result.fit, result.estimates
    diagnostics = astuple(replace(result.diagnostics, condition_number=1.0))
    widths = (estimates.upper - estimates.lower) / estimates.se
    if fit.mean is None:
        return [*widths]
    found, influence = result.predictions(table(rows)), result.influence
    limits = [found.se, found.lower, found.upper, found.predict_lower, found.predict_upper]
    by_row = [influence.standardized, influence.cooks, influence.leverage, *(limits / found.fit)]
    return [*widths, *estimates.statistic[1:], *diagnostics, *np.ravel(by_row)]


@pytest.mark.parametrize("factor", [1e-290, 1e160])
@pytest.mark.parametrize("model", SOLVED_HERE.values(), ids=SOLVED_HERE)
def test_values_whose_squares_no_double_holds_give_the_same_results(model, factor):
    ordinary = engine.fit(table(FRAME), model)
    fit = ordinary.fit
    free_scale = fit.mean.dispersion_estimated if fit.mean else fit.discrete is False
    measured = {fit.sample.response.name, "w"} - {"hits"} if free_scale else set()
    for name in sorted(({"x"} | measured).intersection(fit.sample.table.names)):
        rows = FRAME.assign(**{name: FRAME[name] * factor})
        if fit.mean and fit.mean.link.name == "inverse-squared" and name != "x":
            with pytest.raises(Refusal, match="beyond the range of numbers"):
                engine.fit(table(rows), model)
            continue
        result = engine.fit(table(rows), model)
        assert_allclose(unit_free(result, rows), unit_free(ordinary, FRAME), rtol=2e-3, atol=1e-6)
        if fit.likelihood.maximum is not None:
            change = (
                -(fit.sample.n - fit.sample.n_censored) * np.log(factor) * (name == fit.sample.response.name)
            )
            assert result.fit.likelihood.maximum - change == pytest.approx(fit.likelihood.maximum, abs=1e-5)


@every_case
def test_a_fit_to_its_own_simulated_responses_is_near_the_first(model):
    fit = fitted(model, pd.concat([FRAME] * 10))
    y = simulate(fit, np.random.default_rng(0))
    if y is None:
        assert fit.likelihood.maximum is None or fit.discrete is None
        return
    again = refit_to_responses(fit, y)
    categories = again.outcome and again.outcome.categories
    assert_allclose(categories.codes if categories else again.sample.y, y)
    if again.estimates.names == fit.estimates.names:
        assert not (np.abs(again.estimates.values - fit.estimates.values) > 5 * errors(fit)).any()


@every_case
def test_it_becomes_a_model_of_every_other_kind(model):
    rows = table(FRAME.drop(columns="answer").assign(answer=FRAME.hit))
    for spec in set(registry.SPECS) - {type(model)}:
        converted = convert(spec, model, rows)
        converted.check()
        assert type(converted) is spec and converted.level == model.level


@every_case
def test_adjusted_means_are_the_predictions_at_the_means_of_the_numbers(model):
    result = engine.fit(table(FRAME), model)
    if result.fit.mean is None or "g" not in result.fit.mean.surface.columns:
        with pytest.raises(Refusal):
            result.means("g")
        return
    means = result.means("g")
    expected = result.predictions(table(g=list("abc"), x=[FRAME.x.mean()] * 3, z=[FRAME.z.mean()] * 3), False)
    if model.formula.startswith("log("):
        means = means.assign(estimate=np.log(means.estimate), se=means.se / means.estimate)
    assert_allclose([means.estimate, means.se], [expected.fit, expected.se], rtol=1e-6)
    assert result.contrasts("g").p.between(0, 1).all()


@every_case
def test_every_view_and_every_export(model):
    work = document(FRAME, model, "y ~ z", excluded=np.array([3, 8])).with_analysis(
        new_rows=table(FRAME[10:13]),
        unknowns=table(FRAME[10:11].drop(columns="x")),
        settings={model_reference("Model 2"): True},
    )
    store = FitStore()
    for view in requests.show(work, store=store).views:
        shown = requests.show(replace(work, view=view), view != "fit.suggestions", store)
        assert shown.view == view and shown.page.blocks
        figures = [block for block in shown.page.blocks if isinstance(block, Figure)]
        assert len({figure.id for figure in figures}) == len(figures)
        for figure in figures:
            assert len({(layer.id, layer.series) for layer in figure.layers}) == len(figure.layers), view
        for grid in (tables.as_grid(b) for b in shown.page.blocks if isinstance(b, Grid | Facts)):
            assert {len(row) for row in grid.rows} <= {len(grid.headings)}
            for write in (tables.to_plain, tables.to_html, tables.to_markdown, tables.to_latex):
                assert write(grid).count("\n") > len(grid.rows)
    fit = store.result_for(work, model).fit
    html = report_html(requests.report(work, store), lambda each: Image(each.name, 1, 1))
    assert registry.kind_of(model).describe(fit) in html
    if fit.mean:
        assert requests.predictions(work, store).n_rows == 3
        write_data(requests.data_with_fit(work, store), ".csv", file := io.BytesIO())
        assert pd.read_csv(io.BytesIO(file.getvalue()))["Leverage"].isna().sum() == 2


def test_a_kind_that_claims_nothing_is_described_in_its_own_words_and_gets_no_f_test(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Novel(LinearModel):
        kind = "novel"

    minimal = ModelKind(
        fit=LINEAR.fit,
        variables=LINEAR.variables,
        convert=LINEAR.convert,
        nesting=LINEAR.nesting,
        describe=lambda fit: "A novel model",
    )
    monkeypatch.setitem(
        sys.modules, f"{Novel(formula='y ~ x').kind_folder}.kind", SimpleNamespace(KIND=minimal)
    )
    full, reduced = Novel(formula="y ~ x + z"), Novel(formula="y ~ x")
    test = compare_alike(fitted(full), fitted(reduced)).test
    assert test.p < 1e-3 and np.isnan(test.f)
    html = report_html(requests.report(document(FRAME, full)), lambda each: Image(each.name, 1, 1))
    assert "A novel model" in html and "ANOVA" not in html and "Nonlinear" not in html
