"""Reactions such as `A + B <-> C -> D`, and their rates by the law of mass action."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count, pairwise

from engine.formula.derivative import add, negate, times
from engine.formula.parser import parse_tokens
from engine.formula.tokens import Lexeme, is_sign, split_at
from engine.formula.tree import Name, Node, Number, apply
from engine.problems import Refusal
from engine.wording import count as counted

REVERSIBLE = "<->"
ARROWS = "->", REVERSIBLE
MAX_SPECIES = 10

Side = tuple[tuple[str, float], ...]  # each species, with its stoichiometric coefficient


@dataclass(frozen=True)
class Reaction:
    reactants: Side
    products: Side
    constants: tuple[Node, ...]  # the forward rate constant, and that of any reverse reaction
    span: tuple[int, int]


def is_reaction(tokens: Sequence[Lexeme]) -> bool:
    return any(is_sign(token, *ARROWS) for token in tokens)


def free_constants(taken: Collection[str]) -> Iterator[tuple[Node, Node]]:
    """Names for the rate constants of each arrow: k1, and k1r for the reverse."""
    pairs = ((f"k{number}", f"k{number}r") for number in count(1))
    return ((Name(ahead), Name(back)) for ahead, back in pairs if ahead not in taken and back not in taken)


def read_reactions(tokens: list[Lexeme], names: Iterator[tuple[Node, Node]]) -> list[Reaction]:
    """One for each arrow of a statement. Its rate constants follow commas, or else come from `names`."""
    span = tokens[0].span[0], tokens[-2].span[1]
    chain, *stated = split_at(tokens, ",")
    parts = split_at(chain, *ARROWS)
    sides = list(map(_side, parts))
    directions = [1 + is_sign(part[-1], REVERSIBLE) for part in parts[:-1]]
    if stated and len(stated) != sum(directions):
        wanted = counted(sum(directions), "rate constant")
        message = f"This takes {wanted} or none: one for each -> and two for each <->"
        raise Refusal(f"{message}, as in A + B <-> C, kon, koff.", span=span)
    given = map(parse_tokens, stated)
    constants = [tuple(next(given) for _ in range(n)) if stated else next(names)[:n] for n in directions]
    if any(dict(before) == dict(after) for before, after in pairwise(sides)):
        raise Refusal("The two sides of an arrow are the same, so nothing changes.", span=span)
    return [Reaction(*pair, own, span) for pair, own in zip(pairwise(sides), constants, strict=True)]


def _side(tokens: list[Lexeme]) -> Side:
    if [token.text for token in tokens[:-1]] == ["0"]:
        return ()
    side: dict[str, float] = {}
    for term in split_at(tokens, "+"):
        match term[:-1]:
            case [Lexeme("name" | "column", name)]:
                amount = 1.0
            case [Lexeme("number") as number, Lexeme("name" | "column", name)] | [
                Lexeme("number") as number,
                Lexeme("sign", "*"),
                Lexeme("name" | "column", name),
            ] if 0 < float(number.text) < 1e6:
                amount = float(number.text)
            case _:
                message = "Each side of an arrow is a sum such as 2 A + B, or 0 for nothing. Rate constants"
                span = term[0].span[0], term[max(len(term) - 2, 0)].span[1]
                raise Refusal(f"{message} follow a comma, as in A -> B, k.", span=span)
        side[name] = side.get(name, 0) + amount
    if len(side) > MAX_SPECIES:
        raise Refusal(f"One side of an arrow has over {MAX_SPECIES} species, which is the limit.")
    return tuple(side.items())


def mass_action(reactions: Sequence[Reaction]) -> dict[str, tuple[Node, tuple[int, int]]]:
    """The rate of change of each species, and the place of the first reaction that it takes part in."""
    terms: dict[str, tuple[list[Node], tuple[int, int]]] = {}
    for reaction in reactions:
        sides = reaction.reactants, reaction.products
        for constant, (used, made) in zip(reaction.constants, (sides, sides[::-1]), strict=False):
            factors = [Name(name) if n == 1 else apply("^", Name(name), Number(n)) for name, n in used]
            for name in dict(used + made):
                change = dict(made).get(name, 0) - dict(used).get(name, 0)
                own, _ = terms.setdefault(name, ([], reaction.span))
                first, *others = [Number(abs(change))] * (abs(change) != 1) + [constant, *factors]
                if change > 0:
                    own.append(reduce(times, others, first))
                elif change:  # with the sign where it would be typed: -k*A, and B - k*A
                    own.append(
                        negate(reduce(times, others, first)) if own else reduce(times, others, negate(first))
                    )
    return {name: (add(*own), span) for name, (own, span) in terms.items()}
