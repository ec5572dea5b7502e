"""True models and kinds of noise to simulate from. A new one is one more record."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats

Shape = tuple[int, ...]


@dataclass(frozen=True)
class TrueModel:
    name: str
    title: str
    mean: str  # in x
    parameters: tuple[tuple[str, float], ...]
    x_range: tuple[float, float]
    sigma: float = 1.0
    formula: str = ""  # that is fitted in place of the equation, with its estimates in the same order
    family: str | None = None  # None is additive noise


@dataclass(frozen=True)
class NoiseKind:
    name: str
    title: str
    draw: Callable[[np.random.Generator, Shape], Floats]  # with a standard deviation of 1


OWN = TrueModel("own", "Your own equation", "a*sin(b*x)", (("a", 2.0), ("b", 1.0)), (0, 10), 0.5)
TRUE_MODELS = (
    TrueModel("line", "Straight line", "a + b*x", (("a", 2.0), ("b", 0.5)), (0, 10), 1, "y ~ x"),
    TrueModel(
        "parabola",
        "Parabola",
        "a + b*x + c*x^2",
        (("a", 1.0), ("b", 2.0), ("c", -0.2)),
        (0, 10),
        formula="y ~ x + I(x^2)",
    ),
    TrueModel("power", "Power law", "a*x^b", (("a", 20.0), ("b", 0.5)), (1, 10), 3),
    TrueModel("decay", "Exponential decay", "a*exp(-b*x)", (("a", 10.0), ("b", 0.4)), (0, 10), 0.5),
    TrueModel("saturation", "Saturation", "a*x/(b + x)", (("a", 10.0), ("b", 2.0)), (0, 10), 0.5),
    TrueModel(
        "poisson",
        "Counts (Poisson)",
        "exp(a + b*x)",
        (("a", 0.5), ("b", 0.2)),
        (0, 10),
        formula="y ~ x",
        family="poisson",
    ),
    TrueModel(
        "logistic",
        "Yes or no (logistic)",
        "1/(1 + exp(-(a + b*x)))",
        (("a", -2.0), ("b", 0.4)),
        (0, 10),
        formula="y ~ x",
        family="binomial",
    ),
    OWN,
)
NOISES = (
    NoiseKind("normal", "Normal", lambda random, shape: random.standard_normal(shape)),
    NoiseKind("laplace", "Laplace", lambda random, shape: random.laplace(0, 0.5**0.5, shape)),
    NoiseKind("student-t", "Student t, 3 df", lambda random, shape: random.standard_t(3, shape) / 3**0.5),
    NoiseKind("uniform", "Uniform", lambda random, shape: random.uniform(-(3**0.5), 3**0.5, shape)),
    NoiseKind("skewed", "Skewed", lambda random, shape: random.standard_exponential(shape) - 1),
)
