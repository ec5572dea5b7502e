"""The table with one row for each group, in the order that the user chose, and what is said of it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.models.curves.report.group_results import GroupColumn, GroupResults, group_results, still_waiting
from engine.models.fitted import Verdict
from engine.report.content import Browsing, Cell, Grid, Heading
from engine.report.key_facts import r2_digits
from engine.report.prose.methods import interval_method
from engine.report.scene import Scene
from engine.report.tables import PROVISIONAL, digits_for, provisional, shown_parameters
from engine.wording import ABSENT, count, listing, percent, trimmed

SORT_KEY, SHOWN_KEY = "groups.sort", "groups.shown"
MOST_NAMED = 3
VERDICTS: dict[Verdict, str] = {
    "fitted": "The rows show the whole curve.",
    "partial": "There is an effect, but its midpoint or a plateau lies beyond the data.",
    "flat": "The curve fits no better than a constant.",
    "failed": "No curve was found.",
}
_UNSHOWN = Cell.absent("This group's rows do not determine it.")


@dataclass(frozen=True, eq=False)
class GroupTable:
    """In the order of the fit's parts."""

    results: GroupResults
    rows: tuple[tuple[Cell, ...], ...]

    @cached_property
    def sort_values(self) -> dict[str, Floats]:
        """By the id of each column. NaN goes last in either direction."""
        found = self.results
        ranks = {verdict: rank for rank, verdict in enumerate(get_args(Verdict))}
        return {
            "level": np.arange(len(found.levels), dtype=float),
            "verdict": np.array([ranks[each] for each in found.verdicts], float),
            **{
                f"{'derived' if each.derived else 'parameter'}:{each.name}": _ranks(each)
                for each in found.columns
            },
            "r2": found.r2,
            "n": found.n.astype(float),
        }

    def order(self, scene: Scene) -> Integers:
        values, (column, descending) = self.sort_values, self._sorting(scene)
        return np.argsort(-values[column] if descending else values[column], kind="stable")

    def _sorting(self, scene: Scene) -> tuple[str, bool]:
        chosen = str(scene.settings.get(SORT_KEY, ""))
        column = chosen.removeprefix("-")
        return (column, column != chosen) if column in self.sort_values else ("level", False)

    def grid(self, scene: Scene, title: str = "", shown: str | None = None) -> Grid:
        """Its rows can be chosen if it is told which group is `shown`: an empty name for all of them."""
        order, ids, (column, descending) = self.order(scene), list(self.sort_values), self._sorting(scene)
        rows = tuple(self.rows[index] for index in order)
        orders = tuple("-" * (each == column and not descending) + each for each in ids)
        browsing = Browsing(SORT_KEY, orders, ids.index(column), descending)
        if shown is not None:
            place = next((at for at, row in enumerate(rows) if row[0].text == shown), None)
            browsing = replace(browsing, row_key=SHOWN_KEY, chosen=place)
        return Grid("groups", title, self._headings(scene), rows, browsing=browsing)

    def _headings(self, scene: Scene) -> tuple[Heading, ...]:
        pending = shown_parameters(scene)[1]
        method = PROVISIONAL if pending else f"Confidence interval: {interval_method(scene.result)}."
        return (
            Heading(scene.model.group_columns[0]),
            Heading("Verdict", "How much of its curve the group's rows show."),
            *(
                Heading(each.name, "Derived from the parameters.")
                if each.derived
                else Heading(
                    f"{each.name} ({percent(scene.model.level)} CI)", method, brief=each.name * bool(place)
                )
                for place, each in enumerate(self.results.columns)
            ),
            Heading("R²", "1 - RSS / the sum of squares about the group's mean."),
            Heading("n", "The rows used."),
        )


# Writing the cells of thousands of groups takes too long to repeat for each click.
_TABLES: WeakKeyDictionary[Parameters, GroupTable] = WeakKeyDictionary()


def group_table(result: Result, parameters: Parameters) -> GroupTable:
    if parameters not in _TABLES:
        found = group_results(result, parameters)
        marks = still_waiting(result, parameters)
        waiting = [part.slots is not None and bool(marks[part.slots].all()) for part in result.fit.parts]
        columns = [_cells(each, waiting) for each in found.columns]
        verdicts = {verdict: Cell(verdict, tooltip=meaning) for verdict, meaning in VERDICTS.items()}
        rows = zip(
            map(Cell, found.levels),
            (
                Cell(p.verdict, tooltip=p.reason) if p.reason else verdicts[p.verdict]
                for p in result.fit.parts
            ),
            *columns,
            (Cell.of(r2, r2_digits(r2)) for r2 in found.r2),
            map(Cell.of, found.n.tolist()),
            strict=True,
        )
        _TABLES[parameters] = GroupTable(found, tuple(rows))
    return _TABLES[parameters]


def _ranks(column: GroupColumn) -> Floats:
    """What is only known to be small comes before the estimates, and what is large after them."""
    values = np.concatenate([column.below, column.estimate, column.above])
    ranks = np.unique(values, return_inverse=True)[1] + len(values) * np.repeat([0, 1, 2], len(column.below))
    return np.fmin.reduce(np.where(np.isnan(values), np.nan, ranks).reshape(3, -1))


def _cells(column: GroupColumn, waiting: list[bool]) -> list[Cell]:
    def cell(numbers: Floats, bound: str, waits: bool) -> Cell:
        if bound:
            meaning = "A bound: the end of the data, or the confidence limit where that says less."
            found = Cell(bound, tooltip=meaning)
        elif np.isnan(numbers[0]):
            return _UNSHOWN
        elif np.isnan(numbers[1:]).any():
            return Cell.of(numbers[0], 3)
        else:
            found = Cell.of_interval(numbers, digits_for(numbers[0], (numbers[2] - numbers[1]) / 2, 3), 0.0)
        return provisional([found])[0] if waits else found

    numbers = np.column_stack([column.estimate, column.lower, column.upper])
    return [cell(row, bound_text(column, group), waiting[group]) for group, row in enumerate(numbers)]


def bound_text(column: GroupColumn, group: int) -> str:
    for sign, bound in ((">", column.above[group]), ("<", column.below[group])):
        if not np.isnan(bound):
            return f"{sign} {trimmed(bound, 3)}"
    return ""


def outcome(found: GroupResults, group: int) -> str:
    """In a word or two, such as "flat" or "ic50 > 30"."""
    first = found.columns[0]
    if bound := bound_text(first, group):
        return f"{first.name} {bound}"
    value = Cell.of(first.estimate[group], 3).text
    return found.verdicts[group] if value == ABSENT else f"{first.name} = {value}"


def verdict_sentences(found: GroupResults) -> list[str]:
    """How many groups have each verdict, with the names of the first few that are not fitted."""
    tally, clauses = Counter(found.verdicts), []
    for verdict in filter(tally.get, VERDICTS):
        groups = [at for at, each in enumerate(found.verdicts) if each == verdict][:MOST_NAMED]
        bounds = (f" with {outcome(found, at)}" * bool(bound_text(found.columns[0], at)) for at in groups)
        names = [found.levels[at] + bound for at, bound in zip(groups, bounds, strict=True)]
        named = f" ({listing(names, MOST_NAMED, tally[verdict])})" * (verdict != "fitted")
        verb = "" if verdict == "failed" else "is " if tally[verdict] == 1 else "are "
        clauses.append(f"{tally[verdict]:,} {verb}{verdict}{named}")
    return [f"Of {count(len(found.levels), 'group')}, {listing(clauses)}."]
