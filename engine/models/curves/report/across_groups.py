"""Summaries of the groups' estimates, and those estimates as data for another model."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from engine.arrays import Floats, Integers, Mask
from engine.formula.spelling import quote_name
from engine.models.curves.fitting import CurveFit
from engine.models.curves.report.group_results import GroupColumn, group_results
from engine.models.fitted import Remark
from engine.models.groups import group_constants, labelled
from engine.models.linear.spec import LinearModel
from engine.numerics.scaling import standard_deviation
from engine.report.content import Block, Cell, Control, Grid, Heading, OpenTable, Page, Paragraph
from engine.report.scene import Scene, View
from engine.table.table import Column, Table
from engine.wording import count, listing, percent

_MOST_LEVELS = 24  # of a column to summarize by
_WILD = 100.0  # times the groups' median standard error


def across_groups_page(scene: Scene) -> Page:
    fit = scene.fit_as(CurveFit)
    assert fit.model.group
    verdicts = _verdicts(fit, scene)
    used = np.array(verdicts) == "fitted"
    quantities = _quantities(fit, scene, used)
    traits = _group_traits(scene.table, fit)
    data = _as_data(fit, traits, quantities, verdicts)
    most, by, controls = min(_MOST_LEVELS, len(used) - 1), None, list[Control]()
    if names := [each.name for each in traits if 1 < len(np.unique(each.values)) <= most]:
        options = [("", "All groups"), *((name, name) for name in names)]
        choice = scene.choice("summarize_by", "By", options, "", "A column with one value in each group.")
        controls.append(choice)
        by = data[choice.value] if choice.value else None
    blocks: list[Block] = [Paragraph("counted", _counted(verdicts))]
    if used.any() and quantities:
        blocks.append(_summaries(quantities, by, len(used), fit.model.level))
        controls.append(
            _opening(data, data.names[-len(quantities)], by.name if by else next(iter(names), ""))
        )
    return Page(tuple(blocks), tuple(controls))


def _opening(data: Table, response: str, predictor: str) -> OpenTable:
    model = LinearModel(formula=f"{quote_name(response)} ~ {quote_name(predictor) if predictor else 1}")
    tooltip = "Start a new project from a table with a row for each group. You can save this one first."
    return OpenTable("groups", "Open as data", f"Results by {data.names[0]}", data, model, tooltip)


def _verdicts(fit: CurveFit, scene: Scene) -> list[str]:
    """A curve can be whole and yet leave a parameter undetermined, as a step does its slope."""
    estimates, slots = scene.result.wald_estimates, fit.layout.slots
    errors = np.nan_to_num(estimates.se[slots])
    fitted = np.array([part.verdict == "fitted" for part in fit.parts if part.slots is not None])
    usual = np.quantile(errors[fitted], 0.5, axis=0, method="lower") if fitted.any() else np.inf
    wild = (errors > np.abs(estimates.estimate[slots])) & (errors > _WILD * usual) & (usual > 0)
    lost = [slot for slot, remark in fit.estimates.remarks.items() if remark is Remark.UNIDENTIFIABLE]
    doubtful = {fit.layout.levels[each] for each in np.flatnonzero((wild | np.isin(slots, lost)).any(axis=1))}
    return [
        "undetermined" if part.verdict == "fitted" and part.level in doubtful else part.verdict
        for part in fit.parts
    ]


def _quantities(fit: CurveFit, scene: Scene, used: Mask) -> list[GroupColumn]:
    """Blank but for the groups that are used. A fixed value is no estimate, and is left out too."""
    parameters, quantities = fit.layout.equation.parameters, []
    free = np.zeros((len(used), len(parameters)), bool)
    free[[part.slots is not None for part in fit.parts]] = fit.problem.free[fit.layout.slots]
    for each in group_results(scene.result, scene.result.wald_estimates).columns:
        estimated = np.ones_like(used) if each.derived else free[:, parameters.index(each.name)]
        if estimated.any():
            quantities.append(replace(each, estimate=np.where(used & estimated, each.estimate, np.nan)))
    return quantities


def _group_traits(table: Table, fit: CurveFit) -> list[Column]:
    """With a row for each part: the group's own column, then those that are constant within groups."""
    assert fit.model.group
    group = table[fit.model.group]
    labels, codes = labelled(group)
    place = {label: code for code, label in enumerate(labels)}
    order = [place[part.level] for part in fit.parts]
    traits = [Column.of_codes(group.name, np.arange(len(order)), [part.level for part in fit.parts])]
    for column in table.columns:
        if column is not group:
            numbers = np.where(column.missing, np.nan, column.values)
            values = group_constants(numbers, codes, fit.sample.rows)[order]
            # A column that varies in most groups is a measurement.
            if 2 * np.count_nonzero(np.isnan(values)) <= len(values):
                if column.kind == "category":
                    values = np.nan_to_num(values, nan=-1).astype(np.int32)
                traits.append(replace(column, values=values, censored=None))
    return traits


