"""What the curve form asks of the worker. The fitting code is imported there, not on the window's thread."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.document import Document
    from engine.models.curves.records import LibraryCurve
    from engine.models.curves.spec import CurveModel
    from engine.report.content import Figure


def as_own_curve(document: Document, model: CurveModel, title: str) -> LibraryCurve:
    from engine.models.curves.fitting import fit_curve
    from engine.models.curves.suggestions import own_curve

    return own_curve(title, fit_curve(document.table, model, document.kept_rows()))


def start_preview(document: Document, model: CurveModel) -> Figure | None:
    from engine.models.curves.report.pictures import start_sketch

    return start_sketch(document.table, model, document.kept_rows())


def with_two_column_curve(
    model: CurveModel, curve: LibraryCurve, x: str, y: str, in_use: str | None, document: Document
) -> Document:
    """With this curve as the model, and its second column made from labels if need be."""
    from engine.document.edits import revise
    from engine.models.curves.editing import with_curve
    from engine.models.curves.second_column import second_column

    second = second_column(document.table, curve, x, y, in_use or model.group)
    document = revise(document, *second.steps)
    if model.group == second.source:  # one fit now describes all of its levels
        model = replace(model, group=None, scatter=None)
    return document.with_analysis(model=with_curve(model, curve, x, document.table.names, second.name))
