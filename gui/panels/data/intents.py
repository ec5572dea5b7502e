"""Changes to the data, made on the worker. The modules that make them import pandas, so they load there."""

from engine.document import Document
from engine.table.source import ImportOptions
from engine.table.steps import Step
from gui.controller import Controller
from gui.edits import Scope


def revised(document: Document, *steps: Step) -> Document:
    from engine.document.edits import revise

    return revise(document, *steps)


def step_replaced(old: Step, new: Step | None, document: Document) -> Document:
    from engine.document.step_edits import with_step_replaced

    return with_step_replaced(document, old, new)


def as_before(document: Document, step: Step) -> Document:
    from engine.document import step_edits

    return step_edits.as_before(document, step)


def filtered(document: Document, condition: str) -> Document:
    from engine.document.edits import with_filter

    return with_filter(document, condition)


def revise(controller: Controller, label: str, *steps: Step) -> None:
    controller.edit_on_worker(label, lambda document: revised(document, *steps), Scope.TABLE)


def reread(
    controller: Controller, label: str, options: ImportOptions | None = None, path: str | None = None
) -> None:
    def change(document: Document) -> Document:
        from engine.document import sheets

        return sheets.reread(document, options, path)

    controller.edit_on_worker(label, change, Scope.SOURCE)


def choose_sheet(controller: Controller, sheet: str) -> None:
    def change(document: Document) -> Document:
        from engine.document import sheets

        return sheets.choose_sheet(document, sheet)

    controller.edit_on_worker("Change sheet", change, Scope.SOURCE)
