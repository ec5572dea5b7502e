"""A seeded monkey works whatever is on the screen, often without waiting for results."""

import os
import random
from dataclasses import replace

import numpy as np
import pandas as pd
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QFileDialog,
    QGraphicsView,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

from engine import requests
from engine.problems import Refusal
from engine.table.table import Table
from tests.gui.user import LEFT, plain

N_ACTIONS = 2000
SEED = int(os.environ.get("WALK_SEED", "1"))
TEXTS = [
    *("", "0", "1", "-3", "2.5", "90", "1e300", "abc", "x", "x > 2", "log(x)", "<b>x", "=1+1", "a/b", "(("),
    *("y ~ x*g", "log(y) ~ poly(x, 2) + g", "n ~ x + w", "ok ~ x", "y ~ 1", "y ~ x + I(2*x)", "y ~ x - 1"),
    *("y = a*exp(b*x)", "y = a*x/(b + x) + c*w", "y = a + b*x"),
]
KEYS = [Qt.Key.Key_Delete, Qt.Key.Key_Escape, Qt.Key.Key_Down, Qt.Key.Key_Space, Qt.Key.Key_Tab]
# These leave the data or the application, or change it for other tests.
AVOIDED = ("Quit", "Show the log", "help", "Help", "Open", "New table", "as new table", "Appear")
WORKED = (QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit, QTabBar, QAbstractItemView, QGraphicsView)


class Monkey:
    def __init__(self, user):
        self.user, self.random = user, random.Random(SEED)

    def act(self):
        popup, front = QApplication.activePopupWidget(), self.user.front
        if isinstance(popup, QMenu):
            self.choose_from(popup)
        elif popup:
            popup.close()
        elif isinstance(front, QFileDialog | QMessageBox):
            front.close()
        elif front is not self.user.window:
            front.close() if self.random.random() < 0.1 else self.work(self.any_control(front))
        else:
            self.act_on_window()

    def act_on_window(self):
        window, draw = self.user.window, self.random.random()
        if draw < 0.08:
            self.choose_from(self.random.choice(list(window.commands.menus.values())))
        elif draw < 0.16:
            self.random.choice([window.commands.undo] * 2 + [window.commands.redo]).trigger()
        elif draw < 0.28:
            self.work(self.user.workspace.tabs)
        else:
            parts = [self.user.dock] * 5 + [window.workbench] * 4 + [window.workbench.data_panel]
            self.work(self.any_control(self.random.choice([part for part in parts if part.isVisible()])))

    def any_control(self, within):
        controls = [
            each
            for each in within.findChildren(QWidget)
            if isinstance(each, WORKED) and each.isVisible() and each.isEnabled()
        ]
        return self.random.choice(controls)

    def choose_from(self, menu):
        menu.aboutToShow.emit()
        entries = [each for each in menu.actions() if each.isEnabled() and each.text()]
        entries = [each for each in entries if each not in self.user.window.workbench.dock_actions()]
        entries = [each for each in entries if not any(word in plain(each.text()) for word in AVOIDED)]
        entry = self.random.choice(entries) if entries else None
        if entry and entry.menu():
            self.choose_from(entry.menu())
        elif entry:
            entry.trigger()
        menu.close()

    def work(self, control):
        if isinstance(control, QComboBox):
            QTest.keyClick(control, self.random.choice([Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up]))
        elif isinstance(control, QLineEdit | QPlainTextEdit):
            control.selectAll()
            QTest.keyClicks(control, self.random.choice(TEXTS))
            QTest.keyClick(control, Qt.Key.Key_Return)
        elif isinstance(control, QAbstractButton):
            menu = control.menu() if hasattr(control, "menu") else None
            self.choose_from(menu) if menu else control.click()  # a button's menu would block the walk
        else:
            surface = control if isinstance(control, QTabBar) else control.viewport()
            spot = QPoint(*(self.random.randrange(max(size, 1)) for size in surface.size().toTuple()))
            QTest.mouseClick(surface, LEFT, pos=spot)
            if self.random.random() < 0.4:
                QTest.keyClick(control, self.random.choice(KEYS))


def texts(page):
    return [
        repr(block) for block in page.blocks if not hasattr(block, "layers") and not hasattr(block, "cards")
    ]


@np.errstate(all="ignore")  # as on the worker
def check_against_a_fresh_fit(user):
    """A copy of the table is unknown to every cache."""
    user.settle()
    results, document = user.controller.results, user.controller.document
    if results.stale or any(notice.code == "unfinished" for notice in results.shown.page.notices):
        results.request(document)  # it may have been cancelled
        user.settle()
    table = Table(document.table.columns, document.table.n_rows)
    try:
        fresh = requests.show(replace(document, data=replace(document.data, table=table)), thorough=True)
    except Refusal as refusal:
        assert results.refusal.message == refusal.message
        assert not user.workspace.current
        return False
    assert user.workspace.current
    assert texts(results.shown.page) == texts(fresh.page)
    return True


def test_a_random_walk_ends_with_the_results_of_a_fresh_fit(user, tmp_path):
    source = np.random.default_rng(0)
    x = source.uniform(0.5, 8, 60).round(2)
    frame = pd.DataFrame(
        {"x": x, "w": source.uniform(1, 3, 60), "g": source.choice(["a", "b & c", "<i>"], 60)}
    )
    frame["n"], frame["ok"] = source.poisson(x), np.where(x + source.normal(0, 2, 60) > 4, "yes", "no")
    frame["y"] = 10 * x / (2 + x) + source.normal(0, 0.4, 60)
    frame.loc[5, "w"] = np.nan
    frame.to_csv(path := tmp_path / "walk.csv", index=False)
    user.open(path)

    monkey, n_fitted = Monkey(user), 0
    for step in range(1, N_ACTIONS + 1):
        monkey.act()
        if step % 50 == 0:
            n_fitted += check_against_a_fresh_fit(user)
        elif monkey.random.random() < 0.6:  # else no reply is let in, which keeps the walk repeatable
            user.settle()
    assert n_fitted >= 3  # much of the walk is spent on models that are refused
