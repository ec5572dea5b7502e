"""Tables and cells that several pages show."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.inference.statistics import (
    is_least_squares,
)
from engine.models.calibration import Correction
from engine.models.registry import kind_of
from engine.report.content import Cell, Fact, Grid, Heading
from engine.report.prose.dates import origin_sentence, parameter_labels
from engine.report.prose.methods import interval_method, robust_name, spline_sentences
from engine.report.runaway import UNDETERMINED, runaway_cell
from engine.report.scene import Scene
from engine.report.truth import true_values
from engine.table.table import Column
from engine.wording import ABSENT, fixed, number, percent

OWN_DF = (
    "Degrees of freedom, by Satterthwaite's approximation. They are few where few groups inform the estimate."
)
SPLINES = "A spline's coefficients mean little one by one: read its curve, and the test of the whole term."
PROVISIONAL = "Provisional: by Wald's method, until the final intervals are ready."
UNTESTED = "Zero is no hypothesis that can be tested for this parameter. Go by its interval."
PROFILING = "Profiling the likelihood"
MOST_DIGITS = 12


def grid(
    id: str, title: str, headings: Iterable[Sequence[str]], rows: Iterable[Iterable[Cell]], caption: str = ""
) -> Grid:
    """A heading is its text, or that and its tooltip."""
    tops = tuple(Heading(heading) if isinstance(heading, str) else Heading(*heading) for heading in headings)
    return Grid(id, title, tops, tuple(map(tuple, rows)), caption)


def fact(label: str, value: float | None, tooltip: str, digits: int = 4) -> Fact:
    return Fact(label, Cell.of(value, digits), tooltip)


def digits_for(value: float, error: float, least: int = 4) -> int:
    """Enough digits that an estimate and its limits do not all look the same."""
    if not (np.isfinite(value) and value and error > 0 and np.isfinite(error)):
        return least
    return int(np.clip(np.floor(np.log10(abs(value))) - np.floor(np.log10(error)) + 2, least, MOST_DIGITS))


def with_interval(limits: Floats, level: float, remark: str = "") -> str:
    """An estimate and its two limits, for a sentence."""
    digits = digits_for(limits[0], (float(limits[2]) - float(limits[1])) / 2, least=3)
    estimate, lower, upper = (number(value, digits) for value in limits)
    return f"{estimate} ({percent(level)} interval {lower} to {upper}{remark})"


def input_cell(column: Column, row: int) -> Cell:
    """One of the user's own values."""
    text, value = column.text(row), column.values[row]
    if column.kind != "number":
        return Cell(text)
    return Cell(text if len(text) <= 11 else number(value, 6), value)


def shown_parameters(scene: Scene) -> tuple[Parameters, str]:
    """The estimates, with Wald limits while profiles are to come, and what is pending."""
    result = scene.result
    if result.estimates_ready:
        return result.estimates, ""
    if scene.thorough:
        return scene.store.extend(scene.document, lambda: result.estimates), ""
    return result.provisional_estimates, PROFILING


def provisional(cells: Iterable[Cell]) -> list[Cell]:
    """Marked as numbers that slow work will replace."""

    def marked(cell: Cell) -> Cell:
        source = cell.source and replace(cell.source, pattern=f"≈ {cell.source.pattern}")
        return replace(cell, text=f"≈ {cell.text}", tooltip=PROVISIONAL, source=source)

    return [cell if cell.text == ABSENT else marked(cell) for cell in cells]


