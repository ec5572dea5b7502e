"""A custom log-density: which of its names are parameters, and its sum and derivatives over the rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_expression
from engine.formula.tokens import tokenize
from engine.formula.tree import Apply, Name, Node, Number, apply, names_in, walk
from engine.models.curves.equation import MAX_PARAMETERS, MAX_PARTS, Equation, ExpressionFunction
from engine.numerics.blocks import sum_blocks
from engine.numerics.maximize import EXACT, Bounds, Derivatives, maximize
from engine.numerics.result import OptimizeResult
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import listing, quoted

_WIDTH = 32  # arrays that an evaluation keeps
_STEP = 2e-5  # of a difference, in standard errors of one row


def read_density(text: str, table: Table) -> Equation:
    """Parse a log-density and sort its names. It reads no rows, so the window may call it as one types."""
    tokens = tokenize(text)
    for token in tokens:
        if token.kind == "sign" and token.text in ("=", "~"):
            message = "Type only the log-density of one row, with no left side. To compare, write ==."
            raise Refusal(message, span=token.span)
        if token.kind == "column" and token.text not in table:
            raise Refusal(f"There is no column {quoted(token.text)}.", span=token.span)
    node = parse_expression(text)
    columns = tuple(name for name in names_in(node) if name in table)
    parameters = tuple(name for name in names_in(node) if name not in table and name not in CONSTANTS)
    if not columns:
        known = listing([quoted(name) for name in table.names], 12)
        raise Refusal(f"The log-density uses no column of the table. It can use {known}.")
    if not parameters:
        raise Refusal("The log-density has no parameter to fit: every name in it is a column.")
    if len(parameters) > MAX_PARAMETERS or sum(1 for _ in walk(node)) > MAX_PARTS:
        raise Refusal(f"A log-density is limited to {MAX_PARAMETERS} parameters and {MAX_PARTS:,} parts.")
    # The response is settled after the fit; until then it is the last column, as is the custom.
    return Equation(Name(max(columns, key=table.names.index)), node, parameters, columns)


def within_domain(node: Node) -> Node:
    """lgamma exists for negative numbers too, where a density has false maxima. This shuts them out."""
    if not isinstance(node, Apply):
        return node
    node = Apply(node.operation, tuple(map(within_domain, node.arguments)))
    if node.operation != "lgamma":
        return node
    return apply("+", node, apply("*", Number(0.0), apply("log", node.arguments[0])))


@dataclass(frozen=True, eq=False)
class Density:
    function: ExpressionFunction
    columns: Mapping[str, Floats]
    bounds: Bounds

    @property
    def n(self) -> int:
        return len(next(iter(self.columns.values())))

    def on(self, columns: Mapping[str, Floats]) -> Density:
        return Density(self.function, columns, self.bounds)

    def take(self, rows: Integers | slice) -> Density:
        return self.on({name: values[rows] for name, values in self.columns.items()})

    def holding(self, held: Mapping[int, float]) -> Density:
        return replace(self, bounds=self.bounds.holding(held))

    def by_row(self, values: Any) -> Floats:
        """Each row's log-density. Values that are columns of candidates give a line for each candidate."""
        return self.function.value(self._inputs(values))

    def scores(self, values: Floats) -> Floats:
        """Each row's gradient: parameters by rows."""
        scores = np.empty((len(values), self.n))
        self.function.value_and_jacobian(self._inputs(values), scores)
        return scores

    def log_likelihood(self, values: Floats) -> float:
        return float(self._sum(lambda part: np.array([part.by_row(values).sum()]))[0])

    def score_products(self, values: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the sum of the rows' squared gradients."""

        def products(part: Density) -> Floats:
            scores = part.scores(values)
            return np.vstack([scores @ scores.T, scores.sum(axis=1)])

        sums = self._sum(products)
        return sums[-1], sums[:-1]

    def maximize(
        self, start: Floats, tolerance: float = EXACT, max_steps: int = 200
    ) -> OptimizeResult[Floats]:
        def objective(values: Floats) -> tuple[float, Callable[[], Derivatives]]:
            return self.log_likelihood(values), lambda: self._derivatives(values)

        result = maximize(objective, start, self.bounds, tolerance, max_steps)
        return self._nelder_mead(result, tolerance) if self.function.nonsmooth else result

    def _inputs(self, values: Any) -> dict[str, Any]:
        return {**self.columns, **dict(zip(self.function.parameters, values, strict=True))}

    def _sum(self, work: Callable[[Density], Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return sum_blocks(lambda rows: work(self.take(rows)), self.n, _WIDTH)

    def _axes(self, values: Floats, products: Floats) -> tuple[Floats, Floats]:
        """Directions, about a standard error long, in which the free parameters are uncorrelated.

        They are the columns of the first matrix, and the second is its inverse.
        """
        free = np.flatnonzero(self.bounds.lower < self.bounds.upper)
        sizes = np.sqrt(products.diagonal()[free])
        sizes = np.where(sizes > 0, sizes, 1 / (np.abs(values[free]) + (values[free] == 0)))
        shares, turns = np.linalg.eigh(np.nan_to_num(products[free][:, free] / sizes / sizes[:, None]))
        roots = np.sqrt(np.maximum(shares, 1e-6))
        axes, inverse = np.zeros((len(values), len(free))), np.zeros((len(free), len(values)))
        axes[free], inverse[:, free] = turns / roots / sizes[:, None], (turns * roots).T * sizes
        return axes, inverse

    def _derivatives(self, values: Floats) -> Derivatives:
        """The Hessian is by differences of the exact gradient; with kinks, by the scores' products (BHHH)."""
        gradient, products = self.score_products(values)
        if self.function.nonsmooth or not np.isfinite(products).all():
            return gradient, -products
        axes, inverse = self._axes(values, products)
        columns = np.zeros_like(axes)
        for index, axis in enumerate(axes.T):
            columns[:, index] = self._hessian_times(values, axis)
        hessian = columns @ inverse
        return gradient, (hessian + hessian.T) / 2 if np.isfinite(hessian).all() else -products

    def _hessian_times(self, values: Floats, axis: Floats) -> Floats:
        def gradient_at(there: Floats) -> Floats:
            return self._sum(lambda part: part.scores(there).sum(axis=1))

        step = _STEP * np.sqrt(self.n)
        for _ in range(6):
            product = (gradient_at(values + step * axis) - gradient_at(values - step * axis)) / (2 * step)
            # Where the scores all but vanish, the axis is far longer than a standard error.
            length = np.sqrt(abs(product @ axis)) * step / np.sqrt(self.n)
            if length < 100 * _STEP:
                break
            step *= max(_STEP / length, 1e-4) if np.isfinite(length) else 1e-3
        return product

    def _nelder_mead(self, result: OptimizeResult[Floats], tolerance: float) -> OptimizeResult[Floats]:
        """Newton's method stalls at a kink; Nelder and Mead's needs no gradient, and is restarted."""
        from scipy.optimize import minimize  # slow to import, and seldom needed

        point, log_likelihood, steps = result.values, result.log_likelihood, result.steps
        if not np.isfinite(log_likelihood) or not (self.bounds.lower < self.bounds.upper).any():
            return result
        axes = self._axes(point, self.score_products(point)[1])[0]
        size, close = axes.shape[1], max(tolerance, 1e-10)

        def loss(step: Floats, origin: Floats) -> float:
            there = self.log_likelihood(self.bounds.clip(origin + axes @ step))
            return -there if np.isfinite(there) else np.inf

        for _ in range(8):
            simplex = 0.3 * np.vstack([np.zeros(size), np.eye(size)])
            options = {"initial_simplex": simplex, "xatol": np.inf, "fatol": close, "maxfev": 500 * size}
            with np.errstate(all="ignore"):
                found = minimize(loss, simplex[0], (point,), "Nelder-Mead", options=options)
            gain, point, log_likelihood = (
                -found.fun - log_likelihood,
                self.bounds.clip(point + axes @ found.x),
                -found.fun,
            )
            steps += found.nit
            if gain < 100 * close:
                break
        converged = gain < max(100 * close, 1e-4)
        return OptimizeResult(
            point, log_likelihood, converged, steps, -self.score_products(point)[1], "Nelder-Mead"
        )
