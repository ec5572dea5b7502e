"""The kinds of model. Each is a folder here, with a `SPEC` in spec.py and a `KIND` in kind.py.

They are imported by name, so that the layers below them depend on none, and so that a kind's solvers
and views load only when it is used. A spec can hand some of its models to a kind with no spec of its own
(`Model.kind_folder`), as a `~` formula with random terms goes to the mixed models.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from engine.models.spec import Model

if TYPE_CHECKING:
    from engine.models.kind import ModelKind

# Where several kinds claim a text and its options, the last one has it.
FOLDERS = ("linear", "glm", "curves", "distributions", "custom")

SPECS: tuple[type[Model], ...] = tuple(import_module(f"engine.models.{name}.spec").SPEC for name in FOLDERS)


def kind_of(model: Model) -> ModelKind[Any, Any]:
    return import_module(f"{model.kind_folder}.kind").KIND


def kind_for(spec: type[Model]) -> ModelKind[Any, Any]:
    return import_module(f"{spec.__module__.rpartition('.')[0]}.kind").KIND
