"""What every dialog that exports a figure has: its format and size, a preview, and its caption."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QPlainTextEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from engine.document.compositions import SIZE_LIMITS
from engine.problems import Refusal
from engine.report.captions import caption_of
from engine.report.content import Composite, Figure
from gui import preferences
from gui.controller import Controller
from gui.export.pictures import FORMATS, RASTER_FORMATS, Picture, PictureSize
from gui.export.saving import FILTERS, ask_and_save
from gui.plotting.viewport import Span
from gui.widgets import Label, tool_button

OWN_SIZE = "The figure's own"
SIZES = {
    "One column": (85, 70),
    "One and a half columns": (120, 90),
    "Two columns": (175, 110),
    "Page width": (160, 100),
    "Slide": (240, 135),
}
# Each field of `PictureSize`: its label, unit and limits.
FIELDS = {
    "width": ("&Width", " mm", *SIZE_LIMITS["width"]),
    "height": ("&Height", " mm", *SIZE_LIMITS["height"]),
    "font_points": ("&Text size", " pt", *SIZE_LIMITS["font_points"]),
    "dpi": ("&Resolution", " dpi", 50, 1200),
}
PREVIEW = (680, 420)


def copy_picture(controller: Controller, picture: Picture) -> None:
    def finish(image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        controller.announced.emit("Copied the plot")

    controller.run("copy plot", picture.image, finish, label="Copying the plot")


def last_dimensions() -> PictureSize:
    settings, known = preferences.settings(), {}
    for name, (_, _, least, most) in FIELDS.items():
        text = str(settings.value(f"picture/{name}"))
        if text.isdecimal() and least <= int(text) <= most:
            known[name] = int(text)
    return PictureSize(**known)


class ExportDialog(QDialog):
    """The preview and the file are painted from the one `picture`. Subclasses call `show_figure`."""

    def __init__(
        self, controller: Controller, parent: QWidget, leave: QDialogButtonBox.StandardButton
    ) -> None:
        super().__init__(parent.window())
        self._controller, self._window = controller, parent.window()
        self._figure: Figure | Composite | None = None
        self._spans: tuple[Span, Span] | None = None
        self.own_size: PictureSize | None = None  # what the figure's preset asks for
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.format, self.preset = QComboBox(), QComboBox()
        self.boxes: dict[str, QSpinBox] = {}
        self.preview, self.pixels = Label(wrap=True), Label(muted=True)
        self.caption = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.captioned = QCheckBox("Include the c&aption")
        self.buttons = QDialogButtonBox(leave)
        self.copy_button = self.buttons.addButton("&Copy", QDialogButtonBox.ButtonRole.ActionRole)
        self.save_button = self.buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.form, self.side = QFormLayout(), QVBoxLayout()
        self._fill_form()
        self._lay_out()
        self.format.currentIndexChanged.connect(self.refresh)
        self.preset.textActivated.connect(self._use_preset)
        self.captioned.toggled.connect(self.refresh)
        self.copy_button.clicked.connect(self._copy)
        self.buttons.accepted.connect(self._save)
        self.buttons.rejected.connect(self.reject)

    def _fill_form(self) -> None:
        self.format.setAccessibleName("Format")
        self.preset.setAccessibleName("Size")
        for suffix in FORMATS:
            if self.format.findText(name := FILTERS[suffix].partition(" (")[0]) < 0:
                self.format.addItem(name, suffix)
        self.format.setCurrentIndex(
            max(self.format.findData(preferences.settings().value("picture/format")), 0)
        )
        self.preset.addItems(list(SIZES))
        self.preset.setPlaceholderText("Custom")
        self.form.addRow("&Format", self.format)
        self.form.addRow("Si&ze", self.preset)
        dimensions = last_dimensions()
        for name, (label, unit, least, most) in FIELDS.items():
            box = self.boxes[name] = QSpinBox(minimum=least, maximum=most, suffix=unit)
            box.setAccessibleName(label[1:])
            box.setValue(round(getattr(dimensions, name)))
            box.valueChanged.connect(self.refresh)
            self.form.addRow(label, box)
        self.form.addRow("", self.pixels)
        self.form.addRow("", self.captioned)

    def _lay_out(self) -> None:
        self.preview.setFixedSize(*PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview")
        self.caption.setAccessibleName("Caption")
        self.caption.setFixedHeight(5 * self.fontMetrics().height())
        caption = QHBoxLayout()
        caption.addWidget(self.caption)
        copy = tool_button("content-copy", "Copy the caption", self._copy_caption)
        caption.addWidget(copy, 0, Qt.AlignmentFlag.AlignTop)
        shown = QVBoxLayout()
        shown.addWidget(self.preview)
        shown.addLayout(caption)
        self.side.addLayout(self.form)
        top = QHBoxLayout()
        top.setSpacing(16)
        top.addLayout(self.side)
        top.addLayout(shown)
        layout = QVBoxLayout(self)
        layout.addLayout(top)
        layout.addWidget(self.buttons)

    def show_figure(self, figure: Figure | Composite, spans: tuple[Span, Span] | None = None) -> None:
        self._figure, self._spans = figure, spans
        self.refresh()

    def show_message(self, text: str) -> None:
        """In place of a figure, so that nothing can be exported."""
        self._figure = None
        self._controller.worker.drop("preview")
        self.preview.setText(text)
        self.refresh()

    def show_size(self, size: PictureSize, *names: str) -> None:
        for name in names or ("width", "height", "font_points"):
            with QSignalBlocker(self.boxes[name]):
                self.boxes[name].setValue(round(getattr(size, name)))

    def offer_own_size(self, size: PictureSize) -> None:
        if self.own_size is None:
            self.preset.insertItem(0, OWN_SIZE)
        self.own_size = size

    @property
    def dimensions(self) -> PictureSize:
        return PictureSize(**{name: box.value() for name, box in self.boxes.items()})

    @property
    def picture(self) -> Picture:
        assert self._figure is not None
        caption = self.caption.toPlainText() if self.captioned.isChecked() else ""
        return Picture(self._figure, self.dimensions, self._spans, caption)

    def _use_preset(self, name: str) -> None:
        if name in SIZES:
            self.show_size(PictureSize(*SIZES[name]), "width", "height")
        elif self.own_size:
            self.show_size(self.own_size)
        self.refresh()

    def refresh(self) -> None:
        dimensions, raster = self.dimensions, self.format.currentData() in RASTER_FORMATS
        names = {size: name for name, size in SIZES.items()}
        if self.own_size:
            names[round(self.own_size.width), round(self.own_size.height)] = OWN_SIZE
        size = round(dimensions.width), round(dimensions.height)
        self.preset.setCurrentIndex(self.preset.findText(names.get(size, "")))
        self.boxes["dpi"].setEnabled(raster)
        self.caption.setPlainText(caption_of(self._figure) if self._figure else "")
        for button in (self.copy_button, self.save_button):
            button.setEnabled(self._figure is not None)
        if self._figure is None:
            return
        picture = self.picture
        inches = picture.inches
        pixels = (inches * dimensions.dpi).toSize()
        self.pixels.setText(f"{pixels.width()} × {pixels.height()} pixels" if raster else "Sharp at any size")
        dpi = min(PREVIEW[0] / inches.width(), PREVIEW[1] / inches.height())
        small = replace(picture, dimensions=replace(dimensions, dpi=int(dpi * self.devicePixelRatioF())))
        self._controller.run("preview", small.image, self._show_preview, refused=self.show_refusal)

    def show_refusal(self, refusal: Refusal) -> None:
        self.show_message(refusal.message)

    def _show_preview(self, image: QImage) -> None:
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(image))

    def remember(self, *fields: str) -> None:
        """Start the next export with this format, and these fields of the size."""
        settings = preferences.settings()
        settings.setValue("picture/format", self.format.currentData())
        for name in fields:
            settings.setValue(f"picture/{name}", self.boxes[name].value())

    def done(self, result: int) -> None:
        self._controller.worker.drop("preview")
        if result:
            self.remember(*(("dpi",) if self.own_size else self.boxes))
        super().done(result)

    def _copy_caption(self) -> None:
        QGuiApplication.clipboard().setText(self.caption.toPlainText())
        self._controller.announced.emit("Copied the caption")

    def _copy(self) -> None:
        copy_picture(self._controller, self.picture)
        self.accept()

    def _save(self) -> None:
        picture, chosen = self.picture, self.format.currentData()
        suffixes = sorted(FORMATS, key=lambda suffix: suffix != chosen)
        what = "figure" if isinstance(picture.figure, Composite) else "plot"
        self.accept()
        ask_and_save(
            self._controller,
            self._window,
            what,
            suffixes,
            lambda suffix, file: file.write(FORMATS[suffix](picture)),
        )
