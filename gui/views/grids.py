"""A table of results on the page."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSizePolicy, QVBoxLayout, QWidget

from engine.report.content import Facts, Grid
from engine.report.export.tables import as_grid
from engine.wording import listing
from gui.controller import Controller
from gui.export.clipboard import FOR_OFFICE, TABLE_FORMS, copy_table
from gui.export.saving import save_table
from gui.views.grid_table import EASY_PADDING, GridTable
from gui.views.table_formats import add_formats
from gui.widgets import Label, action, tool_button


class GridView(QWidget):
    """A grid, or titled facts, with its title, its caption and a button to copy it."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.table = GridTable()
        self._block: Grid | Facts = self.grid
        self.table.copy_asked.connect(self._copy_part)
        self.table.sort_asked.connect(self._sort)
        self.table.row_chosen.connect(self._choose_row)
        self.title, self.caption = Label(bold=True), Label(wrap=True, muted=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.button = tool_button("content-copy", "Copy or save this table", self._drop_menu)
        self.format_button = tool_button("decimal-increase", "Digits and p-values", self._drop_formats)
        buttons = QVBoxLayout()
        for button in (self.button, self.format_button):
            button.setIconSize(QSize(14, 14))
            buttons.addWidget(button)
        buttons.addStretch()
        beside = QHBoxLayout()
        beside.setSpacing(2)
        beside.addWidget(self.table, 1)
        beside.addLayout(buttons)
        beside.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.title)
        layout.addLayout(beside)
        layout.addWidget(self.caption)
        layout.addStretch()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._pop_up_menu)

    @property
    def grid(self) -> Grid:
        return self.table.cells.grid

    @property
    def name(self) -> str:
        return self.grid.title or listing([heading.text for heading in self.grid.headings], 3)

    def show_block(self, block: Grid | Facts) -> None:
        self._block, grid = block, as_grid(block)
        if grid != self.grid:
            self.table.show_grid(grid, headed=isinstance(block, Grid))
            self.table.setMaximumWidth(max(self.table.natural_width(44), 320))
        self.format_button.setVisible(grid.foot > 0)  # a table for a paper; the others have it in their menu
        for label, text in ((self.title, grid.title), (self.caption, grid.caption)):
            label.setText(text)
            label.setVisible(bool(text))

    def _sort(self, column: int) -> None:
        if browsing := self.grid.browsing:
            self._controller.set_setting("Sort the table", browsing.sort_key, browsing.orders[column])

    def _choose_row(self, row: int) -> None:
        if (browsing := self.grid.browsing) and browsing.row_key:
            text = "" if row == browsing.chosen else self.grid.rows[row][0].text
            self._controller.set_setting("Show a group", browsing.row_key, text)

    def least_width(self) -> int:
        return self.table.natural_width(EASY_PADDING) + self.button.sizeHint().width()

    def copy(self, form: str = FOR_OFFICE, part: tuple[slice, slice] | None = None) -> None:
        def finish(block: Grid | Facts) -> None:
            grid = as_grid(block)
            if part:
                rows, columns = part
                cells = tuple(row[columns] for row in grid.rows[rows])
                grid = replace(grid, headings=grid.headings[columns], rows=cells, caption="", foot=0)
            copy_table(grid, form)
            self._controller.announced.emit(f"Copied {'the selected cells' if part else 'the table'} {form}")

        self._controller.results.with_final(self._block, finish, self._controller.report)

    def _save(self) -> None:
        ask = partial(save_table, self._controller, self.window())
        self._controller.results.with_final(
            self._block, lambda block: ask(as_grid(block)), self._controller.report
        )

    def _copy_part(self) -> None:
        self.copy(part=self.table.selected_part())

    def _drop_menu(self) -> None:
        self._pop_up_menu(self.button.geometry().bottomLeft())

    def _drop_formats(self) -> None:
        menu = self._menu()
        add_formats(menu, self._controller)
        menu.popup(self.mapToGlobal(self.format_button.geometry().bottomLeft()))

    def _menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _pop_up_menu(self, spot: QPoint) -> None:
        menu = self._menu()
        for form in TABLE_FORMS:
            menu.addAction(action(menu, f"Copy {form}", partial(self.copy, form)))
        menu.addSeparator()
        menu.addAction(action(menu, "Save as a Word document…", self._save))
        shown = self._controller.results.shown
        if shown and any(block is self._block for block in shown.page.blocks):  # and not in a tool's dialog
            menu.addSeparator()
            add_formats(menu.addMenu("Digits and p-values"), self._controller)
        menu.popup(self.mapToGlobal(spot))
