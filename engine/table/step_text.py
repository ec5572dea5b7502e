"""A step in words, for the list of steps."""

from typing import assert_never

import numpy as np

from engine.table import steps
from engine.wording import count, listing, quoted, row_listing


def describe(step: steps.Step) -> str:
    match step:
        case steps.SetCells():
            return f"Set {quoted(step.column)} in {row_listing(np.array(step.rows))}"
        case steps.AddColumn():
            return f"{step.column} = {step.expression}" if step.expression else f"Add {quoted(step.column)}"
        case steps.RemoveColumn():
            return f"Remove {quoted(step.column)}"
        case steps.RenameColumn():
            return f"Rename {quoted(step.column)} to {quoted(step.name)}"
        case steps.SetKind():
            kind = "categories" if step.kind == "category" else f"{step.kind}s"
            return f"Read {quoted(step.column)} as {kind}" + (f", in {step.unit}" if step.unit else "")
        case steps.Relabel():
            changes = listing([f"{quoted(old)} to {quoted(new)}" for old, new in step.labels], 3)
            return f"In {quoted(step.column)}, relabel {changes}"
        case steps.OrderLevels():
            return f"Order {quoted(step.column)}: {listing(step.levels, 6)}"
        case steps.Stack():
            return f"Stack {listing([*map(quoted, step.columns)], 3)} into {quoted(step.value_name)}"
        case steps.Average():
            where = f", where {step.condition}" if step.condition else ""
            return f"Average {quoted(step.column)} for each {listing([*map(quoted, step.by)])}{where}"
        case steps.LeaveOut():
            return f"Leave excluded {row_listing(np.array(step.rows))} out of the next step"
        case steps.MapPlate():
            return f"Map {count(len(step.wells), 'well')} of the plate"
    assert_never(step)
