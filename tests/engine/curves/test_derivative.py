import mpmath
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from engine.formula.derivative import derivative
from engine.formula.operations import FUNCTIONS, VARIADIC
from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.formula.tree import Name, Number, apply
from engine.models.curves.equation import compiled

EXACT = {"abs": abs, "log2": lambda u: mpmath.log(u, 2), "lgamma": mpmath.loggamma}


def slope(node, **values):
    return Program([derivative(node, "a")])({name: np.float64(each) for name, each in values.items()})[0]


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name not in VARIADIC])
def test_every_function_has_its_derivative(name):
    function = EXACT.get(name) or getattr(mpmath, name)
    expected = mpmath.diff(lambda a: function(0.4 * a * a), 1.3)
    assert slope(parse_expression(f"{name}(0.4*a*a)"), a=1.3) == pytest.approx(float(expected), rel=1e-12)


def test_corners_take_the_slope_of_the_winner():
    node = parse_expression("max(2*a, 3, a^2) + min(a, x)*(x > 1)")
    assert [slope(node, a=a, x=2.0) for a in (1.0, 1.8, 3.0)] == [1, 3, 6]


trees = st.recursive(
    st.sampled_from([Name("a"), Name("x"), Number(2.0), Number(0.5)]),
    lambda inner: (
        st.builds(apply, st.sampled_from("+*/^"), inner, inner)
        | st.builds(apply, st.sampled_from(["neg", "exp", "tanh", "sin", "sqrt", "log"]), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(trees)
def test_derivatives_agree_with_a_complex_step(node):
    program, x = Program([node]), np.float64(0.83)
    exact, value = slope(node, a=1.37, x=x), program({"a": np.float64(1.37), "x": x})[0]
    assume(np.isfinite(exact) and abs(value) < 1e6)
    stepped = program({"a": np.complex128(1.37 + 1e-30j), "x": x})[0]
    assume(np.isclose(stepped.real, value))
    assert exact == pytest.approx(stepped.imag * 1e30, rel=1e-8, abs=1e-9)


def test_a_derivative_that_is_only_a_limit_is_found():
    function, slopes = compiled(parse_expression("a*x^b + 3*b"), ("a", "b")), np.empty((2, 2))
    function.value_and_jacobian({"a": np.float64(2), "b": np.float64(0.5), "x": np.array([0.0, 4])}, slopes)
    np.testing.assert_allclose(slopes, [[0, 2], [3, 3 + 4 * np.log(4)]], rtol=1e-8)


@pytest.mark.parametrize(
    ("text", "linear"),
    [
        ("a + (b - a)*exp(-c*x)", "ab"),
        ("a*(b*x + c)", "bc"),
        ("a*(x > b) + c*c", "a"),
        ("max(a*x, b) + c", "c"),
    ],
)
def test_linear_parameters_are_found(text, linear):
    assert compiled(parse_expression(text), ("a", "b", "c")).linear == tuple(linear)
