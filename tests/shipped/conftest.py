"""These checks need an X server and the built application, so only `.ci/run` collects them."""

import json
import subprocess
import sys

import pytest

from tests.shipped.desktop import ROOT, bare_environment, newest, wait_for
from tests.shipped.windows import Windows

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
def window_manager(tmp_path_factory):
    ready = tmp_path_factory.mktemp("manager") / "ready"
    with subprocess.Popen(["openbox", "--startup", f"touch {ready}"]) as manager:
        try:
            wait_for(ready.exists, "the window manager")
            yield
        finally:
            manager.kill()


@pytest.fixture(scope="session")
def spots(window_manager, tmp_path_factory):
    """Where to click, found by opening the same window from source."""
    environment = bare_environment(tmp_path_factory.mktemp("desktop"))
    command = [sys.executable, "-c", WHERE_THINGS_ARE]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=environment))


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """From the Linux archive."""
    folder = tmp_path_factory.mktemp("moved here é")
    subprocess.run(["tar", "-xf", newest("*-linux-*.tar.xz"), "-C", folder], check=True)
    return folder / "fitwright" / "fitwright"


@pytest.fixture(scope="module")
def windows(window_manager, tmp_path_factory):
    """With Fitwright installed."""
    with Windows(tmp_path_factory.mktemp("windows") / "prefix") as system:
        system.install()
        yield system
