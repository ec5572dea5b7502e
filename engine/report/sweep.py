"""Move one predictor across its range while the others stand still: the x of every curve that is drawn."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.tree import names_in
from engine.inference.means.grid import categories_of
from engine.models.design.design import offset_of
from engine.models.fitted import Fit, mean_of
from engine.models.groups import MAX_GROUPS
from engine.problems import Notice
from engine.report.content import Axis, Choice, Control
from engine.report.grouping import (
    MOST_COLOURS,
    Grouping,
    by_chosen_levels,
    by_levels,
    by_number,
    has_at_most,
    interacts,
    is_binary,
    is_whole,
)
from engine.report.held_values import MOST_HELD_CONTROLS, at_levels, held_control, spelled, typical
from engine.report.scene import Scene
from engine.table.categories import as_category
from engine.table.table import Column, Table
from engine.wording import listing

# Every fourth point makes the 100-point grid over which widths and leverage are averaged.
GRID_POINTS, AVERAGED = 397, slice(None, None, 4)
ZERO_GAP = 10.0  # a zero dose stands this many times below the least dose on a log axis


@dataclass(frozen=True, eq=False)
class Sweep:
    x: Column | None  # of the rows used; None where the model has no predictor
    levels: tuple[str, ...]  # of x, if it is used as a category
    colour: Grouping | None
    held: Mapping[str, Column]  # one row each
    adjusted: tuple[str, ...]  # the held columns that the mean depends on
    log: bool
    controls: tuple[Control, ...]
    notices: tuple[Notice, ...]

    @property
    def groups(self) -> tuple[str | None, ...]:
        return (None,) if self.colour is None else self.colour.levels

    def series(self, index: int) -> str:
        return self.groups[index] or ""

    def group_label(self, index: int) -> str:
        return self.colour.label(index) if self.colour else ""

    def colour_of(self, index: int) -> int:
        return self.colour.colours[index] if self.colour else 0

    @property
    def moves_rows(self) -> bool:
        """Whether the curves are drawn for other values than the rows have."""
        return bool(self.adjusted) or (self.colour is not None and self.colour.values is not None)

    @property
    def continuous(self) -> bool:
        return self.x is not None and not self.levels

    def axis(self) -> Axis:
        if self.x is None:
            return Axis("Row", whole=True)
        if self.levels:
            ticks = tuple((float(index), level) for index, level in enumerate(self.levels))
            return Axis(self.x.name, "category", ticks, limits=(-0.6, len(ticks) - 0.4))
        zero = self._zero_place()
        whole = self.x.kind == "number" and not self.log and is_whole(self.x.values)
        return Axis(self.x.name, self.x.kind, log=self.log, zero_at=zero or None, whole=whole)

    def grid(self) -> Floats:
        if self.x is None or self.levels:
            return np.arange(len(self.levels) or 1, dtype=float)
        low, high = self.x.values.min(), self.x.values.max()
        if not self.log or high <= 0:
            return np.linspace(low, high, GRID_POINTS)
        zero = self._zero_place()
        grid = np.geomspace(zero or self.x.values[self.x.values > 0].min(), high, GRID_POINTS)
        grid[0] = 0.0 if zero else grid[0]
        return grid

    def places(self, values: Floats) -> Floats:
        """Where values of a continuous x are drawn."""
        zero = self._zero_place()
        return np.where(values == 0, zero, values) if zero else values

    def table(self, grid: Floats, group: str | None) -> Table:
        n = len(grid)
        columns = {name: column.take(np.zeros(n, np.intp)) for name, column in self.held.items()}
        if self.x is not None:
            columns[self.x.name] = (
                at_levels(self.x, self.levels, grid)
                if self.levels
                else Column(self.x.name, self.x.kind, grid)
            )
        if self.colour is not None and group is not None:
            name, values = self.colour.name, self.colour.values
            columns[name] = (
                at_levels(self.held[name], (group,), np.zeros(n))
                if values is None
                else Column(name, "number", np.full(n, values[self.colour.levels.index(group)]))
            )
        return Table(tuple(columns.values()), n)

    def drawn(self, table: Table) -> Mask | None:
        """Which rows belong to a curve that is drawn; None if all do."""
        if self.colour is None or self.colour.values is not None:
            return None
        column = as_category(table[self.colour.name], MAX_GROUPS)
        drawn = np.isin(column.levels, self.colour.levels)
        return None if drawn.all() else np.asarray(drawn[column.values])

    def rows_as_held(self, table: Table) -> Table:
        """Real rows, with the held values in place of their own."""
        if self.colour is not None and (values := self.colour.values) is not None:
            table = table.with_column(Column(self.colour.name, "number", values[self.colour.codes(table)]))
        for name in self.adjusted:
            held = self.held[name]
            table = table.with_column(
                Column(name, held.kind, np.broadcast_to(held.values, table.n_rows), held.levels)
            )
        return table

    def held_sentence(self) -> str:
        values = [f"{name} = {spelled(self.held[name])}" for name in self.adjusted]
        return f"Held at {listing(values)}." if values else ""

    def _zero_place(self) -> float:
        if not self.log or self.x is None or self.x.values.min() != 0 or self.x.values.max() == 0:
            return 0.0
        return float(self.x.values[self.x.values > 0].min()) / ZERO_GAP


def indicators_of(fit: Fit) -> set[str]:
    """The numbers of a ~ formula that are 0 or 1, and so are best drawn as two levels."""
    columns = fit.sample.table.select(mean_of(fit).surface.columns).columns if fit.design else ()
    return {column.name for column in columns if column.kind == "number" and is_binary(column.values)}


def _offset_only(fit: Fit) -> set[str]:
    if fit.design and (offset := offset_of(fit.design.model)):
        in_terms = {
            name for term in fit.design.layout.terms.terms for node in term for name in names_in(node)
        }
        return set(names_in(offset)) - in_terms
    return set()


def _predictors_of(fit: Fit, categories: set[str]) -> list[str]:
    """Numbers first, then categories, then what only the offset reads."""
    offset_only = _offset_only(fit)
    return sorted(mean_of(fit).surface.columns, key=lambda name: (name in offset_only, name in categories))


def sweep_of(
    scene: Scene,
    figure_key: str,
    labels: tuple[str, str] = ("Against", "Colour by"),
    also: Iterable[Fit] = (),
    numbers_as_levels: bool = True,
    only: Sequence[str] = (),
) -> Sweep:
    """By the user's settings. The columns of the fits in `also` are held as well.

    `only` names the model's groups that are to have a curve each, however many it has.
    """
    fit, table = scene.fit, scene.fit.sample.table
    categories = categories_of(fit) | (indicators_of(fit) if numbers_as_levels else set())
    names = _predictors_of(fit, categories)
    if only and len(names) > 1:
        names = [name for name in names if name not in fit.model.group_columns]
    controls: list[Control] = []
    x = None
    if names:
        along = scene.choice("along", labels[0], names, tooltip="The predictor on the horizontal axis.")
        controls += [along] if len(names) > 1 else []
        x = table[along.value]
    others = [name for name in names if x is None or name != x.name]
    colourings = [name for name in others if _can_colour(fit, name, categories, numbers_as_levels)]
    colour = None
    if only:
        (column,) = fit.model.group_columns
        colour = by_chosen_levels(scene.table[column], only)
    elif x is not None and colourings:
        by, colour = _grouping(scene, labels[1], x.name, colourings, categories)
        controls.append(by)
    held = {
        name: typical(other, name, name in categories | categories_of(other))
        for other in (*also, fit)
        for name in (*mean_of(other).surface.columns, *other.model.weight_columns)
    }
    adjusted = tuple(name for name in others if colour is None or name != colour.name)
    notices: list[Notice] = []
    for name in adjusted[:MOST_HELD_CONTROLS]:
        control, held[name] = held_control(scene, held[name], name in categories, notices)
        controls.append(control)
    levels = as_category(x).levels if x is not None and x.name in categories else ()
    log = x is not None and not levels and _on_log_axis(scene, figure_key, x)
    return Sweep(x, levels, colour, held, adjusted, log, tuple(controls), tuple(notices))


def _can_colour(fit: Fit, name: str, categories: set[str], numbers_as_levels: bool) -> bool:
    column = fit.sample.table[name]
    if name in categories:
        return has_at_most(column, MOST_COLOURS)
    return numbers_as_levels and column.kind == "number" and name not in _offset_only(fit)


def _on_log_axis(scene: Scene, figure_key: str, x: Column) -> bool:
    usual, chosen = scene.kind.log_x(scene.fit), scene.analysis.style(figure_key).x.log
    return x.kind == "number" and (bool(usual and x.values.min() >= 0) if chosen is None else chosen)


def _grouping(
    scene: Scene, label: str, x: str, names: list[str], categories: set[str]
) -> tuple[Choice, Grouping | None]:
    """By default the model's groups, else what interacts with x, else the first category."""
    fit = scene.fit
    ranked = [
        *(name for name in fit.model.group_columns if name in names),
        *(name for name in names if name in categories and interacts(fit, x, name)),
        *(name for name in names if interacts(fit, x, name)),
        *(name for name in names if name in categories),
        "",
    ]
    tooltip = "One curve for each level, or for a low, a middle and a high value of a number."
    by = scene.choice("colour", label, [*names, ("", "Nothing")], ranked[0], tooltip)
    if not by.value:
        return by, None
    # In an equation, a number that takes a few values again and again was set, like an inhibitor's.
    chosen = fit.design is None and has_at_most(
        fit.sample.table[by.value], min(MOST_COLOURS, fit.sample.n // 4)
    )
    group = by_levels if by.value in categories or chosen else by_number
    whole = scene.table if by.value in scene.table else fit.sample.table
    return by, group(fit.sample.table[by.value], whole[by.value])
