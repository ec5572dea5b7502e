"""Arrange a system of differential equations as it is printed, line by line."""

from collections.abc import Collection, Sequence

from engine.formula.operations import CONSTANTS
from engine.formula.reactions import Reaction, Side
from engine.formula.rewriting import name_tokens
from engine.formula.statements import Assignment, Dose, Initial, Rate, parse_reactions, parse_statements
from engine.formula.tree import Name, Node, names_in
from engine.formula.typeset import Arrow, Fence, Fraction, Piece, Row, Text, Typesetter
from engine.wording import exact

_GAP = Text("    ")
_MOST_DOSES = 4


def typeset_system(text: str, columns: Collection[str]) -> list[list[Piece]]:
    """Reactions, rates, initial values and doses, and then the rest. The system need not be complete."""
    statements = parse_statements(text)
    rates = [each for each in statements if isinstance(each, Rate)]
    assignments = [each for each in statements if isinstance(each, Assignment)]
    names = {token.text for token in name_tokens(text)}.union(*(names_in(each.right) for each in rates))
    known = [name for each in rates for name in (each.state, each.time)]
    known += [name for each in assignments for name in names_in(each.left)]
    setter = Typesetter(names.difference(columns, known, CONSTANTS))
    amounts = [_amount(each, setter) for each in statements if isinstance(each, Initial | Dose)]
    lines = [
        _side_by_side(_schemes(parse_reactions(text), setter)),
        *(setter.equation(_derivative(each), each.right) for each in rates),
        _side_by_side(amounts),
        _side_by_side(
            [Row(tuple(setter.equation(setter.piece(each.left), each.right))) for each in assignments]
        ),
    ]
    return [line for line in lines if line]


def _side_by_side(pieces: Sequence[Piece]) -> list[Piece]:
    return [*(Row((piece, _GAP)) for piece in pieces[:-1]), *pieces[-1:]]


def _derivative(rate: Rate) -> Piece:
    top, bottom = (
        Row((Text("d" + " " * (len(name) > 1)), Text(name, "column")))
        for name in (rate.state, rate.time or "t")
    )
    return Fraction(top, bottom)


def _amount(statement: Initial | Dose, setter: Typesetter) -> Piece:
    times: Sequence[Node] = (statement.time,) if isinstance(statement, Initial) else statement.times
    if len(times) > _MOST_DOSES:
        times = (*times[:2], Name("…"), times[-1])
    listed = [part for time in times for part in (Text(", "), setter.piece(time))][1:]
    sign = Text(" = " if isinstance(statement, Initial) else " += ")
    state = Text(statement.state, "column")
    return Row((state, Fence(Row(tuple(listed))), sign, setter.piece(statement.right)))


def _schemes(reactions: Sequence[Reaction], setter: Typesetter) -> list[Piece]:
    """The arrows of one statement stay in a chain."""
    chains: dict[tuple[int, int], list[Piece]] = {}
    for each in reactions:
        chain = chains.setdefault(each.span, [_side(each.reactants)])
        chain += [Arrow(tuple(map(setter.piece, each.constants))), _side(each.products)]
    return [Row(tuple(chain)) for chain in chains.values()]


def _side(side: Side) -> Piece:
    parts: list[Piece] = []
    for name, amount in side:
        joint = " + " * bool(parts) + f"{exact(amount)}\u2009" * (amount != 1)
        parts += [Text(joint), Text(name, "column")]
    return Row(tuple(parts)) if parts else Text("∅")
