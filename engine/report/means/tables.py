"""The tables of adjusted means, their contrasts, and marginal effects."""

from dataclasses import replace

import numpy as np

from engine.inference.means.adjusted import AdjustedMeans, Estimated
from engine.inference.means.contrasts import Contrasts, OmnibusTest, letters_of
from engine.inference.result import Result
from engine.report.content import Cell, Grid, Heading
from engine.report.means import prose
from engine.report.tables import digits_for, grid
from engine.wording import percent, trimmed


def means_grids(means: AdjustedMeans, tests: list[OmnibusTest], contrasts: Contrasts | None) -> list[Grid]:
    grids = [_means_grid(means, contrasts)]
    if contrasts:
        headings = "Contrast", prose.contrast_noun(means)
        found = _estimated_grid("contrasts", "Contrasts", headings, contrasts.table, means.fit.model.level)
        grids.append(replace(found, caption=" ".join(prose.contrast_sentences(means, contrasts))))
    if any(test.df > 1 and np.isfinite(test.p) for test in tests):
        grids.append(_tests_grid(means, tests))
    return grids


def effects_grid(result: Result, effects: Estimated) -> Grid:
    headings, level = ("Predictor", "Effect"), result.fit.model.level
    caption = (
        f"The change in {result.fit.sample.response.title} for each unit of a number, or from the reference "
        "level, averaged over the rows used. Intervals are by the delta method, and each stands alone."
    ) + " Random effects are at zero." * bool(result.fit.random)
    found = _estimated_grid("marginal-effects", "Average marginal effects", headings, effects, level)
    return replace(found, caption=caption)


def _means_grid(means: AdjustedMeans, contrasts: Contrasts | None) -> Grid:
    noun = prose.mean_noun(means).capitalize()
    title = f"{noun}s" + f" of {means.slope}" * bool(means.slope)
    headings = " | ".join(each.name for each in means.grid.by), noun
    found = _estimated_grid("means", title, headings, means.table, means.fit.model.level, bool(means.slope))
    sizes = means.grid.sizes.tolist()
    tops = (found.headings[0], Heading("n", "The rows used."), *found.headings[1:])
    rows = [(row[0], Cell.of(n), *row[1:]) for row, n in zip(found.rows, sizes, strict=True)]
    if contrasts and len(contrasts.weights) > 1 and any(letters := letters_of(means, contrasts)):
        tops += (Heading("Letters", "Those that share a letter do not differ significantly."),)
        rows = [(*row, Cell(own)) for row, own in zip(rows, letters, strict=True)]
    return Grid("means", title, tops, tuple(rows), " ".join(prose.grid_sentences(means)))


def _estimated_grid(
    id: str, title: str, headings: tuple[str, str], table: Estimated, level: float, tested: bool = True
) -> Grid:
    with_df = bool(np.isfinite(table.df).any())

    def row(index: int) -> list[Cell]:
        digits, reason = digits_for(table.estimate[index], table.se[index]), prose.GAPS.get(table.gap[index])

        def cell(value: float, digits: int = digits) -> Cell:
            return Cell.absent(reason) if reason and np.isnan(value) else Cell.of(value, digits)

        return [
            Cell(table.name[index]),
            cell(table.estimate[index]),
            cell(table.se[index], 4),
            *[_df_cell(table.df[index])] * with_df,
            cell(table.lower[index]),
            cell(table.upper[index]),
            *[cell(table.statistic[index], 3), Cell.of_p(table.p[index])] * tested,
        ]

    limits = [f"{end} {percent(level)}" for end in ("Lower", "Upper")]
    tops = [*headings, "SE", *["df"] * with_df, *limits, *["t" if with_df else "z", "p"] * tested]
    return grid(id, title, tops, map(row, range(len(table.name))))


def _df_cell(df: float) -> Cell:
    return Cell(trimmed(round(df, 2)), float(df))


def _tests_grid(means: AdjustedMeans, tests: list[OmnibusTest]) -> Grid:
    name = means.grid.by[0].name
    rows = (
        [
            Cell(name + f" | {test.name}" * bool(test.name)),
            Cell.of(test.f),
            _df_cell(test.df),
            _df_cell(test.df_residual),
            Cell.of_p(test.p),
        ]
        for test in tests
    )
    title = "Welch's analysis of variance" if means.welch else "Test that all are equal"
    return grid("equal-means", title, ["Term", "F", "df", "Denominator df", "p"], rows)
