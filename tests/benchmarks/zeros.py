"""Zero-inflated models with standard errors, beside R's pscl and glmmTMB where those are installed."""

import numpy as np
import pandas as pd
from scipy.special import expit

import engine
from engine.models.fitting import fit_model
from tests.benchmarks.timing import Result, best_time, r_time
from tests.engine.helpers import table

ROWS, FORMULA, ZEROS = 50_000, "y ~ x1 + x2 + x3 + x4 + x5", "x1 + x2"
PEERS = {
    "poisson": {
        "pscl": f"zeroinfl({FORMULA} | {ZEROS}, rows)",
        "glmmTMB": f"glmmTMB({FORMULA}, rows, poisson, ~ {ZEROS})",
    },
    "negative-binomial": {
        "pscl": f"zeroinfl({FORMULA} | {ZEROS}, rows, dist = 'negbin')",
        "glmmTMB": f"glmmTMB({FORMULA}, rows, nbinom2, ~ {ZEROS})",
    },
}


def counts(family, n=ROWS):
    random = np.random.default_rng(0)
    x = random.normal(size=(5, n))
    means = np.exp(1 + np.array([0.4, -0.3, 0.2, 0.1, 0]) @ x)
    y = random.poisson(means if family == "poisson" else random.gamma(2, means / 2))
    y *= random.random(n) > expit(-1 + 0.7 * x[0])
    return pd.DataFrame({"y": y, **{f"x{j}": each for j, each in enumerate(x, 1)}})


def _own_time(frame, family):
    data, model = table(frame), engine.parse_model(FORMULA, family=f"zero-inflated-{family}", zeros=ZEROS)
    return best_time(lambda: fit_model(data, model).estimates.errors, 3)[0]


def run():
    for family, peers in PEERS.items():
        ours = _own_time(frame := counts(family), family)
        for package, call in peers.items():
            peer = r_time(frame, f"library({package})", f"summary({call})")
            yield Result(f"Zero-inflated {family}, {ROWS:,} rows", ours, package, peer, peer and 4)
