"""Tests need no screen, and never touch the settings of whoever runs them."""

import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would spin on the cores of the other workers


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("FITWRIGHT_HOME", str(folder))
    return folder
