"""Open the file that a subcommand names, and find a sheet or a model in a project."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from engine.document import Document
from engine.document.project import SUFFIX, load_project
from engine.problems import Notice, Refusal
from engine.table.dataset import Dataset
from engine.table.importing import open_dataset
from engine.table.lineage import redacted_notes
from engine.table.source import ImportOptions, find_sheet
from engine.wording import listing, quoted


def open_data(arguments: Namespace) -> tuple[Dataset, Document | None, tuple[Notice, ...]]:
    """The data and, if the file is a project, its document with what could not be restored.

    The document shows the sheet and the model that were asked for.
    """
    path = Path(arguments.file)
    if path.suffix.lower() != SUFFIX:
        return open_dataset(path, ImportOptions(sheet=arguments.sheet, block=arguments.table)), None, ()
    if arguments.table is not None:
        raise Refusal("A project holds the table that it was saved with. --table is for a data file.")
    project, notices = load_project(path)
    if arguments.sheet is not None and project.name is not None:
        project = replace(_on_sheet(project, arguments.sheet), other_sheets=())
    if name := getattr(arguments, "model", None):
        project, notices = _on_model(project, name, notices)
    data = replace(project.data, notes=redacted_notes(project.data))
    return data, replace(project, data=data), notices


def _on_sheet(project: Document, name: str) -> Document:
    sheets = {str(sheet.name): sheet for sheet in project.sheets}
    found = find_sheet(name, tuple(sheets))
    if found is None:
        raise Refusal(
            f"The project holds no sheet {quoted(name)}, only {listing([*map(quoted, sheets)], 20)}."
        )
    return project.showing(sheets[found])


def _on_model(
    project: Document, name: str, notices: tuple[Notice, ...]
) -> tuple[Document, tuple[Notice, ...]]:
    """The sheet in view comes first, and then the others from the one last visited."""
    owners = [sheet for sheet in project.sheets if any(each.name == name for each in sheet.analyses)]
    if not owners:
        known = dict.fromkeys(quoted(each.name) for sheet in project.sheets for each in sheet.analyses)
        searched = (
            "The project" if project.other_sheets or not project.name else f"The sheet {quoted(project.name)}"
        )
        message = f"{searched} has no model {quoted(name)}, only {listing([*known], 20)}."
        raise Refusal(" ".join([message, *(notice.message for notice in notices)]))
    if owners[0] is not project:
        message = f"The model {quoted(name)} is that of the sheet {quoted(str(owners[0].name))}."
        message += " Other sheets have one of that name too; choose with --sheet." if owners[1:] else ""
        notices += (Notice("other-sheet", message, serious=len(owners) > 1),)
    current = [each.name for each in owners[0].analyses].index(name)
    return replace(project.showing(owners[0]), current=current), notices
