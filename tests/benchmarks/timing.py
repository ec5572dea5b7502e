"""What every benchmark reports, and how it is timed."""

import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Result:
    """With a peer, `target` is the least ratio peer/ours; without one, the most that `ours` may be."""

    job: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    unit: str = "s"


def python(program, *arguments):
    """What a program prints in a process of its own."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def best_time(work, repeats=5):
    """The shortest of several runs, in seconds, with what the last one returned."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def r_time(frame, setup, call):
    """The seconds that R takes for a call on the frame, which it knows as `rows`; None without R."""
    if not shutil.which("Rscript"):
        return None
    program = f'rows <- read.csv(commandArgs(TRUE)); {setup}; cat(system.time({call})[["elapsed"]])'
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "rows.csv"), index=False)
        done = subprocess.run(["Rscript", "-e", program, path], capture_output=True, text=True)
    return None if done.returncode else float(done.stdout)


def r_lines(program, columns):
    """The numbers on each line that R prints. It knows the columns as the data frame `rows`."""
    values, names = np.array(list(columns.values()), float), ", ".join(f'"{name}"' for name in columns)
    reading = (
        f'values <- readBin(commandArgs(TRUE), "double", {values.size})\n'
        f"rows <- as.data.frame(matrix(values, ncol = {len(values)}))\n"
        f"names(rows) <- c({names})\n"
    )
    with tempfile.TemporaryDirectory() as folder:
        values.tofile(path := Path(folder, "rows"))
        command = ["Rscript", "-", path]
        done = subprocess.run(command, input=reading + program, check=True, capture_output=True, text=True)
    return [np.array(line.split(), float) for line in done.stdout.splitlines()]
