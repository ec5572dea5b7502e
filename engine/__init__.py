"""Fitwright's engine: tables, models and inference, with no Qt.

The public names load on first use, so that the window is up before pandas and SciPy are imported.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.inference.result import fit
    from engine.models.parsing import parse_model
    from engine.problems import Refusal
    from engine.table.importing import read_table
    from engine.table.table import Table

__version__ = "1.0.0"
__all__ = ["Refusal", "Table", "fit", "parse_model", "read_table"]

_HOMES = {
    "Refusal": "engine.problems",
    "Table": "engine.table.table",
    "fit": "engine.inference.result",
    "parse_model": "engine.models.parsing",
    "read_table": "engine.table.importing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
