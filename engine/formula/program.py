"""Evaluate trees on arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.formula.operations import CONSTANTS, OPERATIONS, Operation
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral
from engine.problems import Refusal
from engine.wording import quoted


class Program:
    """Several expressions as one list of steps, so that what they share is computed once.

    Inputs are NumPy arrays or scalars, and broadcast. Outside a function's domain the result is NaN.
    """

    def __init__(self, outputs: Sequence[Node]) -> None:
        self._slots: dict[Node, int] = {}
        self._constants: list[Any] = []
        self._inputs: list[tuple[int, str]] = []
        self._steps: list[tuple[int, Operation, tuple[int, ...]]] = []
        self._outputs = [self._slot(node) for node in outputs]

    def __call__(self, values: Mapping[str, Any]) -> list[Any]:
        slots = self._constants.copy()
        for slot, name in self._inputs:
            slots[slot] = values[name] if name in values else CONSTANTS[name]
        with np.errstate(all="ignore"):
            for slot, operation, arguments in self._steps:
                slots[slot] = operation(*[slots[argument] for argument in arguments])
        return [slots[slot] for slot in self._outputs]

    def _slot(self, node: Node) -> int:
        if node in self._slots:
            return self._slots[node]
        if isinstance(node, StringLiteral):
            raise Refusal(
                f"The text {quoted(node.text)} can only be compared with a category or a date. "
                "A column's name goes in `backticks`."
            )
        if isinstance(node, Apply) and node.operation not in OPERATIONS:
            raise Refusal(f"{quoted(node.operation)} makes model terms, and cannot be part of a calculation.")
        arguments = tuple(map(self._slot, node.arguments)) if isinstance(node, Apply) else ()
        slot = self._slots[node] = len(self._constants)
        self._constants.append(np.float64(node.value) if isinstance(node, Number) else None)
        if isinstance(node, Name):
            self._inputs.append((slot, node.name))
        elif isinstance(node, Apply):
            self._steps.append((slot, OPERATIONS[node.operation], arguments))
        return slot
