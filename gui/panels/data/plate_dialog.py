"""The plate map: select wells, and say what they hold."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QColor, QGuiApplication, QIcon, QKeySequence, QPixmap
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from engine.document.plates import MappedPlate, with_map
from engine.problems import Refusal
from engine.table.plates.painting import Brush, PlateMap, cleared, painted, pasted
from engine.table.plates.wells import position_of
from gui import theme
from gui.controller import Controller
from gui.panels.data.dialogs import ChangeDialog
from gui.panels.data.plate_brush import BrushForm
from gui.panels.data.plate_grid import ROLE_COLOURS, PlateGrid
from gui.widgets import Label, action, icon

BRUSHES = {
    "Standards": Brush("standard", top=100),
    "Dilution series": Brush("sample", top=100),
    "Samples": Brush("sample", replicates=1),
    "Blank": Brush("blank"),
    "Positive control": Brush("positive control"),
    "Negative control": Brush("negative control"),
}
HINT = "Drag over wells, or click the headings of rows and columns. Then choose what they hold."
Keys = QKeySequence.StandardKey


class PlateDialog(ChangeDialog):
    def __init__(self, controller: Controller, parent: QWidget, plate: MappedPlate) -> None:
        super().__init__(controller, parent, "Plate map")
        self._readings = plate.readings.values
        self._shape = self._readings.shape[1], self._readings.shape[2]
        # The last is the map as it stands; Undo goes back through the others.
        self._maps: list[PlateMap] = [
            {at: each for each in plate.step.wells if (at := position_of(each.name))}
        ]
        self.grid, self.details, self.plates = PlateGrid(self._shape), BrushForm(), QComboBox()
        self.plates.addItems(plate.readings.titles)
        self.plates.setAccessibleName("Plate")
        self._brushes = [self._brush_button(text, brush) for text, brush in BRUSHES.items()]
        self._clear = self._command("Clear", "eraser", Keys.Delete, self._clear_wells)
        self._paste = self._command("Paste", "content-paste", Keys.Paste, self._paste_grid)
        self._paste.setToolTip("A grid of names or of concentrations, copied from a spreadsheet")
        self._undo = self._command("Undo", "undo", Keys.Undo, self._go_back)
        self._lay_out()
        self.grid.itemSelectionChanged.connect(self._end_stroke)
        self.details.changed.connect(self._repaint_stroke)
        self.plates.currentIndexChanged.connect(lambda _: self._refresh())
        self.change = lambda: partial(with_map, wells=tuple(self._maps[-1].values()))
        self._refresh()
        self.grid.setFocus()

    def _brush_button(self, text: str, brush: Brush) -> QPushButton:
        swatch = QPixmap(14, 14)
        swatch.fill(QColor(ROLE_COLOURS[brush.role]))
        swatches = QIcon(swatch)
        swatches.addPixmap(swatch, QIcon.Mode.Disabled)  # the buttons are the legend too
        button = QPushButton(swatches, text, autoDefault=False)
        button.clicked.connect(lambda: self._start_stroke(brush))
        return button

    def _command(self, text: str, icon_name: str, key: Keys, run: Callable[[], None]) -> QPushButton:
        button = QPushButton(icon(icon_name), text, autoDefault=False)
        button.clicked.connect(lambda: run())
        self.addAction(action(self, text, button.click, shortcut=key))
        return button

    def _lay_out(self) -> None:
        side, commands, whole = QVBoxLayout(), QHBoxLayout(), QWidget()
        side.addWidget(Label(HINT, wrap=True, muted=True))
        for button in self._brushes:
            theme.style(button, "QPushButton { text-align: left; padding: 5px 8px }")
            side.addWidget(button)
        side.addSpacing(theme.SPACING)
        side.addWidget(self.details)
        side.addStretch()
        if self.plates.count() > 1:
            side.addWidget(Label("Every plate gets this map. The readings are of:", wrap=True, muted=True))
            side.addWidget(self.plates)
        for button in (self._clear, self._paste, self._undo):
            commands.addWidget(button)
        side.addLayout(commands)
        panel, row = QWidget(), QHBoxLayout(whole)
        panel.setLayout(side)
        panel.setFixedWidth(max(260, commands.minimumSize().width()))
        for layout in (side, row):
            layout.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.grid, 1)
        row.addWidget(panel)
        outer = self.layout()
        assert isinstance(outer, QVBoxLayout)
        outer.insertWidget(0, whole, 1)
        self.resize(1120 if self._shape[1] == 12 else 1270, 640)

    def _refresh(self, problem: Refusal | None = None) -> None:
        self.grid.show_plate(self._maps[-1], self._readings[self.plates.currentIndex()])
        self.problem.show_notices([problem.notice()] if problem else [])
        self._enable(sound=problem is None or self.details.isHidden())

    def _enable(self, sound: bool) -> None:
        for button in (*self._brushes, self._clear):
            button.setEnabled(bool(self.grid.selected))
        self._undo.setEnabled(len(self._maps) > 1)
        self.buttons.button(self.buttons.StandardButton.Ok).setEnabled(sound)

    def _start_stroke(self, brush: Brush) -> None:
        self.details.start(brush, self.grid.selected, self._maps[-1])
        self._maps.append(self._maps[-1])
        self._repaint_stroke()

    def _repaint_stroke(self) -> None:
        """While a detail cannot be read the wells are as before, and keep no half-typed value."""
        try:
            self._maps[-1] = painted(self._maps[-2], self.grid.selected, self.details.brush())
            self._refresh()
        except Refusal as refusal:
            self._maps[-1] = self._maps[-2]
            self._refresh(refusal)

    def _end_stroke(self) -> None:
        self.details.hide()
        self.problem.show_notices([])
        self._enable(sound=True)

    def _show_map(self, *maps: PlateMap) -> None:
        self._maps = list(maps)
        self.details.hide()
        self._refresh()

    def _clear_wells(self) -> None:
        self._show_map(*self._maps, cleared(self._maps[-1], self.grid.selected))

    def _paste_grid(self) -> None:
        text, corner = QGuiApplication.clipboard().text(), min(self.grid.selected, default=(0, 0))
        try:
            self._show_map(*self._maps, pasted(self._maps[-1], text, corner, self._shape))
        except Refusal as refusal:
            self.details.hide()
            self._refresh(refusal)

    def _go_back(self) -> None:
        self._show_map(*self._maps[:-1])
