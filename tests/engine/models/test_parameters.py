"""Edits of a model whose formula names its own parameters."""

import numpy as np
import pytest

from engine.models.curves.spec import CurveModel
from engine.models.custom.spec import CustomModel
from engine.models.fitted import Estimates

MODEL = CurveModel(formula="y = a*x^ab")


@pytest.mark.parametrize(
    ("names", "values", "errors", "setting", "expected"),
    [
        (("ab", "a"), (9, 2.718281828), (1, 1), {}, 2.718),
        (("a",), (2.718281828,), (1e-3,), {}, 2.71828),
        (("a",), (1_700_000_012.3456,), (100,), {}, 1_700_000_012),
        (("a[u]", "a[v]", "a[w]"), (1, 2.718281828, 30), (1, np.nan, 1e-3), {}, 2.71828),
        (("a",), (2.718281828,), (np.nan,), {}, 2.71828),
        (("a",), (2.0000000000000004,), (0,), {}, 2),
        (("a",), (2.718281828,), (1,), {"lower": 2.7182}, 2.7183),
    ],
)
def test_a_parameter_is_fixed_well_within_its_standard_error(names, values, errors, setting, expected):
    estimates = Estimates(names, np.array(values, float), np.array(errors, float)[:, None] / 2, 4.0, 10)
    fixed = MODEL.with_setting("a", **setting).fixed_at_estimate("a", estimates).setting_of("a")
    assert (fixed.start, fixed.fixed) == (expected, True)


def test_columns_change_places_and_functions_stay():
    assert MODEL.with_columns_swapped("x", "y").formula == "x = a*y^ab"
    model = CustomModel(formula="log*log(p) - p")
    assert model.with_columns_swapped("log", "n (all)").formula == "`n (all)`*log(p) - p"
