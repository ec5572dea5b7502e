"""Figures of several plots: the menus that lead to them, and the dialog that arranges and exports one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialogButtonBox, QHBoxLayout, QListWidget, QMenu, QWidget

from engine.document.compositions import LETTERS, MOST_COLUMNS, Composition, PlotSource, unused_figure_name
from engine.report.captions import name_of
from engine.report.content import Composite, Figure
from engine.wording import count
from gui.controller import Controller
from gui.controls import Segments
from gui.export.dialog import ExportDialog
from gui.export.pictures import PictureSize
from gui.widgets import Label, action, icon, literal, tool_button, tooltip

if TYPE_CHECKING:
    from engine.document import Document
    from engine.document.store import FitStore

HINT = "To add a plot of any model, choose “Add to a figure” in that plot's menu."


def offer_figures(menu: QMenu, controller: Controller, figure: Figure, parent: QWidget) -> None:
    """For the menu of a plot of the page shown. A figure that has the plot already is only opened."""
    document, shown = controller.results.document, controller.results.shown
    if document is None or shown is None or figure not in shown.page.blocks:  # tools have plots too
        return
    plot = PlotSource(document.name, document.analysis.name, shown.view, figure.id)

    def add(name: str) -> None:
        controller.edit(
            f"Add to {name}", lambda old: old.with_composition(old.composition(name).adding(plot))
        )
        open_figure(controller, name, parent)

    entries = {
        each.name: f"{'Arrange' if plot in each.plots else 'Add to'} {literal(each.name)}…"
        for each in document.compositions
    }
    entries[unused_figure_name(document.compositions)] = (
        "Add to a new figure…" if entries else "Add to a figure…"
    )
    for name, text in entries.items():
        menu.addAction(action(menu, text, partial(add, name), "view-grid-plus-outline"))


def open_figure(controller: Controller, name: str, parent: QWidget) -> None:
    controller.edits.after(lambda: CompositeDialog(controller, name, parent).open())


class FiguresMenu(QMenu):
    """The document's figures of several plots. It shows only while there are any."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__("&Figure of several plots", parent)
        self._controller, self._parent = controller, parent
        self.setIcon(icon("view-grid-outline"))
        self.aboutToShow.connect(self._fill)
        controller.document_changed.connect(self._follow)
        self._follow()

    def _names(self) -> list[str]:
        return (
            [each.name for each in self._controller.document.compositions]
            if self._controller.document
            else []
        )

    def _follow(self) -> None:
        self.menuAction().setVisible(bool(self._names()))

    def _fill(self) -> None:
        self.clear()
        for name in self._names():
            command = partial(open_figure, self._controller, name, self._parent)
            self.addAction(action(self, f"{literal(name)}…", command))


