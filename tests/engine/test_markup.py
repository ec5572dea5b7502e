import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.report.markup import Markup, Run, as_markup, plain, runs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"IC_{50} (\muM)", [Run("IC"), Run("50", -1), Run(" (μM)")]),
        (r"\it{R}^{2}", [Run("R", italic=True), Run("2", 1)]),
        (r"\Delta\lambda \pm\eta\theta", [Run("Δλ ±ηθ")]),
        (r"a_b x^2 {c} \unknown }", [Run(r"a_b x^2 {c} \unknown }")]),
        (r"a\_{b} \\mu", [Run(r"a_{b} \mu")]),
        ("e^{f{x}}y_{1", [Run("e"), Run("f{x}", 1), Run("y"), Run("1", -1)]),
    ],
)
def test_markup_is_read_only_where_it_was_meant(text, expected):
    assert runs(Markup(text)) == expected
    assert runs(text) == [Run(text)]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["\\", "_", "^", "{", "}", "mu", "it", "a", " "])).map("".join))
def test_any_name_can_be_carried_into_markup(name):
    assert plain(as_markup(name)) == name
