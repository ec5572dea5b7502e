"""What the library knows about a curve. Every formula in a record is text in the users' own language."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_expression
from engine.formula.spelling import quote_name, spell, unused_name
from engine.formula.tree import Name, Node, names_in, substitute
from engine.models.curves.implicit import curve_function

SKETCH_POINTS = 96
OWN_TOPIC = "Your equations"


@dataclass(frozen=True)
class Role:
    """A parameter. One that enters linearly needs no `start`, as least squares gives it exactly."""

    name: str
    meaning: str
    example: float  # for the sketch
    start: str = ""  # an expression of the data's landmarks (see rules.py)


@dataclass(frozen=True)
class SecondColumn:
    """A column beside x, such as the concentration of an inhibitor."""

    name: str  # in the expression
    label: str  # of its control
    meaning: str
    examples: tuple[float, ...]  # the first is for the sketch
    indicator: bool = False  # it holds 0 and 1


@dataclass(frozen=True)
class Linearization:
    """`y` against `x` is a line alpha + beta*x, and `back` gives each parameter, in order, from those."""

    y: str
    x: str
    back: tuple[str, ...]


@dataclass(frozen=True)
class LibraryCurve:
    title: str
    topic: str
    expression: str  # in x
    roles: tuple[Role, ...]
    x_range: tuple[float, float] = (0.2, 10.0)  # of the sketch
    keywords: str = ""
    linearization: Linearization | None = None
    derived: tuple[tuple[str, str], ...] = ()  # (name, expression of the parameters)
    convention: str = ""  # a condition that picks one of several equivalent solutions
    positive: str = ""  # the parameters that must be above zero for the curve to deserve its name
    bounded: str = ""  # the parameters that get a lower bound of zero when the curve is chosen
    within: str = ""  # the parameters that must lie in the range of x for that, such as a peak's position
    multimodal: bool = False  # it has local minima that look like good fits, so the search always runs
    log_x: bool = False  # usually drawn on a logarithmic axis
    niche: bool = False  # known in one field only, so another name for the same fit is suggested first
    specialist: bool = False  # for one kind of experiment: never suggested, and yields to a general name
    listed: bool = True  # False for a form that is only recognised, when it is typed or was saved
    shared: str = ""  # the parameters that groups share when the curve is chosen
    potency: str = ""  # `sample` and `standard` are two groups' values of the one parameter not shared
    outline: tuple[float, ...] = ()  # the sketch of a user's own equation
    second: SecondColumn | None = None
    implicit: bool = False  # the expression holds the response too, as y

    @cached_property
    def node(self) -> Node:
        return parse_expression(self.expression)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(role.name for role in self.roles)

    def names_beside(self, taken: Collection[str]) -> dict[str, str]:
        """Each parameter's name in a table with these columns."""
        used = {*taken, *names_in(self.node)}
        return {name: unused_name(name, used) if name in taken else name for name in self.names}

    def formula(self, response: Node, x: str, taken: Collection[str], second: str | None = None) -> str:
        """The equation for these columns."""
        names = {"x": x, **self.names_beside(taken)}
        if self.second and second:
            names[self.second.name] = second
        replacements: dict[str, Node] = {old: Name(new) for old, new in names.items()}
        if self.implicit:
            response = replacements["y"] = Name(names_in(response)[0])
        absent = set(names_in(self.node)).difference(replacements, taken, CONSTANTS)

        def write(name: str) -> str:
            # In backticks, a column that this table lacks cannot be taken for a parameter.
            return f"`{name}`" if name in absent and quote_name(name) == name else quote_name(name)

        return f"{spell(response)} = {spell(substitute(self.node, replacements), write)}"

    def sketch(self) -> Floats:
        """Heights at even steps across the picture."""
        return np.array(self.outline) if self.outline else self.example(self.grid(SKETCH_POINTS))

    def example(self, x: Floats, second: Floats | None = None) -> Floats:
        inputs: dict[str, Any] = {"x": x, **{role.name: np.float64(role.example) for role in self.roles}}
        if self.second:
            inputs[self.second.name] = np.float64(self.second.examples[0]) if second is None else second
        return curve_function(self.node, self.names, "y" if self.implicit else None).value(inputs)

    def grid(self, count: int) -> Floats:
        return (np.geomspace if self.log_x else np.linspace)(*self.x_range, count)

    def matches(self, query: str) -> bool:
        text = f"{self.title} {self.topic} {self.keywords} {self.expression}".casefold().replace("ö", "o")
        return all(word in text for word in query.casefold().replace("ö", "o").split())

    def relevance(self, query: str) -> tuple[bool, bool]:
        """Among the curves that match: a title counts most, and then a parameter such as ic50."""
        wanted = query.strip().casefold()
        return wanted in self.title.casefold(), wanted in map(str.casefold, self.names)
