"""The inputs of the simulation tool, and the experiment that they describe."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from engine.document import Setting
from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_expression
from engine.formula.tree import names_in
from engine.problems import Refusal
from engine.report.scene import Settings
from engine.simulation.experiment import Experiment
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
from engine.simulation.truths import NOISES, OWN, TRUE_MODELS
from engine.wording import percent

MOST_PARAMETERS = 6
_OWN_EQUATIONS = (OWN.mean, "a + b*log(1 + x)", "a*(1 - exp(-b*x))", "a/(1 + exp(b*(5 - x)))")


class Simulator:
    """Making one is quick and never refuses, so that the inputs can be shown whatever they hold."""

    def __init__(self, settings: Mapping[str, Setting]) -> None:
        self.settings = known = Settings(settings)
        self._choice = known.choice("truth", "Model", [(each.name, each.title) for each in TRUE_MODELS])
        self._truth = truth = next(each for each in TRUE_MODELS if each.name == self._choice.value)
        mean = str(settings.get("equation", OWN.mean)) if truth is OWN else truth.mean
        self._equation = Amount("equation", "y =", mean, _OWN_EQUATIONS, "Any name but x is a parameter.")
        defaults = dict(truth.parameters)
        self._parameters = [
            self._own(name, name, defaults.get(name, 1.0), around(defaults.get(name, 1.0), False))
            for name in self._names()[:MOST_PARAMETERS]
        ]
        self._low = self._own("x-from", "x from", truth.x_range[0], [-10, -1, 0, 1, 5])
        self._high = self._own("x-to", "x to", truth.x_range[1], [1, 2, 5, 10, 20, 100])
        self._sigma = self._own("noise-sd", "Noise SD", truth.sigma, around(truth.sigma, True))
        noises = [(each.name, each.title) for each in NOISES]
        self._noise = known.choice(
            "noise", "Noise", noises, tooltip="The fit assumes normal noise regardless."
        )
        self._rows, self._seed = rows_input(known, 50), seed_input(known)
        names = [field.label for field in self._parameters] or [""]
        self.watched = known.choice("watched", "Parameter", names, names[-1], "The one that is followed.")
        levels = [(str(level), percent(level)) for level in (0.5, 0.8, 0.9, 0.95, 0.99)]
        self._level = known.choice("level", "Level", levels, "0.95", "Of the intervals and the test.")

    def groups(self, repeating: bool) -> tuple[InputGroup, ...]:
        equation = [self._equation] * (self._truth is OWN)
        noise = () if self._truth.family else (self._noise, self._sigma)
        return (
            InputGroup("truth-group", "Truth", (self._choice, *equation, *self._parameters)),
            InputGroup("data-group", "Data", (self._rows, self._low, self._high, *noise, self._seed)),
            InputGroup("intervals-group", "Intervals", (self._level, *[self.watched] * repeating)),
        )

    def experiment(self) -> Experiment:
        mean, n_names = self._equation.value, len(self._names())
        if not {"x"} <= set(names_in(parse_expression(mean))) - {"y"} or not 0 < n_names <= MOST_PARAMETERS:
            raise Refusal(f"Write the mean in terms of x and 1 to {MOST_PARAMETERS} parameters, as in a*x^b.")
        if "y" in self._names():
            raise Refusal("Write only the right side of the equation, without y.")
        low = self._low.number()
        truth = replace(
            self._truth,
            mean=mean,
            parameters=tuple((field.label, field.number()) for field in self._parameters),
            x_range=(low, self._high.number(above=low)),
            sigma=self._sigma.number(1e-100, 1e100),
        )
        noise = next(each for each in NOISES if each.name == self._noise.value)
        n = read_rows(self._rows, n_names + 1)
        return Experiment(truth, n, read_seed(self._seed), noise, float(self._level.value))

    def next_seed(self) -> str:
        with suppress(Refusal):
            return str(read_seed(self._seed) + 1)
        return "1"

    def _names(self) -> list[str]:
        with suppress(Refusal):
            names = names_in(parse_expression(self._equation.value))
            return [name for name in names if name != "x" and name not in CONSTANTS]
        return []

    def _own(self, key: str, label: str, default: float, others: list[float]) -> Amount:
        """An input that each true model keeps for itself."""
        return amount(self.settings, f"{self._truth.name}.{key}", label, default, others)
