"""The model dock: the list of models, the kind of the current one, its form, and how it reports."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engine.document import Document
from engine.models.conversion import convert
from engine.models.spec import Model
from engine.table.table import Table
from gui import theme
from gui.controller import Controller
from gui.controls import Segments
from gui.edits import Change
from gui.panels.model.form import ModelForm
from gui.panels.model.formula_box import FormulaBox
from gui.panels.model.inference_options import InferenceOptions
from gui.panels.model.kinds import KINDS, KindEntry, entry_for
from gui.panels.model.model_list import ModelList
from gui.widgets import action, icon, literal


class ModelPanel(QScrollArea):
    needed = Signal()  # in view, for a command

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._forms: dict[KindEntry, ModelForm[Any]] = {}
        self._showing: tuple[Model, Table] | None = None
        self._owner: object = None  # which model the forms are for
        self._conversions: list[Model] = []  # of one model, so that going back to a kind loses nothing
        self.commands = self._commands()
        self.models = ModelList(controller, self.commands)
        self.kinds = Segments([(kind.spec.kind, kind.title, kind.purpose) for kind in KINDS], per_line=3)
        self.kinds.setAccessibleName("Kind of model")
        self.inference = InferenceOptions(controller)
        self.more_button = QToolButton(autoRaise=True)
        self._body, self.more = QWidget(), QWidget()
        self._form_place, self._more_place = QVBoxLayout(), QVBoxLayout(self.more)
        self._lay_out()
        self.kinds.chosen.connect(self._choose_kind)
        self.more_button.toggled.connect(self._show_more)
        controller.document_changed.connect(self._refresh)
        controller.document_replaced.connect(self._conversions.clear)
        controller.document_replaced.connect(self._discard_typing)
        self._refresh()

    @property
    def form(self) -> ModelForm[Any]:
        """The form of the current model."""
        assert self._showing is not None
        return self._forms[entry_for(self._showing[0])]

    def build_form(self, kind: KindEntry = KINDS[0]) -> None:
        """The first one takes 50 ms, which is best spent before there are data."""
        if kind not in self._forms:
            form = self._forms[kind] = kind.form(self._controller)
            form.hide()
            form.more.hide()
            self._form_place.addWidget(form)
            self._more_place.insertWidget(0, form.more)

    def _commands(self) -> list[QAction]:
        def edit(label: str, change: Change) -> Callable[[], object]:
            return lambda: self._controller.edit(label, change)

        new = edit("Add a model", _with_new_model)
        return [
            action(self, "&New model", new, "plus", "Ctrl+M", "Start another model of this table"),
            action(
                self,
                "&Duplicate model",
                edit("Duplicate the model", Document.duplicate),
                "content-duplicate",
                "Ctrl+D",
                "Copy this model, to vary it and compare the two",
            ),
            action(
                self, "&Rename model", self._rename, "pencil-outline", "Ctrl+Shift+R", "Rename this model"
            ),
            action(
                self,
                "De&lete model",
                edit("Delete the model", Document.delete),
                "trash-can-outline",
                "",
                "Delete this model",
            ),
        ]

    def _lay_out(self) -> None:
        self.more_button.setCheckable(True)
        self.more_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more_button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.more_button.setAccessibleName("More options")
        theme.style(
            self.more_button, "QToolButton { border: 0; color: $ink } QToolButton:focus { color: $accent }"
        )
        self._more_place.setContentsMargins(0, 0, 0, 0)
        self._more_place.addWidget(self.inference.more)
        layout = QVBoxLayout(self._body)
        layout.setContentsMargins(theme.SPACING, theme.SPACING // 2, theme.SPACING, theme.SPACING)
        layout.setSpacing(theme.SPACING - 2)
        layout.addWidget(self.models)
        layout.addLayout(self._buttons())
        layout.addWidget(self.kinds)
        layout.addLayout(self._form_place)
        for widget in (self.inference, self.more_button, self.more):
            layout.addWidget(widget)
        layout.addStretch()
        self.setWidget(self._body)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumWidth(270)

    def _buttons(self) -> QHBoxLayout:
        row = QHBoxLayout()
        row.setSpacing(0)
        for place, command in enumerate(self.commands):
            command.setIconText(command.iconText().removesuffix(" model"))
            button = QToolButton(autoRaise=True)
            button.setDefaultAction(command)
            button.setAccessibleName(command.text().replace("&", ""))
            if place < 2:
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            row.addWidget(button)
        row.insertStretch(2)
        return row

    def _rename(self) -> None:
        self.needed.emit()
        self.models.begin_rename()

    def _refresh(self) -> None:
        document = self._controller.document
        for command in self.commands:
            command.setEnabled(document is not None)
        if document is None:
            return
        self.commands[-1].setEnabled(len(document.analyses) > 1)
        model, table = document.analysis.model, document.table
        owner = document.name, document.current, document.analysis.name, entry_for(model)
        if owner != self._owner:
            self._owner = owner
            self._discard_typing()
        if self._showing is not None and self._showing[0] is model and self._showing[1] is table:
            return
        self._showing = model, table
        self._bring_up(entry_for(model))
        self.form.show_model(model, table)
        self.inference.show_model(model, table)
        self._show_more()

    def _discard_typing(self) -> None:
        """Refused text, and the reason, belong to the model for which it was typed."""
        for box in self.findChildren(FormulaBox):
            box.discard_typing()

    def _bring_up(self, kind: KindEntry) -> None:
        self.kinds.show_value(kind.spec.kind)
        self.build_form(kind)
        for other, form in sorted(self._forms.items(), key=lambda pair: pair[0] is kind):
            form.setVisible(other is kind)
            form.more.setVisible(other is kind)

    def _show_more(self) -> None:
        unfolded = self.more_button.isChecked()
        in_use = [] if unfolded else [*self.form.unusual_options(), *self.inference.unusual_options()]
        self.more_button.setText(literal(f"More: {', '.join(in_use)}" if in_use else "More options"))
        self.more_button.setIcon(icon("chevron-down" if unfolded else "chevron-right"))
        self.more.setVisible(unfolded)

    def _choose_kind(self, name: str) -> None:
        if self._showing is None:
            return
        kind, (model, table) = next(kind for kind in KINDS if kind.spec.kind == name), self._showing
        if not any(model is known for known in self._conversions):
            self._conversions[:] = [model]
        if all(entry_for(known) is not kind for known in self._conversions):
            self._conversions.append(convert(kind.spec, self._conversions[0], table))
        converted = next(known for known in self._conversions if entry_for(known) is kind)
        self._controller.set_model(f"Change to {kind.title}", converted)


def _with_new_model(document: Document) -> Document:
    from engine.document.first_model import first_model  # the window starts without the fitting code

    return document.add_model(first_model(document.table))
