"""The true relationship behind simulated data, beside its estimate."""

import numpy as np

from engine.arrays import Floats
from engine.document import Truth
from engine.formula.parser import parse_equation
from engine.formula.tree import Node, Number, substitute
from engine.models.fitting import fit_model
from engine.problems import Refusal
from engine.report.scale import original_scale
from engine.report.scene import Scene
from engine.table.expressions import columns_in, evaluate
from engine.table.table import Column


def truth_of(scene: Scene) -> tuple[Truth, Node] | None:
    """The truth about this model's response, with its mean as an expression of the model's columns."""
    response, table = original_scale(scene.fit).node, scene.fit.sample.table
    for truth in scene.document.truths:
        left, right = parse_equation(truth.equation)
        mean = substitute(right, {name: Number(value) for name, value in truth.parameters})
        if left == response and all(name in table for name in columns_in(mean, table)):
            return truth, mean
    return None


def true_values(scene: Scene) -> Floats | None:
    """The parameters with which this model is the true relationship; None if it cannot be that."""
    found, sample = truth_of(scene), scene.fit.sample
    if found is None or scene.fit.mean is None or original_scale(scene.fit).undo:
        return None
    try:
        noiseless = sample.table.with_column(
            Column.of_numbers(sample.response.name, evaluate(found[1], sample.table))
        )
        fit = fit_model(noiseless, scene.model.with_normal_errors())  # the others need some scatter
    except Refusal:
        return None
    y = fit.sample.y
    if fit.mean is None or fit.estimates.names != scene.fit.estimates.names:
        return None
    if np.abs(fit.mean.fitted - y).max() > 1e-7 * np.abs(y).max():
        return None
    values = fit.estimates.values
    return np.where(np.abs(values) < 1e-6 * scene.result.uncertainty.se, 0.0, values)