def _as_data(
    fit: CurveFit, traits: list[Column], quantities: list[GroupColumn], verdicts: list[str]
) -> Table:
    table = Table.of(traits)
    added = [
        Column.of_codes("verdict", np.arange(len(verdicts)), verdicts),
        Column.of_numbers("n", [part.n for part in fit.parts]),
        *(Column.of_numbers(each.name, each.estimate) for each in quantities),
    ]
    for column in added:
        table = table.with_column(replace(column, name=table.unused_name(column.name)))
    return table


def _counted(verdicts: list[str]) -> str:
    tally = Counter(verdicts)
    n_used = tally.pop("fitted", 0)
    if not tally:
        return f"All {count(n_used, 'group')} are summarized, and each counts equally."
    left = listing([f"{n:,} {verdict}" for verdict, n in tally.items()])
    return (
        f"Summarized: {n_used:,} of {count(len(verdicts), 'group')}. Left out: {left}. "
        "If those are the weakest or the slowest, the means are biased."
    )


def _summaries(quantities: list[GroupColumn], by: Column | None, n_groups: int, level: float) -> Grid:
    sets: list[tuple[list[Cell], Integers]] = [([], np.arange(n_groups))]
    if by is not None:
        labels, codes = labelled(by)
        named = [*enumerate(labels), (-1, "(missing)")]
        sets = [([Cell(label)], np.flatnonzero(codes == code)) for code, label in named if code in codes]
    rows = tuple(
        (Cell(each.name), *label, *summary_cells(each.estimate[members], level))
        for each in quantities
        for label, members in sets
    )
    headings = (
        Heading("Quantity"),
        *([] if by is None else [Heading(by.name)]),
        Heading("Groups", "How many have a value."),
        Heading("Left out", "How many have none."),
        Heading("Mean"),
        Heading("SD", "Between the groups' estimates."),
        Heading(f"Geometric mean ({percent(level)} interval)", "From the t interval of the mean logarithm."),
    )
    return Grid("across_groups", "Across groups", headings, rows)


def summary_cells(estimates: Floats, level: float) -> list[Cell]:
    values = estimates[~np.isnan(estimates)]
    n = len(values)
    counts = [Cell.of(n), Cell.of(len(estimates) - n)]
    if not n:
        return [*counts, *[Cell.absent("No group has a value.")] * 3]
    lone = Cell.absent("It needs two groups.")
    spread = Cell.of(standard_deviation(values) * np.sqrt(n / (n - 1)), 3) if n > 1 else lone
    return [*counts, Cell.of(values.mean()), spread, _geometric_mean(values, level) if n > 1 else lone]


@np.errstate(over="ignore")
def _geometric_mean(values: Floats, level: float) -> Cell:
    if values.min() <= 0:
        return Cell.absent("It needs values above zero.")
    logs, n = np.log(values), len(values)
    margin = stdtrit(n - 1, (1 + level) / 2) * logs.std(ddof=1) / np.sqrt(n)
    return Cell.of_interval(np.exp(logs.mean() + np.array([0, -margin, margin])), 4, 0.0)


VIEWS = (
    View(
        "summary.groups",
        "Across groups",
        across_groups_page,
        lambda fit: bool(fit.parts),
        needs_joint_fit=False,
    ),
)
