"""Systems of differential equations with no start values, beside SciPy with starts within a factor of two.

`python -m tests.benchmarks.systems [--trials N] [--timed N] [NAME...]` prints a line for each system.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.models.fitting import fit_model
from engine.problems import Refusal
from tests.benchmarks.system_cases import CASES, HELD_OUT
from tests.benchmarks.system_trials import Trial, by_solve_ivp
from tests.benchmarks.timing import Result

TRIALS, TIMED = 10, 3
PEER = "solve_ivp and least_squares with starts"


@dataclass(frozen=True)
class Outcome:
    missed: int
    peer_missed: int  # of the timed trials
    seconds: np.ndarray  # CPU time of each timed trial: with no starts, with starts, and the peer's


def estimates(trial, starts=None):
    try:
        found = fit_model(trial.table, trial.model(starts)).estimates
    except Refusal:
        return None
    return dict(zip(found.names, found.values.tolist(), strict=True))


def timed(work, *arguments):
    start = time.process_time()
    answer = work(*arguments)
    return time.process_time() - start, answer


def measure(name, trials, n_timed):
    missed, peer_missed, seconds = 0, 0, []
    for seed in range(trials):
        trial = Trial(name, seed)
        ours, values = timed(estimates, trial)
        missed += not trial.is_optimum(values)
        if seed < n_timed:
            started, _ = timed(estimates, trial, trial.starts)
            peer, values = timed(trial.scipy_fit, trial.starts, by_solve_ivp)
            peer_missed += not trial.is_optimum(values)
            seconds.append((ours, started, peer))
    return Outcome(missed, peer_missed, np.reshape(seconds, (-1, 3)))


def summary(outcomes, trials) -> Iterator[Result]:
    for label, cases in ("", CASES), (" held-out", HELD_OUT):
        if missed := [outcomes[name].missed for name in cases if name in outcomes]:
            count = trials * len(missed)
            job = f"Optimum missed in {count} trials of {len(missed)}{label} systems"
            yield Result(job, sum(missed), target=0.05 * count, unit="trials")
    seconds = np.vstack([each.seconds for each in outcomes.values()])
    if len(seconds):
        ours, started, peer = np.median(seconds, axis=0).tolist()
        yield Result("A system with no starts, median", ours, PEER, peer, 1)
        yield Result("A system with the same starts, median", started, PEER, peer, 5)
        missed = sum(each.peer_missed for each in outcomes.values())
        yield Result(f"Optimum missed by the peer in {len(seconds)} trials", missed, unit="trials")


def run() -> Iterator[Result]:
    return summary({name: measure(name, TRIALS, TIMED) for name in CASES | HELD_OUT}, TRIALS)


def main():
    from tests.benchmarks.__main__ import line

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES | HELD_OUT))
    parser.add_argument("--trials", type=int, default=TRIALS)
    parser.add_argument("--timed", type=int, default=TIMED, help="how many of the trials are timed")
    options, outcomes = parser.parse_args(), {}
    for name in options.names:
        outcomes[name] = found = measure(name, options.trials, options.timed)
        times = np.median(1000 * found.seconds, axis=0).round() if options.timed else ""
        print(
            f"{name}: {found.missed} missed; ms with no starts, with starts, and SciPy's: {times}", flush=True
        )
    print(*map(line, summary(outcomes, options.trials)), sep="\n")


if __name__ == "__main__":
    main()
