"""Try the whole library on a model's rows, and keep a typed equation for later."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.parser import parse_equation
from engine.formula.program import Program
from engine.formula.spelling import spell, unused_name
from engine.formula.tree import Name, Node, substitute
from engine.models.curves.censored import with_censored
from engine.models.curves.doses import NEGATIVE_DOSE, look_like_log_doses
from engine.models.curves.editing import with_curve
from engine.models.curves.effort import BRIEF, FULL, NO_SEARCH, Effort
from engine.models.curves.fitting import CurveFit, fit_setup
from engine.models.curves.library import LIBRARY, LOG_DOSE_CURVE
from engine.models.curves.no_signal import beats_constant
from engine.models.curves.records import OWN_TOPIC, SKETCH_POINTS, LibraryCurve, Role
from engine.models.curves.setup import set_up
from engine.models.curves.spec import CurveModel
from engine.models.families import normal_log_likelihood
from engine.models.frequencies import observations
from engine.numerics.subsample import stratified_rows
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.expressions import columns_in
from engine.table.table import Column, Table

MOST_SUGGESTIONS = 12
SCREENING_ROWS = 1000  # of a long table, on which the whole library is tried
_FEW_GROUPS = 3  # with more, the largest group picks the finalists
_CHANCE = 0.01  # stricter than for one curve, as the whole library has a try at the noise
_FAR_BEHIND = 10  # in AICc
_UNSOUND = ("not-converged", "not-identifiable", "pole", NEGATIVE_DOSE)


@dataclass(frozen=True, eq=False)
class Suggestion:
    curve: LibraryCurve
    fit: CurveFit
    aicc: float  # up to a constant that all share, where there is only a quasi-likelihood
    aliases: tuple[str, ...] = ()  # other library curves that give the very same fit


def suggest(table: Table, fit: CurveFit, x: str, effort: Effort = BRIEF) -> list[Suggestion]:
    """The library curves that suit a fit's rows best by AICc, with its response, weights and groups.

    A curve is left out if it is not finite among the rows, does not converge, or is not determined, or if
    it fits no better than a constant.
    """
    return [each for each in _best(table, fit, x, effort) if beats_constant(each.fit, _CHANCE)]


def first_suggestions(table: Table, fit: CurveFit, x: str) -> list[Suggestion]:
    """The good ones that can be had at once: on a short table, without a search for starting values."""
    if fit.sample.n > 2 * SCREENING_ROWS or fit.model.group or fit.sample.n_censored:
        return []
    ranked = suggest(table, fit, x, NO_SEARCH)
    return [each for each in ranked if each.aicc <= ranked[0].aicc + _FAR_BEHIND]


def _best(table: Table, fit: CurveFit, x: str, effort: Effort) -> list[Suggestion]:
    model, rows, curves = fit.model, fit.sample.rows, _familiar_first(fit, x)
    if len(rows) <= 2 * SCREENING_ROWS and len(fit.layout.levels) <= _FEW_GROUPS:
        return _rank(table, model, x, rows, curves, len(rows), effort)[:MOST_SUGGESTIONS]
    codes = fit.layout.codes(fit.sample.table)
    largest = rows[codes == np.bincount(codes).argmax()]
    few = largest[stratified_rows(len(largest), SCREENING_ROWS)]
    screened = _rank(table, replace(model, group=None), x, few, curves, len(largest), effort)
    finalists = {each.curve: each.aliases for each in screened[: MOST_SUGGESTIONS + 4]}
    ranked = _rank(table, model, x, rows, tuple(finalists), len(rows), FULL)[:MOST_SUGGESTIONS]
    return [replace(each, aliases=finalists[each.curve]) for each in ranked]


def _familiar_first(fit: CurveFit, x: str) -> list[LibraryCurve]:
    """The library, in the order in which curves that give the same fit lend it their name."""
    in_use, values = fit.match and fit.match.curve, fit.sample.table[x].values
    apt = LOG_DOSE_CURVE if values.max() < 0 and look_like_log_doses(values) else None  # log molar
    curves = [curve for curve in LIBRARY if (curve.listed and not curve.specialist) or curve is in_use]
    return sorted(curves, key=lambda curve: (curve is not in_use, curve is not apt, curve.niche))


def _rank(
    table: Table,
    model: CurveModel,
    x: str,
    rows: Integers,
    curves: Sequence[LibraryCurve],
    n: int,
    effort: Effort,
) -> list[Suggestion]:
    used = table.select(
        [
            *columns_in(parse_equation(model.formula)[0], table),
            x,
            *filter(None, [model.weights, model.frequencies, model.group]),
        ]
    )
    used = observations(used, model, rows)

    def sound_fit(curve: LibraryCurve, effort: Effort) -> CurveFit | None:
        with suppress(Refusal):
            fit = _fit(used, with_curve(model, curve, x, table.names), effort)
            return fit if n > fit.likelihood.n_parameters + 1 and _is_sound(curve, fit) else None
        return None

    fits = {}
    for place, curve in enumerate(curves):
        checkpoint(place / len(curves))
        fits[curve] = sound_fit(curve, effort)
    while True:
        ranked = _by_aicc(fits, n)
        doubtful = [each.curve for each in ranked[:MOST_SUGGESTIONS] if _needs_full_search(each.fit)]
        if not doubtful:
            return ranked
        fits.update({curve: sound_fit(curve, FULL) for curve in doubtful})


def _fit(table: Table, model: CurveModel, effort: Effort) -> CurveFit:
    setup = set_up(table, model, None)
    return with_censored(fit_setup(model, replace(setup, problem=replace(setup.problem, effort=effort))))


def _needs_full_search(fit: CurveFit) -> bool:
    """A vague fit can have a deeper minimum than a brief search finds, and adopting it would lead there."""
    if fit.problem.effort is not BRIEF or fit.start.origin != "search":
        return False
    return bool((2 * fit.estimates.errors > np.abs(fit.estimates.values))[~fit.problem.linear].any())


def _by_aicc(fits: Mapping[LibraryCurve, CurveFit | None], n: int) -> list[Suggestion]:
    """Of the curves that give the same fit, the first stands for the others."""
    ranked: list[Suggestion] = []
    for curve, fit in fits.items():
        if fit is None:
            continue
        twin = next((place for place, other in enumerate(ranked) if _same_fit(fit, other.fit)), None)
        if twin is None:
            ranked.append(Suggestion(curve, fit, _aicc(fit, n)))
        else:
            ranked[twin] = replace(ranked[twin], aliases=(*ranked[twin].aliases, curve.title))
    return sorted(ranked, key=lambda each: each.aicc)


def _is_sound(curve: LibraryCurve, fit: CurveFit) -> bool:
    if any(notice.code in _UNSOUND for notice in fit.notices):
        return False
    return _deserves_its_name(curve, fit) and not _outruns_the_rows(fit)


def _deserves_its_name(curve: LibraryCurve, fit: CurveFit) -> bool:
    """A decay at a negative rate, or a peak's flank, may fit well, but its name would mislead."""

    def estimates(names: str) -> Floats:
        return fit.estimates.values[fit.layout.slots[:, [curve.names.index(name) for name in names.split()]]]

    x, places = fit.sample.table[fit.layout.equation.columns[0]].values, estimates(curve.within)
    return bool((estimates(curve.positive) > 0).all() and ((x.min() < places) & (places < x.max())).all())