def parameter_grid(scene: Scene, title: str = "") -> Grid:
    parameters, pending = shown_parameters(scene)
    result, level = scene.result, percent(scene.model.level)
    method = PROVISIONAL if pending else f"Confidence limit ({interval_method(result)})."
    profiled = not pending and result.uncertainty.profiled
    bootstrapped = profiled and result.uncertainty.intervals == "bootstrap"
    letter = "Signed root" if bootstrapped else result.uncertainty.letter
    headings = [
        ("Parameter", "A category's level is compared with its reference level."),
        ("Estimate", "The value that fits the rows best."),
        ("SE", f"Standard error, {covariance_source(result)}."),
        (f"Lower {level}", method),
        (f"Upper {level}", method),
        (letter, _statistic_meaning(result, profiled)),
        (
            "p",
            f"The probability of a {letter.lower()} at least this far from zero, if the parameter were zero.",
        ),
    ]
    parameters = replace(parameters, name=parameter_labels(scene.fit))
    rows = [
        parameter_cells(parameters, index, scene.fit.estimates.remarks.get(index, ""), bool(pending))
        for index in range(len(parameters.name))
    ]
    for index, row in enumerate(rows):
        if bound := runaway_cell(scene.fit, parameters, index):
            row[1:3] = bound, Cell.absent(UNDETERMINED)
            if bound.text == ABSENT:  # Wald's limits have run off with it
                row[3:5] = bound, bound
    if result.uncertainty.satterthwaite:
        headings.insert(5, ("df", OWN_DF))
        for row, df in zip(rows, result.uncertainty.parameter_df, strict=True):
            row.insert(5, Cell.of(df, 3))
    if (truth := true_values(scene)) is not None:
        headings.insert(5, ("True", "The value from which these data were simulated."))
        for row, value in zip(rows, truth, strict=True):
            row.insert(5, Cell.of(value))
    if np.isnan(parameters.p).all() and np.isfinite(parameters.se).any():
        headings, rows = headings[:-2], [row[:-2] for row in rows]
    notes = [origin_sentence(scene.fit), SPLINES * bool(spline_sentences(scene.fit))]
    return grid("estimates", title, headings, rows, " ".join(filter(None, notes)))


def covariance_source(result: Result) -> str:
    if result.fit.model.robust:
        return f"robust ({robust_name(result.fit.model)})"
    if result.uncertainty.calibration.variance != 1:
        return "from the information matrix, rescaled to hold for the errors that these rows have"
    if is_least_squares(result.fit):
        return f"from σ²(X'{'W' * (result.fit.sample.weights is not None)}X)⁻¹"
    return kind_of(result.fit.model).covariance_source


def _statistic_meaning(result: Result, profiled: bool) -> str:
    calibration = result.uncertainty.calibration
    if profiled and result.uncertainty.intervals == "bootstrap":
        return "The signed root of the likelihood ratio statistic for zero. Its p is from the bootstrap."
    if profiled:
        scaled = ", calibrated for few rows" * (calibration.profile != Correction())
        root = f"The signed root of the likelihood ratio statistic for zero{scaled}"
        return f"{root}, so that p agrees with the interval. It is not the estimate over its SE."
    return (
        f"The estimate divided by its standard error{', calibrated for few rows' * (calibration.wald != 1)}."
    )


def parameter_cells(parameters: Parameters, index: int, remark: str, pending: bool = False) -> list[Cell]:
    estimate, se = parameters.estimate[index], parameters.se[index]
    digits = digits_for(estimate, se)
    cells = [
        Cell.of(estimate, digits),
        Cell.of(se),
        *(limit_cell(limits[index], digits) for limits in (parameters.lower, parameters.upper)),
        Cell.of(parameters.statistic[index]),
        Cell.of_p(parameters.p[index]),
    ]
    name = parameters.name[index]
    reason = f"{name}: {remark}." if remark else "The rows leave nothing to estimate this from."
    cells = [
        Cell.absent(reason) if cell.value is not None and np.isnan(cell.value) else cell for cell in cells
    ]
    if np.isfinite(se) and np.isnan(parameters.p[index]):
        cells[-2:] = [Cell.absent(UNTESTED)] * 2
    if pending:
        cells[2:] = provisional(cells[2:])
    return [Cell(f"{name} ({remark})" if remark else name), *cells]


def limit_cell(value: float, digits: int = 4) -> Cell:
    return Cell.of(value, digits, "The data set no limit on this side." if np.isinf(value) else "")


def matrix_grid(id: str, title: str, names: Sequence[str], matrix: Floats, caption: str = "") -> Grid:
    return grid(
        id,
        title,
        ["", *names],
        ([Cell(name), *map(Cell.of, row)] for name, row in zip(names, matrix, strict=True)),
        caption,
    )


def likelihood_cell(value: float | None) -> Cell:
    """Differences matter in these, so they keep three decimals whatever their size."""
    if value is None or np.isnan(value):
        return Cell.absent("There is no likelihood, or there are too few rows.")
    return Cell(fixed(value, 3), float(value))
