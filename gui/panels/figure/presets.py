"""The inspector's Style section: presets, the size of exports, and what holds for the whole figure."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QPushButton

from engine.document.compositions import SIZE_LIMITS
from engine.document.figure_style import UNSTYLED, Preset
from engine.document.project.archive import Damaged
from engine.document.project.records import from_json, to_json
from engine.problems import Refusal
from engine.report.presets import BUILT_IN, preset_from, with_preset
from engine.report.styling import look_of
from engine.wording import quoted
from gui import preferences, theme
from gui.controller import Controller
from gui.controls import ChoiceBox, TextBox
from gui.panels.figure.fields import read_value, spell_value
from gui.panels.figure.section import Section, check_box, side_by_side
from gui.widgets import Label, icon, tool_button

SIZES = {"width": ("Width", "mm"), "height": ("Height", "mm"), "font_points": ("Text size", "pt")}
CUSTOM = "Custom"


def own_presets() -> list[Preset]:
    with suppress(Damaged, ValueError):
        return list(from_json(tuple[Preset, ...], str(preferences.settings().value("presets", "[]"))))
    return []


def _keep(presets: list[Preset]) -> None:
    preferences.settings().setValue("presets", to_json(presets))


class PresetsSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._own = own_presets()
        self.preset, self.name = ChoiceBox(), TextBox("Name of your preset")
        self.preset.setAccessibleName("Preset")
        self.name.setAccessibleName("Name of your preset")
        self.delete = tool_button("trash-can-outline", "Delete this preset", self._delete)
        self.grid = check_box("Grid", lambda on: self.change("Switch the grid", grid=on))
        self.frame = check_box("Frame", lambda on: self.change("Switch the frame", frame=on))
        self.black_and_white = check_box(
            "Black and white", lambda on: self.change("Switch black and white", black_and_white=on)
        )
        self.sizes = {field: TextBox() for field in SIZES}
        self.save = QPushButton("Save", autoDefault=False)
        self.reset = QPushButton(icon("restore"), "Reset this figure", autoDefault=False)
        self.preset.chosen.connect(self._apply)
        self.save.clicked.connect(lambda: self.typed(self._save)(self.name.text().strip()))
        self.name.returnPressed.connect(self.save.click)
        self.reset.clicked.connect(lambda: self.restyle("Reset the figure", lambda _: UNSTYLED))
        self._lay_out()

    def _lay_out(self) -> None:
        rows = self.add_rows()
        rows.add("Preset", side_by_side(self.preset, self.delete))
        for box in (self.grid, self.frame, self.black_and_white):
            rows.addRow("", box)
        self._add_heading("Size when exported")
        rows = self.add_rows()
        for field, (label, unit) in SIZES.items():
            self.sizes[field].setAccessibleName(label)
            self.sizes[field].entered.connect(self.typed(partial(self._resize, field)))
            rows.add(label, side_by_side(self.sizes[field], suffix := Label(unit, muted=True)))
            suffix.setMinimumWidth(suffix.fontMetrics().horizontalAdvance("mm"))
        self._add_heading("Keep this look for other figures")
        self.column.addWidget(side_by_side(self.name, self.save))
        self.column.addSpacing(2 * theme.SPACING)
        self.column.addWidget(self.reset)

    def _add_heading(self, text: str) -> None:
        self.column.addSpacing(theme.SPACING)
        self.column.addWidget(Label(text, muted=True))

    @property
    def _preset(self) -> Preset:
        return self.subject.style.preset or BUILT_IN[0]

    def refresh(self) -> None:
        look = look_of(self.subject.figure, self.subject.style)
        self.preset.show_options(
            [(each.name, each.name) for each in (*BUILT_IN, *self._own)], self._preset.name
        )
        self.delete.setVisible(any(each.name == self._preset.name for each in self._own))
        self.grid.setChecked(look.grid is not False)
        self.frame.setChecked(look.frame)
        self.black_and_white.setChecked(look.monochrome)
        for field, box in self.sizes.items():
            box.show_text(spell_value(getattr(self._preset, field)))
        self.reset.setEnabled(self.subject.style != UNSTYLED)

    def _apply(self, name: str) -> None:
        for preset in (*BUILT_IN, *self._own):
            if preset.name == name:
                self.restyle("Apply a preset", partial(with_preset, self.subject.figure, preset=preset))

    def _resize(self, field: str, text: str) -> None:
        (label, unit), (least, most) = SIZES[field], SIZE_LIMITS[field]
        value = read_value(text)
        if not least <= value <= most:
            raise Refusal(f"The {label.lower()} must be from {least} to {most} {unit}.")
        changes: dict[str, Any] = {field: round(value), "name": CUSTOM}
        self.change("Change the size", preset=replace(self._preset, **changes))

    def _save(self, name: str) -> None:
        if not name:
            raise Refusal("A preset needs a name.")
        self._own = own_presets()  # another window may have added to them
        if name in (CUSTOM, *(each.name for each in (*BUILT_IN, *self._own))):
            raise Refusal(f"There is already a preset called {quoted(name)}. Choose another name.")
        preset = preset_from(self.subject.figure, self.subject.style, name)
        self._own.append(preset)
        _keep(self._own)
        self.name.show_text("")
        self.change("Save a preset", preset=preset)
        self.controller.announced.emit(f"Saved the preset {quoted(name)}")

    def _delete(self) -> None:
        """The figure keeps its copy, and can be saved as a preset again."""
        self._own = [each for each in own_presets() if each.name != self._preset.name]
        _keep(self._own)
        self.change("Delete a preset", preset=replace(self._preset, name=CUSTOM))
