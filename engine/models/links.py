"""Link functions. A new link is one more record in LINKS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import special

Curve = Callable[[Floats], Floats]
# log(mu), log(1 - mu) and the sizes of their slopes in eta, all accurate where mu rounds to 0 or 1.
Tails = tuple[Floats, Floats, Floats, Floats]
_ndtr, _ndtri, _log_ndtr = special("ndtr"), special("ndtri"), special("log_ndtr")


@dataclass(frozen=True)
class Link:
    name: str
    template: str  # how the link of a response is written
    predictor: Curve  # eta from mu
    mean: Curve  # mu from eta
    slope: Callable[[Floats, Floats], Floats]  # d mu / d eta, from eta and mu
    bend: Callable[[Floats, Floats], Floats]  # d log(slope) / d eta
    positive: bool = False  # eta must be above zero
    tails: Callable[[Floats], Tails] | None = None  # for the links of a probability
    ratio: str = ""  # what exp(coefficient) is


def _logistic(eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-eta))


def _logit_tails(eta: Floats) -> Tails:
    log_sum = np.log(1 + np.exp(-np.abs(eta)))
    log_mu = np.minimum(eta, 0)
    log_rest = log_mu - eta
    log_mu -= log_sum
    log_rest -= log_sum
    return log_mu, log_rest, np.exp(log_rest), np.exp(log_mu)


def _probit_tails(eta: Floats) -> Tails:
    log_smaller = _log_ndtr(-np.abs(eta))
    log_larger = np.log1p(-np.exp(log_smaller))
    log_mu, log_rest = np.where(eta < 0, log_smaller, log_larger), np.where(eta < 0, log_larger, log_smaller)
    log_density = -0.5 * (eta * eta + np.log(2 * np.pi))
    return log_mu, log_rest, np.exp(log_density - log_mu), np.exp(log_density - log_rest)


def _cloglog_tails(eta: Floats) -> Tails:
    hazard = np.exp(np.clip(eta, -300, 300))
    return np.log(-np.expm1(-hazard)), -hazard, hazard / np.expm1(hazard), hazard


IDENTITY = Link(
    "identity",
    "{}",
    predictor=lambda mu: mu,
    mean=lambda eta: eta,
    slope=lambda eta, mu: np.ones_like(eta),
    bend=lambda eta, mu: np.zeros_like(eta),
    tails=lambda eta: (np.log(eta), np.log1p(-eta), 1 / eta, 1 / (1 - eta)),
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
        tails=lambda eta: (eta, np.log(-np.expm1(eta)), np.ones_like(eta), 1 / np.expm1(-eta)),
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
        tails=_logit_tails,
        ratio="Odds ratio",
    ),
    Link(
        "probit",
        "probit({})",
        predictor=_ndtri,
        mean=_ndtr,
        slope=lambda eta, mu: np.exp(-0.5 * eta * eta) / np.sqrt(2 * np.pi),
        bend=lambda eta, mu: -eta,
        tails=_probit_tails,
    ),
    Link(
        "cloglog",
        "cloglog({})",
        predictor=lambda mu: np.log(-np.log1p(-mu)),
        mean=lambda eta: -np.expm1(-np.exp(eta)),
        slope=lambda eta, mu: np.exp(eta - np.exp(eta)),
        bend=lambda eta, mu: -np.expm1(eta),
        tails=_cloglog_tails,
    ),
)
LINK_BY_NAME = {link.name: link for link in LINKS}
