"""How much memory a value keeps alive, for the limits on undo and on kept fits."""

import sys
from types import FunctionType, ModuleType

import numpy as np

_SCALARS = (str, int, float)


def bytes_beyond(value: object, shared: object) -> int:
    """About how many bytes of arrays and text `value` holds that `shared` does not."""
    seen: dict[int, object] = {}
    _visit(shared, seen)
    return _visit(value, seen)


def _visit(root: object, seen: dict[int, object]) -> int:
    total, pending = 0, [root]
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen[id(value)] = value  # kept, so that its id is not used again
        if isinstance(value, np.ndarray):
            if isinstance(value.base, np.ndarray):
                pending.append(value.base)
            else:
                total += value.nbytes
        elif isinstance(value, tuple | list):
            if len(value) > 100 and isinstance(value[0], _SCALARS):  # such as a million labels
                total += sys.getsizeof(value) + len(value) * sys.getsizeof(value[0])
            else:
                pending.extend(value)
        elif isinstance(value, dict):
            pending.extend(value.values())
        elif isinstance(value, str):
            total += len(value)
        else:
            pending.extend(getattr(value, "__dict__", {}).values())
    return total
