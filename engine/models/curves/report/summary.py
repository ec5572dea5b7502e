"""What the Summary tab adds for a curve: derived quantities, what the parameters mean, and the method."""

from dataclasses import replace

import numpy as np

from engine.formula.spelling import display
from engine.formula.tree import names_in
from engine.inference.profile import from_zero, profile_interval, widened
from engine.inference.result import Result
from engine.inference.statistics import share_explained
from engine.inference.tails import critical_value
from engine.models.curves.derived import DerivedQuantity
from engine.models.curves.fitting import CurveFit
from engine.models.curves.quantities import parameter_and_level
from engine.models.curves.region import CurveRegion
from engine.models.curves.report.exposure import exposure_blocks
from engine.models.curves.report.group_results import derived_nodes
from engine.models.curves.report.group_table import group_table
from engine.models.curves.report.parallelism import TESTING, parallelism_blocks, tests_parallelism
from engine.models.curves.report.prose import meaning_of
from engine.models.curves.report.starts import origin_sentence
from engine.models.curves.weighting import describe_weighting
from engine.models.errors.report.summary import error_blocks
from engine.models.kind import SummaryParts
from engine.report.content import Block, Cell, Fact, Paragraph
from engine.report.key_facts import r2_digits
from engine.report.scene import Scene
from engine.report.summary_blocks import test_blocks
from engine.report.tables import (
    PROFILING,
    digits_for,
    fact,
    grid,
    limit_cell,
    parameter_grid,
    provisional,
    shown_parameters,
)
from engine.wording import percent, quoted

MOST_DETAILED = 100  # groups whose estimates and derived quantities have a row each


def summary(fit: CurveFit, scene: Scene) -> SummaryParts:
    if not fit.joint:
        return SummaryParts(exposure_blocks(fit), (), _explanations(fit), "", _group_blocks(fit, scene))
    tests, pending = test_blocks(scene)
    estimates = [
        *derived_blocks(fit, scene),
        *parallelism_blocks(fit, scene),
        *exposure_blocks(fit),
        *error_blocks(scene),
    ]
    if tests_parallelism(fit) and not scene.thorough:
        pending = pending or TESTING
    waiting = fit.errors is not None and not scene.thorough
    details = [*tests, *_explanations(fit)]
    return SummaryParts(estimates, (), details, PROFILING if waiting else pending, _group_blocks(fit, scene))


def _group_blocks(fit: CurveFit, scene: Scene) -> list[Block]:
    """The table of groups and, for a few, the standard errors of the estimates that it shows."""
    if not fit.parts:
        return []
    table = group_table(scene.result, shown_parameters(scene)[0]).grid(scene, "Groups")
    if len(fit.parts) > MOST_DETAILED:
        return [table]
    every, hidden = parameter_grid(scene, "Estimates"), _undetermined(scene, derived=False)
    places = np.ndindex(fit.layout.slots.shape)
    names, levels = fit.layout.equation.parameters, fit.layout.levels
    left = {fit.layout.slots[group, at] for group, at in places if (names[at], levels[group]) in hidden}
    rows = tuple(row for slot, row in enumerate(every.rows) if slot not in left)
    return [table, replace(every, rows=rows)] if rows else [table]


def _undetermined(scene: Scene, derived: bool) -> set[tuple[str, str]]:
    """The parameters or derived quantities, each with its group, that the table of groups leaves out."""
    if not scene.fit.parts:
        return set()
    found = group_table(scene.result, shown_parameters(scene)[0]).results
    columns = (each for each in found.columns if each.derived == derived)
    return {
        (each.name, found.levels[at]) for each in columns for at in np.flatnonzero(np.isnan(each.estimate))
    }


def r2_facts(fit: CurveFit) -> list[Fact]:
    if np.isnan(r2 := share_explained(fit)):
        return []
    meaning = (
        "1 - RSS / the sum of squares about the mean. A wrong curve can have a high R² too, "
        "so judge by the residuals and AICc."
    )
    return [fact("R²", r2, meaning, r2_digits(r2))]


def meaning_blocks(fit: CurveFit) -> list[Block]:
    if not fit.match:
        return []
    rows = [[Cell(name), Cell(meaning_of(fit, name))] for name in fit.layout.equation.parameters]
    title = f"{fit.match.curve.title}: what the parameters mean"
    return [grid("meanings", title, ["Parameter", "Meaning"], rows)]


