"""The smaller models within one that has a ~ formula."""

import numpy as np

from engine.arrays import Floats
from engine.formula.terms import Terms
from engine.models.design.design import Design, TermFit, with_terms
from engine.models.families import Nesting
from engine.models.fitted import Fit, mean_of
from engine.models.spec import Model
from engine.numerics.blocks import fill_blocks


def intercept_only(fit: TermFit) -> Model:
    return with_terms(fit.model, Terms(True, (), fit.model.random_terms))


@np.errstate(all="ignore")
def term_nesting(full: TermFit, reduced: Fit) -> Nesting:
    """The larger design must span the smaller model's mean, and every direction in which that can move.

    A random combination of those directions lies in the span only if they all do (Freivalds' check).
    """
    link, smaller = full.mean.link, mean_of(reduced).working
    predictor, move = smaller.predictor, _random_move(reduced)
    if link is not smaller.link:
        predictor = link.predictor(smaller.fitted)
        move *= smaller.link.slope(smaller.predictor, smaller.fitted) / link.slope(predictor, smaller.fitted)
    offset = 0.0 if full.design.offset is None else full.design.offset
    # The move keeps this vector from being mere rounding error, where the rest cancels.
    shift = predictor - offset + move * (1e-3 * np.abs(predictor).max() / np.abs(move).max(initial=1e-300))
    return "regular" if spans(full.design, move) and spans(full.design, shift) else "none"


def _random_move(fit: Fit) -> Floats:
    surface, table = mean_of(fit).surface, fit.sample.table
    weights = np.random.default_rng(0).normal(size=surface.rank)
    if fit.design:  # its categories need not be expanded
        return _predictor(fit.design, fit.design.conditioned.root @ weights)
    return fill_blocks(lambda rows: surface.gradient(table.take(rows)) @ weights, table.n_rows, surface.rank)


def _predictor(design: Design, coefficients: Floats) -> Floats:
    basis = design.conditioned.basis
    return basis.matrix.times(basis.in_matrix(coefficients))


def spans(design: Design, vector: Floats) -> bool:
    root = design.conditioned.root
    weights = design.sample.weights
    moments = design.conditioned.basis.moments(vector if weights is None else vector * weights)
    return bool(
        np.abs(vector - _predictor(design, root @ (moments @ root))).max() <= 1e-6 * np.abs(vector).max()
    )


def spans_design(larger: Design, smaller: Design) -> bool:
    """Whether the larger can give every predictor that the smaller can, offsets included."""
    root = smaller.conditioned.root
    move = _predictor(smaller, root @ np.random.default_rng(0).normal(size=len(root)))
    ours, theirs = (0.0 if each.offset is None else each.offset for each in (larger, smaller))
    return spans(larger, move) and spans(larger, move + (theirs - ours))
