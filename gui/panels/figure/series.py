"""The inspector's Series section: what is drawn, and how each group or layer looks."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QTreeWidget, QTreeWidgetItem

from engine.document.figure_style import FigureStyle
from engine.report.content import DASHES, SYMBOLS, Band, Choice, Colour, Points, Toggle
from engine.report.markup import Markup, as_markup, plain
from engine.report.series import Series, groups_of, layers_of, valid_fields
from engine.report.styling import look_of
from gui.controller import Controller
from gui.controls import ChoiceBox
from gui.panels.figure.fields import MarkupBox, PointsBox, Swatches, swatch
from gui.panels.figure.section import Section, check_box, flat_button, plain_list, side_by_side
from gui.plotting.parts import Part
from gui.widgets import tool_button, tooltip

POINTS_KEY = "points"  # of the page's control that chooses between rows, means, boxes and violins
SIZES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16)
WIDTHS = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4)
FEWEST_LINES = 4  # that the list keeps in a low window
CHECKS = Qt.CheckState.Unchecked, Qt.CheckState.Checked


class SeriesSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._series: list[Series] = []
        self._chosen: tuple[bool, str] | None = None
        self._bands: dict[str, QCheckBox] = {}
        self._add_content()
        self._add_list()
        self._add_looks()

    def _add_content(self) -> None:
        self.points = ChoiceBox()
        self.points.chosen.connect(
            lambda value: self.controller.set_setting("Change the points", POINTS_KEY, value)
        )
        self.panels = check_box(
            "One panel for each group", lambda on: self.change("Switch panels", panels=on)
        )
        self._content = self.add_rows()
        self._content.add("Points", self.points)
        self.column.addLayout(bands := QHBoxLayout())
        self._bands_line = bands
        self.column.addWidget(self.panels)

    def _add_list(self) -> None:
        self.list = plain_list("Series")
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.itemChanged.connect(self._tick)
        self.list.itemSelectionChanged.connect(self._follow_selection)
        self.column.addWidget(self.list, 100)
        self.up = tool_button("arrow-up", "Move up", partial(self._move, -1))
        self.down = tool_button("arrow-down", "Move down", partial(self._move, 1))
        line = QHBoxLayout()
        self._group_buttons = [self.up, self.down]
        for text, hidden in (("Show all", False), ("Hide all", True)):
            button = flat_button(text, partial(self._hide_groups, text, hidden))
            button.setToolTip(f"{text} groups. The fit stays as it is.")
            self._group_buttons.append(button)
            line.addWidget(button)
        line.addStretch()
        line.addWidget(self.up)
        line.addWidget(self.down)
        self.column.addLayout(line)
        self.column.addSpacing(2)

    def _add_looks(self) -> None:
        self.name, self.colours = MarkupBox("Not in the legend"), Swatches()
        self.symbol, self.dash = ChoiceBox(), ChoiceBox()
        self.symbol.setAccessibleName("Shape")
        self.dash.setAccessibleName("Dashes")
        self.symbol_size = PointsBox("Symbol size", SIZES, lambda size: self._set("size", size=size))
        self.line_width = PointsBox("Line width", WIDTHS, lambda width: self._set("line", width=width))
        self.hollow = check_box("Open symbols", lambda on: self._set("symbol", hollow=on))
        self.name.entered.connect(lambda text: self._set("name", name=text or None))
        self.colours.chosen.connect(lambda colour: self._set("colour", colour=colour))
        self.symbol.chosen.connect(lambda symbol: self._set("symbol", symbol=symbol))
        self.dash.chosen.connect(lambda dash: self._set("line", dash=dash))
        self._symbols, self._lines = (
            side_by_side(self.symbol, self.symbol_size),
            side_by_side(self.dash, self.line_width),
        )
        self._looks = self.add_rows()
        self._looks.add("Name", self.name, "As the legend gives it")
        self._looks.add("Colour", self.colours)
        self._looks.add("Symbol", self._symbols)
        self._looks.addRow("", self.hollow)
        self._looks.add("Line", self._lines)

    # Showing

    @property
    def _groups(self) -> list[Series]:
        return [each for each in self._series if each.is_group]

    @property
    def _selected(self) -> list[Series]:
        return [self._series[index.row()] for index in self.list.selectedIndexes()]

    def refresh(self) -> None:
        figure, style = self.subject.figure, self.subject.style
        before, self._series = self._series, [*groups_of(figure, style.order), *layers_of(figure)]
        self._show_content()
        with QSignalBlocker(self.list):
            if list(map(_key, before)) != list(map(_key, self._series)):
                self._refill()
            for row, series in enumerate(self._series):
                self._show_item(self.list.topLevelItem(row), series)
        line = max(self.list.sizeHintForRow(0), self.fontMetrics().height())
        self.list.setMinimumHeight(line * min(len(self._series), FEWEST_LINES) + 6)
        self.list.setMaximumHeight(line * len(self._series) + 6)
        self._show_looks()

    def _refill(self) -> None:
        self.list.clear()
        self.list.addTopLevelItems([QTreeWidgetItem() for _ in self._series])
        keys = list(map(_key, self._series))
        self._select(keys.index(self._chosen) if self._chosen in keys else 0)

    def _select(self, row: int) -> None:
        if item := self.list.topLevelItem(row):
            self.list.setCurrentItem(item)

    def _show_content(self) -> None:
        controls = self.subject.controls
        points = next(
            (each for each in controls if isinstance(each, Choice) and each.key == POINTS_KEY), None
        )
        self._content.setRowVisible(self.points, points is not None)
        if points:
            self.points.show_options(points.options, points.value)
        bands = {
            each.key: each for each in controls if isinstance(each, Toggle) and each.key.endswith("_band")
        }
        for key, band in bands.items():
            if key not in self._bands:
                store = partial(self.controller.set_setting, band.label, key)
                self._bands[key] = check_box(band.label, store, band.tooltip)
                self._bands_line.addWidget(self._bands[key])
            self._bands[key].setText(band.label)
            self._bands[key].setChecked(band.value)
        for key, box in self._bands.items():
            box.setVisible(key in bands)
        self.panels.setVisible(len(self._groups) > 1)
        chosen = self.subject.style.panels
        self.panels.setChecked(self.subject.figure.panels if chosen is None else chosen)

    def _show_item(self, item: QTreeWidgetItem | None, series: Series) -> None:
        assert item is not None
        own = series.style_in(self.subject.style)
        title = plain(self._name(series)) or _title(series)
        item.setText(0, title if series.is_group or not series.layers[0].series else f"{title}, all groups")
        item.setToolTip(0, tooltip(item.text(0)))
        colour = self._colour(series)
        item.setIcon(0, QIcon() if colour is None else swatch(self, colour))
        if series.is_group or f"{series.id}_band" not in self._bands:  # which has its own box above
            item.setCheckState(0, CHECKS[not own.hidden])

    def _name(self, series: Series) -> str:
        name = series.style_in(self.subject.style).name
        return as_markup(series.label) if name is None else Markup(name)

    def _colour(self, series: Series) -> Colour | None:
        """None for a layer that has each group's colour."""
        own = valid_fields(series.style_in(self.subject.style)).get("colour")
        if own is None and (series.is_group or len({layer.colour for layer in series.layers}) == 1):
            return series.colour
        return own

    def _show_looks(self) -> None:
        selected, style, groups = self._selected, self.subject.style, self._groups
        for button in self._group_buttons:
            button.setVisible(len(groups) > 1)
        place = groups.index(selected[0]) if len(selected) == 1 and selected[0].is_group else None
        self.up.setEnabled(place is not None and place > 0)
        self.down.setEnabled(place is not None and place < len(groups) - 1)

        def any_has(field: str) -> bool:
            return any(each.has(field) for each in selected)

        named = len(selected) == 1 and (
            selected[0].is_group or len(selected[0].layers) == 1 or selected[0].label
        )
        for control, applies in (
            (self.name, named),
            (self.colours, selected and not look_of(self.subject.figure, style).monochrome),
            (self._symbols, any_has("symbol")),
            (self.hollow, any_has("hollow")),
            (self._lines, any_has("width")),
        ):
            self._looks.setRowVisible(control, bool(applies))
        if not selected:
            return
        own = selected[0].style_in(style)
        self.name.show_text(self._name(selected[0]))
        self.colours.show_colour(self._colour(selected[0]))
        self.symbol.show_options(_options(SYMBOLS), own.symbol)
        self.symbol_size.show_points(own.size)
        hollow = any(isinstance(layer, Points) and layer.hollow for layer in selected[0].layers)
        self.hollow.setChecked(hollow if own.hollow is None else own.hollow)
        self.dash.setVisible(any_has("dash"))
        self.dash.show_options(_options(DASHES), own.dash)
        self.line_width.show_points(own.width)

    def go_to(self, part: Part) -> None:
        keys = list(map(_key, self._series))
        wanted = (True, part.series) if part.series else (False, part.layer)
        if wanted in keys:
            self._select(keys.index(wanted))
        self.list.setFocus()

    def _follow_selection(self) -> None:
        if selected := self._selected:
            self._chosen = _key(selected[0])
        self._show_looks()

    # Changing

    def _set(self, what: str, **changes: Any) -> None:
        self.restyle(f"Change the {what}", partial(_restyled, self._selected, changes))

    def _tick(self, item: QTreeWidgetItem) -> None:
        row, hidden = self.list.indexOfTopLevelItem(item), item.checkState(0) == CHECKS[0]
        label = "Hide a series" if hidden else "Show a series"
        self.restyle(label, partial(self._series[row].restyled, hidden=hidden))
        self._select(row)

    def _hide_groups(self, label: str, hidden: bool) -> None:
        self.restyle(label, partial(_restyled, self._groups, {"hidden": hidden}))

    def _move(self, step: int) -> None:
        order, moved = [each.id for each in self._groups], self._selected[0]
        self._chosen = _key(moved)
        place = order.index(moved.id)
        order.insert(place + step, order.pop(place))
        self.change("Reorder the series", order=tuple(order))


def _restyled(series: list[Series], changes: dict[str, Any], style: FigureStyle) -> FigureStyle:
    for each in series:
        style = each.restyled(style, **changes)
    return style


def _key(series: Series) -> tuple[bool, str]:
    return series.is_group, series.id


def _title(series: Series) -> str:
    """For one that has no label."""
    if series.is_group:
        return series.id
    return _words(series.id) + " band" * isinstance(series.layers[0], Band)


def _words(id: str) -> str:
    return id.replace("-", " ").capitalize()


def _options(ids: Sequence[str]) -> list[tuple[str | None, str]]:
    return [(None, "Auto"), *((each, _words(each)) for each in ids)]
