"""Whether two fits of the same rows can be ranked, and whether one is a special case of the other."""

import numpy as np

from engine.arrays import Floats
from engine.blocks import fill_blocks
from engine.models.design.problem import Problem, TermFit
from engine.models.fitted import Fit, Nesting
from engine.wording import quoted

# (larger, smaller) response distributions, where the smaller has a shape parameter held.
SPECIAL_CASES: dict[tuple[str, str], Nesting] = {("negative-binomial", "poisson"): "boundary"}


def unlike_reason(first: Fit, second: Fit) -> str:
    """Why the likelihoods of two fits are not of the same thing; empty if they are."""
    ours, theirs = first.sample, second.sample
    if not np.array_equal(ours.rows, theirs.rows):
        return "The models use different rows, so their likelihoods cannot be compared."
    if not np.array_equal(ours.response, theirs.response):
        names = dict.fromkeys([quoted(ours.response_name), quoted(theirs.response_name)])
        return f"The models have different responses ({' and '.join(names)}), so their likelihoods cannot be compared."
    if first.mean is None or second.mean is None:
        return (
            ""
            if first.mean is second.mean
            else "A typed likelihood may leave out constants, so it is only compared with another typed likelihood."
        )
    if first.mean.family.discrete != second.mean.family.discrete:
        return "One likelihood is of counts and the other of measurements, so they cannot be compared."
    if first.mean.family.discrete and not same_weights(first, second):
        return "The models weight their counts differently, so their likelihoods cannot be compared."
    return ""


def same_weights(first: Fit, second: Fit) -> bool:
    ours, theirs = (1.0 if fit.sample.weights is None else fit.sample.weights for fit in (first, second))
    weightings = {getattr(fit.model, "weighting", "relative") for fit in (first, second)}
    return len(weightings) == 1 and bool(np.all(ours == theirs))


def nesting(full: Fit, reduced: Fit) -> Nesting:
    if full.mean is None or reduced.mean is None or not same_weights(full, reduced):
        return "none"
    families = (full.mean.family.name, reduced.mean.family.name)
    of_noise = "regular" if families[0] == families[1] else SPECIAL_CASES.get(families, "none")
    of_mean = "none" if of_noise == "none" else _mean_nesting(full, reduced)
    if of_noise == of_mean == "boundary":
        return "irregular"
    return of_noise if of_mean == "regular" else of_mean


def _mean_nesting(full: Fit, reduced: Fit) -> Nesting:
    if not (isinstance(full, TermFit) and isinstance(reduced, TermFit)):
        from engine.models.curves.nesting import curve_nesting  # only curves need its solvers

        return curve_nesting(full, reduced)
    assert full.mean is not None and reduced.mean is not None
    constant = not reduced.problem.layout.terms.terms and reduced.problem.offset is None
    if full.mean.link is not reduced.mean.link and not constant:
        return "none"
    # A random combination of the smaller design's columns lies in the larger only if they all do.
    rank = reduced.problem.conditioned.basis.rank
    mixture = _predictor(
        reduced.problem, reduced.problem.conditioned.root @ np.random.default_rng(0).normal(size=rank)
    )
    offsets = [
        np.zeros(full.sample.n) if fit.problem.offset is None else fit.problem.offset
        for fit in (full, reduced)
    ]
    inside = all(
        _spans(full.problem, vector) for vector in (mixture, offsets[0] - offsets[1]) if vector.any()
    )
    return "regular" if inside else "none"


def _predictor(problem: Problem, coefficients: Floats) -> Floats:
    basis = problem.conditioned.basis
    padded = basis.padded(coefficients)
    return fill_blocks(lambda rows: basis.block(rows).times(padded), problem.sample.n, basis.row_size)


def _spans(problem: Problem, vector: Floats) -> bool:
    root = problem.conditioned.root
    moments = problem.conditioned.basis.cross_products(problem.sample.weights, vector)[1]
    return bool(
        np.abs(vector - _predictor(problem, root @ (moments @ root))).max() <= 1e-6 * np.abs(vector).max()
    )
