"""Works a running Fitwright from outside, with X11's own key and mouse events."""

import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return found


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True).stdout.strip()


def bare_environment(home):
    """Nothing of the checkout, and no Python."""
    screen = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ}
    return {**screen, "PATH": "/nonexistent", "HOME": str(home), "LANG": "C.UTF-8"}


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

    def await_title(self, title):
        def active():
            assert self._process.poll() is None, "Fitwright has ended."
            return xdotool("getactivewindow", "getwindowname") == title

        wait_for(active, title)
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
            self.keys(keys)
            time.sleep(1)
            return False

        wait_for(opened, title)
        self.await_title(title)

    def save_as(self, path):
        self.type(path)
        wait_for(path.exists, path.name)

    def export_report(self, path):
        self.summon("ctrl+shift+e", "Export report")
        self.keys("alt+s")
        self.await_title("Save the report")
        self.save_as(path)

    def quit(self):
        self.keys("ctrl+q")
        assert self._process.wait(30) == 0
