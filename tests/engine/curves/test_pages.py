import numpy as np
import pytest
from scipy import stats

from engine.document import Analysis, Document
from engine.models.curves.spec import CurveModel
from engine.models.parameters import ParameterSetting
from engine.report.content import Figure, Gallery, Grid, Line, Paragraph
from engine.requests import show
from engine.table.dataset import Dataset
from tests.engine.curves.data import fitted, noisy, table_of
from tests.engine.helpers import blocks

X, SECOND = np.tile(np.linspace(0.5, 12, 20), 2), np.repeat([0.0, 1.0], 20)
Y = noisy((9 + 2 * SECOND) * X / (X + 2), 0.2)
TABLE = table_of(x=X, y=Y, b=SECOND, g=np.repeat(["one", "two"], 20))
SATURATION = "y = V*x/(K + x)"


def page(view, formula=SATURATION, thorough=True, table=TABLE, **options):
    analysis = Analysis("Model", CurveModel(formula=formula, **options))
    shown = show(Document(Dataset.from_table("rows", table), (analysis,), view=view), thorough)
    assert shown.view == view
    return shown.page


def rows_of(grid):
    headings = [heading.text for heading in grid.headings]
    return {row[0].text: dict(zip(headings, row, strict=True)) for row in grid.rows}


def test_the_linearization_shows_the_line_and_the_start_that_it_gives():
    shown, line = page("fit.linearization", "y = x/(K + x)*V"), stats.linregress(1 / X, 1 / Y)
    rows = rows_of(blocks(shown, Grid)[0])
    assert rows["V"]["Start"].value == pytest.approx(1 / line.intercept)
    assert (rows["K"]["From the line"].text, rows["K"]["Start"].value) == (
        "β/α",
        pytest.approx(line.slope / line.intercept),
    )
    assert [figure.x.title for figure in blocks(shown, Figure)] == ["1/x", "x"]


def test_the_start_curve_is_drawn_at_the_given_values():
    starts = ParameterSetting("V", start=5), ParameterSetting("K", start=1)
    layers = blocks(page("fit.starts", parameters=starts), Figure)[0].layers
    start = next(layer for layer in layers if isinstance(layer, Line) and layer.label == "Start curve")
    np.testing.assert_allclose(start.y, 5 * start.x / (1 + start.x))


def test_a_group_test_is_the_extra_sum_of_squares_test():
    rows = rows_of(blocks(page("compare.groups", group="g", scatter="pooled"), Grid)[0])
    apart = fitted(TABLE, "y = (V + d*b)*x/(K + e*b + x)").likelihood.deviance
    shared = fitted(TABLE, "y = (V + d*b)*x/(K + x)").likelihood.deviance
    assert rows["K"]["p"].value == pytest.approx(stats.f.sf((shared / apart - 1) * 36, 1, 36))
    assert rows["K"]["Λ"].value == pytest.approx(40 * np.log(shared / apart))
    assert (rows["V"]["Differs?"].text, rows["The whole curve"]["df"].value) == ("Yes", 2)


def test_derived_quantities_come_by_group_and_a_faulty_one_spoils_nothing():
    derived = ("Twice V", "2*V"), ("Twice K", "2*K"), ("Stale", "q")
    shown = page("summary", group="g", derived=derived, parameters=(ParameterSetting("K", shared=True),))
    grids = {grid.title: rows_of(grid) for grid in blocks(shown, Grid)}
    assert list(grids["Derived quantities"])[-3:] == ["Twice V[one]", "Twice V[two]", "Twice K"]
    for heading in ("SE", "Lower 95%", "Upper 95%"):
        expected = 2 * grids["Estimates"]["V[two]"][heading].value
        assert grids["Derived quantities"]["Twice V[two]"][heading].value == pytest.approx(expected, rel=1e-5)


def test_suggestions_wait_for_the_slow_lane_and_keep_the_groups():
    assert page("fit.suggestions", thorough=False, group="g").pending
    cards = blocks(page("fit.suggestions", group="g"), Gallery)[0].cards
    assert "Michaelis-Menten" in [card.figure.title for card in cards]
    assert {card.remedy.model.group for card in cards} == {"g"}


def derived_rows(*derived, **options):
    shown = page("summary", derived=derived, **options)
    return rows_of(next(grid for grid in blocks(shown, Grid) if grid.title == "Derived quantities"))


@pytest.mark.parametrize("ratio", ["K[two]/K[one]", "`K[two]`/`K[one]`"])
def test_a_ratio_between_groups_is_as_the_parameter_of_a_rewritten_equation(ratio):
    found = derived_rows(("ratio", ratio), group="g", scatter="pooled")["ratio"]
    expected = rows_of(blocks(page("summary", "y = (V + d*b)*x/(K*r^b + x)"), Grid)[0])["r"]
    assert found["Value"].value == pytest.approx(expected["Estimate"].value)
    for heading in ("SE", "Lower 95%", "Upper 95%"):
        assert found[heading].value == pytest.approx(expected[heading].value, rel=1e-4)


def test_every_group_is_compared_with_one():
    rows = derived_rows(("each", "K/K[one]"), ("ratio", "K[two]/K[one]"), group="g")
    assert rows["each[two]"]["Upper 95%"].value == pytest.approx(rows["ratio"]["Upper 95%"].value)
    assert (rows["each[one]"]["Value"].value, rows["each[one]"]["SE"].text) == (1, "—")


@pytest.mark.parametrize(("group", "reason"), [("g", "Did you mean “two”"), (None, "has no groups")])
def test_a_group_that_is_not_there_is_named(group, reason):
    shown = page("summary", derived=(("ratio", "K[Two]"),), group=group)
    assert any(reason in block.text for block in blocks(shown, Paragraph))


@pytest.mark.parametrize(("x", "log"), [(X, False), (np.geomspace(0.01, 100, 40), True)])
def test_suggestions_say_when_their_axis_is_logarithmic(x, log):
    shown = page("fit.suggestions", table=table_of(x=x, y=noisy(9 * x / (x + 2), 0.2)))
    assert {card.figure.x.log for card in blocks(shown, Gallery)[0].cards} == {log}
    assert ("logarithmic axis" in blocks(shown, Paragraph)[1].text) == log
