"""Read a number that the user typed."""

import math

from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.formula.tree import names_in
from engine.problems import Refusal
from engine.wording import quoted


def read_number(text: str, name: str) -> float:
    """A finite number, or a constant expression such as 1/3 or pi/2. A refusal says that `name` needs one."""
    try:
        node = parse_expression(text.replace("−", "-"))
        value = math.nan if set(names_in(node)) - {"pi"} else float(Program([node])({})[0])
    except Refusal:
        value = math.nan
    if not math.isfinite(value):
        hint = " Write decimals with a point, and thousands with no mark." * ("," in text)
        raise Refusal(f"{quoted(name)} needs a number, and {quoted(text)} is none.{hint}")
    return value
