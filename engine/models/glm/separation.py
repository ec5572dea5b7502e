"""Separation: a direction in which the likelihood rises for ever, so that some estimates are infinite."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.design.basis import condition
from engine.models.design.design import Design
from engine.models.glm.deviance import Deviance
from engine.models.glm.events import firth_remedies
from engine.numerics.dense import product
from engine.numerics.scaling import row_norms
from engine.problems import Notice, Remedy
from engine.wording import count, listing, quoted


@dataclass(frozen=True, eq=False)
class Separation:
    rows: Integers  # the places in the sample that are predicted with certainty
    divergent: dict[int, float]  # by parameter, the sign of its infinite estimate; 0 if it can take any value

    @property
    def unbounded(self) -> tuple[int, ...]:
        return tuple(index for index, sign in self.divergent.items() if not sign)


def find_separation(design: Design, objective: Deviance, step: Floats) -> Separation | None:
    """Test Newton's step, which settles on such a direction if there is one, against the data.

    It must move rows only towards an outcome at the end of the range, and leave the others where they are.
    """
    basis, y, domain = objective.basis, objective.response, objective.family.domain
    direction = basis.in_matrix(step)
    matrix = basis.matrix
    moves = matrix.times(direction)
    largest = np.abs(moves).max()
    moving = np.abs(moves) > 1e-4 * min(largest, 1.0)
    if largest < 1e-3 or (y[moving] != np.where(moves[moving] > 0, domain.upper, domain.lower)).any():
        return None
    # The estimates that run off are those which the other rows do not determine.
    others = (~moving).astype(float)
    flat = condition(matrix, design.centring.coarseness, others, others, design.aliased).aliased
    if not flat:
        return None
    to_raw = design.centring.to_raw
    sizes = row_norms(design.raw(design.conditioned.root))
    sizes[list(design.aliased)] = np.inf
    shares = np.abs(product(to_raw, np.array(list(flat.values())).T)) / sizes[:, None]
    undetermined = (shares > 1e-7 * shares.max(axis=0)).any(axis=1)
    flight = to_raw @ direction / sizes
    signs = np.sign(flight) * (np.abs(flight) > 1e-4 * np.abs(flight).max())
    return Separation(np.flatnonzero(moving), {int(i): float(signs[i]) for i in np.flatnonzero(undetermined)})


def separation_notice(design: Design, separation: Separation) -> Notice:
    names = listing([quoted(design.layout.names[index]) for index in separation.divergent])
    rows = np.unique(design.sample.rows[separation.rows])
    message = (
        f"The predictors tell the outcome of {count(len(rows), 'row')} with certainty "
        f"(separation), so there is no finite estimate, standard error or p-value for {names}. "
        "Likelihood ratio tests still apply. Merge rare levels, or remove the term."
    )
    return Notice("separation", message, (*firth_remedies(design), Remedy("Show", show_rows=rows)))