class CompositeDialog(ExportDialog):
    """Each change of the arrangement is an edit of the document, which the dialog then follows."""

    def __init__(self, controller: Controller, name: str, parent: QWidget) -> None:
        super().__init__(controller, parent, QDialogButtonBox.StandardButton.Close)
        self._name, self._shown = name, Composition(name)
        self._names: dict[PlotSource, str] = {}
        self.setWindowTitle(name)
        self.plots = QListWidget()
        self.plots.setAccessibleName("Plots")
        self.plots.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.columns = Segments([(str(n), str(n), count(n, "column")) for n in range(1, MOST_COLUMNS + 1)])
        for segment in self.columns.buttons.values():
            segment.setAutoDefault(False)
            segment.setMinimumWidth(1)
        self.columns.setAccessibleName("Columns")
        self.earlier = tool_button("arrow-up", "Move earlier", partial(self._move, -1))
        self.later = tool_button("arrow-down", "Move later", partial(self._move, 1))
        self.remove = tool_button("trash-can-outline", "Remove from the figure", self._remove)
        tools = QHBoxLayout()
        tools.setSpacing(0)
        tools.addStretch()
        for button in (self.earlier, self.later, self.remove):
            tools.addWidget(button)
        self.side.setSpacing(6)
        self.side.insertWidget(0, self.plots, 1)
        self.side.insertLayout(1, tools)
        self.side.insertWidget(2, Label(HINT, wrap=True, muted=True))
        self.form.insertRow(0, "Columns", self.columns)
        self.addAction(action(self, "Undo", controller.undo, shortcut=QKeySequence.StandardKey.Undo))
        self.addAction(action(self, "Redo", controller.redo, shortcut=QKeySequence.StandardKey.Redo))
        self.columns.chosen.connect(self._set_columns)
        self.plots.currentRowChanged.connect(self._enable)
        controller.document_changed.connect(self._follow)
        self._follow()
        self.plots.setFocus()

    def _follow(self) -> None:
        document = self._controller.document
        assert document is not None
        self._shown = document.composition(self._name)
        self._list_plots()
        self.columns.show_value(str(self._shown.columns))
        self.show_message("Drawing…")
        work = partial(_at_own_size, document, self._name, self._controller.results.store)
        cancelled = partial(self.show_message, "Drawing was cancelled.")
        self._controller.run(
            "composite", work, self._receive, label="Drawing", refused=self.show_refusal, cancelled=cancelled
        )

    def _list_plots(self) -> None:
        row, plots = self.plots.currentRow(), self._shown.plots
        self.plots.clear()
        for letter, plot in zip(LETTERS, plots, strict=False):
            text = ": ".join(filter(None, (plot.model, self._names.get(plot))))
            self.plots.addItem(f"{letter}   {text}")
            self.plots.item(self.plots.count() - 1).setToolTip(tooltip(text))
        self.plots.setCurrentRow(row if 0 <= row < len(plots) else len(plots) - 1)
        self._enable()

    def _enable(self) -> None:
        row = self.plots.currentRow()
        self.earlier.setEnabled(row > 0)
        self.later.setEnabled(0 <= row < self.plots.count() - 1)
        self.remove.setEnabled(row >= 0)

    def _receive(self, composite: Composite) -> None:
        self._names |= zip(self._shown.plots, map(name_of, composite.figures), strict=True)
        self._list_plots()
        own = PictureSize(*composite.size, font_points=composite.font_points)
        if self.own_size is None:
            size, points = self._shown.size or composite.size, self._shown.font_points or own.font_points
            self.show_size(PictureSize(*size, font_points=points))
        elif self._chosen_size() is None:
            self.show_size(own, "width", "height")
        self.offer_own_size(own)
        self.show_figure(composite)

    def _chosen_size(self) -> tuple[int, int] | None:
        """None if it is the figure's own."""
        size, own = (self.boxes["width"].value(), self.boxes["height"].value()), self.own_size
        return None if own and size == (own.width, own.height) else size

    def _edit(self, label: str, change: Callable[[Composition], Composition]) -> None:
        name = self._name
        self._controller.edit(label, lambda old: old.with_composition(change(old.composition(name))))

    def _set_columns(self, columns: str) -> None:
        self._edit(f"Arrange {self._name}", lambda old: replace(old, columns=int(columns)))

    def _move(self, by: int) -> None:
        row = self.plots.currentRow()
        plot = self._shown.plots[row]
        self.plots.setCurrentRow(row + by)
        self._edit(f"Arrange {self._name}", lambda old: old.moving(plot, row + by))

    def _remove(self) -> None:
        plot = self._shown.plots[self.plots.currentRow()]
        self._edit(f"Remove from {self._name}", lambda old: old.removing(plot))

    def done(self, result: int) -> None:
        """The size is kept as one edit, and not one for each step of its boxes."""
        self._controller.document_changed.disconnect(self._follow)
        self._controller.worker.drop("composite")
        if self.own_size and self._shown.plots:
            size, typed = self._chosen_size(), self.boxes["font_points"].value()
            points = None if typed == round(self.own_size.font_points) else typed
            self._edit(f"Resize {self._name}", lambda old: replace(old, size=size, font_points=points))
        super().done(result)


def _at_own_size(document: Document, name: str, store: FitStore) -> Composite:
    from engine.requests import composite  # slow to import, so left to the worker

    unsized = replace(document.composition(name), size=None, font_points=None)
    return composite(document.with_composition(unsized), name, store)
