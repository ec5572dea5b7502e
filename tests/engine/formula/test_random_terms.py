import pytest

from engine.formula.parser import parse_formula
from engine.formula.terms import expand_terms, write_formula
from engine.problems import Refusal


def rewritten(text):
    response, right_side = parse_formula(text)
    return write_formula(response, expand_terms(right_side))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("y ~ x + (x | g)", "y ~ x + (1 + x | g)"),
        ("y ~ (1|g)", "y ~ 1 + (1 | g)"),
        ("y ~ (x||g) + x - 1", "y ~ x - 1 + (1 + x || g)"),
        ("y ~ x + (0 + log(x) | `my plot`)", "y ~ x + (0 + log(x) | `my plot`)"),
        ("y ~ (1 | a/b/c)", "y ~ 1 + (1 | a) + (1 | a:b) + (1 | a:b:c)"),
        ("y ~ (1 | factor(g)) + (1 | g)", "y ~ 1 + (1 | g)"),
    ],
)
def test_random_terms_are_read_as_lme4_reads_them(typed, meant):
    assert rewritten(typed) == rewritten(meant) == meant


@pytest.mark.parametrize("text", ["y ~ I(a | b)", "y ~ (a > 1 | b > 1)", "y ~ (a or b)", "(a | b) ~ x"])
def test_a_bar_in_a_condition_means_or(text):
    assert not expand_terms(parse_formula(text)[1]).random
    assert " or " in rewritten(text)


@pytest.mark.parametrize(
    "text",
    ["y ~ x | g", "y ~ x*(1 | g)", "y ~ x - (1 | g)", "y ~ (0 | g)", "y ~ (1 | 1)", "y ~ (1 | log(g))"],
)
def test_a_malformed_random_term_is_refused(text):
    with pytest.raises(Refusal, match="random term"):
        rewritten(text)
