"""Set up a private environment and run a task in it. Needs only Python 3.11 or later.

python scripts/run.py [FILE]          open the window
python scripts/run.py test            run the tests
python scripts/run.py lint            ruff, mypy and the layer contract
python scripts/run.py build           build and pack the standalone application
python scripts/run.py build windows   the same for Windows, on Debian
python scripts/run.py benchmark       time Fitwright beside its peers
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each task is also an extra in pyproject.toml. Further arguments go to its last command.
TASKS = {
    "test": [["python", "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    "build": [["python", "-m", "scripts.build"]],
    "benchmark": [["python", "-m", "tests.benchmarks"]],
}


def programs_of(extra: str | None) -> Path:
    """The folder of an environment's programs, once it has the project and this extra."""
    # A peer brings pyarrow, which changes how pandas works, so benchmarks stay apart.
    home = ROOT / (".venv-benchmark" if extra == "benchmark" else ".venv")
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    stamp = home / f"installed-{extra or 'window'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing what Fitwright needs into {home.name} ...", flush=True)
        if not any(programs.glob("pip*")):
            venv.create(home, with_pip=True, symlinks=os.name != "nt")
        install = ["-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else "."]
        subprocess.run([programs / "python", *install], cwd=ROOT, check=True)
        stamp.write_text(wanted)
    return programs


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is the first thing that an older Python runs
        sys.exit("Fitwright needs Python 3.11 or later.")
    if not arguments or arguments[0] not in TASKS:
        return subprocess.call([programs_of(None) / "python", ROOT / "main.py", *arguments])
    task, *further = arguments
    programs = programs_of(task)
    if task in ("test", "build"):
        # Both load Qt without a screen. If it lacks a system library, this says how to install it.
        check = "import sys, gui.requirements as r; sys.exit(r.what_is_missing() or 0)"
        offscreen = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
        subprocess.run([programs / "python", "-c", check], cwd=ROOT, env=offscreen, check=True)
    for command in TASKS[task]:
        tail = further if command is TASKS[task][-1] else []
        subprocess.run([programs / command[0], *command[1:], *tail], cwd=ROOT, check=True)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as failure:  # it has said why
        sys.exit(failure.returncode)
