"""Works a running Fitwright from outside, with X11's own key and mouse events."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "resources" / "examples"
SECONDS = 180  # far more than anything takes, even under Wine on a busy machine


def wait_for(condition, what, seconds=SECONDS):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return found


def newest(pattern):
    return max((ROOT / "dist").glob(pattern), key=lambda path: path.stat().st_mtime)


@dataclass
class Command:
    """A program that is run to its end."""

    start: list
    environment: dict

    def run(self, *arguments):
        return subprocess.run(
            [*self.start, *arguments],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )

    def output(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def result(self, *arguments):
        return json.loads(self.output(*arguments, "--json"))


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True).stdout.strip()


def bare_environment(home):
    """Nothing of the checkout, and no Python."""
    kept = ("DISPLAY", "XAUTHORITY", "OPENBLAS_CORETYPE")  # the last, to round as the source does
    machine = {name: os.environ[name] for name in kept if name in os.environ}
    return {**machine, "PATH": "/nonexistent", "HOME": str(home), "LANG": "C.UTF-8"}


class Desktop:
    def __init__(self, home, *command):
        self._log = home / ".local/share/Fitwright/fitwright.log"
        self._process = subprocess.Popen(command, cwd=home, env=bare_environment(home))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        assert not self._log.exists(), self._log.read_text()

    def _active_title(self):
        assert self._process.poll() is None, "Fitwright has ended."
        return xdotool("getactivewindow", "getwindowname")

    def await_title(self, title):
        wait_for(lambda: self._active_title() == title, title)
        time.sleep(0.3)  # the window manager names a window just before it takes keys

    def keys(self, *keys):
        xdotool("key", "--delay", 60, *keys)

    def type(self, text):
        self.keys("ctrl+a")
        xdotool("type", "--delay", 15, text)
        self.keys("Return")

    def click(self, x, y):
        xdotool("mousemove", "--window", xdotool("getactivewindow"), x, y, "click", 1)
        time.sleep(0.3)

    def summon(self, keys, title):
        """A command is disabled while a fit is under way, so its keys may have to be pressed again."""

        def opened():
            if xdotool("search", "--onlyvisible", "--name", f"^{title}$"):
                return True
            if self._active_title():
                self.keys(keys)
            time.sleep(1)
            return False

        wait_for(opened, title)
        self.await_title(title)

    def save_as(self, path):
        self.type(path)
        wait_for(path.exists, path.name)

    def export_figure(self, path):
        self.summon("ctrl+e", "Export plot")
        self.keys("alt+s")
        self.await_title("Save the plot")
        self.save_as(path)

    def export_report(self, path):
        self.summon("ctrl+shift+e", "Export report")
        self.keys("alt+s")
        self.await_title("Save the report")
        self.save_as(path)

    def quit(self):
        self.keys("ctrl+q")
        assert self._process.wait(SECONDS) == 0
