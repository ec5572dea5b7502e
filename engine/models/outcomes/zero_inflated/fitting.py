"""Lambert's zero-inflated model: a row is an extra zero with the chance π, or else a count of mean μ."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Mask
from engine.formula.parser import parse_formula
from engine.formula.terms import Terms, terms_of, write_formula
from engine.formula.tree import Name
from engine.models.calibration import Calibration, for_estimated_scale
from engine.models.design.design import Design, term_sample
from engine.models.design.variables import source_of
from engine.models.families import COUNTS, Family, SpecialCases
from engine.models.fitted import Outcome
from engine.models.glm.spec import GeneralizedModel
from engine.models.links import LINK_BY_NAME
from engine.models.outcomes.coordinates import Coordinates, Further, Predictor
from engine.models.outcomes.fitting import OutcomeFit, design_for, outcome_family, outcome_fit
from engine.models.outcomes.rows import RowLikelihood
from engine.models.outcomes.solution import Solution
from engine.models.outcomes.zero_inflated.distribution import InflatedCount
from engine.models.outcomes.zero_inflated.likelihood import InflatedTerms
from engine.models.outcomes.zero_inflated.search import highest_maximum
from engine.models.sample import Sample, refuse_rows
from engine.problems import Notice, Refusal, Remedy
from engine.table.table import Table
from engine.wording import count, listing, quoted

ZIP, ZINB = "zero-inflated-poisson", "zero-inflated-negative-binomial"
TITLES = {ZIP: "Zero-inflated Poisson", ZINB: "Zero-inflated negative binomial"}
SPECIAL_CASES: dict[str, SpecialCases] = {
    ZIP: (("poisson", "boundary"),),
    ZINB: ((ZIP, "boundary"), ("negative-binomial", "boundary"), ("poisson", "irregular")),
}
LARGEST_COUNT = 1e12
ZEROS_BARTLETT = 12.0  # fitted to simulations: the terms of the zeros compete with theta for the same rows


@dataclass(frozen=True, eq=False, kw_only=True)
class InflatedFit(OutcomeFit):
    model: GeneralizedModel
    distribution: InflatedCount
    extra_share: float  # π averaged over the rows; zero on the boundary

    @property
    def zeros_design(self) -> Design:
        return self.solution.coordinates.predictors[1].design

    @property
    def theta(self) -> float | None:
        return self.distribution.theta if self.model.family == ZINB else None


def without_inflation(model: GeneralizedModel) -> GeneralizedModel:
    return model.with_family("poisson" if model.family == ZIP else "negative-binomial")


def with_zeros(model: GeneralizedModel, terms: Terms) -> GeneralizedModel:
    text = write_formula(Name("y"), terms).partition("~")[2].strip()
    return replace(model, zeros=text if terms.terms else None)


def zeros_terms(model: GeneralizedModel) -> Terms:
    try:
        terms = terms_of(f"y ~ {(model.zeros or '').strip().removeprefix('~') or 1}")
    except Refusal as refusal:
        remedy = Remedy("Use a constant share", replace(model, zeros=None))
        raise Refusal(f"The terms of the zeros cannot be read. {refusal.message}", remedy) from None
    if terms.random:
        remedy = Remedy("Remove the random terms", with_zeros(model, replace(terms, random=())))
        raise Refusal(
            "The zeros take no random terms. Without them, the rows are taken as independent.", remedy
        )
    return terms


def fit_inflated(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> InflatedFit:
    sample, zeros_design = _sample_and_zeros(table, model, keep)
    predictors = [Predictor(design_for(model, sample)), Predictor(zeros_design, "Zeros")]
    coordinates = Coordinates(predictors, [Further("theta", positive=True)] * (model.family == ZINB))
    if coordinates.size >= sample.n:
        raise Refusal(
            f"The model has {count(coordinates.size, 'parameter')} but only {count(sample.n, 'row')} to fit. "
            "Remove terms, or add rows."
        )
    likelihood = RowLikelihood(coordinates, InflatedTerms(sample.y))
    solution = highest_maximum(likelihood)
    distribution = InflatedCount(solution.surface(0), solution.surface(1), _theta(solution))
    share = float(distribution.chance_of_extra_zero(sample.table).mean())
    quantity = "rate" if model.offset else "mean"
    outcome = Outcome(
        cdf=lambda: (distribution.cdf(sample.table, sample.y - 1), distribution.cdf(sample.table, sample.y)),
        scores=partial(likelihood.scores, solution.point, solution.root),
        leverage=partial(likelihood.leverage, solution.point, solution.root),
        ratio="Rate or odds ratio" if zeros_design.layout.terms.terms else "Rate ratio",
        effect=f"the {quantity} of {sample.response.name}, extra zeros aside, is multiplied by",
        limit=distribution.limit,
    )
    calibration = partial(_calibration, coordinates, share)
    fit = outcome_fit(
        model,
        solution,
        outcome,
        _family(model),
        LINK_BY_NAME["log"],
        distribution.log_mean,
        calibration,
        listed=False,
    )
    whole = InflatedFit(**vars(fit), distribution=distribution, extra_share=share)
    kept = (notice for notice in fit.notices if notice.code != "separation")
    aliased = (
        replace(each, message=f"In the terms of the zeros: {each.message}", remedies=())
        for each in zeros_design.notices(0.0)
        if each.code in ("aliased", "id-column")
    )
    return replace(whole, notices=(*kept, *aliased, *_boundary_notices(whole)))


def _sample_and_zeros(table: Table, model: GeneralizedModel, keep: Mask | None) -> tuple[Sample, Design]:
    response, terms = parse_formula(model.formula)[0], zeros_terms(model)
    sources = [source_of(variable) for term in terms.terms for variable in term]
    constant = Remedy("Use a constant share", replace(model, zeros=None))
    if isinstance(response, Name) and response in sources:
        raise Refusal(
            f"{quoted(response.name)} is the response, and cannot also be a term of the zeros.", constant
        )
    sample = _checked(term_sample(table, model, keep, response, [], sources), model)
    try:
        of_zeros = replace(model, formula=write_formula(response, terms), offset=None)
        return sample, design_for(of_zeros, sample, np.ones(sample.n))
    except Refusal as refusal:  # whose remedies would change the terms of the count
        raise Refusal(f"In the terms of the zeros: {refusal.message}", constant) from None


def _checked(sample: Sample, model: GeneralizedModel) -> Sample:
    y, name = np.rint(sample.y), quoted(sample.response.name)
    if (unfit := (y < 0) | (y > LARGEST_COUNT) | (np.abs(sample.y - y) > 1e-6)).any():
        problem = f"For the {model.family} family, {name} must be a whole count from 0 to 1e12, "
        problem += f"which fails in {count(int(unfit[sample.firsts].sum()), 'row')}"
        raise refuse_rows(problem, sample.rows[unfit], excludable=False)
    if not y.any():
        raise Refusal(f"{name} is zero in every row used, so there are no counts to model.")
    return replace(sample, y=y)


def _family(model: GeneralizedModel) -> Family:
    family = outcome_family(model.family, TITLES[model.family], True, COUNTS)
    return replace(family, special_cases=SPECIAL_CASES[model.family])


def _theta(solution: Solution) -> float:
    coordinates = solution.coordinates
    if not coordinates.further or (coordinates.starts[-1] in solution.divergent and solution.point[-1] > 0):
        return np.inf
    return float(np.exp(solution.point[-1]))


def _calibration(coordinates: Coordinates, extra_share: float) -> Calibration:
    """Theta is estimated as a scale is, from the rows that are no extra zeros."""
    n, rank = coordinates.predictors[0].design.sample.n, len(coordinates.places[0])
    if not coordinates.further:  # in simulations, z is too narrow only where the zeros have terms
        return Calibration(n - coordinates.size if len(coordinates.places[1]) > 1 else np.inf)
    calibration = for_estimated_scale(max(round(n * (1 - extra_share)), rank + 1), rank)
    of_zeros = replace(calibration.profile, slope=calibration.profile.slope / (1 + ZEROS_BARTLETT / n))
    slopes = range(coordinates.starts[1] + 1, coordinates.starts[2])
    return replace(calibration, shape=calibration.comparison, parameters=dict.fromkeys(slopes, of_zeros))


def _boundary_notices(fit: InflatedFit) -> list[Notice]:
    model, (_, first_zero, end) = fit.model, fit.solution.coordinates.starts
    plain, notices = without_inflation(model), []
    way_back = Remedy(f"Use {'Poisson' if model.family == ZIP else 'negative binomial'}", plain)
    if not fit.extra_share:
        message = (
            "There are no extra zeros: the counts alone account for all the zeros, so this is the fit "
            "without inflation, and the terms of the zeros have no estimates."
        )
        notices.append(Notice("at-bound", message, (way_back,), serious=False))
    if fit.theta == np.inf:
        message = "Extra zeros aside, the counts vary no more than Poisson counts do, so theta is infinite."
        remedy = Remedy("Use zero-inflated Poisson", replace(model, family=ZIP))
        notices.append(Notice("at-bound", message, (remedy,), serious=False))
    divergent = [
        index for index in fit.solution.divergent if index < (end if fit.extra_share else first_zero)
    ]
    if divergent:
        names = listing([quoted(fit.estimates.names[index]) for index in divergent])
        message = (
            f"There is no finite estimate, standard error or p-value for {names}: the fit keeps improving as "
            "it grows, as when some rows are all zero or have no extra zeros (separation). Merge rare "
            "levels, or remove the term."
        )
        simpler = (
            Remedy("Use a constant share of zeros", replace(model, zeros=None)) if model.zeros else way_back
        )
        notices.append(Notice("separation", message, (simpler,)))
    return notices
