"""Tell another block or range of a file from another reading of the same rows."""

import numpy as np

from engine.table.source import Source


def reads_other_cells(old: Source | None, new: Source | None) -> bool:
    """Whether the rows of `new` are other rows, however alike their names, places or values."""
    if old is None or new is None:
        return False
    same_file = (old.path, old.stamp) == (new.path, new.stamp)
    if same_file and not np.isin(old.file_rows, new.file_rows).any():
        return True
    before, after = (
        (each.block, each.cells, each.transpose, each.stack_blocks) for each in (old.options, new.options)
    )
    if before == after:  # but a row of names chooses its block too
        return not same_file and old.options.header_row != new.options.header_row
    transposed = old.options.transpose or new.options.transpose
    if transposed or not same_file or old.first_columns != new.first_columns:
        return True
    return not (np.array_equal(old.file_rows, new.file_rows) or (has_own_rows(old) and has_own_rows(new)))


def has_own_rows(source: Source) -> bool:
    """Whether the file's rows tell the table's apart, as they do not the wells of a plate."""
    return bool(np.all(np.diff(source.file_rows) > 0))
