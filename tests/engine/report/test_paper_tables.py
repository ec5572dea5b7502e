"""Tables for papers and the forest plot: their rows, their numbers, and how those are written."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import engine
from engine import requests
from engine.document.project.files import load_project, save_project
from engine.document.settings import beside_key
from engine.document.table_format import TableFormat
from engine.report.content import Cell, Grid, Heading, Page
from engine.report.export.tables import to_html, to_latex, to_markdown, to_plain, unrounded
from engine.report.formatting import formatted, p_text, with_decimals
from tests.engine.helpers import document, fit, survey

FRAME = survey()
APA = TableFormat(2, True, "apa")


def logistic(right, **options):
    return engine.parse_model(f"hit ~ {right}", family="binomial", **options)


def page(*models, view="compare.side-by-side", frame=FRAME, settings=None, thorough=True, **fields):
    work = document(frame, *models, view=view, **fields).with_analysis(settings=settings or {})
    return requests.show(work, thorough).page


def rows(grid):
    return {row[0].text: row[1:] for row in grid.rows}


def test_models_of_one_response_stand_side_by_side_with_their_final_numbers():
    (grid,) = page(logistic("x"), logistic("g + x", reference=["g=b"]), "y ~ x").blocks
    cells, final = rows(grid), fit(FRAME, "hit ~ g + x", family="binomial", reference=["g=b"]).estimates
    assert grid.spanners == [("", 1), ("Model 1", 2), ("Model 2", 2)]
    assert [(row[0].text, row[0].role) for row in grid.rows[: -grid.foot]] == [
        ("x", ""), ("g", "group"), ("b", "member"), ("a", "member"), ("c", "member"),
    ]  # fmt: skip
    assert [cell.text for cell in cells["b"]] == ["", "", "Reference", ""]
    assert cells["x"][2].source.numbers == approx(np.exp([final.estimate[3], final.lower[3], final.upper[3]]))
    assert cells["x"][3].value == final.p[3] and cells["Events"][0].value == FRAME.hit.sum()
    assert cells["AIC"][0].value == approx(smf.logit("hit ~ x", FRAME).fit(disp=0).aic)


def test_an_interaction_has_one_row_however_it_is_typed():
    cells = rows(page("y ~ x*g + x*z", "y ~ z*x + g*x").blocks[0])
    assert [name for name in cells if "×" in name] == ["g × x", "x × z"]
    assert cells["x × z"][0].value == approx(cells["x × z"][2].value)


def test_a_tick_follows_its_model_through_a_rename():
    work = document(FRAME, "y ~ x", "y ~ z", "size ~ x", view="compare.side-by-side")
    work = work.with_setting(beside_key("Model 2"), False).with_setting(beside_key("Model 3"), True)
    work = replace(replace(work, current=2).rename("Size"), current=0)
    (grid,) = requests.show(work).page.blocks
    assert [name for name, _ in grid.spanners] == ["", "Model 1", "Size"]
    assert "AICs cannot be compared" in grid.caption


def test_separation_in_another_model_is_told_and_gives_no_ratio():
    shown = page(logistic("x"), logistic("x + k"), frame=FRAME.assign(k=FRAME.hit * (FRAME.x > 4)))
    assert np.isnan(rows(shown.blocks[0])["k"][2].value) and "no finite estimate" in shown.blocks[0].caption
    assert any(notice.serious and "Model 2" in notice.message for notice in shown.notices)


def test_provisional_numbers_stay_marked_in_any_format():
    shown = page(logistic("x"), view="summary.table", thorough=False, table_format=APA)
    assert shown.pending and all(cell.text.startswith("≈") for cell in rows(shown.blocks[0])["x"])


def test_the_forest_plot_draws_the_numbers_of_the_table():
    models = logistic("x"), logistic("x + g")
    (figure,) = page(*models, view="summary.forest", settings={"forest.beside": True}).blocks
    cells, layers = rows(page(*models).blocks[0]), {(each.id, each.series): each for each in figure.layers}
    points, bars = layers["estimates", "model:Model 2"], layers["intervals", "model:Model 2"]
    expected = np.array([cells[name][2].source.numbers for name in "xbc"]).T
    assert np.array([points.x, bars.lower, bars.upper]) == approx(expected)
    labels = dict(figure.y.ticks)
    assert [labels[round(y)] for y in points.y] == ["x", "g: b", "g: c"]
    assert labels[layers["reference", ""].y[0]] == "g: a (reference)"
    assert figure.x.log and layers["null", ""].at == 1


@pytest.mark.parametrize(
    ("value", "text"),
    [(1.236, "1.24"), (-0.0012, "-0.001"), (-0.0, "0.00"), (np.inf, "∞"), (3e20, "3.00e20")],
)
def test_decimals_never_round_to_zero(value, text):
    assert with_decimals(value, 2) == text


def test_a_limit_is_not_rounded_to_no_effect():
    cell = Cell.of_interval(np.array([1.0162, 1.0004, 1.03]), 3, null=1)
    shown = formatted(Page((Grid("grid", "", (Heading(""),), ((cell,),)),)), APA)
    assert cell.text == shown.blocks[0].rows[0][0].text == "1.0162 (1.0004 to 1.0300)"


def test_styles_of_p():
    assert [p_text(p, "apa") for p in (0.00096, 0.0312, 0.9996)] == ["< .001", ".031", "> .999"]
    assert p_text(1e-9, "journal") == "< 0.001"


def test_the_format_is_saved_and_copies_keep_full_precision(tmp_path):
    work = document(FRAME, "y ~ x", "y ~ x + g", view="compare.side-by-side", table_format=APA)
    save_project(work, tmp_path / "paper.fitwright")
    (grid,) = requests.show(load_project(tmp_path / "paper.fitwright")[0], True).page.blocks
    model = smf.ols("y ~ x", FRAME).fit()
    numbers = [model.params.x, *model.conf_int().loc["x"]]
    assert [cell.text for cell in rows(grid)["x"][:2]] == [
        "{:.2f} ({:.2f} to {:.2f})".format(*numbers),
        "< .001",
    ]
    line = next(line for line in to_plain(unrounded(grid)).splitlines() if line.startswith("x\t"))
    assert list(map(float, line.split("\t")[1:5])) == approx([*numbers, model.pvalues.x], rel=1e-9, abs=0)
    html = ElementTree.fromstring(to_html(grid))
    assert [(th.text, th.get("colspan")) for th in html.iter("th")][1:3] == [
        ("Model 1", "2"),
        ("Model 2", "2"),
    ]
    p = next(tr for tr in html.iter("tr") if tr[0].text == "x")[2]
    assert float(p.get("{urn:schemas-microsoft-com:office:excel}num")) == rows(grid)["x"][1].value
    assert html.find("body/p").text == grid.caption
    assert r"\cmidrule(lr){2-3}\cmidrule(lr){4-5}" in to_latex(grid) and r"\quad b &" in to_latex(grid)
    assert "Model 2: p" in to_markdown(grid)
