"""The censored location-scale likelihood, against SciPy's distributions and finite differences."""

import numpy as np
import pytest
from scipy import stats

from engine.models.outcomes.location_scale import EXTREME_VALUE, NORMAL, censored_terms

# Seen, left-censored, right-censored, within a range on either side of the location, and not seen at all.
LOWER = np.array([0.3, -np.inf, 1.2, -1.0, 2.0, -np.inf])
UPPER = np.array([0.3, -0.4, np.inf, 0.5, 2.5, np.inf])


@pytest.mark.parametrize(("errors", "peer"), [(NORMAL, stats.norm), (EXTREME_VALUE, stats.gumbel_l)])
def test_each_kind_of_row_has_its_likelihood_and_derivatives(errors, peer):
    def at(point):
        return censored_terms(errors, LOWER, UPPER, *np.outer(point, np.ones(len(LOWER))))

    point, step = np.array([0.7, -0.2]), 1e-5
    found, peer = at(point), peer(point[0], np.exp(point[1]))
    expected = np.where(LOWER == UPPER, peer.pdf(0.3), peer.cdf(UPPER) - peer.cdf(LOWER))
    assert np.exp(found.log_likelihood) == pytest.approx(expected)
    moved = [(at(point + move), at(point - move)) for move in step * np.eye(2)]
    for first, (up, down) in zip(found.first, moved, strict=True):
        assert first == pytest.approx((up.log_likelihood - down.log_likelihood) / (2 * step), abs=1e-7)
    for (j, k), second in found.second.items():
        up, down = moved[j]
        assert second == pytest.approx((up.first[k] - down.first[k]) / (2 * step), abs=1e-7)


def test_far_tails_keep_their_digits():
    lower, upper, zeros = np.array([40.0, -np.inf]), np.array([41.0, -40.0]), np.zeros(2)
    found = censored_terms(NORMAL, lower, upper, zeros, zeros)
    assert found.log_likelihood == pytest.approx(stats.norm.logsf(40))
    assert found.first[0] == pytest.approx([40.025, -40.025], abs=1e-3)
