"""The order of a response's levels: as given, or else as its values imply."""

from dataclasses import replace

import numpy as np

from engine.arrays import Integers
from engine.formula.spelling import quote_name
from engine.models.family_choices import MOST_LEVELS
from engine.models.glm.spec import GeneralizedModel
from engine.problems import Notice, Refusal, Remedy
from engine.table.categories import as_category
from engine.table.roles import sampled_values
from engine.table.scales import default_order
from engine.table.table import Column, Table
from engine.wording import listing, quoted


def shown_order(model: GeneralizedModel, column: Column) -> tuple[str, ...]:
    """All the column's levels for the user to arrange, as the model has them; empty if there are too many."""
    if len(column.levels) > MOST_LEVELS or len(np.unique(sampled_values(column))) > MOST_LEVELS:
        return ()
    levels = as_category(column, len(column.values)).levels
    if "order" not in model.family_choice.fields:
        return levels
    return tuple(dict.fromkeys([*model.order, *(default_order(column, levels) or levels)]))


def level_order(
    model: GeneralizedModel, table: Table, category: Column
) -> tuple[tuple[str, ...], list[Notice]]:
    """The levels that occur in the rows used, lowest first."""
    name, levels = quoted(category.name), category.levels
    if not model.order:
        order = default_order(table[category.name], levels) if category.name in table else levels
        if order is None:
            raise Refusal(
                f"The labels of {name} do not tell their order. Put them in order, lowest first: "
                f"{listing([*map(quoted, levels)], 12)}.",
                Remedy("Use them in this order", replace(model, order=levels)),
                Remedy("They have no order", model.with_family("multinomial")),
            )
        return order, []
    if parted := [level for level in levels if level not in model.order and _is_parted(level, model.order)]:
        raise Refusal(f"In the order, put a level that has a comma in backticks: {quote_name(parted[0])}.")
    if len(set(model.order)) < len(model.order):
        raise Refusal("The order names a level twice.")
    if unplaced := [level for level in levels if level not in model.order]:
        raise Refusal(
            f"The order leaves out {listing([*map(quoted, unplaced)])}, which {name} has. Give every level "
            "a place, or filter out the rows of those that have none.",
            Remedy("Use the default order", replace(model, order=())),
        )
    empty = [quoted(level) for level in model.order if level not in levels]
    message = f"No row used has {listing(empty)} in {name}, so the model leaves that level out."
    notices = [Notice("empty-level", message, serious=False)] * bool(empty)
    return tuple(level for level in model.order if level in levels), notices


def _is_parted(level: str, order: tuple[str, ...]) -> bool:
    return all(part.strip() in order for part in level.split(",")) and "," in level


def middle_level(counts: Integers) -> int:
    """The level from which on there is most nearly half of the rows."""
    return 1 + int(np.argmin(np.abs(2 * np.cumsum(counts)[:-1] - counts.sum())))
