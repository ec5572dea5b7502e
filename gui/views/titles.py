"""The dialog for a figure's titles."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from engine.document import Document
from engine.report.content import Figure
from gui.controller import Controller

Button = QDialogButtonBox.StandardButton


class TitlesDialog(QDialog):
    def __init__(self, controller: Controller, figure: Figure, field: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._controller, self._key = controller, figure.id
        self._titles = {"title": figure.title, "x_title": figure.x.title, "y_title": figure.y.title}
        self.fields = {name: QLineEdit(text) for name, text in self._titles.items()}
        self.setWindowTitle("Edit titles")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        form = QFormLayout(self)
        for label, box in zip(("&Title", "&X axis", "&Y axis"), self.fields.values(), strict=True):
            box.setAccessibleName(label[1:])
            box.setMinimumWidth(320)
            form.addRow(label, box)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel | Button.RestoreDefaults)
        self.buttons.accepted.connect(self._store)
        self.buttons.rejected.connect(self.reject)
        self.buttons.button(Button.RestoreDefaults).clicked.connect(self._restore)
        form.addRow(self.buttons)
        self.fields[field].setFocus()
        self.fields[field].selectAll()

    def _store(self) -> None:
        """Only what was changed is stored, so that the other titles go on following the model."""
        texts = {name: box.text() for name, box in self.fields.items()}

        def change(document: Document) -> Document:
            for name, text in texts.items():
                if text != self._titles[name]:
                    document = document.with_setting(f"{self._key}.{name}", text.strip())
            return document

        self._controller.edit("Edit titles", change)
        self.accept()

    def _restore(self) -> None:
        keys = {f"{self._key}.{name}" for name in self.fields}

        def change(document: Document) -> Document:
            kept = {key: value for key, value in document.analysis.settings.items() if key not in keys}
            return document if kept == document.analysis.settings else document.with_analysis(settings=kept)

        self._controller.edit("Restore titles", change)
        self.accept()
