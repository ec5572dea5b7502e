"""What the user points at in a plot."""

from dataclasses import dataclass
from typing import Literal

from engine.report.content import Fractions

PartKind = Literal[
    "series", "annotation", "legend", "x_axis", "y_axis", "title", "x_title", "y_title", "background"
]


@dataclass(frozen=True)
class Part:
    """An annotation is a `Text`, `Mark` or `Rule`, and a series any other layer."""

    kind: PartKind
    layer: str = ""  # the layer's id
    series: str = ""


@dataclass(frozen=True)
class Place:
    """One spot of a plot, in both of the ways that an annotation can be placed."""

    fractions: Fractions
    values: tuple[float, float]  # on the axes, in the data's own units
