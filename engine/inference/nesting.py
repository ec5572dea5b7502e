"""Whether two fits of the same rows can be ranked, and whether one is a special case of the other."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.spec import CurveModel
from engine.models.custom.spec import CustomModel
from engine.models.design.design import Design, TermFit
from engine.models.distributions.spec import DistributionModel
from engine.models.families import GAUSSIAN
from engine.models.fitted import Fit, Nesting
from engine.models.linear.spec import LinearModel
from engine.wording import quoted

# (larger, smaller) response distributions, where the smaller has a shape parameter held.
SPECIAL_CASES: dict[tuple[str, str], Nesting] = {
    ("negative-binomial", "poisson"): "boundary",
    ("student-t", "gaussian"): "boundary",  # 1/df is zero
    ("generalized-normal", "gaussian"): "regular",
    ("generalized-normal", "laplace"): "regular",
    ("gamma", "exponential"): "regular",
    ("weibull", "exponential"): "regular",
}


def unlike_reason(first: Fit, second: Fit) -> str:
    """Why the likelihoods of two fits are not of the same thing; empty if they are."""
    ours, theirs = first.sample, second.sample
    if not np.array_equal(ours.rows, theirs.rows):
        return "The models use different rows, so their likelihoods cannot be compared."
    if not np.array_equal(ours.y, theirs.y):
        names = dict.fromkeys([quoted(ours.response.name), quoted(theirs.response.name)])
        both = " and ".join(names)
        return f"The models have different responses ({both}), so their likelihoods cannot be compared."
    discrete = [fit.mean.family.discrete if fit.mean else fit.discrete for fit in (first, second)]
    if None in discrete:
        if all(isinstance(fit.model, CustomModel) for fit in (first, second)):
            return ""
        return "A typed density that does not add up to 1 is only compared with another typed likelihood."
    if discrete[0] != discrete[1]:
        return "One likelihood is of counts and the other of measurements, so they cannot be compared."
    if discrete[0] and not same_weights(first, second):
        return "The models weight their counts differently, so their likelihoods cannot be compared."
    return ""


def same_weights(first: Fit, second: Fit) -> bool:
    ours, theirs = (1.0 if fit.sample.weights is None else fit.sample.weights for fit in (first, second))
    weightings = {getattr(fit.model, "weighting", "relative") for fit in (first, second)}
    return len(weightings) == 1 and bool(np.all(ours == theirs))


def nesting(full: Fit, reduced: Fit) -> Nesting:
    if full.mean is None or reduced.mean is None:
        return _without_means(full, reduced)
    if not same_weights(full, reduced):
        return "none"
    families = (full.mean.family.name, reduced.mean.family.name)
    of_noise = "regular" if families[0] == families[1] else SPECIAL_CASES.get(families, "none")
    if full.errors and of_noise != "none":
        if _with_normal_errors(full).model == _with_normal_errors(reduced).model:
            return of_noise
        full, reduced = _with_normal_errors(full), _with_normal_errors(reduced)
    of_mean = "none" if of_noise == "none" else _mean_nesting(full, reduced)
    if of_noise == of_mean == "boundary":
        return "irregular"
    return of_noise if of_mean == "regular" else of_mean


def special_cases(name: str) -> list[str]:
    """The distributions that this one contains."""
    return [smaller.replace("gaussian", "normal") for larger, smaller in SPECIAL_CASES if larger == name]


def _with_normal_errors(fit: Fit) -> Fit:
    """For judging the means alone, whatever the errors and however they are reported."""
    assert fit.mean is not None
    model = fit.model
    if isinstance(model, LinearModel | CurveModel):
        model = replace(model, errors="normal", level=0.95, intervals=None, covariance="model")
    return replace(fit, model=model, mean=replace(fit.mean, family=GAUSSIAN))


def _without_means(full: Fit, reduced: Fit) -> Nesting:
    if isinstance(full.model, CustomModel):
        from engine.models.custom.nesting import custom_nesting  # seldom needed

        return custom_nesting(full, reduced)
    if not (isinstance(full.model, DistributionModel) and isinstance(reduced.model, DistributionModel)):
        return "none"
    from engine.models.distributions.fitting import distribution_of

    larger, smaller = (distribution_of(fit).name for fit in (full, reduced))
    return SPECIAL_CASES.get((larger, "gaussian" if smaller == "normal" else smaller), "none")


def _mean_nesting(full: Fit, reduced: Fit) -> Nesting:
    if not (isinstance(full, TermFit) and isinstance(reduced, TermFit)):
        from engine.models.curves.nesting import curve_nesting  # only curves need its solvers

        return curve_nesting(full, reduced)
    assert full.mean is not None and reduced.mean is not None
    constant = not reduced.design.layout.terms.terms and reduced.design.offset is None
    if full.mean.link is not reduced.mean.link and not constant:
        return "none"
    # A random combination of the smaller design's columns lies in the larger only if they all do.
    rank = reduced.design.conditioned.basis.rank
    mixture = _predictor(
        reduced.design, reduced.design.conditioned.root @ np.random.default_rng(0).normal(size=rank)
    )
    offsets = [
        np.zeros(full.sample.n) if fit.design.offset is None else fit.design.offset for fit in (full, reduced)
    ]
    inside = all(_spans(full.design, vector) for vector in (mixture, offsets[0] - offsets[1]) if vector.any())
    return "regular" if inside else "none"


def _predictor(design: Design, coefficients: Floats) -> Floats:
    basis = design.conditioned.basis
    return basis.matrix.times(basis.to_matrix @ coefficients)


def _spans(design: Design, vector: Floats) -> bool:
    root = design.conditioned.root
    moments = design.conditioned.basis.cross_products(design.sample.weights, vector)[1]
    return bool(
        np.abs(vector - _predictor(design, root @ (moments @ root))).max() <= 1e-6 * np.abs(vector).max()
    )
