"""R's special terms, which stand for options of the model: Surv(), strata(), offset() and cluster()."""

from itertools import accumulate, pairwise

from engine.formula.parser import parse_formula, parse_tokens
from engine.formula.spelling import spell
from engine.formula.terms import expand_terms, write_formula
from engine.formula.tokens import Lexeme, is_sign, split_at, tokenize
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral
from engine.problems import Refusal

SURVIVAL_OPTIONS = {"status", "strata"}
SURV_FORMS = (
    "Write Surv(time, status), or Surv(time, status == 2) to say which value is the event. "
    "There is no late entry or interval censoring."
)


def split_options(text: str) -> tuple[str, dict[str, str | None]]:
    """The formula without its special terms, and the options that they give. Other text stays as it is."""
    sides = split_at(tokenize(text), "~")
    if len(sides) != 2:
        return text, {}
    left, right = sides
    options: dict[str, str | None] = {}
    if arguments := _arguments(left, "surv"):
        options = _status(left[0], [parse_tokens(each) for each in arguments[1:]])
        text = _blanked(_blanked(text, left[0], left[1]), arguments[0][-1], left[-2])
    for before, term in pairwise([left, *split_at(right, "+", "-")]):
        name = term[0].text.lower()
        arguments = _arguments(term, name) if name in ("strata", "offset", "cluster") else []
        if arguments and not is_sign(before[-1], "-"):
            node = parse_tokens(arguments[0])
            if len(arguments) > 1 or name in options or not (name == "offset" or isinstance(node, Name)):
                takes = "expression" if name == "offset" else "column"
                raise Refusal(f"A formula takes one {name}(…), of one {takes}.", span=term[0].span)
            options[name] = node.name if name != "offset" and isinstance(node, Name) else spell(node)
            text = _blanked(text, before[-1] if is_sign(before[-1], "+") else term[0], term[-2])
    if not options:
        return text, {}
    response, right_side = parse_formula(text + "1" * text.rstrip().endswith("~"))
    return write_formula(response, expand_terms(right_side)), options


def _arguments(part: list[Lexeme], function: str) -> list[list[Lexeme]]:
    """Of a part that is one call of this function; else none."""
    if len(part) < 5 or (part[0].kind, part[0].text.lower()) != ("name", function):
        return []
    depths = list(accumulate(is_sign(token, "(") - is_sign(token, ")") for token in part[1:-1]))
    return split_at(part[2:-1], ",") if all(depths[:-1]) and not depths[-1] else []


def _status(function: Lexeme, arguments: list[Node]) -> dict[str, str | None]:
    match arguments:
        case []:
            return {"status": None}
        case [Name(status)]:
            return {"status": status}
        case [Apply("==", (Name(status), StringLiteral(event)))]:
            return {"status": status, "event": event}
        case [Apply("==", (Name(status), Number() as code))]:
            return {"status": status, "event": spell(code)}
    raise Refusal(SURV_FORMS, span=function.span)


def _blanked(text: str, first: Lexeme, last: Lexeme) -> str:
    """With spaces for these tokens, so that a mistake elsewhere keeps its place."""
    start, end = first.span[0], last.span[1]
    return text[:start] + " " * (end - start) + text[end:]
