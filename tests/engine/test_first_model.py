import numpy as np
import pytest

from engine.document.first_model import first_model
from tests.engine.helpers import table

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
        ({"body mass": NOISE[0]}, "`body mass` ~ 1", "linear"),
    ],
)
def test_the_first_model_is_one_that_a_person_would_try(columns, formula, kind):
    model = first_model(table(**columns))
    assert (model.formula, model.kind) == (formula, kind)
