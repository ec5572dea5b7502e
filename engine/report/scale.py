"""Draw a transformed response, such as log(y), on the scale of its column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Apply, Name, Node
from engine.models.fitted import Fit

_INVERSES: dict[str, Callable[[Floats], Floats]] = {
    "log": np.exp,
    "ln": np.exp,
    "log10": lambda values: 10.0**values,
    "log2": np.exp2,
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
}


@dataclass(frozen=True)
class Scale:
    node: Node  # what is drawn
    title: str
    undo: Callable[[Floats], Floats] | None = None

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return values if self.undo is None else self.undo(values)


def modelled_scale(fit: Fit) -> Scale:
    response, outcome = fit.sample.response, fit.outcome
    return Scale(response.node, outcome.quantity if outcome and outcome.relative else response.title)


def original_scale(fit: Fit) -> Scale:
    """The column's own scale, where the transform can be undone."""
    node = fit.sample.response.node
    if fit.relative:
        return modelled_scale(fit)
    if isinstance(node, Apply) and node.operation in _INVERSES and isinstance(node.arguments[0], Name):
        return Scale(node.arguments[0], node.arguments[0].name, _INVERSES[node.operation])
    return modelled_scale(fit)
