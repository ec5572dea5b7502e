"""The inspector's Labels section: the title, the legend and annotations."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QGridLayout, QPushButton, QTreeWidget, QTreeWidgetItem

from engine.document.figure_style import Annotation, AnnotationKind
from engine.report.content import Figure
from engine.report.markup import Markup, as_markup, plain
from engine.report.styling import annotation_index, styled_figure
from gui import theme
from gui.controller import Controller
from gui.controls import ChoiceBox, TextBox
from gui.panels.figure.fields import MarkupBox, read_value, spell_value
from gui.panels.figure.section import Section, check_box, plain_list, side_by_side
from gui.plotting.drawing import Drawing
from gui.plotting.parts import Part
from gui.views.figures import FigureView, rounded_place
from gui.widgets import Label, icon

LEGENDS = (
    ("auto", "Auto"),
    ("above", "Above the plot"),
    ("inside", "Inside the plot"),
    ("ends", "At the curves' ends"),
    ("none", "None"),
)
KINDS: dict[AnnotationKind, tuple[str, str]] = {  # the title and icon of each
    "text": ("Text", "format-text"),
    "point": ("Marked point", "map-marker-outline"),
    "equation": ("Equation", "function-variant"),
    "estimates": ("Estimates", "plus-minus"),
    "horizontal": ("Horizontal line", "border-horizontal"),
    "vertical": ("Vertical line", "border-vertical"),
}
LINE_SPACING = 0.08  # of the plot's height, between texts as they are first placed


class LabelsSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._index = 0
        self.title, self.legend = MarkupBox("No title"), ChoiceBox()
        self.title.entered.connect(lambda text: self.change("Change the title", title=text))
        self.legend.chosen.connect(
            lambda place: self.change("Place the legend", legend=place, legend_place=None)
        )
        rows = self.add_rows()
        rows.add("Title", self.title)
        rows.add("Legend", self.legend, "You can also drag the legend.")
        self._add_buttons()
        self.list = plain_list("Annotations")
        self.list.setFixedHeight(110)
        self.list.currentItemChanged.connect(lambda item: self._choose(self.list.indexOfTopLevelItem(item)))
        self.column.addWidget(self.list)
        self._add_fields()

    def _add_buttons(self) -> None:
        self.column.addSpacing(theme.SPACING)
        self.column.addWidget(Label("Add to the plot", muted=True))
        self.column.addLayout(grid := QGridLayout())
        self._adders: dict[str, QPushButton] = {}
        for place, (kind, (title, sign)) in enumerate(KINDS.items()):
            button = self._adders[kind] = QPushButton(icon(sign), title, autoDefault=False)
            button.clicked.connect(partial(self._add, kind))
            grid.addWidget(button, *divmod(place, 2))

    def _add_fields(self) -> None:
        self.text, self.at_x, self.at_y, self.parameter = MarkupBox(), TextBox(), TextBox(), ChoiceBox()
        self.drop_lines = check_box("Lines to the axes", lambda on: self._set(drop_lines=on))
        self.remove = QPushButton(icon("trash-can-outline"), "Remove", autoDefault=False)
        self.place = QPushButton(icon("crosshairs"), "Place by a click", autoDefault=False)
        self.place.clicked.connect(self._place)
        self._buttons = side_by_side(self.place, self.remove)
        self._hint = Label("You can also drag it on the plot.", muted=True)
        self.text.entered.connect(lambda text: self._set(text=text))
        self.at_x.entered.connect(
            self.typed(lambda text: self._set(x=read_value(text, self.subject.figure.x.kind)))
        )
        self.at_y.entered.connect(
            self.typed(lambda text: self._set(y=read_value(text, self.subject.figure.y.kind)))
        )
        self.parameter.chosen.connect(lambda name: self._set(parameter=name))
        self.remove.clicked.connect(lambda: self._edit("Remove the annotation", lambda _: None))
        self._rows = rows = self.add_rows()
        rows.add("Text", self.text)
        rows.add("At x", self.at_x)
        rows.add("At y", self.at_y)
        rows.add("Parameter", self.parameter)
        rows.addRow("", self.drop_lines)
        self.column.addWidget(self._buttons)
        self.column.addWidget(self._hint)

    def refresh(self) -> None:
        figure, style = self.subject.figure, self.subject.style
        self.title.show_text(as_markup(figure.title) if style.title is None else style.title)
        self.legend.show_options(LEGENDS, style.legend)
        for kind in ("equation", "estimates"):
            self._adders[kind].setVisible(bool(self.subject.fit.estimates))
        self._index = max(min(self._index, len(style.annotations) - 1), 0)
        with QSignalBlocker(self.list):
            while self.list.topLevelItemCount() > len(style.annotations):
                self.list.takeTopLevelItem(0)
            for row, annotation in enumerate(style.annotations):
                item = self.list.topLevelItem(row) or QTreeWidgetItem(self.list)
                title, sign = KINDS[annotation.kind]
                item.setText(0, plain(Markup(annotation.text)) or title)
                item.setIcon(0, icon(sign))
                if row == self._index:
                    self.list.setCurrentItem(item)
        for widget in (self.list, self._buttons, self._hint):
            widget.setVisible(bool(style.annotations))
        self._show_fields(style.annotations[self._index] if style.annotations else None)

    def _show_fields(self, annotation: Annotation | None) -> None:
        for control, kinds in (
            (self.text, ("text", "point", "horizontal", "vertical")),
            (self.at_x, ("point", "vertical")),
            (self.at_y, ("point", "horizontal")),
            (self.parameter, ("estimates",)),
            (self.drop_lines, ("point",)),
        ):
            self._rows.setRowVisible(control, annotation is not None and annotation.kind in kinds)
        if annotation is None:
            return
        self.text.show_text(annotation.text)
        self.at_x.show_text(spell_value(annotation.x, self.subject.figure.x.kind))
        self.at_y.show_text(spell_value(annotation.y, self.subject.figure.y.kind))
        self.drop_lines.setChecked(annotation.drop_lines)
        names = dict.fromkeys(each.parameter for each in self.subject.fit.estimates)
        self.parameter.show_options([("", "All"), *((name, name) for name in names)], annotation.parameter)

    def go_to(self, part: Part) -> None:
        if (index := annotation_index(part.layer)) is not None:
            self._choose(index)
            self._type_in(self.list if self.text.isHidden() else self.text)
        else:
            self._type_in(self.legend if part.kind == "legend" else self.title)

    def _type_in(self, control: QTreeWidget | ChoiceBox | TextBox) -> None:
        control.setFocus()
        if isinstance(control, TextBox):
            control.selectAll()

    def _choose(self, index: int) -> None:
        self._index = index
        self.refresh()

    def _add(self, kind: AnnotationKind) -> None:
        self.controller.edits.commit_input()
        self._index = len(self.subject.style.annotations)
        n = sum(each.kind in ("text", "equation", "estimates") for each in self.subject.style.annotations)
        x, y = _middle(styled_figure(self.subject.figure, self.subject.style, self.subject.fit))
        new = Annotation(kind, "Text" * (kind == "text"), (0.04, 0.96 - LINE_SPACING * (n % 10)), x, y)
        self.restyle("Add an annotation", lambda style: replace(style, annotations=(*style.annotations, new)))
        typed = {"text": self.text, "horizontal": self.at_y, "vertical": self.at_x, "point": self.at_x}
        self._type_in(typed.get(kind) or self.list)

    def _place(self) -> None:
        for view in self.window().findChildren(FigureView):
            if (
                view.isVisible()
                and view.window() is self.window()
                and view.figure.id == self.subject.figure.id
            ):
                view.place_annotation(self._index)

    def _set(self, **changes: Any) -> None:
        self._edit("Change the annotation", lambda annotation: replace(annotation, **changes))

    def _edit(self, label: str, change: Callable[[Annotation], Annotation | None]) -> None:
        index = self._index
        self.restyle(label, lambda style: style.with_annotation(index, change))


def _middle(figure: Figure) -> tuple[float, float]:
    """Round values near the middle of the axes."""
    spans = Drawing(figure).home
    x, y = (
        10 ** (low / 2 + high / 2) if axis.log else low / 2 + high / 2
        for axis, (low, high) in zip((figure.x, figure.y), spans, strict=True)
    )
    return rounded_place(figure, spans, (x, y), 2)
