"""Whether a custom density adds up to 1, and over which column.

One that does is a whole likelihood of that column, and can be ranked beside the built-in models.
"""

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Apply, names_in, walk
from engine.models.custom.density import Density
from engine.numerics.scaling import standard_deviation
from engine.numerics.subsample import stratified_rows
from engine.table.table import Table

_ROWS = 4
_MOST_COUNTS = 200_000
_DISTANCES = np.geomspace(1e-9, 1e7, 4000)


def find_response(density: Density, values: Floats, table: Table) -> tuple[str | None, bool | None]:
    """The column and whether it is discrete; None for both if there is none."""
    few = density.take(stratified_rows(density.n, _ROWS))
    for name in reversed([name for name in table.names if name in density.columns]):
        x = density.columns[name]
        if x.min() >= 0 and x.max() < _MOST_COUNTS and np.array_equal(x, np.floor(x)):
            for end in (x.max() + 1, min(50 * x.max() + 1000, 5 * _MOST_COUNTS)):
                if _adds_up(few, values, name, np.arange(end), None, 1e-6):
                    # So does a wide continuous density, over the halves too; but it has no factorial.
                    smooth = _adds_up(few, values, name, np.arange(end) + 0.5, None, 1e-6)
                    return name, not smooth or _has_factorial(density, name)
        if table[name].kind != "category" and _integrates(few, values, name, x):
            return name, False
    return None, None


def _has_factorial(density: Density, name: str) -> bool:
    parts = walk(density.function.node)
    return any(isinstance(p, Apply) and p.operation == "lgamma" and name in names_in(p) for p in parts)


def _integrates(few: Density, values: Floats, name: str, x: Floats) -> bool:
    """Over all numbers or the positive ones, on a grid that is finest at each row's own value and at zero."""
    reach = _DISTANCES * (standard_deviation(x) or 1.0)
    around = few.columns[name][:, None] + np.concatenate([-reach, reach])
    grid = np.sort(np.hstack([around, np.tile(reach, (few.n, 1))]), axis=1)
    grids = [grid, np.maximum(grid, reach[0])] if x.min() >= 0 else [grid]
    return any(_adds_up(few, values, name, each, np.gradient(each, axis=1), 2e-3) for each in grids)


def densities(few: Density, values: Floats, name: str, outcomes: Floats) -> Floats:
    """Rows by outcomes, if a column took these values; zero where the density is undefined."""
    columns = {other: x[:, None] for other, x in few.columns.items()} | {name: np.atleast_2d(outcomes)}
    with np.errstate(over="ignore"):
        return np.nan_to_num(np.exp(few.on(columns).by_row(values)), posinf=0.0)


def _adds_up(
    few: Density, values: Floats, name: str, grid: Floats, widths: Floats | None, tolerance: float
) -> bool:
    masses = densities(few, values, name, grid)
    parts = masses if widths is None else np.where(widths > 0, masses * widths, 0.0)
    return bool((np.abs(parts.sum(axis=1) - 1) < tolerance).all())
