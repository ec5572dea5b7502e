"""From a solution to a fit, and the parts of a kind that all such fits share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.terms import Terms, terms_of
from engine.models.calibration import Calibration, Correction
from engine.models.design.design import Design, TermFit, offset_values, pose, with_terms
from engine.models.families import GAUSSIAN, REAL, Domain, Family
from engine.models.fitted import Estimates, Likelihood, Mean, Outcome, Refit, Surface, TermBlock
from engine.models.fitting import fit_model
from engine.models.links import Link
from engine.models.outcomes.solution import Solution
from engine.models.sample import Sample
from engine.models.spec import TermModel
from engine.models.units import Units
from engine.problems import Notice, Refusal, Remedy
from engine.wording import listing, quoted


@dataclass(frozen=True, eq=False, kw_only=True)
class OutcomeFit(TermFit):
    outcome: Outcome
    solution: Solution


def design_for(
    model: TermModel, sample: Sample, target: Floats | None = None, constant: bool = True
) -> Design:
    """`conditioned.solution` is least squares for `target`, as a start. See `Predictor` for `constant`."""
    terms = terms_of(model.formula)
    if not constant and not terms.intercept:
        model = with_terms(model, replace(terms, intercept=True))
    offset = offset_values(model, sample, Units())
    return pose(model, sample, offset, Units(), np.zeros(sample.n) if target is None else target)


def outcome_family(name: str, title: str, discrete: bool, domain: Domain = REAL) -> Family:
    """Names a distribution that its mean does not determine, so that it has no variance function."""

    def unknown(values: Floats, *_: Floats) -> Floats:
        return np.full(np.shape(values), np.nan)

    return replace(
        GAUSSIAN,
        name=name,
        title=title,
        domain=domain,
        variance=unknown,
        unit_deviance=unknown,
        cdf=None,
        draw=None,
        fixed_dispersion=True,
        discrete=discrete,
        normal=False,
    )


def bartlett_calibration(factor: float) -> Calibration:
    """For a likelihood with no scale, whose ratio statistics are this many times too large on average."""
    correction = Correction(1 / factor)
    return Calibration(np.inf, profile=correction, comparison=correction, shape=correction)


def outcome_fit(
    model: TermModel,
    solution: Solution,
    outcome: Outcome,
    family: Family,
    link: Link,
    surface: Surface,
    calibration: Callable[[], Calibration] | None = None,
    listed: bool = True,
    **changes: Any,
) -> OutcomeFit:
    """The surface and link give what the model is drawn and predicted by.

    Unless `listed`, the further parameters stay out of the estimates. `changes` are to the likelihood.
    """
    coordinates = solution.coordinates
    design = coordinates.predictors[0].reported
    sample, deviance = design.sample, -2 * solution.log_likelihood
    whole = solution.estimates
    n = len(whole.names) if listed else coordinates.starts[-1]
    remarks = {index: remark for index, remark in whole.remarks.items() if index < n}

    def hold(held: Mapping[int, float], near: Floats) -> Refit:
        refit = solution.hold(held, np.append(near, whole.values[n:]))
        return replace(refit, values=refit.values[:n])

    likelihood = Likelihood(
        solution.log_likelihood,
        coordinates.size,
        deviance,
        hold,
        positive=tuple(coordinates.positive) * listed,
        is_unbounded=solution.is_unbounded,
        calibration=calibration,
        null_deviance=cache(lambda: _null_deviance(model, sample)),
    )
    blocks = zip(coordinates.predictors, coordinates.starts, strict=False)
    return OutcomeFit(
        model=model,
        sample=sample,
        estimates=Estimates(whole.names[:n], whole.values[:n], whole.root[:n], 1.0, np.inf, remarks),
        likelihood=replace(likelihood, **changes),
        mean=Mean(surface, link, family, surface.predictor(sample.table), 1.0, False),
        design=design,
        notices=(*design.notices(deviance), *_verdicts(solution)),
        outcome=outcome,
        blocks=tuple(TermBlock(each.title, each.reported.layout, start) for each, start in blocks),
        solution=solution,
    )


def _null_deviance(model: TermModel, sample: Sample) -> float:
    try:
        return fit_model(sample.table, with_terms(model, Terms(True, ()))).likelihood.deviance
    except Refusal:
        return np.nan


def _verdicts(solution: Solution) -> list[Notice]:
    if solution.divergent:
        names = listing([quoted(solution.coordinates.names[index]) for index in solution.divergent])
        message = (
            f"There is no finite estimate, standard error or p-value for {names}: the fit keeps improving as "
            "it grows, as when the predictors tell some outcomes with certainty (separation). Likelihood "
            "ratio tests still apply. Merge rare levels, or remove the term."
        )
        return [Notice("separation", message, (Remedy("Test the terms", view="compare.drop-one"),))]
    message = "The fit did not converge: the likelihood may have no maximum with these terms."
    return [] if solution.converged else [Notice("not-converged", message)]
