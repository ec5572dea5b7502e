"""Forms that average replicates, and put a category's levels in order."""

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from engine.document import Document
from engine.models.spec import reads_any
from engine.table.ordering import order_by_meaning
from engine.table.steps import Average, OrderLevels
from engine.table.table import Column, sorted_levels
from gui.controller import Controller
from gui.controls import ColumnBox
from gui.order_list import OrderList
from gui.panels.data.dialogs import ChangeDialog, ColumnTickList, likely_column


class AverageDialog(ChangeDialog):
    def __init__(
        self, controller: Controller, parent: QWidget, document: Document, old: Average | None = None
    ) -> None:
        hint = (
            "Rows that agree in the ticked columns become one, with their mean, SD and number. Excluded and "
            "filtered rows are left out. A fit needs no averaging, and learns more from the replicates."
        )
        super().__init__(controller, parent, "Average replicates", hint, old)
        table, model = document.table, document.analysis.model
        column = old.column if old else likely_column(document)
        self.column = self.row("&Values", ColumnBox(["number"]))
        self.column.show_columns(table, column)
        others = (name for name in table.names[:200] if name != column and reads_any(model, table, [name]))
        self.by = self.row("&For each", ColumnTickList(table.names, old.by if old else tuple(others)))
        condition = old.condition if old else document.row_filter
        self.change = lambda: self.making(Average(self.column.value or "", self.by.ticked(), condition))


class OrderDialog(ChangeDialog):
    def __init__(
        self, controller: Controller, parent: QWidget, column: Column, old: OrderLevels | None = None
    ) -> None:
        hint = "Drag the levels into order. The first is the reference level, unless a model has its own."
        super().__init__(controller, parent, "Order levels", hint, old)
        self.levels = OrderList("Levels")
        self.levels.setSpacing(2)
        self.levels.show_order(list(dict.fromkeys([*(old.levels if old else ()), *column.levels])))
        tools = QHBoxLayout()
        for each in self.levels.buttons:
            tools.addWidget(each)
        tools.addStretch()
        default = sorted_levels(column.levels)
        for text, levels in (("By &meaning", order_by_meaning(default)), ("&Sort", default)):
            if levels:
                tools.addWidget(button := QPushButton(text, autoDefault=False))
                button.clicked.connect(lambda _=False, levels=levels: self.levels.show_order(levels))
        self.form.addRow(self.levels)
        self.form.addRow(tools)
        self.change = lambda: self.making(OrderLevels(column.name, self.levels.order))
