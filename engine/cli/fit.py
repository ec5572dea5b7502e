"""`fitwright fit`."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from engine.cli.inputs import open_data
from engine.cli.means import means_output
from engine.cli.replay import check_options, folder_results, is_batch, on_other_data, project_arguments
from engine.cli.text import blocks_text, json_text, notice_paragraphs
from engine.document import Analysis, Document
from engine.inference.comparison import Comparison, compare, fit_beside
from engine.models.fitted import Fit
from engine.models.groups import MAX_GROUPS
from engine.models.parsing import OPTIONS, parse_model, parse_reduced
from engine.models.spec import Model
from engine.problems import Notice, Refusal
from engine.report.content import Block, Cell, Paragraph
from engine.report.data import fit_data, term_data, warning_records
from engine.report.predicted import stacked_rows
from engine.report.scene import Scene, import_notices
from engine.report.tables import grid
from engine.report.views import views_of
from engine.report.views.compare import comparison_blocks
from engine.report.views.predict import prediction_grid
from engine.report.views.summary import summary_page
from engine.report.views.terms import terms_page
from engine.table.categories import as_category
from engine.table.importing import open_dataset
from engine.table.table import Table
from engine.wording import listing, quoted


def fit(arguments: Namespace) -> str:
    check_options(arguments)
    document, notices = _document(project_arguments(arguments))
    if is_batch(arguments):
        return folder_results(document, notices, arguments)
    if arguments.data:
        document = on_other_data(document, Path(arguments.data), arguments)
    scene = Scene(document, thorough=True)
    comparison = _comparison(document.table, scene.fit, arguments.against) if arguments.against else None
    means = means_output(scene.result, arguments)
    notices += (*import_notices(document.data), *means.notices)
    new_rows = None
    if arguments.predict:
        given = open_dataset(Path(arguments.predict))
        new_rows, notices = stacked_rows(scene, given.table), notices + import_notices(given)
    if not arguments.json:
        return _fit_text(scene, notices, comparison, new_rows, means.blocks, arguments)
    data = fit_data(scene, comparison.test if comparison else None, new_rows, arguments.rows) | means.data
    if arguments.terms:
        data["terms"] = term_data(scene.result)
    data["warnings"] += warning_records(notices)
    return json_text(data)


def _document(arguments: Namespace) -> tuple[Document, tuple[Notice, ...]]:
    options = {name: value for name in OPTIONS if (value := getattr(arguments, name)) is not None}
    model = parse_model(arguments.formula, **options) if arguments.formula else None
    dataset, project, notices = open_data(arguments)
    if arguments.model and (model or project is None):
        raise Refusal("--model names a model of a saved project, in place of a typed one.")
    if model is not None:
        _check_labels(model, dataset.table)
        analyses = (Analysis("Model 1", model),)
        return replace(project, analyses=analyses, current=0) if project else Document(
            dataset, analyses
        ), notices
    if project is None:
        raise Refusal("Give a model after the file, such as 'y ~ x' or 'y = a*x^b'.")
    if others := sorted(options.keys() - {"level", "intervals", "covariance"}):
        raise Refusal(f"A saved model keeps its own options, so --{others[0]} needs a typed model.")
    return project.with_analysis(model=replace(project.analysis.model, **options)), notices


def _check_labels(model: Model, table: Table) -> None:
    """A fit passes over labels that its rows lack, as after an exclusion; typed here they are mistakes."""
    for name, label in model.labels.items():
        if label not in (levels := as_category(table[name], MAX_GROUPS).levels):
            known = f"only {listing([*map(quoted, levels)])}" if levels else "since it is empty"
            raise Refusal(f"{quoted(name)} has no level {quoted(label)}, {known}.")


def _comparison(table: Table, full: Fit, against: str) -> Comparison:
    comparison = compare(table, full, fit_beside(table, full, parse_reduced(full.model, against)))
    if comparison.test is None:
        raise Refusal(f"The models are not nested. {comparison.reason}")
    if comparison.full.model is not full.model:
        raise Refusal("The model after --against must be the smaller of the two. Swap them.")
    return comparison


def _fit_text(
    scene: Scene,
    notices: Iterable[Notice],
    comparison: Comparison | None,
    new_rows: Table | None,
    means: Iterable[Block],
    arguments: Namespace,
) -> str:
    page = summary_page(scene)
    blocks = [*page.blocks[:2], Paragraph("rows-used", f"{scene.rows_summary()}."), *page.blocks[2:]]
    if arguments.terms:
        view = views_of(scene).get("summary.terms")  # a kind may have its own
        blocks += (view.build if view else terms_page)(scene).blocks
    blocks += means
    if comparison is not None:
        blocks += comparison_blocks(comparison, "Model", "Reduced model")
    if new_rows is not None:
        blocks.append(prediction_grid(scene, new_rows, new_rows.n_rows))
    if arguments.rows:
        columns = scene.result.row_columns()
        values = zip((scene.fit.sample.table_rows + 1).tolist(), *columns.values(), strict=True)
        blocks.append(grid("rows", "Rows", ["row", *columns], (map(Cell.of, row) for row in values)))
    return blocks_text([*blocks, *notice_paragraphs([*page.notices, *notices])])
