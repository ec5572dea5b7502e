"""Exporting and copying a plot, as it is zoomed."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QWidget

from engine.report.content import Figure
from gui.controller import Controller
from gui.export.dialog import ExportDialog, copy_picture, last_dimensions
from gui.export.pictures import Picture, PictureSize
from gui.plotting.viewport import Span


def copy_figure(controller: Controller, figure: Figure, spans: tuple[Span, Span] | None) -> None:
    copy_picture(controller, Picture(figure, _preset_size(controller, figure) or last_dimensions(), spans))


def _preset_size(controller: Controller, figure: Figure) -> PictureSize | None:
    preset = controller.document.analysis.style(figure.id).preset if controller.document else None
    if preset is None:
        return None
    return PictureSize(preset.width, preset.height, last_dimensions().dpi, preset.font_points)


class FigureDialog(ExportDialog):
    def __init__(
        self, controller: Controller, figure: Figure, spans: tuple[Span, Span] | None, parent: QWidget
    ) -> None:
        super().__init__(controller, parent, QDialogButtonBox.StandardButton.Cancel)
        self.setWindowTitle("Export plot")
        self.titled = QCheckBox("&Include the title")
        self.titled.setChecked(True)
        self.titled.toggled.connect(
            lambda on: self.show_figure(figure if on else replace(figure, title=""), spans)
        )
        self.form.addRow("", self.titled)
        self.form.setRowVisible(self.titled, bool(figure.title))
        if size := _preset_size(controller, figure):
            self.offer_own_size(size)
            self.show_size(size)
        self.show_figure(figure, spans)
