"""The settings of views that name a model or a column, and so must follow it."""

from collections.abc import Callable, Mapping

Setting = str | bool

_HELD = "held."
_COLUMN_CHOICES = ("along", "colour")


def model_reference(name: str) -> str:
    """How a setting's key or value refers to another model."""
    return f"model:{name}"


def beside_key(name: str) -> str:
    """The key of whether another model stands beside this one, in tables and forest plots."""
    return f"beside:{name}"


def held_key(column: str) -> str:
    """The key of the value at which a plot holds this column."""
    return _HELD + column


def named_column(key: str, value: Setting) -> str | None:
    if key.startswith(_HELD):
        return key.removeprefix(_HELD)
    return str(value) if key in _COLUMN_CHOICES and value else None


def with_model_renamed(settings: Mapping[str, Setting], old: str, new: str) -> dict[str, Setting]:
    before, after = model_reference(old), model_reference(new)
    keys = {before: after, beside_key(old): beside_key(new)}
    return {keys.get(key, key): after if value == before else value for key, value in settings.items()}


def with_column_renamed(settings: Mapping[str, Setting], old: str, new: str) -> dict[str, Setting]:
    renamed = {
        key: new if key in _COLUMN_CHOICES and value == old else value
        for key, value in settings.items()
        if key != held_key(new)  # left by an earlier column of that name
    }
    if held_key(old) in renamed:
        renamed[held_key(new)] = renamed.pop(held_key(old))
    return renamed


def with_levels_relabelled(
    settings: Mapping[str, Setting], column: str, new_label: Callable[[str], str]
) -> dict[str, Setting]:
    return {
        key: new_label(str(value)) if key == held_key(column) else value for key, value in settings.items()
    }
