import numpy as np
import pytest

import engine
from engine.document.first_model import first_model
from engine.models.conversion import convert
from engine.models.glm.spec import GeneralizedModel
from engine.table.roles import identifiers
from tests.engine.helpers import fit, table

NOISE = np.random.default_rng(0).normal(size=(3, 30))
COUNTING = np.arange(1, 31)


@pytest.mark.parametrize(
    ("columns", "formula", "kind"),
    [
        ({"response": NOISE[0], "dose": NOISE[1]}, "response ~ dose", "linear"),
        ({"id": COUNTING, "a": NOISE[0], "b": NOISE[1]}, "b ~ a", "linear"),
        ({"a": NOISE[0], "b": NOISE[1], "c": NOISE[1] + NOISE[2]}, "c ~ b", "linear"),
        ({"time": NOISE[0], "mass": NOISE[1], "cage": COUNTING // 4}, "mass ~ time", "linear"),
        ({"spray": list("abc") * 10, "bugs": NOISE[0]}, "bugs ~ spray", "linear"),
        ({"age": NOISE[0], "died": (NOISE[1] > 0) * 1}, "died ~ age", "glm"),
        ({"age": NOISE[0], "bmi": NOISE[1], "ill": ["Yes", "No"] * 15}, "ill ~ age", "glm"),
        ({"x": NOISE[0], "b": NOISE[1], "flag": COUNTING % 2, "gears": COUNTING % 4}, "b ~ x", "linear"),
        ({"a": NOISE[0], "r1": NOISE[1], "r2": NOISE[1] + NOISE[2]}, "r2 ~ a", "linear"),
        (
            {"Reaction": NOISE[0], "Days": COUNTING % 10, "Subject": COUNTING // 10},
            "Reaction ~ Days",
            "linear",
        ),
        ({"a": NOISE[0], "b": NOISE[1], "PatientID": COUNTING * 7 % 31}, "b ~ a", "linear"),
        ({"mass": NOISE[0], "id": COUNTING + 100}, "mass ~ 1", "linear"),
        ({"mass": NOISE[0], "diet": COUNTING % 3 + 1}, "mass ~ C(diet)", "linear"),
        ({"mass": NOISE[0], "batch": COUNTING % 10 * 11}, "mass ~ C(batch)", "linear"),
        ({"a": NOISE[0], "result": np.full(30, np.nan)}, "a ~ 1", "linear"),
        ({"a": NOISE[0], "b": NOISE[1], "w": NOISE[2] ** 2}, "b ~ a", "linear"),
        (
            {"a": np.where(COUNTING > 15, NOISE[0], np.nan), "y": np.where(COUNTING > 15, np.nan, NOISE[1])},
            "y ~ 1",
            "linear",
        ),
        ({"age": NOISE[0], "status": (NOISE[1] > 0) + 1}, "status ~ age", "glm"),
        ({"body mass": NOISE[0]}, "`body mass` ~ 1", "linear"),
    ],
)
def test_the_first_model_is_one_that_a_person_would_try(columns, formula, kind):
    model = first_model(table(**columns))
    assert (model.formula, model.kind) == (formula, kind)


def test_a_response_of_one_and_two_becomes_the_chance_of_two():
    columns = {"x": NOISE[0], "y": (NOISE[0] + NOISE[1] > 0) + 1}
    model = convert(GeneralizedModel, engine.parse_model("y ~ x"), table(**columns))
    result = engine.fit(table(**columns), model)
    expected = fit({**columns, "y": columns["y"] - 1}, "y ~ x", family="binomial")
    assert (model.family, result.fit.sample.response.event) == ("binomial", "y = 2")
    assert result.fit.estimates.values == pytest.approx(expected.fit.estimates.values)


def test_ids_are_told_by_their_last_word_or_their_pattern():
    series = np.repeat(np.arange(1, 7), 5)
    names = ["subject_id", "Sample No", "patient age", "batch size", "Patients", "cells per plate"]
    columns = dict.fromkeys(names, COUNTING % 4) | {"Chick": series, "temp": 5 * series, "time": COUNTING % 5}
    assert identifiers(table(**columns)) == ("subject_id", "Sample No", "Chick")
