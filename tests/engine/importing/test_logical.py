"""TRUE and FALSE, in any letter case, are the same labels and count as 1 and 0."""

import numpy as np
import pytest

from engine.document import Analysis, Document
from engine.formula.parser import parse_expression
from engine.models.curves.spec import CurveModel
from engine.models.fitting import fit_model
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.report.views import VIEWS
from engine.requests import show
from engine.table.categories import codes_among
from engine.table.expressions import evaluate
from engine.table.importing import paste_dataset
from engine.table.table import Column

DATA = paste_dataset("x,on,y\n1,False,1\n2,True,6\n3,false,3\n4,TRUE,9\n5,False,4\n6,True,10\n7,True,13")
ON = np.array([0, 1, 0, 1, 0, 1, 1])


@pytest.mark.parametrize(
    ("text", "expected"), [("2*on", 2 * ON), ('on + (on == "true")', 2 * ON), ('on != "maybe"', np.ones(7))]
)
def test_in_an_expression(text, expected):
    np.testing.assert_array_equal(evaluate(parse_expression(text), DATA.table), expected)


def test_new_rows_match_in_any_case():
    typed = Column.of_codes("on", np.array([0]), ["true"])
    for column in (typed, paste_dataset("on,x\nTRUE,1").table["on"]):
        assert codes_among(column, DATA.table["on"].levels).tolist() == [1]


def test_as_a_linear_response():
    fit = fit_model(DATA.table, LinearModel(formula="on ~ x"))
    np.testing.assert_allclose(fit.estimates.values, np.polyfit(np.arange(1, 8), ON, 1)[::-1])


@pytest.mark.parametrize(
    "model",
    [
        LinearModel(formula="on ~ x"),
        LinearModel(formula="y ~ I(x*on)"),
        GeneralizedModel(formula="on ~ x", family="binomial"),
        CurveModel(formula="y = a*x + b*on"),
        CurveModel(formula="y = a + b*on"),
    ],
)
def test_every_view_can_be_shown(model):
    for view in VIEWS:
        assert show(Document(DATA, (Analysis("M", model),), view=view.id)).page
