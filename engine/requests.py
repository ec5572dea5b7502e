"""What the window asks of the engine. Each request is a pure function that may run on any thread."""

from dataclasses import replace

import numpy as np

from engine.document import Document
from engine.inference.prediction import extrapolated
from engine.problems import Refusal
from engine.report.content import TABS, Page, Paragraph, Report, Section, Shown, Standing
from engine.report.methods import methods_paragraph
from engine.report.ranking import Rank, rank
from engine.report.scene import Scene, import_notices
from engine.report.views import VIEWS
from engine.report.views.predict import new_rows, prediction_columns
from engine.table.table import Column, Table
from engine.wording import count, row_listing

__all__ = ["TABS", "Report", "Shown", "Standing"]
MOST_LISTED_ROWS = 200


def show(document: Document, thorough: bool = False) -> Shown:
    """The page of the document's view. Slow parts are left out unless `thorough`, and named as pending."""
    scene = Scene(document, thorough)
    offered = [view for view in VIEWS if view.applies(scene.fit)]
    tab = next((view.tab for view in VIEWS if view.name == document.view), TABS[0])
    view = next((view for name in (document.view, tab) for view in offered if view.name == name), None)
    page = (
        view.build(scene)
        if view
        else Page((Paragraph(f"This kind of model has nothing to show under {tab}."),))
    )
    names = dict.fromkeys([*((tab, tab) for tab in TABS), *((view.tab, view.name) for view in offered)])
    return Shown(view.name if view else tab, tuple(names), scene.styled(page), scene.rows_summary())


def standings(document: Document) -> tuple[Standing, ...]:
    ranks = rank(document)

    def standing(entry: Rank) -> Standing:
        if entry.problem:
            return Standing(entry.analysis.name, "", False, entry.problem)
        best = len(entry.peers) > 1 and not any(
            other.aicc < entry.aicc for other in ranks if other.peers == entry.peers
        )
        among = f" Akaike weight {entry.weight:.3f} among {count(len(entry.peers), 'comparable model')}." * (
            len(entry.peers) > 1
        )
        return Standing(
            entry.analysis.name,
            f"AICc {entry.aicc:.1f}",
            best,
            f"On {count(entry.n, 'row')}; lower is better.{among}",
        )

    return tuple(map(standing, ranks))


def data_with_fit(document: Document) -> Table:
    """Every row of the data, with the fit's values where the row was used."""
    scene = Scene(document, thorough=True)
    sample, influence, n = scene.fit.sample, scene.result.influence, document.table.n_rows
    status = np.full(n, 3, np.int32)
    if (keep := document.kept_rows()) is not None:
        status[~keep] = 2
    status[document.excluded], status[sample.rows] = 1, 0
    diagnostics = {
        "Residual": influence.residual,
        "Standardized residual": influence.standardized,
        "Studentized residual": influence.studentized,
        "Cook's distance": influence.cooks,
        "DFFITS": influence.dffits,
    }
    if scene.fit.sample.response_name not in document.table:
        diagnostics = {f"Residual of {sample.response_name}": diagnostics.pop("Residual"), **diagnostics}
    added = [Column("In the fit", "category", status, ("used", "excluded", "filtered out", "left out"))]
    for column in (
        *prediction_columns(scene, sample.table, "Fitted "),
        *(Column(name, "number", values) for name, values in diagnostics.items()),
    ):
        values = np.full(n, np.nan)
        values[sample.rows] = column.values
        added.append(Column.of_numbers(column.name, values))
    return _beside(document.table, added)


def predictions(document: Document) -> Table:
    scene = Scene(document, thorough=True)
    table = new_rows(scene)
    if not table.n_rows:
        raise Refusal("There is nothing to predict yet. Type, paste or load rows under Predict.")
    results = [
        Column.of_numbers(column.name, column.values)
        for column in prediction_columns(scene, table, "Predicted ")
    ]
    return _beside(
        table,
        [
            *results,
            Column.of_codes("Extrapolated", extrapolated(scene.fit, table).astype(int), ("no", "yes")),
        ],
    )


def _beside(table: Table, added: list[Column]) -> Table:
    """With more columns, none of which takes the place of one of the user's."""
    for column in added:
        while column.name in table:
            column = replace(column, name=f"{column.name} (fit)")
        table = table.with_column(column)
    return table


def report(document: Document) -> Report:
    scene = Scene(document, thorough=True)
    wanted = ["Fit", "Summary", "Residuals", "Leverage", "Influence", "Compare", "Groups"]
    wanted += ["All models"] * bool(scene.others) + ["Predict"] * bool(
        scene.analysis.new_rows and scene.analysis.new_rows.n_rows
    )
    wanted += ["Inverse prediction"] * bool(scene.analysis.settings.get("inverse"))
    views = {view.name: view for view in VIEWS if view.applies(scene.fit)}
    sections, told = [Section("Data", _data_page(scene))], set[str]()
    for name in (name for name in wanted if name in views):
        page = scene.styled(views[name].build(scene))
        fresh = tuple(notice for notice in page.notices if notice.message not in told)
        told |= {notice.message for notice in fresh}
        sections.append(Section(name, Page(page.blocks, notices=fresh)))
    sections.append(Section("Methods", Page((Paragraph(methods_paragraph(scene)),))))
    return Report(f"{scene.analysis.name}: {document.data.name}", tuple(sections))


def _data_page(scene: Scene) -> Page:
    document, data = scene.document, scene.document.data
    size = f"{count(scene.table.n_rows, 'row')} and {count(len(scene.table.columns), 'column')}"
    lines = [
        f"{data.name} has {size}: {scene.rows_summary()}.",
        " ".join(note.text for note in data.notes if not note.serious),
    ]
    if len(document.excluded):
        lines.append(f"Excluded: {row_listing(document.excluded, MOST_LISTED_ROWS)}.")
    if document.row_filter.strip():
        lines.append(f"Only rows where {document.row_filter} are kept.")
    if data.steps:
        lines.append(f"After it was read, the table was changed in {count(len(data.steps), 'step')}.")
    lines += [f"Computed column: {name} = {expression}" for name, expression in data.computed]
    return Page(tuple(Paragraph(line) for line in lines if line), notices=import_notices(data))
