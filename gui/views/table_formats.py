"""The menu of how the project's tables write their numbers."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from engine.wording import count
from gui.controller import Controller
from gui.widgets import action

# By what each is called, the fields of a TableFormat that it sets.
DIGITS: dict[str, dict[str, Any]] = {
    "Automatic digits": {"digits": 0, "decimals": False},
    **{count(n, "decimal"): {"digits": n, "decimals": True} for n in (1, 2, 3, 4)},
    **{f"{n} significant digits": {"digits": n, "decimals": False} for n in (2, 3, 4, 6)},
}
P_STYLES: dict[str, dict[str, Any]] = {
    "Exact p, as 3.1e-5": {"p_style": "exact"},
    "p < 0.001": {"p_style": "journal"},
    "p < .001 (APA)": {"p_style": "apa"},
}


def add_formats(menu: QMenu, controller: Controller) -> None:
    if controller.document is None:
        return
    current = controller.document.table_format
    for choices in (DIGITS, P_STYLES):
        group = QActionGroup(menu)
        for text, fields in choices.items():
            entry = group.addAction(action(menu, text, partial(_choose, controller, fields)))
            entry.setCheckable(True)
            entry.setChecked(replace(current, **fields) == current)
            menu.addAction(entry)
        menu.addSeparator()


def _choose(controller: Controller, fields: dict[str, Any]) -> None:
    controller.edit(
        "Change the format of numbers",
        lambda old: (
            old
            if (chosen := replace(old.table_format, **fields)) == old.table_format
            else replace(old, table_format=chosen)
        ),
    )
