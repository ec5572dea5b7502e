"""What became of the imported columns, and so what an export may still say about them."""

from engine.table.dataset import Dataset
from engine.table.source import Note
from engine.table.steps import Average, LeaveOut, Relabel, RemoveColumn, RenameColumn, SetCells, Stack
from engine.wording import listing, quoted


def former_names(data: Dataset) -> set[str]:
    """The names of the columns that the table once had."""
    names = set(data.imported.names)
    for step in data.steps:
        if not isinstance(step, LeaveOut):
            names.update(step.columns if isinstance(step, Stack) else [step.column])
    return names.difference(data.table.names)


def redacted_notes(data: Dataset) -> tuple[Note, ...]:
    """The notes as they may be exported: quoting no skipped line, and nothing removed or overwritten."""
    names, altered = _descendants(data)
    notes = []
    for note in data.notes:
        columns = tuple(dict.fromkeys(names[name] for name in note.columns if name in names))
        if not note.columns:
            text = note.redacted or note.text
        elif all(name in names and name not in altered for name in note.columns):
            text = note.text
        else:
            text = note.redacted.replace("{}", listing([*map(quoted, columns)], 4)) if columns else ""
        if text:
            notes.append(Note(text, note.serious, columns=columns, redacted=note.redacted, code=note.code))
    return tuple(dict.fromkeys(notes))


def _descendants(data: Dataset) -> tuple[dict[str, str], set[str]]:
    """The present name of each imported column that remains, and those whose name or cells have changed."""
    origins = {name: [name] for name in data.imported.names}  # by present name
    altered: set[str] = set()
    for step in data.steps:
        match step:
            case RemoveColumn():
                origins.pop(step.column, None)
            case SetCells() | Relabel():
                altered.update(origins.get(step.column, ()))
            case RenameColumn():
                origins[step.name] = origins.pop(step.column, [])
                altered.update(origins[step.name])
            case Average():
                altered.update(data.imported.names)
            case Stack():
                origins[step.value_name] = [old for name in step.columns for old in origins.pop(name, ())]
                altered.update(origins[step.value_name])
    return {old: name for name, olds in origins.items() if name in data.table for old in olds}, altered
