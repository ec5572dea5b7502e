"""Correct digits on NIST's certified problems, beside R: `python -m tests.benchmarks.accuracy FOLDER`.

The folder has nist-linear and nist-curves, each with CSV files and a cases.json that lists the arguments of
`fitwright` and the certified parameters.
"""

import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np

import engine

CERTIFIED_DIGITS = {"nist-linear": 15, "nist-curves": 11}
R = """
a <- commandArgs(TRUE); d <- read.csv(a[1]); f <- as.formula(a[2])
fit <- if (a[3] == "") lm(f, d) else nls(f, d, eval(parse(text = paste0("list(", a[3], ")"))))
cat(sprintf("%.17g", coef(fit)))
"""


def digits(found, certified, most):
    """Of the worst estimate; 0 if there is no fit."""
    if len(found) != len(certified) or np.isnan(found).any():
        return 0.0
    return float(np.clip(-np.log10(np.abs(found / certified - 1).max() + 1e-300), 0, most))


def with_r(path, formula, start):
    formula = re.sub(r"poly\((.*?)\)", r"poly(\1, raw = TRUE)", formula.replace("=", "~"))
    printed = subprocess.run(
        ["Rscript", "-e", R, path, formula, start], capture_output=True, text=True
    ).stdout
    return np.array(printed.replace("NA", "nan").split(), float)


def scores(folder):
    for case in json.loads((folder / "cases.json").read_text("utf-8")):
        _, name, formula, *options = case["args"]
        start = options[1] if options else ""
        model = engine.parse_model(formula, intervals="wald", **({"start": start} if start else {}))
        ours = engine.fit(engine.read_table(folder / name), model).parameters()
        certified = np.array([parameter["estimate"] for parameter in case["expect"]["parameters"]])
        # R gives a curve's estimates in the order of their starts.
        starts = dict(pair.split("=") for pair in start.split(",") if pair)
        theirs = with_r(folder / name, formula, ",".join(f"{n}={starts[n]}" for n in ours.name if starts))
        most = CERTIFIED_DIGITS[folder.name]
        yield case["id"], digits(ours.estimate.to_numpy(), certified, most), digits(theirs, certified, most)


def main(reference):
    print("| Problem | Fitwright | R |\n| --- | --- | --- |")
    for name, ours, theirs in scores(reference / "nist-linear"):
        print(f"| {name} | {ours:.1f} | {theirs:.1f} |")
    _, *both = zip(*scores(reference / "nist-curves"), strict=True)
    for label, summary in (
        ("median", statistics.median),
        ("worst", min),
        ("runs with no fit", lambda d: d.count(0)),
    ):
        print(f"| {len(both[0])} curve runs: {label} | {summary(both[0]):.3g} | {summary(both[1]):.3g} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