def _explanations(fit: CurveFit) -> list[Block]:
    origin = f"{origin_sentence(fit)} {describe_weighting(fit.model)}".strip()
    return [*meaning_blocks(fit), Paragraph("origin", origin)]


def derived_blocks(fit: CurveFit, scene: Scene, can_profile: bool = True) -> list[Block]:
    quantities, faults = derived_nodes(fit)
    problems: list[Block] = [Paragraph("underived", fault) for fault in faults]
    if len(fit.parts) > MOST_DETAILED:
        return problems
    hidden = _undetermined(scene, derived=True)
    profiled = can_profile and scene.result.uncertainty.profiled and not scene.result.exact and not fit.errors
    waiting = profiled and bool(shown_parameters(scene)[1])
    rows = []
    for name, node in quantities.items():
        each = [DerivedQuantity(fit, node, group) for group in range(len(fit.layout.levels))]
        separate = each[0].inputs != each[-1].inputs or (len(each) > 1 and bool(each[0].constants))
        for level, quantity in zip(fit.layout.levels, each if separate else each[:1], strict=False):
            if separate and (name, level) in hidden and np.isfinite(quantity.value):
                continue
            label = f"{name}[{level}]" if separate else name
            value, error, *ends = _cells(*_within_part(scene.result, quantity), profiled and not waiting)
            rows.append(
                [Cell(label), Cell(display(node)), value, error, *(provisional(ends) if waiting else ends)]
            )
    level = percent(fit.model.level)
    method = (
        "By profiling the likelihood." if profiled and not waiting else "The value ± a multiple of its SE."
    )
    limits = (f"Lower {level}", method), (f"Upper {level}", method)
    headings = ("Quantity", "Formula", "Value", ("SE", "By the delta method."), *limits)
    return [grid("derived", "Derived quantities", headings, rows), *problems] if rows else problems


def _within_part(result: Result, quantity: DerivedQuantity) -> tuple[Result, DerivedQuantity]:
    """A quantity that names no group is of one group's own fit, where that was fitted by itself."""
    parts = [each for each in result.parts if each]
    if not parts or any(parameter_and_level(name)[1] is not None for name in names_in(quantity.node)):
        return result, quantity
    own = parts[quantity.group]
    assert isinstance(own.fit, CurveFit)
    return own, DerivedQuantity(own.fit, quantity.node, 0)


def _cells(result: Result, quantity: DerivedQuantity, profiled: bool) -> list[Cell]:
    uncertainty, root, value = result.uncertainty, quantity.root, quantity.value
    if varying := [name for name, constant in quantity.constants.items() if np.isnan(constant)]:
        return [Cell.absent(f"{quoted(varying[0])} must have one value in all the rows of this curve.")] * 4
    if not np.isfinite(value):
        return [Cell.absent("It is undefined at the estimates.")] * 4
    error = np.nan if root is None else float(np.sqrt(root @ uncertainty.middle @ root))
    margin = uncertainty.critical * error
    if root is not None and uncertainty.satterthwaite:
        margin = error * critical_value(uncertainty.level, uncertainty.df_along(root[None])[0])
    limits = value - margin, value + margin
    if withheld := uncertainty.calibration.withheld:
        return [Cell.of(value), Cell.of(error, 3), *[Cell.absent(withheld)] * 2]
    if profiled:
        limits = profile_limits(result, quantity)
    digits = digits_for(value, error)
    cells = [Cell.of(error, 3), *(limit_cell(limit, digits) for limit in limits)]
    absent = Cell.absent(_why_no_error(quantity))
    known = ~np.isnan([error, *limits])
    return [
        Cell.of(value, digits),
        *(cell if has else absent for cell, has in zip(cells, known, strict=True)),
    ]


def profile_limits(result: Result, quantity: DerivedQuantity) -> tuple[float, float]:
    limits, region = (np.nan, np.nan), result.region
    if quantity.root is not None:
        limits = profile_interval(
            quantity.as_estimate(), len(result.fit.estimates.names), result.uncertainty.cutoff()
        )
    if isinstance(region, CurveRegion) and not region.nearly_linear and not quantity.cancels:
        limits = widened(limits, quantity.range_over(region))
    return from_zero(limits) if quantity.nonnegative else limits


def _why_no_error(quantity: DerivedQuantity) -> str:
    if quantity.cancels:
        return "It compares an estimate with itself."
    return "The data do not determine it." if quantity.inputs else "Its parameters are fixed."
