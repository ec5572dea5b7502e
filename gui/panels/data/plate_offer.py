"""The way to the plate map, for a table of wells."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QPushButton, QVBoxLayout, QWidget

from engine.table.dataset import Dataset
from engine.table.plates.wells import well_column
from engine.table.steps import MapPlate
from gui import theme
from gui.controller import Controller
from gui.widgets import Label, icon

if TYPE_CHECKING:
    from engine.document.plates import MappedPlate


def is_mapped(data: Dataset) -> bool:
    return any(isinstance(step, MapPlate) for step in data.steps)


def can_map(data: Dataset) -> bool:
    return is_mapped(data) or well_column(data.table) is not None


def open_plate_map(controller: Controller, parent: QWidget) -> None:
    if (document := controller.document) is None:
        return

    def read() -> "MappedPlate":
        from engine.document.plates import mapped_plate  # it imports pandas

        return mapped_plate(document.data)

    def show(plate: "MappedPlate") -> None:
        from gui.panels.data.plate_dialog import PlateDialog

        if controller.document is not None and controller.document.data is document.data:
            PlateDialog(controller, parent, plate).open()

    controller.run("plate map", read, show, label="Opening the plate map")


class PlateOffer(QFrame):
    """It stands out until the plate has a map."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._label = Label("Mark the standards, samples and controls to fit a curve.", wrap=True)
        self._label.setMinimumWidth(1)
        button = QPushButton(icon("dots-grid"), "Plate map…")
        button.clicked.connect(lambda: open_plate_map(controller, self))
        theme.style(
            self._label, "QLabel { background: $accent_wash; color: $ink; border-radius: 5px; padding: 4px }"
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self._label)
        layout.addWidget(button)
        self.hide()

    def show_for(self, data: Dataset) -> None:
        self._label.setVisible(not is_mapped(data))
        self.setVisible(can_map(data))
