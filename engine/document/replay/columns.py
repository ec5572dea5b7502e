"""Which columns of other data stand for those of the earlier data, and what must be asked about them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from difflib import SequenceMatcher

from engine.document.document import Worksheet
from engine.formula.rewriting import name_tokens
from engine.models.spec import reads_any
from engine.problems import Refusal
from engine.table.replicates import groups_and_replicates, has_groups, replicated_groups
from engine.table.steps import OrderLevels, Relabel, RemoveColumn, RenameColumn, SetKind, Stack, Step
from engine.table.table import Table, is_default_name
from engine.wording import listing, quoted

OneColumnStep = SetKind | Relabel | OrderLevels | RemoveColumn | RenameColumn  # they read and change no other
LEAST_LIKENESS = 0.6  # of two names, by Ratcliff and Obershelp's ratio


@dataclass(frozen=True)
class Answers:
    """What the user said. In a folder, each applies to the files that raise its question."""

    columns: tuple[tuple[str, str], ...] = ()  # (earlier name, new name)
    stacked: Mapping[str, bool] = field(default_factory=dict)  # by the names of new columns

    def __or__(self, other: "Answers") -> "Answers":
        return Answers((*self.columns, *other.columns), {**self.stacked, **other.stacked})


@dataclass(frozen=True)
class MissingColumn:
    name: str
    choices: tuple[str, ...]
    likely: str | None


class Mismatch(Refusal):
    """The data could be used, if the user said what some of their columns are."""

    def __init__(self, message: str, missing: Sequence[MissingColumn] = (), extra: Sequence[str] = ()):
        super().__init__(message)
        self.missing = tuple(missing)
        self.extra = tuple(extra)  # new columns, which may or may not belong in a stack


def mentioned(step: Step) -> set[str]:
    """The names in any field of a step, or in its expressions: the columns it may read, among others."""

    def texts(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, tuple):
            yield from (text for part in value for text in texts(part))

    if isinstance(step, OneColumnStep):
        return {step.column}
    found = set(texts(astuple(step)))
    return found | {token.text for text in found for token in name_tokens(text)}


def needed_columns(sheet: Worksheet, steps: Sequence[Step]) -> list[str]:
    """The imported columns that the models, the filter and these steps cannot do without."""
    table = sheet.table
    needed = {token.text for token in name_tokens(sheet.row_filter)}
    for model in (each.model for each in sheet.analyses):
        needed.update(name for name in table.names if reads_any(model, table, [name]))
    for step in reversed(steps):
        match step:
            case RenameColumn() if step.name in needed:
                needed = needed - {step.name} | {step.column}
            case Stack():
                needed -= {
                    step.value_name,
                    step.group_name,
                    step.replicate_name,
                    step.subject_name,
                    *step.columns,
                }
            case _ if not isinstance(step, OneColumnStep):
                needed |= mentioned(step)
    return [name for name in sheet.data.imported.names if name in needed]


def matched_columns(old: Table, new: Table, needed: Collection[str], answers: Answers) -> dict[str, str]:
    """The new name of each earlier column that has another. Only the user can match unlike names."""
    names = {was: now for was, now in answers.columns if was in old and was not in new and now in new}
    if len(set(names.values())) < len(names) or any(now in needed for now in names.values()):
        raise Refusal("One column of the new data cannot stand for two of the earlier data.")
    lacking = [name for name in needed if name not in new and name not in names]
    if not lacking:
        return names
    free = [name for name in new.names if name not in needed and name not in names.values()]
    message = f"There is no column {listing([*map(quoted, lacking)], 12)} in the new data."
    if len(free) < len(lacking):
        raise Refusal(f"{message} They have {listing([*map(quoted, new.names)], 12)}.")
    likely = _likely_matches(old, new, lacking, [name for name in free if name not in old])
    raise Mismatch(message, [MissingColumn(name, tuple(free), likely.get(name)) for name in lacking])


def _likely_matches(old: Table, new: Table, lacking: list[str], unknown: list[str]) -> dict[str, str]:
    """Greedily, by likeness of name, and then by having the same place and kind."""

    def likeness(pair: tuple[str, str]) -> float:
        was, now = pair
        one, other = (re.sub(r"[\W_]+", "", name.casefold()) for name in pair)
        ratio = 0 if any(map(is_default_name, pair)) else SequenceMatcher(None, one, other).ratio()
        in_place = old.names.index(was) == new.names.index(now) or len(unknown) == 1
        return max(ratio, LEAST_LIKENESS * (in_place and old[was].kind == new[now].kind))

    likely: dict[str, str] = {}
    for was, now in sorted(((was, now) for was in lacking for now in unknown), key=likeness, reverse=True):
        if was not in likely and now not in likely.values() and likeness((was, now)) >= LEAST_LIKENESS:
            likely[was] = now
    return likely


def under_other_headings(old: Table, new: Table) -> set[str]:
    """A column with no name goes by its place, but belongs to the heading before it, which may be another."""

    def headings(table: Table) -> dict[str, str]:
        found, heading = {}, ""
        for name in table.names:
            found[name] = heading = heading if is_default_name(name) else name
        return found

    before = headings(old)
    return {name for name, heading in headings(new).items() if before.get(name, heading) != heading}


def restacked(step: Stack, old: Table, new: Table, answers: Answers) -> Stack:
    """The step for the new table's groups. `old` is the table that it was first made on."""
    kind = old[step.columns[0]].kind
    known = {*old.names} - (under_other_headings(old, new) - {*step.columns})
    unknown = [each.name for each in new.columns if each.name not in known and each.kind == kind]
    stacked = dict.fromkeys(_surely_stacked(step, old, new, unknown), True) | dict(answers.stacked)
    if extra := [name for name in unknown if name not in stacked]:
        names = listing([*map(quoted, extra)], 12)
        raise Mismatch(f"It is not clear whether to stack {names} with the other columns.", extra=extra)
    columns = tuple(name for name in new.names if stacked.get(name, name in step.columns))
    if has_groups(step):
        fresh = replace(step, columns=columns, grouped=True)
        if not has_groups(fresh) and any(
            name in columns for group in replicated_groups(new) for name in group
        ):
            raise Refusal("Only some of the columns to stack have replicates, so their groups are not clear.")
        return fresh
    # Else columns that happen to look like replicates would be split, which the models do not expect.
    return replace(
        step, columns=columns, replicate_name="" if groups_and_replicates(columns) else step.replicate_name
    )


def _surely_stacked(step: Stack, old: Table, new: Table, unknown: list[str]) -> list[str]:
    """New replicates, where replicates were stacked; else new columns that take the place of stacked ones."""
    groups = replicated_groups(new)
    if has_groups(step) and groups:
        return [name for group in groups for name in group if name in unknown]
    if any({*group} >= {*step.columns} for group in groups):
        return [name for group in groups if step.columns[0] in group for name in group if name in unknown]
    gone = [name for name in old.names if name not in new and old[name].kind == old[step.columns[0]].kind]
    replaced = len(gone) == len(step.columns) or len(gone) >= len(unknown)
    return unknown if replaced and {*gone} <= {*step.columns} else []
