import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.formula.parser import parse_equation, parse_expression, parse_formula
from engine.formula.spelling import spell
from engine.formula.terms import expand_terms, term_name, write_formula
from engine.formula.tree import Apply, Name, Number
from engine.problems import Refusal
from engine.table.expressions import evaluate
from tests.engine.helpers import table

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
leaves = st.builds(Name, st.text(min_size=1, max_size=5)) | st.builds(Number, st.floats(0, 1e300))
trees = st.recursive(
    leaves,
    lambda inner: (
        st.builds(Apply, st.sampled_from(["*", "/", "^", "<", "and", "min"]), st.tuples(inner, inner))
        | st.builds(Apply, st.sampled_from(["neg", "exp"]), st.tuples(inner))
        | st.builds(Apply, st.just("+"), st.lists(inner, min_size=2, max_size=3).map(tuple))
    ),
    max_leaves=12,
)


@seeded
@given(trees)
def test_a_spelled_tree_parses_to_itself(tree):
    assert parse_expression(spell(tree)) == tree


@seeded
@given(st.text("xy12.e+-*/^():,~=`'\" _<logI", max_size=14))
def test_any_text_parses_or_is_refused_with_its_place(text):
    for parse in (parse_expression, parse_equation, parse_formula):
        try:
            assert parse(text) is not None
        except Refusal as refusal:
            assert 0 <= refusal.span[0] <= refusal.span[1] <= len(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -9),
        ("2^x^2", 512),
        ("2^-x*8", 1),
        ("x**2 - 1 - 2", 6),
        ("12/x/2", 2),
        ("x² − 2×x", 3),
        ("max(1, x, 2) + cos(pi)", 2),
        ("x > 1 and g = 'a'", 1),
        ("x > 5 or g != 'a'", 0),
        ("`odd ``name`` (kg)`*1e-1", 0.5),
    ],
)
def test_values(text, expected):
    rows = table(**{"x": [3.0], "g": ["a"], "odd `name` (kg)": [5.0]})
    assert evaluate(parse_expression(text), rows)[0] == pytest.approx(expected)


def test_a_condition_on_a_gap_is_missing():
    rows = table(x=[np.nan, 2.0], g=["a", None])
    assert np.isnan(evaluate(parse_expression("x > 1 and g == 'a'"), rows)).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("__import__('os')", "no function"),
        ("(x).real", "no meaning"),
        ("2x", "operator is missing"),
        ("exp(x", "never closed"),
        ("(" * 500 + "x" + ")" * 500, "nested"),
        ("x" + "*x" * 500, "nested"),
        ("-" * 5000 + "x", "nested"),
        ("x+" * 40_000 + "x", "longer"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, words):
    with pytest.raises(Refusal, match=words):
        parse_expression(text)


@pytest.mark.parametrize(
    ("right", "intercept", "names"),
    [
        ("a*b", True, "a b a:b"),
        ("b:a + a + c - 1", False, "a c b:a"),
        ("(a + b + c)^2 - a:c", True, "a b c a:b b:c"),
        ("0 + a/b", False, "a a:b"),
        ("-1 + a + a", False, "a"),
        ("1", True, ""),
    ],
)
def test_terms_expand_as_in_r_and_are_written_back(right, intercept, names):
    response, node = parse_formula(f"y ~ {right}")
    terms = expand_terms(node)
    assert (terms.intercept, " ".join(map(term_name, terms.terms))) == (intercept, names)
    again = expand_terms(parse_formula(write_formula(response, terms))[1])
    assert (again.intercept, [*map(set, again.terms)]) == (intercept, [*map(set, terms.terms)])


@pytest.mark.parametrize("right", ["x^2", "2*x", "1/x", "*".join(f"x{i}" for i in range(25))])
def test_arithmetic_outside_i_and_explosions_are_refused(right):
    with pytest.raises(Refusal, match=r"I\(|limit"):
        expand_terms(parse_formula(f"y ~ {right}")[1])


def test_spellings_from_r_mean_the_same():
    assert parse_formula("I(1/y) ~ factor(g) + as.factor(h)") == parse_formula("1/y ~ C(g) + C(h)")
