"""The project file: a zip with the document as JSON and its columns as plain arrays."""

from engine.document.project.files import SUFFIX, load_project, save_project

__all__ = ["SUFFIX", "load_project", "save_project"]
