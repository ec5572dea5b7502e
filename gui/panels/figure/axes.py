"""The inspector's Axes section: each axis's title, scale, range, ticks and numbers."""

import re
from functools import partial
from typing import Any

from engine.document.figure_style import AxisStyle
from engine.problems import Refusal
from engine.report.content import Axis
from engine.report.markup import as_markup
from gui.controller import Controller
from gui.controls import ChoiceBox, Segments, TextBox
from gui.panels.figure.fields import MarkupBox, read_value, spell_value
from gui.panels.figure.section import Section, check_box
from gui.plotting.parts import Part

FORMATS = (
    (None, "Auto"),
    ("decimal", "Decimal: 1,500"),
    ("scientific", "Scientific: 1.5×10³"),
    ("power", "Powers of ten: 10³"),
    ("percent", "Percent: 15%"),
)
DECIMALS = ((None, "Auto"), *((str(n), str(n)) for n in range(7)))


class AxesSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._name = "x"
        self.which = Segments([("x", "X axis", ""), ("y", "Y axis", "")])
        self.title, self.scale = MarkupBox("No title"), ChoiceBox()
        self.low, self.high, self.step, self.ticks = (TextBox("Auto") for _ in range(4))
        self.numbers, self.decimals = ChoiceBox(), ChoiceBox()
        self.zero = check_box(
            "Show zero, with a break",
            lambda on: self._set("break", zero_break=on),
            "A log axis has no zero, so a zero dose is drawn to the left of a break.",
        )
        self.which.chosen.connect(self._choose)
        self.title.entered.connect(lambda text: self._set("title", title=text))
        self.scale.chosen.connect(lambda scale: self._set("scale", log=scale == "log"))
        self.low.entered.connect(self.typed(partial(self._set_end, "low")))
        self.high.entered.connect(self.typed(partial(self._set_end, "high")))
        self.step.entered.connect(self.typed(self._set_step))
        self.ticks.entered.connect(self.typed(self._set_ticks))
        self.numbers.chosen.connect(lambda chosen: self._set("numbers", number_format=chosen))
        self.decimals.chosen.connect(lambda n: self._set("numbers", decimals=n and int(n)))
        self._lay_out()

    def _lay_out(self) -> None:
        self.column.addWidget(self.which)
        self._rows = rows = self.add_rows()
        rows.add("Title", self.title)
        rows.add("Scale", self.scale)
        rows.addRow("", self.zero)
        rows.add("Minimum", self.low)
        rows.add("Maximum", self.high)
        rows.add("Tick step", self.step, "In decades on a log axis, and in days for dates")
        rows.add("Ticks at", self.ticks, "The only ticks, with spaces between them: 0 50 100")
        rows.add("Numbers", self.numbers)
        rows.add("Decimals", self.decimals)

    @property
    def _axis(self) -> Axis:
        return self.subject.figure.x if self._name == "x" else self.subject.figure.y

    @property
    def _style(self) -> AxisStyle:
        return self.subject.style.x if self._name == "x" else self.subject.style.y

    @property
    def _log(self) -> bool:
        return self._axis.kind == "number" and (
            self._axis.log if self._style.log is None else self._style.log
        )

    def refresh(self) -> None:
        axis, style = self._axis, self._style
        self.which.show_value(self._name)
        self.title.show_text(as_markup(axis.title) if style.title is None else style.title)
        self.scale.show_options(
            [("linear", "Linear"), ("log", "Logarithmic")], "log" if self._log else "linear"
        )
        self.zero.setChecked(style.zero_break)
        self.low.show_text(spell_value(style.low, axis.kind))
        self.high.show_text(spell_value(style.high, axis.kind))
        self.step.show_text(spell_value(style.step))
        self.ticks.show_text("; ".join(spell_value(each, axis.kind) for each in style.ticks))
        self.numbers.show_options(
            [each for each in FORMATS if self._log or each[0] != "power"], style.number_format
        )
        self.decimals.show_options(DECIMALS, None if style.decimals is None else str(style.decimals))
        for control in (self.low, self.high, self.step, self.ticks):
            self._rows.setRowVisible(control, axis.kind != "category")
        for box in (self.scale, self.numbers, self.decimals):
            self._rows.setRowVisible(box, axis.kind == "number")
        self._rows.setRowVisible(self.zero, axis.zero_at is not None)

    def go_to(self, part: Part) -> None:
        self._choose(part.kind[0])
        box = self.title if part.kind.endswith("title") or self.low.isHidden() else self.low
        box.setFocus()
        box.selectAll()

    def _choose(self, name: str) -> None:
        self.controller.edits.commit_input()  # what was typed is for the axis that was showing
        self._name = name
        self.refresh()

    def _set(self, what: str, **changes: Any) -> None:
        name = self._name
        self.restyle(f"Change the {name} axis's {what}", lambda style: style.with_axis(name, **changes))

    def _read(self, text: str) -> float:
        value = read_value(text, self._axis.kind)
        if self._log and value <= 0:
            raise Refusal("A logarithmic axis has only values above zero.")
        return value

    def _set_end(self, end: str, text: str) -> None:
        ends = {"low": self._style.low, "high": self._style.high, end: self._read(text) if text else None}
        if ends["low"] is not None and ends["high"] is not None and ends["low"] >= ends["high"]:
            raise Refusal("The axis's minimum must be less than its maximum.")
        self._set("range", **ends)

    def _set_step(self, text: str) -> None:
        step = read_value(text) if text else None
        if step is not None and step <= 0:
            raise Refusal("The step between ticks must be above zero.")
        self._set("ticks", step=step, ticks=())

    def _set_ticks(self, text: str) -> None:
        """A comma between digits is a decimal comma, unless commas are all that parts several values."""
        parts = (
            re.split(r"[,;]?\s+|;", text)
            if re.search(r"[\s;]", text) or text.count(",") < 2
            else text.split(",")
        )
        self._set("ticks", ticks=tuple(sorted({self._read(part) for part in parts if part})), step=None)
