"""Linear systems with constant coefficients, solved by eigendecomposition."""

import numpy as np

from engine.arrays import Floats

_WORST_CONDITION = 1e3  # of the eigenvectors; the sensitivities lose its square times the rounding
_STIFFEST = 1e7  # the fastest rate times the span, beyond which rounding spoils the slow rates


def solve_linear(cells: Floats, state: Floats, elapsed: Floats) -> Floats | None:
    """Times by parts by states, where the parts are the values and then their sensitivities.

    `cells` are the same parts of [M b], for y' = M y + b. None where two rates are too nearly equal for the
    eigenvectors to be told apart.
    """
    n = state.shape[1]
    if cells[:, :, n].any():  # b multiplies a further state that stays at 1
        cells = np.concatenate([cells, np.zeros((len(cells), 1, n + 1))], axis=1)
        state = np.column_stack([state, np.arange(len(state)) == 0])
    else:
        cells = cells[:, :, :n]
    try:
        rates, vectors = np.linalg.eig(cells[0])
        inverse = np.linalg.inv(vectors)
    except np.linalg.LinAlgError:
        return None
    # Each mode's share in each state's own response to itself, which no change of units alters.
    condition = np.abs(vectors * inverse.T).max()
    modes, exponents = state @ inverse.T, np.multiply.outer(elapsed, rates)
    if not (condition < _WORST_CONDITION and np.abs(exponents[-1]).max() < _STIFFEST):
        return None
    growth = np.exp(exponents)
    solved = growth[:, None, :] * modes
    if len(state) > 1:
        couplings = inverse @ cells[1:] @ vectors * modes[0]
        solved[:, 1:] += np.einsum("pij,tij->tpi", couplings, _divided_differences(rates, elapsed, growth))
    found = (solved.reshape(-1, len(rates)) @ vectors.T).real.reshape(solved.shape)[:, :, :n]
    # Where the modes cancel, as in a state that has hardly begun to fill, too few digits may be left.
    terms = (np.abs(solved[:, 0]) @ np.abs(vectors.T))[:, :n].max(axis=0)
    reached = np.maximum(np.abs(found[:, 0]).max(axis=0), np.abs(state[0, :n]))
    return np.asarray(found) if (terms <= _WORST_CONDITION * reached).all() else None


def _divided_differences(rates: Floats, elapsed: Floats, growth: Floats) -> Floats:
    """(exp(a t) - exp(b t))/(a - b) for each time and pair of rates, without cancellation as a nears b."""
    gaps = np.multiply.outer(elapsed, rates[:, None] - rates)
    falling = gaps.real <= 0
    gaps = np.where(falling, gaps, -gaps)
    larger = np.where(falling, growth[:, None, :], growth[:, :, None])
    return np.asarray(elapsed[:, None, None] * larger * np.where(gaps == 0, 1.0, np.expm1(gaps) / gaps))
