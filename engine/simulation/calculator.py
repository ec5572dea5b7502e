"""The distribution calculator: its inputs, its answers and its random samples."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.document import Analysis, Document, Setting
from engine.document.edits import revise
from engine.models.distributions.library import (
    DISTRIBUTION_BY_NAME,
    DISTRIBUTIONS,
    Distribution,
    Parameter,
)
from engine.models.distributions.spec import DistributionModel
from engine.problems import Refusal
from engine.report.scene import Settings
from engine.simulation.inputs import (
    Amount,
    InputGroup,
    amount,
    around,
    read_rows,
    read_seed,
    rows_input,
    seed_input,
)
from engine.table.dataset import Dataset
from engine.table.steps import AddColumn, SetCells
from engine.table.table import Column, Table
from engine.wording import number, scientific, trimmed

QUESTIONS = (
    ("below", "P(X ≤ x)"),
    ("above", "P(X ≥ x)"),
    ("between", "P(a ≤ X ≤ b)"),
    ("quantile", "Quantile"),
    ("middle", "Middle interval"),
)
_SHARES = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99)
_COLUMN = "sample"


@dataclass(frozen=True)
class Answer:
    """The probability that X lies from `lower` to `upper`, both included."""

    text: str
    lower: float
    upper: float
    probability: float


class Calculator:
    """Making one is quick and never refuses, so that the inputs can be shown whatever they hold."""

    def __init__(self, settings: Mapping[str, Setting]) -> None:
        self.settings = Settings(settings)
        options = [(each.name, each.title) for each in DISTRIBUTIONS]
        self._choice = self.settings.choice("distribution", "Name", options, "chi-squared")
        self.distribution = DISTRIBUTION_BY_NAME[self._choice.value]
        self._parameters = tuple(map(self._parameter, self.distribution.parameters))
        self._question = self.settings.choice("question", "Find", QUESTIONS, "above")
        self._rows, self._seed = rows_input(self.settings, 100), seed_input(self.settings)

    def groups(self) -> tuple[InputGroup, ...]:
        return (
            InputGroup("distribution-group", "Distribution", (self._choice, *self._parameters)),
            InputGroup("question-group", "Question", (self._question, *self._given())),
            InputGroup("sample-group", "Random sample", (self._rows, self._seed)),
        )

    def values(self) -> tuple[float, ...]:
        return tuple(
            field.whole(1, int(each.upper))
            if each.whole
            else field.number(0 if each.positive else -np.inf, each.upper)
            for each, field in zip(self.distribution.parameters, self._parameters, strict=True)
        )

    def answer(self) -> Answer:
        distribution, values, question = self.distribution, self.values(), self._question.value
        if question in ("quantile", "middle"):
            share = self._given()[0].number(0, 1)
            shares = [share] if question == "quantile" else [(1 - share) / 2, (1 + share) / 2]
            with np.errstate(all="ignore"):
                ends = [float(x) for x in distribution.quantile(np.array(shares), *values)]
        else:
            ends = [field.number() for field in self._given()]
        lower, upper = {
            "below": (-np.inf, *ends),
            "quantile": (-np.inf, *ends),
            "above": (*ends, np.inf),
        }.get(question, ends)
        if not lower <= upper:
            raise Refusal("“a” must not be above “b”." if lower > upper else "This cannot be computed here.")
        probability = _between(distribution, values, lower, upper)
        low, high = (trimmed(end, 7) for end in (lower, upper))
        event = (
            f"X ≤ {high}" if lower == -np.inf else f"X ≥ {low}" if upper == np.inf else f"{low} ≤ X ≤ {high}"
        )
        return Answer(f"P({event}) = {number(probability, 6)}", lower, upper, probability)

    def sample(self, n: int | None = None) -> Floats:
        random = np.random.default_rng(read_seed(self._seed))
        size = read_rows(self._rows, 1) if n is None else n
        with np.errstate(over="ignore"):
            return np.asarray(self.distribution.draw(random, size, *self.values()), float)

    def new_table(self) -> Document:
        """The sample, with its own distribution fitted to it where that can be done."""
        distribution = self.distribution
        data = Dataset.from_table(
            f"{distribution.title} sample", Table.of([Column.of_numbers(_COLUMN, self.sample())])
        )
        model = DistributionModel(
            formula=_COLUMN, distribution=distribution.name if distribution.estimate else None
        )
        return Document(data, (Analysis("Distribution", model),))

    def with_new_column(self, document: Document) -> Document:
        """One value for each row of the table; for an empty table, as many as were asked for."""
        table = document.table
        name = table.unused_name(_COLUMN)
        column = Column.of_numbers(name, self.sample(table.n_rows or None))
        texts = tuple("" if np.isnan(value) else scientific(value, 18) for value in column.values.tolist())
        return revise(document, AddColumn(name), SetCells(name, tuple(range(len(texts))), texts))

    def _parameter(self, parameter: Parameter) -> Amount:
        others = around(parameter.example, parameter.positive)
        if parameter.upper == 1:
            others = list(_SHARES)
        elif "df" in parameter.name:
            others = [1, 2, 3, 5, 10, 20, 30, 50, 100, 1000]
        key = f"{self.distribution.name}.{parameter.name}"
        return amount(self.settings, key, parameter.name, parameter.example, others)

    def _given(self) -> tuple[Amount, ...]:
        """Until they are typed, the values of x follow the distribution, so that something is shaded."""
        question, settings = self._question.value, self.settings
        if question in ("quantile", "middle"):
            return (amount(settings, "share", "Probability", 0.95, _SHARES),)
        try:
            with np.errstate(all="ignore"):
                places = _rounded(self.distribution.quantile(np.array(_SHARES), *self.values()))
        except Refusal:
            places = [0.0] * len(_SHARES)
        wanted = {"a": places[3], "b": places[-4]} if question == "between" else {"x": places[-3]}
        name = self.distribution.name
        return tuple(amount(settings, f"{name}.{key}", key, value, places) for key, value in wanted.items())


def _rounded(places: Floats) -> list[float]:
    places = np.clip(np.nan_to_num(places), -1e300, 1e300)
    spread = places[-4] - places[3]
    return [round(float(x), 2 - int(np.floor(np.log10(spread))) if spread > 0 else 3) + 0.0 for x in places]


def _between(distribution: Distribution, values: tuple[float, ...], lower: float, upper: float) -> float:
    """From whichever tail is smaller, so that a tiny probability keeps its digits."""
    before = np.ceil(lower) - 1 if distribution.discrete else lower

    def tail(x: float, above: bool) -> float:
        return (
            float((x > 0) != above)
            if np.isinf(x)
            else float(distribution.probability(x, *values, upper=above))
        )

    above = tail(before, False) > 0.5
    return abs(tail(upper, above) - tail(before, above))
