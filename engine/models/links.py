"""Link functions. A new link is one more record in LINKS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import special

Curve = Callable[[Floats], Floats]
_ndtr, _ndtri = special("ndtr"), special("ndtri")


@dataclass(frozen=True)
class Link:
    name: str
    template: str  # how the link of a response is written
    predictor: Curve  # eta from mu
    mean: Curve  # mu from eta
    slope: Callable[[Floats, Floats], Floats]  # d mu / d eta, from eta and mu
    bend: Callable[[Floats, Floats], Floats]  # d log(slope) / d eta
    positive: bool = False  # eta must be above zero
    complement: Curve | None = None  # 1 - mu, where subtracting would lose it
    ratio: str = ""  # what exp(coefficient) is


def _logistic(eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-eta))


IDENTITY = Link(
    "identity",
    "{}",
    predictor=lambda mu: mu,
    mean=lambda eta: eta,
    slope=lambda eta, mu: np.ones_like(eta),
    bend=lambda eta, mu: np.zeros_like(eta),
)

LINKS = (
    IDENTITY,
    Link(
        "log",
        "log({})",
        predictor=np.log,
        mean=np.exp,
        slope=lambda eta, mu: mu,
        bend=lambda eta, mu: np.ones_like(eta),
        complement=lambda eta: -np.expm1(eta),
        ratio="Ratio",
    ),
    Link(
        "inverse",
        "1/{}",
        predictor=np.reciprocal,
        mean=np.reciprocal,
        slope=lambda eta, mu: -mu * mu,
        bend=lambda eta, mu: -2 * mu,
    ),
    Link(
        "inverse-squared",
        "1/{}²",
        predictor=lambda mu: 1 / (mu * mu),
        mean=lambda eta: 1 / np.sqrt(eta),
        slope=lambda eta, mu: -0.5 * mu * mu * mu,
        bend=lambda eta, mu: -1.5 / eta,
        positive=True,
    ),
    Link(
        "sqrt",
        "sqrt({})",
        predictor=np.sqrt,
        mean=np.square,
        slope=lambda eta, mu: 2 * eta,
        bend=lambda eta, mu: 1 / eta,
        positive=True,
    ),
    Link(
        "logit",
        "logit({})",
        predictor=lambda mu: np.log(mu / (1 - mu)),
        mean=_logistic,
        slope=lambda eta, mu: mu * _logistic(-eta),
        bend=lambda eta, mu: 1 - 2 * mu,
        complement=lambda eta: _logistic(-eta),
        ratio="Odds ratio",
    ),
    Link(
        "probit",
        "probit({})",
        predictor=_ndtri,
        mean=_ndtr,
        slope=lambda eta, mu: np.exp(-0.5 * eta * eta) / np.sqrt(2 * np.pi),
        bend=lambda eta, mu: -eta,
        complement=lambda eta: _ndtr(-eta),
    ),
    Link(
        "cloglog",
        "cloglog({})",
        predictor=lambda mu: np.log(-np.log1p(-mu)),
        mean=lambda eta: -np.expm1(-np.exp(eta)),
        slope=lambda eta, mu: np.exp(eta - np.exp(eta)),
        bend=lambda eta, mu: -np.expm1(eta),
        complement=lambda eta: np.exp(-np.exp(eta)),
    ),
)
LINK_BY_NAME = {link.name: link for link in LINKS}
