from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import engine
from engine import requests
from engine.document import Truth, model_reference
from engine.document.figure_style import AxisStyle, FigureStyle
from engine.report.content import Facts, Figure, Grid, Line, Paragraph, Points
from engine.report.scene import Scene
from engine.report.tables import parameter_grid
from engine.report.views import views_of
from tests.engine.helpers import blocks, document, survey, table

MODELS = [
    ("y ~ x", {}),
    ("y ~ 1", {}),
    ("y ~ g*h", {}),
    ("y ~ x*g + z + h", {"weights": "w", "covariance": "hc3"}),
    ("y ~ x + I(2*x)", {"method": "ml"}),
    ("log(size) ~ x + C(m)", {}),
    ("y ~ day", {}),
    ("exact ~ x", {}),
    ("count ~ x + g", {"family": "poisson", "offset": "log(w)"}),
    ("clumped ~ g", {"family": "negative-binomial"}),
    ("size ~ x + z", {"family": "gamma", "link": "inverse"}),
    ("hits ~ x + g", {"family": "binomial", "trials": "m"}),
    ("hits ~ x", {"family": "quasibinomial", "trials": "m"}),
    ("answer ~ x + z", {"family": "binomial"}),
    ("split ~ x + z", {"family": "binomial"}),
    ("size = a*x^b", {}),
    ("size = a*exp(b*x)", {"group": "g", "weighting": "1/y^2"}),
]


def rows(n=70):
    frame = survey(n)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(n), "D")
    return frame.assign(
        day=days, exact=2 * frame.x, answer=frame.hit.map(["no", "yes"].__getitem__), split=frame.x > 3
    )


def page(doc, view="fit", **settings):
    return requests.show(replace(doc, view=view).with_analysis(settings=settings), thorough=True).page


def layers(shown, kind):
    return [layer for layer in blocks(shown, Figure)[0].layers if isinstance(layer, kind)]


def facts(shown):
    return {fact.label: fact.cell.text for block in blocks(shown, Facts) for fact in block.facts}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("text", "options"), MODELS, ids=[text for text, _ in MODELS])
def test_every_view_of_every_kind_of_model_is_well_formed(text, options):
    frame = rows()
    doc = document(frame, engine.parse_model(text, **options), "y ~ z", excluded=np.array([3, 8]))
    doc = doc.with_analysis(
        new_rows=table(frame[10:13]),
        unknowns=table(frame[10:12].drop(columns="x")),
        settings={model_reference("Model 2"): True},
    )
    for view in requests.show(doc).views:
        if view == "fit.suggestions":
            continue
        quick, shown = (requests.show(replace(doc, view=view), thorough) for thorough in (False, True))
        assert quick.view == shown.view == view and shown.page.blocks and not shown.page.pending
        for grid in blocks(shown.page, Grid):
            assert {len(row) for row in grid.rows} <= {len(grid.headings)}
    assert requests.report(doc).sections[-1].heading == "Methods"
    assert requests.predictions(doc).n_rows == 3
    assert requests.data_with_fit(doc)["Leverage"].n_missing == 2


def test_partial_residuals_scatter_about_the_curve_as_the_rows_do_about_the_fit():
    frame = rows()
    doc = document(frame, "y ~ x + z")
    shown = page(doc, **{"held.z": "14"})
    (points,), (line,) = layers(shown, Points), layers(shown, Line)
    result = engine.fit(doc.table, doc.analysis.model)
    assert_allclose(points.y - np.interp(points.x, line.x, line.y), result.rows().residual, atol=1e-12)
    assert line.y[0] == pytest.approx(result.parameters().estimate @ [1, frame.x.min(), 14])


def test_excluded_rows_stay_as_hollow_points_and_are_counted():
    doc = document(rows(), "y ~ x", excluded=np.array([4]), row_filter="g != 'zz' and m > 5")
    assert [list(layer.rows) for layer in layers(page(doc), Points) if layer.hollow] == [[4]]
    data = next(section for section in requests.report(doc).sections if section.heading == "Data")
    assert "1 excluded" in data.page.blocks[0].text


def test_a_log_response_is_drawn_as_the_median_and_a_glm_is_offered():
    shown = page(document(rows(), "log(size) ~ x"))
    remedy = next(notice for notice in shown.notices if notice.code == "median").remedies[0]
    assert layers(shown, Line)[0].label == "Fitted median"
    assert (remedy.model.formula, remedy.model.link) == ("size ~ x", "log")


def test_a_zero_dose_stays_in_the_picture_on_a_log_axis():
    doses = document({"x": [0, 1, 10, 100, 1000], "y": [1, 2, 2, 4, 9]}, "y ~ x")
    shown = page(doses.with_style("fit", FigureStyle(x=AxisStyle(log=True))))
    assert blocks(shown, Figure)[0].x.zero_at == 0.1
    assert list(layers(shown, Points)[0].x) == [0.1, 1, 10, 100, 1000]


def test_true_values_stand_beside_the_intervals_only_of_a_model_that_can_be_true():
    truths = (Truth("y = a + b*x", (("a", 2.0), ("b", 1.5))),)
    grid = blocks(page(document(rows(), "y ~ x + z", truths=truths)), Grid)[0]
    assert [row[5].text for row in grid.rows] == ["2.000", "1.500", "0"]
    grid = blocks(page(document(rows(), "y ~ log(x)", truths=truths)), Grid)[0]
    assert "True" not in [heading.text for heading in grid.headings]


def test_f_decides_when_it_and_lambda_disagree():
    shown = page(document({"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]}, "y ~ x"), "compare")
    assert float(facts(shown)["p"]) < 0.05 < float(facts(shown)["p of F"])
    assert blocks(shown, Paragraph)[0].text.startswith("The data do not show")


def test_only_like_models_are_ranked_together():
    doc = document(rows(), "size ~ x", "size ~ z", "log(size) ~ x", "size ~ nothing")
    assert [(bool(rank.text), rank.best) for rank in requests.model_ranks(doc)] == [
        (True, True),
        (True, False),
        (True, False),
        (False, False),
    ]
    grid = blocks(page(doc, "compare.all-models"), Grid)[0]
    assert sum(row[-1].value for row in grid.rows) == pytest.approx(1) and len(grid.rows) == 2


def test_exported_columns_never_replace_the_users_own():
    exported = requests.data_with_fit(document(rows().assign(Residual=7.0), "y ~ x"))
    assert exported["Residual"].values[0] == 7 and abs(exported["Residual (fit)"].values.sum()) < 1e-9


def test_errors_and_statistics_are_named_for_what_they_are():
    def headings(**options):
        model = engine.parse_model("y ~ x", **options)
        frame = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [1.2, 1.9, 3.4, 3.8, 5.3, 5.7, 7.4, 7.9]}
        return parameter_grid(Scene(document(frame, model), thorough=True)).headings

    assert "sandwich" in headings(sd_ratio=1.0)[2].tooltip
    assert [headings(intervals=each)[-2].text for each in ("wald", "bootstrap")] == ["t", "Signed root"]


def test_views_of_several_things_wait_until_there_are_several():
    frame, several = survey(), {"summary.forest", "compare.side-by-side"}
    offered = [
        several & set(views_of(Scene(document(frame, *models))))
        for models in (["y ~ x"], ["y ~ x + z"], ["y ~ x", "y ~ z"])
    ]
    assert offered == [set(), {"summary.forest"}, several]
