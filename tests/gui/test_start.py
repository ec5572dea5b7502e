"""What the window imports before it is usable, which is most of the time that it takes to start."""

import subprocess
import sys

import resources

MOST_MODULES = 250  # of our own
START = """
import os, sys, main
from gui.main_window import MainWindow
MainWindow._get_ready = lambda self: (self.workbench, print(*sys.modules, flush=True), os._exit(0))
main.main([])
"""


def test_the_window_starts_without_the_fitting_code_and_slow_libraries():
    command = [sys.executable, "-c", START]
    modules = subprocess.check_output(command, cwd=resources.FOLDER.parent, text=True, timeout=60).split()
    slow = {"scipy", "pandas", "chardet", "docx", "jinja2", "xlsxwriter", "engine.models.fitted"}
    assert not slow.intersection(modules)
    assert "gui.workbench" in modules
    assert sum(name.startswith(("engine.", "gui.")) for name in modules) <= MOST_MODULES
