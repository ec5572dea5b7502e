"""Curves whose linearization is poor, and weighted standard curves, for the coverage benchmark."""

import numpy as np

FOUR_PL = "y = bottom + (top - bottom)/(1 + (x/ic50)^hill)"


def curve_scenarios(curve):
    def doses(ic50, hill, levels):
        return curve(
            FOUR_PL,
            {"bottom": 5, "top": 100, "ic50": ic50, "hill": hill},
            (7, 18, 48),
            lambda x: 5 + 95 / (1 + (x / ic50) ** hill),
            lambda random, mean: random.normal(mean, 4),
            lambda n: np.resize(levels, n),
        )

    def decay(k):
        return curve(
            "y = c + a*exp(-k*x)",
            {"c": 2, "a": 8, "k": k},
            (6, 12, 50),
            lambda x: 2 + 8 * np.exp(-k * x),
            lambda random, mean: random.normal(mean, 0.3),
        )

    return {
        "Curve 4PL, ordinary": doses(0.5, 1.2, np.geomspace(0.01, 30, 6)),
        "Curve 4PL, steep": doses(0.65, 4, np.geomspace(0.002, 200, 6)),
        "Curve decay to a plateau": decay(4),
        "Curve decay, plateau not reached": decay(1),
        "Curve standards weighted 1/x^2": curve(
            "y = a + b*x",
            {"a": 1, "b": 20},
            (5, 12),
            lambda x: 1 + 20 * x,
            lambda random, mean: random.normal(mean, 0.05 * (mean - 1)),
            lambda n: np.geomspace(0.01, 1, n),
            weights="w",
        ),
    }
