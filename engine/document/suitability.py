"""Which models a table has the columns for, and which to show when its columns have changed."""

from dataclasses import replace

from engine.document.document import Analysis, Document, Worksheet
from engine.document.first_model import first_model
from engine.formula.parser import is_formula
from engine.formula.rewriting import name_tokens
from engine.formula.spelling import quote_name
from engine.models.linear.spec import LinearModel
from engine.models.spec import Model, reads_any
from engine.table.lineage import former_names
from engine.table.replicates import has_groups
from engine.table.steps import Stack
from engine.table.table import Table


def suited_copies(sheet: Worksheet, table: Table) -> tuple[Analysis, ...]:
    """The sheet's models whose columns the table has, without the rows that belong to that sheet's data."""
    lacking = {*sheet.table.names, *former_names(sheet.data)}.difference(table.names)
    return tuple(
        Analysis(each.name, each.model.with_columns_changed(sheet.table.names, table.names), each.settings)
        for each in sheet.analyses
        if not reads_any(each.model, sheet.table, lacking)
    )


def after_reading(document: Document) -> Document:
    """A model stays in view to say that the file lost a predictor, but not if it lost the response."""
    usable = [_has_response(each.model, document.table) for each in document.analyses]
    return _showing(document, usable) or document.add_model(first_model(document.table))


def after_stacking(document: Document, step: Stack, untouched: bool) -> Document:
    """Models that only set the stacked columns against each other give way to one of the new column.

    So does an `untouched` first model, where the stacked table calls for a curve or has subjects.
    """
    table, model = document.table, _stacked_model(document.table, step)
    if untouched and (step.subject_name or not is_formula(model.formula)):
        document = document.with_analysis(model=model)
    gone = [name for name in step.columns if name not in table]
    broken = [each for each in document.analyses if reads_any(each.model, table, gone)]
    spent = [each for each in broken if not reads_any(each.model, table, table.names)]
    if not spent:
        usable = [each not in broken and _has_response(each.model, table) for each in document.analyses]
        return _showing(document, usable) or document.add_model(model)
    shown = document.analysis if document.analysis in spent else spent[0]
    fresh = Analysis(shown.name, model)
    analyses = tuple(
        fresh if each is shown else each for each in document.analyses if each is shown or each not in spent
    )
    current = analyses.index(fresh if document.analysis is shown else document.analysis)
    return replace(document, analyses=analyses, current=current).without_lost_plots()


def _showing(document: Document, usable: list[bool]) -> Document | None:
    if usable[document.current]:
        return document
    return replace(document, current=usable.index(True)) if any(usable) else None


def _has_response(model: Model, table: Table) -> bool:
    """True too of a formula that cannot be read, which is the user's to mend."""
    tokens = name_tokens(model.formula.replace("=", "~").split("~")[0])
    return not tokens or any(token.text in table for token in tokens)


def _stacked_model(table: Table, step: Stack) -> Model:
    """Replicates are pooled, while groups and times are not."""
    if step.subject_name:
        return LinearModel(
            formula=f"{quote_name(step.value_name)} ~ {quote_name(step.group_name)}"
        ).repeated_in(step.subject_name)
    if not has_groups(step):
        return first_model(table)
    model = first_model(table.select(name for name in table.names if name != step.replicate_name))
    if reads_any(model, table, [step.group_name]):
        return model
    if not is_formula(model.formula):
        return model.grouped_by(step.group_name)
    return replace(model, formula=f"{model.formula} + {quote_name(step.group_name)}")
