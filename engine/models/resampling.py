"""New responses drawn from a fit, and the fit again on other responses or other rows."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.spelling import unused_name
from engine.formula.tree import Name
from engine.models.censoring import censored_column, row_limits
from engine.models.fitted import Fit
from engine.models.fitting import fit_model
from engine.models.registry import kind_of
from engine.table.table import Column


def simulate(fit: Fit, random: np.random.Generator) -> Floats | None:
    """A response for each row, as if the estimates were true; None if the model has no distribution.

    Where the sample has censored values, a response beyond a limit is given as that limit.
    A response in categories is given as its place among the levels.
    """
    y, sample = kind_of(fit.model).simulate(fit, random), fit.sample
    return y if y is None or sample.sides is None else y.clip(*row_limits(sample.y, sample.sides))


def refit_to_rows(fit: Fit, places: Integers) -> Fit:
    """To the rows at these places of the sample, which may repeat."""
    return fit_model(fit.sample.table.take(places), fit.model_for_refits)


def refit_to_responses(fit: Fit, y: Floats) -> Fit:
    """To these values in place of the sample's `y`, or of its levels' codes."""
    sample, table, model = fit.sample, fit.sample.table, fit.model_for_refits
    trials, measured = sample.response.trials(table), sample.response.measured(table)
    for part, node in enumerate(sample.response.parts):
        if isinstance(node, Name):
            name = node.name
        else:
            model = model.with_response(name := unused_name("y", table.names))
        own = y if measured is None else np.where(measured == part, y, np.nan)
        if fit.outcome and (categories := fit.outcome.categories):
            table = table.with_column(Column(name, "category", y.astype(np.int32), categories.levels))
        elif sample.sides is None:
            table = table.with_column(Column(name, "number", own if trials is None else own * trials))
        else:
            limits = row_limits(sample.y, np.where(np.isnan(own), 0, sample.sides))
            table = table.with_column(censored_column(name, own, *limits))
    return fit_model(table, model if sample.sides is None else model.with_status(None))
