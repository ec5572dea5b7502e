"""A frozen fit and its capabilities. All inference is written against these, not against a kind."""

from engine.models.fitted.estimates import Estimates, Remark, constrain
from engine.models.fitted.fit import (
    ROUNDING,
    Fit,
    TermBlock,
    categories_in,
    design_of,
    is_exact,
    mean_of,
    population_predictor,
)
from engine.models.fitted.groups import GroupScatter, Part, Verdict
from engine.models.fitted.likelihood import Likelihood, PartStack, Refit
from engine.models.fitted.mean import ErrorDistribution, Mean, PredictionErrors, Surface
from engine.models.fitted.outcome import Categories, Outcome

__all__ = [
    "ROUNDING",
    "Categories",
    "ErrorDistribution",
    "Estimates",
    "Fit",
    "GroupScatter",
    "Likelihood",
    "Mean",
    "Outcome",
    "Part",
    "PartStack",
    "PredictionErrors",
    "Refit",
    "Remark",
    "Surface",
    "TermBlock",
    "Verdict",
    "categories_in",
    "constrain",
    "design_of",
    "is_exact",
    "mean_of",
    "population_predictor",
]
