"""The menus and the toolbar."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QSizePolicy, QToolButton, QWidget

import engine
from engine.examples import examples_by_question
from engine.report.content import OVERVIEWS, TABS
from gui import preferences, theme
from gui.controller import NO_ROWS
from gui.help import HelpWindow
from gui.panels.data.actions import DataActions
from gui.replay.actions import ReplayActions
from gui.search.box import SearchBox
from gui.tools import tool_actions
from gui.widgets import action, bring_up, icon, literal, tooltip

if TYPE_CHECKING:
    from gui.main_window import MainWindow
    from gui.search import entries
    from gui.workbench import Workbench

Keys = QKeySequence.StandardKey
Entry = QAction | QMenu | None  # None is a separator
ABOUT = (
    f"<h3>Fitwright {engine.__version__}</h3>"
    "<p>Linear, generalized linear and nonlinear regression by point and click.</p>"
    "<p>Built on Qt for Python, pyqtgraph, NumPy, SciPy and pandas.</p>"
)


class Commands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._controller = window, window.controller
        files, controller = window.files, window.controller
        self.data = DataActions(controller, window)
        self.replay = ReplayActions(controller, window)
        self.open = action(
            self, "&Open…", files.ask_to_open, "folder-open-outline", Keys.Open, "Open data or a project"
        )
        self.save = action(
            self, "&Save", files.save, "content-save-outline", Keys.Save, "Save data and models as a project"
        )
        self.save_as = action(self, "Save &as…", files.save_as, shortcut="Ctrl+Shift+S")
        self.share = action(self, "Save a &copy for sharing…", files.save_for_sharing)
        self.undo = action(self, "&Undo", controller.undo, "undo", Keys.Undo)
        self.redo = action(self, "&Redo", controller.redo, "redo", Keys.Redo)
        self.redo.setShortcuts(list(dict.fromkeys([*self.redo.shortcuts(), QKeySequence("Ctrl+Y")])))
        self.table = action(
            self,
            "&Table",
            self._show_table,
            "table",
            "Ctrl+T",
            "Show the cells, descriptives and correlations",
        )
        self.table.setCheckable(True)
        self.help = action(self, "Fitwright &help", self.show_help, "help-circle-outline", Keys.HelpContents)
        self.help.setIconText("Help")
        self.search = action(self, "&Search analyses and commands", self._begin_search, "magnify", Keys.Find)
        self.search_box = self.new_search_box()
        self.file_lists = QMenu("Open recen&t", window), QMenu("Open exa&mple", window)
        self.export_menu = QMenu("&Export", window)
        self.export_menu.setIcon(icon("export-variant"))
        self._needing_data = [self.save, self.save_as, self.share, self.table, self.export_menu.menuAction()]
        self._needing_data += [self.replay.file, self.replay.folder]
        self.menus = {
            "File": self._menu("&File", self._file_entries()),
            "Edit": self._menu("&Edit", self._edit_entries()),
            "View": self._menu("&View", self._view_entries()),
            "Model": self._menu("&Model", []),
            "Tools": self._menu("&Tools", tool_actions(window, controller)),
            "Help": self._menu("&Help", self._help_entries()),
        }
        self._needing_data.append(self.menus["Model"].menuAction())
        self._add_toolbar()
        controller.document_changed.connect(self._refresh)
        controller.edits.changed.connect(self._refresh)
        controller.document_replaced.connect(self._show_table_if_empty)
        self._refresh()

    def add_workbench(self, workbench: Workbench) -> None:
        """Add the commands of the parts that are made after the window is up."""
        workbench.table_shown.connect(self.table.setChecked)
        _fill(self.export_menu, workbench.exports.menu_actions)
        _fill(self.menus["Model"], workbench.model_panel.commands)
        layout = [
            *workbench.dock_actions(),
            action(self, "&Reset layout", workbench.reset_layout),
            None,
            action(self, "Reset &zoom", workbench.workspace.reset_zoom, "magnify-remove-outline", "Ctrl+0"),
        ]
        _fill(self.menus["View"], layout)
        self._needing_data += filter(None, layout)
        self._refresh()

    def show_help(self, page: str = "", heading: str = "") -> None:
        bring_up(self.help_window)
        self.help_window.show_topic(page, heading)

    def search_help(self, words: str) -> None:
        self.show_help()
        self.help_window.search.setText(words)

    def new_search_box(self) -> SearchBox:
        keys = self.search.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        return SearchBox(self._search, f"Search: t test, IC50, export… ({keys})")

    def _search(self, query: str) -> list[entries.Entry]:
        from gui.search import entries

        return entries.search(self._window, query)

    def _begin_search(self) -> None:
        (self.search_box if self._controller.document else self._window.welcome.search_box).begin()

    @cached_property
    def help_window(self) -> HelpWindow:
        return HelpWindow(self._window)

    def _menu(self, title: str, entries: Iterable[Entry]) -> QMenu:
        menu = self._window.menuBar().addMenu(title)
        _fill(menu, entries)
        return menu

    def _file_entries(self) -> list[Entry]:
        recent, examples = self.file_lists
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        for group in examples_by_question().values():
            examples.addSeparator()
            for example in group:
                examples.addAction(literal(example.title), partial(self._window.files.open_example, example))
        data, leave = self.data, action(self, "&Quit", self._window.close, shortcut="Ctrl+Q")
        return [
            *(data.new_table, self.open, recent, examples, data.paste, None),
            *(data.reload, data.import_options, self.replay.file, self.replay.folder, None),
            *(self.save, self.save_as, self.share, self.export_menu, None),
            leave,
        ]

    def _edit_entries(self) -> list[Entry]:
        select = [
            action(self, "Select a&ll rows", self._select_all, shortcut=Keys.SelectAll),
            action(self, "Select &none", partial(self._controller.select, NO_ROWS), shortcut="Ctrl+Shift+A"),
        ]
        self._needing_data += select
        data, prepare = self.data, QMenu("&Prepare", self._window)
        prepare.addActions(data.preparing)
        return [
            *(self.undo, self.redo, None),
            *(data.add_column, data.stack, prepare, data.steps, None),
            *(*select, None),
            *(data.exclude, data.include, data.include_all, data.filter),
        ]

    def _view_entries(self) -> list[Entry]:
        tabs = [
            action(self, TABS[tab], partial(self._controller.open_tab, tab), shortcut=f"Ctrl+{number}")
            for number, tab in enumerate(TABS, 1)
        ]
        overviews = [
            action(self, title, partial(self._controller.set_view, view)) for view, title in OVERVIEWS.items()
        ]
        self._needing_data += tabs + overviews
        return [*tabs, None, self._appearance_menu(), None, self.table, *overviews, None]

    def _appearance_menu(self) -> QMenu:
        menu = QMenu("&Appearance", self._window)
        group = QActionGroup(menu)
        for choice in theme.CHOICES:
            entry = group.addAction(action(menu, f"&{choice.title()}", partial(_choose_theme, choice)))
            entry.setCheckable(True)
            entry.setChecked(choice == preferences.settings().value("theme", "system"))
            menu.addAction(entry)
        return menu

    def _help_entries(self) -> list[Entry]:
        about = action(self, "&About Fitwright", self._show_about)
        return [self.help, self.search, action(self, "Show the &log", self._window.show_log), None, about]

    def _add_toolbar(self) -> None:
        bar = self._window.addToolBar("Toolbar")
        bar.setObjectName("Toolbar")
        bar.setMovable(False)
        bar.setIconSize(QSize(18, 18))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        export = self.export_menu.menuAction()
        groups = [[self.open, self.data.paste, self.save], [self.undo, self.redo], [self.table], [export]]
        for group in groups:
            bar.addActions(group)
            bar.addSeparator()
        bar.addAction(self.help)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(gap)
        self._search_slot = bar.addWidget(self.search_box)
        self.undo.setIconText("Undo")
        self.redo.setIconText("Redo")
        button = bar.widgetForAction(export)
        assert isinstance(button, QToolButton)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setIconText("Export ▾")
        theme.style(button, "QToolButton::menu-indicator { image: none }")

    def _refresh(self) -> None:
        for each in self._needing_data:
            each.setEnabled(self._controller.document is not None)
        self._search_slot.setVisible(self._controller.document is not None)  # the welcome page has its own
        edits = self._controller.edits
        for each, verb, label in (
            (self.undo, "Undo", edits.undo_label),
            (self.redo, "Redo", edits.redo_label),
        ):
            each.setEnabled(bool(label))
            each.setText(f"&{verb}: {literal(label)}" if label else f"&{verb}")
            each.setToolTip(tooltip(f"{verb}: {label}" if label else verb))

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        paths = preferences.recent_files()
        for path in paths:
            menu.addAction(literal(str(path)), partial(self._window.files.open_path, path))
        menu.addSeparator()
        menu.addAction("Clear this list", self._window.files.forget_recent).setEnabled(bool(paths))

    def _select_all(self) -> None:
        if self._controller.document is not None:
            self._controller.select(np.arange(self._controller.document.table.n_rows))
            if (table := self._window.workbench.table).isVisible():
                table.setFocus()  # for Ctrl+C

    def _show_table(self) -> None:
        self._window.workbench.show_table(self.table.isChecked())

    def _show_table_if_empty(self) -> None:
        document = self._controller.document
        if document is not None and not document.table.n_rows:
            self.table.setChecked(True)
            self._show_table()

    def _show_about(self) -> None:
        box = QMessageBox(QMessageBox.Icon.NoIcon, "About Fitwright", ABOUT, parent=self._window)
        box.setIconPixmap(self._window.windowIcon().pixmap(64, 64))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()


def _fill(menu: QMenu, entries: Iterable[Entry]) -> None:
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(entry)


def _choose_theme(choice: str) -> None:
    preferences.settings().setValue("theme", choice)
    theme.choose(choice)
