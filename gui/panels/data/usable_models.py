"""See that a model which can be fitted is shown after the table's columns have changed."""

from collections.abc import Callable
from dataclasses import replace

from engine.document import Analysis, Document
from engine.document.edits import columns_read, serves_other_sheet
from engine.document.first_model import first_model
from engine.formula.rewriting import name_tokens
from engine.formula.spelling import quote_name
from engine.models.spec import Model
from engine.table.replicates import has_groups
from engine.table.steps import Stack


def after_reading(before: Document, document: Document) -> Document:
    """A model stays in view to say that the file lost a predictor, but not that another sheet lacks one."""
    sheets = {each.data.source.sheet for each in (before, document) if each.data.source}
    usable = _has_columns if len(sheets) > 1 else _has_response
    return _showing(document, usable) or document.add_model(first_model(document.table))


def after_stacking(document: Document, step: Stack) -> Document:
    """Models that only set the stacked columns against each other give way to one of the new column."""
    spent = [each for each in document.analyses if _is_spent(each, document, step)]
    model = _stacked_model(document, step)
    if not spent:
        return _showing(document, _has_columns) or document.add_model(model)
    shown = document.analysis if document.analysis in spent else spent[0]
    fresh = Analysis(shown.name, model)
    analyses = tuple(
        fresh if each is shown else each for each in document.analyses if each is shown or each not in spent
    )
    current = analyses.index(fresh if document.analysis is shown else document.analysis)
    return replace(document, analyses=analyses, current=current)


def _showing(document: Document, usable: Callable[[Model, Document], bool]) -> Document | None:
    for index in (document.current, *range(len(document.analyses))):
        if usable(document.analyses[index].model, document):
            return replace(document, current=index)
    return None


def _has_response(model: Model, document: Document) -> bool:
    """True too of a formula that cannot be read, which is the user's to mend."""
    tokens = name_tokens(model.formula.replace("=", "~").split("~")[0])
    return not tokens or any(token.text in document.table for token in tokens)


def _has_columns(model: Model, document: Document) -> bool:
    return _has_response(model, document) and columns_read(model, document) <= set(document.table.names)


def _is_spent(analysis: Analysis, document: Document, step: Stack) -> bool:
    stacked = {token.text for token in name_tokens(analysis.model.formula)}.intersection(step.columns)
    gone = any(name not in document.table for name in stacked)
    alone = columns_read(analysis.model, document) <= stacked
    return gone and alone and not serves_other_sheet(document, analysis)


def _stacked_model(document: Document, step: Stack) -> Model:
    """Replicates are pooled, while groups are not."""
    table = document.table
    if not has_groups(step):
        return first_model(table)
    model = first_model(table.select(name for name in table.names if name != step.replicate_name))
    if step.group_name in columns_read(model, document):
        return model
    return replace(model, formula=f"{model.formula} + {quote_name(step.group_name)}")
