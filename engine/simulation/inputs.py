"""The inputs of a tool: what is offered, and how what was typed is read."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from engine.formula.numbers import read_number
from engine.problems import Refusal
from engine.report.content import Choice
from engine.report.scene import Settings
from engine.wording import quoted, trimmed

MOST_ROWS = 10_000_000


@dataclass(frozen=True)
class Amount:
    """Typed, or picked from a few suggestions by those who would rather use the mouse."""

    key: str
    label: str
    value: str
    suggestions: tuple[str, ...]
    tooltip: str = ""

    def number(self, above: float = -math.inf, below: float = math.inf) -> float:
        value = read_number(self.value, self.label)
        if value <= above or value >= below:
            limit = f"above {trimmed(above)}" if value <= above else f"below {trimmed(below)}"
            raise Refusal(f"{quoted(self.label)} must be {limit}.")
        return value

    def whole(self, least: int, most: int) -> int:
        value = self.number()
        if value != round(value) or not least <= value <= most:
            raise Refusal(f"{quoted(self.label)} must be a whole number from {least:,} to {most:,}.")
        return round(value)


Input = Choice | Amount


@dataclass(frozen=True)
class InputGroup:
    key: str  # unlike that of any input
    title: str
    inputs: tuple[Input, ...]


def amount(
    settings: Settings, key: str, label: str, default: float, others: Iterable[float], tooltip: str = ""
) -> Amount:
    suggestions = tuple(dict.fromkeys(trimmed(value, 10) for value in sorted({default, *others})))
    return Amount(key, label, str(settings.settings.get(key, trimmed(default, 10))), suggestions, tooltip)


def around(value: float, positive: bool) -> list[float]:
    """Round suggestions for a parameter."""
    multiples = [factor * (value or 1) for factor in (0.1, 0.2, 0.5, 1, 2, 5, 10)]
    return multiples if positive else [0, -(value or 1), *multiples]


def rows_input(settings: Settings, default: int) -> Amount:
    sizes = (5, 10, 20, 50, 100, 300, 1000, 10_000, 100_000)
    return amount(settings, "n", "Rows", default, sizes, "How many rows to draw.")


def seed_input(settings: Settings) -> Amount:
    return amount(settings, "seed", "Seed", 1, range(1, 11), "The same seed always draws the same numbers.")


def read_rows(rows: Amount, least: int) -> int:
    return rows.whole(least, MOST_ROWS)


def read_seed(seed: Amount) -> int:
    return seed.whole(0, 2**32 - 1)
