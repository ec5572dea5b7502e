import gc

import pytest

from gui import application
from gui.main_window import MainWindow
from tests.gui.user import User


@pytest.fixture(scope="session", autouse=True)
def prepared(qapp):
    application.prepare(qapp)
    yield
    qapp.clipboard().clear()  # Qt would otherwise free a copied table after Python has ended, and crash
    gc.enable()


@pytest.fixture
def window(qtbot):
    """The whole window at its smallest supported size. A fault that it only reports still fails the test."""
    window, faults = MainWindow(), []
    window.controller.crashed.connect(faults.append)
    qtbot.addWidget(window, before_close_func=lambda _: User(window).give_up_work())
    window.resize(1280, 720)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    if faults:
        raise faults[0]


@pytest.fixture
def user(window):
    return User(window)
