"""Numbers written for people, and read from what they type."""

import math

import pytest

from engine.formula.numbers import read_number
from engine.problems import Refusal
from engine.wording import exact, fixed, number, percent, scientific, trimmed


def test_each_format():
    assert [number(v) for v in (2.5, 9.99996, 123456.7, -1.5e-7)] == ["2.500", "10.00", "123457", "-1.500e-7"]
    assert [trimmed(v) for v in (2.5, 100, 1e10, 1 / 3)] == ["2.5", "100", "1e10", "0.333333"]
    assert (fixed(12345.678, 1, grouped=True), fixed(1200, -2)) == ("12,345.7", "1200")
    assert scientific(1234, 2) == "1.2e3"
    assert (exact(3.0), exact(0.1 + 0.2)) == ("3", "0.30000000000000004")
    assert (percent(0.95), percent(0.95, 1)) == ("95%", "95.0%")
    assert (fixed(math.inf, 2), scientific(math.nan, 2), trimmed(-math.inf)) == ("∞", "—", "-∞")


def test_a_number_may_be_a_constant_expression():
    assert [read_number(text, "a") for text in ("−2.5", "pi/2", "1e-7")] == [-2.5, math.pi / 2, 1e-7]


@pytest.mark.parametrize("text", ["", "x", "1/0", "1,5", "2 +"])
def test_anything_else_is_refused(text):
    with pytest.raises(Refusal, match="“a” needs a number"):
        read_number(text, "a")
