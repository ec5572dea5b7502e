"""Changes to the data, made on the worker. The modules that make them import pandas, so they load there."""

from dataclasses import replace

from engine.document import Document
from engine.formula.tokens import tokenize
from engine.problems import Refusal
from engine.table.source import ImportOptions
from engine.table.steps import Stack, Step
from gui.controller import Controller


def revised(document: Document, *steps: Step) -> Document:
    from engine.revisions import revise

    changed = revise(document, *steps)
    return _with_usable_model(changed) if any(isinstance(step, Stack) for step in steps) else changed


def filtered(document: Document, condition: str) -> Document:
    from engine.revisions import with_filter

    return with_filter(document, condition)


def revise(controller: Controller, label: str, *steps: Step) -> None:
    controller.edit_on_worker(label, lambda document: revised(document, *steps))


def reread(
    controller: Controller, label: str, options: ImportOptions | None = None, path: str | None = None
) -> None:
    def change(document: Document) -> Document:
        from engine import revisions

        return _with_usable_model(revisions.reread(document, options, path))

    controller.edit_on_worker(label, change)


def _with_usable_model(document: Document) -> Document:
    """Where the current model's response is gone, go to a model that fits, and keep the others."""
    from engine.first_model import first_model

    def has_response(formula: str) -> bool:
        try:
            return any(
                token.text in document.table for token in tokenize(formula.replace("=", "~").split("~")[0])
            )
        except Refusal:
            return True

    for index in (document.current, *range(len(document.analyses))):
        if has_response(document.analyses[index].model.formula):
            return replace(document, current=index)
    return document.add_model(first_model(document.table))
