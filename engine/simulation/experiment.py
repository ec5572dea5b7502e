"""An experiment whose truth is known, and data drawn from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.document import Analysis, Document, Truth
from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.models.families import FAMILY_BY_NAME, Family
from engine.models.parsing import parse_model
from engine.problems import Refusal
from engine.simulation.truths import NOISES, NoiseKind, TrueModel
from engine.table.dataset import Dataset
from engine.table.table import Column, Table
from engine.wording import number

LARGEST_MEAN = 1e15


@dataclass(frozen=True)
class Experiment:
    """The values of x are evenly spaced, and the same in every repeat."""

    truth: TrueModel
    n: int
    seed: int = 1
    noise: NoiseKind = NOISES[0]
    level: float = 0.95

    @property
    def family(self) -> Family:
        return FAMILY_BY_NAME[self.truth.family or "gaussian"]

    @property
    def equation(self) -> str:
        return f"y = {self.truth.mean}"

    @cached_property
    def x(self) -> Floats:
        return np.linspace(*self.truth.x_range, self.n)

    def mean_at(self, x: Floats) -> Floats:
        values = {name: np.float64(value) for name, value in self.truth.parameters}
        return np.broadcast_to(Program([parse_expression(self.truth.mean)])({"x": x, **values})[0], x.shape)

    @cached_property
    def mean(self) -> Floats:
        mean = self.mean_at(self.x)
        if (faulty := ~(np.abs(mean) < LARGEST_MEAN)).any():
            raise Refusal(f"The true mean is undefined or too large at x = {number(self.x[faulty][0])}.")
        return mean

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def draw(self, random: np.random.Generator, n_repeats: int) -> Floats:
        """Repeats by rows."""
        shape = (n_repeats, self.n)
        if self.family.proportions:
            return (random.random(shape) < self.mean).astype(float)
        if self.family.discrete:
            return random.poisson(self.mean, shape).astype(float)
        return self.mean + self.truth.sigma * self.noise.draw(random, shape)

    def document(self) -> Document:
        """The data of the first repeat, with the true model's form fitted to them."""
        truth, y = self.truth, self.draw(self.generator(), 1)[0]
        table = Table.of([Column.of_numbers("x", self.x), Column.of_numbers("y", y)])
        model = parse_model(truth.formula or self.equation, family=truth.family, level=self.level)
        known = Truth(self.equation, truth.parameters, truth.sigma if self.family.normal else None)
        data = Dataset.from_table(f"Simulated, seed {self.seed}", table)
        return Document(data, (Analysis(truth.title, model),), truths=(known,))