def _outruns_the_rows(fit: CurveFit) -> bool:
    """A wave that often turns back between one x and the next can pass through any few rows."""
    problem = fit.problem
    for angle, (rows, slots) in product(
        problem.function.angles, zip(problem.groups, problem.slots, strict=True)
    ):
        angles = Program([angle])(problem.inputs(rows, fit.estimates.values[slots]))[0]
        gaps = np.diff(np.unique(angles))
        if 4 * np.count_nonzero(gaps > np.pi) >= len(gaps):
            return True
    return False


def _same_fit(one: CurveFit, other: CurveFit) -> bool:
    deviances = one.likelihood.deviance, other.likelihood.deviance
    return one.estimates.rank == other.estimates.rank and math.isclose(*deviances, rel_tol=1e-10)


def _aicc(fit: CurveFit, n: int) -> float:
    """As it would be with n such rows."""
    likelihood, k = fit.likelihood, fit.likelihood.n_parameters
    maximum = likelihood.maximum
    if maximum is None:
        maximum = normal_log_likelihood(likelihood.deviance, fit.sample.n, None)
    return -2 * maximum * n / fit.sample.n + 2 * k * n / (n - k - 1)


def own_curve(title: str, fit: CurveFit) -> LibraryCurve:
    """A fitted equation as a library record. Its first column becomes x, and the fit becomes its sketch."""
    equation, table = fit.layout.equation, fit.sample.table
    if not equation.columns:
        raise Refusal("The equation uses no column, so there is no curve to keep.")
    x, others = equation.columns[0], (*equation.parameters, *equation.columns[1:])
    reserved = {x: "x", **({equation.solved_for: "y"} if equation.solved_for else {})}
    renamed = {name: unused_name(name, others) if name in reserved.values() else name for name in others}
    names: dict[str, Node] = {old: Name(new) for old, new in (reserved | renamed).items()}
    grid = table.take(np.zeros(SKETCH_POINTS, np.intp))
    if table[x].kind != "category":
        steps = np.linspace(table[x].values.min(), table[x].values.max(), SKETCH_POINTS)
        grid = grid.with_column(Column.of_numbers(x, steps))
    roles = tuple(Role(renamed[name], "", 0.0) for name in equation.parameters)
    outline = tuple(map(float, fit.mean.surface.predictor(grid)))
    expression = spell(substitute(equation.right, names))
    return LibraryCurve(
        title, OWN_TOPIC, expression, roles, outline=outline, implicit=bool(equation.solved_for)
    )
