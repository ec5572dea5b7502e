"""Natural cubic splines, in the basis of R's splines::ns."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.arrays import Floats
from engine.formula.spelling import display
from engine.formula.tree import Apply, Node
from engine.problems import Refusal
from engine.table.expressions import evaluate
from engine.table.table import Table
from engine.wording import count

MAX_DF = 50
MANY_VALUES = 2_000  # so many distinct values determine any spline


@dataclass(frozen=True)
class SplineColumn(Apply):
    """One basis function of `spline(x, df)`, with the knots that the fitted rows gave it."""

    knots: tuple[float, ...]  # the ends of the data too
    index: int

    @property
    def name(self) -> str:
        return f"{display(self)}[{self.index + 1}]"

    @np.errstate(all="ignore")
    def at(self, x: Floats) -> Floats:
        starts, polynomials = _pieces(self.knots)
        position = (x - self.knots[0]) / (self.knots[-1] - self.knots[0])
        piece = np.searchsorted(starts[1:], position, side="right")
        position -= starts[piece]
        values = np.zeros(len(x))
        for coefficients in polynomials[::-1, :, self.index]:
            values *= position
            values += coefficients[piece]
        return values


def base_values(base: Node, table: Table) -> Floats:
    """Of any factor of a monomial."""
    if isinstance(base, SplineColumn):
        return base.at(evaluate(base.arguments[0], table))
    return evaluate(base, table)


def base_name(base: Node) -> str:
    return base.name if isinstance(base, SplineColumn) else display(base)


def spline_columns(spline: Apply, df: int, table: Table) -> list[SplineColumn]:
    """The knots are quantiles of the rows; or of the distinct values, where ties would cost a column."""
    x = np.sort(evaluate(spline.arguments[0], table))
    distinct = x[np.append(True, x[1:] > x[:-1])]
    if len(distinct) <= df:
        raise Refusal(
            f"{display(spline)} needs {df + 1} different values of {display(spline.arguments[0])}, and the "
            f"rows used have {count(len(distinct), 'value')}. Use fewer degrees of freedom, or a category."
        )

    def columns(values: Floats) -> list[SplineColumn]:
        knots = tuple(np.quantile(values, np.linspace(0, 1, df + 1)).tolist())
        return [SplineColumn(spline.operation, spline.arguments, knots, index) for index in range(df)]

    usual = columns(x)
    return usual if _are_independent(usual, distinct) else columns(distinct)


def _are_independent(columns: list[SplineColumn], distinct: Floats) -> bool:
    repeats = np.unique(columns[0].knots, return_counts=True)[1]
    if repeats[0] > 1 or repeats[-1] > 1 or repeats.max() > 3:  # at four knots in one place the curve jumps
        return False
    if len(distinct) > MANY_VALUES:
        return True
    return bool(np.linalg.matrix_rank([each.at(distinct) for each in columns], rtol=1e-9) == len(columns))


@lru_cache(maxsize=64)
def _pieces(knots: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Where each piece starts, if the data run from 0 to 1; and coefficients by power, piece and column.

    The first and last pieces are the straight lines beyond the data.
    """
    places = (np.array(knots) - knots[0]) / (knots[-1] - knots[0])
    breaks = np.unique(places)
    cubics = _b_splines(np.pad(places, 3, mode="edge"), breaks[:-1])[..., 1:]  # the intercept has the first
    h = breaks[-1] - breaks[-2]
    at_end = np.array([[1, h, h * h, h**3], [0, 1, 2 * h, 3 * h * h], [0, 0, 1, 3 * h]]) @ cubics[:, -1]
    at_end[2, :-3] = 0  # exactly, since the sign of a rounding error would turn the basis
    lines = np.zeros((2, 4, 1, cubics.shape[2]))
    lines[:, :2, 0] = cubics[:2, 0], at_end[:2]
    natural = np.linalg.qr(np.column_stack([cubics[2, 0], at_end[2]]), mode="complete")[0][:, 2:]
    return np.append(0.0, breaks), np.concatenate([lines[0], cubics, lines[1]], axis=1) @ natural


def _b_splines(knots: Floats, starts: Floats) -> Floats:
    """Cox and de Boor's recursion, on polynomials in the distance from the start of each piece."""
    offsets = starts[:, None] - knots
    splines = np.zeros((4, len(starts), len(knots) - 1))
    splines[0] = (offsets[:, :-1] >= 0) & (offsets[:, 1:] < 0)
    for degree in (1, 2, 3):
        spans = knots[degree:] - knots[:-degree]
        rising = (splines * offsets[:, :-degree] + np.roll(splines, 1, axis=0)) / np.where(spans, spans, 1)
        splines = rising[..., :-1] + (splines - rising)[..., 1:]
    return splines
