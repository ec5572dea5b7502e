"""A copy of a document without what the user removed."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from engine.document.compositions import PlotSource, with_sources
from engine.document.document import Analysis, Document
from engine.document.figure_style import with_parameters_renamed, with_series_renamed
from engine.document.first_model import first_document
from engine.document.settings import Setting, named_column, named_labels
from engine.models.options import marks_of
from engine.models.spec import Model, reads_any
from engine.table.dataset import Dataset
from engine.table.lineage import former_names, redacted_notes
from engine.table.table import Table


def for_sharing(document: Document) -> Document:
    """The sheet in view with the same fits, as if its table had been typed as it now stands.

    Excluded and filtered rows stay, since they are still in the table. A model that reads a removed column
    has no fit, and is left out.
    """
    data, table, former = document.data, document.table, former_names(document.data)
    kept = [each for each in document.analyses if not reads_any(each.model, table, former)]
    data = Dataset(data.name, table, table, notes=redacted_notes(data), computed=data.computed)

    def follow(plot: PlotSource) -> PlotSource | None:
        stays = plot.sheet == document.name and any(each.name == plot.model for each in kept)
        return replace(plot, sheet=None) if stays else None

    return replace(
        document,
        data=data,
        analyses=tuple(pruned(each, table, former) for each in kept) or first_document(data).analyses,
        current=kept.index(document.analysis) if document.analysis in kept else 0,
        other_sheets=(),
        compositions=with_sources(document.compositions, follow),
    )


def pruned(analysis: Analysis, table: Table, former: set[str]) -> Analysis:
    """Without the options and settings that outlived a column or a label, and have no effect."""

    def remaining(rows: Table | None) -> Table | None:
        return rows and rows.select(name for name in rows.names if name not in former)

    model = analysis.model.with_references(partial(_occurs, table))
    settings = {key: value for key, value in analysis.settings.items() if _applies(table, key, value)}
    styles = with_series_renamed(analysis.styles, lambda label: (label,) * _is_series(table, model, label))
    styles = with_parameters_renamed(styles, dict.fromkeys(former, ""))
    return replace(
        analysis, model=model, settings=settings, styles=styles, new_rows=remaining(analysis.new_rows)
    )


def _is_series(table: Table, model: Model, label: str) -> bool:
    """Whether it is still a value in the table, or one of the model's choices, such as a distribution."""
    if any(label in option.choices for marks in marks_of(model).values() for option in marks.options):
        return True
    with suppress(ValueError):
        number = float(label)
        if any(column.kind == "number" and number in column.values for column in table.columns):
            return True
    return any(label in column.levels for column in table.columns)


def _applies(table: Table, key: str, value: Setting) -> bool:
    if (name := named_column(key, value)) is None:
        return True
    return name in table and all(_occurs(table, name, label) for label in named_labels(key, value))


def _occurs(table: Table, name: str, label: str) -> bool:
    return name in table and (table[name].kind != "category" or label in table[name].levels)
