"""The table of counts of two categories, and the tests of their independence."""

from engine.arrays import Floats
from engine.inference.contingency import N_SIMULATED, ContingencyTable, contingency_table, is_contingency
from engine.inference.tails import chi_squared_p
from engine.models.fitted import design_of
from engine.report.content import Cell, Grid, Heading, Page, Paragraph
from engine.report.prose.effects import evidence_phrase
from engine.report.scene import Scene, View, always
from engine.report.tables import grid
from engine.wording import fixed, number, p_phrase

FISHER, SIMULATED = "Fisher's exact test", "Monte Carlo test"
SPARSE = "Some expected counts are below 5, so go by the last row."


def contingency_page(scene: Scene) -> Page:
    fit, table = scene.fit, contingency_table(scene.fit)
    if table.is_sparse and table.df > 1 and not scene.thorough:
        return Page((), pending="Simulating tables")
    group = design_of(fit).layout.factors[0].name
    exact = _exact_test(table)
    if exact and table.is_sparse:
        test, p = exact
    else:
        test, p = f"Pearson's χ²({table.df}) = {number(table.pearson(), 3)}", _p(table, table.pearson())
    verdict = evidence_phrase(p, fit.model.level)
    reading = (
        f"{verdict} that {table.response} varies with {group} ({test}, {p_phrase(p)}). "
        f"Cramér's V, which runs from 0 for no association to 1, is {fixed(table.cramers_v, 2)}."
    )
    return Page((Paragraph("reading", reading), _tests(table, exact), *_counts(table, group)))


def _p(table: ContingencyTable, statistic: float) -> float:
    return chi_squared_p(statistic, table.df)


def _exact_test(table: ContingencyTable) -> tuple[str, float] | None:
    """The name and p-value of a test that holds for small counts too."""
    if table.df == 1:
        return FISHER, table.fisher_p()
    return (SIMULATED, table.simulated_p()) if table.is_sparse else None


def _tests(table: ContingencyTable, exact: tuple[str, float] | None) -> Grid:
    statistics = {"Pearson's χ²": table.pearson()}
    if table.df == 1:
        statistics["With Yates's correction"] = table.pearson(0.5)
    statistics["Likelihood ratio (G)"] = table.g
    rows = [
        [Cell(name), Cell.of(statistic), Cell.of(table.df), Cell.of_p(_p(table, statistic))]
        for name, statistic in statistics.items()
    ]
    if exact:
        rows.append([Cell(exact[0]), Cell(""), Cell(""), Cell.of_p(exact[1])])
    caption = SPARSE * table.is_sparse
    if exact and table.df > 1:
        caption += f" It ranks Pearson's χ² among {N_SIMULATED:,} random tables with the same totals."
    headings = "Test", "χ²", "df", ("p", "The chance of so uneven a table, if the two were independent.")
    return grid("independence", "Tests of independence", headings, rows, caption)


def _counts(table: ContingencyTable, group: str) -> tuple[Grid, Grid]:
    def observed(name: str, counts: Floats) -> tuple[Cell, ...]:
        return Cell(name), *(Cell.of(int(each)) for each in (*counts, counts.sum()))

    headings = Heading(group), *(Heading(level, spanner=table.response) for level in table.levels)
    counted = (*map(observed, table.groups, table.counts), observed("Total", table.counts.sum(axis=0)))
    expected = tuple(
        (Cell(name), *(Cell(fixed(each, 2), float(each)) for each in row))
        for name, row in zip(table.groups, table.expected, strict=True)
    )
    return (
        Grid("observed-counts", "Observed counts", (*headings, Heading("Total")), counted),
        Grid("expected-counts", "Expected counts, if the two were independent", headings, expected),
    )


VIEWS = (
    View(
        "compare.counts",
        "Chi-squared",
        contingency_page,
        is_contingency,
        in_report=always,
        opens_tab=always,
        unaffected_by=("separation", "few-events", "influential"),
    ),
)
