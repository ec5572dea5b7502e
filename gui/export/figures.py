"""Exporting and copying a plot, as it is zoomed."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from engine.report.content import Figure
from gui import preferences
from gui.controller import Controller
from gui.export.pictures import Picture, PictureSize
from gui.export.saving import FILTERS, ask_and_save
from gui.plotting.viewport import Span
from gui.widgets import Label

FORMATS = {".png": Picture.png, ".svg": Picture.svg, ".pdf": Picture.pdf}
SIZES = {
    "Page width": (160, 100),
    "One column": (85, 70),
    "Two columns": (175, 110),
    "Slide": (240, 135),
}
# Each field of `PictureSize`: its label, unit and limits.
FIELDS = {
    "width": ("&Width", " mm", 40, 600),
    "height": ("&Height", " mm", 30, 600),
    "font_points": ("&Text size", " pt", 5, 36),
    "dpi": ("&Resolution", " dpi", 50, 1200),
}
PREVIEW = (440, 320)


def copy_figure(controller: Controller, figure: Figure, spans: tuple[Span, Span] | None) -> None:
    _copy(controller, Picture(figure, _last_dimensions(), spans))


def _copy(controller: Controller, picture: Picture) -> None:
    def finish(image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        controller.announced.emit("Copied the plot")

    controller.run("copy plot", picture.image, finish, label="Copying the plot")


def _last_dimensions() -> PictureSize:
    settings, known = preferences.settings(), {}
    for name, (_, _, least, most) in FIELDS.items():
        text = str(settings.value(f"picture/{name}"))
        if text.isdecimal() and least <= int(text) <= most:
            known[name] = int(text)
    return PictureSize(**known)


class FigureDialog(QDialog):
    """Size and format, beside a preview."""

    def __init__(
        self, controller: Controller, figure: Figure, spans: tuple[Span, Span] | None, parent: QWidget
    ) -> None:
        super().__init__(parent.window())
        self._controller, self._figure, self._spans, self._window = controller, figure, spans, parent.window()
        self.setWindowTitle("Export plot")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.format, self.preset = QComboBox(), QComboBox()
        self.format.setAccessibleName("Format")
        self.preset.setAccessibleName("Size")
        for suffix in FORMATS:
            self.format.addItem(FILTERS[suffix].partition(" (")[0], suffix)
        self.format.setCurrentIndex(
            max(self.format.findData(preferences.settings().value("picture/format")), 0)
        )
        self.preset.addItems(list(SIZES))
        self.preset.setPlaceholderText("Custom")
        self.titled = QCheckBox("&Include the title")
        self.titled.setChecked(bool(figure.title))
        self.titled.setEnabled(bool(figure.title))
        self.boxes: dict[str, QSpinBox] = {}
        self.preview, self.pixels = Label(), Label(muted=True)
        self.preview.setFixedSize(*PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.copy_button = self.buttons.addButton("&Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.save_button = self.buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        top = QHBoxLayout()
        top.setSpacing(16)
        top.addLayout(self._form())
        top.addWidget(self.preview)
        layout = QVBoxLayout(self)
        layout.addLayout(top)
        layout.addWidget(self.buttons)
        self.format.currentIndexChanged.connect(self._refresh)
        self.preset.textActivated.connect(self._use_preset)
        self.titled.toggled.connect(self._refresh)
        self.copy_button.clicked.connect(self._copy)
        self.buttons.accepted.connect(self._save)
        self.buttons.rejected.connect(self.reject)
        self._refresh()

    def _form(self) -> QFormLayout:
        form, dimensions = QFormLayout(), _last_dimensions()
        form.addRow("&Format", self.format)
        form.addRow("Si&ze", self.preset)
        for name, (label, unit, least, most) in FIELDS.items():
            box = self.boxes[name] = QSpinBox(minimum=least, maximum=most, suffix=unit)
            box.setAccessibleName(label[1:])
            box.setValue(int(getattr(dimensions, name)))
            box.valueChanged.connect(self._refresh)
            form.addRow(label, box)
        form.addRow("", self.pixels)
        form.addRow("", self.titled)
        return form

    @property
    def picture(self) -> Picture:
        figure = self._figure if self.titled.isChecked() else replace(self._figure, title="")
        return Picture(
            figure, PictureSize(**{name: box.value() for name, box in self.boxes.items()}), self._spans
        )

    def _use_preset(self, name: str) -> None:
        self.boxes["width"].setValue(SIZES[name][0])
        self.boxes["height"].setValue(SIZES[name][1])

    def _refresh(self) -> None:
        picture, raster = self.picture, self.format.currentData() == ".png"
        dimensions = picture.dimensions
        named = [
            index
            for index, size in enumerate(SIZES.values())
            if size == (dimensions.width, dimensions.height)
        ]
        self.preset.setCurrentIndex(named[0] if named else -1)
        self.boxes["dpi"].setEnabled(raster)
        size = (dimensions.inches * dimensions.dpi).toSize()
        self.pixels.setText(f"{size.width()} × {size.height()} pixels" if raster else "Sharp at any size")
        dpi = min(PREVIEW[0] / dimensions.inches.width(), PREVIEW[1] / dimensions.inches.height())
        small = replace(picture, dimensions=replace(dimensions, dpi=int(dpi * self.devicePixelRatioF())))
        self._controller.run("preview", small.image, self._show_preview)

    def _show_preview(self, image: QImage) -> None:
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(image))

    def done(self, result: int) -> None:
        self._controller.worker.drop("preview")
        if result:
            settings = preferences.settings()
            settings.setValue("picture/format", self.format.currentData())
            for name, box in self.boxes.items():
                settings.setValue(f"picture/{name}", box.value())
        super().done(result)

    def _copy(self) -> None:
        _copy(self._controller, self.picture)
        self.accept()

    def _save(self) -> None:
        picture, chosen = self.picture, self.format.currentData()
        suffixes = sorted(FORMATS, key=lambda suffix: suffix != chosen)
        self.accept()
        ask_and_save(
            self._controller,
            self._window,
            "plot",
            suffixes,
            lambda suffix, file: file.write(FORMATS[suffix](picture)),
        )
