"""Run Fitwright beside its peers and print the ratios: `python -m tests.benchmarks [MODULE...]`."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path


def modules():
    names = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    return [
        name for name in names if "\ndef run(" in Path(__file__).with_name(f"{name}.py").read_text("utf-8")
    ]


def amount(value, unit):
    return f"{1000 * value:.3g} ms" if unit == "s" and value < 1 else f"{value:.3g} {unit}"


def line(result):
    peer = ratio = target = ""
    if result.peer is not None:
        peer = f"{result.peer_name}, {amount(result.peer, result.unit)}"
        ratio = f"{result.peer / result.ours:.2f}x"
    if result.target is not None and result.peer is not None:
        target = f"{result.target:.2g}x" + " (missed)" * bool(result.peer / result.ours < result.target)
    elif result.target is not None:
        target = f"under {amount(result.target, result.unit)}" + " (missed)" * bool(
            result.ours > result.target
        )
    return f"| {result.job} | {amount(result.ours, result.unit)} | {peer} | {ratio} | {target} |"


def main(names):
    if os.environ.get("FITWRIGHT_BENCHMARK"):
        for result in import_module(f"tests.benchmarks.{names[0]}").run():
            print(line(result), flush=True)
        return 0
    print("| Job | Fitwright | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |", flush=True)
    # A process for each module, so that none inherits another's memory, threads or Qt application.
    environment = {**os.environ, "FITWRIGHT_BENCHMARK": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or Fitwright alone would be compiled at each launch
    command = [sys.executable, "-m", "tests.benchmarks"]
    return max(subprocess.run([*command, name], env=environment).returncode for name in names or modules())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
