"""Open the file that a subcommand names."""

from argparse import Namespace
from pathlib import Path

from engine.document import Document
from engine.document.project import SUFFIX, load_project
from engine.problems import Notice
from engine.table.dataset import Dataset
from engine.table.importing import open_dataset
from engine.table.source import ImportOptions


def open_data(arguments: Namespace) -> tuple[Dataset, Document | None, tuple[Notice, ...]]:
    """The data and, if the file is a project, its document with what could not be restored."""
    path = Path(arguments.file)
    if path.suffix.lower() != SUFFIX:
        return open_dataset(path, ImportOptions(sheet=arguments.sheet)), None, ()
    project, notices = load_project(path)
    return project.data, project, notices
