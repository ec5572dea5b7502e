"""The view that flags outliers, and leaves excluding them to the user."""

import numpy as np

from engine.models.curves.fitting import CurveFit
from engine.models.curves.outliers import LEAST_DF, Outliers, can_be_tested, find_outliers
from engine.problems import Notice, Remedy
from engine.progress import checkpoint
from engine.report.content import Axis, Block, Cell, Figure, Grid, Page, Paragraph, Points, Rule
from engine.report.scene import Scene, View
from engine.report.tables import grid, input_cell
from engine.wording import count, percent

RATES = ("0.001", "0.01", "0.05", "0.1")
_QUICK_ROWS = 300
_MOST_LISTED = 200
_DISTANCE = "Distance in SDs"


def outliers_page(scene: Scene) -> Page:
    fit = scene.fit_as(CurveFit)
    tooltip = "The share of the flagged rows that may be no outliers. A higher rate flags more."
    options = [(each, percent(float(each))) for each in RATES]
    choice = scene.choice("outlier_rate", "False discovery rate", options, "0.01", tooltip)
    if not scene.thorough and fit.sample.n > _QUICK_ROWS:
        return Page((), (choice,), pending="Fitting robustly")
    fits = [part.fit for part in fit.parts] or [fit]
    testable = [each for each in fits if isinstance(each, CurveFit) and can_be_tested(each)]
    too_few = f"A test for outliers needs {LEAST_DF + 1} more rows than the curve has parameters."
    if not testable:
        return Page((Paragraph("problem", too_few),))
    found = _of_all(testable, float(choice.value))
    rate = f"at a false discovery rate of {percent(float(choice.value))}" + " in each group" * bool(fit.parts)
    rows = np.sort(found.rows[found.flagged])
    blocks: list[Block] = [_figure(fit, found)]
    if untested := len(fits) - len(testable):
        blocks.append(Paragraph("untested", f"{count(untested, 'group')} could not be tested. {too_few}"))
    if not len(rows):
        return Page((Paragraph("outcome", f"No row is flagged {rate}.", True), *blocks), (choice,))
    remedies = Remedy("Show", show_rows=rows), Remedy(f"Exclude {count(len(rows), 'row')}", exclude_rows=rows)
    notice = Notice(
        "outliers", f"Flagged {count(len(rows), 'row')} {rate}. Nothing is excluded for you.", remedies
    )
    return Page((*blocks, _listing(scene, fit, found, rate)), (choice,), (notice,))


def _of_all(fits: list[CurveFit], rate: float) -> Outliers:
    found = list[Outliers]()
    for fit in fits:
        checkpoint(len(found) / len(fits))
        found.append(find_outliers(fit, rate))
    return Outliers(*map(np.concatenate, zip(*(vars(each).values() for each in found), strict=True)))


def _figure(fit: CurveFit, found: Outliers) -> Figure:
    x, y, rows, flagged = found.fitted, found.distance, found.rows, found.flagged
    layers = [Points("rows", x[~flagged], y[~flagged], rows[~flagged])]
    if flagged.any():
        layers.append(
            Points("outliers", x[flagged], y[flagged], rows[flagged], "Flagged", 1, symbol="diamond", size=9)
        )
    return Figure(
        "outliers",
        "Residuals from a robust fit",
        Axis(f"Robustly fitted {fit.sample.response.name}"),
        Axis(_DISTANCE),
        (Rule("zero", "y", 0), *layers),
        "The test assumes normal scatter about the right curve. With few rows, only a far one is flagged.",
    )


def _listing(scene: Scene, fit: CurveFit, found: Outliers, rate: str) -> Grid:
    places = np.flatnonzero(found.flagged)
    farthest = places[np.argsort(-np.abs(found.distance[places]))[:_MOST_LISTED]]
    names = list(dict.fromkeys([*fit.model.group_columns, *fit.layout.equation.columns]))
    lines = [
        [
            Cell.of(int(found.rows[place]) + 1),
            *(input_cell(scene.table[name], found.rows[place]) for name in names),
            Cell.of(found.y[place]),
            Cell.of(found.fitted[place]),
            Cell.of(found.distance[place], 3),
        ]
        for place in farthest
    ]
    distance = _DISTANCE, "The weighted residual from the robust fit, over the SD of the rows not flagged."
    headings = "Row", *names, fit.sample.response.name, "Robust fit", distance
    caption = f"The farthest {_MOST_LISTED} are listed." * (len(places) > _MOST_LISTED)
    return grid("flagged", f"Flagged {rate}", headings, lines, caption)


# A row that stands for several observations cannot be tested as one.
VIEWS = (
    View(
        "residuals.outliers",
        "Outliers",
        outliers_page,
        lambda fit: not (fit.model.frequencies or fit.outcome),
    ),
)
