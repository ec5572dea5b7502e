"""A fit's criterion, and its refits with parameters held."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.calibration import Calibration
from engine.models.region import Region

if TYPE_CHECKING:
    from engine.models.fitted.fit import Fit


@dataclass(frozen=True, eq=False)
class Refit:
    deviance: float  # infinite where the held values allow no fit
    values: Floats


@dataclass(frozen=True, eq=False)
class PartStack:
    """Parts of a fit that can be refitted all at once."""

    parts: Integers  # their places among the parts that have a fit
    slots: Integers  # parts by parameters
    # Refit these of the parts, each from a row of starts, with the parameter of this index held where it
    # starts. Gives the values, and each part's share of the deviance: infinite where there is no plain fit.
    # The last argument is the most steps to take.
    hold: Callable[[Integers, int, Floats, int], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A rise in `deviance`, divided by the estimates' `scale`, is a likelihood ratio statistic."""

    maximum: float | None  # the log-likelihood; None for a quasi-likelihood
    n_parameters: int  # all that were estimated: sigma, dispersion and shapes too
    deviance: float
    # Refit with the parameters of these indexes held at these values, from a start for all of them.
    hold: Callable[[Mapping[int, float], Floats], Refit]
    limits: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # of bounded parameters
    positive: tuple[int, ...] = ()  # scales and shapes, which are profiled by ratios
    is_unbounded: Callable[[int], bool] = lambda _: False  # whether a parameter can be anything at no cost
    multimodal: bool = False  # a refit can end in another valley, so profiles must take short steps
    criterion: Literal["ml", "partial", "penalized"] = "ml"  # only like ones can be compared
    risk_sets: tuple[str | None, ...] = ()  # what makes those of a partial one, besides the response
    n_events: int | None = None  # of a partial one, which the information criteria count in place of the rows
    calibration: Callable[[], Calibration] | None = None  # None where the textbook's t or z holds
    null_deviance: Callable[[], float] = lambda: np.nan  # of the constant and the offset alone
    # For a rise of the deviance. None where the predictor is linear, or the region cannot be searched.
    region: Callable[[float], Region] | None = None
    # The least deviance within a nested fit's model, where a penalty makes that differ from the fit's own.
    restricted: Callable[[Fit], float] | None = None
    nonnegative: tuple[int, ...] = ()  # by their meaning, so that a default interval ends at zero
    stacks: Callable[[], Iterator[PartStack]] = lambda: iter(())  # where the fit has parts
