"""A figure on the page: its plot, caption, buttons and menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import floor, log10

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSizePolicy, QVBoxLayout, QWidget

from engine.document.figure_style import FigureStyle
from engine.report.captions import name_of
from engine.report.content import Figure, Legend, MatrixCell, Rule
from engine.report.markup import plain
from engine.report.styling import annotation_index
from engine.wording import count
from gui.controller import NO_ROWS, Controller
from gui.export.composites import offer_figures
from gui.export.figures import FigureDialog, copy_figure
from gui.plotting.parts import Part, Place
from gui.plotting.plot import Plot
from gui.plotting.viewport import Span
from gui.views.selection import Selection
from gui.widgets import Label, action, tool_button

BUTTONS_WIDTH = 72
LEAST_WIDTH = 320
DRAGGED_DIGITS = 4  # finer than a pixel
SETTING_DIGITS = 3
_TOOLS = {
    "select": ("Drag to select", Qt.CursorShape.ArrowCursor),
    "pan": ("Drag to pan", Qt.CursorShape.OpenHandCursor),
    "zoom": ("Drag to zoom", Qt.CursorShape.CrossCursor),
}


class FigureView(QWidget):
    def __init__(self, controller: Controller, selection: Selection) -> None:
        super().__init__()
        self._controller, self._selection = controller, selection
        self._tool = "select"
        self._placing = 0  # which annotation awaits a click
        self.plot = Plot(selection.describe, BUTTONS_WIDTH)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.MinimumExpanding)
        self.caption = Label(wrap=True, muted=True)
        self.caption.setContentsMargins(8, 0, 8, 0)
        self.caption.setMinimumWidth(1)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.plot, 1)
        layout.addWidget(self.caption)
        self.reset_button = tool_button("magnify-remove-outline", "Reset zoom", self.plot.navigator.reset)
        self.menu_button = tool_button("dots-horizontal", "Plot options and export", self._drop_menu)
        self.edit_button = tool_button("palette-outline", "Edit figure", self.edit)
        corner = QHBoxLayout(self.plot.viewport())
        corner.setContentsMargins(0, 0, 0, 0)
        corner.setSpacing(0)
        corner.addStretch()
        for button in (self.reset_button, self.edit_button, self.menu_button):
            corner.addWidget(button, 0, Qt.AlignmentFlag.AlignTop)
        self.plot.picked.connect(selection.pick)
        self.plot.cell_chosen.connect(self._start_model)
        self.plot.part_chosen.connect(self.edit)
        self.plot.legend_moved.connect(self._move_legend)
        self.plot.annotation_moved.connect(self._move_annotation)
        self.plot.place_chosen.connect(lambda place: self._put_annotation(self._placing, place))
        self.plot.zoom_changed.connect(self._show_zoom)
        self.plot.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.plot.customContextMenuRequested.connect(self._pop_up_menu)
        self.plot.installEventFilter(self)
        selection.changed.connect(self._show_selection)

    @property
    def figure(self) -> Figure:
        assert self.plot.drawing is not None
        return self.plot.drawing.figure

    @property
    def name(self) -> str:
        return figure_name(self.figure)

    @property
    def _selectable(self) -> bool:
        return self.plot.drawing is not None and self.plot.drawing.selectable

    def show_block(self, figure: Figure) -> None:
        before = self.plot.drawing and self.figure
        self.plot.show_figure(figure)
        if before and before.id == figure.id and _typed_ranges(before) != _typed_ranges(figure):
            self.plot.navigator.reset()  # a zoom would hide the change
        self.caption.setText(figure.brief_caption)
        self._show_selection()
        self._use_tool(self._tool)

    def least_width(self) -> int:
        return LEAST_WIDTH

    def caption_height(self, width: int) -> int:
        if not self.figure.brief_caption:
            return 0
        metrics, room = self.caption.fontMetrics(), QRect(0, 0, width - 16, 0)
        return metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self.figure.brief_caption).height()

    def _show_selection(self) -> None:
        self.plot.show_selection(self._selection.mask if self._selectable else None)

    def _show_zoom(self) -> None:
        self.reset_button.setVisible(self.plot.navigator.zoomed)

    def _use_tool(self, tool: str) -> None:
        self._tool = tool
        self.plot.navigator.tool = "pan" if tool == "select" and not self._selectable else tool
        self.plot.viewport().setCursor(_TOOLS[tool][1])

    # Commands

    def edit(self, part: Part | None = None) -> None:
        self._controller.figure_chosen.emit(self.figure.id, part or Part("series"))

    def _start_model(self, cell: MatrixCell) -> None:
        from engine.document.first_model import with_model_of  # slow to import

        change = partial(with_model_of, response=cell.response, predictor=cell.predictor)
        self._controller.set_view("fit")
        self._controller.edit(f"Fit {cell.response} against {cell.predictor}", change)

    def _move_legend(self, legend: Legend) -> None:
        self._controller.restyle(
            "Move the legend",
            self.figure.id,
            lambda style: replace(style, legend=legend.place, legend_place=legend.at),
        )

    def _move_annotation(self, part: Part, x: float, y: float) -> None:
        if (index := annotation_index(part.layer)) is not None:
            self._put_annotation(index, Place((x, y), (x, y)))
        for rule in self.figure.layers:
            if isinstance(rule, Rule) and rule.setting and rule.id == part.layer:
                value = min(max(rounded_place(self.figure, self.plot.spans, (x, y), SETTING_DIGITS)[0], 0), 1)
                self._controller.set_setting(f"Change {rule.label}", rule.setting, f"{value:g}")

    def place_annotation(self, index: int) -> None:
        """The next click on the plot moves it there."""
        self._placing = index
        self.plot.ask_for_place()
        self._controller.announced.emit("Click the plot where it should go")

    def _put_annotation(self, index: int, place: Place | None) -> None:
        if place is not None:
            values = rounded_place(self.figure, self.plot.spans, place.values, DRAGGED_DIGITS)
            self._controller.restyle(
                "Move the annotation",
                self.figure.id,
                lambda style: style.with_annotation(index, lambda each: each.moved(place.fractions, values)),
            )

    def copy(self) -> None:
        self._with_final(partial(copy_figure, self._controller))

    def export(self) -> None:
        self._with_final(lambda figure, spans: FigureDialog(self._controller, figure, spans, self).open())

    def _with_final(self, use: Callable[[Figure, tuple[Span, Span] | None], object]) -> None:
        """The final figure may need other ranges than a provisional one, unless the user has zoomed."""
        results = self._controller.results
        spans = None if results.provisional and not self.plot.navigator.zoomed else self.plot.spans
        results.with_final(self.figure, lambda figure: use(figure, spans), self._controller.report)

    def _exclude(self) -> None:
        if self._selectable and len(rows := self._selection.split()[0]):
            self._controller.exclude(rows)

    def _include(self) -> None:
        self._controller.include(self._selection.split()[1])

    def _clear_selection(self) -> None:
        self._controller.select(NO_ROWS)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """While the plot has the focus, its keys come before the window's shortcuts."""
        if isinstance(event, QKeyEvent) and (command := self._command_for(event)):
            if event.type() == QEvent.Type.KeyPress:
                command()
            event.accept()
            return True
        return False

    def _command_for(self, event: QKeyEvent) -> Callable[[], object] | None:
        if event.matches(QKeySequence.StandardKey.Copy):
            return self.copy
        commands: dict[int, Callable[[], object]] = {
            Qt.Key.Key_Delete: self._exclude,
            Qt.Key.Key_Backspace: self._exclude,
            Qt.Key.Key_Home: self.plot.navigator.reset,
            Qt.Key.Key_F2: self.edit,
        }
        if len(self._controller.selection):  # else Escape is the window's, to cancel
            commands[Qt.Key.Key_Escape] = self._clear_selection
        return commands.get(event.key())

    # The menu

    def _drop_menu(self) -> None:
        self._menu().popup(self.menu_button.mapToGlobal(self.menu_button.rect().bottomLeft()))

    def _pop_up_menu(self, spot: QPoint) -> None:
        found = self.plot.nearest(QPointF(spot))
        if found and (rows := found[0].rows) is not None and rows[found[1]] not in self._controller.selection:
            self._selection.pick(found[0].rows_of(np.array(found[1:])), adding=False)
        self._menu().popup(self.plot.mapToGlobal(spot))

    def _menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.plot.put_aside.connect(menu.close)  # a late reply may take the figure away
        for add_section in (self._add_row_actions, self._add_zoom_actions, self._add_style_actions):
            add_section(menu)
            menu.addSeparator()
        _add(menu, "Copy plot", self.copy, "content-copy", "Ctrl+C")
        _add(menu, "Export plot…", self.export, "export-variant")
        offer_figures(menu, self._controller, self.figure, self)
        return menu

    def _add_row_actions(self, menu: QMenu) -> None:
        if not self._selectable:
            return
        used, excluded = map(len, self._selection.split())
        text = f"Exclude {count(used, 'row')}" if used else "Exclude selected rows"
        _add(menu, text, self._exclude, "eye-off-outline", "Del").setEnabled(used > 0)
        if excluded:
            _add(menu, f"Include {count(excluded, 'row')}", self._include, "eye-outline")
        _add(menu, "Clear selection", self._clear_selection, key="Esc").setEnabled(used + excluded > 0)

    def _add_zoom_actions(self, menu: QMenu) -> None:
        tools = QActionGroup(menu)
        for tool, (text, _) in _TOOLS.items():
            if tool != "select" or self._selectable:
                choice = tools.addAction(_add(menu, text, partial(self._use_tool, tool)))
                choice.setCheckable(True)
                choice.setChecked(tool == self.plot.navigator.tool)
        reset = _add(menu, "Reset zoom", self.plot.navigator.reset, "magnify-remove-outline", "Home")
        reset.setEnabled(self.plot.navigator.zoomed)

    def _add_style_actions(self, menu: QMenu) -> None:
        for name, axis in (("x", self.figure.x), ("y", self.figure.y)):
            label = f"{'Linear' if axis.log else 'Logarithmic'} {name} axis"
            change = partial(FigureStyle.with_axis, name=name, log=not axis.log)
            store = partial(self._controller.restyle, label, self.figure.id, change)
            toggle = _add(menu, f"Logarithmic {name} axis", store)
            toggle.setCheckable(True)
            toggle.setChecked(axis.log)
            toggle.setEnabled(axis.kind == "number")
        _add(menu, "Edit figure", self.edit, "palette-outline", "F2")


def figure_name(figure: Figure) -> str:
    return plain(figure.title) or name_of(figure)


def rounded_place(figure: Figure, spans: tuple[Span, Span], values: Span, digits: int) -> Span:
    """To so many digits of each axis's range, or of the value itself on a log axis."""
    x, y = (
        float(f"{value:.{digits}g}") if axis.log else round(value, digits - 1 - floor(log10(high - low)))
        for axis, (low, high), value in zip((figure.x, figure.y), spans, values, strict=True)
    )
    return x, y


def _typed_ranges(figure: Figure) -> list[float | None]:
    return [end for axis in (figure.x, figure.y) for end in (axis.minimum, axis.maximum)]


def _add(menu: QMenu, text: str, command: Callable[[], object], icon: str = "", key: str = "") -> QAction:
    made = action(menu, text, command, icon, key)
    made.setShortcutVisibleInContextMenu(True)
    menu.addAction(made)
    return made
