"""These checks need an X server and the built application, so only `.ci/run` collects them."""

import json
import subprocess
import sys

import pytest

from tests.shipped.desktop import ROOT, bare_environment, wait_for

WHERE_THINGS_ARE = """
import json
from gui import application
from gui.main_window import MainWindow
from gui.welcome import Tile
from tests.gui.user import User

application.prepare(application.Application([]))
user = User(window := MainWindow())
window.show()
user.wait_until(window.isActiveWindow)
centre = lambda widget: widget.mapTo(window, widget.rect().center()).toTuple()
spots = {tile.text(): centre(tile) for tile in window.findChildren(Tile)}
user.press("Tips")
user.press("Duplicate model")
spots["GLM"] = centre(user.dock.kinds.buttons["glm"])
user.press("New model")
print(json.dumps({**spots, "formula": centre(user.form.formula_box.editor)}))
"""


@pytest.fixture(scope="session")
def spots(tmp_path_factory):
    """Where to click, found by opening the same window from source. Also starts the window manager."""
    home = tmp_path_factory.mktemp("desktop")
    with subprocess.Popen(["openbox", "--startup", f"touch {home}/ready"]) as manager:
        try:
            wait_for((home / "ready").exists, "the window manager")
            command = [sys.executable, "-c", WHERE_THINGS_ARE]
            yield json.loads(subprocess.check_output(command, cwd=ROOT, env=bare_environment(home)))
        finally:
            manager.kill()
