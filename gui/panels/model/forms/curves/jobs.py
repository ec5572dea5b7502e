"""What the curve form asks of the worker. The fitting code is imported there, not on the window's thread."""

from __future__ import annotations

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
