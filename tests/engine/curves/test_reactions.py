"""Reactions expand to their mass-action equations."""

import pytest

from engine.formula.rewriting import respelled
from engine.formula.spelling import spell
from engine.formula.statements import Rate, is_system, parse_statements, starts_system
from engine.models.curves.systems.system import read_system
from engine.problems import Refusal


def system_of(text, states="ABCD", columns=("t", "y")):
    initial = "; ".join(f"{state}(0) = 1" for state in states)
    return read_system(f"{text}\n{initial}\ny = A", columns)


@pytest.mark.parametrize(
    ("text", "rates", "parameters"),
    [
        (
            "A + B <-> C -> D",
            ["-k1*A*B + k1r*C", "-k1*A*B + k1r*C", "k1*A*B - k1r*C - k2*C", "k2*C"],
            "k1 k1r k2",
        ),
        ("2 A -> B", ["-2*k1*A^2", "k1*A^2"], "k1"),
        ("A + A ⇌ 3*B, on, off", ["-2*on*A^2 + 2*off*B^3", "3*on*A^2 - 3*off*B^3"], "on off"),
        ("0 -> A → 0", ["k1 - k2*A"], "k1 k2"),
        ("A + B -> 2B, b\nB -> 0", ["-b*A*B", "b*A*B - k1*B"], "k1 b"),
        ("A + B -> B + C", ["-k1*A*B", "0", "k1*A*B"], "k1"),
        ("A -> B, V/max(K, A)", ["-(V/max(K, A))*A", "V/max(K, A)*A"], "V K"),
        ("A -> B; dC/dt = -k1*B", ["-k2*A", "k2*A", "-k1*B"], "k2 k1"),
        ("A <-> B, f, r; r = f/K", ["-f*A + f/K*B", "f*A - f/K*B"], "f K"),
    ],
)
def test_rates(text, rates, parameters):
    system = system_of(text, "ABCD"[: len(rates)])
    assert system.states == tuple("ABCD"[: len(rates)])
    assert [spell(rate) for rate in system.rates] == rates
    assert system.parameters == tuple(parameters.split())


@pytest.mark.parametrize(("joint", "count"), [(" + ", 11), (" -> ", 3000)])
def test_limits(joint, count):
    with pytest.raises(Refusal, match="which is the limit"):
        system_of(joint.join(f"S{place}" for place in range(count)) + " -> A")


@pytest.mark.parametrize("text", ["A -> B;", "dA/dt = -k*A;", "time: t"])
def test_a_first_statement_is_sound_by_itself(text):
    assert is_system(text) or starts_system(text, ("t", "time"))
    assert all(isinstance(each, Rate) for each in parse_statements(text))


def test_a_column_is_never_taken_for_an_unnamed_constant():
    with pytest.raises(Refusal, match="name the rate constants"):
        system_of("A <-> B", "AB", ("t", "y", "k1"))


def test_the_column_of_times_is_named_and_renamed():
    assert system_of("A -> B; time: `Time (h)`", "AB", ("t", "Time (h)", "y")).time == "Time (h)"
    assert respelled("A -> B\ntime: time", {"time": "day"}) == "A -> B\ntime: day"


@pytest.mark.parametrize(
    ("text", "message", "marked"),
    [
        ("A <-> B, k", "takes 2 rate constants", "A <-> B, k"),
        ("A - C -> B", "Each side of an arrow", "A - C"),
        ("A -> B k", "follow a comma", "B k"),
        ("A -> A", "nothing changes", "A -> A"),
        ("A -> B; dB/dt = -k*B", "already give the rate of “B”", "dB/dt = -k*B"),
        ("A -> B -> C", "“C” has no initial value", "A -> B -> C"),
        ("A -> B; time: t + 1", "Name one column", "time:"),
    ],
)
def test_mistakes_are_marked(text, message, marked):
    with pytest.raises(Refusal, match=message) as caught:
        system_of(text, "AB")
    assert text[slice(*caught.value.span)] == marked
