"""From a file to a printed summary in a new process, beside a statsmodels script and, if installed, R."""

import json
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.regression import MILLION, formula, logistic, ordinary
from tests.benchmarks.timing import Result, best_time, python

FITWRIGHT = "import main; main.main()"
STATSMODELS = """
import sys, pandas as pd, statsmodels.formula.api as smf
path, text, family = sys.argv[1:]
fit = smf.logit(text, pd.read_csv(path)).fit(disp=0) if family else smf.ols(text, pd.read_csv(path)).fit()
print(fit.summary(), fit.params["x0"])
"""
R = """
a <- commandArgs(TRUE); d <- read.csv(a[1], colClasses = "numeric"); f <- as.formula(a[2])
fit <- if (a[3] == "") lm(f, d) else glm(f, binomial, d)
summary(fit); cat(coef(fit)["x0"])
"""


def with_r(*arguments):
    return subprocess.run(["Rscript", "-e", R, *arguments], check=True, capture_output=True, text=True).stdout


def run():
    peers = {
        "statsmodels": partial(python, STATSMODELS),
        **({"R": with_r} if shutil.which("Rscript") else {}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, make, family in (("OLS", ordinary, ""), ("Logistic", logistic, "binomial")):
            for n, repeats in ((1000, 5), (MILLION, 1)):
                (frame := make(n)).round(6).to_csv(path, index=False)
                options = ["--json", "--intervals", "wald", *(["--family", family] if family else [])]
                seconds, text = best_time(
                    partial(python, FITWRIGHT, "fit", path, formula(frame), *options), 3
                )
                slope = json.loads(text)["parameters"][1]["estimate"]
                for peer_name, peer_fit in peers.items():
                    peer, printed = best_time(partial(peer_fit, path, formula(frame), family), repeats)
                    assert abs(float(printed.split()[-1]) / slope - 1) < 1e-5
                    yield Result(f"Command line: {name}, {n:,} x 20 from CSV", seconds, peer_name, peer)
