"""Linear mixed models with their standard errors, beside lme4 where R has it."""

import shutil
import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import engine
from tests.benchmarks.timing import Result, best_time
from tests.engine.helpers import table

LME4 = """
if (!requireNamespace("lme4", quietly = TRUE)) quit()
given <- commandArgs(TRUE); rows <- read.csv(given[1])
cat(system.time(vcov(lme4::lmer(as.formula(given[2]), rows)))[["elapsed"]])
"""


def slopes(random, n=500_000, n_groups=10_000):
    g, x = random.integers(n_groups, size=n), random.uniform(0, 10, n)
    effects = random.multivariate_normal([3, 0.5], [[1, 0.1], [0.1, 0.09]], n_groups)[g]
    return pd.DataFrame({"y": random.normal(effects[:, 0] + effects[:, 1] * x), "x": x, "g": g})


def ratings(random, n=73_421, n_students=2_972, n_lecturers=1_128, n_departments=14):
    """Like InstEval: students rate unequally popular lecturers, most of them in their own department."""
    department, popularity = np.arange(n_lecturers) % n_departments, random.lognormal(0, 0.9, n_lecturers)
    s = random.choice(n_students, n, p=random.dirichlet(np.full(n_students, 3)))
    d = random.choice(n_lecturers, n, p=popularity / popularity.sum())
    own = (d - department[d] + s % n_departments) % n_lecturers
    d = np.where(random.random(n) < 0.7, own, d)
    rows = pd.DataFrame({"s": s, "d": d, "dept": department[d], "service": random.integers(2, size=n)})
    sds = {"s": 0.33, "d": 0.52, "dept": 0.08}
    effects = sum(random.normal(0, sd, n_students)[rows[name]] for name, sd in sds.items())
    return rows.assign(y=random.normal(3.2 - 0.1 * rows.service + effects, 1.18))


def classes(random, n=300_000):
    pupil = random.integers(60_000, size=n)
    effects = random.normal(size=60_000)[pupil] + random.normal(size=20_000)[pupil // 3]
    return pd.DataFrame({"y": random.normal(effects), "a": pupil // 3, "b": pupil % 3})


def _lme4(frame, formula):
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "rows.csv"), index=False)
        command = ["Rscript", "-e", LME4, path, formula]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(printed) if printed else None


def _measure(job, frame, formula, target=None):
    data, model = table(frame), engine.parse_model(formula)
    ours = best_time(lambda: engine.fit(data, model).estimates, 3)[0]
    peer = _lme4(frame, formula) if target else None
    yield Result(job, ours, "lme4", peer, peer and target)
    tracemalloc.start()
    engine.fit(data, model).parameters()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Result("Its memory, over the table's", peak / (8 * frame.size), target=target and 4, unit="x")


def run():
    random = np.random.default_rng(0)
    yield from _measure("500,000 rows, 10,000 groups, a slope", slopes(random), "y ~ x + (1 + x | g)", 20)
    crossed = "y ~ service + (1 | s) + (1 | d) + (1 | dept)"
    yield from _measure("73,421 rows, crossed: 2,972 by 1,128 by 14", ratings(random), crossed, 3)
    yield from _measure("300,000 rows, 60,000 groups nested in 20,000", classes(random), "y ~ 1 + (1 | a/b)")
