"""The contract: all that the rest of the program may ask of a kind of model.

What can be computed from a fit's capabilities (fitted/) is not here. The defaults claim nothing: a kind
has no F test, no null model and no special cases until its record says so.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.counts import Counts, counts_of_family
from engine.models.families import Nesting
from engine.models.fitted import Fit
from engine.models.spec import Model
from engine.models.variables import Variables
from engine.problems import Notice, Remedy
from engine.table.table import Column, Table

if TYPE_CHECKING:
    from engine.formula.terms import Term
    from engine.inference.comparison import RatioTest
    from engine.inference.parameters import Parameters
    from engine.inference.result import Result
    from engine.models.calibration import Correction
    from engine.report.content import Block, Fact, Layer
    from engine.report.fit_plot import FitPlot
    from engine.report.scene import Scene, View

M = TypeVar("M", bound=Model)
F = TypeVar("F", bound=Fit)
FTestKind = Literal["exact", "approximate", "none"]

MOST_PROFILED_ROWS, MOST_PROFILED_PARAMETERS = 10_000, 50


@dataclass(frozen=True)
class SpecialCase:
    """A simpler model that a fit is naturally tested against."""

    title: str
    model: Model


@dataclass(frozen=True)
class SummaryParts:
    """What a kind adds to the Summary tab."""

    estimates: Sequence[Block] = ()  # after the table of estimates
    statistics: Sequence[Fact] = ()  # among those of the fit
    details: Sequence[Block] = ()  # at the end
    pending: str = ""
    parameters: Sequence[Block] = ()  # in place of the table of estimates


def profile_if_small(fit: Fit) -> str:
    small = fit.sample.n <= MOST_PROFILED_ROWS and len(fit.estimates.names) <= MOST_PROFILED_PARAMETERS
    return "profile" if small else "wald"


def draw_about_mean(fit: Fit, random: np.random.Generator) -> Floats | None:
    mean, sample = fit.mean, fit.sample
    if mean is None or mean.family.draw is None:
        return None
    trials = sample.response.trials(sample.table)
    precision = sample.row_weights / mean.dispersion if trials is None else trials
    return mean.units.to_response(mean.family.draw(random, mean.working.fitted, precision))


@dataclass(frozen=True, kw_only=True)
class ModelKind(Generic[M, F]):
    # Fitting, and changes of kind
    fit: Callable[[Table, M, Mask | None], F]
    variables: Callable[[M, Table], Variables]
    convert: Callable[[Model, Variables, Table], M]  # from a model of any kind

    # Inference
    # How a smaller fit of the same rows sits in this one. Where both have means, it is asked only of those.
    nesting: Callable[[F, Fit], Nesting] = lambda full, reduced: "unknown"
    null_model: Callable[[F], Model | None] = lambda fit: None
    special_cases: Callable[[F], Mapping[str, SpecialCase]] = lambda fit: {}  # by id
    simulate: Callable[[F, np.random.Generator], Floats | None] = draw_about_mean
    counts: Callable[[F], Counts | None] = counts_of_family
    # Of the test against this smaller fit, where it is not the calibration's usual one.
    correction: Callable[[F, Fit], Correction | None] = lambda full, reduced: None
    # The tests of the terms of its further formulas, by their keys in JSON.
    further_terms: Callable[[F], Mapping[str, Mapping[Term, RatioTest]]] = lambda fit: {}
    f_test: Callable[[F], FTestKind] = lambda fit: "none"
    default_intervals: Callable[[F], str] = profile_if_small
    # Where there are too many parts to profile by default: Wald's limits, mended where they would not hold.
    limits_of_parts: Callable[[F, Parameters], Parameters] = lambda fit, wald: wald
    tests_zero: Callable[[F], Mask | bool] = lambda fit: True  # the parameters for which it is a hypothesis
    checks: Callable[[F, Result], Sequence[Notice]] = lambda fit, result: ()
    # For the notices that any model can get, by their code.
    remedies: Mapping[str, Callable[[F], tuple[Remedy, ...]]] = field(default_factory=dict)

    # Words
    describe: Callable[[F], str]  # such as "Linear model, by least squares"
    equation: Callable[[F], str] = lambda fit: fit.model.formula  # with the estimates written in
    reading: Callable[[F, Result, Parameters], Sequence[str]] = lambda fit, result, parameters: ()
    methods: Callable[[F], Sequence[str]] = lambda fit: ()
    covariance_source: str = "from the information matrix"  # of its own standard errors

    # Pages and JSON
    key_facts: Callable[[F], Sequence[Fact]] = lambda fit: ()  # on the Fit tab, and in the Summary
    summary: Callable[[F, Scene], SummaryParts] = lambda fit, scene: SummaryParts()
    log_x: Callable[[F], bool] = lambda fit: False  # whether it is usually drawn on a log axis
    # Of the rows on the Fit tab, with what the caption says of them.
    error_bars: Callable[[F, FitPlot], tuple[list[Layer], str]] = lambda fit, plot: ([], "")
    views: Sequence[View] = ()  # one with the id of a general view takes its place
    data: Callable[[F, Scene], Mapping[str, Any]] = lambda fit, scene: {}
    # What it predicts for new rows besides the mean, by the keys of JSON; and the columns that this may read.
    further_predictions: Callable[[F, Scene, Table], Mapping[str, Column]] = lambda fit, scene, table: {}
    further_inputs: Callable[[F], Sequence[str]] = lambda fit: ()

    def remedies_for(self, code: str, fit: F) -> tuple[Remedy, ...]:
        return self.remedies[code](fit) if code in self.remedies else ()
