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
    """
    y, sample = kind_of(fit.model).simulate(fit, random), fit.sample
    return y if y is None or sample.sides is None else y.clip(*row_limits(sample.y, sample.sides))


def refit_to_rows(fit: Fit, places: Integers) -> Fit:
    """To the rows at these places of the sample, which may repeat."""
    return fit_model(fit.sample.table.take(places), fit.model_as_fitted)


def refit_to_responses(fit: Fit, y: Floats) -> Fit:
    """To these values in place of the sample's `y`."""
    table, response, model = fit.sample.table, fit.sample.response, fit.model_as_fitted
    if isinstance(response.node, Name):
        name = response.node.name
    else:
        model = model.with_response(name := unused_name("y", table.names))
    if (sides := fit.sample.sides) is not None:
        cells = censored_column(name, y, *row_limits(fit.sample.y, sides))
        return fit_model(table.with_column(cells), model.with_status(None))
    trials = response.trials(table)
    return fit_model(table.with_column(Column(name, "number", y if trials is None else y * trials)), model)
