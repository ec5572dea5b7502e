"""What the subjects of a population curve must be like, and what is said of their variances."""

from collections.abc import Iterator
from dataclasses import replace

from engine.models.curves.fitting import CurveFit
from engine.models.curves.setup import Setup
from engine.models.curves.spec import CurveModel
from engine.models.fitted import is_exact
from engine.models.mixed.curves.alternation import Round
from engine.models.mixed.design import MAX_EFFECTS, random_notices
from engine.models.mixed.groups import Groups
from engine.models.random_effects import RandomEffects
from engine.problems import Notice, Refusal, Remedy
from engine.wording import listing, quoted

NO_FIT = (
    "No population curve was found. Either the rows have no scatter about their subjects' own curves, or "
    "they do not determine a parameter that varies. Let fewer vary, or choose a simpler curve."
)


def refusal(model: CurveModel, message: str, *remedies: Remedy) -> Refusal:
    return Refusal(message, *remedies, Remedy("Take the rows as independent", model.with_subject(None)))


def subjects_of(model: CurveModel, setup: Setup) -> Groups:
    """Refuses those from which no variance can be estimated."""
    column, equation = str(model.subject), setup.layout.equation
    name, subjects = quoted(column), Groups.of(setup.sample.table, (column,))
    if unknown := [each for each in model.varying if each not in equation.parameters]:
        known = listing(equation.parameters, 12)
        message = f"The equation has no parameter {quoted(unknown[0])} to vary. Its parameters are {known}."
        raise Refusal(message, Remedy("Let all vary", replace(model, varying=())))
    if len(model.varying_among(equation.parameters)) > MAX_EFFECTS:
        raise refusal(model, f"At most {MAX_EFFECTS} parameters can vary by subject. Choose which do.")
    if len(subjects) < 2:
        raise refusal(model, f"{name} has only one level in the rows used, and a variance needs several.")
    if len(subjects) == setup.sample.n:
        problem = "has one row for each level, so its variance cannot be told from the residual one"
        raise refusal(model, f"{name} {problem}.")
    if model.group and subjects.same_as(Groups.of(setup.sample.table, (model.group,))):
        message = f"Each level of {quoted(model.group)} has only one {name}, so none is left to vary."
        raise Refusal(message, Remedy("Use no groups", model.with_group(None)))
    return subjects


def check_pooled(pooled: CurveFit) -> None:
    """Parameters that trade off have variances that do too, and the search would never settle."""
    if is_exact(pooled):
        raise refusal(pooled.model, NO_FIT)
    if pooled.identifiability.confounded.any():
        notice = next(each for each in pooled.notices if each.code == "not-identifiable")
        fixes = (remedy for remedy in notice.remedies if remedy.model)
        raise refusal(pooled.model, f"{notice.message} Fix one, or choose a simpler curve.", *fixes)


def subject_notices(pooled: CurveFit, effects: RandomEffects, last: Round) -> Iterator[Notice]:
    model, tangents = pooled.model, last.step.tangents
    yield from random_notices([tangents], [last.optimum.solution.covariance])
    varying = listing(effects.names, MAX_EFFECTS)
    if effects.names != model.varying_among(pooled.layout.equation.parameters):
        message = (
            f"The data cannot support a value of every parameter for each subject. These vary: {varying}."
        )
        keep = Remedy("Let only these vary", replace(model, varying=effects.names))
        yield Notice("fewer-varying", message, (keep,), serious=False)
    if not last.converged:
        message = "The search for the variances did not converge. Let fewer parameters vary by subject."
        yield Notice("not-converged", message)
