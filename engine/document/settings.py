"""The settings of views that name a model or a column, and so must follow it."""

from collections.abc import Callable, Mapping

from engine.table.relabelling import level_tokens, relabelled_levels

Setting = str | bool

_HELD, _REFERENCE, _CONTRASTS = "held.", "means.reference.", "means.typed."
_OF_TABLE = "data."
GROUP_KEY = "data.group"
MEANS_BY_KEY, MEANS_WITHIN_KEY, MEANS_SLOPE_KEY = "means.by", "means.within", "means.slope"
_COLUMN_CHOICES = (
    *("along", "colour", "curves.by", "curves-by", "subjects.group", "summarize_by"),
    *("unknowns.sample", "unknowns.dilution", GROUP_KEY, MEANS_BY_KEY, MEANS_WITHIN_KEY, MEANS_SLOPE_KEY),
)


def is_of_table(key: str) -> bool:
    """Whether a setting or a figure belongs to a view of the table, and so is the same in every model."""
    return key.startswith(_OF_TABLE)


def column_key(view: str, column: str) -> str:
    """The key of whether a view of the table shows this column."""
    return f"{view}:{column}"


def model_reference(name: str) -> str:
    """How a setting's key or value refers to another model."""
    return f"model:{name}"


def beside_key(name: str) -> str:
    """The key of whether another model stands beside this one, in tables and forest plots."""
    return f"beside:{name}"


def held_key(column: str) -> str:
    """The key of the value at which a plot holds this column."""
    return _HELD + column


def reference_key(column: str) -> str:
    """The key of the level that this column's other means are compared with."""
    return _REFERENCE + column


def contrasts_key(column: str) -> str:
    """The key of the typed contrasts among this column's levels."""
    return _CONTRASTS + column


def _column_in(key: str) -> str | None:
    """The column whose name ends the key."""
    for prefix in (_HELD, _REFERENCE, _CONTRASTS):
        if key.startswith(prefix):
            return key.removeprefix(prefix)
    return key.partition(":")[2] if is_of_table(key) and ":" in key else None


def named_column(key: str, value: Setting) -> str | None:
    if (name := _column_in(key)) is not None:
        return name
    return str(value) if key in _COLUMN_CHOICES and value else None


def named_labels(key: str, value: Setting) -> list[str]:
    """Those of the `named_column`."""
    if key.startswith(_CONTRASTS):
        return [token.text for token in level_tokens(str(value))]
    return [str(value)] if key.startswith((_HELD, _REFERENCE)) else []


def with_model_renamed(settings: Mapping[str, Setting], old: str, new: str) -> dict[str, Setting]:
    before, after = model_reference(old), model_reference(new)
    keys = {before: after, beside_key(old): beside_key(new)}
    return {keys.get(key, key): after if value == before else value for key, value in settings.items()}


def with_column_renamed(settings: Mapping[str, Setting], old: str, new: str) -> dict[str, Setting]:
    def follow(key: str) -> str:
        return key.removesuffix(old) + new if _column_in(key) == old else key

    return {
        follow(key): new if key in _COLUMN_CHOICES and value == old else value
        for key, value in settings.items()
        if _column_in(key) != new  # left by an earlier column of that name
    }


def with_levels_relabelled(
    settings: Mapping[str, Setting], column: str, new_label: Callable[[str], str]
) -> dict[str, Setting]:
    changes = dict.fromkeys((held_key(column), reference_key(column)), new_label)
    changes[contrasts_key(column)] = lambda text: relabelled_levels(text, new_label)
    return {key: changes[key](str(value)) if key in changes else value for key, value in settings.items()}
